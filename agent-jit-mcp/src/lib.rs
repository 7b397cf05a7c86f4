//! MCP in both directions. [`McpHost`] is an adapter over the servers of an `mcpServers` file, and
//! [`JitServer`] offers the two meta-tools to any MCP client. Both need a tokio runtime.
//!
//! ```
//! use agent_jit_adapter::CallContext;
//! use agent_jit_core::Engine;
//! use agent_jit_mcp::{Config, McpHost};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let config: Config = r#"{"mcpServers": {"notes": {"command": "no-such-program"}}}"#.parse()?;
//! let host = McpHost::start(&config);
//! host.ready().await;
//!
//! let rejection = Engine::new().compile(&host, &CallContext::default(), "return notes.search(query='x')").unwrap_err();
//! assert!(rejection.to_string().contains("the MCP server `notes` did not start"));
//! host.shut_down().await;
//! # Ok(()) }
//! ```

mod client;
mod config;
mod secrets;
mod server;

pub use client::McpHost;
pub use config::{Config, ConfigError, Confirm};
pub use secrets::{Secrets, SecretsHidden};
pub use server::{JitServer, SigningKey};
