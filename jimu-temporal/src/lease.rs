//! Heartbeats that wait for their answers.
//!
//! The SDK's own do not tell whether they arrived. A worker that was cut off would let its agent work on,
//! beside the one that a resume starts elsewhere. So a job is given up just before the server would count it lost.

use std::time::Duration;

use jimu_core::Ending;
use temporalio_client::errors::AsyncActivityError;
use temporalio_client::{ActivityIdentifier, AsyncActivityHandle, RpcOptions};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::time::{Instant, sleep, timeout_at};

use crate::client::Client;

/// A pause reaches an agent with the answer to a heartbeat.
const LONGEST_BEAT: Duration = Duration::from_secs(2);

/// What an activity returns when it must stop.
type Stop = Result<Ending, ActivityError>;

/// The time for which the server is known to count on an activity.
pub(crate) struct Lease<'a> {
    context: &'a ActivityContext,
    handle: AsyncActivityHandle<temporalio_client::Client>,
    term: Duration,
    end: Instant,
}

impl<'a> Lease<'a> {
    pub(crate) fn new(client: &Client, context: &'a ActivityContext) -> Self {
        let token = ActivityIdentifier::from_task_token(context.info().task_token.clone().into());
        let term = context.info().heartbeat_timeout.unwrap_or_default().mul_f32(0.9);
        Self {
            context,
            handle: client.temporal.get_async_activity_handle(token),
            term,
            end: Instant::now() + term,
        }
    }

    /// Renews it until the activity must stop.
    pub(crate) async fn keep(&mut self) -> Stop {
        loop {
            if let Err(stop) = self.renew().await {
                return stop;
            }
            self.rest().await;
        }
    }

    /// Gets one heartbeat through.
    pub(crate) async fn renew(&mut self) -> Result<(), Stop> {
        while Instant::now() < self.end {
            // This one keeps the SDK's local timer from firing.
            let _ = self.context.record_heartbeat(()).await;
            let sent = Instant::now();
            match timeout_at(self.end, self.handle.heartbeat(None::<()>, RpcOptions::default()))
                .await
            {
                Ok(Ok(answer)) if answer.cancel_requested => {
                    return Err(Err(ActivityError::cancelled()));
                }
                Ok(Ok(answer)) if answer.activity_paused || answer.activity_reset => {
                    return Err(Ok(Ending::Interrupted(
                        "An operator paused or reset its activity.".to_owned(),
                    )));
                }
                Ok(Ok(_)) => {
                    self.end = sent + self.term;
                    return Ok(());
                }
                Ok(Err(AsyncActivityError::NotFound(_))) | Err(_) => break,
                Ok(Err(_)) => self.rest().await,
            }
        }
        Err(Ok(Ending::Lost("Its worker lost touch with the server, and stopped it.".to_owned())))
    }

    async fn rest(&self) {
        sleep(
            LONGEST_BEAT.min(self.term / 9).min(self.end.saturating_duration_since(Instant::now())),
        )
        .await;
    }
}
