//! Unary, binary and conditional operators.

use super::{Checker, Typed};
use crate::diagnostic::Code;
use crate::ir::{Form, Node};
use crate::ops::{Arithmetic, Comparison, Op};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, SuffixKind};
use crate::types::{Kinds, Type};
use crate::value::{Number, Value};

/// `nodes` joined by `and` or by `or`. Both are associative, so a long run need not be a deep tree.
pub(super) fn balanced(form: &Form, mut nodes: Vec<Node>) -> Node {
    if nodes.len() <= 1 {
        return nodes.pop().unwrap_or_else(|| Node::constant(Value::Bool(true), Span::default()));
    }
    let right = balanced(form, nodes.split_off(nodes.len() / 2));
    let left = balanced(form, nodes);
    let span = left.span.to(right.span);
    Node::new(form.clone(), vec![left, right], span)
}

fn concatenated(first: Node, rest: &mut Vec<Node>) -> Node {
    let Some(span) = rest.last().map(|last| first.span.to(last.span)) else { return first };
    Node::apply(Op::Concatenate, std::iter::once(first).chain(rest.drain(..)).collect(), span)
}

fn negation(operand: Typed, span: Span) -> Typed {
    Typed::new(Node::apply(Op::Not, vec![operand.node], span), Type::Bool)
}

/// Whether `test` is the field `ok` of the variable `name`, however it is spelt.
fn asks_if_ok(name: &Expr, test: &Expr) -> bool {
    let (ExprKind::Name(name), ExprKind::Postfix(base, suffixes)) = (&name.kind, &test.kind) else {
        return false;
    };
    let mut kinds = suffixes.iter().map(|suffix| &suffix.kind);
    let field = match (kinds.next(), kinds.next()) {
        (Some(SuffixKind::Field(field)), None) => Some(field),
        (Some(SuffixKind::Index(key)), None) => key.as_text(),
        (Some(SuffixKind::Field(method)), Some(SuffixKind::Call(arguments))) if method == "get" => {
            arguments.first().and_then(|key| key.value.as_text())
        }
        _ => None,
    };
    matches!(&base.kind, ExprKind::Name(holder) if holder == name)
        && field.is_some_and(|field| field == "ok")
}

impl Checker<'_> {
    pub(super) fn negate(&mut self, operand: &Expr, span: Span) -> Typed {
        let operand = self.expression(operand);
        let folded = match &operand.node.form {
            Form::Const(Value::Float(float)) => Some(Value::Float(-float)),
            Form::Const(value) => value.as_number().and_then(|number| {
                if let Number::Int(integer) = number {
                    Number::Int(-integer).into_value().ok()
                } else {
                    None
                }
            }),
            _ => None,
        };
        if let Some(value) = folded {
            return Typed::constant(value, span);
        }
        if !operand.ty.may_be(Kinds::NUMERIC | Kinds::NULL) {
            return self.report(
                Code::TypeMismatch,
                span,
                format!(
                    "`-` needs a number, not {}; to sort downwards write reverse=True",
                    operand.ty.widened()
                ),
            );
        }
        Typed::new(
            Node::apply(Op::Negate, vec![operand.node], span),
            if operand.ty.is_integer() { Type::Int } else { Type::Num },
        )
    }

    pub(super) fn not(&mut self, operand: &Expr, span: Span) -> Typed {
        negation(self.condition(operand), span)
    }

    pub(super) fn arithmetic(&mut self, first: &Expr, rest: &[(Arithmetic, Expr)]) -> Typed {
        let (mut left, mut setup) = (self.expression(first), Vec::new());
        // Lists still to be added to `left`. Adding them one at a time would copy it for each.
        let mut addends = Vec::new();
        for (operation, right) in rest {
            left = self.keep_shallow(&mut setup, left);
            let (span, right) = (first.span.to(right.span), self.expression(right));
            if *operation == Arithmetic::Add
                && left.ty.kinds() == Kinds::LIST
                && right.ty.kinds() == Kinds::LIST
            {
                left = Typed::new(left.node, Type::list(left.ty.item().join(&right.ty.item())));
                addends.push(right.node);
                continue;
            }
            left.node = concatenated(left.node, &mut addends);
            let is_set = matches!(operation, Arithmetic::Subtract | Arithmetic::Intersect)
                && left.is_set
                && right.ty.may_be(Kinds::LIST);
            let (op, ty) = match operation.result(&left.ty, &right.ty) {
                _ if is_set => {
                    (Op::KeepMembers(*operation == Arithmetic::Intersect), left.ty.relisted())
                }
                Some(ty) => (Op::Arithmetic(*operation), ty),
                None => {
                    let (advice, a, b) = (
                        operation.advice(left.ty.kinds(), right.ty.kinds()),
                        left.ty.widened(),
                        right.ty.widened(),
                    );
                    left = self.report(
                        Code::TypeMismatch,
                        span,
                        format!("`{}` does not apply to {a} and {b}{advice}", operation.symbol()),
                    );
                    continue;
                }
            };
            left = Typed {
                is_set,
                ..Typed::new(Node::apply(op, vec![left.node, right.node], span), ty)
            };
        }
        left.node = concatenated(left.node, &mut addends);
        left.after(setup)
    }

    pub(super) fn compare(&mut self, first: &Expr, rest: &[(Comparison, Expr)]) -> Typed {
        // Asking whether a field is null is no sign of a typo, even if no row has it.
        let is_null_test = matches!(rest, [(_, second)] if [first, second].iter().any(|side| matches!(side.kind, ExprKind::Null)));
        let expected_before = self.scope.frame().stage.expected_fields.len();
        let (mut left, mut links) = (self.expression(first), Vec::new());
        for (index, (comparison, right)) in rest.iter().enumerate() {
            let (mut right, mut setup) = (self.expression(right), Vec::new());
            let span = left.span().to(right.span());
            if index + 1 < rest.len() {
                left = self.bind_temporary(&mut setup, left);
                right = self.bind_temporary(&mut setup, right);
            }
            let op = self.comparison(*comparison, &left, &right, span);
            let carried = if index + 1 < rest.len() { right.clone() } else { Typed::unknown(span) };
            links.push(Node::after(setup, Node::apply(op, vec![left.node, right.node], span)));
            left = carried;
        }
        if is_null_test {
            self.scope.frame().stage.expected_fields.truncate(expected_before);
        }
        Typed::new(balanced(&Form::And, links), Type::Bool)
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        left: &Typed,
        right: &Typed,
        span: Span,
    ) -> Op {
        let (a, b) = (&left.ty, &right.ty);
        match comparison {
            Comparison::In | Comparison::NotIn if b.is(Kinds::LIST) => {
                // One possible choice is enough: models list several spellings to be safe.
                self.require_comparable(a, &b.item(), span);
            }
            Comparison::In | Comparison::NotIn
                if b.is(Kinds::TEXT) && !a.may_be(Kinds::TEXT | Kinds::NULL) =>
            {
                self.report(
                    Code::TypeMismatch,
                    span,
                    format!("only a string can be in a string, not {}; write str(x)", a.widened()),
                );
            }
            Comparison::In | Comparison::NotIn if b.is(Kinds::NUMERIC) => {
                self.report(
                    Code::TypeMismatch,
                    span,
                    format!("`in` needs a list, string or object, not {}", b.widened()),
                );
            }
            Comparison::In | Comparison::NotIn => {}
            _ if left.is_set && right.is_set => return Op::CompareSets(comparison),
            Comparison::Equal | Comparison::NotEqual => self.require_comparable(a, b, span),
            _ if a.kinds() == Kinds::NULL || b.kinds() == Kinds::NULL => {}
            _ if !a.kinds().without(Kinds::NULL | Kinds::OBJECT).meets(b.kinds()) => {
                let advice = if a.is(Kinds::LIST) || b.is(Kinds::LIST) {
                    "; write len(xs), or test each item"
                } else {
                    "; convert one side with float(x) or str(x)"
                };
                self.report(
                    Code::TypeMismatch,
                    span,
                    format!("cannot order {} against {}{advice}", a.widened(), b.widened()),
                );
            }
            _ => {}
        }
        Op::Compare(comparison)
    }

    pub(super) fn require_comparable(&mut self, a: &Type, b: &Type, span: Span) {
        if a.is_comparable_with(b) {
            return;
        }
        let advice = match (a, b) {
            (_, Type::Literal(Value::Text(text))) if text.starts_with(['<', '>', '=', '!']) => {
                "; write a test, as in filter(xs, _.field > 1)".to_owned()
            }
            (members, Type::Literal(Value::Text(text)))
            | (Type::Literal(Value::Text(text)), members) => members.nearest_member(text),
            _ if a.is(Kinds::LIST) != b.is(Kinds::LIST) => {
                "; for membership write x in xs".to_owned()
            }
            _ => String::new(),
        };
        self.report(Code::TypeMismatch, span, format!("{a} can never equal {b}{advice}"));
    }

    pub(super) fn logic(&mut self, form: &Form, operands: &[Expr]) -> Typed {
        let (mut nodes, mut ty, mut null_is_declared) =
            (Vec::with_capacity(operands.len()), Type::Never, true);
        for (index, operand) in operands.iter().enumerate() {
            let next = operands.get(index + 1);
            let is_last = next.is_none();
            let operand = match (form, &operand.kind, next) {
                (_, _, None) => self.expression(operand),
                // `r and r.ok` and `not r or not r.ok` are needless, but right.
                (Form::And, _, Some(next)) if asks_if_ok(operand, next) => self.expression(operand),
                (Form::Or, ExprKind::Not(name), Some(Expr { kind: ExprKind::Not(next), .. }))
                    if asks_if_ok(name, next) =>
                {
                    negation(self.expression(name), operand.span)
                }
                _ => self.condition(operand),
            };
            // `or` passes over a null, unless it is the last.
            let can_give_null = matches!(form, Form::And) || is_last;
            ty = ty.join(&if can_give_null { operand.ty } else { operand.ty.without_null() });
            null_is_declared &= operand.null_is_declared || !can_give_null;
            nodes.push(operand.node);
        }
        Typed { null_is_declared, ..Typed::new(balanced(form, nodes), ty) }
    }

    pub(super) fn conditional(&mut self, [then, test, otherwise]: &[Expr; 3], span: Span) -> Typed {
        let (test, then, otherwise) =
            (self.condition(test), self.expression(then), self.expression(otherwise));
        let null_is_declared = then.null_is_deliberate() && otherwise.null_is_deliberate();
        let ty = then.ty.join(&otherwise.ty);
        Typed {
            null_is_declared,
            ..Typed::new(Node::new(Form::If, vec![test.node, then.node, otherwise.node], span), ty)
        }
    }
}

impl Typed {
    /// Whether it is never null by accident. Numbers can be, since arithmetic on null gives null.
    pub(super) fn null_is_deliberate(&self) -> bool {
        let is_count = matches!(self.node.form, Form::Apply(Op::Builtin(function)) if matches!(function.name(), "len" | "int" | "float" | "sum"));
        self.null_is_declared || is_count || !self.ty.may_be(Kinds::NULL | Kinds::NUMBER)
    }
}
