//! The token stream that the grammar reads, and its errors.

use winnow::error::ParserError;
use winnow::prelude::*;
use winnow::stream::{Stateful, Stream, TokenSlice};
use winnow::token::any;

use super::ast::Name;
use super::habits;
use super::lexer::{Kind, Token};
use crate::diagnostic::{Code, Problem};
use crate::limits::MAX_NESTING;
use crate::source::Span;
use crate::wording::clip;

/// The state is the nesting depth.
pub(super) type Tokens<'t> = Stateful<TokenSlice<'t, Token<'t>>, usize>;
pub(super) type Parsed<T> = Result<T, Failure>;

#[derive(Debug)]
pub(super) enum Failure {
    /// This alternative does not start here; another may.
    Mismatch,
    Error(Box<Problem>),
}

impl<'t> ParserError<Tokens<'t>> for Failure {
    type Inner = Self;

    fn from_input(_: &Tokens<'t>) -> Self {
        Self::Mismatch
    }

    fn is_backtrack(&self) -> bool {
        matches!(self, Self::Mismatch)
    }

    fn into_inner(self) -> Result<Self, Self> {
        Ok(self)
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Error(Box::new(problem))
    }
}

impl Failure {
    #[cold]
    pub(super) fn syntax(span: Span, message: impl Into<String>) -> Self {
        Problem::new(Code::Syntax, span, message).into()
    }

    #[cold]
    pub(super) fn unsupported(span: Span, rewrite: impl Into<String>) -> Self {
        Problem::new(Code::Unsupported, span, rewrite).into()
    }

    pub(super) fn into_problem(self, tokens: &Tokens<'_>) -> Problem {
        match self {
            Self::Error(problem) => *problem,
            Self::Mismatch => {
                Problem::new(Code::Syntax, ahead(tokens, 0).span, "this does not parse")
            }
        }
    }
}

/// The token `distance` past the next one, or the end.
#[inline]
pub(super) fn ahead<'t>(tokens: &Tokens<'t>, distance: usize) -> Token<'t> {
    const END: Token<'_> = Token { kind: Kind::End, text: "", span: Span { start: 0, end: 0 } };
    tokens.input.get(distance).or(tokens.input.last()).copied().unwrap_or(END)
}

#[inline]
pub(super) fn next_is(tokens: &Tokens<'_>, text: &str) -> bool {
    tokens.input.first().is_some_and(|token| token.text == text)
}

/// From `start` to the last token read.
pub(super) fn span_from(tokens: &Tokens<'_>, start: Span) -> Span {
    start.to(tokens.input.previous_tokens().next().map_or(start, |token| token.span))
}

/// Reads the next token. The end is never passed.
#[inline]
pub(super) fn advance<'t>(tokens: &mut Tokens<'t>) -> Token<'t> {
    let token = ahead(tokens, 0);
    if token.kind != Kind::End {
        tokens.next_token();
    }
    token
}

/// Matches a symbol or keyword.
#[inline]
pub(super) fn exactly<'t>(text: &'static str) -> impl Parser<Tokens<'t>, &'t Token<'t>, Failure> {
    any.verify(move |token: &&Token<'_>| token.text == text)
}

/// Reads a symbol or keyword if it is next.
#[inline]
pub(super) fn eat(tokens: &mut Tokens<'_>, text: &'static str) -> bool {
    next_is(tokens, text) && tokens.next_token().is_some()
}

/// What `parser` reads after `text`, if that is next.
#[inline]
pub(super) fn after<'t, T>(
    tokens: &mut Tokens<'t>,
    text: &'static str,
    parser: impl FnOnce(&mut Tokens<'t>) -> Parsed<T>,
) -> Parsed<Option<T>> {
    if eat(tokens, text) { parser(tokens).map(Some) } else { Ok(None) }
}

pub(super) fn expect(tokens: &mut Tokens<'_>, text: &'static str) -> Parsed<()> {
    if eat(tokens, text) { Ok(()) } else { Err(expected(tokens, &format!("`{text}`"))) }
}

/// The error for finding the next token where `what` should be.
#[cold]
pub(super) fn expected(tokens: &Tokens<'_>, what: &str) -> Failure {
    let token = ahead(tokens, 0);
    if let Some(rewrite) = habits::rewrite_for_token(token.text) {
        return Failure::unsupported(token.span, rewrite);
    }
    let message = match token.kind {
        Kind::UnclosedText => {
            "this string is never closed; a string over several lines needs triple quotes"
                .to_owned()
        }
        _ if token.text == "=" && matches!(what, "an operator" | "`:`") => {
            "to compare write `==`".to_owned()
        }
        Kind::Line(_) | Kind::End => format!("expected {what}, but the line ends"),
        _ => format!("expected {what}, found `{}`", clip(token.text, 30).escape_debug())
            .replace("\\\"", "\"")
            .replace("\\'", "'"),
    };
    Failure::syntax(token.span, message)
}

/// Runs `parser` one level deeper. All recursion in the grammar passes through here.
#[inline]
pub(super) fn nested<'t, T>(
    tokens: &mut Tokens<'t>,
    parser: impl FnOnce(&mut Tokens<'t>) -> Parsed<T>,
) -> Parsed<T> {
    if tokens.state > MAX_NESTING {
        return Err(Problem::too_deep(ahead(tokens, 0).span).into());
    }
    tokens.state += 1;
    let parsed = parser(tokens);
    tokens.state -= 1;
    parsed
}

/// Reads the rest of a bracketed list whose opener was at `open`, after any `items` already read.
pub(super) fn rest_of_list<'t, T>(
    tokens: &mut Tokens<'t>,
    open: Span,
    closer: &'static str,
    mut items: Vec<T>,
    mut item: impl FnMut(&mut Tokens<'t>) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    while (items.is_empty() || eat(tokens, ",")) && !next_is(tokens, closer) && !at_line_end(tokens)
    {
        items.push(item(tokens)?);
    }
    close(tokens, open, closer).map(|()| items)
}

pub(super) fn close(tokens: &mut Tokens<'_>, open: Span, closer: &'static str) -> Parsed<()> {
    if eat(tokens, closer) {
        Ok(())
    } else if at_line_end(tokens) {
        Err(Failure::syntax(open, format!("this bracket is never closed; expected `{closer}`")))
    } else {
        Err(expected(tokens, &format!("`,` or `{closer}`")))
    }
}

pub(super) fn at_line_end(tokens: &Tokens<'_>) -> bool {
    ahead(tokens, 0).ends_line()
}

/// Whether a list without brackets, such as `a, b,`, stops here.
pub(super) fn at_list_end(tokens: &Tokens<'_>) -> bool {
    let token = ahead(tokens, 0);
    token.ends_line() || matches!(token.text, ")" | "]" | "}" | "=" | ":" | ";" | "in")
}

/// Reads the name of a variable.
pub(super) fn name(tokens: &mut Tokens<'_>) -> Parsed<Name> {
    if ahead(tokens, 0).is_name() { word(tokens) } else { Err(expected(tokens, "a name")) }
}

/// Reads the name of a field or an argument, which may be a keyword.
pub(super) fn word(tokens: &mut Tokens<'_>) -> Parsed<Name> {
    if ahead(tokens, 0).kind != Kind::Word {
        return Err(expected(tokens, "a field name"));
    }
    let token = advance(tokens);
    Ok(Name { span: token.span, text: token.text.into() })
}
