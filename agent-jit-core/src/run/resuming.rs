//! Whether a resumed program fits the effects that were made, and what the caller is told if it does not.

use foldhash::HashSet;

use super::Run;
use super::predictions::Predictions;
use super::rehearsal::{Forecast, Foreseen};
use crate::digest::source_digest;
use crate::error::RunError;
use crate::journal::{PastEffect, Record};
use crate::wording::{call_text, difference, first_lines};

impl<'p> Run<'p> {
    pub(super) async fn check_resume(
        &mut self,
        forecast: &Forecast<'p>,
        predictions: &mut Predictions,
    ) -> Result<(), RunError> {
        let effects = &self.past.history.effects;
        let mut matched = forecast.matched.iter().filter_map(|index| effects.get(*index));
        if let Some(unknown) = matched.find(|effect| effect.is_unknown()) {
            return Err(self.unknown_effect().in_call(&unknown.tool, unknown.arguments.clone()));
        }
        if !self.setting.start.decisions().changed {
            self.check_unmatched(forecast)?;
            self.check_unknown_left_out(forecast, predictions).await?;
        }
        if !self.is_order_meant() {
            self.check_order(forecast)?;
        }
        self.check_stale(forecast, predictions).await
    }

    /// The history's effects that neither the run nor the forecast has come to.
    fn unmatched(&self, forecast: &Forecast<'p>) -> Vec<&PastEffect> {
        let left = self.past.effects_left();
        let left = left.filter(|(index, effect)| {
            effect.is_expected()
                && !forecast.matched.contains(index)
                && !forecast.retried.contains(index)
        });
        left.map(|(_, effect)| effect).collect()
    }

    /// Stores what `changed` is about, so that no later attempt needs the word.
    pub(super) fn note_left_out(&mut self, forecast: &Forecast<'p>) {
        if !self.setting.start.decisions().changed || self.counts.effects > 0 {
            return;
        }
        let intents: Vec<_> = self.unmatched(forecast).iter().map(|effect| effect.record).collect();
        self.effects.unknown.retain(|intent, _| !intents.contains(intent));
        self.writer.push(Record::LeftOut { intents });
    }

    fn check_unmatched(&self, forecast: &Forecast<'p>) -> Result<(), RunError> {
        let mut old = self.unmatched(forecast);
        old.retain(|effect| !effect.is_unknown());
        let new: Vec<_> = forecast.effects.iter().collect();
        let handled: Vec<_> = old.iter().filter(|effect| effect.in_handler).collect();
        if handled.is_empty() || new.is_empty() || !forecast.is_complete {
            return self.refuse_if_same_tool(&old, &new);
        }
        let calls = handled.iter().map(|effect| call_text(&effect.tool, &effect.arguments));
        // Saying that the change is meant would cover the others too, so they come first.
        let others: Vec<_> = old.iter().copied().filter(|effect| !effect.in_handler).collect();
        self.refuse_if_same_tool(&others, &new)?;
        Err(RunError::conflict(format!(
            "after its failure the run made these in a handler, which may have undone effects that would now be reused:{}\n\
             If they did, send the program with fresh: true to do it all again. If not, send resume: \"{}\" with {}.",
            first_lines(calls),
            self.id,
            self.setting.start.decisions().advice("changed"),
        )))
    }

    /// Leaving out an unknown effect is one way to say that it was made. But a call that the program
    /// which was cut off would not have made may be that effect in other words.
    async fn check_unknown_left_out(
        &mut self,
        forecast: &Forecast<'p>,
        predictions: &mut Predictions,
    ) -> Result<(), RunError> {
        let is_left_out = self.unmatched(forecast).iter().any(|effect| effect.is_unknown());
        if !is_left_out || self.past.history.source_of_effects.is_none() {
            return Ok(());
        }
        let earlier = match self.setting.earlier_unit {
            Some(unit) => {
                let mut shadow = self.shadow(unit);
                self.rehearse_shadow(&mut shadow, predictions).await?
            }
            None => Forecast::default(),
        };
        let mut old = self.unmatched(forecast);
        old.retain(|effect| effect.is_unknown());
        self.refuse_if_same_tool(&old, &forecast.effects_not_in(&earlier))
    }

    fn refuse_if_same_tool(&self, old: &[&PastEffect], new: &[&Foreseen]) -> Result<(), RunError> {
        let old_tools: HashSet<_> = old.iter().map(|effect| &effect.tool).collect();
        let new: Vec<_> = new.iter().filter(|it| old_tools.contains(&it.effect.tool)).collect();
        let Some(first) = new.first() else { return Ok(()) };
        let new_tools: HashSet<_> = new.iter().map(|it| &it.effect.tool).collect();
        let old: Vec<_> = old.iter().filter(|effect| new_tools.contains(&effect.tool)).collect();

        let made = first_lines(old.iter().map(|it| call_text(&it.tool, &it.arguments)));
        let next =
            first_lines(new.iter().map(|it| call_text(&it.effect.tool, &it.effect.arguments)));
        let twin = old.iter().find(|effect| effect.tool == first.effect.tool);
        let differs = twin.map(|twin| difference(&twin.arguments, &first.effect.arguments));
        let message = format!(
            "this program changes or leaves out effects that the run has made, and makes new calls to the same tool, so it may do their work twice.\n\
             made before:{made}\nnew:{next}\nfirst difference: {}\n\
             Send resume: \"{}\" with a program that gives the finished calls their old arguments. If the new calls are meant as well as the old, add {}.",
            differs.unwrap_or_default(),
            self.id,
            self.setting.start.decisions().advice("changed"),
        );
        Err(RunError::conflict(message).at(first.span))
    }

    fn check_order(&self, forecast: &Forecast<'p>) -> Result<(), RunError> {
        if let Some(call) = &forecast.outdated {
            let error = self.outdated_result().in_call(call.tool.name(), call.arguments.clone());
            return Err(error.at(call.span));
        }
        let new_tools: HashSet<_> = forecast.effects.iter().map(|it| &it.effect.tool).collect();
        let mut latest: Option<(usize, &PastEffect)> = None;
        for &index in self.past.matched.iter().chain(&forecast.matched) {
            let Some(effect) = self.past.history.effects.get(index).filter(|it| it.is_expected())
            else {
                continue;
            };
            match latest {
                Some((later, other)) if later > index => {
                    if new_tools.contains(&effect.tool) || new_tools.contains(&other.tool) {
                        return Err(self.reordered(effect, other));
                    }
                }
                _ => latest = Some((index, effect)),
            }
        }
        Ok(())
    }

    /// Whether the caller knows that old results are reused out of their order.
    pub(super) fn is_order_meant(&self) -> bool {
        let shown = &self.past.history.orders_shown;
        !shown.is_empty() && shown.contains(&source_digest(self.writer.author.source))
    }

    fn reordered(&self, first: &PastEffect, second: &PastEffect) -> RunError {
        let first = call_text(&first.tool, &first.arguments);
        let second = call_text(&second.tool, &second.arguments);
        self.order_conflict(&format!(
            "the run made {first} and then {second}, but this program has them the other way round. Neither would be made again"
        ))
    }

    pub(super) fn outdated_result(&self) -> RunError {
        self.order_conflict(
            "the run has a result for this call and would not make it again, but a new effect in an earlier statement may have outdated it",
        )
    }

    pub(super) fn misplaced_read(&self) -> RunError {
        self.order_conflict(
            "the run made this read before an effect that now precedes it, and a new one would see effects that the program has not reached",
        )
    }

    fn order_conflict(&self, cause: &str) -> RunError {
        // `changed` would also let through changed effects that the caller has not seen.
        RunError::conflict(format!(
            "{cause}. Send resume: \"{}\" with a program that keeps the earlier order of calls and puts new effects after them, or add {} to go on as it is.",
            self.id,
            self.setting.start.decisions().advice("reordered"),
        ))
    }

    /// The report adds how to declare it made or not made.
    pub(super) fn unknown_effect(&self) -> RunError {
        RunError::conflict(
            "an earlier attempt was cut off during this call, so it may or may not have happened",
        )
    }
}
