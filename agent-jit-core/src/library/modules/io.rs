//! `io.StringIO`, a text that is read and written as a file.

use crate::library::modules::support::int_or;
use crate::library::{ClassEntry, Module};
use crate::value::{
    Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Stepper, Value, raise,
};

static STRING_IO: Class = Class::new("StringIO");

pub(super) static MODULE: Module = Module {
    classes: &[ClassEntry {
        constructor: Some(&Builtin::native("StringIO", &["initial_value?", "newline?"], new)),
        methods: &[
            Builtin::native("getvalue", &["self"], |heap, arguments| {
                let text = File::of(heap, arguments.get(0))?.text.clone();
                heap.new_string(text)
            }),
            Builtin::native("write", &["self", "text"], |heap, arguments| {
                let text = heap.text(arguments.get(1))?;
                write(heap, arguments.get(0), &text)
            })
            .changes_first(),
            Builtin::native("read", &["self", "size?"], read).changes_first(),
            Builtin::native("readline", &["self"], |heap, arguments| {
                take(heap, arguments.get(0), File::line_length)
            })
            .changes_first(),
            Builtin::native("seek", &["self", "position", "whence?"], seek).changes_first(),
            Builtin::native("tell", &["self"], tell),
            Builtin::native("truncate", &["self", "size?"], truncate).changes_first(),
            Builtin::native("flush", &["self"], |_, _| Ok(Value::None)),
            Builtin::native("close", &["self"], |heap, arguments| {
                heap.native_mut::<File>(arguments.get(0))?.is_closed = true;
                Ok(Value::None)
            })
            .changes_first(),
            Builtin::python(
                "readlines",
                &["self"],
                "def readlines(self):
    return list(self)",
            )
            .changes_first(),
            Builtin::python(
                "writelines",
                &["self", "lines"],
                "def writelines(self, lines):
    for line in lines:
        self.write(line)",
            )
            .changes_first(),
        ],
        ..ClassEntry::of(&STRING_IO)
    }],
    ..Module::named("io")
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Newline {
    /// Only LF ends a line.
    LineFeed,
    /// CR, LF and CRLF each end one.
    Any,
    /// CR and CRLF are written as LF.
    Translated,
}

#[derive(Debug, Clone)]
struct File {
    text: String,
    /// In bytes. It is past the end only after a `truncate`.
    position: usize,
    newline: Newline,
    is_closed: bool,
}

impl Native for File {
    fn class(&self) -> &'static Class {
        &STRING_IO
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("a StringIO cannot be shown; write f.getvalue()"))
    }

    fn stepper(&self) -> Option<Stepper> {
        Some(|heap, file| {
            let line = take(heap, file, File::line_length)?;
            Ok(heap.is_truthy(line)?.then_some(line))
        })
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.capacity()
    }
}

impl File {
    fn of(heap: &Heap, value: Value) -> Fallible<&Self> {
        match heap.native::<Self>(value)? {
            Some(file) if file.is_closed => raise!(VALUE_ERROR, "I/O operation on closed file"),
            Some(file) => Ok(file),
            None => Err(heap.mismatch(value, "a StringIO")),
        }
    }

    fn rest(&self) -> &str {
        self.text.get(self.position..).unwrap_or_default()
    }

    fn line_length(&self) -> usize {
        let rest = self.rest().as_bytes();
        let end = match self.newline {
            Newline::Any => memchr::memchr2(b'\n', b'\r', rest),
            Newline::LineFeed | Newline::Translated => memchr::memchr(b'\n', rest),
        };
        match end {
            Some(end) if rest.get(end..end + 2) == Some(b"\r\n") => end + 2,
            Some(end) => end + 1,
            None => rest.len(),
        }
    }
}

fn past_the_end() -> Fault {
    Fault::unsupported("a StringIO cannot be used past the end of its text; call seek(0)")
}

/// The length in bytes of the text's first `count` characters.
fn length_of(text: &str, count: usize) -> usize {
    text.chars().take(count).map(char::len_utf8).sum()
}

fn new(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let newline = match arguments.given(1) {
        None => Newline::LineFeed,
        Some(Value::None) => Newline::Translated,
        Some(newline) => match heap.str(newline)? {
            "\n" => Newline::LineFeed,
            "" => Newline::Any,
            _ => return Err(Fault::unsupported(r#"newline must be "", "\n" or None"#)),
        },
    };
    let file =
        heap.new_native(File { text: String::new(), position: 0, newline, is_closed: false })?;
    if let Some(initial) = arguments.optional(0) {
        let text = heap.text(initial)?;
        write(heap, file, &text)?;
        heap.native_mut::<File>(file)?.position = 0;
    }
    Ok(file)
}

/// Gives the number of characters written.
pub(super) fn write(heap: &mut Heap, file: Value, text: &str) -> Fallible<Value> {
    let before = File::of(heap, file)?;
    if before.position > before.text.len() {
        return Err(past_the_end());
    }
    heap.scan(text.len() + before.rest().len())?;
    heap.check_room(before.text.len() + text.len())?;
    heap.reserve(text.len())?;
    let count = Value::count(text.chars().count());
    let file = heap.native_mut::<File>(file)?;
    let text = match file.newline {
        Newline::Translated => &text.replace("\r\n", "\n").replace('\r', "\n"),
        Newline::LineFeed | Newline::Any => text,
    };
    let replaced = length_of(file.rest(), text.chars().count());
    file.text.replace_range(file.position..file.position + replaced, text);
    file.position += text.len();
    Ok(count)
}

/// Reads as many bytes as `length` says.
fn take(heap: &mut Heap, file: Value, length: impl Fn(&File) -> usize) -> Fallible<Value> {
    let open = File::of(heap, file)?;
    let text = open.rest().get(..length(open)).unwrap_or_default().to_owned();
    heap.native_mut::<File>(file)?.position += text.len();
    heap.new_string(text)
}

fn read(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let count = usize::try_from(int_or(heap, arguments.optional(1), -1)?).unwrap_or(usize::MAX);
    take(heap, arguments.get(0), |file| length_of(file.rest(), count))
}

fn seek(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let file = File::of(heap, arguments.get(0))?;
    let Ok(count) = usize::try_from(heap.int(arguments.get(1))?) else {
        raise!(VALUE_ERROR, "the position cannot be negative");
    };
    let position = match (int_or(heap, arguments.given(2), 0)?, count) {
        (0, _) if file.text.chars().take(count).count() < count => return Err(past_the_end()),
        (0, _) => length_of(&file.text, count),
        (1, 0) => file.position,
        (2, 0) => file.text.len(),
        (1 | 2, _) => raise!(OS_ERROR, "a relative position must be 0"),
        _ => raise!(VALUE_ERROR, "whence must be 0, 1 or 2"),
    };
    heap.native_mut::<File>(arguments.get(0))?.position = position;
    tell(heap, arguments)
}

fn tell(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let file = File::of(heap, arguments.get(0))?;
    heap.scan(file.position)?;
    let before = file.text.get(..file.position).ok_or_else(past_the_end)?;
    Ok(Value::count(before.chars().count()))
}

fn truncate(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let size = match arguments.optional(1) {
        Some(size) => size,
        None => tell(heap, arguments)?,
    };
    let Ok(count) = usize::try_from(heap.int(size)?) else {
        raise!(VALUE_ERROR, "the size cannot be negative");
    };
    let length = length_of(&File::of(heap, arguments.get(0))?.text, count);
    heap.scan(length)?;
    heap.native_mut::<File>(arguments.get(0))?.text.truncate(length);
    Ok(size)
}
