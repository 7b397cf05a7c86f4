//! What the class `datetime` offers, besides what it inherits from `date`.

use jiff::civil::Date as CivilDate;

use super::civil::{self, SECOND};
use super::date_time::{DATETIME, DateTime, struct_time};
use super::delta::{self, Delta};
use super::iso::{self, Precision};
use super::time::{self, Time};
use super::zone::{self, Zone};
use super::{date, strptime};
use crate::library::{ClassEntry, Constant};
use crate::value::{Arguments, Builtin, Fallible, Heap, Value, raise};

pub(super) const ENTRY: ClassEntry = ClassEntry {
    constructor: Some(&CONSTRUCTOR),
    methods: METHODS,
    functions: FUNCTIONS,
    constants: &[
        ("min", Constant::Computed(&MIN)),
        ("max", Constant::Computed(&MAX)),
        ("resolution", Constant::Computed(&delta::MICROSECOND)),
    ],
    attributes: time::ATTRIBUTES,
    ..ClassEntry::of(&DATETIME)
};

static CONSTRUCTOR: Builtin = Builtin::native(
    "datetime",
    &[
        "year",
        "month",
        "day",
        "hour?",
        "minute?",
        "second?",
        "microsecond?",
        "tzinfo?",
        "*",
        "fold?",
    ],
    |heap, arguments| with_fields(heap, &DateTime::naive(civil::FIRST_DATE.into()), arguments, 0),
);

static MIN: Builtin = Builtin::native("min", &[], |heap, _| midnight(heap, civil::FIRST_DATE));
static MAX: Builtin = Builtin::native("max", &[], |heap, _| {
    heap.new_native(DateTime::naive(CivilDate::MAX.to_datetime(civil::LAST_TIME)))
});

const METHODS: &[Builtin] = &[
    Builtin::native(
        "replace",
        &[
            "self",
            "year?",
            "month?",
            "day?",
            "hour?",
            "minute?",
            "second?",
            "microsecond?",
            "tzinfo?",
            "*",
            "fold?",
        ],
        |heap, arguments| with_fields(heap, &receiver(heap, arguments)?, arguments, 1),
    ),
    Builtin::native("date", &["self"], |heap, arguments| {
        date::new(heap, receiver(heap, arguments)?.wall.civil.date())
    }),
    Builtin::native("time", &["self"], |heap, arguments| {
        heap.new_native(Time { zone: None, ..receiver(heap, arguments)?.time() })
    }),
    Builtin::native("timetz", &["self"], |heap, arguments| {
        heap.new_native(receiver(heap, arguments)?.time())
    }),
    Builtin::native("isoformat", &["self", "sep?", "timespec?"], isoformat),
    Builtin::native("astimezone", &["self", "tz?"], as_time_zone),
    Builtin::native("timestamp", &["self"], timestamp),
    Builtin::native("utcoffset", &["self"], |heap, arguments| {
        zone::optional_delta(heap, receiver(heap, arguments)?.offset())
    }),
    Builtin::native("dst", &["self"], |heap, arguments| {
        zone::optional_delta(heap, receiver(heap, arguments)?.saving())
    }),
    Builtin::native("tzname", &["self"], |heap, arguments| {
        zone::optional_text(heap, receiver(heap, arguments)?.zone_name())
    }),
    Builtin::native("utctimetuple", &["self"], |heap, arguments| {
        struct_time(heap, receiver(heap, arguments)?.to_utc()?, 0)
    }),
];

const FUNCTIONS: &[Builtin] = &[
    Builtin::native("now", &["tz?"], now),
    Builtin::native("utcnow", &[], now),
    Builtin::native("today", &[], now),
    Builtin::native("fromtimestamp", &["timestamp", "tz?"], from_timestamp),
    Builtin::native("utcfromtimestamp", &["timestamp"], from_timestamp),
    Builtin::native("fromisoformat", &["date_string"], |heap, arguments| {
        let text = heap.str(arguments.get(0))?;
        heap.scan(text.len())?;
        heap.new_native(iso::parse_date_time(text)?)
    }),
    Builtin::native("strptime", &["date_string", "format"], |heap, arguments| {
        let text = heap.text(arguments.get(0))?;
        let parsed = strptime::parse(heap, &text, heap.str(arguments.get(1))?)?;
        heap.new_native(DateTime { zone: parsed.zone()?, ..DateTime::naive(parsed.civil()?) })
    }),
    Builtin::native("combine", &["date", "time", "tzinfo?"], combine),
    Builtin::native("fromordinal", &["ordinal"], |heap, arguments| {
        midnight(heap, civil::from_ordinal(heap.int(arguments.get(0))?)?)
    }),
    Builtin::native("fromisocalendar", &["year", "week", "day"], |heap, arguments| {
        midnight(heap, date::from_iso_calendar(heap, arguments)?)
    }),
];

fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<DateTime> {
    DateTime::of(heap, arguments.get(0))
}

fn midnight(heap: &mut Heap, date: CivilDate) -> Fallible<Value> {
    heap.new_native(DateTime::naive(date.into()))
}

/// `base` with the fields that are given from position `first` on.
fn with_fields(
    heap: &mut Heap,
    base: &DateTime,
    arguments: Arguments<'_>,
    first: usize,
) -> Fallible<Value> {
    let date = date::with_fields(heap, base.wall.civil.date(), arguments, first)?;
    let time = base.time().with_fields(heap, arguments, first + 3)?;
    heap.new_native(DateTime::combine(date, time))
}

fn now(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let zone = Zone::optional(heap, arguments.get(0))?;
    heap.new_native(DateTime::from_utc(civil::now(heap)?, zone)?)
}

fn from_timestamp(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let zone = Zone::optional(heap, arguments.get(1))?;
    let utc = civil::from_timestamp(heap, arguments.get(0))?;
    heap.new_native(DateTime::from_utc(utc, zone)?)
}

fn combine(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let date = date::of(heap, arguments.get(0))?;
    let mut time = Time::of(heap, arguments.get(1))?;
    if let Some(zone) = arguments.given(2) {
        time.zone = Zone::optional(heap, zone)?;
    }
    heap.new_native(DateTime::combine(date, time))
}

fn isoformat(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let separator = match arguments.given(1) {
        Some(separator) => heap.str(separator)?,
        None => "T",
    };
    let Ok(separator) = separator.parse() else {
        raise!(TYPE_ERROR, "isoformat's sep must be one character");
    };
    let precision = Precision::of(heap, arguments.given(2))?;
    heap.new_string(receiver(heap, arguments)?.text(separator, precision))
}

/// The receiver, for a method that reads a naive time as local, for which CPython looks a day back.
fn instant(heap: &Heap, arguments: Arguments<'_>) -> Fallible<DateTime> {
    let time = receiver(heap, arguments)?;
    if time.zone.is_none() && time.wall.civil.date() == civil::FIRST_DATE {
        raise!(VALUE_ERROR, "a time on the first day of year 1 needs a tzinfo to be converted");
    }
    Ok(time)
}

fn as_time_zone(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let time = instant(heap, arguments)?;
    let zone = match Zone::optional(heap, arguments.get(1))? {
        Some(zone) => zone,
        None => Zone::fixed(0, Some("UTC".to_owned()))?,
    };
    if time.zone.as_ref().is_some_and(|own| own.is_same(&zone)) {
        return Ok(arguments.get(0));
    }
    heap.new_native(DateTime::from_utc(time.to_utc()?, Some(zone))?)
}

fn timestamp(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let time = instant(heap, arguments)?;
    let since_epoch = time.since_epoch();
    if time.zone.is_some() {
        return Delta(since_epoch.into()).total_seconds();
    }
    // CPython rounds a naive time's fraction before it adds the seconds.
    let fraction = since_epoch.rem_euclid(SECOND) as f64 / 1e6;
    Ok(Value::Float(since_epoch.div_euclid(SECOND) as f64 + fraction))
}
