//! `try(...)`, `tool(...)` and `paginate`.

use super::arguments::Bound;
use crate::diagnostic::Code;
use crate::ir::{Expr, ExprKind, Name, Statement, StatementKind, VariableId};
use crate::library::rows;
use crate::lower::calls::NamedCall;
use crate::lower::scope::BindingId;
use crate::lower::tools::{Given, Tool};
use crate::lower::{Lowerer, build, visit};
use crate::operator::{Binary, Nulls};
use crate::source::Span;
use crate::syntax::ast::{self, SuffixKind};

const DEFAULT_MAX_PAGES: i64 = 20;

pub(super) fn attempt(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let Some(body) = bound.get(0) else { return build::invalid(bound.span) };
    lowerer.function.tries += 1;
    let body = Box::new(lowerer.consumed(body));
    lowerer.function.tries -= 1;
    let default = bound.get(1).map(|default| Box::new(lowerer.expression(default)));
    Expr::new(bound.span, ExprKind::Attempt { body, default })
}

pub(super) fn tool_by_name(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let tool = bound.get(0).map_or(Tool::Faulty, |name| lowerer.literally_named_tool(name));
    lowerer.tool_call(&tool, bound.all(1), bound.span)
}

/// The parts of the loop that `paginate` stands for, as they are found.
struct Paging {
    page: VariableId,
    page_binding: BindingId,
    number_binding: BindingId,
    /// What runs before the first call.
    setup: Vec<Statement>,
    /// What works out the arguments that change from page to page.
    advance: Vec<Statement>,
    /// Those arguments' values.
    cursor: Vec<Expr>,
    first_arguments: Vec<Given<Expr>>,
    next_arguments: Vec<Given<Expr>>,
    follows_page: bool,
}

/// ```text
/// _n = 1; _ = tool(first arguments); pages = [_]
/// while True:
///     _n += 1
///     if not test: break
///     cursor = the arguments that change
///     if not has_next(used cursors, max_pages, cursor): break
///     _ = tool(next arguments); pages.append(_)
/// ```
pub(super) fn paginate(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let span = bound.span;
    let Some(call) = bound.get(0) else { return build::invalid(span) };
    let max_pages = bound.get(1).and_then(|count| lowerer.literal_count(count, "max_pages"));
    let Some((tool, arguments)) = lowerer.repeated_call(call) else { return build::invalid(span) };
    let Tool::Found(tool) = tool else { return build::invalid(span) };
    let problems_before = lowerer.problems.len();
    let named = lowerer.name_arguments(&tool, arguments.iter());
    let is_incomplete = lowerer.problems.len() > problems_before;

    let page = lowerer.temporary();
    let number = lowerer.temporary();
    let outer_scope = lowerer.scopes.open();
    let mut paging = Paging {
        page,
        page_binding: lowerer.bind_ours("_", page),
        number_binding: lowerer.bind_ours("_n", number),
        setup: vec![build::assign(number, build::integer(span, 1))],
        advance: vec![build::update(number, Binary::Add, build::integer(span, 1))],
        cursor: Vec::new(),
        first_arguments: Vec::new(),
        next_arguments: Vec::new(),
        follows_page: false,
    };
    if let Some(test) = bound.get(2) {
        let test = lowerer.with_nulls(Nulls::PassOn, |this| this.expression(test));
        paging.advance.push(break_unless(test));
    }
    lowerer.in_cursor = true;
    for (name, value) in named {
        lowerer.paging_argument(&mut paging, &tool, name, value);
    }
    lowerer.in_cursor = false;
    lowerer.scopes.close(outer_scope);

    let has_end = paging.follows_page || (bound.get(2).is_some() && !paging.cursor.is_empty());
    if !has_end && lowerer.problems.len() == problems_before {
        let message = "nothing here leads to a last page; write \
            paginate(tool(cursor=_.next_cursor)), or paginate(tool(page=_n), while=_.has_more)";
        return lowerer.report(Code::InvalidArgument, call.span, message);
    }
    let calls = [&mut paging.first_arguments, &mut paging.next_arguments]
        .map(|given| lowerer.finish_call(&tool, std::mem::take(given), is_incomplete, call.span));
    lowerer.paging_loop(paging, calls, max_pages.unwrap_or(DEFAULT_MAX_PAGES), span)
}

fn break_unless(test: Expr) -> Statement {
    let leave = build::statement(test.span, StatementKind::Break);
    build::if_else(build::not(test), vec![leave], Vec::new())
}

impl Lowerer<'_> {
    /// The tool and the arguments of the call that `paginate` was given.
    fn repeated_call<'e>(&mut self, expr: &'e ast::Expr) -> Option<(Tool, &'e [ast::Argument])> {
        let call = NamedCall::whole(expr).filter(|call| call.name != "try" && !self.in_cursor);
        let Some(call) = call else {
            let message = "paginate needs one plain tool call; write \
                           paginate(tool(cursor=_.next_cursor)).field, or try(paginate(...))";
            self.report(Code::InvalidArgument, expr.span, message);
            return None;
        };
        match call.arguments {
            [name, rest @ ..] if call.name == "tool" => {
                Some((self.literally_named_tool(&name.value), rest))
            }
            arguments => Some((self.require_tool(&call.name, call.name_span), arguments)),
        }
    }

    fn reads(&self, binding: BindingId) -> usize {
        self.scopes.get(binding).map_or(0, |binding| binding.reads)
    }

    /// Only lowering an argument tells whether its `_` is the page or belongs to a loop inside it.
    fn paging_argument(
        &mut self,
        paging: &mut Paging,
        tool: &crate::schemas::CompiledTool,
        name: Option<Name>,
        given: &ast::Expr,
    ) {
        let page_reads = self.reads(paging.page_binding);
        let number_reads = self.reads(paging.number_binding);
        let nulls = if super::items::mentions_item(given) { Nulls::PassOn } else { self.nulls };
        let mut value =
            self.with_nulls(nulls, |this| this.tool_argument(tool, name.as_ref(), given));
        let follows_page = self.reads(paging.page_binding) > page_reads;
        if !follows_page && self.reads(paging.number_binding) == number_reads {
            let fixed = self.evaluate_first(&mut paging.setup, value);
            paging.first_arguments.extend(build::repeat(&fixed).map(|fixed| (name.clone(), fixed)));
            paging.next_arguments.push((name, fixed));
            return;
        }
        if follows_page {
            paging.follows_page = true;
            value = ending_at_a_gap(value, given);
        } else {
            paging.first_arguments.push((name.clone(), self.expression(given)));
        }
        let part = self.temporary();
        paging.advance.push(build::assign(part, value));
        paging.cursor.push(build::variable(given.span, part));
        paging.next_arguments.push((name, build::variable(given.span, part)));
    }

    fn paging_loop(
        &mut self,
        paging: Paging,
        calls: [Expr; 2],
        max_pages: i64,
        span: Span,
    ) -> Expr {
        let Paging { page, mut setup, advance: mut body, cursor, .. } = paging;
        let [first_call, next_call] = calls;
        let pages = self.temporary();
        let used = self.temporary();
        setup.push(build::assign(page, first_call));
        setup.push(build::assign(pages, build::list(span, [build::variable(span, page)])));
        setup.push(build::assign(used, build::call_standard(span, "set", [])));

        let key = self.temporary();
        let limits = [build::variable(span, used), build::integer(span, max_pages)];
        let next_key =
            build::call_builtin(span, &rows::NEXT_CURSOR, limits.into_iter().chain(cursor));
        body.push(break_unless(build::walrus(key, next_key)));
        let add = Name { span, text: "add".into() };
        let arguments = vec![crate::ir::Argument::Positional(build::variable(span, key))];
        body.push(build::evaluate(build::method_call(
            span,
            build::variable(span, used),
            add,
            arguments,
        )));
        body.push(build::assign(page, next_call));
        body.push(build::evaluate(build::append(pages, build::variable(span, page))));

        let test = build::boolean(span, true);
        setup.push(build::statement(
            span,
            StatementKind::While { test, body, otherwise: Vec::new() },
        ));
        build::block(setup, build::variable(span, pages))
    }
}

/// A path from the page to its cursor gives `None` if any step of it is absent.
fn ending_at_a_gap(value: Expr, given: &ast::Expr) -> Expr {
    fn is_path(given: &ast::Expr) -> bool {
        match &given.kind {
            ast::ExprKind::Postfix(base, suffixes) => {
                let is_call = |suffix: &ast::Suffix| matches!(suffix.kind, SuffixKind::Call(_));
                visit::as_name(base) == Some("_") && !suffixes.iter().any(is_call)
            }
            ast::ExprKind::Binary(first, rest) => {
                is_path(first)
                    && rest.iter().all(|(_, by)| matches!(by.kind, ast::ExprKind::Int(_)))
            }
            _ => false,
        }
    }
    if !is_path(given) {
        return value;
    }
    let default = Some(Box::new(build::none(given.span)));
    Expr::new(given.span, ExprKind::Attempt { body: Box::new(value), default })
}
