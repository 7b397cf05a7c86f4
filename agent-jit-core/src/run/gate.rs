//! What must be settled before a new effect: the guard, the rules of resuming, and approval.
//!
//! One rehearsal usually clears every effect to come, so the run passes the gate once for each stage.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use serde_json::Value as Json;

use super::Run;
use super::calls::Prepared;
use super::predictions::Predictions;
use super::stale::Staleness;
use crate::approval::{Expected, Preview};
use crate::error::RunError;
use crate::journal::Guard;

#[derive(Default)]
pub(super) struct Gate<'p> {
    /// The checks before the attempt's first new effect have been made.
    is_open: bool,
    pub(super) guard: Guard,
    /// The runs of the same program whose effects it is safe to make again.
    pub(super) harmless_runs: HashSet<String>,
    pub(super) stale: Staleness<'p>,
    /// The effects that the last rehearsal found to keep the rules of resuming.
    pub(super) checked: Expected,
    pub(super) approved: Expected,
    pub(super) has_asked: bool,
    /// The approver took no time over its last question.
    pub(super) was_answered_at_once: bool,
    pub(super) has_slept: bool,
    /// How long the program's clock has stood still for questions.
    pub(super) clock_lag: Duration,
    /// The tools that the run was waiting to have approved. Only an approval ends that.
    pub(super) awaited_tools: HashSet<String>,
    /// What the run ends waiting with.
    pub(super) preview: Option<Preview>,
}

/// An effect's places in the two lists of expected effects.
#[derive(Clone, Copy)]
pub(super) struct Clearance {
    checked: Option<usize>,
    approved: Option<usize>,
}

impl<'p> Run<'p> {
    /// Whether this effect can start, or be replayed, without passing the gate.
    pub(super) fn is_cleared(&self, call: &Prepared<'p>) -> bool {
        if self.past.has_answer(self.wanted(call)) {
            return true;
        }
        self.gate.is_open
            && !self.is_guarded(call)
            && !self.needs_resume_checks(call)
            && !self.needs_approval(call)
    }

    fn needs_resume_checks(&self, call: &Prepared<'p>) -> bool {
        let tool = call.tool.name();
        let may_mismatch =
            self.past.expects_more_of(tool) && !self.setting.start.decisions().changed;
        (may_mismatch || self.may_be_stale())
            && self.gate.checked.find(tool, &call.arguments).is_none()
    }

    /// Stops the run if it must not go on to this effect, or with none, to the effects after a sleep.
    pub(super) async fn pass_gate(&mut self, call: Option<&Prepared<'p>>) -> Result<(), RunError> {
        if let Some(fatal) = &self.fatal {
            return Err(fatal.clone());
        }
        let is_first = !self.gate.is_open;
        let mut predictions = Predictions::new(self.program_time());
        let mut must_check =
            call.is_some_and(|call| self.is_guarded(call) || self.needs_resume_checks(call));
        if is_first {
            self.writer.own().await?;
            self.load_guard().await?;
            must_check = self.is_resumed() || self.may_meet_guard();
        }
        if must_check {
            let forecast = self.rehearse_past_repeats(&mut predictions).await?;
            self.note_left_out(&forecast);
            self.check_guard(&forecast).await?;
            self.check_resume(&forecast, &mut predictions).await?;
            self.gate.checked = Expected::new(forecast.into_effects());
        }
        let must_ask = call.is_some_and(|call| self.needs_approval(call))
            || (is_first && self.has_yet_to_ask());
        if must_ask {
            self.seek_approval(&mut predictions).await?;
        }
        let Some(call) = call else { return Ok(()) };
        if self.needs_approval(call) {
            return Err(RunError::conflict("the run came to an effect that was not approved"));
        }
        if is_first {
            self.claim_source(must_check || must_ask).await?;
            self.gate.is_open = true;
        }
        Ok(())
    }

    /// Uses up what cleared the effect that is starting.
    pub(super) fn take_clearance(&mut self, call: &Prepared<'p>) -> Clearance {
        let tool = call.tool.name();
        let checked = self.gate.checked.take(tool, &call.arguments);
        let approved = self.gate.approved.take(tool, &call.arguments);
        // The rehearsal's clock served to make its effects as shown.
        if self.gate.approved.is_used_up() {
            self.past.pinned_times.clear();
        }
        Clearance { checked, approved }
    }

    pub(super) fn note_cleared_result(&mut self, clearance: Clearance, result: &Arc<Json>) {
        if let Some(index) = clearance.checked {
            self.gate.checked.note_result(index, result.clone());
        }
        if let Some(index) = clearance.approved {
            self.gate.approved.note_result(index, result.clone());
        }
    }
}
