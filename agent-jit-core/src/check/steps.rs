//! `paginate` and `reduce`, whose steps each need the one before.

use std::sync::Arc;

use super::callee::NamedCall;
use super::scope::State;
use super::{Bound, Checker, Typed};
use crate::diagnostic::Code;
use crate::ir::{Form, Node, Slot, Steps};
use crate::ops::{Absent, Arithmetic, Comparison, Op};
use crate::schemas::CompiledTool;
use crate::syntax::Span;
use crate::syntax::ast::{Argument, Expr, ExprKind, Target};
use crate::types::Type;
use crate::value::Value;

const DEFAULT_MAX_PAGES: usize = 20;
const PAGE_NUMBER: &str = "_n";

/// The number of results so far, plus `more`.
fn count_plus(level: u8, more: i64, span: Span) -> Node {
    let operands = vec![
        Node::leaf(Form::Var(Steps::count_slot(level)), span),
        Node::constant(Value::Int(more), span),
    ];
    Node::apply(Op::Arithmetic(Arithmetic::Add), operands, span)
}

fn if_else_null(test: Node, then: Node) -> Node {
    let span = then.span;
    Node::new(Form::If, vec![test, then, Node::constant(Value::Null, span)], span)
}

pub(crate) fn paginate(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let (Some(call), span) = (bound.get(0), bound.span) else { return Typed::unknown(bound.span) };
    let max_pages = bound
        .get(1)
        .and_then(|count| checker.literal_count(count, "max_pages"))
        .or(Some(DEFAULT_MAX_PAGES));
    let Some((tool, arguments)) = checker.repeated_call(call) else { return Typed::unknown(span) };
    let problems_before = checker.problems.len();
    let named = checker.name_arguments(&tool, arguments.iter());

    // Only checking an argument tells whether its `_` is the page or belongs to a loop inside it.
    let (mark, level) = (checker.scope.mark(), checker.enter_steps(tool.result.ty.clone(), span));
    let page = checker.item(span);
    checker.scope.bind("_".into(), State::Bound(page));
    checker
        .scope
        .bind(PAGE_NUMBER.into(), State::Bound(Typed::new(count_plus(level, 1, span), Type::Int)));
    let goes_on = bound.get(2).map(|test| checker.expression(test).node);
    checker.in_cursor = true;
    let varying: Vec<_> = named
        .iter()
        .map(|(_, value)| {
            Some(checker.expression(value)).filter(|typed| typed.node.facts.uses_level(level))
        })
        .collect();
    checker.in_cursor = false;
    checker.scope.forget_since(mark);
    let cells = checker.scope.leave_loop().cells;
    if checker.problems.len() > problems_before {
        return Typed::new(Typed::unknown(span).node, Type::list(tool.result.ty.clone()));
    }

    let (count, uses_page) =
        (varying.iter().flatten().count(), |part: &Typed| part.node.reads(Slot::item(level)));
    if count == 0 || (goes_on.is_none() && !varying.iter().flatten().any(uses_page)) {
        let message = "nothing here leads to a last page; write paginate(tool(cursor=_.next_cursor)), or paginate(tool(page=_n), while=_.has_more)";
        return checker.report(Code::InvalidArgument, call.span, message);
    }
    let (mut setup, mut first, mut next, mut cursor) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for ((name, value), varying) in named.into_iter().zip(varying) {
        let Some(part) = varying else {
            let fixed = checker.expression(value);
            let fixed = checker.bind_temporary(&mut setup, fixed);
            first.push((name.clone(), fixed.clone()));
            next.push((name, fixed));
            continue;
        };
        if !uses_page(&part) {
            checker.scope.bind(
                PAGE_NUMBER.into(),
                State::Bound(Typed::new(Node::constant(Value::Int(1), span), Type::Int)),
            );
            first.push((name.clone(), checker.expression(value)));
            checker.scope.forget_since(mark);
        }
        let whole = Node::leaf(Form::Var(Steps::cursor_slot(level)), value.span);
        next.push((
            name,
            Typed::new(
                Node::apply(Op::Part { index: cursor.len(), of: count }, vec![whole], value.span),
                part.ty,
            ),
        ));
        cursor.push(part.node);
    }
    let position = checker.next_position();
    let [first, next] =
        [first, next].map(|given| checker.finish_call(tool.clone(), given, true, call.span));
    let cursor = goes_on
        .into_iter()
        .fold(Node::apply(Op::Cursor, cursor, span), |cursor, test| if_else_null(test, cursor));
    let form = Form::Steps(Box::new(Steps { level, cells, position, max_pages }));
    Typed::new(Node::new(form, vec![first.node, cursor, next.node], span), Type::list(first.ty))
        .after(setup)
}

pub(crate) fn reduce(checker: &mut Checker<'_>, mut bound: Bound<'_>) -> Typed {
    if bound.get(1).is_some_and(|second| matches!(second.kind, ExprKind::Lambda(..))) {
        bound.swap(0, 1);
    }
    let span = bound.span;
    let Some((ExprKind::Lambda(Target::Tuple(_, names), body), true)) =
        bound.get(0).map(|step| (&step.kind, bound.get(1).is_some()))
    else {
        return checker.report(
            Code::InvalidArgument,
            span,
            "write reduce(lambda total, x: ..., xs, start)",
        );
    };
    let [total, item] = names.as_slice() else {
        return checker.report(
            Code::InvalidArgument,
            span,
            "the lambda takes two names: the result so far, and the item",
        );
    };
    let (mut setup, items) = (Vec::new(), checker.argument(&bound, 1));
    let items = checker.iterable(items, "reduce");
    let items = checker.bind_temporary(&mut setup, items);
    let (start, position) = (checker.argument(&bound, 2), checker.next_position());

    // The result so far can change its type from step to step, so it is checked while running.
    let (mark, level) = (checker.scope.mark(), checker.enter_steps(Type::Any, span));
    let (so_far, mut bindings) = (checker.item(span), Vec::new());
    let current = Node::apply(
        Op::Index(Absent::Error),
        vec![items.node.clone(), count_plus(level, -1, span)],
        span,
    );
    checker.bind(&mut bindings, total, so_far);
    checker.bind(&mut bindings, item, Typed::new(current, items.ty.item()));
    let step = checker.expression(body).after(bindings);
    checker.scope.forget_since(mark);
    let cells = checker.scope.leave_loop().cells;

    let has_more = Node::apply(
        Op::Compare(Comparison::LessOrEqual),
        vec![count_plus(level, 0, span), items.through("len").node],
        span,
    );
    let cursor = if_else_null(has_more, Node::constant(Value::Bool(true), span));
    let form = Form::Steps(Box::new(Steps { level, cells, position, max_pages: None }));
    Typed::new(
        Node::new(form, vec![start.node, cursor, step.node], span),
        start.ty.widened().join(&step.ty),
    )
    .after(setup)
}

impl Checker<'_> {
    /// Opens a frame with cells for the cursor and the count, and gives its level.
    fn enter_steps(&mut self, result: Type, span: Span) -> u8 {
        self.scope.enter_loop(result, span);
        let level = self.scope.level();
        self.scope.frame().stage.cells = Steps::count_slot(level).index + 1;
        level
    }

    /// The tool and arguments of the call that `paginate` was given.
    fn repeated_call<'e>(&mut self, expr: &'e Expr) -> Option<(Arc<CompiledTool>, &'e [Argument])> {
        let call = if let ExprKind::Postfix(base, suffixes) = &expr.kind {
            NamedCall::find(base, suffixes)
        } else {
            None
        };
        let Some(call) =
            call.filter(|call| call.rest.is_empty() && call.name != "try" && !self.in_cursor)
        else {
            self.report(Code::InvalidArgument, expr.span, "paginate needs one plain tool call; write paginate(tool(cursor=_.next_cursor)).field, or try(paginate(...))");
            return None;
        };
        match call.arguments {
            [name, rest @ ..] if call.name == "tool" => {
                Some((self.literally_named_tool(&name.value)?, rest))
            }
            arguments => Some((self.require_tool(&call.name, call.name_span)?, arguments)),
        }
    }
}
