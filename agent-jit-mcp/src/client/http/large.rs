//! Taking a large reply past the SDK, which would parse its event with several copies at once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde_json::json;
use sse_stream::Sse;

use crate::client::message::parse;

/// The replies whose stand-ins are on their way through the SDK. Clones share them.
#[derive(Clone, Default)]
pub(super) struct LargeReplies(Arc<Mutex<HashMap<RequestId, ServerJsonRpcMessage>>>);

impl LargeReplies {
    fn replies(&self) -> MutexGuard<'_, HashMap<RequestId, ServerJsonRpcMessage>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// If the event is a reply, keeps that and leaves an empty one in its place.
    pub(super) fn set_aside(&self, event: &mut Sse) {
        if let Some(data) = &mut event.data
            && let Ok(JsonRpcMessage::Response(reply)) = parse(data.as_bytes())
        {
            *data = json!({"jsonrpc": "2.0", "id": reply.id, "result": {}}).to_string();
            self.replies().insert(reply.id.clone(), JsonRpcMessage::Response(reply));
        }
    }
}

/// A transport that gives each reply which was set aside in place of its stand-in.
pub(super) struct WithLargeReplies<Inner> {
    pub(super) inner: Inner,
    pub(super) large_replies: LargeReplies,
}

impl<Inner: Transport<RoleClient>> Transport<RoleClient> for WithLargeReplies<Inner> {
    type Error = Inner::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        // The stand-in for a cancelled call's reply may never come.
        if let JsonRpcMessage::Notification(notice) = &message
            && let ClientNotification::CancelledNotification(notice) = &notice.notification
            && let Some(request) = &notice.params.request_id
        {
            self.large_replies.replies().remove(request);
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.inner.receive().await?;
        let JsonRpcMessage::Response(reply) = &message else { return Some(message) };
        let large = self.large_replies.replies().remove(&reply.id);
        Some(large.unwrap_or(message))
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.inner.close().await
    }
}
