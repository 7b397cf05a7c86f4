//! The two meta-tools as an MCP server.

mod confirm;
mod progress;

use std::hash::RandomState;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Combined, Executor, ToolContract};
use agent_jit_core::{
    DESCRIBE_TOOL, DescribeRequest, EXECUTE_TOOL, Engine, ExecuteRequest, RunOptions,
    describe_contract, execute_contract,
};
use confirm::Verdict;
use progress::Progress;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorData,
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::{Config, Confirm, McpHost, SecretsHidden};

/// An MCP server with the two meta-tools, in front of other MCP servers and any tools of your own.
/// Serve it with [`serve_stdio`](Self::serve_stdio), or on any transport of `rmcp`.
#[derive(Clone)]
pub struct JitServer {
    engine: Engine,
    servers: McpHost,
    host: Arc<dyn Executor>,
    caller: Arc<str>,
    confirm: Confirm,
    is_read_only: bool,
    /// Ties an answer from the client's user to the program that they were asked about.
    approvals: RandomState,
}

impl JitServer {
    /// A server over `servers`, which `config` started, and `own_tools`. Its runs belong to `caller`, so
    /// give each client a server with a name of its own.
    pub fn new(
        engine: Engine,
        config: &Config,
        servers: McpHost,
        own_tools: impl Executor + 'static,
        caller: &str,
    ) -> Self {
        let is_read_only = config.is_read_only()
            && own_tools
                .tools(&CallContext::new(caller))
                .iter()
                .all(|tool| tool.behavior.read_only);
        let host = Arc::new(Combined(
            SecretsHidden::new(own_tools, servers.secrets().clone()),
            servers.clone(),
        ));
        Self {
            engine,
            servers,
            host,
            caller: caller.into(),
            confirm: config.confirm(),
            is_read_only,
            approvals: RandomState::new(),
        }
    }

    /// Serves one client on standard input and output, until it closes them.
    ///
    /// # Errors
    /// The client did not open the session as the protocol asks.
    pub async fn serve_stdio(self) -> std::io::Result<()> {
        match rmcp::serve_server(self, rmcp::transport::io::stdio_pipes()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(std::io::Error::other),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(std::io::Error::other(error)),
        }
    }

    async fn describe(&self, request: DescribeRequest) -> Result<String, String> {
        match (&request.tool_names, &request.query) {
            (Some(names), None) if !names.is_empty() => {
                self.servers.ready_for(&names.join(" ")).await
            }
            _ => self.servers.ready().await,
        }
        self.engine.describe(&self.host, &CallContext::new(self.caller.clone()), &request).reply()
    }

    async fn execute(
        &self,
        request: ExecuteRequest,
        call: &CallToolRequestParams,
        client: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, String> {
        let (start, context) = (request.start()?, CallContext::new(self.caller.clone()));
        let program = self
            .servers
            .compile(&self.engine, &self.host, &context, &request.source)
            .await
            .map_err(|rejection| rejection.to_string())?;
        if program.has_effects()
            && let Verdict::Ask(question) = self.confirm(&program, &request, call, client).await?
        {
            return Ok(CallToolResponse::InputRequired(question));
        }
        let progress = Progress::default();
        let mut run = std::pin::pin!(self.engine.run(
            &self.host,
            &context,
            &program,
            RunOptions { start, observer: Some(&progress) }
        ));
        let outcome = tokio::select! {
            biased;
            () = client.ct.cancelled() => {
                // The run is still awaited, so that its journal says what became of its effects.
                context.cancellation().cancel();
                run.await
            }
            outcome = &mut run => outcome,
            never = progress.report_to(client) => match never {},
        };
        outcome.reply().map(|text| success(text).into())
    }
}

fn success(text: String) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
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
        let reply = match &*call.name {
            DESCRIBE_TOOL => {
                async { self.describe(arguments(&call)?).await.map(|text| success(text).into()) }
                    .await
            }
            EXECUTE_TOOL => async { self.execute(arguments(&call)?, &call, &client).await }.await,
            other => {
                return Err(ErrorData::invalid_params(
                    format!("there is no tool {other:?}; other tools are called from a program"),
                    None,
                ));
            }
        };
        Ok(reply.unwrap_or_else(|report| {
            CallToolResult::error(vec![ContentBlock::text(self.servers.secrets().redact(&report))])
                .into()
        }))
    }
}

impl std::fmt::Debug for JitServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("JitServer")
            .field("servers", &self.servers)
            .field("confirm", &self.confirm)
            .finish_non_exhaustive()
    }
}
