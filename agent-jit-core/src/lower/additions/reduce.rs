//! `reduce` in either order. A step that only adds to its total does so in place, so that building
//! a list or a dict takes linear time.

use super::arguments::Bound;
use super::loops::rows_of;
use crate::diagnostic::Code;
use crate::ir::{Element, Entry, Expr, ExprKind, Statement, VariableId};
use crate::lower::calls::{NamedCall, is_positional};
use crate::lower::scope::Holds;
use crate::lower::{Lowerer, build, visit};
use crate::operator::{Binary, Comparison, Nulls};
use crate::syntax::ast::{self, ExprKind as Given, SuffixKind};

pub(super) fn reduce(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let span = bound.span;
    let (Some(mut step), Some(mut items)) = (bound.get(0), bound.get(1)) else {
        return build::invalid(span);
    };
    if lowerer.holds(items) == Holds::Function {
        std::mem::swap(&mut step, &mut items);
    }
    if let Given::Lambda(lambda) = &step.kind {
        let is_plain = |parameter: &ast::Parameter| {
            parameter.kind == ast::ParameterKind::Ordinary && parameter.default.is_none()
        };
        match (lambda.parameters.as_slice(), bound.get(2)) {
            (all, _) if !all.iter().all(is_plain) => {}
            ([total, item], Some(start)) => {
                // The steps that grow in place take these two names to be the builtins.
                let are_builtins = ["len", "concat"].iter().all(|name| {
                    lowerer.is_free(name) && total.name.text != *name && item.name.text != *name
                });
                if are_builtins
                    && let Some(growth) = Growth::of_all(&lambda.body, &total.name.text, start)
                {
                    return lowerer.growing_loop(growth, [total, item], &lambda.body, items, start);
                }
            }
            ([_, _], None) => {}
            _ => {
                let message = "the lambda takes two names: the result so far, and the item";
                return lowerer.report(Code::InvalidArgument, step.span, message);
            }
        }
    }
    let arguments = [step, items].into_iter().chain(bound.get(2));
    let arguments: Vec<_> = arguments.map(|argument| lowerer.expression(argument)).collect();
    build::call_standard(span, "functools.reduce", arguments)
}

/// How a step adds to its total.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Growth {
    /// `total + more`
    Sum,
    /// `[*total, ...]` or `concat(total, ...)`
    List,
    /// `{**total, ...}`
    Dict,
}

impl Growth {
    /// How `branch` adds to the total, if it does. `start` is the first total.
    fn of(branch: &ast::Expr, total: &str, start: &ast::Expr) -> Option<Self> {
        let is_list = |expr: &ast::Expr| matches!(expr.kind, Given::List(_));
        let (growth, first) = match &branch.kind {
            Given::Binary(first, rest) => {
                let adds_lists = rest.iter().all(|(operator, more)| {
                    *operator == Binary::Add && (is_list(start) || is_list(more))
                });
                (adds_lists.then_some(Self::Sum)?, &**first)
            }
            Given::List(elements) => match elements.first()? {
                ast::Element::Spread(first) => (Self::List, first),
                ast::Element::One(_) => return None,
            },
            Given::Dict(entries) => match entries.first()? {
                ast::Entry::Spread(first) => (Self::Dict, first),
                ast::Entry::Pair(..) => return None,
            },
            _ => (Self::List, &concatenated(branch)?.first()?.value),
        };
        let escapes = visit::any_child(branch, &mut |part| {
            !std::ptr::eq(part, first) && !only_reads(part, total)
        });
        (visit::as_name(first) == Some(total) && !escapes).then_some(growth)
    }

    /// The way in which every branch of `step` that changes the total does so, if there is one, and
    /// if nothing else keeps hold of the total.
    fn of_all(step: &ast::Expr, total: &str, start: &ast::Expr) -> Option<Self> {
        let is_total = |expr| visit::as_name(expr) == Some(total);
        let mut found = None;
        let mut branches = vec![step];
        while let Some(branch) = branches.pop() {
            if let Given::Conditional { test, then, otherwise } = &branch.kind {
                if !is_total(test) && !only_reads(test, total) {
                    return None;
                }
                branches.extend([&**then, &**otherwise]);
            } else if !is_total(branch) {
                let growth = Self::of(branch, total, start)?;
                if found.replace(growth).is_some_and(|other| other != growth) {
                    return None;
                }
            }
        }
        found.filter(|_| !makes_closure(step))
    }
}

/// The arguments of `expr`, if it is `concat(a, b, ...)`.
fn concatenated(expr: &ast::Expr) -> Option<&[ast::Argument]> {
    let call = NamedCall::whole(expr)?;
    (call.name == "concat" && call.arguments.iter().all(is_positional)).then_some(call.arguments)
}

/// Whether `expr` at most looks into `total`, and keeps no hold of it.
fn only_reads(expr: &ast::Expr, total: &str) -> bool {
    let is_total = |expr: &ast::Expr| visit::as_name(expr) == Some(total);
    let is_harmless = match &expr.kind {
        Given::Name(name) => return name != total,
        Given::Compare(_, rest) => rest
            .iter()
            .all(|(comparison, _)| !matches!(comparison, Comparison::Is | Comparison::IsNot)),
        Given::Unary(..) => true,
        Given::Postfix(base, suffixes) => match (visit::as_name(base), suffixes.as_slice()) {
            (Some("len"), [_]) => true,
            (Some(name), [first, rest @ ..]) if name == total => {
                let is_lookup = match &first.kind {
                    SuffixKind::Field(method) => method == "get" && !rest.is_empty(),
                    _ => true,
                };
                let mut escapes = !is_lookup;
                for suffix in suffixes {
                    visit::suffix_expressions(&suffix.kind, &mut |part| {
                        escapes |= !only_reads(part, total)
                    });
                }
                return !escapes;
            }
            _ => false,
        },
        _ => false,
    };
    !visit::any_child(expr, &mut |part| !(is_harmless && is_total(part) || only_reads(part, total)))
}

/// A closure would see the loop's variables change, where each call of a lambda has its own.
fn makes_closure(expr: &ast::Expr) -> bool {
    matches!(expr.kind, Given::Lambda(_) | Given::Assign(..) | Given::Yield(_))
        || crate::lower::comprehensions::as_generator(expr).is_some()
        || visit::any_child(expr, &mut makes_closure)
}

/// The variables of the loop that a `reduce` stands for.
#[derive(Clone, Copy)]
struct Total {
    growth: Growth,
    value: VariableId,
    /// Whether the value was made by a step, so that nothing else refers to it.
    is_owned: VariableId,
}

impl Lowerer<'_> {
    fn growing_loop(
        &mut self,
        growth: Growth,
        parameters: [&ast::Parameter; 2],
        step: &ast::Expr,
        items: &ast::Expr,
        start: &ast::Expr,
    ) -> Expr {
        let span = step.span;
        let mut setup = Vec::new();
        let items = self.expression(items);
        let items = self.evaluate_first(&mut setup, items);
        let start = self.expression(start);

        let outer_scope = self.scopes.open();
        let [value, item] = parameters.map(|parameter| {
            let variable = self.new_variable(parameter.name.text.clone());
            self.bind(&parameter.name.text, variable, Holds::Unknown);
            variable
        });
        let total = Total { growth, value, is_owned: self.temporary() };
        let body = self.growing_step(total, step);
        self.scopes.close(outer_scope);

        setup.push(build::assign(value, start));
        setup.push(build::assign(total.is_owned, build::boolean(span, false)));
        setup.push(build::for_each(build::target(span, item), items, body));
        build::block(setup, build::variable(span, value))
    }

    fn growing_step(&mut self, total: Total, step: &ast::Expr) -> Vec<Statement> {
        let lowered = self.nested(step.span, 3, |this| {
            if let Given::Conditional { test, then, otherwise } = &step.kind {
                let test = this.expression(test);
                let then = this.growing_step(total, then);
                return vec![build::if_else(test, then, this.growing_step(total, otherwise))];
            }
            this.addend(step).map(|more| this.grow(total, more)).unwrap_or_default()
        });
        lowered.unwrap_or_default()
    }

    /// What a branch adds to the total. Nothing for a branch that leaves it as it is.
    fn addend(&mut self, branch: &ast::Expr) -> Option<Expr> {
        let kind = match &branch.kind {
            Given::Binary(_, operands) => {
                let ((_, first), rest) = operands.split_first()?;
                let first = self.expression(first);
                if rest.is_empty() {
                    return Some(first);
                }
                let rest = rest.iter().map(|(sign, more)| (*sign, self.expression(more))).collect();
                ExprKind::Binary { first: Box::new(first), rest, nulls: Nulls::AsPython }
            }
            Given::List(elements) => ExprKind::List(self.elements(elements.get(1..)?)),
            Given::Dict(entries) => ExprKind::Dict(self.entries(entries.get(1..)?)),
            _ => {
                let spread = |list: &ast::Argument| {
                    Element::Spread(rows_of(self.expression(&list.value), "concat", Vec::new()))
                };
                ExprKind::List(concatenated(branch)?.iter().skip(1).map(spread).collect())
            }
        };
        Some(Expr::new(branch.span, kind))
    }

    /// Adds `more` in place if the total is owned, and otherwise makes a new total that is.
    fn grow(&mut self, total: Total, more: Expr) -> Vec<Statement> {
        let span = more.span;
        let held = self.temporary();
        let read = |variable| build::variable(span, variable);
        let mut tests = vec![read(total.is_owned)];
        let copy = match total.growth {
            Growth::Sum => {
                let arguments = [read(held), build::standard(span, "list")];
                tests.push(build::call_standard(span, "isinstance", arguments));
                build::binary(read(total.value), Binary::Add, read(held))
            }
            Growth::List => {
                let parts = [total.value, held].map(|part| Element::Spread(read(part)));
                Expr::new(span, ExprKind::List(parts.into()))
            }
            Growth::Dict => {
                let parts = [total.value, held].map(|part| Entry::Spread(read(part)));
                Expr::new(span, ExprKind::Dict(parts.into()))
            }
        };
        let operator = if total.growth == Growth::Dict { Binary::BitOr } else { Binary::Add };
        let in_place = vec![build::update(total.value, operator, read(held))];
        let by_copying = vec![
            build::assign(total.value, copy),
            build::assign(total.is_owned, build::boolean(span, true)),
        ];
        vec![
            build::assign(held, more),
            build::if_else(build::all_of(span, tests), in_place, by_copying),
        ]
    }
}
