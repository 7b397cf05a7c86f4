//! `try`, `paginate`, `tool`, `result` and the clock.

use std::sync::Arc;

use super::callee::NamedCall;
use super::scope::State;
use super::{Bound, Checker, Typed};
use crate::diagnostic::Code;
use crate::ir::{Form, Node, Pages};
use crate::ops::Op;
use crate::schemas::CompiledTool;
use crate::syntax::Span;
use crate::syntax::ast::{Argument, Expr, ExprKind};
use crate::types::Type;
use crate::value::Value;

const DEFAULT_MAX_PAGES: usize = 20;

pub(crate) fn attempt(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let attempt = checker.argument(&bound, 0);
    if bound.get(1).is_none() {
        let ty = Type::record([
            ("ok", Type::Bool),
            ("value", attempt.ty.or_null()),
            ("error", Type::Str.or_null()),
        ]);
        return Typed::new(Node::new(Form::Try, vec![attempt.node], bound.span), ty);
    }
    let fallback = checker.argument(&bound, 1);
    Typed::new(
        Node::new(Form::Try, vec![attempt.node, fallback.node], bound.span),
        attempt.ty.join(&fallback.ty),
    )
}

pub(crate) fn now(_: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    Typed::new(Node::leaf(Form::Now, bound.span), Type::Str)
}

pub(crate) fn today(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    const DATE_LENGTH: i64 = 10;
    let span = bound.span;
    let operands = vec![
        now(checker, bound).node,
        Node::constant(Value::Null, span),
        Node::constant(Value::Int(DATE_LENGTH), span),
    ];
    Typed::new(Node::apply(Op::Slice, operands, span), Type::Str)
}

pub(crate) fn recall(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    Typed::new(Node::new(Form::Recall, vec![checker.argument(&bound, 0).node], bound.span), Type::Any)
}

pub(crate) fn tool_by_name(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let tool = bound.get(0).and_then(|name| checker.literally_named_tool(name));
    checker.tool_call(tool, bound.all(1), bound.span)
}

pub(crate) fn paginate(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let (Some(call), span) = (bound.get(0), bound.span) else { return Typed::unknown(bound.span) };
    let max_pages =
        bound.get(1).and_then(|count| checker.literal_count(count, "max_pages")).unwrap_or(DEFAULT_MAX_PAGES);
    let Some((tool, arguments)) = checker.repeated_call(call) else { return Typed::unknown(span) };
    let problems_before = checker.problems.len();
    let named = checker.name_arguments(&tool, arguments.iter());

    // Only checking an argument tells whether its `_` is the page or belongs to a loop inside it.
    let enter_page = |checker: &mut Checker<'_>| {
        let mark = checker.scope.mark();
        checker.scope.enter_loop(tool.result.ty.clone(), span);
        let page = checker.item(span);
        checker.scope.bind("_".into(), State::Bound(page));
        mark
    };
    let mark = enter_page(checker);
    let (level, cursor_slot) = (checker.scope.level(), checker.scope.new_slot());
    let goes_on = bound.get(2).map(|test| checker.expression(test).node);
    checker.in_cursor = true;
    let over_page: Vec<_> = named
        .iter()
        .map(|(_, value)| Some(checker.expression(value)).filter(|typed| typed.node.facts.uses_level(level)))
        .collect();
    checker.in_cursor = false;
    checker.scope.forget_since(mark);
    let cells = checker.scope.leave_loop().cells;
    if checker.problems.len() > problems_before {
        return Typed::new(Typed::unknown(span).node, Type::list(tool.result.ty.clone()));
    }

    let count = over_page.iter().flatten().count();
    if count == 0 {
        let message = "no argument uses the previous page `_`; write cursor=_.next_cursor, or for page numbers map(range(1, 6), tool(page=_))";
        return checker.report(Code::InvalidArgument, call.span, message);
    }
    let (mut setup, mut first, mut next, mut cursor) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for ((name, value), over_page) in named.into_iter().zip(over_page) {
        if let Some(part) = over_page {
            let read = Node::apply(
                Op::Part { index: cursor.len(), of: count },
                vec![Node::leaf(Form::Var(cursor_slot), value.span)],
                value.span,
            );
            next.push((name, Typed::new(read, part.ty)));
            cursor.push(part.node);
        } else {
            let fixed = checker.expression(value);
            let fixed = checker.bind_temporary(&mut setup, fixed);
            first.push((name.clone(), fixed.clone()));
            next.push((name, fixed));
        }
    }
    let position = checker.next_position();
    let [first, next] = [first, next].map(|given| checker.finish_call(tool.clone(), given, true, call.span));
    let cursor = goes_on.into_iter().fold(Node::apply(Op::Cursor, cursor, span), |cursor, test| {
        Node::new(Form::If, vec![test, cursor, Node::constant(Value::Null, span)], span)
    });
    let pages = Form::Pages(Box::new(Pages { level, cells, position, max_pages }));
    Typed::new(Node::new(pages, vec![first.node, cursor, next.node], span), Type::list(first.ty)).after(setup)
}

impl Checker<'_> {
    fn literally_named_tool(&mut self, name: &Expr) -> Option<Arc<CompiledTool>> {
        let Some(text) = name.as_text() else {
            self.report(
                Code::InvalidArgument,
                name.span,
                "the tool's name must be a string literal, so that the call can be checked",
            );
            return None;
        };
        self.require_tool(text, name.span)
    }

    fn require_tool(&mut self, name: &str, span: Span) -> Option<Arc<CompiledTool>> {
        self.find_tool(name, span).unwrap_or_else(|| {
            self.unknown_tool(name, span);
            None
        })
    }

    /// The tool and arguments of the call that `paginate` was given.
    fn repeated_call<'e>(&mut self, expr: &'e Expr) -> Option<(Arc<CompiledTool>, &'e [Argument])> {
        let call = if let ExprKind::Postfix(base, suffixes) = &expr.kind {
            NamedCall::find(base, suffixes)
        } else {
            None
        };
        let Some(call) = call.filter(|call| call.rest.is_empty() && call.name != "try" && !self.in_cursor)
        else {
            self.report(Code::InvalidArgument, expr.span, "paginate needs one plain tool call; write paginate(tool(cursor=_.next_cursor)).field, or try(paginate(...))");
            return None;
        };
        match call.arguments {
            [name, rest @ ..] if call.name == "tool" => Some((self.literally_named_tool(&name.value)?, rest)),
            arguments => Some((self.require_tool(&call.name, call.name_span)?, arguments)),
        }
    }
}
