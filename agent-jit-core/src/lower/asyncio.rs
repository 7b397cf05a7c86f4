//! `asyncio`. Coroutines run one after another, since reads overlap without tasks.

use super::calls::is_positional;
use super::comprehensions::collected;
use super::coroutines::{apply, awaited, each_item};
use super::{Lowerer, build};
use crate::diagnostic::Code;
use crate::ir::{Clause, Collect, Expr, ExprKind, Handler, Output, StatementKind, Try};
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
                self.call(apply("_async", function), rest, span)
            }
            (_, [work, options @ ..])
                if is_positional(work) && !options.iter().any(is_positional) =>
            {
                self.call_on_work(function, &work.value)
            }
            _ => {
                let message = format!("asyncio.{function} takes one positional argument");
                self.report(Code::InvalidArgument, span, message)
            }
        }
    }

    fn call_on_work(&mut self, function: &str, work: &ast::Expr) -> Expr {
        let mut work = self.consumed(work);
        match function {
            "run" => awaited(work),
            "as_completed" => {
                self.defer_items(&mut work);
                self.for_each_task(work, |_, task| apply("_task", task))
            }
            "create_task" | "ensure_future" => {
                self.defer(&mut work);
                apply("_task", work)
            }
            _ => work,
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
        if arguments.iter().any(returns_exceptions) {
            return self.gather_outcomes(tasks);
        }
        let mut are_tools = true;
        if each_item(&mut tasks, &mut |task| are_tools &= matches!(task.kind, ExprKind::Tool(_)))
            && are_tools
        {
            return tasks;
        }
        self.defer_items(&mut tasks);
        // A program that goes on after one task has failed can see that the others still ran.
        if ["except", "finally", "suppress"].iter().any(|word| self.source.text().contains(word)) {
            tasks = self.for_each_task(tasks, |_, task| apply("_task", task));
        }
        self.for_each_task(tasks, |_, task| awaited(task))
    }

    /// `gather` with `return_exceptions=True`.
    fn gather_outcomes(&mut self, mut tasks: Expr) -> Expr {
        each_item(&mut tasks, &mut |task| {
            // A plain function that gives a tool's result fails where it is called.
            if matches!(task.kind, ExprKind::Call { .. }) && !self.is_async_call(task) {
                let placeholder = build::none(task.span);
                *task = self.caught(std::mem::replace(task, placeholder));
            }
            self.defer(task);
        });
        self.for_each_task(tasks, |this, task| this.caught(awaited(task)))
    }

    /// `[step(task) for task in tasks]`
    fn for_each_task(&mut self, tasks: Expr, step: fn(&mut Self, Expr) -> Expr) -> Expr {
        let span = tasks.span;
        let task = self.temporary();
        let collect = Collect {
            clauses: vec![Clause::For { target: build::target(span, task), source: tasks }],
            output: Output::List(step(self, build::variable(span, task))),
            variables: vec![task],
            enough: None,
            concurrency: None,
        };
        collected(span, collect)
    }

    /// The value of `call`, or the exception that it raises.
    fn caught(&mut self, call: Expr) -> Expr {
        let span = call.span;
        let outcome = self.temporary();
        let error = self.temporary();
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
        build::block(vec![attempt], build::variable(span, outcome))
    }
}
