//! What any value can be asked: its class, its length and its text. The exceptions are here too.

use super::PART;
use crate::library::{ClassEntry, Module};
use crate::limits::MAX_VALUE_DEPTH;
use crate::operator::Conversion;
use crate::ops;
use crate::value::class::{self, EXCEPTIONS};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Need, Role, Value};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("len", &["x"], |heap, arguments| {
            ops::length(heap, arguments.get(0)).map(Value::count)
        })
        .role(Role::Length),
        Builtin::native("repr", &["x"], |heap, arguments| {
            convert(heap, arguments.get(0), Conversion::Repr)
        }),
        Builtin::native("ascii", &["x"], |heap, arguments| {
            convert(heap, arguments.get(0), Conversion::Ascii)
        }),
        Builtin::native("format", &["x", "spec?"], format),
        Builtin::native("print", &["*values", "sep?", "end?", "file?", "flush?"], print)
            .or_python(PRINT),
        Builtin::native("callable", &["x"], callable),
        Builtin::native("isinstance", &["x", "type"], |heap, arguments| {
            let class = known_class(heap, arguments.get(0))?;
            extends(heap, class, arguments.get(1), MAX_VALUE_DEPTH).map(Value::Bool)
        }),
        Builtin::native("issubclass", &["x", "type"], |heap, arguments| match arguments.get(0) {
            Value::Class(class) => {
                extends(heap, class, arguments.get(1), MAX_VALUE_DEPTH).map(Value::Bool)
            }
            other => Err(heap.mismatch(other, "a class")),
        }),
    ],
    classes: &[
        ClassEntry {
            constructor: Some(&Builtin::native("type", &["x"], type_of)),
            ..ClassEntry::of(&class::TYPE)
        },
        ClassEntry {
            constructor: Some(&Builtin::native("object", &[], |heap, _| heap.new_native(Marker))),
            ..ClassEntry::of(&class::OBJECT)
        },
        ClassEntry { name: "IOError", ..ClassEntry::of(&class::OS_ERROR) },
    ],
    ..PART
};

pub(super) static EXCEPTION_MODULE: Module = Module { classes: &EXCEPTION_ENTRIES, ..PART };

static EXCEPTION_ENTRIES: [ClassEntry; EXCEPTIONS.len()] = {
    let mut entries = [const { ClassEntry::of(&class::EXCEPTION) }; EXCEPTIONS.len()];
    let mut places = entries.as_mut_slice();
    let mut classes = EXCEPTIONS;
    while let ([place, other_places @ ..], [class, other_classes @ ..]) = (places, classes) {
        *place = ClassEntry::of(class);
        places = other_places;
        classes = other_classes;
    }
    entries
};

/// What `object()` gives: a value that equals only itself.
#[derive(Debug)]
struct Marker;

impl Native for Marker {
    fn class(&self) -> &'static Class {
        &class::OBJECT
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Ok("<object object>".to_owned())
    }
}

fn convert(heap: &mut Heap, value: Value, conversion: Conversion) -> Fallible<Value> {
    let text = ops::convert(heap, value, conversion)?;
    heap.new_string(text)
}

fn format(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let spec = arguments.given(1).map(|spec| heap.text(spec)).transpose()?;
    let text = ops::format(heap, arguments.get(0), spec.as_deref().unwrap_or_default())?;
    heap.new_string(text)
}

const PRINT: &str = r#"
def print(*values, sep=None, end=None, file=None, flush=False):
    file.write((" " if sep is None else sep).join([str(value) for value in values]))
    file.write("\n" if end is None else end)
"#;

fn print(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    if arguments.optional(2).is_some() {
        return Err(Fault::Needs(Need::Python));
    }
    if heap.is_scratch() {
        return Ok(Value::None);
    }
    let separator = arguments.optional(0).map(|text| heap.text(text)).transpose()?;
    let end = arguments.optional(1).map(|text| heap.text(text)).transpose()?;
    let mut line = String::new();
    for (index, value) in arguments.rest.iter().enumerate() {
        if index > 0 {
            ops::append(heap, &mut line, separator.as_deref().unwrap_or(" "))?;
        }
        ops::write_str(heap, *value, &mut line)?;
    }
    ops::append(heap, &mut line, end.as_deref().unwrap_or("\n"))?;
    heap.print(&line);
    Ok(Value::None)
}

fn callable(_: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match arguments.get(0) {
        Value::Unknown(_) => Err(Fault::Unknown),
        Value::Function(_) | Value::Builtin(_) | Value::Class(_) => Ok(Value::Bool(true)),
        _ => Ok(Value::Bool(false)),
    }
}

fn known_class(heap: &Heap, value: Value) -> Fallible<&'static Class> {
    if value.is_unknown() { Err(Fault::Unknown) } else { Ok(heap.class_of(value)) }
}

fn type_of(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let value = arguments.get(0);
    // In CPython these have classes of their own.
    let what = match value {
        Value::Tuple(id) if !heap.list_extra(id).is_none() => "a named tuple",
        Value::Iterator(_) => "an iterator",
        _ => return known_class(heap, value).map(Value::Class),
    };
    Err(Fault::unsupported(format!("type() of {what} is not supported")))
}

/// Whether the class extends this one, or one in this tuple.
fn extends(heap: &mut Heap, class: &'static Class, bases: Value, room: usize) -> Fallible<bool> {
    match bases {
        Value::Class(base) => Ok(class.is_subclass_of(base)),
        Value::Tuple(id) => {
            let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
            for index in 0..heap.list_len(id)? {
                heap.step(1)?;
                let base = heap.list(id)?.get(index).copied().unwrap_or_default();
                if extends(heap, class, base, room)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        _ if let Some(ops::Union(bases)) = heap.native(bases)? => {
            Ok(bases.iter().any(|base| class.is_subclass_of(base)))
        }
        // In CPython some of our functions are classes, such as `zip` and a named tuple's.
        Value::Function(_) | Value::Builtin(_) | Value::Native(_) => {
            Err(Fault::unsupported("isinstance needs a class such as dict or str"))
        }
        _ => Err(heap.mismatch(bases, "a class or a tuple of classes")),
    }
}
