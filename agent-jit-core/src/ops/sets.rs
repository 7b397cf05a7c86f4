//! The algebra of sets, and of dicts' views.

use super::{contains, length};
use crate::operator::Binary;
use crate::value::{DictKind, Fallible, Heap, Id, Part, Value};

pub(crate) fn is_set(value: Value) -> bool {
    matches!(value, Value::Set(_) | Value::FrozenSet(_))
}

/// Whether it has each item once, and finds one in constant time.
pub(crate) fn is_set_like(value: Value) -> bool {
    is_set(value) || matches!(value, Value::View(Part::Keys | Part::Items, _))
}

/// A new set of an iterable's items.
pub(crate) fn collect(heap: &mut Heap, iterable: Value) -> Fallible<Id> {
    if let Value::Set(id) | Value::FrozenSet(id) = iterable {
        return heap.copy_dict(id, DictKind::Plain);
    }
    let set = heap.new_set()?;
    update(heap, Binary::BitOr, set, iterable)?;
    Ok(set)
}

/// The value itself if it is like a set, and otherwise a set of its items.
pub(crate) fn searchable(heap: &mut Heap, iterable: Value) -> Fallible<Value> {
    if is_set_like(iterable) {
        return Ok(iterable);
    }
    collect(heap, iterable).map(Value::Set)
}

/// `a | b`, `a & b`, `a - b` or `a ^ b` of any two iterables, as a new set.
pub(crate) fn combine(heap: &mut Heap, operator: Binary, a: Value, b: Value) -> Fallible<Id> {
    if matches!(operator, Binary::BitOr | Binary::BitXor) {
        let result = collect(heap, a)?;
        update(heap, operator, result, b)?;
        return Ok(result);
    }
    let mut listed = searchable(heap, a)?;
    let mut searched = searchable(heap, b)?;
    let keeps_shared = operator == Binary::BitAnd;
    // The left side's order is kept, unless going through the right side is much less work.
    if keeps_shared && length(heap, listed)? / 8 > length(heap, searched)? + 8 {
        std::mem::swap(&mut listed, &mut searched);
    }
    let result = heap.new_set()?;
    for item in heap.items(listed)? {
        if contains(heap, searched, item)? == keeps_shared {
            heap.set_add(result, item)?;
        }
    }
    Ok(result)
}

/// `set |= other`, and so on, for any iterable.
pub(crate) fn update(heap: &mut Heap, operator: Binary, set: Id, other: Value) -> Fallible<()> {
    match operator {
        Binary::BitOr => {
            let items = heap.iterate(other)?;
            while let Some(item) = heap.next(items)? {
                heap.set_add(set, item)?;
            }
        }
        Binary::BitAnd => {
            let other = searchable(heap, other)?;
            for item in heap.items(Value::Set(set))? {
                if !contains(heap, other, item)? {
                    heap.dict_remove(set, item)?;
                }
            }
        }
        _ => {
            let other = searchable(heap, other)?;
            for item in heap.items(other)? {
                if heap.dict_remove(set, item)?.is_none() && operator == Binary::BitXor {
                    heap.set_add(set, item)?;
                }
            }
        }
    }
    Ok(())
}

/// `a <= b`, where both are like sets.
pub(crate) fn is_subset(heap: &mut Heap, a: Value, b: Value) -> Fallible<bool> {
    if length(heap, a)? > length(heap, b)? {
        return Ok(false);
    }
    let items = heap.iterate(a)?;
    while let Some(item) = heap.next(items)? {
        if !contains(heap, b, item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// What to look for in a set. A set has no hash, but stands for the frozen set that it equals.
pub(crate) fn as_member(item: Value) -> Value {
    match item {
        Value::Set(id) => Value::FrozenSet(id),
        other => other,
    }
}
