//! Integers and floats as one kind of number.

use std::cmp::Ordering;

use super::Value;
use crate::error::{Fallible, RunError, bail};

/// A number while it is being worked on, wide enough for any sum or difference of two integers.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            // The narrow conversion is one instruction; the wide one is a library call.
            Self::Int(integer) => {
                i64::try_from(integer).map_or_else(|_| integer as f64, |narrow| narrow as f64)
            }
            Self::Float(float) => float,
        }
    }

    /// Exact, even for an integer that no float can hold.
    #[inline]
    pub(crate) fn compare(self, other: Self) -> Ordering {
        let floats = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or(Ordering::Equal);
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(&b),
            (Self::Float(a), Self::Float(b)) => floats(a, b),
            (Self::Int(a), Self::Float(b)) => {
                floats(self.to_f64(), b).then_with(|| a.cmp(&(b as i128)))
            }
            (Self::Float(a), Self::Int(b)) => {
                floats(a, other.to_f64()).then_with(|| (a as i128).cmp(&b))
            }
        }
    }

    #[inline]
    pub(crate) fn into_value(self) -> Fallible<Value> {
        match self {
            Self::Int(integer) => i64::try_from(integer)
                .map(Value::Int)
                .or_else(|_| u64::try_from(integer).map(Value::Big))
                .map_err(|_| Self::overflow()),
            Self::Float(float) if float.is_finite() => Ok(Value::Float(float)),
            Self::Float(_) => bail!("the result is not a finite number"),
        }
    }

    #[cold]
    pub(crate) fn overflow() -> RunError {
        RunError::data("integer overflow; use float() if an approximation will do")
    }
}

impl Value {
    #[inline]
    pub(crate) fn as_number(&self) -> Option<Number> {
        match self {
            Self::Int(integer) => Some(Number::Int(i128::from(*integer))),
            Self::Big(integer) => Some(Number::Int(i128::from(*integer))),
            Self::Float(float) => Some(Number::Float(*float)),
            _ => None,
        }
    }

    /// The number that arithmetic sees. As in Python a boolean is 0 or 1, so that `sum` can count.
    #[inline]
    pub(crate) fn as_operand(&self) -> Option<Number> {
        if let Self::Bool(flag) = self {
            Some(Number::Int(i128::from(*flag)))
        } else {
            self.as_number()
        }
    }

    /// The value as an index or count. `3.0` is one too, since JSON does not tell them apart.
    pub(crate) fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Int(integer) => Some(*integer),
            Self::Big(_) => Some(i64::MAX),
            Self::Float(float) if float.fract() == 0.0 => Some(*float as i64),
            _ => None,
        }
    }

    /// The same, where Python also takes a boolean: `["no", "yes"][ok]`, `"s" * (n > 1)`.
    pub(crate) fn as_position(&self) -> Option<i64> {
        if let Self::Bool(flag) = self { Some(i64::from(*flag)) } else { self.as_integer() }
    }

    pub(crate) fn from_u64(integer: u64) -> Self {
        i64::try_from(integer).map_or(Self::Big(integer), Self::Int)
    }
}
