//! The protocol between the bridge and the shim. `shim/protocol.d.ts` has the same types for JavaScript.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agent_jit_adapter::{CallContext, Clock};
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// DSH's side. No method may call back into the bridge before it returns.
pub trait Shim: Send + Sync {
    /// Answers a request at once, with `{"Ok": value}` or `{"Err": {"message", "code"?}}`.
    fn request(&self, json: &str) -> String;

    /// Milliseconds since the Unix epoch.
    fn unix_ms(&self) -> f64;

    /// Milliseconds since any fixed moment, without those that the call with this number has waited for a person.
    fn elapsed_ms(&self, call: u32) -> f64;
}

/// The shim's number for a call from DSH, by which it finds the calling agent.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct CallNumber(pub(crate) u32);

impl CallNumber {
    pub(crate) fn of(context: &CallContext) -> Self {
        context.host_data().copied().unwrap_or_default()
    }
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Request<'r> {
    Names { call: CallNumber },
    Definition { call: CallNumber, name: &'r str, known: Option<u64> },
    IsParallel { call: CallNumber, name: &'r str, arguments: &'r Json },
    Start { job: u32, work: Work<'r> },
    Abort { job: u32 },
    Reply { call: CallNumber, result: Result<&'r Json, &'r str> },
    WatchDelivery { call: CallNumber, run: &'r str },
    Directory,
    Open { file: &'r str },
    Query { database: u32, sql: &'r str, parameters: &'r [&'r str] },
    Close { database: u32 },
}

/// What takes time. The shim answers it later, through [`Port::settle`].
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Work<'r> {
    Sleep { ms: f64 },
    Tool { call: CallNumber, name: &'r str, arguments: &'r Json, is_effect: bool },
    Question { call: CallNumber, question: Json },
    SubAgent { call: CallNumber, options: Json },
}

/// Something that DSH or Node refused or threw.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Fault {
    pub(crate) message: String,
    /// DSH's name for it, or SQLite's number.
    pub(crate) code: Json,
    /// For a tool call, how far it got.
    pub(crate) reached: Option<Reached>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reached {
    /// The hooks, guards and approvals before the tool.
    Gate,
    /// The tool, which failed.
    Tool,
    /// The hooks after a tool that succeeded.
    Review,
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self { message: format!("DSH's answer cannot be read: {error}"), ..Self::default() }
    }
}

/// The bridge's end of the protocol. Clones share the jobs under way.
#[derive(Clone)]
pub struct Port(Arc<Shared>);

struct Shared {
    shim: Arc<dyn Shim>,
    last_job: AtomicU32,
    /// The call that is being worked on, whose time the clock tells.
    current_call: AtomicU32,
    waiting: Mutex<HashMap<u32, oneshot::Sender<String>>>,
}

/// Aborts its job, unless that has been settled.
struct JobGuard(Port, u32);

impl Drop for JobGuard {
    fn drop(&mut self) {
        let is_under_way = self.0.waiting().remove(&self.1).is_some();
        if is_under_way {
            self.0.tell(&Request::Abort { job: self.1 });
        }
    }
}

impl Port {
    /// A port to `shim`.
    pub fn new(shim: Arc<dyn Shim>) -> Self {
        Self(Arc::new(Shared {
            shim,
            last_job: AtomicU32::new(0),
            current_call: AtomicU32::new(0),
            waiting: Mutex::default(),
        }))
    }

    /// Takes a job's result, in the same form as an answer to a request. One for an aborted job is dropped.
    pub fn settle(&self, job: u32, result: String) {
        let waiter = self.waiting().remove(&job);
        waiter.map(|waiter| waiter.send(result));
    }

    /// Does `work` on the clock of `call`.
    pub(crate) async fn timed_as<T>(self, call: CallNumber, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        std::future::poll_fn(|context| {
            self.0.current_call.store(call.0, Ordering::Relaxed);
            work.as_mut().poll(context)
        })
        .await
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<u32, oneshot::Sender<String>>> {
        self.0.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn ask<T: DeserializeOwned>(&self, request: &Request<'_>) -> Result<T, Fault> {
        serde_json::from_str(&self.0.shim.request(&serde_json::to_string(request)?))?
    }

    pub(crate) fn tell(&self, request: &Request<'_>) {
        let _ = self.ask::<()>(request);
    }

    /// Starts `work` now. Dropping the future aborts it.
    pub(crate) fn start<T: DeserializeOwned>(
        &self,
        work: Work<'_>,
    ) -> impl Future<Output = Result<T, Fault>> + Send + use<T> {
        let (job, (sender, result)) =
            (self.0.last_job.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.waiting().insert(job, sender);
        let (guard, started) =
            (JobGuard(self.clone(), job), self.ask::<()>(&Request::Start { job, work }));
        async move {
            let _guard = guard;
            started?;
            serde_json::from_str(&result.await.unwrap_or_default())?
        }
    }
}

fn duration(ms: f64) -> Duration {
    Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default()
}

impl Clock for Port {
    fn unix_time(&self) -> Duration {
        duration(self.0.shim.unix_ms())
    }

    fn elapsed(&self) -> Duration {
        duration(self.0.shim.elapsed_ms(self.0.current_call.load(Ordering::Relaxed)))
    }

    fn sleep(&self, duration: Duration) -> BoxFuture<'static, ()> {
        // Node fires a timer at once if it is longer than this.
        let ms = (duration.as_secs_f64() * 1000.0).ceil().min(f64::from(i32::MAX));
        self.start::<()>(Work::Sleep { ms }).map(drop).boxed()
    }
}

impl std::fmt::Debug for Port {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Port").finish_non_exhaustive()
    }
}
