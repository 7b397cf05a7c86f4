//! Making one effect: its intent is stored first, and then what became of it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_jit_adapter::ToolResult;
use foldhash::HashMap;
use futures::FutureExt;
use futures::future::BoxFuture;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::Run;
use super::calls::{Answer, Delivery, Origin, Prepared, state_after, too_deep};
use super::gate::Clearance;
use crate::digest::{Digest, digest};
use crate::error::{ErrorKind, RunError};
use crate::journal::{History, Mark, Record, Recorded, RunState, Written, journal_error};
use crate::json::measure;
use crate::observer::CallState;
use crate::outcome::Effect;
use crate::schemas::{Arrival, CompiledTool};
use crate::wording::call_text;

#[derive(Default)]
pub(super) struct Effects {
    /// Those that this attempt has started or replayed. One that was withdrawn leaves a gap.
    pub(super) list: Vec<Option<Effect>>,
    /// The run's unknown effects, by the positions of their intents.
    pub(super) unknown: IndexMap<usize, String>,
    /// How many effects the run has made or may have, in all of its attempts.
    pub(super) made: usize,
    /// The latest effect that was replayed, with the position of its intent.
    pub(super) last_replayed: Option<(usize, String)>,
    /// The other runs' marks that this one has removed.
    pub(super) lifted: Vec<Mark>,
    /// What is wrong with the result of each call that has a faulty one.
    pub(super) faulty: IndexMap<Digest, String>,
    occurrences: HashMap<Digest, Occurrences>,
}

/// Numbers the effects that have one tool and the same arguments. One that fails leaves its number to the next.
#[derive(Default)]
struct Occurrences {
    next: usize,
    free: BTreeSet<usize>,
}

/// An effect whose intent is in the journal.
pub(super) struct StartedEffect {
    /// Among the attempt's effects.
    index: usize,
    intent: usize,
    digest: Digest,
    occurrence: usize,
    clearance: Clearance,
    /// The host has been given it.
    is_sent: Arc<AtomicBool>,
}

impl Effects {
    pub(super) fn note_earlier(&mut self, history: &History) {
        for effect in &history.effects {
            if effect.is_unknown() && !effect.is_left_out {
                self.unknown.insert(effect.record, call_text(&effect.tool, &effect.arguments));
            }
            if effect.taken_from.is_none() {
                self.made += 1;
                self.note_used(&effect.digest, effect.occurrence);
            }
        }
        // With the old key, a tool would drop the new call as a duplicate.
        for (digest, occurrence) in &history.superseded {
            self.note_used(digest, *occurrence);
        }
    }

    fn note_used(&mut self, digest: &Digest, occurrence: usize) {
        let occurrences = self.occurrences.entry(digest.clone()).or_default();
        occurrences.free.extend(occurrences.next..occurrence);
        occurrences.free.remove(&occurrence);
        occurrences.next = occurrences.next.max(occurrence + 1);
    }

    /// Lists an effect as unknown until it ends, and gives its index.
    pub(super) fn add(&mut self, call: &Prepared<'_>) -> usize {
        let effect = Effect::new(call.tool.name(), call.arguments.clone(), call.span, call.item);
        self.list.push(Some(effect));
        self.list.len() - 1
    }

    pub(super) fn end(&mut self, index: usize, state: CallState, error: Option<&str>) {
        if let Some(Some(effect)) = self.list.get_mut(index) {
            effect.state = state;
            effect.error = error.map(str::to_owned);
        }
    }

    /// Leaves the effect's idempotency key to the next try.
    pub(super) fn note_not_made(&mut self, intent: usize, digest: &Digest, occurrence: usize) {
        self.unknown.swap_remove(&intent);
        self.made = self.made.saturating_sub(1);
        if let Some(occurrences) = self.occurrences.get_mut(digest) {
            occurrences.free.insert(occurrence);
        }
    }

    fn take_occurrence(&mut self, digest: &Digest) -> usize {
        let occurrences = self.occurrences.entry(digest.clone()).or_default();
        occurrences.free.pop_first().unwrap_or_else(|| {
            occurrences.next += 1;
            occurrences.next - 1
        })
    }
}

impl<'p> Run<'p> {
    /// Holds the effect against the limits and stores its intent. The future then makes it, unless another
    /// run turns out to have been quicker.
    pub(super) fn start_effect(
        &mut self,
        id: usize,
        call: Prepared<'p>,
    ) -> Result<(StartedEffect, BoxFuture<'p, Delivery>), RunError> {
        self.admit_effect(&call)?;
        let occurrence = self.effects.take_occurrence(&call.digest);
        let (intent, written) = self.store_intent(&call, occurrence);
        self.counts.effects += 1;
        if let Some(position) = &call.position {
            self.new_effects.note(position);
        }
        self.announce(id, &call);
        let effect = StartedEffect {
            index: self.effects.add(&call),
            intent,
            digest: call.digest.clone(),
            occurrence,
            clearance: self.take_clearance(&call),
            is_sent: Arc::default(),
        };

        let key = digest([&*self.id, &call.digest, &occurrence.to_string()]);
        let context = self.context_for(id, Some(key.into()));
        let host = self.setting.host;
        let rule = self.gate.guard.rule.clone();
        let is_sent = effect.is_sent.clone();
        let future = async move {
            let mut marks = match written.await {
                Ok(marks) => marks,
                Err(error) => return Delivery::Unrecorded(error),
            };
            marks.retain(|mark| mark.digest == call.digest && rule.concerns(mark));
            if !marks.iter().all(|mark| rule.overrides(mark)) {
                return Delivery::Guarded(marks);
            }
            is_sent.store(true, Ordering::Relaxed);
            Delivery::Overrode(marks, host.call(&context, call.tool.name(), call.arguments).await)
        };
        Ok((effect, future.boxed()))
    }

    fn admit_effect(&mut self, call: &Prepared<'p>) -> Result<(), RunError> {
        if self.counts.effects >= self.setting.limits.effects {
            return Err(RunError::limit("effect", self.setting.limits.effects));
        }
        self.machine.heap.meter.checkpoint()?;
        if let Some(problem) = self.effects.faulty.get(&call.digest)
            && !self.writer.is_fresh
            && !call.tool.contract.idempotent
        {
            return Err(RunError::conflict(format!(
                "this run has made this call already, and the program may have taken it for a failure: {problem}. \
                 Send the fixed program with resume: \"{}\", and add {} to make it again on purpose",
                self.id,
                self.setting.start.decisions().advice("repeat"),
            )));
        }
        self.machine.heap.keep_bytes(measure(&call.arguments).map_or(0, |size| size.footprint()));
        self.machine.check_kept()
    }

    fn store_intent(&mut self, call: &Prepared<'p>, occurrence: usize) -> (usize, Written) {
        let tool = call.tool.name();
        if std::mem::take(&mut self.writer.is_waiting) {
            self.writer.set_state(RunState::Running);
        }
        let intent = self.writer.position();
        self.writer.push(Record::Intent {
            tool: tool.to_owned(),
            arguments: call.arguments.clone(),
            taken_from: None,
            in_handler: call.is_in_handler,
            occurrence,
        });
        self.effects.made += 1;
        if !call.tool.contract.idempotent {
            self.effects.unknown.insert(intent, call_text(tool, &call.arguments));
            self.writer.mark(Mark {
                place: self.writer.place(intent),
                tool: tool.to_owned(),
                digest: call.digest.clone(),
                time: self.writer.author.now(),
            });
        }
        (intent, self.writer.flush())
    }

    pub(super) fn conclude_effect(
        &mut self,
        id: usize,
        tool: &'p CompiledTool,
        effect: &StartedEffect,
        delivery: Delivery,
    ) -> Answer {
        let answer = match delivery {
            Delivery::Answered(reply) => self.settle(id, tool, effect, reply),
            Delivery::Overrode(marks, reply) => {
                self.lift(marks);
                self.settle(id, tool, effect, reply)
            }
            Delivery::Guarded(marks) => {
                self.withdraw(id, tool, effect);
                self.gate.guard.add(marks);
                let error = RunError::conflict("another run has made this call");
                Answer { result: Err(error), origin: Origin::Withdrawn }
            }
            Delivery::Unrecorded(error) => {
                self.withdraw(id, tool, effect);
                Err(journal_error(error)).into()
            }
        };
        // Nothing waits for this. If it is lost the effect stays unknown, and the next intent fails too.
        drop(self.writer.flush());
        if let Err(error) = &answer.result
            && !matches!(answer.origin, Origin::Withdrawn)
        {
            self.note_if_fatal(effect, error);
        }
        answer
    }

    fn settle(
        &mut self,
        id: usize,
        tool: &'p CompiledTool,
        effect: &StartedEffect,
        reply: ToolResult,
    ) -> Answer {
        let json = match reply {
            Ok(json) => json,
            Err(error) => {
                let state = state_after(&error);
                self.announce_end(id, tool, state, Some(error.message()));
                self.effects.end(effect.index, state, Some(error.message()));
                if state == CallState::Failed {
                    self.note_not_made(effect);
                }
                return self.failure(&error, true);
            }
        };
        self.announce_end(id, tool, CallState::Done, None);
        self.effects.end(effect.index, CallState::Done, None);
        self.effects.unknown.swap_remove(&effect.intent);
        let arrival = tool.receive(json);
        let kept = arrival.as_ref().map_or(Ok(()), |arrival| self.keep(arrival));
        let result = arrival.as_ref().map(|arrival| arrival.json.clone());
        self.writer.push(match result.clone() {
            Some(result) => Record::Done { intent: effect.intent, result },
            None => Record::DoneWithoutResult { intent: effect.intent },
        });
        if let Some(result) = &result {
            self.note_cleared_result(effect.clearance, result);
        }
        self.past.log(effect.digest.clone(), None, Recorded::Result(result));
        match kept {
            Ok(()) => self.answer_to_made(tool, &effect.digest, arrival.ok_or_else(too_deep)),
            Err(limit) => Err(limit).into(),
        }
    }

    /// An effect that happened never fails, whatever is wrong with its result.
    pub(super) fn answer_to_made(
        &mut self,
        tool: &CompiledTool,
        digest: &Digest,
        result: Result<Arrival, RunError>,
    ) -> Answer {
        let (json, problem) = match result {
            Ok(arrival) => (arrival.json.clone(), tool.check_result(&arrival).err()),
            Err(error) => (Arc::new(Json::Null), Some(error.message().to_owned())),
        };
        let problem = problem.map(|problem| format!("{} was made; {problem}", tool.name()));
        if let Some(problem) = &problem {
            self.effects.faulty.insert(digest.clone(), problem.clone());
        }
        let problem = problem.map(|problem| RunError::new(ErrorKind::Data, problem));
        Answer { result: Ok(json), origin: Origin::Effect { problem } }
    }

    /// It stays unknown, unless it never reached the host.
    pub(super) fn note_effect_cut_off(
        &mut self,
        id: usize,
        tool: &CompiledTool,
        effect: &StartedEffect,
    ) {
        if effect.is_sent.load(Ordering::Relaxed) {
            self.announce_end(id, tool, CallState::Unknown, None);
        } else {
            self.withdraw(id, tool, effect);
        }
    }

    fn withdraw(&mut self, id: usize, tool: &CompiledTool, effect: &StartedEffect) {
        self.announce_end(id, tool, CallState::Failed, Some("it was not started"));
        self.note_not_made(effect);
        self.counts.effects -= 1;
        if let Some(listed) = self.effects.list.get_mut(effect.index) {
            *listed = None;
        }
    }

    fn note_not_made(&mut self, effect: &StartedEffect) {
        self.writer.push_failure(effect.intent);
        self.effects.note_not_made(effect.intent, &effect.digest, effect.occurrence);
    }

    /// Removes other runs' marks that this one has gone past on purpose.
    pub(super) fn lift(&mut self, marks: Vec<Mark>) {
        for mark in marks {
            self.writer.unmark(mark.place.clone());
            self.effects.lifted.push(mark);
        }
    }

    #[cold]
    pub(super) fn note_if_fatal(&mut self, effect: &StartedEffect, error: &RunError) {
        if self.fatal.is_some() || error.is_catchable() {
            return;
        }
        self.fatal = Some(match self.effects.list.get(effect.index) {
            Some(Some(effect)) => {
                error.clone().in_call(&effect.tool, effect.arguments.clone()).at(effect.span)
            }
            _ => error.clone(),
        });
    }
}
