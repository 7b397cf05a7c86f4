//! `csv.reader` and `csv.DictReader`

use super::dialect::Dialect;
use super::error;
use super::row::Row;
use crate::library::ClassEntry;
use crate::value::{
    Arguments, Builtin, Class, DictKind, Fallible, Fault, Heap, Id, Native, Stepper, Value,
};

static READER: Class = Class::new("reader");
static DICT_READER: Class = Class::new("DictReader");

pub(super) const CLASS: ClassEntry =
    ClassEntry { name: "", attributes: &["line_num"], ..ClassEntry::of(&READER) };

pub(super) const DICT_CLASS: ClassEntry = ClassEntry {
    constructor: Some(&NEW_DICT_READER),
    attributes: &["fieldnames", "line_num"],
    ..ClassEntry::of(&DICT_READER)
};

static NEW_DICT_READER: Builtin = Builtin::native(
    "DictReader",
    &["f", "fieldnames?", "restkey?", "restval?", "dialect?", "**options"],
    new_dict_reader,
)
.or_python(
    "def DictReader(f, fieldnames=None, *others, **options):
    lines = []
    reader = csv.DictReader(lines, fieldnames, *others, **options)
    def rows():
        if fieldnames is None:
            _feed_row(reader, f, lines)
        while True:
            while _feed_row(reader, f, lines) == 0:
                pass
            row = next(reader, None)
            if row is None:
                return
            yield row
    return rows()",
);

/// Only Python can run a generator. So it moves one row's lines at a time to a list, which a reader
/// of plain lines is reading.
pub(super) const NEW: Builtin = Builtin::native("reader", &["lines", "dialect?", "**options"], new)
    .or_python(
        "def reader(lines, *others, **options):
    fed = []
    plain = csv.reader(fed, *others, **options)
    def rows():
        while True:
            _feed_row(plain, lines, fed)
            row = next(plain, None)
            if row is None:
                return
            yield row
    return rows()",
    );

/// Gives the number of cells in the row, or `None` if the generator ends first.
pub(super) const FEED_ROW: Builtin = Builtin::python(
    "_feed_row",
    &["reader", "generator", "lines"],
    "def _feed_row(reader, generator, lines):
    start = len(lines)
    for line in generator:
        lines.append(line)
        count = _count_cells(reader, lines[start:])
        if count is not None:
            return count",
);

/// Gives `None` if the lines do not finish a row.
pub(super) const COUNT_CELLS: Builtin =
    Builtin::native("_count_cells", &["reader", "lines"], |heap, arguments| {
        let Some(reader) = heap.native::<Reader>(arguments.get(0))?.cloned() else {
            return Err(Fault::internal("a csv reader is something else"));
        };
        let mut row = Row::new(&reader.dialect);
        for line in heap.items(arguments.get(1))? {
            if read_line(heap, &mut row, line)? {
                return Ok(Value::count(row.cells.len()));
            }
        }
        Ok(Value::None)
    });

/// What changes is in cells, because reading the attribute `fieldnames` reads the header.
#[derive(Debug, Clone)]
struct Reader {
    lines: Id,
    line_number: Id,
    dialect: Dialect,
    /// Only a `DictReader` has them.
    columns: Option<Columns>,
}

#[derive(Debug, Clone, Copy)]
struct Columns {
    names: Id,
    rest_key: Value,
    rest_value: Value,
}

fn new(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dialect = Dialect::new(heap, arguments.given(1), arguments.keywords)?;
    new_reader(heap, arguments.get(0), dialect, None)
}

fn new_dict_reader(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dialect = Dialect::new(heap, arguments.given(4), arguments.keywords)?;
    let names = heap.new_cell(arguments.get(1))?;
    let columns = Columns { names, rest_key: arguments.get(2), rest_value: arguments.get(3) };
    new_reader(heap, arguments.get(0), dialect, Some(columns))
}

fn new_reader(
    heap: &mut Heap,
    lines: Value,
    dialect: Dialect,
    columns: Option<Columns>,
) -> Fallible<Value> {
    heap.require_plain(&[lines])?;
    let lines = heap.iterate(lines)?;
    let line_number = heap.new_cell(Value::Int(0))?;
    heap.new_native(Reader { lines, line_number, dialect, columns })
}

impl Native for Reader {
    fn class(&self) -> &'static Class {
        if self.columns.is_some() { &DICT_READER } else { &READER }
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("a csv reader cannot be shown; write list(reader)"))
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        match (name, self.columns) {
            ("line_num", _) => Ok(Some(heap.cell(self.line_number))),
            ("fieldnames", Some(columns)) => self.names(heap, columns).map(Some),
            _ => Ok(None),
        }
    }

    fn set_item(&self, heap: &mut Heap, index: Value, value: Value) -> Fallible<()> {
        match (heap.str(index)?, self.columns) {
            ("fieldnames", Some(columns)) => heap.set_cell(columns.names, value),
            _ => return Err(Fault::unsupported("only a DictReader's fieldnames can be set")),
        }
        Ok(())
    }

    fn stepper(&self) -> Option<Stepper> {
        Some(|heap, value| {
            let Some(reader) = heap.native::<Self>(value)?.cloned() else { return Ok(None) };
            match reader.columns {
                Some(columns) => reader.next_dict(heap, columns),
                None => reader.next_row(heap)?.map(|row| heap.new_list(row)).transpose(),
            }
        })
    }

    fn trace(&self, visit: &mut dyn FnMut(Value)) {
        visit(Value::Iterator(self.lines));
        visit(Value::Cell(self.line_number));
        if let Some(columns) = self.columns {
            visit(Value::Cell(columns.names));
            visit(columns.rest_key);
            visit(columns.rest_value);
        }
    }
}

impl Reader {
    fn names(&self, heap: &mut Heap, columns: Columns) -> Fallible<Value> {
        if heap.cell(columns.names).is_none()
            && let Some(header) = self.next_row(heap)?
        {
            let header = heap.new_list(header)?;
            heap.set_cell(columns.names, header);
        }
        Ok(heap.cell(columns.names))
    }

    fn next_dict(&self, heap: &mut Heap, columns: Columns) -> Fallible<Option<Value>> {
        let names = self.names(heap, columns)?;
        let mut cells = loop {
            match self.next_row(heap)? {
                Some(row) if row.is_empty() => {}
                Some(row) => break row.into_iter(),
                None => return Ok(None),
            }
        };
        let names = heap.items(names)?;
        let row = heap.new_dict(DictKind::Plain, names.len())?;
        for name in names {
            heap.dict_set(row, name, cells.next().unwrap_or(columns.rest_value))?;
        }
        if cells.len() > 0 {
            let rest = heap.new_list(cells.collect())?;
            heap.dict_set(row, columns.rest_key, rest)?;
        }
        Ok(Some(Value::Dict(row)))
    }

    fn next_row(&self, heap: &mut Heap) -> Fallible<Option<Vec<Value>>> {
        let mut row = Row::new(&self.dialect);
        while let Some(line) = heap.next(self.lines)? {
            let number = heap.int(heap.cell(self.line_number))?;
            heap.set_cell(self.line_number, Value::Int(number + 1));
            if read_line(heap, &mut row, line)? {
                return Ok(Some(row.cells));
            }
        }
        row.end_input(heap)
    }
}

/// Gives whether the line finishes the row.
fn read_line(heap: &mut Heap, row: &mut Row<'_>, line: Value) -> Fallible<bool> {
    if !matches!(line, Value::Str(_)) {
        return Err(error(&format!("a line must be a str, not {}", heap.describe(line))));
    }
    let line = heap.text(line)?;
    heap.step(line.len() / 2)?;
    for character in line.chars() {
        row.read(heap, character)?;
    }
    row.end_line(heap)
}
