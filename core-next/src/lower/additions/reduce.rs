//! `reduce` in either order. A step that only adds to its total does so in place, so that building
//! a list or a dict takes linear time.

use super::arguments::Bound;
use crate::diagnostic::Code;
use crate::ir::{Element, Entry, Expr, ExprKind, Statement, VariableId};
use crate::lower::scope::Holds;
use crate::lower::{Lowerer, build, visit};
use crate::operator::{Binary, Comparison};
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
                if let Some(growth) = Growth::of(&lambda.body, &total.name.text, start) {
                    return lowerer.growing_loop(growth, [total, item], &lambda.body, items, start);
                }
            }
            ([_, _], None) => {}
            _ => {
                let message = "the lambda takes two names: the result so far, and the item";
                lowerer.report(Code::InvalidArgument, step.span, message);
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
    /// `[*total, ...]`
    List,
    /// `{**total, ...}`
    Dict,
}

impl Growth {
    /// The way in which every branch of `step` that changes the total does so, if there is one, and
    /// if nothing else keeps hold of the total.
    fn of(step: &ast::Expr, total: &str, start: &ast::Expr) -> Option<Self> {
        let starts_as_list = matches!(start.kind, Given::List(_));
        let mut found = None;
        let mut branches = vec![step];
        while let Some(branch) = branches.pop() {
            let is_total = |expr| visit::as_name(expr) == Some(total);
            let growth = match &branch.kind {
                _ if is_total(branch) => continue,
                Given::Conditional { test, then, otherwise } => {
                    if !is_total(test) && !only_reads(test, total) {
                        return None;
                    }
                    branches.extend([&**then, &**otherwise]);
                    continue;
                }
                Given::Binary(first, rest) if is_total(first) => match rest.as_slice() {
                    [(Binary::Add, more)]
                        if starts_as_list || matches!(more.kind, Given::List(_)) =>
                    {
                        Self::Sum
                    }
                    _ => return None,
                },
                Given::List(all) if matches!(all.first(), Some(ast::Element::Spread(e)) if is_total(e)) => {
                    Self::List
                }
                Given::Dict(all) if matches!(all.first(), Some(ast::Entry::Spread(e)) if is_total(e)) => {
                    Self::Dict
                }
                _ => return None,
            };
            let mut is_first = true;
            let escapes = visit::any_child(branch, &mut |part| {
                !std::mem::take(&mut is_first) && !only_reads(part, total)
            });
            if escapes || found.replace(growth).is_some_and(|other| other != growth) {
                return None;
            }
        }
        found.filter(|_| !makes_closure(step))
    }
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
            (Some("len"), _) => true,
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
        let span = step.span;
        let lowered = self.nested(span, 2, |this| {
            let more = match &step.kind {
                Given::Conditional { test, then, otherwise } => {
                    let test = this.expression(test);
                    let then = this.growing_step(total, then);
                    return vec![build::if_else(test, then, this.growing_step(total, otherwise))];
                }
                Given::Binary(_, rest) => rest.first().map(|(_, more)| this.expression(more)),
                Given::List(all) => {
                    all.get(1..).map(|rest| Expr::new(span, ExprKind::List(this.elements(rest))))
                }
                Given::Dict(all) => {
                    all.get(1..).map(|rest| Expr::new(span, ExprKind::Dict(this.entries(rest))))
                }
                _ => None,
            };
            more.map(|more| this.grow(total, more)).unwrap_or_default()
        });
        lowered.unwrap_or_default()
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
