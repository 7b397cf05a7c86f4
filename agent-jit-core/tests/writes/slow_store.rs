//! A store whose answers take time, as those of one on disk do.

use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::async_trait;
use agent_jit_core::journal::{
    Batch, JournalStore, Mark, MemoryStore, Ownership, RunEntry, Snapshot, StoreError,
};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value as Json;

pub(crate) struct SlowStore {
    pub(crate) memory: MemoryStore,
    pub(crate) latency: Duration,
}

/// The work comes before the wait, so that it is done in the order of the calls.
async fn delayed<T>(latency: Duration, work: impl Future<Output = T>) -> T {
    let result = work.await;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    result
}

#[async_trait]
impl JournalStore for SlowStore {
    async fn own(&self, caller: &str, run: &str) -> Result<Ownership, StoreError> {
        delayed(self.latency, self.memory.own(caller, run)).await
    }

    fn write(
        &self,
        caller: &str,
        run: &str,
        batch: Batch,
    ) -> BoxFuture<'static, Result<Vec<Mark>, StoreError>> {
        delayed(self.latency, self.memory.write(caller, run, batch)).boxed()
    }

    async fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        delayed(self.latency, self.memory.read(caller, run)).await
    }

    async fn runs(&self, caller: &str) -> Result<Vec<RunEntry>, StoreError> {
        delayed(self.latency, self.memory.runs(caller)).await
    }

    async fn marks(
        &self,
        caller: &str,
        since: u64,
        finished_since: Option<u64>,
    ) -> Result<Vec<Mark>, StoreError> {
        delayed(self.latency, self.memory.marks(caller, since, finished_since)).await
    }

    async fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError> {
        delayed(self.latency, self.memory.save_value(caller, run, value, bytes)).await
    }

    async fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        delayed(self.latency, self.memory.value(caller, run)).await
    }
}
