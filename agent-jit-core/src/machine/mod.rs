//! The one evaluator. It runs a program's instructions in order, and knows nothing of hosts.
//!
//! [`Machine::run`] goes on until something outside is needed, such as a tool's answer, and says so
//! with an [`Event`]. While the run waits for that, the same machine can look ahead for more calls.

mod access;
mod arguments;
mod calls;
mod exceptions;
mod execute;
mod frames;
mod look_ahead;
mod operators;
mod position;
mod python;
mod tools;

use std::time::Duration;

use exceptions::FaultyResult;
use execute::Transfer;
use frames::{Frame, LoadedCode, Resume};
pub(crate) use look_ahead::Findings;
pub use look_ahead::Link;
use look_ahead::{LookAhead, Summaries};
pub(crate) use position::Position;
pub(crate) use tools::Request;

use crate::compile::Unit;
use crate::error::RunError;
use crate::limits::Limits;
use crate::source::Span;
use crate::value::{Builtin, Draft, Fallible, Fault, Heap, Meter, Need, Pool, Value};

/// Why the machine stopped.
pub(crate) enum Event<'p> {
    /// It has taken the steps that it was allowed. It can simply run on.
    Pause,
    /// It waits for [`Machine::answer`], [`Machine::fail_call`] or [`Machine::answer_unknown`].
    Call(Request<'p>),
    /// It waits for [`Machine::set_time`].
    Clock,
    /// It waits for [`Machine::answer`], which is null.
    Sleep(Duration),
    /// It waits for [`Machine::answer`] with the value of the run with this id.
    EarlierResult(String),
    Finished(Draft),
    Failed(RunError),
    /// A look-ahead can see no further.
    LookEnded,
}

/// How the program left calls unneeded that a look-ahead may have found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cut {
    /// A `try` statement caught an exception.
    Caught,
    /// A stream stopped early, or our `try(...)` caught a failure.
    Scope,
}

pub(crate) struct Machine<'p> {
    pub(crate) heap: Heap,
    unit: &'p Unit,
    call_depth: usize,
    /// The program's body is first. Each frame but the last is at the instruction that began the next.
    frames: Vec<Frame<'p>>,
    /// The program's functions, and then those of the Python builtins that it has used.
    codes: Vec<LoadedCode<'p>>,
    /// The closure for each of those builtins.
    python_builtins: Vec<(&'static Builtin, Value)>,
    spare_registers: Vec<Vec<Value>>,
    /// What the answer to the last event did to the current instruction.
    fault: Option<Fault>,
    look: Option<Box<LookAhead<'p>>>,
    summaries: Summaries,
    cut: Option<Cut>,
    faulty_result: Option<Box<FaultyResult>>,
    /// Items that early stop left out.
    pub(crate) skipped: usize,
}

impl<'p> Machine<'p> {
    pub(crate) fn new(unit: &'p Unit, limits: &Limits, meter: Meter, pool: &Pool) -> Self {
        let mut machine = Self {
            heap: Heap::new(limits, meter, pool),
            unit,
            call_depth: limits.call_depth,
            frames: Vec::new(),
            codes: Vec::new(),
            python_builtins: Vec::new(),
            spare_registers: Vec::new(),
            fault: None,
            look: None,
            summaries: Summaries::default(),
            cut: None,
            faulty_result: None,
            skipped: 0,
        };
        machine.fault = machine.start_unit(unit, Resume::End).err();
        machine
    }

    /// Runs until something is needed, or the steps reach `pause_at`.
    pub(crate) fn run(&mut self, pause_at: u64) -> Event<'p> {
        self.heap.meter.pause_at(if self.heap.should_collect() { 0 } else { pause_at });
        loop {
            let outcome = match self.fault.take() {
                Some(fault) => self.handle(fault),
                None => self.advance(pause_at),
            };
            match outcome {
                Ok(Some(event)) => return event,
                Ok(None) => {}
                Err(fault) => self.fault = Some(fault),
            }
        }
    }

    /// Runs the current frame as far as it goes alone, and then does what it asks for.
    #[inline]
    fn advance(&mut self, pause_at: u64) -> Fallible<Option<Event<'p>>> {
        let frame = self.frames.last_mut().ok_or_else(no_frame)?;
        match execute::execute(&mut self.heap, frame)? {
            Transfer::Pause => return self.checkpoint(pause_at),
            Transfer::Call { to, site } => self.call(to, site)?,
            Transfer::CallPython { to, site, builtin } => self.call_python_at(to, site, builtin)?,
            Transfer::CallTool(site) => return Ok(Some(Event::Call(self.request(site)?))),
            Transfer::Return(value) => return self.return_value(value),
            Transfer::Yield(value) => self.yield_value(value)?,
            Transfer::Resume(generator) => self.resume_generator(generator)?,
            Transfer::Helper { to, helper, arguments } => {
                self.call_helper(to, helper, &arguments[..])?
            }
            Transfer::Enough { target } => self.stop_early(target),
            Transfer::Gap => return self.skip_gap(),
            Transfer::Settle { evidence, start } => self.settle(evidence, start)?,
        }
        Ok(None)
    }

    fn handle(&mut self, fault: Fault) -> Fallible<Option<Event<'p>>> {
        let is_looking = self.look.is_some();
        Ok(Some(match fault {
            Fault::Raised(exception) => {
                let exception = self.heap.new_exception(*exception)?;
                return self.throw(exception.id().ok_or_else(no_frame)?);
            }
            Fault::Thrown(exception) => return self.throw(exception),
            Fault::Unknown if is_looking => return self.skip_instruction(),
            Fault::Needs(Need::Items(generator)) => return self.drain(generator).map(|()| None),
            Fault::Needs(Need::Clock) => Event::Clock,
            Fault::Needs(Need::Sleep(time)) => Event::Sleep(time),
            Fault::Needs(Need::EarlierResult(run)) => {
                Event::EarlierResult(self.heap.str_at(run).to_owned())
            }
            Fault::Stop(_) if is_looking => Event::LookEnded,
            Fault::Stop(error) => Event::Failed(self.with_items_left(self.located(error))),
            Fault::Unknown | Fault::Needs(Need::Python) => {
                return Err(Fault::internal("an operation asked for what it cannot have"));
            }
        }))
    }

    /// Between two instructions, every value that is in use is in a register.
    fn checkpoint(&mut self, pause_at: u64) -> Fallible<Option<Event<'p>>> {
        self.heap.step(0)?;
        if self.heap.should_collect() {
            self.collect()?;
        }
        self.heap.meter.pause_at(pause_at);
        if self.look_has_ended() {
            return Ok(Some(Event::LookEnded));
        }
        if self.heap.meter.steps() >= pause_at {
            return Ok(Some(Event::Pause));
        }
        // The instruction will be counted again.
        self.heap.meter.rewind(self.heap.meter.steps() - 1);
        Ok(None)
    }

    /// Fails if the run keeps too much of its tools' results. It is for when the machine is waiting.
    pub(crate) fn check_kept(&mut self) -> Result<(), RunError> {
        if !self.heap.may_keep_too_much() {
            return Ok(());
        }
        self.collect()?;
        self.heap.check_kept()
    }

    fn collect(&mut self) -> Result<(), RunError> {
        let mut roots = Vec::new();
        for frame in &self.frames {
            frame.trace(&mut roots);
        }
        for code in &self.codes {
            roots.extend(&code.registers);
        }
        roots.extend(self.python_builtins.iter().map(|(_, closure)| *closure));
        if let Some(look) = &mut self.look {
            look.trace(&mut roots);
        }
        self.heap.collect(roots.into_iter())
    }

    /// Sets what the clock reads until the next effect or sleep, or with nothing, lets it move on.
    pub(crate) fn set_time(&mut self, time: Option<Duration>) {
        self.heap.time = time;
    }

    /// How the program has cut its own work short since this was last asked.
    pub(crate) fn take_cut(&mut self) -> Option<Cut> {
        self.cut.take()
    }

    fn note_cut(&mut self, cut: Cut) {
        if self.look.is_none() {
            self.cut = self.cut.max(Some(cut));
        }
    }

    fn stop_early(&mut self, target: u32) {
        if self.look.is_none()
            && let Some(frame) = self.frames.last()
            && let Some(outermost) =
                frame.code.loops_at(frame.address).filter(|each| each.body.end < target).last()
            && frame.code.tool_calls_in(outermost.body.clone()).next().is_some()
        {
            self.skipped += self.heap.items_left(frame.get(outermost.iterator));
        }
        self.note_cut(Cut::Scope);
        if let Some(frame) = self.frames.last_mut() {
            frame.address = target;
        }
    }

    /// Of the program's own innermost instruction.
    fn span(&self) -> Option<Span> {
        let frame = self.frames.iter().rfind(|frame| frame.is_program())?;
        frame.code.spans.get(frame.address as usize).copied()
    }
}

fn no_frame() -> Fault {
    Fault::internal("no function is running")
}
