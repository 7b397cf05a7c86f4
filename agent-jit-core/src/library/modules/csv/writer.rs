//! `csv.writer` and `csv.DictWriter`

use super::dialect::{Dialect, Quoting};
use super::error;
use crate::library::ClassEntry;
use crate::library::modules::io;
use crate::ops;
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Value, class, raise};

static WRITER: Class = Class::new("writer");
static DICT_WRITER: Class = Class::new("DictWriter").extends(&WRITER);

pub(super) const CLASS: ClassEntry =
    ClassEntry { name: "", methods: &METHODS, ..ClassEntry::of(&WRITER) };

pub(super) const DICT_CLASS: ClassEntry = ClassEntry {
    constructor: Some(&NEW_DICT_WRITER),
    methods: &DICT_METHODS,
    attributes: &["fieldnames"],
    ..ClassEntry::of(&DICT_WRITER)
};

static NEW_DICT_WRITER: Builtin = Builtin::native(
    "DictWriter",
    &["f", "fieldnames", "restval?", "extrasaction?", "dialect?", "**options"],
    new_dict_writer,
);

static METHODS: [Builtin; 2] = [
    Builtin::native("writerow", &["self", "row"], write_row).changes_first(),
    Builtin::python(
        "writerows",
        &["self", "rows"],
        "def writerows(self, rows):
    for row in rows:
        self.writerow(row)",
    )
    .changes_first(),
];

static DICT_METHODS: [Builtin; 1] = [Builtin::python(
    "writeheader",
    &["self"],
    "def writeheader(self):
    return self.writerow({name: name for name in self.fieldnames})",
)
.changes_first()];

#[derive(Debug, Clone)]
struct Writer {
    file: Value,
    dialect: Dialect,
    /// Only a `DictWriter` has them.
    columns: Option<Columns>,
}

#[derive(Debug, Clone, Copy)]
struct Columns {
    names: Value,
    rest_value: Value,
    ignores_others: bool,
}

impl Native for Writer {
    fn class(&self) -> &'static Class {
        if self.columns.is_some() { &DICT_WRITER } else { &WRITER }
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("a csv writer cannot be shown; write f.getvalue()"))
    }

    fn attribute(&self, _heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        Ok(self.columns.filter(|_| name == "fieldnames").map(|columns| columns.names))
    }

    fn trace(&self, visit: &mut dyn FnMut(Value)) {
        visit(self.file);
        if let Some(columns) = self.columns {
            visit(columns.names);
            visit(columns.rest_value);
        }
    }
}

pub(super) fn new(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dialect = Dialect::new(heap, arguments.given(1), arguments.keywords)?;
    heap.new_native(Writer { file: arguments.get(0), dialect, columns: None })
}

fn new_dict_writer(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dialect = Dialect::new(heap, arguments.given(4), arguments.keywords)?;
    let ignores_others = match arguments.given(3).map_or(Ok("raise"), |action| heap.str(action))? {
        "raise" => false,
        "ignore" => true,
        _ => raise!(VALUE_ERROR, "extrasaction must be 'raise' or 'ignore'"),
    };
    let names = arguments.get(1);
    if let Value::Iterator(_) = names {
        return Err(Fault::unsupported("fieldnames cannot be an iterator; write list(names)"));
    }
    let rest_value = arguments.given(2).map_or_else(|| heap.new_str(""), Ok)?;
    let columns = Some(Columns { names, rest_value, ignores_others });
    heap.new_native(Writer { file: arguments.get(0), dialect, columns })
}

fn write_row(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let Some(writer) = heap.native::<Writer>(arguments.get(0))?.cloned() else {
        return Err(heap.mismatch(arguments.get(0), "a csv writer"));
    };
    let cells = match (writer.columns, arguments.get(1)) {
        (Some(columns), row) => cells_of(heap, columns, row)?,
        (None, Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_)) => {
            return Err(error("a row must be iterable"));
        }
        (None, row) => heap.items(row)?,
    };
    let mut line = String::new();
    for (position, &cell) in cells.iter().enumerate() {
        if position > 0 {
            line.push(writer.dialect.delimiter);
        }
        let field = field_of(heap, &writer.dialect, cell, cells.len() == 1)?;
        ops::append(heap, &mut line, &field)?;
    }
    line.push_str(&writer.dialect.line_end);
    io::write(heap, writer.file, &line)
}

fn cells_of(heap: &mut Heap, columns: Columns, row: Value) -> Fallible<Vec<Value>> {
    let Value::Dict(row) = row else {
        heap.is_truthy(row)?;
        raise!(ATTRIBUTE_ERROR, "a DictWriter's row must be a dict, not {}", heap.describe(row));
    };
    let mut cells = heap.items(columns.names)?;
    if !columns.ignores_others {
        for (name, _) in heap.dict_entries(row)? {
            if !ops::contains(heap, columns.names, name)? {
                let name = ops::repr(heap, name)?;
                raise!(VALUE_ERROR, "dict contains fields not in fieldnames: {name}");
            }
        }
    }
    for cell in &mut cells {
        *cell = heap.dict_get(row, *cell)?.unwrap_or(columns.rest_value);
    }
    Ok(cells)
}

fn field_of(heap: &mut Heap, dialect: &Dialect, cell: Value, is_alone: bool) -> Fallible<String> {
    let text = if cell.is_none() { String::new() } else { ops::str(heap, cell)? };
    heap.step(1 + text.len() / 4)?;
    let class = heap.class_of(cell);
    let is_number =
        class.is_subclass_of(&class::INT) || *class == class::FLOAT || class.name == "Decimal";
    let mut is_quoted = match dialect.quoting {
        Quoting::All => true,
        Quoting::NonNumeric => !is_number,
        Quoting::Minimal | Quoting::Never => false,
    };
    // A row of one empty field would read as a blank line.
    if is_alone && text.is_empty() {
        if dialect.quoting == Quoting::Never {
            return Err(error("single empty field record must be quoted"));
        }
        is_quoted = true;
    }
    let mut field = String::with_capacity(text.len());
    for character in text.chars() {
        let is_quote = dialect.quote == Some(character);
        let is_escape = dialect.escape == Some(character);
        let is_separator = character == dialect.delimiter || dialect.line_end.contains(character);
        let can_quote = dialect.quoting != Quoting::Never;
        if can_quote && is_quote && dialect.doubles_quotes {
            field.push(character);
            is_quoted = true;
        } else if is_quote || is_escape || (is_separator && !can_quote) {
            field.push(
                dialect.escape.ok_or_else(|| error("need to escape, but no escapechar set"))?,
            );
        } else if is_separator {
            is_quoted = true;
        }
        field.push(character);
    }
    Ok(match dialect.quote {
        Some(quote) if is_quoted => format!("{quote}{field}{quote}"),
        _ => field,
    })
}
