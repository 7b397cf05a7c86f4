//! Random syntax trees, of every kind of node that a program without errors can have.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use smol_str::SmolStr;

use crate::ops::{Arithmetic, Comparison};
use crate::syntax::Span;
use crate::syntax::ast::{
    Argument, Clause, Comprehension, Element, Entry, Expr, ExprKind, Label, Name, Piece, Statement,
    StatementKind, Suffix, SuffixKind, Target, Yield,
};

const NOWHERE: Span = Span { start: 0, end: 0 };

pub(super) fn program() -> impl Strategy<Value = Vec<Statement>> {
    let statement = |kind| Statement { span: NOWHERE, kind };
    let simple = prop_oneof![
        4 => (target(), expression()).prop_map(|(target, value)| StatementKind::Assign(target, value)),
        2 => expression().prop_map(StatementKind::Expr),
        2 => expression().prop_map(StatementKind::Return),
        1 => select(vec![StatementKind::Break, StatementKind::Continue, StatementKind::Nothing]),
    ];
    let any = simple.prop_map(statement).prop_recursive(2, 6, 2, move |inner| {
        let body = || vec(inner.clone(), 1..3);
        prop_oneof![
            (vec((expression(), body()), 1..3), vec(inner.clone(), 0..2))
                .prop_map(|(arms, otherwise)| StatementKind::If { arms, otherwise }),
            (target(), expression(), body())
                .prop_map(|(target, source, body)| StatementKind::For { target, source, body }),
        ]
        .prop_map(statement)
    });
    vec(any, 1..3)
}

fn variable() -> impl Strategy<Value = SmolStr> {
    select(vec!["x", "_", "f", "rf", "naïve", "in_use", "not2"]).prop_map(SmolStr::new)
}

fn field() -> impl Strategy<Value = SmolStr> {
    select(vec!["id", "from", "if", "None", "e1"]).prop_map(SmolStr::new)
}

fn target() -> impl Strategy<Value = Target> {
    let name = variable().prop_map(|text| Target::Name(Name { span: NOWHERE, text }));
    name.prop_recursive(2, 4, 2, |inner| {
        vec(inner, 2..4).prop_map(|parts| Target::Tuple(NOWHERE, parts))
    })
}

fn expression() -> BoxedStrategy<Expr> {
    let expr = |kind| Expr { span: NOWHERE, kind };
    let leaf = prop_oneof![
        select(vec![ExprKind::Null, ExprKind::Bool(true), ExprKind::Bool(false)]),
        any::<u64>().prop_map(ExprKind::Int),
        (proptest::num::f64::POSITIVE | proptest::num::f64::NORMAL).prop_map(ExprKind::Float),
        "[a\"'\\\\{}#:\n\t\u{1}é😀]{0,5}".prop_map(|text| ExprKind::Text(text.into())),
        variable().prop_map(ExprKind::Name),
    ];
    let flat = leaf.prop_map(expr).boxed();
    let template = template(
        flat.clone().prop_recursive(1, 4, 2, move |inner| operators(&inner).prop_map(expr)).boxed(),
    );
    prop_oneof![5 => flat, 1 => template.prop_map(expr)]
        .prop_recursive(3, 24, 3, move |inner| {
            prop_oneof![operators(&inner), brackets(&inner)].prop_map(expr)
        })
        .boxed()
}

fn template(value: BoxedStrategy<Expr>) -> impl Strategy<Value = ExprKind> {
    let field =
        (value, any::<bool>(), option::of("[>.0-9f]{1,3}")).prop_map(|(value, repr, spec)| {
            Piece::Field { value, repr, spec: spec.map(Piece::Text).into_iter().collect() }
        });
    vec(("[a {}\"]{1,3}".prop_map(Piece::Text), field), 1..3).prop_map(|pairs| {
        ExprKind::Template(pairs.into_iter().flat_map(<[Piece; 2]>::from).collect())
    })
}

fn operators(inner: &BoxedStrategy<Expr>) -> impl Strategy<Value = ExprKind> + use<> {
    use {Arithmetic as A, Comparison as C};
    let boxed = || inner.clone().prop_map(Box::new);
    let run = |operations: Vec<A>, longest: usize| {
        (boxed(), vec((select(operations), inner.clone()), 1..=longest))
            .prop_map(|(first, rest)| ExprKind::Arithmetic(first, rest))
    };
    let comparisons = vec![
        C::Equal,
        C::NotEqual,
        C::Less,
        C::LessOrEqual,
        C::Greater,
        C::GreaterOrEqual,
        C::In,
        C::NotIn,
    ];
    prop_oneof![
        run(vec![A::Add, A::Subtract], 2),
        run(vec![A::Multiply, A::Divide, A::FloorDivide, A::Remainder], 2),
        run(vec![A::Power], 1),
        run(vec![A::Intersect], 2),
        (boxed(), vec((select(comparisons), inner.clone()), 1..3))
            .prop_map(|(first, rest)| ExprKind::Compare(first, rest)),
        boxed().prop_map(ExprKind::Negate),
        boxed().prop_map(ExprKind::Not),
        vec(inner.clone(), 2..4).prop_map(ExprKind::And),
        vec(inner.clone(), 2..4).prop_map(ExprKind::Or),
        [inner.clone(), inner.clone(), inner.clone()]
            .prop_map(|parts| ExprKind::Conditional(Box::new(parts))),
    ]
}

fn brackets(inner: &BoxedStrategy<Expr>) -> impl Strategy<Value = ExprKind> + use<> {
    let value = || inner.clone();
    let element = || prop_oneof![value().prop_map(Element::One), value().prop_map(Element::Spread)];
    let entry = prop_oneof![
        (value(), value()).prop_map(|(key, item)| Entry::Pair(key, item)),
        value().prop_map(Entry::Spread)
    ];
    let yields = prop_oneof![
        value().prop_map(Yield::Item),
        value().prop_map(Yield::Member),
        (value(), value()).prop_map(|(key, item)| Yield::Pair(key, item)),
    ];
    let clause = (target(), value(), vec(value(), 0..2))
        .prop_map(|(target, source, conditions)| Clause { target, source, conditions });
    let label = prop_oneof![
        Just(Label::Positional),
        Just(Label::Spread),
        field().prop_map(|text| Label::Keyword(Name { span: NOWHERE, text }))
    ];
    let suffix = prop_oneof![
        field().prop_map(SuffixKind::Field),
        value().prop_map(SuffixKind::Index),
        [(); 3]
            .map(|()| option::of(value()))
            .prop_map(|bounds| SuffixKind::Slice(Box::new(bounds))),
        vec((label, value()).prop_map(|(label, value)| Argument { label, value }), 0..3)
            .prop_map(SuffixKind::Call),
    ];
    prop_oneof![
        vec(element(), 0..3).prop_map(ExprKind::List),
        vec(element(), 1..3).prop_map(ExprKind::Set),
        vec(entry, 0..3).prop_map(ExprKind::Object),
        (yields, vec(clause, 1..3)).prop_map(|(yields, clauses)| ExprKind::Comprehension(
            Box::new(Comprehension { yields, clauses })
        )),
        (value(), vec(suffix.prop_map(|kind| Suffix { span: NOWHERE, kind }), 1..3))
            .prop_map(|(base, suffixes)| ExprKind::Postfix(Box::new(base), suffixes)),
        (target(), value()).prop_map(|(target, body)| ExprKind::Lambda(target, Box::new(body))),
    ]
}
