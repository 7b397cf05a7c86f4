//! Operands: literals, names and brackets.

use winnow::combinator::{preceded, repeat};
use winnow::prelude::*;

use super::ast::{Clause, Comprehension, Element, Entry, Expr, ExprKind, Output};
use super::cursor::{
    Failure, Parsed, Tokens, advance, ahead, at_line_end, close, eat, exactly, expect, expected,
    nested, next_is, rest_of_list, span_from,
};
use super::expression::{Precedence, at_yield, binary, element, expression, expression_list};
use super::lexer::Kind;
use super::number::number;
use super::string::strings;
use super::target::target_list;
use crate::source::Span;

pub(super) fn atom(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let token = ahead(tokens, 0);
    if token.is_name() {
        advance(tokens);
        return Ok(Expr::new(token.span, ExprKind::Name(token.text.into())));
    }
    let kind = match (token.kind, token.text) {
        (Kind::Text, _) => strings(tokens),
        (Kind::Symbol, "(") => parenthesized(tokens),
        (Kind::Symbol, "[") => list(tokens),
        (Kind::Symbol, "{") => braced(tokens),
        _ => single_token(tokens),
    }?;
    Ok(Expr::new(span_from(tokens, token.span), kind))
}

fn single_token(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let token = ahead(tokens, 0);
    let kind = match token.text {
        _ if token.kind == Kind::Number => number(token)?,
        "True" => ExprKind::Bool(true),
        "False" => ExprKind::Bool(false),
        "None" => ExprKind::None,
        "..." => ExprKind::Ellipsis,
        "//" => return Err(Failure::unsupported(token.span, "a comment starts with #")),
        _ => return Err(expected(tokens, "a value")),
    };
    advance(tokens);
    Ok(kind)
}

fn parenthesized(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let open = advance(tokens).span;
    if eat(tokens, ")") {
        return Ok(ExprKind::Tuple(Vec::new()));
    }
    if at_yield(tokens) {
        let inner = expression_list(tokens)?;
        return close(tokens, open, ")").map(|()| inner.kind);
    }
    match element(tokens, expression)? {
        Element::One(inner) if eat(tokens, ")") => Ok(inner.kind),
        first => sequence(tokens, open, &PARENTHESES, first),
    }
}

fn list(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let open = advance(tokens).span;
    if next_is(tokens, "]") || at_line_end(tokens) {
        return close(tokens, open, "]").map(|()| ExprKind::List(Vec::new()));
    }
    let first = element(tokens, expression)?;
    sequence(tokens, open, &SQUARE_BRACKETS, first)
}

/// What one kind of bracket makes of elements, and of a comprehension.
struct Brackets {
    closer: &'static str,
    display: fn(Vec<Element>) -> ExprKind,
    output: fn(Expr) -> Output,
}

const PARENTHESES: Brackets =
    Brackets { closer: ")", display: ExprKind::Tuple, output: Output::Generator };
const SQUARE_BRACKETS: Brackets =
    Brackets { closer: "]", display: ExprKind::List, output: Output::List };
const BRACES: Brackets = Brackets { closer: "}", display: ExprKind::Set, output: Output::Set };

/// The rest of a list, tuple, set or comprehension, after its first element.
fn sequence(
    tokens: &mut Tokens<'_>,
    open: Span,
    brackets: &Brackets,
    first: Element,
) -> Parsed<ExprKind> {
    match first {
        Element::One(item) if at_clause(tokens) => {
            let built = comprehension(tokens, (brackets.output)(item))?;
            close(tokens, open, brackets.closer).map(|()| built)
        }
        first => {
            let next = |tokens: &mut Tokens<'_>| element(tokens, expression);
            rest_of_list(tokens, open, brackets.closer, vec![first], next).map(brackets.display)
        }
    }
}

fn braced(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let open = advance(tokens).span;
    let mut entries = Vec::new();
    if !matches!(ahead(tokens, 0).text, "}" | "**") && !at_line_end(tokens) {
        let key = match element(tokens, expression)? {
            Element::One(key) if eat(tokens, ":") => key,
            first => return sequence(tokens, open, &BRACES, first),
        };
        let value = expression(tokens)?;
        if at_clause(tokens) {
            let built = comprehension(tokens, Output::Dict { key, value })?;
            return close(tokens, open, "}").map(|()| built);
        }
        entries.push(Entry::Pair(key, value));
    }
    rest_of_list(tokens, open, "}", entries, entry).map(ExprKind::Dict)
}

fn entry(tokens: &mut Tokens<'_>) -> Parsed<Entry> {
    if eat(tokens, "**") {
        return expression(tokens).map(Entry::Spread);
    }
    let key = expression(tokens)?;
    expect(tokens, ":")?;
    Ok(Entry::Pair(key, expression(tokens)?))
}

pub(super) fn at_clause(tokens: &Tokens<'_>) -> bool {
    next_is(tokens, "for") || (next_is(tokens, "async") && ahead(tokens, 1).text == "for")
}

/// Reads the clauses that follow `output`.
pub(super) fn comprehension(tokens: &mut Tokens<'_>, output: Output) -> Parsed<ExprKind> {
    let mut clauses = Vec::with_capacity(1);
    while at_clause(tokens) {
        clauses.push(clause(tokens)?);
    }
    Ok(ExprKind::Comprehension(Box::new(Comprehension { output, clauses })))
}

fn clause(tokens: &mut Tokens<'_>) -> Parsed<Clause> {
    let operand = |tokens: &mut Tokens<'_>| nested(tokens, |tokens| binary(tokens, Precedence::Or));
    eat(tokens, "async");
    advance(tokens);
    let target = target_list(tokens)?;
    expect(tokens, "in")?;
    let source = operand(tokens)?;
    let conditions = repeat(0.., preceded(exactly("if"), operand)).parse_next(tokens)?;
    Ok(Clause { target, source, conditions })
}
