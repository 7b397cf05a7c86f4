//! Checks that a store keeps the contract of [`EventStore`].
//!
//! ```
//! use jimu_core::store::{MemoryStore, conformance};
//!
//! let store = MemoryStore::default();
//! assert_eq!(conformance::check(&store, &store.clone()), Ok(()));
//! ```

use std::sync::Arc;

use agent_jit_adapter::conformance::{Violation, expect};
use serde_json::json;

use super::{EventStore, RunEntry, StoreError};
use crate::{EVENT_VERSION, Progress, ProgressState, Recorded};

fn event(sequence: u64, output: serde_json::Value) -> Recorded {
    let (state, output) = (ProgressState::Running, Some(Arc::new(output)));
    let progress = Progress {
        domain: "d".into(),
        attempt: 1,
        state,
        cause: None,
        detail: None,
        note: None,
        output,
    };
    Recorded { event: progress.into(), version: EVENT_VERSION, sequence, time_ms: 1 << 42 }
}

/// Runs every check on an empty store, through two handles to it, as two processes would have.
///
/// # Errors
/// The first rule that the store breaks.
pub fn check(first: &dyn EventStore, second: &dyn EventStore) -> Result<(), Violation> {
    let conflict = |run: &str| Err(StoreError::Conflict(run.to_owned()));
    let outputs =
        [json!(null), json!({"z": u64::MAX, "a": "'); --\0 é🚢"}), json!("long ".repeat(1 << 20))];
    let log: Vec<_> = (0..)
        .zip(outputs.into_iter().chain((0..9).map(|n| json!(n))))
        .map(|(sequence, output)| event(sequence, output))
        .collect();
    let (start, rest) = log.split_at(2);

    expect("an unknown run has no events", first.events("b", 0), Ok(Vec::new()))?;
    expect("a log starts at 0", first.append("b", "one", rest), conflict("b"))?;
    expect("a refused append makes no run", first.caller("b"), Ok(None))?;
    expect("events are appended", first.append("b", "one", start), Ok(()))?;
    expect("a stale append is refused", second.append("b", "two", &log), conflict("b"))?;
    expect("another handle can append", second.append("b", "two", rest), Ok(()))?;
    expect(
        "events come back whole and in order",
        first.events("b", 0).map(|events| events == log),
        Ok(true),
    )?;
    expect(
        "events can be read from the middle",
        first.events("b", 2).map(|events| events == rest),
        Ok(true),
    )?;
    expect("there is nothing past the end", first.events("b", 99), Ok(Vec::new()))?;

    expect("runs are apart", second.append("a", "two", start), Ok(()))?;
    let entry = |id: &str, caller: &str| RunEntry { id: id.into(), caller: caller.into() };
    expect("a run stays its first caller's", second.caller("b"), Ok(Some("one".into())))?;
    expect(
        "runs are listed oldest first",
        first.runs(None),
        Ok(vec![entry("b", "one"), entry("a", "two")]),
    )?;
    expect(
        "one caller's runs can be listed",
        first.runs(Some("two")),
        Ok(vec![entry("a", "two")]),
    )?;

    let ownership = first.own("b");
    expect("a free run can be owned", ownership.as_ref().err(), None)?;
    for store in [first, second] {
        expect(
            "ownership shows",
            (store.is_owned("b"), store.is_owned("a")),
            (Ok(true), Ok(false)),
        )?;
        expect("a run has one owner", store.own("b").map(drop), conflict("b"))?;
    }
    drop(ownership);
    expect(
        "a run that was given up is free at once",
        (second.is_owned("b"), second.own("b").map(drop)),
        (Ok(false), Ok(())),
    )
}
