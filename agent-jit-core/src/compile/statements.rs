//! Assignments, deletions and branches.

use super::exceptions::Exit;
use super::{Compiler, Instruction, Jumps, Register, Registers};
use crate::ir::{Element, Expr, ExprKind, Statement, StatementKind, Target, TargetKind};
use crate::operator::Binary;

impl Compiler<'_> {
    /// Statements that may not run, or not to their end.
    pub(super) fn block(&mut self, statements: &[Statement]) {
        let mark = self.variables.mark();
        for statement in statements {
            self.statement(statement);
        }
        self.variables.forget_since(mark);
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        let start = self.here();
        self.unlisted_statement(statement);
        if self.has_effects {
            self.code.statements.push(start..self.here());
        }
    }

    /// A statement that is not one of the source's, or is about to be listed as one.
    pub(super) fn unlisted_statement(&mut self, statement: &Statement) {
        let temporaries = self.temporaries_in_use;
        self.span = statement.span;
        match &statement.kind {
            StatementKind::Expr(expr) => _ = self.value(expr),
            StatementKind::Assign { targets, value } => match targets.as_slice() {
                [target] => self.assign_expression(target, value),
                _ => {
                    let from = self.temporary();
                    self.value_into(value, from);
                    for target in targets {
                        self.assign(target, from);
                    }
                }
            },
            StatementKind::Update { target, operator, value } => {
                self.update(target, *operator, value);
            }
            StatementKind::Delete(target) => self.delete(target),
            StatementKind::If { arms, otherwise } => self.branches(arms, otherwise),
            StatementKind::While { test, body, otherwise } => {
                self.while_loop(test, body, otherwise)
            }
            StatementKind::For { target, source, body, otherwise } => {
                self.for_loop(target, source, body, otherwise);
            }
            StatementKind::Break => self.leave(Exit::Break),
            StatementKind::Continue => self.leave(Exit::Continue),
            StatementKind::Return(value) => {
                let from = self.value(value);
                self.leave(Exit::Return(from));
            }
            StatementKind::Raise(value) => self.raise(value.as_ref()),
            StatementKind::Try(statement) => self.try_statement(statement),
        }
        self.temporaries_in_use = temporaries;
    }

    fn branches(&mut self, arms: &[(Expr, Vec<Statement>)], otherwise: &[Statement]) {
        let mark = self.variables.mark();
        let mut ends = Jumps::new();
        for (index, (test, body)) in arms.iter().enumerate() {
            let if_false = self.jump_if(test, false);
            self.block(body);
            if index + 1 < arms.len() || !otherwise.is_empty() {
                ends.push(self.jump());
            }
            self.aim_here(&if_false);
        }
        self.block(otherwise);
        self.aim_here(&ends);
        self.variables.forget_since(mark);
    }

    pub(super) fn assign_expression(&mut self, target: &Target, value: &Expr) {
        match (&target.kind, &value.kind) {
            (TargetKind::Variable(variable), _)
                if let Some(to) = self.plain_register(*variable) =>
            {
                self.value_into(value, to);
                self.variables.note_bound(*variable);
            }
            // `a, b = b, a + b` needs no tuple.
            (TargetKind::Unpack { parts, starred: None }, ExprKind::Tuple(elements))
                if parts.len() == elements.len()
                    && elements.iter().all(|element| matches!(element, Element::One(_))) =>
            {
                let mut values = Registers::new();
                for Element::One(value) | Element::Spread(value) in elements {
                    let to = self.temporary();
                    self.value_into(value, to);
                    values.push(to);
                }
                for (part, from) in parts.iter().zip(values) {
                    self.assign(part, from);
                }
            }
            _ => {
                let from = self.value(value);
                self.assign(target, from);
            }
        }
    }

    pub(super) fn assign(&mut self, target: &Target, from: Register) {
        let temporaries = self.temporaries_in_use;
        match &target.kind {
            TargetKind::Variable(variable) => self.write(*variable, from),
            TargetKind::Item { base, index } => {
                let base = self.value(base);
                let index = self.value(index);
                self.span = target.span;
                self.emit(Instruction::SetItem { base, index, from });
            }
            TargetKind::Slice { base, bounds } => {
                let base = self.value(base);
                let bounds = self.bounds(bounds);
                self.span = target.span;
                self.emit(Instruction::SetSlice { base, bounds, from });
            }
            TargetKind::Unpack { parts, starred } => {
                self.span = target.span;
                self.unpack(parts, *starred, from);
            }
        }
        self.temporaries_in_use = temporaries;
    }

    fn unpack(&mut self, parts: &[Target], starred: Option<usize>, from: Register) {
        // Parts are assigned in order, so one can go straight to its variable only if all do.
        let mut registers = Registers::new();
        for part in parts {
            if let TargetKind::Variable(variable) = part.kind {
                registers.extend(self.plain_register(variable));
            }
        }
        if registers.len() < parts.len() {
            registers = parts.iter().map(|_| self.temporary()).collect();
        }
        registers.extend(starred.map(|position| position as u32));
        let targets = self.operands(&registers);
        self.emit(match starred {
            None => Instruction::Unpack { from, targets },
            Some(_) => Instruction::UnpackStarred { from, targets },
        });
        for (part, register) in parts.iter().zip(registers) {
            self.assign(part, register);
        }
    }

    fn update(&mut self, target: &Target, operator: Binary, value: &Expr) {
        let span = self.span;
        let apply = |this: &mut Self, to, left| {
            let right = this.value(value);
            this.span = span;
            this.emit(Instruction::Update { operator, to, left, right });
        };
        match &target.kind {
            TargetKind::Variable(variable) => {
                let left = self.read(*variable);
                let to = self.plain_register(*variable).unwrap_or(left);
                apply(self, to, left);
                self.write(*variable, to);
            }
            TargetKind::Item { base, index } => {
                let base = self.value(base);
                let index = self.value(index);
                let item = self.temporary();
                self.span = target.span;
                self.emit(Instruction::GetItem { to: item, base, index });
                apply(self, item, item);
                self.emit(Instruction::SetItem { base, index, from: item });
            }
            TargetKind::Slice { base, bounds } => {
                let base = self.value(base);
                let bounds = self.bounds(bounds);
                let items = self.temporary();
                self.span = target.span;
                self.emit(Instruction::GetSlice { to: items, base, bounds });
                apply(self, items, items);
                self.emit(Instruction::SetSlice { base, bounds, from: items });
            }
            // The parser refuses this.
            TargetKind::Unpack { .. } => {}
        }
    }

    fn delete(&mut self, target: &Target) {
        match &target.kind {
            TargetKind::Variable(variable) => {
                self.variables.make_volatile(*variable);
                self.read(*variable);
                self.unbind(*variable);
            }
            TargetKind::Item { base, index } => {
                let base = self.value(base);
                let index = self.value(index);
                self.span = target.span;
                self.emit(Instruction::DeleteItem { base, index });
            }
            TargetKind::Slice { base, bounds } => {
                let base = self.value(base);
                let bounds = self.bounds(bounds);
                self.span = target.span;
                self.emit(Instruction::DeleteSlice { base, bounds });
            }
            TargetKind::Unpack { parts, .. } => {
                for part in parts {
                    self.delete(part);
                }
            }
        }
    }
}
