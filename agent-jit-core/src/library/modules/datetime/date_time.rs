//! The objects of `datetime`, and their operators.

use std::cmp::Ordering;

use jiff::civil::{Date as CivilDate, DateTime as Civil};

use super::iso::{self, Precision};
use super::strftime::{self, Fields};
use super::time::Time;
use super::zone::{Wall, Zone};
use super::{argument, civil, date, delta};
use crate::operator::Binary;
use crate::value::{Class, Fallible, Heap, Native, Value, raise};

pub(super) static DATETIME: Class = Class::new("datetime").extends(&date::DATE);

#[derive(Debug, Clone)]
pub(crate) struct DateTime {
    pub(super) wall: Wall,
    pub(super) zone: Option<Zone>,
}

impl DateTime {
    pub(super) fn of(heap: &Heap, value: Value) -> Fallible<Self> {
        argument(heap, value, "a datetime")
    }

    pub(super) fn naive(civil: Civil) -> Self {
        Self { wall: Wall { civil, fold: false }, zone: None }
    }

    pub(super) fn combine(date: CivilDate, time: Time) -> Self {
        Self {
            wall: Wall { civil: date.to_datetime(time.civil), fold: time.fold },
            zone: time.zone,
        }
    }

    /// What the zone's clocks show at this time in UTC.
    pub(super) fn from_utc(utc: Civil, zone: Option<Zone>) -> Fallible<Self> {
        match zone {
            Some(zone) => Ok(Self { wall: zone.wall_at(utc)?, zone: Some(zone) }),
            None => Ok(Self::naive(utc)),
        }
    }

    pub(super) fn to_utc(&self) -> Fallible<Civil> {
        civil::add(self.wall.civil, (-self.offset().unwrap_or(0)).into())
    }

    pub(super) fn time(&self) -> Time {
        Time { civil: self.wall.civil.time(), zone: self.zone.clone(), fold: self.wall.fold }
    }

    pub(super) fn offset(&self) -> Option<i64> {
        self.offset_with(self.wall.fold)
    }

    fn offset_with(&self, fold: bool) -> Option<i64> {
        self.zone.as_ref()?.offset(Some(Wall { fold, ..self.wall }))
    }

    pub(super) fn saving(&self) -> Option<i64> {
        self.zone.as_ref()?.saving(Some(self.wall))
    }

    pub(super) fn zone_name(&self) -> Option<String> {
        self.zone.as_ref()?.name(Some(self.wall))
    }

    pub(super) fn since_epoch(&self) -> i64 {
        civil::since_epoch(self.wall.civil) - self.offset().unwrap_or(0)
    }

    pub(super) fn fields(&self) -> Fields {
        Fields::new(self.wall.civil, self.offset(), self.zone_name())
    }

    pub(super) fn text(&self, separator: char, precision: Precision) -> String {
        let time = iso::time_text(self.wall.civil.time(), precision, self.offset());
        format!("{}{separator}{time}", self.wall.civil.date())
    }

    pub(super) fn time_tuple(&self, heap: &mut Heap) -> Fallible<Value> {
        let is_dst = self.saving().map_or(-1, |saving| i64::from(saving != 0));
        struct_time(heap, self.wall.civil, is_dst)
    }

    /// Whether Python compares and subtracts the two by their wall clocks alone.
    fn shares_zone_with(&self, other: &Self) -> bool {
        match (&self.zone, &other.zone) {
            (Some(zone), Some(other)) => zone.is_same(other),
            (zone, other) => zone.is_none() && other.is_none(),
        }
    }

    /// `self - start`. `verb` says what needed it.
    fn since(&self, start: &Self, verb: &str) -> Fallible<i128> {
        if self.shares_zone_with(start) {
            return Ok(self.wall.civil.duration_since(start.wall.civil).as_micros());
        }
        if self.zone.is_none() || start.zone.is_none() {
            raise!(TYPE_ERROR, "can't {verb} offset-naive and offset-aware datetimes");
        }
        Ok((self.since_epoch() - start.since_epoch()).into())
    }

    /// Whether it was skipped or repeated when the clocks changed.
    fn is_ambiguous(&self) -> bool {
        self.offset_with(false) != self.offset_with(true)
    }
}

/// A `time.struct_time`.
pub(crate) fn struct_time(heap: &mut Heap, civil: Civil, is_dst: i64) -> Fallible<Value> {
    let fields = [
        ("tm_year", civil.year().into()),
        ("tm_mon", civil.month().into()),
        ("tm_mday", civil.day().into()),
        ("tm_hour", civil.hour().into()),
        ("tm_min", civil.minute().into()),
        ("tm_sec", civil.second().into()),
        ("tm_wday", civil::weekday(civil.date())),
        ("tm_yday", civil.day_of_year().into()),
        ("tm_isdst", is_dst),
    ];
    heap.new_named_tuple("time.struct_time", &fields.map(|(name, field)| (name, Value::Int(field))))
}

impl Native for DateTime {
    fn class(&self) -> &'static Class {
        &DATETIME
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        let civil = self.wall.civil;
        let time = self.time();
        Ok(format!(
            "datetime.datetime({}, {}, {}, {}{}{})",
            civil.year(),
            civil.month(),
            civil.day(),
            time.numbers_text(),
            time.fold_keyword(),
            time.zone_keyword(heap)?,
        ))
    }

    fn str(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.text(' ', Precision::Auto))
    }

    fn format(&self, heap: &mut Heap, spec: &str) -> Fallible<String> {
        strftime::format(heap, &self.fields(), spec)
    }

    fn json_text(&self) -> Option<String> {
        Some(self.text('T', Precision::Auto))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        let Some(other) = heap.native::<Self>(other)? else { return Ok(None) };
        // An ambiguous time equals none in another zone, so that its hash can ignore `fold`.
        let is_comparable = self.shares_zone_with(other)
            || (self.zone.is_some() == other.zone.is_some()
                && !self.is_ambiguous()
                && !other.is_ambiguous());
        Ok(Some(is_comparable && self.since(other, "compare")? == 0))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        let offset = self.offset_with(false).unwrap_or(0);
        Ok(Some(heap.hash_of(civil::since_epoch(self.wall.civil) - offset)))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        let Some(other) = heap.native::<Self>(other)? else { return Ok(None) };
        Ok(Some(self.since(other, "compare")?.cmp(&0)))
    }

    fn binary(
        &self,
        heap: &mut Heap,
        operator: Binary,
        left: Value,
        right: Value,
    ) -> Fallible<Option<Value>> {
        if let Some((delta, sign)) = delta::shift(heap, operator, left, right)? {
            let wall = Wall { civil: civil::add(self.wall.civil, sign * delta.0)?, fold: false };
            return heap.new_native(Self { wall, zone: self.zone.clone() }).map(Some);
        }
        match (heap.native::<Self>(left)?, heap.native::<Self>(right)?) {
            (Some(end), Some(start)) if operator == Binary::Subtract => {
                let span = end.since(start, "subtract")?;
                delta::new(heap, span).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        match date::attribute(self.wall.civil.date(), name) {
            Some(field) => Ok(Some(field)),
            None => self.time().attribute(heap, name),
        }
    }
}
