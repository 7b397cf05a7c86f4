//! MCP servers as an adapter.

mod connection;
mod failures;
#[cfg(feature = "http")]
mod http;
mod keeper;
mod listing;
mod message;
mod results;
mod stdio;

use std::sync::Arc;

use agent_jit_adapter::{
    CallContext, Catalog, Executor, Outage, ToolContract, ToolError, ToolResult, async_trait,
    canonical_name,
};
use connection::Server;
use futures::future::join_all;
use indexmap::IndexSet;
use serde_json::Value as Json;

use crate::config::may_fit;
use crate::{Config, Secrets};

/// The tools of a [`Config`]'s servers, each named `server.tool`. Clones share the connections.
///
/// Each server starts, fails, is started again and changes its tools by itself. Dropping the last clone ends them all;
/// [`shut_down`](Self::shut_down) does it in good order.
#[derive(Clone)]
pub struct McpHost {
    servers: Arc<[Server]>,
    secrets: Secrets,
}

impl McpHost {
    /// Starts every server side by side, and returns at once. A server's tools appear when it is ready.
    pub fn start(config: &Config) -> Self {
        let (settings, secrets) = (Arc::new(config.settings.clone()), config.secrets());
        let start = |(name, launch): (&String, &Result<_, _>)| {
            Server::start(name, launch.clone(), settings.clone(), secrets.clone())
        };
        Self { servers: config.servers.iter().map(start).collect(), secrets }
    }

    /// Completes once every server has listed its current tools, or failed. The start-up time bounds the wait.
    pub async fn ready(&self) {
        join_all(self.servers.iter().map(Server::ready)).await;
    }

    /// What the person who wrote the config should hear of: servers that failed or wrote noise, and
    /// settings that name no tool.
    pub fn warnings(&self) -> Vec<String> {
        let unused_by = |server: &Server| server.with_tools(|tools| tools.unused_settings.clone());
        let is_unused = |pattern: &String| {
            let mut concerned =
                self.servers.iter().filter(|server| may_fit(pattern, &server.prefix)).peekable();
            concerned.peek().is_some()
                && concerned.all(|server| unused_by(server).contains(pattern))
        };
        let unused: IndexSet<_> =
            self.servers.iter().flat_map(unused_by).filter(is_unused).collect();
        let unused = unused.iter().map(|pattern| format!("no tool fits the setting {pattern:?}"));
        self.servers.iter().flat_map(Server::warnings).chain(unused).collect()
    }

    /// The values that errors and results from these servers do not show.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Closes every connection, gives each child process a moment to end, and then kills it.
    pub async fn shut_down(&self) {
        join_all(self.servers.iter().map(Server::shut_down)).await;
    }

    fn find(&self, name: &str) -> Option<(&Server, Arc<ToolContract>)> {
        let mut candidates = self.servers.iter().filter(|server| name.starts_with(&server.prefix));
        candidates.find_map(|server| {
            Some((server, server.with_tools(|tools| tools.by_name.get(name).cloned())?))
        })
    }
}

impl Catalog for McpHost {
    fn tool(&self, _: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.find(name).map(|(_, tool)| tool)
    }

    fn tools(&self, _: &CallContext) -> Vec<Arc<ToolContract>> {
        self.servers
            .iter()
            .flat_map(|server| {
                server.with_tools(|tools| tools.by_name.values().cloned().collect::<Vec<_>>())
            })
            .collect()
    }

    fn tools_spelled(&self, _: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        self.servers
            .iter()
            .filter_map(|server| {
                server.with_tools(|tools| tools.by_spelling.get(canonical).cloned())
            })
            .flatten()
            .collect()
    }

    fn outages(&self, _: &CallContext) -> Vec<Outage> {
        self.servers
            .iter()
            .filter_map(|server| {
                Some(Outage { prefix: server.prefix.clone(), reason: server.outage()? })
            })
            .collect()
    }
}

#[async_trait]
impl Executor for McpHost {
    async fn call(&self, context: &CallContext, name: &str, arguments: Json) -> ToolResult {
        let (server, tool) = self.find(name).ok_or_else(|| ToolError::unknown_tool(name))?;
        self.secrets.refuse_masks(&arguments)?;
        let Json::Object(arguments) = arguments else {
            return Err(ToolError::failed("the arguments must be an object"));
        };
        if context.cancellation().is_cancelled() {
            return Err(ToolError::failed("cancelled before the call started"));
        }
        self.secrets.screen(server.call(&tool, arguments, context.origin()).await)
    }

    /// Waits only for the servers whose names occur in `source`, so that a slow one delays only the
    /// programs that use it. Those that have failed are started again.
    async fn ready_for(&self, context: &CallContext, source: Option<&str>) {
        let ready = async {
            let Some(source) = source.map(canonical_name) else { return self.ready().await };
            let named =
                self.servers.iter().filter(|server| source.contains(&server.canonical_prefix));
            join_all(named.map(Server::ready_or_restarted)).await;
        };
        tokio::select! {
            () = ready => {}
            () = context.cancellation().cancelled() => {}
        }
    }
}

impl std::fmt::Debug for McpHost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.servers.iter().map(|server| &server.prefix)).finish()
    }
}
