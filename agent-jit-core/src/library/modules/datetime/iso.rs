//! ISO 8601 text. It reads just what Python 3.11 reads, which is not what jiff's parser does.

use jiff::civil::{Date, Time as CivilTime};

use super::DateTime;
use super::civil::{self, HOUR, MINUTE, SECOND};
use super::time::Time;
use super::zone::Zone;
use crate::value::{Fallible, Fault, Heap, Value, class, raise};
use crate::wording::clip;

/// What `timespec` asks for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Precision {
    Auto,
    /// This many characters of `HH:MM:SS.ffffff`.
    Length(usize),
}

impl Precision {
    pub(super) fn of(heap: &Heap, timespec: Option<Value>) -> Fallible<Self> {
        let Some(timespec) = timespec else { return Ok(Self::Auto) };
        Ok(match heap.str(timespec)? {
            "auto" => Self::Auto,
            "hours" => Self::Length(2),
            "minutes" => Self::Length(5),
            "seconds" => Self::Length(8),
            "milliseconds" => Self::Length(12),
            "microseconds" => Self::Length(15),
            other => raise!(VALUE_ERROR, "unknown timespec {:?}", clip(other, 60)),
        })
    }
}

pub(super) fn time_text(time: CivilTime, precision: Precision, offset: Option<i64>) -> String {
    let microsecond = civil::microsecond(time);
    let mut text =
        format!("{:02}:{:02}:{:02}.{microsecond:06}", time.hour(), time.minute(), time.second());
    match precision {
        Precision::Length(length) => text.truncate(length),
        Precision::Auto if microsecond == 0 => text.truncate("HH:MM:SS".len()),
        Precision::Auto => {}
    }
    if let Some(offset) = offset {
        text += &offset_text(offset, ":");
    }
    text
}

pub(super) fn offset_text(offset: i64, separator: &str) -> String {
    let sign = if offset < 0 { '-' } else { '+' };
    let size = offset.abs();
    let mut text = format!("{sign}{:02}{separator}{:02}", size / HOUR, size / MINUTE % 60);
    if size % MINUTE != 0 {
        text += &format!("{separator}{:02}", size / SECOND % 60);
    }
    if size % SECOND != 0 {
        text += &format!(".{:06}", size % SECOND);
    }
    text
}

pub(super) fn parse_date(text: &str) -> Fallible<Date> {
    if !matches!(text.len(), 7 | 8 | 10) {
        return Err(invalid(text));
    }
    Reader::new(text, text).date()
}

pub(super) fn parse_time(text: &str) -> Fallible<Time> {
    time(text.strip_prefix('T').unwrap_or(text), text)
}

pub(super) fn parse_date_time(text: &str) -> Fallible<DateTime> {
    let length = date_length(text.as_bytes());
    let (date, rest) = text.split_at_checked(length).ok_or_else(|| invalid(text))?;
    let date = Reader::new(date, text).date()?;
    // Any one character may come between the date and the time.
    let mut rest = rest.chars();
    match rest.next() {
        Some(_) => Ok(DateTime::combine(date, time(rest.as_str(), text)?)),
        None => Ok(DateTime::naive(date.into())),
    }
}

fn invalid(text: &str) -> Fault {
    Fault::new(&class::VALUE_ERROR, format!("Invalid isoformat string: '{}'", clip(text, 60)))
}

fn date_length(text: &[u8]) -> usize {
    match text.get(4..).unwrap_or_default() {
        [b'-', b'W', _, _, b'-', _, b'0'..=b'9', ..] => "2026-W01".len(),
        [b'-', b'W', _, _, b'-', ..] => "2026-W01-1".len(),
        [b'-', b'W', ..] => "2026-W01".len(),
        [b'-', ..] => "2026-01-01".len(),
        [b'W', _, _, rest @ ..] => {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let has_day = digits == 1 || (digits > 0 && digits % 2 == 0);
            "2026W01".len() + usize::from(has_day)
        }
        _ => "20260101".len(),
    }
}

fn time(text: &str, whole: &str) -> Fallible<Time> {
    let (clock, offset) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let mut reader = Reader::new(clock, whole);
    let [hour, minute, second, microsecond] = reader.clock()?;
    // Python overlooks what is left before an offset, as in `09:30:00 +01:00`.
    if offset.is_empty() {
        reader.end()?;
    }
    let zone = match offset.split_at_checked(1) {
        None => None,
        Some(("Z", "")) => Some(Zone::Utc),
        Some(("Z", _)) => return Err(invalid(whole)),
        Some((sign, size)) => Some(zone(sign, size, whole)?),
    };
    Ok(Time { civil: civil::time(hour, minute, second, microsecond)?, zone, fold: false })
}

fn zone(sign: &str, size: &str, whole: &str) -> Fallible<Zone> {
    let mut reader = Reader::new(size, whole);
    let [hours, minutes, seconds, microseconds] = reader.clock()?;
    reader.end()?;
    let size = match hours * HOUR + minutes * MINUTE + seconds * SECOND {
        0 => 0,
        size => size + microseconds,
    };
    Zone::fixed(if sign == "-" { -size } else { size }.into(), None)
}

struct Reader<'a> {
    rest: &'a [u8],
    /// For errors.
    whole: &'a str,
}

impl<'a> Reader<'a> {
    fn new(part: &'a str, whole: &'a str) -> Self {
        Self { rest: part.as_bytes(), whole }
    }

    fn skip(&mut self, byte: u8) -> bool {
        let rest = self.rest.strip_prefix(&[byte]);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn end(&self) -> Fallible<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(invalid(self.whole)) }
    }

    fn number(&mut self, length: usize) -> Fallible<i64> {
        match self.rest.split_at_checked(length) {
            Some((digits, rest)) if digits.iter().all(u8::is_ascii_digit) => {
                self.rest = rest;
                Ok(digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')))
            }
            _ => Err(invalid(self.whole)),
        }
    }

    fn date(&mut self) -> Fallible<Date> {
        let year = self.number(4)?;
        let has_dashes = self.skip(b'-');
        let is_by_week = self.skip(b'W');
        let month_or_week = self.number(2)?;
        if is_by_week && self.rest.is_empty() {
            return civil::iso_week_date(year, month_or_week, 1);
        }
        if has_dashes && !self.skip(b'-') {
            return Err(invalid(self.whole));
        }
        if is_by_week {
            return civil::iso_week_date(year, month_or_week, self.number(1)?);
        }
        civil::date(year, month_or_week, self.number(2)?)
    }

    /// Hours, minutes, seconds and microseconds. All but the first may be left out.
    fn clock(&mut self) -> Fallible<[i64; 4]> {
        let mut fields = [0; 3];
        let has_colons = self.rest.get(2) == Some(&b':');
        for field in &mut fields {
            *field = self.number(2)?;
            if self.rest.len() <= 1 {
                let [hours, minutes, seconds] = fields;
                return Ok([hours, minutes, seconds, 0]);
            }
            if self.skip(b'.') || self.skip(b',') {
                break;
            }
            if has_colons && !self.skip(b':') {
                return Err(invalid(self.whole));
            }
        }
        let length = self.rest.len().min(6);
        let microseconds = self.number(length)? * 10_i64.pow(6 - length as u32);
        while let [b'0'..=b'9', rest @ ..] = self.rest {
            self.rest = rest;
        }
        let [hours, minutes, seconds] = fields;
        Ok([hours, minutes, seconds, microseconds])
    }
}
