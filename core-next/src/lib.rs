//! The core that is being built beside `agent-jit-core`, and takes its place when it passes.
#![allow(dead_code, unused_imports, reason = "stages arrive one at a time")]

mod budget;
mod diagnostic;
mod error;
mod json;
mod limits;
mod observer;
mod operator;
mod source;
mod wording;

mod syntax;

mod types;
mod schemas;

mod value;

mod ops;

mod library;

mod ir;

mod lower;

mod check;

mod explain;

pub use diagnostic::{Code, Diagnostic, Rejection};
pub use error::{ErrorKind, RunError};
pub use explain::{Explanation, PossibleCall};
pub use limits::{Limits, MAX_NESTING, MAX_VALUE_DEPTH};
pub use observer::{CallState, Observer};
