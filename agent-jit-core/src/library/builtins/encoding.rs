//! Text to bytes and back, in UTF-8, ASCII and Latin-1.

use crate::value::{Arguments, Fallible, Fault, Heap, Value, raise};

/// For `encode`, `decode` and the constructors that do their work.
pub(super) const PARAMETERS: &[&str] = &["self", "encoding?", "errors?"];
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Utf8WithMark,
    /// One byte for each character up to this one.
    UpTo(u8),
}

fn encoding(heap: &Heap, name: Option<Value>) -> Fallible<Encoding> {
    let Some(name) = name else { return Ok(Encoding::Utf8) };
    let name = crate::wording::clip(heap.str(name)?, 40);
    match name.to_ascii_lowercase().replace(['_', ' '], "-").as_str() {
        "utf-8" | "utf8" => Ok(Encoding::Utf8),
        "utf-8-sig" => Ok(Encoding::Utf8WithMark),
        "ascii" | "us-ascii" => Ok(Encoding::UpTo(0x7f)),
        "latin-1" | "latin1" | "iso-8859-1" | "iso8859-1" => Ok(Encoding::UpTo(0xff)),
        _ => Err(Fault::unsupported(format!(
            "the encoding {name:?} is not supported; use utf-8, ascii or latin-1"
        ))),
    }
}

fn errors(heap: &Heap, name: Option<Value>) -> Fallible<&str> {
    name.map_or(Ok("strict"), |name| heap.str(name))
}

fn unknown_handler() -> Fault {
    Fault::unsupported("errors must be 'strict', 'ignore' or 'replace'")
}

pub(super) fn encode(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.text(arguments.get(0))?;
    let errors = errors(heap, arguments.given(2))?;
    let last = match encoding(heap, arguments.given(1))? {
        Encoding::Utf8 => return heap.new_bytes(text.as_bytes()),
        Encoding::Utf8WithMark => {
            return heap.new_bytes(&[BYTE_ORDER_MARK, text.as_bytes()].concat());
        }
        Encoding::UpTo(last) => last,
    };
    heap.step(text.len() / 4)?;
    let mut bytes = Vec::with_capacity(text.len());
    for (position, character) in text.chars().enumerate() {
        match (u8::try_from(character), errors) {
            (Ok(byte), _) if byte <= last => bytes.push(byte),
            (_, "ignore") => {}
            (_, "replace") => bytes.push(b'?'),
            (_, "strict") => {
                raise!(UNICODE_ENCODE_ERROR, "cannot encode {character:?} in position {position}")
            }
            _ => return Err(unknown_handler()),
        }
    }
    heap.new_bytes(&bytes)
}

pub(super) fn decode(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let bytes = heap.bytes(arguments.get(0))?;
    let errors = errors(heap, arguments.given(2))?;
    let encoding = encoding(heap, arguments.given(1))?;
    heap.step(bytes.len() / 8)?;
    let mut text = String::with_capacity(bytes.len());
    let handle = |text: &mut String, byte: u8| {
        match errors {
            "ignore" => {}
            "replace" => text.push(char::REPLACEMENT_CHARACTER),
            "strict" => raise!(UNICODE_DECODE_ERROR, "cannot decode the byte {byte:#04x}"),
            _ => return Err(unknown_handler()),
        }
        Ok(())
    };
    if let Encoding::UpTo(last) = encoding {
        for byte in bytes.iter().copied() {
            if byte <= last {
                text.push(char::from(byte));
            } else {
                handle(&mut text, byte)?;
            }
        }
        return heap.new_string(text);
    }
    let unmarked = bytes.strip_prefix(BYTE_ORDER_MARK).filter(|_| encoding != Encoding::Utf8);
    for chunk in unmarked.unwrap_or(&bytes).utf8_chunks() {
        text.push_str(chunk.valid());
        if let Some(byte) = chunk.invalid().first() {
            handle(&mut text, *byte)?;
        }
    }
    heap.new_string(text)
}
