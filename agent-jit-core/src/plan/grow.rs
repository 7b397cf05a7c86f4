//! Lets a `reduce` add to its result in place, so that `total + [x]` and `{**total, k: v}` are not quadratic.

use crate::ir::{Form, Node, Slot};
use crate::ops::Op;
use crate::types::Kinds;

pub(super) fn rewrite(node: &mut Node) {
    if let (Form::Steps(steps), Some(step)) = (&node.form, node.children.last_mut())
        && steps.max_pages.is_none()
    {
        mark_last_use(step, Slot::item(steps.level));
    }
    node.children.iter_mut().filter(|child| child.facts.loops).for_each(rewrite);
}

/// Nothing wants the result so far once `node` has its operands. Tells whether `node` may grow it.
fn mark_last_use(node: &mut Node, total: Slot) -> bool {
    let any_reads = |nodes: &[Node]| nodes.iter().any(|node| node.reads(total));
    match (&node.form, node.children.as_mut_slice()) {
        // An earlier statement may still be waiting when the last one ends.
        (Form::Block, [earlier @ .., last]) => !any_reads(earlier) && mark_last_use(last, total),
        (Form::If, [_, then, otherwise]) => {
            mark_last_use(then, total) | mark_last_use(otherwise, total)
        }
        (Form::Apply(op), [first, rest @ ..]) if op.growing_kinds() != Kinds::NONE => {
            // In `total + ", " + x` each sum adds to the one before.
            let grows = is_just(first, total) || (!any_reads(rest) && mark_last_use(first, total));
            if grows {
                node.form = Form::Grow(total, Box::new(op.clone()));
            }
            grows
        }
        _ => false,
    }
}

fn is_just(node: &Node, cell: Slot) -> bool {
    match (&node.form, node.children.as_slice()) {
        (Form::Apply(Op::Items), [list]) => is_just(list, cell),
        (form, _) => matches!(form, Form::Var(slot) if *slot == cell),
    }
}
