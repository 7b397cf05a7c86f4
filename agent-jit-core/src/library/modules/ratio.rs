//! Exact fractions, for results that must be rounded only once.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::float::FloatCore;
use num_traits::{One, Signed, Zero};

use crate::ops;
use crate::value::{Fallible, Heap, raise};

/// It is not kept in lowest terms, which would cost more than it saves.
#[derive(Debug, Clone)]
pub(super) struct Ratio {
    pub(super) numerator: BigInt,
    /// Above zero.
    pub(super) denominator: BigInt,
}

impl Ratio {
    /// `denominator` is not 0.
    pub(super) fn new(numerator: BigInt, denominator: BigInt) -> Self {
        if denominator.is_negative() {
            return Self { numerator: -numerator, denominator: -denominator };
        }
        Self { numerator, denominator }
    }

    pub(super) fn whole(integer: BigInt) -> Self {
        Self { numerator: integer, denominator: BigInt::one() }
    }

    /// In lowest terms.
    pub(super) fn from_float(float: f64) -> Fallible<Self> {
        if float.is_nan() {
            raise!(VALUE_ERROR, "cannot convert float NaN to integer");
        }
        if float.is_infinite() {
            raise!(OVERFLOW_ERROR, "cannot convert float infinity to integer");
        }
        let (mantissa, exponent, sign) = FloatCore::integer_decode(float);
        if mantissa == 0 {
            return Ok(Self::whole(BigInt::ZERO));
        }
        let zeros = mantissa.trailing_zeros();
        let exponent = i64::from(exponent) + i64::from(zeros);
        let numerator = (BigInt::from(mantissa >> zeros) * sign) << exponent.max(0);
        Ok(Self { numerator, denominator: BigInt::one() << (-exponent).max(0) })
    }

    pub(super) fn plus(&self, integer: &BigInt) -> Self {
        Self::new(&self.numerator + integer * &self.denominator, self.denominator.clone())
    }

    pub(super) fn times(&self, integer: &BigInt) -> Self {
        Self::new(&self.numerator * integer, self.denominator.clone())
    }

    pub(super) fn inverse(self) -> Fallible<Self> {
        if self.numerator.is_zero() {
            raise!(ZERO_DIVISION_ERROR, "division by zero");
        }
        Ok(Self::new(self.denominator, self.numerator))
    }

    pub(super) fn floor(&self) -> BigInt {
        self.numerator.div_floor(&self.denominator)
    }

    /// A tie goes to the even integer.
    pub(super) fn round(&self) -> BigInt {
        let (floor, remainder) = self.numerator.div_mod_floor(&self.denominator);
        match (remainder * 2u8).cmp(&self.denominator) {
            Ordering::Less => floor,
            Ordering::Equal if floor.is_even() => floor,
            _ => floor + 1u8,
        }
    }

    pub(super) fn to_float(&self) -> Fallible<f64> {
        ops::divide_integers(&self.numerator, &self.denominator)
    }

    /// The nearest float to the square root of its size.
    pub(super) fn sqrt_to_float(&self) -> Fallible<f64> {
        let size = self.numerator.bits() as i64 - self.denominator.bits() as i64;
        let shift = (64 - size / 2).max(0);
        let (root, is_exact) = self.scaled_sqrt(&(BigUint::one() << shift));
        // An odd last bit stands for what was dropped, so that it is never taken for a tie.
        let root = root | BigUint::from(!is_exact);
        ops::divide_integers(&root.into(), &(BigInt::one() << shift))
    }

    /// The whole part of `scale` times the square root of its size, and whether that is all of it.
    pub(super) fn scaled_sqrt(&self, scale: &BigUint) -> (BigUint, bool) {
        let scaled = self.numerator.magnitude() * scale * scale;
        let root = (&scaled / self.denominator.magnitude()).sqrt();
        let is_exact = &root * &root * self.denominator.magnitude() == scaled;
        (root, is_exact)
    }

    /// The numerators over the least common denominator, and that denominator.
    pub(super) fn over_common_denominator(
        heap: &Heap,
        ratios: Vec<Self>,
    ) -> Fallible<(Vec<BigInt>, BigInt)> {
        let mut common = BigInt::one();
        let mut longest = 0;
        for ratio in &ratios {
            heap.step(4 + common.bits() as usize / 64)?;
            longest = longest.max(ratio.numerator.bits());
            if ratio.denominator.is_multiple_of(&common) {
                common.clone_from(&ratio.denominator);
            } else if !common.is_multiple_of(&ratio.denominator) {
                common = common.lcm(&ratio.denominator);
            }
        }
        // This pays for squaring each too.
        let words = (longest + common.bits()) as usize / 64 + 1;
        heap.check_room(ratios.len().saturating_mul(size_of::<BigInt>() + words * 8))?;
        heap.step(ratios.len().saturating_mul(4 + words * words / 16))?;
        let scale = |ratio: Self| ratio.numerator * (&common / ratio.denominator);
        Ok((ratios.into_iter().map(scale).collect(), common))
    }
}
