//! Where a string literal, or a field of an f-string, ends.

use super::lexer::Kind;

/// How far to go back after a field that does not end. Going back a long way, once for each
/// literal on the way, would be quadratic.
const MAX_REREAD_BYTES: usize = 128;

/// How many f-strings may stand inside one another.
const MAX_TEMPLATE_DEPTH: usize = 8;

/// A literal's prefix and opening quote.
#[derive(Clone, Copy, Default)]
pub(super) struct Opening {
    pub(super) is_raw: bool,
    pub(super) is_template: bool,
    pub(super) is_bytes: bool,
    pub(super) quote: &'static str,
    /// Of the prefix and the quote together.
    pub(super) length: usize,
}

impl Opening {
    pub(super) fn of(text: &[u8]) -> Option<Self> {
        let mut opening = Self::default();
        let mut has_kind = false;
        let mut rest = text;
        while let Some((letter, after)) = rest.split_first() {
            match letter {
                b'r' | b'R' if !opening.is_raw => opening.is_raw = true,
                b'f' | b'b' | b'u' | b'F' | b'B' | b'U' if !has_kind => {
                    has_kind = true;
                    opening.is_template = matches!(letter, b'f' | b'F');
                    opening.is_bytes = matches!(letter, b'b' | b'B');
                }
                _ => break,
            }
            rest = after;
        }
        opening.quote = match rest {
            [b'"', b'"', b'"', ..] => "\"\"\"",
            [b'\'', b'\'', b'\'', ..] => "'''",
            [b'"', ..] => "\"",
            [b'\'', ..] => "'",
            _ => return None,
        };
        opening.length = text.len() - rest.len() + opening.quote.len();
        Some(opening)
    }
}

/// The kind and length of the literal that `text` starts with, if it starts with one. An unclosed
/// one ends with its line, unless it is triple-quoted.
pub(super) fn measure(text: &str) -> Option<(Kind, usize)> {
    let opening = Opening::of(text.as_bytes())?;
    let mut scanner = Scanner { rest: text.as_bytes() };
    let kind = if scanner.literal(opening, 0) { Kind::Text } else { Kind::UnclosedText };
    Some((kind, text.len() - scanner.rest.len()))
}

/// The length of the expression that starts a field, up to the `}`, `:` or `!` that ends it.
pub(super) fn field_length(text: &str) -> Option<usize> {
    let mut scanner = Scanner { rest: text.as_bytes() };
    scanner.field(true, 0).then(|| text.len() - scanner.rest.len())
}

/// It stops only at ASCII bytes and at the end, so never inside a character.
struct Scanner<'s> {
    rest: &'s [u8],
}

impl Scanner<'_> {
    fn skip(&mut self, count: usize) {
        self.rest = self.rest.get(count..).unwrap_or_default();
    }

    /// Passes over a literal inside `depth` others, and tells whether it was closed.
    fn literal(&mut self, opening: Opening, depth: usize) -> bool {
        let quote = opening.quote.as_bytes();
        let may_span_lines = quote.len() == 3;
        let mut has_fields = opening.is_template;
        self.skip(opening.length);
        loop {
            match self.rest {
                [] => return false,
                [b'\n', ..] if !may_span_lines => return false,
                [b'"' | b'\'', ..] if self.rest.starts_with(quote) => {
                    self.skip(quote.len());
                    return true;
                }
                [b'\\', b'{', ..] => self.skip(1),
                [b'\\', ..] | [b'{', b'{', ..] => self.skip(2),
                // A field may hold the literal's own quotes.
                [b'{', field @ ..] if has_fields => {
                    self.rest = field;
                    if !self.field(may_span_lines, depth) {
                        if depth > 0 || field.len() - self.rest.len() > MAX_REREAD_BYTES {
                            return false;
                        }
                        // Find the closing quote, so that the error can point at the field.
                        has_fields = false;
                        self.rest = field;
                    }
                }
                [_, others @ ..] => {
                    let is_special =
                        |byte: &u8| matches!(byte, b'\n' | b'"' | b'\'' | b'\\' | b'{');
                    self.skip(1 + others.iter().position(is_special).unwrap_or(others.len()));
                }
            }
        }
    }

    /// Passes over a field's expression, and tells whether it came to an end.
    fn field(&mut self, may_span_lines: bool, depth: usize) -> bool {
        let mut open_brackets = 0_usize;
        loop {
            if let Some(opening) = Opening::of(self.rest) {
                if depth == MAX_TEMPLATE_DEPTH || !self.literal(opening, depth + 1) {
                    return false;
                }
                continue;
            }
            let mut length = 1;
            match self.rest {
                [] | [b'\\', ..] => return false,
                [b'\n', ..] if !may_span_lines => return false,
                [b'!', b'=', ..] => {}
                [b'}' | b':' | b'!', ..] if open_brackets == 0 => return true,
                [b'(' | b'[' | b'{', ..] => open_brackets += 1,
                [b')' | b']' | b'}', ..] => open_brackets = open_brackets.saturating_sub(1),
                // A whole word at a time, because the `f` of `if"{"` is no prefix.
                [b'a'..=b'z' | b'A'..=b'Z', ..] => {
                    length = self.rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
                }
                _ => {}
            }
            self.skip(length);
        }
    }
}
