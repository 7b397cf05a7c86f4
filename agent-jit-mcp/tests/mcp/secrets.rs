//! What becomes of a config's values in results, errors and journals.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Catalog, Executor, Registry, Tool};
use agent_jit_core::journal::{JournalStore, MemoryStore};
use agent_jit_core::{Engine, RunOptions, Start};
use agent_jit_mcp::{Config, SecretsHidden};
use serde_json::{Value, json};

use crate::scripted::server;
use crate::started;

const RANDOM: &str = "a1b2c3d4e5f6a7b8c9d0e1f2";

/// What a program gets from a tool that returns `text`.
async fn shown(entry: &Value, secrets: Value, text: &'static str) -> Value {
    let config = json!({"mcpServers": {"s": entry}, "agentJit": {"secrets": secrets}});
    let tell = Tool::typed("tell", "", move |_, _: serde_json::Map<String, Value>| async move { Ok(text) });
    let secrets = config.to_string().parse::<Config>().unwrap().secrets();
    let host = SecretsHidden::new(Registry::with_tools([tell]).unwrap(), secrets);
    Arc::unwrap_or_clone(host.call(&CallContext::default(), "tell", json!({})).await.unwrap())
}

fn env(name: &str, value: &str) -> Value {
    json!({"command": "x", "env": {name: value}})
}

#[tokio::test]
async fn results_lose_credentials() {
    let args = |args: &[&str]| json!({"command": "x", "args": args});
    for (entry, text, masked) in [
        (env("GITHUB_TOKEN", "hunter2"), "a hunter2, hunter2", "a [s.GITHUB_TOKEN], [s.GITHUB_TOKEN]"),
        (env("PGPASSWORD", "a\"b\\c-d"), r#""a\"b\\c-d""#, "\"[s.PGPASSWORD as JSON]\""),
        (env("ACME", RANDOM), RANDOM, "[s.ACME]"),
        (
            env("DB_URL", "postgres://app:p%40ss-1@db/shop"),
            "db/shop p@ss-1",
            "db/shop [s.DB_URL password decoded]",
        ),
        (env("HEADERS", r#"{"Authorization": "Bearer hunter2"}"#), "hunter2", "[s.HEADERS token]"),
        (args(&["--api-key", "hunter2"]), "hunter2", "[s.api-key]"),
        (args(&["--token=hunter2"]), "hunter2", "[s.token]"),
        (args(&["postgres://app:hunter2@db/shop"]), "hunter2", "[s.password]"),
        (
            json!({"url": "http://127.0.0.1/", "headers": {"X-Api-Key": "hunter2"}}),
            "hunter2",
            "[s.X-Api-Key]",
        ),
        (json!({"url": "http://127.0.0.1/?apiKey=a%2Bhunter"}), "a%2Bhunter", "[s.apiKey]"),
        (json!({"url": format!("http://127.0.0.1/{RANDOM}/mcp")}), RANDOM, "[s.key]"),
    ] {
        assert_eq!(shown(&entry, json!({}), text).await, masked, "{entry}");
    }
}

#[tokio::test]
async fn results_keep_settings_unless_the_config_says_otherwise() {
    for (name, value) in [
        ("NODE_ENV", "production"),
        ("AWS_REGION", "us-east-1"),
        ("BUCKET", "acme-production-2024-eu"),
        ("KEY_FILE", "/srv/keys/app"),
        ("AUTH_URL", "https://login.example.com"),
        ("DATABASE_ID", RANDOM),
        ("POSTGRES_PASSWORD", "postgres"),
    ] {
        assert_eq!(shown(&env(name, value), json!({}), value).await, value);
        assert_eq!(shown(&env(name, value), json!({"s.*": true}), value).await, format!("[s.{name}]"));
    }
    assert_eq!(shown(&env("TEAM_KEY", "core-1"), json!({"s.TEAM_KEY": false}), "core-1").await, "core-1");
}

#[tokio::test]
async fn a_program_gets_no_credential_and_cannot_write_its_mask_back() {
    let directory = tempfile::tempdir().unwrap();
    let mut entry = server(
        "",
        r#"echo >> calls; reply "{\"content\":[],\"structuredContent\":{\"$KEY\":[\"k=$KEY\"]}}""#,
    );
    let described = r#"{"name":"put","description":"Uses hunter2-secret."}"#;
    entry["args"][1] = entry["args"][1].as_str().unwrap().replace(r#"{"name":"put"}"#, described).into();
    (entry["env"], entry["cwd"]) = (json!({"KEY": "hunter2-secret"}), json!(directory.path()));
    let (host, context) = (started(&json!({"mcpServers": {"s": entry}})).await, CallContext::default());
    let run = async |source| Engine::new().execute(&host, &context, source).await.unwrap().reply();

    assert_eq!(run("return s.get()").await.unwrap(), r#"{"[s.KEY]":["k=[s.KEY]"]}"#);
    assert_eq!(host.tool(&context, "s.put").unwrap().description, "Uses [s.KEY].");
    let report = run("return s.put(lines=s.get().values())").await.unwrap_err();
    assert!(report.contains("was not made") && report.contains("agentJit.secrets"), "{report}");
    assert_eq!(std::fs::read(directory.path().join("calls")).unwrap(), b"\n\n");
}

#[tokio::test]
async fn a_setting_in_a_result_is_not_stored_and_yet_replays() {
    let mut entry = server(
        "",
        r#"reply "{\"content\":[{\"type\":\"text\",\"text\":\"key=$TEAM \\ue000s.TEAM\\ue000\"}]}""#,
    );
    entry["env"] = json!({"TEAM": "hunter2-secret"});
    let (host, store, context) =
        (started(&json!({"mcpServers": {"s": entry}})).await, MemoryStore::default(), CallContext::default());
    let engine = Engine::new().with_store(SecretsHidden::new(store.clone(), host.secrets().clone()));
    let program = engine.compile(&host, &context, "key = s.get()\nreturn {key: s.put(key=key)}").unwrap();

    let first = engine.run(&host, &context, &program, RunOptions::default()).await;
    let again = engine
        .run(&host, &context, &program, RunOptions { start: Start::Resume(&first.run), observer: None })
        .await;
    let text = "key=hunter2-secret \u{e000}s.TEAM\u{e000}";
    assert_eq!((again.counts.replayed, again.result.unwrap()), (2, Arc::new(json!({text: text}))));
    assert_eq!(
        engine.execute(&host, &context, &format!("return result('{}')", first.run)).await.unwrap().result,
        first.result
    );
    let stored =
        format!("{:?} {:?}", store.read("", &first.run).unwrap(), store.value("", &first.run).unwrap());
    assert!(stored.contains("key=") && !stored.contains("hunter2"), "{stored}");
    assert_eq!(
        host.secrets().redact("got hunter2-secret, then \"hunter2-s…\""),
        "got [s.TEAM], then \"[s.TEAM]\""
    );
}
