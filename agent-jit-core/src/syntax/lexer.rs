//! Text to tokens. It never fails: what it cannot read becomes a token that the parser refuses.

use smallvec::SmallVec;
use winnow::combinator::{alt, opt};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{one_of, take_while};

use super::quotes;
use crate::source::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Token<'s> {
    pub(super) kind: Kind,
    pub(super) text: &'s str,
    pub(super) span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A name or a keyword.
    Word,
    Number,
    /// A string with its prefix and quotes.
    Text,
    UnclosedText,
    Symbol,
    /// The start of a line that holds something, with the width of its indentation.
    Line(u32),
    End,
}

/// In a usual program.
const BYTES_PER_TOKEN: usize = 3;

/// A small program's tokens fit on the stack.
type TokenList<'s> = SmallVec<[Token<'s>; 64]>;

impl Token<'_> {
    pub(super) fn is_name(&self) -> bool {
        self.kind == Kind::Word && !is_keyword(self.text)
    }

    pub(super) fn ends_line(&self) -> bool {
        matches!(self.kind, Kind::Line(_) | Kind::End)
    }

    /// Whether a name, a literal or a bracket starts here.
    pub(super) fn starts_operand(&self) -> bool {
        self.is_name()
            || matches!(self.kind, Kind::Number | Kind::Text)
            || matches!(self.text, "(" | "[" | "{" | "..." | "True" | "False" | "None")
    }
}

/// The tokens of `text`, which starts `offset` bytes into the source. They begin with a line and
/// finish with the end. Lines inside matching brackets are not marked.
pub(super) fn tokenize(text: &str, offset: usize) -> TokenList<'_> {
    let mut tokens = TokenList::with_capacity(text.len() / BYTES_PER_TOKEN);
    let mut brackets = Brackets::default();
    let mut rest = text;
    let mut line = Some(indentation(rest));
    let mut last_end = offset;
    loop {
        skip_blanks(&mut rest, &mut line);
        let start = offset + text.len() - rest.len();
        let Some((kind, text)) = next_token(&mut rest) else { break };
        if let Some(width) = line.take() {
            brackets.lines.push(tokens.len());
            tokens.push(Token {
                kind: Kind::Line(width),
                text: "",
                span: Span::new(last_end, last_end),
            });
        }
        last_end = start + text.len();
        if kind == Kind::Symbol {
            brackets.see(text);
        }
        tokens.push(Token { kind, text, span: Span::new(start, last_end) });
    }
    brackets.drop_inner_lines(&mut tokens);
    tokens.push(Token { kind: Kind::End, text: "", span: Span::new(last_end, last_end) });
    tokens
}

/// Only a closed bracket joins lines, so one left open does not swallow the rest of the program.
#[derive(Default)]
struct Brackets {
    /// Each open bracket's closer, and how many of `lines` came before it.
    open: SmallVec<[(u8, usize); 8]>,
    lines: SmallVec<[usize; 16]>,
    inner_lines: Vec<usize>,
}

impl Brackets {
    fn see(&mut self, symbol: &str) {
        match symbol.as_bytes() {
            b"(" => self.open.push((b')', self.lines.len())),
            b"[" => self.open.push((b']', self.lines.len())),
            b"{" => self.open.push((b'}', self.lines.len())),
            [closer @ (b')' | b']' | b'}')] => self.close(*closer),
            _ => {}
        }
    }

    fn close(&mut self, closer: u8) {
        // Looking a little further down forgives one bracket left open inside this pair.
        let (count, before) = match *self.open.as_slice() {
            [.., (wanted, before)] if wanted == closer => (1, before),
            [.., (wanted, before), _] if wanted == closer => (2, before),
            _ => return,
        };
        self.open.truncate(self.open.len() - count);
        if before < self.lines.len() {
            self.inner_lines.extend(self.lines.drain(before..));
        }
    }

    fn drop_inner_lines(mut self, tokens: &mut TokenList<'_>) {
        if !self.inner_lines.is_empty() {
            self.inner_lines.sort_unstable();
            let mut inner = self.inner_lines.into_iter().peekable();
            let mut index = 0;
            tokens.retain(|_| {
                let is_inner = inner.next_if_eq(&index).is_some();
                index += 1;
                !is_inner
            });
        }
    }
}

fn indentation(line: &str) -> u32 {
    let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.fold(0, |width: u32, blank| {
        if blank == b'\t' { width | 7 } else { width }.saturating_add(1)
    })
}

fn skip_blanks(rest: &mut &str, line: &mut Option<u32>) {
    loop {
        let length = match rest.as_bytes() {
            [b' ', b' ', b' ', b' ', ..] => 4,
            [b' ' | b'\t' | b'\x0c', ..] | [b'\r'] | [b'\r', b'\n', ..] => 1,
            [b'\n', ..] => {
                *line = rest.get(1..).map(indentation);
                1
            }
            // A continued line, or a no-break space.
            [b'\\', b'\n', ..] | [0xc2, 0xa0, ..] => 2,
            [b'#', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            _ => return,
        };
        *rest = rest.get(length..).unwrap_or_default();
    }
}

/// Words and symbols are most of any program, so they are matched on bytes.
fn next_token<'s>(rest: &mut &'s str) -> Option<(Kind, &'s str)> {
    let (kind, length) = match rest.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let length = word_length(rest);
            match rest.as_bytes().get(length) {
                Some(b'"' | b'\'') if let Some(literal) = quotes::measure(rest) => literal,
                _ => (Kind::Word, length),
            }
        }
        [b'(' | b')' | b'[' | b']' | b',', ..] => (Kind::Symbol, 1),
        [b'"' | b'\'', ..] => quotes::measure(rest)?,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            return number.with_taken().parse_next(rest).ok();
        }
        [b'=' | b'!', b'=', b'=', ..] | [b'.', b'.', b'.', ..] => (Kind::Symbol, 3),
        [first @ (b'*' | b'/' | b'&' | b'|' | b'<' | b'>'), second, after @ ..]
            if first == second =>
        {
            (Kind::Symbol, 2 + usize::from(after.starts_with(b"=")))
        }
        [b'=' | b'!' | b'<' | b'>' | b':', b'=', ..]
        | [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'@', b'=', ..]
        | [b'=' | b'-', b'>', ..]
        | [b'?', b'?' | b'.', ..] => (Kind::Symbol, 2),
        [..0x80, ..] => (Kind::Symbol, 1),
        _ => match rest.chars().next()? {
            letter if letter.is_alphabetic() => (Kind::Word, word_length(rest)),
            other => (Kind::Symbol, other.len_utf8()),
        },
    };
    let (text, after) = rest.split_at_checked(length)?;
    *rest = after;
    Some((kind, text))
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word_length(text: &str) -> usize {
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'_' | b'A'..=b'Z' | b'0'..=b'9');
    let plain = text.bytes().position(|byte| !is_plain(byte)).unwrap_or(text.len());
    match text.as_bytes().get(plain) {
        Some(0x80..) => text.find(|c| !is_word_character(c)).unwrap_or(text.len()),
        _ => plain,
    }
}

fn number(rest: &mut &str) -> Result<Kind, EmptyError> {
    let digits = || (one_of('0'..='9'), take_while(0.., ('0'..='9', '_')));
    let mantissa = alt(((digits(), opt(('.', opt(digits())))).void(), ('.', digits()).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digits());
    (mantissa, opt(exponent)).parse_next(rest)?;
    // Trailing letters are taken too, so that `0xFF` and `10px` are each one token.
    let (letters, after) = rest.split_at(word_length(rest));
    if !is_keyword(letters) {
        *rest = after;
    }
    Ok(Kind::Number)
}

/// Words that mean something inside an expression. Those that only start a statement can still
/// name a field or a tool, as in `filter(mail, from == "a")`.
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "if" | "elif"
            | "else"
            | "for"
            | "in"
            | "is"
            | "not"
            | "and"
            | "or"
            | "lambda"
            | "return"
            | "True"
            | "False"
            | "None"
    )
}

/// Whether `word(...)` can be read as something other than a call.
pub(crate) fn is_reserved(word: &str) -> bool {
    is_keyword(word)
        || matches!(word, "true" | "false" | "null" | "await" | "yield")
        || matches!(word, "assert" | "del" | "except" | "raise" | "while" | "with")
}
