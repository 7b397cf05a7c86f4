//! `time`. Local time is UTC. Every clock is the run's, which moves on after an effect or a sleep.

use std::time::Duration;

use jiff::civil::DateTime;

use super::datetime::civil::{self, SECOND};
use super::datetime::strftime::{self, Fields};
use super::datetime::{strptime, struct_time};
use crate::library::{Constant, Module};
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Need, Value, class, raise};

/// The format of `ctime` and `asctime`.
const CTIME: &str = "%c";

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("time", &[], seconds),
        Builtin::native("monotonic", &[], seconds),
        Builtin::native("perf_counter", &[], seconds),
        Builtin::native("time_ns", &[], nanoseconds),
        Builtin::native("monotonic_ns", &[], nanoseconds),
        Builtin::native("perf_counter_ns", &[], nanoseconds),
        Builtin::native("sleep", &["seconds"], sleep).sleeps(),
        Builtin::native("gmtime", &["seconds?"], gmtime),
        Builtin::native("localtime", &["seconds?"], gmtime),
        Builtin::native("mktime", &["t"], mktime),
        Builtin::native("strftime", &["format", "t?"], |heap, arguments| {
            let format = heap.text(arguments.get(0))?;
            format_tuple(heap, arguments.given(1), &format)
        }),
        Builtin::native("asctime", &["t?"], |heap, arguments| {
            format_tuple(heap, arguments.given(0), CTIME)
        }),
        Builtin::native("ctime", &["seconds?"], |heap, arguments| {
            let tuple = gmtime(heap, arguments)?;
            format_tuple(heap, Some(tuple), CTIME)
        }),
        Builtin::native("strptime", &["string", "format?"], parse),
    ],
    constants: &[("timezone", Constant::Int(0))],
    ..Module::named("time")
};

fn seconds(heap: &mut Heap, _: Arguments<'_>) -> Fallible<Value> {
    Ok(Value::Float(heap.now()?.as_secs_f64()))
}

fn nanoseconds(heap: &mut Heap, _: Arguments<'_>) -> Fallible<Value> {
    heap.new_integer(heap.now()?.as_nanos().into())
}

fn sleep(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let seconds = heap.float(arguments.get(0))?;
    if seconds.is_nan() || seconds < 0.0 {
        raise!(VALUE_ERROR, "sleep length must be non-negative");
    }
    match Duration::try_from_secs_f64(seconds) {
        Ok(length) => Err(Fault::Needs(Need::Sleep(length))),
        Err(_) => raise!(OVERFLOW_ERROR, "sleep length is too large"),
    }
}

fn gmtime(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let civil = match arguments.optional(0) {
        Some(timestamp) => within_range(civil::from_whole_timestamp(heap, timestamp))?,
        None => civil::now(heap)?,
    };
    struct_time(heap, civil, 0)
}

/// In CPython this module takes some times that `datetime` refuses, so `ValueError` would be wrong.
fn within_range<T>(result: Fallible<T>) -> Fallible<T> {
    match result {
        Err(Fault::Raised(exception)) if *exception.class == class::VALUE_ERROR => {
            Err(Fault::unsupported(exception.message))
        }
        other => other,
    }
}

fn tuple_fields(heap: &mut Heap, tuple: Value) -> Fallible<[Value; 9]> {
    if let Value::Tuple(id) = tuple
        && let Ok(fields) = heap.list(id)?.try_into()
    {
        return Ok(fields);
    }
    Err(heap.mismatch(tuple, "a struct_time or a tuple of 9 ints"))
}

/// From a year, month, day, hour, minute and second. The last four may be out of range.
pub(super) fn seconds_since_epoch(heap: &Heap, fields: &[Value; 6]) -> Fallible<i128> {
    let [year, month, day, hour, minute, second] = fields.map(|field| heap.int(field));
    let month_start = civil::since_epoch(civil::date(year?, month?, 1)?.into()) / SECOND;
    let hours = (i128::from(day?) - 1) * 24 + i128::from(hour?);
    Ok(i128::from(month_start) + (hours * 60 + i128::from(minute?)) * 60 + i128::from(second?))
}

fn mktime(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let [fields @ .., _, _, is_dst] = tuple_fields(heap, arguments.get(0))?;
    if heap.int(is_dst)? > 0 {
        return Err(Fault::unsupported("local time is UTC, so mktime takes no daylight saving"));
    }
    Ok(Value::Float(within_range(seconds_since_epoch(heap, &fields))? as f64))
}

fn format_tuple(heap: &mut Heap, tuple: Option<Value>, format: &str) -> Fallible<Value> {
    let civil = match tuple {
        Some(tuple) => tuple_time(heap, tuple, format)?,
        None => civil::now(heap)?,
    };
    if format.contains("%f") {
        return Err(Fault::unsupported("only datetime's strftime has %f"));
    }
    let fields = Fields::new(civil, Some(0), Some("UTC".to_owned()));
    heap.new_string(strftime::format(heap, &fields, format)?)
}

fn tuple_time(heap: &mut Heap, tuple: Value, format: &str) -> Fallible<DateTime> {
    let fields = tuple_fields(heap, tuple)?.map(|field| heap.int(field));
    let [year, month, day, hour, minute, second, weekday, _, is_dst] = fields;
    let date = within_range(civil::date(year?, month?, day?))?;
    if weekday? != civil::weekday(date) {
        return Err(Fault::unsupported("the tuple's weekday is not that of its date"));
    }
    // What the C library gives for these depends on fields that a tuple does not show.
    if format.contains("%Z") || (is_dst? != 0 && format.contains("%z")) {
        return Err(Fault::unsupported("use datetime's strftime for %z and %Z"));
    }
    Ok(date.to_datetime(within_range(civil::time(hour?, minute?, second?, 0))?))
}

fn parse(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let format = match arguments.given(1) {
        Some(format) => heap.str(format)?,
        None => CTIME,
    };
    let text = heap.text(arguments.get(0))?;
    // CPython counts the day of the year from the ISO year, which may not be the date's.
    if format.contains("%G") {
        return Err(Fault::unsupported("use datetime's strptime for %G"));
    }
    let parsed = strptime::parse(heap, &text, format)?;
    let civil = parsed.civil()?;
    if parsed.weekday().is_some_and(|weekday| weekday != civil::weekday(civil.date())) {
        return Err(Fault::unsupported("the text's weekday is not that of its date"));
    }
    let is_dst = if parsed.zone_name().is_some() { 0 } else { -1 };
    struct_time(heap, civil, is_dst)
}
