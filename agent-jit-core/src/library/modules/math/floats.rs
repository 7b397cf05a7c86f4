//! The functions of `math` that give floats.

use num_bigint::BigInt;
use num_traits::{One, Signed};

use crate::library::modules::ratio::Ratio;
use crate::value::{Arguments, Fallible, Fault, Heap, Value, class, raise};

/// Any number, a `Decimal` included, as a float.
pub(crate) fn real(heap: &mut Heap, value: Value) -> Fallible<f64> {
    if let Value::Native(id) = value
        && let Some(float) = heap.any_native(id)?.to_float(heap)?
    {
        return Ok(float);
    }
    heap.float(value)
}

pub(crate) fn reals(heap: &mut Heap, iterable: Value) -> Fallible<Vec<f64>> {
    let items = heap.items(iterable)?;
    heap.step(items.len())?;
    items.into_iter().map(|item| real(heap, item)).collect()
}

fn domain_error() -> Fault {
    Fault::new(&class::VALUE_ERROR, "math domain error")
}

/// Raises where the result is `nan` or infinite and its inputs are not.
fn checked(result: f64, inputs: &[f64]) -> Fallible<Value> {
    if result.is_nan() && !inputs.iter().any(|input| input.is_nan()) {
        return Err(domain_error());
    }
    if result.is_infinite() && inputs.iter().all(|input| input.is_finite()) {
        raise!(OVERFLOW_ERROR, "math range error");
    }
    Ok(Value::Float(result))
}

pub(super) fn apply(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    function: fn(f64) -> f64,
) -> Fallible<Value> {
    let x = real(heap, arguments.get(0))?;
    checked(function(x), &[x])
}

pub(super) fn apply_two(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    function: fn(f64, f64) -> f64,
) -> Fallible<Value> {
    let x = real(heap, arguments.get(0))?;
    let y = real(heap, arguments.get(1))?;
    checked(function(x, y), &[x, y])
}

pub(super) fn power(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let base = real(heap, arguments.get(0))?;
    let exponent = real(heap, arguments.get(1))?;
    if base == 0.0 && exponent < 0.0 && exponent.is_finite() {
        return Err(domain_error());
    }
    checked(base.powf(exponent), &[base, exponent])
}

/// `function` is a logarithm, in any base.
pub(crate) fn logarithm(heap: &mut Heap, value: Value, function: fn(f64) -> f64) -> Fallible<f64> {
    if let (Value::Big(_), Err(_)) = (value, heap.float(value)) {
        let integer =
            heap.as_integer(value).filter(Signed::is_positive).ok_or_else(domain_error)?;
        let bits = integer.bits();
        let mantissa = Ratio::new(integer, BigInt::one() << bits).to_float()?;
        if mantissa == 1.0 {
            return Ok(function(0.5) + function(2.0) * (bits + 1) as f64);
        }
        return Ok(function(mantissa) + function(2.0) * bits as f64);
    }
    let x = real(heap, value)?;
    if x <= 0.0 {
        return Err(domain_error());
    }
    Ok(function(x))
}

pub(super) fn log(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let natural = logarithm(heap, arguments.get(0), f64::ln)?;
    let Some(base) = arguments.given(1) else { return Ok(Value::Float(natural)) };
    let divisor = logarithm(heap, base, f64::ln)?;
    if divisor == 0.0 {
        raise!(ZERO_DIVISION_ERROR, "float division by zero");
    }
    Ok(Value::Float(natural / divisor))
}

pub(super) fn log_of_one_plus(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let x = real(heap, arguments.get(0))?;
    if x <= -1.0 {
        return Err(domain_error());
    }
    Ok(Value::Float(x.ln_1p()))
}

pub(super) fn fraction_and_whole(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let x = real(heap, arguments.get(0))?;
    let fraction = if x.is_infinite() { 0.0 } else { x.fract() };
    heap.new_tuple(vec![Value::Float(fraction.copysign(x)), Value::Float(x.trunc())])
}

pub(super) fn is_close(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let a = real(heap, arguments.get(0))?;
    let b = real(heap, arguments.get(1))?;
    let relative = real(heap, arguments.given(2).unwrap_or(Value::Float(1e-9)))?;
    let absolute = real(heap, arguments.given(3).unwrap_or(Value::Float(0.0)))?;
    if relative < 0.0 || absolute < 0.0 {
        raise!(VALUE_ERROR, "tolerances must be non-negative");
    }
    let tolerance = absolute.max(relative * a.abs().max(b.abs()));
    Ok((a == b || (a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance)).into())
}

/// The sum, rounded only once. It is held as floats that do not overlap (Shewchuk's method).
pub(crate) fn sum(heap: &Heap, floats: impl IntoIterator<Item = f64>) -> Fallible<f64> {
    let mut partials: Vec<f64> = Vec::new();
    let mut infinities = 0.0;
    let mut has_nan = false;
    for mut carry in floats {
        heap.step(1 + partials.len() / 4)?;
        if carry.is_nan() {
            has_nan = true;
        } else if carry.is_infinite() {
            infinities += carry;
        } else {
            partials.retain_mut(|partial| {
                (carry, *partial) = add_exactly(carry, *partial);
                *partial != 0.0
            });
            if !carry.is_finite() {
                raise!(OVERFLOW_ERROR, "intermediate overflow in fsum");
            }
            partials.push(carry);
        }
    }
    if f64::is_nan(infinities) {
        raise!(VALUE_ERROR, "-inf + inf in fsum");
    }
    if has_nan {
        return Ok(f64::NAN);
    }
    if infinities != 0.0 {
        return Ok(infinities);
    }
    let (numerators, denominator) = Ratio::over_common_denominator(heap, ratios(&partials)?)?;
    Ratio::new(numerators.into_iter().sum(), denominator).to_float()
}

/// The rounded sum, and what rounding lost.
fn add_exactly(a: f64, b: f64) -> (f64, f64) {
    let (larger, smaller) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    let sum = larger + smaller;
    (sum, smaller - (sum - larger))
}

fn ratios(floats: &[f64]) -> Fallible<Vec<Ratio>> {
    floats.iter().copied().map(Ratio::from_float).collect()
}

pub(super) fn hypot(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let vector = arguments.rest.iter().map(|value| real(heap, *value));
    let vector = vector.collect::<Fallible<Vec<_>>>()?;
    length(heap, &vector)
}

pub(super) fn distance(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    heap.require_plain(arguments.named)?;
    let from = reals(heap, arguments.get(0))?;
    let to = reals(heap, arguments.get(1))?;
    if from.len() != to.len() {
        raise!(VALUE_ERROR, "both points must have the same number of dimensions");
    }
    length(heap, &from.iter().zip(to).map(|(from, to)| from - to).collect::<Vec<_>>())
}

fn length(heap: &Heap, vector: &[f64]) -> Fallible<Value> {
    if vector.iter().any(|part| part.is_infinite()) {
        return Ok(Value::Float(f64::INFINITY));
    }
    if vector.iter().any(|part| part.is_nan()) {
        return Ok(Value::Float(f64::NAN));
    }
    heap.step(32 + vector.len() * 8)?;
    let (numerators, denominator) = Ratio::over_common_denominator(heap, ratios(vector)?)?;
    let squares = numerators.iter().map(|part| part * part).sum();
    let length = Ratio::new(squares, &denominator * &denominator).sqrt_to_float();
    Ok(Value::Float(length.unwrap_or(f64::INFINITY)))
}
