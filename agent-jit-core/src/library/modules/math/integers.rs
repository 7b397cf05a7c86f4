//! The functions of `math` that give integers.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use crate::library::modules::decimal::{Decimal, Rounding};
use crate::operator::Binary;
use crate::ops;
use crate::value::{Arguments, Fallible, Heap, Value, raise};

/// `rounding` is towards zero or towards one of the infinities.
pub(super) fn round(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    rounding: Rounding,
) -> Fallible<Value> {
    match (arguments.get(0), rounding) {
        (Value::Float(float), Rounding::Floor) => ops::float_to_int(heap, float.floor()),
        (Value::Float(float), Rounding::Ceiling) => ops::float_to_int(heap, float.ceil()),
        (Value::Float(float), _) => ops::float_to_int(heap, float.trunc()),
        (Value::Bool(flag), _) => Ok(Value::Int(flag.into())),
        (integer @ (Value::Int(_) | Value::Big(_)), _) => Ok(integer),
        (other, _) => match heap.native::<Decimal>(other)? {
            Some(decimal) => heap.new_integer(decimal.to_integer(heap, rounding)?),
            None => Err(heap.mismatch(other, "a number")),
        },
    }
}

fn integer(heap: &Heap, value: Value) -> Fallible<BigInt> {
    heap.as_integer(value).ok_or_else(|| heap.mismatch(value, "an int"))
}

fn natural(heap: &Heap, value: Value) -> Fallible<BigInt> {
    let integer = integer(heap, value)?;
    if integer.is_negative() {
        raise!(VALUE_ERROR, "expected an int that is not negative, got {}", heap.describe(value));
    }
    Ok(integer)
}

/// Pays for work that visits every word of a number for each of its bits.
fn pay_quadratic(heap: &Heap, bits: u64) -> Fallible<()> {
    heap.step((4 + bits / 4 + bits * bits / 1024) as usize)
}

fn fold(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    start: BigInt,
    combine: fn(&BigInt, &BigInt) -> BigInt,
) -> Fallible<Value> {
    let mut result = start;
    for value in arguments.rest {
        let next = integer(heap, *value)?;
        pay_quadratic(heap, result.bits().max(next.bits()))?;
        result = combine(&result, &next);
        heap.check_integer_bits(result.bits())?;
    }
    heap.new_integer(result)
}

pub(super) fn gcd(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    fold(heap, arguments, BigInt::zero(), Integer::gcd)
}

pub(super) fn lcm(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    fold(heap, arguments, BigInt::one(), Integer::lcm)
}

pub(super) fn sqrt(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let square = natural(heap, arguments.get(0))?;
    pay_quadratic(heap, square.bits() / 4)?;
    heap.new_integer(square.sqrt())
}

pub(super) fn permutations(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let total = natural(heap, arguments.get(0))?;
    let chosen = natural(heap, arguments.optional(1).unwrap_or(arguments.get(0)))?;
    count_choices(heap, &total, &chosen, true)
}

pub(super) fn combinations(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let total = natural(heap, arguments.get(0))?;
    let mut chosen = natural(heap, arguments.get(1))?;
    if chosen <= total {
        chosen = (&total - &chosen).min(chosen);
    }
    count_choices(heap, &total, &chosen, false)
}

/// The count grows at each turn, so the limit on an integer's size soon ends a huge one.
fn count_choices(
    heap: &mut Heap,
    total: &BigInt,
    chosen: &BigInt,
    order_matters: bool,
) -> Fallible<Value> {
    if chosen > total {
        return Ok(Value::Int(0));
    }
    let mut count = BigInt::one();
    for taken in 0..u64::try_from(chosen).unwrap_or(u64::MAX) {
        heap.step(2 + (count.bits() + total.bits()) as usize / 256)?;
        count *= total - taken;
        if !order_matters {
            count /= taken + 1;
        }
        heap.check_integer_bits(count.bits())?;
    }
    heap.new_integer(count)
}

pub(super) fn product(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut product = arguments.given(1).unwrap_or(Value::Int(1));
    let factors = heap.iterate(arguments.get(0))?;
    while let Some(factor) = heap.next(factors)? {
        product = ops::binary(heap, Binary::Multiply, product, factor)?;
    }
    Ok(product)
}
