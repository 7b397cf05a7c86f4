//! Reading and writing the parts of values: items, fields, attributes and unpacking.

use super::frames::Frame;
use crate::compile::{Operands, Register};
use crate::limits::MAX_VALUE_DEPTH;
use crate::value::{
    DictKind, Exception, Fallible, Fault, Heap, Id, Knowledge, Value, class, raise,
};
use crate::wording::{clip, variable_and_field};
use crate::{library, ops};

/// A list's or a dict's item may be unknown while the others are known.
#[inline(always)]
pub(super) fn get_item(heap: &mut Heap, base: Value, index: Value) -> Fallible<Value> {
    let found = match (base, index) {
        (Value::Dict(dict), _) => heap.partial_dict_get(dict, index)?,
        (Value::List(list) | Value::Tuple(list), Value::Int(index)) => {
            let position = position(heap.list_len(list)?, index);
            heap.partial_list(list)?.get(position).copied()
        }
        (Value::Unknown(_), _) | (_, Value::Unknown(_)) => return Err(Fault::Unknown),
        _ => None,
    };
    match found {
        Some(item) => Ok(item),
        None => ops::get_item(heap, base, index),
    }
}

#[inline(always)]
pub(super) fn set_item(heap: &mut Heap, base: Value, index: Value, item: Value) -> Fallible<()> {
    match (base, index) {
        (Value::Dict(dict), _) => heap.dict_set(dict, index, item).map(drop),
        (Value::List(list), Value::Int(index))
            if let length = heap.list_len(list)?
                && position(length, index) < length =>
        {
            heap.list_set(list, position(length, index), item)
        }
        _ if base.is_unknown() || index.is_unknown() || item.is_unknown() => Err(Fault::Unknown),
        _ => ops::set_item(heap, base, index, item),
    }
}

/// It is past the end if the index is out of range.
#[inline(always)]
fn position(length: usize, index: i64) -> usize {
    let from_start = if index < 0 { index.saturating_add_unsigned(length as u64) } else { index };
    usize::try_from(from_start).unwrap_or(usize::MAX)
}

/// What a `defaultdict` calls for a key that it lacks.
pub(super) fn factory(heap: &mut Heap, dict: Value, key: Value) -> Fallible<Value> {
    match dict.id().map(|id| heap.dict_kind(id)) {
        Some(DictKind::Default(cell)) if !heap.cell(cell).is_none() => Ok(heap.cell(cell)),
        _ => Err(ops::key_error(heap, dict, key)),
    }
}

pub(super) fn bounds(frame: &Frame<'_>, start: u32) -> Fallible<[Value; 3]> {
    match *frame.code.operands(Operands { start, count: 3 }) {
        [start, stop, step] => Ok([frame.known(start)?, frame.known(stop)?, frame.known(step)?]),
        _ => Err(Fault::internal("a slice has no bounds")),
    }
}

/// A slice of a list with unknown items is a slice of their places.
pub(super) fn get_slice(heap: &mut Heap, base: Value, bounds: [Value; 3]) -> Fallible<Value> {
    let Value::List(list) = base else { return ops::get_slice(heap, base, bounds) };
    if heap.knowledge(list) != Knowledge::Partial {
        return ops::get_slice(heap, base, bounds);
    }
    let stop = i64::try_from(heap.list_len(list)?).unwrap_or(i64::MAX);
    let places = heap.new_range(crate::value::Range { start: 0, stop, step: 1 })?;
    let places = ops::get_slice(heap, places, bounds)?;
    let mut items = heap.items(places)?;
    for item in &mut items {
        *item = get_item(heap, base, *item)?;
    }
    heap.new_list(items)
}

/// `base.name`
#[inline]
pub(super) fn attribute(
    heap: &mut Heap,
    base: Value,
    name: Value,
    is_optional: bool,
) -> Fallible<Value> {
    if let Value::Dict(dict) = base {
        match heap.partial_dict_get(dict, name)? {
            Some(field) => return Ok(field),
            None if is_optional => return Ok(Value::None),
            None => {}
        }
    }
    other_attribute(heap, base, name, is_optional)
}

fn other_attribute(
    heap: &mut Heap,
    base: Value,
    name: Value,
    is_optional: bool,
) -> Fallible<Value> {
    let text = heap.text(name)?;
    let found = match base {
        Value::Unknown(_) => return Err(Fault::Unknown),
        Value::List(list) if !is_list_method(heap, list, name)? => {
            Some(field_of_each(heap, list, name, is_optional, MAX_VALUE_DEPTH)?)
        }
        Value::Native(id) => heap.any_native(id)?.attribute(heap, &text)?,
        Value::Tuple(tuple) => named_field(heap, tuple, &text)?,
        Value::Deque(deque) if &*text == "maxlen" => Some(heap.list_extra(deque)),
        Value::Exception(id) if &*text == "args" => Some(exception_arguments(heap, id)?),
        Value::Exception(id) if &*text == "__class__" => {
            Some(Value::Class(heap.exception(id)?.class))
        }
        Value::Exception(id) => library::json_error_attribute(heap, id, &text)?,
        Value::Function(id) => library::tuple_type_attribute(heap, id, &text)?,
        Value::Class(class) if &*text == "__name__" => Some(heap.new_str(class.name)?),
        Value::Range(id) => {
            let range = heap.range(id)?;
            let fields = [("start", range.start), ("stop", range.stop), ("step", range.step)];
            fields.iter().find(|(field, _)| **field == *text).map(|(_, bound)| Value::Int(*bound))
        }
        _ => None,
    };
    match found {
        Some(value) => Ok(value),
        None => match library::bind_method(heap, base, &text)? {
            Some(method) => Ok(method),
            None => Err(no_attribute(heap, base, name)),
        },
    }
}

/// `xs.length` is each row's field, and with no such rows it is taken for a slip.
pub(super) fn refuse_length(heap: &mut Heap, base: Value, name: Value) -> Fallible<()> {
    if matches!(base, Value::List(_)) && !may_have_field(heap, base, name, MAX_VALUE_DEPTH)? {
        raise!(
            ATTRIBUTE_ERROR,
            "'list' object has no attribute '{}'; write len(x)",
            heap.str(name)?
        );
    }
    Ok(())
}

fn may_have_field(heap: &mut Heap, rows: Value, name: Value, room: usize) -> Fallible<bool> {
    let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
    match rows {
        Value::List(list) => {
            let items = heap.partial_list(list)?.to_vec();
            heap.step(items.len() + 1)?;
            for item in items {
                if may_have_field(heap, item, name, room)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        Value::Dict(row) => Ok(heap.partial_dict_get(row, name)?.is_some()),
        Value::Tuple(_) | Value::Native(_) | Value::Unknown(_) | Value::Gap => Ok(true),
        _ => Ok(false),
    }
}

/// `rows.count` is each row's field if the first row has one, and otherwise the list's method.
fn is_list_method(heap: &mut Heap, list: Id, name: Value) -> Fallible<bool> {
    if library::methods(heap.str(name)?).and_then(|methods| methods.of(&class::LIST)).is_none() {
        return Ok(false);
    }
    match heap.partial_list(list)?.first().copied() {
        Some(Value::Dict(row)) => Ok(!heap.dict_contains(row, name)?),
        Some(Value::Unknown(_) | Value::Gap) => Err(Fault::Unknown),
        Some(_) => Ok(true),
        // No row's field is named like a method that changes a list.
        None => Ok(!matches!(heap.str(name)?, "count" | "index")),
    }
}

fn field_of_each(
    heap: &mut Heap,
    list: Id,
    name: Value,
    is_optional: bool,
    room: usize,
) -> Fallible<Value> {
    let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
    let mut items = heap.partial_list(list)?.to_vec();
    heap.step(items.len() + 1)?;
    for item in &mut items {
        *item = match *item {
            Value::List(inner) => field_of_each(heap, inner, name, is_optional, room)?,
            Value::Unknown(_) | Value::Gap => *item,
            row => attribute(heap, row, name, is_optional)?,
        };
    }
    heap.new_list(items)
}

fn named_field(heap: &mut Heap, tuple: Id, name: &str) -> Fallible<Option<Value>> {
    let Value::Tuple(names) = heap.list_extra(tuple) else { return Ok(None) };
    let names = heap.list(names)?.get(1..).unwrap_or_default().to_vec();
    if name == "_fields" {
        return heap.new_tuple(names).map(Some);
    }
    let position = names.iter().position(|field| heap.str(*field).is_ok_and(|field| field == name));
    match position {
        Some(position) => Ok(heap.partial_list(tuple)?.get(position).copied()),
        None => library::url_attribute(heap, tuple, name),
    }
}

fn exception_arguments(heap: &mut Heap, id: Id) -> Fallible<Value> {
    let Exception { arguments, message, .. } = heap.exception(id)?.clone();
    let arguments = match arguments {
        Some(arguments) => arguments,
        None => vec![heap.new_string(message)?],
    };
    heap.new_tuple(arguments)
}

#[cold]
pub(super) fn no_attribute(heap: &Heap, base: Value, name: Value) -> Fault {
    let text = clip(heap.str(name).unwrap_or_default(), 60);
    let class = heap.class_of(base).name;
    let mut error = Exception::new(
        &class::ATTRIBUTE_ERROR,
        format!("'{class}' object has no attribute '{text}'"),
    );
    match base {
        Value::Dict(_) => {
            error.arguments = Some(vec![name]);
            error.searched = Some(base);
        }
        Value::Str(id) if heap.str_at(id).trim_start().starts_with(['{', '[']) => {
            error.message += "; parse it first with json.loads(text)";
        }
        Value::Iterator(_) if matches!(&*text, "fieldnames" | "line_num") => {
            let advice = "give the csv reader a list of lines, not a generator";
            return Fault::unsupported(format!("to read `{text}`, {advice}"));
        }
        // CPython's objects have more attributes than ours, so a handler must not take this for a fact.
        Value::Native(_)
        | Value::Exception(_)
        | Value::Class(_)
        | Value::Function(_)
        | Value::Builtin(_) => {
            return Fault::unsupported(error.message);
        }
        _ if text.starts_with("__")
            || matches!(&*text, "real" | "imag" | "numerator" | "denominator") =>
        {
            return Fault::unsupported(error.message);
        }
        _ => {}
    }
    error.into()
}

/// A field that reads as `None` on a row without it.
#[inline]
pub(super) fn row_field(heap: &mut Heap, row: Value, name: Value) -> Fallible<Value> {
    match row {
        Value::Dict(row) => Ok(heap.partial_dict_get(row, name)?.unwrap_or_default()),
        Value::Tuple(_) | Value::Native(_) | Value::Unknown(_) => {
            other_attribute(heap, row, name, true)
        }
        _ => Ok(Value::None),
    }
}

pub(super) fn field_or_variable(
    heap: &mut Heap,
    row: Value,
    name: Value,
    variable: Value,
) -> Fallible<Value> {
    let Value::Dict(row) = row else { return Ok(variable) };
    match heap.dict_get(row, name)? {
        None => Ok(variable),
        Some(field) if matches!(variable, Value::List(_) | Value::Dict(_)) => Ok(field),
        Some(_) => Err(Fault::unsupported(variable_and_field(heap.str(name)?))),
    }
}

/// An iterable's items. Those of a list may be unknown, or gaps.
pub(super) fn partial_items(heap: &mut Heap, iterable: Value) -> Fallible<Vec<Value>> {
    match iterable {
        Value::List(list) | Value::Tuple(list) if heap.knowledge(list) > Knowledge::Known => {
            let items = heap.partial_list(list)?.to_vec();
            heap.check_room_for_items(items.len())?;
            Ok(items)
        }
        _ => heap.items(iterable),
    }
}

pub(super) fn unpack(
    heap: &mut Heap,
    frame: &mut Frame<'_>,
    from: Register,
    targets: &[Register],
) -> Fallible<()> {
    let listed;
    let items = match frame.get(from) {
        Value::List(list) | Value::Tuple(list) => {
            heap.require(list, Knowledge::Partial)?;
            heap.partial_list(list)?
        }
        other => {
            listed = first_items(heap, other, targets.len() + 1)?;
            &listed
        }
    };
    let expected = targets.len();
    if items.len() > expected {
        raise!(VALUE_ERROR, "too many values to unpack (expected {expected})");
    }
    if items.len() < expected {
        raise!(
            VALUE_ERROR,
            "not enough values to unpack (expected {expected}, got {})",
            items.len()
        );
    }
    for (target, item) in targets.iter().zip(items) {
        frame.set(*target, *item);
    }
    Ok(())
}

fn first_items(heap: &mut Heap, iterable: Value, count: usize) -> Fallible<Vec<Value>> {
    let iterator = heap.iterate(iterable)?;
    let mut items = Vec::new();
    while items.len() < count
        && let Some(item) = heap.next(iterator)?
    {
        items.push(item);
    }
    Ok(items)
}

pub(super) fn unpack_starred(
    heap: &mut Heap,
    frame: &mut Frame<'_>,
    from: Register,
    targets: &[Register],
    starred: usize,
) -> Fallible<()> {
    let mut items = heap.items(frame.get(from))?;
    let others = targets.len() - 1;
    let Some(rest) = items.len().checked_sub(others) else {
        raise!(
            VALUE_ERROR,
            "not enough values to unpack (expected at least {others}, got {})",
            items.len()
        );
    };
    let rest = items.drain(starred..starred + rest).collect();
    items.insert(starred, heap.new_list(rest)?);
    for (target, item) in targets.iter().zip(items) {
        frame.set(*target, item);
    }
    Ok(())
}
