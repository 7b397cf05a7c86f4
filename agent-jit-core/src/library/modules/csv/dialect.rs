//! The options that readers and writers share.

use smol_str::SmolStr;

use super::error;
use crate::value::{Fallible, Fault, Heap, Value, raise};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Minimal,
    All,
    NonNumeric,
    Never,
}

#[derive(Debug, Clone)]
pub(super) struct Dialect {
    pub(super) delimiter: char,
    pub(super) quote: Option<char>,
    pub(super) escape: Option<char>,
    pub(super) quoting: Quoting,
    pub(super) line_end: SmolStr,
    pub(super) doubles_quotes: bool,
    pub(super) skips_initial_space: bool,
    pub(super) is_strict: bool,
}

impl Dialect {
    pub(super) fn new(
        heap: &Heap,
        name: Option<Value>,
        options: &[(Value, Value)],
    ) -> Fallible<Self> {
        let mut dialect = Self::named(name.map_or(Ok("excel"), |name| heap.str(name))?)?;
        let mut quoting = None;
        for &(option, value) in options {
            match heap.str(option)? {
                "delimiter" => dialect.delimiter = character(heap, value)?,
                "quotechar" => dialect.quote = optional_character(heap, value)?,
                "escapechar" => dialect.escape = optional_character(heap, value)?,
                "lineterminator" => dialect.line_end = line_end(heap.str(value)?)?,
                "doublequote" => dialect.doubles_quotes = heap.is_truthy(value)?,
                "skipinitialspace" => dialect.skips_initial_space = heap.is_truthy(value)?,
                "strict" => dialect.is_strict = heap.is_truthy(value)?,
                "quoting" => quoting = Some(heap.int(value)?),
                other => raise!(TYPE_ERROR, "'{other}' is not an option of csv"),
            }
        }
        dialect.quoting = match (quoting, dialect.quote) {
            (None, Some(_)) => dialect.quoting,
            (None, None) | (Some(3), _) => Quoting::Never,
            (Some(0), Some(_)) => Quoting::Minimal,
            (Some(1), Some(_)) => Quoting::All,
            (Some(2), Some(_)) => Quoting::NonNumeric,
            _ => raise!(TYPE_ERROR, "quoting must be a csv.QUOTE_ constant, with a quotechar"),
        };
        Ok(dialect)
    }

    fn named(name: &str) -> Fallible<Self> {
        let excel = Self {
            delimiter: ',',
            quote: Some('"'),
            escape: None,
            quoting: Quoting::Minimal,
            line_end: SmolStr::new_static("\r\n"),
            doubles_quotes: true,
            skips_initial_space: false,
            is_strict: false,
        };
        match name {
            "excel" => Ok(excel),
            "excel-tab" => Ok(Self { delimiter: '\t', ..excel }),
            "unix" => Ok(Self { line_end: "\n".into(), quoting: Quoting::All, ..excel }),
            _ => Err(error("unknown dialect")),
        }
    }
}

fn character(heap: &Heap, value: Value) -> Fallible<char> {
    heap.str(value)?.parse().map_err(|_| heap.mismatch(value, "one character"))
}

fn optional_character(heap: &Heap, value: Value) -> Fallible<Option<char>> {
    if value.is_none() { Ok(None) } else { character(heap, value).map(Some) }
}

/// Each character of each field is looked for in it, so it must be short.
fn line_end(text: &str) -> Fallible<SmolStr> {
    const MAX_BYTES: usize = 16;
    if text.len() > MAX_BYTES {
        return Err(Fault::unsupported(format!(
            "lineterminator can have {MAX_BYTES} bytes at most"
        )));
    }
    Ok(text.into())
}
