//! The journal's format.

use agent_jit_core::journal::{FORMAT_VERSION, JournalStore, Record, StoreError};
use serde_json::{Value as Json, json};

use crate::office::Office;

/// Journals on disk outlive a build, so a change here needs a new `FORMAT_VERSION`.
#[test]
fn the_json_of_every_record_is_fixed() {
    assert_eq!(FORMAT_VERSION, 2);
    for line in include_str!("records.jsonl").lines() {
        let record: Record = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::to_string(&record).unwrap(), line);
    }
    let first_format: Record = serde_json::from_str(r#"{"type":"attempt"}"#).unwrap();
    assert_eq!(first_format, Record::Attempt(Default::default()));
}

#[tokio::test(start_paused = true)]
async fn only_what_an_effect_rests_on_is_written() {
    let office = Office::new();
    office.run("send(to=list_open())\nreturn list_open()").await;
    let records = office.store.read("", "r1").await.unwrap().records;
    let types: Vec<Json> = records.iter().map(|record| json!(record)["type"].clone()).collect();
    assert_eq!(types, ["attempt", "read", "intent", "done", "ended"]);
    office.run("return list_open()").await;
    assert_eq!(office.store.read("", "r2").await, Err(StoreError::NotFound));
}
