//! Statements and assignment targets.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::declare::holds_of_form;
use super::scope::Holds;
use super::{Lowerer, build, visit};
use crate::diagnostic::Code;
use crate::ir::{Expr, ExprKind, Handler, Statement, StatementKind, Target, TargetKind, Try};
use crate::source::Span;
use crate::syntax::ast;

/// Whether the program ends when a statement or block does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// An expression here is the program's value, as in a notebook.
    Last,
    Inner,
}

impl Lowerer<'_> {
    pub(super) fn block(&mut self, block: &[ast::Statement], position: Position) -> Vec<Statement> {
        let Some(first) = block.first() else { return Vec::new() };
        self.nested(first.span, 1, |this| this.statements(block, position, |_, _| {}))
            .unwrap_or_default()
    }

    /// `before_each` is told the index of each statement in turn.
    pub(super) fn statements(
        &mut self,
        statements: &[ast::Statement],
        position: Position,
        before_each: fn(&mut Self, usize),
    ) -> Vec<Statement> {
        let mut lowered = Vec::with_capacity(statements.len());
        for (index, statement) in statements.iter().enumerate() {
            if self.has_given_up() {
                break;
            }
            before_each(self, index);
            let Some(next) = statements.get(index + 1) else {
                self.statement(&mut lowered, statement, position);
                break;
            };
            self.statement(&mut lowered, statement, Position::Inner);
            // Python has no `return` outside a function, so this cannot be valid Python.
            if matches!(statement.kind, ast::StatementKind::Return(_))
                && self.outer_functions.is_empty()
            {
                let message = "this can never run; move it above the return";
                self.report(Code::Unreachable, next.span, message);
            }
        }
        lowered
    }

    fn statement(&mut self, out: &mut Vec<Statement>, given: &ast::Statement, position: Position) {
        use ast::StatementKind as Given;
        let span = given.span;
        let kind = match &given.kind {
            Given::Expr(expr) => return out.extend(self.expression_statement(expr, position)),
            Given::Assign { targets, value } => self.assignment(targets, value),
            Given::Update { target, operator, value } => self.update(target, *operator, value),
            Given::Delete(targets) => return targets.iter().for_each(|t| self.delete(out, t)),
            Given::If { arms, otherwise } => self.branches(arms, otherwise, position),
            Given::While { test, body, otherwise } => self.while_loop(test, body, otherwise),
            Given::For(each) => self.for_loop(each),
            Given::Break | Given::Continue if !self.function.may_break => {
                self.report(Code::Syntax, span, "this is outside any loop");
                return;
            }
            Given::Break => StatementKind::Break,
            Given::Continue => StatementKind::Continue,
            Given::Return(value) => self.return_statement(value.as_ref(), span),
            Given::Raise { exception, cause } => self.raise(exception.as_ref(), cause.as_deref()),
            Given::Assert { test, message } => self.assertion(test, message.as_deref(), span),
            Given::Try(attempt) => self.try_statement(attempt, position),
            Given::With { items, body } => return self.with_statement(out, items, body, position),
            Given::Match { subject, cases } => self.match_statement(out, subject, cases, position),
            Given::Def(def) => self.def_statement(def, span),
            Given::Import(aliases) => return self.import_modules(aliases),
            Given::ImportFrom { module, names } => return self.import_members(out, module, names),
            Given::Broken { .. } => {
                self.gives_something = true;
                return;
            }
            Given::Pass | Given::Declare(_) | Given::Global(_) | Given::Nonlocal(_) => return,
        };
        out.push(Statement { span, kind });
    }

    fn expression_statement(&mut self, expr: &ast::Expr, position: Position) -> Option<Statement> {
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Ellipsis => None,
            ast::ExprKind::YieldFrom(source) => {
                self.note_yield(span);
                let source = self.expression(source);
                let item = self.temporary();
                let body = vec![build::yield_value(build::variable(span, item))];
                Some(build::for_each(build::target(span, item), source, body))
            }
            _ if position == Position::Last => {
                Some(build::statement(span, self.return_statement(Some(expr), span)))
            }
            ast::ExprKind::Text(_) => None,
            _ => {
                let value = self.expression(expr);
                if self.function.tries == 0 && self.is_wasted(expr) {
                    let message = "this value is thrown away, and nothing is changed in place; \
                                   write name = ..., or a `for` loop";
                    self.report(Code::UnusedValue, span, message);
                }
                Some(build::evaluate(self.dropped(value)))
            }
        }
    }

    /// Whether a statement that is only `expr` is sure to do nothing of what was meant.
    fn is_wasted(&self, expr: &ast::Expr) -> bool {
        fn has_call(expr: &ast::Expr) -> bool {
            let is_call = |suffix: &ast::Suffix| matches!(suffix.kind, ast::SuffixKind::Call(_));
            matches!(&expr.kind, ast::ExprKind::Postfix(_, all) if all.iter().any(is_call))
                || visit::any_child(expr, &mut has_call)
        }
        let Some((name, arguments)) = self.as_free_call(expr) else { return false };
        match name {
            "map" | "filter" => self.is_lazy(name, arguments),
            "sorted" | "sort" | "reversed" | "unique" | "take" | "select" | "compute" => {
                let takes_rows = arguments.first().is_some_and(super::calls::is_positional);
                takes_rows && !arguments.iter().any(|argument| has_call(&argument.value))
            }
            _ => false,
        }
    }

    fn return_statement(&mut self, value: Option<&ast::Expr>, span: Span) -> StatementKind {
        self.gives_something |= self.outer_functions.is_empty();
        let value = value.map_or_else(|| build::none(span), |value| self.expression(value));
        StatementKind::Return(self.awaited_by_program(value))
    }

    fn assignment(&mut self, targets: &[ast::Target], given: &ast::Expr) -> StatementKind {
        let mut value = self.expression(given);
        if let [target] = targets {
            self.defer_stored(target, &mut value);
        }
        let holds = if is_data(&value) { Holds::Data } else { holds_of_form(given) };
        let mut lowered = SmallVec::new();
        for target in targets {
            lowered.push(self.target(target, holds));
        }
        StatementKind::Assign { targets: lowered, value }
    }

    fn def_statement(&mut self, def: &ast::Def, span: Span) -> StatementKind {
        let value = self.def(def, span);
        let variable = self.assigned_variable(&def.name.text, def.name.span, Holds::Function);
        self.note_def(variable, def);
        let target = build::target(def.name.span, variable);
        StatementKind::Assign { targets: [target].into(), value }
    }

    fn update(
        &mut self,
        target: &ast::Target,
        operator: crate::operator::Binary,
        value: &ast::Expr,
    ) -> StatementKind {
        if let ast::TargetKind::Name(name) = &target.kind
            && self.is_free(name)
        {
            self.read_before_assignment(name, target.span);
        }
        let updated = Box::new(self.target(target, Holds::Data));
        let mut value = self.expression(value);
        self.defer_stored(target, &mut value);
        StatementKind::Update { target: updated, operator, value }
    }

    fn delete(&mut self, out: &mut Vec<Statement>, target: &ast::Target) {
        if let ast::TargetKind::Unpack { parts, .. } = &target.kind {
            return parts.iter().for_each(|part| self.delete(out, part));
        }
        let kind = StatementKind::Delete(self.target(target, Holds::Data));
        out.push(build::statement(target.span, kind));
    }

    pub(super) fn target(&mut self, target: &ast::Target, holds: Holds) -> Target {
        let span = target.span;
        let kind = match &target.kind {
            ast::TargetKind::Name(name) => return self.named_target(name, span, holds),
            ast::TargetKind::Field { base, name } => TargetKind::Item {
                base: Box::new(self.expression(base)),
                index: Box::new(build::text(name.span, name.text.clone())),
            },
            ast::TargetKind::Item { base, index } => TargetKind::Item {
                base: Box::new(self.expression(base)),
                index: Box::new(self.expression(index)),
            },
            ast::TargetKind::Slice { base, bounds } => TargetKind::Slice {
                base: Box::new(self.expression(base)),
                bounds: self.bounds(bounds),
            },
            ast::TargetKind::Unpack { parts, starred } => TargetKind::Unpack {
                parts: parts.iter().map(|part| self.target(part, Holds::Unknown)).collect(),
                starred: *starred,
            },
        };
        Target { span, kind }
    }

    pub(super) fn named_target(&mut self, name: &SmolStr, span: Span, holds: Holds) -> Target {
        build::target(span, self.assigned_variable(name, span, holds))
    }

    pub(super) fn assigned_variable(
        &mut self,
        name: &SmolStr,
        span: Span,
        holds: Holds,
    ) -> crate::ir::VariableId {
        self.assigned(name, holds).unwrap_or_else(|| {
            let message =
                format!("`{name}` cannot be assigned here; assign it on a line of its own");
            self.report(Code::Unsupported, span, message);
            self.temporary()
        })
    }

    fn branches(
        &mut self,
        arms: &[(ast::Expr, Vec<ast::Statement>)],
        otherwise: &[ast::Statement],
        position: Position,
    ) -> StatementKind {
        let arms =
            arms.iter().map(|(test, body)| (self.expression(test), self.block(body, position)));
        StatementKind::If { arms: arms.collect(), otherwise: self.block(otherwise, position) }
    }

    fn while_loop(
        &mut self,
        test: &ast::Expr,
        body: &[ast::Statement],
        otherwise: &[ast::Statement],
    ) -> StatementKind {
        self.function.loops += 1;
        let test = self.expression(test);
        let body = self.loop_body(body);
        self.function.loops -= 1;
        StatementKind::While { test, body, otherwise: self.block(otherwise, Position::Inner) }
    }

    fn for_loop(&mut self, each: &ast::For) -> StatementKind {
        let source = self.expression(&each.source);
        self.function.loops += 1;
        let target = self.target(&each.target, Holds::Unknown);
        let body = self.loop_body(&each.body);
        self.function.loops -= 1;
        let otherwise = self.block(&each.otherwise, Position::Inner);
        StatementKind::For { target, source, body, otherwise }
    }

    fn loop_body(&mut self, body: &[ast::Statement]) -> Vec<Statement> {
        let could_break = std::mem::replace(&mut self.function.may_break, true);
        let body = self.block(body, Position::Inner);
        self.function.may_break = could_break;
        body
    }

    /// A cause is evaluated and dropped, since nothing can read it.
    fn raise(&mut self, exception: Option<&ast::Expr>, cause: Option<&ast::Expr>) -> StatementKind {
        self.gives_something |= self.outer_functions.is_empty() && self.depth == 0;
        let Some(exception) = exception else { return StatementKind::Raise(None) };
        let exception = self.expression(exception);
        let cause = cause.map(|cause| self.expression(cause));
        let Some(cause) = cause.filter(|cause| build::repeat(cause).is_none()) else {
            return StatementKind::Raise(Some(exception));
        };
        let mut setup = Vec::new();
        let exception = self.evaluate_first(&mut setup, exception);
        setup.push(build::evaluate(cause));
        StatementKind::Raise(Some(build::block(setup, exception)))
    }

    fn assertion(
        &mut self,
        test: &ast::Expr,
        message: Option<&ast::Expr>,
        span: Span,
    ) -> StatementKind {
        let fails = build::not(self.expression(test));
        let message = message.map(|message| self.expression(message));
        let error = build::call_standard(span, "AssertionError", message);
        let raise = build::statement(span, StatementKind::Raise(Some(error)));
        StatementKind::If { arms: vec![(fails, vec![raise])], otherwise: Vec::new() }
    }

    fn try_statement(&mut self, attempt: &ast::Try, position: Position) -> StatementKind {
        let cleanups = usize::from(!attempt.finally.is_empty());
        self.function.cleanups += cleanups;
        let body_position = if attempt.otherwise.is_empty() { position } else { Position::Inner };
        let body = self.guarded_block(&attempt.body, body_position);
        let mut handlers = Vec::with_capacity(attempt.handlers.len());
        for handler in &attempt.handlers {
            let classes = handler.classes.as_ref().map(|classes| self.expression(classes));
            let name = handler.name.as_ref();
            let variable =
                name.map(|name| self.assigned_variable(&name.text, name.span, Holds::Data));
            handlers.push(Handler { classes, variable, body: self.block(&handler.body, position) });
        }
        let otherwise = self.block(&attempt.otherwise, position);
        self.function.cleanups -= cleanups;
        let finally = self.block(&attempt.finally, Position::Inner);
        StatementKind::Try(Box::new(Try { body, handlers, otherwise, finally }))
    }

    /// A block whose errors can be caught.
    fn guarded_block(&mut self, block: &[ast::Statement], position: Position) -> Vec<Statement> {
        self.function.tries += 1;
        let block = self.block(block, position);
        self.function.tries -= 1;
        block
    }

    /// Apart from `suppress`, the language's context managers are text buffers, locks and pools,
    /// which have nothing to do on the way out.
    fn with_statement(
        &mut self,
        out: &mut Vec<Statement>,
        items: &[ast::WithItem],
        body: &[ast::Statement],
        position: Position,
    ) {
        let Some((item, later)) = items.split_first() else {
            return out.extend(self.block(body, position));
        };
        let span = item.manager.span;
        if let Some(classes) = self.arguments_of("contextlib.suppress", &item.manager) {
            let classes = self.elements_of(classes);
            let classes = Some(Expr::new(span, ExprKind::Tuple(classes)));
            let mut guarded = Vec::new();
            self.function.tries += 1;
            self.nested(span, 1, |this| this.with_statement(&mut guarded, later, body, position));
            self.function.tries -= 1;
            let handlers = vec![Handler { classes, variable: None, body: Vec::new() }];
            let attempt =
                Try { body: guarded, handlers, otherwise: Vec::new(), finally: Vec::new() };
            return out.push(build::statement(span, StatementKind::Try(Box::new(attempt))));
        }
        let mut value = self.expression(&item.manager);
        if matches!(value.kind, ExprKind::Tool(_)) {
            let message = "a tool gives plain data, which needs no `with`; write name = ...";
            self.report(Code::Unsupported, span, message);
        } else if !matches!(value.kind, ExprKind::Invalid(_)) {
            value = build::call_builtin(span, &crate::library::rows::ENTER, [value]);
        }
        let targets: SmallVec<_> =
            item.target.iter().map(|t| self.target(t, Holds::Unknown)).collect();
        out.push(if targets.is_empty() {
            build::evaluate(value)
        } else {
            build::statement(span, StatementKind::Assign { targets, value })
        });
        self.nested(span, 1, |this| this.with_statement(out, later, body, position));
    }
}

/// Whether `value` is sure not to be a function.
fn is_data(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Block { value, .. } => is_data(value),
        ExprKind::Call { callee, .. } => super::globals::gives_data(callee),
        ExprKind::Tool(_) | ExprKind::Collect(_) | ExprKind::Slice { .. } | ExprKind::List(_) => {
            true
        }
        _ => false,
    }
}
