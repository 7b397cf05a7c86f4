//! The builtins that a look-ahead can apply to a list or a dict that is only partly known.

use crate::machine::access::partial_items;
use crate::machine::arguments::Given;
use crate::value::{Builtin, Fallible, Fault, Heap, Id, Knowledge, Role, Value};

/// Gives nothing where the builtin itself must try.
pub(in crate::machine) fn call_on_partial(
    heap: &mut Heap,
    builtin: &Builtin,
    given: &Given,
) -> Fallible<Option<Value>> {
    let Some(role) = builtin.role.filter(|_| given.keywords.is_empty()) else { return Ok(None) };
    Ok(match (role, given.positional.as_slice()) {
        (Role::Append, &[list, item]) if let Some(list) = growable(heap, list) => {
            heap.list_push(list, item)?;
            Some(Value::None)
        }
        (Role::Extend, &[list, items]) if extend(heap, list, items)? => Some(Value::None),
        (
            Role::Pop,
            &[Value::List(list) | Value::Deque(list)] | &[Value::List(list), Value::Int(-1)],
        ) => {
            let last = heap.partial_list(list)?.len().saturating_sub(1);
            take(heap, list, last)?
        }
        (Role::PopLeft, &[Value::Deque(list)])
        | (Role::Pop, &[Value::List(list), Value::Int(0)]) => take(heap, list, 0)?,
        (Role::Get | Role::SetDefault, &[Value::Dict(dict), key, ref default @ ..])
            if default.len() < 2 =>
        {
            let default = default.first().copied().unwrap_or_default();
            let found = heap.partial_dict_get(dict, key)?;
            if found.is_none() && role == Role::SetDefault {
                heap.dict_set(dict, key, default)?;
            }
            Some(found.unwrap_or(default))
        }
        (Role::ToList, &[list @ (Value::List(_) | Value::Tuple(_))]) => {
            let items = partial_items(heap, list)?;
            Some(heap.new_list(items)?)
        }
        (Role::ToList, &[Value::Iterator(iterator)])
            if !heap.is_generator(Value::Iterator(iterator)) =>
        {
            let mut items = Vec::new();
            while let Some(item) = heap.partial_next(iterator)? {
                heap.check_room(size_of_val(items.as_slice()))?;
                heap.step(1)?;
                items.push(item);
            }
            Some(heap.new_list(items)?)
        }
        (Role::Rows, &[Value::List(list), ..]) if heap.knowledge(list) > Knowledge::Known => {
            Some(Value::List(list))
        }
        _ => None,
    })
}

/// Adds a list's items to another, and tells whether both are lists.
pub(in crate::machine) fn extend(heap: &mut Heap, list: Value, items: Value) -> Fallible<bool> {
    let (Some(list), Value::List(_) | Value::Tuple(_)) = (growable(heap, list), items) else {
        return Ok(false);
    };
    for item in partial_items(heap, items)? {
        heap.list_push(list, item)?;
    }
    Ok(true)
}

/// A list, or a deque that never drops an item to make room.
fn growable(heap: &Heap, value: Value) -> Option<Id> {
    match value {
        Value::List(list) | Value::Deque(list) if heap.list_extra(list).is_none() => Some(list),
        _ => None,
    }
}

fn take(heap: &mut Heap, list: Id, index: usize) -> Fallible<Option<Value>> {
    match heap.partial_list(list)?.get(index) {
        Some(Value::Gap) => Err(Fault::Unknown),
        _ => heap.partial_list_remove(list, index),
    }
}
