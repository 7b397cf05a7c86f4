//! Why an operation gave no value.

use std::time::Duration;

use super::{Class, Id, Value};
use crate::error::RunError;

pub(crate) type Fallible<T> = Result<T, Fault>;

#[derive(Debug)]
pub(crate) enum Fault {
    /// A new Python exception.
    Raised(Box<Exception>),
    /// An exception that is already in the heap.
    Thrown(Id),
    /// The end of the run, which no handler sees: a limit, say.
    Stop(RunError),
    /// Only while looking ahead: the result depends on an answer that has not come.
    Unknown,
    /// Only the machine can go on. The operation must not have changed anything yet.
    Needs(Need),
}

/// What an operation asks of the machine.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Need {
    /// The items of this generator. The machine runs it to its end, makes it a plain iterator over
    /// them, and tries the operation again.
    Items(Id),
    /// The builtin's Python body, which can call the program's functions.
    Python,
    /// The time. The machine reads the clock and tries the operation again.
    Clock,
    /// To wait this long, and then give `None`.
    Sleep(Duration),
    /// To give the value of the earlier run with this string as its id.
    EarlierResult(Id),
}

/// A Python exception.
#[derive(Debug, Clone)]
pub(crate) struct Exception {
    pub(crate) class: &'static Class,
    /// What `str()` gives.
    pub(crate) message: String,
    /// Its `args`, where they are not just the message.
    pub(crate) arguments: Option<Vec<Value>>,
    /// The dict that lacked the key in `arguments`. A run's report lists the keys that it has.
    pub(crate) searched: Option<Value>,
    /// Where it was first raised, and in which call. The machine sets it.
    pub(crate) origin: Option<RunError>,
}

/// Returns early with a Python exception: `raise!(VALUE_ERROR, "bad {x}")`.
macro_rules! raise {
    ($class:ident, $($format:tt)*) => {
        return Err($crate::value::Fault::new(&$crate::value::class::$class, format!($($format)*)))
    };
}
pub(crate) use raise;

impl Exception {
    pub(crate) fn new(class: &'static Class, message: impl Into<String>) -> Self {
        Self { class, message: message.into(), arguments: None, searched: None, origin: None }
    }
}

impl Fault {
    /// Raises an exception of this class.
    #[cold]
    pub(crate) fn new(class: &'static Class, message: impl Into<String>) -> Self {
        Exception::new(class, message).into()
    }

    /// Stops the run where CPython would give an answer that we cannot. No handler may turn that
    /// into another answer.
    #[cold]
    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::Stop(RunError::data(message))
    }

    /// Stops the run because one of our own invariants is broken.
    #[cold]
    pub(crate) fn internal(what: &str) -> Self {
        Self::unsupported(format!("internal error, which is a fault in Agent JIT: {what}"))
    }

    /// Stops the run at a value that contains itself or nests too deeply to walk.
    #[cold]
    pub(crate) fn too_deep() -> Self {
        let limit = crate::limits::MAX_VALUE_DEPTH;
        Self::Stop(RunError::new(
            crate::error::ErrorKind::Limit,
            format!(
                "the value nesting limit ({limit}) was reached; the value is too deep or contains itself"
            ),
        ))
    }
}

impl From<Exception> for Fault {
    fn from(exception: Exception) -> Self {
        Self::Raised(Box::new(exception))
    }
}

impl From<RunError> for Fault {
    fn from(error: RunError) -> Self {
        Self::Stop(error)
    }
}
