//! `len`, and reading and changing one item.

use super::key_error;
use crate::value::{DictKind, Fallible, Fault, Heap, Need, Value, raise};

/// `len(value)`
#[inline]
pub(crate) fn length(heap: &mut Heap, value: Value) -> Fallible<usize> {
    match value {
        Value::List(id) | Value::Tuple(id) | Value::Deque(id) => heap.list_len(id),
        Value::Str(id) => heap.char_count(id),
        Value::Dict(id) | Value::Set(id) | Value::FrozenSet(id) | Value::View(_, id) => {
            heap.dict_len(id)
        }
        Value::Bytes(_) => Ok(heap.bytes(value)?.len()),
        Value::Range(id) => match isize::try_from(heap.range(id)?.len()) {
            Ok(length) => Ok(length.unsigned_abs()),
            Err(_) => raise!(OVERFLOW_ERROR, "the range is too long to have a length"),
        },
        Value::Unknown(_) | Value::Gap => Err(Fault::Unknown),
        _ => raise!(TYPE_ERROR, "object of type '{}' has no len()", heap.class_of(value).name),
    }
}

/// The place in a sequence that an index names, counting from the end if it is negative.
#[inline]
pub(crate) fn position(heap: &mut Heap, sequence: Value, index: Value) -> Fallible<usize> {
    let length = length(heap, sequence)?;
    let index = match index {
        Value::Int(index) => index,
        Value::Bool(flag) => i64::from(flag),
        Value::Big(_) => i64::MAX,
        _ => {
            let class = heap.class_of(sequence).name;
            return Err(heap.mismatch(index, &format!("an int as the index of a {class}")));
        }
    };
    let from_start = if index < 0 { index.saturating_add_unsigned(length as u64) } else { index };
    match usize::try_from(from_start) {
        Ok(position) if position < length => Ok(position),
        _ if matches!(sequence, Value::Str(_)) => raise!(INDEX_ERROR, "string index out of range"),
        _ => raise!(INDEX_ERROR, "{} index out of range", heap.class_of(sequence).name),
    }
}

/// `base[index]`. A key that a `defaultdict` lacks fails with [`Need::Python`].
#[inline]
pub(crate) fn get_item(heap: &mut Heap, base: Value, index: Value) -> Fallible<Value> {
    match base {
        Value::Dict(id) => match heap.dict_get(id, index)? {
            Some(value) => Ok(value),
            None => match heap.dict_kind(id) {
                DictKind::Counter => Ok(Value::Int(0)),
                DictKind::Default(factory) if !heap.cell(factory).is_none() => {
                    Err(Fault::Needs(Need::Python))
                }
                _ => Err(key_error(heap, base, index)),
            },
        },
        Value::List(id) | Value::Tuple(id) | Value::Deque(id) => {
            let position = position(heap, base, index)?;
            let item = heap.partial_list(id)?.get(position).copied();
            item.filter(|item| !item.is_unknown()).ok_or(Fault::Unknown)
        }
        _ => get_other_item(heap, base, index),
    }
}

fn get_other_item(heap: &mut Heap, base: Value, index: Value) -> Fallible<Value> {
    match base {
        Value::Str(id) => {
            let position = position(heap, base, index)?;
            let offset = heap.byte_offset(id, position)?;
            let rest = heap.str_at(id).get(offset..).unwrap_or_default();
            let character = rest.chars().next().unwrap_or_default();
            heap.new_str(character.encode_utf8(&mut [0; 4]))
        }
        Value::Bytes(_) => {
            let position = position(heap, base, index)?;
            Ok(Value::Int(heap.bytes(base)?.get(position).copied().unwrap_or_default().into()))
        }
        Value::Range(id) => {
            let position = position(heap, base, index)? as i64;
            let range = heap.range(id)?;
            Ok(Value::Int(range.start.wrapping_add(range.step.wrapping_mul(position))))
        }
        Value::Native(id) => heap.any_native(id)?.item(heap, index),
        Value::Class(_) => {
            Err(Fault::unsupported("a type such as list[int] is only an annotation"))
        }
        _ => Err(refusal(heap, base, "is not subscriptable")),
    }
}

/// `base[index] = value`
#[inline]
pub(crate) fn set_item(heap: &mut Heap, base: Value, index: Value, value: Value) -> Fallible<()> {
    match base {
        Value::Dict(id) => heap.dict_set(id, index, value).map(|_| ()),
        Value::List(id) | Value::Deque(id) => {
            let position = position(heap, base, index)?;
            heap.list_set(id, position, value)
        }
        Value::Native(id) => heap.any_native(id)?.set_item(heap, index, value),
        _ => Err(refusal(heap, base, "does not support item assignment")),
    }
}

/// `del base[index]`
pub(crate) fn delete_item(heap: &mut Heap, base: Value, index: Value) -> Fallible<()> {
    match base {
        Value::Dict(id) => {
            if heap.dict_remove(id, index)?.is_none() && heap.dict_kind(id) != DictKind::Counter {
                return Err(key_error(heap, base, index));
            }
        }
        Value::List(id) | Value::Deque(id) => {
            let position = position(heap, base, index)?;
            heap.list_remove(id, position)?;
        }
        _ => return Err(refusal(heap, base, "does not support item deletion")),
    }
    Ok(())
}

/// The `TypeError` that says what values of this class cannot do.
#[cold]
pub(super) fn refusal(heap: &Heap, base: Value, what: &str) -> Fault {
    if base.is_unknown() {
        return Fault::Unknown;
    }
    let message = format!("'{}' object {what}", heap.class_of(base).name);
    Fault::new(&crate::value::class::TYPE_ERROR, message)
}
