//! One server as the host sees it: its tools, its troubles, and calls to it.

use std::sync::Arc;

use agent_jit_adapter::{ToolContract, ToolError, ToolResult, canonical_name};
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResponse, JsonObject};
use tokio::sync::watch;

use super::keeper::{GRACE, Keeper, State, causes};
use super::listing::Tools;
use super::stdio::{Remarks, UNREADABLE_REPLY};
use crate::Secrets;
use crate::config::{Launch, Settings};

pub(super) struct Server {
    /// The server's name and a dot.
    pub(super) prefix: String,
    pub(super) canonical_prefix: String,
    /// "the MCP server `name`", for messages.
    title: String,
    state: watch::Receiver<State>,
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
        let (report, state) = watch::channel(State { changes_announced: 1, ..State::default() });
        let (stop, stopped) = watch::channel(false);
        let (prefix, remarks) = (format!("{name}."), Remarks::default());
        tokio::spawn(Keeper::new(prefix.clone(), settings, report, remarks.clone()).keep(launch, stopped));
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
        // An error means that the keeper has ended, which is as ready as it will get.
        let _ = self
            .state
            .clone()
            .wait_for(|state| state.failure.is_some() || state.changes_listed >= announced)
            .await;
    }

    pub(super) fn with_tools<T>(&self, read: impl FnOnce(&Tools) -> T) -> T {
        read(&self.state.borrow().tools)
    }

    fn about(&self, rest: &str) -> String {
        self.secrets.redact(&format!("{} {rest}", self.title))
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
        let noise = self.remarks.noise().filter(|_| state.failure.is_none());
        state.failure.iter().chain(&state.warnings).chain(&noise).map(|rest| self.about(rest)).collect()
    }

    pub(super) async fn call(&self, tool: &ToolContract, arguments: JsonObject) -> ToolResult {
        let peer = self.state.borrow().peer.clone().filter(|peer| !peer.is_transport_closed());
        let Some(peer) = peer else { return Err(ToolError::failed(self.last_words().await)) };
        let name = tool.name.strip_prefix(&self.prefix).unwrap_or(&tool.name).to_owned();
        // The SDK tells the server if this future is dropped.
        match peer.call_tool_once(CallToolRequestParams::new(name).with_arguments(arguments)).await {
            Ok(CallToolResponse::Complete(result)) => super::results::read(result, tool),
            Ok(CallToolResponse::InputRequired(_)) => {
                Err(ToolError::failed(self.about("asked for input, which a program cannot give")))
            }
            Ok(_) => {
                Err(ToolError::interrupted(self.about("answered with a task, which a program cannot follow")))
            }
            Err(ServiceError::McpError(error)) if error.code == UNREADABLE_REPLY => {
                Err(ToolError::interrupted(self.about(&error.message)))
            }
            Err(ServiceError::McpError(error)) => {
                Err(ToolError::failed(self.about(&format!("answered: {}", error.message))))
            }
            Err(ServiceError::TransportClosed) => Err(ToolError::interrupted(self.last_words().await)),
            Err(error) => {
                Err(ToolError::interrupted(self.about(&format!("gave no usable answer: {}", causes(&error)))))
            }
        }
    }

    /// Why a server whose connection has closed is gone, once the keeper has found out.
    async fn last_words(&self) -> String {
        let _ = tokio::time::timeout(4 * GRACE, self.state.clone().wait_for(|state| state.failure.is_some()))
            .await;
        self.about(self.state.borrow().failure.as_deref().unwrap_or("closed its connection"))
    }

    pub(super) async fn shut_down(&self) {
        self.stop.send_replace(true);
        self.stop.closed().await;
    }
}
