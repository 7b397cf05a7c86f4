//! The walk over expressions.

use super::{Context, Passed, Walk, root, stored};
use crate::explain::origins::{Origin, Origins};
use crate::ir::{
    Argument, Bounds, Clause, Collect, Element, Entry, Expr, ExprKind, MethodCall, Output, Piece,
};
use crate::value::{Behavior, Builtin};

impl<'p> Walk<'p> {
    pub(super) fn expression(&mut self, expr: &'p Expr, context: &Context) -> Origins {
        self.steps += 1;
        self.depth += 1;
        let origins = self.origins_of(expr, context);
        self.depth -= 1;
        origins
    }

    fn all(&mut self, parts: impl IntoIterator<Item = &'p Expr>, context: &Context) -> Origins {
        let mut origins = Origins::default();
        for part in parts {
            origins = origins.with(&self.expression(part, context));
        }
        origins
    }

    pub(super) fn bounds(&mut self, bounds: &'p Bounds, context: &Context) -> Origins {
        self.all([&bounds.start, &bounds.stop, &bounds.step].into_iter().flatten(), context)
    }

    /// `branches` run only for some values of `test`.
    fn decided(
        &mut self,
        test: &'p Expr,
        branches: impl IntoIterator<Item = &'p Expr>,
        context: &Context,
    ) -> Origins {
        let test = self.expression(test, context);
        let mark = self.variables.mark();
        let branches = self.all(branches, &context.under(&test));
        self.variables.merge_since(mark);
        test.with(&branches)
    }

    fn origins_of(&mut self, expr: &'p Expr, context: &Context) -> Origins {
        match &expr.kind {
            ExprKind::Constant(_)
            | ExprKind::SpelledNone
            | ExprKind::Builtin(_)
            | ExprKind::Class(_) => Origins::default(),
            ExprKind::Variable(variable) => self.variables.get(*variable),
            ExprKind::Function { function, defaults } => {
                self.all(defaults, context).with(&Origins::from_iter([Origin::Function(*function)]))
            }
            ExprKind::List(elements) | ExprKind::Tuple(elements) | ExprKind::Set(elements) => {
                let parts = elements.iter().map(|(Element::One(x) | Element::Spread(x))| x);
                self.all(parts, context)
            }
            ExprKind::Dict(entries) => self.all(entries.iter().flat_map(entry_parts), context),
            ExprKind::Template(pieces) => self.all(pieces.iter().flat_map(piece_parts), context),
            ExprKind::Binary { first, rest, .. } => {
                self.all([&**first].into_iter().chain(rest.iter().map(|(_, x)| x)), context)
            }
            ExprKind::Compare { first, rest, .. } => {
                self.all([&**first].into_iter().chain(rest.iter().map(|(_, x)| x)), context)
            }
            ExprKind::Unary { operand: inner, .. }
            | ExprKind::Attribute { base: inner, .. }
            | ExprKind::RowField { row: inner, .. } => self.expression(inner, context),
            ExprKind::And(operands) | ExprKind::Or(operands) => match operands.split_first() {
                Some((first, rest)) => self.decided(first, rest, context),
                None => Origins::default(),
            },
            ExprKind::Conditional { test, then, otherwise } => {
                self.decided(test, [&**then, &**otherwise], context)
            }
            ExprKind::Attempt { body, default } => self.decided(body, default.as_deref(), context),
            ExprKind::Assign { variable, value } => {
                let origins = self.expression(value, context);
                self.variables.assign(*variable, stored(&origins, context), root(value));
                origins
            }
            ExprKind::Index { base, index } => self.all([&**base, &**index], context),
            ExprKind::Slice { base, bounds } => {
                self.expression(base, context).with(&self.bounds(bounds, context))
            }
            ExprKind::Rows(rows) => self.expression(&rows.source, context),
            ExprKind::FieldOrVariable(choice) => {
                self.expression(&choice.row, context).with(&self.variables.get(choice.variable))
            }
            ExprKind::Call { callee, arguments } => self.call(callee, arguments, context),
            ExprKind::Method(call) => self.method_call(call, context),
            ExprKind::Tool(call) => self.tool_call(call, expr.span, context),
            ExprKind::Collect(collect) => self.comprehension(collect, context),
            ExprKind::Block { statements, value } => {
                self.block(statements, context);
                self.expression(value, context)
            }
            ExprKind::Yield(value) => {
                let origins = self.expression(value, context);
                self.frame.returned = stored(&origins, context).with(&self.frame.returned);
                Origins::default()
            }
            ExprKind::Invalid(parts) => self.all(parts, context),
        }
    }

    fn comprehension(&mut self, collect: &'p Collect, context: &Context) -> Origins {
        let mark = self.variables.mark();
        let mut inside = context.clone();
        let mut sources = Origins::default();
        let mut tests = self.all(&collect.enough, context);
        for clause in &collect.clauses {
            match clause {
                Clause::For { target, source } => {
                    let items = self.passed(source, &inside);
                    self.assign(target, &items, &Context::default());
                    inside = inside.for_each(&items.origins);
                    sources = sources.with(&items.origins.only_calls());
                }
                Clause::If(test) => {
                    let test = self.expression(test, &inside);
                    inside = inside.under(&test);
                    tests = tests.with(&test.only_calls());
                }
                Clause::Let { target, value } => {
                    let value = self.passed(value, &inside);
                    self.assign(target, &value, &Context::default());
                }
                Clause::Row { target, rows } => {
                    let row = self.passed(&rows.source, &inside);
                    self.assign(target, &row, &Context::default());
                }
            }
        }
        let visits = self.visits;
        let output = match &collect.output {
            Output::List(item) | Output::Set(item) => self.expression(item, &inside),
            Output::Dict { key, value } => self.all([key, value], &inside),
        };
        self.variables.merge_since(mark);
        // A call for each item already needs the sources and the tests.
        if self.visits > visits { output } else { output.with(&sources).with(&tests) }
    }

    /// The positional arguments, and all of the others as one.
    fn arguments(
        &mut self,
        arguments: &'p [Argument],
        context: &Context,
    ) -> (Vec<Passed>, Origins) {
        let mut positional = Vec::new();
        let mut others = Origins::default();
        for (position, argument) in arguments.iter().enumerate() {
            match argument {
                Argument::Positional(value) if position == positional.len() => {
                    positional.push(self.passed(value, context));
                }
                Argument::Positional(value)
                | Argument::Spread(value)
                | Argument::Keyword(_, value)
                | Argument::SpreadKeywords(value) => {
                    others = others.with(&self.expression(value, context));
                }
            }
        }
        (positional, others)
    }

    fn call(&mut self, callee: &'p Expr, arguments: &'p [Argument], context: &Context) -> Origins {
        let function = self.expression(callee, context);
        let (positional, others) = self.arguments(arguments, context);
        let all = positional.iter().fold(others.clone(), |all, given| all.with(&given.origins));
        if function.functions().next().is_some() {
            let is_one_of_several = function.functions().nth(1).is_some();
            let inside = if is_one_of_several { context.under(&function) } else { context.clone() };
            let mut result = Origins::default();
            for id in function.functions() {
                result = result.with(&self.call_function(id, &positional, &others, &inside));
            }
            return result;
        }
        match callee.kind {
            ExprKind::Builtin(builtin) if returns_function(builtin) => all,
            ExprKind::Call { .. } => all.with(&function),
            ExprKind::Builtin(builtin) if builtin.behavior == Behavior::ChangesFirst => {
                if let Some(changed) = positional.first().and_then(|first| first.root) {
                    self.variables.change(changed, &stored(&all, context));
                }
                all
            }
            _ => self.call_back(&all.with(&function), context),
        }
    }

    fn method_call(&mut self, call: &'p MethodCall, context: &Context) -> Origins {
        let receiver = self.expression(&call.receiver, context);
        let (positional, others) = self.arguments(&call.arguments, context);
        let mut given = positional.iter().fold(others, |all, given| all.with(&given.origins));
        let methods = call.methods.map_or(&[][..], |methods| methods.all());
        if matches!(call.name.text.as_str(), "sort" | "sub" | "subn") {
            given = self.call_back(&given.with(&receiver), context);
        }
        if methods.iter().any(|(_, method)| method.behavior == Behavior::ChangesFirst)
            && let Some(changed) = root(&call.receiver)
        {
            self.variables.change(changed, &stored(&given, context));
        }
        receiver.with(&given)
    }

    /// A builtin calls each function among its arguments, for the items of the others.
    fn call_back(&mut self, arguments: &Origins, context: &Context) -> Origins {
        let items = arguments.only_calls();
        let mut result = items.clone();
        for id in arguments.functions() {
            result = result.with(&self.call_function(id, &[], &items, &context.for_each(&items)));
        }
        result
    }
}

fn returns_function(builtin: &Builtin) -> bool {
    matches!(builtin.name, "cache" | "lru_cache" | "partial" | "wraps" | "_function_or" | "_async")
}

fn entry_parts(entry: &Entry) -> impl Iterator<Item = &Expr> {
    let parts = match entry {
        Entry::Pair(key, value) => [Some(key), Some(value)],
        Entry::Spread(source) => [Some(source), None],
    };
    parts.into_iter().flatten()
}

fn piece_parts(piece: &Piece) -> impl Iterator<Item = &Expr> {
    let parts = match piece {
        Piece::Text(_) => [None, None],
        Piece::Field { value, spec, .. } => [Some(value), spec.as_deref()],
    };
    parts.into_iter().flatten()
}
