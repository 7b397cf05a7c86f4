//! `date`, and the methods that `datetime` inherits from it.

use std::cmp::Ordering;

use jiff::civil::Date as CivilDate;

use super::civil::{self, DAY};
use super::{DateTime, argument, delta, int_or, iso, strftime};
use crate::library::{ClassEntry, Constant};
use crate::operator::Binary;
use crate::value::{Arguments, Builtin, Class, Fallible, Heap, Native, Value};

pub(super) static DATE: Class = Class::new("date");

pub(super) const ENTRY: ClassEntry = ClassEntry {
    constructor: Some(&Builtin::native("date", &["year", "month", "day"], |heap, arguments| {
        new(heap, with_fields(heap, civil::FIRST_DATE, arguments, 0)?)
    })),
    methods: &[
        Builtin::native("replace", &["self", "year?", "month?", "day?"], |heap, arguments| {
            new(heap, with_fields(heap, of(heap, arguments.get(0))?, arguments, 1)?)
        }),
        Builtin::native("isoformat", &["self"], |heap, arguments| {
            heap.new_string(of(heap, arguments.get(0))?.to_string())
        }),
        Builtin::native("strftime", &["self", "format"], |heap, arguments| {
            let time = as_date_time(heap, arguments.get(0))?;
            let text = strftime::format(heap, &time.fields(), heap.str(arguments.get(1))?)?;
            heap.new_string(text)
        }),
        Builtin::native("ctime", &["self"], |heap, arguments| {
            let time = as_date_time(heap, arguments.get(0))?;
            let start = strftime::format(heap, &time.fields(), "%a %b %e %T")?;
            heap.new_string(format!("{start} {:04}", time.wall.civil.year()))
        }),
        Builtin::native("timetuple", &["self"], |heap, arguments| {
            as_date_time(heap, arguments.get(0))?.time_tuple(heap)
        }),
        Builtin::native("weekday", &["self"], |heap, arguments| {
            Ok(Value::Int(civil::weekday(of(heap, arguments.get(0))?)))
        }),
        Builtin::native("isoweekday", &["self"], |heap, arguments| {
            Ok(Value::Int(civil::weekday(of(heap, arguments.get(0))?) + 1))
        }),
        Builtin::native("isocalendar", &["self"], iso_calendar),
        Builtin::native("toordinal", &["self"], |heap, arguments| {
            Ok(Value::Int(civil::ordinal(of(heap, arguments.get(0))?)))
        }),
    ],
    functions: &[
        Builtin::native("today", &[], |heap, _| new(heap, civil::now(heap)?.date())),
        Builtin::native("fromisoformat", &["date_string"], |heap, arguments| {
            new(heap, iso::parse_date(heap.str(arguments.get(0))?)?)
        }),
        Builtin::native("fromtimestamp", &["timestamp"], |heap, arguments| {
            new(heap, civil::from_whole_timestamp(heap, arguments.get(0))?.date())
        }),
        Builtin::native("fromordinal", &["ordinal"], |heap, arguments| {
            new(heap, civil::from_ordinal(heap.int(arguments.get(0))?)?)
        }),
        Builtin::native("fromisocalendar", &["year", "week", "day"], |heap, arguments| {
            new(heap, from_iso_calendar(heap, arguments)?)
        }),
    ],
    constants: &[
        ("min", Constant::Computed(&MIN)),
        ("max", Constant::Computed(&MAX)),
        ("resolution", Constant::Computed(&RESOLUTION)),
    ],
    attributes: &["year", "month", "day"],
    ..ClassEntry::of(&DATE)
};

static MIN: Builtin = Builtin::native("min", &[], |heap, _| new(heap, civil::FIRST_DATE));
static MAX: Builtin = Builtin::native("max", &[], |heap, _| new(heap, CivilDate::MAX));
static RESOLUTION: Builtin =
    Builtin::native("resolution", &[], |heap, _| delta::new(heap, DAY.into()));

#[derive(Debug, Clone, Copy)]
pub(crate) struct Date(CivilDate);

pub(super) fn new(heap: &mut Heap, date: CivilDate) -> Fallible<Value> {
    heap.new_native(Date(date))
}

/// The day of a `date` or of a `datetime`.
pub(super) fn of(heap: &Heap, value: Value) -> Fallible<CivilDate> {
    match heap.native::<DateTime>(value)? {
        Some(time) => Ok(time.wall.civil.date()),
        None => Ok(argument::<Date>(heap, value, "a date")?.0),
    }
}

fn as_date_time(heap: &Heap, value: Value) -> Fallible<DateTime> {
    match heap.native::<DateTime>(value)? {
        Some(time) => Ok(time.clone()),
        None => Ok(DateTime::naive(of(heap, value)?.into())),
    }
}

/// `base` with the year, month and day that are given from position `first` on.
pub(super) fn with_fields(
    heap: &Heap,
    base: CivilDate,
    arguments: Arguments<'_>,
    first: usize,
) -> Fallible<CivilDate> {
    civil::date(
        int_or(heap, arguments, first, base.year())?,
        int_or(heap, arguments, first + 1, base.month())?,
        int_or(heap, arguments, first + 2, base.day())?,
    )
}

pub(super) fn from_iso_calendar(heap: &Heap, arguments: Arguments<'_>) -> Fallible<CivilDate> {
    let field = |position| heap.int(arguments.get(position));
    civil::iso_week_date(field(0)?, field(1)?, field(2)?)
}

fn iso_calendar(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let date = of(heap, arguments.get(0))?;
    let week_date = date.iso_week_date();
    let fields = [
        ("year", Value::Int(week_date.year().into())),
        ("week", Value::Int(week_date.week().into())),
        ("weekday", Value::Int(civil::weekday(date) + 1)),
    ];
    heap.new_named_tuple("datetime.IsoCalendarDate", &fields)
}

pub(super) fn attribute(date: CivilDate, name: &str) -> Option<Value> {
    match name {
        "year" => Some(Value::Int(date.year().into())),
        "month" => Some(Value::Int(date.month().into())),
        "day" => Some(Value::Int(date.day().into())),
        _ => None,
    }
}

impl Native for Date {
    fn class(&self) -> &'static Class {
        &DATE
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Ok(format!("datetime.date({}, {}, {})", self.0.year(), self.0.month(), self.0.day()))
    }

    fn str(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.0.to_string())
    }

    fn format(&self, heap: &mut Heap, spec: &str) -> Fallible<String> {
        strftime::format(heap, &DateTime::naive(self.0.into()).fields(), spec)
    }

    fn json_text(&self) -> Option<String> {
        Some(self.0.to_string())
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(self.compare(heap, other)?.map(Ordering::is_eq))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(heap.hash_of(self.0)))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        Ok(heap.native::<Self>(other)?.map(|other| self.0.cmp(&other.0)))
    }

    fn binary(
        &self,
        heap: &mut Heap,
        operator: Binary,
        left: Value,
        right: Value,
    ) -> Fallible<Option<Value>> {
        if let Some((delta, sign)) = delta::shift(heap, operator, left, right)? {
            let whole_days = i128::from(delta.days()) * i128::from(DAY);
            return new(heap, civil::add(self.0.into(), sign * whole_days)?.date()).map(Some);
        }
        match (heap.native::<Self>(left)?, heap.native::<Self>(right)?) {
            (Some(end), Some(start)) if operator == Binary::Subtract => {
                let span = end.0.duration_since(start.0).as_micros();
                delta::new(heap, span).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn attribute(&self, _: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        Ok(attribute(self.0, name))
    }
}
