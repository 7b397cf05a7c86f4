//! A stored run as a person looks back on it.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use serde_json::Value as Json;

use super::{CallEntry, Record, RunEntry, RunState, Snapshot};
use crate::approval::Preview;
use crate::observer::CallState;

/// All that is known of a run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// Its id, state and summary.
    #[serde(flatten)]
    pub entry: RunEntry,
    /// The program of its last attempt. A journal in format 1 has none.
    pub source: Option<String>,
    /// The last that the host gave to [`Engine::with_setup`](crate::Engine::with_setup).
    pub setup: Option<Arc<Json>>,
    /// Its attempts in order.
    pub attempts: Vec<AttemptReport>,
    /// What it is waiting with.
    pub preview: Option<Preview>,
}

/// One attempt at a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AttemptReport {
    /// Milliseconds since 1970.
    pub started: u64,
    /// The same. An attempt that is running or was killed has none.
    pub ended: Option<u64>,
    /// Its program, unless that is the same as before.
    pub source: Option<String>,
    /// Every effect and the first 1,000 reads, in starting order.
    pub calls: Vec<CallEntry>,
    /// Why it did not succeed.
    pub error: Option<String>,
}

impl From<Snapshot> for RunReport {
    fn from(Snapshot { entry, records }: Snapshot) -> Self {
        let mut report =
            Self { entry, source: None, setup: None, attempts: Vec::new(), preview: None };
        let mut first = 0;
        for records in records.chunk_by(|_, next| !matches!(next, Record::Attempt(_))) {
            report.add_attempt(first, records);
            first += records.len();
        }
        if report.entry.state != RunState::Waiting {
            report.preview = None;
        }
        report
    }
}

impl RunReport {
    /// `first` is the position of the first of these records.
    fn add_attempt(&mut self, first: usize, records: &[Record]) {
        let mut attempt =
            AttemptReport { started: self.entry.summary.started, ..Default::default() };
        for record in records {
            match record {
                Record::Attempt(start) => {
                    attempt.started = attempt.started.max(start.time);
                    attempt.source.clone_from(&start.source);
                    self.source = start.source.clone().or(self.source.take());
                    self.setup = start.setup.clone().or(self.setup.take());
                }
                Record::Call(call) => attempt.calls.push(call.clone()),
                Record::Question(question) => self.preview = Some(question.preview.clone()),
                Record::Ended { time, error, .. } => {
                    attempt.ended = Some(*time);
                    attempt.error.clone_from(error);
                }
                _ => {}
            }
        }
        attempt.calls.sort_by_key(|call| call.id);
        let has_log = !attempt.calls.is_empty();
        if !has_log || attempt.ended.is_none() {
            // A log has every call but those that were in flight when the process died.
            let unlogged = calls_in(first, records).into_iter();
            for call in unlogged.filter(|call| !has_log || call.state == CallState::Unknown) {
                let id = attempt.calls.last().map_or(0, |last| last.id + 1);
                attempt.calls.push(CallEntry { id, ..call });
            }
        }
        self.attempts.push(attempt);
    }
}

/// The calls that the records for resuming tell of.
fn calls_in(first: usize, records: &[Record]) -> Vec<CallEntry> {
    let mut states = HashMap::default();
    for record in records {
        match record {
            Record::Done { intent, .. } | Record::DoneWithoutResult { intent } => {
                states.insert(*intent, CallState::Done);
            }
            Record::Failed { intent } => _ = states.insert(*intent, CallState::Failed),
            _ => {}
        }
    }
    let mut calls = Vec::new();
    for (position, record) in (first..).zip(records) {
        let (tool, arguments, state) = match record {
            Record::Intent { tool, arguments, taken_from: None, .. } => {
                (tool, arguments, states.get(&position).copied().unwrap_or(CallState::Unknown))
            }
            Record::Read { tool, arguments, .. }
            | Record::ReadWithoutResult { tool, arguments } => (tool, arguments, CallState::Done),
            Record::Caught { tool, arguments, effect: false, .. } => {
                (tool, arguments, CallState::Failed)
            }
            _ => continue,
        };
        calls.push(CallEntry {
            id: calls.len(),
            tool: tool.clone(),
            arguments: arguments.clone(),
            effect: matches!(record, Record::Intent { .. }),
            state,
            milliseconds: None,
            error: None,
        });
    }
    calls
}
