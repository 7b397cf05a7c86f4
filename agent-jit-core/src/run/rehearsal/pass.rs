//! One pass of a rehearsal: what stands in for each call, sleep and look at the clock.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;

use super::{Cursor, Forecast, Foreseen, Purpose};
use crate::approval::PlannedEffect;
use crate::digest::{Digest, call_digest, digest};
use crate::error::{ErrorKind, RunError};
use crate::journal::{Recalled, Recorded};
use crate::machine::{Event, Findings, Link, Request};
use crate::run::calls::Prepared;
use crate::run::predictions::Predictions;
use crate::run::replay::{NewEffects, checked_read};
use crate::run::{Run, STEPS_PER_SLICE};
use crate::schemas::CompiledTool;
use crate::source::Span;

/// A read that comes this often with no effect in between is taken for polling.
const MAX_REPEATS: usize = 1000;

/// What a pass does about a read that it has no answer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reads {
    /// It takes the answer as unknown, and notes up to this many such reads.
    Gathered(usize),
    Awaited,
    /// The same, on a shadow that is not rehearsing yet. The pass ends before anything that is unknown.
    CatchingUp,
}

pub(super) struct Pass<'p> {
    pub(super) cursor: Cursor,
    /// A shadow has come to the end of its program.
    pub(super) has_ended: bool,
    purpose: Purpose,
    reads: Reads,
    forecast: Forecast<'p>,
    new_effects: NewEffects,
    has_begun: bool,
    /// Nothing after where it ended can make an effect.
    is_past_effects: bool,
    /// The reads that it lacked, each with the number of blind spots before it.
    gathered: Vec<(Prepared<'p>, usize)>,
    gathered_digests: HashSet<Digest>,
    slept: Duration,
    sleeps: usize,
    /// The new readings of the clock, each with how many effects came before it.
    times: Vec<(Duration, usize)>,
    /// For each predicted read, the effects and the sleeps before its last time, and its times since an effect.
    predicted: HashMap<Digest, (usize, usize, usize)>,
    /// How many effects came before a read was first predicted for a second time.
    first_repeat: Option<usize>,
}

impl<'p> Pass<'p> {
    pub(super) fn new(
        cursor: Cursor,
        purpose: Purpose,
        reads: Reads,
        new_effects: NewEffects,
    ) -> Self {
        Self {
            cursor,
            has_ended: false,
            purpose,
            reads,
            forecast: Forecast::default(),
            new_effects,
            has_begun: false,
            is_past_effects: false,
            gathered: Vec::new(),
            gathered_digests: HashSet::default(),
            slept: Duration::ZERO,
            sleeps: 0,
            times: Vec::new(),
            predicted: HashMap::default(),
            first_repeat: None,
        }
    }

    /// What it has found, and the reads with which another pass may find more.
    pub(super) fn finish(mut self, findings: Findings) -> (Forecast<'p>, Vec<Prepared<'p>>) {
        let has_seen_all = self.is_past_effects || findings.has_reached_end;
        self.forecast.is_complete = has_seen_all && findings.hidden_effects == 0;
        let effects = self.forecast.effects.len();
        self.times.retain(|(_, before)| *before < effects);
        self.forecast.times = self.times.into_iter().map(|(time, _)| time).collect();
        self.forecast.calls = self.cursor.calls;
        // A read cannot matter if nothing after it was hidden.
        self.gathered.retain(|(_, before)| !has_seen_all || *before < findings.blind_spots());
        (self.forecast, self.gathered.into_iter().map(|(call, _)| call).collect())
    }

    /// Notes a predicted read, and breaks if the program is waiting for its answer to change.
    fn note_predicted(&mut self, digest: &Digest) -> ControlFlow<()> {
        let effects = self.forecast.effects.len();
        let now = (effects, self.sleeps, 0);
        let Some(last) = self.predicted.get_mut(digest) else {
            self.predicted.insert(digest.clone(), now);
            return Continue(());
        };
        let (effects_before, sleeps_before, repeats) = *last;
        if effects > effects_before {
            self.first_repeat.get_or_insert(effects);
            *last = now;
            return Continue(());
        }
        *last = (effects, self.sleeps, repeats + 1);
        if self.sleeps > sleeps_before || repeats >= MAX_REPEATS { Break(()) } else { Continue(()) }
    }
}

impl<'p> Run<'p> {
    pub(super) async fn run_pass(
        &mut self,
        pass: &mut Pass<'p>,
        predictions: &mut Predictions,
    ) -> Result<(), RunError> {
        loop {
            if !self.machine.may_make_effect() {
                pass.is_past_effects = true;
                return Ok(());
            }
            if self.steps_left == 0 {
                yield_to_executor().await;
                self.steps_left = STEPS_PER_SLICE;
                self.machine.heap.meter.checkpoint()?;
            }
            match self.next_event().0 {
                Event::Pause => continue,
                Event::Call(request) => {
                    if self.rehearse_call(request, pass, predictions).await?.is_break() {
                        return Ok(());
                    }
                }
                Event::Clock => self.rehearse_clock(pass, predictions.now),
                Event::Sleep(time) => {
                    pass.slept = pass.slept.saturating_add(time);
                    pass.sleeps += 1;
                    self.machine.set_time(None);
                    self.machine.answer(Arc::default());
                }
                Event::EarlierResult(run) => self.give_earlier_result(&run).await,
                Event::LookEnded => {
                    pass.is_past_effects = !self.machine.may_make_effect();
                    return Ok(());
                }
                Event::Failed(error) => {
                    pass.forecast.failure = Some(error.located(self.setting.source).to_string());
                    pass.has_ended = true;
                    return Ok(());
                }
                Event::Finished(_) => {
                    pass.is_past_effects = true;
                    pass.has_ended = true;
                    return Ok(());
                }
            }
            pass.has_begun = true;
        }
    }

    fn rehearse_clock(&mut self, pass: &mut Pass<'p>, now: Duration) {
        let time = self.past.recall_time(pass.cursor.clock_readings).unwrap_or_else(|| {
            let time = now.saturating_add(pass.slept);
            pass.times.push((time, pass.forecast.effects.len()));
            time
        });
        pass.cursor.clock_readings += 1;
        self.machine.set_time(Some(time));
    }

    async fn rehearse_call(
        &mut self,
        request: Request<'p>,
        pass: &mut Pass<'p>,
        predictions: &mut Predictions,
    ) -> Result<ControlFlow<()>, RunError> {
        if !request.links.is_empty() {
            return Ok(self.rehearse_linked(request, pass));
        }
        let mut call = match self.prepare(request) {
            Ok(call) => call,
            Err(error) => {
                self.machine.fail_call(error);
                return Ok(Continue(()));
            }
        };
        if call.digest.is_empty() {
            call.digest = call_digest(call.tool.name(), &call.arguments);
        }
        let digest = call.digest.clone();
        let occurrence = match pass.cursor.calls.get(&digest) {
            Some(count) => *count,
            None if pass.cursor.is_from_start => 0,
            None => self.past.times_logged(&digest),
        };
        let mut recalled = self.recall(&call, occurrence, pass);
        if call.tool.contract.idempotent
            && let Some(Recalled::Earlier(Recorded::Unknown, effect)) =
                self.past.recall(&digest, occurrence)
        {
            pass.forecast.retried.extend(effect);
            recalled = None;
        }
        let flow = match recalled {
            Some(recalled) => self.rehearse_recalled(call, recalled, pass),
            None if call.is_effect && pass.reads == Reads::CatchingUp => Break(()),
            None if call.is_effect => {
                if let Some(position) = &call.position {
                    pass.new_effects.note(position);
                }
                let Prepared { tool, arguments, span, digest, .. } = call;
                let results = predictions.repeats.get(&digest);
                let result = results.and_then(|results| results.get(occurrence)).cloned();
                let foreseen = self.foreseen(tool, arguments, Vec::new(), span, digest);
                self.pass_new_effect(foreseen, result, pass)
            }
            None => self.rehearse_read(call, occurrence, pass, predictions).await?,
        };
        if flow.is_continue() {
            pass.cursor.calls.insert(digest, occurrence + 1);
        }
        Ok(flow)
    }

    /// What the run's past has for this call, if the run would use it.
    fn recall(&self, call: &Prepared<'p>, occurrence: usize, pass: &Pass<'p>) -> Option<Recalled> {
        // The run itself has found that the effect which it is waiting at is new.
        if !pass.has_begun && !pass.cursor.is_from_start {
            return None;
        }
        let changed = self.gate.stale.new_answer(&call.digest, occurrence);
        let recalled = match changed.filter(|_| pass.cursor.is_on_new_data) {
            Some(answer) => Recalled::Own(answer.clone()),
            None => self.past.recall(&call.digest, occurrence)?,
        };
        match recalled {
            Recalled::Own(Recorded::Forgotten) | Recalled::Earlier(Recorded::Forgotten, _) => None,
            Recalled::Earlier(Recorded::Failure(_), _)
                if !call.is_in_try || pass.new_effects.precede(call) =>
            {
                None
            }
            usable => Some(usable),
        }
    }

    fn rehearse_recalled(
        &mut self,
        call: Prepared<'p>,
        recalled: Recalled,
        pass: &mut Pass<'p>,
    ) -> ControlFlow<()> {
        let (Recalled::Own(answer) | Recalled::Earlier(answer, _)) = &recalled;
        if matches!(answer, Recorded::Unknown) && pass.reads == Reads::CatchingUp {
            return Break(());
        }
        self.give(&call, answer.clone());
        let Recalled::Earlier(_, effect) = recalled else { return Continue(()) };
        pass.forecast.matched.extend(effect);
        if pass.forecast.outdated.is_none()
            && pass.new_effects.precede(&call)
            && self.keeps_order(effect)
        {
            pass.forecast.outdated = Some(call);
        } else if effect.is_none() && !call.is_effect {
            pass.forecast.old_reads.push(call);
        }
        Continue(())
    }

    fn give(&mut self, call: &Prepared<'p>, answer: Recorded) {
        if call.is_effect {
            self.machine.set_time(None);
        }
        let result = match answer {
            Recorded::Result(Some(json)) if !call.is_effect => checked_read(call.tool, json),
            Recorded::Result(json) => Ok(json.unwrap_or_default()),
            Recorded::Failure(message) => Err(RunError::new(ErrorKind::Tool, message)),
            Recorded::Unknown | Recorded::Forgotten => return self.machine.answer_unknown(),
        };
        match result {
            Ok(json) => self.machine.answer(json),
            Err(error) => self.machine.fail_call(error),
        }
    }

    async fn rehearse_read(
        &mut self,
        call: Prepared<'p>,
        occurrence: usize,
        pass: &mut Pass<'p>,
        predictions: &mut Predictions,
    ) -> Result<ControlFlow<()>, RunError> {
        let is_volatile = call.tool.contract.volatile;
        if pass.note_predicted(&call.digest).is_break() {
            return Ok(Break(()));
        }
        let mut answer = predictions.reads.get(&call.digest).cloned();
        if answer.is_none() && (!is_volatile || pass.purpose == Purpose::Preview) {
            match pass.reads {
                Reads::Gathered(most) => {
                    self.gather(call, most, pass);
                    return Ok(Continue(()));
                }
                Reads::Awaited => {
                    self.predict(vec![call.clone()], predictions).await?;
                    answer = match self.past.recall(&call.digest, occurrence) {
                        Some(Recalled::Own(pinned)) if is_volatile => Some(pinned),
                        _ => predictions.reads.get(&call.digest).cloned(),
                    };
                }
                // These may be the reads that were too large to keep.
                Reads::CatchingUp => answer = self.read_all(vec![call.clone()]).await?.pop(),
            }
        }
        match answer {
            None if pass.reads == Reads::CatchingUp => return Ok(Break(())),
            // A read that fails now may well work once the effects before it are made.
            Some(Recorded::Failure(_)) if !call.is_in_try && pass.reads != Reads::CatchingUp => {
                self.machine.answer_unknown();
            }
            answer => {
                pass.forecast.has_predicted |= answer.is_some();
                self.give(&call, answer.unwrap_or(Recorded::Unknown));
            }
        }
        Ok(Continue(()))
    }

    fn gather(&mut self, call: Prepared<'p>, most: usize, pass: &mut Pass<'p>) {
        if pass.gathered.len() < most
            && (call.tool.contract.volatile || pass.gathered_digests.insert(call.digest.clone()))
        {
            pass.gathered.push((call, self.machine.findings().blind_spots()));
        }
        self.machine.skip_hidden_effects();
        self.machine.answer_unknown();
    }

    /// A call with a part of an earlier effect's result in its arguments.
    fn rehearse_linked(&mut self, request: Request<'p>, pass: &mut Pass<'p>) -> ControlFlow<()> {
        let Request { tool, arguments, links, site, .. } = request;
        if self.behavior(tool, &arguments).is_ok_and(|behavior| behavior.read_only) {
            self.machine.answer_unknown();
            return Continue(());
        }
        // Another rehearsal may give the linked effects other numbers.
        let mut plain = arguments.clone();
        for link in &links {
            let source = pass.forecast.effects.get(link.write - 1).map(|source| &source.digest);
            if let Some(place) = plain.pointer_mut(&link.argument) {
                *place = serde_json::json!([source, link.path]);
            }
        }
        let digest = digest(["linked", &call_digest(tool.name(), &plain)]);
        if self.is_resumed() {
            pass.new_effects.note(&self.machine.position());
        }
        let foreseen = self.foreseen(tool, arguments, links, site.span, digest);
        self.pass_new_effect(foreseen, None, pass)
    }

    fn foreseen(
        &self,
        tool: &CompiledTool,
        arguments: Json,
        links: Vec<Link>,
        span: Span,
        digest: Digest,
    ) -> Foreseen {
        let effect = PlannedEffect {
            tool: tool.name().to_owned(),
            arguments,
            line: self.setting.source.line(span),
            needs_approval: self.asks_about(tool.name()),
            links,
        };
        Foreseen { effect, digest, span, is_idempotent: tool.contract.idempotent }
    }

    /// `result` is what another run got for the same effect.
    fn pass_new_effect(
        &mut self,
        foreseen: Foreseen,
        result: Option<Arc<Json>>,
        pass: &mut Pass<'p>,
    ) -> ControlFlow<()> {
        let limits = self.setting.limits;
        let effects = &mut pass.forecast.effects;
        if !effects.is_empty()
            && self.counts.effects + effects.len() >= limits.effects.min(limits.calls)
        {
            // A loop that goes on until a read changes never ends on predictions.
            match pass.first_repeat {
                Some(count) => effects.truncate(count),
                None => {
                    let limit = RunError::limit("effect", limits.effects.min(limits.calls));
                    pass.forecast.failure = Some(limit.to_string());
                }
            }
            return Break(());
        }
        effects.push(foreseen);
        self.machine.set_time(None);
        match result {
            Some(result) => self.machine.answer(result),
            None => self.machine.pass_effect(effects.len()),
        }
        Continue(())
    }
}

async fn yield_to_executor() {
    let mut has_yielded = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
