//! Python's operators, and the conversion of values to text.

mod access;
mod arithmetic;
mod compare;
mod exception;
mod format;
mod number;
mod percent;
mod repr;
pub(crate) mod sets;
mod slice;
mod sort;
mod spec;
pub(crate) mod unicode;
mod union;

pub(crate) use access::{delete_item, get_item, length, position, set_item};
pub(crate) use arithmetic::{binary, extend, merge, unary, update};
pub(crate) use compare::{compare, contains, find_item, less};
pub(crate) use exception::{key_error, new_exception};
pub(crate) use format::format;
pub(crate) use number::{divide_integers, float_to_int};
pub(crate) use repr::{append, convert, repr, str, write_str};
pub(crate) use slice::{delete_slice, get_slice, set_slice, slice_bound};
pub(crate) use sort::sort;
pub(crate) use spec::Spec;
pub(crate) use union::Union;
