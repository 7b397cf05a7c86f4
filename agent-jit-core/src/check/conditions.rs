//! Tests, and what each outcome of one says about the variables in it.

use super::comparisons::TestContext;
use super::dicts::DictClass;
use super::shape::{Flags, Shape};
use super::{Checker, Reach};
use crate::ir::{Argument, Constant, Element, Expr, ExprKind, FunctionId, VariableId};
use crate::operator::{Comparison, Unary};
use crate::source::Span;
use crate::value::{Class, class};
use crate::wording::attempt_is_true;

impl<'m> Checker<'m> {
    /// An expression whose truth is tested.
    pub(super) fn condition(&mut self, test: &'m Expr) -> Shape<'m> {
        let shape = self.expression(test);
        self.require_testable(&shape, test.span);
        shape
    }

    pub(super) fn require_testable(&mut self, shape: &Shape<'m>, span: Span) {
        if self.heap.is_dict_of(shape, DictClass::Attempt) {
            self.mismatch(span, |this| attempt_is_true(this.quote(span)));
        }
    }

    /// Goes on with the code that runs when `test`, which gave `outcome`, counts as `truth`.
    pub(super) fn assume(&mut self, test: &'m Expr, outcome: &Shape<'m>, truth: bool) {
        if !outcome.can_be(truth) {
            self.reach = self.reach.max(Reach::RuledOut);
        } else if self.frame.function != FunctionId(0) && outcome.can_be(!truth) {
            self.frame.has_branched = true;
        }
        self.narrow(test, truth);
    }

    pub(super) fn narrow(&mut self, test: &'m Expr, truth: bool) {
        match &test.kind {
            ExprKind::Variable(_) | ExprKind::Assign { .. } => {
                self.restrict(test, |_, shape| shape.when(truth));
            }
            ExprKind::Unary { operator: Unary::Not, operand, .. } => self.narrow(operand, !truth),
            ExprKind::And(operands) if truth => operands.iter().for_each(|x| self.narrow(x, true)),
            ExprKind::Or(operands) if !truth => operands.iter().for_each(|x| self.narrow(x, false)),
            ExprKind::Compare { first, rest, .. } => {
                if let [(comparison @ (Comparison::Is | Comparison::IsNot), other)] = &rest[..]
                    && matches!(other.kind, ExprKind::Constant(Constant::None))
                    && (*comparison == Comparison::Is) != truth
                {
                    self.restrict(first, |_, shape| shape.without(Flags::NONE));
                }
            }
            ExprKind::Call { callee, arguments } => {
                if let ExprKind::Builtin(builtin) = &callee.kind
                    && builtin.name == "isinstance"
                    && let [Argument::Positional(value), Argument::Positional(classes)] =
                        &arguments[..]
                    && let Some(classes) = spelled_classes(classes)
                {
                    self.restrict(value, |this, shape| this.instances(&shape, &classes, truth));
                }
            }
            _ => {}
        }
    }

    fn restrict(&mut self, value: &Expr, keep: impl FnOnce(&mut Self, Shape<'m>) -> Shape<'m>) {
        if let Some(variable) = variable_of(value) {
            let shape = self.variables.get(variable);
            let kept = keep(self, shape);
            self.variables.set(variable, kept);
        }
    }

    /// The values for which `isinstance(value, classes)` may give `truth`.
    pub(super) fn instances(
        &mut self,
        shape: &Shape<'m>,
        classes: &[&'static Class],
        truth: bool,
    ) -> Shape<'m> {
        let is_listed = |own: &Class| classes.iter().any(|class| own.is_subclass_of(class));
        let mut kept = Shape::from(shape.flags.without(Flags::VALUES.without(Flags::ANY)));
        if shape.has(Flags::NONE) && is_listed(&class::NONE_TYPE) == truth {
            kept.add_flags(Flags::NONE);
        }
        self.each_receiver(shape, |_, receiver, class| {
            // JSON Schema counts `1.0` as an integer.
            let may_be_float = receiver.has(Flags::INT) && shape.flags.meets(Flags::DATA);
            let is_open = class.is_none() || (may_be_float && is_listed(&class::FLOAT) == truth);
            if is_open || class.is_some_and(|class| is_listed(class) == truth) {
                kept.join(receiver);
            }
        });
        kept
    }

    /// `and` if the run goes on while its operands are true, and otherwise `or`.
    pub(super) fn logic(&mut self, operands: &'m [Expr], goes_on: bool, span: Span) -> Shape<'m> {
        let before = self.reach;
        let outer = self.test;
        self.test = TestContext {
            chain: outer.chain.or(Some(span)),
            has_alternative: outer.has_alternative || !goes_on,
            ..outer
        };
        let mut result = Shape::never();
        let mut start = None;
        for (index, operand) in operands.iter().enumerate() {
            let shape = match operands.get(index + 1) {
                None => {
                    let last = self.expression(operand);
                    self.contribute(&mut result, &last, before);
                    break;
                }
                Some(next) => self.leading_operand(operand, next, goes_on),
            };
            self.contribute(&mut result, &shape.when(!goes_on), before);
            start.get_or_insert_with(|| self.variables.open_region());
            self.assume(operand, &shape, goes_on);
        }
        if let Some(start) = start {
            self.variables.close_region(start);
        }
        self.test = outer;
        self.reach = before;
        result
    }

    /// Adds one branch's value to `result`, unless the types rule that branch out.
    fn contribute(&self, result: &mut Shape<'m>, value: &Shape<'m>, before: Reach) {
        if self.reach == before {
            result.join(value);
        }
    }

    /// `r and r.ok` and `not r or not r.ok` are needless, but right, for what `try` gives.
    fn leading_operand(&mut self, operand: &'m Expr, next: &'m Expr, is_and: bool) -> Shape<'m> {
        match (negated(operand), negated(next)) {
            _ if is_and && asks_if_ok(operand, next) => self.expression(operand),
            (Some(tested), Some(next)) if !is_and && asks_if_ok(tested, next) => Flags::BOOL.into(),
            _ => self.condition(operand),
        }
    }

    pub(super) fn conditional(
        &mut self,
        test: &'m Expr,
        then: &'m Expr,
        otherwise: &'m Expr,
    ) -> Shape<'m> {
        let outcome = self.condition(test);
        let before = self.reach;
        let start = self.variables.open_region();
        let mut result = Shape::never();
        for (branch, truth) in [(then, true), (otherwise, false)] {
            self.assume(test, &outcome, truth);
            let value = self.expression(branch);
            self.contribute(&mut result, &value, before);
            self.variables.undo(start);
            self.reach = before;
        }
        self.variables.close_region(start);
        result
    }
}

fn variable_of(value: &Expr) -> Option<VariableId> {
    match &value.kind {
        ExprKind::Variable(variable) | ExprKind::Assign { variable, .. } => Some(*variable),
        _ => None,
    }
}

fn negated(test: &Expr) -> Option<&Expr> {
    match &test.kind {
        ExprKind::Unary { operator: Unary::Not, operand, .. } => Some(operand),
        _ => None,
    }
}

/// The classes that an argument of `isinstance` names.
fn spelled_classes(classes: &Expr) -> Option<Vec<&'static Class>> {
    let class = |element: &Element| match element {
        Element::One(Expr { kind: ExprKind::Class(class), .. }) => Some(*class),
        _ => None,
    };
    match &classes.kind {
        ExprKind::Class(class) => Some(vec![class]),
        ExprKind::Tuple(elements) => elements.iter().map(class).collect(),
        _ => None,
    }
}

/// Whether `test` is the field `ok` of the variable `tested`, however it is spelt.
fn asks_if_ok(tested: &Expr, test: &Expr) -> bool {
    let (holder, field) = match &test.kind {
        ExprKind::Attribute { base, name, .. } => (&**base, Some(&name.text)),
        ExprKind::Index { base, index } => (&**base, index.as_text()),
        ExprKind::Method(call) => match call.arguments.first() {
            Some(Argument::Positional(key)) => (&call.receiver, key.as_text()),
            _ => return false,
        },
        _ => return false,
    };
    field.is_some_and(|field| field == "ok")
        && matches!(holder.kind, ExprKind::Variable(variable) if variable_of(tested) == Some(variable))
}
