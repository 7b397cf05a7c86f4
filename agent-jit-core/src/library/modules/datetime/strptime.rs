//! `strptime`. As in Python, a number gives back digits if what follows it needs them.

use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime};
use smallvec::SmallVec;

use super::civil::{self, DAY_NAMES, HOUR, MINUTE, MONTH_NAMES, SECOND, abbreviate};
use super::zone::Zone;
use crate::value::{Fallible, Fault, Heap, raise};
use crate::wording::clip;

const DIRECTIVES: &str = "YyGmdjHIMSfUWVwuAaBbpzZ";

/// Each directive's letter, the text that it matched and its number, in the format's order.
#[derive(Debug, Default)]
pub(crate) struct Parsed<'a>(SmallVec<[(char, &'a str, i64); 8]>);

/// The ways that a directive can match, best first: a length and a number.
type Readings = SmallVec<[(usize, i64); 4]>;

pub(crate) fn parse<'a>(heap: &Heap, text: &'a str, format: &str) -> Fallible<Parsed<'a>> {
    heap.step(8 + format.len())?;
    heap.check_room(format.len().saturating_mul(10))?;
    let mut parsed = Parsed::default();
    match parsed.read(heap, text, &expand(format)?)? {
        Some("") => Ok(parsed),
        Some(rest) => raise!(VALUE_ERROR, "unconverted data remains: {}", clip(rest, 60)),
        None => raise!(
            VALUE_ERROR,
            "time data '{}' does not match format '{}'",
            clip(text, 60),
            clip(format, 60)
        ),
    }
}

/// Checks the format, and spells out the directives that stand for several.
fn expand(format: &str) -> Fallible<String> {
    let mut expanded = String::with_capacity(format.len());
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        if character != '%' {
            expanded.push(character);
            continue;
        }
        match characters.next() {
            Some('c') => expanded.push_str("%a %b %d %H:%M:%S %Y"),
            Some('x') => expanded.push_str("%m/%d/%y"),
            Some('X') => expanded.push_str("%H:%M:%S"),
            Some(letter) if letter == '%' || DIRECTIVES.contains(letter) => {
                expanded.extend(['%', letter]);
            }
            Some(letter) => raise!(VALUE_ERROR, "'{letter}' is a bad directive for strptime"),
            None => raise!(VALUE_ERROR, "stray % at the end of the format"),
        }
    }
    Ok(expanded)
}

impl<'a> Parsed<'a> {
    /// Gives what is left of the text, if its start matches. It recurses once for each directive,
    /// and none may come twice.
    fn read(&mut self, heap: &Heap, text: &'a str, format: &str) -> Fallible<Option<&'a str>> {
        let mut text = text;
        let mut format = format.chars();
        while let Some(expected) = format.next() {
            heap.step(1)?;
            if expected.is_whitespace() {
                let rest = text.trim_start();
                if rest.len() == text.len() {
                    return Ok(None);
                }
                heap.scan(text.len() - rest.len() + format.as_str().len())?;
                text = rest;
                format = format.as_str().trim_start().chars();
                continue;
            }
            if expected == '%'
                && let Some(letter) = format.next()
                && letter != '%'
            {
                return self.read_directive(heap, text, letter, format.as_str());
            }
            let mut characters = text.chars();
            if !characters.next().is_some_and(|c| c.to_lowercase().eq(expected.to_lowercase())) {
                return Ok(None);
            }
            text = characters.as_str();
        }
        Ok(Some(text))
    }

    fn read_directive(
        &mut self,
        heap: &Heap,
        text: &'a str,
        letter: char,
        format: &str,
    ) -> Fallible<Option<&'a str>> {
        if self.0.iter().any(|(earlier, ..)| *earlier == letter) {
            return Err(Fault::unsupported(format!("strptime's format has %{letter} twice")));
        }
        for (length, number) in readings(letter, text) {
            let Some((matched, rest)) = text.split_at_checked(length) else { continue };
            self.0.push((letter, matched, number));
            if let Some(left) = self.read(heap, rest, format)? {
                return Ok(Some(left));
            }
            self.0.pop();
        }
        Ok(None)
    }

    /// The last of these directives that the format has, and its number.
    fn last_of(&self, letters: &str) -> Option<(char, i64)> {
        let (letter, _, number) = self.0.iter().rfind(|(letter, ..)| letters.contains(*letter))?;
        Some((*letter, *number))
    }

    fn number(&self, letters: &str) -> Option<i64> {
        self.last_of(letters).map(|(_, number)| number)
    }

    /// From 0 for Monday.
    pub(crate) fn weekday(&self) -> Option<i64> {
        Some(match self.last_of("Aawu")? {
            ('w' | 'u', number) => (number + 6) % 7,
            (_, index) => index,
        })
    }

    pub(crate) fn zone_name(&self) -> Option<&str> {
        self.0.iter().find(|(letter, ..)| *letter == 'Z').map(|(_, name, _)| *name)
    }

    pub(super) fn zone(&self) -> Fallible<Option<Zone>> {
        let Some((_, text, offset)) = self.0.iter().find(|(letter, ..)| *letter == 'z') else {
            return Ok(None);
        };
        let has_seconds = text.bytes().filter(u8::is_ascii_digit).count() > 4;
        if has_seconds && text.matches(':').count() == 1 {
            raise!(VALUE_ERROR, "inconsistent use of : in {text}");
        }
        Zone::fixed((*offset).into(), self.zone_name().map(str::to_owned)).map(Some)
    }

    pub(crate) fn civil(&self) -> Fallible<DateTime> {
        let hour = match self.last_of("HI") {
            Some(('I', hour)) => hour % 12 + 12 * self.number("p").unwrap_or(0),
            Some((_, hour)) => hour,
            None => 0,
        };
        let field = |letter| self.number(letter).unwrap_or(0);
        Ok(self.date()?.to_datetime(civil::time(hour, field("M"), field("S"), field("f"))?))
    }

    fn date(&self) -> Fallible<Date> {
        let year = match self.last_of("Yy") {
            Some(('y', year)) => Some(year + if year <= 68 { 2000 } else { 1900 }),
            other => other.map(|(_, year)| year),
        };
        match (year, self.number("G"), self.number("V"), self.weekday(), self.number("j")) {
            (None, Some(year), Some(week), Some(weekday), None) => {
                let first_monday = civil::ordinal(civil::iso_week_date(year, 1, 1)?);
                return civil::from_ordinal(first_monday + (week - 1) * 7 + weekday);
            }
            (_, None, None, ..) | (Some(_), Some(_), None, ..) => {}
            _ => raise!(VALUE_ERROR, "%G and %V go together, with a weekday and without %Y or %j"),
        }
        let year = year.unwrap_or(1900);
        let new_year = civil::date(year, 1, 1)?;
        match self.days_since(new_year) {
            Some(days) => civil::from_ordinal(civil::ordinal(new_year) + days),
            None => {
                let month = self.number("mBb").unwrap_or(1);
                civil::date(year, month, self.number("d").unwrap_or(1))
            }
        }
    }

    /// The date's distance from 1 January, if it is given by the day or the week of the year.
    fn days_since(&self, new_year: Date) -> Option<i64> {
        if let Some(day) = self.number("j") {
            return Some(day - 1);
        }
        let (letter, week) = self.last_of("UW")?;
        let shift = i64::from(letter == 'U');
        let first_weekday = (civil::weekday(new_year) + shift) % 7;
        let weekday = (self.weekday()? + shift) % 7;
        if week == 0 {
            return Some(weekday - first_weekday);
        }
        Some((7 - first_weekday) % 7 + 7 * (week - 1) + weekday)
    }
}

fn readings(letter: char, text: &str) -> Readings {
    match letter {
        'Y' | 'G' => numbers(text, 4..=4, 0..=9999),
        'y' => numbers(text, 2..=2, 0..=99),
        'm' | 'I' => numbers(text, 1..=2, 1..=12),
        'd' => match text.strip_prefix(' ') {
            Some(rest) => numbers(rest, 1..=1, 1..=9).iter().map(|(_, day)| (2, *day)).collect(),
            None => numbers(text, 1..=2, 1..=31),
        },
        'j' => numbers(text, 1..=3, 1..=366),
        'H' => numbers(text, 1..=2, 0..=23),
        'M' => numbers(text, 1..=2, 0..=59),
        'S' => numbers(text, 1..=2, 0..=61),
        'f' => fractions(text),
        'U' | 'W' | 'V' => numbers(text, 1..=2, 0..=53),
        'w' => numbers(text, 1..=1, 0..=6),
        'u' => numbers(text, 1..=1, 1..=7),
        'A' => names(text, &DAY_NAMES, 0),
        'a' => names(text, &DAY_NAMES.map(abbreviate), 0),
        'B' => names(text, &MONTH_NAMES, 1),
        'b' => names(text, &MONTH_NAMES.map(abbreviate), 1),
        'p' => names(text, &["am", "pm"], 0),
        'Z' => names(text, &["utc", "gmt"], 0),
        _ => offsets(text).unwrap_or_default(),
    }
}

fn number(text: &str, length: usize) -> Option<i64> {
    let digits = text.get(..length)?;
    if digits.bytes().all(|byte| byte.is_ascii_digit()) { digits.parse().ok() } else { None }
}

fn numbers(text: &str, lengths: RangeInclusive<usize>, range: RangeInclusive<i64>) -> Readings {
    let all = lengths.rev().filter_map(|length| Some((length, number(text, length)?)));
    all.filter(|(_, number)| range.contains(number)).collect()
}

/// In microseconds.
fn fractions(text: &str) -> Readings {
    let mut readings = numbers(text, 1..=6, 0..=SECOND);
    for (length, number) in &mut readings {
        *number *= 10_i64.pow(6 - *length as u32);
    }
    readings
}

fn names(text: &str, names: &[&str], first: i64) -> Readings {
    let mut readings = Readings::new();
    for (number, name) in (first..).zip(names) {
        if text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)) {
            readings.push((name.len(), number));
        }
    }
    readings
}

/// `Z`, or a sign with hours, minutes, and perhaps seconds and their fraction.
fn offsets(text: &str) -> Option<Readings> {
    let mut readings = Readings::new();
    let sign = match text.chars().next()? {
        'Z' => return Some(Readings::from_slice(&[(1, 0)])),
        '+' => 1,
        '-' => -1,
        _ => return None,
    };
    let mut size = number(text.get(1..)?, 2)? * HOUR;
    let mut rest = text.get(3..)?;
    for unit in [MINUTE, SECOND] {
        let digits = rest.strip_prefix(':').unwrap_or(rest);
        let Some(count @ 0..60) = number(digits, 2) else { return Some(readings) };
        size += count * unit;
        rest = digits.get(2..)?;
        readings.insert(0, (text.len() - rest.len(), sign * size));
    }
    if let Some(digits) = rest.strip_prefix('.') {
        for (length, fraction) in fractions(digits).into_iter().rev() {
            readings.insert(0, (text.len() - digits.len() + length, sign * (size + fraction)));
        }
    }
    Some(readings)
}
