//! Dates and times with no zone, within Python's years 1 to 9999.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, ISOWeekDate, Time, Weekday};

use crate::value::{Fallible, Fault, Heap, Value, class, raise};

/// In microseconds, as are all spans and offsets here.
pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

pub(crate) const FIRST_DATE: Date = Date::constant(1, 1, 1);
pub(crate) const LAST_TIME: Time = Time::constant(23, 59, 59, 999_999_000);
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

pub(crate) const DAY_NAMES: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
pub(crate) const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub(crate) fn abbreviate(name: &str) -> &str {
    name.get(..3).unwrap_or(name)
}

fn check_field(name: &str, value: i64, least: i64, most: i64) -> Fallible<()> {
    if i32::try_from(value).is_err() {
        raise!(OVERFLOW_ERROR, "{name} {value} is too large");
    }
    if value < least || value > most {
        raise!(VALUE_ERROR, "{name} must be in {least}..{most}");
    }
    Ok(())
}

pub(crate) fn date(year: i64, month: i64, day: i64) -> Fallible<Date> {
    check_field("year", year, 1, 9999)?;
    check_field("month", month, 1, 12)?;
    match i8::try_from(day).map(|day| Date::new(year as i16, month as i8, day)) {
        Ok(Ok(date)) => Ok(date),
        _ => raise!(VALUE_ERROR, "day is out of range for month"),
    }
}

pub(crate) fn time(hour: i64, minute: i64, second: i64, microsecond: i64) -> Fallible<Time> {
    check_field("hour", hour, 0, 23)?;
    check_field("minute", minute, 0, 59)?;
    check_field("second", second, 0, 59)?;
    check_field("microsecond", microsecond, 0, SECOND - 1)?;
    Time::new(hour as i8, minute as i8, second as i8, microsecond as i32 * 1000)
        .map_err(|_| Fault::internal("a checked time is out of range"))
}

/// `day` counts from 1 for Monday.
pub(crate) fn iso_week_date(year: i64, week: i64, day: i64) -> Fallible<Date> {
    check_field("year", year, 1, 9999)?;
    check_field("week", week, 1, 53)?;
    check_field("weekday", day, 1, 7)?;
    let weekday = Weekday::Monday.wrapping_add(day - 1);
    match ISOWeekDate::new(year as i16, week as i8, weekday) {
        Ok(week_date) => Ok(week_date.date()),
        Err(_) => raise!(VALUE_ERROR, "{year} has no day {day} of week {week}"),
    }
}

/// From 0 for Monday.
pub(crate) fn weekday(date: Date) -> i64 {
    date.weekday().to_monday_zero_offset().into()
}

/// From 1 for the first day of year 1.
pub(crate) fn ordinal(date: Date) -> i64 {
    date.duration_since(FIRST_DATE).as_hours() / 24 + 1
}

pub(crate) fn from_ordinal(ordinal: i64) -> Fallible<Date> {
    let since_first = (i128::from(ordinal) - 1) * i128::from(DAY);
    match add(FIRST_DATE.into(), since_first) {
        Ok(moved) => Ok(moved.date()),
        Err(_) => raise!(VALUE_ERROR, "day number {ordinal} is outside the years 1 to 9999"),
    }
}

pub(crate) fn microsecond(time: Time) -> i64 {
    i64::from(time.subsec_nanosecond() / 1000)
}

pub(crate) fn since_epoch(civil: DateTime) -> i64 {
    civil.duration_since(EPOCH).as_micros() as i64
}

pub(crate) fn from_epoch(microseconds: i128) -> Fallible<DateTime> {
    match add(EPOCH, microseconds) {
        Ok(civil) => Ok(civil),
        Err(_) => raise!(VALUE_ERROR, "the timestamp, in seconds, is outside the years 1 to 9999"),
    }
}

pub(crate) fn add(civil: DateTime, microseconds: i128) -> Fallible<DateTime> {
    if let Ok(microseconds) = i64::try_from(microseconds)
        && let Ok(moved) = civil.checked_add(SignedDuration::from_micros(microseconds))
        && moved.year() >= 1
    {
        return Ok(moved);
    }
    raise!(OVERFLOW_ERROR, "date value out of range")
}

pub(crate) fn now(heap: &Heap) -> Fallible<DateTime> {
    from_epoch(heap.now()?.as_micros() as i128)
}

/// The UTC time of a number of seconds since 1970, with any fraction dropped.
pub(crate) fn from_whole_timestamp(heap: &Heap, timestamp: Value) -> Fallible<DateTime> {
    from_epoch(seconds(heap, timestamp)?.floor() as i128 * i128::from(SECOND))
}

/// The same, to the nearest microsecond.
pub(crate) fn from_timestamp(heap: &Heap, timestamp: Value) -> Fallible<DateTime> {
    let seconds = seconds(heap, timestamp)?;
    let fraction = (seconds.fract() * 1e6).round_ties_even();
    from_epoch(seconds as i128 * i128::from(SECOND) + fraction as i128)
}

fn seconds(heap: &Heap, timestamp: Value) -> Fallible<f64> {
    if let Value::Native(_) = timestamp {
        return Err(heap.mismatch(timestamp, "an int or a float"));
    }
    let seconds = heap.float(timestamp)?;
    if seconds.is_nan() {
        raise!(VALUE_ERROR, "a timestamp cannot be nan");
    }
    // CPython passes on the C library's failure when the year overflows an `int`.
    if seconds.abs() > 6.7768e16 {
        let is_huge = seconds.abs() >= i64::MAX as f64;
        let class = if is_huge { &class::OVERFLOW_ERROR } else { &class::OS_ERROR };
        return Err(Fault::new(class, "the timestamp, in seconds, is far out of range"));
    }
    Ok(seconds)
}
