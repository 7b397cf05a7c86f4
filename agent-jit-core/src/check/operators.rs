//! Unary and binary operators.

use super::dicts::DictClass;
use super::record::Record;
use super::results::instance;
use super::sequences::SequenceClass;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Place};
use crate::ir::Expr;
use crate::operator::{Binary, Nulls, Unary};
use crate::source::Span;

impl<'m> Checker<'m> {
    pub(super) fn unary(
        &mut self,
        operator: Unary,
        operand: &'m Expr,
        nulls: Nulls,
        span: Span,
    ) -> Shape<'m> {
        if operator == Unary::Not {
            let outer = std::mem::take(&mut self.test.is_filter);
            let shape = self.condition(operand);
            self.test.is_filter = outer;
            let outcome = Shape::outcome(shape.can_be(false), shape.can_be(true));
            return pass_on(outcome, nulls);
        }
        let shape = self.expression(operand);
        if let (Unary::Negate, Some(Part::Integer(integer))) = (operator, shape.single()) {
            return integer.checked_neg().map_or(Flags::INT.into(), |n| Part::Integer(n).into());
        }
        let mut result = shape.filtered(Flags::VALUES.without(Flags::ANY), |part| match part {
            Part::Dict(id) => self.heap.dict_class(id) == DictClass::Counter,
            _ => part.instance_of().is_some(),
        });
        if shape.has(Flags::NUMERIC) {
            result.add_flags(Flags::INT | shape.flags.only(Flags::FLOAT));
        }
        if result.is_never() && shape.is_known() {
            return self.mismatch(span, |this| {
                let shown = this.heap.describe_kind(&shape);
                let advice = "to sort downwards write reverse=True";
                format!("`{}` needs a number, not {shown}; {advice}", operator.symbol())
            });
        }
        pass_on(result, nulls)
    }

    pub(super) fn binary_run(
        &mut self,
        first: &'m Expr,
        rest: &'m [(Binary, Expr)],
        nulls: Nulls,
    ) -> Shape<'m> {
        let mut left = self.expression(first);
        for step in rest {
            let (operator, operand) = step;
            let right = self.expression(operand);
            let site = self.site(step).inner();
            left = self.binary(
                *operator,
                &left,
                &right,
                Place { site, span: first.span.to(operand.span) },
            );
        }
        pass_on(left, nulls)
    }

    /// `left += right` and the like, which change a list, a set or a dict in place.
    pub(super) fn binary_in_place(
        &mut self,
        operator: Binary,
        left: &Shape<'m>,
        right: &Shape<'m>,
        place: Place,
    ) -> Shape<'m> {
        let changed = left.filtered(Flags::VALUES, |part| match part {
            Part::Sequence(id) => {
                !matches!(self.heap.class_of(id), SequenceClass::Tuple | SequenceClass::Other)
            }
            _ => matches!(part, Part::Dict(_)),
        });
        if !right.is(Flags::NUMERIC | Flags::STR) {
            self.heap.change_unknown(left, right);
        }
        if changed.is_never() {
            return self.binary(operator, left, right, place);
        }
        let adds = matches!(operator, Binary::Add | Binary::BitOr | Binary::BitXor);
        let items = if adds { self.heap.iterate(right) } else { Shape::never() };
        self.add_items(&changed, &items);
        for id in changed.dicts() {
            let record = self.entries(right);
            self.update_dict(id, record);
        }
        let others = left.filtered(Flags::EMPTY, |part| changed.parts().all(|own| own != part));
        self.combine(operator, &others, right, place).or(changed)
    }

    fn binary(
        &mut self,
        operator: Binary,
        left: &Shape<'m>,
        right: &Shape<'m>,
        place: Place,
    ) -> Shape<'m> {
        let result = self.combine(operator, left, right, place);
        if !result.is_never() || !left.is_known() || !right.is_known() {
            return result;
        }
        self.mismatch(place.span, |this| {
            let advice = advice(operator, left, right);
            let left = this.heap.describe_kind(left);
            let right = this.heap.describe_kind(right);
            format!("`{}` does not apply to {left} and {right}{advice}", operator.symbol())
        })
    }

    /// What the operator gives for each pair of values that it applies to.
    pub(super) fn combine(
        &mut self,
        operator: Binary,
        left: &Shape<'m>,
        right: &Shape<'m>,
        place: Place,
    ) -> Shape<'m> {
        let mut result = Shape::from(scalar_result(operator, left.scalars(), right.scalars()));
        result.add_flags((left.flags | right.flags).only(Flags::UNKNOWN));
        if operator == Binary::Modulo {
            result.add_flags(left.scalars().only(Flags::STR | Flags::BYTES));
        }
        for (own, other) in [(left, right), (right, left)] {
            for part in own.parts() {
                match part {
                    Part::Sequence(id) => {
                        let class = self.heap.class_of(id);
                        if let Some(class) = sequence_result(operator, class, other) {
                            let items = self.heap.items(id);
                            result.join(&self.heap.sequence(place.site, class, &items));
                            if other.is_any() {
                                self.heap.sequence(place.site, class, &Shape::any());
                            }
                        }
                    }
                    Part::Instance(class) => {
                        result.join(&object_result(operator, class.name, other));
                    }
                    _ if part.is_callable() => {
                        result.add_flags(Flags::ANY);
                    }
                    _ => {}
                }
            }
        }
        result.or(self.dict_result(operator, left, right, place))
    }

    fn dict_result(
        &mut self,
        operator: Binary,
        left: &Shape<'m>,
        right: &Shape<'m>,
        place: Place,
    ) -> Shape<'m> {
        let Some(first) = left.dicts().chain(right.dicts()).next() else { return Shape::never() };
        let may_be_dict = |shape: &Shape<'m>| !shape.is_known() || shape.dicts().next().is_some();
        let class = self.heap.dict_class(first);
        let applies = operator == Binary::BitOr || class == DictClass::Counter;
        if !applies || !may_be_dict(left) || !may_be_dict(right) {
            // A view of keys or a set can be combined with a dict's keys.
            let has_view = left
                .sequences()
                .chain(right.sequences())
                .any(|id| self.heap.class_of(id) == SequenceClass::Other);
            return if has_view { Shape::any() } else { Shape::never() };
        }
        let mut record: Record<'m> = self.copy_contents(left);
        record.overwrite(self.copy_contents(right));
        self.new_dict(place.site, class.of_copy(), record)
    }
}

/// In a row builtin an operator may give `None`.
pub(super) fn pass_on(shape: Shape<'_>, nulls: Nulls) -> Shape<'_> {
    if nulls == Nulls::PassOn { shape.or(Flags::NONE) } else { shape }
}

fn scalar_result(operator: Binary, left: Flags, right: Flags) -> Flags {
    let text = Flags::STR | Flags::BYTES;
    let mut result = Flags::EMPTY;
    if left.meets(Flags::NUMERIC) && right.meets(Flags::NUMERIC) {
        result = match operator {
            Binary::Divide | Binary::Power => Flags::NUMBER,
            Binary::BitAnd | Binary::BitOr | Binary::BitXor => Flags::INT | Flags::BOOL,
            _ => Flags::INT | (left | right).only(Flags::FLOAT),
        };
    }
    match operator {
        Binary::Add => result | left.only(right).only(text),
        Binary::Multiply if (left | right).meets(Flags::NUMERIC) => {
            result | (left | right).only(text)
        }
        _ => result,
    }
}

/// The class of what a sequence and `other` give, if the operator can apply.
fn sequence_result(
    operator: Binary,
    own: SequenceClass,
    other: &Shape<'_>,
) -> Option<SequenceClass> {
    let may_be_sequence = !other.is_known() || other.sequences().next().is_some();
    let is_set_operator =
        matches!(operator, Binary::Subtract | Binary::BitAnd | Binary::BitOr | Binary::BitXor);
    match own {
        SequenceClass::Set | SequenceClass::Other if is_set_operator => Some(own),
        _ if operator == Binary::Add && may_be_sequence => Some(own),
        _ if operator == Binary::Multiply && other.has(Flags::NUMERIC | Flags::ANY) => Some(own),
        _ => None,
    }
}

/// What an object of the library's gives with `other`, on either side.
fn object_result<'m>(operator: Binary, class: &str, other: &Shape<'m>) -> Shape<'m> {
    let other = other.single().and_then(Part::instance_of).map(|class| class.name);
    match (class, operator, other) {
        ("datetime" | "date", Binary::Subtract, Some("datetime" | "date")) => instance("timedelta"),
        ("datetime" | "date", Binary::Add | Binary::Subtract, Some("timedelta")) => instance(class),
        ("timedelta", Binary::Add | Binary::Subtract, Some(other)) => instance(other),
        ("timedelta", Binary::Multiply, _) => instance(class),
        // `%` may be formatting a string.
        ("Decimal", ..) if operator != Binary::Modulo => instance(class),
        _ => Shape::any(),
    }
}

fn advice(operator: Binary, left: &Shape<'_>, right: &Shape<'_>) -> &'static str {
    let either = |test: fn(&Shape<'_>) -> bool| test(left) || test(right);
    let has_list = either(|side| side.sequences().next().is_some());
    match operator {
        Binary::Add if has_list => "; to add one item write xs + [x]",
        Binary::Add if either(|side| side.dicts().next().is_some()) => "; write {**a, **b}",
        Binary::Subtract | Binary::BitAnd | Binary::BitOr if has_list => "; write set(xs) for each",
        _ if either(|side| side.is(Flags::STR)) => "; convert one side with float(x) or str(x)",
        _ => "",
    }
}
