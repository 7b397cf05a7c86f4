//! `str`, with `chr` and `ord`.

mod case;
pub(super) mod edit;
pub(super) mod search;
pub(super) mod split;
mod template;
mod translate;

use super::{PART, encoding};
use crate::library::{ClassEntry, Module};
use crate::ops::{self, unicode};
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Value, class, raise};

const SELF: &[&str] = &["self"];
const STRIP: &[&str] = &["self", "chars?"];
const PAD: &[&str] = &["self", "width", "fill?"];

/// A method that tells whether the text is not empty, and all its characters pass this test.
macro_rules! consists_of {
    ($name:literal, $test:expr) => {
        Builtin::native($name, SELF, |heap, arguments| {
            let text = examined(heap, arguments)?;
            Ok(Value::Bool(!text.is_empty() && text.chars().all($test)))
        })
    };
}

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("chr", &["x"], chr),
        Builtin::native("ord", &["x"], ord),
        Builtin::native("_format_names", &["template"], template::names),
    ],
    classes: &[ClassEntry {
        constructor: Some(
            &Builtin::native("str", &["object?", "encoding?", "errors?"], str).alias("x", "object"),
        ),
        methods: METHODS,
        functions: &[Builtin::native("maketrans", &["x", "y?", "z?"], translate::make_table)],
        ..ClassEntry::of(&class::STR)
    }],
    ..PART
};

const METHODS: &[Builtin] = &[
    Builtin::native("split", split::PARAMETERS, split::split),
    Builtin::native("rsplit", split::PARAMETERS, split::rsplit),
    Builtin::native("splitlines", &["self", "keepends?"], split::split_lines),
    Builtin::native("partition", &["self", "sep"], split::partition),
    Builtin::native("rpartition", &["self", "sep"], split::rpartition),
    Builtin::native("join", &["self", "strings"], edit::join),
    Builtin::native("strip", STRIP, edit::strip),
    Builtin::native("lstrip", STRIP, edit::lstrip),
    Builtin::native("rstrip", STRIP, edit::rstrip),
    Builtin::native("removeprefix", &["self", "prefix"], edit::remove_prefix),
    Builtin::native("removesuffix", &["self", "suffix"], edit::remove_suffix),
    Builtin::native("replace", &["self", "old", "new", "count?"], edit::replace),
    Builtin::native("ljust", PAD, |heap, arguments| edit::pad(heap, arguments, '<')),
    Builtin::native("rjust", PAD, |heap, arguments| edit::pad(heap, arguments, '>')),
    Builtin::native("center", PAD, |heap, arguments| edit::pad(heap, arguments, '^')),
    Builtin::native("zfill", &["self", "width"], edit::zero_fill),
    Builtin::native("expandtabs", &["self", "tabsize?"], edit::expand_tabs),
    Builtin::native("startswith", search::AFFIX, search::starts_with),
    Builtin::native("endswith", search::AFFIX, search::ends_with),
    Builtin::native("find", search::PARAMETERS, search::find),
    Builtin::native("rfind", search::PARAMETERS, search::rfind).alias("sep", "x"),
    Builtin::native("index", search::PARAMETERS, search::index),
    Builtin::native("rindex", search::PARAMETERS, search::rindex),
    Builtin::native("count", search::PARAMETERS, search::count),
    Builtin::native("lower", SELF, case::lower),
    Builtin::native("upper", SELF, case::upper),
    Builtin::native("casefold", SELF, case::fold),
    Builtin::native("capitalize", SELF, case::capitalize),
    Builtin::native("title", SELF, case::title),
    Builtin::native("swapcase", SELF, case::swap),
    Builtin::native("islower", SELF, |heap, arguments| {
        Ok(case::has_only(examined(heap, arguments)?, char::is_lowercase).into())
    }),
    Builtin::native("isupper", SELF, |heap, arguments| {
        Ok(case::has_only(examined(heap, arguments)?, char::is_uppercase).into())
    }),
    Builtin::native("istitle", SELF, |heap, arguments| {
        Ok(case::is_title(examined(heap, arguments)?).into())
    }),
    Builtin::native("isascii", SELF, |heap, arguments| {
        Ok(examined(heap, arguments)?.is_ascii().into())
    }),
    Builtin::native("isprintable", SELF, |heap, arguments| {
        Ok(examined(heap, arguments)?.chars().all(unicode::is_printable).into())
    }),
    Builtin::native("isidentifier", SELF, |heap, arguments| {
        Ok(unicode::is_identifier(examined(heap, arguments)?).into())
    }),
    consists_of!("isalpha", unicode::is_letter),
    consists_of!("isalnum", |character| unicode::is_letter(character) || character.is_numeric()),
    consists_of!("isdecimal", |character| unicode::decimal_value(character).is_some()),
    consists_of!("isdigit", unicode::is_digit),
    consists_of!("isnumeric", |character| {
        character.is_numeric() || "零一二三四五六七八九十百千万億亿".contains(character)
    }),
    consists_of!("isspace", unicode::is_space),
    Builtin::native("format", &["self", "*values", "**fields"], template::format),
    Builtin::native("format_map", &["self", "mapping"], template::format_map)
        .or_python(template::FORMAT_MAP),
    Builtin::native("translate", &["self", "table"], translate::translate),
    Builtin::native("encode", encoding::PARAMETERS, encoding::encode),
];

/// The receiver, paid for as if each character were looked at.
#[inline]
fn examined<'a>(heap: &'a Heap, arguments: Arguments<'_>) -> Fallible<&'a str> {
    let text = heap.str(arguments.get(0))?;
    heap.step(text.len() / 8)?;
    Ok(text)
}

/// An argument such as `maxsplit`, which sets no limit if it is negative or left out.
fn limit(heap: &Heap, argument: Option<Value>) -> Fallible<usize> {
    let limit = argument.map_or(Ok(-1), |limit| heap.int(limit))?;
    Ok(usize::try_from(limit).unwrap_or(usize::MAX))
}

fn str(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match arguments.given(0) {
        None => heap.new_str(""),
        _ if arguments.given(1).or(arguments.given(2)).is_some() => {
            encoding::decode(heap, arguments)
        }
        Some(text @ Value::Str(_)) => Ok(text),
        Some(Value::Int(integer)) => heap.new_str(&smol_str::format_smolstr!("{integer}")),
        Some(value) => {
            let text = ops::str(heap, value)?;
            heap.new_string(text)
        }
    }
}

fn character(code: i64) -> Fallible<char> {
    match u32::try_from(code) {
        Ok(code @ ..=0x10_ffff) => char::from_u32(code)
            .ok_or_else(|| Fault::unsupported("a str cannot hold half of a surrogate pair")),
        _ => raise!(VALUE_ERROR, "a character's code must be in range(0x110000)"),
    }
}

fn chr(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let character = character(heap.int(arguments.get(0))?)?;
    heap.new_str(character.encode_utf8(&mut [0; 4]))
}

fn only_character(text: &str) -> Option<char> {
    let mut characters = text.chars();
    characters.next().filter(|_| characters.next().is_none())
}

fn code_of(character: char) -> Value {
    Value::Int(u32::from(character).into())
}

fn ord(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let value = arguments.get(0);
    let character = match value {
        Value::Str(id) => only_character(heap.str_at(id)),
        Value::Bytes(_) => match *heap.bytes(value)? {
            [byte] => Some(char::from(byte)),
            _ => None,
        },
        _ => None,
    };
    character.map(code_of).ok_or_else(|| heap.mismatch(value, "one character"))
}
