//! The row builtins that cut, sort, group and join lists.

use smol_str::SmolStr;

use super::arguments::Bound;
use super::loops::rows_of;
use crate::diagnostic::Code;
use crate::ir::{Argument, Bounds, Constant, Element, Expr, ExprKind, Name, ParameterKind};
use crate::library::rows;
use crate::lower::functions::Contents;
use crate::lower::{Lowerer, build, visit};
use crate::source::Span;
use crate::syntax::ast::{self, Label, SuffixKind};
use crate::value::Builtin;

impl Lowerer<'_> {
    fn rows_argument(&mut self, bound: &Bound<'_>, given: Option<&ast::Expr>) -> Expr {
        rows_of(self.list_argument(given, bound.span), bound.name(), Vec::new())
    }

    /// An integer argument. A constant below `least` is reported.
    fn count_argument(&mut self, bound: &Bound<'_>, least: i64, advice: &str) -> Expr {
        let Some(count) = bound.get(1) else { return build::invalid(bound.span) };
        let count = self.expression(count);
        match count.kind {
            ExprKind::Constant(Constant::Int(given)) if given >= least => count,
            ExprKind::Constant(_) => {
                let message = format!("this must be an integer of at least {least}{advice}");
                self.report(Code::InvalidArgument, count.span, message)
            }
            _ => count,
        }
    }

    /// `builtin(rows, keys, more)`, where `keys` has the key of each row.
    fn keyed_call(
        &mut self,
        builtin: &'static Builtin,
        bound: &Bound<'_>,
        more: impl FnOnce(&mut Self) -> Option<Expr>,
    ) -> Expr {
        let span = bound.span;
        let source = self.list_argument(bound.get(0), span);
        let held = self.temporary();
        let rows = build::variable(source.span, held);
        let mut keys = build::variable(source.span, held);
        let mut expected = Vec::new();
        if let Some(key) = key_argument(bound) {
            let mut each = self.each(key.span, |this| this.key(key));
            expected = std::mem::take(&mut each.expected);
            keys = each.over(keys, key.span);
        }
        let setup = vec![build::assign(held, rows_of(source, bound.name(), expected))];
        let arguments = [rows, keys].into_iter().chain(more(self));
        build::block(setup, build::call_builtin(span, builtin, arguments))
    }

    /// Our key, as the function that Python's builtins take.
    fn key_function(&mut self, key: &ast::Expr) -> Expr {
        self.closure(SmolStr::new_static("<key>"), key.span, &[], |this| {
            let parameter =
                this.hidden_parameter(SmolStr::default(), ParameterKind::PositionalOnly);
            let (value, item) = this.with_item(parameter.variable, |this| this.key(key));
            let mut body = Vec::new();
            for clause in item.clauses {
                if let crate::ir::Clause::Let { target, value } = clause {
                    let kind = crate::ir::StatementKind::Assign { targets: [target].into(), value };
                    body.push(build::statement(key.span, kind));
                }
            }
            body.push(build::return_value(value));
            Contents { parameters: vec![parameter], body }
        })
    }

    /// Python's builtin of the same name, with our key and the third parameter as `last_keyword`.
    fn python_call_with_key(&mut self, bound: &Bound<'_>, last_keyword: &'static str) -> Expr {
        let span = bound.span;
        let mut arguments = Vec::new();
        for given in bound.all(0) {
            let value = self.consumed(&given.value);
            arguments.push(match given.label {
                Label::Spread => Argument::Spread(value),
                _ => Argument::Positional(value),
            });
        }
        let keyword = |text, value: Expr| {
            Argument::Keyword(Name { span: value.span, text: SmolStr::new_static(text) }, value)
        };
        arguments.extend(key_argument(bound).map(|key| keyword("key", self.key_function(key))));
        arguments.extend(bound.get(2).map(|last| keyword(last_keyword, self.expression(last))));
        let callee = Box::new(build::standard(span, bound.name()));
        Expr::new(span, ExprKind::Call { callee, arguments })
    }
}

fn key_argument<'e>(bound: &Bound<'e>) -> Option<&'e ast::Expr> {
    let is_none = |key: &ast::Expr| {
        matches!(key.kind, ast::ExprKind::None) || visit::as_name(key) == Some("null")
    };
    bound.get(1).filter(|key| !is_none(key))
}

pub(super) fn take(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let rows = lowerer.rows_argument(bound, bound.get(0));
    let mut count = lowerer.count_argument(bound, 0, "; for the last items write xs[-3:]");
    if !matches!(count.kind, ExprKind::Constant(_)) {
        count = build::call_builtin(count.span, &rows::COUNT, [count]);
    }
    let bounds = Box::new(Bounds { start: None, stop: Some(count), step: None });
    lowerer.slice(rows, bounds, bound.span)
}

/// The arguments of `expr`, if it calls `builtin`.
fn arguments_of<'e>(expr: &'e Expr, builtin: &'static Builtin) -> Option<&'e [Argument]> {
    match &expr.kind {
        ExprKind::Call { callee, arguments } => match callee.kind {
            ExprKind::Builtin(called) if std::ptr::eq(called, builtin) => Some(arguments),
            _ => None,
        },
        _ => None,
    }
}

/// A second use of the `n` in `take(xs, n)` or `xs[:n]`, if it is a constant or a variable.
pub(in crate::lower) fn repeat_count(count: &Expr) -> Option<Expr> {
    match arguments_of(count, &rows::COUNT) {
        Some([Argument::Positional(inner)]) => build::repeat(inner),
        _ => build::repeat(count),
    }
}

/// Whether `expr` is a call of `sort`.
pub(super) fn is_sorted(expr: &Expr) -> bool {
    let ExprKind::Block { value, .. } = &expr.kind else { return false };
    arguments_of(value, &rows::SORT).is_some()
}

/// Tells a call of `sort` that only its first `count` items are used.
pub(in crate::lower) fn sort_only_first(sorted: &mut Expr, count: &Expr) {
    if is_sorted(sorted)
        && let ExprKind::Block { value, .. } = &mut sorted.kind
        && let ExprKind::Call { arguments, .. } = &mut value.kind
    {
        arguments.extend(repeat_count(count).map(Argument::Positional));
    }
}

pub(super) fn sort(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    lowerer.keyed_call(&rows::SORT, bound, |this| {
        let descending = bound.get(2).map(|flag| this.expression(flag));
        descending.or_else(|| Some(build::boolean(bound.span, false)))
    })
}

pub(super) fn unique(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    lowerer.keyed_call(&rows::UNIQUE, bound, |_| None)
}

pub(super) fn group_by(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    lowerer.keyed_call(&rows::GROUP_BY, bound, |_| None)
}

pub(super) fn count_by(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    lowerer.keyed_call(&rows::COUNT_BY, bound, |_| None)
}

pub(super) fn sorted(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    lowerer.python_call_with_key(bound, "reverse")
}

/// `min` or `max`.
pub(super) fn extreme(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    lowerer.python_call_with_key(bound, "default")
}

pub(super) fn flatten(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    build::call_builtin(bound.span, &rows::FLATTEN, [lowerer.rows_argument(bound, bound.get(0))])
}

pub(super) fn chunk(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let rows = lowerer.rows_argument(bound, bound.get(0));
    build::call_builtin(bound.span, &rows::CHUNK, [rows, lowerer.count_argument(bound, 1, "")])
}

pub(super) fn concat(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let mut elements = Vec::new();
    for given in bound.all(0) {
        let mut rows = lowerer.rows_argument(bound, Some(&given.value));
        if matches!(given.label, Label::Spread) {
            rows = build::call_builtin(rows.span, &rows::FLATTEN, [rows]);
        }
        elements.push(Element::Spread(rows));
    }
    Expr::new(bound.span, ExprKind::List(elements))
}

pub(super) fn collect(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    Expr::new(bound.span, ExprKind::List(lowerer.elements_of(bound.all(0))))
}

pub(super) fn merge(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let span = bound.span;
    let Some(key) = bound.get(1) else { return build::invalid(span) };
    let key = field_of_item(key).unwrap_or_else(|| lowerer.expression(key));
    let mut arguments = vec![Argument::Positional(key)];
    for given in bound.all(0) {
        let rows = lowerer.rows_argument(bound, Some(&given.value));
        arguments.push(match given.label {
            Label::Spread => Argument::Spread(rows),
            _ => Argument::Positional(rows),
        });
    }
    let callee = Box::new(Expr::new(span, ExprKind::Builtin(&rows::MERGE)));
    Expr::new(span, ExprKind::Call { callee, arguments })
}

/// The name in `_.name`, as text.
fn field_of_item(key: &ast::Expr) -> Option<Expr> {
    let ast::ExprKind::Postfix(base, suffixes) = &key.kind else { return None };
    match suffixes.as_slice() {
        [ast::Suffix { kind: SuffixKind::Field(name), .. }]
            if visit::as_name(base) == Some("_") =>
        {
            Some(build::text(key.span, name.clone()))
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    /// What `group_by` or `count_by` gives, as a dict. Any other value stays as it is.
    pub(in crate::lower) fn groups_as_dict(&mut self, value: Expr, span: Span) -> Expr {
        let makes_groups = |name| self.source.text().contains(name) && self.is_free(name);
        if self.is_library() || !["group_by", "count_by"].into_iter().any(makes_groups) {
            return value;
        }
        build::call_builtin(span, &rows::GROUPS_AS_DICT, [value])
    }
}
