//! Calls that the journal answers in a resumed run, and what it must be told for that.

use super::Run;
use super::calls::{Answer, Prepared};
use crate::error::{ErrorKind, RunError};
use crate::journal::{Replay, Wanted};
use crate::machine::Position;
use crate::observer::CallState;

/// Where a resumed run has made effects that the earlier attempts had not.
#[derive(Default)]
pub(super) struct NewEffects {
    last: Option<Position>,
    /// The outermost level of `last` at which an earlier statement made one.
    outdated_from: Option<usize>,
}

impl NewEffects {
    pub(super) fn note(&mut self, position: &Position) {
        self.outdated_from = self.level_that_outdates(position);
        self.last = Some(position.clone());
    }

    /// One in the same statement, or in another item of the same loop, outdates no result.
    fn level_that_outdates(&self, position: &Position) -> Option<usize> {
        let (shared, is_later_statement) = self.last.as_ref()?.parting(position);
        self.outdated_from.filter(|level| *level < shared).or(is_later_statement.then_some(shared))
    }
}

impl<'p> Run<'p> {
    /// The answer that an earlier attempt got, if this call is to reuse one.
    pub(super) fn replay(
        &mut self,
        id: usize,
        call: &Prepared<'p>,
    ) -> Result<Option<Answer>, RunError> {
        if let Some(fatal) = &self.fatal {
            return Err(fatal.clone());
        }
        self.machine.heap.meter.check_cancellation()?;
        let Some(position) = &call.position else { return Ok(None) };
        let wanted = Wanted {
            tool: call.tool.name(),
            arguments: &call.arguments,
            is_effect: call.is_effect,
            is_in_try: call.is_in_try,
            follows_new_effect: self.new_effects.level_that_outdates(position).is_some(),
        };
        let Some(replay) = self.ledger.reuse(wanted)? else { return Ok(None) };
        self.counts.replayed += 1;
        let effect = self.announce(id, call);
        let (state, result) = match replay {
            Replay::Result(json) => {
                let arrival = json.and_then(|json| call.tool.receive(json));
                (CallState::Replayed, self.accept(call.tool, arrival))
            }
            Replay::Failure(message) => {
                self.counts.replayed_failures += 1;
                (CallState::Failed, Err(RunError::new(ErrorKind::Tool, message)))
            }
        };
        self.announce_end(id, effect, state);
        Ok(Some(result.into()))
    }

    /// Later effects rest on a read's answer, and on a caught failure just as much.
    pub(super) fn note_for_resume(&mut self, answer: &Answer) {
        let failure = answer.new_failure.filter(|_| self.machine.is_in_try());
        if (answer.new_read.is_none() && failure.is_none()) || !self.machine.may_make_effect() {
            return;
        }
        let Some(request) = self.machine.current_request() else { return };
        let tool = request.tool.name();
        match (&answer.new_read, &answer.result, failure) {
            (Some(result), ..) => self.ledger.note_read(tool, request.arguments, result.clone()),
            (_, Err(error), Some(is_effect)) => {
                self.ledger.note_caught(tool, request.arguments, error.message(), is_effect);
            }
            _ => {}
        }
    }
}
