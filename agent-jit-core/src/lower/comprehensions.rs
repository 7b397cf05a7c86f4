//! Comprehensions and generator expressions.

use smol_str::SmolStr;

use super::functions::Contents;
use super::scope::Holds;
use super::{Lowerer, build, visit};
use crate::ir::{Clause, Collect, Expr, ExprKind, Output, ParameterKind, Statement, VariableId};
use crate::source::Span;
use crate::syntax::ast::{self, Comprehension};

/// The generator expression that `expr` is, if it is one.
pub(super) fn as_generator(expr: &ast::Expr) -> Option<&Comprehension> {
    match &expr.kind {
        ast::ExprKind::Comprehension(comprehension)
            if matches!(comprehension.output, ast::Output::Generator(_)) =>
        {
            Some(comprehension)
        }
        _ => None,
    }
}

pub(super) fn collected(span: Span, collect: Collect) -> Expr {
    Expr::new(span, ExprKind::Collect(Box::new(collect)))
}

impl Lowerer<'_> {
    pub(super) fn comprehension(&mut self, comprehension: &Comprehension, span: Span) -> Expr {
        // A generator that outlived a per-item argument would see a later item as `_`.
        if matches!(comprehension.output, ast::Output::Generator(_)) && self.items.is_empty() {
            return self.generator(comprehension, span);
        }
        self.collect(comprehension, span)
            .map_or_else(|| build::invalid(span), |c| collected(span, c))
    }

    /// A loop that runs at once, even for a generator expression. Nothing if it nests too deeply.
    pub(super) fn collect(&mut self, comprehension: &Comprehension, span: Span) -> Option<Collect> {
        let source = self.expression(&comprehension.clauses.first()?.source);
        self.clauses(comprehension, source, span)
    }

    /// `source` stands for that of the first clause, which belongs to the scope outside.
    fn clauses(
        &mut self,
        comprehension: &Comprehension,
        source: Expr,
        span: Span,
    ) -> Option<Collect> {
        self.nested(span, 2 * comprehension.clauses.len(), |this| {
            let outer_scope = this.scopes.open();
            this.function.comprehensions += 1;
            let variables = this.declare_clauses(&comprehension.clauses);
            let mut first_source = Some(source);
            let mut clauses = Vec::with_capacity(2 * comprehension.clauses.len());
            for clause in &comprehension.clauses {
                let source = first_source.take().unwrap_or_else(|| this.expression(&clause.source));
                let target = this.target(&clause.target, Holds::Unknown);
                clauses.push(Clause::For { target, source });
                if let Some(first) = clause.conditions.first() {
                    let tests = this.expressions(&clause.conditions);
                    clauses.push(Clause::If(build::all_of(first.span, tests)));
                }
            }
            let output = match &comprehension.output {
                ast::Output::List(item) | ast::Output::Generator(item) => {
                    Output::List(this.expression(item))
                }
                ast::Output::Set(item) => Output::Set(this.expression(item)),
                ast::Output::Dict { key, value } => {
                    Output::Dict { key: this.expression(key), value: this.expression(value) }
                }
            };
            this.function.comprehensions -= 1;
            this.scopes.close(outer_scope);
            Collect { clauses, output, variables, enough: None, concurrency: None }
        })
    }

    fn declare_clauses(&mut self, clauses: &[ast::Clause]) -> Vec<VariableId> {
        let mut variables = Vec::new();
        for clause in clauses {
            visit::target_names(&clause.target, &mut |name| {
                // A name that was declared before has a smaller id than the last one.
                let variable = self.declare_assigned(name);
                if variable > variables.last().copied() {
                    variables.extend(variable);
                }
            });
        }
        variables
    }

    /// A generator function that is called at once, with an iterator over the first source.
    fn generator(&mut self, comprehension: &Comprehension, span: Span) -> Expr {
        let Some(first) = comprehension.clauses.first() else { return build::invalid(span) };
        let source = self.nested_expression(span, 2, |this| this.expression(&first.source));
        let iterator = build::call_standard(source.span, "iter", [source]);
        let closure = self.closure(SmolStr::new_static("<genexpr>"), span, &[], |this| {
            this.function.is_generator = true;
            let parameter =
                this.hidden_parameter(SmolStr::default(), ParameterKind::PositionalOnly);
            let source = build::variable(first.source.span, parameter.variable);
            let body = this.clauses(comprehension, source, span).map(yielding).unwrap_or_default();
            Contents { parameters: vec![parameter], body }
        });
        build::call(span, closure, [iterator])
    }

    /// Makes `collect` give only the first item whose truth is `truth`, as `any` and `all` need.
    pub(super) fn keep_deciding_item(&mut self, collect: &mut Collect, truth: bool) {
        let item = self.temporary();
        keep_deciding_item(collect, truth, item);
    }
}

/// `item` is a new variable.
pub(super) fn keep_deciding_item(collect: &mut Collect, truth: bool, item: VariableId) {
    let Output::List(output) = &mut collect.output else { return };
    let span = output.span;
    let value = std::mem::replace(output, build::variable(span, item));
    let test = build::variable(span, item);
    collect.variables.push(item);
    collect.clauses.push(Clause::Let { target: build::target(span, item), value });
    collect.clauses.push(Clause::If(if truth { test } else { build::not(test) }));
    collect.enough = Some(build::integer(span, 1));
}

/// The loops that yield each item of a list comprehension.
fn yielding(collect: Collect) -> Vec<Statement> {
    let Output::List(item) = collect.output else { return Vec::new() };
    let mut body = vec![build::yield_value(item)];
    for clause in collect.clauses.into_iter().rev() {
        match clause {
            Clause::For { target, source } => body = vec![build::for_each(target, source, body)],
            Clause::If(test) => body = vec![build::if_else(test, body, Vec::new())],
            // Only row builtins and early stops make these.
            Clause::Let { .. } | Clause::Row { .. } => {}
        }
    }
    body
}
