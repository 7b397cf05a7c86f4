//! Statements and blocks, and going on after an error.

use smol_str::SmolStr;
use winnow::stream::{Stream, TokenSlice};

use super::ast::{Expr, ExprKind, Name, Statement, StatementKind, Suffix, SuffixKind, Target};
use super::cursor::{
    Failure, Parsed, Tokens, advance, ahead, at_line_end, eat, expect, expected, nested, next_is,
    span_from,
};
use super::expression::{expression, expression_list, is_reserved, target};
use super::lexer::{Kind, Token, tokenize};
use super::{Source, habits};
use crate::diagnostic::{Code, Problem};
use crate::ops::Arithmetic;

/// Parses a whole program. Each statement that has an error becomes [`StatementKind::Broken`].
pub(crate) fn parse_program(source: &Source) -> (Vec<Statement>, Vec<Problem>) {
    let all = tokenize(source.text(), 0);
    let mut parser = Statements { problems: Vec::new() };
    let statements = parser.block(&mut Tokens { input: TokenSlice::new(&all), state: 0 }, None);
    (statements, parser.problems)
}

struct Statements {
    problems: Vec<Problem>,
}

fn next_indent(tokens: &Tokens<'_>) -> Option<u32> {
    if let Kind::Line(indent) = ahead(tokens, 0).kind { Some(indent) } else { None }
}

impl Statements {
    /// The lines indented further than `header`. At the top level, which has none, any indentation will do.
    fn block(&mut self, tokens: &mut Tokens<'_>, header: Option<u32>) -> Vec<Statement> {
        let mut statements: Vec<Statement> = Vec::new();
        let first = next_indent(tokens);
        while let Some(indent) = next_indent(tokens).filter(|indent| Some(*indent) > header) {
            tokens.next_token();
            if header.is_some() && Some(indent) != first {
                let message = "this line is not indented like the others in its block";
                self.problems.push(Problem::new(Code::Syntax, ahead(tokens, 0).span, message));
            }
            self.line(tokens, indent, &mut statements);
        }
        statements
    }

    /// The statements of one line, with any blocks under it.
    fn line(&mut self, tokens: &mut Tokens<'_>, indent: u32, statements: &mut Vec<Statement>) {
        while !at_line_end(tokens) {
            let (checkpoint, start) = (tokens.checkpoint(), ahead(tokens, 0).span);
            let kind = self.statement(tokens, indent).unwrap_or_else(|failure| {
                self.problems.push(failure.into_problem(tokens));
                tokens.reset(&checkpoint);
                skip_statement(tokens, indent)
            });
            statements.push(Statement { span: span_from(tokens, start), kind });
        }
    }

    fn statement(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        match ahead(tokens, 0).text {
            "if" => self.conditional(tokens, indent),
            "for" => {
                advance(tokens)?;
                let target = target(tokens)?;
                expect(tokens, "in")?;
                let source = expression_list(tokens)?;
                expect(tokens, ":")?;
                Ok(StatementKind::For { target, source, body: self.body(tokens, indent)? })
            }
            _ => {
                let kind = simple_statement(tokens)?;
                if at_line_end(tokens) || eat(tokens, ";")? {
                    Ok(kind)
                } else {
                    Err(expected(tokens, "the end of the line"))
                }
            }
        }
    }

    fn conditional(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        let continues_with = |tokens: &mut Tokens<'_>, keyword| {
            (next_indent(tokens) == Some(indent) && ahead(tokens, 1).text == keyword)
                .then(|| tokens.next_token())
                .is_some()
        };
        let mut arms = Vec::new();
        while arms.is_empty() || continues_with(tokens, "elif") {
            let span = advance(tokens)?.span;
            let test = match expression(tokens).and_then(|test| expect(tokens, ":").map(|()| test))
            {
                Ok(test) => test,
                Err(failure) => {
                    let problem = failure.into_problem(tokens);
                    while !at_line_end(tokens) {
                        tokens.next_token();
                    }
                    if next_indent(tokens) <= Some(indent) {
                        return Err(problem.into());
                    }
                    self.problems.push(problem);
                    Expr { span, kind: ExprKind::Broken }
                }
            };
            arms.push((test, self.body(tokens, indent)?));
        }
        let mut otherwise = Vec::new();
        if continues_with(tokens, "else") {
            let keyword = advance(tokens)?.span;
            if next_is(tokens, "if") {
                return Err(Failure::new(Code::Unsupported, keyword, "write `elif` for `else if`"));
            }
            expect(tokens, ":")?;
            otherwise = self.body(tokens, indent)?;
        }
        Ok(StatementKind::If { arms, otherwise })
    }

    /// What follows a header's colon: the rest of the line, or an indented block.
    fn body(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<Vec<Statement>> {
        nested(tokens, |tokens| {
            let mut statements = Vec::new();
            if at_line_end(tokens) {
                statements = self.block(tokens, Some(indent));
            } else {
                self.line(tokens, indent, &mut statements);
                if next_indent(tokens) > Some(indent) {
                    let message = "a block is either on its header's line or under it, not both";
                    return Err(Failure::new(Code::Syntax, ahead(tokens, 1).span, message));
                }
            }
            if statements.is_empty() {
                Err(expected(tokens, "an indented block"))
            } else {
                Ok(statements)
            }
        })
    }
}

fn simple_statement(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let (first, second) = (ahead(tokens, 0), ahead(tokens, 1));
    if first.kind == Kind::Word && second.text == "=" {
        return assignment(tokens);
    }
    if let Some(annotated) = annotated_assignment(tokens) {
        return annotated;
    }
    let is_alone = matches!(second.kind, Kind::Line(_) | Kind::End) || second.text == ";";
    match first.text {
        "return" if is_alone => advance(tokens)
            .map(|_| StatementKind::Return(Expr { span: first.span, kind: ExprKind::Null })),
        "return" => returned(tokens).map(StatementKind::Return),
        "pass" if is_alone => advance(tokens).map(|_| StatementKind::Nothing),
        "break" if is_alone => advance(tokens).map(|_| StatementKind::Break),
        "continue" if is_alone => advance(tokens).map(|_| StatementKind::Continue),
        "import" | "from" if second.kind == Kind::Word => import(tokens),
        "elif" | "else" => Err(Failure::new(
            Code::Syntax,
            first.span,
            format!("this `{}` lines up with no `if`", first.text),
        )),
        word => match habits::rewrite_for_statement(word) {
            Some(rewrite) if word == "while" || !matches!(second.text, "(" | "." | "[" | ",") => {
                Err(Failure::new(Code::Unsupported, first.span, rewrite))
            }
            _ => expression_or_assignment(tokens),
        },
    }
}

fn assignment(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    let target = target(tokens)?;
    expect(tokens, "=")?;
    Ok(StatementKind::Assign(target, expression_list(tokens)?))
}

/// `rows: list[dict] = ...`. The annotation is passed over, as Python does.
fn annotated_assignment(tokens: &mut Tokens<'_>) -> Option<Parsed<StatementKind>> {
    let first = ahead(tokens, 0);
    if ahead(tokens, 1).text != ":"
        || first.kind != Kind::Word
        || is_reserved(first.text)
        || habits::rewrite_for_statement(first.text).is_some()
    {
        return None;
    }
    let in_annotation = |token: Token<'_>| {
        token.kind == Kind::Word || matches!(token.text, "[" | "]" | "," | "|" | ".")
    };
    let end = (2..)
        .find(|distance| !in_annotation(ahead(tokens, *distance)))
        .filter(|end| ahead(tokens, *end).text == "=")?;
    tokens.next_slice(end + 1);
    let name = Target::Name(Name { span: first.span, text: first.text.into() });
    Some(expression_list(tokens).map(|value| StatementKind::Assign(name, value)))
}

fn returned(tokens: &mut Tokens<'_>) -> Parsed<Expr> {
    advance(tokens)?;
    if [0, 1, 2].map(|distance| ahead(tokens, distance).text) != ["(", "value", "="] {
        return expression_list(tokens);
    }
    tokens.next_slice(3);
    let value = expression(tokens)?;
    expect(tokens, ")").map(|()| value)
}

fn import(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    if [0, 1, 2, 3].map(|distance| ahead(tokens, distance).text)
        == ["from", "functools", "import", "reduce"]
    {
        tokens.next_slice(4);
        return Ok(StatementKind::Nothing);
    }
    let start = advance(tokens)?;
    while start.text == "import" && (eat(tokens, "json")? || eat(tokens, "re")?) {
        if !eat(tokens, ",")? && !next_is(tokens, "as") {
            return Ok(StatementKind::Nothing);
        }
    }
    let instead = match ahead(tokens, 0).text {
        "collections" | "itertools" => {
            "for Counter write count_by(xs, key), and for grouping group_by(xs, key)"
        }
        "datetime" | "time" => {
            "times are ISO text: now(), today(), add_days(t, n), days_between(a, b), hours_between(a, b)"
        }
        "csv" => "write parse_csv(text)",
        "shlex" => "write shell_quote(text)",
        "math" | "statistics" => "write x ** 0.5, x // 1, -(-x // 1) or sum(xs) / len(xs)",
        _ => "builtins and tools need no import",
    };
    Err(Failure::new(
        Code::Unsupported,
        start.span,
        format!("only json, re and reduce can be imported; {instead}"),
    ))
}

fn expression_or_assignment(tokens: &mut Tokens<'_>) -> Parsed<StatementKind> {
    if ahead(tokens, 1).text == "," && ahead(tokens, 2).text == "*" {
        return assignment(tokens);
    }
    let checkpoint = tokens.checkpoint();
    let left = expression_list(tokens)?;
    let operator = ahead(tokens, 0);
    let update = operator.text.strip_suffix('=').and_then(Arithmetic::from_symbol);
    if operator.text != "=" && update.is_none() {
        return Ok(StatementKind::Expr(left));
    }
    if matches!(left.kind, ExprKind::List(_)) {
        tokens.reset(&checkpoint);
        return assignment(tokens);
    }
    let text = dotted_name(&left)
        .ok_or_else(|| Failure::new(Code::Unsupported, left.span, habits::MUTATION))?;
    let name = Name { span: left.span, text };
    advance(tokens)?;
    let mut value = expression_list(tokens)?;
    if let Some(operation) = update {
        value = Expr {
            span: left.span.to(value.span),
            kind: ExprKind::Arithmetic(Box::new(left), vec![(operation, value)]),
        };
    }
    Ok(StatementKind::Assign(Target::Name(name), value))
}

/// The text of `a` or `a.b.c`. A variable's own name may have dots.
fn dotted_name(expr: &Expr) -> Option<SmolStr> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name.clone()),
        ExprKind::Postfix(base, suffixes) => {
            let join = |name: String, suffix: &Suffix| match &suffix.kind {
                SuffixKind::Field(field) => Some(name + "." + field),
                _ => None,
            };
            suffixes.iter().try_fold(dotted_name(base)?.to_string(), join).map(SmolStr::from)
        }
        _ => None,
    }
}

/// Passes over a statement that did not parse, with the lines that belong to it, and notes every
/// name that it may have been meant to bind.
fn skip_statement(tokens: &mut Tokens<'_>, indent: u32) -> StatementKind {
    let (mut binds, mut returns) = (Vec::new(), false);
    let (mut words, mut open_brackets) = (Vec::new(), 0_usize);
    let mut binds_every_word = false;
    let has_bracketed_target = matches!(ahead(tokens, 0).text, "(" | "[");
    let mut previous = "";
    loop {
        let token = ahead(tokens, 0);
        match (token.kind, token.text) {
            (Kind::End, _) => break,
            (Kind::Line(next), _) => {
                let first = ahead(tokens, 1).text;
                let goes_on =
                    matches!(first, ")" | "]" | "}" | "elif" | "else" | "except" | "finally")
                        || (open_brackets > 0
                            && matches!(previous, "," | "(" | "[" | "{")
                            && first != "return");
                if next < indent || (next == indent && !goes_on) {
                    break;
                }
                words.clear();
            }
            (Kind::Word, "return" | "raise") => returns = true,
            (Kind::Word, "import") => binds_every_word = true,
            (Kind::Word, word)
                if binds_every_word || matches!(previous, "def" | "function" | "class" | "as") =>
            {
                binds.push(word.into())
            }
            (Kind::Word, word) if open_brackets == 0 || has_bracketed_target => {
                words.push(SmolStr::new(word))
            }
            (_, "=") if open_brackets == 0 => binds.append(&mut words),
            (_, "(" | "[" | "{") => {
                if !has_bracketed_target {
                    words.clear();
                }
                open_brackets += 1;
            }
            (_, ")" | "]" | "}") => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        previous = token.text;
        tokens.next_token();
    }
    StatementKind::Broken { binds, returns }
}
