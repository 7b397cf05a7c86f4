//! The end of an attempt: its outcome, and the last that its journal hears of it.

use super::{Run, Setting};
use crate::decisions::Approval;
use crate::error::RunError;
use crate::journal::{Author, Batch, RunState, Writer};
use crate::json::measure;
use crate::outcome::{Outcome, Printed, Remarks};
use crate::value::Draft;
use crate::wording::call_text;

impl<'p> Run<'p> {
    pub(super) fn into_outcome(mut self, result: Result<Draft, RunError>) -> (Outcome, Writer<'p>) {
        self.machine.end_look();
        self.counts.steps = self.machine.heap.meter.steps();
        self.counts.look_ahead_steps = self.looking.allowance.spent();
        self.counts.skipped = self.machine.skipped;
        let heap = &mut self.machine.heap;
        let printed =
            Printed { text: std::mem::take(&mut heap.output), dropped: heap.output_dropped };
        let mut remarks = self.remarks();
        if self.effects.made == 0 && self.machine.has_effects() && self.writer.is_recorded() {
            self.writer.unmark_source();
        }
        // Results that the value holds whole are then moved into it, not copied.
        drop(self.machine);

        let source = self.setting.source;
        let mut effects: Vec<_> = self.effects.list.into_iter().flatten().collect();
        for effect in &mut effects {
            effect.line = source.line(effect.span);
        }
        remarks.has_attempted_effect |= !effects.is_empty();
        let outcome = Outcome {
            run: self.id.to_string(),
            result: result.map(Draft::finish).map_err(|error| error.located(source)),
            output: printed.into_output(),
            effects,
            preview: self.gate.preview,
            counts: self.counts,
            remarks,
        };
        (outcome, self.writer)
    }

    fn remarks(&mut self) -> Remarks {
        let history = &self.past.history;
        let left = self.past.effects_left().filter(|(_, it)| !it.is_unknown() && it.is_expected());
        Remarks {
            is_resumable: true,
            // Going on from an approval with nothing to reuse is not worth a note.
            is_resumed: self.is_resumed()
                && (self.counts.replayed > 0
                    || self.setting.start.decisions().approval == Approval::None),
            has_attempted_effect: history.has_attempted_effect || !history.effects.is_empty(),
            not_reached: left.map(|(_, it)| call_text(&it.tool, &it.arguments)).collect(),
            unknown: std::mem::take(&mut self.effects.unknown).into_iter().collect(),
            last_replayed: self.effects.last_replayed.take(),
            lifted: std::mem::take(&mut self.effects.lifted),
            faulty: std::mem::take(&mut self.effects.faulty).into_values().collect(),
            budget: self.setting.limits.result_bytes,
            ..Remarks::default()
        }
    }
}

/// Stores the value and the run's state.
pub(super) async fn record(setting: Setting<'_>, writer: &mut Writer<'_>, outcome: &mut Outcome) {
    let Author { store, caller, run, .. } = writer.author;
    let mut shown_bytes = 0;
    if let Ok(value) = &outcome.result {
        let size = measure(value).unwrap_or_default();
        shown_bytes = size.text_bytes.min(setting.limits.result_bytes);
        let saved = store.save_value(caller, run, value, size.footprint()).await;
        outcome.remarks.save_error = saved.err().map(|error| error.to_string());
    }
    outcome.counts.bytes_kept_out = outcome.counts.result_bytes.saturating_sub(shown_bytes);
    if !writer.is_recorded() {
        return;
    }
    let may_be_lost = setting.has_receipts || setting.context.cancellation().is_cancelled();
    let state = match &outcome.result {
        Ok(_) if may_be_lost && outcome.made_effects() => RunState::Undelivered,
        Ok(_) => RunState::Finished,
        Err(_) if writer.is_waiting => RunState::Waiting,
        // A resume by mistake leaves a finished run as it was.
        Err(_) if writer.was_finished && outcome.counts.effects == 0 => RunState::Finished,
        Err(_) => RunState::Failed,
    };
    let is_unguarded =
        state == RunState::Finished && outcome.result.is_ok() && outcome.made_effects();
    let mut unreturned = Unreturned(is_unguarded.then_some(writer.author));
    writer.close(state, outcome.result.as_ref().err()).await;
    unreturned.0 = None;
}

/// Guards a run again if it is dropped while the store records it as finished, since nobody gets its outcome.
struct Unreturned<'p>(Option<Author<'p>>);

impl Drop for Unreturned<'_> {
    fn drop(&mut self) {
        if let Some(author) = self.0 {
            let state = Some(RunState::Undelivered);
            let batch = Batch { time: author.now(), state, ..Batch::default() };
            drop(author.store.write(author.caller, author.run, batch));
        }
    }
}
