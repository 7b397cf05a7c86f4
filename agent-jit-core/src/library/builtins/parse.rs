//! The numbers that `int` and `float` read from text.

use std::borrow::Cow;

use num_bigint::BigInt;

use crate::ops::unicode::decimal_value;
use crate::value::{Fallible, Heap, Value};

/// CPython refuses to read more digits than this, unless the base is a power of two.
const MAX_DIGITS: usize = 4300;

/// The text without its margins, and with the digits of any script as ASCII.
fn plain(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let digit = |character| char::from_digit(decimal_value(character)?, 10);
    text.chars().map(|character| digit(character).unwrap_or(character)).collect()
}

/// The text without underscores, if each is between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<Cow<'_, str>> {
    if !text.contains('_') {
        return Some(Cow::Borrowed(text));
    }
    let is_digit = |character: char| character.is_digit(radix);
    for (offset, _) in text.match_indices('_') {
        if !text.get(..offset)?.ends_with(is_digit)
            || !text.get(offset + 1..)?.starts_with(is_digit)
        {
            return None;
        }
    }
    Some(Cow::Owned(text.replace('_', "")))
}

/// A `base` of 0 leaves the choice to a prefix such as `0x`.
pub(super) fn integer(heap: &mut Heap, text: &str, base: u32) -> Fallible<Option<Value>> {
    heap.step(text.len() / 4)?;
    if base == 10
        && let Ok(integer) = text.parse()
    {
        return Ok(Some(Value::Int(integer)));
    }
    let text = plain(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (digits, radix) = split_prefix(unsigned, base);
    let Some(digits) = without_underscores(digits, radix) else { return Ok(None) };
    let significant = digits.trim_start_matches('0');
    let looks_octal =
        base == 0 && radix == 10 && digits.starts_with('0') && !significant.is_empty();
    let is_too_long = digits.len() > MAX_DIGITS && !radix.is_power_of_two();
    if looks_octal || is_too_long || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Ok(None);
    }
    heap.check_integer_bits(significant.len() as u64)?;
    let Some(size) = BigInt::parse_bytes(digits.as_bytes(), radix) else { return Ok(None) };
    heap.new_integer(if text.starts_with('-') { -size } else { size }).map(Some)
}

/// The digits after any prefix that suits the base, and their radix.
fn split_prefix(text: &str, base: u32) -> (&str, u32) {
    let (prefix, digits) = text.split_at_checked(2).unwrap_or_default();
    let radix = match prefix {
        "0b" | "0B" => Some(2),
        "0o" | "0O" => Some(8),
        "0x" | "0X" => Some(16),
        _ => None,
    };
    match radix {
        Some(radix) if base == 0 || base == radix => {
            (digits.strip_prefix('_').unwrap_or(digits), radix)
        }
        _ => (text, if base == 0 { 10 } else { base }),
    }
}

pub(super) fn float(heap: &Heap, text: &str) -> Fallible<Option<f64>> {
    heap.step(text.len() / 4)?;
    Ok(without_underscores(&plain(text), 10).and_then(|text| text.parse().ok()))
}
