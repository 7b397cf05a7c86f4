//! `int`, `float` and `bool`, and the functions on numbers.

use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{Float, FromPrimitive, One, Signed, ToPrimitive, Zero};

use super::{PART, parse};
use crate::library::{ClassEntry, Module};
use crate::operator::{Binary, Unary};
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Heap, Value, class, raise};
use crate::wording::clip;

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("abs", &["x"], abs),
        Builtin::native("divmod", &["x", "y"], divmod),
        Builtin::native("pow", &["base", "exp", "mod?"], pow),
        Builtin::native("round", &["number", "ndigits?"], round).alias("x", "number"),
        Builtin::native("bin", &["x"], |heap, arguments| in_base(heap, arguments.get(0), "#b")),
        Builtin::native("oct", &["x"], |heap, arguments| in_base(heap, arguments.get(0), "#o")),
        Builtin::native("hex", &["x"], |heap, arguments| in_base(heap, arguments.get(0), "#x")),
    ],
    classes: &[
        ClassEntry {
            constructor: Some(&Builtin::native("int", &["x?", "base?"], int)),
            methods: &[
                Builtin::native("bit_length", &["self"], |heap, arguments| {
                    Ok(Value::Int(integer(heap, arguments.get(0))?.bits().cast_signed()))
                }),
                Builtin::native("bit_count", &["self"], |heap, arguments| {
                    let ones = integer(heap, arguments.get(0))?.magnitude().count_ones();
                    Ok(Value::Int(ones.cast_signed()))
                }),
                Builtin::native(
                    "to_bytes",
                    &["self", "length?", "byteorder?", "*", "signed?"],
                    to_bytes,
                ),
                AS_INTEGER_RATIO,
            ],
            functions: &[Builtin::native(
                "from_bytes",
                &["bytes", "byteorder?", "*", "signed?"],
                from_bytes,
            )],
            ..ClassEntry::of(&class::INT)
        },
        ClassEntry {
            constructor: Some(&Builtin::native("float", &["x?"], float)),
            methods: &[
                Builtin::native("is_integer", &["self"], |heap, arguments| {
                    Ok(Value::Bool(heap.float(arguments.get(0))?.fract() == 0.0))
                }),
                AS_INTEGER_RATIO,
            ],
            ..ClassEntry::of(&class::FLOAT)
        },
        ClassEntry {
            constructor: Some(&Builtin::native("bool", &["x?"], |heap, arguments| {
                heap.is_truthy(arguments.get(0)).map(Value::Bool)
            })),
            ..ClassEntry::of(&class::BOOL)
        },
    ],
    ..PART
};

const AS_INTEGER_RATIO: Builtin = Builtin::native("as_integer_ratio", &["self"], integer_ratio);

fn integer(heap: &Heap, value: Value) -> Fallible<BigInt> {
    heap.as_integer(value).ok_or_else(|| heap.mismatch(value, "an int"))
}

/// The start of a text that spells no number, for a message.
fn shown(heap: &mut Heap, text: Value) -> Fallible<String> {
    Ok(clip(&ops::repr(heap, text)?, 200).into_owned())
}

fn int(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let value = arguments.given(0).unwrap_or(Value::Int(0));
    let base = match arguments.given(1).map_or(Ok(10), |base| heap.int(base))? {
        base @ (0 | 2..=36) => base as u32,
        _ => raise!(VALUE_ERROR, "int() base must be from 2 to 36, or 0"),
    };
    let parsed = match value {
        Value::Str(_) => parse::integer(heap, &heap.text(value)?, base)?,
        Value::Bytes(_) => parse::integer(heap, &ascii_text(&heap.bytes(value)?), base)?,
        _ if arguments.given(1).is_some() => {
            return Err(heap.mismatch(value, "a str, since a base is given"));
        }
        Value::Int(_) | Value::Big(_) => return Ok(value),
        Value::Bool(flag) => return Ok(Value::Int(flag.into())),
        Value::Float(float) => return ops::float_to_int(heap, float),
        Value::Native(id) => {
            let converted = heap.any_native(id)?.to_int(heap)?;
            return converted.ok_or_else(|| heap.mismatch(value, "a number or a str"));
        }
        _ => return Err(heap.mismatch(value, "a number or a str")),
    };
    match parsed {
        Some(integer) => Ok(integer),
        None => {
            let text = shown(heap, value)?;
            raise!(VALUE_ERROR, "invalid literal for int() with base {base}: {text}")
        }
    }
}

/// Bytes outside ASCII become a character that is in no number.
fn ascii_text(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| if byte.is_ascii() { char::from(*byte) } else { '?' }).collect()
}

fn float(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let value = arguments.given(0).unwrap_or(Value::Int(0));
    let parsed = match value {
        Value::Str(id) => parse::float(heap, heap.str_at(id))?,
        Value::Bytes(_) => parse::float(heap, &ascii_text(&heap.bytes(value)?))?,
        Value::Native(id) => match heap.any_native(id)?.to_float(heap)? {
            None => return Err(heap.mismatch(value, "a number or a str")),
            converted => converted,
        },
        _ => Some(heap.float(value)?),
    };
    match parsed {
        Some(float) => Ok(Value::Float(float)),
        None => raise!(VALUE_ERROR, "could not convert string to float: {}", shown(heap, value)?),
    }
}

fn in_base(heap: &mut Heap, value: Value, spec: &str) -> Fallible<Value> {
    integer(heap, value)?;
    let text = ops::format(heap, value, spec)?;
    heap.new_string(text)
}

fn abs(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match arguments.get(0) {
        Value::Float(float) => Ok(Value::Float(float.abs())),
        value @ (Value::Int(_) | Value::Bool(_) | Value::Big(_)) => {
            let is_negative = ops::less(heap, value, Value::Int(0))?;
            ops::unary(heap, if is_negative { Unary::Negate } else { Unary::Plus }, value)
        }
        value @ Value::Native(id) => {
            heap.any_native(id)?.abs(heap)?.ok_or_else(|| heap.mismatch(value, "a number"))
        }
        other => Err(heap.mismatch(other, "a number")),
    }
}

fn divmod(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    // The remainder comes first, because a `Decimal` divided by zero raises its exception.
    let remainder = ops::binary(heap, Binary::Modulo, arguments.get(0), arguments.get(1))?;
    let quotient = ops::binary(heap, Binary::FloorDivide, arguments.get(0), arguments.get(1))?;
    heap.new_tuple(vec![quotient, remainder])
}

fn pow(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let Some(modulus) = arguments.optional(2) else {
        return ops::binary(heap, Binary::Power, arguments.get(0), arguments.get(1));
    };
    let mut base = integer(heap, arguments.get(0))?;
    let exponent = integer(heap, arguments.get(1))?;
    let modulus = integer(heap, modulus)?;
    if modulus.is_zero() {
        raise!(VALUE_ERROR, "pow() cannot take a modulus of 0");
    }
    let rounds = (exponent.bits() + modulus.bits()) as usize;
    heap.step(rounds * (modulus.bits() as usize / 64 + 1).pow(2))?;
    if exponent.is_negative() {
        let Some(inverse) = base.modinv(&modulus.abs()) else {
            raise!(VALUE_ERROR, "the base has no inverse for this modulus");
        };
        base = inverse;
    }
    heap.new_integer(base.modpow(&exponent.abs(), &modulus))
}

fn round(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let value = arguments.get(0);
    match (value, ops::slice_bound(heap, arguments.get(1))?) {
        (Value::Float(float), None) => ops::float_to_int(heap, float.round_ties_even()),
        (Value::Float(float), Some(places)) => round_float(heap, float, places).map(Value::Float),
        (Value::Native(id), places) => {
            let rounded = heap.any_native(id)?.round(heap, places)?;
            rounded.ok_or_else(|| heap.mismatch(value, "a number"))
        }
        (Value::Int(_) | Value::Bool(_) | Value::Big(_), Some(places @ ..0)) => {
            let rounded = round_integer(heap, integer(heap, value)?, places, false)?;
            heap.new_integer(rounded)
        }
        (Value::Int(_) | Value::Bool(_) | Value::Big(_), _) => ops::unary(heap, Unary::Plus, value),
        _ => Err(heap.mismatch(value, "a number")),
    }
}

/// Rounds to a negative number of places. A fraction that was cut off breaks a tie.
fn round_integer(heap: &Heap, whole: BigInt, places: i64, has_fraction: bool) -> Fallible<BigInt> {
    let zeros = places.unsigned_abs().min(whole.bits() / 3 + 2) as u32;
    heap.step(zeros as usize)?;
    let unit = BigInt::from(10).pow(zeros);
    let (mut units, remainder) = whole.abs().div_rem(&unit);
    let twice = remainder * 2;
    if twice > unit || twice == unit && (has_fraction || units.is_odd()) {
        units += 1;
    }
    Ok(units * unit * whole.signum())
}

/// The float nearest to the exact value's rounded decimal.
fn round_float(heap: &Heap, float: f64, places: i64) -> Fallible<f64> {
    /// No two floats are as close as this place.
    const LAST_PLACE: i64 = 325;
    if !float.is_finite() || places > LAST_PLACE {
        return Ok(float);
    }
    let Ok(places) = usize::try_from(places) else {
        let whole = BigInt::from_f64(float).unwrap_or_default();
        return match round_integer(heap, whole, places, float.fract() != 0.0)?.to_f64() {
            Some(rounded) if rounded.is_finite() => Ok(rounded.copysign(float)),
            _ => raise!(OVERFLOW_ERROR, "the rounded value is too large for a float"),
        };
    };
    // Away from a tie, the error in scaling a small number cannot change how it rounds.
    if places <= 15 {
        let unit = 10u64.pow(places as u32) as f64;
        let scaled = float * unit;
        if scaled.abs() < 1e12 && (scaled.fract().abs() - 0.5).abs() > 0.001 {
            return Ok(scaled.round() / unit);
        }
    }
    heap.step(places + 8)?;
    Ok(format!("{float:.places$}").parse().unwrap_or(float))
}

fn integer_ratio(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (numerator, denominator) = match arguments.get(0) {
        Value::Float(float) => {
            ops::float_to_int(heap, float)?;
            let (mantissa, exponent, sign) = float.integer_decode();
            (
                (BigInt::from(mantissa) * sign) << exponent.max(0),
                BigInt::one() << (-exponent).max(0),
            )
        }
        other => (integer(heap, other)?, BigInt::one()),
    };
    let common = numerator.gcd(&denominator);
    let numerator = heap.new_integer(numerator / &common)?;
    let denominator = heap.new_integer(denominator / common)?;
    heap.new_tuple(vec![numerator, denominator])
}

fn is_big_endian(heap: &Heap, byte_order: Option<Value>) -> Fallible<bool> {
    match byte_order.map_or(Ok("big"), |order| heap.str(order))? {
        "big" => Ok(true),
        "little" => Ok(false),
        _ => raise!(VALUE_ERROR, "byteorder must be 'little' or 'big'"),
    }
}

fn to_bytes(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let integer = integer(heap, arguments.get(0))?;
    let Ok(length) = usize::try_from(arguments.given(1).map_or(Ok(1), |count| heap.int(count))?)
    else {
        raise!(VALUE_ERROR, "the length cannot be negative");
    };
    let is_big_endian = is_big_endian(heap, arguments.given(2))?;
    let mut bytes = match integer.sign() {
        Sign::NoSign => Vec::new(),
        _ if heap.is_truthy(arguments.get(3))? => integer.to_signed_bytes_le(),
        Sign::Plus => integer.magnitude().to_bytes_le(),
        Sign::Minus => raise!(OVERFLOW_ERROR, "a negative int needs signed=True"),
    };
    if bytes.len() > length {
        raise!(OVERFLOW_ERROR, "the int does not fit in {length} bytes");
    }
    heap.check_room(length)?;
    bytes.resize(length, if integer.is_negative() { 0xff } else { 0 });
    if is_big_endian {
        bytes.reverse();
    }
    heap.new_bytes(&bytes)
}

fn from_bytes(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let is_big_endian = is_big_endian(heap, arguments.given(1))?;
    let mut bytes = super::bytes::collect(heap, arguments.get(0))?;
    if is_big_endian {
        bytes.reverse();
    }
    if heap.is_truthy(arguments.get(2))? {
        return heap.new_integer(BigInt::from_signed_bytes_le(&bytes));
    }
    heap.new_integer(BigInt::from_bytes_le(Sign::Plus, &bytes))
}
