//! `re`

mod characters;
mod engine;
mod matches;
mod pattern;
mod search;
mod template;
mod translate;

use pattern::{Call, Compiled, find_all, find_each, first, pattern_of, replace, replace_and_count};
use search::Place;

use crate::library::{ClassEntry, Constant, Module};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Value, class};

const IGNORECASE: i64 = 2;
const MULTILINE: i64 = 8;
const DOTALL: i64 = 16;
const UNICODE: i64 = 32;
const VERBOSE: i64 = 64;
const ASCII: i64 = 256;
const KNOWN_FLAGS: i64 = IGNORECASE | MULTILINE | DOTALL | UNICODE | VERBOSE | ASCII;

static PATTERN_ERROR: Class = Class::new("error").extends(&class::EXCEPTION);

const SEARCH: &[&str] = &["pattern", "string", "flags?"];
const REPLACE: &[&str] = &["pattern", "repl", "string", "count?", "flags?"];

pub(super) static MODULE: Module = Module {
    name: "re",
    functions: &[
        Builtin::native("compile", &["pattern", "flags?"], |heap, arguments| {
            let pattern = pattern_of(heap, arguments.get(0), arguments.given(1))?;
            heap.new_native(Compiled(pattern))
        }),
        Builtin::native("search", SEARCH, |heap, arguments| {
            first(heap, Call::function(arguments), Place::Anywhere)
        })
        .alias("text", "string"),
        Builtin::native("match", SEARCH, |heap, arguments| {
            first(heap, Call::function(arguments), Place::AtStart)
        })
        .alias("text", "string"),
        Builtin::native("fullmatch", SEARCH, |heap, arguments| {
            first(heap, Call::function(arguments), Place::Whole)
        })
        .alias("text", "string"),
        Builtin::native("findall", SEARCH, |heap, arguments| {
            find_all(heap, Call::function(arguments))
        })
        .alias("text", "string"),
        Builtin::native("finditer", SEARCH, |heap, arguments| {
            find_each(heap, Call::function(arguments))
        })
        .alias("text", "string"),
        Builtin::native(
            "split",
            &["pattern", "string", "maxsplit?", "flags?"],
            |heap, arguments| pattern::split(heap, arguments, arguments.given(3)),
        )
        .alias("text", "string"),
        Builtin::native("sub", REPLACE, |heap, arguments| {
            Ok(replace(heap, arguments, arguments.given(4))?.0)
        })
        .alias("text", "string")
        .or_python(
            "def sub(pattern, repl, string, count=0, flags=0):
    return _replace_by_function(re.compile(pattern, flags), repl, string, count)[0]",
        ),
        Builtin::native("subn", REPLACE, |heap, arguments| {
            replace_and_count(heap, arguments, arguments.given(4))
        })
        .alias("text", "string")
        .or_python(
            "def subn(pattern, repl, string, count=0, flags=0):
    return _replace_by_function(re.compile(pattern, flags), repl, string, count)",
        ),
        Builtin::native("escape", &["pattern"], escape).alias("text", "pattern"),
        Builtin::python(
            "_replace_by_function",
            &["pattern", "function", "text", "cap"],
            "def _replace_by_function(pattern, function, text, cap):
    pieces = []
    count = 0
    end = 0
    for found in pattern.finditer(text):
        if cap and count >= cap:
            break
        pieces.append(text[end:found.start()])
        piece = function(found)
        if piece is not None:
            pieces.append(piece)
        end = found.end()
        count += 1
    pieces.append(text[end:])
    return ''.join(pieces), count",
        ),
    ],
    classes: &[pattern::CLASS, matches::CLASS, ClassEntry::of(&PATTERN_ERROR)],
    constants: &[
        ("NOFLAG", Constant::Int(0)),
        ("A", Constant::Int(ASCII)),
        ("ASCII", Constant::Int(ASCII)),
        ("I", Constant::Int(IGNORECASE)),
        ("IGNORECASE", Constant::Int(IGNORECASE)),
        ("M", Constant::Int(MULTILINE)),
        ("MULTILINE", Constant::Int(MULTILINE)),
        ("S", Constant::Int(DOTALL)),
        ("DOTALL", Constant::Int(DOTALL)),
        ("U", Constant::Int(UNICODE)),
        ("UNICODE", Constant::Int(UNICODE)),
        ("X", Constant::Int(VERBOSE)),
        ("VERBOSE", Constant::Int(VERBOSE)),
    ],
};

/// Says why a pattern is sure to fail, if it is.
pub(crate) fn check_pattern(pattern: &str, flags: i64) -> Result<(), String> {
    match engine::analyze(pattern, flags) {
        Err(Fault::Raised(exception)) => Err(format!("bad pattern: {}", exception.message)),
        Err(Fault::Stop(error)) => Err(error.message().to_owned()),
        _ => Ok(()),
    }
}

fn escape(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.str(arguments.get(0))?;
    heap.check_room(text.len() * 2)?;
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if regex_syntax::is_meta_character(character) || matches!(character, ' ' | '\t'..='\r') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    heap.new_string(escaped)
}
