//! The private builtins that lowering calls for our additions to Python.

mod fields;
mod groups;
mod merge;
mod sort;
mod support;

use crate::value::{Arguments, Builtin, Fallible, Heap, Value, raise};
pub(crate) use fields::{FIELD, ROWS};
pub(crate) use groups::{COUNT_BY, GROUP_BY, GROUPS_AS_DICT, UNIQUE};
pub(crate) use merge::MERGE;
pub(crate) use sort::SORT;
pub(crate) use support::{ENTER, FUNCTION_OR, LOCK, NAME_OF, NEXT_CURSOR, TEST};

/// The items of the inner lists, one level deep. Other items are kept.
pub(crate) static FLATTEN: Builtin = Builtin::native("_flatten", &["rows"], flatten);

/// The items in lists of `size`.
pub(crate) static CHUNK: Builtin = Builtin::native("_chunk", &["rows", "size"], chunk);

/// The count that `take` is given, which must be an integer that is not negative.
pub(crate) static COUNT: Builtin = Builtin::native("_count", &["count"], |heap, arguments| {
    at_least(heap, arguments.get(0), 0).map(Value::count)
});

/// How many items `xs[:stop]` can need.
pub(crate) static ENOUGH: Builtin = Builtin::native("_enough", &["stop"], |_, arguments| {
    Ok(Value::count(first_count(arguments.get(0))))
});

pub(crate) fn gives_list(builtin: &Builtin) -> bool {
    [&FLATTEN, &CHUNK, &SORT, &UNIQUE, &GROUP_BY, &COUNT_BY, &MERGE].contains(&builtin)
}

fn first_count(stop: Value) -> usize {
    match stop {
        Value::Int(stop) => usize::try_from(stop).unwrap_or(usize::MAX),
        _ => usize::MAX,
    }
}

fn at_least(heap: &Heap, count: Value, least: usize) -> Fallible<usize> {
    let count = match count {
        Value::Float(float) if float.fract() == 0.0 => float as i64,
        other => heap.int(other)?,
    };
    match usize::try_from(count) {
        Ok(count) if count >= least => Ok(count),
        _ if least == 0 => {
            raise!(VALUE_ERROR, "expected a count that is not negative, got {count}")
        }
        _ => raise!(VALUE_ERROR, "the size must be at least {least}, not {count}"),
    }
}

fn flatten(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut flat = Vec::new();
    for item in heap.items(arguments.get(0))? {
        match item {
            Value::List(_)
            | Value::Tuple(_)
            | Value::Set(_)
            | Value::Range(_)
            | Value::View(..) => {
                flat.extend(heap.items(item)?);
                heap.check_room(flat.len().saturating_mul(size_of::<Value>()))?;
            }
            _ => flat.push(item),
        }
    }
    heap.new_list(flat)
}

fn chunk(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let size = at_least(heap, arguments.get(1), 1)?;
    let items = heap.items(arguments.get(0))?;
    let chunks = items.chunks(size).map(|chunk| heap.new_list(chunk.to_vec()));
    let chunks = chunks.collect::<Fallible<_>>()?;
    heap.new_list(chunks)
}
