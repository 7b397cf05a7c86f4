//! Bytes. Most of their methods are those of `str`, run on one character for each byte.

use std::fmt::Write;

use super::text::{edit, search, split};
use super::{PART, encoding};
use crate::library::{self, ClassEntry, Module};
use crate::value::{
    Arguments, Body, Builtin, Fallible, Fault, Heap, NativeFunction, Value, class, raise,
};

/// A method that gives what the method of `str` with its name gives.
macro_rules! like_text {
    ($name:literal, $parameters:expr) => {
        Builtin::native($name, $parameters, |heap, arguments| {
            as_text(heap, arguments, text_method($name)?)
        })
    };
}

pub(super) static MODULE: Module = Module {
    classes: &[ClassEntry {
        constructor: Some(&Builtin::native("bytes", &["source?", "encoding?", "errors?"], bytes)),
        methods: &[
            Builtin::native("decode", encoding::PARAMETERS, encoding::decode),
            Builtin::native("hex", &["self", "sep?"], hex),
            Builtin::native("isascii", &["self"], |heap, arguments| {
                let bytes = heap.bytes(arguments.get(0))?;
                heap.scan(bytes.len())?;
                Ok(Value::Bool(bytes.is_ascii()))
            }),
            Builtin::native("join", &["self", "parts"], join),
            like_text!("split", split::PARAMETERS),
            like_text!("rsplit", split::PARAMETERS),
            Builtin::native("splitlines", &["self", "keepends?"], split_lines),
            like_text!("partition", &["self", "sep"]),
            like_text!("rpartition", &["self", "sep"]),
            like_text!("strip", &["self", "chars?"]),
            like_text!("lstrip", &["self", "chars?"]),
            like_text!("rstrip", &["self", "chars?"]),
            like_text!("removeprefix", &["self", "prefix"]),
            like_text!("removesuffix", &["self", "suffix"]),
            like_text!("replace", &["self", "old", "new", "count?"]),
            like_text!("lower", &["self"]),
            like_text!("upper", &["self"]),
            like_text!("title", &["self"]),
            like_text!("capitalize", &["self"]),
            like_text!("swapcase", &["self"]),
            like_text!("isalnum", &["self"]),
            like_text!("isalpha", &["self"]),
            like_text!("isdigit", &["self"]),
            like_text!("islower", &["self"]),
            like_text!("isspace", &["self"]),
            like_text!("istitle", &["self"]),
            like_text!("isupper", &["self"]),
            like_text!("ljust", &["self", "width", "fill?"]),
            like_text!("rjust", &["self", "width", "fill?"]),
            like_text!("center", &["self", "width", "fill?"]),
            like_text!("zfill", &["self", "width"]),
            like_text!("startswith", search::AFFIX),
            like_text!("endswith", search::AFFIX),
            Builtin::native("find", search::PARAMETERS, |heap, arguments| {
                look_for(heap, arguments, search::find)
            }),
            Builtin::native("rfind", search::PARAMETERS, |heap, arguments| {
                look_for(heap, arguments, search::rfind)
            }),
            Builtin::native("index", search::PARAMETERS, |heap, arguments| {
                look_for(heap, arguments, search::index)
            }),
            Builtin::native("rindex", search::PARAMETERS, |heap, arguments| {
                look_for(heap, arguments, search::rindex)
            }),
            Builtin::native("count", search::PARAMETERS, |heap, arguments| {
                look_for(heap, arguments, search::count)
            }),
        ],
        functions: &[Builtin::native("fromhex", &["text"], from_hex)],
        ..ClassEntry::of(&class::BYTES)
    }],
    ..PART
};

fn bytes(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let bytes = match arguments.given(0) {
        Some(Value::Str(_)) if arguments.given(1).is_none() => {
            raise!(TYPE_ERROR, "bytes() of a str needs an encoding; use text.encode()")
        }
        _ if arguments.given(1).or(arguments.given(2)).is_some() => {
            return encoding::encode(heap, arguments);
        }
        None => Vec::new(),
        Some(count @ (Value::Int(_) | Value::Bool(_) | Value::Big(_))) => {
            let Ok(count) = usize::try_from(heap.int(count)?) else {
                raise!(VALUE_ERROR, "the number of bytes cannot be negative");
            };
            heap.check_room(count)?;
            vec![0; count]
        }
        Some(iterable) => collect(heap, iterable)?,
    };
    heap.new_bytes(&bytes)
}

/// The bytes that an iterable of integers gives.
pub(super) fn collect(heap: &mut Heap, iterable: Value) -> Fallible<Vec<u8>> {
    match iterable {
        Value::Str(_) => Err(heap.mismatch(iterable, "bytes")),
        _ => heap.items(iterable)?.into_iter().map(|item| byte(heap, item)).collect(),
    }
}

fn byte(heap: &Heap, value: Value) -> Fallible<u8> {
    match u8::try_from(heap.int(value)?) {
        Ok(byte) => Ok(byte),
        Err(_) => raise!(VALUE_ERROR, "bytes must be in range(0, 256)"),
    }
}

fn hex(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let bytes = heap.bytes(arguments.get(0))?;
    let separator = arguments.given(1).map(|separator| heap.str(separator)).transpose()?;
    if separator.is_some_and(|separator| separator.len() != 1) {
        raise!(VALUE_ERROR, "the separator must be one ASCII character");
    }
    heap.check_room(bytes.len().saturating_mul(3))?;
    heap.step(bytes.len())?;
    let mut text = String::new();
    for (index, byte) in bytes.iter().enumerate() {
        text.extend(separator.filter(|_| index > 0));
        _ = write!(text, "{byte:02x}");
    }
    heap.new_string(text)
}

fn from_hex(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.str(arguments.get(0))?;
    heap.step(text.len() / 4)?;
    let mut bytes = Vec::new();
    let mut characters = text.chars();
    while let Some(first) = characters.find(|first| !matches!(first, ' ' | '\t'..='\r')) {
        let second = characters.next().unwrap_or_default();
        let (Some(high), Some(low)) = (first.to_digit(16), second.to_digit(16)) else {
            raise!(VALUE_ERROR, "fromhex() needs two hexadecimal digits for each byte");
        };
        bytes.push((high * 16 + low) as u8);
    }
    heap.new_bytes(&bytes)
}

fn join(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let parts = heap.items(arguments.get(1))?;
    let parts = heap.new_list(parts)?;
    as_text(heap, Arguments::of(&[arguments.get(0), parts]), edit::join)
}

fn split_lines(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    as_text(heap, arguments, |heap, arguments| {
        split::lines(heap, arguments, |character| matches!(character, '\n' | '\r'))
    })
}

fn text_method(name: &str) -> Fallible<NativeFunction> {
    let method = library::methods(name).and_then(|methods| methods.of(&class::STR));
    match method.map(|method| method.body) {
        Some(Body::Native(function)) => Ok(function),
        _ => Err(Fault::internal("bytes borrows a method that str lacks")),
    }
}

/// A search, where an integer stands for that one byte.
fn look_for(heap: &mut Heap, arguments: Arguments<'_>, method: NativeFunction) -> Fallible<Value> {
    let mut named = arguments.named.to_vec();
    if let Some(wanted @ (Value::Int(_) | Value::Bool(_))) = named.get_mut(1) {
        *wanted = heap.new_bytes(&[byte(heap, *wanted)?])?;
    }
    as_text(heap, Arguments::of(&named), method)
}

fn as_text(heap: &mut Heap, arguments: Arguments<'_>, method: NativeFunction) -> Fallible<Value> {
    let named = arguments.named.iter().map(|argument| convert(heap, *argument, to_text));
    let named = named.collect::<Fallible<Vec<_>>>()?;
    let result = method(heap, Arguments::of(&named))?;
    convert(heap, result, to_bytes)
}

/// Converts a value, or each item of a list or a tuple.
fn convert(
    heap: &mut Heap,
    value: Value,
    conversion: fn(&mut Heap, Value) -> Fallible<Value>,
) -> Fallible<Value> {
    if !matches!(value, Value::List(_) | Value::Tuple(_)) {
        return conversion(heap, value);
    }
    let mut items = heap.items(value)?;
    for item in &mut items {
        *item = conversion(heap, *item)?;
    }
    if matches!(value, Value::List(_)) { heap.new_list(items) } else { heap.new_tuple(items) }
}

/// A byte that would be a letter or a space only as a character moves to the private use area.
fn to_text(heap: &mut Heap, value: Value) -> Fallible<Value> {
    if !matches!(value, Value::Bytes(_) | Value::Str(_)) {
        return Ok(value);
    }
    let bytes = heap.bytes(value)?;
    heap.step(bytes.len() / 4)?;
    let character = |byte: &u8| match byte {
        0x1c..=0x1f | 0x80.. => char::from_u32(0xe000 + u32::from(*byte)).unwrap_or_default(),
        _ => char::from(*byte),
    };
    heap.new_string(bytes.iter().map(character).collect())
}

fn to_bytes(heap: &mut Heap, value: Value) -> Fallible<Value> {
    let Value::Str(id) = value else { return Ok(value) };
    let bytes: Vec<u8> = heap.str_at(id).chars().map(|character| character as u8).collect();
    heap.new_bytes(&bytes)
}
