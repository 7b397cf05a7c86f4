//! The standard library, one file or folder a module.

mod calendar;
pub(super) mod datetime;
mod decimal;
mod futures;
mod math;
mod ratio;
mod statistics;
mod time;
mod zoneinfo;

use super::Module;

/// One a line, in alphabetical order.
pub(super) static ALL: &[&Module] = &[
    &calendar::MODULE,
    &datetime::MODULE,
    &decimal::MODULE,
    &futures::MODULE,
    &math::MODULE,
    &statistics::MODULE,
    &time::MODULE,
    &zoneinfo::MODULE,
];
