//! The names in sight, and what is known of each without types.

use foldhash::{HashMap, HashMapExt};
use smol_str::SmolStr;

use super::Lowerer;
use crate::ir::{Variable, VariableId};

/// A short program has no more names than this.
const USUAL_NAMES: usize = 10;

/// Whether a value can be called, as far as its spelling tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    Data,
    Function,
    Unknown,
}

impl Holds {
    pub(super) fn join(self, other: Option<Self>) -> Self {
        if other.is_none_or(|other| other == self) { self } else { Self::Unknown }
    }
}

/// A name in one scope.
#[derive(Default)]
pub(super) struct Binding {
    name: SmolStr,
    /// The binding of the same name that this one hides.
    hidden: Option<BindingId>,
    /// The outer binding that `global` or `nonlocal` makes this one stand for.
    pub(super) redirect: Option<BindingId>,
    /// Nothing if the name is only imported.
    pub(super) variable: Option<VariableId>,
    /// The dotted name of the module or member that was imported under this name.
    pub(super) import: Option<SmolStr>,
    /// What all the assignments in the scope give it.
    pub(super) ever: Option<Holds>,
    /// What the assignments that have been lowered give it.
    pub(super) so_far: Option<Holds>,
    /// The index of the first statement of the function's body that can assign it.
    pub(super) first_statement: usize,
    /// It is our `_` or `_n`.
    pub(super) is_ours: bool,
    /// It is bound by text that has an error.
    pub(super) is_broken: bool,
    /// The prelude gives it the builtin of the same name.
    pub(super) starts_as_global: bool,
    pub(super) reads: usize,
}

/// Inner bindings have greater ids than outer ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BindingId(u32);

pub(super) struct Scopes {
    bindings: Vec<Binding>,
    innermost: HashMap<SmolStr, BindingId>,
    /// The first binding of the innermost scope.
    start: BindingId,
}

/// What [`Scopes::close`] needs to go back to the scope outside.
#[must_use]
pub(super) struct OuterScope(BindingId);

impl Scopes {
    pub(super) fn new() -> Self {
        Self {
            bindings: Vec::with_capacity(USUAL_NAMES),
            innermost: HashMap::with_capacity(USUAL_NAMES),
            start: BindingId::default(),
        }
    }

    pub(super) fn open(&mut self) -> OuterScope {
        let next = self.next_id();
        OuterScope(std::mem::replace(&mut self.start, next))
    }

    pub(super) fn close(&mut self, outer: OuterScope) {
        for binding in self.bindings.drain(self.start.0 as usize..).rev() {
            match binding.hidden {
                Some(hidden) => self.innermost.insert(binding.name, hidden),
                None => self.innermost.remove(&binding.name),
            };
        }
        self.start = outer.0;
    }

    pub(super) fn next_id(&self) -> BindingId {
        BindingId(self.bindings.len() as u32)
    }

    /// The innermost scope's binding of `name`, which is made if need be.
    pub(super) fn declare(&mut self, name: &SmolStr) -> BindingId {
        let id = self.next_id();
        let innermost = self.innermost.entry(name.clone()).or_insert(id);
        let known = *innermost;
        if (self.start..id).contains(&known) {
            return self.follow(known);
        }
        *innermost = id;
        let hidden = (known != id).then_some(known);
        self.bindings.push(Binding { name: name.clone(), hidden, ..Binding::default() });
        id
    }

    pub(super) fn find(&self, name: &str) -> Option<BindingId> {
        self.innermost.get(name).map(|id| self.follow(*id))
    }

    /// The binding of `name` that is furthest out.
    pub(super) fn find_outermost(&self, name: &str) -> Option<BindingId> {
        let innermost = self.innermost.get(name).copied();
        std::iter::successors(innermost, |id| self.get(*id)?.hidden).last()
    }

    fn follow(&self, id: BindingId) -> BindingId {
        self.get(id).and_then(|binding| binding.redirect).unwrap_or(id)
    }

    pub(super) fn get(&self, id: BindingId) -> Option<&Binding> {
        self.bindings.get(id.0 as usize)
    }

    pub(super) fn get_mut(&mut self, id: BindingId) -> Option<&mut Binding> {
        self.bindings.get_mut(id.0 as usize)
    }

    pub(super) fn binding(&self, name: &str) -> Option<&Binding> {
        self.get(self.find(name)?)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let visible = self.bindings.iter().filter(|binding| binding.hidden.is_none());
        visible.map(|binding| binding.name.as_str())
    }
}

/// What a name stands for at one place in the program.
pub(super) enum Meaning {
    Variable(BindingId, VariableId, Holds),
    Import(SmolStr),
    /// Text with an error binds it.
    Broken,
    /// The program does not bind it, or surely has not done so yet.
    Free,
}

impl Lowerer<'_> {
    pub(super) fn new_variable(&mut self, name: SmolStr) -> VariableId {
        let id = VariableId(self.module.variables.len() as u32);
        self.module.variables.push(Variable { name, owner: self.function.id, is_captured: false });
        id
    }

    pub(super) fn temporary(&mut self) -> VariableId {
        self.new_variable(SmolStr::default())
    }

    /// Binds `name` in the innermost scope to a variable that already has its value.
    pub(super) fn bind(&mut self, name: &SmolStr, variable: VariableId, holds: Holds) -> BindingId {
        let id = self.scopes.declare(name);
        if let Some(binding) = self.scopes.get_mut(id) {
            binding.variable = Some(variable);
            binding.ever = Some(holds);
            binding.so_far = Some(holds);
        }
        id
    }

    pub(super) fn meaning(&self, name: &str) -> Meaning {
        let Some(id) = self.scopes.find(name) else { return Meaning::Free };
        let Some(binding) = self.scopes.get(id) else { return Meaning::Free };
        if binding.is_broken {
            return Meaning::Broken;
        }
        if let Some(variable) = binding.variable {
            // Within one pass through a function, only the assignments above can have run.
            let is_own =
                self.module.variable(variable).is_some_and(|v| v.owner == self.function.id);
            let may_loop_back =
                self.function.loops > 0 && binding.first_statement <= self.function.statement;
            let holds = if is_own && !may_loop_back { binding.so_far } else { binding.ever };
            if let Some(holds) = holds {
                return Meaning::Variable(id, variable, holds);
            }
        }
        binding.import.clone().map_or(Meaning::Free, Meaning::Import)
    }

    pub(super) fn is_free(&self, name: &str) -> bool {
        matches!(self.meaning(name), Meaning::Free)
    }

    /// Records that the current function uses `variable`, which may belong to an outer one.
    pub(super) fn capture(&mut self, variable: VariableId) {
        let Some(used) = self.module.variables.get_mut(variable.0 as usize) else { return };
        if used.owner == self.function.id {
            return;
        }
        used.is_captured = true;
        let inside_out =
            std::iter::once(&mut self.function).chain(self.outer_functions.iter_mut().rev());
        for function in inside_out.take_while(|function| function.id != used.owner) {
            function.captures.insert(variable);
        }
    }

    /// The variable that an assignment to `name` changes. Nothing if its scope does not declare it.
    pub(super) fn assigned(&mut self, name: &str, holds: Holds) -> Option<VariableId> {
        let id = self.scopes.find(name)?;
        let binding = self.scopes.get_mut(id)?;
        let variable = binding.variable?;
        binding.so_far = Some(holds.join(binding.so_far));
        self.capture(variable);
        Some(variable)
    }
}
