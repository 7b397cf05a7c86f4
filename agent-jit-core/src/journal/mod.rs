//! The record of a run, which lets it be resumed, approved later and looked back on.
//!
//! A journal is a list of [`Record`]s that only grows. Resuming a run adds to the same journal under
//! the same id. A [`JournalStore`] keeps journals and final values, apart for each caller.

mod guard;
mod history;
mod memory;
mod past;
mod record;
mod report;
mod spent;
mod store;
mod writer;

pub(crate) use guard::Guard;
pub(crate) use history::{History, PastEffect, Recorded};
pub use memory::MemoryStore;
pub(crate) use past::{Past, Recalled, Reuse, Wanted};
pub use record::{Attempt, CallEntry, Content, FORMAT_VERSION, Place, Question, Record};
pub use report::{AttemptReport, RunReport};
pub use store::{
    Batch, GUARD_TIME, JournalStore, Mark, Ownership, RunEntry, RunState, Snapshot, StoreError,
    Summary,
};
pub(crate) use writer::{
    Author, Writer, Written, journal_error, milliseconds, read_time, time_text,
};
