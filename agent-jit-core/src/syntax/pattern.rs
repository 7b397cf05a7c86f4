//! The patterns of a `match` statement.

use super::ast::{Expr, ExprKind, Name, Pattern, PatternKind};
use super::atom::atom;
use super::cursor::{
    Failure, Parsed, Tokens, advance, ahead, eat, expect, expected, name, nested, next_is,
    rest_of_list, span_from, word,
};
use super::expression::{Precedence, binary};
use super::lexer::Kind;
use super::postfix::{suffix, with_suffixes};
use crate::source::Span;

/// What follows `case`: one pattern, or a sequence without brackets.
pub(super) fn case_pattern(tokens: &mut Tokens<'_>) -> Parsed<Pattern> {
    let start = ahead(tokens, 0).span;
    let first = part(tokens)?;
    if !first.is_starred && !next_is(tokens, ",") {
        return Ok(first.pattern);
    }
    let mut parts = vec![first];
    while eat(tokens, ",") && !matches!(ahead(tokens, 0).text, ":" | "if") {
        parts.push(part(tokens)?);
    }
    Ok(Pattern { span: span_from(tokens, start), kind: sequence(parts)? })
}

pub(super) fn matches_anything(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Wildcard | PatternKind::Capture(_) => true,
        PatternKind::As(inner, _) => matches_anything(inner),
        PatternKind::Or(alternatives) => alternatives.iter().any(matches_anything),
        _ => false,
    }
}

/// The error for a pattern that matches anything and is not the last to be tried.
pub(super) fn hides_the_rest(pattern: &Pattern) -> Failure {
    let message = "this pattern matches anything, so it must come last; \
        to compare with a variable write case x if x == variable";
    Failure::syntax(pattern.span, message)
}

fn pattern(tokens: &mut Tokens<'_>) -> Parsed<Pattern> {
    let mut pattern = nested(tokens, alternatives)?;
    if eat(tokens, "as") {
        let name = name(tokens)?;
        let span = pattern.span.to(name.span);
        pattern = Pattern { span, kind: PatternKind::As(Box::new(pattern), name) };
    }
    Ok(pattern)
}

fn alternatives(tokens: &mut Tokens<'_>) -> Parsed<Pattern> {
    let start = ahead(tokens, 0).span;
    let mut alternatives = Vec::new();
    let mut last = closed(tokens)?;
    while eat(tokens, "|") {
        if matches_anything(&last) {
            return Err(hides_the_rest(&last));
        }
        alternatives.push(last);
        last = closed(tokens)?;
    }
    if alternatives.is_empty() {
        return Ok(last);
    }
    alternatives.push(last);
    Ok(Pattern { span: span_from(tokens, start), kind: PatternKind::Or(alternatives) })
}

/// A pattern with no `|` or `as` outside its brackets.
fn closed(tokens: &mut Tokens<'_>) -> Parsed<Pattern> {
    let first = ahead(tokens, 0);
    let kind = match first.text {
        "(" | "[" => bracketed(tokens)?,
        "{" => mapping(tokens)?,
        _ if first.is_name() && !matches!(ahead(tokens, 1).text, "." | "(") => capture(tokens)?,
        _ => {
            let value = value(tokens)?;
            if first.is_name() && next_is(tokens, "(") {
                class(tokens, value)?
            } else {
                PatternKind::Value(value)
            }
        }
    };
    Ok(Pattern { span: span_from(tokens, first.span), kind })
}

fn capture(tokens: &mut Tokens<'_>) -> Parsed<PatternKind> {
    if eat(tokens, "_") {
        Ok(PatternKind::Wildcard)
    } else {
        name(tokens).map(PatternKind::Capture)
    }
}

/// A literal, or a name with any fields.
fn value(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let first = ahead(tokens, 0);
    if first.text == "-" && ahead(tokens, 1).kind == Kind::Number {
        return binary(tokens, Precedence::Sign);
    }
    if !matches!(first.kind, Kind::Word | Kind::Number | Kind::Text) {
        return Err(expected(tokens, "a pattern"));
    }
    let base = atom(tokens)?;
    if matches!(base.kind, ExprKind::Template(_)) {
        return Err(Failure::syntax(base.span, "an f-string cannot be a pattern"));
    }
    let mut fields = Vec::new();
    while first.is_name() && next_is(tokens, ".") {
        fields.push(suffix(tokens)?);
    }
    Ok(with_suffixes(base, fields))
}

/// One place in a sequence pattern.
struct Part {
    is_starred: bool,
    pattern: Pattern,
}

fn part(tokens: &mut Tokens<'_>) -> Parsed<Part> {
    if !eat(tokens, "*") {
        return Ok(Part { is_starred: false, pattern: pattern(tokens)? });
    }
    let span = ahead(tokens, 0).span;
    Ok(Part { is_starred: true, pattern: Pattern { span, kind: capture(tokens)? } })
}

fn bracketed(tokens: &mut Tokens<'_>) -> Parsed<PatternKind> {
    let open = advance(tokens);
    let closer = if open.text == "(" { ")" } else { "]" };
    let mut parts = Vec::new();
    if closer == ")" && !next_is(tokens, ")") {
        let first = part(tokens)?;
        if !first.is_starred && eat(tokens, ")") {
            return Ok(first.pattern.kind);
        }
        parts.push(first);
    }
    sequence(rest_of_list(tokens, open.span, closer, parts, part)?)
}

fn sequence(given: Vec<Part>) -> Parsed<PatternKind> {
    let mut parts = Vec::with_capacity(given.len());
    let mut starred = None;
    for Part { is_starred, pattern } in given {
        if is_starred {
            if starred.is_some() {
                return Err(Failure::syntax(pattern.span, "only one pattern can have a `*`"));
            }
            starred = Some(parts.len());
        }
        parts.push(pattern);
    }
    Ok(PatternKind::Sequence { parts, starred })
}

fn mapping(tokens: &mut Tokens<'_>) -> Parsed<PatternKind> {
    let open = advance(tokens).span;
    let mut entries = Vec::new();
    let mut rest = None;
    rest_of_list(tokens, open, "}", Vec::new(), |tokens| {
        if let Some(Name { span, .. }) = rest {
            return Err(must_come_last(span));
        }
        if eat(tokens, "**") {
            rest = Some(name(tokens)?);
        } else {
            let key = value(tokens)?;
            expect(tokens, ":")?;
            entries.push((key, pattern(tokens)?));
        }
        Ok(())
    })?;
    Ok(PatternKind::Mapping { entries, rest })
}

fn class(tokens: &mut Tokens<'_>, class: Expr) -> Parsed<PatternKind> {
    let open = advance(tokens).span;
    let mut positional = Vec::new();
    let mut keywords: Vec<(Name, Pattern)> = Vec::new();
    rest_of_list(tokens, open, ")", Vec::new(), |tokens| {
        if ahead(tokens, 1).text == "=" {
            let keyword = word(tokens)?;
            advance(tokens);
            keywords.push((keyword, pattern(tokens)?));
        } else if let Some((keyword, _)) = keywords.last() {
            return Err(must_come_last(keyword.span));
        } else {
            positional.push(pattern(tokens)?);
        }
        Ok(())
    })?;
    Ok(PatternKind::Class { class, positional, keywords })
}

fn must_come_last(span: Span) -> Failure {
    Failure::syntax(span, "this must come after the other patterns in its brackets")
}
