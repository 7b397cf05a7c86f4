//! `str.maketrans` and `str.translate`.

use super::{character, code_of, only_character};
use crate::ops;
use crate::value::{Arguments, DictKind, Fallible, Fault, Heap, Value, raise};

pub(super) fn make_table(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let table = heap.new_dict(DictKind::Plain, 0)?;
    let Some(to) = arguments.given(1) else {
        let Value::Dict(source) = arguments.get(0) else {
            return Err(heap.mismatch(arguments.get(0), "a dict, or two strings"));
        };
        for (key, value) in heap.dict_entries(source)? {
            let code = match key {
                Value::Int(_) | Value::Bool(_) | Value::Big(_) => key,
                _ => match only_character(heap.str(key)?) {
                    Some(character) => code_of(character),
                    None => raise!(VALUE_ERROR, "each key must be one character"),
                },
            };
            heap.dict_set(table, code, value)?;
        }
        return Ok(Value::Dict(table));
    };
    let from = heap.text(arguments.get(0))?;
    let to = heap.text(to)?;
    let dropped = arguments.given(2).map(|dropped| heap.text(dropped)).transpose()?;
    let dropped = dropped.as_deref().unwrap_or_default();
    heap.step(from.len() + to.len() + dropped.len())?;
    if from.chars().count() != to.chars().count() {
        raise!(VALUE_ERROR, "the first two arguments of maketrans must have the same length");
    }
    for (from, to) in from.chars().zip(to.chars()) {
        heap.dict_set(table, code_of(from), code_of(to))?;
    }
    for dropped in dropped.chars() {
        heap.dict_set(table, code_of(dropped), Value::None)?;
    }
    Ok(Value::Dict(table))
}

pub(super) fn translate(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.text(arguments.get(0))?;
    let table = match arguments.get(1) {
        Value::Dict(id) if matches!(heap.dict_kind(id), DictKind::Plain | DictKind::Ordered) => id,
        Value::Unknown(_) => return Err(Fault::Unknown),
        _ => return Err(Fault::unsupported("translate needs a dict, as str.maketrans gives")),
    };
    heap.step(text.len())?;
    let mut result = String::with_capacity(text.len());
    for original in text.chars() {
        match heap.dict_get(table, code_of(original))? {
            None => result.push(original),
            Some(Value::None) => {}
            Some(Value::Str(id)) => ops::append(heap, &mut result, heap.str_at(id))?,
            Some(code) => result.push(character(heap.int(code)?)?),
        }
    }
    heap.new_string(result)
}
