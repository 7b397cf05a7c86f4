//! What can be assigned or deleted. It is read as an expression first, because only a later `=`
//! tells the two apart.

use super::ast::{Element, Expr, ExprKind, Name, Suffix, SuffixKind, Target, TargetKind};
use super::cursor::{Failure, Parsed, Tokens, nested};
use super::expression::bare_tuple;
use super::postfix::{postfix, with_suffixes};
use crate::source::Span;

/// What a `for` binds or a `del` removes: `x`, `a, *b` or `i, (a, b)`.
pub(super) fn target_list(tokens: &mut Tokens<'_>) -> Parsed<Target> {
    into_target(bare_tuple(tokens, operand)?)
}

/// A target that ends before any comma.
pub(super) fn single_target(tokens: &mut Tokens<'_>) -> Parsed<Target> {
    into_target(operand(tokens)?)
}

fn operand(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    nested(tokens, postfix)
}

pub(super) fn into_target(expr: Expr) -> Parsed<Target> {
    let span = expr.span;
    let kind = match expr.kind {
        ExprKind::Name(name) => TargetKind::Name(name),
        ExprKind::Tuple(elements) | ExprKind::List(elements) => unpack(elements)?,
        ExprKind::Postfix(base, suffixes) => place(span, *base, suffixes)?,
        _ => return Err(not_a_target(span)),
    };
    Ok(Target { span, kind })
}

fn unpack(elements: Vec<Element>) -> Parsed<TargetKind> {
    let mut parts = Vec::with_capacity(elements.len());
    let mut starred = None;
    for element in elements {
        let part = match element {
            Element::One(part) => part,
            Element::Spread(part) if starred.is_some() => {
                return Err(Failure::syntax(part.span, "only one target can have a `*`"));
            }
            Element::Spread(part) => {
                starred = Some(parts.len());
                part
            }
        };
        parts.push(into_target(part)?);
    }
    Ok(TargetKind::Unpack { parts, starred })
}

fn place(span: Span, base: Expr, mut suffixes: Vec<Suffix>) -> Parsed<TargetKind> {
    let last = suffixes.pop().ok_or_else(|| not_a_target(span))?;
    let base = Box::new(with_suffixes(base, suffixes));
    Ok(match last.kind {
        SuffixKind::Field(text) => TargetKind::Field { base, name: Name { span: last.span, text } },
        SuffixKind::Index(index) => TargetKind::Item { base, index: Box::new(index) },
        SuffixKind::Slice(bounds) => TargetKind::Slice { base, bounds },
        SuffixKind::Call(_) => return Err(not_a_target(span)),
    })
}

fn not_a_target(span: Span) -> Failure {
    Failure::syntax(span, "expected a name, a field, an item or a slice; to compare write `==`")
}
