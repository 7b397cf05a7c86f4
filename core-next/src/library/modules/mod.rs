//! The standard library, one file or folder a module.

use super::Module;

/// One a line, in alphabetical order.
pub(super) static ALL: &[&Module] = &[];
