//! The store's methods, as jobs for whatever has the database.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use agent_jit_adapter::async_trait;
use agent_jit_core::journal::{
    Batch, JournalStore, Mark, Ownership, RunEntry, Snapshot, StoreError,
};
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::BoxFuture;
use serde_json::Value as Json;

use crate::schema::caller_hash;
use crate::{Database, RunKey};

/// A [`JournalStore`] in a [`Database`]. Clones share it.
#[derive(Clone)]
pub struct SqlStore(Arc<dyn Worker>);

/// Has the database, and does the store's work on it.
pub trait Worker: Send + Sync {
    /// Runs the job, now or later, but after every job that came before it.
    fn submit(&self, job: Job);
}

/// Works on the caller's thread. It is for a host that has no other, as in WebAssembly.
impl Worker for Mutex<Database> {
    fn submit(&self, job: Job) {
        job.run(Ok(&mut self.lock().unwrap_or_else(PoisonError::into_inner)));
    }
}

/// One call of a method of the store.
pub struct Job {
    kind: Kind,
    work: Work,
}

type Work = Box<dyn FnOnce(Result<&mut Database, StoreError>) + Send>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Lookup,
    Change,
}

impl Job {
    /// Whether it looks for runs, so that any files of format 1 must be [taken in](Database::import) first.
    pub fn is_lookup(&self) -> bool {
        self.kind == Kind::Lookup
    }

    /// Does the work and answers the caller, or answers with the error that stands in the way.
    pub fn run(self, database: Result<&mut Database, StoreError>) {
        (self.work)(database);
    }
}

/// Gives up its run when it is dropped, behind every write that was queued before.
struct Claim {
    store: SqlStore,
    key: RunKey,
    number: u64,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let key = self.key.clone();
        let number = self.number;
        drop(self.store.submit(Kind::Change, move |database| {
            database.release(&key, number);
            Ok(())
        }));
    }
}

impl SqlStore {
    /// A store whose work `worker` does.
    pub fn new(worker: impl Worker + 'static) -> Self {
        Self(Arc::new(worker))
    }

    /// Completes once every job that came before is done.
    pub fn flush(&self) -> impl Future<Output = ()> + Send + use<> {
        self.submit(Kind::Change, |_| Ok(())).map(drop)
    }

    /// Queues `work` at once. It is done even if the future is dropped.
    fn submit<T: Send + 'static>(
        &self,
        kind: Kind,
        work: impl FnOnce(&mut Database) -> Result<T, StoreError> + Send + 'static,
    ) -> BoxFuture<'static, Result<T, StoreError>> {
        let (sender, answer) = oneshot::channel();
        let work: Work = Box::new(move |database| {
            let _ = sender.send(database.and_then(work));
        });
        self.0.submit(Job { kind, work });
        let stopped = |_| Err(StoreError::Failed("the store's worker has stopped".to_owned()));
        answer.map(move |answer| answer.unwrap_or_else(stopped)).boxed()
    }
}

#[async_trait]
impl JournalStore for SqlStore {
    async fn own(&self, caller: &str, run: &str) -> Result<Ownership, StoreError> {
        static CLAIMS: AtomicU64 = AtomicU64::new(0);
        let number = CLAIMS.fetch_add(1, Ordering::Relaxed);
        let key = RunKey::new(caller, run);
        // It is made first, so that the run is also given up if this future is dropped.
        let claim = Claim { store: self.clone(), key: key.clone(), number };
        self.submit(Kind::Lookup, move |database| database.own(key, number)).await?;
        Ok(Box::new(claim))
    }

    fn write(
        &self,
        caller: &str,
        run: &str,
        batch: Batch,
    ) -> BoxFuture<'static, Result<Vec<Mark>, StoreError>> {
        let key = RunKey::new(caller, run);
        self.submit(Kind::Change, move |database| database.write(&key, &batch))
    }

    async fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        let key = RunKey::new(caller, run);
        self.submit(Kind::Lookup, move |database| database.read(&key)).await
    }

    async fn runs(&self, caller: &str) -> Result<Vec<RunEntry>, StoreError> {
        let hash = caller_hash(caller);
        self.submit(Kind::Lookup, move |database| database.runs(&hash)).await
    }

    async fn marks(
        &self,
        caller: &str,
        since: u64,
        finished_since: Option<u64>,
    ) -> Result<Vec<Mark>, StoreError> {
        let hash = caller_hash(caller);
        self.submit(Kind::Lookup, move |database| database.marks(&hash, since, finished_since))
            .await
    }

    async fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        _bytes: usize,
    ) -> Result<(), StoreError> {
        let key = RunKey::new(caller, run);
        let value = value.clone();
        self.submit(Kind::Change, move |database| database.save_value(&key, &value)).await
    }

    async fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        let key = RunKey::new(caller, run);
        self.submit(Kind::Lookup, move |database| database.value(&key)).await
    }

    fn keeps_history(&self) -> bool {
        true
    }
}

impl std::fmt::Debug for SqlStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SqlStore").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Job").field("kind", &self.kind).finish_non_exhaustive()
    }
}
