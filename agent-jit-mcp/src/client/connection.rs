//! One server as the host sees it: its tools, its troubles, and calls to it.

use std::sync::Arc;
use std::time::Instant;

use agent_jit_adapter::{
    CallOrigin, ToolContract, ToolError, ToolErrorKind, ToolResult, canonical_name,
};
use rmcp::model::{CallToolRequestParams, CallToolResponse, JsonObject, RequestMetaObject};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::watch;

use super::failures::kind_of_error;
use super::keeper::{GRACE, Keeper, State, causes};
use super::listing::{Source, Tools};
use super::stdio::{Remarks, UNREADABLE_REPLY};
use crate::Secrets;
use crate::config::{Launch, Settings};

/// Keys in the `_meta` of a call.
const RUN: &str = "agent-jit/run";
const IDEMPOTENCY_KEY: &str = "agent-jit/idempotencyKey";

pub(super) struct Server {
    /// The server's name and a dot.
    pub(super) prefix: String,
    pub(super) canonical_prefix: String,
    /// "the MCP server `name`", for messages.
    title: String,
    state: watch::Sender<State>,
    /// Dropping it also stops the server.
    stop: watch::Sender<bool>,
    remarks: Remarks,
    secrets: Secrets,
}

impl Server {
    pub(super) fn start(
        name: &str,
        launch: Result<Launch, String>,
        settings: Arc<Settings>,
        secrets: Secrets,
    ) -> Self {
        let state = watch::Sender::new(State { changes_announced: 1, ..State::default() });
        let (stop, stopped) = watch::channel(false);
        let (prefix, remarks) = (format!("{name}."), Remarks::default());
        let source = Source { prefix: prefix.clone(), settings, secrets: secrets.clone() };
        tokio::spawn(Keeper::new(source, state.clone(), remarks.clone()).keep(launch, stopped));
        Self {
            canonical_prefix: canonical_name(&prefix),
            prefix,
            title: format!("the MCP server `{name}`"),
            state,
            stop,
            remarks,
            secrets,
        }
    }

    pub(super) async fn ready(&self) {
        let announced = self.state.borrow().changes_announced;
        self.wait_for(|state| state.failure.is_some() || state.changes_listed >= announced).await;
    }

    /// The same, after starting the server again if it has failed.
    pub(super) async fn ready_or_restarted(&self) {
        let (peer, failures) = self.connection();
        if peer.is_some_and(|peer| peer.is_transport_closed()) {
            self.last_words(failures).await;
        }
        self.restart();
        self.ready().await;
    }

    async fn wait_for(&self, condition: impl FnMut(&State) -> bool) {
        // This cannot fail while we hold a sender.
        let _ = self.state.subscribe().wait_for(condition).await;
    }

    /// The connection, and how many failures came before it.
    fn connection(&self) -> (Option<Peer<RoleClient>>, u64) {
        let state = self.state.borrow();
        (state.peer.clone(), state.failures)
    }

    fn restart(&self) {
        self.state.send_if_modified(|state| {
            let is_due = state.restart_from.take_if(|from| *from <= Instant::now()).is_some();
            if is_due {
                (state.failure, state.changes_announced) = (None, state.changes_announced + 1);
            }
            is_due
        });
    }

    pub(super) fn with_tools<T>(&self, read: impl FnOnce(&Tools) -> T) -> T {
        read(&self.state.borrow().tools)
    }

    /// A sentence about the server or the way to it. Such troubles quote the config, so no value of it is shown.
    fn about(&self, rest: &str) -> String {
        self.secrets.redact_with_settings(&format!("{} {rest}", self.title))
    }

    pub(super) fn outage(&self) -> Option<String> {
        let state = self.state.borrow();
        state
            .failure
            .as_deref()
            .or(state.peer.is_none().then_some("is still starting"))
            .map(|rest| self.about(rest))
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let state = self.state.borrow();
        if let Some(failure) = &state.failure {
            return vec![self.about(failure)];
        }
        let restart =
            state.last_failure.as_ref().map(|failure| format!("{failure}; it was started again"));
        let troubles = [restart, state.listing_fault.clone(), self.remarks.noise()];
        troubles.iter().flatten().map(|rest| self.about(rest)).collect()
    }

    /// A call is sent at most once. One that finds the server dead fails, so that no program goes on unaware
    /// that the server has lost its state, and the next call gets a new one.
    pub(super) async fn call(
        &self,
        tool: &Arc<ToolContract>,
        arguments: JsonObject,
        origin: Option<&CallOrigin>,
    ) -> ToolResult {
        self.wait_for(|state| state.peer.is_some() || state.failure.is_some()).await;
        let (peer, failures) = self.connection();
        let Some(peer) = peer.filter(|peer| !peer.is_transport_closed()) else {
            return Err(ToolError::failed(self.last_words(failures).await));
        };
        if self.with_tools(|tools| tools.by_name.get(&tool.name) != Some(tool)) {
            return Err(ToolError::failed(self.about("has changed or removed this tool")));
        }
        let name = tool.name.strip_prefix(&self.prefix).unwrap_or(&tool.name).to_owned();
        let mut request = CallToolRequestParams::new(name).with_arguments(arguments);
        request.meta = origin.map(meta);
        // The SDK tells the server if this future is dropped.
        match peer.call_tool_once(request).await {
            Ok(CallToolResponse::Complete(result)) => super::results::read(result, tool),
            Ok(CallToolResponse::InputRequired(_)) => {
                Err(ToolError::failed(self.about("asked for input, which a program cannot give")))
            }
            Ok(_) => Err(ToolError::interrupted(
                self.about("answered with a task, which a program cannot follow"),
            )),
            Err(ServiceError::McpError(error)) if error.code == UNREADABLE_REPLY => {
                Err(ToolError::interrupted(self.about(&error.message)))
            }
            Err(ServiceError::McpError(error)) => {
                let kind = if tool.behavior.read_only {
                    ToolErrorKind::Failed
                } else {
                    kind_of_error(&error)
                };
                Err(ToolError::new(kind, format!("{} answered: {}", self.title, error.message)))
            }
            #[cfg(feature = "http")]
            Err(ServiceError::TransportSend(error)) if super::http::was_turned_away(&error) => {
                Err(ToolError::failed(
                    self.about(&format!("did not take the call: {}", causes(&error))),
                ))
            }
            Err(ServiceError::TransportClosed) => {
                Err(ToolError::interrupted(self.last_words(failures).await))
            }
            Err(error) => Err(ToolError::interrupted(
                self.about(&format!("gave no usable answer: {}", causes(&error))),
            )),
        }
    }

    /// Why the connection that came after `failures` others is gone, once the keeper has found out.
    /// With that told, the server is started again.
    async fn last_words(&self, failures: u64) -> String {
        let is_known = self.wait_for(|state| state.failures > failures || state.failure.is_some());
        let failure = tokio::time::timeout(4 * GRACE, is_known).await.ok();
        let failure = failure.and_then(|()| self.state.borrow().last_failure.clone());
        self.restart();
        self.about(failure.as_deref().unwrap_or("closed its connection"))
    }

    pub(super) async fn shut_down(&self) {
        self.stop.send_replace(true);
        self.stop.closed().await;
    }
}

fn meta(origin: &CallOrigin) -> RequestMetaObject {
    let mut meta = RequestMetaObject::new();
    meta.insert(RUN.to_owned(), origin.run.as_ref().into());
    if let Some(key) = &origin.idempotency_key {
        meta.insert(IDEMPOTENCY_KEY.to_owned(), key.as_ref().into());
    }
    meta
}
