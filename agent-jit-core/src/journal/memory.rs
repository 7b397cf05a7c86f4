//! Runs and values that last as long as the process.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use agent_jit_adapter::async_trait;
use foldhash::{HashMap, HashSet};
use futures::FutureExt;
use futures::future::BoxFuture;
use indexmap::IndexMap;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::{
    Batch, Content, GUARD_TIME, JournalStore, Mark, Ownership, Record, RunEntry, RunState,
    Snapshot, StoreError, Summary,
};
use crate::json::measure;

/// The default [`JournalStore`]. Clones share their contents.
///
/// Past its bounds it forgets the oldest values and finished runs, and then what unfinished runs have read.
/// It keeps the newest value, and an unfinished run's effects for as long as they are guarded.
#[derive(Debug, Clone)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

/// The caller and the run.
type RunKey = (SmolStr, SmolStr);

#[derive(Debug, Default)]
struct Contents {
    max_runs: usize,
    max_bytes: usize,
    /// The oldest first.
    runs: IndexMap<RunKey, Stored>,
    run_bytes: usize,
    owned: HashSet<RunKey>,
    /// The runs that are not finished, so that the guard need not go through the others.
    unfinished: HashSet<RunKey>,
    values: VecDeque<(RunKey, KeptValue, usize)>,
    value_bytes: usize,
}

#[derive(Debug)]
enum KeptValue {
    /// Most values are small and never read again. As text they are one allocation, not one for each field.
    Written(Vec<u8>),
    Shared(Arc<Json>),
}

impl KeptValue {
    fn new(value: &Arc<Json>, footprint: usize) -> Self {
        const SMALL: usize = 16 << 10;
        let mut text = Vec::with_capacity(footprint.min(SMALL) / 4);
        let is_written = footprint <= SMALL && serde_json::to_writer(&mut text, value).is_ok();
        if is_written { Self::Written(text) } else { Self::Shared(value.clone()) }
    }

    fn read(&self) -> Result<Arc<Json>, StoreError> {
        match self {
            Self::Written(text) => {
                serde_json::from_slice(text).map_err(|error| StoreError::Failed(error.to_string()))
            }
            Self::Shared(value) => Ok(value.clone()),
        }
    }
}

#[derive(Debug)]
struct Stored {
    state: RunState,
    summary: Summary,
    records: Vec<Record>,
    /// The digest of each marked record, and the marks of each digest.
    digests: HashMap<usize, String>,
    marks: HashMap<String, Vec<Mark>>,
    bytes: usize,
    /// No mark is younger.
    written: u64,
}

impl Stored {
    fn new() -> Self {
        Self {
            state: RunState::Running,
            summary: Summary::default(),
            records: Vec::new(),
            digests: HashMap::default(),
            marks: HashMap::default(),
            bytes: 0,
            written: 0,
        }
    }

    fn unmark(&mut self, record: usize) {
        if let Some(marks) = self.digests.remove(&record).and_then(|it| self.marks.get_mut(&it)) {
            marks.retain(|mark| mark.place.record != record);
        }
    }

    fn mark(&mut self, mark: Mark) {
        self.unmark(mark.place.record);
        self.written = self.written.max(mark.time);
        self.digests.insert(mark.place.record, mark.digest.clone());
        self.marks.entry(mark.digest.clone()).or_default().push(mark);
    }
}

fn bytes_of(records: &mut [Record]) -> usize {
    let footprint = |json: &Json| measure(json).map_or(0, |size| size.footprint());
    let mut bytes = size_of_val(records);
    for content in records.iter_mut().flat_map(Record::contents) {
        bytes += match content {
            Content::Text(text) => text.len(),
            Content::Json(json) => footprint(json),
            Content::Shared(json) => footprint(json),
        };
    }
    bytes
}

impl Default for MemoryStore {
    /// Keeps 1,000 runs in 128 MiB, and as many values in as much.
    fn default() -> Self {
        Self::new(1_000, 128 << 20)
    }
}

fn key(caller: &str, run: &str) -> RunKey {
    (caller.into(), run.into())
}

impl MemoryStore {
    /// A store for `max_runs` runs in about `max_bytes`, and as many values in as much again.
    pub fn new(max_runs: usize, max_bytes: usize) -> Self {
        Self(Arc::new(Mutex::new(Contents { max_runs, max_bytes, ..Contents::default() })))
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn write(&mut self, own: RunKey, mut batch: Batch) -> Result<Vec<Mark>, StoreError> {
        let length = match self.runs.get(&own) {
            Some(stored) => stored.records.len(),
            None if batch.summary.is_some() => 0,
            None => return Err(StoreError::NotFound),
        };
        if !batch.records.is_empty() && batch.position != length {
            return Err(StoreError::Failed(format!("another run has the id {}", own.1)));
        }
        let bytes = bytes_of(&mut batch.records);
        self.run_bytes += bytes;
        let stored = self.runs.entry(own.clone()).or_insert_with(Stored::new);
        stored.bytes += bytes;
        stored.written = stored.written.max(batch.time);
        stored.records.append(&mut batch.records);
        stored.state = batch.state.unwrap_or(stored.state);
        if let Some(summary) = batch.summary {
            stored.summary = summary;
        }
        if stored.state == RunState::Finished {
            self.unfinished.remove(&own);
        } else {
            self.unfinished.insert(own.clone());
        }

        for place in batch.unmark {
            if let Some(stored) = self.runs.get_mut(&key(&own.0, &place.run)) {
                stored.unmark(place.record);
            }
        }
        let digests: HashSet<_> = batch.marks.iter().map(|mark| mark.digest.clone()).collect();
        for mark in batch.marks {
            if let Some(stored) = self.runs.get_mut(&key(&own.0, &mark.place.run)) {
                stored.mark(mark);
            }
        }
        let mut met = Vec::new();
        for digest in &digests {
            for (_, other) in self.unfinished_runs(&own.0).filter(|(key, _)| **key != own) {
                met.extend(other.marks.get(digest).into_iter().flatten().cloned());
            }
        }
        if batch.state.is_some() {
            self.prune(batch.time, &own);
        }
        Ok(met)
    }

    fn unfinished_runs(&self, caller: &str) -> impl Iterator<Item = (&RunKey, &Stored)> {
        let keys = self.unfinished.iter().filter(move |(owner, _)| owner == caller);
        keys.filter_map(|key| self.runs.get_key_value(key))
    }

    fn entry(&self, key: &RunKey, stored: &Stored) -> RunEntry {
        let is_killed = stored.state == RunState::Running && !self.owned.contains(key);
        let state = if is_killed { RunState::Killed } else { stored.state };
        RunEntry { run: key.1.to_string(), state, summary: stored.summary.clone() }
    }

    fn prune(&mut self, now: u64, spared: &RunKey) {
        while (self.runs.len() > self.max_runs || self.run_bytes > self.max_bytes)
            && self.remove_oldest(spared, |stored| stored.state == RunState::Finished)
        {}
        let has_lapsed = |stored: &Stored| stored.written.saturating_add(GUARD_TIME) < now;
        while self.runs.len() > self.max_runs && self.remove_oldest(spared, has_lapsed) {}
        for (key, stored) in &mut self.runs {
            if self.run_bytes <= self.max_bytes {
                break;
            }
            if key == spared || self.owned.contains(key) {
                continue;
            }
            let mut has_changed = false;
            for record in &mut stored.records {
                has_changed |= record.forget_result();
            }
            if has_changed {
                self.run_bytes -= stored.bytes;
                stored.bytes = bytes_of(&mut stored.records);
                self.run_bytes += stored.bytes;
            }
        }
    }

    /// Tells whether there was such a run that nobody owns.
    fn remove_oldest(&mut self, spared: &RunKey, may_go: impl Fn(&Stored) -> bool) -> bool {
        let oldest = self
            .runs
            .iter()
            .position(|(key, stored)| may_go(stored) && key != spared && !self.owned.contains(key));
        let Some((key, stored)) = oldest.and_then(|index| self.runs.shift_remove_index(index))
        else {
            return false;
        };
        self.unfinished.remove(&key);
        self.run_bytes -= stored.bytes;
        true
    }
}

struct Owner(MemoryStore, RunKey);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.lock().owned.remove(&self.1);
    }
}

#[async_trait]
impl JournalStore for MemoryStore {
    async fn own(&self, caller: &str, run: &str) -> Result<Ownership, StoreError> {
        if !self.lock().owned.insert(key(caller, run)) {
            return Err(StoreError::Busy);
        }
        Ok(Box::new(Owner(self.clone(), key(caller, run))))
    }

    fn write(
        &self,
        caller: &str,
        run: &str,
        batch: Batch,
    ) -> BoxFuture<'static, Result<Vec<Mark>, StoreError>> {
        std::future::ready(self.lock().write(key(caller, run), batch)).boxed()
    }

    async fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        let contents = self.lock();
        let key = key(caller, run);
        let stored = contents.runs.get(&key).ok_or(StoreError::NotFound)?;
        Ok(Snapshot { entry: contents.entry(&key, stored), records: stored.records.clone() })
    }

    async fn runs(&self, caller: &str) -> Result<Vec<RunEntry>, StoreError> {
        let contents = self.lock();
        let runs = contents.runs.iter().filter(|((owner, _), _)| owner == caller);
        Ok(runs.map(|(key, stored)| contents.entry(key, stored)).collect())
    }

    async fn marks(
        &self,
        caller: &str,
        since: u64,
        finished_since: Option<u64>,
    ) -> Result<Vec<Mark>, StoreError> {
        let contents = self.lock();
        let mut marks = Vec::new();
        let mut add = |stored: &Stored, since| {
            marks
                .extend(stored.marks.values().flatten().filter(|mark| mark.time >= since).cloned());
        };
        for (_, stored) in contents.unfinished_runs(caller) {
            add(stored, since);
        }
        if let Some(since) = finished_since {
            for ((owner, _), stored) in &contents.runs {
                if stored.written >= since && owner == caller && stored.state == RunState::Finished
                {
                    add(stored, since);
                }
            }
        }
        Ok(marks)
    }

    async fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError> {
        let value = KeptValue::new(value, bytes);
        let mut contents = self.lock();
        contents.value_bytes += bytes;
        while (contents.values.len() >= contents.max_runs
            || contents.value_bytes > contents.max_bytes)
            && let Some((_, _, freed)) = contents.values.pop_front()
        {
            contents.value_bytes -= freed;
        }
        contents.values.push_back((key(caller, run), value, bytes));
        Ok(())
    }

    async fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        let wanted = key(caller, run);
        self.lock()
            .values
            .iter()
            .rfind(|(key, ..)| *key == wanted)
            .map_or(Err(StoreError::NotFound), |(_, value, _)| value.read())
    }
}
