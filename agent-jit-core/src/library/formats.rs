//! Our own builtins for CSV and shell text.

use super::modules::quote_for_shell;
use super::{BUILTINS_NAME, Module};
use crate::ops;
use crate::value::{Arguments, Builtin, DictKind, Fallible, Fault, Heap, Value, class, raise};

/// A reader builds its state table before it reads anything.
const READER_STEPS: usize = 500;

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("parse_csv", &["text", "delimiter?"], parse_csv),
        Builtin::native("shell_quote", &["text"], shell_quote),
    ],
    ..Module::named(BUILTINS_NAME)
};

fn parse_csv(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.text(arguments.get(0))?;
    let delimiter = arguments.optional(1).map_or(Ok(","), |delimiter| heap.str(delimiter))?;
    let &[delimiter] = delimiter.as_bytes() else {
        raise!(VALUE_ERROR, "the delimiter must be one ASCII character");
    };
    heap.step(READER_STEPS)?;
    heap.scan(text.len())?;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let malformed = |error: csv::Error| Fault::new(&class::VALUE_ERROR, error.to_string());
    let mut record = csv::StringRecord::new();
    let mut names = Vec::new();
    let mut rows = Vec::new();
    while reader.read_record(&mut record).map_err(malformed)? {
        heap.step(record.len())?;
        let is_blank = record.len() == 1 && record.as_slice().trim().is_empty();
        if is_blank && names.len() != 1 {
            continue;
        }
        if names.is_empty() {
            names = header(heap, &record)?;
        } else {
            rows.push(row(heap, &names, &record)?);
        }
    }
    heap.new_list(rows)
}

fn header(heap: &mut Heap, record: &csv::StringRecord) -> Fallible<Vec<Value>> {
    let names = heap.new_set()?;
    for text in record {
        let name = heap.new_str(text)?;
        if !heap.set_add(names, name)? {
            raise!(VALUE_ERROR, "the header has the column {text:?} twice");
        }
    }
    heap.items(Value::Set(names))
}

fn row(heap: &mut Heap, names: &[Value], record: &csv::StringRecord) -> Fallible<Value> {
    let width = names.len();
    if record.len() != width {
        let line = record.position().map_or(0, csv::Position::line);
        let count = record.len();
        let advice = match width {
            1 => "; pass another delimiter, as in parse_csv(text, \";\"), or drop any title line",
            _ => "",
        };
        raise!(VALUE_ERROR, "line {line} has {count} fields, but the header has {width}{advice}");
    }
    let row = heap.new_dict(DictKind::Plain, width)?;
    for (name, cell) in names.iter().zip(record) {
        let cell = heap.new_str(cell)?;
        heap.dict_set(row, *name, cell)?;
    }
    Ok(Value::Dict(row))
}

fn shell_quote(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match arguments.get(0) {
        word @ (Value::Str(_)
        | Value::Int(_)
        | Value::Big(_)
        | Value::Float(_)
        | Value::Bool(_)) => {
            let word = ops::str(heap, word)?;
            quote_for_shell(heap, &word)
        }
        other => Err(heap.mismatch(other, "a str")),
    }
}
