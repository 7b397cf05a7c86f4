//! What a piece of a program may do.

use smallvec::SmallVec;

use super::walk::Part;
use crate::ir::{
    Argument, Expr, ExprKind, Module, Statement, StatementKind, Target, TargetKind, VariableId,
};
use crate::lower::globals;
use crate::value::{Behavior, Builtin};

/// What the whole program's parts are.
pub(super) struct Context {
    /// For each of the module's tools.
    is_read_only: SmallVec<[bool; 8]>,
    /// For each variable: whether lowering made it up.
    is_temporary: SmallVec<[bool; 32]>,
}

impl Context {
    pub(super) fn new(module: &Module) -> Self {
        Self {
            is_read_only: module
                .tools
                .iter()
                .map(|tool| tool.contract.behavior.read_only)
                .collect(),
            is_temporary: module
                .variables
                .iter()
                .map(|variable| variable.name.is_empty())
                .collect(),
        }
    }

    fn is_temporary(&self, variable: VariableId) -> bool {
        self.is_temporary.get(variable.0 as usize) == Some(&true)
    }
}

#[derive(Default)]
pub(super) struct Facts {
    pub(super) has_read: bool,
    pub(super) has_effect: bool,
    /// It may change a value, print, sleep, jump, or run a function that could do anything.
    pub(super) is_opaque: bool,
    /// It makes an iterator or a `defaultdict`, which change when they are merely read.
    pub(super) makes_state: bool,
    /// It has a slice, `any`, `all` or `next`, which may need only the start of a list.
    pub(super) may_stop_early: bool,
    /// Each read of a variable.
    pub(super) reads: SmallVec<[VariableId; 16]>,
    /// The named variables that it assigns, apart from those of its comprehensions.
    pub(super) writes: SmallVec<[VariableId; 2]>,
}

impl Facts {
    pub(super) fn of(context: &Context, part: Part<'_>) -> Self {
        let mut facts = Self::default();
        facts.add(context, part);
        facts
    }

    pub(super) fn of_each(context: &Context, block: &mut [Statement]) -> Vec<Self> {
        block.chunks_mut(1).map(|statement| Self::of(context, Part::Block(statement))).collect()
    }

    /// Whether it only works out a value.
    pub(super) fn is_inert(&self) -> bool {
        !self.has_effect && !self.is_opaque
    }

    pub(super) fn count_reads(&self, variable: VariableId) -> usize {
        self.reads.iter().filter(|read| **read == variable).count()
    }

    /// Most parts are leaves, so those are handled without a call.
    #[inline]
    pub(super) fn add(&mut self, context: &Context, part: Part<'_>) {
        match part {
            Part::Expr(Expr { kind: ExprKind::Constant(_), .. }) => {}
            Part::Expr(Expr { kind: ExprKind::Variable(variable), .. }) => {
                self.reads.push(*variable)
            }
            Part::Target(Target { kind: TargetKind::Variable(variable), .. }) => {
                self.write(context, *variable);
            }
            _ => self.add_branch(context, part),
        }
    }

    fn add_branch(&mut self, context: &Context, mut part: Part<'_>) {
        let writes_before = self.writes.len();
        match &mut part {
            Part::Expr(expr) => self.note(context, expr),
            Part::Target(target) => {
                self.is_opaque |= !matches!(target.kind, TargetKind::Unpack { .. });
            }
            Part::Block(block) => {
                for statement in block.iter() {
                    self.note_statement(&statement.kind);
                }
            }
        }
        let Part::Expr(expr) = part else {
            return part.children(&mut |child| self.add(context, child));
        };
        Part::Expr(expr).children(&mut |child| self.add(context, child));
        if self.writes.len() > writes_before
            && let ExprKind::Collect(collect) = &expr.kind
        {
            let inner: SmallVec<[_; 4]> = self.writes.drain(writes_before..).collect();
            self.writes
                .extend(inner.into_iter().filter(|write| !collect.variables.contains(write)));
        }
    }

    fn write(&mut self, context: &Context, variable: VariableId) {
        if !context.is_temporary(variable) {
            self.writes.push(variable);
        }
    }

    fn note_statement(&mut self, statement: &StatementKind) {
        match statement {
            StatementKind::Expr(_) | StatementKind::Assign { .. } => {}
            StatementKind::Update { target, .. } => {
                self.is_opaque = true;
                if let TargetKind::Variable(variable) = target.kind {
                    self.reads.push(variable);
                }
            }
            _ => self.is_opaque = true,
        }
    }

    fn note(&mut self, context: &Context, expr: &Expr) {
        match &expr.kind {
            ExprKind::FieldOrVariable(choice) => self.reads.push(choice.variable),
            ExprKind::Assign { variable, .. } => self.write(context, *variable),
            ExprKind::Tool(call) if context.is_read_only.get(call.tool) == Some(&true) => {
                self.has_read = true
            }
            ExprKind::Tool(_) => self.has_effect = true,
            ExprKind::Slice { .. } => self.may_stop_early = true,
            ExprKind::Yield(_) => {
                self.is_opaque = true;
                self.makes_state = true;
            }
            ExprKind::Builtin(_) | ExprKind::Class(_) => self.note_global(expr),
            ExprKind::Call { callee, arguments } => {
                let is_known = matches!(callee.kind, ExprKind::Builtin(_) | ExprKind::Class(_));
                self.is_opaque |= !is_known || may_call_back(arguments);
            }
            ExprKind::Method(call) => {
                let methods = call.methods.map_or(&[][..], |methods| methods.all());
                self.is_opaque |= methods.is_empty()
                    || may_call_back(&call.arguments)
                    || methods.iter().any(|(_, method)| is_opaque(method));
                self.makes_state |= matches!(call.name.text.as_str(), "finditer" | "elements");
            }
            _ => {}
        }
    }

    fn note_global(&mut self, global: &Expr) {
        let path = globals::path_of(global);
        self.may_stop_early |= matches!(path, "any" | "all" | "next");
        self.is_opaque |= matches!(global.kind, ExprKind::Builtin(builtin) if is_opaque(builtin))
            || matches!(path, "print" | "map" | "filter" | "re.sub" | "re.subn" | "_function_or")
            || matches!(path, "_await" | "_task")
            || ["difflib.", "functools.", "itertools.", "pprint.", "sys."]
                .iter()
                .any(|module| path.starts_with(module));
        self.makes_state |=
            matches!(
                path,
                "iter"
                    | "map"
                    | "filter"
                    | "zip"
                    | "enumerate"
                    | "reversed"
                    | "re.finditer"
                    | "difflib.unified_diff"
                    | "heapq.merge"
                    | "collections.defaultdict"
            ) || ["itertools.", "csv.", "io."].iter().any(|module| path.starts_with(module));
    }
}

fn is_opaque(builtin: &Builtin) -> bool {
    builtin.behavior != Behavior::Pure || matches!(builtin.name, "sub" | "subn" | "submit" | "map")
}

fn may_call_back(arguments: &[Argument]) -> bool {
    arguments.iter().any(|argument| match argument {
        Argument::Keyword(name, _) => name.text == "key" || name.text.ends_with("hook"),
        Argument::SpreadKeywords(_) => true,
        Argument::Positional(value) => matches!(value.kind, ExprKind::Function { .. }),
        Argument::Spread(_) => false,
    })
}
