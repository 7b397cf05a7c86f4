//! Tuples and ranges, and the searches that they share with lists.

use super::PART;
use crate::library::{ClassEntry, Module};
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Heap, Id, Range, Value, class, raise};

pub(super) const COUNT: Builtin = Builtin::native("count", &["self", "x"], count);
pub(super) const INDEX: Builtin = Builtin::native("index", SEARCH, index);
/// Not in Python.
pub(super) const FIND: Builtin = Builtin::native("find", SEARCH, |heap, arguments| {
    Ok(find(heap, arguments)?.map_or(Value::Int(-1), Value::count))
});
const SEARCH: &[&str] = &["self", "x", "start?", "stop?"];

pub(super) static MODULE: Module = Module {
    classes: &[
        ClassEntry {
            constructor: Some(&Builtin::native("tuple", &["x?"], tuple)),
            methods: &[COUNT, INDEX, FIND],
            ..ClassEntry::of(&class::TUPLE)
        },
        ClassEntry {
            constructor: Some(&Builtin::native("range", &["start", "stop?", "step?"], range)),
            methods: &[COUNT, Builtin::native("index", &["self", "x"], index)],
            ..ClassEntry::of(&class::RANGE)
        },
    ],
    ..PART
};

fn tuple(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = match arguments.given(0) {
        Some(tuple @ Value::Tuple(id)) if heap.list_extra(id).is_none() => return Ok(tuple),
        Some(iterable) => heap.items(iterable)?,
        None => Vec::new(),
    };
    heap.new_tuple(items)
}

fn range(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let first = heap.int(arguments.get(0))?;
    let step = arguments.given(2).map_or(Ok(1), |step| heap.int(step))?;
    let range = match arguments.given(1) {
        Some(stop) => Range { start: first, stop: heap.int(stop)?, step },
        None => Range { start: 0, stop: first, step },
    };
    if step == 0 {
        raise!(VALUE_ERROR, "range() arg 3 must not be zero");
    }
    heap.new_range(range)
}

/// The receiver's items as a list.
fn searched(heap: &mut Heap, receiver: Value) -> Fallible<Id> {
    match receiver {
        Value::List(id) | Value::Tuple(id) => Ok(id),
        Value::Range(_) => {
            let items = heap.items(receiver)?;
            heap.new_list_with(items, Value::None)
        }
        other => Err(heap.mismatch(other, "a list, a tuple or a range")),
    }
}

fn count(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let list = searched(heap, arguments.get(0))?;
    let mut count = 0;
    let mut start = 0;
    while let Some(position) = ops::find_item(heap, list, arguments.get(1), start..usize::MAX)? {
        count += 1;
        start = position + 1;
    }
    Ok(Value::Int(count))
}

/// The positions from the arguments `start` and `stop`, which come third and fourth. The start may
/// be past the stop.
pub(super) fn bounds(
    heap: &Heap,
    arguments: Arguments<'_>,
    length: usize,
) -> Fallible<std::ops::Range<usize>> {
    let place = |index: i64| {
        let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
        if index < 0 { length.saturating_sub(distance) } else { distance }
    };
    let start = ops::slice_bound(heap, arguments.get(2))?.map_or(0, place);
    let stop = ops::slice_bound(heap, arguments.get(3))?.map_or(length, place);
    Ok(start..stop.min(length))
}

fn find(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Option<usize>> {
    let list = searched(heap, arguments.get(0))?;
    let within = bounds(heap, arguments, heap.list_len(list)?)?;
    ops::find_item(heap, list, arguments.get(1), within)
}

fn index(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    if let Some(position) = find(heap, arguments)? {
        return Ok(Value::count(position));
    }
    let item = ops::repr(heap, arguments.get(1))?;
    raise!(VALUE_ERROR, "{item} is not in {}", heap.class_of(arguments.get(0)).name)
}
