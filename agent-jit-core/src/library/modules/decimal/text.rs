//! A `Decimal` from and as text.

use num_bigint::BigUint;

use super::number::{Decimal, Kind, pay_for_digits};
use super::{Context, Rounding, invalid};
use crate::ops::Spec;
use crate::value::{Fallible, Fault, Heap, raise};
use crate::wording::clip;

/// Exponents stay below this size, so that adding a few never overflows.
const EXPONENT_LIMIT: u64 = 1_000_000_000_000_000_000;

pub(super) fn parse(heap: &Heap, text: &str) -> Fallible<Decimal> {
    heap.step(8 + text.len() / 4)?;
    let not_a_number = || invalid(format!("{:?} is not a decimal number", clip(text, 60)));
    let unsupported = || Fault::unsupported(format!("Decimal cannot read {:?}", clip(text, 60)));
    if text.chars().any(|character| !character.is_ascii() && character.is_numeric()) {
        return Err(unsupported());
    }
    let mut plain = text.trim().to_ascii_lowercase();
    plain.retain(|character| character != '_');
    let is_negative = plain.starts_with('-');
    let size = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
    match size.trim_end_matches(|character: char| character.is_ascii_digit()) {
        _ if size == "inf" || size == "infinity" => {
            return Ok(Decimal::special(Kind::Infinite, is_negative));
        }
        _ if size == "nan" => return Ok(Decimal::special(Kind::Nan, is_negative)),
        "nan" | "snan" => return Err(unsupported()),
        _ => {}
    }

    let (mantissa, exponent) = size.split_once('e').unwrap_or((size, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(not_a_number());
    }
    pay_for_digits(heap, digits.len() as i64)?;
    let coefficient: BigUint = digits.parse().map_err(|_| not_a_number())?;
    let exponent: i64 = exponent.parse().map_err(|_| not_a_number())?;
    if exponent.unsigned_abs() >= EXPONENT_LIMIT {
        return Err(unsupported());
    }
    Ok(Decimal::finite(is_negative, coefficient, exponent - fraction.len() as i64))
}

impl Decimal {
    /// What `str` gives.
    pub(super) fn text(&self) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        match self.kind {
            Kind::Finite => format!("{sign}{}", self.general('E')),
            Kind::Infinite => format!("{sign}Infinity"),
            Kind::Nan => format!("{sign}NaN"),
        }
    }

    fn general(&self, marker: char) -> String {
        if self.exponent <= 0 && self.adjusted() >= -6 {
            return self.fixed(-self.exponent as usize);
        }
        self.scientific(self.digits() as usize - 1, marker)
    }

    /// Its size with no exponent. It has no digits past `places`.
    fn fixed(&self, places: usize) -> String {
        let mut digits = self.coefficient.to_string();
        if !self.is_zero() {
            digits += &"0".repeat((self.exponent + places as i64) as usize);
        }
        digits.insert_str(0, &"0".repeat((places + 1).saturating_sub(digits.len())));
        if places > 0 {
            digits.insert(digits.len() - places, '.');
        }
        digits
    }

    /// Its size with one digit before the point and `places` after it, which is room for all.
    fn scientific(&self, places: usize, marker: char) -> String {
        let mantissa = Self { exponent: 1 - self.digits(), ..self.clone() }.fixed(places);
        let exponent = self.adjusted() + if self.is_zero() { places as i64 } else { 0 };
        format!("{mantissa}{marker}{exponent:+}")
    }

    pub(super) fn formatted(&self, heap: &mut Heap, text: &str) -> Fallible<String> {
        let mut spec = Spec::parse(text)?;
        let style = spec.style.unwrap_or('G');
        let has_two_fills = spec.pads_with_zeros && spec.align.is_some();
        let has_bad_flag = spec.is_alternate || spec.grouping == Some('_') || has_two_fills;
        if has_bad_flag || !"eEfFgGn%".contains(style) {
            raise!(VALUE_ERROR, "{:?} is not a format spec for a Decimal", clip(text, 40));
        }
        if spec.fill == Some('0') && spec.align == Some('=') && spec.grouping.is_some() {
            return Err(Fault::unsupported("to pad a Decimal with grouped zeros, write 012,"));
        }
        self.pay(heap)?;
        let mut body = if self.is_finite() {
            let rounding = Context::current(heap)?.rounding;
            self.styled(heap, style, spec.precision, rounding)?
        } else {
            spec.pads_with_zeros = false;
            self.clone().with_sign(false).text()
        };
        if style == '%' {
            body.push('%');
        }
        spec.pad_number(heap, self.is_negative, &body)
    }

    fn styled(
        &self,
        heap: &Heap,
        style: char,
        precision: Option<usize>,
        rounding: Rounding,
    ) -> Fallible<String> {
        let marker = if style.is_ascii_uppercase() { 'E' } else { 'e' };
        pay_for_text(heap, precision.unwrap_or(0))?;
        match style {
            'e' | 'E' => {
                let places = precision.unwrap_or(self.digits() as usize - 1);
                let context = Context { precision: places as i64 + 1, rounding };
                Ok(self.clone().round_to_precision(context).scientific(places, marker))
            }
            'f' | 'F' | '%' => {
                let exponent = self.exponent + if style == '%' { 2 } else { 0 };
                let mut number = Self { exponent, ..self.clone() };
                let places = precision.unwrap_or((-exponent).max(0) as usize);
                pay_for_text(heap, places.saturating_add(exponent.max(0) as usize))?;
                if exponent < -(places as i64) {
                    number = number.rescale(-(places as i64), rounding);
                }
                Ok(number.fixed(places))
            }
            _ => {
                let precision = precision.map_or(self.digits(), |digits| digits.max(1) as i64);
                Ok(self.clone().round_to_precision(Context { precision, rounding }).general(marker))
            }
        }
    }
}

fn pay_for_text(heap: &Heap, bytes: usize) -> Fallible<()> {
    heap.check_room(bytes)?;
    heap.scan(bytes)
}
