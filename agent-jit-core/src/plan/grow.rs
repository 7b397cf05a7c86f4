//! Lets a `reduce` add to its result in place, so that `total + [x]` and `{**total, k: v}` are not quadratic.

use crate::ir::{Form, Node, Slot};
use crate::ops::{Arithmetic, Op};

pub(super) fn rewrite(node: &mut Node) {
    if let (Form::Steps(steps), Some(step)) = (&node.form, node.children.last_mut())
        && steps.max_pages.is_none()
    {
        mark_last_use(step, Slot::item(steps.level));
    }
    node.children.iter_mut().filter(|child| child.facts.loops).for_each(rewrite);
}

/// `node` gives the step's value, so once it has its operands nothing else can want the result so far.
fn mark_last_use(node: &mut Node, total: Slot) {
    match (&node.form, node.children.as_mut_slice()) {
        // An earlier statement may still be waiting when the last one ends.
        (Form::Block, [earlier @ .., last]) if !earlier.iter().any(|statement| statement.reads(total)) => {
            mark_last_use(last, total)
        }
        (Form::If, [_, branches @ ..]) => branches.iter_mut().for_each(|branch| mark_last_use(branch, total)),
        (Form::Apply(op @ (Op::Arithmetic(Arithmetic::Add) | Op::Concatenate | Op::Merge)), [first, ..])
            if is_just(first, total) =>
        {
            node.form = Form::Grow(total, Box::new(op.clone()));
        }
        _ => {}
    }
}

fn is_just(node: &Node, cell: Slot) -> bool {
    match (&node.form, node.children.as_slice()) {
        (Form::Apply(Op::Items), [list]) => is_just(list, cell),
        (form, _) => matches!(form, Form::Var(slot) if *slot == cell),
    }
}
