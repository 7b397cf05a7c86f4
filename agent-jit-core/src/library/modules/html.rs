//! `html`

use crate::library::Module;
use crate::value::{Arguments, Builtin, Fallible, Heap, Value};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::python(
            "escape",
            &["s", "quote?"],
            r"def escape(s, quote=True):
    s = s.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;')
    return s.replace('\x22', '&quot;').replace('\x27', '&#x27;') if quote else s",
        ),
        Builtin::native("unescape", &["s"], unescape),
    ],
    ..Module::named("html")
};

fn unescape(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.text(arguments.get(0))?;
    heap.scan(text.len())?;
    heap.check_room(text.len() * 2)?;
    let mut plain = String::with_capacity(text.len());
    let mut rest = &*text;
    while !rest.is_empty() {
        heap.step(8)?;
        let next_reference = rest.match_indices('&').find(|(at, _)| *at > 0);
        let (piece, after) = rest.split_at(next_reference.map_or(rest.len(), |(at, _)| at));
        let unescaped = htmlize::unescape(piece);
        if piece.starts_with("&#") {
            plain.push_str(unescaped.strip_prefix(is_dropped).unwrap_or(&unescaped));
        } else {
            plain.push_str(&unescaped);
        }
        rest = after;
    }
    heap.new_string(plain)
}

/// Unlike a browser, Python drops a numeric reference to a control character or a non-character.
fn is_dropped(character: char) -> bool {
    matches!(character, '\x01'..='\x08' | '\x0b' | '\x0e'..='\x1f' | '\x7f')
        || matches!(character, '\u{fdd0}'..='\u{fdef}')
        || u32::from(character) & 0xfffe == 0xfffe
}
