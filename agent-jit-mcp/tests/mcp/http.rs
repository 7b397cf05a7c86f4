//! HTTP servers whose answer to a call is written by hand.
#![cfg(feature = "http")]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use agent_jit_adapter::ToolErrorKind::{Failed, Interrupted};
use agent_jit_mcp::McpHost;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::scripted::call;
use crate::started;

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";

struct Server {
    host: McpHost,
    calls: Arc<AtomicUsize>,
    task: JoinHandle<std::io::Result<()>>,
}

fn respond(status: u16, content_type: &'static str, body: &str, request: &Value) -> Response {
    let body = body.replace("ID", &request["id"].to_string());
    let headers = [("content-type", content_type), ("mcp-session-id", "one")];
    (StatusCode::from_u16(status).unwrap(), headers, body).into_response()
}

fn reply(result: Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":ID,"result":{result}}}"#)
}

/// A server whose tool `put` gets this answer, with the request's id in place of `ID`.
async fn answering(status: u16, content_type: &'static str, body: String) -> Server {
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let answer = move |request: &Value| {
        let result = match request["method"].as_str().unwrap() {
            "initialize" => json!({
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "s", "version": "1"},
            }),
            "tools/list" => json!({"tools": [{"name": "put", "inputSchema": {}}]}),
            "tools/call" => {
                counted.fetch_add(1, Ordering::SeqCst);
                return respond(status, content_type, &body, request);
            }
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        respond(200, JSON, &reply(result), request)
    };
    let post =
        move |text: String| std::future::ready(answer(&serde_json::from_str(&text).unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let routes = axum::Router::new().route("/", axum::routing::post(post));
    let task = tokio::spawn(axum::serve(listener, routes).into_future());
    Server { host: started(&json!({"mcpServers": {"s": {"url": url}}})).await, calls, task }
}

#[tokio::test]
async fn a_refusal_is_failed_a_loss_is_unknown_and_neither_is_sent_again() {
    let error =
        |code: i32| json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": "no"}});
    let mut answers = vec![
        (429, JSON, error(-32000).to_string(), Failed),
        (400, JSON, error(-32602).to_string(), Failed),
        (504, JSON, error(1).to_string(), Interrupted),
        (200, JSON, "{".to_owned(), Interrupted),
        (200, EVENTS, "data: {".to_owned(), Interrupted),
    ];
    for status in [400, 401, 403, 413, 429] {
        answers.push((status, "text/plain", "no".to_owned(), Failed));
    }
    for status in [200, 408, 500, 502, 503, 504, 524] {
        answers.push((status, "text/plain", "no".to_owned(), Interrupted));
    }
    for (status, content_type, body, kind) in answers {
        let server = answering(status, content_type, body).await;
        let (found, message) = call(&server.host, "s.put").await.unwrap_err();
        assert_eq!((found, server.calls.load(Ordering::SeqCst)), (kind, 1), "{status}: {message}");
    }
}

#[tokio::test]
async fn a_call_in_a_forgotten_session_is_sent_once_more() {
    let server = answering(404, "text/plain", String::new()).await;
    let (kind, message) = call(&server.host, "s.put").await.unwrap_err();
    assert_eq!((kind, server.calls.load(Ordering::SeqCst)), (Failed, 2), "{message}");
}

#[tokio::test]
async fn a_connection_that_was_never_made_is_failed() {
    let server = answering(200, JSON, String::new()).await;
    server.task.abort();
    server.task.await.unwrap_err();
    assert_eq!(call(&server.host, "s.put").await.unwrap_err().0, Failed);
}

#[tokio::test]
async fn replies_of_any_size_and_line_ending_arrive_side_by_side() {
    for size in [1, 3 << 20] {
        let text = "é".repeat(size);
        let message = reply(json!({"content": [{"type": "text", "text": text}]}));
        let (start, rest) = message.split_once(',').unwrap();
        let events = format!(
            "\u{feff}: hello\n\nid: 1\ndata\n\nevent: message\nnew: x\ndata: {start},\ndata:{rest}\n\n"
        );
        let mut answers = vec![(JSON, message)];
        answers.extend(["\n", "\r\n", "\r"].map(|ending| (EVENTS, events.replace('\n', ending))));
        for (content_type, body) in answers {
            let server = answering(200, content_type, body).await;
            let values =
                futures::future::join_all([(); 3].map(|()| call(&server.host, "s.put"))).await;
            assert!(values.iter().all(|value| *value == Ok(json!(text))), "{size} {content_type}");
        }
    }
}
