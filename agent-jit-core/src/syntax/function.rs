//! Lambdas, and the parameters of lambdas and of `def`s.

use smol_str::format_smolstr;

use super::ast::{
    Clause, Comprehension, Element, Expr, ExprKind, Lambda, Name, Output, Parameter, ParameterKind,
    Suffix, SuffixKind, Target,
};
use super::cursor::{
    Failure, Parsed, Tokens, advance, after, ahead, at_line_end, close, eat, expect, name, next_is,
};
use super::expression::{element, expression};
use super::postfix::with_suffixes;
use super::target::single_target;
use crate::diagnostic::{Code, Problem};

/// Keeps the work of matching names to parameters small.
const MAX_PARAMETERS: usize = 255;

/// `(parameters) -> annotation`
pub(super) fn signature(tokens: &mut Tokens<'_>) -> Parsed<Vec<Parameter>> {
    let open = ahead(tokens, 0).span;
    expect(tokens, "(")?;
    let parameters = parameters(tokens, ")")?;
    close(tokens, open, ")")?;
    after(tokens, "->", expression)?;
    Ok(parameters)
}

pub(super) fn lambda(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    let start = advance(tokens).span;
    let lambda = if matches!(ahead(tokens, 0).text, "(" | "[") {
        let target = single_target(tokens)?;
        expect(tokens, ":")?;
        unpacking_lambda(target, expression(tokens)?)
    } else {
        let parameters = parameters(tokens, ":")?;
        expect(tokens, ":")?;
        Lambda { parameters, body: expression(tokens)? }
    };
    Ok(Expr::new(start.to(lambda.body.span), ExprKind::Lambda(Box::new(lambda))))
}

/// `lambda (a, b): body` means `lambda item: [body for a, b in [item]][0]`.
fn unpacking_lambda(target: Target, body: Expr) -> Lambda {
    let span = target.span.to(body.span);
    // No program can spell this name, so it hides no variable.
    let item = Name { span: target.span, text: format_smolstr!("item@{}", span.start) };
    let argument = Expr::new(item.span, ExprKind::Name(item.text.clone()));
    let source = Expr::new(item.span, ExprKind::List(vec![Element::One(argument)]));
    let clauses = vec![Clause { target, source, conditions: Vec::new() }];
    let results = Comprehension { output: Output::List(body), clauses };
    let results = Expr::new(span, ExprKind::Comprehension(Box::new(results)));
    let first = Suffix { span, kind: SuffixKind::Index(Expr::new(span, ExprKind::Int(0))) };
    Lambda {
        parameters: vec![Parameter { name: item, kind: ParameterKind::Ordinary, default: None }],
        body: with_suffixes(results, vec![first]),
    }
}

/// Reads up to `closer`. Only parameters in brackets can have annotations.
fn parameters(tokens: &mut Tokens<'_>, closer: &'static str) -> Parsed<Vec<Parameter>> {
    let mut parameters: Vec<Parameter> = Vec::new();
    let mut plain_kind = ParameterKind::Ordinary;
    while !next_is(tokens, closer) && !at_line_end(tokens) {
        if plain_kind == ParameterKind::Ordinary && eat(tokens, "/") {
            for parameter in &mut parameters {
                parameter.kind = ParameterKind::PositionalOnly;
            }
        } else {
            let mut kind = plain_kind;
            if eat(tokens, "**") {
                kind = ParameterKind::Keywords;
            } else if plain_kind == ParameterKind::Ordinary && eat(tokens, "*") {
                kind = ParameterKind::Rest;
                plain_kind = ParameterKind::KeywordOnly;
                if eat(tokens, ",") {
                    continue;
                }
            }
            let name = name(tokens)?;
            if closer == ")" && eat(tokens, ":") {
                element(tokens, expression)?;
            }
            let parameter = Parameter { name, kind, default: after(tokens, "=", expression)? };
            check_order(&parameters, &parameter)?;
            parameters.push(parameter);
        }
        if !eat(tokens, ",") {
            break;
        }
        if parameters.last().is_some_and(|last| last.kind == ParameterKind::Keywords) {
            break;
        }
    }
    Ok(parameters)
}

fn check_order(earlier: &[Parameter], parameter: &Parameter) -> Parsed<()> {
    let Name { span, text } = &parameter.name;
    if earlier.len() == MAX_PARAMETERS {
        let message = format!("a function can have at most {MAX_PARAMETERS} parameters");
        return Err(Problem::new(Code::Limit, *span, message).into());
    }
    let follows_default = earlier.last().is_some_and(|last| last.default.is_some());
    let fault = match (parameter.kind, &parameter.default) {
        _ if earlier.iter().any(|other| other.name.text == *text) => "is named twice",
        (ParameterKind::Rest | ParameterKind::Keywords, Some(_)) => "cannot have a default",
        (ParameterKind::Ordinary, None) if follows_default => {
            "needs a default, because the one before it has one"
        }
        _ => return Ok(()),
    };
    Err(Failure::syntax(*span, format!("the parameter `{text}` {fault}")))
}
