//! Percent-encoding.

use percent_encoding::{percent_decode_str, percent_encode_byte};

use crate::value::{Arguments, Fallible, Fault, Heap, Value};

pub(super) fn quote(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    encode(heap, arguments, "/", false)
}

pub(super) fn quote_plus(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    encode(heap, arguments, "", true)
}

fn encode(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    usually_safe: &str,
    space_is_plus: bool,
) -> Fallible<Value> {
    require_utf8(heap, arguments.optional(2))?;
    let data = match arguments.get(0) {
        bytes @ Value::Bytes(_) => &*heap.bytes(bytes)?,
        text => heap.str(text)?.as_bytes(),
    };
    let safe = arguments.given(1).map_or(Ok(usually_safe), |safe| heap.str(safe))?.as_bytes();
    heap.check_room(data.len() * 3)?;
    heap.scan(data.len().saturating_mul(1 + safe.len()))?;
    let mut quoted = String::with_capacity(data.len());
    for &byte in data {
        let is_unreserved = byte.is_ascii_alphanumeric() || b"_.-~".contains(&byte);
        if byte == b' ' && space_is_plus {
            quoted.push('+');
        } else if is_unreserved || (byte.is_ascii() && safe.contains(&byte)) {
            quoted.push(byte.into());
        } else {
            quoted.push_str(percent_encode_byte(byte));
        }
    }
    heap.new_string(quoted)
}

pub(super) fn unquote(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    require_utf8(heap, arguments.optional(1))?;
    let text = heap.text(arguments.get(0))?;
    heap.new_str(&percent_decode_str(&text).decode_utf8_lossy())
}

fn require_utf8(heap: &Heap, encoding: Option<Value>) -> Fallible<()> {
    match encoding.map_or(Ok("utf-8"), |name| heap.str(name))? {
        "utf-8" | "utf8" | "UTF-8" => Ok(()),
        _ => Err(Fault::unsupported("a URL's encoding must be utf-8")),
    }
}
