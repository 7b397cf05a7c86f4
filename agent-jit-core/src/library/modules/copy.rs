//! `copy`

use foldhash::HashMap;

use super::hashlib;
use crate::library::Module;
use crate::limits::MAX_VALUE_DEPTH;
use crate::value::{Builtin, DictKind, Fallible, Fault, Heap, Id, Value};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("copy", &["x"], |heap, arguments| shallow(heap, arguments.get(0))),
        Builtin::native("deepcopy", &["x"], |heap, arguments| {
            deep(heap, arguments.get(0), &mut HashMap::default(), MAX_VALUE_DEPTH)
        }),
    ],
    ..Module::named("copy")
};

fn shallow(heap: &mut Heap, value: Value) -> Fallible<Value> {
    match value {
        Value::List(_) => {
            let items = heap.items(value)?;
            heap.new_list(items)
        }
        Value::Deque(id) => {
            let items = heap.items(value)?;
            heap.new_list_with(items, heap.list_extra(id)).map(Value::Deque)
        }
        Value::Dict(id) => heap.copy_dict(id, heap.dict_kind(id)).map(Value::Dict),
        Value::Set(id) => heap.copy_dict(id, DictKind::Plain).map(Value::Set),
        Value::Native(_) if *heap.class_of(value) == hashlib::HASH => {
            Err(Fault::unsupported("a hash is copied by h.copy()"))
        }
        Value::Native(id) if heap.any_native(id)?.stepper().is_none() => Ok(value),
        Value::Iterator(_) | Value::View(..) | Value::Native(_) => {
            Err(Fault::unsupported("an iterator or a dict's view cannot be copied; write list(x)"))
        }
        Value::Unknown(_) | Value::Gap => Err(Fault::Unknown),
        _ => Ok(value),
    }
}

/// `copies` holds what is copied so far, so that parts which were shared stay shared.
fn deep(
    heap: &mut Heap,
    value: Value,
    copies: &mut HashMap<Id, Value>,
    room: usize,
) -> Fallible<Value> {
    heap.step(1)?;
    let (Value::List(id) | Value::Tuple(id) | Value::Deque(id) | Value::Dict(id) | Value::Set(id)) =
        value
    else {
        return shallow(heap, value);
    };
    if let Some(copy) = copies.get(&id) {
        return Ok(*copy);
    }
    let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
    let copy = match value {
        Value::Tuple(_) => {
            let items = heap.items(value)?;
            Value::Tuple(heap.new_list_with(items, heap.list_extra(id))?)
        }
        _ => shallow(heap, value)?,
    };
    copies.insert(id, copy);
    match copy {
        Value::Dict(dict) => {
            for (key, item) in heap.dict_entries(dict)? {
                let item = deep(heap, item, copies, room)?;
                heap.dict_set(dict, key, item)?;
            }
        }
        Value::List(list) | Value::Tuple(list) | Value::Deque(list) => {
            for (index, item) in heap.items(copy)?.into_iter().enumerate() {
                let item = deep(heap, item, copies, room)?;
                heap.list_set(list, index, item)?;
            }
        }
        _ => {}
    }
    Ok(copy)
}
