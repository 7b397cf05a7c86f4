//! Runs and their final values in a state directory.

mod migration;
mod thread;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_jit_adapter::async_trait;
use agent_jit_core::journal::{
    Batch, JournalStore, Mark, Ownership, RunEntry, Snapshot, StoreError,
};
use agent_jit_store::{Bounds, SqlStore};
use futures::future::BoxFuture;
use serde_json::Value as Json;
use thread::StoreThread;

/// A [`JournalStore`] in an SQLite database, which several processes may share. It survives `kill -9`, and
/// its files are readable only by their owner. `docs/store.md` says what it keeps.
///
/// It works on a thread of its own, so it suits any executor. Clones share that thread. Dropping the last
/// of them, and the last [`Ownership`], waits for the writes that are still queued.
#[derive(Debug, Clone)]
pub struct FileStore {
    directory: PathBuf,
    store: SqlStore,
}

impl FileStore {
    /// A store in the directory `state`, which is made when first needed. It keeps about 1,000 runs and 256 MiB.
    pub fn new(state: &Path) -> Self {
        Self::within(state.to_owned(), Bounds::default())
    }

    /// Replaces the bounds.
    #[must_use]
    pub fn with_bounds(self, max_runs: usize, max_bytes: u64) -> Self {
        Self::within(self.directory, Bounds { runs: max_runs, bytes: max_bytes })
    }

    /// Completes once every write that was queued before is done. It is for a host that exits without
    /// dropping the store.
    pub fn flush(&self) -> impl Future<Output = ()> + Send + use<> {
        self.store.flush()
    }

    fn within(directory: PathBuf, bounds: Bounds) -> Self {
        Self { store: SqlStore::new(StoreThread::new(directory.clone(), bounds)), directory }
    }
}

#[async_trait]
impl JournalStore for FileStore {
    async fn own(&self, caller: &str, run: &str) -> Result<Ownership, StoreError> {
        self.store.own(caller, run).await
    }

    fn write(
        &self,
        caller: &str,
        run: &str,
        batch: Batch,
    ) -> BoxFuture<'static, Result<Vec<Mark>, StoreError>> {
        self.store.write(caller, run, batch)
    }

    async fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        self.store.read(caller, run).await
    }

    async fn runs(&self, caller: &str) -> Result<Vec<RunEntry>, StoreError> {
        self.store.runs(caller).await
    }

    async fn marks(
        &self,
        caller: &str,
        since: u64,
        finished_since: Option<u64>,
    ) -> Result<Vec<Mark>, StoreError> {
        self.store.marks(caller, since, finished_since).await
    }

    async fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError> {
        self.store.save_value(caller, run, value, bytes).await
    }

    async fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        self.store.value(caller, run).await
    }

    fn keeps_history(&self) -> bool {
        self.store.keeps_history()
    }
}
