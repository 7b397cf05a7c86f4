//! Putting a rehearsal's effects to the approver.

use std::pin::pin;
use std::time::Duration;

use agent_jit_adapter::{CallContext, async_trait};
use futures::future::{Either, poll_immediate, select};

use super::Run;
use super::calls::Prepared;
use super::predictions::Predictions;
use super::rehearsal::{Forecast, Purpose};
use crate::approval::{Approver, Expected, Preview, Verdict};
use crate::decisions::{Approval, Data};
use crate::error::{ErrorKind, RunError};
use crate::journal::{Question, Record, RunState, journal_error, read_time, time_text};
use crate::wording::{clip, counted, listing};

/// For a run that was waiting, on an engine with no approver.
struct Nobody;

#[async_trait]
impl Approver for Nobody {
    async fn decide(&self, _: &CallContext, _: &Preview, _: &str) -> Verdict {
        Verdict::NobodyToAsk("Resuming a run does not approve it.".to_owned())
    }
}

impl<'p> Run<'p> {
    pub(super) fn asks_about(&self, tool: &str) -> bool {
        let approver = self.setting.approver;
        self.gate.awaited_tools.contains(tool)
            || approver.is_some_and(|approver| approver.asks_about(self.setting.context, tool))
    }

    /// The time as the program sees it. A deadline that it has set must not pass while a person decides.
    pub(super) fn program_time(&self) -> Duration {
        self.setting.clock.unix_time().saturating_sub(self.gate.clock_lag)
    }

    pub(super) fn needs_approval(&self, call: &Prepared<'p>) -> bool {
        let tool = call.tool.name();
        self.asks_about(tool) && self.gate.approved.find(tool, &call.arguments).is_none()
    }

    /// The question comes before the first effect of any tool, so that a refusal leaves nothing half done.
    pub(super) fn has_yet_to_ask(&self) -> bool {
        let mut tools = self.setting.unit.tools.iter();
        !self.gate.has_asked
            && tools.any(|tool| !tool.contract.behavior.read_only && self.asks_about(tool.name()))
    }

    /// Nobody should have to wait through a sleep to be asked. Polling would rehearse at every turn,
    /// so only the first sleep is tried.
    pub(super) fn should_ask_before_sleep(&mut self) -> bool {
        let is_first = !std::mem::replace(&mut self.gate.has_slept, true);
        is_first && self.machine.may_make_effect() && self.has_yet_to_ask()
    }

    /// Takes up the question that a resumed run was waiting with, and a person's answer to it.
    pub(super) fn take_approval(&mut self) {
        let history = &self.past.history;
        let Some(question) = &history.question else { return };
        let asked = question.preview.effects.iter().filter(|effect| effect.needs_approval);
        self.gate.awaited_tools = asked.map(|effect| effect.tool.clone()).collect();
        if history.is_question_void {
            return;
        }
        if self.setting.start.decisions().data != Some(Data::New) {
            self.gate.stale.readings = question.readings.iter().cloned().collect();
        }
        if let Some(asked_at) = question.clock.as_deref().and_then(read_time) {
            self.gate.clock_lag = self.setting.clock.unix_time().saturating_sub(asked_at);
        }
        let is_approved = match &self.setting.start.decisions().approval {
            Approval::None => false,
            Approval::Pending => !question.unseen,
            Approval::Of(id) => *id == question.preview.id(),
        };
        if is_approved {
            self.gate.approved = Expected::new(question.preview.effects.clone());
            self.gate.has_asked = true;
        }
    }

    pub(super) async fn seek_approval(
        &mut self,
        predictions: &mut Predictions,
    ) -> Result<(), RunError> {
        let approver = self.setting.approver.unwrap_or(&Nobody);
        let forecast = self.rehearse(Purpose::Preview, predictions).await?;
        if !forecast.effects.iter().any(|foreseen| foreseen.effect.needs_approval) {
            return Ok(());
        }
        self.gate.has_asked = true;
        self.past.pinned_times.extend(&forecast.times);
        let mut question = self.question(&forecast).await?;
        self.store_question(&question).await?;

        let (verdict, has_waited) = self.await_verdict(approver, &question.preview).await?;
        self.gate.was_answered_at_once = !has_waited;
        let asked = question.preview.effects.iter().filter(|effect| effect.needs_approval);
        let writes = counted(asked.count(), "write");
        let message = match verdict {
            Verdict::Approve => {
                self.gate.approved = Expected::new(question.preview.effects);
                return if has_waited { self.check_after_wait(predictions).await } else { Ok(()) };
            }
            Verdict::Refuse => {
                self.writer.push(Record::Refused);
                self.writer.is_waiting = false;
                let message = format!("the user did not approve the next {writes}");
                return Err(RunError::new(ErrorKind::Denied, message));
            }
            Verdict::Later => {
                if std::mem::take(&mut question.unseen) {
                    self.store_question(&question).await?;
                }
                format!("a person has yet to approve its next {writes}.")
            }
            Verdict::NobodyToAsk(how) => {
                format!("nobody could be asked to approve its next {writes}. {how}")
            }
        };
        self.gate.preview = Some(question.preview);
        Err(RunError::new(ErrorKind::Waiting, message))
    }

    async fn question(&mut self, forecast: &Forecast<'p>) -> Result<Question, RunError> {
        let preview = Preview {
            run: self.id.to_string(),
            effects: forecast.effects.iter().map(|foreseen| foreseen.effect.clone()).collect(),
            complete: forecast.is_complete,
            notes: self.notes_for_person(forecast),
        };
        // The attempt that gets the approval may not have the caller's `old_data`.
        let is_on_old_data = self.setting.start.decisions().data == Some(Data::Old);
        // Readings repeat every read so far, and serve only after a wait. Without them the run's own
        // effects count as changes, which is the safe side.
        if !self.gate.was_answered_at_once && (!self.effects.list.is_empty() || is_on_old_data) {
            self.take_readings().await?;
        }
        let unseen = self.is_question_replaced(Some(&preview));
        let mut volatile = Vec::new();
        for (digest, results) in &self.past.pinned_reads {
            volatile.extend(results.iter().map(|result| (digest.clone(), result.clone())));
        }
        Ok(Question {
            preview,
            unseen,
            readings: self.gate.stale.readings.clone().into_iter().collect(),
            volatile,
            times: self.past.pinned_times.iter().copied().map(time_text).collect(),
            clock: self.past.has_seen_clock().then(|| time_text(self.program_time())),
        })
    }

    /// Whoever saw the run's earlier question must not approve another in its place.
    fn is_question_replaced(&self, preview: Option<&Preview>) -> bool {
        let history = &self.past.history;
        let Some(before) = history.question.as_ref().filter(|_| self.counts.effects == 0) else {
            return false;
        };
        before.unseen
            || history.is_question_void
            || preview.is_some_and(|preview| preview.id() != before.preview.id())
    }

    fn notes_for_person(&self, forecast: &Forecast<'p>) -> Vec<String> {
        let decisions = self.setting.start.decisions();
        let mut notes = Vec::new();
        let made = self.effects.made;
        if made > 0 {
            notes.push(format!(
                "These follow {} that the run has made already.",
                counted(made, "write")
            ));
        }
        if !self.gate.approved.is_used_up() {
            notes.push("The run did not go as the last preview foresaw, so these replace the rest of that.".to_owned());
        } else if self.is_question_replaced(None) {
            notes.push("The preview that this run had before has been replaced, so this one needs its own approval.".to_owned());
        }
        if forecast.has_predicted {
            notes.push("Some rest on what was read before the earlier writes. If those change it, the run asks again.".to_owned());
        }
        let repeated = self.runs_repeated(forecast);
        if !repeated.is_empty() {
            notes.push(format!("It repeats on purpose what run {} has done.", listing(repeated)));
        }
        if decisions.changed {
            notes.push(
                "The program has been changed, and may do earlier writes' work again.".to_owned(),
            );
        }
        if decisions.outcomes.iter().any(|(_, was_made)| !was_made) {
            notes.push("A write that was cut off is taken not to have happened.".to_owned());
        }
        if !decisions.again.is_empty() {
            notes.push("It makes again on purpose a write that it has made before.".to_owned());
        }
        if let Some(error) = &forecast.failure {
            notes
                .push(format!("After these the program is likely to fail: {:?}", clip(error, 300)));
        }
        if decisions.data == Some(Data::Old) {
            notes.push(
                "It goes on from data that it read earlier, which may have changed.".to_owned(),
            );
        }
        notes
    }

    async fn store_question(&mut self, question: &Question) -> Result<(), RunError> {
        self.writer.push(Record::Question(Box::new(question.clone())));
        self.writer.set_state(RunState::Waiting);
        self.writer.is_waiting = true;
        self.writer.flush().await.map(drop).map_err(journal_error)
    }

    /// With whether it took any time.
    async fn await_verdict(
        &mut self,
        approver: &dyn Approver,
        preview: &Preview,
    ) -> Result<(Verdict, bool), RunError> {
        let context = self.setting.context;
        let asked_at = self.setting.clock.elapsed();
        let mut verdict = approver.decide(context, preview, self.writer.author.source);
        let at_once = poll_immediate(&mut verdict).await;
        let was_pending = at_once.is_none();
        let verdict = match at_once {
            Some(verdict) => Some(verdict),
            None => match select(verdict, pin!(context.cancellation().cancelled())).await {
                Either::Left((verdict, _)) => Some(verdict),
                Either::Right(_) => None,
            },
        };
        let waited = self.setting.clock.elapsed().saturating_sub(asked_at);
        self.machine.heap.meter.excuse(waited);
        if self.past.has_seen_clock() {
            self.gate.clock_lag += waited;
        }
        self.machine.heap.meter.check_cancellation()?;
        // An approver may also block its thread while a person decides.
        Ok((verdict.unwrap_or(Verdict::Later), was_pending || waited.as_millis() >= 10))
    }

    /// The world may have moved on while a person decided.
    async fn check_after_wait(&mut self, predictions: &mut Predictions) -> Result<(), RunError> {
        self.load_guard().await?;
        self.age_reads();
        predictions.reads.clear();
        if self.may_be_stale() {
            self.find_changes().await?;
        }
        if self.may_meet_guard() || self.may_be_stale() {
            let forecast = self.rehearse_past_repeats(predictions).await?;
            self.check_guard(&forecast).await?;
            self.check_stale(&forecast, predictions).await?;
            self.gate.checked = Expected::new(forecast.into_effects());
        }
        Ok(())
    }
}
