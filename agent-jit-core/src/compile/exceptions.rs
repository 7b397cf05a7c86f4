//! `try`, `raise`, and the jumps that must run a `finally` on their way out.

use super::{Address, Compiler, Handler, HandlerKind, Instruction, Jumps, Register};
use crate::ir::{self, Element, Expr, ExprKind, Statement, StatementKind, Try};
use crate::operator::Comparison;
use crate::value::{Value, class};

pub(super) enum Scope {
    Loop {
        breaks: Jumps,
        continues: Jumps,
    },
    /// An `except` block, where a bare `raise` means this exception.
    Handling {
        exception: Register,
    },
    Finally(Finally),
}

/// Code that a `finally` block follows. That block is compiled once, and `pending` tells it how to
/// go on: 0 as usual, [`RAISING`], or 1 more than the position of one of `exits`.
pub(super) struct Finally {
    pending: Register,
    returned: Register,
    exits: Vec<Exit>,
    entries: Jumps,
}

const RAISING: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Break,
    Continue,
    Return(Register),
}

impl Compiler<'_> {
    pub(super) fn leave(&mut self, exit: Exit) {
        let crossed = self.scopes.iter().rposition(|scope| match scope {
            Scope::Loop { .. } => !matches!(exit, Exit::Return(_)),
            Scope::Handling { .. } => false,
            Scope::Finally(_) => true,
        });
        let Some(index) = crossed else {
            if let Exit::Return(from) = exit {
                self.emit(Instruction::Return { from });
            }
            return;
        };
        if let Some(Scope::Finally(finally)) = self.scopes.get_mut(index) {
            let Finally { pending, returned, .. } = *finally;
            let onward = if let Exit::Return(_) = exit { Exit::Return(returned) } else { exit };
            if !finally.exits.contains(&onward) {
                finally.exits.push(onward);
            }
            let number = finally.exits.iter().take_while(|known| **known != onward).count() + 1;
            if let Exit::Return(from) = exit {
                self.copy(returned, from);
            }
            self.set_pending(pending, number as i64);
        }
        let jump = self.jump();
        match self.scopes.get_mut(index) {
            Some(Scope::Loop { breaks, .. }) if exit == Exit::Break => breaks.push(jump),
            Some(Scope::Loop { continues, .. }) => continues.push(jump),
            Some(Scope::Finally(finally)) => finally.entries.push(jump),
            _ => {}
        }
    }

    fn set_pending(&mut self, pending: Register, number: i64) {
        let number = self.fixed(Value::Int(number));
        self.copy(pending, number);
    }

    pub(super) fn raise(&mut self, value: Option<&Expr>) {
        let span = self.span;
        let handled = self.scopes.iter().rev().find_map(|scope| match scope {
            Scope::Handling { exception } => Some(*exception),
            _ => None,
        });
        let from = match value {
            Some(value) => self.value(value),
            None => handled.unwrap_or_else(|| self.fresh()),
        };
        self.span = span;
        self.emit(Instruction::Raise { from });
    }

    pub(super) fn try_statement(&mut self, statement: &Try) {
        if statement.finally.is_empty() {
            return self.try_except(statement);
        }
        let pending = self.fresh();
        let returned = self.fresh();
        let exception = self.fresh();
        let exits = Vec::new();
        self.scopes.push(Scope::Finally(Finally {
            pending,
            returned,
            exits,
            entries: Jumps::new(),
        }));
        let start = self.here();
        self.try_except(statement);
        let Some(Scope::Finally(mut finally)) = self.scopes.pop() else { return };
        let covers = start..self.here();
        self.set_pending(pending, 0);
        finally.entries.push(self.jump());
        let target = self.here();
        self.set_pending(pending, RAISING);
        self.aim_here(&finally.entries);
        self.block(&statement.finally);

        let other = self.unless_pending(pending, RAISING);
        self.emit(Instruction::Raise { from: exception });
        self.aim_here(&[other]);
        for (number, exit) in (1..).zip(finally.exits) {
            let other = self.unless_pending(pending, number);
            self.leave(exit);
            self.aim_here(&[other]);
        }
        let swallows = has_jump(&statement.finally);
        let kind = if swallows { HandlerKind::Continues } else { HandlerKind::Raises };
        let end = self.here();
        let catches_tools = swallows;
        self.code.handlers.push(Handler { covers, target, end, exception, kind, catches_tools });
    }

    fn unless_pending(&mut self, pending: Register, number: i64) -> Address {
        let right = self.fixed(Value::Int(number));
        let operator = Comparison::Equal;
        self.emit(Instruction::BranchOn { operator, when: false, left: pending, right, target: 0 })
    }

    fn try_except(&mut self, statement: &Try) {
        let start = self.here();
        self.block(&statement.body);
        if statement.handlers.is_empty() {
            return;
        }
        let covers = start..self.here();
        self.block(&statement.otherwise);
        let mut ends = Jumps::from_slice(&[self.jump()]);
        let target = self.here();
        let exception = self.fresh();
        for handler in &statement.handlers {
            let mark = self.variables.mark();
            self.except_block(handler, exception, &mut ends);
            self.variables.forget_since(mark);
        }
        self.emit(Instruction::Raise { from: exception });
        self.aim_here(&ends);
        self.code.handlers.push(Handler {
            covers,
            target,
            end: self.here(),
            exception,
            kind: if statement.handlers.iter().all(always_raises) {
                HandlerKind::Raises
            } else {
                HandlerKind::Continues
            },
            catches_tools: (statement.handlers.iter()).any(|handler| {
                !always_raises(handler) && handler.classes.as_ref().is_none_or(may_catch_tools)
            }),
        });
    }

    fn except_block(&mut self, handler: &ir::Handler, exception: Register, ends: &mut Jumps) {
        let mut if_other = Jumps::new();
        if let Some(classes) = &handler.classes {
            let temporaries = self.temporaries_in_use;
            let classes = self.value(classes);
            let test = self.temporary();
            self.emit(Instruction::Catches { to: test, exception, classes });
            if_other.push(self.emit(Instruction::Branch { when: false, test, target: 0 }));
            self.temporaries_in_use = temporaries;
        }
        if let Some(variable) = handler.variable {
            if self.variables.is_bound(variable) {
                self.variables.make_volatile(variable);
            }
            self.write(variable, exception);
        }
        self.scopes.push(Scope::Handling { exception });
        self.block(&handler.body);
        self.scopes.pop();
        if let Some(variable) = handler.variable {
            self.unbind(variable);
        }
        ends.push(self.jump());
        self.aim_here(&if_other);
    }

    /// Our `try(body)` and `try(body, default)`. Gives the register with the result.
    pub(super) fn attempt(&mut self, body: &Expr, default: Option<&Expr>) -> Register {
        let span = self.span;
        let result = self.fresh();
        let exception = self.fresh();
        let none = self.fixed(Value::None);
        let mark = self.variables.mark();
        self.copy(exception, none);
        let start = self.here();
        let value = self.value(body);
        self.variables.forget_since(mark);
        let covers = start..self.here();
        self.span = span;
        self.emit(Instruction::Settle { evidence: exception, start });
        match default {
            Some(_) => self.copy(result, value),
            None => self.attempt_record(result, true, value, none),
        }
        // Only a look-ahead can doubt this test, and then it doubts the handler's work too.
        let success = self.emit(Instruction::Branch { when: false, test: exception, target: 0 });
        let target = self.emit(Instruction::Settle { evidence: exception, start });
        match default {
            Some(default) => self.value_into(default, result),
            None => {
                let error = self.temporary();
                self.emit(Instruction::ErrorText { to: error, exception });
                self.attempt_record(result, false, none, error);
            }
        }
        self.variables.forget_since(mark);
        self.aim_here(&[success]);
        let kind = HandlerKind::Attempt;
        let end = self.here();
        self.code.handlers.push(Handler {
            covers,
            target,
            end,
            exception,
            kind,
            catches_tools: true,
        });
        result
    }

    fn attempt_record(&mut self, to: Register, is_ok: bool, value: Register, error: Register) {
        let ok = self.fixed(Value::Bool(is_ok));
        let entries = [
            self.text("ok".into()),
            ok,
            self.text("value".into()),
            value,
            self.text("error".into()),
            error,
        ];
        let entries = self.operands(&entries);
        self.emit(Instruction::Dict { to, entries });
    }
}

fn always_raises(handler: &ir::Handler) -> bool {
    let last = handler.body.last();
    last.is_some_and(|last| matches!(last.kind, StatementKind::Raise(_)))
        && !has_jump(&handler.body)
}

/// Whether there is a `break`, a `continue` or a `return`.
fn has_jump(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Break | StatementKind::Continue | StatementKind::Return(_) => true,
        StatementKind::If { arms, otherwise } => {
            arms.iter().any(|(_, body)| has_jump(body)) || has_jump(otherwise)
        }
        StatementKind::While { body, otherwise, .. }
        | StatementKind::For { body, otherwise, .. } => has_jump(body) || has_jump(otherwise),
        StatementKind::Try(inner) => {
            has_jump(&inner.body)
                || inner.handlers.iter().any(|handler| has_jump(&handler.body))
                || has_jump(&inner.otherwise)
                || has_jump(&inner.finally)
        }
        _ => false,
    })
}

/// A failed tool call raises a plain `Exception`.
fn may_catch_tools(classes: &Expr) -> bool {
    match &classes.kind {
        ExprKind::Class(class) => class::EXCEPTION.is_subclass_of(class),
        ExprKind::Tuple(elements) => elements.iter().any(|element| match element {
            Element::One(class) => may_catch_tools(class),
            Element::Spread(_) => true,
        }),
        _ => true,
    }
}
