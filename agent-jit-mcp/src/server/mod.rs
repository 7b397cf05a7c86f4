//! The two meta-tools as an MCP server.

mod approver;
mod execute;
mod progress;
mod receipts;
mod reply;
mod round_trip;
mod session;

use std::io;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Cancellation, Combined, Executor, ToolContract};
use agent_jit_core::{
    DESCRIBE_TOOL, DescribeRequest, EXECUTE_TOOL, Engine, describe_contract, execute_contract,
};
use receipts::Receipts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelledNotificationParam,
    ContentBlock, ErrorData, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::transport::IntoTransport;
use rmcp::{RoleServer, ServerHandler};
pub use round_trip::SigningKey;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use session::{Session, Watched};

use crate::{Config, McpHost, SecretsHidden};

/// Gives the shell command for a verb and a run's id.
type CommandLine = Arc<dyn Fn(&str, &str) -> String + Send + Sync>;

/// An MCP server with the two meta-tools, in front of other MCP servers and any tools of your own.
///
/// Serve it with [`serve_stdio`](Self::serve_stdio) or [`serve_until`](Self::serve_until). It is also a plain
/// `rmcp` handler, which sees cancelled requests but cannot tell whether a reply was written.
#[derive(Clone)]
pub struct JitServer {
    engine: Engine,
    config: Arc<Config>,
    servers: McpHost,
    host: Arc<dyn Executor>,
    caller: Arc<str>,
    is_read_only: bool,
    /// With no key, which takes a system with no random bytes, a run that needs a round trip is left waiting.
    key: Option<SigningKey>,
    command_line: Option<CommandLine>,
    session: Arc<Session>,
}

impl JitServer {
    /// A server over `servers`, which `config` started, and `own_tools`. Its runs belong to `caller`, so
    /// give each client a server with a name of its own. The client's user is the engine's approver.
    pub fn new(
        engine: Engine,
        config: &Config,
        servers: McpHost,
        own_tools: impl Executor + 'static,
        caller: &str,
    ) -> Self {
        let context = CallContext::new(caller);
        let is_read_only = config.is_read_only()
            && own_tools.tools(&context).iter().all(|tool| tool.behavior.read_only);
        let host = Arc::new(Combined(
            SecretsHidden::new(own_tools, servers.secrets().clone()),
            servers.clone(),
        ));
        let session = Session::new(Receipts::new(engine.clone(), context), Cancellation::default());
        Self {
            engine,
            config: Arc::new(config.clone()),
            servers,
            host,
            caller: caller.into(),
            is_read_only,
            key: SigningKey::random().ok(),
            command_line: None,
            session: Arc::new(session),
        }
    }

    /// Uses a key that you keep, so that a question asked before a restart can be answered after it.
    #[must_use]
    pub fn with_signing_key(self, key: SigningKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Says how a person deals with a waiting run outside the client. `command` is given `show` or
    /// `approve` and the run's id, and gives a shell command.
    #[must_use]
    pub fn with_command_line(
        self,
        command: impl Fn(&str, &str) -> String + Send + Sync + 'static,
    ) -> Self {
        Self { command_line: Some(Arc::new(command)), ..self }
    }

    /// Serves one client on standard input and output, until it closes them.
    ///
    /// # Errors
    /// The client did not open the session as the protocol asks.
    pub async fn serve_stdio(self) -> io::Result<()> {
        self.serve_stdio_until(Cancellation::default()).await
    }

    /// Does as [`serve_until`](Self::serve_until), on standard input and output.
    ///
    /// # Errors
    /// The client did not open the session as the protocol asks.
    pub async fn serve_stdio_until(self, stop: Cancellation) -> io::Result<()> {
        self.serve_until(rmcp::transport::io::stdio_pipes(), stop).await
    }

    /// Serves one client until it closes the transport or `stop` fires. The runs in progress are then
    /// stopped and recorded. A run whose reply was not written stays guarded.
    ///
    /// # Errors
    /// The client did not open the session as the protocol asks.
    pub async fn serve_until<Error: std::error::Error + Send + Sync + 'static, Adapter>(
        self,
        transport: impl IntoTransport<RoleServer, Error, Adapter>,
        stop: Cancellation,
    ) -> io::Result<()> {
        let engine = self.engine.clone().with_receipts();
        let receipts = Receipts::new(engine.clone(), CallContext::new(self.caller.clone()));
        let session = Arc::new(Session::new(receipts, stop));
        let transport = Watched { inner: transport.into_transport(), session: session.clone() };
        let server = Self { engine, session: session.clone(), ..self };
        let served = match rmcp::serve_server(server, transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        };
        session.wind_up().await;
        served
    }

    async fn describe(&self, call: &CallToolRequestParams) -> Result<String, String> {
        let request: DescribeRequest = arguments(call)?;
        let context = CallContext::new(self.caller.clone());
        let named = match (&request.tool_names, &request.query) {
            (Some(names), None) if !names.is_empty() => Some(names.join(" ")),
            _ => None,
        };
        tokio::select! {
            () = self.host.ready_for(&context, named.as_deref()) => {}
            () = self.session.over() => {}
        }
        self.engine.describe(&self.host, &context, &request).reply()
    }
}

fn arguments<Request: DeserializeOwned>(call: &CallToolRequestParams) -> Result<Request, String> {
    serde_json::from_value(Json::Object(call.arguments.clone().unwrap_or_default()))
        .map_err(|error| format!("invalid arguments: {error}"))
}

fn listed(contract: ToolContract, annotations: ToolAnnotations) -> Tool {
    let schema = if let Json::Object(schema) = contract.input_schema {
        schema
    } else {
        serde_json::Map::new()
    };
    Tool::new(contract.name, contract.description, schema).with_annotations(annotations)
}

impl ServerHandler for JitServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("agent-jit", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // A program can do whatever the tools behind it can, and those may change.
        let execute = ToolAnnotations::with_title("Run a program of tool calls")
            .read_only(self.is_read_only)
            .destructive(!self.is_read_only)
            .idempotent(self.is_read_only)
            .open_world(true);
        let describe =
            ToolAnnotations::with_title("Describe tools").read_only(true).open_world(false);
        Ok(ListToolsResult::with_all_items(vec![
            listed(describe_contract(), describe),
            listed(execute_contract(), execute),
        ]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        client: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let secrets = self.servers.secrets();
        match &*call.name {
            DESCRIBE_TOOL => Ok(match self.describe(&call).await {
                Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
                Err(text) => {
                    CallToolResult::error(vec![ContentBlock::text(secrets.redact(&text))]).into()
                }
            }),
            EXECUTE_TOOL => {
                let answered = self.execute(&call, &client).await;
                Ok(answered.unwrap_or_else(|refusal| reply::of_refusal(&refusal, secrets).into()))
            }
            other => Err(ErrorData::invalid_params(
                format!("there is no tool {other:?}; other tools are called from a program"),
                None,
            )),
        }
    }

    async fn on_cancelled(
        &self,
        notice: CancelledNotificationParam,
        _: NotificationContext<RoleServer>,
    ) {
        if let Some(request) = &notice.request_id {
            self.session.receipts.cancelled(request);
        }
    }
}

impl std::fmt::Debug for JitServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("JitServer").field("servers", &self.servers).finish_non_exhaustive()
    }
}
