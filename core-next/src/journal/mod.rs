//! The record of a run's effects, which lets it be resumed without repeating them.
//!
//! A journal is a list of [`Record`]s that only grows. Resuming a run adds to the same journal under
//! the same id. A [`JournalStore`] keeps journals and final values, apart for each caller.

mod history;
mod ledger;
mod memory;

use std::sync::Arc;

pub(crate) use ledger::{Ledger, Replay, Wanted};
pub use memory::MemoryStore;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The version of [`Record`]'s JSON form. A store that outlives the process must keep it with each journal.
pub const FORMAT_VERSION: u32 = 1;

/// One line of a journal. Records refer to each other by position, from 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    /// The run was started, or resumed.
    Attempt,
    /// A read that came before an effect.
    Read {
        /// The tool's name.
        tool: String,
        /// What it was given.
        arguments: Json,
        /// What it answered.
        result: Arc<Json>,
    },
    /// What `now()` gave before an effect.
    Time {
        /// ISO 8601 text.
        time: String,
    },
    /// An effect is about to start. With no later record about it, its outcome is unknown.
    Intent {
        /// The tool's name.
        tool: String,
        /// What it is given.
        arguments: Json,
    },
    /// An effect succeeded.
    Done {
        /// The position of its intent.
        intent: usize,
        /// What the tool answered.
        result: Arc<Json>,
    },
    /// An effect succeeded, but its result nested too deeply to keep.
    DoneWithoutResult {
        /// The position of its intent.
        intent: usize,
    },
    /// An effect failed or was denied, so resuming makes it anew unless the failure was caught.
    Failed {
        /// The position of its intent.
        intent: usize,
    },
    /// A call failed inside a `try`, and the program went on to an effect. Resuming gives the same
    /// failure, so that the program takes the same path.
    Caught {
        /// The tool's name.
        tool: String,
        /// What it was given.
        arguments: Json,
        /// The tool's own words.
        message: String,
        /// Whether the call was an effect.
        effect: bool,
    },
    /// This attempt used an earlier attempt's read, time, caught failure or effect.
    Reused {
        /// The position of that record; for an effect, of its intent.
        record: usize,
    },
}

/// Why a store could not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// This caller has no such run. Another caller's run must give the same answer.
    #[error("there is no record of it")]
    NotFound,
    /// The run is going on now.
    #[error("it is still running")]
    Busy,
    /// The storage failed, or holds something unreadable.
    #[error("{0}")]
    Failed(String),
}

/// A journal that is open for writing. While it lives, its run counts as running.
pub trait Journal: Send {
    /// Adds records. They must outlive the process by the time this returns, if the store does.
    ///
    /// # Errors
    /// They could not be stored.
    fn append(&mut self, records: Vec<Record>) -> Result<(), StoreError>;
}

/// A journal as it stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    /// Every record.
    pub records: Vec<Record>,
    /// Whether some process has it open for writing.
    pub is_running: bool,
}

/// Where journals and final values are kept. Methods are called on the run's own task.
///
/// A run is *unsettled* from its first effect until it succeeds or a later run replaces it. New runs
/// of the same caller are stopped before they repeat an unsettled run's effects.
///
/// Each method fails with [`StoreError::Failed`] if the storage does.
pub trait JournalStore: Send + Sync {
    /// Starts an empty journal.
    fn create(&self, caller: &str, run: &str) -> Result<Box<dyn Journal>, StoreError>;

    /// Opens a journal for one more attempt, and gives its records.
    fn reopen(
        &self,
        caller: &str,
        run: &str,
    ) -> Result<(Vec<Record>, Box<dyn Journal>), StoreError>;

    /// Reads a journal without taking it over.
    fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError>;

    /// The caller's unsettled runs.
    fn unsettled(&self, caller: &str) -> Result<Vec<String>, StoreError>;

    /// Marks a run as unsettled, or as settled again.
    fn set_unsettled(&self, caller: &str, run: &str, is_unsettled: bool) -> Result<(), StoreError>;

    /// Keeps a run's final value. `bytes` is about what it takes in memory.
    fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError>;

    /// A run's final value.
    fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError>;
}
