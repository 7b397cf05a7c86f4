//! Stopping a run before it repeats an effect of another, with advice that leads to each being made once.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::Run;
use super::calls::Prepared;
use super::predictions::Predictions;
use super::rehearsal::{Forecast, Foreseen, Purpose};
use crate::digest::source_digest;
use crate::error::RunError;
use crate::journal::{
    Author, Batch, Guard, History, Mark, PastEffect, Place, Record, Recorded, RunState, StoreError,
    journal_error,
};
use crate::outcome::unknown_advice;
use crate::wording::{call_text, first_lines, listing};

/// An effect to come that another run has made.
struct Repeat<'f> {
    /// Among the forecast's effects.
    index: usize,
    foreseen: &'f Foreseen,
    mark: Mark,
}

struct OtherRun {
    state: RunState,
    /// In program order, by the positions of their intents.
    effects: IndexMap<usize, PastEffect>,
}

impl OtherRun {
    fn standing(&self) -> &'static str {
        match self.state {
            RunState::Running => "which is still going",
            RunState::Waiting => "which waits for approval",
            RunState::Undelivered => "whose reply did not reach you",
            RunState::Finished => "which has finished meanwhile",
            RunState::Killed | RunState::Failed => "which did not finish",
        }
    }
}

impl<'p> Run<'p> {
    /// It includes the runs that have finished since this one began, as a resend that overtook it has.
    pub(super) async fn load_guard(&mut self) -> Result<(), RunError> {
        let started = self.writer.started;
        let finished_since = (self.writer.author.now() > started).then_some(started + 1);
        self.gate.guard = Guard::load(&mut self.writer, &self.past.history, finished_since).await?;
        Ok(())
    }

    pub(super) fn is_guarded(&self, call: &Prepared<'p>) -> bool {
        !call.tool.contract.idempotent && !self.gate.guard.against(&call.digest).is_empty()
    }

    /// Whether a rehearsal could show a repeat.
    pub(super) fn may_meet_guard(&self) -> bool {
        let tools: HashSet<_> = self.setting.unit.tools.iter().map(|tool| tool.name()).collect();
        let has_tool = self.gate.guard.marks().any(|mark| tools.contains(&*mark.tool));
        has_tool || self.run_with_same_source().is_some()
    }

    /// Once this run has effects of its own, only its calls say what would be a repeat.
    fn checks_source(&self) -> bool {
        self.past.history.effects.is_empty() && self.effects.list.is_empty()
    }

    fn run_with_same_source(&self) -> Option<String> {
        let marks = self.gate.guard.against(&source_digest(self.writer.author.source));
        let mut runs = marks.iter().map(|mark| &mark.place.run);
        runs.find(|run| self.checks_source() && !self.gate.harmless_runs.contains(*run)).cloned()
    }

    /// Sets aside the runs of the same program that made only idempotent effects, each of which this one
    /// makes too. With other arguments, as when it appends to a file, it would do their work twice.
    async fn pass_harmless_runs(&mut self, forecast: &Forecast<'p>) -> Result<(), RunError> {
        let idempotent = forecast.effects.iter().filter(|foreseen| foreseen.is_idempotent);
        let digests: HashSet<_> = idempotent.map(|foreseen| &foreseen.digest).collect();
        while let Some(run) = self.run_with_same_source() {
            let other = read_other(self.writer.author, &run).await?;
            let may_make_others = other.state == RunState::Running && self.has_guarded_tool();
            if may_make_others || !other.effects.values().all(|it| digests.contains(&it.digest)) {
                break;
            }
            self.gate.harmless_runs.insert(run);
        }
        Ok(())
    }

    fn has_guarded_tool(&self) -> bool {
        let mut tools = self.setting.unit.tools.iter().map(|tool| &tool.contract);
        tools.any(|tool| !tool.behavior.read_only && !tool.idempotent)
    }

    /// Marks the program as under way, which also settles a race with another run of it.
    pub(super) async fn claim_source(&mut self, has_rehearsed: bool) -> Result<(), RunError> {
        let digest = source_digest(self.writer.author.source);
        self.writer.mark_source();
        let mut marks = self.writer.flush().await.map_err(journal_error)?;
        // Those are only of unfinished runs, and a rehearsal can take long enough for one to finish.
        if has_rehearsed {
            self.load_guard().await?;
        }
        marks.retain(|mark| mark.digest == digest);
        self.gate.guard.add(marks);
        self.lift(self.gate.guard.overridden(&digest).to_vec());
        match self.run_with_same_source().filter(|_| self.has_guarded_tool()) {
            Some(run) => Err(self.advise_resuming(&run, &[]).await),
            None => Ok(()),
        }
    }

    /// The other runs whose work this one would repeat on purpose.
    pub(super) fn runs_repeated(&self, forecast: &Forecast<'p>) -> Vec<&str> {
        let source = source_digest(self.writer.author.source);
        let mut runs = Vec::new();
        for digest in forecast.effects.iter().map(|foreseen| &foreseen.digest).chain([&source]) {
            runs.extend(self.gate.guard.overridden(digest).iter().map(|mark| &*mark.place.run));
        }
        runs.sort_unstable();
        runs.dedup();
        runs
    }

    /// Pairs the first occurrence of each call with the first mark of it, and so on.
    fn repeats<'f>(&self, forecast: &'f Forecast<'p>) -> Vec<Repeat<'f>> {
        let mut counts = HashMap::<&str, usize>::default();
        let mut repeats = Vec::new();
        for (index, foreseen) in forecast.effects.iter().enumerate() {
            let count = counts.entry(&foreseen.digest).or_default();
            if let Some(mark) = self.gate.guard.against(&foreseen.digest).get(*count)
                && !foreseen.is_idempotent
            {
                repeats.push(Repeat { index, foreseen, mark: mark.clone() });
            }
            *count += 1;
        }
        repeats
    }

    /// Rehearses for the checks. Where that meets another run's effects, it tries again with their results,
    /// so that one stop can name the repeats of every stage.
    pub(super) async fn rehearse_past_repeats(
        &mut self,
        predictions: &mut Predictions,
    ) -> Result<Forecast<'p>, RunError> {
        let mut runs_read = HashSet::default();
        loop {
            let forecast = self.rehearse(Purpose::Check, predictions).await?;
            let runs = self.repeats(&forecast).into_iter().map(|it| it.mark.place.run);
            let mut runs = runs.chain(self.run_with_same_source());
            let Some(run) = runs.find(|run| !runs_read.contains(run)) else { return Ok(forecast) };
            let other = read_other(self.writer.author, &run).await?;
            for effect in other.effects.into_values() {
                // Of a finished run, the guard has only the effects that came after this run began.
                if other.state == RunState::Finished && effect.taken_from.is_none() {
                    let place = Place { run: run.clone(), record: effect.record };
                    let time = self.writer.author.now();
                    let digest = effect.digest.clone();
                    self.gate.guard.add(vec![Mark { place, tool: effect.tool, digest, time }]);
                }
                if let Recorded::Result(Some(result)) = effect.outcome {
                    predictions.repeats.entry(effect.digest).or_default().push(result);
                }
            }
            runs_read.insert(run);
        }
    }

    pub(super) async fn check_guard(&mut self, forecast: &Forecast<'p>) -> Result<(), RunError> {
        self.pass_harmless_runs(forecast).await?;
        let repeats = self.repeats(forecast);
        let continued = self.run_with_same_source().or_else(|| self.run_continued(&repeats));
        let error = match continued {
            Some(run) => self.advise_resuming(&run, &repeats).await,
            None if repeats.is_empty() => return Ok(()),
            None => self.take_over(&repeats).await?,
        };
        Err(match repeats.first() {
            Some(first) => error.at(first.foreseen.span),
            None => error,
        })
    }

    /// The run that this program is a new version of: it has all of that run's effects and no other's.
    fn run_continued(&self, repeats: &[Repeat<'_>]) -> Option<String> {
        let run = &repeats.first()?.mark.place.run;
        let marks = self.gate.guard.marks();
        let made = marks.filter(|mark| mark.place.run == *run && !mark.tool.is_empty()).count();
        let is_whole = made == repeats.len() && repeats.iter().all(|it| it.mark.place.run == *run);
        (is_whole && self.checks_source() && !self.is_resumed()).then(|| run.clone())
    }

    async fn advise_resuming(&mut self, run: &str, repeats: &[Repeat<'_>]) -> RunError {
        let other = match read_other(self.writer.author, run).await {
            Ok(other) => other,
            Err(error) => return error,
        };
        let repeats: Vec<_> = repeats.iter().filter(|it| it.mark.place.run == run).collect();
        let mut message = if repeats.is_empty() {
            format!("run {run}, {}, has the same program.", other.standing())
        } else {
            describe(run, &other, &repeats)
        };
        let is_in_order = repeats.iter().enumerate().all(|(index, it)| it.index == index)
            && repeats.is_sorted_by_key(|it| it.mark.place.record);
        if !is_in_order {
            message += "\nOn resuming, their old results stand, and this program's other effects are made after them.";
            if let Err(error) = note_order_shown(self.writer.author, run).await {
                tracing::debug!(run, %error, "the caller will be told of the order again");
            }
        }
        message += if other.state == RunState::Running {
            "\nWait for it to end. Then send"
        } else {
            "\nSend"
        };
        message += &format!(
            " this program with resume: \"{run}\" to go on from its finished effects, or {} to repeat them on purpose.",
            self.way_to_repeat()
        );
        if other.state != RunState::Running {
            let unknown = other.effects.values().filter(|effect| effect.is_unknown());
            let unknown = unknown.map(|it| (it.record, call_text(&it.tool, &it.arguments)));
            message
                .extend(unknown_advice(run, unknown.collect()).map(|advice| format!("\n{advice}")));
        }
        RunError::conflict(message)
    }

    /// Copies the repeated effects into this run's journal, so that resuming it reuses them. The other
    /// runs stay as they are, since this program does not finish their work.
    async fn take_over(&mut self, repeats: &[Repeat<'_>]) -> Result<RunError, RunError> {
        let mut by_run = IndexMap::<_, Vec<_>>::new();
        for repeat in repeats {
            by_run.entry(&repeat.mark.place.run).or_default().push(repeat);
        }
        let mut lines = Vec::new();
        let mut running = Vec::new();
        for (run, repeats) in by_run {
            let other = read_other(self.writer.author, run).await?;
            if other.state == RunState::Running {
                running.push(run);
            }
            lines.push(describe(run, &other, &repeats));
            for Repeat { mark, .. } in repeats {
                if let Some(effect) = other.effects.get(&mark.place.record) {
                    self.copy_effect(effect, mark);
                }
            }
        }
        self.writer.flush().await.map_err(journal_error)?;
        lines.truncate(5);
        // A read cannot show yet whether an effect in flight will happen.
        if !running.is_empty() {
            lines.push(format!("First wait for run {} to end.", listing(running)));
        }
        lines.push(format!(
            "Send resume: \"{}\" to go on with their old results and not repeat them, or {} to repeat them on purpose.",
            self.id,
            self.way_to_repeat()
        ));
        Ok(RunError::conflict(lines.join("\n")))
    }

    fn copy_effect(&mut self, effect: &PastEffect, mark: &Mark) {
        let intent = self.writer.position();
        self.writer.push(Record::Intent {
            tool: effect.tool.clone(),
            arguments: effect.arguments.clone(),
            taken_from: Some(mark.place.clone()),
            in_handler: false,
            occurrence: 0,
        });
        match effect.outcome.clone() {
            Recorded::Result(Some(result)) => self.writer.push(Record::Done { intent, result }),
            Recorded::Result(None) => self.writer.push(Record::DoneWithoutResult { intent }),
            _ => {
                _ = self.effects.unknown.insert(intent, call_text(&effect.tool, &effect.arguments))
            }
        }
    }

    /// `fresh` would repeat this run's own effects too.
    fn way_to_repeat(&self) -> String {
        if self.checks_source() && !self.is_resumed() {
            return "fresh: true".to_owned();
        }
        format!("resume: \"{}\" with {}", self.id, self.setting.start.decisions().advice("repeat"))
    }
}

fn describe(run: &str, other: &OtherRun, repeats: &[&Repeat<'_>]) -> String {
    let is_known = |repeat: &&Repeat<'_>| {
        other.effects.get(&repeat.mark.place.record).is_some_and(|effect| !effect.is_unknown())
    };
    let made = if repeats.iter().all(is_known) { "already made" } else { "made or may have made" };
    let calls =
        repeats.iter().map(|it| call_text(&it.foreseen.effect.tool, &it.foreseen.effect.arguments));
    format!("run {run}, {}, {made}:{}", other.standing(), first_lines(calls))
}

async fn read_other(author: Author<'_>, run: &str) -> Result<OtherRun, RunError> {
    let snapshot = author.store.read(author.caller, run).await.map_err(journal_error)?;
    let effects = History::new(&snapshot.records, &|_| false).effects;
    let effects = effects.into_iter().map(|effect| (effect.record, effect)).collect();
    Ok(OtherRun { state: snapshot.entry.state, effects })
}

/// Spares the caller a second stop for what this one has told them.
async fn note_order_shown(author: Author<'_>, run: &str) -> Result<(), StoreError> {
    let Author { store, caller, source, .. } = author;
    let _ownership = store.own(caller, run).await?;
    let snapshot = store.read(caller, run).await?;
    let batch = Batch {
        time: author.now(),
        position: snapshot.records.len(),
        records: vec![Record::OrderShown { source: source_digest(source) }],
        state: Some(snapshot.entry.state),
        ..Batch::default()
    };
    store.write(caller, run, batch).await.map(drop)
}
