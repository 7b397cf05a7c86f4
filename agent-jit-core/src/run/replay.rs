//! Calls, times and sleeps that the run's past answers, and what it must be told for that.

use std::sync::Arc;

use serde_json::Value as Json;

use super::Run;
use super::calls::{Answer, Origin, Prepared, too_deep};
use crate::digest::call_digest;
use crate::error::{ErrorKind, RunError};
use crate::journal::{PastEffect, Record, Recorded, Reuse, Wanted, time_text};
use crate::json::measure;
use crate::machine::Position;
use crate::observer::CallState;
use crate::schemas::CompiledTool;
use crate::wording::call_text;

/// Where a resumed run has made effects that the earlier attempts had not.
#[derive(Default, Clone)]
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

    /// Whether one of them may have outdated an old answer to this call.
    pub(super) fn precede(&self, call: &Prepared<'_>) -> bool {
        call.position.as_ref().is_some_and(|position| self.level_that_outdates(position).is_some())
    }

    /// One in the same statement, or in another item of the same loop, outdates no result.
    fn level_that_outdates(&self, position: &Position) -> Option<usize> {
        let (shared, is_later_statement) = self.last.as_ref()?.parting(position);
        self.outdated_from.filter(|level| *level < shared).or(is_later_statement.then_some(shared))
    }
}

/// What a program gets for a read's recorded result.
pub(super) fn checked_read(tool: &CompiledTool, json: Arc<Json>) -> Result<Arc<Json>, RunError> {
    let arrival = tool.receive(json).ok_or_else(too_deep)?;
    tool.check_result(&arrival).map_err(RunError::data)?;
    Ok(arrival.json)
}

impl<'p> Run<'p> {
    pub(super) fn wanted<'c>(&self, call: &'c Prepared<'p>) -> Wanted<'c> {
        let takes_failure = call.is_in_try && !self.new_effects.precede(call);
        let is_idempotent = call.tool.contract.idempotent;
        Wanted { digest: &call.digest, is_effect: call.is_effect, takes_failure, is_idempotent }
    }

    /// The answer that an earlier attempt or a rehearsal got, if this call is to reuse one.
    pub(super) fn replay(&mut self, call: &Prepared<'p>) -> Result<Option<Answer>, RunError> {
        if let Some(fatal) = &self.fatal {
            return Err(fatal.clone());
        }
        self.machine.heap.meter.check_cancellation()?;
        if call.digest.is_empty() {
            return Ok(None);
        }
        match self.past.reuse(self.wanted(call)) {
            Reuse::Answer { record, answer, effect } => {
                self.reuse(call, record, answer, effect).map(Some)
            }
            Reuse::Retry(index) => {
                self.past.note_matched(index);
                if let Some(effect) = self.past.history.effects.get(index) {
                    self.writer.push_failure(effect.record);
                    self.effects.note_not_made(effect.record, &effect.digest, effect.occurrence);
                }
                Ok(None)
            }
            Reuse::Misplaced if !self.is_order_meant() => Err(self.misplaced_read()),
            Reuse::Misplaced | Reuse::MakeAnew => Ok(self.take_pinned(call)),
        }
    }

    /// `effect` is the call's index among the history's effects.
    fn reuse(
        &mut self,
        call: &Prepared<'p>,
        record: usize,
        answer: Recorded,
        effect: Option<usize>,
    ) -> Result<Answer, RunError> {
        if let Recorded::Unknown = answer {
            return Err(self.unknown_effect());
        }
        if self.new_effects.precede(call) && self.keeps_order(effect) && !self.is_order_meant() {
            return Err(self.outdated_result());
        }
        self.writer.push(Record::Reused { record });
        match effect {
            Some(index) => {
                self.past.note_matched(index);
                self.effects.last_replayed =
                    Some((record, call_text(call.tool.name(), &call.arguments)));
            }
            None if !call.is_effect => self.gate.stale.note_old_read(call),
            None => {}
        }
        let read = (!call.is_effect && !call.tool.contract.volatile)
            .then(|| (call.tool.name(), &call.arguments));
        self.past.log(call.digest.clone(), read, answer.clone());

        let id = self.next_id();
        self.counts.replayed += 1;
        self.announce(id, call);
        let (state, message) = match &answer {
            Recorded::Failure(message) => (CallState::Failed, Some(message.as_str())),
            _ => (CallState::Replayed, None),
        };
        self.announce_end(id, call.tool, state, message);
        if call.is_effect {
            let index = self.effects.add(call);
            self.effects.end(index, state, message);
        }
        self.replayed_answer(call, answer)
    }

    fn replayed_answer(
        &mut self,
        call: &Prepared<'p>,
        answer: Recorded,
    ) -> Result<Answer, RunError> {
        let arrival = match answer {
            Recorded::Failure(message) => {
                self.counts.replayed_failures += 1;
                return Err(RunError::new(ErrorKind::Tool, message));
            }
            Recorded::Result(Some(json)) => call.tool.receive(json).ok_or_else(too_deep),
            _ => Err(RunError::data(
                "its result is not known, so the program got None (keep the call, but do without its result)",
            )),
        };
        if let Ok(arrival) = &arrival {
            self.keep(arrival)?;
        }
        if call.is_effect {
            return Ok(self.answer_to_made(call.tool, &call.digest, arrival));
        }
        let arrival = arrival?;
        call.tool.check_result(&arrival).map_err(RunError::data)?;
        Ok(Ok(arrival.json).into())
    }

    /// Whether the history's read, or its effect with this index, must come before the new effects.
    pub(super) fn keeps_order(&self, effect: Option<usize>) -> bool {
        effect
            .and_then(|index| self.past.history.effects.get(index))
            .is_none_or(PastEffect::is_expected)
    }

    fn take_pinned(&mut self, call: &Prepared<'p>) -> Option<Answer> {
        let json = self.past.pinned_reads.get_mut(&call.digest)?.pop_front()?;
        let bytes = measure(&json).map_or(0, |size| size.footprint());
        Some(Answer {
            origin: Origin::Read(json.clone(), bytes),
            result: checked_read(call.tool, json),
        })
    }

    /// Later effects rest on a read's answer, and on a caught failure just as much.
    pub(super) fn note_for_resume(&mut self, answer: &Answer) {
        if !matches!(answer.origin, Origin::Read(..) | Origin::Failure { .. })
            || !self.machine.may_make_effect()
        {
            return;
        }
        let Some(request) = self.machine.current_request() else { return };
        let tool = request.tool.name().to_owned();
        let is_volatile = request.tool.contract.volatile;
        let (recorded, is_effect) = match (&answer.origin, &answer.result) {
            // A volatile read is never made again, so it is kept whatever its size.
            (Origin::Read(json, bytes), _) if *bytes <= self.room_for_reads || is_volatile => {
                self.room_for_reads = self.room_for_reads.saturating_sub(*bytes);
                (Recorded::Result(Some(json.clone())), false)
            }
            (Origin::Failure { is_effect }, Err(error)) => {
                (Recorded::Failure(error.message().to_owned()), *is_effect)
            }
            _ => (Recorded::Forgotten, false),
        };
        let arguments = request.arguments;
        if self.is_resumed() || self.setting.approver.is_some() {
            let read = (!is_effect && !is_volatile).then_some((&*tool, &arguments));
            self.past.log(call_digest(&tool, &arguments), read, recorded.clone());
        }
        self.writer.push(match recorded {
            Recorded::Result(Some(result)) => Record::Read { tool, arguments, result },
            Recorded::Failure(_) if !self.machine.is_in_try() => return,
            Recorded::Failure(message) => {
                Record::Caught { tool, arguments, message, effect: is_effect }
            }
            _ => Record::ReadWithoutResult { tool, arguments },
        });
    }

    /// Gives the machine the time that an earlier attempt or a rehearsal saw here, or else the clock's.
    pub(super) fn read_clock(&mut self) {
        let time = match self.past.reuse_time() {
            Some((record, time)) => {
                self.writer.push(Record::Reused { record });
                time
            }
            None => {
                let pinned = self.past.pinned_times.pop_front();
                let time = pinned.unwrap_or_else(|| self.program_time());
                if self.machine.has_effects() {
                    self.writer.push(Record::Time { time: time_text(time) });
                }
                time
            }
        };
        self.past.log_time(time);
        self.machine.set_time(Some(time));
    }

    /// Whether an earlier attempt has slept here. A sleep after a new effect may be waiting for that effect.
    pub(super) fn replay_sleep(&mut self) -> bool {
        let Some(record) = self.past.reuse_sleep().filter(|_| self.counts.effects == 0) else {
            return false;
        };
        self.writer.push(Record::Reused { record });
        true
    }

    pub(super) fn note_sleep(&mut self) {
        if self.machine.may_make_effect() {
            self.writer.push(Record::Slept);
        }
    }
}
