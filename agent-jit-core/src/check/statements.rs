//! Statements and the targets that they assign.

use super::dicts::DictClass;
use super::findings::Guards;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Reach};
use crate::ir::{
    Bounds, Expr, FunctionId, Handler, Statement, StatementKind, Target, TargetKind, Try,
};
use crate::operator::Binary;

impl<'m> Checker<'m> {
    pub(super) fn block(&mut self, statements: &'m [Statement]) {
        self.depth += 1;
        for statement in statements {
            let had_branched = self.frame.has_branched;
            self.statement(statement);
            let is_in_function = self.frame.function != FunctionId(0);
            self.frame.has_jumped |= is_in_function && self.reach == Reach::Ended;
            self.frame.has_branched = had_branched || self.frame.has_jumped;
        }
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &'m Statement) {
        match &statement.kind {
            StatementKind::Expr(value) => drop(self.expression(value)),
            StatementKind::Assign { targets, value } => {
                let shape = self.expression(value);
                if let Some((last, others)) = targets.split_last() {
                    for target in others {
                        self.assign(target, shape.clone());
                    }
                    self.assign(last, shape);
                }
            }
            StatementKind::Update { target, operator, value } => {
                self.update(target, *operator, value);
            }
            StatementKind::Delete(target) => self.delete(target),
            StatementKind::If { arms, otherwise } => self.branches(arms, otherwise),
            StatementKind::While { test, body, otherwise } => {
                let before = self.reach;
                let opened = self.open_loop(statement);
                let outcome = self.condition(test);
                self.assume(test, &outcome, true);
                self.block(body);
                self.close_loop(opened, &[]);
                self.after_loop(otherwise, before);
            }
            StatementKind::For { target, source, body, otherwise } => {
                let before = self.reach;
                let item = self.item_of(source);
                let opened = self.open_loop(statement);
                self.assign(target, item);
                self.block(body);
                self.close_loop(opened, &[]);
                self.after_loop(otherwise, before);
            }
            StatementKind::Break | StatementKind::Continue => self.reach = Reach::Ended,
            StatementKind::Return(value) => {
                let shape = self.expression(value);
                self.frame.returned.join(&shape);
                self.reach = Reach::Ended;
            }
            StatementKind::Raise(exception) => {
                if let Some(exception) = exception {
                    self.expression(exception);
                }
                self.reach = Reach::Ended;
            }
            StatementKind::Try(attempt) => self.try_statement(attempt),
        }
    }

    fn after_loop(&mut self, otherwise: &'m [Statement], before: Reach) {
        self.reach = before;
        let start = self.variables.open_region();
        self.block(otherwise);
        self.variables.close_region(start);
        self.reach = before;
    }

    fn branches(&mut self, arms: &'m [(Expr, Vec<Statement>)], otherwise: &'m [Statement]) {
        let start = self.variables.open_region();
        let mut after = Reach::Ended;
        for (test, body) in arms {
            let outcome = self.condition(test);
            let before = self.reach;
            let mark = self.variables.mark();
            self.assume(test, &outcome, true);
            self.block(body);
            after = after.min(self.reach);
            self.variables.undo(mark);
            self.reach = before;
            self.assume(test, &outcome, false);
        }
        if after == Reach::Ended && self.reach != Reach::Ended {
            // No arm goes on, so every test was false.
            self.variables.close_region(start);
            for (test, _) in arms {
                self.narrow(test, false);
            }
            return self.block(otherwise);
        }
        self.block(otherwise);
        self.reach = after.min(self.reach);
        self.variables.close_region(start);
    }

    fn try_statement(&mut self, attempt: &'m Try) {
        let before = self.reach;
        let outer_guards = self.guards;
        for handler in &attempt.handlers {
            self.add_guard(handler);
        }
        let start = self.variables.open_region();
        self.block(&attempt.body);
        self.guards = outer_guards;
        self.block(&attempt.otherwise);
        self.variables.close_region(start);

        let mut after = self.reach;
        let start = self.variables.open_region();
        for handler in &attempt.handlers {
            self.reach = before;
            if let Some(variable) = handler.variable {
                self.write(variable, Shape::any());
            }
            self.block(&handler.body);
            after = after.min(self.reach);
            self.variables.undo(start);
        }
        self.variables.close_region(start);

        self.reach = before;
        self.block(&attempt.finally);
        self.reach = after.max(self.reach);
    }

    fn add_guard(&mut self, handler: &'m Handler) {
        let mut classes = Shape::never();
        if let Some(named) = &handler.classes {
            classes = self.expression(named);
            let listed = self.heap.iterate(&classes);
            classes.join(&listed);
        }
        let expects_absence = classes.parts().any(|part| match part {
            Part::Class(class) => {
                matches!(class.name, "KeyError" | "LookupError" | "AttributeError")
            }
            _ => false,
        });
        let add = |guards: Guards| Guards {
            has_handler: true,
            expects_absence: guards.expects_absence || expects_absence,
            has_called_tool: false,
            ..guards
        };
        self.guards = add(self.guards);
        self.findings.all_guards = add(self.findings.all_guards);
    }

    pub(super) fn assign(&mut self, target: &'m Target, mut value: Shape<'m>) {
        match &target.kind {
            TargetKind::Variable(variable) => self.write(*variable, value),
            TargetKind::Item { base, index } => {
                let holder = self.expression(base);
                let key = self.expression(index);
                self.store(&holder, &key, &value);
            }
            TargetKind::Slice { base, bounds } => {
                let items = self.heap.iterate(&value);
                self.change_slice(base, bounds, &items);
            }
            TargetKind::Unpack { parts, starred } => {
                self.require_iterable(&value, target.span, "unpacking");
                if self.heap.is_dict_of(&value, DictClass::Group) {
                    value = self.mismatch(target.span, |_| {
                        "unpacking a group gives its field names; for pairs loop over x.items()"
                            .into()
                    });
                }
                self.unpack(parts, *starred, &value);
            }
        }
    }

    fn unpack(&mut self, parts: &'m [Target], starred: Option<usize>, value: &Shape<'m>) {
        for (index, part) in parts.iter().enumerate() {
            let item = match starred {
                Some(starred) if index == starred => {
                    let items = self.heap.iterate(value);
                    self.heap.list(self.site(part), &items)
                }
                Some(starred) if index > starred => {
                    self.heap.unpack(value, index as i64 - parts.len() as i64)
                }
                _ => self.heap.unpack(value, index as i64),
            };
            self.assign(part, item);
        }
    }

    fn change_slice(&mut self, base: &'m Expr, bounds: &'m Bounds, items: &Shape<'m>) {
        let holder = self.expression(base);
        self.bounds(bounds);
        self.add_items(&holder, items);
    }

    fn update(&mut self, target: &'m Target, operator: Binary, value: &'m Expr) {
        let call = self.place(target, target.span.to(value.span));
        match &target.kind {
            TargetKind::Variable(variable) => {
                let old = self.read(*variable);
                let operand = self.expression(value);
                let new = self.binary_in_place(operator, &old, &operand, call);
                self.write(*variable, new);
            }
            TargetKind::Item { base, index } => {
                let holder = self.expression(base);
                let key = self.expression(index);
                let old = self.index(&holder, &key, base.span, index.span);
                let operand = self.expression(value);
                let new = self.binary_in_place(operator, &old, &operand, call);
                self.replace(&holder, &key, &new);
            }
            TargetKind::Slice { .. } | TargetKind::Unpack { .. } => {
                let operand = self.expression(value);
                self.assign(target, operand);
            }
        }
    }

    fn delete(&mut self, target: &'m Target) {
        match &target.kind {
            TargetKind::Variable(variable) => self.variables.set(*variable, Flags::UNBOUND.into()),
            TargetKind::Item { base, index } => {
                let holder = self.expression(base);
                let key = self.expression(index);
                self.index(&holder, &key, base.span, index.span);
                self.remove(&holder, &key);
            }
            TargetKind::Slice { base, bounds } => self.change_slice(base, bounds, &Shape::never()),
            TargetKind::Unpack { parts, .. } => parts.iter().for_each(|part| self.delete(part)),
        }
    }
}
