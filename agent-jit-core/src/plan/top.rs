//! Tells a `sort` that only its first few items are wanted, as in `sorted(xs, key=...)[:10]`.

use crate::ir::{Form, Node};
use crate::ops::Op;
use crate::value::Value;

/// `sort` reads the count after its own three parameters.
const COUNT_OPERAND: usize = 3;

pub(super) fn rewrite(node: &mut Node) {
    if let Some((list, Node { form: Form::Const(Value::Int(count @ 0..)), .. })) =
        node.first_items()
    {
        limit_sort(list, *count);
    }
    node.children.iter_mut().filter(|child| child.facts.loops).for_each(rewrite);
}

fn limit_sort(node: &mut Node, count: i64) {
    match (&node.form, node.children.last_mut()) {
        (Form::Block, Some(last)) => limit_sort(last, count),
        (Form::Apply(Op::Builtin(function)), _) if function.name() == "sort" => {
            node.children.resize(COUNT_OPERAND, Node::constant(Value::Null, node.span));
            node.children.push(Node::constant(Value::Int(count), node.span));
        }
        _ => {}
    }
}
