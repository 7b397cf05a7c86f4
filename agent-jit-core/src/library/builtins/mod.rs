//! The functions and classes that need no import.

mod bytes;
mod dict;
mod encoding;
mod folds;
mod iterators;
mod list;
mod numbers;
mod objects;
mod parse;
mod sequence;
mod set;
mod text;

use super::Module;

/// The parts of the module `builtins`.
pub(super) static ALL: &[&Module] = &[
    &bytes::MODULE,
    &super::dates::MODULE,
    &dict::MODULE,
    &folds::MODULE,
    &super::formats::MODULE,
    &iterators::MODULE,
    &list::MODULE,
    &numbers::MODULE,
    &objects::MODULE,
    &objects::EXCEPTION_MODULE,
    &super::recall::MODULE,
    &sequence::MODULE,
    &set::MODULE,
    &text::MODULE,
];

/// For `..PART`.
const PART: Module = Module::named(super::BUILTINS_NAME);
