//! Our own builtins for time as ISO 8601 text.

use std::borrow::Cow;

use jiff::civil::{DateTime as Civil, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::modules::datetime::{Date, DateTime};
use super::{BUILTINS_NAME, Module};
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Native, Value, class, raise};

const DAY_SECONDS: f64 = 86_400.0;
const EXPECTED: &str = "an ISO 8601 time such as 2026-01-31 or 2026-01-31T09:30:00Z";

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("now", &[], |heap, _| heap.new_string(now(heap)?.to_string())),
        Builtin::native("today", &[], |heap, _| {
            heap.new_string(Offset::UTC.to_datetime(now(heap)?).date().to_string())
        }),
        Builtin::native("add_days", &["time", "days"], add_days),
        Builtin::native("days_between", &["start", "end"], |heap, arguments| {
            between(heap, arguments, DAY_SECONDS)
        }),
        Builtin::native("hours_between", &["start", "end"], |heap, arguments| {
            between(heap, arguments, 3600.0)
        }),
    ],
    ..Module::named(BUILTINS_NAME)
};

/// To the second.
fn now(heap: &Heap) -> Fallible<Timestamp> {
    let second = i64::try_from(heap.now()?.as_secs()).map_err(out_of_range)?;
    Timestamp::from_second(second).map_err(out_of_range)
}

/// The text of a string, a `date` or a `datetime`.
fn text(heap: &Heap, time: Value) -> Fallible<Cow<'_, str>> {
    if let Value::Str(id) = time {
        return Ok(heap.str_at(id).into());
    }
    let text = match heap.native::<Date>(time)? {
        Some(date) => date.json_text(),
        None => heap.native::<DateTime>(time)?.and_then(Native::json_text),
    };
    text.map(Cow::Owned).ok_or_else(|| heap.mismatch(time, EXPECTED))
}

fn parse(heap: &Heap, time: Value) -> Fallible<Pieces<'static>> {
    let text = text(heap, time)?;
    heap.step(8)?;
    heap.scan(text.len())?;
    match Pieces::parse(text.trim()) {
        Ok(pieces) => Ok(pieces.into_owned()),
        Err(_) => raise!(VALUE_ERROR, "expected {EXPECTED}, got {}", heap.describe(time)),
    }
}

fn civil(pieces: &Pieces<'_>) -> Civil {
    pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()))
}

fn out_of_range<Error>(_: Error) -> Fault {
    Fault::new(&class::OVERFLOW_ERROR, "the time is outside the years -9999 to 9999")
}

/// A time with no offset is UTC.
fn instant(heap: &Heap, time: Value) -> Fallible<Timestamp> {
    let pieces = parse(heap, time)?;
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    offset.to_timestamp(civil(&pieces)).map_err(out_of_range)
}

/// `None` gives `None`, so that a row with no date drops out of a filter.
fn between(heap: &Heap, arguments: Arguments<'_>, unit_seconds: f64) -> Fallible<Value> {
    let (Some(start), Some(end)) = (arguments.optional(0), arguments.optional(1)) else {
        return Ok(Value::None);
    };
    let span = instant(heap, start)?.duration_until(instant(heap, end)?);
    Ok(Value::Float(span.as_secs_f64() / unit_seconds))
}

fn add_days(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (Some(time), Some(days)) = (arguments.optional(0), arguments.optional(1)) else {
        return Ok(Value::None);
    };
    let mut pieces = parse(heap, time)?;
    let days = heap.float(days)?;
    let seconds = (days * DAY_SECONDS).round();
    let shift = SignedDuration::try_from_secs_f64(seconds).map_err(out_of_range)?;
    let moved = civil(&pieces).checked_add(shift).map_err(out_of_range)?;
    if pieces.time().is_some() || days.fract() != 0.0 {
        pieces = pieces.with_time(moved.time());
    }
    heap.new_string(pieces.with_date(moved.date()).to_string())
}
