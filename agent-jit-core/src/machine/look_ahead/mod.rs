//! Looking ahead for more calls while the run waits for an answer.
//!
//! The machine runs on from the waiting call, on a copy of its frames and with a heap that can undo
//! each change. The awaited answer is [`Value::Unknown`]. An instruction that needs an unknown value
//! is *skipped*, with all the code that depends on it, and whatever that code could have assigned
//! or changed becomes unknown too. So each call that the look-ahead comes to is one that the run
//! will make, unless an error or an early stop comes first.
//!
//! A look-ahead decides nothing: the run does all the work again with the real answers.

mod doubt;
mod partial;
mod rehearsal;
mod summary;

use std::ops::Range;
use std::sync::Arc;

use doubt::{Escaped, Possible};
use foldhash::HashMap;
pub(super) use partial::{call_on_partial, extend};
pub use rehearsal::Link;
pub(super) use rehearsal::{Rehearsal, pointer_to};
use summary::Summary;

use super::frames::{Frame, Resume};
use super::{Event, Machine, no_frame};
use crate::compile::{Address, Code, HandlerKind, Instruction, Register};
use crate::value::{Fallible, Fault, Id, Knowledge, Value};

/// Past this many changes to undo, a look-ahead ends.
const MAX_CHANGES: usize = 1 << 20;

pub(super) struct LookAhead<'p> {
    /// The run's own frames and steps, which come back when the look-ahead ends.
    frames: Vec<Frame<'p>>,
    steps: u64,
    escaped: Escaped,
    findings: Findings,
    pub(super) rehearsal: Option<Rehearsal>,
}

/// What a look-ahead has learned besides its calls.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Findings {
    /// An answer that has not come hid calls from it, so looking again may find more.
    pub(crate) was_hindered: bool,
    /// It has passed the end of a stream that may stop early, or of a `try(...)`.
    pub(crate) has_left_scope: bool,
    /// How often it has skipped code that may make effects.
    pub(crate) hidden_effects: usize,
    /// How often a rehearsal has taken it that a handler does not run.
    pub(crate) handlers_passed: usize,
    /// It came to the end of the program.
    pub(crate) has_reached_end: bool,
}

impl Findings {
    /// How often an unknown value may have kept a rehearsal from seeing an effect.
    pub(crate) fn blind_spots(self) -> usize {
        self.hidden_effects + self.handlers_passed
    }
}

/// Each is worked out when it is first needed.
#[derive(Default)]
pub(super) struct Summaries {
    /// By the code's number and the range that was asked for.
    summaries: HashMap<(u32, Range<Address>), Arc<Summary>>,
    running_totals: HashMap<u32, Vec<bool>>,
}

impl Summaries {
    fn get(&mut self, number: u32, code: &Code, range: Range<Address>) -> Arc<Summary> {
        let summary = self.summaries.entry((number, range.clone())).or_insert_with(|| {
            let totals = self.running_totals.entry(number).or_insert_with(|| code.running_totals());
            Arc::new(Summary::new(code, totals, range))
        });
        summary.clone()
    }
}

impl LookAhead<'_> {
    pub(super) fn trace(&mut self, roots: &mut Vec<Value>) {
        for frame in &self.frames {
            frame.trace(roots);
        }
        self.escaped.trace(roots);
    }
}

impl<'p> Machine<'p> {
    /// Starts looking ahead from the call that the machine is waiting at.
    /// Gives the steps that this took.
    pub(crate) fn begin_look(&mut self) -> u64 {
        let steps = self.copy_for_look(None);
        self.answer_unknown();
        steps
    }

    fn copy_for_look(&mut self, rehearsal: Option<Rehearsal>) -> u64 {
        let steps = self.heap.meter.steps();
        let copied: usize = self.frames.iter().map(|frame| 4 + frame.registers.len() / 8).sum();
        self.look = Some(Box::new(LookAhead {
            frames: self.frames.clone(),
            steps,
            escaped: Escaped::default(),
            findings: Findings { has_left_scope: !self.unit.has_scopes, ..Findings::default() },
            rehearsal,
        }));
        self.heap.begin_scratch();
        copied as u64
    }

    /// Puts the machine back at the call that the run is waiting for.
    pub(crate) fn end_look(&mut self) {
        let Some(look) = self.look.take() else { return };
        self.heap.end_scratch();
        self.heap.meter.rewind(look.steps);
        self.frames = look.frames;
        self.fault = None;
    }

    pub(super) fn rehearsal(&self) -> Option<&Rehearsal> {
        self.look.as_ref()?.rehearsal.as_ref()
    }

    pub(super) fn reach_end_of_look(&mut self) -> Event<'p> {
        if let Some(look) = &mut self.look {
            look.findings.has_reached_end = true;
        }
        Event::LookEnded
    }

    pub(crate) fn findings(&self) -> Findings {
        self.look.as_ref().map(|look| look.findings).unwrap_or_default()
    }

    /// Whether the program may call a tool from here on.
    pub(crate) fn may_call_tools(&self) -> bool {
        self.frames.first().is_some_and(|body| body.address < self.unit.calls_end)
    }

    pub(super) fn look_has_ended(&self) -> bool {
        self.look.is_some() && (!self.may_call_tools() || self.heap.scratch_changes() > MAX_CHANGES)
    }

    /// Goes past the call that a look-ahead is at, without its answer.
    pub(crate) fn answer_unknown(&mut self) {
        // Under a handler the call may fail, which decides what runs next.
        if self.find_deciding_handler().is_some() {
            self.fault = Some(Fault::Unknown);
        } else {
            self.finish_call(Value::UNKNOWN);
        }
    }

    /// Keeps a look-ahead from taking more items from this loop's iterator.
    pub(crate) fn leave_loop(&mut self, iterator: Id) {
        self.heap.doubt(iterator, Knowledge::Opaque);
        self.note(Possible { reads: true, ..Possible::default() });
    }

    /// The outermost handler after which the program may call other tools than it would have, as
    /// its frame and its end. Each `try(...)` is told that it may have caught something.
    fn find_deciding_handler(&mut self) -> Option<(usize, Address)> {
        if let Some(look) = self.look.as_mut().filter(|look| look.rehearsal.is_some()) {
            let has_handler =
                |frame: &Frame<'_>| frame.code.handlers_at(frame.address).next().is_some();
            look.findings.handlers_passed += usize::from(self.frames.iter().any(has_handler));
            return None;
        }
        self.find_continuing_handler()
    }

    /// The same, even in a rehearsal.
    fn find_continuing_handler(&mut self) -> Option<(usize, Address)> {
        for (index, frame) in self.frames.iter_mut().enumerate() {
            for handler in frame.code.handlers_at(frame.address).rev() {
                match handler.kind {
                    HandlerKind::Continues => return Some((index, handler.end)),
                    HandlerKind::Raises => {}
                    HandlerKind::Attempt => frame.set(handler.exception, Value::UNKNOWN),
                }
            }
        }
        None
    }

    /// The current instruction needs a value that is not known.
    pub(super) fn skip_instruction(&mut self) -> Fallible<Option<Event<'p>>> {
        if self.follow_trace().is_some() {
            return Ok(None);
        }
        let frame = self.frame()?;
        let address = frame.address;
        // It surely raises, and only a handler that is skipped with it lets the look-ahead go on.
        if matches!(frame.instruction(), Some(Instruction::Raise { .. }))
            && self.find_deciding_handler().is_none()
        {
            return Ok(self.give_up());
        }
        self.skip(address..address + 1)
    }

    /// The loop has come to a gap, so its body runs an unknown number of times.
    pub(super) fn skip_gap(&mut self) -> Fallible<Option<Event<'p>>> {
        let frame = self.frame()?;
        let Some(Instruction::Next { to, target, .. }) = frame.instruction() else {
            return Err(Fault::internal("nothing is waiting for a gap"));
        };
        frame.set(to, Value::UNKNOWN);
        let body = target..frame.address;
        self.skip(body)
    }

    /// Goes on after this code of the current frame, and after all else that depends on it.
    fn skip(&mut self, mut range: Range<Address>) -> Fallible<Option<Event<'p>>> {
        self.heap.step(self.frames.len())?;
        // Skipped code may raise, so all that a handler covers depends on it.
        let mut handler = self.find_deciding_handler();
        // A rehearsal takes it to succeed, unless the program itself chooses there whether to raise.
        if self.rehearsal().is_some() {
            let frame = self.frames.last().ok_or_else(no_frame)?;
            if self.summaries.get(frame.code_number, frame.code, range.clone()).raises {
                handler = self.find_continuing_handler();
            }
        }
        if let Some((index, end)) = handler {
            while self.frames.len() > index + 1 {
                range = self.abandon_frame()?;
            }
            range.end = range.end.max(end);
        }
        let frame = self.frames.last().ok_or_else(no_frame)?;
        let resume = frame.resume;
        let summary = self.summaries.get(frame.code_number, frame.code, range);
        let possible = self.doubt_frame(&summary, Knowledge::Gaps)?;
        self.note(possible);
        let must_stop = match self.rehearsal() {
            Some(rehearsal) => rehearsal.must_stop_for(possible),
            None => possible.effects || possible.sleeps || possible.is_too_costly,
        };
        if must_stop {
            return Ok(self.give_up());
        }
        match resume {
            Resume::Store(_) if summary.returns => self.return_value(Value::UNKNOWN),
            Resume::End if summary.returns => Ok(Some(self.reach_end_of_look())),
            Resume::Load(_) if summary.returns => Ok(Some(Event::LookEnded)),
            Resume::Retry | Resume::Generator(_) if summary.returns => {
                self.abandon_frame()?;
                Err(Fault::Unknown)
            }
            _ if summary.yields => {
                self.frame()?.address = summary.range.end;
                self.suspend_generator()?;
                self.skip_gap()
            }
            _ => {
                self.frame()?.address = summary.range.end;
                Ok(None)
            }
        }
    }

    /// Leaves the current frame unfinished. Gives the caller's instruction, whose skipping accounts
    /// for all that the frame could still have done.
    fn abandon_frame(&mut self) -> Fallible<Range<Address>> {
        let resume = self.frame()?.resume;
        self.suspend_generator()?;
        if let Resume::Generator(generator) = resume {
            self.heap.doubt(generator, Knowledge::Opaque);
        }
        let address = self.frame()?.address;
        Ok(address..address + 1)
    }

    /// The code from `start` has run as if nothing cut it short. If something may have, then what
    /// it did is as doubtful as if it had been skipped.
    pub(super) fn settle(&mut self, evidence: Register, start: Address) -> Fallible<()> {
        let frame = self.frames.last().ok_or_else(no_frame)?;
        let evidence = frame.get(evidence);
        let is_doubtful = evidence.is_unknown()
            || evidence.id().is_some_and(|list| self.heap.knowledge(list) >= Knowledge::Gaps);
        if is_doubtful {
            let summary = self.summaries.get(frame.code_number, frame.code, start..frame.address);
            self.doubt_frame(&summary, Knowledge::Opaque)?;
        }
        // An answer may end a stream sooner than this look-ahead did.
        let reads = is_doubtful && !evidence.is_unknown();
        self.note(Possible { reads, settles: true, ..Possible::default() });
        self.frame()?.address += 1;
        Ok(())
    }

    fn note(&mut self, possible: Possible) {
        if let Some(look) = &mut self.look {
            look.findings.was_hindered |= possible.reads || possible.effects;
            look.findings.hidden_effects += usize::from(possible.effects);
            look.findings.has_left_scope |= possible.settles;
        }
    }

    /// Ends the look-ahead, noting that another may get further.
    fn give_up(&mut self) -> Option<Event<'p>> {
        self.note(Possible { reads: true, ..Possible::default() });
        Some(Event::LookEnded)
    }
}
