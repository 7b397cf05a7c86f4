//! What a `Decimal` is, how two compare, and how it becomes and comes from other numbers.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{Pow, Zero};

use super::Rounding;
use crate::library::modules::ratio::Ratio;
use crate::value::{Fallible, Heap, Value, raise};

/// If it is finite, its size is `coefficient * 10 ** exponent`. Otherwise both are 0.
#[derive(Debug, Clone, Default)]
pub(crate) struct Decimal {
    pub(super) kind: Kind,
    pub(super) is_negative: bool,
    pub(super) coefficient: BigUint,
    pub(super) exponent: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Finite,
    Infinite,
    Nan,
}

/// A negative `exponent` counts as 0. Callers keep it within a few thousand.
pub(super) fn power_of_ten(exponent: i64) -> BigUint {
    let exponent = exponent.max(0).unsigned_abs();
    match 10_u128.checked_pow(exponent as u32) {
        Some(power) => power.into(),
        None => Pow::pow(BigUint::from(10u8), exponent),
    }
}

/// Zero has one.
pub(super) fn count_digits(integer: &BigUint) -> i64 {
    match u128::try_from(integer) {
        Ok(small) => i64::from(small.checked_ilog10().unwrap_or(0)) + 1,
        Err(_) => integer.to_string().len() as i64,
    }
}

impl Decimal {
    pub(super) fn finite(is_negative: bool, coefficient: BigUint, exponent: i64) -> Self {
        Self { kind: Kind::Finite, is_negative, coefficient, exponent }
    }

    pub(super) fn special(kind: Kind, is_negative: bool) -> Self {
        Self { kind, is_negative, ..Self::default() }
    }

    pub(crate) fn from_integer(integer: BigInt) -> Self {
        let (sign, size) = integer.into_parts();
        Self::finite(sign == Sign::Minus, size, 0)
    }

    /// Exactly.
    pub(super) fn from_float(float: f64) -> Self {
        let is_negative = float.is_sign_negative();
        match Ratio::from_float(float) {
            Ok(ratio) => {
                let places = ratio.denominator.bits() - 1;
                let fives: BigUint = Pow::pow(BigUint::from(5u8), places);
                Self::finite(is_negative, ratio.numerator.magnitude() * fives, -(places as i64))
            }
            Err(_) if float.is_nan() => Self::special(Kind::Nan, false),
            Err(_) => Self::special(Kind::Infinite, is_negative),
        }
    }

    /// A `Decimal` or an `int`, which are what its operators take. It pays for one operation.
    pub(super) fn operand(heap: &Heap, value: Value) -> Fallible<Option<Self>> {
        let decimal = match heap.native::<Self>(value)? {
            Some(decimal) => Some(decimal.clone()),
            None => heap.as_integer(value).map(Self::from_integer),
        };
        if let Some(decimal) = &decimal {
            decimal.pay(heap)?;
        }
        Ok(decimal)
    }

    /// Pays for one operation on it.
    pub(super) fn pay(&self, heap: &Heap) -> Fallible<()> {
        heap.step(8 + self.coefficient.bits() as usize / 4)
    }

    pub(crate) fn into_value(self, heap: &mut Heap) -> Fallible<Value> {
        heap.check_integer_bits(self.coefficient.bits())?;
        heap.new_native(self)
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.kind == Kind::Finite
    }

    pub(super) fn is_nan(&self) -> bool {
        self.kind == Kind::Nan
    }

    pub(super) fn is_zero(&self) -> bool {
        self.is_finite() && self.coefficient.is_zero()
    }

    pub(super) fn digits(&self) -> i64 {
        count_digits(&self.coefficient)
    }

    /// The exponent of its first digit.
    pub(super) fn adjusted(&self) -> i64 {
        self.exponent + self.digits() - 1
    }

    pub(super) fn with_sign(self, is_negative: bool) -> Self {
        Self { is_negative, ..self }
    }

    /// Its coefficient for an exponent no larger than its own, and not far from it.
    pub(super) fn coefficient_at(&self, exponent: i64) -> BigUint {
        if self.coefficient.is_zero() {
            return BigUint::ZERO;
        }
        &self.coefficient * power_of_ten(self.exponent - exponent)
    }

    pub(super) fn signed(&self, size: BigUint) -> BigInt {
        BigInt::from_biguint(if self.is_negative { Sign::Minus } else { Sign::Plus }, size)
    }

    /// NaN has no order.
    pub(super) fn order(&self, other: &Self) -> Option<Ordering> {
        if self.is_nan() || other.is_nan() {
            return None;
        }
        let sign = |decimal: &Self| {
            if decimal.is_zero() {
                0
            } else if decimal.is_negative {
                -1
            } else {
                1
            }
        };
        if sign(self) != sign(other) || self.is_zero() {
            return Some(sign(self).cmp(&sign(other)));
        }
        let scale = |decimal: &Self| (!decimal.is_finite(), decimal.adjusted());
        let by_size = scale(self).cmp(&scale(other)).then_with(|| {
            let exponent = self.exponent.min(other.exponent);
            self.coefficient_at(exponent).cmp(&other.coefficient_at(exponent))
        });
        Some(if self.is_negative { by_size.reverse() } else { by_size })
    }

    fn require_finite(&self) -> Fallible<()> {
        match self.kind {
            Kind::Finite => Ok(()),
            Kind::Infinite => raise!(OVERFLOW_ERROR, "cannot convert Infinity to integer"),
            Kind::Nan => raise!(VALUE_ERROR, "cannot convert NaN to integer"),
        }
    }

    pub(crate) fn to_integer(&self, heap: &Heap, rounding: Rounding) -> Fallible<BigInt> {
        self.require_finite()?;
        self.pay(heap)?;
        if !self.is_zero() {
            pay_for_digits(heap, self.exponent.max(0))?;
        }
        Ok(self.signed(self.rescale(0, rounding).coefficient))
    }

    pub(crate) fn to_ratio(&self, heap: &Heap) -> Fallible<Ratio> {
        self.require_finite()?;
        self.pay(heap)?;
        pay_for_digits(heap, self.exponent.abs())?;
        let numerator = self.signed(&self.coefficient * power_of_ten(self.exponent));
        Ok(Ratio::new(numerator, power_of_ten(-self.exponent).into()))
    }

    pub(super) fn nearest_float(&self) -> f64 {
        self.text().parse().unwrap_or(f64::NAN)
    }
}

/// Pays for an integer of this many digits, if it could be held.
pub(super) fn pay_for_digits(heap: &Heap, digits: i64) -> Fallible<()> {
    heap.check_integer_bits(digits.unsigned_abs().saturating_mul(3))?;
    heap.step(digits as usize)
}
