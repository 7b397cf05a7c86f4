//! Showing a person text that a model or a tool wrote.

use std::borrow::Cow;

/// Whether a terminal would act on this character, or it could hide or reorder what is shown.
/// Line feeds and tabs are printable.
pub fn is_unprintable(c: char) -> bool {
    let is_invisible = matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_invisible || (c.is_control() && c != '\n' && c != '\t')
}

/// `text` with its [unprintable](is_unprintable) characters as JSON escapes, which inside JSON leaves its meaning as it was.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_plain =
        text.bytes().fold(true, |is_plain, byte| is_plain & (matches!(byte, b' '..=b'~' | b'\n')));
    if is_plain || !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    text.split_inclusive(is_unprintable)
        .map(|piece| match piece.chars().next_back().filter(|last| is_unprintable(*last)) {
            Some(last) => Cow::Owned(format!(
                "{}\\u{:04x}",
                piece.strip_suffix(last).unwrap_or(piece),
                u32::from(last)
            )),
            None => Cow::Borrowed(piece),
        })
        .collect::<String>()
        .into()
}
