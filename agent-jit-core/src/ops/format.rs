//! `format(value, spec)`

use num_traits::Signed;

use super::{Spec, str};
use crate::value::{Fallible, Fault, Heap, Value, float_text, raise};

/// No float has a digit other than zero past this many places.
const MAX_PLACES: usize = 1100;

pub(crate) fn format(heap: &mut Heap, value: Value, spec: &str) -> Fallible<String> {
    if spec.is_empty() {
        return str(heap, value);
    }
    heap.step(4 + spec.len() / 8)?;
    match value {
        Value::Str(id) => format_text(heap, heap.str_at(id), &Spec::parse(spec)?),
        Value::Float(float) => format_float(heap, float, &Spec::parse(spec)?),
        Value::Int(_) | Value::Bool(_) | Value::Big(_) => {
            format_integer(heap, value, &Spec::parse(spec)?)
        }
        Value::Native(id) => heap.any_native(id)?.format(heap, spec),
        Value::Unknown(_) | Value::Gap => Err(Fault::Unknown),
        _ => {
            let class = heap.class_of(value).name;
            raise!(TYPE_ERROR, "unsupported format string passed to {class}.__format__")
        }
    }
}

fn format_text(heap: &Heap, text: &str, spec: &Spec) -> Fallible<String> {
    if let Some(style) = spec.style.filter(|style| *style != 's') {
        raise!(VALUE_ERROR, "Unknown format code '{style}' for object of type 'str'");
    }
    let has_flag = spec.sign.is_some() || spec.is_alternate || spec.drops_zero_sign;
    if has_flag || spec.grouping.is_some() || spec.align == Some('=') {
        raise!(VALUE_ERROR, "this format spec is for a number, but the value is a str");
    }
    spec.pad_text(heap, text)
}

fn format_integer(heap: &Heap, value: Value, spec: &Spec) -> Fallible<String> {
    match spec.style {
        Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%') => {
            return format_float(heap, heap.float(value)?, spec);
        }
        Some('s') => raise!(VALUE_ERROR, "Unknown format code 's' for object of type 'int'"),
        _ if spec.precision.is_some() || spec.drops_zero_sign => {
            raise!(VALUE_ERROR, "this format spec is for a float, but the value is an int")
        }
        Some('c') if spec.sign.is_some() || spec.is_alternate => {
            raise!(VALUE_ERROR, "the format code 'c' takes no sign or '#'")
        }
        Some('c') => return spec.pad_number(heap, false, &character(heap, value)?.to_string()),
        _ => {}
    }
    let (is_negative, digits) = integer_digits(heap, value, spec.style)?;
    spec.pad_number(heap, is_negative, &digits)
}

/// The character with this code, for the style `c`.
pub(super) fn character(heap: &Heap, code: Value) -> Fallible<char> {
    match u32::try_from(heap.int(code)?) {
        Ok(code @ ..=0x10_ffff) => char::from_u32(code)
            .ok_or_else(|| Fault::unsupported("a str cannot hold half of a surrogate pair")),
        _ => raise!(OVERFLOW_ERROR, "a character's code must be in range(0x110000)"),
    }
}

/// Whether an integer is negative, and its digits in the style's base.
pub(super) fn integer_digits(
    heap: &Heap,
    value: Value,
    style: Option<char>,
) -> Fallible<(bool, String)> {
    let radix = match style {
        Some('b') => 2,
        Some('o') => 8,
        Some('x' | 'X') => 16,
        _ => 10,
    };
    if let (Value::Int(integer), 10) = (value, radix) {
        return Ok((integer < 0, integer.unsigned_abs().to_string()));
    }
    let integer = heap.as_integer(value).ok_or_else(|| heap.mismatch(value, "an int"))?;
    heap.step(integer.bits() as usize / 4)?;
    let mut digits = integer.magnitude().to_str_radix(radix);
    if style == Some('X') {
        digits.make_ascii_uppercase();
    }
    Ok((integer.is_negative(), digits))
}

pub(super) fn format_float(heap: &Heap, float: f64, spec: &Spec) -> Fallible<String> {
    if let Some(style @ ('b' | 'c' | 'd' | 'o' | 's' | 'x' | 'X')) = spec.style {
        raise!(VALUE_ERROR, "Unknown format code '{style}' for object of type 'float'");
    }
    let precision = spec.precision.unwrap_or(6);
    heap.check_room(precision)?;
    heap.step(precision)?;
    let size = if spec.style == Some('%') { float.abs() * 100.0 } else { float.abs() };
    let mut body = match spec.style {
        _ if !size.is_finite() => float_text(size),
        Some('f' | 'F' | '%') => fixed(size, precision),
        Some('e' | 'E') => {
            let (mantissa, exponent) = scientific(size, precision);
            format!("{mantissa}e{exponent:+03}")
        }
        None if spec.precision.is_none() => float_text(size),
        _ => general(size, precision.max(1), spec),
    };
    if spec.is_alternate && size.is_finite() && !body.contains('.') {
        body.insert(body.find('e').unwrap_or(body.len()), '.');
    }
    match spec.style {
        Some('E' | 'F' | 'G') => body.make_ascii_uppercase(),
        Some('%') => body.push('%'),
        _ => {}
    }
    spec.pad_number(heap, float.is_sign_negative() && !float.is_nan(), &body)
}

fn fixed(size: f64, places: usize) -> String {
    let exact = places.min(MAX_PLACES);
    format!("{size:.exact$}") + &"0".repeat(places - exact)
}

/// The mantissa and the exponent.
fn scientific(size: f64, places: usize) -> (String, i64) {
    let exact = places.min(MAX_PLACES);
    let text = format!("{size:.exact$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned() + &"0".repeat(places - exact), exponent.parse().unwrap_or(0))
}

/// This many significant digits. With no style, a number without an exponent keeps a decimal place.
fn general(size: f64, digits: usize, spec: &Spec) -> String {
    let trim = |mut text: String| {
        if text.contains('.') && !spec.is_alternate {
            text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
        }
        text
    };
    let keeps_place = spec.style.is_none();
    let (mantissa, exponent) = scientific(size, digits - 1);
    match usize::try_from(digits as i64 - 1 - exponent) {
        Ok(places) if exponent >= -4 && (places > 0 || !keeps_place) => {
            let text = trim(fixed(size, places));
            if keeps_place && !text.contains('.') { text + ".0" } else { text }
        }
        _ => format!("{}e{exponent:+03}", trim(mantissa)),
    }
}
