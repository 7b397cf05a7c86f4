//! Format specs, as in `f"{total:,.2f}"`.

use winnow::ascii::digit1;
use winnow::combinator::{alt, opt, preceded};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, one_of};

use crate::error::{Fallible, RunError};
use crate::meter::Meter;
use crate::value::{Number, Text, TextBuilder, Value, float_text};
use crate::wording::clip;

/// `[[fill]align][sign][#][0][width][grouping][.precision][style]`
pub(crate) struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    shows_base: bool,
    zero: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    style: Option<char>,
}

impl Spec {
    pub(crate) fn parse(text: &str) -> Fallible<Self> {
        let align = || one_of(['<', '>', '^', '=']);
        let count = || digit1::<_, EmptyError>.parse_to::<u32>().map(|count| count as usize);
        let mut grammar = (
            opt(alt(((any.map(Some), align()), align().map(|align| (None, align))))),
            opt(one_of(['+', '-', ' '])),
            opt('#'),
            opt('0'),
            opt(count()),
            opt(one_of([',', '_'])),
            opt(preceded('.', count())),
            opt(one_of(['s', 'd', 'f', 'F', 'e', 'E', 'g', 'G', '%', 'x', 'X', 'o', 'b'])),
        );
        let (aligned, sign, shows_base, zero, width, grouping, precision, style) =
            grammar.parse(text).map_err(|_| {
                let examples =
                    "such as .2f, ,d, >8 or .1% (times are ISO text: slice them, as in t[:10])";
                RunError::data(format!("{:?} is not a format spec {examples}", clip(text, 40)))
            })?;
        let (fill, align) = aligned.unzip();
        Ok(Self {
            fill: fill.flatten(),
            align,
            sign,
            shows_base: shows_base.is_some(),
            zero: zero.is_some(),
            width: width.unwrap_or(0),
            grouping,
            precision,
            style,
        })
    }

    pub(super) fn format(&self, meter: &mut Meter, value: &Value) -> Fallible<Text> {
        let is_plain = self.style.is_none_or(|style| style == 's');
        let number = if is_plain {
            value.as_number().filter(|_| self.style.is_none())
        } else {
            value.as_operand()
        };
        match number {
            Some(number) => self.format_number(meter, number, value),
            None if value.is_null() || (is_plain && self.sign.or(self.grouping).is_none()) => {
                let text = value.display(meter)?;
                let end = self
                    .precision
                    .and_then(|count| text.char_indices().nth(count))
                    .map_or(text.len(), |(end, _)| end);
                self.pad(meter, "", text.get(..end).unwrap_or(&text), '<')
            }
            None => Err(value.mismatch("a number for this format spec")),
        }
    }

    fn format_number(&self, meter: &mut Meter, number: Number, value: &Value) -> Fallible<Text> {
        // A float has no digits past this place.
        let precision = self.precision.map(|digits| digits.min(1100));
        let (digits, size) = (precision.unwrap_or(6), number.to_f64().abs());
        let body = match (self.style, number) {
            (None | Some('d'), Number::Int(integer)) if precision.is_none() => {
                integer.unsigned_abs().to_string()
            }
            (Some('d'), Number::Float(_)) if size.fract() == 0.0 => format!("{size:.0}"),
            (Some('x'), Number::Int(integer)) => format!("{:x}", integer.unsigned_abs()),
            (Some('X'), Number::Int(integer)) => format!("{:X}", integer.unsigned_abs()),
            (Some('o'), Number::Int(integer)) => format!("{:o}", integer.unsigned_abs()),
            (Some('b'), Number::Int(integer)) => format!("{:b}", integer.unsigned_abs()),
            (Some('f' | 'F'), _) => format!("{size:.digits$}"),
            (Some('%'), _) => format!("{:.digits$}%", size * 100.0),
            (Some('e'), _) => scientific(size, digits).0,
            (Some('E'), _) => scientific(size, digits).0.to_uppercase(),
            (Some('G'), _) => general(size, digits.max(1), false).to_uppercase(),
            (None, _) if precision.is_none() => float_text(size),
            (None | Some('g'), _) => general(size, digits.max(1), self.style.is_none()),
            _ => return Err(value.mismatch("an integer and no precision for this format spec")),
        };
        meter.step(8 + body.len())?;
        let sign = match self.sign {
            _ if number.to_f64().is_sign_negative() => "-",
            Some('+') => "+",
            Some(' ') => " ",
            _ => "",
        };
        let base = self.style.filter(|style| "xXob".contains(*style));
        let sign = base
            .filter(|_| self.shows_base)
            .map_or(sign.to_owned(), |base| format!("{sign}0{base}"));
        let body = match self.grouping {
            None => body,
            Some(separator) => {
                // Zeros that pad are grouped too. Past any real width, plain padding takes over.
                let pads_with_zeros = self.zero && self.align.is_none();
                let width = if pads_with_zeros {
                    self.width.min(1024).saturating_sub(sign.len())
                } else {
                    0
                };
                group(&body, separator, base.is_some(), width)
            }
        };
        self.pad(meter, &sign, &body, if self.zero { '=' } else { '>' })
    }

    fn pad(
        &self,
        meter: &mut Meter,
        sign: &str,
        body: &str,
        default_align: char,
    ) -> Fallible<Text> {
        let gap = self.width.saturating_sub(sign.len() + body.chars().count());
        let (before, between) = match self.align.unwrap_or(default_align) {
            '<' => (0, 0),
            '^' => (gap / 2, 0),
            '=' => (0, gap),
            _ => (gap, 0),
        };
        let fill = self.fill.unwrap_or(if self.zero { '0' } else { ' ' }).to_string();
        let mut text = TextBuilder::new(meter)?;
        for (piece, times) in [
            (&*fill, before),
            (sign, 1),
            (&fill, between),
            (body, 1),
            (&fill, gap - before - between),
        ] {
            text.repeat(piece, times)?;
        }
        text.finish(meter)
    }
}

/// The text with a signed two-digit exponent, and that exponent.
fn scientific(size: f64, digits: usize) -> (String, i64) {
    let text = format!("{size:.digits$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let exponent = exponent.parse().unwrap_or(0);
    (format!("{mantissa}e{exponent:+03}"), exponent)
}

/// `digits` significant digits with no trailing zeros. Python's default style keeps one after the point.
fn general(size: f64, digits: usize, keeps_point: bool) -> String {
    let trim = |text: &str| {
        if text.contains('.') {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            text.to_owned()
        }
    };
    let (text, exponent) = scientific(size, digits - 1);
    match usize::try_from(digits as i64 - 1 - exponent) {
        Ok(decimals) if exponent >= -4 && (decimals > 0 || !keeps_point) => {
            let fixed = trim(&format!("{size:.decimals$}"));
            if keeps_point && !fixed.contains('.') { fixed + ".0" } else { fixed }
        }
        _ => text
            .split_once('e')
            .map_or(text.clone(), |(mantissa, exponent)| format!("{}e{exponent}", trim(mantissa))),
    }
}

/// Separates the whole part in threes, or in fours if it is not decimal, adding zeros up to `width`.
fn group(body: &str, separator: char, has_base: bool, width: usize) -> String {
    let (size, digits) = if has_base {
        (4, body.len())
    } else {
        (3, body.bytes().take_while(u8::is_ascii_digit).count())
    };
    let fills_width =
        |whole: &usize| whole + whole.saturating_sub(1) / size + body.len() - digits >= width;
    let whole = (digits..=width).find(fills_width).unwrap_or(digits);
    let separated = |(index, c): (usize, char)| {
        [(index > 0 && index < whole && (whole - index) % size == 0).then_some(separator), Some(c)]
    };
    std::iter::repeat_n('0', whole - digits)
        .chain(body.chars())
        .enumerate()
        .flat_map(separated)
        .flatten()
        .collect()
}
