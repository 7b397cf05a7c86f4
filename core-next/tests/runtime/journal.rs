//! The journal's format, and the bounds of the store in memory.

use std::sync::Arc;

use agent_jit_core::journal::{FORMAT_VERSION, JournalStore, MemoryStore, Record, StoreError};
use serde_json::json;

use crate::bench::Bench;

/// Journals on disk outlive a build, so a change here needs a new `FORMAT_VERSION`.
#[test]
fn the_json_of_every_record_is_fixed() {
    let (tool, arguments, result) =
        (|| "t".to_owned(), || json!({"a": 1}), || Arc::new(json!([2])));
    assert_eq!(FORMAT_VERSION, 1);
    for (record, text) in [
        (Record::Attempt, r#"{"type":"attempt"}"#),
        (
            Record::Read { tool: tool(), arguments: arguments(), result: result() },
            r#"{"type":"read","tool":"t","arguments":{"a":1},"result":[2]}"#,
        ),
        (
            Record::Time { time: "1970-01-01T00:00:00Z".into() },
            r#"{"type":"time","time":"1970-01-01T00:00:00Z"}"#,
        ),
        (
            Record::Intent { tool: tool(), arguments: arguments() },
            r#"{"type":"intent","tool":"t","arguments":{"a":1}}"#,
        ),
        (
            Record::Done { intent: 3, result: result() },
            r#"{"type":"done","intent":3,"result":[2]}"#,
        ),
        (Record::DoneWithoutResult { intent: 3 }, r#"{"type":"done_without_result","intent":3}"#),
        (Record::Failed { intent: 3 }, r#"{"type":"failed","intent":3}"#),
        (
            Record::Caught {
                tool: tool(),
                arguments: arguments(),
                message: "no".into(),
                effect: true,
            },
            r#"{"type":"caught","tool":"t","arguments":{"a":1},"message":"no","effect":true}"#,
        ),
        (Record::Reused { record: 1 }, r#"{"type":"reused","record":1}"#),
    ] {
        assert_eq!(serde_json::to_string(&record).unwrap(), text);
        assert_eq!(serde_json::from_str::<Record>(text).unwrap(), record);
    }
}

#[tokio::test(start_paused = true)]
async fn only_what_an_effect_rests_on_is_written() {
    let (mut bench, store) = (Bench::new(), MemoryStore::default());
    bench.engine = bench.engine.with_store(store.clone());
    bench.run("put(id=read(id=1))\nreturn read(id=2)").await;
    let records = store.read("", "r1").unwrap().records;
    assert_eq!(
        records.iter().map(|record| json!(record)["type"].clone()).collect::<Vec<_>>(),
        ["attempt", "read", "intent", "done"]
    );
    bench.run("return read(id=1)").await;
    assert_eq!(store.read("", "r2"), Err(StoreError::NotFound));
}

#[test]
fn the_memory_store_forgets_the_oldest_settled_run_first() {
    for store in [MemoryStore::new(3, usize::MAX), MemoryStore::new(100, 35_000)] {
        let _running = store.create("", "running").unwrap();
        for run in ["unsettled", "a", "b", "c", "d"] {
            let mut journal = store.create("", run).unwrap();
            journal
                .append(vec![Record::Intent {
                    tool: "t".into(),
                    arguments: json!("x".repeat(15_000)),
                }])
                .unwrap();
            store.set_unsettled("", run, run == "unsettled").unwrap();
            store.save_value("", run, &Arc::new(json!(run)), 10_000).unwrap();
        }
        let runs = ["running", "unsettled", "a", "b", "c", "d"].into_iter();
        assert_eq!(
            runs.clone().filter(|run| store.read("", run).is_ok()).collect::<Vec<_>>(),
            ["running", "unsettled", "d"]
        );
        assert_eq!(
            runs.filter(|run| store.value("", run).is_ok()).collect::<Vec<_>>(),
            ["b", "c", "d"]
        );
    }
}
