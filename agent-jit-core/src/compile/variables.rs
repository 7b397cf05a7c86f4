//! Giving variables their registers, and knowing where each is sure to be bound.

use super::{Compiler, Instruction, Parameter, Register};
use crate::ir::{Function, FunctionId, Module, VariableId};
use crate::value::Value;

pub(super) struct Variables {
    states: Vec<State>,
    /// The variables that have a register in the current function.
    placed: Vec<VariableId>,
    /// The variables that are sure to be bound here, in the order in which they became so.
    bound: Vec<VariableId>,
    /// The captured variables, in the order of their owners.
    cells: Vec<(FunctionId, VariableId)>,
    needs_another_pass: bool,
}

#[derive(Clone, Copy, Default)]
struct State {
    register: Option<Register>,
    is_captured: bool,
    is_bound: bool,
    is_named: bool,
    /// It can be deleted, or assigned in the middle of an expression, so each read checks and copies it.
    is_volatile: bool,
}

impl Variables {
    pub(super) fn new(module: &Module) -> Self {
        let mut states = Vec::with_capacity(module.variables.len());
        let mut cells = Vec::new();
        for (id, variable) in (0..).map(VariableId).zip(&module.variables) {
            states.push(State { is_captured: variable.is_captured, ..State::default() });
            if variable.is_captured {
                cells.push((variable.owner, id));
            }
        }
        cells.sort_unstable();
        let placed = Vec::with_capacity(states.len());
        let bound = Vec::with_capacity(states.len());
        Self { states, placed, bound, cells, needs_another_pass: false }
    }

    pub(super) fn start_function(&mut self) {
        self.forget_since(0);
        while let Some(id) = self.placed.pop() {
            self.change(id, |state| {
                state.register = None;
                state.is_named = false;
            });
        }
    }

    pub(super) fn take_needs_another_pass(&mut self) -> bool {
        std::mem::take(&mut self.needs_another_pass)
    }

    fn state(&self, id: VariableId) -> State {
        self.states.get(id.0 as usize).copied().unwrap_or_default()
    }

    fn change(&mut self, id: VariableId, change: impl FnOnce(&mut State)) {
        if let Some(state) = self.states.get_mut(id.0 as usize) {
            change(state);
        }
    }

    pub(super) fn is_bound(&self, id: VariableId) -> bool {
        self.state(id).is_bound
    }

    pub(super) fn note_bound(&mut self, id: VariableId) {
        if !self.is_bound(id) {
            self.change(id, |state| state.is_bound = true);
            self.bound.push(id);
        }
    }

    pub(super) fn make_volatile(&mut self, id: VariableId) {
        let state = self.state(id);
        if !state.is_volatile && !state.is_captured {
            self.needs_another_pass |= state.register.is_some();
            self.change(id, |state| state.is_volatile = true);
        }
    }

    /// For [`Variables::forget_since`], after code that may not run.
    pub(super) fn mark(&self) -> usize {
        self.bound.len()
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        while self.bound.len() > mark
            && let Some(id) = self.bound.pop()
        {
            self.change(id, |state| state.is_bound = false);
        }
    }
}

impl Compiler<'_> {
    /// Lays out the parameters and the captured cells, and makes the function's own cells.
    pub(super) fn prologue(&mut self, id: FunctionId, function: &Function) {
        let mut defaults = 0..;
        for parameter in &function.parameters {
            self.register(parameter.variable);
            self.variables.note_bound(parameter.variable);
            let variable = self.module.variable(parameter.variable);
            self.code.parameters.push(Parameter {
                name: variable.map(|variable| variable.name.clone()).unwrap_or_default(),
                kind: parameter.kind,
                default: if parameter.has_default { defaults.next() } else { None },
            });
        }
        for variable in &function.captures {
            self.register(*variable);
        }
        let mut index = self.variables.cells.partition_point(|(owner, _)| *owner < id);
        while let Some(&(owner, variable)) = self.variables.cells.get(index)
            && owner == id
        {
            let register = self.register(variable);
            self.emit(Instruction::NewCell { to: register, from: register });
            index += 1;
        }
    }

    /// The register that holds the variable, or its cell.
    pub(super) fn register(&mut self, id: VariableId) -> Register {
        if let Some(register) = self.variables.state(id).register {
            return register;
        }
        let register = self.fresh();
        self.variables.change(id, |state| state.register = Some(register));
        self.variables.placed.push(id);
        register
    }

    /// The variable's register, if an instruction can write the variable there.
    pub(super) fn plain_register(&mut self, id: VariableId) -> Option<Register> {
        if self.variables.state(id).is_captured { None } else { Some(self.register(id)) }
    }

    /// A register with the variable's value, which later parts of the expression do not change.
    pub(super) fn read(&mut self, id: VariableId) -> Register {
        let register = self.register(id);
        let state = self.variables.state(id);
        if state.is_bound && !state.is_captured && !state.is_volatile {
            return register;
        }
        if !state.is_named
            && let Some(variable) = self.module.variable(id)
        {
            self.code.names.push((register, variable.name.clone()));
            self.variables.change(id, |state| state.is_named = true);
        }
        if state.is_captured {
            let to = self.temporary();
            self.emit(Instruction::LoadCell { to, cell: register });
            return to;
        }
        self.emit(Instruction::CheckBound { variable: register });
        if state.is_volatile {
            let to = self.temporary();
            self.copy(to, register);
            return to;
        }
        self.variables.note_bound(id);
        register
    }

    pub(super) fn write(&mut self, id: VariableId, from: Register) {
        let register = self.register(id);
        if self.variables.state(id).is_captured {
            self.emit(Instruction::StoreCell { cell: register, from });
        } else {
            self.copy(register, from);
        }
        self.variables.note_bound(id);
    }

    pub(super) fn unbind(&mut self, id: VariableId) {
        let unbound = self.fixed(Value::Unbound);
        let mark = self.variables.mark();
        self.write(id, unbound);
        self.variables.forget_since(mark);
    }

    /// Gives a comprehension's captured variable a new cell, so that earlier closures keep theirs.
    pub(super) fn renew(&mut self, id: VariableId) {
        if self.variables.state(id).is_captured {
            let to = self.register(id);
            let from = self.fixed(Value::Unbound);
            self.emit(Instruction::NewCell { to, from });
        }
    }
}
