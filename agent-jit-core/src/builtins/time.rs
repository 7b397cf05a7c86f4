//! Time, as ISO 8601 text.

use std::time::Duration;

use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::forms::form;
use super::{Args, Builtin, Parameter, function, number, text};
use crate::check::control;
use crate::error::{Fallible, RunError};
use crate::meter::Meter;
use crate::types::Type;
use crate::value::{Text, Value};

const TWO_TIMES: &[Parameter] = &[text(&["start"]), text(&["end"])];
const DAY_SECONDS: f64 = 86_400.0;

pub(super) const ALL: &[Builtin] = &[
    form(
        &["now"],
        &[],
        "The time in UTC, to the second. It moves on only after an effect.",
        control::now,
    ),
    form(&["today"], &[], "The date in UTC.", control::today),
    function(
        &["add_days"],
        &[text(&["time"]), number(&["days"])],
        "The time moved by days of 24 hours, in its own offset. A date moved by whole days is a date.",
        |_| Type::Str.or_null(),
        add_days,
    ),
    function(
        &["days_between"],
        TWO_TIMES,
        "`end` minus `start` in days, as a float. A time with no offset is UTC.",
        |_| Type::Num,
        |meter, args| between(meter, args, DAY_SECONDS),
    ),
    function(
        &["hours_between"],
        TWO_TIMES,
        "`end` minus `start` in hours, as a float.",
        |_| Type::Num,
        |meter, args| between(meter, args, 3600.0),
    ),
];

pub(crate) fn timestamp_text(unix_time: Duration) -> Text {
    let second = i64::try_from(unix_time.as_secs()).unwrap_or(i64::MAX);
    Text::literal(&Timestamp::from_second(second).unwrap_or(Timestamp::MAX).to_string())
}

fn parse<'a>(meter: &mut Meter, args: Args<'a>, index: usize) -> Fallible<Pieces<'a>> {
    meter.step(8)?;
    let expected = "an ISO 8601 time such as 2026-01-31 or 2026-01-31T09:30:00Z";
    Pieces::parse(args.scanned_text(meter, index)?.trim())
        .map_err(|_| args.get(index).mismatch(expected))
}

fn out_of_range<Error>(_: Error) -> RunError {
    RunError::data("the time is outside the years -9999 to 9999")
}

/// As in arithmetic, null gives null.
fn between(meter: &mut Meter, args: Args<'_>, unit_seconds: f64) -> Fallible<Value> {
    if args.0.iter().any(Value::is_null) {
        return Ok(Value::Null);
    }
    let mut instant = |index| {
        let pieces = parse(meter, args, index)?;
        let civil = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
        pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(civil).map_err(out_of_range)
    };
    Ok(Value::Float(instant(0)?.duration_until(instant(1)?).as_secs_f64() / unit_seconds))
}

fn add_days(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    if args.0.iter().any(Value::is_null) {
        return Ok(Value::Null);
    }
    let pieces = parse(meter, args, 0)?;
    let days =
        args.get(1).as_number().ok_or_else(|| args.get(1).mismatch("a number of days"))?.to_f64();
    let shift =
        SignedDuration::try_from_secs_f64((days * DAY_SECONDS).round()).map_err(out_of_range)?;
    let moved = pieces
        .date()
        .to_datetime(pieces.time().unwrap_or(Time::midnight()))
        .checked_add(shift)
        .map_err(out_of_range)?;
    let has_time = pieces.time().is_some() || days.fract() != 0.0;
    let pieces = pieces.with_date(moved.date());
    Value::text(meter, &if has_time { pieces.with_time(moved.time()) } else { pieces }.to_string())
}
