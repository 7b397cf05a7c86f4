//! Events that last as long as the process.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use super::{EventStore, Ownership, RunEntry, StoreError};
use crate::Recorded;

/// An [`EventStore`] in memory. Clones share their contents.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Debug, Default)]
struct Contents {
    runs: IndexMap<String, (String, Vec<Recorded>)>,
    owned: HashSet<String>,
}

impl MemoryStore {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Owner(MemoryStore, String);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.lock().owned.remove(&self.1);
    }
}

impl EventStore for MemoryStore {
    fn append(&self, run: &str, caller: &str, events: &[Recorded]) -> Result<(), StoreError> {
        let (Some(first), runs) = (events.first(), &mut self.lock().runs) else { return Ok(()) };
        if first.sequence != runs.get(run).map_or(0, |(_, log)| log.len() as u64) {
            return Err(StoreError::Conflict(run.to_owned()));
        }
        runs.entry(run.to_owned())
            .or_insert_with(|| (caller.to_owned(), Vec::new()))
            .1
            .extend_from_slice(events);
        Ok(())
    }

    fn events(&self, run: &str, from: u64) -> Result<Vec<Recorded>, StoreError> {
        Ok(self
            .lock()
            .runs
            .get(run)
            .and_then(|(_, log)| log.get(usize::try_from(from).ok()?..))
            .unwrap_or_default()
            .to_vec())
    }

    fn caller(&self, run: &str) -> Result<Option<String>, StoreError> {
        Ok(self.lock().runs.get(run).map(|(caller, _)| caller.clone()))
    }

    fn runs(&self, caller: Option<&str>) -> Result<Vec<RunEntry>, StoreError> {
        let contents = self.lock();
        let wanted =
            contents.runs.iter().filter(|(_, (own, _))| caller.is_none_or(|caller| caller == own));
        Ok(wanted
            .map(|(id, (caller, _))| RunEntry { id: id.clone(), caller: caller.clone() })
            .collect())
    }

    fn own(&self, run: &str) -> Result<Ownership, StoreError> {
        let is_free = self.lock().owned.insert(run.to_owned());
        if is_free {
            Ok(Box::new(Owner(self.clone(), run.to_owned())))
        } else {
            Err(StoreError::Conflict(run.to_owned()))
        }
    }

    fn is_owned(&self, run: &str) -> Result<bool, StoreError> {
        Ok(self.lock().owned.contains(run))
    }
}
