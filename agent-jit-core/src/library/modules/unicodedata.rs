//! `unicodedata`

use unicode_general_category::get_general_category;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;

use crate::library::Module;
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Heap, Value, raise};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("normalize", &["form", "text"], normalize),
        Builtin::native("combining", &["character"], |heap, arguments| {
            let character = only_character(heap, arguments.get(0))?;
            Ok(Value::Int(canonical_combining_class(character).into()))
        }),
        Builtin::native("category", &["character"], |heap, arguments| {
            let character = only_character(heap, arguments.get(0))?;
            heap.new_str(get_general_category(character).abbreviation())
        }),
    ],
    ..Module::named("unicodedata")
};

fn only_character(heap: &Heap, value: Value) -> Fallible<char> {
    heap.str(value)?.parse().map_err(|_| heap.mismatch(value, "one character"))
}

fn normalize(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.text(arguments.get(1))?;
    heap.step(text.len())?;
    // A run of combining marks is held whole, to be sorted.
    heap.check_room_for_items(text.len())?;
    let characters: &mut dyn Iterator<Item = char> = match heap.str(arguments.get(0))? {
        _ if text.is_empty() => return Ok(arguments.get(1)),
        "NFC" => &mut text.nfc(),
        "NFD" => &mut text.nfd(),
        "NFKC" => &mut text.nfkc(),
        "NFKD" => &mut text.nfkd(),
        _ => raise!(VALUE_ERROR, "invalid normalization form"),
    };
    let mut normal = String::new();
    for character in characters {
        ops::append(heap, &mut normal, character.encode_utf8(&mut [0; 4]))?;
    }
    heap.new_string(normal)
}
