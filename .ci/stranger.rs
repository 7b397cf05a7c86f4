//! The main job of each library, from a crate outside the workspace.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Combined, Registry, async_trait};
use agent_jit_core::Engine;
use agent_jit_mcp::{Config, McpHost};
use jimu_core::store::SqliteStore;
use jimu_core::{
    Agents, Auditor, Brief, Confirmer, Decision, Jimu, Plan, Proposal, Runs, Status, SubAgent,
};
use serde_json::{Value, json};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let here = std::env::current_dir()?;
    run_a_program(&here).await?;
    run_a_plan(&here).await
}

async fn run_a_program(here: &Path) -> Result<(), Box<dyn Error>> {
    let tools =
        agent_jit_local::file_tools(here)?.into_iter().chain([agent_jit_process::bash_tool(here)]);
    let config = json!({"mcpServers": {"memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": here.join("graph")}}}});
    let servers = McpHost::start(&config.to_string().parse::<Config>()?);
    servers.ready().await;
    let host = Combined(Registry::with_tools(tools)?, servers.clone());

    let source =
        "bash('echo hello > note')\nreturn [read('note').content, memory.read_graph().entities]";
    let engine = Engine::new().with_store(agent_jit_local::FileStore::new(&here.join("state")));
    assert_eq!(
        *engine.execute(&host, &CallContext::default(), source).await?.result?,
        json!(["hello\n", []])
    );
    servers.shut_down().await;
    Ok(())
}

struct Scripted;

#[async_trait]
impl Confirmer for Scripted {
    async fn confirm(&self, _: &CallContext, _: &Proposal) -> Decision {
        Decision::Approve
    }
}

#[async_trait]
impl SubAgent for Scripted {
    async fn work(&self, _: &CallContext, _: &Brief) -> Result<Value, String> {
        Ok(json!("Hello"))
    }
}

#[async_trait]
impl Auditor for Scripted {
    async fn audit(&self, _: &CallContext, _: &Brief) -> Result<Value, String> {
        Ok(json!({"criteria": [{"id": 1, "verdict": "pass", "rationale": "It says hello."}]}))
    }
}

async fn run_a_plan(here: &Path) -> Result<(), Box<dyn Error>> {
    let open = || SqliteStore::open(&here.join("plans")).map(Runs::new);
    let scripted = Arc::new(Scripted);
    let agents =
        Agents { confirmer: scripted.clone(), sub_agent: scripted.clone(), auditor: scripted };
    let domain = json!({"id": "write", "title": "Write", "scope": "Write a greeting.", "acceptance": ["It greets."]});
    let plan = Plan::from_json(json!({"goal": "Greet", "domains": [domain]}))?;

    Jimu::new(open()?, agents)
        .plan(&Registry::new(), &CallContext::default(), "greeting", plan, Value::Null)
        .await?;
    assert_eq!(open()?.load("greeting")?.status(), Status::Passed);
    Ok(())
}
