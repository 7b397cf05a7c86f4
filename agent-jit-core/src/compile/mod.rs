//! The core form to instructions, one function at a time.

mod calls;
mod code;
mod collections;
mod exceptions;
mod expressions;
mod instruction;
mod loops;
mod statements;
mod variables;

pub(crate) use code::{
    Address, CallSite, Callee, Code, Handler, HandlerKind, Loop, Operands, Parameter, Register,
    ToolSite, Unit,
};
use exceptions::Scope;
pub(crate) use instruction::Instruction;
use smallvec::SmallVec;
use smol_str::SmolStr;
use variables::Variables;

use crate::ir::{Constant, Decision, DecisionId, Function, FunctionId, Module, ParameterKind};
use crate::source::Span;
use crate::value::Value;

/// Room for instructions is guessed from a function's statements, up to this many.
const MAX_RESERVED: usize = 256;

/// Jumps whose target is not known yet.
type Jumps = SmallVec<[Address; 4]>;
type Registers = SmallVec<[Register; 8]>;

/// `decisions` are the checker's. A module that was not checked has none.
pub(crate) fn compile(module: &Module, decisions: &[Decision]) -> Unit {
    let mut compiler = Compiler {
        module,
        decisions,
        has_effects: module.tools.iter().any(|tool| !tool.contract.behavior.read_only),
        variables: Variables::new(module),
        code: Code::default(),
        temporaries_in_use: 0,
        scopes: Vec::new(),
        span: Span::default(),
        calls_end: 0,
        effects_end: 0,
    };
    let mut unit = Unit {
        codes: Vec::with_capacity(module.functions.len()),
        tools: module.tools.clone(),
        ..Unit::default()
    };
    for (id, function) in (0..).map(FunctionId).zip(&module.functions) {
        let code = compiler.function(id, function);
        if id == FunctionId(0) {
            unit.calls_end = compiler.calls_end;
            unit.effects_end = compiler.effects_end;
        } else {
            // Any statement may call this function.
            if compiler.calls_end > 0 {
                unit.calls_end = Address::MAX;
            }
            if compiler.effects_end > 0 {
                unit.effects_end = Address::MAX;
            }
        }
        unit.has_scopes |= (code.instructions.iter())
            .any(|instruction| matches!(instruction, Instruction::Settle { .. }));
        unit.codes.push(code);
    }
    unit
}

struct Compiler<'m> {
    module: &'m Module,
    decisions: &'m [Decision],
    has_effects: bool,
    variables: Variables,
    code: Code,
    /// How many of the code's temporaries hold a value that is still needed.
    temporaries_in_use: usize,
    /// The loops and `try` statements around the current statement, outermost first.
    scopes: Vec<Scope>,
    /// Of the expression or statement whose instructions come next.
    span: Span,
    /// The ends of the function's last outermost statements that call a tool and make an effect.
    calls_end: Address,
    effects_end: Address,
}

impl Compiler<'_> {
    fn function(&mut self, id: FunctionId, function: &Function) -> Code {
        loop {
            self.variables.start_function();
            self.body(id, function);
            // A variable that turned out to need more care may have been read without it.
            if !self.variables.take_needs_another_pass() {
                return std::mem::take(&mut self.code);
            }
        }
    }

    fn body(&mut self, id: FunctionId, function: &Function) {
        let length = (8 + 10 * function.body.len()).min(MAX_RESERVED);
        self.code = Code {
            name: function.name.clone(),
            instructions: Vec::with_capacity(length),
            spans: Vec::with_capacity(length),
            registers: Vec::with_capacity(length),
            operands: Vec::with_capacity(length),
            constants: Vec::with_capacity(length / 4),
            temporaries: Vec::with_capacity(length / 4),
            has_plain_parameters: function.parameters.iter().all(|parameter| {
                matches!(parameter.kind, ParameterKind::PositionalOnly | ParameterKind::Ordinary)
            }),
            captures: function.captures.len(),
            is_generator: function.is_generator,
            ..Code::default()
        };
        self.span = function.span;
        self.calls_end = 0;
        self.effects_end = 0;
        self.prologue(id, function);
        for statement in &function.body {
            let calls_before = self.code.tool_calls.len();
            self.statement(statement);
            let calls = self.code.tool_calls.get(calls_before..).unwrap_or_default();
            if calls.iter().any(|call| call.may_be_effect) {
                self.effects_end = self.code.end();
            }
            if !calls.is_empty() {
                self.calls_end = self.code.end();
            }
        }
        let none = self.fixed(Value::None);
        self.emit(Instruction::Return { from: none });
    }

    fn decision(&self, id: DecisionId) -> Decision {
        self.decisions.get(id.0 as usize).copied().unwrap_or_default()
    }

    fn here(&self) -> Address {
        self.code.end()
    }

    fn emit(&mut self, instruction: Instruction) -> Address {
        let address = self.here();
        self.code.instructions.push(instruction);
        self.code.spans.push(self.span);
        address
    }

    /// A jump to be aimed later.
    fn jump(&mut self) -> Address {
        self.emit(Instruction::Jump { target: 0 })
    }

    fn aim(&mut self, jumps: &[Address], address: Address) {
        for jump in jumps {
            let instruction = self.code.instructions.get_mut(*jump as usize);
            if let Some(target) = instruction.and_then(Instruction::target_mut) {
                *target = address;
            }
        }
    }

    fn aim_here(&mut self, jumps: &[Address]) {
        self.aim(jumps, self.here());
    }

    fn copy(&mut self, to: Register, from: Register) {
        if to != from {
            self.emit(Instruction::Move { to, from });
        }
    }

    /// A register of its own that starts with this value.
    fn fixed(&mut self, value: Value) -> Register {
        self.code.registers.push(value);
        (self.code.registers.len() - 1) as Register
    }

    /// A register of its own, for a value that is written in several places or lasts a whole loop.
    fn fresh(&mut self) -> Register {
        self.fixed(Value::Unbound)
    }

    /// A register that is free again once `temporaries_in_use` is put back.
    fn temporary(&mut self) -> Register {
        self.temporaries_in_use += 1;
        if let Some(register) = self.code.temporaries.get(self.temporaries_in_use - 1) {
            return *register;
        }
        let register = self.fresh();
        self.code.temporaries.push(register);
        register
    }

    fn constant(&mut self, constant: &Constant) -> Register {
        match *constant {
            Constant::None => self.fixed(Value::None),
            Constant::Bool(flag) => self.fixed(Value::Bool(flag)),
            Constant::Int(integer) => self.fixed(Value::Int(integer)),
            Constant::Float(float) => self.fixed(Value::Float(float)),
            Constant::Big(_) | Constant::Text(_) | Constant::Bytes(_) => {
                self.heap_constant(constant.clone())
            }
        }
    }

    fn text(&mut self, text: SmolStr) -> Register {
        self.heap_constant(Constant::Text(text))
    }

    fn heap_constant(&mut self, constant: Constant) -> Register {
        let register = self.fixed(Value::None);
        self.code.constants.push((register, constant));
        register
    }

    fn operands(&mut self, registers: &[Register]) -> Operands {
        let start = self.code.operands.len() as u32;
        self.code.operands.extend_from_slice(registers);
        Operands { start, count: registers.len() as u32 }
    }
}
