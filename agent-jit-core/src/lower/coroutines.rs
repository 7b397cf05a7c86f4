//! `async def` and `await`, and the tool calls that wait for an `await`.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::awaited::Awaited;
use super::functions::Contents;
use super::{Lowerer, build, globals, visit};
use crate::diagnostic::Code;
use crate::ir::{
    Argument, Element, Entry, Expr, ExprKind, Output, Parameter, ParameterKind, ToolArgument,
    VariableId,
};
use crate::library;
use crate::syntax::ast;

/// What is known of a function that `async def` names.
pub(super) struct AsyncFunction {
    /// The positions of the parameters that it awaits.
    awaited: SmallVec<[usize; 2]>,
}

/// A call of one of the private builtins that make and run coroutines.
pub(super) fn apply(builtin: &str, value: Expr) -> Expr {
    let span = value.span;
    let callee = library::find(builtin).and_then(|member| globals::value(member, span));
    build::call(span, callee.unwrap_or_else(|| build::invalid(span)), [value])
}

/// `await work`
pub(super) fn awaited(work: Expr) -> Expr {
    match work.kind {
        ExprKind::Tool(_)
        | ExprKind::List(_)
        | ExprKind::Dict(_)
        | ExprKind::Collect(_)
        | ExprKind::Constant(_)
        | ExprKind::Invalid(_) => work,
        _ => apply("_await", work),
    }
}

/// Visits the items of a collection, as far as they are written in place. Says whether all are.
pub(super) fn each_item(collection: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) -> bool {
    let mut is_whole = true;
    match &mut collection.kind {
        ExprKind::List(elements) | ExprKind::Tuple(elements) | ExprKind::Set(elements) => {
            for element in elements {
                match element {
                    Element::One(item) => visit(item),
                    Element::Spread(more) => is_whole &= each_item(more, visit),
                }
            }
        }
        ExprKind::Dict(entries) => {
            for entry in entries {
                match entry {
                    Entry::Pair(_, value) => visit(value),
                    Entry::Spread(_) => is_whole = false,
                }
            }
        }
        ExprKind::Collect(collect) => match &mut collect.output {
            Output::List(item) | Output::Set(item) | Output::Dict { value: item, .. } => {
                visit(item)
            }
        },
        _ => is_whole = false,
    }
    is_whole
}

impl Lowerer<'_> {
    /// The closure of an `async def`, as a function whose calls give coroutines.
    pub(super) fn asynchronous(&mut self, closure: Expr) -> Expr {
        if let ExprKind::Function { function, .. } = closure.kind
            && let Some(function) = self.module.functions.get_mut(function.0 as usize)
            && !function.is_generator
        {
            function.is_coroutine = true;
            return apply("_async", closure);
        }
        closure
    }

    /// Records what a `def` has given to `variable`.
    pub(super) fn note_def(&mut self, variable: VariableId, def: &ast::Def) {
        if !def.is_async {
            self.async_functions.remove(&variable);
            return;
        }
        let names = Awaited::in_body(&def.body);
        let mut awaited = SmallVec::new();
        for (position, parameter) in def.parameters.iter().enumerate() {
            if names.has_value(&parameter.name.text) {
                awaited.push(position);
            }
        }
        if def.decorators.is_empty() {
            self.async_functions.insert(variable, AsyncFunction { awaited });
        }
    }

    fn async_function(&self, callee: &Expr) -> Option<&AsyncFunction> {
        let ExprKind::Variable(variable) = callee.kind else { return None };
        self.async_functions.get(&variable)
    }

    pub(super) fn is_async_call(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Call { callee, .. } if self.async_function(callee).is_some())
    }

    /// The program's own body awaits what it returns or drops, so that `main()` runs.
    pub(super) fn awaited_by_program(&self, value: Expr) -> Expr {
        if self.has_async && self.outer_functions.is_empty() { awaited(value) } else { value }
    }

    /// The value of a statement that is only an expression.
    pub(super) fn dropped(&mut self, value: Expr) -> Expr {
        if !self.outer_functions.is_empty() && self.is_async_call(&value) {
            let message = "this coroutine never runs; write await before it";
            self.report(Code::UnusedValue, value.span, message);
        }
        match &value.kind {
            ExprKind::Call { callee, .. } if globals::path_of(callee).is_empty() => {
                self.awaited_by_program(value)
            }
            _ => value,
        }
    }

    /// Makes `work` a coroutine if it is a tool call. Its arguments are still evaluated at once.
    pub(super) fn defer(&mut self, work: &mut Expr) {
        let span = work.span;
        if !matches!(work.kind, ExprKind::Tool(_)) {
            return;
        }
        let mut call = std::mem::replace(work, build::none(span));
        let mut values = Vec::new();
        let mut body = self.closure(SmolStr::new_static("<coroutine>"), span, &[], |this| {
            let mut parameters = Vec::new();
            if let ExprKind::Tool(call) = &mut call.kind {
                for argument in &mut call.arguments {
                    if let Some((parameter, value)) = this.take_argument(argument) {
                        parameters.push(parameter);
                        values.push(value);
                    }
                }
            }
            Contents { parameters, body: vec![build::return_value(call)] }
        });
        if let ExprKind::Function { defaults, .. } = &mut body.kind {
            *defaults = values;
        }
        *work = apply("_coroutine", body);
    }

    /// Puts a new parameter in the place of a computed argument, which becomes its default.
    fn take_argument(&mut self, argument: &mut ToolArgument) -> Option<(Parameter, Expr)> {
        let is_spread = matches!(argument, ToolArgument::Spread(_));
        let (ToolArgument::Named(_, place) | ToolArgument::Spread(place)) = argument;
        if matches!(place.kind, ExprKind::Constant(_) | ExprKind::SpelledNone) {
            return None;
        }
        let span = place.span;
        let parameter = self.hidden_parameter(SmolStr::default(), ParameterKind::PositionalOnly);
        let mut value = std::mem::replace(place, build::variable(span, parameter.variable));
        if is_spread {
            value = Expr::new(span, ExprKind::Dict(vec![Entry::Spread(value)]));
        }
        Some((Parameter { has_default: true, ..parameter }, value))
    }

    pub(super) fn defer_items(&mut self, collection: &mut Expr) {
        each_item(collection, &mut |item| self.defer(item));
    }

    /// Defers the tool calls in a `value` that is stored in `target` and awaited from there.
    pub(super) fn defer_stored(&mut self, target: &ast::Target, value: &mut Expr) {
        let Some(awaited) = &self.function.awaited else { return };
        match &target.kind {
            ast::TargetKind::Name(name) if awaited.has_value(name) => self.defer(value),
            ast::TargetKind::Name(name) if awaited.has_items_of(name) => self.defer_items(value),
            ast::TargetKind::Item { base, .. }
                if visit::as_name(base).is_some_and(|name| awaited.has_items_of(name)) =>
            {
                self.defer(value);
            }
            _ => {}
        }
    }

    /// Defers the tool calls that a method adds to a collection whose items are awaited.
    pub(super) fn defer_added(&mut self, receiver: &Expr, method: &str, given: &mut [Argument]) {
        if let Some(awaited) = &self.function.awaited
            && let ExprKind::Variable(variable) = receiver.kind
            && self.module.variable(variable).is_some_and(|own| awaited.has_items_of(&own.name))
            && let [Argument::Positional(added)] = given
        {
            match method {
                "append" | "add" => self.defer(added),
                "extend" => self.defer_items(added),
                _ => {}
            }
        }
    }

    /// Defers the tool calls that are passed for parameters which the callee awaits.
    pub(super) fn defer_passed(&mut self, callee: &Expr, given: &mut [Argument]) {
        let Some(function) = self.async_function(callee) else { return };
        for position in function.awaited.clone() {
            if let Some(Argument::Positional(work)) = given.get_mut(position) {
                self.defer(work);
            }
        }
    }
}
