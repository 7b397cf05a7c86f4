//! Expressions: the dispatch, displays and comprehensions.

use super::comparisons::TestContext;
use super::dicts::DictClass;
use super::record::Record;
use super::sequences::SequenceClass;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Place};
use crate::ir::{Bounds, Clause, Collect, Constant, Element, Entry, Expr, ExprKind, Output, Piece};

impl<'m> Checker<'m> {
    pub(super) fn expression(&mut self, expr: &'m Expr) -> Shape<'m> {
        self.steps += 1;
        self.depth += 1;
        let shape = self.infer(expr);
        self.depth -= 1;
        shape
    }

    fn infer(&mut self, expr: &'m Expr) -> Shape<'m> {
        let place = self.place(expr, expr.span);
        match &expr.kind {
            ExprKind::Constant(constant) => of_constant(constant),
            ExprKind::SpelledNone => Flags::NONE.into(),
            ExprKind::Variable(variable) => self.read(*variable),
            ExprKind::Builtin(builtin) => Part::Builtin(builtin).into(),
            ExprKind::Class(class) => Part::Class(class).into(),
            ExprKind::Function { function, defaults } => self.closure(*function, defaults),
            ExprKind::List(elements) => self.display(SequenceClass::List, elements, place),
            ExprKind::Tuple(elements) => self.display(SequenceClass::Tuple, elements, place),
            ExprKind::Set(elements) => self.display(SequenceClass::Set, elements, place),
            ExprKind::Dict(entries) => self.dict_display(entries, place),
            ExprKind::Template(pieces) => self.template(pieces),
            ExprKind::Binary { first, rest, nulls } => self.binary_run(first, rest, *nulls),
            ExprKind::Unary { operator, operand, nulls } => {
                self.unary(*operator, operand, *nulls, expr.span)
            }
            ExprKind::Compare { first, rest, nulls } => self.compare_run(first, rest, *nulls),
            ExprKind::And(operands) => self.logic(operands, true, expr.span),
            ExprKind::Or(operands) => self.logic(operands, false, expr.span),
            ExprKind::Conditional { test, then, otherwise } => {
                self.conditional(test, then, otherwise)
            }
            ExprKind::Assign { variable, value } => {
                let shape = self.expression(value);
                self.write(*variable, shape.clone());
                shape
            }
            ExprKind::Attribute { base, name, decision } => {
                self.attribute(base, name, *decision, place)
            }
            ExprKind::Index { base, index } => {
                let holder = self.expression(base);
                let key = self.expression(index);
                self.index(&holder, &key, base.span, index.span)
            }
            ExprKind::Slice { base, bounds } => self.slice(base, bounds, place),
            ExprKind::RowField { row, name } => {
                let row = self.expression(row);
                self.row_field(&row, &name.text, name.span)
            }
            ExprKind::Rows(rows) => self.rows(rows, place),
            ExprKind::FieldOrVariable(name) => self.field_or_variable(name),
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, place),
            ExprKind::Method(call) => self.method_call(call, place),
            ExprKind::Tool(call) => self.tool_call(call, expr.span),
            ExprKind::Collect(collect) => self.comprehension(collect, place),
            ExprKind::Block { statements, value } => {
                self.block(statements);
                self.expression(value)
            }
            ExprKind::Attempt { body, default } => self.attempt(body, default.as_deref(), place),
            ExprKind::Yield(value) => {
                let shape = self.expression(value);
                self.frame.yielded.join(&shape);
                Flags::NONE.into()
            }
            ExprKind::Invalid(parts) => self.invalid(parts),
        }
    }

    fn invalid(&mut self, parts: &'m [Expr]) -> Shape<'m> {
        for part in parts {
            let shape = self.expression(part);
            self.heap.escape(&shape);
        }
        Shape::any()
    }

    /// What a loop over `source` visits.
    pub(super) fn item_of(&mut self, source: &'m Expr) -> Shape<'m> {
        let shape = self.expression(source);
        self.require_iterable(&shape, source.span, "`for`");
        self.heap.iterate(&shape)
    }

    pub(super) fn bounds(&mut self, bounds: &'m Bounds) {
        for bound in [&bounds.start, &bounds.stop, &bounds.step].into_iter().flatten() {
            let shape = self.expression(bound);
            self.require_number(&shape, bound.span, "a slice's bound");
        }
    }

    fn display(
        &mut self,
        class: SequenceClass,
        elements: &'m [Element],
        place: Place,
    ) -> Shape<'m> {
        let mut items = Vec::with_capacity(elements.len());
        let mut has_positions = class != SequenceClass::Set;
        for element in elements {
            items.push(match element {
                Element::One(item) => self.expression(item),
                Element::Spread(source) => {
                    has_positions = false;
                    self.item_of(source)
                }
            });
        }
        if has_positions {
            self.heap.fixed(place.site, class, &items)
        } else {
            self.heap.sequence(place.site, class, &items.into_iter().collect())
        }
    }

    fn dict_display(&mut self, entries: &'m [Entry], place: Place) -> Shape<'m> {
        let mut record = Record::default();
        for entry in entries {
            match entry {
                Entry::Pair(key, value) => {
                    let key = self.expression(key);
                    let value = self.expression(value);
                    match key.single() {
                        Some(Part::Text(name)) => record.set(name, value),
                        _ => record.include(&key, &value),
                    }
                }
                Entry::Spread(source) => {
                    let shape = self.expression(source);
                    self.require_dict(&shape, source.span, "`**`");
                    record.overwrite(self.copy_contents(&shape));
                }
            }
        }
        self.new_dict(place.site, DictClass::Plain, record)
    }

    fn template(&mut self, pieces: &'m [Piece]) -> Shape<'m> {
        for piece in pieces {
            if let Piece::Field { value, spec, .. } = piece {
                self.expression(value);
                if let Some(spec) = spec {
                    self.expression(spec);
                }
            }
        }
        Flags::STR.into()
    }

    fn comprehension(&mut self, collect: &'m Collect, place: Place) -> Shape<'m> {
        let before = self.reach;
        let mut opened = None;
        for clause in &collect.clauses {
            match clause {
                Clause::For { target, source } => {
                    let item = self.item_of(source);
                    if opened.is_none() {
                        if let Some(enough) = &collect.enough {
                            self.expression(enough);
                        }
                        opened = Some(self.open_loop(collect));
                    }
                    self.assign(target, item);
                }
                Clause::If(test) => {
                    let outer = std::mem::replace(&mut self.test, TestContext::FILTER);
                    let outcome = self.condition(test);
                    self.test = outer;
                    self.assume(test, &outcome, true);
                }
                Clause::Let { target, value } => {
                    let shape = self.expression(value);
                    self.assign(target, shape);
                }
                Clause::Row { target, rows } => {
                    let row = self.expression(&rows.source);
                    self.decide_expected(rows, &row);
                    self.assign(target, row);
                }
            }
        }
        let collected = self.output(&collect.output, place);
        if let Some(opened) = opened {
            self.close_loop(opened, &collect.variables);
        }
        self.reach = before;
        collected
    }

    fn output(&mut self, output: &'m Output, place: Place) -> Shape<'m> {
        match output {
            Output::List(item) => {
                let item = self.expression(item);
                self.heap.list(place.site, &item)
            }
            Output::Set(item) => {
                let item = self.expression(item);
                self.heap.sequence(place.site, SequenceClass::Set, &item)
            }
            Output::Dict { key, value } => {
                let key = self.expression(key);
                let value = self.expression(value);
                let mut record = Record::default();
                record.include(&key, &value);
                self.new_dict(place.site, DictClass::Plain, record)
            }
        }
    }

    fn attempt(&mut self, body: &'m Expr, default: Option<&'m Expr>, place: Place) -> Shape<'m> {
        let start = self.variables.open_region();
        let value = self.expression(body);
        let default = default.map(|default| self.expression(default));
        self.variables.close_region(start);
        if let Some(default) = default {
            return value.or(default);
        }
        let record = Record::of([
            ("ok", Flags::BOOL.into()),
            ("value", value.or(Flags::NONE)),
            ("error", (Flags::STR | Flags::NONE).into()),
        ]);
        self.new_dict(place.site, DictClass::Attempt, record)
    }
}

fn of_constant(constant: &Constant) -> Shape<'_> {
    match constant {
        Constant::None => Flags::NONE.into(),
        Constant::Bool(flag) => Shape::outcome(*flag, !flag),
        Constant::Int(integer) => Part::Integer(*integer).into(),
        Constant::Big(_) => Flags::INT.into(),
        Constant::Float(_) => Flags::FLOAT.into(),
        Constant::Text(text) => Part::Text(text).into(),
        Constant::Bytes(_) => Flags::BYTES.into(),
    }
}
