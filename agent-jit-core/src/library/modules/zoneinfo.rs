//! `zoneinfo`, on a tz database that is built in.

use std::sync::LazyLock;

use jiff::tz::TimeZoneDatabase;

use super::datetime::zone::{self, Zone};
use crate::library::{ClassEntry, Module};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Value, class, raise};
use crate::wording::clip;

static NOT_FOUND: Class = Class::new("ZoneInfoNotFoundError").extends(&class::KEY_ERROR);
static DATABASE: LazyLock<TimeZoneDatabase> = LazyLock::new(TimeZoneDatabase::bundled);

pub(super) static MODULE: Module = Module {
    classes: &[
        ClassEntry {
            constructor: Some(&Builtin::native("ZoneInfo", &["key"], construct)),
            methods: zone::METHODS,
            attributes: &["key"],
            ..ClassEntry::of(&zone::ZONE_INFO)
        },
        ClassEntry::of(&NOT_FOUND),
    ],
    ..Module::named("zoneinfo")
};

fn construct(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let key = heap.str(arguments.get(0))?;
    heap.step(8 + key.len())?;
    if key.split('/').any(|part| matches!(part, "" | "." | "..")) {
        raise!(VALUE_ERROR, "{:?} is not a time zone's name, such as Europe/Paris", clip(key, 60));
    }
    match DATABASE.get(key) {
        // The database ignores case, and Python does not.
        Ok(zone) if zone.iana_name() == Some(key) => heap.new_native(Zone::Named(zone)),
        _ => {
            Err(Fault::new(&NOT_FOUND, format!("'No time zone found with key {}'", clip(key, 60))))
        }
    }
}
