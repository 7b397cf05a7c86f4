//! String literals: where one ends, and what it says.

use winnow::combinator::{alt, opt};
use winnow::prelude::*;
use winnow::token::{any, take, take_till, take_while};

use super::Span;
use super::ast::Piece;
use super::cursor::{Failure, Parsed};
use super::expression::fragment;
use super::lexer::{Kind, Lexed, Token};
use crate::diagnostic::Code;

const MAX_REREAD_BYTES: usize = 128;

struct Opening<'s> {
    is_raw: bool,
    is_template: bool,
    quote: &'s str,
}

fn opening<'s>(rest: &mut &'s str) -> Lexed<Opening<'s>> {
    (take_while(0..=2, ['r', 'f', 'R', 'F']), alt(("\"\"\"", "'''", "\"", "'")))
        .map(|(prefix, quote): (&str, _)| Opening {
            is_raw: prefix.contains(['r', 'R']),
            is_template: prefix.contains(['f', 'F']),
            quote,
        })
        .parse_next(rest)
}

/// Passes over one literal. An unclosed one ends with its line, unless it is triple-quoted.
pub(super) fn skip(rest: &mut &str) -> Lexed<Kind> {
    let Opening { is_template, quote, .. } = opening(rest)?;
    Ok(if skip_body(rest, quote, is_template).is_ok() { Kind::Text } else { Kind::UnclosedText })
}

fn skip_body(rest: &mut &str, quote: &str, mut has_fields: bool) -> Lexed<()> {
    loop {
        take_till(0.., ['\\', '"', '\'', '\n', '{']).parse_next(rest)?;
        if opt(quote).parse_next(rest)?.is_some() {
            return Ok(());
        }
        match any.verify(|c| *c != '\n' || quote.len() == 3).parse_next(rest)? {
            '\\' if !rest.starts_with('{') => drop(any.parse_next(rest)?),
            // A field may hold the literal's own quotes. After one bad field there is no telling.
            '{' if has_fields && opt('{').parse_next(rest)?.is_none() => {
                let before = *rest;
                has_fields = field_source(rest, quote.len() == 3).is_ok();
                if !has_fields {
                    // Going back over a long way, once for each literal in it, would be quadratic.
                    if before.len() - rest.len() > MAX_REREAD_BYTES {
                        return Err(winnow::error::EmptyError);
                    }
                    *rest = before;
                }
            }
            _ => {}
        }
    }
}

/// Passes over a field's expression, up to the `}`, `:` or `!` that ends it.
fn field_source(rest: &mut &str, may_span_lines: bool) -> Lexed<()> {
    let mut depth = 0_usize;
    loop {
        if depth == 0 && rest.starts_with(['}', ':', '!']) && !rest.starts_with("!=") {
            return Ok(());
        }
        match any.verify(|c| *c != '\\' && (*c != '\n' || may_span_lines)).parse_next(rest)? {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            '"' => skip_body(rest, "\"", false)?,
            '\'' => skip_body(rest, "'", false)?,
            _ => {}
        }
    }
}

/// Adds what a [`Kind::Text`] token says to `pieces`, and tells whether it was an f-string.
pub(super) fn decode(token: &Token<'_>, depth: usize, pieces: &mut Vec<Piece>) -> Parsed<bool> {
    let mut rest = token.text;
    let Opening { is_raw, is_template, quote } =
        opening(&mut rest).map_err(|_| Failure::Mismatch)?;
    let rest = rest.strip_suffix(quote).unwrap_or(rest);
    let mut body =
        Body { rest, end: token.span.end as usize - quote.len(), is_raw, is_template, depth };
    body.read(pieces, 0).map(|()| is_template)
}

struct Body<'s> {
    rest: &'s str,
    /// The source offset at which `rest` ends.
    end: usize,
    is_raw: bool,
    is_template: bool,
    depth: usize,
}

impl Body<'_> {
    fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn error(&self, start: usize, message: &str) -> Failure {
        Failure::new(Code::Syntax, Span::new(start, self.offset()), message)
    }

    /// Reads to the end, or within `open_fields` fields to the `}` that ends a format spec.
    fn read(&mut self, pieces: &mut Vec<Piece>, open_fields: usize) -> Parsed<()> {
        loop {
            let is_special =
                |c| (c == '\\' && !self.is_raw) || (matches!(c, '{' | '}') && self.is_template);
            let (plain, rest) =
                self.rest.split_at(self.rest.find(is_special).unwrap_or(self.rest.len()));
            self.rest = rest;
            push_text(pieces, plain);
            let start = self.offset();
            if rest.is_empty() || (open_fields > 0 && rest.starts_with('}')) {
                return Ok(());
            } else if self.eat("\\") {
                let bad =
                    "this escape does not spell a character; write r\"...\" to keep backslashes";
                let meant = escape(&mut self.rest).map_err(|_| self.error(start, bad))?;
                push_text(pieces, meant.map(String::from).as_deref().unwrap_or_default());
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

    fn field(&mut self, pieces: &mut Vec<Piece>, start: usize, open_fields: usize) -> Parsed<()> {
        const UNCLOSED: &str = "this `{` needs an expression and a `}`, with no backslashes outside its strings; write `{{` for a brace";
        let offset = self.offset();
        let source = (|rest: &mut _| field_source(rest, true)).take().parse_next(&mut self.rest);
        let mut source = source.map_err(|_| self.error(start, UNCLOSED))?;
        let labelled = source.trim_end().strip_suffix('=');
        if let Some(expression) = labelled {
            push_text(pieces, source);
            source = expression;
        }
        let value = fragment(source, offset, self.depth)?;
        let repr =
            self.eat("!r") || (!self.eat("!s") && labelled.is_some() && self.rest.starts_with('}'));
        let mut spec = Vec::new();
        if self.eat(":") {
            self.read(&mut spec, open_fields + 1)?;
        }
        pieces.push(Piece::Field { value, repr, spec });
        if self.eat("}") { Ok(()) } else { Err(self.error(start, UNCLOSED)) }
    }
}

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Text(text.to_owned())),
    }
}

/// What follows a backslash. An unknown escape gives the backslash and reads nothing, so `"\d"` and
/// `"\1"` reach a regex as written.
fn escape(rest: &mut &str) -> Lexed<Option<char>> {
    let hex = |digits: usize| {
        take(digits)
            .verify(|text: &str| !text.starts_with('+'))
            .verify_map(|text| u32::from_str_radix(text, 16).ok())
    };
    let simple = any.verify_map(|c| match c {
        '\n' => Some(None),
        '\\' | '"' | '\'' => Some(Some(c)),
        '0' => Some(Some('\0')),
        'a' => Some(Some('\x07')),
        'b' => Some(Some('\x08')),
        'f' => Some(Some('\x0c')),
        'n' => Some(Some('\n')),
        'r' => Some(Some('\r')),
        't' => Some(Some('\t')),
        'v' => Some(Some('\x0b')),
        _ => None,
    });
    let octal = take_while(3, '0'..='7')
        .verify_map(|digits| u8::from_str_radix(digits, 8).ok())
        .map(|code| Some(char::from(code)));
    if let Some(meant) = opt(alt((octal, simple))).parse_next(rest)? {
        return Ok(meant);
    }
    let surrogate_pair = ('u', hex(4), "\\u", hex(4)).verify_map(|(_, high, _, low)| {
        let is_pair = (0xd800..0xdc00).contains(&high) && (0xdc00..0xe000).contains(&low);
        is_pair.then(|| 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00))
    });
    let code = alt((
        surrogate_pair,
        ('u', hex(4)).map(|(_, n)| n),
        ('U', hex(8)).map(|(_, n)| n),
        ('x', hex(2)).map(|(_, n)| n),
    ));
    match opt(code).parse_next(rest)? {
        Some(code) => char::from_u32(code).map(Some).ok_or(winnow::error::EmptyError),
        None => Ok(Some('\\')),
    }
}
