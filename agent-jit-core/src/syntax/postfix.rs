//! The fields, indexes and calls that follow an operand.

use super::ast::{Argument, Bounds, Expr, ExprKind, Label, Output, Suffix, SuffixKind};
use super::atom::{at_clause, atom, comprehension};
use super::cursor::{
    Failure, Parsed, Tokens, advance, after, ahead, close, eat, expected, next_is, rest_of_list,
    span_from, word,
};
use super::expression::{bare_tuple, expression};
use super::lexer::Kind;

pub(super) fn postfix(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let base = atom(tokens)?;
    if !at_suffix(tokens) {
        return Ok(base);
    }
    let mut suffixes = Vec::with_capacity(2);
    while at_suffix(tokens) {
        suffixes.push(suffix(tokens)?);
    }
    Ok(with_suffixes(base, suffixes))
}

fn at_suffix(tokens: &Tokens<'_>) -> bool {
    matches!(ahead(tokens, 0).text, "." | "(" | "[")
}

/// `base` itself if there are no suffixes.
#[inline]
pub(super) fn with_suffixes(base: Expr, suffixes: Vec<Suffix>) -> Expr {
    let Some(last) = suffixes.last() else { return base };
    Expr::new(base.span.to(last.span), ExprKind::Postfix(Box::new(base), suffixes))
}

/// A field's span is that of its name alone.
pub(super) fn suffix(tokens: &mut Tokens<'_>) -> Parsed<Suffix> {
    let open = advance(tokens);
    let kind = match open.text {
        "(" => {
            let arguments = Vec::with_capacity(2);
            SuffixKind::Call(rest_of_list(tokens, open.span, ")", arguments, argument)?)
        }
        "[" => {
            let kind = subscript(tokens)?;
            close(tokens, open.span, "]")?;
            kind
        }
        _ => {
            let field = word(tokens)?;
            return Ok(Suffix { span: field.span, kind: SuffixKind::Field(field.text) });
        }
    };
    Ok(Suffix { span: span_from(tokens, open.span), kind })
}

fn subscript(tokens: &mut Tokens<'_>) -> Parsed<SuffixKind> {
    let first = ahead(tokens, 0);
    let mut start = None;
    if !matches!(first.text, ":" | "]") {
        start = Some(bare_tuple(tokens, expression)?);
    }
    if !eat(tokens, ":") {
        return start.map(SuffixKind::Index).ok_or_else(|| expected(tokens, "an index"));
    }
    let stop = bound(tokens)?;
    let step = after(tokens, ":", bound)?.flatten();
    if next_is(tokens, ",") || matches!(start, Some(Expr { kind: ExprKind::Tuple(_), .. })) {
        let rewrite = "a slice has one dimension; write [row[a:b] for row in rows]";
        return Err(Failure::unsupported(span_from(tokens, first.span), rewrite));
    }
    Ok(SuffixKind::Slice(Box::new(Bounds { start, stop, step })))
}

fn bound(tokens: &mut Tokens<'_>) -> Parsed<Option<Expr>> {
    match ahead(tokens, 0).text {
        ":" | "]" | "," => Ok(None),
        _ => expression(tokens).map(Some),
    }
}

fn argument(tokens: &mut Tokens<'_>) -> Parsed<Argument> {
    let label = label(tokens)?;
    let mut value = expression(tokens)?;
    if at_clause(tokens) {
        let start = value.span;
        let generator = comprehension(tokens, Output::Generator(value))?;
        value = Expr::new(span_from(tokens, start), generator);
    }
    Ok(Argument { label, value })
}

fn label(tokens: &mut Tokens<'_>) -> Parsed<Label> {
    let first = ahead(tokens, 0);
    match (first.kind, ahead(tokens, 1).text) {
        (Kind::Word, "=") => {
            let keyword = word(tokens)?;
            advance(tokens);
            Ok(Label::Keyword(keyword))
        }
        (Kind::Word, ":") if first.text != "lambda" => {
            let rewrite = format!("write {0}=value, not {0}: value", first.text);
            Err(Failure::unsupported(first.span, rewrite))
        }
        _ if eat(tokens, "*") => Ok(Label::Spread),
        _ if eat(tokens, "**") => Ok(Label::SpreadKeywords),
        _ => Ok(Label::Positional),
    }
}
