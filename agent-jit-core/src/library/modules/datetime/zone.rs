//! Time zones: `timezone`, and the objects of `ZoneInfo`.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime as Civil;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::civil::{self, DAY, HOUR, SECOND};
use super::delta::{self, Delta};
use super::{DateTime, argument, iso};
use crate::library::{ClassEntry, Constant};
use crate::ops;
use crate::value::{Arguments, Builtin, Class, Fallible, Heap, Native, Value, raise};

pub(super) static TZINFO: Class = Class::new("tzinfo");
static TIMEZONE: Class = Class::new("timezone").extends(&TZINFO);
pub(crate) static ZONE_INFO: Class = Class::new("ZoneInfo").extends(&TZINFO);

pub(super) static UTC: Builtin = Builtin::native("utc", &[], |heap, _| heap.new_native(Zone::Utc));

pub(super) const TIMEZONE_ENTRY: ClassEntry = ClassEntry {
    constructor: Some(&Builtin::native("timezone", &["offset", "name?"], construct)),
    methods: METHODS,
    constants: &[("utc", Constant::Computed(&UTC))],
    ..ClassEntry::of(&TIMEZONE)
};

pub(crate) const METHODS: &[Builtin] = &[
    Builtin::native("utcoffset", &["self", "dt"], |heap, arguments| {
        let (zone, wall) = zone_and_wall(heap, arguments)?;
        optional_delta(heap, zone.offset(wall))
    }),
    Builtin::native("dst", &["self", "dt"], |heap, arguments| {
        let (zone, wall) = zone_and_wall(heap, arguments)?;
        optional_delta(heap, zone.saving(wall))
    }),
    Builtin::native("tzname", &["self", "dt"], |heap, arguments| {
        let (zone, wall) = zone_and_wall(heap, arguments)?;
        optional_text(heap, zone.name(wall))
    }),
];

#[derive(Debug, Clone)]
pub(crate) enum Zone {
    /// The one object `timezone.utc`.
    Utc,
    Fixed(Arc<Fixed>),
    /// From the tz database. All with one name are one object.
    Named(TimeZone),
}

#[derive(Debug)]
pub(crate) struct Fixed {
    offset: i64,
    name: Option<String>,
}

/// What a zone's clocks show. `fold` picks the later of two instants at which they show it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wall {
    pub(crate) civil: Civil,
    pub(crate) fold: bool,
}

fn construct(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let offset = Delta::of(heap, arguments.get(0))?.0;
    let name = match arguments.given(1) {
        Some(name) => Some(heap.str(name)?.to_owned()),
        None => None,
    };
    heap.scan(name.as_ref().map_or(0, String::len))?;
    heap.new_native(Zone::fixed(offset, name)?)
}

fn zone_and_wall(heap: &Heap, arguments: Arguments<'_>) -> Fallible<(Zone, Option<Wall>)> {
    let zone = argument(heap, arguments.get(0), "a time zone")?;
    match arguments.optional(1) {
        Some(time) => Ok((zone, Some(DateTime::of(heap, time)?.wall))),
        None => Ok((zone, None)),
    }
}

pub(super) fn optional_delta(heap: &mut Heap, microseconds: Option<i64>) -> Fallible<Value> {
    microseconds.map_or(Ok(Value::None), |microseconds| delta::new(heap, microseconds.into()))
}

pub(super) fn optional_text(heap: &mut Heap, text: Option<String>) -> Fallible<Value> {
    text.map_or(Ok(Value::None), |text| heap.new_string(text))
}

pub(super) fn optional_zone(heap: &mut Heap, zone: Option<&Zone>) -> Fallible<Value> {
    zone.map_or(Ok(Value::None), |zone| heap.new_native(zone.clone()))
}

impl Zone {
    pub(crate) fn fixed(offset: i128, name: Option<String>) -> Fallible<Self> {
        if offset.abs() >= DAY.into() {
            raise!(VALUE_ERROR, "a time zone's offset must be less than 24 hours");
        }
        if offset == 0 && name.is_none() {
            return Ok(Self::Utc);
        }
        Ok(Self::Fixed(Arc::new(Fixed { offset: offset as i64, name })))
    }

    /// A `tzinfo` argument.
    pub(super) fn optional(heap: &Heap, value: Value) -> Fallible<Option<Self>> {
        if value.is_none() {
            return Ok(None);
        }
        argument(heap, value, "a time zone or None").map(Some)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Utc, Self::Utc) => true,
            (Self::Fixed(a), Self::Fixed(b)) => Arc::ptr_eq(a, b),
            (Self::Named(a), Self::Named(b)) => a.iana_name() == b.iana_name(),
            _ => false,
        }
    }

    /// How far its clocks are ahead of UTC. Most named zones cannot say without a time.
    pub(super) fn offset(&self, wall: Option<Wall>) -> Option<i64> {
        match self {
            Self::Utc => Some(0),
            Self::Fixed(fixed) => Some(fixed.offset),
            Self::Named(zone) => Some(microseconds(named_offset(zone, wall_in(zone, wall)?))),
        }
    }

    /// How much of the offset is daylight saving.
    pub(super) fn saving(&self, wall: Option<Wall>) -> Option<i64> {
        let Self::Named(zone) = self else { return None };
        let instant = instant_in_period(zone, wall_in(zone, wall)?);
        let period = zone.to_offset_info(instant);
        if period.dst().is_std() {
            return Some(0);
        }
        // The database has only a flag for it, so the standard time beside it gives its size.
        let before = zone.preceding(instant).skip(1).take(1);
        for neighbor in before.chain(zone.following(instant).take(1)) {
            if neighbor.dst().is_std() && neighbor.offset() != period.offset() {
                return Some(microseconds(period.offset()) - microseconds(neighbor.offset()));
            }
        }
        Some(HOUR)
    }

    pub(super) fn name(&self, wall: Option<Wall>) -> Option<String> {
        match self {
            Self::Utc => Some("UTC".to_owned()),
            Self::Fixed(fixed) => match &fixed.name {
                Some(name) => Some(name.clone()),
                None => Some(format!("UTC{}", iso::offset_text(fixed.offset, ":"))),
            },
            Self::Named(zone) => {
                let instant = instant_in_period(zone, wall_in(zone, wall)?);
                Some(zone.to_offset_info(instant).abbreviation().to_owned())
            }
        }
    }

    /// What its clocks show at this time in UTC.
    pub(super) fn wall_at(&self, utc: Civil) -> Fallible<Wall> {
        let Self::Named(zone) = self else {
            let civil = civil::add(utc, self.offset(None).unwrap_or(0).into())?;
            return Ok(Wall { civil, fold: false });
        };
        let offset = zone.to_offset(instant(civil::since_epoch(utc)));
        let civil = civil::add(utc, microseconds(offset).into())?;
        Ok(Wall { civil, fold: named_offset(zone, Wall { civil, fold: false }) != offset })
    }
}

/// The time to ask a named zone about. Any will do if its offset has never changed.
fn wall_in(zone: &TimeZone, wall: Option<Wall>) -> Option<Wall> {
    if wall.is_none() && zone.following(Timestamp::MIN).next().is_none() {
        return Some(Wall { civil: Civil::default(), fold: false });
    }
    wall
}

fn named_offset(zone: &TimeZone, wall: Wall) -> Offset {
    match zone.to_ambiguous_timestamp(wall.civil).offset() {
        AmbiguousOffset::Unambiguous { offset } => offset,
        AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => {
            if wall.fold { after } else { before }
        }
    }
}

/// An instant at which the rule that applies to this wall time is in force.
fn instant_in_period(zone: &TimeZone, wall: Wall) -> Timestamp {
    let offset = match zone.to_ambiguous_timestamp(wall.civil).offset() {
        // A skipped time, read with one side's offset, lands on the other side.
        AmbiguousOffset::Gap { .. } => named_offset(zone, Wall { fold: !wall.fold, ..wall }),
        _ => named_offset(zone, wall),
    };
    // Just after the second starts, so that a change at this very second counts as earlier.
    instant(civil::since_epoch(wall.civil).div_euclid(SECOND) * SECOND - microseconds(offset) + 1)
}

fn instant(since_epoch: i64) -> Timestamp {
    Timestamp::from_microsecond(since_epoch).unwrap_or(Timestamp::MAX)
}

fn microseconds(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SECOND
}

impl Native for Zone {
    fn class(&self) -> &'static Class {
        match self {
            Self::Named(_) => &ZONE_INFO,
            _ => &TIMEZONE,
        }
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        match self {
            Self::Utc => Ok("datetime.timezone.utc".to_owned()),
            Self::Named(_) => Ok(format!("zoneinfo.ZoneInfo(key='{}')", self.str(heap)?)),
            Self::Fixed(fixed) => {
                let offset = Delta(fixed.offset.into()).source_text();
                let Some(name) = &fixed.name else {
                    return Ok(format!("datetime.timezone({offset})"));
                };
                let name = heap.new_str(name)?;
                Ok(format!("datetime.timezone({offset}, {})", ops::repr(heap, name)?))
            }
        }
    }

    fn str(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.json_text().unwrap_or_default())
    }

    fn json_text(&self) -> Option<String> {
        match self {
            Self::Named(zone) => zone.iana_name().map(str::to_owned),
            _ => self.name(None),
        }
    }

    fn is(&self, heap: &Heap, other: Value) -> Option<bool> {
        Some(self.is_same(heap.native::<Self>(other).ok()??))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(heap.native::<Self>(other)?.map(|other| match (self, other) {
            (Self::Named(_), _) | (_, Self::Named(_)) => self.is_same(other),
            _ => self.offset(None) == other.offset(None),
        }))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(match self {
            Self::Named(zone) => heap.hash_of(zone.iana_name()),
            _ => heap.hash_of(self.offset(None)),
        }))
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        match self {
            Self::Named(_) if name == "key" => optional_text(heap, self.json_text()).map(Some),
            _ => Ok(None),
        }
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Fixed(fixed) => size_of::<Fixed>() + fixed.name.as_ref().map_or(0, String::len),
            _ => size_of::<Self>(),
        }
    }
}
