//! One run's dealings with the journal: what it may reuse, what it must not repeat, what it writes.

use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{ToolError, ToolErrorKind};
use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::Value as Json;

use super::history::{Answer, CallKey, Entry, History, call_key};
use super::{Journal, JournalStore, Record, Snapshot, StoreError};
use crate::error::{ErrorKind, RunError};
use crate::wording::clip;

pub(crate) struct Ledger<'p> {
    store: &'p dyn JournalStore,
    caller: &'p str,
    run: &'p str,
    is_fresh: bool,
    /// Opened at the first effect, so that a program with none never touches the store.
    journal: Option<Box<dyn Journal>>,
    /// Whether this attempt has written anything.
    has_begun: bool,
    written: usize,
    /// Kept until an effect makes them matter.
    unwritten: Vec<Record>,
    resumed: Option<Box<Resumed>>,
    guard: Option<Box<Guard>>,
    /// Effects that were done, reused or may have been done.
    effects_made: usize,
}

/// A call that a resumed run has come to.
pub(crate) struct Wanted<'c> {
    pub(crate) tool: &'c str,
    pub(crate) arguments: &'c Json,
    pub(crate) is_effect: bool,
    pub(crate) is_in_try: bool,
    pub(crate) follows_new_effect: bool,
}

/// What the journal gives in place of a call.
pub(crate) enum Replay {
    /// Missing if it was too deep to keep.
    Result(Option<Arc<Json>>),
    Failure(String),
}

struct Resumed {
    history: History,
    /// Reads from before this epoch are older than an effect that has been reused.
    epoch: usize,
}

/// The effects of the caller's runs that failed or were killed.
#[derive(Default)]
struct Guard {
    runs: Vec<String>,
    /// With the run, and whether the outcome is known.
    effects: HashMap<CallKey, (usize, bool)>,
    has_stopped_the_run: bool,
}

fn conflict(message: String) -> RunError {
    RunError::new(ErrorKind::Conflict, message)
}

fn journal_error(error: StoreError) -> RunError {
    RunError::new(
        ErrorKind::Journal,
        format!("the run stopped because its journal cannot be used: {error}"),
    )
}

impl<'p> Ledger<'p> {
    pub(crate) fn new(
        store: &'p dyn JournalStore,
        caller: &'p str,
        run: &'p str,
        is_fresh: bool,
    ) -> Self {
        Self {
            store,
            caller,
            run,
            is_fresh,
            journal: None,
            has_begun: false,
            written: 0,
            unwritten: Vec::new(),
            resumed: None,
            guard: None,
            effects_made: 0,
        }
    }

    /// Takes over the journal of the run with this ledger's id.
    pub(crate) fn resume(&mut self) -> Result<(), RunError> {
        let (records, journal) = self.store.reopen(self.caller, self.run).map_err(|error| {
            let advice = if error == StoreError::NotFound {
                "; only a run that attempted an effect can be resumed"
            } else {
                ""
            };
            let kind =
                if error == StoreError::Busy { ErrorKind::Conflict } else { ErrorKind::Journal };
            RunError::new(
                kind,
                format!("cannot resume run {:?}: {error}{advice}", clip(self.run, 60)),
            )
        })?;
        self.resumed = Some(Box::new(Resumed { history: History::new(&records), epoch: 0 }));
        (self.journal, self.written) = (Some(journal), records.len());
        Ok(())
    }

    pub(crate) fn is_resuming(&self) -> bool {
        self.resumed.is_some()
    }

    pub(crate) fn note_read(&mut self, tool: &str, arguments: Json, result: Arc<Json>) {
        self.unwritten.push(Record::Read { tool: tool.to_owned(), arguments, result });
    }

    pub(crate) fn note_caught(&mut self, tool: &str, arguments: Json, message: &str, effect: bool) {
        self.unwritten.push(Record::Caught {
            tool: tool.to_owned(),
            arguments,
            message: message.to_owned(),
            effect,
        });
    }

    /// The time that the resumed run saw at this point, or else the clock's.
    pub(crate) fn time(&mut self, read_clock: impl FnOnce() -> Duration) -> Duration {
        let earlier = self.resumed.as_mut().and_then(|resumed| {
            std::iter::from_fn(|| resumed.history.times.pop_front())
                .find(|entry| entry.epoch >= resumed.epoch)
        });
        if let Some(Entry { record, answer: Answer::Known(Some(time)), .. }) = earlier
            && let Some(time) = time.as_str().and_then(|text| text.parse::<Timestamp>().ok())
        {
            self.unwritten.push(Record::Reused { record });
            return time.as_duration().unsigned_abs();
        }
        let time = read_clock();
        let timestamp = Timestamp::UNIX_EPOCH.checked_add(time).unwrap_or(Timestamp::MAX);
        self.unwritten.push(Record::Time { time: timestamp.to_string() });
        time
    }

    /// The resumed run's answer to this call, if it has one to give.
    pub(crate) fn reuse(&mut self, wanted: Wanted<'_>) -> Result<Option<Replay>, RunError> {
        let Wanted { tool, arguments, is_effect, is_in_try, follows_new_effect } = wanted;
        let Some(Resumed { history, epoch }) = self.resumed.as_deref_mut() else { return Ok(None) };
        let (run, calls) =
            (self.run, if is_effect { &mut history.effects } else { &mut history.reads });
        let Some(occurrences) =
            calls.get_mut(&call_key(tool, arguments)).filter(|occurrences| !occurrences.is_empty())
        else {
            return Ok(None);
        };
        let Some(entry) = std::iter::from_fn(|| occurrences.pop_front())
            .find(|entry| is_effect || entry.epoch >= *epoch)
        else {
            // Reading again would see effects that this program has not reached yet.
            return match history.finished_effects {
                0 => Ok(None),
                _ => Err(conflict(format!(
                    "run {run} made this read before an effect that now precedes it, so neither its old result nor a new one is safe. Keep that run's order of calls, or use fresh to repeat everything"
                ))),
            };
        };
        if let Answer::Caught(message) = entry.answer {
            // A failure that would now end the run, or that a new effect may have mended, is worth another try.
            if !is_in_try || follows_new_effect {
                return Ok(None);
            }
            self.unwritten.push(Record::Reused { record: entry.record });
            return Ok(Some(Replay::Failure(message)));
        }
        let Answer::Known(result) = entry.answer else {
            return Err(conflict(format!(
                "run {run} was cut off during this call, so it may or may not have happened. Find out with a read, then resume with a program that leaves it out. If it did not happen, send it alone with fresh"
            )));
        };
        if follows_new_effect {
            return Err(conflict(format!(
                "run {run} has a result for this call, but a new effect in an earlier statement may have outdated it. Move the new effect after it, or send only the steps still needed with fresh"
            )));
        }
        self.unwritten.push(Record::Reused { record: entry.record });
        if is_effect {
            *epoch = (*epoch).max(entry.epoch + 1);
            history.finished_effects -= 1;
            self.effects_made += 1;
            self.guard().and_then(|()| self.write())?;
        }
        Ok(Some(Replay::Result(result)))
    }

    /// Records that an effect is about to start, unless it must not. Gives its place in the journal.
    pub(crate) fn intend(&mut self, tool: &str, arguments: &Json) -> Result<usize, RunError> {
        self.guard()?;
        if let Some(guard) =
            self.guard.as_mut().filter(|guard| !guard.effects.is_empty() && !self.is_fresh)
            && let Some((run, is_known)) = guard.effects.get(&call_key(tool, arguments))
        {
            guard.has_stopped_the_run = true;
            let (run, made) = (
                guard.runs.get(*run).map_or("", String::as_str),
                if *is_known { "already made" } else { "may have made" },
            );
            return Err(conflict(format!(
                "run {run}, which did not finish, {made} this call. Send resume: \"{run}\" to go on from its finished effects, or fresh: true to repeat them on purpose"
            )));
        }
        self.unwritten.push(Record::Intent { tool: tool.to_owned(), arguments: arguments.clone() });
        self.write()?;
        self.effects_made += 1;
        Ok(self.written - 1)
    }

    /// Records how an effect ended. One that was interrupted stays unknown.
    pub(crate) fn settle(
        &mut self,
        intent: usize,
        reply: Result<Option<&Arc<Json>>, &ToolError>,
    ) -> Result<(), RunError> {
        self.unwritten.push(match reply {
            Ok(Some(result)) => Record::Done { intent, result: result.clone() },
            Ok(None) => Record::DoneWithoutResult { intent },
            Err(error) if error.kind() == ToolErrorKind::Interrupted => return Ok(()),
            Err(_) => {
                self.effects_made -= 1;
                Record::Failed { intent }
            }
        });
        self.write()
    }

    /// Reads, once, what the caller's unfinished runs did.
    fn guard(&mut self) -> Result<(), RunError> {
        if self.guard.is_some() {
            return Ok(());
        }
        let mut guard = Guard::default();
        for run in self
            .store
            .unsettled(self.caller)
            .map_err(journal_error)?
            .into_iter()
            .filter(|run| run != self.run)
        {
            let snapshot = match self.store.read(self.caller, &run) {
                Ok(snapshot) => snapshot,
                Err(StoreError::NotFound) => continue,
                // `fresh` needs nothing from it, and is the way past one that is damaged.
                Err(_) if self.is_fresh => Snapshot { records: Vec::new(), is_running: false },
                Err(error) => {
                    return Err(journal_error(StoreError::Failed(format!(
                        "the unfinished run {run} is unreadable ({error}); fresh goes on without it"
                    ))));
                }
            };
            let is_first_attempt =
                snapshot.records.iter().filter(|record| matches!(record, Record::Attempt)).count()
                    <= 1;
            if snapshot.is_running && is_first_attempt {
                continue;
            }
            for (key, mut occurrences) in History::new(&snapshot.records).effects {
                occurrences.retain(|entry| !matches!(entry.answer, Answer::Caught(_)));
                if occurrences.is_empty() {
                    continue;
                }
                guard.effects.insert(
                    key,
                    (
                        guard.runs.len(),
                        occurrences.iter().all(|entry| matches!(entry.answer, Answer::Known(_))),
                    ),
                );
            }
            guard.runs.push(run);
        }
        self.guard = Some(Box::new(guard));
        Ok(())
    }

    fn write(&mut self) -> Result<(), RunError> {
        let mut records = std::mem::take(&mut self.unwritten);
        let journal = match &mut self.journal {
            Some(journal) => journal,
            None => self
                .journal
                .insert(self.store.create(self.caller, self.run).map_err(journal_error)?),
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            records.insert(0, Record::Attempt);
            self.store.set_unsettled(self.caller, self.run, true).map_err(journal_error)?;
        }
        let count = records.len();
        journal.append(records).map_err(journal_error)?;
        self.written += count;
        Ok(())
    }

    /// The tools and arguments of the earlier attempts' finished effects that this one did not come to.
    pub(crate) fn effects_not_reached(&self) -> Vec<String> {
        let mut left = Vec::new();
        for ((tool, arguments), entries) in
            self.resumed.iter().flat_map(|resumed| &resumed.history.effects)
        {
            for entry in entries.iter().filter(|entry| matches!(entry.answer, Answer::Known(_))) {
                left.push((entry.record, format!("{tool}({arguments})")));
            }
        }
        left.sort_unstable();
        left.into_iter().map(|(_, call)| call).collect()
    }

    pub(crate) fn earlier_value(&self, run: &str) -> Result<Arc<Json>, RunError> {
        self.store.value(self.caller, run).map_err(|error| {
            RunError::data(format!("result: run {:?} has no value: {error}", clip(run, 60)))
        })
    }

    /// Settles what this run has made moot. If that fails the runs stay unsettled, which is the safe side.
    pub(crate) fn close(self, has_succeeded: bool) {
        let Some(guard) = self.guard.filter(|_| self.has_begun) else { return };
        let has_effects = self.effects_made > 0;
        let replaced = guard
            .runs
            .iter()
            .map(String::as_str)
            .filter(|_| has_effects && !guard.has_stopped_the_run);
        let is_settled = if has_effects { has_succeeded } else { self.resumed.is_none() };
        for run in replaced.chain(is_settled.then_some(self.run)) {
            if let Err(error) = self.store.set_unsettled(self.caller, run, false) {
                tracing::warn!(run, %error, "cannot mark the run as settled");
            }
        }
    }
}
