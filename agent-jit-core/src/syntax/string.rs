//! What string, bytes and f-string literals say.

use super::ast::{ExprKind, Piece};
use super::cursor::{Failure, Parsed, Tokens, advance, ahead};
use super::escape::escape;
use super::expression::{expression_list, fragment};
use super::lexer::{Kind, Token};
use super::quotes::{Opening, field_length};
use crate::operator::Conversion;
use crate::source::Span;

const UNCLOSED_FIELD: &str = "this `{` needs an expression and a `}`, with no backslashes \
    outside its strings; write `{{` for a brace";

/// One literal, or several side by side, which are joined.
pub(super) fn strings(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let mut body = Body::of(advance(tokens), tokens.state)?;
    if body.is_plain() && ahead(tokens, 0).kind != Kind::Text {
        return Ok(ExprKind::Text(body.rest.into()));
    }
    let is_bytes = body.opening.is_bytes;
    let mut is_template = false;
    let mut pieces = Vec::new();
    loop {
        is_template |= body.opening.is_template;
        body.read(&mut pieces, 0)?;
        if ahead(tokens, 0).kind != Kind::Text {
            break;
        }
        let token = advance(tokens);
        body = Body::of(token, tokens.state)?;
        if body.opening.is_bytes != is_bytes {
            return Err(Failure::syntax(token.span, "bytes and text cannot be joined"));
        }
    }
    if is_template {
        return Ok(ExprKind::Template(pieces));
    }
    let text = match pieces.first() {
        Some(Piece::Text(text)) => text.as_str(),
        _ => "",
    };
    if is_bytes {
        Ok(ExprKind::Bytes(text.chars().filter_map(|byte| u8::try_from(byte).ok()).collect()))
    } else {
        Ok(ExprKind::Text(text.into()))
    }
}

/// What is left to read between a literal's quotes.
struct Body<'s> {
    rest: &'s str,
    /// The source offset at which `rest` ends.
    end: usize,
    opening: Opening,
    /// The nesting depth of the literal.
    depth: usize,
}

impl<'s> Body<'s> {
    fn of(token: Token<'s>, depth: usize) -> Parsed<Self> {
        let opening = Opening::of(token.text.as_bytes()).ok_or(Failure::Mismatch)?;
        let inside = opening.length..token.text.len() - opening.quote.len();
        let rest = token.text.get(inside).ok_or(Failure::Mismatch)?;
        if opening.is_bytes && !rest.is_ascii() {
            let message = "a bytes literal holds only ASCII; write \"...\".encode()";
            return Err(Failure::syntax(token.span, message));
        }
        Ok(Self { rest, end: token.span.end as usize - opening.quote.len(), opening, depth })
    }

    /// Whether it is text that says just what it spells.
    fn is_plain(&self) -> bool {
        !self.opening.is_template && !self.opening.is_bytes && !self.rest.contains('\\')
    }

    fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn take(&mut self, length: usize) -> &'s str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn error(&self, start: usize, message: &str) -> Failure {
        Failure::syntax(Span::new(start, self.offset()), message)
    }

    /// Reads to the end, or within `open_fields` fields to the `}` that ends a format spec.
    fn read(&mut self, pieces: &mut Vec<Piece>, open_fields: usize) -> Parsed<()> {
        let Opening { is_raw, is_template, is_bytes, .. } = self.opening;
        let is_plain = |byte: &u8| match byte {
            b'\\' => is_raw,
            b'{' | b'}' => !is_template,
            _ => true,
        };
        loop {
            push_text(pieces, self.take(self.rest.bytes().take_while(is_plain).count()));
            let start = self.offset();
            if self.rest.is_empty() || (open_fields > 0 && self.rest.starts_with('}')) {
                return Ok(());
            } else if self.eat("\\") {
                match escape(&mut self.rest, is_bytes) {
                    Ok(Some(meant)) => push_text(pieces, meant.encode_utf8(&mut [0; 4])),
                    Ok(None) => {}
                    Err(message) => return Err(self.error(start, message)),
                }
            } else if open_fields == 0 && self.eat("{{") {
                push_text(pieces, "{");
            } else if self.eat("}}") {
                push_text(pieces, "}");
            } else if open_fields < 2 && self.eat("{") {
                self.field(pieces, start, open_fields)?;
            } else {
                return Err(self.error(start, "write a brace twice to have one in an f-string"));
            }
        }
    }

    /// Reads the rest of a field whose `{` was at `start`.
    fn field(&mut self, pieces: &mut Vec<Piece>, start: usize, open_fields: usize) -> Parsed<()> {
        let offset = self.offset();
        let length = field_length(self.rest).ok_or_else(|| self.error(start, UNCLOSED_FIELD))?;
        let source = self.take(length);
        let labelled = source.trim_end().strip_suffix('=');
        if labelled.is_some() {
            push_text(pieces, source);
        }
        let value = fragment(labelled.unwrap_or(source), offset, self.depth, expression_list)?;
        let conversion = if self.eat("!s") {
            Some(Conversion::Str)
        } else if self.eat("!a") {
            Some(Conversion::Ascii)
        } else if self.eat("!r") || (labelled.is_some() && self.rest.starts_with('}')) {
            Some(Conversion::Repr)
        } else {
            None
        };
        let mut spec = Vec::new();
        if self.eat(":") {
            self.read(&mut spec, open_fields + 1)?;
        }
        pieces.push(Piece::Field { value, conversion, spec });
        if self.eat("}") { Ok(()) } else { Err(self.error(start, UNCLOSED_FIELD)) }
    }
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Text(text.to_owned())),
    }
}
