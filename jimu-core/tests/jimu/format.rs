//! Stored runs must stay readable, so a change to these files needs a new format version.

use jimu_core::store::{EventStore, MemoryStore, StoreError};
use jimu_core::*;
use serde_json::{Value as Json, json};

use crate::bench::*;

const PLAN: &str = include_str!("golden/plan.json");
const LOG: &str = include_str!("golden/events-v1.jsonl");

fn golden_log() -> Vec<Recorded> {
    LOG.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_digest_is_pinned() {
    assert_eq!(Plan::parse(PLAN).unwrap().digest(), include_str!("golden/plan.sha256").trim());
}

#[tokio::test(start_paused = true)]
async fn the_events_are_pinned() {
    let (bench, plan) = (Bench::new(), serde_json::from_str::<Json>(PLAN).unwrap());
    bench.script().decisions.push_back(Decision::Reject(Some("Not yet".into())));
    bench.will("work a", [Act::Fail, Act::Say(Json::Null)]);
    bench.will("audit b", [verdicts(&["fail"])]);
    bench.plan(plan.clone()).await;
    bench.plan(plan).await;
    bench.resume().await.unwrap();
    bench.resume_with(Resume { note: Some("Again".into()), ..from("b") }).await.unwrap();
    let written: Vec<_> = bench.log().iter().map(|recorded| json!(recorded).to_string()).collect();
    assert_eq!(written, LOG.lines().collect::<Vec<_>>());
}

#[test]
fn the_pinned_log_loads_and_folds() {
    let store = MemoryStore::default();
    store.append(RUN, "", &golden_log()).unwrap();
    let run = Runs::new(store).load(RUN).unwrap();
    assert_eq!((run.status(), run.approved().unwrap().revision), (Status::Passed, 2));
    assert_eq!(run.domain("a").output.as_deref(), Some(&Json::Null));
    assert_eq!(run.domain("b").output.as_deref(), Some(&json!("<b2>")));
}

#[test]
fn a_log_that_breaks_the_rules_is_damaged() {
    let log: Vec<_> = golden_log().into_iter().map(|recorded| recorded.event).collect();
    let missing = [
        "revision 2: approved",
        "a attempt 1: failed",
        "a attempt 2: audit says",
        "b attempt 2: audit says",
    ];
    for missing in missing {
        let mut run = Run::new(RUN);
        let mut rest = log.iter().filter(|event| !event.to_string().contains(missing));
        assert!(
            matches!(rest.try_for_each(|event| run.apply(event)), Err(StoreError::Damaged(_))),
            "{missing}"
        );
    }
}
