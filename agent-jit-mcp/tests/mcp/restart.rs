//! A server that has failed is started again, and no call is sent twice.

use std::time::Duration;

use agent_jit_adapter::{CallContext, Catalog, ToolErrorKind};
use agent_jit_core::{Engine, Start};
use agent_jit_mcp::McpHost;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::scripted::{call, server};
use crate::started;

const FINE: &str = "reply '{\"content\":[]}'";

async fn in_directory(mut entry: Value) -> (TempDir, McpHost) {
    let directory = TempDir::new().unwrap();
    entry["cwd"] = json!(directory.path());
    (
        directory,
        started(&json!({"mcpServers": {"s": entry}, "agentJit": {"startupSeconds": 3}})).await,
    )
}

async fn until_stopped(host: &McpHost) {
    while !host
        .outages(&CallContext::default())
        .iter()
        .any(|outage| outage.reason.contains("has stopped"))
    {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

async fn compiles(host: &McpHost) -> bool {
    Engine::new()
        .load(host, &CallContext::default(), Some("return s.get()"), Start::New)
        .await
        .is_ok()
}

#[tokio::test]
async fn a_write_that_killed_the_server_is_not_sent_to_the_next() {
    let on_call = format!("[[ $line == *put* ]] && {{ echo put >> calls; exit 9; }}; {FINE}");
    let (directory, host) = in_directory(server("", &on_call)).await;
    for _ in 0..2 {
        assert_eq!(call(&host, "s.put").await.unwrap_err().0, ToolErrorKind::Interrupted);
        assert_eq!(call(&host, "s.get").await, Ok(json!(null)));
    }
    assert_eq!(std::fs::read_to_string(directory.path().join("calls")).unwrap(), "put\nput\n");
    assert_eq!(
        host.warnings(),
        ["the MCP server `s` has stopped: it exited with status 9; it was started again"]
    );

    host.shut_down().await;
    assert!(
        compiles(&host).await
            && call(&host, "s.get").await.unwrap_err().1.contains("was shut down")
    );
}

#[tokio::test]
async fn a_death_between_calls_fails_the_next_call_but_not_the_next_program() {
    let (_directory, host) = in_directory(server("", &format!("{FINE}; exit 9"))).await;
    call(&host, "s.get").await.unwrap();
    until_stopped(&host).await;
    assert_eq!(call(&host, "s.put").await.unwrap_err().0, ToolErrorKind::Failed);
    call(&host, "s.put").await.unwrap();
    until_stopped(&host).await;
    assert!(compiles(&host).await);
    call(&host, "s.put").await.unwrap();
}

#[tokio::test]
async fn a_read_that_comes_back_as_a_write_is_not_called() {
    let mut entry = server("hint=true; [ -e died ] && hint=false", "touch died; exit 9");
    entry["args"][1] =
        entry["args"][1].as_str().unwrap().replace("Hint\":true", "Hint\":'$hint'").into();
    let (_directory, host) = in_directory(entry).await;
    call(&host, "s.get").await.unwrap_err();
    assert!(call(&host, "s.get").await.unwrap_err().1.contains("has changed"));
}

#[tokio::test]
async fn a_server_that_did_not_start_is_tried_again_after_a_pause() {
    let (_directory, host) =
        in_directory(server("[ -e tried ] || { touch tried; exit 1; }", FINE)).await;
    assert!(host.warnings().concat().contains("did not start"));
    while !compiles(&host).await {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    call(&host, "s.get").await.unwrap();
}
