//! A compiled program: instructions over registers, and tables that describe them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use smol_str::SmolStr;

use super::Instruction;
use crate::ir::{Constant, ParameterKind};
use crate::library::Methods;
use crate::schemas::CompiledTool;
use crate::source::Span;
use crate::value::{Builtin, Value};

/// A place in a call's frame. Variables, constants and intermediate values each have one.
pub(crate) type Register = u32;

/// The position of an instruction in its [`Code`].
pub(crate) type Address = u32;

/// A program, or one builtin that is written in Python.
#[derive(Debug, Default)]
pub(crate) struct Unit {
    /// In the order of the module's functions.
    pub(crate) codes: Vec<Code>,
    pub(crate) tools: Vec<Arc<CompiledTool>>,
    /// From here on in the program's body, no tool is called.
    pub(crate) calls_end: Address,
    /// From here on in the program's body, no effect is made.
    pub(crate) effects_end: Address,
    /// It has an [`Instruction::Settle`].
    pub(crate) has_scopes: bool,
}

/// One function.
#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) name: SmolStr,
    /// The name of each function that it makes a closure of, by the number of its code.
    pub(crate) inner_names: BTreeMap<u32, SmolStr>,
    pub(crate) instructions: Vec<Instruction>,
    /// One for each instruction.
    pub(crate) spans: Vec<Span>,
    /// The registers that [`Operands`] point to.
    pub(crate) operands: Vec<Register>,
    /// What a new frame holds. The parameters come first, and then the captured cells.
    pub(crate) registers: Vec<Value>,
    /// The constants that need a place in a run's heap before they can join `registers`.
    pub(crate) constants: Vec<(Register, Constant)>,
    /// Each is written before it is read, and reused by later expressions.
    pub(crate) temporaries: Vec<Register>,
    pub(crate) parameters: Vec<Parameter>,
    /// All parameters can be given by position, so a call with that many needs no matching.
    pub(crate) has_plain_parameters: bool,
    pub(crate) captures: usize,
    pub(crate) is_generator: bool,
    pub(crate) calls: Vec<CallSite>,
    pub(crate) tool_calls: Vec<ToolSite>,
    /// Inner ones first.
    pub(crate) handlers: Vec<Handler>,
    /// Inner ones first.
    pub(crate) loops: Vec<Loop>,
    /// Kept only for a program with effects, whose resumed runs need it.
    pub(crate) statements: Vec<Range<Address>>,
    /// The variables that may be read while unbound.
    pub(crate) names: Vec<(Register, SmolStr)>,
}

/// A run of [`Code::operands`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Operands {
    pub(crate) start: u32,
    pub(crate) count: u32,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) name: SmolStr,
    pub(crate) kind: ParameterKind,
    /// The position of its default among the closure's.
    pub(crate) default: Option<usize>,
}

/// A call of anything but a tool.
#[derive(Debug)]
pub(crate) struct CallSite {
    pub(crate) callee: Callee,
    /// A method's receiver comes first.
    pub(crate) positional: Operands,
    /// Names and values in turn.
    pub(crate) keywords: Operands,
    /// A list of more positional arguments.
    pub(crate) spread: Option<Register>,
    /// A dict of more keyword arguments.
    pub(crate) spread_keywords: Option<Register>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Callee {
    Value(Register),
    Builtin(&'static Builtin),
    Method { name: Register, methods: Option<&'static Methods> },
}

#[derive(Debug)]
pub(crate) struct ToolSite {
    /// An index into [`Unit::tools`].
    pub(crate) tool: usize,
    /// Its tool is not always read-only.
    pub(crate) may_be_effect: bool,
    /// One without a name is a dict after `**`. An unbound one is a `None` that the source spells.
    pub(crate) arguments: Vec<(Option<SmolStr>, Register)>,
    /// The names of the only fields that the program reads of the result, if that is known.
    pub(crate) kept_fields: Operands,
    pub(crate) span: Span,
}

/// Where an exception goes.
#[derive(Debug)]
pub(crate) struct Handler {
    pub(crate) covers: Range<Address>,
    pub(crate) target: Address,
    /// Where the whole statement or expression ends.
    pub(crate) end: Address,
    pub(crate) exception: Register,
    pub(crate) kind: HandlerKind,
    /// The program may go on after a failed tool call that it catches.
    pub(crate) catches_tools: bool,
}

/// What happens once a handler has run, which decides how far the machine can look ahead under it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HandlerKind {
    /// The program may go on.
    Continues,
    /// It surely raises, so the failure still cuts the run short.
    Raises,
    /// Our `try(...)`, whose body is one expression.
    Attempt,
}

/// A `for` loop or a comprehension's clause.
#[derive(Debug)]
pub(crate) struct Loop {
    pub(crate) body: Range<Address>,
    /// The register after it holds the index of the current item.
    pub(crate) iterator: Register,
    /// Its items' effects may overlap, if their tools allow it.
    pub(crate) may_overlap: bool,
    pub(crate) concurrency: Option<u32>,
    pub(crate) span: Span,
}

impl Code {
    #[inline]
    pub(crate) fn operands(&self, operands: Operands) -> &[Register] {
        let start = operands.start as usize;
        self.operands.get(start..start + operands.count as usize).unwrap_or_default()
    }

    /// The handlers around an instruction, from the inside out.
    pub(crate) fn handlers_at(
        &self,
        address: Address,
    ) -> impl DoubleEndedIterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| handler.covers.contains(&address))
    }

    /// The loops around an instruction, from the inside out.
    pub(crate) fn loops_at(&self, address: Address) -> impl Iterator<Item = &Loop> {
        self.loops.iter().filter(move |each| each.body.contains(&address))
    }

    pub(crate) fn instructions_in(&self, range: Range<Address>) -> &[Instruction] {
        self.instructions.get(range.start as usize..range.end as usize).unwrap_or_default()
    }

    pub(crate) fn tool_calls_in(&self, range: Range<Address>) -> impl Iterator<Item = &ToolSite> {
        self.instructions_in(range).iter().filter_map(|instruction| match instruction {
            Instruction::CallTool { site, .. } => self.tool_calls.get(*site as usize),
            _ => None,
        })
    }

    /// Whether the register holds a number that the source spells.
    pub(crate) fn is_constant_number(&self, register: Register) -> bool {
        matches!(self.registers.get(register as usize), Some(Value::Int(_) | Value::Float(_)))
    }

    /// For each register, whether it only ever starts as a constant and is added to, so that it never
    /// holds anything that can change in place.
    pub(crate) fn running_totals(&self) -> Vec<bool> {
        let is_constant =
            |from: Register| !matches!(self.registers.get(from as usize), Some(Value::Unbound));
        let mut totals = vec![true; self.registers.len()];
        let mut rule_out = |register: usize| {
            if let Some(is_total) = totals.get_mut(register) {
                *is_total = false;
            }
        };
        (0..self.parameters.len()).for_each(&mut rule_out);
        for instruction in &self.instructions {
            match *instruction {
                Instruction::Update { to, left, .. } if to == left => {}
                Instruction::Move { from, .. } if is_constant(from) => {}
                _ => instruction
                    .written(self)
                    .iter()
                    .for_each(|register| rule_out(*register as usize)),
            }
        }
        totals
    }

    pub(crate) fn end(&self) -> Address {
        self.instructions.len() as Address
    }
}

impl Unit {
    /// Every call of a tool in the source.
    pub(crate) fn tool_calls(&self) -> impl Iterator<Item = &ToolSite> {
        self.codes.iter().flat_map(|code| &code.tool_calls)
    }
}
