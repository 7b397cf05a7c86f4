//! What is stored means the same after the config changes, and holds no credential.

use std::sync::Arc;

use agent_jit_core::journal::{Batch, JournalStore, MemoryStore, Record, Summary};
use agent_jit_mcp::{Config, SecretsHidden};
use serde_json::{Value, json};

/// `store` as a config sees it whose server `s` has this `env`.
fn seen_with(store: &MemoryStore, env: Value) -> SecretsHidden<MemoryStore> {
    let config = json!({"mcpServers": {"s": {"command": "x", "env": env}}});
    SecretsHidden::new(store.clone(), config.to_string().parse::<Config>().unwrap().secrets())
}

fn record(text: &str) -> Record {
    Record::Caught {
        tool: "s.put".into(),
        arguments: json!({text: [text]}),
        message: text.into(),
        effect: true,
    }
}

async fn put(store: &impl JournalStore, text: &str) {
    let summary = Summary { title: text.into(), error: Some(text.into()), ..Summary::default() };
    let batch = Batch { records: vec![record(text)], summary: Some(summary), ..Batch::default() };
    store.write("", "r", batch).await.unwrap();
    store.save_value("", "r", &Arc::new(text.into()), 0).await.unwrap();
}

async fn assert_reads_as(store: &impl JournalStore, text: &str) {
    assert_eq!(store.read("", "r").await.unwrap().records, [record(text)]);
    assert_eq!(*store.value("", "r").await.unwrap(), text);
}

#[tokio::test]
async fn a_credential_comes_back_only_as_that_very_value() {
    let store = MemoryStore::default();
    let text = "hunter2-secret to production \u{e000}s.KEY\u{e000}";
    put(&seen_with(&store, json!({"KEY": "hunter2-secret", "PLACE": "production"})), text).await;
    let stored = format!("{:?} {:?}", store.read("", "r").await, store.value("", "r").await);
    assert!(!stored.contains("hunter2") && !stored.contains("PLACE"), "{stored}");

    let masked = text.replace("hunter2-secret", "[s.KEY]");
    for (env, expected) in [
        (json!({"KEY": "hunter2-secret", "PLACE": "staging"}), text),
        (json!({"RENAMED_KEY": "hunter2-secret"}), text),
        (json!({"KEY": "hunter3-secret"}), &masked),
        (json!({}), &masked),
    ] {
        assert_reads_as(&seen_with(&store, env), expected).await;
    }
}

#[tokio::test]
async fn a_credential_that_the_history_cut_short_is_not_stored() {
    let store = MemoryStore::default();
    let records =
        vec![Record::Ended {
            time: 0, error: Some("put(\"hunter2-s…\")".into()), conflict: false
        }];
    let batch = Batch { records, summary: Some(Summary::default()), ..Batch::default() };
    seen_with(&store, json!({"KEY": "hunter2-secret"})).write("", "r", batch).await.unwrap();
    let stored = format!("{:?}", store.read("", "r").await);
    assert!(stored.contains("[s.KEY]") && !stored.contains("hunter"), "{stored}");
}

#[tokio::test]
async fn format_1_takes_its_values_from_the_config_by_name() {
    let store = MemoryStore::default();
    put(&store, "to \u{e000}s.PLACE\u{e000}").await;
    assert_reads_as(&seen_with(&store, json!({"PLACE": "production"})), "to production").await;
    let without = seen_with(&store, json!({}));
    assert_eq!(without.read("", "r").await.unwrap().records, [record("to [s.PLACE]")]);
    assert!(without.value("", "r").await.unwrap_err().to_string().contains("needs the MCP config"));
}
