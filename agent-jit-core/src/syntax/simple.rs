//! Statements that have no body.

use smallvec::SmallVec;
use winnow::combinator::separated;
use winnow::prelude::*;

use super::ast::{Alias, Expr, Name, StatementKind, Target, TargetKind};
use super::cursor::{
    Failure, Parsed, Tokens, advance, after, ahead, at_line_end, eat, exactly, expect, expected,
    name, next_is, rest_of_list, span_from, word,
};
use super::expression::{binary_operator, expression, expression_list};
use super::habits;
use super::lexer::Kind;
use super::target::{into_target, target_list};

/// Reads a statement and any `;` after it.
pub(super) fn simple_statement(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let kind = if is_keyword_used_as_name(tokens) && !next_is(tokens, "return") {
        expression_or_assignment(tokens)
    } else {
        by_first_word(tokens)
    }?;
    if at_line_end(tokens) || eat(tokens, ";") {
        Ok(kind)
    } else {
        Err(expected(tokens, "the end of the line"))
    }
}

/// Whether the first word is a variable or a tool whatever it spells, as in `del(key="a")`.
pub(super) fn is_keyword_used_as_name(tokens: &Tokens<'_>) -> bool {
    match ahead(tokens, 1).text {
        "=" => true,
        "." => !next_is(tokens, "from"),
        "(" => ahead(tokens, 2).kind == Kind::Word && ahead(tokens, 3).text == "=",
        _ => false,
    }
}

fn by_first_word(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let first = ahead(tokens, 0);
    let second = ahead(tokens, 1);
    let is_alone = second.ends_line() || second.text == ";";
    let rest: fn(&mut Tokens<'_>) -> Parsed<StatementKind> = match first.text {
        "return" if is_alone => |_| Ok(StatementKind::Return(None)),
        "raise" if is_alone => |_| Ok(StatementKind::Raise { exception: None, cause: None }),
        "pass" if is_alone => |_| Ok(StatementKind::Pass),
        "break" if is_alone => |_| Ok(StatementKind::Break),
        "continue" if is_alone => |_| Ok(StatementKind::Continue),
        "return" => |tokens| Ok(StatementKind::Return(Some(returned(tokens)?))),
        "raise" => raise,
        "assert" => assert,
        "del" => delete,
        "global" if second.is_name() => |tokens| names(tokens).map(StatementKind::Global),
        "nonlocal" if second.is_name() => |tokens| names(tokens).map(StatementKind::Nonlocal),
        "import" if second.is_name() => |tokens| aliases(tokens).map(StatementKind::Import),
        "from" if second.is_name() || matches!(second.text, "." | "...") => import_from,
        keyword @ ("elif" | "else" | "except" | "finally") => {
            let opener = if matches!(keyword, "elif" | "else") { "if" } else { "try" };
            let message = format!("this `{keyword}` lines up with no `{opener}`");
            return Err(Failure::syntax(first.span, message));
        }
        word if (second.is_name() || second.text == "{")
            && let Some(rewrite) = habits::rewrite_for_statement(word) =>
        {
            return Err(Failure::unsupported(first.span, rewrite));
        }
        _ => return expression_or_assignment(tokens),
    };
    advance(tokens);
    rest(tokens)
}

/// `return(value=x)` means `return x`.
fn returned(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    if [0, 1, 2].map(|distance| ahead(tokens, distance).text) != ["(", "value", "="] {
        return expression_list(tokens);
    }
    for _ in 0..3 {
        advance(tokens);
    }
    let value = expression(tokens)?;
    expect(tokens, ")").map(|()| value)
}

fn raise(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let exception = Some(expression(tokens)?);
    Ok(StatementKind::Raise { exception, cause: after(tokens, "from", expression)?.map(Box::new) })
}

fn assert(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let test = expression(tokens)?;
    Ok(StatementKind::Assert { test, message: after(tokens, ",", expression)?.map(Box::new) })
}

/// `del (a, b), c` is `del a, b, c`.
fn delete(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let mut targets = Vec::new();
    let mut waiting = vec![target_list(tokens)?];
    while let Some(target) = waiting.pop() {
        match target.kind {
            TargetKind::Unpack { parts, starred: None } => waiting.extend(parts.into_iter().rev()),
            TargetKind::Unpack { .. } => {
                return Err(Failure::syntax(target.span, "`del` takes no `*`"));
            }
            _ => targets.push(target),
        }
    }
    Ok(StatementKind::Delete(targets))
}

fn names(tokens: &mut Tokens<'_>) -> Parsed<Vec<Name>> {
    separated(1.., name, exactly(",")).parse_next(tokens)
}

fn aliases(tokens: &mut Tokens<'_>) -> Parsed<Vec<Alias>> {
    separated(1.., alias, exactly(",")).parse_next(tokens)
}

fn alias(tokens: &mut Tokens<'_>) -> Parsed<Alias> {
    Ok(Alias { name: dotted_name(tokens)?, rename: after(tokens, "as", name)? })
}

fn dotted_name(tokens: &mut Tokens<'_>) -> Parsed<Name> {
    let first = name(tokens)?;
    if !next_is(tokens, ".") {
        return Ok(first);
    }
    let mut text = first.text.to_string();
    while eat(tokens, ".") {
        text.push('.');
        text.push_str(&word(tokens)?.text);
    }
    Ok(Name { span: span_from(tokens, first.span), text: text.into() })
}

fn import_from(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let start = ahead(tokens, 0).span;
    let mut path = String::new();
    while matches!(ahead(tokens, 0).text, "." | "...") {
        path.push_str(advance(tokens).text);
    }
    if path.is_empty() || !next_is(tokens, "import") {
        path.push_str(&dotted_name(tokens)?.text);
    }
    let module = Name { span: span_from(tokens, start), text: path.into() };
    expect(tokens, "import")?;
    let span = ahead(tokens, 0).span;
    let names = if eat(tokens, "*") {
        vec![Alias { name: Name { span, text: "*".into() }, rename: None }]
    } else if eat(tokens, "(") {
        rest_of_list(tokens, span, ")", Vec::new(), alias)?
    } else {
        aliases(tokens)?
    };
    Ok(StatementKind::ImportFrom { module, names })
}

fn expression_or_assignment(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let mut value = expression_list(tokens)?;
    if eat(tokens, ":") {
        return annotated(tokens, single_place(value)?);
    }
    let mut targets = SmallVec::new();
    while eat(tokens, "=") {
        targets.push(into_target(value)?);
        value = expression_list(tokens)?;
    }
    if !targets.is_empty() {
        return Ok(StatementKind::Assign { targets, value });
    }
    if let Some((operator, _)) = ahead(tokens, 0).text.strip_suffix('=').and_then(binary_operator) {
        let target = Box::new(single_place(value)?);
        advance(tokens);
        return Ok(StatementKind::Update { target, operator, value: expression_list(tokens)? });
    }
    Ok(StatementKind::Expr(value))
}

/// What follows `target:`.
fn annotated(tokens: &mut Tokens<'_>, target: Target) -> Parsed<StatementKind> {
    expression(tokens)?;
    Ok(match after(tokens, "=", expression_list)? {
        Some(value) => StatementKind::Assign { targets: [target].into(), value },
        None => StatementKind::Declare(target),
    })
}

fn single_place(expr: Expr) -> Parsed<Target> {
    let target = into_target(expr)?;
    if matches!(target.kind, TargetKind::Unpack { .. }) {
        return Err(Failure::syntax(target.span, "only a plain `=` can have several targets"));
    }
    Ok(target)
}
