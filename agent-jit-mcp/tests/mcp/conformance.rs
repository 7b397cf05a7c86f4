//! The adapter's conformance suite, over each transport and both generations of the protocol.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::conformance::{self, Fixture};
use agent_jit_adapter::{CallContext, Executor, Tool, async_trait};
use agent_jit_mcp::McpHost;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ErrorData, ListToolsResult,
    ProtocolVersion, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::transport::streamable_http_server::StreamableHttpService;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::{RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::started;

/// Serves whatever tools it is given, one to a page.
#[derive(Clone)]
struct Relay {
    tools: watch::Sender<BTreeMap<String, Tool>>,
    listings: watch::Sender<usize>,
    version: ProtocolVersion,
}

impl Relay {
    fn new(version: ProtocolVersion) -> Self {
        let filler = Tool::typed("filler", "", |_, _: BTreeMap<String, String>| async {
            Ok(BTreeMap::<String, String>::new())
        });
        Self {
            tools: watch::Sender::new([("filler".into(), filler)].into()),
            listings: watch::Sender::new(0),
            version,
        }
    }

    /// Changes, the first being at once, so that none made before the client listened is missed.
    fn changes(&self) -> watch::Receiver<BTreeMap<String, Tool>> {
        let mut changes = self.tools.subscribe();
        changes.mark_changed();
        changes
    }
}

impl ServerHandler for Relay {
    fn get_info(&self) -> model::ServerConfig {
        model::ServerConfig::new(
            model::ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build(),
        )
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        vec![self.version.clone()].into()
    }

    async fn on_initialized(&self, client: NotificationContext<RoleServer>) {
        let mut changes = self.changes();
        tokio::spawn(async move {
            while changes.changed().await.is_ok()
                && client.peer.notify_tool_list_changed().await.is_ok()
            {}
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, client: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.changes();
        while changes.changed().await.is_ok()
            && client.sink().notify_tool_list_changed().await.is_ok()
        {}
        Ok(())
    }

    async fn list_tools(
        &self,
        page: Option<model::PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let index = page.and_then(|page| page.cursor).map_or(0, |cursor| cursor.parse().unwrap());
        let listed = self.tools.borrow().values().nth(index).map(|tool| {
            let tool = tool.contract();
            json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema, "outputSchema": tool.output_schema, "annotations": {"readOnlyHint": tool.behavior.read_only}})
        });
        self.listings.send_modify(|count| *count += usize::from(index == 0));
        Ok(serde_json::from_value(json!({"nextCursor": listed.as_ref().map(|_| (index + 1).to_string()), "tools": Vec::from_iter(listed)})).unwrap())
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        client: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let reply = self.tools.borrow()[&*call.name]
            .call(&CallContext::default(), call.arguments.unwrap_or_default().into());
        Ok(match client
            .ct
            .run_until_cancelled(reply)
            .await
            .ok_or_else(|| ErrorData::internal_error("cancelled", None))?
        {
            Ok(value) => CallToolResult::structured(Arc::unwrap_or_clone(value)),
            Err(error) => CallToolResult::error(vec![model::ContentBlock::text(error.to_string())]),
        }
        .into())
    }
}

struct Remote {
    relay: Relay,
    host: McpHost,
}

impl Remote {
    async fn change(&self, change: impl FnOnce(&mut BTreeMap<String, Tool>)) {
        let mut listings = self.relay.listings.subscribe();
        self.relay.tools.send_modify(change);
        listings.changed().await.unwrap();
        self.host.ready().await;
    }
}

#[async_trait]
impl Fixture for Remote {
    fn executor(&self) -> &dyn Executor {
        &self.host
    }

    async fn provide(&mut self, tool: Tool) -> String {
        let name = tool.contract().name.clone();
        self.change(|tools| drop(tools.insert(name.clone(), tool))).await;
        format!("relay.{name}")
    }

    async fn withdraw(&mut self, name: &str) {
        self.change(|tools| drop(tools.remove(name))).await;
    }
}

async fn conforms(relay: Relay, entry: Value) {
    let host = started(&json!({"mcpServers": {"relay": entry}})).await;
    assert_eq!(host.warnings(), [""; 0]);
    let mut remote = Remote { relay, host };
    assert_eq!(
        tokio::time::timeout(Duration::from_secs(60), conformance::check(&mut remote)).await,
        Ok(Ok(()))
    );
    remote.host.shut_down().await;
}

const VERSIONS: [ProtocolVersion; 2] =
    [ProtocolVersion::V_2025_06_18, ProtocolVersion::V_2026_07_28];

#[tokio::test]
async fn over_stdio() {
    for relay in VERSIONS.map(Relay::new) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        // The child process only joins its standard streams to the server in this one.
        let script = format!(
            "exec 3<>/dev/tcp/127.0.0.1/{}; cat <&3 & cat >&3",
            listener.local_addr().unwrap().port()
        );
        let server = relay.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let server = server.clone();
                tokio::spawn(async {
                    rmcp::serve_server(server, socket).await.ok()?.waiting().await.ok()
                });
            }
        });
        conforms(relay, json!({"command": "bash", "args": ["-c", script]})).await;
    }
}

/// Serves `relay` to requests that have the right key.
#[cfg(feature = "http")]
async fn serve_http(relay: Relay) -> String {
    let service = StreamableHttpService::new(
        move || Ok(relay.clone()),
        Arc::new(LocalSessionManager::default()),
        Default::default(),
    );
    let guard = axum::middleware::from_fn(
        |request: axum::extract::Request, next: axum::middleware::Next| async move {
            match request.headers()["authorization"].to_str().unwrap() {
                "Bearer right-key" => Ok(next.run(request).await),
                other => Err((
                    axum::http::StatusCode::FORBIDDEN,
                    format!("bad key {}", other.trim_start_matches("Bearer ")),
                )),
            }
        },
    );
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().nest_service("/mcp", service).layer(guard))
            .into_future(),
    );
    url
}

#[cfg(feature = "http")]
#[tokio::test]
async fn over_http() {
    for relay in VERSIONS.map(Relay::new) {
        let url = serve_http(relay.clone()).await;
        conforms(
            relay,
            json!({"type": "http", "url": url, "headers": {"Authorization": "Bearer right-key"}}),
        )
        .await;
    }
}

#[cfg(feature = "http")]
#[tokio::test]
async fn a_refused_key_is_not_shown() {
    let url = serve_http(Relay::new(ProtocolVersion::V_2025_06_18)).await + "?token=query-secret";
    let warnings = started(
        &json!({"mcpServers": {"relay": {"url": url, "headers": {"Authorization": "Bearer wrong-key"}}}}),
    )
    .await
    .warnings()
    .concat();
    assert!(warnings.contains("`relay` did not start") && warnings.contains("403"), "{warnings}");
    assert!(!warnings.contains("wrong-key") && !warnings.contains("query-secret"), "{warnings}");
}
