//! The store on disk.
#![cfg(test)]

mod format;
mod migration;
mod processes;
mod pruning;
mod resuming;
mod rules;

use std::path::Path;
use std::sync::Arc;

use agent_jit_core::journal::{
    Attempt, Batch, JournalStore, Mark, Place, Record, RunState, StoreError, Summary,
};
use futures::executor::block_on;
use serde_json::{Value, json};

const CALLER: &str = "ada";

fn attempt() -> Record {
    Record::Attempt(Attempt::default())
}

fn intent(to: impl Into<Value>) -> Record {
    let intent = json!({"type": "intent", "tool": "send", "arguments": {"to": to.into()}});
    serde_json::from_value(intent).unwrap()
}

fn read_of(bytes: usize) -> Record {
    let result = Arc::new("x".repeat(bytes).into());
    Record::Read { tool: "fetch".into(), arguments: json!({}), result }
}

fn mark(run: &str, record: usize, digest: &str, time: u64) -> Mark {
    let place = Place { run: run.into(), record };
    Mark { place, tool: "send".into(), digest: digest.into(), time }
}

/// The batch that makes a run.
fn first(time: u64, state: RunState, records: Vec<Record>) -> Batch {
    let summary = Summary { started: time, title: "return 1".into(), error: None };
    Batch { time, records, state: Some(state), summary: Some(summary), ..Batch::default() }
}

fn append(position: usize, records: Vec<Record>) -> Batch {
    Batch { position, records, ..Batch::default() }
}

fn write(store: &dyn JournalStore, run: &str, batch: Batch) -> Vec<Mark> {
    block_on(store.write(CALLER, run, batch)).unwrap()
}

fn records(store: &dyn JournalStore, run: &str) -> Result<Vec<Record>, StoreError> {
    block_on(store.read(CALLER, run)).map(|snapshot| snapshot.records)
}

fn state_of(store: &dyn JournalStore, run: &str) -> RunState {
    block_on(store.read(CALLER, run)).unwrap().entry.state
}

fn run_ids(store: &dyn JournalStore) -> Vec<String> {
    block_on(store.runs(CALLER)).unwrap().into_iter().map(|entry| entry.run).collect()
}

fn save(store: &dyn JournalStore, run: &str, value: impl Into<Value>) {
    block_on(store.save_value(CALLER, run, &Arc::new(value.into()), 8)).unwrap();
}

fn value(store: &dyn JournalStore, run: &str) -> Result<Value, StoreError> {
    block_on(store.value(CALLER, run)).map(Arc::unwrap_or_clone)
}

fn file_names(directory: &Path) -> Vec<String> {
    let files = std::fs::read_dir(directory).unwrap();
    let mut names: Vec<_> =
        files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
