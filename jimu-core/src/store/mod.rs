//! Where events are kept. Every store must pass [`conformance::check`].

pub mod conformance;
mod memory;
mod sql;

#[cfg(feature = "sqlite")]
pub use agent_jit_sql::Bundled;
pub use agent_jit_sql::{Connection, SqlError, Sqlite};
pub use memory::MemoryStore;
pub use sql::SqlStore;
#[cfg(feature = "sqlite")]
pub use sql::SqliteStore;

use crate::Recorded;

/// Why a store did not do what was asked. Nothing was changed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// There is no run with this id, or it is another caller's.
    #[error("there is no run {0:?}")]
    NotFound(String),
    /// The id cannot name a run.
    #[error("{0:?} cannot be a run's id; use up to 64 letters, digits, `.`, `-` and `_`")]
    BadId(String),
    /// Someone else owns the run, or wrote to it first.
    #[error("conflict: run `{0}` is in someone else's hands")]
    Conflict(String),
    /// What is stored is from a later release.
    #[error("the store has format version {0}, which this release is too old to read")]
    NewerFormat(u64),
    /// What is stored cannot be read.
    #[error("the store is damaged: {0}")]
    Damaged(String),
    /// The storage failed, as when the disk is full.
    #[error("the store failed: {0}")]
    Failed(String),
    /// Another [`Engine`](crate::Engine) cannot be reached, or has refused. Its words say whether anything was changed.
    #[error("{0}")]
    Engine(String),
}

/// Proof of owning a run. Dropping it, or the death of its process, gives the run up.
pub type Ownership = Box<dyn Send + Sync>;

/// A run's id and whose it is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunEntry {
    /// The run's id.
    pub id: String,
    /// The [caller](agent_jit_adapter::CallContext::caller) that started it.
    pub caller: String,
}

/// An append-only log for each run. Methods are called on the run's own task, and each fails with
/// [`StoreError::Failed`] if the storage does.
pub trait EventStore: Send + Sync {
    /// Adds all of `events`, durably, if the first one's sequence number is the log's length; otherwise
    /// adds none and gives [`StoreError::Conflict`]. The first append makes the run, for `caller`.
    fn append(&self, run: &str, caller: &str, events: &[Recorded]) -> Result<(), StoreError>;

    /// The events from sequence number `from` on. An unknown run has none.
    fn events(&self, run: &str, from: u64) -> Result<Vec<Recorded>, StoreError>;

    /// The caller that started the run, if it exists.
    fn caller(&self, run: &str) -> Result<Option<String>, StoreError>;

    /// The runs of one caller or of all, oldest first.
    fn runs(&self, caller: Option<&str>) -> Result<Vec<RunEntry>, StoreError>;

    /// Takes the run, or gives [`StoreError::Conflict`] if a live owner has it.
    fn own(&self, run: &str) -> Result<Ownership, StoreError>;

    /// Whether a live owner has the run.
    fn is_owned(&self, run: &str) -> Result<bool, StoreError>;
}
