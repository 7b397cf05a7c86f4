//! Literals, displays, operators and suffixes.

use smol_str::SmolStr;

use super::declare::holds_of_form;
use super::{Lowerer, build, coroutines, habits};
use crate::diagnostic::Code;
use crate::ir::{Bounds, Constant, Element, Entry, Expr, ExprKind, Name, Piece};
use crate::operator::{Comparison, Nulls, Unary};
use crate::source::Span;
use crate::syntax::ast::{self, Suffix, SuffixKind};

/// After this many suffixes the value so far goes into a variable, which keeps the tree shallow.
const LONGEST_CHAIN: usize = 8;

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, expr: &ast::Expr) -> Expr {
        let span = expr.span;
        let constant = match &expr.kind {
            ast::ExprKind::None => Constant::None,
            ast::ExprKind::Bool(flag) => Constant::Bool(*flag),
            ast::ExprKind::Int(integer) => Constant::Int(*integer),
            ast::ExprKind::Big(integer) => Constant::Big(integer.clone()),
            ast::ExprKind::Float(float) => Constant::Float(*float),
            ast::ExprKind::Text(text) => Constant::Text(text.clone()),
            ast::ExprKind::Bytes(bytes) => Constant::Bytes(bytes.clone()),
            ast::ExprKind::Name(name) => return self.name(name, span),
            ast::ExprKind::Postfix(base, suffixes) => {
                let levels = suffixes.len().min(LONGEST_CHAIN + 1);
                return self.nested_expression(span, levels, |this| this.postfix(base, suffixes));
            }
            _ => return self.nested_expression(span, 1, |this| this.compound(expr)),
        };
        build::constant(span, constant)
    }

    pub(super) fn expressions(&mut self, exprs: &[ast::Expr]) -> Vec<Expr> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }

    fn compound(&mut self, expr: &ast::Expr) -> Expr {
        use ast::ExprKind as Given;
        let span = expr.span;
        let kind = match &expr.kind {
            Given::Template(pieces) => ExprKind::Template(self.pieces(pieces, span)),
            Given::List(elements) => ExprKind::List(self.elements(elements)),
            Given::Tuple(elements) => ExprKind::Tuple(self.elements(elements)),
            Given::Set(elements) => ExprKind::Set(self.elements(elements)),
            Given::Dict(entries) => ExprKind::Dict(self.entries(entries)),
            Given::Comprehension(comprehension) => return self.comprehension(comprehension, span),
            Given::Unary(operator, operand) => return self.unary(*operator, operand, span),
            Given::Binary(first, rest) => ExprKind::Binary {
                first: Box::new(self.expression(first)),
                rest: rest.iter().map(|(sign, right)| (*sign, self.expression(right))).collect(),
                nulls: self.nulls,
            },
            Given::Compare(first, rest) => self.comparison(first, rest),
            Given::And(operands) => ExprKind::And(self.expressions(operands)),
            Given::Or(operands) => ExprKind::Or(self.expressions(operands)),
            Given::Conditional { test, then, otherwise } => ExprKind::Conditional {
                test: Box::new(self.expression(test)),
                then: Box::new(self.expression(then)),
                otherwise: Box::new(self.expression(otherwise)),
            },
            Given::Lambda(lambda) => return self.lambda(lambda, span),
            Given::Assign(name, given) => {
                let value = Box::new(self.expression(given));
                let variable = self.assigned_variable(&name.text, name.span, holds_of_form(given));
                ExprKind::Assign { variable, value }
            }
            Given::Await(work) => return coroutines::awaited(self.expression(work)),
            Given::Yield(value) => {
                self.note_yield(span);
                let value = value.as_ref().map(|value| self.expression(value));
                ExprKind::Yield(Box::new(value.unwrap_or_else(|| build::none(span))))
            }
            Given::YieldFrom(_) => {
                let message = "`yield from` gives no value here; put it on a line of its own";
                return self.report(Code::Unsupported, span, message);
            }
            Given::Ellipsis => {
                return self.report(Code::Unsupported, span, "`...` is not a value; write None");
            }
            _ => return build::invalid(span),
        };
        Expr::new(span, kind)
    }

    pub(super) fn elements(&mut self, elements: &[ast::Element]) -> Vec<Element> {
        let lower = |element: &ast::Element| match element {
            ast::Element::One(item) => Element::One(self.expression(item)),
            ast::Element::Spread(items) => Element::Spread(self.consumed(items)),
        };
        elements.iter().map(lower).collect()
    }

    pub(super) fn entries(&mut self, entries: &[ast::Entry]) -> Vec<Entry> {
        let lower = |entry: &ast::Entry| match entry {
            ast::Entry::Pair(key, value) => {
                Entry::Pair(self.expression(key), self.expression(value))
            }
            ast::Entry::Spread(fields) => Entry::Spread(self.expression(fields)),
        };
        entries.iter().map(lower).collect()
    }

    /// An iterable that is read to its end at once, so that a generator may as well be a list.
    pub(super) fn consumed(&mut self, items: &ast::Expr) -> Expr {
        let span = items.span;
        let Some(generator) = super::comprehensions::as_generator(items) else {
            return self.expression(items);
        };
        match self.nested(span, 1, |this| this.collect(generator, span)).flatten() {
            Some(collect) => super::comprehensions::collected(span, collect),
            None => build::invalid(span),
        }
    }

    fn pieces(&mut self, pieces: &[ast::Piece], span: Span) -> Vec<Piece> {
        let mut lowered = Vec::with_capacity(pieces.len());
        for piece in pieces {
            lowered.push(match piece {
                ast::Piece::Text(text) => Piece::Text(SmolStr::new(text)),
                ast::Piece::Field { value, conversion, spec } => Piece::Field {
                    value: self.expression(value),
                    conversion: *conversion,
                    spec: self.format_spec(spec, value.span.to(span)).map(Box::new),
                },
            });
        }
        lowered
    }

    fn format_spec(&mut self, spec: &[ast::Piece], span: Span) -> Option<Expr> {
        match spec {
            [] => None,
            [ast::Piece::Text(text)] => Some(build::text(span, text)),
            _ => self.nested(span, 1, |this| {
                Expr::new(span, ExprKind::Template(this.pieces(spec, span)))
            }),
        }
    }

    fn unary(&mut self, operator: Unary, operand: &ast::Expr, span: Span) -> Expr {
        match (operator, &operand.kind) {
            (Unary::Negate, ast::ExprKind::Int(integer)) => build::integer(span, -integer),
            (Unary::Negate, ast::ExprKind::Float(float)) => {
                build::constant(span, Constant::Float(-float))
            }
            (Unary::Not, _) if self.nulls == Nulls::PassOn => {
                Expr { span, ..negated(self.expression(operand)) }
            }
            _ => {
                let operand = Box::new(self.expression(operand));
                Expr::new(span, ExprKind::Unary { operator, operand, nulls: self.nulls })
            }
        }
    }

    fn comparison(&mut self, first: &ast::Expr, rest: &[(Comparison, ast::Expr)]) -> ExprKind {
        let expected_before = self.count_expected_fields();
        let first = Box::new(self.expression(first));
        let mut lowered = Vec::with_capacity(rest.len());
        for (comparison, operand) in rest {
            let mut right = self.expression(operand);
            // In a row builtin's test, a field that is null holds nothing.
            if self.nulls == Nulls::PassOn
                && matches!(comparison, Comparison::In | Comparison::NotIn)
                && holds_of_form(operand) == super::scope::Holds::Unknown
            {
                let empty = build::list(right.span, []);
                right = self.unless_none(right, empty, |container| container);
            }
            lowered.push((*comparison, right));
        }
        // One who asks whether a field is null allows for its absence from every row.
        if let (ExprKind::RowField { .. }, [(_, right)]) = (&first.kind, lowered.as_slice())
            && matches!(right.kind, ExprKind::Constant(Constant::None))
        {
            self.forget_expected_fields(expected_before);
        }
        ExprKind::Compare { first, rest: lowered, nulls: self.nulls }
    }

    /// `instead` if `value` is `None`, and otherwise what `apply` makes of it.
    pub(super) fn unless_none(
        &mut self,
        value: Expr,
        instead: Expr,
        apply: impl FnOnce(Expr) -> Expr,
    ) -> Expr {
        let span = value.span;
        let held = self.temporary();
        let is_none = build::compare(build::walrus(held, value), Comparison::Is, build::none(span));
        build::conditional(span, is_none, instead, apply(build::variable(span, held)))
    }

    pub(super) fn bounds(&mut self, bounds: &ast::Bounds) -> Box<Bounds> {
        let mut lower = |bound: &Option<ast::Expr>| bound.as_ref().map(|b| self.expression(b));
        Box::new(Bounds {
            start: lower(&bounds.start),
            stop: lower(&bounds.stop),
            step: lower(&bounds.step),
        })
    }

    fn postfix(&mut self, base: &ast::Expr, suffixes: &[Suffix]) -> Expr {
        let (mut value, mut rest) = match &base.kind {
            ast::ExprKind::Name(root) => self.head(root, base.span, suffixes),
            _ => (self.expression(base), suffixes),
        };
        let mut setup = Vec::new();
        let mut length = 0;
        while !rest.is_empty() && !self.has_given_up() {
            length += 1;
            if length % LONGEST_CHAIN == 0 {
                value = self.evaluate_first(&mut setup, value);
            }
            (value, rest) = self.apply_suffix(value, rest);
        }
        build::block(setup, value)
    }

    /// Applies the first suffix, or the first two if they call a method, and gives those left.
    fn apply_suffix<'s>(&mut self, value: Expr, suffixes: &'s [Suffix]) -> (Expr, &'s [Suffix]) {
        let Some((suffix, rest)) = suffixes.split_first() else { return (value, suffixes) };
        let span = value.span.to(suffix.span);
        let applied = match (&suffix.kind, rest) {
            (
                SuffixKind::Field(text),
                [Suffix { kind: SuffixKind::Call(arguments), span: end }, rest @ ..],
            ) => {
                let name = Name { span: suffix.span, text: text.clone() };
                return (self.method_call(value, name, arguments, span.to(*end)), rest);
            }
            (SuffixKind::Field(name), _) => self.attribute(value, name, suffix.span),
            // As in `Rows = list[dict]`.
            (SuffixKind::Index(_), _) if matches!(value.kind, ExprKind::Class(_)) => value,
            (SuffixKind::Index(index), _) => {
                let index = Box::new(self.expression(index));
                Expr::new(span, ExprKind::Index { base: Box::new(value), index })
            }
            (SuffixKind::Slice(bounds), _) => {
                let bounds = self.bounds(bounds);
                self.slice(value, bounds, span)
            }
            (SuffixKind::Call(arguments), _) => self.call(value, arguments, span),
        };
        (applied, rest)
    }

    pub(super) fn slice(&mut self, mut base: Expr, bounds: Box<Bounds>, span: Span) -> Expr {
        if let Bounds { start: None, stop: Some(count), step: None } = &*bounds {
            self.may_stop_early = true;
            super::additions::sort_only_first(&mut base, count);
        }
        Expr::new(span, ExprKind::Slice { base: Box::new(base), bounds })
    }

    pub(super) fn attribute(&mut self, base: Expr, name: &SmolStr, name_span: Span) -> Expr {
        let span = base.span.to(name_span);
        if name == "__class__" {
            return build::call_standard(span, "type", [base]);
        }
        if name == "__name__" {
            return build::call_builtin(span, &crate::library::rows::NAME_OF, [base]);
        }
        // As in `key=ranks.__getitem__`.
        if let "__getitem__" | "__contains__" = name.as_str() {
            let function = build::standard(span, &format!("operator.{}", name.trim_matches('_')));
            return build::call_standard(span, "functools.partial", [function, base]);
        }
        if habits::is_special(name) {
            self.report(
                Code::Unsupported,
                name_span,
                format!("there is no `.{name}`; {}", habits::REFLECTION),
            );
            return Expr::new(span, ExprKind::Invalid(vec![base]));
        }
        let name = Name { span: name_span, text: name.clone() };
        let decision = self.new_decision();
        Expr::new(span, ExprKind::Attribute { base: Box::new(base), name, decision })
    }
}

/// `not test`, where a comparison that meets null is neither true nor false, as in SQL.
fn negated(test: Expr) -> Expr {
    let span = test.span;
    let kind = match test.kind {
        ExprKind::And(operands) => ExprKind::Or(operands.into_iter().map(negated).collect()),
        ExprKind::Or(operands) => ExprKind::And(operands.into_iter().map(negated).collect()),
        ExprKind::Compare { .. }
        | ExprKind::Binary { .. }
        | ExprKind::Unary { nulls: Nulls::PassOn, .. } => {
            ExprKind::Unary { operator: Unary::Not, operand: Box::new(test), nulls: Nulls::PassOn }
        }
        _ => return build::not(test),
    };
    Expr::new(span, kind)
}
