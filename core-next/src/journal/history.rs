//! What a journal's attempts add up to: the results that a further attempt may reuse.

use std::collections::VecDeque;
use std::sync::Arc;

use agent_jit_adapter::canonical_json;
use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;

use super::Record;

/// A tool and its arguments. Models fix a program by rewriting it, so nothing else identifies a call.
pub(super) type CallKey = (String, String);

pub(super) fn call_key(tool: &str, arguments: &Json) -> CallKey {
    (tool.to_owned(), canonical_json(arguments))
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    /// Its position in the journal.
    pub(super) record: usize,
    /// How many effects came before it.
    pub(super) epoch: usize,
    pub(super) answer: Answer,
}

#[derive(Debug, Clone)]
pub(super) enum Answer {
    /// Missing if it was too deep to keep.
    Known(Option<Arc<Json>>),
    /// With the tool's message.
    Caught(String),
    Unknown,
}

/// Each queue holds one call's occurrences in order.
#[derive(Debug, Default)]
pub(super) struct History {
    pub(super) effects: HashMap<CallKey, VecDeque<Entry>>,
    pub(super) reads: HashMap<CallKey, VecDeque<Entry>>,
    pub(super) times: VecDeque<Entry>,
    pub(super) finished_effects: usize,
}

impl History {
    pub(super) fn new(records: &[Record]) -> Self {
        let mut outcomes = HashMap::default();
        for record in records {
            match record {
                Record::Done { intent, result } => {
                    outcomes.insert(*intent, Some(Answer::Known(Some(result.clone()))))
                }
                Record::DoneWithoutResult { intent } => {
                    outcomes.insert(*intent, Some(Answer::Known(None)))
                }
                Record::Failed { intent } => outcomes.insert(*intent, None),
                _ => None,
            };
        }
        let effect_at = |position| match records.get(position)? {
            Record::Intent { .. } => {
                outcomes.get(&position).cloned().unwrap_or(Some(Answer::Unknown))
            }
            _ => None,
        };
        let (mut history, mut epoch) = (Self::default(), 0);
        for position in program_order(records, |position| effect_at(position).is_some()) {
            let entry = |answer| Entry { record: position, epoch, answer };
            match (records.get(position), effect_at(position)) {
                (Some(Record::Intent { tool, arguments }), Some(answer)) => {
                    history.finished_effects += usize::from(matches!(answer, Answer::Known(_)));
                    history
                        .effects
                        .entry(call_key(tool, arguments))
                        .or_default()
                        .push_back(entry(answer));
                    epoch += 1;
                }
                (Some(Record::Read { tool, arguments, result }), _) => {
                    history
                        .reads
                        .entry(call_key(tool, arguments))
                        .or_default()
                        .push_back(entry(Answer::Known(Some(result.clone()))));
                }
                (Some(Record::Caught { tool, arguments, message, effect }), _) => {
                    let calls = if *effect { &mut history.effects } else { &mut history.reads };
                    calls
                        .entry(call_key(tool, arguments))
                        .or_default()
                        .push_back(entry(Answer::Caught(message.clone())));
                }
                (Some(Record::Time { time }), _) => history
                    .times
                    .push_back(entry(Answer::Known(Some(Arc::new(time.as_str().into()))))),
                _ => {}
            }
        }
        history
    }
}

/// The positions of the records that count: the last attempt's in its order, then whatever it did not
/// reach of the attempts before. Reads after an attempt's last effect led to nothing, and are left out.
fn program_order(records: &[Record], is_effect: impl Fn(usize) -> bool) -> Vec<usize> {
    let up_to_last_effect = |mut positions: Vec<usize>| {
        positions.truncate(
            positions.iter().rposition(|position| is_effect(*position)).map_or(0, |last| last + 1),
        );
        positions
    };
    let numbered: Vec<_> = records.iter().enumerate().collect();
    numbered.split(|(_, record)| matches!(record, Record::Attempt)).fold(
        Vec::new(),
        |earlier, attempt| {
            let used = attempt.iter().map(|(position, record)| {
                if let Record::Reused { record } = record { *record } else { *position }
            });
            let mut order = up_to_last_effect(used.collect());
            let reached: HashSet<_> = order.iter().copied().collect();
            order.extend(earlier.into_iter().filter(|position| !reached.contains(position)));
            up_to_last_effect(order)
        },
    )
}
