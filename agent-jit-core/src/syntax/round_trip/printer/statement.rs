//! Statements, targets and patterns.

use super::{Printer, joined, optional, with_star};
use crate::syntax::ast::{
    Alias, Def, Pattern, PatternKind, Statement, StatementKind, Target, TargetKind, Try,
};

impl Printer {
    pub(super) fn block(self, statements: &[Statement], indent: &str) -> String {
        joined(statements, "", |statement| {
            self.enter(statement.span).statement(&statement.kind, indent)
        })
    }

    /// A header and its body, or nothing if the body is empty.
    fn suite(self, header: &str, body: &[Statement], indent: &str) -> String {
        if body.is_empty() {
            return String::new();
        }
        format!("{indent}{header}:\n{}", self.block(body, &format!("{indent}  ")))
    }

    fn statement(self, kind: &StatementKind, indent: &str) -> String {
        let suite = |header: String, body: &[Statement]| self.suite(&header, body, indent);
        let otherwise = |body| self.suite("else", body, indent);
        match kind {
            StatementKind::If { arms, otherwise: last } => {
                let mut text = String::new();
                for (test, body) in arms {
                    let keyword = if text.is_empty() { "if" } else { "elif" };
                    text += &suite(format!("{keyword} {}", self.value(test)), body);
                }
                text + &otherwise(last)
            }
            StatementKind::While { test, body, otherwise: last } => {
                suite(format!("while {}", self.value(test)), body) + &otherwise(last)
            }
            StatementKind::For(each) => {
                let target = self.target(&each.target);
                let header = format!("for {target} in {}", self.value(&each.source));
                suite(header, &each.body) + &otherwise(&each.otherwise)
            }
            StatementKind::With { items, body } => {
                let items = joined(items, ", ", |item| {
                    let target = optional(" as ", item.target.as_ref(), |to| self.target(to));
                    self.value(&item.manager) + &target
                });
                suite(format!("with ({items},)"), body)
            }
            StatementKind::Match { subject, cases } => {
                let cases = joined(cases, "", |case| {
                    let guard = optional(" if ", case.guard.as_ref(), |test| self.value(test));
                    let header = format!("case {}{guard}", self.pattern(&case.pattern));
                    self.suite(&header, &case.body, &format!("{indent} "))
                });
                format!("{indent}match {}:\n{cases}", self.value(subject))
            }
            StatementKind::Try(attempt) => self.try_block(attempt, indent),
            StatementKind::Def(definition) => self.definition(definition, indent),
            simple => format!("{indent}{}\n", self.simple(simple)),
        }
    }

    fn try_block(self, attempt: &Try, indent: &str) -> String {
        let handlers = joined(&attempt.handlers, "", |handler| {
            let classes = optional(" ", handler.classes.as_ref(), |classes| self.value(classes));
            let name = optional(" as ", handler.name.as_ref(), |name| self.name(name));
            self.suite(&format!("except{classes}{name}"), &handler.body, indent)
        });
        self.suite("try", &attempt.body, indent)
            + &handlers
            + &self.suite("else", &attempt.otherwise, indent)
            + &self.suite("finally", &attempt.finally, indent)
    }

    fn definition(self, definition: &Def, indent: &str) -> String {
        let Def { decorators, is_async, name, parameters, body } = definition;
        let keyword = if *is_async { "async def" } else { "def" };
        let decorators = joined(decorators, "", |next| format!("{indent}@{}\n", self.value(next)));
        let header = format!("{keyword} {}({})", self.name(name), self.parameters(parameters));
        decorators + &self.suite(&header, body, indent)
    }

    fn simple(self, kind: &StatementKind) -> String {
        let value = |expr| self.value(expr);
        let names = |names| joined(names, ", ", |name| self.name(name));
        let alias = |alias: &Alias| {
            self.name(&alias.name) + &optional(" as ", alias.rename.as_ref(), |to| self.name(to))
        };
        match kind {
            StatementKind::Expr(bare) => value(bare),
            StatementKind::Assign { targets, value: assigned } => {
                joined(targets, "", |target| self.target(target) + " = ") + &value(assigned)
            }
            StatementKind::Declare(target) => self.target(target) + ": list[int] | None",
            StatementKind::Update { target, operator, value: operand } => {
                format!("{} {}= {}", self.target(target), operator.symbol(), value(operand))
            }
            StatementKind::Delete(targets) => {
                format!("del {}", joined(targets, ", ", |target| self.target(target)))
            }
            StatementKind::Break => "break".to_owned(),
            StatementKind::Continue => "continue".to_owned(),
            StatementKind::Pass => "pass".to_owned(),
            StatementKind::Return(given) => {
                format!("return{}", optional(" ", given.as_ref(), value))
            }
            StatementKind::Raise { exception, cause } => {
                let exception = optional(" ", exception.as_ref(), value);
                format!("raise{exception}{}", optional(" from ", cause.as_deref(), value))
            }
            StatementKind::Assert { test, message } => {
                format!("assert {}{}", value(test), optional(", ", message.as_deref(), value))
            }
            StatementKind::Global(listed) => format!("global {}", names(listed)),
            StatementKind::Nonlocal(listed) => format!("nonlocal {}", names(listed)),
            StatementKind::Import(modules) => format!("import {}", joined(modules, ", ", alias)),
            StatementKind::ImportFrom { module, names } => {
                format!("from {} import {}", self.name(module), joined(names, ", ", alias))
            }
            other => panic!("{other:?} is not a simple statement"),
        }
    }

    pub(super) fn target(self, target: &Target) -> String {
        let inner = self.enter(target.span);
        match &target.kind {
            TargetKind::Name(name) => name.to_string(),
            TargetKind::Field { base, name } => {
                format!("{}.{}", inner.base(base), inner.name(name))
            }
            TargetKind::Item { base, index } => {
                format!("{}[{}]", inner.base(base), inner.value(index))
            }
            TargetKind::Slice { base, bounds } => inner.base(base) + &inner.bounds(bounds),
            TargetKind::Unpack { parts, starred } => {
                with_star(parts, *starred, |part| inner.target(part))
            }
        }
    }

    fn pattern(self, pattern: &Pattern) -> String {
        let inner = self.enter(pattern.span);
        let closed = |part: &Pattern| match part.kind {
            PatternKind::Or(_) | PatternKind::As(..) => format!("({})", inner.pattern(part)),
            _ => inner.pattern(part),
        };
        match &pattern.kind {
            PatternKind::Wildcard => "_".to_owned(),
            PatternKind::Capture(name) => inner.name(name),
            PatternKind::Value(value) => inner.value(value),
            PatternKind::Or(alternatives) => joined(alternatives, " | ", closed),
            PatternKind::As(part, name) => format!("{} as {}", closed(part), inner.name(name)),
            PatternKind::Sequence { parts, starred } => {
                with_star(parts, *starred, |part| inner.pattern(part))
            }
            PatternKind::Mapping { entries, rest } => {
                let entries = joined(entries, "", |(key, part)| {
                    format!("{}: {}, ", inner.value(key), inner.pattern(part))
                });
                format!("{{{entries}{}}}", optional("**", rest.as_ref(), |name| inner.name(name)))
            }
            PatternKind::Class { class, positional, keywords } => {
                let positional = joined(positional, "", |part| inner.pattern(part) + ", ");
                let keywords = joined(keywords, ", ", |(name, part)| {
                    format!("{}={}", inner.name(name), inner.pattern(part))
                });
                format!("{}({positional}{keywords})", inner.value(class))
            }
        }
    }
}
