//! Telling the engine which replies reached the client, so that the writes of any other run stay guarded.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use agent_jit_adapter::CallContext;
use agent_jit_core::Engine;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use rmcp::model::RequestId;

/// How many replies are remembered for a cancellation that crosses one on its way.
const REPLIES_REMEMBERED: usize = 1024;

pub(super) struct Receipts {
    engine: Engine,
    context: CallContext,
    state: Mutex<State>,
}

struct State {
    /// The latest requests whose runs succeeded and made effects, each with its run.
    replies: VecDeque<(RequestId, String)>,
    /// The latest change to the store. Each waits for the one before it.
    last_change: Shared<BoxFuture<'static, ()>>,
}

impl Receipts {
    pub(super) fn new(engine: Engine, context: CallContext) -> Self {
        let state = State { replies: VecDeque::new(), last_change: async {}.boxed().shared() };
        Self { engine, context, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that the reply to `request` will tell of the effects of `run`.
    pub(super) fn expect(&self, request: RequestId, run: String) {
        let replies = &mut self.state().replies;
        if replies.len() == REPLIES_REMEMBERED {
            replies.pop_front();
        }
        replies.push_back((request, run));
    }

    /// Forgets the reply to `request`, and gives its run.
    pub(super) fn forget(&self, request: &RequestId) -> Option<String> {
        let replies = &mut self.state().replies;
        let index = replies.iter().position(|(id, _)| id == request)?;
        replies.remove(index).map(|(_, run)| run)
    }

    /// The reply to `request` is on its way, and `is_written` will tell whether it got out.
    pub(super) fn sending(
        &self,
        request: &RequestId,
        is_written: impl Future<Output = bool> + Send + 'static,
    ) {
        let reply = self.state().replies.iter().find(|(id, _)| id == request).cloned();
        if let Some((_, run)) = reply {
            self.record(run, is_written);
        }
    }

    /// A client ignores the reply to a request that it has cancelled, even one that was sent already.
    pub(super) fn cancelled(&self, request: &RequestId) {
        if let Some(run) = self.forget(request) {
            self.record(run, async { false });
        }
    }

    /// Completes once the store knows all that has been said so far.
    pub(super) async fn recorded(&self) {
        let last_change = self.state().last_change.clone();
        last_change.await;
    }

    fn record(&self, run: String, is_delivered: impl Future<Output = bool> + Send + 'static) {
        let (engine, context) = (self.engine.clone(), self.context.clone());
        let mut state = self.state();
        let earlier = state.last_change.clone();
        let change = async move {
            earlier.await;
            // The reply is gone, so there is nobody to tell of a failure.
            let _ = engine.set_delivered(&context, &run, is_delivered.await).await;
        };
        state.last_change = change.boxed().shared();
        tokio::spawn(state.last_change.clone());
    }
}
