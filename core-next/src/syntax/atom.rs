//! Operands: literals, names and brackets, with the fields, indexes and calls that follow them.

use winnow::combinator::{opt, preceded, repeat};
use winnow::prelude::*;

use super::ast::{
    Argument, Clause, Comprehension, Element, Entry, Expr, ExprKind, Label, Name, Piece, Suffix,
    SuffixKind, Yield,
};
use super::cursor::{
    Failure, Parsed, Tokens, advance, ahead, at_line_end, close, eat, exactly, expect, expected,
    nested, next_is, rest_of_list, span_from,
};
use super::expression::{Precedence, binary, expression, expression_list, is_reserved, target};
use super::lexer::{Kind, Token};
use super::{Span, habits, string};
use crate::diagnostic::Code;

pub(super) fn postfix(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let start = ahead(tokens, 0).span;
    let base = Expr { kind: atom(tokens)?, span: span_from(tokens, start) };
    if !matches!(ahead(tokens, 0).text, "." | "(" | "[") {
        return Ok(base);
    }
    let suffixes = repeat(0.., suffix).parse_next(tokens)?;
    Ok(Expr { span: span_from(tokens, start), kind: ExprKind::Postfix(Box::new(base), suffixes) })
}

fn atom(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let token = ahead(tokens, 0);
    let kind = match (token.kind, token.text) {
        (Kind::Text, _) => return strings(tokens),
        (Kind::Symbol, "(") => return parenthesized(tokens),
        (Kind::Symbol, "[") => return list(tokens),
        (Kind::Symbol, "{") => return braced(tokens),
        (Kind::Symbol, "//") => {
            return Err(Failure::new(Code::Unsupported, token.span, "a comment starts with #"));
        }
        (Kind::Number, _) => number(token)?,
        (Kind::Word, "true" | "True") => ExprKind::Bool(true),
        (Kind::Word, "false" | "False") => ExprKind::Bool(false),
        (Kind::Word, "null" | "None") => ExprKind::Null,
        (Kind::Word, "await") if ahead(tokens, 1).kind == Kind::Word => {
            return Err(Failure::new(Code::Unsupported, token.span, habits::AWAIT));
        }
        (Kind::Word, word) if !is_reserved(word) => ExprKind::Name(word.into()),
        _ => return Err(expected(tokens, "a value")),
    };
    advance(tokens).map(|_| kind)
}

fn number(token: Token<'_>) -> Parsed<ExprKind> {
    if let Ok(integer) = token.text.parse() {
        return Ok(ExprKind::Int(integer));
    }
    let digits = token.text.replace('_', "").to_lowercase();
    let parsed = match digits.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok().map(ExprKind::Int),
        Some(("0o", digits)) => u64::from_str_radix(digits, 8).ok().map(ExprKind::Int),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2).ok().map(ExprKind::Int),
        _ if digits.contains(['.', 'e']) => {
            digits.parse().ok().filter(|float: &f64| float.is_finite()).map(ExprKind::Float)
        }
        _ => digits.parse().ok().map(ExprKind::Int),
    };
    let message =
        "this is not a number in range; integers have 64 bits, and a larger value needs a `.0`";
    parsed.ok_or_else(|| Failure::new(Code::Syntax, token.span, message))
}

/// One string, or several side by side, which are joined.
fn strings(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let mut pieces = Vec::new();
    let mut is_template = false;
    while ahead(tokens, 0).kind == Kind::Text {
        is_template |= string::decode(advance(tokens)?, tokens.state, &mut pieces)?;
    }
    Ok(match (is_template, pieces.as_slice()) {
        (false, [Piece::Text(text)]) => ExprKind::Text(text.into()),
        (false, _) => ExprKind::Text("".into()),
        (true, _) => ExprKind::Template(pieces),
    })
}

fn element(tokens: &mut Tokens<'_>) -> Parsed<Element> {
    if eat(tokens, "*")? {
        expression(tokens).map(Element::Spread)
    } else {
        expression(tokens).map(Element::One)
    }
}

fn parenthesized(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let open = advance(tokens)?.span;
    if eat(tokens, ")")? {
        return Ok(ExprKind::List(Vec::new()));
    }
    match element(tokens)? {
        Element::One(inner) if eat(tokens, ")")? => Ok(inner.kind),
        first => sequence(tokens, open, ")", first),
    }
}

fn list(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let open = advance(tokens)?.span;
    if is_empty_or_unclosed(tokens, open, "]")? {
        return Ok(ExprKind::List(Vec::new()));
    }
    let first = element(tokens)?;
    sequence(tokens, open, "]", first)
}

fn is_empty_or_unclosed(tokens: &mut Tokens<'_>, open: Span, closer: &'static str) -> Parsed<bool> {
    if next_is(tokens, closer) || at_line_end(tokens) {
        close(tokens, open, closer).map(|()| true)
    } else {
        Ok(false)
    }
}

/// The rest of a list, tuple, set or comprehension, after its first element.
fn sequence(
    tokens: &mut Tokens<'_>,
    open: Span,
    closer: &'static str,
    first: Element,
) -> Parsed<ExprKind> {
    let is_set = closer == "}";
    match first {
        Element::One(item) if next_is(tokens, "for") => {
            let built = comprehension(
                tokens,
                if is_set { Yield::Member(item) } else { Yield::Item(item) },
            )?;
            close(tokens, open, closer).map(|()| built)
        }
        first => rest_of_list(tokens, open, closer, vec![first], element).map(if is_set {
            ExprKind::Set
        } else {
            ExprKind::List
        }),
    }
}

fn braced(tokens: &mut Tokens<'_>) -> Parsed<ExprKind> {
    let open = advance(tokens)?.span;
    if is_empty_or_unclosed(tokens, open, "}")? {
        return Ok(ExprKind::Object(Vec::new()));
    }
    let mut entries = Vec::new();
    if !next_is(tokens, "**") {
        let key = match element(tokens)? {
            Element::One(key) if eat(tokens, ":")? => key,
            first => return sequence(tokens, open, "}", first),
        };
        let value = expression(tokens)?;
        if next_is(tokens, "for") {
            let built = comprehension(tokens, Yield::Pair(key, value))?;
            return close(tokens, open, "}").map(|()| built);
        }
        entries.push(Entry::Pair(key, value));
    }
    rest_of_list(tokens, open, "}", entries, entry).map(ExprKind::Object)
}

fn entry(tokens: &mut Tokens<'_>) -> Parsed<Entry> {
    if eat(tokens, "**")? {
        return expression(tokens).map(Entry::Spread);
    }
    let key = expression(tokens)?;
    expect(tokens, ":")?;
    Ok(Entry::Pair(key, expression(tokens)?))
}

fn comprehension(tokens: &mut Tokens<'_>, yields: Yield) -> Parsed<ExprKind> {
    let clauses = repeat(0.., preceded(exactly("for"), clause)).parse_next(tokens)?;
    Ok(ExprKind::Comprehension(Box::new(Comprehension { yields, clauses })))
}

fn clause(tokens: &mut Tokens<'_>) -> Parsed<Clause> {
    let operand = |tokens: &mut Tokens<'_>| nested(tokens, |tokens| binary(tokens, Precedence::Or));
    let target = target(tokens)?;
    expect(tokens, "in")?;
    let source = operand(tokens)?;
    Ok(Clause {
        target,
        source,
        conditions: repeat(0.., preceded(exactly("if"), operand)).parse_next(tokens)?,
    })
}

fn suffix(tokens: &mut Tokens<'_>) -> Parsed<Suffix> {
    let open = ahead(tokens, 0);
    if !matches!(open.text, "." | "(" | "[") {
        return Err(Failure::Mismatch);
    }
    advance(tokens)?;
    let kind = match open.text {
        "(" => SuffixKind::Call(rest_of_list(tokens, open.span, ")", Vec::new(), argument)?),
        "[" => subscript(tokens).and_then(|kind| close(tokens, open.span, "]").map(|()| kind))?,
        _ if ahead(tokens, 0).kind == Kind::Word => {
            return advance(tokens).map(|field| Suffix {
                span: field.span,
                kind: SuffixKind::Field(field.text.into()),
            });
        }
        _ => return Err(expected(tokens, "a field name")),
    };
    Ok(Suffix { span: span_from(tokens, open.span), kind })
}

fn subscript(tokens: &mut Tokens<'_>) -> Parsed<SuffixKind> {
    let bound = |tokens: &mut Tokens<'_>| match ahead(tokens, 0).text {
        ":" | "]" => Ok(None),
        _ => expression(tokens).map(Some),
    };
    let start = if matches!(ahead(tokens, 0).text, ":" | "]") {
        None
    } else {
        Some(expression_list(tokens)?)
    };
    if !eat(tokens, ":")? {
        return start.map(SuffixKind::Index).ok_or_else(|| expected(tokens, "an index"));
    }
    let stop = bound(tokens)?;
    let step = opt(preceded(exactly(":"), bound)).parse_next(tokens)?.flatten();
    Ok(SuffixKind::Slice(Box::new([start, stop, step])))
}

fn argument(tokens: &mut Tokens<'_>) -> Parsed<Argument> {
    let first = ahead(tokens, 0);
    let label = match (first.kind, first.text, ahead(tokens, 1).text) {
        (Kind::Word, keyword, "=") => {
            advance(tokens).and_then(|_| advance(tokens))?;
            Label::Keyword(Name { span: first.span, text: keyword.into() })
        }
        (Kind::Word, keyword, ":") => {
            return Err(Failure::new(
                Code::Unsupported,
                first.span,
                format!("write {keyword}=value, not {keyword}: value"),
            ));
        }
        (_, "*", _) => {
            let message = "`*` cannot spread arguments; pass the list itself, as in flatten(lists) or max(xs)";
            return Err(Failure::new(Code::Unsupported, first.span, message));
        }
        _ if eat(tokens, "**")? => Label::Spread,
        _ => Label::Positional,
    };
    let mut value = expression(tokens)?;
    if next_is(tokens, "for") {
        let start = value.span;
        value = Expr {
            kind: comprehension(tokens, Yield::Item(value))?,
            span: span_from(tokens, start),
        };
    }
    Ok(Argument { label, value })
}
