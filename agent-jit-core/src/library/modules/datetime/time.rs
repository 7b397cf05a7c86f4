//! `time`: a time of day.

use std::cmp::Ordering;

use jiff::civil::{Date as CivilDate, Time as CivilTime};

use super::iso::{self, Precision};
use super::strftime::{self, Fields};
use super::zone::{self, Zone};
use super::{argument, civil, delta, int_or};
use crate::library::{ClassEntry, Constant};
use crate::value::{Arguments, Builtin, Class, Fallible, Heap, Native, Value, raise};

static TIME: Class = Class::new("time");

pub(super) const ENTRY: ClassEntry = ClassEntry {
    constructor: Some(&Builtin::native(
        "time",
        &["hour?", "minute?", "second?", "microsecond?", "tzinfo?", "*", "fold?"],
        |heap, arguments| heap.new_native(Time::default().with_fields(heap, arguments, 0)?),
    )),
    methods: &[
        Builtin::native(
            "replace",
            &["self", "hour?", "minute?", "second?", "microsecond?", "tzinfo?", "*", "fold?"],
            |heap, arguments| {
                heap.new_native(Time::of(heap, arguments.get(0))?.with_fields(heap, arguments, 1)?)
            },
        ),
        Builtin::native("isoformat", &["self", "timespec?"], |heap, arguments| {
            let precision = Precision::of(heap, arguments.given(1))?;
            heap.new_string(Time::of(heap, arguments.get(0))?.text(precision))
        }),
        Builtin::native("strftime", &["self", "format"], |heap, arguments| {
            let format = heap.text(arguments.get(1))?;
            let text = Time::of(heap, arguments.get(0))?.format(heap, &format)?;
            heap.new_string(text)
        }),
        Builtin::native("utcoffset", &["self"], |heap, arguments| {
            zone::optional_delta(heap, Time::of(heap, arguments.get(0))?.offset())
        }),
        Builtin::native("dst", &["self"], |heap, arguments| {
            let zone = Time::of(heap, arguments.get(0))?.zone;
            zone::optional_delta(heap, zone.and_then(|zone| zone.saving(None)))
        }),
        Builtin::native("tzname", &["self"], |heap, arguments| {
            zone::optional_text(heap, Time::of(heap, arguments.get(0))?.zone_name())
        }),
    ],
    functions: &[Builtin::native("fromisoformat", &["time_string"], |heap, arguments| {
        let text = heap.str(arguments.get(0))?;
        heap.scan(text.len())?;
        heap.new_native(iso::parse_time(text)?)
    })],
    constants: &[
        ("min", Constant::Computed(&MIN)),
        ("max", Constant::Computed(&MAX)),
        ("resolution", Constant::Computed(&delta::MICROSECOND)),
    ],
    attributes: ATTRIBUTES,
    ..ClassEntry::of(&TIME)
};

pub(super) const ATTRIBUTES: &[&str] =
    &["hour", "minute", "second", "microsecond", "tzinfo", "fold"];

static MIN: Builtin = Builtin::native("min", &[], |heap, _| heap.new_native(Time::default()));
static MAX: Builtin = Builtin::native("max", &[], |heap, _| {
    heap.new_native(Time { civil: civil::LAST_TIME, ..Time::default() })
});

#[derive(Debug, Clone, Default)]
pub(super) struct Time {
    pub(super) civil: CivilTime,
    pub(super) zone: Option<Zone>,
    pub(super) fold: bool,
}

impl Time {
    pub(super) fn of(heap: &Heap, value: Value) -> Fallible<Self> {
        argument(heap, value, "a time")
    }

    /// This time with the fields, from `hour` to `fold`, that are given from position `first` on.
    pub(super) fn with_fields(
        self,
        heap: &Heap,
        arguments: Arguments<'_>,
        first: usize,
    ) -> Fallible<Self> {
        let civil = civil::time(
            int_or(heap, arguments, first, self.civil.hour())?,
            int_or(heap, arguments, first + 1, self.civil.minute())?,
            int_or(heap, arguments, first + 2, self.civil.second())?,
            int_or(heap, arguments, first + 3, civil::microsecond(self.civil))?,
        )?;
        let zone = match arguments.given(first + 4) {
            Some(zone) => Zone::optional(heap, zone)?,
            None => self.zone,
        };
        match int_or(heap, arguments, first + 5, self.fold)? {
            fold @ (0 | 1) => Ok(Self { civil, zone, fold: fold == 1 }),
            _ => raise!(VALUE_ERROR, "fold must be either 0 or 1"),
        }
    }

    fn offset(&self) -> Option<i64> {
        self.zone.as_ref()?.offset(None)
    }

    fn zone_name(&self) -> Option<String> {
        self.zone.as_ref()?.name(None)
    }

    /// Microseconds since midnight in UTC, which may be more than a day or less than none.
    fn position(&self) -> i128 {
        let since_midnight = self.civil.duration_since(CivilTime::midnight()).as_micros();
        since_midnight - i128::from(self.offset().unwrap_or(0))
    }

    fn text(&self, precision: Precision) -> String {
        iso::time_text(self.civil, precision, self.offset())
    }

    /// The numbers in its `repr`.
    pub(super) fn numbers_text(&self) -> String {
        let mut text = format!("{}, {}", self.civil.hour(), self.civil.minute());
        let microsecond = civil::microsecond(self.civil);
        if self.civil.second() != 0 || microsecond != 0 {
            text += &format!(", {}", self.civil.second());
        }
        if microsecond != 0 {
            text += &format!(", {microsecond}");
        }
        text
    }

    pub(super) fn zone_keyword(&self, heap: &mut Heap) -> Fallible<String> {
        match &self.zone {
            Some(zone) => Ok(format!(", tzinfo={}", zone.repr(heap)?)),
            None => Ok(String::new()),
        }
    }

    pub(super) fn fold_keyword(&self) -> &'static str {
        if self.fold { ", fold=1" } else { "" }
    }
}

impl Native for Time {
    fn class(&self) -> &'static Class {
        &TIME
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        let zone = self.zone_keyword(heap)?;
        Ok(format!("datetime.time({}{zone}{})", self.numbers_text(), self.fold_keyword()))
    }

    fn str(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.text(Precision::Auto))
    }

    fn format(&self, heap: &mut Heap, spec: &str) -> Fallible<String> {
        let civil = CivilDate::constant(1900, 1, 1).to_datetime(self.civil);
        let fields = Fields::new(civil, self.offset(), self.zone_name());
        strftime::format(heap, &fields, spec)
    }

    fn json_text(&self) -> Option<String> {
        Some(self.text(Precision::Auto))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        let Some(other) = heap.native::<Self>(other)? else { return Ok(None) };
        let is_comparable = self.offset().is_some() == other.offset().is_some();
        Ok(Some(is_comparable && self.position() == other.position()))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(heap.hash_of(self.position())))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        let Some(other) = heap.native::<Self>(other)? else { return Ok(None) };
        if self.offset().is_some() != other.offset().is_some() {
            raise!(TYPE_ERROR, "can't compare offset-naive and offset-aware times");
        }
        Ok(Some(self.position().cmp(&other.position())))
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        Ok(Some(match name {
            "hour" => Value::Int(self.civil.hour().into()),
            "minute" => Value::Int(self.civil.minute().into()),
            "second" => Value::Int(self.civil.second().into()),
            "microsecond" => Value::Int(civil::microsecond(self.civil)),
            "tzinfo" => zone::optional_zone(heap, self.zone.as_ref())?,
            "fold" => Value::Int(self.fold.into()),
            _ => return Ok(None),
        }))
    }
}
