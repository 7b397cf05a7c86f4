//! The main job of each library, from a crate outside the workspace.

use agent_jit_adapter::{CallContext, Combined, Registry};
use agent_jit_core::Engine;
use agent_jit_mcp::{Config, McpHost};
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let here = std::env::current_dir()?;
    let tools = agent_jit_local::file_tools(&here)?.into_iter().chain([agent_jit_process::bash_tool(&here)]);
    let config = json!({"mcpServers": {"memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": here.join("graph")}}}});
    let servers = McpHost::start(&config.to_string().parse::<Config>()?);
    servers.ready().await;
    let host = Combined(Registry::with_tools(tools)?, servers.clone());

    let source = "bash('echo hello > note')\nreturn [read('note').content, memory.read_graph().entities]";
    let engine = Engine::new().with_store(agent_jit_local::FileStore::new(&here.join("state")));
    assert_eq!(*engine.execute(&host, &CallContext::default(), source).await?.result?, json!(["hello\n", []]));
    servers.shut_down().await;
    Ok(())
}
