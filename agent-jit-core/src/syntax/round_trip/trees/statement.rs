//! Statements and patterns.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::expression::{RUNS, Values, expr, expression, literal, parameters, place, target};
use super::{NOWHERE, field, named, variable};
use crate::syntax::ast::{
    Alias, Case, Def, ExprKind, For, Handler, Pattern, PatternKind, Statement, StatementKind, Try,
    WithItem,
};

pub(crate) fn program() -> impl Strategy<Value = Vec<Statement>> {
    let statement = |kind| Statement { span: NOWHERE, kind };
    let values = expression();
    let any = simple(&values)
        .prop_map(statement)
        .prop_recursive(2, 8, 2, move |inner| compound(&values, &inner).prop_map(statement));
    vec(any, 1..3)
}

fn simple(values: &Values) -> BoxedStrategy<StatementKind> {
    let value = || values.clone();
    let aliases = |name: &'static str| {
        let alias = move |rename| Alias { name: named(name), rename };
        vec(option::of(variable()).prop_map(alias), 1..3)
    };
    let module = select(vec!["a", "a.b", ".", "...a"]).prop_map(named);
    prop_oneof![
        4 => (vec(target(values), 1..3), value())
            .prop_map(|(targets, value)| StatementKind::Assign { targets: targets.into(), value }),
        2 => (place(values).prop_map(Box::new), select(RUNS.concat()), value())
            .prop_map(|(target, operator, value)| StatementKind::Update { target, operator, value }),
        1 => place(values).prop_map(StatementKind::Declare),
        1 => vec(place(values), 1..3).prop_map(StatementKind::Delete),
        3 => value().prop_map(StatementKind::Expr),
        1 => option::of(value()).prop_map(StatementKind::Return),
        1 => (option::of(value()), option::of(value().prop_map(Box::new))).prop_map(
            |(exception, cause)| StatementKind::Raise {
                cause: cause.filter(|_| exception.is_some()),
                exception,
            }
        ),
        1 => (value(), option::of(value().prop_map(Box::new)))
            .prop_map(|(test, message)| StatementKind::Assert { test, message }),
        1 => select(vec![StatementKind::Break, StatementKind::Continue, StatementKind::Pass]),
        1 => vec(variable(), 1..3).prop_map(StatementKind::Global),
        1 => vec(variable(), 1..3).prop_map(StatementKind::Nonlocal),
        1 => aliases("a.b").prop_map(StatementKind::Import),
        1 => (module, aliases("c"))
            .prop_map(|(module, names)| StatementKind::ImportFrom { module, names }),
    ]
    .boxed()
}

fn compound(values: &Values, inner: &BoxedStrategy<Statement>) -> BoxedStrategy<StatementKind> {
    let value = || values.clone();
    let body = || vec(inner.clone(), 1..3);
    let clause = || vec(inner.clone(), 0..2);
    let handler = (value(), option::of(variable()), body())
        .prop_map(|(classes, name, body)| Handler { classes: Some(classes), name, body });
    let item = (value(), option::of(target(values)))
        .prop_map(|(manager, target)| WithItem { manager, target });
    let case = (pattern(), option::of(value()), body()).prop_map(|(pattern, guard, body)| Case {
        pattern,
        guard,
        body,
    });
    prop_oneof![
        (vec((value(), body()), 1..3), clause())
            .prop_map(|(arms, otherwise)| StatementKind::If { arms, otherwise }),
        (value(), body(), clause()).prop_map(|(test, body, otherwise)| StatementKind::While {
            test,
            body,
            otherwise
        }),
        (target(values), value(), body(), clause()).prop_map(
            |(target, source, body, otherwise)| {
                StatementKind::For(Box::new(For { target, source, body, otherwise }))
            }
        ),
        (body(), vec(handler, 1..3), clause(), clause()).prop_map(
            |(body, handlers, otherwise, finally)| {
                StatementKind::Try(Box::new(Try { body, handlers, otherwise, finally }))
            }
        ),
        (vec(item, 1..3), body()).prop_map(|(items, body)| StatementKind::With { items, body }),
        (value(), vec(case, 1..3))
            .prop_map(|(subject, cases)| StatementKind::Match { subject, cases }),
        (vec(value(), 0..2), any::<bool>(), variable(), parameters(values), body()).prop_map(
            |(decorators, is_async, name, parameters, body)| {
                StatementKind::Def(Box::new(Def { decorators, is_async, name, parameters, body }))
            }
        ),
    ]
    .boxed()
}

/// A pattern that can fail, so that another may follow it.
fn pattern() -> BoxedStrategy<Pattern> {
    let pattern = |kind| Pattern { span: NOWHERE, kind };
    let node = move |inner: BoxedStrategy<Pattern>| {
        let capture = || {
            prop_oneof![Just(PatternKind::Wildcard), variable().prop_map(PatternKind::Capture)]
                .prop_map(pattern)
        };
        let part = || prop_oneof![inner.clone(), capture()];
        let kind = prop_oneof![
            vec(inner.clone(), 2..4).prop_map(PatternKind::Or),
            (inner.clone(), variable()).prop_map(|(part, name)| PatternKind::As(part.into(), name)),
            (vec(part(), 0..3), option::of(capture())).prop_map(|(mut parts, rest)| {
                let starred = rest.is_some().then_some(parts.len());
                parts.extend(rest);
                PatternKind::Sequence { parts, starred }
            }),
            (vec((literal(), part()), 0..3), option::of(variable()))
                .prop_map(|(entries, rest)| PatternKind::Mapping { entries, rest }),
            (variable(), vec(part(), 0..2), vec((field(), part()), 0..2)).prop_map(
                |(class, positional, keywords)| PatternKind::Class {
                    class: expr(ExprKind::Name(class.text)),
                    positional,
                    keywords,
                }
            ),
        ];
        kind.prop_map(pattern)
    };
    literal().prop_map(PatternKind::Value).prop_map(pattern).prop_recursive(3, 12, 2, node).boxed()
}
