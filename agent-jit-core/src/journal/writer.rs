//! What one attempt adds to its run's journal.

use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{Clock, ToolContract};
use futures::future::BoxFuture;
use jiff::Timestamp;
use serde_json::Value as Json;

use super::spent::drop_spent;
use super::{
    Attempt, Batch, History, JournalStore, Mark, Ownership, Place, Record, RunState, Snapshot,
    StoreError, Summary,
};
use crate::decisions::{Data, Decisions};
use crate::digest::source_digest;
use crate::error::{ErrorKind, RunError};
use crate::wording::clip;

/// Completes when a batch is stored, with the other runs' marks that it met.
pub(crate) type Written = BoxFuture<'static, Result<Vec<Mark>, StoreError>>;

/// Whose attempt it is, and where it is kept.
#[derive(Clone, Copy)]
pub(crate) struct Author<'p> {
    pub(crate) store: &'p dyn JournalStore,
    pub(crate) clock: &'p dyn Clock,
    pub(crate) caller: &'p str,
    pub(crate) run: &'p str,
    pub(crate) source: &'p str,
    pub(crate) setup: Option<&'p Arc<Json>>,
}

pub(crate) struct Writer<'p> {
    pub(crate) author: Author<'p>,
    /// When the run's first attempt began. It stays 0 in a run that will store nothing.
    pub(crate) started: u64,
    /// The attempt may repeat other runs' effects.
    pub(crate) is_fresh: bool,
    /// The run has a question with no answer.
    pub(crate) is_waiting: bool,
    /// An earlier attempt had finished the run.
    pub(crate) was_finished: bool,
    /// Taken at the first effect, so that a program with none needs no lock.
    ownership: Option<Ownership>,
    /// The position of this attempt's first record.
    first: usize,
    has_begun: bool,
    is_source_marked: bool,
    /// Reads wait here until an effect makes them matter.
    batch: Batch,
}

pub(crate) fn journal_error(error: StoreError) -> RunError {
    RunError::new(
        ErrorKind::Journal,
        format!("the run stopped because its journal cannot be used: {error}"),
    )
}

/// The time as a store has it: since 1970.
pub(crate) fn milliseconds(clock: &dyn Clock) -> u64 {
    u64::try_from(clock.unix_time().as_millis()).unwrap_or(u64::MAX)
}

pub(crate) fn time_text(time: Duration) -> String {
    Timestamp::UNIX_EPOCH.checked_add(time).unwrap_or(Timestamp::MAX).to_string()
}

pub(crate) fn read_time(text: &str) -> Option<Duration> {
    text.parse::<Timestamp>().ok().map(|time| time.as_duration().unsigned_abs())
}

impl Author<'_> {
    /// Milliseconds since 1970.
    pub(crate) fn now(&self) -> u64 {
        milliseconds(self.clock)
    }

    fn cannot_resume(&self, error: StoreError) -> RunError {
        let (kind, advice) = match error {
            StoreError::Busy => (
                ErrorKind::Conflict,
                ", or its question is open elsewhere; wait, and then send resume again",
            ),
            StoreError::NotFound => (
                ErrorKind::Journal,
                "; it may have finished and been forgotten, or never come to an effect",
            ),
            _ => (ErrorKind::Journal, ""),
        };
        RunError::new(kind, format!("cannot resume run {:?}: {error}{advice}", clip(self.run, 60)))
    }
}

impl<'p> Writer<'p> {
    pub(crate) fn new(author: Author<'p>, is_fresh: bool, has_effects: bool) -> Self {
        Self {
            author,
            started: if has_effects || author.store.keeps_history() { author.now() } else { 0 },
            is_fresh,
            is_waiting: false,
            was_finished: false,
            ownership: None,
            first: 0,
            has_begun: false,
            is_source_marked: false,
            batch: Batch::default(),
        }
    }

    /// Takes over the journal of the author's run for one more attempt, and gives what it holds.
    /// It takes the decisions that are spent out of `decisions`.
    pub(crate) async fn resume(
        &mut self,
        decisions: &mut Decisions,
        contract: &(dyn Fn(&str) -> Option<Arc<ToolContract>> + Sync),
    ) -> Result<History, RunError> {
        let author = self.author;
        let failed = |error| author.cannot_resume(error);
        self.ownership = Some(author.store.own(author.caller, author.run).await.map_err(failed)?);
        let Snapshot { entry, mut records } =
            author.store.read(author.caller, author.run).await.map_err(failed)?;
        let is_volatile = &|tool: &str| contract(tool).is_some_and(|tool| tool.volatile);
        let before = History::new(&records, is_volatile);
        let is_same = before.source.as_deref() == Some(author.source);
        if is_same {
            drop_spent(decisions, &records);
        }
        self.is_fresh = decisions.repeat;
        self.was_finished = entry.state == RunState::Finished;
        self.started = entry.summary.started;
        self.first = records.len();
        self.batch.position = records.len();
        let mut attempt = self.attempt(author.now(), !is_same);
        attempt.new_data = decisions.data == Some(Data::New);
        self.begin(attempt);
        if decisions.reordered || decisions.changed {
            self.push(Record::OrderShown { source: source_digest(author.source) });
        }
        for effect in before.effects.iter().filter(|effect| effect.is_unknown()) {
            match decisions.was_made(effect.record) {
                Some(true) => self.push(Record::DoneWithoutResult { intent: effect.record }),
                None => {}
                Some(false) => {
                    self.push_failure(effect.record);
                    // Otherwise the other run's mark would stop this one again.
                    self.batch.unmark.extend(effect.taken_from.clone());
                }
            }
        }

        for effect in before.effects.iter().filter(|it| decisions.again.contains(&it.record)) {
            self.push(Record::Again { intent: effect.record });
            self.unmark(effect.taken_from.clone().unwrap_or(self.place(effect.record)));
        }

        records.extend(self.batch.records.iter().cloned());
        let history = History::new(&records, is_volatile);
        self.is_waiting = history.question.is_some() && !history.is_question_void;
        // This attempt may end before it comes to an effect, and its program then be sent as a new run.
        if !is_same && !history.effects.is_empty() {
            self.mark_source();
        }
        self.flush().await.map_err(journal_error)?;
        Ok(history)
    }

    fn attempt(&self, time: u64, has_new_source: bool) -> Attempt {
        Attempt {
            time,
            source: has_new_source.then(|| self.author.source.to_owned()),
            fresh: self.is_fresh,
            new_data: false,
            setup: self.author.setup.cloned(),
        }
    }

    fn begin(&mut self, attempt: Attempt) {
        self.has_begun = true;
        self.batch.records.insert(0, Record::Attempt(attempt));
        self.batch.state = Some(RunState::Running);
        self.batch.summary = Some(self.summary(None));
    }

    fn summary(&self, error: Option<&str>) -> Summary {
        let first_line = |text: &str| {
            let mut lines = text.lines().map(str::trim);
            let line = lines.find(|line| {
                !line.is_empty() && !line.starts_with("import ") && !line.starts_with("from ")
            });
            clip(line.unwrap_or_default(), 200).into_owned()
        };
        let title = first_line(self.author.source);
        Summary { started: self.started, title, error: error.map(first_line) }
    }

    /// It must come before the first [`Writer::flush`].
    pub(crate) async fn own(&mut self) -> Result<(), RunError> {
        if self.ownership.is_none() {
            let Author { store, caller, run, .. } = self.author;
            self.ownership = Some(store.own(caller, run).await.map_err(journal_error)?);
        }
        Ok(())
    }

    /// The position that the next record will have.
    pub(crate) fn position(&self) -> usize {
        self.batch.position + self.batch.records.len() + usize::from(!self.has_begun)
    }

    pub(crate) fn place(&self, record: usize) -> Place {
        Place { run: self.author.run.to_owned(), record }
    }

    pub(crate) fn push(&mut self, record: Record) {
        self.batch.records.push(record);
    }

    /// An effect that surely did not happen needs no guard.
    pub(crate) fn push_failure(&mut self, intent: usize) {
        self.push(Record::Failed { intent });
        self.unmark(self.place(intent));
    }

    pub(crate) fn mark(&mut self, mark: Mark) {
        self.batch.marks.push(mark);
    }

    pub(crate) fn unmark(&mut self, place: Place) {
        self.batch.marks.retain(|mark| mark.place != place);
        self.batch.unmark.push(place);
    }

    /// Guards the program itself, at the place of this attempt's own record.
    pub(crate) fn mark_source(&mut self) {
        self.is_source_marked = true;
        self.mark(Mark {
            place: self.place(self.first),
            tool: String::new(),
            digest: source_digest(self.author.source),
            time: self.author.now(),
        });
    }

    pub(crate) fn unmark_source(&mut self) {
        self.is_source_marked = false;
        self.unmark(self.place(self.first));
    }

    /// Changes the run's state with the next batch.
    pub(crate) fn set_state(&mut self, state: RunState) {
        if !self.has_begun {
            self.begin(self.attempt(self.started, true));
        }
        self.batch.state = Some(state);
    }

    /// Hands what has gathered to the store. If that fails, so does every later batch with records.
    pub(crate) fn flush(&mut self) -> Written {
        if !self.has_begun {
            self.set_state(RunState::Running);
        }
        let next = Batch { position: self.position(), ..Batch::default() };
        let batch = Batch { time: self.author.now(), ..std::mem::replace(&mut self.batch, next) };
        self.author.store.write(self.author.caller, self.author.run, batch)
    }

    /// Whether the attempt leaves any record.
    pub(crate) fn is_recorded(&self) -> bool {
        self.has_begun || self.author.store.keeps_history()
    }

    /// Ends the attempt. If that cannot be stored, the run stays unfinished, which is the safe side.
    pub(crate) async fn close(&mut self, state: RunState, error: Option<&RunError>) {
        let conflict = error.is_some_and(|error| error.kind() == ErrorKind::Conflict);
        let error = error.map(ToString::to_string);
        // What the program read after its last effect led to nothing.
        self.batch.records.retain(|record| !record.is_for_replay());
        self.set_state(state);
        // With the time of the end, a resend that began before it still meets the mark.
        if self.is_source_marked {
            self.mark_source();
        }
        self.batch.summary = Some(self.summary(error.as_deref()));
        self.push(Record::Ended { time: self.author.now(), error, conflict });
        if let Err(error) = self.flush().await {
            tracing::warn!(run = self.author.run, %error, "cannot record the end of the run");
        }
    }
}
