//! The walk over statements and calls. It goes into a function at each call of it.

mod expressions;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::origins::{Origin, Origins, Variables};
use super::{Explanation, PossibleCall};
use crate::ir::{
    Expr, ExprKind, FunctionId, Module, Statement, StatementKind, Target, TargetKind, ToolArgument,
    ToolCall, Try, VariableId,
};
use crate::source::{Source, Span};
use crate::wording::{clip, summary};

/// Past this many expressions, or this depth, a function is left to be walked once at the end.
const MAX_STEPS: usize = 100_000;
const MAX_DEPTH: usize = 96;

#[derive(Clone, Default)]
struct Context {
    /// What decides whether, and how often, the code runs.
    control: Origins,
    /// The part of that which comes from tests.
    tests: Origins,
    is_repeated: bool,
    is_conditional: bool,
}

impl Context {
    fn under(&self, test: &Origins) -> Self {
        let test = test.only_calls();
        Self {
            control: self.control.clone().with(&test),
            tests: self.tests.clone().with(&test),
            is_conditional: true,
            ..*self
        }
    }

    fn for_each(&self, items: &Origins) -> Self {
        let control = self.control.clone().with(&items.only_calls());
        Self { control, is_repeated: true, ..self.clone() }
    }
}

/// A value, and the variable that it is, or is a part of.
#[derive(Clone, Default)]
struct Passed {
    origins: Origins,
    root: Option<VariableId>,
}

#[derive(Default)]
struct Frame {
    returned: Origins,
    /// A `break`, `continue`, `return` or `raise` may have skipped the code.
    has_jumped: bool,
    has_returned: bool,
}

pub(super) struct Walk<'p> {
    module: &'p Module,
    source: &'p Source,
    calls: Vec<PossibleCall>,
    /// The index of the call at each place in the source.
    indexes: HashMap<(u32, u32), usize>,
    /// How many times a call has been met.
    visits: usize,
    variables: Variables,
    frame: Frame,
    /// The functions that are being walked, each with whether it calls itself.
    running: Vec<(FunctionId, bool)>,
    walked: HashSet<FunctionId>,
    /// The functions that were not walked at some call.
    skipped: BTreeSet<FunctionId>,
    steps: usize,
    depth: usize,
}

impl<'p> Walk<'p> {
    pub(super) fn new(module: &'p Module, source: &'p Source) -> Self {
        Self {
            module,
            source,
            calls: Vec::new(),
            indexes: HashMap::default(),
            visits: 0,
            variables: Variables::default(),
            frame: Frame::default(),
            running: Vec::new(),
            walked: HashSet::default(),
            skipped: BTreeSet::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub(super) fn finish(mut self) -> Explanation {
        let returned = self.body(FunctionId(0), &Context::default());
        // A function that was not followed may still be called, in any way.
        let unknown = Context { is_repeated: true, is_conditional: true, ..Context::default() };
        let mut unwalked = (0..self.module.functions.len() as u32).map(FunctionId);
        let mut done = HashSet::default();
        while let Some(id) =
            self.skipped.pop_first().or_else(|| unwalked.find(|id| !self.walked.contains(id)))
        {
            if done.insert(id) {
                self.body(id, &unknown);
            }
        }
        Explanation { calls: self.calls, returned: returned.calls().collect() }
    }

    fn body(&mut self, id: FunctionId, context: &Context) -> Origins {
        let Some(function) = self.module.function(id) else { return Origins::default() };
        self.walked.insert(id);
        self.running.push((id, false));
        let context = Context {
            is_conditional: context.is_conditional || self.frame.has_jumped,
            ..context.clone()
        };
        let outer = std::mem::take(&mut self.frame);
        self.block(&function.body, &context);
        if self.running.last().is_some_and(|(_, is_recursive)| *is_recursive) {
            self.frame.has_jumped = false;
            self.block(&function.body, &context.for_each(&Origins::default()));
        }
        self.running.pop();
        std::mem::replace(&mut self.frame, outer).returned
    }

    /// `others` are the arguments that have no known position.
    fn call_function(
        &mut self,
        id: FunctionId,
        positional: &[Passed],
        others: &Origins,
        context: &Context,
    ) -> Origins {
        let Some(function) = self.module.function(id) else { return Origins::default() };
        let all = positional.iter().fold(others.clone(), |all, given| all.with(&given.origins));
        let mut is_followed = self.steps < MAX_STEPS && self.depth < MAX_DEPTH;
        if let Some((_, is_recursive)) = self.running.iter_mut().find(|(known, _)| *known == id) {
            *is_recursive = true;
            is_followed = false;
        } else if !is_followed {
            self.skipped.insert(id);
        }
        for (position, parameter) in function.parameters.iter().enumerate() {
            let is_last = position + 1 == function.parameters.len();
            let mut given = positional.get(position).cloned().unwrap_or_default();
            if position >= positional.len() {
                given.origins = others.clone();
            } else if is_last && positional.len() > function.parameters.len() {
                given.origins = all.clone();
            }
            if is_followed {
                self.variables.assign(parameter.variable, given.origins, given.root);
            } else {
                self.variables.change(parameter.variable, &given.origins);
            }
        }
        if is_followed { self.body(id, context) } else { all.only_calls() }
    }

    fn tool_call(&mut self, call: &'p ToolCall, span: Span, context: &Context) -> Origins {
        let mut needs = context.control.clone();
        for ToolArgument::Named(_, value) | ToolArgument::Spread(value) in &call.arguments {
            needs = needs.with(&self.expression(value, context));
        }
        let Some(tool) = self.module.tools.get(call.tool) else { return needs };
        let is_conditional = context.is_conditional || self.frame.has_jumped;
        self.visits += 1;
        let index = *self.indexes.entry((span.start, span.end)).or_insert(self.calls.len());
        if let Some(known) = self.calls.get_mut(index) {
            known.is_repeated = true;
            known.is_conditional &= is_conditional;
            known.needs.extend(needs.calls().filter(|needed| *needed != index));
            known.needs.sort_unstable();
            known.needs.dedup();
        } else {
            self.calls.push(PossibleCall {
                tool: tool.name().to_owned(),
                line: self.source.line(span),
                source: summary(&clip(self.source.snippet(span), 400), 403),
                is_effect: !tool.contract.behavior.read_only,
                is_repeated: context.is_repeated,
                is_conditional,
                needs: needs.calls().collect(),
            });
        }
        Origins::from_iter([Origin::Call(index)])
    }

    fn block(&mut self, statements: &'p [Statement], context: &Context) {
        self.depth += 1;
        for statement in statements {
            self.statement(statement, context);
        }
        self.depth -= 1;
    }

    /// Statements that may not run.
    fn branch(&mut self, statements: &'p [Statement], context: &Context) {
        let mark = self.variables.mark();
        self.block(statements, context);
        self.variables.merge_since(mark);
    }

    fn statement(&mut self, statement: &'p Statement, context: &Context) {
        match &statement.kind {
            StatementKind::Expr(value) => drop(self.expression(value, context)),
            StatementKind::Assign { targets, value } => {
                let value = self.passed(value, context);
                for target in targets {
                    self.assign(target, &value, context);
                }
            }
            StatementKind::Update { target, value, .. } => {
                let origins = self.expression(value, context);
                self.change(target, &origins, context);
            }
            StatementKind::Delete(target) => self.change(target, &Origins::default(), context),
            StatementKind::If { arms, otherwise } => {
                let mut inside = context.clone();
                for (test, body) in arms {
                    inside = inside.under(&self.expression(test, &inside));
                    self.branch(body, &inside);
                }
                self.branch(otherwise, &inside);
            }
            StatementKind::While { test, body, otherwise } => {
                self.repeat(context, |this| {
                    let test = this.expression(test, &context.for_each(&Origins::default()));
                    this.branch(body, &context.for_each(&test));
                });
                self.branch(otherwise, &context.under(&Origins::default()));
            }
            StatementKind::For { target, source, body, otherwise } => {
                let mut items = self.passed(source, context);
                self.repeat(context, |this| {
                    // The body may add to the list that it goes through.
                    if let ExprKind::Variable(list) = source.kind {
                        items.origins = this.variables.get(list).with(&items.origins);
                    }
                    this.assign(target, &items, &Context::default());
                    this.branch(body, &context.for_each(&items.origins));
                });
                self.branch(otherwise, &context.under(&items.origins));
            }
            StatementKind::Break | StatementKind::Continue => self.frame.has_jumped = true,
            StatementKind::Return(value) => {
                let origins = self.expression(value, context);
                self.frame.returned = origins.with(&self.frame.returned);
                self.frame.has_jumped = true;
                self.frame.has_returned = true;
            }
            StatementKind::Raise(exception) => {
                if let Some(exception) = exception {
                    self.expression(exception, context);
                }
                self.frame.has_jumped = true;
                self.frame.has_returned = true;
            }
            StatementKind::Try(attempt) => self.try_statement(attempt, context),
        }
    }

    /// Walks an outermost loop twice, so that a round sees what the one before it left.
    fn repeat(&mut self, context: &Context, mut round: impl FnMut(&mut Self)) {
        let had_jumped = self.frame.has_jumped;
        let rounds = if context.is_repeated { 1 } else { 2 };
        for _ in 0..rounds {
            self.frame.has_jumped = had_jumped;
            round(self);
        }
        self.frame.has_jumped = had_jumped || self.frame.has_returned;
    }

    fn try_statement(&mut self, attempt: &'p Try, context: &Context) {
        let had_jumped = self.frame.has_jumped;
        let known_calls = self.calls.len();
        self.branch(&attempt.body, context);
        let attempted = (known_calls..self.calls.len()).map(Origin::Call).collect();
        let after = context.under(&attempted);
        for handler in &attempt.handlers {
            if let Some(variable) = handler.variable {
                self.variables.assign(variable, attempted.clone(), None);
            }
            self.branch(&handler.body, &after);
        }
        self.branch(&attempt.otherwise, &after);

        let has_jumped = std::mem::replace(&mut self.frame.has_jumped, had_jumped);
        self.block(&attempt.finally, context);
        self.frame.has_jumped |= has_jumped;
    }

    fn passed(&mut self, value: &'p Expr, context: &Context) -> Passed {
        Passed { origins: self.expression(value, context), root: root(value) }
    }

    fn assign(&mut self, target: &'p Target, value: &Passed, context: &Context) {
        match &target.kind {
            TargetKind::Variable(variable) => {
                let root = value.root.filter(|root| root != variable);
                self.variables.assign(*variable, stored(&value.origins, context), root);
            }
            TargetKind::Unpack { parts, .. } => {
                for part in parts {
                    self.assign(part, value, context);
                }
            }
            _ => self.change(target, &value.origins, context),
        }
    }

    fn change(&mut self, target: &'p Target, value: &Origins, context: &Context) {
        let mut origins = value.clone();
        let changed = match &target.kind {
            TargetKind::Variable(variable) => Some(*variable),
            TargetKind::Item { base, index } => {
                self.expression(base, context);
                origins = origins.with(&self.expression(index, context));
                root(base)
            }
            TargetKind::Slice { base, bounds } => {
                self.expression(base, context);
                origins = origins.with(&self.bounds(bounds, context));
                root(base)
            }
            TargetKind::Unpack { parts, .. } => {
                return parts.iter().for_each(|part| self.change(part, value, context));
            }
        };
        if let Some(variable) = changed {
            self.variables.change(variable, &stored(&origins, context));
        }
    }
}

/// What a variable comes from once `value` is stored in it here.
fn stored(value: &Origins, context: &Context) -> Origins {
    let deciders = if value.calls().next().is_some() { &context.tests } else { &context.control };
    value.clone().with(deciders)
}

/// The variable that an expression is, or reads a part of.
fn root(mut expr: &Expr) -> Option<VariableId> {
    loop {
        expr = match &expr.kind {
            ExprKind::Variable(variable) => return Some(*variable),
            ExprKind::Attribute { base, .. } | ExprKind::Index { base, .. } => base,
            ExprKind::Method(call) => &call.receiver,
            _ => return None,
        };
    }
}
