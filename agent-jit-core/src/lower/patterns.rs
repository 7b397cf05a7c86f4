//! `match`, as an `if` whose tests take the subject apart.

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use smol_str::SmolStr;

use super::scope::Holds;
use super::statements::Position;
use super::{Lowerer, build};
use crate::diagnostic::Code;
use crate::ir::{
    Constant, Entry, Expr, ExprKind, Statement, StatementKind, Target, TargetKind, VariableId,
};
use crate::operator::Comparison;
use crate::source::Span;
use crate::syntax::ast::{self, Pattern, PatternKind};

/// The classes whose one positional pattern matches the whole subject.
const SELF_MATCHING: [&str; 10] =
    ["bool", "bytes", "dict", "float", "frozenset", "int", "list", "set", "str", "tuple"];

/// Each name that a pattern captures, and where its value waits until the whole pattern matches.
type Captures = IndexMap<SmolStr, VariableId, FixedState>;

/// The tests that a subject must pass, in order.
struct Matcher<'c> {
    tests: Vec<Expr>,
    captures: &'c mut Captures,
}

impl Matcher<'_> {
    fn run(&mut self, statement: Statement) {
        let span = statement.span;
        self.tests.push(build::block(vec![statement], build::boolean(span, true)));
    }

    fn require_class(&mut self, subject: VariableId, class: Expr) {
        let span = class.span;
        let subject = build::variable(span, subject);
        self.tests.push(build::call_standard(span, "isinstance", [subject, class]));
    }
}

impl Lowerer<'_> {
    pub(super) fn match_statement(
        &mut self,
        out: &mut Vec<Statement>,
        subject: &ast::Expr,
        cases: &[ast::Case],
        position: Position,
    ) -> StatementKind {
        let value = self.expression(subject);
        let subject = self.temporary();
        out.push(build::assign(subject, value));
        let mut arms = Vec::with_capacity(cases.len());
        for case in cases {
            let span = case.pattern.span;
            let mut captures = Captures::default();
            let mut matcher = Matcher { tests: Vec::new(), captures: &mut captures };
            self.pattern(&mut matcher, &case.pattern, subject);
            for (name, waiting) in std::mem::take(matcher.captures) {
                let variable = self.assigned_variable(&name, span, Holds::Unknown);
                matcher.run(build::assign(variable, build::variable(span, waiting)));
            }
            matcher.tests.extend(case.guard.as_ref().map(|guard| self.expression(guard)));
            let test = build::all_of(span, matcher.tests);
            arms.push((test, self.block(&case.body, position)));
        }
        StatementKind::If { arms, otherwise: Vec::new() }
    }

    fn pattern(&mut self, matcher: &mut Matcher<'_>, pattern: &Pattern, subject: VariableId) {
        let span = pattern.span;
        let whole = build::variable(span, subject);
        self.nested(span, 2, |this| match &pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Capture(name) => this.capture_name(matcher, name, whole),
            PatternKind::As(inner, name) => {
                this.pattern(matcher, inner, subject);
                this.capture_name(matcher, name, whole);
            }
            PatternKind::Value(value) => {
                let value = this.expression(value);
                let comparison = match value.kind {
                    ExprKind::Constant(Constant::None | Constant::Bool(_)) => Comparison::Is,
                    _ => Comparison::Equal,
                };
                matcher.tests.push(build::compare(whole, comparison, value));
            }
            PatternKind::Or(choices) => {
                let mut tests = Vec::with_capacity(choices.len());
                for choice in choices {
                    let mut inner = Matcher { tests: Vec::new(), captures: matcher.captures };
                    this.pattern(&mut inner, choice, subject);
                    tests.push(build::all_of(choice.span, inner.tests));
                }
                matcher.tests.push(Expr::new(span, ExprKind::Or(tests)));
            }
            PatternKind::Sequence { parts, starred } => {
                this.sequence_pattern(matcher, parts, *starred, subject, span);
            }
            PatternKind::Mapping { entries, rest } => {
                this.mapping_pattern(matcher, entries, rest.as_ref(), subject, span);
            }
            PatternKind::Class { class, positional, keywords } => {
                this.class_pattern(matcher, class, positional, keywords, subject);
            }
        });
    }

    fn capture_name(&mut self, matcher: &mut Matcher<'_>, name: &ast::Name, value: Expr) {
        let entry = matcher.captures.entry(name.text.clone());
        let waiting = *entry.or_insert_with(|| self.temporary());
        matcher.run(build::assign(waiting, value));
    }

    fn part_pattern(&mut self, matcher: &mut Matcher<'_>, pattern: &Pattern, part: Expr) {
        let subject = self.temporary();
        matcher.run(build::assign(subject, part));
        self.pattern(matcher, pattern, subject);
    }

    fn sequence_pattern(
        &mut self,
        matcher: &mut Matcher<'_>,
        parts: &[Pattern],
        starred: Option<usize>,
        subject: VariableId,
        span: Span,
    ) {
        let classes = ["list", "tuple", "range", "collections.deque"];
        let classes = classes.map(|class| build::standard(span, class));
        matcher.require_class(subject, build::tuple(span, classes));

        let length = build::call_standard(span, "len", [build::variable(span, subject)]);
        let least = build::integer(span, (parts.len() - usize::from(starred.is_some())) as i64);
        let comparison =
            if starred.is_some() { Comparison::GreaterOrEqual } else { Comparison::Equal };
        matcher.tests.push(build::compare(length, comparison, least));

        let items: Vec<_> = parts.iter().map(|_| self.temporary()).collect();
        let targets = items.iter().map(|item| build::target(span, *item)).collect();
        let targets =
            [Target { span, kind: TargetKind::Unpack { parts: targets, starred } }].into();
        let value = build::variable(span, subject);
        matcher.run(build::statement(span, StatementKind::Assign { targets, value }));
        for (part, item) in parts.iter().zip(items) {
            self.pattern(matcher, part, item);
        }
    }

    fn mapping_pattern(
        &mut self,
        matcher: &mut Matcher<'_>,
        entries: &[(ast::Expr, Pattern)],
        rest: Option<&ast::Name>,
        subject: VariableId,
        span: Span,
    ) {
        let whole = || build::variable(span, subject);
        matcher.require_class(subject, build::standard(span, "dict"));
        for (key, pattern) in entries {
            matcher.tests.push(build::compare(self.expression(key), Comparison::In, whole()));
            let part = build::index(whole(), self.expression(key));
            self.part_pattern(matcher, pattern, part);
        }
        let Some(rest) = rest else { return };
        let others = self.temporary();
        let copy = Expr::new(span, ExprKind::Dict(vec![Entry::Spread(whole())]));
        matcher.run(build::assign(others, copy));
        for (key, _) in entries {
            let base = Box::new(build::variable(span, others));
            let kind = TargetKind::Item { base, index: Box::new(self.expression(key)) };
            matcher.run(build::statement(span, StatementKind::Delete(Target { span, kind })));
        }
        self.capture_name(matcher, rest, build::variable(span, others));
    }

    fn class_pattern(
        &mut self,
        matcher: &mut Matcher<'_>,
        class: &ast::Expr,
        positional: &[Pattern],
        keywords: &[(ast::Name, Pattern)],
        subject: VariableId,
    ) {
        let lowered = self.expression(class);
        matcher.require_class(subject, lowered);
        let is_self_matching =
            super::visit::as_name(class).is_some_and(|name| SELF_MATCHING.contains(&name));
        match positional {
            [] => {}
            [whole] if is_self_matching => self.pattern(matcher, whole, subject),
            [first, ..] => {
                let message = "name the attributes to match, as in date(year=y)";
                self.report(Code::Unsupported, first.span, message);
            }
        }
        for (name, pattern) in keywords {
            let whole = build::variable(name.span, subject);
            let part = self.attribute(whole, &name.text, name.span);
            self.part_pattern(matcher, pattern, part);
        }
    }
}
