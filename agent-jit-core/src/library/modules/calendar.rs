//! `calendar`. Weeks start on Monday.

use jiff::civil::Date;

use super::datetime::civil::{self, DAY_NAMES, MONTH_NAMES, abbreviate};
use super::time;
use crate::library::{ClassEntry, Constant, Module};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Value, class, raise};

static ILLEGAL_MONTH: Class = Class::new("IllegalMonthError").extends(&class::VALUE_ERROR);

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("isleap", &["year"], |heap, arguments| {
            Ok(date(heap.int(arguments.get(0))?, 1, 1)?.in_leap_year().into())
        }),
        Builtin::native("leapdays", &["y1", "y2"], leap_days),
        Builtin::native("weekday", &["year", "month", "day"], |heap, arguments| {
            let field = |position| heap.int(arguments.get(position));
            Ok(Value::Int(civil::weekday(date(field(0)?, field(1)?, field(2)?)?)))
        }),
        Builtin::native("monthrange", &["year", "month"], |heap, arguments| {
            let (weekday, days) = month_range(heap, arguments)?;
            heap.new_tuple(vec![Value::Int(weekday), Value::Int(days)])
        }),
        Builtin::native("monthcalendar", &["year", "month"], month_calendar),
        Builtin::native("timegm", &["tuple"], timegm),
    ],
    classes: &[ClassEntry::of(&ILLEGAL_MONTH)],
    constants: &[
        ("day_name", Constant::Computed(&DAY_NAME)),
        ("day_abbr", Constant::Computed(&DAY_ABBR)),
        ("month_name", Constant::Computed(&MONTH_NAME)),
        ("month_abbr", Constant::Computed(&MONTH_ABBR)),
        ("MONDAY", Constant::Int(0)),
        ("TUESDAY", Constant::Int(1)),
        ("WEDNESDAY", Constant::Int(2)),
        ("THURSDAY", Constant::Int(3)),
        ("FRIDAY", Constant::Int(4)),
        ("SATURDAY", Constant::Int(5)),
        ("SUNDAY", Constant::Int(6)),
    ],
    ..Module::named("calendar")
};

static DAY_NAME: Builtin = Builtin::native("day_name", &[], |heap, _| list(heap, DAY_NAMES));
static DAY_ABBR: Builtin =
    Builtin::native("day_abbr", &[], |heap, _| list(heap, DAY_NAMES.map(abbreviate)));
static MONTH_NAME: Builtin =
    Builtin::native("month_name", &[], |heap, _| list(heap, [""].into_iter().chain(MONTH_NAMES)));
static MONTH_ABBR: Builtin = Builtin::native("month_abbr", &[], |heap, _| {
    list(heap, [""].into_iter().chain(MONTH_NAMES.map(abbreviate)))
});

fn list(heap: &mut Heap, names: impl IntoIterator<Item = &'static str>) -> Fallible<Value> {
    let items = names.into_iter().map(|name| heap.new_str(name)).collect::<Fallible<_>>()?;
    heap.new_list(items)
}

/// A date with the same weekday. Any year will do, since the calendar repeats every 400.
fn date(year: i64, month: i64, day: i64) -> Fallible<Date> {
    civil::date(2000 + year.rem_euclid(400), month, day)
}

fn leap_days(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let before = |year: i64| {
        let last = year.saturating_sub(1);
        last.div_euclid(4) - last.div_euclid(100) + last.div_euclid(400)
    };
    Ok(Value::Int(before(heap.int(arguments.get(1))?) - before(heap.int(arguments.get(0))?)))
}

/// The month's first weekday and its length.
fn month_range(heap: &Heap, arguments: Arguments<'_>) -> Fallible<(i64, i64)> {
    let month = heap.int(arguments.get(1))?;
    if !(1..=12).contains(&month) {
        return Err(Fault::new(&ILLEGAL_MONTH, format!("month must be in 1..12, not {month}")));
    }
    let first = date(heap.int(arguments.get(0))?, month, 1)?;
    Ok((civil::weekday(first), first.days_in_month().into()))
}

fn month_calendar(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (weekday, length) = month_range(heap, arguments)?;
    let mut weeks = Vec::new();
    for monday in (1 - weekday..=length).step_by(7) {
        let days = (monday..monday + 7).map(|day| if day > length { 0 } else { day.max(0) });
        weeks.push(heap.new_list(days.map(Value::Int).collect())?);
    }
    heap.new_list(weeks)
}

fn timegm(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = heap.items(arguments.get(0))?;
    let Some(fields) = items.first_chunk() else {
        raise!(VALUE_ERROR, "timegm needs a year, month, day, hour, minute and second");
    };
    let seconds = time::seconds_since_epoch(heap, fields)?;
    heap.new_integer(seconds.into())
}
