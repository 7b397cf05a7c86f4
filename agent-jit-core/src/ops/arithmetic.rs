//! The operators that compute a value: `+`, `-`, `|` and the rest.

use super::number::{self, is_number};
use super::{less, percent, sets, union};
use crate::operator::{Binary, Unary};
use crate::value::{DictKind, Fallible, Fault, Heap, Id, Part, Value, raise};

const ZERO: Value = Value::Int(0);

/// `a + b`, and so on.
#[inline]
pub(crate) fn binary(heap: &mut Heap, operator: Binary, a: Value, b: Value) -> Fallible<Value> {
    if let (Value::Int(a), Value::Int(b)) = (a, b)
        && let Some(value) = number::small_integers(operator, a, b)
    {
        return Ok(value);
    }
    match try_binary(heap, operator, a, b)? {
        Some(value) => Ok(value),
        None => Err(operand_error(heap, operator, a, b)),
    }
}

#[cold]
fn operand_error(heap: &Heap, operator: Binary, a: Value, b: Value) -> Fault {
    let symbol = operator.symbol();
    let left = heap.class_of(a).name;
    let right = heap.class_of(b).name;
    let message = format!("unsupported operand type(s) for {symbol}: '{left}' and '{right}'");
    Fault::new(&crate::value::class::TYPE_ERROR, message)
}

fn try_binary(heap: &mut Heap, operator: Binary, a: Value, b: Value) -> Fallible<Option<Value>> {
    use Binary::{Add, BitAnd, BitOr, BitXor, Modulo, Multiply, Subtract};
    let value = match (a, operator, b) {
        _ if is_number(a) && is_number(b) => return number::binary(heap, operator, a, b),
        (Value::Str(a), Add, Value::Str(b)) => heap.concatenate(a, b)?,
        _ if a.is_unknown() || b.is_unknown() => return Err(Fault::Unknown),
        (Value::Str(_), Modulo, _) => percent::format(heap, a, b)?,
        (Value::Bytes(_), Modulo, _) => {
            return Err(Fault::unsupported(
                "% on bytes is not supported; format a str and encode it",
            ));
        }
        (Value::Bytes(_), Add, Value::Bytes(_)) => {
            let joined = [heap.bytes(a)?, heap.bytes(b)?].concat();
            heap.new_bytes(&joined)?
        }
        (Value::List(_), Add, Value::List(_))
        | (Value::Tuple(_), Add, Value::Tuple(_))
        | (Value::Deque(_), Add, Value::Deque(_)) => {
            let mut items = heap.items(a)?;
            items.append(&mut heap.items(b)?);
            new_like(heap, a, items)?
        }
        (sequence, Multiply, count @ (Value::Int(_) | Value::Bool(_) | Value::Big(_)))
        | (count @ (Value::Int(_) | Value::Bool(_) | Value::Big(_)), Multiply, sequence)
            if is_sequence(sequence) =>
        {
            repeat(heap, sequence, count)?
        }
        (Value::Dict(a), Add | Subtract | BitAnd | BitOr, Value::Dict(b))
            if is_counter(heap, a) && is_counter(heap, b) =>
        {
            let result = heap.copy_dict(a, DictKind::Counter)?;
            combine_counts(heap, operator, result, b)?;
            Value::Dict(result)
        }
        (Value::Dict(left), BitOr, Value::Dict(right)) => {
            let kind = match (heap.dict_kind(left), heap.dict_kind(right)) {
                (DictKind::Plain | DictKind::Counter, DictKind::Counter) => DictKind::Plain,
                (DictKind::Plain | DictKind::Counter, kind) | (kind, _) => kind,
            };
            let result = heap.copy_dict(left, kind)?;
            merge(heap, result, b)?;
            Value::Dict(result)
        }
        (_, Subtract | BitAnd | BitOr | BitXor, _) if are_set_operands(a, b) => {
            heap.require_plain(&[a, b])?;
            let result = sets::combine(heap, operator, a, b)?;
            match (a, b) {
                (Value::FrozenSet(_), Value::Set(_) | Value::FrozenSet(_)) => {
                    Value::FrozenSet(result)
                }
                _ => Value::Set(result),
            }
        }
        (_, BitOr, _) if let Some(union) = union::join(heap, a, b)? => union,
        _ => return native_binary(heap, operator, a, b),
    };
    Ok(Some(value))
}

fn native_binary(heap: &mut Heap, operator: Binary, a: Value, b: Value) -> Fallible<Option<Value>> {
    for operand in [a, b] {
        if let Value::Native(id) = operand
            && let Some(value) = heap.any_native(id)?.binary(heap, operator, a, b)?
        {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

fn is_sequence(value: Value) -> bool {
    matches!(
        value,
        Value::Str(_) | Value::Bytes(_) | Value::List(_) | Value::Tuple(_) | Value::Deque(_)
    )
}

fn is_counter(heap: &Heap, id: Id) -> bool {
    heap.dict_kind(id) == DictKind::Counter
}

/// Two sets, or a dict's view and any iterable.
fn are_set_operands(a: Value, b: Value) -> bool {
    let is_view = |value| matches!(value, Value::View(Part::Keys | Part::Items, _));
    sets::is_set(a) && sets::is_set(b) || is_view(a) || is_view(b)
}

/// A list, a tuple or a deque, whichever `model` is.
fn new_like(heap: &mut Heap, model: Value, mut items: Vec<Value>) -> Fallible<Value> {
    match model {
        Value::Tuple(_) => heap.new_tuple(items),
        Value::Deque(id) => {
            items.drain(..items.len().saturating_sub(max_length(heap, id)));
            heap.new_list_with(items, heap.list_extra(id)).map(Value::Deque)
        }
        _ => heap.new_list(items),
    }
}

/// A deque's `maxlen`, or no bound.
fn max_length(heap: &Heap, id: Id) -> usize {
    match heap.list_extra(id) {
        Value::Int(length) => usize::try_from(length).unwrap_or(usize::MAX),
        _ => usize::MAX,
    }
}

fn repeat(heap: &mut Heap, sequence: Value, count: Value) -> Fallible<Value> {
    let count = usize::try_from(heap.int(count)?.max(0)).unwrap_or(usize::MAX);
    match sequence {
        Value::Str(id) => {
            heap.check_room(heap.str_at(id).len().saturating_mul(count))?;
            heap.new_string(heap.str_at(id).repeat(count))
        }
        Value::Bytes(_) => {
            let bytes = heap.bytes(sequence)?;
            heap.check_room(bytes.len().saturating_mul(count))?;
            heap.new_bytes(&bytes.repeat(count))
        }
        _ => {
            let items = heap.items(sequence)?;
            heap.check_room_for_items(items.len().saturating_mul(count))?;
            new_like(heap, sequence, items.repeat(count))
        }
    }
}

/// Applies a `Counter`'s operator in place, and keeps only the counts above zero.
fn combine_counts(heap: &mut Heap, operator: Binary, counter: Id, other: Id) -> Fallible<()> {
    let changed = if operator == Binary::BitAnd { counter } else { other };
    for (key, _) in heap.dict_entries(changed)? {
        let own = heap.dict_get(counter, key)?.unwrap_or(ZERO);
        let theirs = heap.dict_get(other, key)?.unwrap_or(ZERO);
        let count = match operator {
            Binary::BitOr if less(heap, own, theirs)? => theirs,
            Binary::BitAnd if !less(heap, own, theirs)? => theirs,
            Binary::BitOr | Binary::BitAnd => own,
            _ => binary(heap, operator, own, theirs)?,
        };
        heap.dict_set(counter, key, count)?;
    }
    for (key, count) in heap.dict_entries(counter)? {
        if !less(heap, ZERO, count)? {
            heap.dict_remove(counter, key)?;
        }
    }
    Ok(())
}

/// `a += b`, and so on. It changes a list, a deque, a set or a dict in place.
#[inline]
pub(crate) fn update(heap: &mut Heap, operator: Binary, a: Value, b: Value) -> Fallible<Value> {
    use Binary::{Add, BitAnd, BitOr, BitXor, Multiply, Subtract};
    match (a, operator, b) {
        (Value::List(id) | Value::Deque(id), Add, _) => extend(heap, id, b)?,
        (Value::List(id) | Value::Deque(id), Multiply, _) => {
            let repeated = binary(heap, operator, a, b)?;
            *heap.list_mut(id)? = heap.items(repeated)?;
        }
        (Value::Set(id), Subtract | BitAnd | BitOr | BitXor, _) if sets::is_set(b) => {
            sets::update(heap, operator, id, b)?;
        }
        (Value::Dict(id), Add | Subtract | BitAnd | BitOr, Value::Dict(other))
            if is_counter(heap, id) =>
        {
            if operator == BitAnd && !is_counter(heap, other) {
                return Err(Fault::unsupported("&= on a Counter needs another Counter"));
            }
            combine_counts(heap, operator, id, other)?;
        }
        (Value::Dict(id), BitOr, _) if !is_counter(heap, id) => merge(heap, id, b)?,
        _ => return binary(heap, operator, a, b),
    }
    Ok(a)
}

/// Adds an iterable's items to the end of a list or a deque.
pub(crate) fn extend(heap: &mut Heap, list: Id, iterable: Value) -> Fallible<()> {
    let max_length = max_length(heap, list);
    for item in heap.items(iterable)? {
        heap.list_push(list, item)?;
        if max_length != usize::MAX && heap.list_len(list)? > max_length {
            heap.list_remove(list, 0)?;
        }
    }
    Ok(())
}

/// Sets the entries of another dict, or an iterable's pairs, in a dict.
pub(crate) fn merge(heap: &mut Heap, dict: Id, source: Value) -> Fallible<()> {
    if let Value::Dict(source) = source {
        for (key, value) in heap.dict_entries(source)? {
            heap.dict_set(dict, key, value)?;
        }
        return Ok(());
    }
    let pairs = heap.iterate(source)?;
    while let Some(pair) = heap.next(pairs)? {
        // Running the generator and trying again would lose the pairs that were already taken.
        if heap.is_generator(pair) {
            return Err(Fault::unsupported("a dict's pair is a generator; make it a tuple"));
        }
        let items = heap.items(pair)?;
        let [key, value] = *items else {
            raise!(VALUE_ERROR, "a dict is made of pairs, but one has length {}", items.len());
        };
        heap.dict_set(dict, key, value)?;
    }
    Ok(())
}

/// `-a`, `+a`, `~a` or `not a`.
pub(crate) fn unary(heap: &mut Heap, operator: Unary, a: Value) -> Fallible<Value> {
    match (operator, a) {
        (Unary::Not, _) => return Ok(Value::Bool(!heap.is_truthy(a)?)),
        (Unary::Negate, Value::Float(float)) => return Ok(Value::Float(-float)),
        (Unary::Plus, Value::Float(_)) => return Ok(a),
        (_, Value::Int(_) | Value::Bool(_) | Value::Big(_)) => {
            return match operator {
                Unary::Negate => binary(heap, Binary::Subtract, ZERO, a),
                Unary::Invert => binary(heap, Binary::Subtract, Value::Int(-1), a),
                _ => binary(heap, Binary::Add, ZERO, a),
            };
        }
        (Unary::Negate | Unary::Plus, Value::Dict(id)) if is_counter(heap, id) => {
            let operator = if operator == Unary::Plus { Binary::Add } else { Binary::Subtract };
            let result = heap.new_dict(DictKind::Counter, 0)?;
            combine_counts(heap, operator, result, id)?;
            return Ok(Value::Dict(result));
        }
        (_, Value::Native(id)) => {
            if let Some(value) = heap.any_native(id)?.unary(heap, operator)? {
                return Ok(value);
            }
        }
        (_, Value::Unknown(_) | Value::Gap) => return Err(Fault::Unknown),
        _ => {}
    }
    let class = heap.class_of(a).name;
    raise!(TYPE_ERROR, "bad operand type for unary {}: '{class}'", operator.symbol())
}
