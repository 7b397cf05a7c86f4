//! `csv`. The `csv` crate reads a stream of bytes and skips blank lines. Python reads any iterable
//! of lines and keeps them, so the reading is done here.

mod dialect;
mod reader;
mod row;
mod writer;

use crate::library::{ClassEntry, Constant, Module};
use crate::value::{Builtin, Class, Fault, class};

static CSV_ERROR: Class = Class::new("Error").extends(&class::EXCEPTION);

pub(super) static MODULE: Module = Module {
    name: "csv",
    functions: &[
        reader::NEW,
        reader::FEED_ROW,
        reader::COUNT_CELLS,
        Builtin::native("writer", &["file", "dialect?", "**options"], writer::new),
    ],
    classes: &[
        ClassEntry::of(&CSV_ERROR),
        reader::CLASS,
        reader::DICT_CLASS,
        writer::CLASS,
        writer::DICT_CLASS,
    ],
    constants: &[
        ("QUOTE_MINIMAL", Constant::Int(0)),
        ("QUOTE_ALL", Constant::Int(1)),
        ("QUOTE_NONNUMERIC", Constant::Int(2)),
        ("QUOTE_NONE", Constant::Int(3)),
        ("excel", Constant::Text("excel")),
        ("excel_tab", Constant::Text("excel-tab")),
        ("unix_dialect", Constant::Text("unix")),
    ],
};

fn error(message: &str) -> Fault {
    Fault::new(&CSV_ERROR, message)
}
