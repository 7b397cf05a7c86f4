//! Comparisons: their outcome where the types settle it, and those that must be mistakes.

use super::Checker;
use super::findings::Fault;
use super::operators::pass_on;
use super::shape::{Flags, Part, Shape};
use crate::diagnostic::Code;
use crate::ir::{Expr, ExprKind};
use crate::operator::{Comparison, Nulls};
use crate::source::Span;
use crate::wording::did_you_mean;

/// What surrounds a comparison. It tells a mistake from a test that is merely careful.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct TestContext {
    /// It decides which items a comprehension keeps.
    pub(super) is_filter: bool,
    /// It is an operand of `or`.
    pub(super) has_alternative: bool,
    /// The outermost `and` or `or` around it.
    pub(super) chain: Option<Span>,
}

impl TestContext {
    pub(super) const FILTER: Self = Self { is_filter: true, has_alternative: false, chain: None };
}

impl<'m> Checker<'m> {
    pub(super) fn compare_run(
        &mut self,
        first: &'m Expr,
        rest: &'m [(Comparison, Expr)],
        nulls: Nulls,
    ) -> Shape<'m> {
        let context = std::mem::take(&mut self.test);
        let mut left = self.expression(first);
        let mut left_span = first.span;
        let mut outcome = Shape::never();
        for (comparison, operand) in rest {
            let right = self.compared(*comparison, operand);
            let outer = std::mem::replace(&mut self.test, context);
            outcome = self.compare(*comparison, &left, &right, left_span.to(operand.span));
            self.test = outer;
            left = right;
            left_span = operand.span;
        }
        self.test = context;
        if rest.len() > 1 {
            outcome = Flags::BOOL.into();
        }
        pass_on(outcome, nulls)
    }

    /// The right operand. `key in row.keys()` asks what `key in row` does.
    fn compared(&mut self, comparison: Comparison, operand: &'m Expr) -> Shape<'m> {
        match (&operand.kind, comparison) {
            (ExprKind::Method(call), Comparison::In | Comparison::NotIn)
                if call.name.text == "keys" && call.arguments.is_empty() =>
            {
                self.expression(&call.receiver).or(Flags::ANY)
            }
            _ => self.expression(operand),
        }
    }

    fn compare(
        &mut self,
        comparison: Comparison,
        left: &Shape<'m>,
        right: &Shape<'m>,
        span: Span,
    ) -> Shape<'m> {
        let is_positive =
            !matches!(comparison, Comparison::NotEqual | Comparison::NotIn | Comparison::IsNot);
        let settled = match comparison {
            Comparison::Is | Comparison::IsNot => are_equal(left, right),
            Comparison::Equal | Comparison::NotEqual => {
                self.require_comparable(left, right, is_positive, span);
                self.require_comparable(right, left, is_positive, span);
                are_equal(left, right)
            }
            Comparison::In | Comparison::NotIn => self.contains(right, left, is_positive, span),
            _ => self.order(comparison, left, right, span),
        };
        match settled {
            Some(holds) => Shape::outcome(holds == is_positive, holds != is_positive),
            None => Flags::BOOL.into(),
        }
    }

    fn contains(
        &mut self,
        container: &Shape<'m>,
        item: &Shape<'m>,
        is_positive: bool,
        span: Span,
    ) -> Option<bool> {
        self.probe(container, item);
        if container.is(Flags::NUMERIC) {
            self.mismatch(span, |this| {
                let shown = this.heap.describe_kind(container);
                format!("`in` needs a list, a string or a dict, not {shown}")
            });
        } else if container.is(Flags::STR) && item.is(Flags::NUMERIC) {
            self.mismatch(span, |this| {
                let shown = this.heap.describe_kind(item);
                format!("only a string can be in a string, not {shown}; write str(x)")
            });
        }
        let Some(Part::Sequence(id)) = container.single() else { return None };
        let Some(positions) = self.heap.positions(id) else {
            let items = self.heap.items(id);
            return (!item.has(Flags::NONE) && are_unlike(item, &items)).then_some(false);
        };
        // One possible choice is enough: models list several spellings to be safe.
        let choices: Shape<'m> = positions.into_iter().collect();
        self.require_comparable(item, &choices, is_positive, span);
        are_equal(item, &choices)
    }

    fn order(
        &mut self,
        comparison: Comparison,
        left: &Shape<'m>,
        right: &Shape<'m>,
        span: Span,
    ) -> Option<bool> {
        if let (Some(Part::Integer(a)), Some(Part::Integer(b))) = (left.single(), right.single()) {
            return Some(match comparison {
                Comparison::Less => a < b,
                Comparison::LessOrEqual => a <= b,
                Comparison::Greater => a > b,
                _ => a >= b,
            });
        }
        if are_unlike(left, right) {
            self.mismatch(span, |this| {
                let advice = match left.sequences().chain(right.sequences()).next() {
                    Some(_) => "write len(xs), or test each item",
                    None => "convert one side with float(x) or str(x)",
                };
                let left = this.heap.describe_kind(left);
                format!("cannot order {left} against {}; {advice}", this.heap.describe_kind(right))
            });
        }
        None
    }

    /// Reports a tool's data being compared with constants that it never equals. That is legal, so
    /// it is reported only where it cannot be a precaution.
    pub(super) fn require_comparable(
        &mut self,
        data: &Shape<'m>,
        constants: &Shape<'m>,
        is_positive: bool,
        span: Span,
    ) {
        let is_constant =
            constants.is_spelled_out() || matches!(constants.single(), Some(Part::Integer(_)));
        if !data.flags.meets(Flags::DATA)
            || !is_constant
            || are_equal(data, constants) != Some(false)
        {
            return;
        }
        let members = || {
            data.parts()
                .filter_map(|part| if let Part::Member(text) = part { Some(text) } else { None })
        };
        let chain = self.test.chain.map_or("", |chain| self.source.snippet(chain));
        let is_spelled_too = |member: &str| chain.split(['"', '\'']).any(|piece| piece == member);
        let is_slip = constants.texts().any(|text| {
            members().any(|member| is_misspelling(text, member) && !is_spelled_too(member))
        });
        let keeps_nothing = self.test.is_filter && is_positive;
        let is_alone = !self.test.has_alternative;
        if !is_slip && !(is_alone && (keeps_nothing || are_unlike(data, constants))) {
            return;
        }
        self.report(Fault::Slip, Code::TypeMismatch, span, |this| {
            let advice = match constants.texts().next() {
                Some(text) if text.starts_with(['<', '>', '=', '!']) => {
                    "; write a test, as in filter(xs, _.field > 1)".to_owned()
                }
                _ if data.sequences().next().is_some() => "; for membership write x in xs".into(),
                Some(text) => did_you_mean(text, members()),
                None => String::new(),
            };
            let data = this.heap.describe(data);
            format!("{data} can never equal {}{advice}", this.heap.describe(constants))
        });
    }
}

/// Whether `text` is `member` but for its case or a letter or two. `unpaid` is not `paid`.
fn is_misspelling(text: &str, member: &str) -> bool {
    const LONGEST: usize = 80;
    let text = text.to_lowercase();
    let member = member.to_lowercase();
    let tolerance = (text.len() / 3).min(2);
    text.len().max(member.len()) <= LONGEST
        && text.chars().next() == member.chars().next()
        && strsim::osa_distance(&text, &member) <= tolerance
}

/// Whether one is always a number, a string, a sequence or a dict, and the other never that.
pub(super) fn are_unlike(a: &Shape<'_>, b: &Shape<'_>) -> bool {
    let kinds = |shape: &Shape<'_>| {
        [
            shape.has(Flags::NUMERIC),
            shape.has(Flags::STR | Flags::BYTES),
            shape.sequences().next().is_some(),
            shape.dicts().next().is_some(),
        ]
    };
    let is_plain = |shape: &Shape<'_>| {
        shape.is_known() && !shape.parts().any(|p| p.is_callable() || p.instance_of().is_some())
    };
    is_plain(a) && is_plain(b) && kinds(a).into_iter().zip(kinds(b)).all(|(a, b)| !(a && b))
}

/// Whether the two are equal, if the types settle that.
fn are_equal(a: &Shape<'_>, b: &Shape<'_>) -> Option<bool> {
    if a.is_any() || b.is_any() || a.is_never() || b.is_never() {
        return None;
    }
    let is_none = |shape: &Shape<'_>| !shape.is_known();
    if a.has(Flags::NONE) && b.has(Flags::NONE) {
        return (is_none(a) && is_none(b)).then_some(true);
    }
    if is_none(a) || is_none(b) || are_unlike(a, b) {
        return Some(false);
    }
    let is_listed = |shape: &Shape<'_>| {
        shape.flags.only(Flags::VALUES).without(Flags::NONE) == Flags::EMPTY
            && shape.parts().all(|part| {
                part.as_text().is_some() || matches!(part, Part::Integer(_) | Part::Class(_))
            })
    };
    if !is_listed(a) || !is_listed(b) {
        return None;
    }
    let is_same =
        |a: Part<'_>, b: Part<'_>| a == b || (a.as_text().is_some() && a.as_text() == b.as_text());
    if !a.parts().any(|a| b.parts().any(|b| is_same(a, b))) {
        return Some(false);
    }
    (a.single().is_some() && b.single().is_some()).then_some(true)
}
