//! `try`, `tool`, `result` and the clock.

use std::sync::Arc;

use super::{Bound, Checker, Typed};
use crate::diagnostic::Code;
use crate::ir::{ATTEMPT_FIELDS, Form, Node};
use crate::ops::Op;
use crate::schemas::CompiledTool;
use crate::syntax::Span;
use crate::syntax::ast::Expr;
use crate::types::Type;
use crate::value::Value;
use crate::wording::attempt_is_true;

pub(crate) fn attempt(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let attempt = checker.argument(&bound, 0);
    if bound.get(1).is_none() {
        let types = [Type::Bool, attempt.ty.or_null(), Type::Str.or_null()];
        let ty = Type::record(ATTEMPT_FIELDS.into_iter().zip(types));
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
    Typed::new(
        Node::new(Form::Recall, vec![checker.argument(&bound, 0).node], bound.span),
        Type::Any,
    )
}

pub(crate) fn tool_by_name(checker: &mut Checker<'_>, bound: Bound<'_>) -> Typed {
    let tool = bound.get(0).and_then(|name| checker.literally_named_tool(name));
    checker.tool_call(tool, bound.all(1), bound.span)
}

impl Checker<'_> {
    /// An expression that is about to be tested for truth.
    pub(super) fn condition(&mut self, test: &Expr) -> Typed {
        let test = self.expression(test);
        self.require_testable(test)
    }

    pub(super) fn require_testable(&mut self, test: Typed) -> Typed {
        if !test.ty.is_attempt() {
            return test;
        }
        let message = attempt_is_true(self.quote(test.span()));
        self.report(Code::TypeMismatch, test.span(), message)
    }

    pub(super) fn literally_named_tool(&mut self, name: &Expr) -> Option<Arc<CompiledTool>> {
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

    pub(super) fn require_tool(&mut self, name: &str, span: Span) -> Option<Arc<CompiledTool>> {
        self.find_tool(name, span).unwrap_or_else(|| {
            self.unknown_tool(name, span);
            None
        })
    }
}
