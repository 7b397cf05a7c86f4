//! The operators of `Decimal`. Each works out enough digits to round correctly, and no more.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::context::{Context, MAX_EXPONENT};
use super::number::{Decimal, Kind, count_digits, power_of_ten};
use super::{DIVISION_BY_ZERO, Rounding, invalid};
use crate::library::modules::ratio::Ratio;
use crate::operator::Binary;
use crate::value::{Fallible, Fault, Heap};

pub(super) fn binary(
    heap: &mut Heap,
    operator: Binary,
    a: Decimal,
    b: Decimal,
) -> Fallible<Option<Decimal>> {
    let context = Context::current(heap)?;
    let exact = match operator {
        Binary::BitAnd | Binary::BitOr | Binary::BitXor => return Ok(None),
        Binary::ShiftLeft | Binary::ShiftRight => return Ok(None),
        _ if a.is_nan() => a,
        _ if b.is_nan() => b,
        Binary::Add => add(a, b, context)?,
        Binary::Subtract => add(a, Decimal { is_negative: !b.is_negative, ..b }, context)?,
        Binary::Multiply => multiply(&a, &b)?,
        Binary::Divide => divide(&a, &b, context)?,
        Binary::FloorDivide => whole_quotient(&a, &b, context)?,
        Binary::Modulo => remainder(a, &b, context)?,
        Binary::Power => power(heap, &a, &b, context)?,
    };
    exact.fit(context).map(Some)
}

fn add(a: Decimal, b: Decimal, context: Context) -> Fallible<Decimal> {
    match (a.is_finite(), b.is_finite()) {
        (false, false) if a.is_negative != b.is_negative => {
            return Err(invalid("Infinity minus Infinity has no value"));
        }
        (false, _) => return Ok(a),
        (_, false) => return Ok(b),
        _ => {}
    }
    let (high, mut low) = if a.exponent >= b.exponent { (a, b) } else { (b, a) };
    // Far below the other's last digit and the precision, only the sign of a number matters.
    let negligible = high.exponent.min(high.adjusted() - context.precision) - 2;
    if !high.is_zero() && low.adjusted() < negligible {
        low = Decimal::finite(low.is_negative, BigUint::from(!low.is_zero()), negligible);
    }
    let exponent = low.exponent;
    let sum = high.signed(high.coefficient_at(exponent)) + low.signed(low.coefficient_at(exponent));
    let is_negative = if sum.is_zero() && high.is_negative != low.is_negative {
        context.rounding == Rounding::Floor
    } else {
        sum.is_negative() || (high.is_negative && low.is_negative)
    };
    Ok(Decimal::finite(is_negative, sum.into_parts().1, exponent))
}

fn multiply(a: &Decimal, b: &Decimal) -> Fallible<Decimal> {
    let is_negative = a.is_negative != b.is_negative;
    if a.is_finite() && b.is_finite() {
        let product = &a.coefficient * &b.coefficient;
        return Ok(Decimal::finite(is_negative, product, a.exponent + b.exponent));
    }
    if a.is_zero() || b.is_zero() {
        return Err(invalid("zero times Infinity has no value"));
    }
    Ok(Decimal::special(Kind::Infinite, is_negative))
}

/// The quotient, if a zero divisor or an infinity settles it.
fn special_quotient(a: &Decimal, b: &Decimal, zero_exponent: i64) -> Fallible<Option<Decimal>> {
    let is_negative = a.is_negative != b.is_negative;
    match (a.is_finite(), b.is_finite()) {
        (false, false) => Err(invalid("Infinity divided by Infinity has no value")),
        (false, true) => Ok(Some(Decimal::special(Kind::Infinite, is_negative))),
        (true, false) => Ok(Some(Decimal::finite(is_negative, BigUint::ZERO, zero_exponent))),
        _ if b.is_zero() && a.is_zero() => Err(invalid("zero divided by zero has no value")),
        _ if b.is_zero() => Err(Fault::new(&DIVISION_BY_ZERO, "division by zero")),
        _ => Ok(None),
    }
}

fn divide(a: &Decimal, b: &Decimal, context: Context) -> Fallible<Decimal> {
    if let Some(quotient) = special_quotient(a, b, context.min_exponent())? {
        return Ok(quotient);
    }
    let preferred = a.exponent - b.exponent;
    let places = (b.digits() - a.digits() + context.precision + 1).max(0);
    let (quotient, remainder) = (&a.coefficient * power_of_ten(places)).div_rem(&b.coefficient);
    let quotient = Decimal::finite(a.is_negative != b.is_negative, quotient, preferred - places);
    Ok(finish(quotient, remainder.is_zero(), preferred))
}

/// An exact result comes as near to its preferred exponent as it can. An inexact one gains a last
/// digit for what was dropped, so that it is never taken for a tie.
fn finish(truncated: Decimal, is_exact: bool, preferred: i64) -> Decimal {
    if is_exact {
        return truncated.trim_zeros(preferred);
    }
    let coefficient = truncated.coefficient * 10u8 + 1u8;
    Decimal::finite(truncated.is_negative, coefficient, truncated.exponent - 1)
}

/// `a // b`, which for a `Decimal` rounds towards zero.
fn whole_quotient(a: &Decimal, b: &Decimal, context: Context) -> Fallible<Decimal> {
    if let Some(quotient) = special_quotient(a, b, 0)? {
        return Ok(quotient);
    }
    let is_negative = a.is_negative != b.is_negative;
    let places = a.adjusted() - b.adjusted();
    if a.is_zero() || places < 0 {
        return Ok(Decimal::finite(is_negative, BigUint::ZERO, 0));
    }
    if places <= context.precision {
        let exponent = a.exponent.min(b.exponent);
        let quotient = a.coefficient_at(exponent) / b.coefficient_at(exponent);
        if count_digits(&quotient) <= context.precision {
            return Ok(Decimal::finite(is_negative, quotient, 0));
        }
    }
    Err(invalid("the whole quotient would need more digits than the precision"))
}

fn remainder(a: Decimal, b: &Decimal, context: Context) -> Fallible<Decimal> {
    if !a.is_finite() || b.is_zero() {
        return Err(invalid("the remainder of Infinity, or by zero, has no value"));
    }
    if !b.is_finite() {
        return Ok(a);
    }
    let quotient = whole_quotient(&a, b, context)?;
    let exponent = a.exponent.min(b.exponent);
    let mut left = a.coefficient_at(exponent);
    if !quotient.is_zero() {
        left -= quotient.coefficient * b.coefficient_at(exponent);
    }
    Ok(Decimal::finite(a.is_negative, left, exponent))
}

fn power(heap: &Heap, base: &Decimal, exponent: &Decimal, context: Context) -> Fallible<Decimal> {
    let unsupported = || Fault::unsupported("a Decimal's power must be a small whole number");
    let out_of_range = || Fault::unsupported("this power is outside a Decimal's range");
    let is_whole = exponent.clone().trim_zeros(0).exponent >= 0;
    if !base.is_finite() || !exponent.is_finite() || !is_whole {
        return Err(unsupported());
    }
    let count = exponent.to_integer(heap, Rounding::Down)?.to_i32().ok_or_else(unsupported)?;
    let one = Decimal::from_integer(BigInt::one());
    if base.is_zero() {
        let is_negative = base.is_negative && count.is_odd();
        return match count {
            0 => Err(invalid("zero to the power of zero has no value")),
            1.. => Ok(Decimal::special(Kind::Finite, is_negative)),
            _ => Ok(Decimal::special(Kind::Infinite, is_negative)),
        };
    }
    // CPython rounds each product to these few spare digits, so the last digit depends on them.
    let working = context.with_spare_digits(exponent.adjusted() + 3 + i64::from(count < 0));
    let factor = match count {
        0 => return Ok(one),
        1.. => base.clone(),
        _ => divide(&one, base, working)?.round_to_precision(working),
    };
    let count = count.unsigned_abs();
    let mut result = factor.clone();
    for bit in (0..count.ilog2()).rev() {
        result.pay(heap)?;
        if result.exponent.abs() > MAX_EXPONENT * MAX_EXPONENT {
            return Err(out_of_range());
        }
        result = multiply(&result, &result)?.round_to_precision(working);
        if count >> bit & 1 == 1 {
            factor.pay(heap)?;
            result = multiply(&result, &factor)?.round_to_precision(working);
        }
    }
    if result.adjusted() < -MAX_EXPONENT {
        return Err(out_of_range());
    }
    Ok(result)
}

impl Decimal {
    /// The quotient of the two as `Decimal`s.
    pub(crate) fn from_ratio(ratio: Ratio, context: Context) -> Fallible<Self> {
        let numerator = Self::from_integer(ratio.numerator);
        divide(&numerator, &Self::from_integer(ratio.denominator), context)?.fit(context)
    }

    /// The square root of `ratio * 100 ** exponent`, which prefers that exponent. Its ties
    /// go to even, whatever the context says.
    pub(crate) fn sqrt_of_ratio(ratio: &Ratio, exponent: i64, context: Context) -> Fallible<Self> {
        let size =
            count_digits(ratio.numerator.magnitude()) - count_digits(ratio.denominator.magnitude());
        let places = (context.precision + 2 - size / 2).max(0);
        let (root, is_exact) = ratio.scaled_sqrt(&power_of_ten(places));
        finish(Self::finite(false, root, exponent - places), is_exact, exponent)
            .fit(context.with_spare_digits(0))
    }

    pub(super) fn sqrt(&self, context: Context) -> Fallible<Self> {
        if self.is_negative && !self.is_zero() && !self.is_nan() {
            return Err(invalid("a negative Decimal has no square root"));
        }
        if !self.is_finite() {
            return Ok(self.clone());
        }
        let exponent = self.exponent.div_euclid(2);
        let square = Ratio::whole(self.coefficient_at(exponent * 2).into());
        Ok(Self::sqrt_of_ratio(&square, exponent, context)?.with_sign(self.is_negative))
    }
}
