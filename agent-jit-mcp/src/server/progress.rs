//! Progress notifications for a client that asked for them.

use std::convert::Infallible;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::Notify;

const LEAST_INTERVAL: Duration = Duration::from_millis(100);
/// Clients reset their timeouts on progress, so a long call or an open question must not be silent.
const HEARTBEAT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Progress {
    started: AtomicU32,
    ended: AtomicU32,
    changed: Notify,
}

impl Progress {
    pub(super) fn call_started(&self) {
        self.started.fetch_add(1, Ordering::Relaxed);
        self.changed.notify_one();
    }

    pub(super) fn call_ended(&self) {
        self.ended.fetch_add(1, Ordering::Relaxed);
        self.changed.notify_one();
    }

    /// Reports until it is dropped.
    pub(super) async fn report_to(&self, client: &RequestContext<RoleServer>) -> Infallible {
        let Some(token) = client.meta.get_progress_token() else {
            return std::future::pending().await;
        };
        let mut last = -1.0_f64;
        loop {
            let _ = tokio::time::timeout(HEARTBEAT, self.changed.notified()).await;
            let (started, ended) =
                (self.started.load(Ordering::Relaxed), self.ended.load(Ordering::Relaxed));
            // The protocol wants a higher number each time, even when no call has ended.
            last = f64::from(ended).max(last + 0.001);
            let message =
                format!("{ended} calls ended, {} in flight", started.saturating_sub(ended));
            // A client that has gone needs no progress.
            let _ = client
                .peer
                .notify_progress(
                    ProgressNotificationParam::new(token.clone(), last).with_message(message),
                )
                .await;
            tokio::time::sleep(LEAST_INTERVAL).await;
        }
    }
}
