//! The standard library, one file or folder a module.

mod bisect;
mod calendar;
mod collections;
mod copy;
pub(super) mod datetime;
mod decimal;
mod functools;
mod futures;
mod heapq;
mod itertools;
mod json;
mod math;
mod operator;
mod ratio;
mod re;
mod statistics;
mod support;
mod time;
mod zoneinfo;

pub(super) use functools::is_comparison_key;
pub(crate) use re::check_pattern;

use super::Module;

/// One a line, in alphabetical order.
pub(super) static ALL: &[&Module] = &[
    &bisect::MODULE,
    &calendar::MODULE,
    &collections::MODULE,
    &copy::MODULE,
    &datetime::MODULE,
    &decimal::MODULE,
    &functools::MODULE,
    &futures::MODULE,
    &heapq::MODULE,
    &itertools::MODULE,
    &json::DECODER,
    &json::MODULE,
    &math::MODULE,
    &operator::MODULE,
    &re::MODULE,
    &statistics::MODULE,
    &time::MODULE,
    &zoneinfo::MODULE,
];
