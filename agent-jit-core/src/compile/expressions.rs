//! Operators, tests and access to parts of values.

use super::{Compiler, Instruction, Jumps, Register, Registers};
use crate::ir::{Bounds, Constant, Decision, Expr, ExprKind, FieldOrVariable, FunctionId};
use crate::operator::{Binary, Comparison, Nulls, Unary};
use crate::value::Value;

impl Compiler<'_> {
    /// A register with the expression's value. It may be a variable's own, so it must not be written.
    pub(super) fn value(&mut self, expr: &Expr) -> Register {
        self.span = expr.span;
        match &expr.kind {
            ExprKind::Constant(constant) => self.constant(constant),
            ExprKind::Variable(variable) => self.read(*variable),
            ExprKind::Builtin(builtin) => self.fixed(Value::Builtin(builtin)),
            ExprKind::Class(class) => self.fixed(Value::Class(class)),
            ExprKind::SpelledNone => self.fixed(Value::Unbound),
            ExprKind::And(operands) => self.short_circuit(operands, false),
            ExprKind::Or(operands) => self.short_circuit(operands, true),
            ExprKind::Conditional { test, then, otherwise } => {
                self.conditional(test, then, otherwise)
            }
            ExprKind::Compare { first, rest, nulls } if rest.len() > 1 => {
                self.chained_comparison(first, rest, *nulls)
            }
            ExprKind::Assign { variable, value } => {
                self.variables.make_volatile(*variable);
                let result = self.temporary();
                self.value_into(value, result);
                self.write(*variable, result);
                result
            }
            ExprKind::Collect(collect) => self.collect(collect, expr.span),
            ExprKind::Attempt { body, default } => self.attempt(body, default.as_deref()),
            ExprKind::Yield(value) => {
                let from = self.value(value);
                self.emit(Instruction::Yield { from });
                self.fixed(Value::None)
            }
            // A program with an error is never compiled.
            ExprKind::Invalid(_) => self.fixed(Value::None),
            _ => {
                let to = self.temporary();
                self.value_into(expr, to);
                to
            }
        }
    }

    /// Puts the expression's value in `to`, which only the last instruction writes.
    pub(super) fn value_into(&mut self, expr: &Expr, to: Register) {
        let temporaries = self.temporaries_in_use;
        self.span = expr.span;
        let last = self.all_but_last(expr, to);
        self.span = expr.span;
        self.emit(last);
        self.temporaries_in_use = temporaries;
    }

    /// Compiles the expression's parts, and gives the instruction that puts its value in `to`.
    fn all_but_last(&mut self, expr: &Expr, to: Register) -> Instruction {
        match &expr.kind {
            ExprKind::Function { function, defaults } => self.closure(*function, defaults, to),
            ExprKind::List(elements) => self.list(elements, to),
            ExprKind::Tuple(elements) => self.tuple(elements, to),
            ExprKind::Set(elements) => self.set(elements, to),
            ExprKind::Dict(entries) => self.dict(entries, to),
            ExprKind::Template(pieces) => self.template(pieces, to),
            ExprKind::Binary { first, rest, nulls } => self.binary(first, rest, *nulls, to),
            ExprKind::Unary { operator, operand, nulls } => {
                let from = self.value(operand);
                Instruction::Unary { operator: *operator, nulls: *nulls, to, from }
            }
            ExprKind::Compare { first, rest, nulls } if let [(operator, second)] = &rest[..] => {
                let left = self.value(first);
                let right = self.value(second);
                Instruction::Compare { operator: *operator, nulls: *nulls, to, left, right }
            }
            ExprKind::Compare { first, rest, nulls } => {
                Instruction::Move { to, from: self.chained_comparison(first, rest, *nulls) }
            }
            ExprKind::Attribute { base, name, decision } => {
                let base = self.value(base);
                let decision = self.decision(*decision);
                let is_optional = decision == Decision::Optional;
                let may_mean_len = decision == Decision::Untyped
                    && matches!(name.text.as_str(), "length" | "size");
                let name = self.text(name.text.clone());
                Instruction::Attribute { is_optional, may_mean_len, to, base, name }
            }
            ExprKind::Index { base, index } => {
                let base = self.value(base);
                Instruction::GetItem { to, base, index: self.value(index) }
            }
            ExprKind::Slice { base, bounds } => {
                let base = self.value(base);
                Instruction::GetSlice { to, base, bounds: self.bounds(bounds) }
            }
            ExprKind::RowField { row, name } => {
                let row = self.value(row);
                Instruction::RowField { to, row, name: self.text(name.text.clone()) }
            }
            ExprKind::FieldOrVariable(name) => self.field_or_variable(name, to),
            ExprKind::Rows(rows) => {
                let source = self.value(&rows.source);
                self.rows(source, rows, to)
            }
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, to),
            ExprKind::Method(call) => self.method_call(call, to),
            ExprKind::Tool(call) => self.tool_call(call, expr.span, to),
            ExprKind::Block { statements, value } => {
                for statement in statements {
                    self.unlisted_statement(statement);
                }
                Instruction::Move { to, from: self.value(value) }
            }
            ExprKind::Constant(_)
            | ExprKind::Variable(_)
            | ExprKind::Builtin(_)
            | ExprKind::Class(_)
            | ExprKind::SpelledNone
            | ExprKind::And(_)
            | ExprKind::Or(_)
            | ExprKind::Conditional { .. }
            | ExprKind::Assign { .. }
            | ExprKind::Collect(_)
            | ExprKind::Attempt { .. }
            | ExprKind::Yield(_)
            | ExprKind::Invalid(_) => Instruction::Move { to, from: self.value(expr) },
        }
    }

    fn closure(&mut self, function: FunctionId, defaults: &[Expr], to: Register) -> Instruction {
        let mut values = Registers::new();
        for variable in self.module.function(function).iter().flat_map(|inner| &inner.captures) {
            values.push(self.register(*variable));
        }
        for default in defaults {
            values.push(self.value(default));
        }
        if let Some(inner) = self.module.function(function) {
            self.code.inner_names.insert(function.0, inner.name.clone());
        }
        Instruction::Closure { to, code: function.0, values: self.operands(&values) }
    }

    fn binary(
        &mut self,
        first: &Expr,
        rest: &[(Binary, Expr)],
        nulls: Nulls,
        to: Register,
    ) -> Instruction {
        let span = self.span;
        let mut left = self.value(first);
        let Some(((operator, last), middle)) = rest.split_last() else {
            return Instruction::Move { to, from: left };
        };
        if !middle.is_empty() {
            let total = self.temporary();
            for (operator, operand) in middle {
                let temporaries = self.temporaries_in_use;
                let right = self.value(operand);
                self.span = span;
                self.emit(Instruction::Binary {
                    operator: *operator,
                    nulls,
                    to: total,
                    left,
                    right,
                });
                self.temporaries_in_use = temporaries;
                left = total;
            }
        }
        Instruction::Binary { operator: *operator, nulls, to, left, right: self.value(last) }
    }

    fn field_or_variable(&mut self, name: &FieldOrVariable, to: Register) -> Instruction {
        let decision = self.decision(name.decision);
        if name.prefers_variable || decision == Decision::Absent {
            return Instruction::Move { to, from: self.read(name.variable) };
        }
        let row = self.value(&name.row);
        let text = self.text(name.name.text.clone());
        if decision != Decision::Untyped {
            return Instruction::RowField { to, row, name: text };
        }
        let variable = self.read(name.variable);
        Instruction::FieldOrVariable { to, operands: self.operands(&[row, text, variable]) }
    }

    /// Gives the position of a slice's three operands.
    pub(super) fn bounds(&mut self, bounds: &Bounds) -> u32 {
        let registers = [&bounds.start, &bounds.stop, &bounds.step].map(|bound| match bound {
            Some(bound) => self.value(bound),
            None => self.fixed(Value::None),
        });
        self.operands(&registers).start
    }

    /// `and` stops at the first false operand, and `or` at the first true one.
    fn short_circuit(&mut self, operands: &[Expr], stops_at: bool) -> Register {
        let result = self.fresh();
        let mark = self.variables.mark();
        let mut ends = Jumps::new();
        for (index, operand) in operands.iter().enumerate() {
            self.value_into(operand, result);
            if index + 1 < operands.len() {
                ends.push(self.emit(Instruction::Branch {
                    when: stops_at,
                    test: result,
                    target: 0,
                }));
            }
        }
        self.aim_here(&ends);
        self.variables.forget_since(mark);
        result
    }

    fn conditional(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Register {
        let result = self.fresh();
        let if_false = self.jump_if(test, false);
        let mark = self.variables.mark();
        self.value_into(then, result);
        self.variables.forget_since(mark);
        let end = self.jump();
        self.aim_here(&if_false);
        self.value_into(otherwise, result);
        self.variables.forget_since(mark);
        self.aim_here(&[end]);
        result
    }

    fn chained_comparison(
        &mut self,
        first: &Expr,
        rest: &[(Comparison, Expr)],
        nulls: Nulls,
    ) -> Register {
        let span = self.span;
        let result = self.fresh();
        let mut left = self.value(first);
        let mark = self.variables.mark();
        let mut ends = Jumps::new();
        for (index, (operator, operand)) in rest.iter().enumerate() {
            let right = self.value(operand);
            self.span = span;
            self.emit(Instruction::Compare { operator: *operator, nulls, to: result, left, right });
            if index + 1 < rest.len() {
                ends.push(self.emit(Instruction::Branch { when: false, test: result, target: 0 }));
            }
            left = right;
        }
        self.aim_here(&ends);
        self.variables.forget_since(mark);
        result
    }

    /// Gives the jumps that are taken if the truth of `test` is `when`.
    pub(super) fn jump_if(&mut self, test: &Expr, when: bool) -> Jumps {
        let temporaries = self.temporaries_in_use;
        let mut jumps = Jumps::new();
        match &test.kind {
            ExprKind::Constant(Constant::Bool(flag)) => {
                if *flag == when {
                    jumps.push(self.jump());
                }
            }
            ExprKind::Unary { operator: Unary::Not, operand, nulls: Nulls::AsPython } => {
                jumps = self.jump_if(operand, !when);
            }
            ExprKind::And(operands) => jumps = self.jump_if_any(operands, false, when),
            ExprKind::Or(operands) => jumps = self.jump_if_any(operands, true, when),
            ExprKind::Compare { first, rest, nulls: Nulls::AsPython }
                if let [(operator, second)] = &rest[..]
                    && !matches!(operator, Comparison::In | Comparison::NotIn) =>
            {
                let left = self.value(first);
                let right = self.value(second);
                let operator = *operator;
                self.span = test.span;
                jumps.push(self.emit(Instruction::BranchOn {
                    operator,
                    when,
                    left,
                    right,
                    target: 0,
                }));
            }
            _ => {
                let test = self.value(test);
                jumps.push(self.emit(Instruction::Branch { when, test, target: 0 }));
            }
        }
        self.temporaries_in_use = temporaries;
        jumps
    }

    /// [`Compiler::jump_if`] for an `and` or an `or`, which an operand that is `stops_at` decides.
    fn jump_if_any(&mut self, operands: &[Expr], stops_at: bool, when: bool) -> Jumps {
        let Some((last, others)) = operands.split_last() else { return Jumps::new() };
        let mark = self.variables.mark();
        let mut decided = Jumps::new();
        for operand in others {
            decided.extend(self.jump_if(operand, stops_at));
        }
        let mut jumps = self.jump_if(last, when);
        self.variables.forget_since(mark);
        if when == stops_at {
            jumps.extend(decided);
        } else {
            self.aim_here(&decided);
        }
        jumps
    }
}

/// Whether the expression surely calls nothing, so that it neither makes effects nor changes values.
pub(super) fn is_plain(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(_)
        | ExprKind::Variable(_)
        | ExprKind::Builtin(_)
        | ExprKind::Class(_) => true,
        ExprKind::Attribute { base, .. } | ExprKind::RowField { row: base, .. } => is_plain(base),
        ExprKind::Index { base, index } => is_plain(base) && is_plain(index),
        ExprKind::Binary { first, rest, .. } => {
            is_plain(first) && rest.iter().all(|(_, operand)| is_plain(operand))
        }
        _ => false,
    }
}
