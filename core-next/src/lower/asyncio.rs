//! `asyncio`, as the plain calls. A coroutine runs where it is made, so its value is its result.

use super::calls::{NamedCall, is_positional};
use super::scope::Holds;
use super::{Lowerer, build, visit};
use crate::diagnostic::Code;
use crate::ir::{Element, Expr, ExprKind, Handler, Output, Statement, StatementKind, Try};
use crate::library::rows;
use crate::source::Span;
use crate::syntax::ast::{self, Argument, Label};

/// The members that can be called.
pub(super) const FUNCTIONS: [&str; 11] = [
    "gather",
    "run",
    "sleep",
    "create_task",
    "ensure_future",
    "as_completed",
    "to_thread",
    "wait_for",
    "Semaphore",
    "BoundedSemaphore",
    "Lock",
];

fn returns_exceptions(argument: &Argument) -> bool {
    matches!(&argument.label, Label::Keyword(name) if name.text == "return_exceptions")
        && !matches!(argument.value.kind, ast::ExprKind::Bool(false))
}

impl Lowerer<'_> {
    /// A call of one of [`FUNCTIONS`].
    pub(super) fn asyncio_call(
        &mut self,
        function: &str,
        arguments: &[Argument],
        span: Span,
    ) -> Expr {
        match (function, arguments) {
            ("gather", _) => self.gather(arguments, span),
            ("sleep", _) => self.call(build::standard(span, "time.sleep"), arguments, span),
            ("Semaphore" | "BoundedSemaphore" | "Lock", _) => {
                let counts = arguments.iter().map(|count| self.expression(&count.value));
                let counts: Vec<_> = counts.map(build::evaluate).collect();
                build::block(counts, build::text(span, rows::LOCK))
            }
            // A call has the run's own time limit instead.
            ("wait_for", [work, _]) if is_positional(work) => self.expression(&work.value),
            ("to_thread", [function, rest @ ..]) if is_positional(function) => {
                let function = self.expression(&function.value);
                self.call(function, rest, span)
            }
            (_, [work, options @ ..])
                if is_positional(work) && !options.iter().any(is_positional) =>
            {
                self.expression(&work.value)
            }
            _ => {
                let message = format!("asyncio.{function} takes one positional argument");
                self.report(Code::InvalidArgument, span, message)
            }
        }
    }

    fn gather(&mut self, arguments: &[Argument], span: Span) -> Expr {
        let is_task = |given: &&Argument| matches!(given.label, Label::Positional | Label::Spread);
        for option in arguments.iter().filter(|given| !is_task(given)) {
            let is_known =
                matches!(&option.label, Label::Keyword(name) if name.text == "return_exceptions");
            if !is_known || !matches!(option.value.kind, ast::ExprKind::Bool(_)) {
                let message = "gather takes calls, and return_exceptions=True or False";
                self.report(Code::InvalidArgument, option.value.span, message);
            }
        }
        let tasks = self.elements_of(arguments.iter().filter(is_task));
        let mut tasks = Expr::new(span, ExprKind::List(tasks));
        if arguments.iter().any(returns_exceptions) && !self.catch_each(&mut tasks) {
            let message = "with return_exceptions, write the calls in place: \
                           gather(*[f(x) for x in xs], return_exceptions=True)";
            self.report(Code::Unsupported, span, message);
        }
        tasks
    }

    /// Makes each call in a list give its exception in place of raising it. False if some of the
    /// calls are elsewhere.
    fn catch_each(&mut self, tasks: &mut Expr) -> bool {
        match &mut tasks.kind {
            ExprKind::List(elements) | ExprKind::Tuple(elements) => {
                elements.iter_mut().all(|element| match element {
                    Element::One(task) => self.catch(task),
                    Element::Spread(more) => self.catch_each(more),
                })
            }
            ExprKind::Collect(collect) => match &mut collect.output {
                Output::List(task) => self.catch(task),
                _ => false,
            },
            ExprKind::Variable(variable) => self.caught_tasks.take() == Some(*variable),
            _ => matches!(tasks.kind, ExprKind::Invalid(_)),
        }
    }

    fn catch(&mut self, task: &mut Expr) -> bool {
        if matches!(task.kind, ExprKind::Variable(_) | ExprKind::Index { .. }) {
            return false;
        }
        let span = task.span;
        let outcome = self.temporary();
        let error = self.temporary();
        let call = std::mem::replace(task, build::none(span));
        let handler = Handler {
            classes: Some(build::standard(span, "Exception")),
            variable: Some(error),
            body: vec![build::assign(outcome, build::variable(span, error))],
        };
        let attempt = Try {
            body: vec![build::assign(outcome, call)],
            handlers: vec![handler],
            otherwise: Vec::new(),
            finally: Vec::new(),
        };
        let attempt = build::statement(span, StatementKind::Try(Box::new(attempt)));
        *task = build::block(vec![attempt], build::variable(span, outcome));
        true
    }

    /// `tasks = [...]`, if the `next` statement gathers them with their exceptions.
    pub(super) fn tasks_gathered_by(
        &mut self,
        statement: &ast::Statement,
        next: &ast::Statement,
    ) -> Option<Statement> {
        let ast::StatementKind::Assign { targets, value } = &statement.kind else { return None };
        if !matches!(value.kind, ast::ExprKind::List(_) | ast::ExprKind::Comprehension(_)) {
            return None;
        }
        let [ast::Target { span, kind: ast::TargetKind::Name(name) }] = targets.as_slice() else {
            return None;
        };
        let mut is_gathered = false;
        visit::own_expressions(next, &mut |expr| is_gathered |= gathers_exceptions(expr, name));
        if !is_gathered {
            return None;
        }
        let mut tasks = self.consumed(value);
        let variable = self.assigned_variable(name, *span, Holds::Data);
        if self.catch_each(&mut tasks) {
            self.caught_tasks = Some(variable);
        }
        Some(build::assign(variable, tasks))
    }
}

/// Whether `expr` is `await gather(*name, return_exceptions=True)`.
fn gathers_exceptions(expr: &ast::Expr, name: &str) -> bool {
    let ast::ExprKind::Await(awaited) = &expr.kind else { return false };
    NamedCall::whole(awaited).is_some_and(|call| match call.arguments {
        [Argument { label: Label::Spread, value }, option] => {
            visit::as_name(value) == Some(name) && returns_exceptions(option)
        }
        _ => false,
    })
}
