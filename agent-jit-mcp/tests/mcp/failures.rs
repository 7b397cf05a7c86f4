//! What a write's error says about whether it was made, and that no write is sent twice.

use agent_jit_adapter::ToolErrorKind::{self, Failed, Interrupted};
use serde_json::{Value, json};

use crate::scripted::{call, server};
use crate::started;

/// How a write and a read end if the server's reply has these fields.
async fn kinds(fields: Value) -> [ToolErrorKind; 2] {
    let fields = fields.to_string().replacen('{', "", 1);
    let mut entry = server("", r#"printf '{"jsonrpc":"2.0","id":%s,%s\n' "$id" "$1""#);
    entry["args"].as_array_mut().unwrap().extend(["bash".into(), fields.into()]);
    let host = started(&json!({"mcpServers": {"s": entry}})).await;
    [call(&host, "s.put").await.unwrap_err().0, call(&host, "s.get").await.unwrap_err().0]
}

#[tokio::test]
async fn json_rpc_errors() {
    for (code, message, kind) in [
        (-32000, "Connection closed", Interrupted),
        (-32000, "", Interrupted),
        (-32001, "", Interrupted),
        (-32603, "request handler panicked", Interrupted),
        (408, "", Interrupted),
        (-32602, "Structured content does not match the tool's output schema", Interrupted),
        (-32000, "Bad Request: No valid session ID provided", Failed),
        (-32601, "Method not found", Failed),
        (-32602, "Unknown tool", Failed),
        (429, "", Failed),
        (17, "Out of stock", Failed),
    ] {
        let error = json!({"error": {"code": code, "message": message}});
        assert_eq!(kinds(error).await, [kind, Failed], "{code} {message}");
    }
}

#[tokio::test]
async fn errors_that_a_proxy_relays_as_text() {
    for (text, kind) in [
        ("MCP error -32001: Request timed out", Interrupted),
        ("Error: MCP error -32000: Connection closed", Interrupted),
        ("Error executing tool put: Request 'tools/call' timed out", Interrupted),
        ("MCP error -32602: Output validation error: Invalid structured content", Interrupted),
        ("MCP error -32602: Input validation error: timeout must be positive", Failed),
        ("The card was declined", Failed),
    ] {
        let result =
            json!({"result": {"content": [{"type": "text", "text": text}], "isError": true}});
        assert_eq!(kinds(result).await, [kind, Failed], "{text}");
    }
}
