//! Journals and values that last as long as the process.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::{Journal, JournalStore, Record, Snapshot, StoreError};
use crate::json::measure;

/// The default [`JournalStore`]. Clones share their contents.
///
/// Past its bounds it forgets the oldest values, and the oldest journals with the settled ones first.
/// It never forgets a journal that is being written, or the newest value.
#[derive(Debug, Clone)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

type RunKey = (SmolStr, SmolStr);

#[derive(Debug)]
struct Contents {
    max_runs: usize,
    max_bytes: usize,
    journals: HashMap<RunKey, Stored>,
    journal_bytes: usize,
    journals_opened: u64,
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

#[derive(Debug, Default)]
struct Stored {
    records: Vec<Record>,
    bytes: usize,
    opened: u64,
    is_running: bool,
    is_unsettled: bool,
}

impl Default for MemoryStore {
    /// Keeps 1,000 journals in 128 MiB, and as many values in as much.
    fn default() -> Self {
        Self::new(1_000, 128 << 20)
    }
}

fn key(caller: &str, run: &str) -> RunKey {
    (caller.into(), run.into())
}

impl MemoryStore {
    /// A store for `max_runs` journals in about `max_bytes`, and as many values in as much again.
    pub fn new(max_runs: usize, max_bytes: usize) -> Self {
        let (journals, values) = (HashMap::default(), VecDeque::new());
        Self(Arc::new(Mutex::new(Contents {
            max_runs,
            max_bytes,
            journals,
            journal_bytes: 0,
            journals_opened: 0,
            values,
            value_bytes: 0,
        })))
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(
        &self,
        key: RunKey,
        may_be_new: bool,
    ) -> Result<(Vec<Record>, Box<dyn Journal>), StoreError> {
        let mut contents = self.lock();
        if !may_be_new && !contents.journals.contains_key(&key) {
            return Err(StoreError::NotFound);
        }
        contents.journals_opened += 1;
        let opened = contents.journals_opened;
        let stored = contents.journals.entry(key.clone()).or_default();
        if std::mem::replace(&mut stored.is_running, true) {
            return Err(StoreError::Busy);
        }
        stored.opened = opened;
        Ok((stored.records.clone(), Box::new(Writer { store: self.clone(), key })))
    }
}

impl Contents {
    fn evict_journals(&mut self, spared: &RunKey) {
        while self.journals.len() > self.max_runs || self.journal_bytes > self.max_bytes {
            let idle =
                self.journals.iter().filter(|(key, stored)| !stored.is_running && *key != spared);
            let Some(oldest) = idle
                .min_by_key(|(_, stored)| (stored.is_unsettled, stored.opened))
                .map(|(key, _)| key.clone())
            else {
                return;
            };
            self.journal_bytes -= self.journals.remove(&oldest).map_or(0, |stored| stored.bytes);
        }
    }
}

struct Writer {
    store: MemoryStore,
    key: RunKey,
}

impl Journal for Writer {
    fn append(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        let footprint = |json: &Json| measure(json).map_or(0, |size| size.footprint());
        let bytes = records.iter().map(|record| match record {
            Record::Read { arguments, result, .. } => footprint(arguments) + footprint(result),
            Record::Intent { arguments, .. } => footprint(arguments),
            Record::Caught { arguments, message, .. } => footprint(arguments) + message.len(),
            Record::Done { result, .. } => footprint(result),
            _ => 0,
        });
        let bytes = bytes.sum::<usize>() + size_of_val(records.as_slice());
        let mut contents = self.store.lock();
        let stored = contents.journals.get_mut(&self.key).ok_or(StoreError::NotFound)?;
        stored.records.extend(records);
        stored.bytes += bytes;
        contents.journal_bytes += bytes;
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let mut contents = self.store.lock();
        contents.journals.entry(self.key.clone()).and_modify(|stored| stored.is_running = false);
        contents.evict_journals(&self.key);
    }
}

impl JournalStore for MemoryStore {
    fn create(&self, caller: &str, run: &str) -> Result<Box<dyn Journal>, StoreError> {
        let (records, journal) = self.open(key(caller, run), true)?;
        if records.is_empty() {
            Ok(journal)
        } else {
            Err(StoreError::Failed(format!("the run id {run} is already in use")))
        }
    }

    fn reopen(
        &self,
        caller: &str,
        run: &str,
    ) -> Result<(Vec<Record>, Box<dyn Journal>), StoreError> {
        self.open(key(caller, run), false)
    }

    fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        let contents = self.lock();
        let stored = contents.journals.get(&key(caller, run)).ok_or(StoreError::NotFound)?;
        Ok(Snapshot { records: stored.records.clone(), is_running: stored.is_running })
    }

    fn unsettled(&self, caller: &str) -> Result<Vec<String>, StoreError> {
        let contents = self.lock();
        let mut runs: Vec<_> = contents
            .journals
            .iter()
            .filter(|((owner, _), stored)| stored.is_unsettled && owner == caller)
            .collect();
        runs.sort_by_key(|(_, stored)| stored.opened);
        Ok(runs.into_iter().map(|((_, run), _)| run.to_string()).collect())
    }

    fn set_unsettled(&self, caller: &str, run: &str, is_unsettled: bool) -> Result<(), StoreError> {
        self.lock()
            .journals
            .entry(key(caller, run))
            .and_modify(|stored| stored.is_unsettled = is_unsettled);
        Ok(())
    }

    fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError> {
        let (value, mut contents) = (KeptValue::new(value, bytes), self.lock());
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

    fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        let wanted = key(caller, run);
        self.lock()
            .values
            .iter()
            .rfind(|(key, ..)| *key == wanted)
            .map_or(Err(StoreError::NotFound), |(_, value, _)| value.read())
    }
}
