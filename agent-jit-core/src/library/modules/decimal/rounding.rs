//! Rounding to an exponent or to a number of digits.

use std::cmp::Ordering;

use num_bigint::BigUint;
use num_integer::Integer;
use num_traits::Zero;

use super::context::{Context, MAX_EXPONENT};
use super::number::{Decimal, Kind, power_of_ten};
use super::{OVERFLOW, invalid};
use crate::value::{Fallible, Fault, Heap, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rounding {
    Ceiling,
    Floor,
    Up,
    Down,
    HalfUp,
    HalfDown,
    HalfEven,
    ZeroFiveUp,
}

const NAMES: [(&str, Rounding); 8] = [
    ("ROUND_CEILING", Rounding::Ceiling),
    ("ROUND_FLOOR", Rounding::Floor),
    ("ROUND_UP", Rounding::Up),
    ("ROUND_DOWN", Rounding::Down),
    ("ROUND_HALF_UP", Rounding::HalfUp),
    ("ROUND_HALF_DOWN", Rounding::HalfDown),
    ("ROUND_HALF_EVEN", Rounding::HalfEven),
    ("ROUND_05UP", Rounding::ZeroFiveUp),
];

impl Rounding {
    pub(super) fn of(heap: &Heap, value: Value) -> Fallible<Self> {
        let wanted = heap.str(value).unwrap_or_default();
        match NAMES.iter().find(|(name, _)| *name == wanted) {
            Some((_, rounding)) => Ok(*rounding),
            None => Err(heap.mismatch(value, "a rounding mode such as ROUND_HALF_UP")),
        }
    }

    pub(super) fn name(self) -> &'static str {
        NAMES.iter().find(|(_, rounding)| *rounding == self).map_or("", |(name, _)| name)
    }

    /// Whether to add one to `kept`. What was dropped is not zero, and compares so with a half.
    fn goes_up(self, is_negative: bool, kept: &BigUint, dropped: Ordering) -> bool {
        match self {
            Self::Ceiling => !is_negative,
            Self::Floor => is_negative,
            Self::Up => true,
            Self::Down => false,
            Self::HalfUp => dropped.is_ge(),
            Self::HalfDown => dropped.is_gt(),
            Self::HalfEven => dropped.is_gt() || (dropped.is_eq() && kept.is_odd()),
            Self::ZeroFiveUp => (kept % 5u8).is_zero(),
        }
    }
}

impl Decimal {
    /// A finite number with this exponent. Callers bound the zeros that a smaller one adds.
    pub(super) fn rescale(&self, exponent: i64, rounding: Rounding) -> Self {
        if exponent <= self.exponent {
            return Self::finite(self.is_negative, self.coefficient_at(exponent), exponent);
        }
        // Dropping more than one place past the first digit changes nothing further.
        let unit = power_of_ten((exponent - self.exponent).min(self.digits() + 1));
        let (mut kept, dropped) = self.coefficient.div_rem(&unit);
        if !dropped.is_zero()
            && rounding.goes_up(self.is_negative, &kept, (dropped * 2u8).cmp(&unit))
        {
            kept += 1u8;
        }
        Self::finite(self.is_negative, kept, exponent)
    }

    pub(super) fn round_to_precision(self, context: Context) -> Self {
        let excess = self.digits() - context.precision;
        if excess <= 0 {
            return self;
        }
        let rounded = self.rescale(self.exponent + excess, context.rounding);
        // Rounding 99.9 up adds a digit.
        if rounded.digits() > context.precision {
            return rounded.rescale(rounded.exponent + 1, Rounding::Down);
        }
        rounded
    }

    /// An operation's exact result as the context allows it.
    pub(super) fn fit(self, context: Context) -> Fallible<Self> {
        if self.coefficient.is_zero() {
            return Ok(Self {
                exponent: self.exponent.clamp(context.min_exponent(), MAX_EXPONENT),
                ..self
            });
        }
        if self.adjusted() < -MAX_EXPONENT {
            return Ok(self.rescale(self.exponent.max(context.min_exponent()), context.rounding));
        }
        let rounded = self.round_to_precision(context);
        if rounded.adjusted() > MAX_EXPONENT {
            return Err(Fault::new(&OVERFLOW, "a Decimal result must be below 1E+1000000"));
        }
        Ok(rounded)
    }

    pub(super) fn quantize(&self, exponent: i64, context: Context) -> Fallible<Self> {
        match self.kind {
            Kind::Finite => {}
            Kind::Nan => return Ok(self.clone()),
            Kind::Infinite => return Err(invalid("Infinity cannot be rounded")),
        }
        let too_long = || invalid("the rounded Decimal would need more digits than the precision");
        if !(context.min_exponent()..=MAX_EXPONENT).contains(&exponent) {
            return Err(invalid("the exponent to round to is out of range"));
        }
        if !self.is_zero() && self.adjusted() - exponent >= context.precision {
            return Err(too_long());
        }
        let rounded = self.rescale(exponent, context.rounding);
        if rounded.digits() > context.precision || rounded.adjusted() > MAX_EXPONENT {
            return Err(too_long());
        }
        Ok(rounded)
    }

    /// Drops trailing zeros while the exponent is below `most`.
    pub(super) fn trim_zeros(mut self, most: i64) -> Self {
        if self.is_zero() {
            return Self { exponent: self.exponent.max(most), ..self };
        }
        if self.coefficient.is_even() && self.exponent < most {
            let digits = self.coefficient.to_string();
            let zeros = (digits.len() - digits.trim_end_matches('0').len()) as i64;
            let zeros = zeros.min(most.saturating_sub(self.exponent));
            self.coefficient /= power_of_ten(zeros);
            self.exponent += zeros;
        }
        self
    }
}
