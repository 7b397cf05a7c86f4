//! `sys`. What is written to either stream joins the run's printed output.

use crate::library::{ClassEntry, Constant, Module};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Value};

static STREAM: Class = Class::new("TextIOWrapper");
static STDOUT: Builtin =
    Builtin::native("stdout", &[], |heap, _| heap.new_native(Stream { is_for_errors: false }));
static STDERR: Builtin =
    Builtin::native("stderr", &[], |heap, _| heap.new_native(Stream { is_for_errors: true }));

pub(super) static MODULE: Module = Module {
    name: "sys",
    functions: &[Builtin::python(
        "exit",
        &["status?"],
        "def exit(status=None):
    raise SystemExit() if status is None else SystemExit(status)",
    )],
    classes: &[ClassEntry {
        name: "",
        methods: &[
            Builtin::native("write", &["self", "text"], write),
            Builtin::native("flush", &["self"], |_, _| Ok(Value::None)),
        ],
        ..ClassEntry::of(&STREAM)
    }],
    constants: &[
        ("maxsize", Constant::Int(i64::MAX)),
        ("stderr", Constant::Computed(&STDERR)),
        ("stdout", Constant::Computed(&STDOUT)),
    ],
};

#[derive(Debug, PartialEq)]
struct Stream {
    is_for_errors: bool,
}

impl Native for Stream {
    fn class(&self) -> &'static Class {
        &STREAM
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("an output stream cannot be shown"))
    }

    fn is(&self, heap: &Heap, other: Value) -> Option<bool> {
        Some(heap.native::<Self>(other).ok()? == Some(self))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(self.is(heap, other))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(heap.hash_of(self.is_for_errors)))
    }
}

fn write(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.text(arguments.get(1))?;
    heap.scan(text.len())?;
    if !heap.is_scratch() {
        heap.print(&text);
    }
    Ok(Value::count(text.chars().count()))
}
