//! Order, membership and identity.

use std::cmp::Ordering;
use std::ops::Range;

use super::number::{self, is_number};
use super::sets::{self, is_set_like};
use crate::limits::MAX_VALUE_DEPTH;
use crate::operator::Comparison;
use crate::value::{DictKind, Fallible, Fault, Heap, Id, Object, Part, Value, raise};

/// Comparing this many ints or short strings in a row counts as one step.
const ITEMS_PER_STEP: usize = 8;

/// `a < b`, `a in b`, and so on.
#[inline]
pub(crate) fn compare(heap: &mut Heap, operator: Comparison, a: Value, b: Value) -> Fallible<bool> {
    let passes = match operator {
        Comparison::Equal => return heap.equals(a, b),
        Comparison::NotEqual => return Ok(!heap.equals(a, b)?),
        Comparison::In => return contains(heap, b, a),
        Comparison::NotIn => return Ok(!contains(heap, b, a)?),
        Comparison::Is => return is_identical(heap, a, b),
        Comparison::IsNot => return Ok(!is_identical(heap, a, b)?),
        Comparison::Less => Ordering::is_lt,
        Comparison::LessOrEqual => Ordering::is_le,
        Comparison::Greater => Ordering::is_gt,
        Comparison::GreaterOrEqual => Ordering::is_ge,
    };
    Ok(order(heap, operator, a, b, MAX_VALUE_DEPTH)?.is_some_and(passes))
}

/// `a < b`
#[inline]
pub(crate) fn less(heap: &mut Heap, a: Value, b: Value) -> Fallible<bool> {
    compare(heap, Comparison::Less, a, b)
}

/// Gives nothing for `nan`, and for two sets if neither holds the other.
#[inline]
pub(super) fn order(
    heap: &mut Heap,
    operator: Comparison,
    a: Value,
    b: Value,
    room: usize,
) -> Fallible<Option<Ordering>> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(Some(a.cmp(&b))),
        (Value::Float(a), Value::Float(b)) => Ok(a.partial_cmp(&b)),
        (Value::Str(a), Value::Str(b)) => {
            let a = heap.str_at(a);
            let b = heap.str_at(b);
            heap.scan(a.len().min(b.len()) / 4)?;
            Ok(Some(a.cmp(b)))
        }
        _ => order_others(heap, operator, a, b, room),
    }
}

fn order_others(
    heap: &mut Heap,
    operator: Comparison,
    a: Value,
    b: Value,
    room: usize,
) -> Fallible<Option<Ordering>> {
    match (a, b) {
        _ if is_number(a) && is_number(b) => return Ok(number::order(heap, a, b)),
        (Value::List(a), Value::List(b))
        | (Value::Tuple(a), Value::Tuple(b))
        | (Value::Deque(a), Value::Deque(b)) => return order_lists(heap, operator, a, b, room),
        (Value::Bytes(_), Value::Bytes(_)) => {
            let bytes = heap.bytes(a)?;
            heap.scan(bytes.len() / 4)?;
            return Ok(Some(bytes.cmp(&heap.bytes(b)?)));
        }
        _ if is_set_like(a) && is_set_like(b) => {
            let order = super::length(heap, a)?.cmp(&super::length(heap, b)?);
            let (smaller, larger) = if order.is_le() { (a, b) } else { (b, a) };
            return Ok(sets::is_subset(heap, smaller, larger)?.then_some(order));
        }
        (Value::Dict(a), Value::Dict(b))
            if heap.dict_kind(a) == DictKind::Counter && heap.dict_kind(b) == DictKind::Counter =>
        {
            return order_counters(heap, operator, a, b, room);
        }
        _ if a.is_unknown() || b.is_unknown() => return Err(Fault::Unknown),
        _ => {}
    }
    if let Value::Native(id) = a
        && let Some(order) = heap.any_native(id)?.compare(heap, b)?
    {
        return Ok(Some(order));
    }
    if let Value::Native(id) = b
        && let Some(order) = heap.any_native(id)?.compare(heap, a)?
    {
        return Ok(Some(order.reverse()));
    }
    let symbol = operator.symbol();
    let left = heap.class_of(a).name;
    let right = heap.class_of(b).name;
    raise!(TYPE_ERROR, "'{symbol}' not supported between instances of '{left}' and '{right}'")
}

fn order_lists(
    heap: &mut Heap,
    operator: Comparison,
    a: Id,
    b: Id,
    room: usize,
) -> Fallible<Option<Ordering>> {
    let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
    let mut index = 0;
    loop {
        heap.step(1)?;
        let left = heap.list(a)?.get(index).copied();
        let right = heap.list(b)?.get(index).copied();
        match (left, right) {
            (Some(left), Some(right)) if heap.is_same_item(left, right)? => index += 1,
            (Some(left), Some(right)) => return order(heap, operator, left, right, room),
            _ => return Ok(Some(left.is_some().cmp(&right.is_some()))),
        }
    }
}

/// One `Counter` is below another if none of its counts is higher.
fn order_counters(
    heap: &mut Heap,
    operator: Comparison,
    a: Id,
    b: Id,
    room: usize,
) -> Fallible<Option<Ordering>> {
    let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
    let mut overall = Ordering::Equal;
    for (key, _) in [heap.dict_entries(a)?, heap.dict_entries(b)?].concat() {
        let left = heap.dict_get(a, key)?.unwrap_or(Value::Int(0));
        let right = heap.dict_get(b, key)?.unwrap_or(Value::Int(0));
        match order(heap, operator, left, right, room)? {
            Some(Ordering::Equal) => {}
            Some(order) if order != overall.reverse() => overall = order,
            _ => return Ok(None),
        }
    }
    Ok(Some(overall))
}

/// `item in container`
pub(crate) fn contains(heap: &mut Heap, container: Value, item: Value) -> Fallible<bool> {
    match container {
        Value::Dict(id) | Value::View(Part::Keys, id) => heap.dict_contains(id, item),
        Value::Set(id) | Value::FrozenSet(id) => heap.dict_contains(id, sets::as_member(item)),
        Value::List(id) | Value::Tuple(id) | Value::Deque(id) => {
            Ok(find_item(heap, id, item, 0..usize::MAX)?.is_some())
        }
        Value::Str(id) => {
            let Value::Str(part) = item else {
                return Err(heap.mismatch(item, "a str to look for in a str"));
            };
            let text = heap.str_at(id);
            heap.scan(text.len() / 2)?;
            Ok(text.contains(heap.str_at(part)))
        }
        Value::Bytes(_) => {
            let bytes = heap.bytes(container)?;
            heap.scan(bytes.len())?;
            if matches!(item, Value::Bytes(_)) {
                return Ok(memchr::memmem::find(&bytes, &heap.bytes(item)?).is_some());
            }
            match u8::try_from(heap.int(item)?) {
                Ok(byte) => Ok(bytes.contains(&byte)),
                Err(_) => raise!(VALUE_ERROR, "byte must be in range(0, 256)"),
            }
        }
        Value::Native(id) if let Some(found) = heap.any_native(id)?.contains(heap, item)? => {
            Ok(found)
        }
        Value::View(Part::Items, id) => contains_pair(heap, id, item),
        Value::Range(id) if matches!(item, Value::Int(_) | Value::Bool(_)) => {
            Ok(is_in_range(heap.range(id)?, heap.int(item)?))
        }
        _ => {
            let items = heap.iterate(container)?;
            while let Some(other) = heap.next(items)? {
                if heap.is_same_item(other, item)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
    }
}

fn contains_pair(heap: &mut Heap, dict: Id, pair: Value) -> Fallible<bool> {
    if pair.is_unknown() {
        return Err(Fault::Unknown);
    }
    if let Value::Tuple(pair) = pair
        && let [key, value] = *heap.list(pair)?
        && let Some(found) = heap.dict_get(dict, key)?
    {
        return heap.is_same_item(found, value);
    }
    Ok(false)
}

fn is_in_range(range: crate::value::Range, integer: i64) -> bool {
    let is_within = if range.step > 0 {
        range.start <= integer && integer < range.stop
    } else {
        range.stop < integer && integer <= range.start
    };
    is_within && integer.abs_diff(range.start).is_multiple_of(range.step.unsigned_abs())
}

/// The first position of an item in a part of a list.
pub(crate) fn find_item(
    heap: &mut Heap,
    list: Id,
    item: Value,
    within: Range<usize>,
) -> Fallible<Option<usize>> {
    let end = within.end.min(heap.list(list)?.len());
    let start = heap.search_start(list, item, within.start)?;
    let found = scan_for(heap, list, item, start..end)?;
    heap.note_search(list, found.unwrap_or(end).saturating_sub(start))?;
    Ok(found)
}

fn scan_for(
    heap: &mut Heap,
    list: Id,
    item: Value,
    within: Range<usize>,
) -> Fallible<Option<usize>> {
    let Range { start: mut index, end } = within;
    while index < end {
        index += count_unequal(heap, list, item, index..end)?;
        let Some(&other) = heap.list(list)?.get(index).filter(|_| index < end) else { break };
        heap.step(1)?;
        if heap.is_same_item(other, item)? {
            return Ok(Some(index));
        }
        index += 1;
    }
    Ok(None)
}

/// How many items at the start of this part of a list are plainly not `item`.
fn count_unequal(heap: &Heap, list: Id, item: Value, within: Range<usize>) -> Fallible<usize> {
    let Object::List(list) = heap.contents(list) else { return Ok(0) };
    let items = list.items().get(within).unwrap_or_default().iter();
    let count = match item {
        Value::Int(wanted) => {
            items.take_while(|other| matches!(other, Value::Int(other) if *other != wanted)).count()
        }
        // Long strings must pay for their length.
        Value::Str(wanted) if heap.str_at(wanted).len() <= 256 => {
            let wanted = heap.str_at(wanted);
            items
                .take_while(|other| matches!(other, Value::Str(id) if heap.str_at(*id) != wanted))
                .count()
        }
        _ => 0,
    };
    heap.step(count / ITEMS_PER_STEP)?;
    Ok(count)
}

/// `a is b`
fn is_identical(heap: &mut Heap, a: Value, b: Value) -> Fallible<bool> {
    let may_be_identical = match (a, b) {
        _ if a.is_unknown() || b.is_unknown() => return Err(Fault::Unknown),
        _ if std::mem::discriminant(&a) != std::mem::discriminant(&b) => false,
        (Value::None | Value::Bool(_) | Value::Int(-5..=256), _)
        | (Value::Builtin(_) | Value::Class(_), _) => return heap.equals(a, b),
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a == b || a.is_nan() && b.is_nan(),
        (Value::View(..), _) => a.id() == b.id(),
        _ if a.id() == b.id() => return Ok(true),
        (Value::Native(id), _) if let Some(same) = heap.any_native(id)?.is(heap, b) => {
            return Ok(same);
        }
        (Value::Str(_) | Value::Bytes(_) | Value::Big(_), _)
        | (Value::Tuple(_) | Value::FrozenSet(_) | Value::Native(_), _) => heap.equals(a, b)?,
        _ => false,
    };
    if may_be_identical {
        let class = heap.class_of(a).name;
        let message = format!("`is` cannot tell two equal {class} values apart; use == or !=");
        return Err(Fault::unsupported(message));
    }
    Ok(false)
}
