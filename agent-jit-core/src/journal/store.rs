//! What a store of runs must do.

use std::any::Any;
use std::sync::Arc;

use agent_jit_adapter::async_trait;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Place, Record};

/// Where runs and their final values are kept, apart for each caller.
///
/// No method may block: a store on disk does its work on another thread. It must carry out its methods
/// in the order of their calls. Each fails with [`StoreError::Failed`] if the storage does.
///
/// To make room, a store may forget finished runs and the [results of reads](Record::forget_result). It
/// must keep all else of a run that is owned, or that is unfinished and was written to within [`GUARD_TIME`].
#[async_trait]
pub trait JournalStore: Send + Sync {
    /// Takes the run, which need not exist yet, until the ownership is dropped and every write before that
    /// is done, or the process dies. It fails with [`StoreError::Busy`] while another has it.
    async fn own(&self, caller: &str, run: &str) -> Result<Ownership, StoreError>;

    /// Applies a batch as one transaction, even if the future is dropped. A batch with an `intent` or a
    /// `question` must outlast a power cut by the time that the future completes, if the store does.
    ///
    /// It gives the marks that the caller's other unfinished runs then have with the digest of a mark in
    /// the batch. So of two runs that mark one call at once, the second always learns of the first.
    fn write(
        &self,
        caller: &str,
        run: &str,
        batch: Batch,
    ) -> BoxFuture<'static, Result<Vec<Mark>, StoreError>>;

    /// A run with all of its records.
    async fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError>;

    /// The caller's runs, the oldest first.
    async fn runs(&self, caller: &str) -> Result<Vec<RunEntry>, StoreError>;

    /// The marks of the caller's unfinished runs from the time `since` on, and those of its finished runs
    /// from `finished_since` on, if that is given.
    async fn marks(
        &self,
        caller: &str,
        since: u64,
        finished_since: Option<u64>,
    ) -> Result<Vec<Mark>, StoreError>;

    /// Keeps a run's final value. `bytes` is about what it takes in memory.
    async fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError>;

    /// A run's final value.
    async fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError>;

    /// Whether to record every run with its calls and their durations. Otherwise only what resuming and
    /// the guard need is recorded, and nothing of a run that comes to no effect.
    fn keeps_history(&self) -> bool {
        false
    }
}

/// How long an unfinished run's effects are guarded, in milliseconds: 24 hours.
pub const GUARD_TIME: u64 = 24 * 60 * 60 * 1000;

/// Keeps a run owned until it is dropped.
pub type Ownership = Box<dyn Any + Send + Sync>;

/// Changes to one run. A batch with a summary makes the run if there is none, and any other then fails
/// with [`StoreError::NotFound`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Batch {
    /// The time, in milliseconds since 1970. A store has no clock of its own.
    pub time: u64,
    /// The position that the first of `records` must get. If the journal has another length, the batch
    /// fails, unless it has no records.
    pub position: usize,
    /// Records to add.
    pub records: Vec<Record>,
    /// The run's new state.
    pub state: Option<RunState>,
    /// The run's new summary.
    pub summary: Option<Summary>,
    /// Marks to remove, which may be of the caller's other runs. It comes before `marks`.
    pub unmark: Vec<Place>,
    /// Marks to add, which may be of the caller's other runs. Each replaces any at its place.
    pub marks: Vec<Mark>,
}

/// An entry in the index by which the guard finds effects without reading journals.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    /// The effect's `intent`, or for a program's source, its `attempt`.
    pub place: Place,
    /// The tool's name. It is empty in the mark of a source.
    pub tool: String,
    /// A digest of the call or the source. It is empty in a mark that stands for all the effects of an
    /// unfinished run in format 1, which the guard replaces when it first meets it.
    pub digest: String,
    /// Milliseconds since 1970.
    pub time: u64,
}

/// Where a run stands. It is *unfinished* in every state but the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// It is going on now.
    Running,
    /// A store gives this in place of `Running` if nobody owns the run.
    Killed,
    /// It waits for approval.
    Waiting,
    /// It ended with an error.
    Failed,
    /// It succeeded, but its reply has not reached the caller.
    Undelivered,
    /// It succeeded.
    Finished,
}

impl RunState {
    /// The name in JSON and in lists of runs.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Killed => "killed",
            Self::Waiting => "waiting",
            Self::Failed => "failed",
            Self::Undelivered => "undelivered",
            Self::Finished => "finished",
        }
    }
}

/// What a list of runs shows of each.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// When its first attempt began, in milliseconds since 1970.
    pub started: u64,
    /// The start of its source.
    pub title: String,
    /// The start of its last attempt's error.
    pub error: Option<String>,
}

/// A run without its records.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RunEntry {
    /// Its id.
    pub run: String,
    /// Where it stands.
    pub state: RunState,
    /// When and what it was.
    #[serde(flatten)]
    pub summary: Summary,
}

/// A run as it stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    /// Its state and summary.
    pub entry: RunEntry,
    /// Every record.
    pub records: Vec<Record>,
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
