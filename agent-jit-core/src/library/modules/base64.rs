//! `base64`, and the error that it raises.

use std::sync::LazyLock;

use data_encoding::{BASE64, BASE64_NOPAD, BASE64URL, Encoding};

use crate::library::modules::support::flag_or;
use crate::library::{ClassEntry, Module};
use crate::value::{Builtin, Class, Fallible, Fault, Heap, Value, class, raise};

static BINARY_ERROR: Class = Class::new("Error").extends(&class::VALUE_ERROR);

pub(super) static BINASCII: Module =
    Module { classes: &[ClassEntry::of(&BINARY_ERROR)], ..Module::named("binascii") };

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("b64encode", &["s"], |heap, arguments| {
            encode(heap, arguments.get(0), &BASE64)
        }),
        Builtin::native("urlsafe_b64encode", &["s"], |heap, arguments| {
            encode(heap, arguments.get(0), &BASE64URL)
        }),
        Builtin::native("b64decode", &["s", "*", "validate?"], |heap, arguments| {
            let text = ascii_of(heap, arguments.get(0))?;
            if flag_or(heap, arguments.given(1), false)? {
                validate(&text)?;
            }
            decode(heap, &text)
        }),
        Builtin::native("urlsafe_b64decode", &["s"], |heap, arguments| {
            let text = ascii_of(heap, arguments.get(0))?;
            decode(heap, &text.replace('-', "+").replace('_', "/"))
        }),
    ],
    ..Module::named("base64")
};

/// Python ignores any spare bits in the last character.
static LENIENT: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = BASE64_NOPAD.specification();
    specification.check_trailing_bits = false;
    specification.encoding().unwrap_or(BASE64_NOPAD)
});

fn encode(heap: &mut Heap, data: Value, encoding: &Encoding) -> Fallible<Value> {
    let data = heap.bytes(data)?;
    heap.check_room(encoding.encode_len(data.len()))?;
    heap.new_bytes(encoding.encode(&data).as_bytes())
}

fn ascii_of(heap: &Heap, value: Value) -> Fallible<String> {
    let text = match value {
        Value::Str(id) if heap.str_at(id).is_ascii() => heap.str_at(id).to_owned(),
        Value::Str(_) => raise!(VALUE_ERROR, "base64 text must be ASCII"),
        _ => String::from_utf8_lossy(&heap.bytes(value)?).into_owned(),
    };
    heap.step(text.len() / 4)?;
    Ok(text)
}

fn is_symbol(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

fn validate(text: &str) -> Fallible<()> {
    let symbols = text.trim_end_matches('=');
    let is_overpadded =
        !symbols.len().is_multiple_of(4) && text.len() > symbols.len().next_multiple_of(4);
    if !symbols.bytes().all(is_symbol) || text.starts_with('=') || is_overpadded {
        return Err(Fault::new(&BINARY_ERROR, "Only base64 data is allowed"));
    }
    Ok(())
}

/// Other characters are skipped, and padding that completes a group of four ends the data.
fn decode(heap: &mut Heap, text: &str) -> Fallible<Value> {
    let mut symbols = Vec::with_capacity(text.len());
    let mut padding = 0;
    for byte in text.bytes() {
        if is_symbol(byte) {
            symbols.push(byte);
            padding = 0;
        } else if byte == b'=' && symbols.len() % 4 >= 2 {
            padding += 1;
            if (symbols.len() + padding).is_multiple_of(4) {
                break;
            }
        }
    }
    match LENIENT.decode(&symbols) {
        Ok(data) if (symbols.len() + padding).is_multiple_of(4) => heap.new_bytes(&data),
        _ => Err(Fault::new(&BINARY_ERROR, "Incorrect padding")),
    }
}
