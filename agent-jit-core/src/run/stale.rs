//! Keeping a run that was stopped, or has waited for approval, from acting on data that has changed since.
//!
//! Its old reads are made again. If any now gives something else, a shadow runs the program on the new
//! answers, and each effect to come must be among the shadow's too.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::Run;
use super::calls::Prepared;
use super::predictions::Predictions;
use super::rehearsal::{Forecast, Foreseen, Shadow};
use crate::decisions::Data;
use crate::digest::{Digest, call_digest, digest};
use crate::error::RunError;
use crate::journal::Recorded;
use crate::observer::CallState;
use crate::wording::{call_text, clip, difference, first_lines};

#[derive(Default)]
pub(super) struct Staleness<'p> {
    /// The old reads that have not been made again yet, each with its tool and arguments.
    unchecked: IndexMap<Digest, (String, Json)>,
    checked: HashSet<Digest>,
    /// What reads gave when a question was asked. By then the run's own effects had changed them.
    pub(super) readings: HashMap<Digest, Digest>,
    changed: IndexMap<Digest, Change>,
    shadow: Option<Box<Shadow<'p>>>,
}

struct Change {
    new: Recorded,
    /// How many of the call's occurrences are old.
    occurrences: usize,
    /// In words, if the old answer is still there to compare.
    description: Option<String>,
}

impl Staleness<'_> {
    pub(super) fn note_old_read(&mut self, call: &Prepared<'_>) {
        if !call.tool.contract.volatile && !self.checked.contains(&call.digest) {
            let read = (call.tool.name().to_owned(), call.arguments.clone());
            self.unchecked.insert(call.digest.clone(), read);
        }
    }

    /// What this occurrence of a read would give now, if it is old and has changed.
    pub(super) fn new_answer(&self, digest: &str, occurrence: usize) -> Option<&Recorded> {
        let change = self.changed.get(digest)?;
        (occurrence < change.occurrences).then_some(&change.new)
    }
}

/// Every failure counts as the same.
fn answer_digest(answer: &Recorded) -> Digest {
    match answer {
        Recorded::Result(Some(json)) => digest([&*json.to_string()]),
        _ => Digest::new(),
    }
}

fn describe(old: &Recorded, new: &Recorded) -> String {
    match (old, new) {
        (Recorded::Result(Some(old)), Recorded::Result(Some(new))) => difference(old, new),
        (_, Recorded::Failure(message)) => format!("it now fails: {:?}", clip(message, 200)),
        _ => "it failed before, and now answers".to_owned(),
    }
}

impl<'p> Run<'p> {
    pub(super) fn may_be_stale(&self) -> bool {
        let Staleness { unchecked, changed, .. } = &self.gate.stale;
        (!unchecked.is_empty() || !changed.is_empty())
            && self.setting.start.decisions().data != Some(Data::Old)
    }

    /// All that the run has read so far is old after it has waited.
    pub(super) fn age_reads(&mut self) {
        let reads = self.past.logged_reads().map(|(digest, read)| (digest.clone(), read.clone()));
        self.gate.stale.unchecked = reads.collect();
        self.gate.stale.checked.clear();
    }

    /// Makes the run's reads again, so that after a wait its own effects do not count as changes.
    /// A read that is known to have changed must stay so for the later stages.
    pub(super) async fn take_readings(&mut self) -> Result<(), RunError> {
        let changed = &self.gate.stale.changed;
        let reads = self.past.logged_reads().filter(|(digest, _)| !changed.contains_key(*digest));
        let reads = reads.map(|(digest, read)| (digest.clone(), read.clone()));
        let (calls, _) = self.calls_to_repeat(reads.collect());
        let digests: Vec<_> = calls.iter().map(|call| call.digest.clone()).collect();
        let answers = self.read_all(calls).await?;
        self.gate.stale.readings.extend(digests.into_iter().zip(answers.iter().map(answer_digest)));
        Ok(())
    }

    pub(super) async fn check_stale(
        &mut self,
        forecast: &Forecast<'p>,
        predictions: &mut Predictions,
    ) -> Result<(), RunError> {
        for call in &forecast.old_reads {
            self.gate.stale.note_old_read(call);
        }
        if !self.may_be_stale() {
            return Ok(());
        }
        self.find_changes().await?;
        if self.gate.stale.changed.is_empty() {
            return Ok(());
        }
        let shadow = self.gate.stale.shadow.take();
        let mut shadow = shadow.unwrap_or_else(|| Box::new(self.shadow(self.setting.unit)));
        let on_new_data = self.rehearse_shadow(&mut shadow, predictions).await?;
        self.gate.stale.shadow = Some(shadow);
        match forecast.effects_not_in(&on_new_data).as_slice() {
            [] => Ok(()),
            outdated => Err(self.stale_data(outdated, forecast, &on_new_data)),
        }
    }

    /// The calls for these reads, and apart from them the reads that were too large to keep.
    fn calls_to_repeat(
        &self,
        reads: IndexMap<Digest, (String, Json)>,
    ) -> (Vec<Prepared<'p>>, Vec<Digest>) {
        let mut calls = Vec::new();
        let mut forgotten = Vec::new();
        for (digest, (name, arguments)) in reads {
            if self.past.answers(&digest).any(|answer| matches!(answer, Recorded::Forgotten)) {
                forgotten.push(digest);
            } else if let Some(tool) =
                self.setting.unit.tools.iter().find(|tool| tool.name() == name)
                && let Ok(behavior) = self.behavior(tool, &arguments)
                && behavior.read_only
            {
                calls.push(Prepared::read(tool, arguments, digest, self.sharing(behavior)));
            }
        }
        (calls, forgotten)
    }

    pub(super) async fn find_changes(&mut self) -> Result<(), RunError> {
        let unchecked = std::mem::take(&mut self.gate.stale.unchecked);
        self.gate.stale.checked.extend(unchecked.keys().cloned());
        let (calls, forgotten) = self.calls_to_repeat(unchecked);
        let answers = self.read_all(calls.clone()).await?;
        for (call, new) in calls.into_iter().zip(answers) {
            if let Some(old) = self.outdated_answer(&call.digest, &new) {
                let read = call_text(call.tool.name(), &call.arguments);
                let description = format!("{read}: {}", describe(old, &new));
                self.note_change(call.digest, new, Some(description));
            }
        }
        // The shadow reads these itself, one at a time.
        for digest in forgotten {
            self.note_change(digest, Recorded::Forgotten, None);
        }
        Ok(())
    }

    /// An answer that the run got to this read, and that no longer holds. An effect may rest on any of them.
    fn outdated_answer(&self, digest: &str, new: &Recorded) -> Option<&Recorded> {
        let new = answer_digest(new);
        let mut answers = self.past.answers(digest);
        match self.gate.stale.readings.get(digest) {
            Some(reading) if *reading == new => None,
            Some(_) => answers.last(),
            None => answers.find(|old| answer_digest(old) != new),
        }
    }

    fn note_change(&mut self, digest: Digest, new: Recorded, description: Option<String>) {
        let occurrences = self.past.answers(&digest).count();
        self.gate.stale.changed.insert(digest, Change { new, occurrences, description });
        // It may have gone past that read.
        self.gate.stale.shadow = None;
    }

    /// In words, the finished effects that would be unmatched on the new data, beside new calls to their tool.
    fn effects_redone(&self, on_new_data: &Forecast<'p>) -> Vec<String> {
        let tools: HashSet<_> = on_new_data.effects.iter().map(|it| &it.effect.tool).collect();
        let earlier = self.past.effects_left().filter(|(_, effect)| effect.is_expected());
        let earlier = earlier.map(|(_, effect)| (&effect.tool, &effect.arguments));
        let own = self.effects.list.iter().flatten().filter(|it| it.state != CallState::Failed);
        let mut redone = Vec::new();
        for (tool, arguments) in own.map(|effect| (&effect.tool, &effect.arguments)).chain(earlier)
        {
            if tools.contains(tool)
                && !on_new_data.calls.contains_key(&call_digest(tool, arguments))
            {
                redone.push(call_text(tool, arguments));
            }
        }
        redone
    }

    fn stale_data(
        &self,
        outdated: &[&Foreseen],
        on_old_data: &Forecast<'p>,
        on_new_data: &Forecast<'p>,
    ) -> RunError {
        let instead = &on_new_data.effects_not_in(on_old_data)[..];
        let calls = |effects: &[&Foreseen]| {
            first_lines(effects.iter().map(|it| call_text(&it.effect.tool, &it.effect.arguments)))
        };
        let changes =
            self.gate.stale.changed.values().filter_map(|change| change.description.clone());
        let mut message = format!(
            "data has changed since the run read it.{}\nOn the old data it would now make:{}\n",
            first_lines(changes),
            calls(outdated),
        );
        message += &match instead {
            [] => "On the new data it would not.".to_owned(),
            _ => format!("On the new data it would make instead:{}", calls(instead)),
        };
        let decisions = self.setting.start.decisions();
        let redone = self.effects_redone(on_new_data);
        let way_to_new_data = if redone.is_empty() {
            decisions.advice("new_data")
        } else {
            message += &format!(
                "\nThese finished effects rest on the old data too:{}",
                first_lines(redone)
            );
            let words = decisions.advice_with(&["changed", "new_data"]);
            format!("a program that does not do their work again and {words}")
        };
        message += &format!(
            "\nSend resume: \"{}\" with {way_to_new_data} to read again, or with {} to go on from what it read before, as when the run's own effects made the change.",
            self.id,
            decisions.advice("old_data"),
        );
        let error = RunError::conflict(message);
        match outdated.first() {
            Some(first) => error.at(first.span),
            None => error,
        }
    }
}
