//! `map`, `filter`, `select` and `compute`, with the list first.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::arguments::Bound;
use super::items::Style;
use crate::diagnostic::Code;
use crate::ir::{Clause, Collect, Constant, DecisionId, Entry, Expr, ExprKind, Name, Output, Rows};
use crate::library::rows;
use crate::lower::calls::Keywords;
use crate::lower::comprehensions::collected;
use crate::lower::{Lowerer, build};
use crate::operator::{Comparison, Nulls};
use crate::source::Span;
use crate::syntax::ast::{self, Label};

/// Each field makes a row of its own, so the work grows as their number squared.
const MAX_COMPUTED_FIELDS: usize = 256;

/// `source` as the list that the row builtin `builtin` is given.
pub(super) fn rows_of(
    source: Expr,
    builtin: &'static str,
    expected: Vec<(Name, DecisionId)>,
) -> Expr {
    let is_list = match &source.kind {
        ExprKind::Collect(collect) => matches!(collect.output, Output::List(_)),
        ExprKind::List(_) => true,
        _ => super::rows::is_sorted(&source),
    };
    if is_list && expected.is_empty() {
        return source;
    }
    Expr::new(source.span, ExprKind::Rows(Box::new(Rows { source, builtin, expected })))
}

/// A loop over the items of `source`.
pub(super) struct Loop {
    collect: Collect,
    row: crate::ir::Target,
    pub(super) expected: Vec<(Name, DecisionId)>,
}

impl Loop {
    pub(super) fn over(mut self, source: Expr, span: Span) -> Expr {
        self.collect.clauses.insert(0, Clause::For { target: self.row, source });
        collected(span, self.collect)
    }

    fn over_rows(mut self, source: Expr, bound: &Bound<'_>) -> Expr {
        let source = rows_of(source, bound.name(), std::mem::take(&mut self.expected));
        self.over(source, bound.span)
    }
}

impl Lowerer<'_> {
    /// `output` lowers what the loop gives for each item, and may add clauses before that.
    pub(super) fn each(&mut self, span: Span, output: impl FnOnce(&mut Self) -> Expr) -> Loop {
        let row = self.temporary();
        let (output, mut item) = self.with_item(row, output);
        item.variables.push(row);
        let collect = Collect {
            clauses: item.clauses,
            output: Output::List(output),
            variables: item.variables,
            enough: None,
            concurrency: None,
        };
        Loop { collect, row: build::target(span, row), expected: item.expected }
    }

    /// The list that a row builtin is given, before any check.
    pub(super) fn list_argument(&mut self, given: Option<&ast::Expr>, span: Span) -> Expr {
        given.map_or_else(|| build::invalid(span), |given| self.consumed(given))
    }

    /// The list and the per-item argument, which may come in Python's order.
    fn list_and_body<'e>(&self, bound: &Bound<'e>) -> [Option<&'e ast::Expr>; 2] {
        match [bound.get(0), bound.get(1)] {
            [Some(first), Some(second)] if self.is_function_first(first) => {
                [Some(second), Some(first)]
            }
            in_order => in_order,
        }
    }

    /// The `field=value` arguments, each name once.
    fn field_arguments<'e>(
        &mut self,
        bound: &Bound<'e>,
        parameter: usize,
    ) -> SmallVec<[(Name, &'e ast::Expr); 2]> {
        let mut seen = Keywords::default();
        let mut fields = SmallVec::new();
        for argument in bound.all(parameter) {
            match &argument.label {
                Label::Keyword(name) if seen.insert(&name.text) => {
                    fields.push((build::name(name), &argument.value));
                }
                Label::Keyword(name) => self.given_twice(&name.text, name.span),
                _ => self.surplus_argument(bound.addition, argument),
            }
        }
        fields
    }

    /// A positive integer that the program spells out.
    pub(super) fn literal_count(&mut self, argument: &ast::Expr, name: &str) -> Option<i64> {
        if let ast::ExprKind::Int(count @ 1..) = argument.kind {
            return Some(count);
        }
        let message = format!("{name} must be a literal integer of at least 1");
        self.report(Code::InvalidArgument, argument.span, message);
        None
    }
}

pub(super) fn map(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let [source, body] = lowerer.list_and_body(bound);
    let source = lowerer.list_argument(source, bound.span);
    let concurrency = bound.get(2).and_then(|count| lowerer.literal_count(count, "concurrency"));
    let Some(body) = body else { return source };
    if let Some(name) = body.as_text() {
        let field = if crate::wording::is_identifier(name) { name.as_str() } else { "field" };
        let message = format!(
            "this gives the same text for every item; write _.{field}, or [text for x in xs]"
        );
        lowerer.report(Code::InvalidArgument, body.span, message);
    }
    let mut each = lowerer.each(bound.span, |this| this.per_item(body, Style::Body));
    each.collect.concurrency = concurrency.map(|count| u32::try_from(count).unwrap_or(u32::MAX));
    each.over_rows(source, bound)
}

pub(super) fn filter(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let span = bound.span;
    let [source, test] = lowerer.list_and_body(bound);
    let mut source = lowerer.list_argument(source, span);

    // The wanted values are outside the loop, where `_` is an outer item.
    let fields = lowerer.field_arguments(bound, 2);
    let mut fields: Vec<_> =
        fields.into_iter().map(|(name, value)| (name, lowerer.expression(value))).collect();
    let mut setup = Vec::new();
    if !fields.iter().all(|(_, wanted)| is_cheap(wanted)) {
        source = lowerer.evaluate_first(&mut setup, source);
        for (_, wanted) in &mut fields {
            let value = std::mem::replace(wanted, build::none(span));
            *wanted = lowerer.evaluate_first(&mut setup, value);
        }
    }

    let each = lowerer.each(span, |this| {
        let mut equalities = Vec::with_capacity(fields.len());
        for (name, wanted) in fields {
            if !matches!(wanted.kind, ExprKind::Constant(Constant::None)) {
                this.expect_field(this.items.len().saturating_sub(1), &name);
            }
            let row = Box::new(this.current_row(name.span));
            let field = Expr::new(name.span, ExprKind::RowField { row, name });
            let rest = vec![(Comparison::Equal, wanted)];
            let span = field.span;
            let kind = ExprKind::Compare { first: Box::new(field), rest, nulls: Nulls::PassOn };
            equalities.push(Expr::new(span, kind));
        }
        if !equalities.is_empty() {
            this.add_clause(Clause::If(build::all_of(span, equalities)));
        }
        if let Some(test) = test {
            let test = match test.kind {
                ast::ExprKind::None => this.current_row(test.span),
                _ => this.per_item(test, Style::Test),
            };
            this.add_clause(Clause::If(test));
        }
        this.current_row(span)
    });
    build::block(setup, each.over_rows(source, bound))
}

/// Whether it costs next to nothing to evaluate `value` for every item.
fn is_cheap(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Constant(_) | ExprKind::Variable(_) => true,
        ExprKind::Attribute { base, .. } => is_cheap(base),
        ExprKind::Index { base, index } => is_cheap(base) && is_cheap(index),
        _ => false,
    }
}

pub(super) fn select(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let source = lowerer.list_argument(bound.get(0), bound.span);
    let Some(test) = bound.get(1) else { return source };
    let each = lowerer.each(bound.span, |this| {
        let mut test = this.per_item(test, Style::Test);
        let is_logic = matches!(
            test.kind,
            ExprKind::Compare { .. }
                | ExprKind::And(_)
                | ExprKind::Or(_)
                | ExprKind::Unary { operator: crate::operator::Unary::Not, .. }
        );
        if !is_logic {
            test = build::call_builtin(test.span, &rows::TEST, [test]);
        }
        this.add_clause(Clause::If(test));
        this.current_row(bound.span)
    });
    each.over_rows(source, bound)
}

/// Each field gives a new row, `{**row, name: value}`, which the next field sees.
pub(super) fn compute(lowerer: &mut Lowerer<'_>, bound: &Bound<'_>) -> Expr {
    let span = bound.span;
    let source = lowerer.list_argument(bound.get(0), span);
    let fields = lowerer.field_arguments(bound, 1);
    if bound.get(1).is_none() {
        lowerer.report(Code::MissingArgument, span, "compute needs at least one field=expression");
    } else if fields.len() > MAX_COMPUTED_FIELDS {
        let message =
            format!("the limit of {MAX_COMPUTED_FIELDS} fields in one compute was reached");
        return lowerer.report(Code::Limit, span, message);
    }
    let source_span = source.span;
    let each = lowerer.each(span, |this| {
        for (name, value) in fields {
            let value = this.per_item(value, Style::Test);
            let row = Entry::Spread(this.current_row(source_span));
            let field = Entry::Pair(build::text(name.span, name.text.clone()), value);
            let value = Expr::new(span, ExprKind::Dict(vec![row, field]));
            let extended = this.loop_variable(SmolStr::default());
            this.add_clause(Clause::Let { target: build::target(span, extended), value });
            if let Some(item) = this.items.last_mut() {
                item.row = extended;
                item.computed.push(name.text);
            }
        }
        this.current_row(span)
    });
    each.over_rows(source, bound)
}
