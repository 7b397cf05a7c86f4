//! Expressions, targets and parameters.

use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::{NOWHERE, field, named, variable};
use crate::operator::{Binary, Comparison, Conversion, Unary};
use crate::syntax::ast::{
    Argument, Bounds, Clause, Comprehension, Element, Entry, Expr, ExprKind, Label, Lambda, Output,
    Parameter, ParameterKind, Piece, Suffix, SuffixKind, Target, TargetKind,
};

pub(super) type Values = BoxedStrategy<Expr>;

/// The operators of each precedence, apart from `**`.
pub(super) const RUNS: [&[Binary]; 6] = [
    &[Binary::BitOr],
    &[Binary::BitXor],
    &[Binary::BitAnd],
    &[Binary::ShiftLeft, Binary::ShiftRight],
    &[Binary::Add, Binary::Subtract],
    &[Binary::Multiply, Binary::Divide, Binary::FloorDivide, Binary::Modulo],
];

pub(super) fn expr(kind: ExprKind) -> Expr {
    Expr::new(NOWHERE, kind)
}

pub(super) fn literal() -> Values {
    let literal = prop_oneof![
        select(vec![ExprKind::None, ExprKind::Bool(true), ExprKind::Bool(false)]),
        (0..=i64::MAX).prop_map(ExprKind::Int),
        (1_u128 << 63..).prop_map(|big| ExprKind::Big(Box::new(BigInt::from(big)))),
        (proptest::num::f64::POSITIVE | proptest::num::f64::NORMAL).prop_map(ExprKind::Float),
        "[a\"'\\\\{}#:\n\t\u{1}é😀]{0,5}".prop_map(|text| ExprKind::Text(text.into())),
        vec(any::<u8>(), 0..3).prop_map(|bytes| ExprKind::Bytes(bytes.into())),
    ];
    literal.prop_map(expr).boxed()
}

pub(super) fn expression() -> Values {
    let leaf = prop_oneof![
        6 => literal(),
        6 => variable().prop_map(|name| expr(ExprKind::Name(name.text))),
        1 => Just(expr(ExprKind::Ellipsis)),
    ];
    let node = |inner: Values| {
        prop_oneof![5 => operators(&inner), 5 => brackets(&inner), 1 => template(&inner)]
            .prop_map(expr)
    };
    leaf.prop_recursive(3, 24, 3, node).boxed()
}

fn template(inner: &Values) -> BoxedStrategy<ExprKind> {
    let conversion = option::of(select(vec![Conversion::Str, Conversion::Repr, Conversion::Ascii]));
    let width =
        inner.clone().prop_map(|value| Piece::Field { value, conversion: None, spec: vec![] });
    let spec = prop_oneof![
        Just(vec![]),
        "[>.0-9f]{1,3}".prop_map(|text| vec![Piece::Text(text)]),
        width.prop_map(|width| vec![Piece::Text(">".to_owned()), width]),
    ];
    let field = (inner.clone(), conversion, spec)
        .prop_map(|(value, conversion, spec)| Piece::Field { value, conversion, spec });
    vec(("[a {}\"'\\\\\n]{1,3}".prop_map(Piece::Text), field), 1..3)
        .prop_map(|pairs| {
            ExprKind::Template(pairs.into_iter().flat_map(<[Piece; 2]>::from).collect())
        })
        .boxed()
}

fn operators(inner: &Values) -> BoxedStrategy<ExprKind> {
    use Comparison::*;
    let boxed = || inner.clone().prop_map(Box::new);
    let operands = inner.clone();
    let run =
        select(&RUNS[..]).prop_flat_map(move |run| vec((select(run), operands.clone()), 1..3));
    let comparisons =
        vec![Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, In, NotIn, Is, IsNot];
    let signs = select(vec![Unary::Negate, Unary::Plus, Unary::Invert, Unary::Not]);
    prop_oneof![
        6 => (boxed(), run).prop_map(|(first, rest)| ExprKind::Binary(first, rest)),
        2 => (boxed(), inner.clone())
            .prop_map(|(base, power)| ExprKind::Binary(base, vec![(Binary::Power, power)])),
        2 => (boxed(), vec((select(comparisons), inner.clone()), 1..3))
            .prop_map(|(first, rest)| ExprKind::Compare(first, rest)),
        3 => (signs, boxed()).prop_map(|(sign, operand)| ExprKind::Unary(sign, operand)),
        1 => vec(inner.clone(), 2..4).prop_map(ExprKind::And),
        1 => vec(inner.clone(), 2..4).prop_map(ExprKind::Or),
        1 => (boxed(), boxed(), boxed())
            .prop_map(|(test, then, otherwise)| ExprKind::Conditional { test, then, otherwise }),
        1 => (variable(), boxed()).prop_map(|(name, value)| ExprKind::Assign(name.into(), value)),
        1 => boxed().prop_map(ExprKind::Await),
        1 => option::of(boxed()).prop_map(ExprKind::Yield),
        1 => boxed().prop_map(ExprKind::YieldFrom),
        1 => (parameters(inner), inner.clone())
            .prop_map(|(parameters, body)| ExprKind::Lambda(Box::new(Lambda { parameters, body }))),
    ]
    .boxed()
}

fn brackets(inner: &Values) -> BoxedStrategy<ExprKind> {
    let value = || inner.clone();
    let element = || prop_oneof![value().prop_map(Element::One), value().prop_map(Element::Spread)];
    let entry = prop_oneof![
        (value(), value()).prop_map(|(key, item)| Entry::Pair(key, item)),
        value().prop_map(Entry::Spread)
    ];
    let output = prop_oneof![
        value().prop_map(Output::List),
        value().prop_map(Output::Generator),
        value().prop_map(Output::Set),
        (value(), value()).prop_map(|(key, value)| Output::Dict { key, value }),
    ];
    let clause = (target(inner), value(), vec(value(), 0..2))
        .prop_map(|(target, source, conditions)| Clause { target, source, conditions });
    let label = prop_oneof![
        select(vec![Label::Positional, Label::Spread, Label::SpreadKeywords]),
        field().prop_map(Label::Keyword),
    ];
    let argument = (label, value()).prop_map(|(label, value)| Argument { label, value });
    let suffix = prop_oneof![
        field().prop_map(|name| SuffixKind::Field(name.text)),
        value().prop_map(SuffixKind::Index),
        bounds(inner).prop_map(SuffixKind::Slice),
        vec(argument, 0..3).prop_map(SuffixKind::Call),
    ];
    prop_oneof![
        1 => vec(element(), 0..3).prop_map(ExprKind::List),
        1 => vec(element(), 0..3).prop_map(ExprKind::Tuple),
        1 => vec(element(), 1..3).prop_map(ExprKind::Set),
        1 => vec(entry, 0..3).prop_map(ExprKind::Dict),
        2 => (output, vec(clause, 1..3)).prop_map(|(output, clauses)| {
            ExprKind::Comprehension(Box::new(Comprehension { output, clauses }))
        }),
        3 => (value(), vec(suffix.prop_map(|kind| Suffix { span: NOWHERE, kind }), 1..3))
            .prop_map(|(base, suffixes)| ExprKind::Postfix(Box::new(base), suffixes)),
    ]
    .boxed()
}

fn bounds(inner: &Values) -> BoxedStrategy<Box<Bounds>> {
    let bound = || option::of(inner.clone());
    (bound(), bound(), bound())
        .prop_filter("a tuple there reads as a second dimension", |(start, ..)| {
            !matches!(start, Some(Expr { kind: ExprKind::Tuple(_), .. }))
        })
        .prop_map(|(start, stop, step)| Box::new(Bounds { start, stop, step }))
        .boxed()
}

/// A target that unpacks nothing.
pub(super) fn place(inner: &Values) -> BoxedStrategy<Target> {
    let base = || inner.clone().prop_map(Box::new);
    let kind = prop_oneof![
        5 => variable().prop_map(|name| TargetKind::Name(name.text)),
        1 => (base(), field()).prop_map(|(base, name)| TargetKind::Field { base, name }),
        1 => (base(), base()).prop_map(|(base, index)| TargetKind::Item { base, index }),
        1 => (base(), bounds(inner)).prop_map(|(base, bounds)| TargetKind::Slice { base, bounds }),
    ];
    kind.prop_map(|kind| Target { span: NOWHERE, kind }).boxed()
}

pub(super) fn target(inner: &Values) -> BoxedStrategy<Target> {
    let unpack = |part| {
        (vec(part, 0..3), 0..5_usize).prop_map(|(parts, position)| {
            let starred = (position < parts.len()).then_some(position);
            Target { span: NOWHERE, kind: TargetKind::Unpack { parts, starred } }
        })
    };
    place(inner).prop_recursive(2, 4, 2, unpack).boxed()
}

pub(super) fn parameters(inner: &Values) -> BoxedStrategy<Vec<Parameter>> {
    use ParameterKind::*;
    // Each with its name, and whether it has a default.
    let in_order = vec![
        (PositionalOnly, "a", false),
        (Ordinary, "b", false),
        (Ordinary, "c", true),
        (Rest, "d", false),
        (KeywordOnly, "e", true),
        (KeywordOnly, "f", false),
        (Keywords, "g", false),
    ];
    (subsequence(in_order, 0..5), inner.clone())
        .prop_map(|(chosen, default)| {
            let parameter = |(kind, name, has_default): (_, _, bool)| Parameter {
                name: named(name),
                kind,
                default: has_default.then(|| default.clone()),
            };
            chosen.into_iter().map(parameter).collect()
        })
        .boxed()
}
