//! One client's session: which replies got out, and how its runs end when it does.

use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::Cancellation;
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::sync::{RwLock, oneshot};

use super::receipts::Receipts;

/// How long calls in flight may go on once the client has closed its input. The official clients send
/// `SIGTERM` after two seconds.
const CLOSING_TIME: Duration = Duration::from_millis(1500);

pub(super) struct Session {
    pub(super) receipts: Receipts,
    /// Fires when the client's input ends.
    pub(super) closed: Cancellation,
    /// The host's signal to stop at once.
    stop: Cancellation,
    /// Each run in progress holds this for reading.
    pub(super) runs: RwLock<()>,
}

impl Session {
    pub(super) fn new(receipts: Receipts, stop: Cancellation) -> Self {
        Self { receipts, closed: Cancellation::default(), stop, runs: RwLock::default() }
    }

    /// Completes when the runs in progress must be cancelled.
    pub(super) async fn over(&self) {
        self.closed.cancelled().await;
        let _ = tokio::time::timeout(CLOSING_TIME, self.stop.cancelled()).await;
    }

    /// Completes once every run has ended and the store knows how.
    pub(super) async fn wind_up(&self) {
        self.closed.cancel();
        drop(self.runs.write().await);
        self.receipts.recorded().await;
    }
}

/// A transport that tells a [`Session`] what passes through it.
pub(super) struct Watched<Inner> {
    pub(super) inner: Inner,
    pub(super) session: Arc<Session>,
}

impl<Inner: Transport<RoleServer>> Transport<RoleServer> for Watched<Inner> {
    type Error = Inner::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let (report, is_written) = oneshot::channel();
        // A client that has closed its input may read no more, although a write to it succeeds.
        if let JsonRpcMessage::Response(response) = &message
            && !self.session.closed.is_cancelled()
        {
            self.session.receipts.sending(&response.id, async { is_written.await == Ok(true) });
        }
        let sending = self.inner.send(message);
        async move {
            let sent = sending.await;
            let _ = report.send(sent.is_ok());
            sent
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = tokio::select! {
            biased;
            () = self.session.stop.cancelled() => None,
            message = self.inner.receive() => message,
        };
        match &message {
            None => self.session.closed.cancel(),
            // The handler hears of it only on another task, which a request that follows may overtake.
            Some(JsonRpcMessage::Notification(notice)) => {
                if let ClientNotification::CancelledNotification(notice) = &notice.notification
                    && let Some(request) = &notice.params.request_id
                {
                    self.session.receipts.cancelled(request);
                }
            }
            Some(_) => {}
        }
        message
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.inner.close().await
    }
}
