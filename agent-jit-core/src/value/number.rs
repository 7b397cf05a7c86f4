//! Integers of any size, and numbers as arguments and as text.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::{Fallible, Fault, Heap, Object, Value, raise};
use crate::error::RunError;

/// Integers are exact up to this size, which is a little under the 4,300 digits that CPython prints.
pub(crate) const MAX_INTEGER_BITS: u64 = 14_000;

impl Heap {
    /// An `int` of any size up to the limit.
    pub(crate) fn new_integer(&mut self, integer: BigInt) -> Fallible<Value> {
        if let Some(small) = integer.to_i64() {
            return Ok(Value::Int(small));
        }
        self.check_integer_bits(integer.bits())?;
        self.step(integer.bits() as usize / 64)?;
        self.allocate(Object::Big(integer)).map(Value::Big)
    }

    /// Stops the run if an integer of this size is too large to hold.
    pub(crate) fn check_integer_bits(&self, bits: u64) -> Fallible<()> {
        if bits > MAX_INTEGER_BITS {
            let limit = RunError::limit("integer size", format_args!("{MAX_INTEGER_BITS} bits"));
            return Err(Fault::Stop(limit));
        }
        Ok(())
    }

    /// Any `int` or `bool`.
    pub(crate) fn as_integer(&self, value: Value) -> Option<BigInt> {
        match value {
            Value::Bool(flag) => Some(BigInt::from(u8::from(flag))),
            Value::Int(integer) => Some(BigInt::from(integer)),
            Value::Big(id) => match self.contents(id) {
                Object::Big(integer) => Some(integer.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    /// A value that must be an `int` or a `bool`, such as an index or a count.
    #[inline]
    pub(crate) fn int(&self, value: Value) -> Fallible<i64> {
        match value {
            Value::Int(integer) => Ok(integer),
            Value::Bool(flag) => Ok(i64::from(flag)),
            Value::Big(_) => Err(Fault::unsupported("this int must fit in 64 bits")),
            other => Err(self.mismatch(other, "an int")),
        }
    }

    /// A value that must be a `float`, an `int` or a `bool`.
    #[inline]
    pub(crate) fn float(&self, value: Value) -> Fallible<f64> {
        match value {
            Value::Float(float) => Ok(float),
            Value::Int(integer) => Ok(integer as f64),
            Value::Bool(flag) => Ok(f64::from(flag)),
            Value::Big(_) => match self.as_integer(value).and_then(|integer| integer.to_f64()) {
                Some(float) if float.is_finite() => Ok(float),
                _ => raise!(OVERFLOW_ERROR, "int too large to convert to float"),
            },
            other => Err(self.mismatch(other, "a number")),
        }
    }
}

/// A float as Python's `repr` writes it.
pub(crate) fn float_text(float: f64) -> String {
    if float.is_nan() {
        return "nan".to_owned();
    }
    // Rust switches to an exponent at the same sizes, but writes it without sign or padding.
    let text = with_even_tie(float, format!("{float:?}"));
    match text.split_once('e') {
        Some((mantissa, exponent)) => match exponent.strip_prefix('-') {
            Some(digits) => format!("{mantissa}e-{digits:0>2}"),
            None => format!("{mantissa}e+{exponent:0>2}"),
        },
        None => text,
    }
}

/// Of two shortest texts equally near a float, Rust takes the higher and Python the even one.
fn with_even_tie(float: f64, text: String) -> String {
    // Only a text of 16 digits or more can be that near a tie.
    if text.len() <= 16 {
        return text;
    }
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, ""));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let rounded = if exponent.is_empty() {
        format!("{float:.places$}")
    } else {
        format!("{float:.places$e}")
    };
    if rounded.parse() == Ok(float) { rounded } else { text }
}
