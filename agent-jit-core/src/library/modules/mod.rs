//! The standard library, one file or folder a module.

mod ast;
mod base64;
mod bisect;
mod calendar;
mod collections;
mod copy;
mod coroutines;
mod csv;
pub(super) mod datetime;
mod decimal;
mod difflib;
mod fnmatch;
mod functools;
mod futures;
mod hashlib;
mod heapq;
mod html;
mod io;
mod ipaddress;
mod itertools;
mod json;
mod math;
mod operator;
mod os;
mod pathlib;
mod pprint;
mod ratio;
mod re;
mod shlex;
mod statistics;
mod string;
mod support;
mod sys;
mod textwrap;
mod time;
mod unicodedata;
mod urllib;
mod zoneinfo;

pub(crate) use collections::tuple_type_attribute;
pub(super) use functools::is_comparison_key;
pub(crate) use json::error_attribute as json_error_attribute;
pub(crate) use re::check_pattern;
pub(super) use shlex::quote_for_shell;
pub(crate) use urllib::url_attribute;

use super::Module;

/// One a line, in alphabetical order.
pub(super) static ALL: &[&Module] = &[
    &ast::MODULE,
    &base64::BINASCII,
    &base64::MODULE,
    &bisect::MODULE,
    &calendar::MODULE,
    &collections::MODULE,
    &copy::MODULE,
    &coroutines::MODULE,
    &csv::MODULE,
    &datetime::MODULE,
    &decimal::MODULE,
    &difflib::MODULE,
    &fnmatch::MODULE,
    &functools::MODULE,
    &futures::MODULE,
    &hashlib::MODULE,
    &heapq::MODULE,
    &html::MODULE,
    &io::MODULE,
    &ipaddress::MODULE,
    &itertools::MODULE,
    &json::DECODER,
    &json::MODULE,
    &math::MODULE,
    &operator::MODULE,
    &os::MODULE,
    &os::PATH,
    &os::POSIX_PATH,
    &pathlib::MODULE,
    &pprint::MODULE,
    &re::MODULE,
    &shlex::MODULE,
    &statistics::MODULE,
    &string::MODULE,
    &sys::MODULE,
    &textwrap::MODULE,
    &time::MODULE,
    &unicodedata::MODULE,
    &urllib::MODULE,
    &zoneinfo::MODULE,
];
