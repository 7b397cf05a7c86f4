//! Servers that are shell scripts, so that they can misbehave in ways that an SDK would not allow.

use std::sync::Arc;

use agent_jit_adapter::{Behavior, CallContext, Catalog, Executor, Overlap, ToolErrorKind};
use agent_jit_core::{Engine, Start};
use agent_jit_mcp::McpHost;
use serde_json::{Value, json};

use crate::started;

/// A server with the tools `get` (read-only) and `put`, which runs `on_call` for each call.
/// Its list always has the same cursor.
pub(crate) fn server(before: &str, on_call: &str) -> Value {
    let script = format!(
        r#"{before}
        reply() {{ printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "$id" "$1"; }}
        while read -r line; do
          [[ $line =~ \"id\":([0-9]+) ]] && id=${{BASH_REMATCH[1]}}
          case $line in
            *'"initialize"'*) reply '{{"protocolVersion":"2024-11-05","capabilities":{{"tools":{{}}}},"serverInfo":{{"name":"s","version":"1"}}}}';;
            *tools/list*) reply '{{"nextCursor":"same","tools":[{{"name":"get","inputSchema":{{}},"annotations":{{"readOnlyHint":true}}}},{{"title":"no name"}},{{"name":"put"}}]}}';;
            *tools/call*) {on_call};;
          esac
        done"#
    );
    json!({"command": "bash", "args": ["-c", script], "autoApprove": [], "disabled": false})
}

fn sound() -> Value {
    server("", r#"reply '{"content":[{"type":"text","text":"fine"}]}'"#)
}

pub(crate) async fn call(host: &McpHost, name: &str) -> Result<Value, (ToolErrorKind, String)> {
    host.call(&CallContext::default(), name, json!({}))
        .await
        .map(Arc::unwrap_or_clone)
        .map_err(|error| (error.kind(), error.to_string()))
}

fn names(host: &McpHost) -> Vec<String> {
    host.tools(&CallContext::default()).iter().map(|tool| tool.name.clone()).collect()
}

#[tokio::test]
async fn results_become_values() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let link = json!({"type": "resource_link", "uri": "demo://a", "name": "a"});
    let failed = |message: &str| Err((ToolErrorKind::Failed, message.to_owned()));
    for (result, value) in [
        (
            json!({"content": [text("x")], "structuredContent": {"id": u64::MAX}}),
            Ok(json!({"id": u64::MAX})),
        ),
        (json!({"content": [text(" [9007199254740993]")]}), Ok(json!([9_007_199_254_740_993_u64]))),
        (json!({"content": [text("42")]}), Ok(json!("42"))),
        (json!({"content": [text("[INFO] up")]}), Ok(json!("[INFO] up"))),
        (json!({"content": []}), Ok(json!(null))),
        (
            json!({"content": [link, image], "structuredContent": {"a": [{"name": "a", "uri": "demo://a", "type": "resource_link"}]}}),
            Ok(json!({"a": [link], "_content": [image]})),
        ),
        (json!({"content": [image]}), Ok(json!([image]))),
        (json!({"content": [text("see"), text("{}"), link]}), Ok(json!(["see", {}, link]))),
        (
            json!({"content": [text("{}"), image], "structuredContent": {"a": 1}}),
            Ok(json!({"a": 1, "_content": [image]})),
        ),
        (
            json!({"content": [text("no"), text("way")], "structuredContent": {}, "isError": true}),
            failed("no\nway"),
        ),
        (json!({"content": [], "isError": true}), failed("the tool failed, and did not say why")),
    ] {
        let host =
            started(&json!({"mcpServers": {"s": server("", &format!("reply '{result}'"))}})).await;
        assert_eq!(call(&host, "s.get").await, value, "{result}");
    }
}

#[tokio::test]
async fn large_results_become_the_same_values() {
    let large = "x".repeat(2 << 20);
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let content = json!([image, {"type": "text", "text": large}, {"type": "text", "text": "end"}]);
    for (result, value) in [
        (json!({"content": content}), json!([image, large, "end"])),
        (
            json!({"content": content, "structuredContent": {"a": large}}),
            json!({"a": large, "_content": [image]}),
        ),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, result.to_string()).unwrap();
        let entry = server("", &format!("reply \"$(cat {:?})\"", file.path()));
        let host = started(&json!({"mcpServers": {"s": entry}})).await;
        assert!(call(&host, "s.get").await == Ok(value));
    }
}

#[tokio::test]
async fn a_server_that_does_not_start_is_named_and_the_others_work() {
    let shell = |script: &str| json!({"command": "bash", "args": ["-c", script], "env": {"KEY": "hunter2-secret"}});
    let broken = [
        ("absent", json!({"command": "no-such-program"}), "cannot run \"no-such-program\""),
        (
            "exits",
            shell("echo \"bad key $KEY\" >&2; exit 7"),
            "status 7; its standard error ended: bad key [exits.KEY]",
        ),
        ("hangs", shell("sleep 600"), "no answer in 3s"),
        ("chatters", shell("echo Welcome; sleep 600"), "not MCP to its standard output: Welcome"),
        ("empty", json!({}), "either \"command\" or \"url\""),
        (
            "unset",
            json!({"command": "bash", "env": {"A": "${NO_SUCH_VARIABLE}"}}),
            "\"NO_SUCH_VARIABLE\", which is not set",
        ),
        (
            "nested",
            json!({"command": "bash", "env": {"A": ["hunter2-secret"]}}),
            "env value \"A\" is not a string",
        ),
    ];
    let mut servers: Value = broken.iter().map(|(name, entry, _)| (*name, entry.clone())).collect();
    (servers["good"], servers["off"]) =
        (sound(), json!({"command": "no-such-program", "disabled": true}));
    let host = started(&json!({"mcpServers": servers, "agentJit": {"startupSeconds": 3}})).await;

    assert_eq!(
        (names(&host), call(&host, "good.get").await),
        (vec!["good.get".into(), "good.put".into()], Ok(json!("fine")))
    );
    assert_eq!(host.warnings().len(), broken.len());
    for (name, _, cause) in broken {
        let rejection = Engine::new()
            .compile(&host, &CallContext::default(), &format!("return {name}.get()"))
            .unwrap_err()
            .to_string();
        assert!(
            rejection.contains(&format!("`{name}` did not start"))
                && rejection.contains(cause)
                && !rejection.contains("hunter2"),
            "{rejection}"
        );
    }
}

#[tokio::test]
async fn a_hanging_server_delays_only_the_programs_that_name_it() {
    let config = json!({"mcpServers": {"hangs": {"command": "sleep", "args": [600]}, "good": sound()}, "agentJit": {"startupSeconds": 3600}});
    let host = McpHost::start(&config.to_string().parse().unwrap());
    assert!(
        Engine::new()
            .load(&host, &CallContext::default(), Some("return good_get()"), Start::New)
            .await
            .is_ok()
    );
    assert_eq!(
        host.outages(&CallContext::default())[0].reason,
        "the MCP server `hangs` is still starting"
    );
}

#[tokio::test]
async fn a_call_that_loses_its_answer_is_interrupted_and_names_the_server() {
    let deep = format!(
        r#"reply '{{"content":[],"structuredContent":{}1{}}}'"#,
        "[".repeat(500),
        "]".repeat(500)
    );
    for (on_call, cause) in [
        ("echo 'out of memory' >&2; exit 9", "status 9; its standard error ended: out of memory"),
        ("sleep 600 & exit 9", "status 9"),
        (r#"reply '{"content":[{"type":"text","text":"\ud83d"}]}'"#, "cannot be read"),
        (&deep, "cannot be read"),
    ] {
        let host =
            started(&json!({"mcpServers": {"bad": server("", on_call), "good": sound()}})).await;
        let (kind, message) = call(&host, "bad.put").await.unwrap_err();
        assert!(
            kind == ToolErrorKind::Interrupted
                && message.contains("`bad`")
                && message.contains(cause),
            "{message}"
        );
        assert_eq!(call(&host, "good.get").await, Ok(json!("fine")));
    }
}

#[tokio::test]
async fn noise_is_reported_and_does_no_harm() {
    let noisy = server(
        "echo 'Listening...'; echo '{\"level\":\"info\",\"id\":1}'",
        r#"printf 'working '; reply '{"content":[]}'"#,
    );
    let host = started(&json!({"mcpServers": {"noisy": noisy}})).await;
    assert_eq!(call(&host, "noisy.get").await, Ok(json!(null)));
    assert_eq!(
        host.warnings(),
        ["the MCP server `noisy` wrote text that is not MCP to its standard output: Listening..."]
    );
}

#[tokio::test]
async fn settings_override_and_hide_tools() {
    for (settings, visible) in [
        (json!({"deny": ["a_put", "b.*"]}), vec!["a.get"]),
        (json!({"deny": ["*.p*t"]}), vec!["a.get", "b.get"]),
        (json!({"allow": ["a.*t", "*.get"]}), vec!["a.get", "a.put", "b.get"]),
        (json!({"allow": ["a.put", "b.g*"]}), vec!["a.put", "b.get"]),
        (
            json!({"readOnly": true, "tools": {"a.*": {"readOnly": true}, "b.get": {"readOnly": false}}}),
            vec!["a.get", "a.put"],
        ),
    ] {
        let host =
            started(&json!({"mcpServers": {"a": sound(), "b": sound()}, "agentJit": settings}))
                .await;
        assert_eq!(names(&host), visible);
        assert!(call(&host, "b.put").await.unwrap_err().1.contains("no tool"));
    }
    let host = started(&json!({"mcpServers": {"a": sound()}, "agentJit": {"deny": ["a.putt"], "tools": {"a.get": {"overlap": false}}}})).await;
    assert_eq!(
        host.behavior(&CallContext::default(), "a.get", &json!({})),
        Behavior { read_only: true, overlap: Overlap::No }
    );
    assert_eq!(host.warnings(), ["no tool fits the setting \"a.putt\""]);
    let tools = json!({"a.get": {"volatile": true}, "a.put": {"idempotent": true}});
    let host = started(&json!({"mcpServers": {"a": sound()}, "agentJit": {"tools": tools}})).await;
    let tools = host.tools(&CallContext::default());
    let facts: Vec<_> = tools.iter().map(|tool| (tool.volatile, tool.idempotent)).collect();
    assert_eq!(facts, [(true, false), (false, true)]);
    let settings = json!({"allow": ["a_get", "b.*"], "deny": ["*.putt", "*b.put"]});
    let host =
        started(&json!({"mcpServers": {"a": sound(), "b": sound()}, "agentJit": settings})).await;
    assert_eq!(
        host.warnings(),
        ["a_get", "*.putt"].map(|pattern| format!("no tool fits the setting {pattern:?}"))
    );
}

#[tokio::test]
async fn a_server_gets_its_own_variables_and_few_of_ours() {
    let mut entry = server(
        "",
        r#"reply "{\"content\":[{\"type\":\"text\",\"text\":\"$GIVEN $CARGO_PKG_NAME.\"}]}""#,
    );
    entry["env"] = json!({"GIVEN": "${CARGO_PKG_NAME}/${NO_SUCH_VARIABLE:-else}${CARGO_PKG_VERSION_PRE:-where}"});
    assert_eq!(
        call(&started(&json!({"mcpServers": {"s": entry}})).await, "s.get").await,
        Ok(json!("agent-jit-mcp/elsewhere ."))
    );
}

#[tokio::test]
async fn a_server_that_ignores_every_request_to_end_is_killed_with_its_children() {
    let directory = tempfile::tempdir().unwrap();
    let lock = directory.path().join("alive");
    std::process::Command::new("mkfifo").arg(&lock).status().unwrap();
    // Reading the pipe ends only when every process that holds it has.
    let held = lock.clone();
    let all_ended = tokio::task::spawn_blocking(move || std::fs::read(held).unwrap());
    let stubborn = server(
        &format!(
            "trap '' TERM INT HUP; trap 'sleep 600' EXIT; exec 3>{lock:?}; sleep 600 & echo up >&3"
        ),
        ":",
    );
    started(&json!({"mcpServers": {"s": stubborn}})).await.shut_down().await;
    assert_eq!(all_ended.await.unwrap(), b"up\n");
}

#[tokio::test]
async fn a_server_that_outlasts_its_input_is_asked_to_terminate_before_it_is_killed() {
    let directory = tempfile::tempdir().unwrap();
    let mut entry = server("trap 'echo saved > state; exit' TERM", ":");
    entry["args"][1] = format!("{}\nsleep 600 & wait", entry["args"][1].as_str().unwrap()).into();
    entry["cwd"] = json!(directory.path());
    started(&json!({"mcpServers": {"s": entry}})).await.shut_down().await;
    assert_eq!(std::fs::read_to_string(directory.path().join("state")).unwrap(), "saved\n");
}

#[tokio::test]
async fn an_image_beside_structured_content_reaches_the_program_once() {
    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let open = json!({"type": "object", "properties": {"shots": {}}});
    let closed =
        json!({"type": "object", "properties": {"shots": {}}, "additionalProperties": false});
    for (schema, shots, source, value) in [
        (&open, json!(1), "return s.put()._content[0].data", json!("AAAA")),
        (&closed, json!(1), "return s.put()._content[0].data", json!("AAAA")),
        (&closed, json!([image]), "return s.put()", json!({"shots": [image]})),
    ] {
        let result = json!({"content": [image], "structuredContent": {"shots": shots}});
        let mut entry = server("", &format!("reply '{result}'"));
        let typed = json!({"name": "put", "outputSchema": schema}).to_string();
        entry["args"][1] =
            entry["args"][1].as_str().unwrap().replace(r#"{"name":"put"}"#, &typed).into();
        let (host, context) =
            (started(&json!({"mcpServers": {"s": entry}})).await, CallContext::default());
        assert_eq!(
            *Engine::new().execute(&host, &context, source).await.unwrap().result.unwrap(),
            value
        );
        assert!(Engine::new().compile(&host, &context, "return s.put().shot").is_err());
    }
}
