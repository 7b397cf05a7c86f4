//! Calls in progress: entering and leaving functions and generators.

use super::{Event, Machine, no_frame};
use crate::compile::{Address, Code, Instruction, Operands, Register, Unit};
use crate::error::RunError;
use crate::ir::Constant;
use crate::value::{
    Builtin, Fallible, Fault, Generator, GeneratorState, Id, Iter, Text, Value, raise,
};

#[derive(Clone)]
pub(super) struct Frame<'p> {
    pub(super) code: &'p Code,
    /// The code's index among the machine's.
    pub(super) code_number: u32,
    /// The number of its unit's first code, which is 0 for the program's own.
    pub(super) unit_start: u32,
    /// The instruction that is running, or is about to.
    pub(super) address: Address,
    pub(super) registers: Vec<Value>,
    pub(super) resume: Resume,
    /// How many of the program's own functions are in progress, this one included.
    depth: usize,
    /// What this frame and those before it take.
    bytes: usize,
}

/// How the frame before goes on when this one ends.
#[derive(Clone, Copy)]
pub(super) enum Resume {
    /// There is none: the value is the run's.
    End,
    Store(Register),
    /// It tries its instruction again.
    Retry,
    /// The value is this builtin's closure, and it tries its call again.
    Load(&'static Builtin),
    /// It is at a [`Instruction::Next`] on this generator.
    Generator(Id),
}

pub(super) struct LoadedCode<'p> {
    pub(super) code: &'p Code,
    pub(super) unit_start: u32,
    /// What a new frame holds, with the constants in the heap. Empty before the first call.
    pub(super) registers: Vec<Value>,
}

impl Frame<'_> {
    #[inline(always)]
    pub(super) fn get(&self, register: Register) -> Value {
        self.registers.get(register as usize).copied().unwrap_or_default()
    }

    /// The same, for an operation that can do nothing with an unknown value.
    #[inline(always)]
    pub(super) fn known(&self, register: Register) -> Fallible<Value> {
        match self.get(register) {
            Value::Unknown(_) => Err(Fault::Unknown),
            value => Ok(value),
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, register: Register, value: Value) {
        if let Some(place) = self.registers.get_mut(register as usize) {
            *place = value;
        }
    }

    #[inline]
    pub(super) fn values(&self, operands: Operands) -> impl ExactSizeIterator<Item = Value> {
        self.code.operands(operands).iter().map(|register| self.get(*register))
    }

    /// Ends the current instruction with this result.
    #[inline]
    pub(super) fn finish(&mut self, to: Register, value: Value) {
        self.set(to, value);
        self.address += 1;
    }

    /// Jumps back into a loop's body with its next item.
    #[inline(always)]
    pub(super) fn enter_body(
        &mut self,
        to: Register,
        iterator: Register,
        target: Address,
        item: Value,
    ) {
        if let Some(Value::Int(index)) = self.registers.get_mut(iterator as usize + 1) {
            *index += 1;
        }
        self.set(to, item);
        self.address = target;
    }

    pub(super) fn instruction(&self) -> Option<Instruction> {
        self.code.instructions.get(self.address as usize).copied()
    }

    /// Whether the program's source has this function, as opposed to the library.
    pub(super) fn is_program(&self) -> bool {
        self.unit_start == 0
    }

    pub(super) fn trace(&self, roots: &mut Vec<Value>) {
        roots.extend(&self.registers);
        if let Resume::Generator(id) = self.resume {
            roots.push(Value::Iterator(id));
        }
    }
}

impl<'p> Machine<'p> {
    #[inline]
    pub(super) fn frame(&mut self) -> Fallible<&mut Frame<'p>> {
        self.frames.last_mut().ok_or_else(no_frame)
    }

    #[inline]
    pub(super) fn loaded(&self, number: u32) -> Fallible<&LoadedCode<'p>> {
        self.codes.get(number as usize).ok_or_else(|| Fault::internal("a function has no code"))
    }

    /// Adds a unit's codes, and starts its body.
    pub(super) fn start_unit(&mut self, unit: &'p Unit, resume: Resume) -> Fallible<()> {
        let unit_start = self.codes.len() as u32;
        for code in &unit.codes {
            self.codes.push(LoadedCode { code, unit_start, registers: Vec::new() });
        }
        let registers = self.first_registers(unit_start)?;
        self.push_frame(unit_start, 0, registers, resume)
    }

    /// What a new frame of this code holds.
    #[inline]
    pub(super) fn new_registers(&mut self, number: u32) -> Fallible<Vec<Value>> {
        if self.loaded(number)?.registers.is_empty() {
            let registers = self.first_registers(number)?;
            if let Some(loaded) = self.codes.get_mut(number as usize) {
                loaded.registers = registers;
            }
        }
        let mut registers = self.spare_registers.pop().unwrap_or_default();
        registers.clone_from(&self.loaded(number)?.registers);
        self.heap.step(1 + registers.len() / 16)?;
        Ok(registers)
    }

    fn first_registers(&mut self, number: u32) -> Fallible<Vec<Value>> {
        let code = self.loaded(number)?.code;
        let mut registers = code.registers.clone();
        for (register, constant) in &code.constants {
            let value = match constant {
                Constant::Text(text) => self.heap.new_text(Text::Small(text.clone()))?,
                Constant::Big(integer) => self.heap.new_integer((**integer).clone())?,
                Constant::Bytes(bytes) => self.heap.new_bytes(bytes)?,
                _ => continue,
            };
            if let Some(place) = registers.get_mut(*register as usize) {
                *place = value;
            }
        }
        Ok(registers)
    }

    /// Calls a function whose registers are filled. A generator only starts at its first item.
    #[inline]
    pub(super) fn enter(
        &mut self,
        number: u32,
        registers: Vec<Value>,
        resume: Resume,
    ) -> Fallible<()> {
        if let Resume::Store(to) = resume
            && self.loaded(number)?.code.is_generator
        {
            let state = GeneratorState::Suspended;
            let generator = Generator { code: number, next_instruction: 0, registers, state };
            let generator = self.heap.new_iterator(Iter::Generator(Box::new(generator)))?;
            self.frame()?.finish(to, Value::Iterator(generator));
            return Ok(());
        }
        self.push_frame(number, 0, registers, resume)
    }

    #[inline]
    fn push_frame(
        &mut self,
        code_number: u32,
        address: Address,
        registers: Vec<Value>,
        resume: Resume,
    ) -> Fallible<()> {
        let &LoadedCode { code, unit_start, .. } = self.loaded(code_number)?;
        let mut depth = 0;
        let mut bytes = 0;
        if let Some(caller) = self.frames.last() {
            depth = caller.depth + usize::from(unit_start == 0);
            bytes = caller.bytes + size_of::<Frame<'_>>() + size_of_val(registers.as_slice());
        }
        if depth > self.call_depth {
            return Err(RunError::limit("call depth", self.call_depth).into());
        }
        self.heap.check_room(bytes)?;
        let frame =
            Frame { code, code_number, unit_start, address, registers, resume, depth, bytes };
        self.frames.push(frame);
        Ok(())
    }

    /// Ends the current frame, and with it its generator.
    #[inline]
    pub(super) fn pop_frame(&mut self) -> Fallible<Resume> {
        const SPARES_KEPT: usize = 64;
        let frame = self.frames.pop().ok_or_else(no_frame)?;
        if let Resume::Generator(generator) = frame.resume {
            *self.heap.iterator_mut(generator)? = Iter::Finished;
        }
        if self.spare_registers.len() < SPARES_KEPT {
            self.spare_registers.push(frame.registers);
        }
        Ok(frame.resume)
    }

    #[inline]
    pub(super) fn return_value(&mut self, value: Value) -> Fallible<Option<Event<'p>>> {
        if self.frames.len() == 1 {
            if self.look.is_some() && !self.heap.is_generator(value) {
                return Ok(Some(self.reach_end_of_look()));
            }
            return Ok(Some(Event::Finished(self.heap.draft_of(value)?)));
        }
        match self.pop_frame()? {
            Resume::Store(to) => self.frame()?.finish(to, value),
            Resume::Generator(_) => self.frame()?.address += 1,
            Resume::Load(builtin) => self.python_builtins.push((builtin, value)),
            Resume::Retry | Resume::End => {}
        }
        Ok(None)
    }

    pub(super) fn resume_generator(&mut self, id: Id) -> Fallible<()> {
        let Iter::Generator(generator) = self.heap.iterator_mut(id)? else {
            return Err(Fault::internal("a generator is something else"));
        };
        if generator.state == GeneratorState::Running {
            raise!(VALUE_ERROR, "generator already executing");
        }
        generator.state = GeneratorState::Running;
        let registers = std::mem::take(&mut generator.registers);
        let Generator { code, next_instruction, .. } = **generator;
        self.push_frame(code, next_instruction, registers, Resume::Generator(id))
    }

    /// Puts the current frame back in its generator, to go on from its address.
    pub(super) fn suspend_generator(&mut self) -> Fallible<()> {
        let frame = self.frames.pop().ok_or_else(no_frame)?;
        if let Resume::Generator(id) = frame.resume
            && let Iter::Generator(generator) = self.heap.iterator_mut(id)?
        {
            generator.state = GeneratorState::Suspended;
            generator.next_instruction = frame.address;
            generator.registers = frame.registers;
        }
        Ok(())
    }

    pub(super) fn yield_value(&mut self, item: Value) -> Fallible<()> {
        self.frame()?.address += 1;
        self.suspend_generator()?;
        let frame = self.frame()?;
        let Some(Instruction::Next { to, iterator, target }) = frame.instruction() else {
            return Err(Fault::internal("nothing is waiting for a generator's item"));
        };
        frame.enter_body(to, iterator, target, item);
        Ok(())
    }
}
