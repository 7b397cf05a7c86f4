//! What several modules need.

use crate::ops;
use crate::value::{Fallible, Heap, Value};

/// An optional argument that must be an `int`.
pub(super) fn int_or(heap: &Heap, argument: Option<Value>, default: i64) -> Fallible<i64> {
    argument.map_or(Ok(default), |value| heap.int(value))
}

/// Whether an optional argument counts as true.
pub(super) fn flag_or(heap: &Heap, argument: Option<Value>, default: bool) -> Fallible<bool> {
    argument.map_or(Ok(default), |value| heap.is_truthy(value))
}

pub(super) fn is_callable(value: Value) -> bool {
    matches!(value, Value::Function(_) | Value::Builtin(_) | Value::Class(_))
}

/// Adds to a list that is being built, if there is room for it.
pub(super) fn push<T>(heap: &Heap, items: &mut Vec<T>, item: T) -> Fallible<()> {
    heap.check_room(size_of_val(items.as_slice()))?;
    items.push(item);
    Ok(())
}

/// A dict's entries in the order of their keys, or of their values.
pub(super) fn sorted_by(
    heap: &mut Heap,
    entries: &[(Value, Value)],
    key: fn((Value, Value)) -> Value,
    descending: bool,
) -> Fallible<Vec<(Value, Value)>> {
    let keys: Vec<_> = entries.iter().copied().map(key).collect();
    let order = ops::sort(heap, &keys, descending)?;
    Ok(order.into_iter().filter_map(|position| entries.get(position).copied()).collect())
}
