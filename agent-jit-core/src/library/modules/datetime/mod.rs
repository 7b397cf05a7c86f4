//! `datetime`. Local time is UTC.

pub(super) mod civil;
mod date;
mod date_time;
mod date_time_methods;
mod delta;
mod iso;
pub(super) mod strftime;
pub(super) mod strptime;
mod time;
pub(super) mod zone;

pub(in crate::library) use date::Date;
pub(in crate::library) use date_time::DateTime;
pub(super) use date_time::struct_time;

use crate::library::{ClassEntry, Constant, Module};
use crate::value::{Arguments, Fallible, Heap, Native, Value};

pub(super) static MODULE: Module = Module {
    classes: &[
        date::ENTRY,
        date_time_methods::ENTRY,
        delta::ENTRY,
        time::ENTRY,
        zone::TIMEZONE_ENTRY,
        ClassEntry::of(&zone::TZINFO),
    ],
    constants: &[
        ("UTC", Constant::Computed(&zone::UTC)),
        ("MINYEAR", Constant::Int(1)),
        ("MAXYEAR", Constant::Int(9999)),
    ],
    ..Module::named("datetime")
};

/// A copy of an argument that must be a `T`.
fn argument<T: Native + Clone>(heap: &Heap, value: Value, expected: &str) -> Fallible<T> {
    match heap.native::<T>(value)? {
        Some(native) => Ok(native.clone()),
        None => Err(heap.mismatch(value, expected)),
    }
}

/// An `int` argument, or `default` if it was left out.
fn int_or(
    heap: &Heap,
    arguments: Arguments<'_>,
    position: usize,
    default: impl Into<i64>,
) -> Fallible<i64> {
    match arguments.given(position) {
        Some(value) => heap.int(value),
        None => Ok(default.into()),
    }
}
