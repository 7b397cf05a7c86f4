//! Operators, by precedence.

use winnow::stream::TokenSlice;

use super::ast::{Element, Expr, ExprKind, Name, Target};
use super::atom::postfix;
use super::cursor::{
    Failure, Parsed, Tokens, advance, ahead, close, eat, expect, expected, nested, next_is,
    span_from,
};
use super::habits;
use super::lexer::{Kind, tokenize};
use crate::diagnostic::{Code, Problem};
use crate::ops::{Arithmetic, Comparison};

/// Parses an expression written inside a string, which starts `offset` bytes into the source.
pub(crate) fn parse_fragment(text: &str, offset: usize, depth: usize) -> Result<Expr, Problem> {
    let mut all = tokenize(text, offset);
    all.retain(|token| !matches!(token.kind, Kind::Line(_)));
    let tokens = &mut Tokens { input: TokenSlice::new(&all), state: depth };
    let parsed = expression(tokens).and_then(|parsed| match ahead(tokens, 0).kind {
        Kind::End => Ok(parsed),
        _ => Err(expected(tokens, "an operator")),
    });
    parsed.map_err(|failure| failure.into_problem(tokens))
}

pub(super) fn fragment(text: &str, offset: usize, depth: usize) -> Parsed<Expr> {
    Ok(parse_fragment(text, offset, depth)?)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    Intersection,
    Sum,
    Product,
    Sign,
    Power,
    Operand,
}

#[derive(Clone, Copy)]
enum Operator {
    Logic,
    Compare(Comparison),
    Arithmetic(Arithmetic),
}

pub(super) fn expression(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    nested(tokens, |tokens| {
        if next_is(tokens, "lambda") {
            return lambda(tokens);
        }
        let then = binary(tokens, Precedence::Or)?;
        if next_is(tokens, "if") { conditional(tokens, then) } else { Ok(then) }
    })
}

fn lambda(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let start = advance(tokens)?.span;
    let parameter = target(tokens)?;
    expect(tokens, ":")?;
    let body = expression(tokens)?;
    Ok(Expr { span: start.to(body.span), kind: ExprKind::Lambda(parameter, Box::new(body)) })
}

fn conditional(tokens: &mut Tokens<'_>, then: Expr) -> Parsed<Expr> {
    advance(tokens)?;
    let test = binary(tokens, Precedence::Or)?;
    expect(tokens, "else")?;
    let otherwise = expression(tokens)?;
    Ok(Expr {
        span: then.span.to(otherwise.span),
        kind: ExprKind::Conditional(Box::new([then, test, otherwise])),
    })
}

/// An expression of operators that bind at least as tightly as `weakest`.
pub(super) fn binary(tokens: &mut Tokens<'_>, weakest: Precedence) -> Parsed<Expr> {
    let start = ahead(tokens, 0).span;
    let mut left = prefix(tokens)?;
    while let Some((precedence, ..)) =
        operator(tokens).filter(|(precedence, ..)| *precedence >= weakest)
    {
        let kind = run_of(tokens, precedence, left)?;
        left = Expr { span: span_from(tokens, start), kind };
    }
    Ok(left)
}

/// Every following operator of one precedence, with its operands.
fn run_of(tokens: &mut Tokens<'_>, precedence: Precedence, first: Expr) -> Parsed<ExprKind> {
    use Precedence as P;
    let (mut operands, mut comparisons, mut arithmetic) = (Vec::new(), Vec::new(), Vec::new());
    while let Some((_, operator, length)) =
        operator(tokens).filter(|(found, ..)| *found == precedence)
    {
        let spelling = ahead(tokens, 0);
        (0..length).try_for_each(|_| advance(tokens).map(drop))?;
        let right = match precedence {
            P::Or => binary(tokens, P::And),
            P::And => binary(tokens, P::Not),
            P::Not | P::Comparison => binary(tokens, P::Intersection),
            P::Intersection => binary(tokens, P::Sum),
            P::Sum => binary(tokens, P::Product),
            P::Product => binary(tokens, P::Sign),
            P::Sign | P::Power | P::Operand => nested(tokens, |tokens| binary(tokens, P::Sign)),
        }?;
        if spelling.text == "is" && !matches!(right.kind, ExprKind::Null | ExprKind::Bool(_)) {
            return Err(Failure::new(
                Code::Unsupported,
                spelling.span,
                "`is` goes only with None, True and False; write ==",
            ));
        }
        match operator {
            Operator::Logic => operands.push(right),
            Operator::Compare(comparison) => comparisons.push((comparison, right)),
            Operator::Arithmetic(operation) => arithmetic.push((operation, right)),
        }
    }
    Ok(match precedence {
        P::Or | P::And => {
            operands.insert(0, first);
            if precedence == P::Or { ExprKind::Or(operands) } else { ExprKind::And(operands) }
        }
        P::Comparison => ExprKind::Compare(Box::new(first), comparisons),
        _ => ExprKind::Arithmetic(Box::new(first), arithmetic),
    })
}

/// The operator that comes next, and how many tokens spell it.
fn operator(tokens: &Tokens<'_>) -> Option<(Precedence, Operator, usize)> {
    let compare =
        |comparison, length| (Precedence::Comparison, Operator::Compare(comparison), length);
    Some(match ahead(tokens, 0).text {
        "" | "," | ")" => return None,
        "or" => (Precedence::Or, Operator::Logic, 1),
        "and" => (Precedence::And, Operator::Logic, 1),
        "is" if ahead(tokens, 1).text == "not" => compare(Comparison::NotEqual, 2),
        "not" if ahead(tokens, 1).text == "in" => compare(Comparison::NotIn, 2),
        "==" | "is" => compare(Comparison::Equal, 1),
        "!=" => compare(Comparison::NotEqual, 1),
        "<" => compare(Comparison::Less, 1),
        "<=" => compare(Comparison::LessOrEqual, 1),
        ">" => compare(Comparison::Greater, 1),
        ">=" => compare(Comparison::GreaterOrEqual, 1),
        "in" => compare(Comparison::In, 1),
        // Each of `re`'s flags is a bit of its own, so their sum is their union.
        "|" if ahead(tokens, 1).text == "re" && ahead(tokens, 2).text == "." => {
            (Precedence::Sum, Operator::Arithmetic(Arithmetic::Add), 1)
        }
        symbol => {
            let operation = Arithmetic::from_symbol(symbol)?;
            let precedence = match operation {
                Arithmetic::Intersect => Precedence::Intersection,
                Arithmetic::Add | Arithmetic::Subtract => Precedence::Sum,
                Arithmetic::Power => Precedence::Power,
                _ => Precedence::Product,
            };
            (precedence, Operator::Arithmetic(operation), 1)
        }
    })
}

fn prefix(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let (precedence, build): (_, fn(Box<Expr>) -> ExprKind) = match ahead(tokens, 0).text {
        "not" => (Precedence::Not, ExprKind::Not),
        "-" => (Precedence::Sign, ExprKind::Negate),
        "+" if ahead(tokens, 1).kind == Kind::Number => (Precedence::Operand, |number| number.kind),
        _ => return postfix(tokens),
    };
    let start = advance(tokens)?.span;
    let operand = nested(tokens, |tokens| binary(tokens, precedence))?;
    Ok(Expr { span: span_from(tokens, start), kind: build(Box::new(operand)) })
}

/// What a `for`, a `lambda` or an assignment binds: `x`, `a, b` or `i, (a, b)`.
pub(super) fn target(tokens: &mut Tokens<'_>) -> Parsed<Target> {
    let start = ahead(tokens, 0).span;
    let first = single_target(tokens)?;
    if !next_is(tokens, ",") {
        return Ok(first);
    }
    let mut parts = vec![first];
    while eat(tokens, ",")? && !matches!(ahead(tokens, 0).text, "in" | "=" | ")" | "]") {
        parts.push(single_target(tokens)?);
    }
    Ok(Target::Tuple(span_from(tokens, start), parts))
}

fn single_target(tokens: &mut Tokens<'_>) -> Parsed<Target> {
    let token = ahead(tokens, 0);
    let closer = match token.text {
        "(" => ")",
        "[" => "]",
        "*" => return Err(Failure::new(Code::Unsupported, token.span, habits::STARRED_TARGET)),
        _ => return name(tokens).map(Target::Name),
    };
    advance(tokens)?;
    let inner = nested(tokens, target)?;
    close(tokens, token.span, closer).map(|()| inner)
}

/// Words that mean something in an expression, and so cannot name a variable.
pub(crate) fn is_reserved(word: &str) -> bool {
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
            | "true"
            | "True"
            | "false"
            | "False"
            | "null"
            | "None"
    )
}

pub(super) fn name(tokens: &mut Tokens<'_>) -> Parsed<Name> {
    let token = ahead(tokens, 0);
    if token.kind != Kind::Word || is_reserved(token.text) {
        return Err(expected(tokens, "a name"));
    }
    advance(tokens).map(|token| Name { span: token.span, text: token.text.into() })
}

/// `a, b` without brackets, or one expression.
pub(super) fn expression_list(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let first = expression(tokens)?;
    if !next_is(tokens, ",") {
        return Ok(first);
    }
    let start = first.span;
    let mut items = vec![Element::One(first)];
    while eat(tokens, ",")? {
        // A comma at the end of a line is far likelier a slip than a tuple of one.
        items.push(Element::One(expression(tokens)?));
    }
    Ok(Expr { span: span_from(tokens, start), kind: ExprKind::List(items) })
}
