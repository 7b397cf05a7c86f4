//! Operators as instructions apply them: the common numbers first, and then all that `ops` knows.

use crate::operator::{Binary, Comparison, Conversion, Nulls};
use crate::ops;
use crate::value::{Fallible, Fault, Heap, Knowledge, Value, class};

/// The result, where the processor's own instruction gives it.
#[inline(always)]
fn quick(operator: Binary, left: Value, right: Value) -> Option<Value> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => match operator {
            Binary::Add => a.checked_add(b),
            Binary::Subtract => a.checked_sub(b),
            Binary::Multiply => a.checked_mul(b),
            Binary::FloorDivide if b > 0 => Some(a.div_euclid(b)),
            Binary::Modulo if b > 0 => Some(a.rem_euclid(b)),
            _ => None,
        }
        .map(Value::Int),
        (Value::Float(a), Value::Float(b)) => quick_floats(operator, a, b),
        (Value::Float(a), Value::Int(b)) => quick_floats(operator, a, b as f64),
        (Value::Int(a), Value::Float(b)) => quick_floats(operator, a as f64, b),
        _ => None,
    }
}

#[inline(always)]
fn quick_floats(operator: Binary, a: f64, b: f64) -> Option<Value> {
    match operator {
        Binary::Add => Some(Value::Float(a + b)),
        Binary::Subtract => Some(Value::Float(a - b)),
        Binary::Multiply => Some(Value::Float(a * b)),
        Binary::Divide if b != 0.0 => Some(Value::Float(a / b)),
        _ => None,
    }
}

fn require_known(left: Value, right: Value) -> Fallible<()> {
    if left.is_unknown() || right.is_unknown() {
        return Err(Fault::Unknown);
    }
    Ok(())
}

#[inline(always)]
pub(super) fn binary(
    heap: &mut Heap,
    operator: Binary,
    nulls: Nulls,
    left: Value,
    right: Value,
) -> Fallible<Value> {
    match quick(operator, left, right) {
        Some(value) => Ok(value),
        None => other_binary(heap, operator, nulls, left, right),
    }
}

#[inline(never)]
fn other_binary(
    heap: &mut Heap,
    operator: Binary,
    nulls: Nulls,
    left: Value,
    right: Value,
) -> Fallible<Value> {
    require_known(left, right)?;
    if let (Binary::Add, Value::List(a), Value::List(b)) = (operator, left, right)
        && heap.knowledge(a).max(heap.knowledge(b)) > Knowledge::Known
    {
        let mut items = heap.partial_list(a)?.to_vec();
        items.extend(heap.partial_list(b)?);
        heap.check_room_for_items(items.len())?;
        return heap.new_list(items);
    }
    if nulls == Nulls::AsPython {
        return ops::binary(heap, operator, left, right);
    }
    if left.is_none() || right.is_none() {
        return Ok(Value::None);
    }
    match ops::binary(heap, operator, left, right) {
        Err(Fault::Raised(error)) if error.class.is_subclass_of(&class::ZERO_DIVISION_ERROR) => {
            Ok(Value::None)
        }
        result => result,
    }
}

#[inline(always)]
pub(super) fn update(
    heap: &mut Heap,
    operator: Binary,
    left: Value,
    right: Value,
) -> Fallible<Value> {
    match quick(operator, left, right) {
        Some(value) => Ok(value),
        None => other_update(heap, operator, left, right),
    }
}

#[inline(never)]
fn other_update(heap: &mut Heap, operator: Binary, left: Value, right: Value) -> Fallible<Value> {
    require_known(left, right)?;
    if operator == Binary::Add && heap.is_scratch() && super::look_ahead::extend(heap, left, right)?
    {
        return Ok(left);
    }
    ops::update(heap, operator, left, right)
}

/// Whether this is an ordering that meets `None`.
pub(super) fn orders_null(operator: Comparison, left: Value, right: Value) -> bool {
    use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
    matches!(operator, Less | LessOrEqual | Greater | GreaterOrEqual)
        && (left.is_none() || right.is_none())
}

/// Whether this is `==` or `!=` between a boolean and a number, which differ in a row builtin.
pub(super) fn equates_flag_with_number(operator: Comparison, left: Value, right: Value) -> bool {
    let is_mixed = |flag, number| {
        matches!(flag, Value::Bool(_)) && matches!(number, Value::Int(_) | Value::Float(_))
    };
    matches!(operator, Comparison::Equal | Comparison::NotEqual)
        && (is_mixed(left, right) || is_mixed(right, left))
}

#[inline(always)]
pub(super) fn compare(
    heap: &mut Heap,
    operator: Comparison,
    left: Value,
    right: Value,
) -> Fallible<bool> {
    if let (Value::Int(a), Value::Int(b)) = (left, right) {
        match operator {
            Comparison::Equal => return Ok(a == b),
            Comparison::NotEqual => return Ok(a != b),
            Comparison::Less => return Ok(a < b),
            Comparison::LessOrEqual => return Ok(a <= b),
            Comparison::Greater => return Ok(a > b),
            Comparison::GreaterOrEqual => return Ok(a >= b),
            _ => {}
        }
    }
    require_known(left, right)?;
    ops::compare(heap, operator, left, right)
}

/// One field of an f-string.
pub(super) fn format(
    heap: &mut Heap,
    mut value: Value,
    conversion: Option<Conversion>,
    spec: Value,
) -> Fallible<Value> {
    if let Some(conversion) = conversion {
        let text = ops::convert(heap, value, conversion)?;
        value = heap.new_string(text)?;
    }
    let text = match spec {
        Value::None => ops::str(heap, value)?,
        spec => {
            let spec = heap.text(spec)?;
            ops::format(heap, value, &spec)?
        }
    };
    heap.new_string(text)
}
