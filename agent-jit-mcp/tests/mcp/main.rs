//! The MCP adapter, against servers built on the official SDK and against misbehaving scripts.
#![cfg(test)]
#![cfg(unix)]

mod config;
mod conformance;
mod failures;
mod http;
mod restart;
mod scripted;
mod secrets;
mod stored;

use agent_jit_mcp::{Config, McpHost};
use serde_json::Value;

async fn started(config: &Value) -> McpHost {
    let host = McpHost::start(&config.to_string().parse::<Config>().unwrap());
    host.ready().await;
    host
}
