//! Statements that have a body.

use winnow::stream::Stream;

use super::ast::{
    Case, Def, Expr, ExprKind, For, Handler, Statement, StatementKind, Try, WithItem,
};
use super::block::{Statements, continues_with, next_indent};
use super::cursor::{
    Failure, Parsed, Tokens, advance, after, ahead, at_line_end, eat, expect, expected, name,
    next_is, rest_of_list,
};
use super::expression::{expression, expression_list};
use super::function::signature;
use super::habits;
use super::pattern::{case_pattern, hides_the_rest, matches_anything};
use super::simple::{is_keyword_used_as_name, simple_statement};
use super::target::{single_target, target_list};

impl Statements {
    /// Reads a statement on a line that has this indentation.
    pub(super) fn statement(
        &mut self,
        tokens: &mut Tokens<'_>,
        indent: u32,
    ) -> Parsed<StatementKind> {
        if next_is(tokens, "async") && matches!(ahead(tokens, 1).text, "for" | "with") {
            advance(tokens);
        }
        match ahead(tokens, 0).text {
            "if" => self.conditional(tokens, indent),
            "for" => self.for_loop(tokens, indent),
            "while" if ahead(tokens, 1).text != "=" => self.while_loop(tokens, indent),
            "try" if ahead(tokens, 1).text == ":" => self.try_block(tokens, indent),
            "with" if !is_keyword_used_as_name(tokens) => self.with_block(tokens, indent),
            "match" if is_header(tokens) => self.match_block(tokens, indent),
            "def" if ahead(tokens, 1).is_name() => self.definition(tokens, indent),
            "async" if ahead(tokens, 1).text == "def" => self.definition(tokens, indent),
            "@" => self.definition(tokens, indent),
            _ => simple_statement(tokens),
        }
    }

    fn conditional(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        let mut arms = Vec::with_capacity(1);
        while arms.is_empty() || continues_with(tokens, indent, "elif") {
            let test = self.test(tokens, indent)?;
            arms.push((test, self.body(tokens, indent)?));
        }
        Ok(StatementKind::If { arms, otherwise: self.clause(tokens, indent, "else")? })
    }

    /// A keyword, its test and the colon. After an error, a block under them is still read.
    fn test(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<Expr> {
        let keyword = advance(tokens).span;
        let problem = match expression(tokens).and_then(|test| expect(tokens, ":").map(|()| test)) {
            Ok(test) => return Ok(test),
            Err(failure) => failure.into_problem(tokens),
        };
        while !at_line_end(tokens) {
            advance(tokens);
        }
        if next_indent(tokens) <= Some(indent) {
            return Err(problem.into());
        }
        self.problems.push(problem);
        Ok(Expr::new(keyword, ExprKind::Broken))
    }

    /// The body of an `else` or a `finally`, or nothing if there is none.
    fn clause(
        &mut self,
        tokens: &mut Tokens<'_>,
        indent: u32,
        keyword: &str,
    ) -> Parsed<Vec<Statement>> {
        if !continues_with(tokens, indent, keyword) {
            return Ok(Vec::new());
        }
        let span = advance(tokens).span;
        if keyword == "else" && next_is(tokens, "if") {
            return Err(Failure::unsupported(span, "write `elif` for `else if`"));
        }
        self.suite(tokens, indent)
    }

    fn while_loop(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        let test = self.test(tokens, indent)?;
        let body = self.body(tokens, indent)?;
        Ok(StatementKind::While { test, body, otherwise: self.clause(tokens, indent, "else")? })
    }

    fn for_loop(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        advance(tokens);
        let target = target_list(tokens)?;
        expect(tokens, "in")?;
        let source = expression_list(tokens)?;
        let body = self.suite(tokens, indent)?;
        let otherwise = self.clause(tokens, indent, "else")?;
        Ok(StatementKind::For(Box::new(For { target, source, body, otherwise })))
    }

    fn try_block(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        let keyword = advance(tokens).span;
        let body = self.suite(tokens, indent)?;
        let mut handlers: Vec<Handler> = Vec::new();
        while continues_with(tokens, indent, "except") {
            if handlers.last().is_some_and(|last| last.classes.is_none()) {
                let message = "the `except:` before this one catches everything";
                return Err(Failure::syntax(ahead(tokens, 0).span, message));
            }
            handlers.push(self.handler(tokens, indent)?);
        }
        let otherwise = self.clause(tokens, indent, "else")?;
        let finally = self.clause(tokens, indent, "finally")?;
        if handlers.is_empty() && (finally.is_empty() || !otherwise.is_empty()) {
            return Err(Failure::syntax(keyword, "no `except` lines up with this `try`"));
        }
        Ok(StatementKind::Try(Box::new(Try { body, handlers, otherwise, finally })))
    }

    fn handler(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<Handler> {
        let keyword = advance(tokens).span;
        if next_is(tokens, "*") {
            let rewrite = "there are no exception groups; write `except` without the `*`";
            return Err(Failure::unsupported(keyword, rewrite));
        }
        let classes = if next_is(tokens, ":") { None } else { Some(expression(tokens)?) };
        let name = after(tokens, "as", name)?;
        Ok(Handler { classes, name, body: self.suite(tokens, indent)? })
    }

    fn with_block(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        advance(tokens);
        let items = with_items(tokens)?;
        Ok(StatementKind::With { items, body: self.suite(tokens, indent)? })
    }

    fn match_block(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        advance(tokens);
        let subject = expression_list(tokens)?;
        expect(tokens, ":")?;
        let Some(inner) = next_indent(tokens).filter(|inner| *inner > indent) else {
            return Err(expected(tokens, "an indented `case`"));
        };
        let mut cases: Vec<Case> = Vec::new();
        while continues_with(tokens, inner, "case") {
            if let Some(Case { pattern, guard: None, .. }) = cases.last()
                && matches_anything(pattern)
            {
                return Err(hides_the_rest(pattern));
            }
            advance(tokens);
            let pattern = case_pattern(tokens)?;
            let guard = after(tokens, "if", expression)?;
            cases.push(Case { pattern, guard, body: self.suite(tokens, inner)? });
        }
        if next_indent(tokens) > Some(indent) {
            let message = "a `match` holds only `case`s, all indented alike";
            return Err(Failure::syntax(ahead(tokens, 1).span, message));
        }
        Ok(StatementKind::Match { subject, cases })
    }

    /// A `def` with its decorators.
    fn definition(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<StatementKind> {
        let mut decorators = Vec::new();
        while eat(tokens, "@") {
            decorators.push(expression(tokens)?);
            if next_indent(tokens) != Some(indent) {
                return Err(expected(tokens, "a `def` under this decorator"));
            }
            advance(tokens);
        }
        if next_is(tokens, "class") {
            return Err(Failure::unsupported(ahead(tokens, 0).span, habits::CLASS));
        }
        let is_async = eat(tokens, "async");
        expect(tokens, "def")?;
        let name = name(tokens)?;
        let parameters = signature(tokens)?;
        let body = self.suite(tokens, indent)?;
        Ok(StatementKind::Def(Box::new(Def { decorators, is_async, name, parameters, body })))
    }
}

/// Whether the statement here ends with a colon. Only that makes `match` a keyword.
fn is_header(tokens: &Tokens<'_>) -> bool {
    let statement = tokens.input.iter().take_while(|token| !token.ends_line() && token.text != ";");
    statement.last().is_some_and(|last| last.text == ":")
}

fn with_items(tokens: &mut Tokens<'_>) -> Parsed<Vec<WithItem>> {
    let checkpoint = tokens.checkpoint();
    let open = ahead(tokens, 0).span;
    if eat(tokens, "(")
        && let Ok(items) = rest_of_list(tokens, open, ")", Vec::new(), with_item)
        && !items.is_empty()
        && next_is(tokens, ":")
    {
        return Ok(items);
    }
    // Any bracket belongs to the first item.
    tokens.reset(&checkpoint);
    let mut items = vec![with_item(tokens)?];
    while eat(tokens, ",") {
        items.push(with_item(tokens)?);
    }
    Ok(items)
}

fn with_item(tokens: &mut Tokens<'_>) -> Parsed<WithItem> {
    let manager = expression(tokens)?;
    Ok(WithItem { manager, target: after(tokens, "as", single_target)? })
}
