//! The variables and loop items in reach.

use foldhash::HashMap;
use indexmap::IndexMap;
use smol_str::SmolStr;

use super::Typed;
use crate::ir::{Form, Node, Slot, Stage};
use crate::syntax::Span;
use crate::types::Type;

#[derive(Debug, Clone)]
pub(super) struct Variable {
    /// The level of the frame in which it was bound.
    pub(super) level: u8,
    pub(super) state: State,
}

#[derive(Debug, Clone)]
pub(super) enum State {
    Bound(Typed),
    /// Bound on some paths only. The text says why.
    Partial(&'static str),
    /// Bound by a statement that did not parse.
    Broken,
}

/// What a bare name may mean inside a per-item argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BareNames {
    Variables,
    /// A declared field of the item, where no variable has the name.
    VariablesThenFields,
    Fields,
}

pub(super) struct Frame {
    pub(super) stage: Stage,
    pub(super) item: Typed,
    pub(super) bare_names: BareNames,
    /// Whether the current per-item argument has named its item `_`.
    pub(super) mentions_item: bool,
    /// Bare names read as a field, although a variable of the same kind has the name.
    pub(super) contested: Vec<(SmolStr, Span)>,
}

pub(super) struct Scope {
    variables: HashMap<SmolStr, Variable>,
    /// Each binding made, with the one that it replaced.
    history: Vec<(SmolStr, Option<Variable>)>,
    program: Frame,
    loops: Vec<Frame>,
    pub(super) has_dotted_names: bool,
}

/// The names bound since some point, each with its last binding.
pub(super) type Changes = IndexMap<SmolStr, Variable, foldhash::fast::RandomState>;

impl Frame {
    fn new(item: Typed, cells: u32) -> Self {
        let stage = Stage { cells, ..Stage::default() };
        Self {
            stage,
            item,
            bare_names: BareNames::Variables,
            mentions_item: false,
            contested: Vec::new(),
        }
    }
}

impl Scope {
    pub(super) fn new() -> Self {
        let program = Frame::new(Typed::unknown(Span::default()), 0);
        Self {
            variables: HashMap::default(),
            history: Vec::new(),
            program,
            loops: Vec::new(),
            has_dotted_names: false,
        }
    }

    pub(super) fn level(&self) -> u8 {
        u8::try_from(self.loops.len()).unwrap_or(u8::MAX)
    }

    pub(super) fn frame(&mut self) -> &mut Frame {
        self.loops.last_mut().unwrap_or(&mut self.program)
    }

    pub(super) fn frame_at(&mut self, level: u8) -> &mut Frame {
        usize::from(level)
            .checked_sub(1)
            .and_then(|index| self.loops.get_mut(index))
            .unwrap_or(&mut self.program)
    }

    /// The frames inside `level`, innermost first.
    pub(super) fn frames_inside(&mut self, level: u8) -> impl Iterator<Item = &mut Frame> {
        self.loops.iter_mut().skip(usize::from(level)).rev()
    }

    pub(super) fn enter_loop(&mut self, item: Type, span: Span) {
        let node = Node::leaf(Form::Var(Slot::item(self.level().saturating_add(1))), span);
        self.loops.push(Frame::new(Typed::new(node, item), 1));
    }

    pub(super) fn leave_loop(&mut self) -> Stage {
        self.loops.pop().map(|frame| frame.stage).unwrap_or_default()
    }

    pub(super) fn new_slot(&mut self) -> Slot {
        let level = self.level();
        let cells = &mut self.frame().stage.cells;
        *cells += 1;
        Slot { level, index: *cells - 1 }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name)
    }

    pub(super) fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> =
            self.variables.keys().map(SmolStr::as_str).filter(|name| *name != "_").collect();
        names.sort_unstable();
        names
    }

    pub(super) fn bind(&mut self, name: SmolStr, state: State) {
        self.has_dotted_names |= name.contains('.');
        let replaced = self.variables.insert(name.clone(), Variable { level: self.level(), state });
        self.history.push((name, replaced));
    }

    pub(super) fn mark(&self) -> usize {
        self.history.len()
    }

    /// Undoes the bindings made since `mark`, passing each to `undone`, newest first.
    fn unwind(&mut self, mark: usize, mut undone: impl FnMut(SmolStr, Variable)) {
        for (name, replaced) in self.history.drain(mark..).rev() {
            let current = match replaced {
                Some(replaced) => self.variables.insert(name.clone(), replaced),
                None => self.variables.remove(&name),
            };
            current.into_iter().for_each(|current| undone(name.clone(), current));
        }
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        self.unwind(mark, |_, _| {});
    }

    pub(super) fn take_changes_since(&mut self, mark: usize) -> Changes {
        let mut changes = Changes::default();
        self.unwind(mark, |name, variable| _ = changes.entry(name).or_insert(variable));
        changes
    }
}
