//! Operators, by precedence.

use winnow::stream::TokenSlice;

use super::ast::{Element, Expr, ExprKind};
use super::atom::atom;
use super::cursor::{
    Parsed, Tokens, advance, ahead, at_list_end, eat, expect, expected, name, nested, next_is,
    span_from,
};
use super::function::lambda;
use super::lexer::{Kind, tokenize};
use super::postfix::postfix;
use crate::diagnostic::Problem;
use crate::operator::{Binary, Comparison, Unary};

/// Parses an expression written inside a string, which starts `offset` bytes into the source.
pub(crate) fn parse_fragment(text: &str, offset: usize, depth: usize) -> Result<Expr, Problem> {
    fragment(text, offset, depth, expression)
}

/// Reads all of `text` with `parser`.
pub(super) fn fragment(
    text: &str,
    offset: usize,
    depth: usize,
    parser: fn(&mut Tokens<'_>) -> Parsed<Expr>,
) -> Result<Expr, Problem> {
    let mut all = tokenize(text, offset);
    all.retain(|token| !matches!(token.kind, Kind::Line(_)));
    let tokens = &mut Tokens { input: TokenSlice::new(&all), state: depth };
    let parsed = parser(tokens).and_then(|parsed| match ahead(tokens, 0).kind {
        Kind::End => Ok(parsed),
        _ => Err(expected(tokens, "an operator")),
    });
    parsed.map_err(|failure| failure.into_problem(tokens))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    Power,
}

impl Precedence {
    /// The weakest operator that the right operand of one of this precedence can hold.
    fn of_right_operand(self) -> Self {
        match self {
            Self::Or => Self::And,
            Self::And | Self::Not => Self::Not,
            Self::Comparison => Self::BitOr,
            Self::BitOr => Self::BitXor,
            Self::BitXor => Self::BitAnd,
            Self::BitAnd => Self::Shift,
            Self::Shift => Self::Sum,
            Self::Sum => Self::Product,
            Self::Product | Self::Sign | Self::Power => Self::Sign,
        }
    }
}

/// `a, *b` without brackets, one expression, or a `yield`.
pub(super) fn expression_list(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    if at_yield(tokens) { nested(tokens, yielded) } else { bare_tuple(tokens, expression) }
}

/// One `item`, or a tuple of them if there is a comma or a star.
#[inline]
pub(super) fn bare_tuple(
    tokens: &mut Tokens<'_>,
    item: fn(&mut Tokens<'_>) -> Parsed<Expr>,
) -> Parsed<Expr> {
    let start = ahead(tokens, 0).span;
    let mut elements = match element(tokens, item)? {
        Element::One(only) if !next_is(tokens, ",") => return Ok(only),
        first => vec![first],
    };
    while eat(tokens, ",") && !at_list_end(tokens) {
        elements.push(element(tokens, item)?);
    }
    Ok(Expr::new(span_from(tokens, start), ExprKind::Tuple(elements)))
}

/// An `item`, with or without a star.
#[inline]
pub(super) fn element(
    tokens: &mut Tokens<'_>,
    item: fn(&mut Tokens<'_>) -> Parsed<Expr>,
) -> Parsed<Element> {
    if eat(tokens, "*") {
        item(tokens).map(Element::Spread)
    } else {
        item(tokens).map(Element::One)
    }
}

/// In `yield > 3` and `yield.rate` the word names a field.
pub(super) fn at_yield(tokens: &Tokens<'_>) -> bool {
    if !next_is(tokens, "yield") {
        return false;
    }
    let next = ahead(tokens, 1);
    next.starts_operand()
        || next.ends_line()
        || matches!(next.text, ")" | ";" | "*" | "-" | "+" | "~" | "not" | "lambda")
}

fn yielded(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let start = advance(tokens).span;
    let kind = if eat(tokens, "from") {
        ExprKind::YieldFrom(Box::new(expression(tokens)?))
    } else if at_list_end(tokens) {
        ExprKind::Yield(None)
    } else {
        ExprKind::Yield(Some(Box::new(bare_tuple(tokens, expression)?)))
    };
    Ok(Expr::new(span_from(tokens, start), kind))
}

pub(super) fn expression(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    nested(tokens, |tokens| {
        if at_lone_operand(tokens) {
            return atom(tokens);
        }
        if next_is(tokens, "lambda") {
            return lambda(tokens);
        }
        if ahead(tokens, 1).text == ":=" {
            return assignment(tokens);
        }
        let then = binary(tokens, Precedence::Or)?;
        if next_is(tokens, "if") { conditional(tokens, then) } else { Ok(then) }
    })
}

/// Whether the next token is a whole expression, as it most often is.
fn at_lone_operand(tokens: &Tokens<'_>) -> bool {
    let token = ahead(tokens, 0);
    matches!(ahead(tokens, 1).text, "" | "," | ")" | "]" | "}" | ":" | "=")
        && (token.is_name() || matches!(token.kind, Kind::Number | Kind::Text))
}

fn assignment(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let variable = name(tokens)?;
    advance(tokens);
    let value = expression(tokens)?;
    let span = variable.span.to(value.span);
    Ok(Expr::new(span, ExprKind::Assign(Box::new(variable), Box::new(value))))
}

fn conditional(tokens: &mut Tokens<'_>, then: Expr) -> Parsed<Expr> {
    advance(tokens);
    let test = Box::new(binary(tokens, Precedence::Or)?);
    expect(tokens, "else")?;
    let otherwise = Box::new(expression(tokens)?);
    let span = then.span.to(otherwise.span);
    Ok(Expr::new(span, ExprKind::Conditional { test, then: Box::new(then), otherwise }))
}

/// An expression of operators that bind at least as tightly as `weakest`.
pub(super) fn binary(tokens: &mut Tokens<'_>, weakest: Precedence) -> Parsed<Expr> {
    let start = ahead(tokens, 0).span;
    let mut left = prefix(tokens)?;
    while let Some(precedence) = next_precedence(tokens)
        && precedence >= weakest
    {
        let kind = match precedence {
            Precedence::Or => logic(tokens, "or", precedence, left).map(ExprKind::Or),
            Precedence::And => logic(tokens, "and", precedence, left).map(ExprKind::And),
            Precedence::Comparison => comparisons(tokens, left),
            _ => operations(tokens, precedence, left),
        }?;
        left = Expr::new(span_from(tokens, start), kind);
    }
    Ok(left)
}

fn right_operand(tokens: &mut Tokens<'_>, operator: Precedence) -> Parsed<Expr> {
    nested(tokens, |tokens| binary(tokens, operator.of_right_operand()))
}

fn logic(
    tokens: &mut Tokens<'_>,
    keyword: &'static str,
    precedence: Precedence,
    first: Expr,
) -> Parsed<Vec<Expr>> {
    let mut operands = Vec::with_capacity(2);
    operands.push(first);
    while eat(tokens, keyword) {
        operands.push(right_operand(tokens, precedence)?);
    }
    Ok(operands)
}

fn comparisons(tokens: &mut Tokens<'_>, first: Expr) -> Parsed<ExprKind> {
    let mut rest = Vec::with_capacity(1);
    while let Some(comparison) = next_comparison(tokens) {
        advance(tokens);
        if matches!(comparison, Comparison::IsNot | Comparison::NotIn) {
            advance(tokens);
        }
        rest.push((comparison, right_operand(tokens, Precedence::Comparison)?));
    }
    Ok(ExprKind::Compare(Box::new(first), rest))
}

/// Every following operator of one precedence, with its operand.
fn operations(tokens: &mut Tokens<'_>, precedence: Precedence, first: Expr) -> Parsed<ExprKind> {
    let mut rest = Vec::with_capacity(1);
    while let Some((operator, found)) = binary_operator(ahead(tokens, 0).text)
        && found == precedence
    {
        advance(tokens);
        rest.push((operator, right_operand(tokens, precedence)?));
    }
    Ok(ExprKind::Binary(Box::new(first), rest))
}

fn next_precedence(tokens: &Tokens<'_>) -> Option<Precedence> {
    match ahead(tokens, 0).text {
        "" | "," | ")" | "]" | "}" | ":" | "=" => None,
        "or" => Some(Precedence::Or),
        "and" => Some(Precedence::And),
        _ if next_comparison(tokens).is_some() => Some(Precedence::Comparison),
        symbol => binary_operator(symbol).map(|(_, precedence)| precedence),
    }
}

fn next_comparison(tokens: &Tokens<'_>) -> Option<Comparison> {
    Some(match ahead(tokens, 0).text {
        "==" => Comparison::Equal,
        "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        ">=" => Comparison::GreaterOrEqual,
        "in" => Comparison::In,
        "not" if ahead(tokens, 1).text == "in" => Comparison::NotIn,
        "is" if ahead(tokens, 1).text == "not" => Comparison::IsNot,
        "is" => Comparison::Is,
        _ => return None,
    })
}

pub(super) fn binary_operator(symbol: &str) -> Option<(Binary, Precedence)> {
    Some(match symbol {
        "|" => (Binary::BitOr, Precedence::BitOr),
        "^" => (Binary::BitXor, Precedence::BitXor),
        "&" => (Binary::BitAnd, Precedence::BitAnd),
        "<<" => (Binary::ShiftLeft, Precedence::Shift),
        ">>" => (Binary::ShiftRight, Precedence::Shift),
        "+" => (Binary::Add, Precedence::Sum),
        "-" => (Binary::Subtract, Precedence::Sum),
        "*" => (Binary::Multiply, Precedence::Product),
        "/" => (Binary::Divide, Precedence::Product),
        "//" => (Binary::FloorDivide, Precedence::Product),
        "%" => (Binary::Modulo, Precedence::Product),
        "**" => (Binary::Power, Precedence::Power),
        _ => return None,
    })
}

fn prefix(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    match ahead(tokens, 0).text {
        "not" => unary(tokens, Unary::Not, Precedence::Not),
        "-" => unary(tokens, Unary::Negate, Precedence::Sign),
        "+" => unary(tokens, Unary::Plus, Precedence::Sign),
        "~" => unary(tokens, Unary::Invert, Precedence::Sign),
        "await" if ahead(tokens, 1).starts_operand() => awaited(tokens),
        _ => postfix(tokens),
    }
}

fn unary(tokens: &mut Tokens<'_>, operator: Unary, precedence: Precedence) -> Parsed<Expr> {
    let start = advance(tokens).span;
    let operand = right_operand(tokens, precedence)?;
    Ok(Expr::new(start.to(operand.span), ExprKind::Unary(operator, Box::new(operand))))
}

fn awaited(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let start = advance(tokens).span;
    let operand = postfix(tokens)?;
    Ok(Expr::new(start.to(operand.span), ExprKind::Await(Box::new(operand))))
}
