//! Arithmetic on `int`, `bool` and `float`.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};

use crate::operator::Binary;
use crate::value::{Fallible, Fault, Heap, Value, raise};

/// Every integer up to this size is a float too.
pub(super) const EXACT_IN_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;

pub(super) fn is_number(value: Value) -> bool {
    matches!(value, Value::Int(_) | Value::Float(_) | Value::Bool(_) | Value::Big(_))
}

/// An operator between two numbers, unless floats lack it.
#[inline]
pub(super) fn binary(
    heap: &mut Heap,
    operator: Binary,
    a: Value,
    b: Value,
) -> Fallible<Option<Value>> {
    match (a, b, operator) {
        (Value::Float(_), ..) | (_, Value::Float(_), _) => floats(heap, operator, a, b),
        (Value::Bool(a), Value::Bool(b), Binary::BitAnd) => Ok(Some(Value::Bool(a & b))),
        (Value::Bool(a), Value::Bool(b), Binary::BitOr) => Ok(Some(Value::Bool(a | b))),
        (Value::Bool(a), Value::Bool(b), Binary::BitXor) => Ok(Some(Value::Bool(a ^ b))),
        (Value::Big(_), ..) | (_, Value::Big(_), _) => big_integers(heap, operator, a, b).map(Some),
        _ => match small_integers(operator, heap.int(a)?, heap.int(b)?) {
            Some(value) => Ok(Some(value)),
            None => big_integers(heap, operator, a, b).map(Some),
        },
    }
}

/// Gives nothing for an overflow, an error or any other rare case.
#[inline]
pub(super) fn small_integers(operator: Binary, a: i64, b: i64) -> Option<Value> {
    let integer = match operator {
        Binary::Add => a.checked_add(b)?,
        Binary::Subtract => a.checked_sub(b)?,
        Binary::Multiply => a.checked_mul(b)?,
        Binary::Divide => {
            let is_exact = a.unsigned_abs().max(b.unsigned_abs()) <= EXACT_IN_FLOAT;
            return (is_exact && b != 0).then(|| Value::Float(a as f64 / b as f64));
        }
        Binary::FloorDivide | Binary::Modulo if b == 0 || b == -1 => return None,
        Binary::FloorDivide => Integer::div_floor(&a, &b),
        Binary::Modulo => a.mod_floor(&b),
        Binary::Power => a.checked_pow(u32::try_from(b).ok()?)?,
        Binary::BitAnd => a & b,
        Binary::BitOr => a | b,
        Binary::BitXor => a ^ b,
        Binary::ShiftLeft if (0..63).contains(&b) => a.checked_mul(1 << b)?,
        Binary::ShiftRight if b >= 0 => a >> b.min(63),
        Binary::ShiftLeft | Binary::ShiftRight => return None,
    };
    Some(Value::Int(integer))
}

fn big_integers(heap: &mut Heap, operator: Binary, left: Value, right: Value) -> Fallible<Value> {
    let a = heap.as_integer(left).unwrap_or_default();
    let b = heap.as_integer(right).unwrap_or_default();
    heap.step(4 + (a.bits() / 256 + 1) as usize * (b.bits() / 256 + 1) as usize)?;
    let integer = match operator {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide if b.is_zero() => raise!(ZERO_DIVISION_ERROR, "division by zero"),
        Binary::Divide => return divide_integers(&a, &b).map(Value::Float),
        Binary::FloorDivide if b.is_zero() => {
            raise!(ZERO_DIVISION_ERROR, "integer division or modulo by zero")
        }
        Binary::FloorDivide => a.div_floor(&b),
        Binary::Modulo if b.is_zero() => raise!(ZERO_DIVISION_ERROR, "integer modulo by zero"),
        Binary::Modulo => a.mod_floor(&b),
        Binary::Power if b.is_negative() => {
            return float_power(heap.float(left)?, heap.float(right)?).map(Value::Float);
        }
        Binary::Power => power(heap, a, &b)?,
        Binary::BitAnd => a & b,
        Binary::BitOr => a | b,
        Binary::BitXor => a ^ b,
        Binary::ShiftLeft | Binary::ShiftRight if b.is_negative() => {
            raise!(VALUE_ERROR, "negative shift count")
        }
        Binary::ShiftLeft if a.is_zero() => a,
        Binary::ShiftLeft => {
            let shift = b.to_u64().unwrap_or(u64::MAX);
            heap.check_integer_bits(shift)?;
            a << shift
        }
        Binary::ShiftRight => {
            let shift = b.to_u64().unwrap_or(u64::MAX).min(a.bits());
            a >> shift
        }
    };
    heap.new_integer(integer)
}

fn power(heap: &Heap, base: BigInt, exponent: &BigInt) -> Fallible<BigInt> {
    if exponent.is_zero() {
        return Ok(BigInt::one());
    }
    if base.bits() <= 1 {
        return Ok(if exponent.is_even() { base.abs() } else { base });
    }
    let exponent = exponent.to_u32().unwrap_or(u32::MAX);
    let least_bits = (base.bits() - 1).saturating_mul(exponent.into());
    heap.check_integer_bits(least_bits)?;
    heap.step((least_bits as usize / 256).pow(2))?;
    Ok(base.pow(exponent))
}

/// The float nearest to `a / b`.
pub(crate) fn divide_integers(a: &BigInt, b: &BigInt) -> Fallible<f64> {
    let digits = i64::from(f64::MANTISSA_DIGITS);
    let least_exponent = i64::from(f64::MIN_EXP);
    // The quotient is scaled to have two or three bits more than the float will keep.
    let shift = (a.bits() as i64 - b.bits() as i64).max(least_exponent) - digits - 2;
    let dividend = a.magnitude() << (-shift).max(0);
    let divisor = b.magnitude() << shift.max(0);
    let (quotient, remainder) = dividend.div_rem(&divisor);
    let extra_bits = (quotient.bits() as i64 - digits).max(2);
    let quotient = quotient.to_u64().unwrap_or_default() | u64::from(!remainder.is_zero());

    let half = 1 << (extra_bits - 1);
    let mut kept = quotient >> extra_bits;
    let dropped = quotient - (kept << extra_bits);
    if dropped > half || dropped == half && kept.is_odd() {
        kept += 1;
    }
    let size = scale(kept as f64, shift + extra_bits);
    if size.is_infinite() {
        raise!(OVERFLOW_ERROR, "integer division result too large for a float");
    }
    Ok(if a.is_negative() == b.is_negative() { size } else { -size })
}

/// `float * 2 ** exponent`, in two steps because the power alone may not be a float.
fn scale(float: f64, exponent: i64) -> f64 {
    let exponent = exponent.clamp(-2000, 2000) as i32;
    float * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

#[inline]
fn floats(heap: &Heap, operator: Binary, a: Value, b: Value) -> Fallible<Option<Value>> {
    use Binary::{BitAnd, BitOr, BitXor, ShiftLeft, ShiftRight};
    if matches!(operator, BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight) {
        return Ok(None);
    }
    let a = heap.float(a)?;
    let b = heap.float(b)?;
    Ok(Some(Value::Float(match operator {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Power => float_power(a, b)?,
        _ if b == 0.0 => raise!(ZERO_DIVISION_ERROR, "float division by zero"),
        Binary::FloorDivide => floor_divide(a, b),
        Binary::Modulo => modulo(a, b),
        _ => a / b,
    })))
}

/// The remainder with the sign of `b`.
fn modulo(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    if remainder == 0.0 {
        return 0f64.copysign(b);
    }
    if (remainder < 0.0) == (b < 0.0) { remainder } else { remainder + b }
}

/// Goes by the exact remainder, since `a / b` may round up to a whole number.
fn floor_divide(a: f64, b: f64) -> f64 {
    let remainder = a % b;
    let mut quotient = (a - remainder) / b;
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) {
        quotient -= 1.0;
    }
    if quotient == 0.0 {
        return 0f64.copysign(a / b);
    }
    let floor = quotient.floor();
    if quotient - floor > 0.5 { floor + 1.0 } else { floor }
}

fn float_power(base: f64, exponent: f64) -> Fallible<f64> {
    let result = base.powf(exponent);
    if !base.is_finite() || !exponent.is_finite() || result.is_finite() && base >= 0.0 {
        return Ok(result);
    }
    if base == 0.0 {
        raise!(ZERO_DIVISION_ERROR, "0.0 cannot be raised to a negative power");
    }
    if base < 0.0 && exponent.fract() != 0.0 {
        return Err(Fault::unsupported("this power is a complex number, and there are none here"));
    }
    if result.is_infinite() {
        raise!(OVERFLOW_ERROR, "the power is too large for a float");
    }
    Ok(result)
}

/// The exact order of two numbers. `nan` has none.
pub(super) fn order(heap: &Heap, a: Value, b: Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(&b),
        (Value::Int(a), Value::Float(b)) if a.unsigned_abs() <= EXACT_IN_FLOAT => {
            (a as f64).partial_cmp(&b)
        }
        (Value::Float(_), _) => order(heap, b, a).map(Ordering::reverse),
        (_, Value::Float(b)) => match BigInt::from_f64(b.trunc()) {
            Some(whole) => Some(heap.as_integer(a)?.cmp(&whole).then(0.0.partial_cmp(&b.fract())?)),
            None => 0.0.partial_cmp(&b),
        },
        (Value::Big(_), _) | (_, Value::Big(_)) => {
            Some(heap.as_integer(a).cmp(&heap.as_integer(b)))
        }
        _ => Some(heap.int(a).ok()?.cmp(&heap.int(b).ok()?)),
    }
}

/// `int(float)`
pub(crate) fn float_to_int(heap: &mut Heap, float: f64) -> Fallible<Value> {
    if let Some(integer) = float.to_i64() {
        return Ok(Value::Int(integer));
    }
    match BigInt::from_f64(float) {
        Some(integer) => heap.new_integer(integer),
        None if float.is_nan() => raise!(VALUE_ERROR, "cannot convert float NaN to integer"),
        None => raise!(OVERFLOW_ERROR, "cannot convert float infinity to integer"),
    }
}
