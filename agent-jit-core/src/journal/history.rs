//! What a journal's attempts add up to: the results that a further attempt may reuse.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;

use super::{Place, Question, Record};
use crate::digest::{Digest, call_digest};

/// What a journal knows of how a call ended.
#[derive(Debug, Clone)]
pub(crate) enum Recorded {
    /// An effect's result is missing if it was too deep to keep, or never came.
    Result(Option<Arc<Json>>),
    /// With the tool's message.
    Failure(String),
    /// An effect that was cut off.
    Unknown,
    /// A read whose result there was no room for.
    Forgotten,
}

/// One occurrence of a call, a look at the clock or a sleep.
#[derive(Debug, Clone)]
pub(crate) struct Entry<T> {
    /// Its position in the journal.
    pub(crate) record: usize,
    /// How many effects came before it.
    pub(crate) epoch: usize,
    pub(crate) value: T,
}

/// An effect that was made, or may have been.
#[derive(Debug, Clone)]
pub(crate) struct PastEffect {
    /// The position of its intent.
    pub(crate) record: usize,
    pub(crate) tool: String,
    pub(crate) arguments: Json,
    pub(crate) digest: Digest,
    pub(crate) outcome: Recorded,
    pub(crate) taken_from: Option<Place>,
    pub(crate) in_handler: bool,
    pub(crate) occurrence: usize,
    /// The caller has said that the program is meant to go without it.
    pub(crate) is_left_out: bool,
}

impl PastEffect {
    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.outcome, Recorded::Unknown)
    }

    /// Whether a resumed program is expected to come to it, and in its order.
    pub(crate) fn is_expected(&self) -> bool {
        self.taken_from.is_none() && !self.is_left_out
    }
}

#[derive(Debug, Default)]
pub(crate) struct History {
    /// In program order, so an effect's index is its epoch.
    pub(crate) effects: Vec<PastEffect>,
    /// The digests and occurrences of the effects that were made, and that the caller wants made again.
    pub(crate) superseded: Vec<(Digest, usize)>,
    /// Each call's occurrences in order, with whether they are among `effects`.
    pub(super) calls: HashMap<Digest, VecDeque<Entry<(Recorded, bool)>>>,
    pub(super) times: VecDeque<Entry<String>>,
    pub(super) sleeps: VecDeque<Entry<()>>,
    /// The program of the last attempt. Format 1 has none.
    pub(crate) source: Option<String>,
    /// The program of the last attempt that started an effect.
    pub(crate) source_of_effects: Option<String>,
    pub(crate) has_attempted_effect: bool,
    /// When the last program was allowed to repeat other runs' effects.
    pub(crate) fresh_at: Option<u64>,
    /// The digests of the programs whose order of effects the caller has been shown.
    pub(crate) orders_shown: Vec<Digest>,
    /// The question that has no answer yet.
    pub(crate) question: Option<Question>,
    /// The program has changed since that question, so no answer to it counts.
    pub(crate) is_question_void: bool,
}

impl History {
    /// `is_volatile` tells the reads that are reused even by an attempt on new data.
    pub(crate) fn new(records: &[Record], is_volatile: &dyn Fn(&str) -> bool) -> Self {
        let mut history = Self::default();
        let question = history.read_attempts(records);
        let journal = Journal { records, outcomes: outcomes(records), question };
        let mut left_out = HashSet::default();
        for record in records {
            match record {
                Record::LeftOut { intents } => left_out.extend(intents.iter().copied()),
                Record::Again { intent } => {
                    if let Some(Record::Intent { tool, arguments, occurrence, .. }) =
                        records.get(*intent)
                    {
                        history.superseded.push((call_digest(tool, arguments), *occurrence));
                    }
                }
                _ => {}
            }
        }
        for position in journal.program_order(is_volatile) {
            history.add(&journal, position, left_out.contains(&position));
        }
        history
    }

    /// Takes in what holds for the run as a whole, and gives the position of its open question.
    fn read_attempts(&mut self, records: &[Record]) -> Option<usize> {
        let mut question = None;
        for (position, record) in records.iter().enumerate() {
            match record {
                Record::Attempt(attempt) => {
                    if attempt.source.is_some() {
                        self.source.clone_from(&attempt.source);
                        self.is_question_void = true;
                        self.fresh_at = None;
                    }
                    if attempt.fresh {
                        self.fresh_at = Some(attempt.time);
                    }
                }
                Record::Intent { taken_from: None, .. } => {
                    self.has_attempted_effect = true;
                    if self.source_of_effects != self.source {
                        self.source_of_effects.clone_from(&self.source);
                    }
                    question = None;
                }
                Record::Question(asked) => {
                    question = Some((position, asked));
                    self.is_question_void = false;
                }
                Record::Refused | Record::Ended { error: None, .. } => question = None,
                Record::OrderShown { source } => self.orders_shown.push(source.clone()),
                _ => {}
            }
        }
        let (position, asked) = question?;
        self.question = Some(Question::clone(asked));
        Some(position)
    }

    fn add(&mut self, journal: &Journal<'_>, record: usize, is_left_out: bool) {
        let epoch = self.effects.len();
        let (digest, answer) = match journal.records.get(record) {
            Some(Record::Intent { tool, arguments, taken_from, in_handler, occurrence }) => {
                let Some(outcome) = journal.effect_at(record) else { return };
                let digest = call_digest(tool, arguments);
                self.effects.push(PastEffect {
                    record,
                    tool: tool.clone(),
                    arguments: arguments.clone(),
                    digest: digest.clone(),
                    outcome: outcome.clone(),
                    taken_from: taken_from.clone(),
                    in_handler: *in_handler,
                    occurrence: *occurrence,
                    is_left_out,
                });
                (digest, outcome)
            }
            Some(Record::Read { tool, arguments, result }) => {
                (call_digest(tool, arguments), Recorded::Result(Some(result.clone())))
            }
            Some(Record::ReadWithoutResult { tool, arguments }) => {
                (call_digest(tool, arguments), Recorded::Forgotten)
            }
            Some(Record::Caught { tool, arguments, message, .. }) => {
                (call_digest(tool, arguments), Recorded::Failure(message.clone()))
            }
            Some(Record::Time { time }) => {
                return self.times.push_back(Entry { record, epoch, value: time.clone() });
            }
            Some(Record::Slept) => {
                return self.sleeps.push_back(Entry { record, epoch, value: () });
            }
            _ => return,
        };
        let value = (answer, self.effects.len() > epoch);
        self.calls.entry(digest).or_default().push_back(Entry { record, epoch, value });
    }
}

/// How each effect ended, by the position of its intent. Nothing stands for one that is to be made anew.
fn outcomes(records: &[Record]) -> HashMap<usize, Option<Recorded>> {
    let mut outcomes = HashMap::default();
    for record in records {
        let (intent, outcome) = match record {
            Record::Done { intent, result } => {
                (intent, Some(Recorded::Result(Some(result.clone()))))
            }
            Record::DoneWithoutResult { intent } => (intent, Some(Recorded::Result(None))),
            Record::Failed { intent } | Record::Again { intent } => (intent, None),
            _ => continue,
        };
        outcomes.insert(*intent, outcome);
    }
    outcomes
}

struct Journal<'r> {
    records: &'r [Record],
    outcomes: HashMap<usize, Option<Recorded>>,
    /// The position of the open question.
    question: Option<usize>,
}

impl Journal<'_> {
    /// How the effect with its intent here ended, unless it failed.
    fn effect_at(&self, position: usize) -> Option<Recorded> {
        match self.records.get(position)? {
            Record::Intent { .. } => {
                self.outcomes.get(&position).cloned().unwrap_or(Some(Recorded::Unknown))
            }
            _ => None,
        }
    }

    /// The positions of the records that count: the last attempt's in its order, then whatever it did not
    /// reach of the attempts before.
    fn program_order(&self, is_volatile: &dyn Fn(&str) -> bool) -> Vec<usize> {
        let numbered: Vec<_> = self.records.iter().enumerate().collect();
        let mut earlier = Vec::new();
        let attempts = numbered.chunk_by(|_, (_, next)| !matches!(next, Record::Attempt(_)));
        for (index, attempt) in attempts.clone().enumerate() {
            let mut order = Vec::new();
            for (position, record) in attempt {
                order.push(if let Record::Reused { record } = record {
                    *record
                } else {
                    *position
                });
            }
            self.drop_after_last_effect(&mut order);
            // An attempt on new data that was stopped leaves the old data there to choose.
            let counts = !order.is_empty() || attempts.clone().nth(index + 1).is_none();
            if counts
                && matches!(attempt.first(), Some((_, Record::Attempt(start))) if start.new_data)
            {
                earlier.retain(|position| match self.records.get(*position) {
                    Some(
                        Record::Read { tool, .. } | Record::Caught { tool, effect: false, .. },
                    ) => is_volatile(tool),
                    _ => true,
                });
            }
            let reached: HashSet<_> = order.iter().copied().collect();
            order.extend(earlier.into_iter().filter(|position| !reached.contains(position)));
            self.drop_after_last_effect(&mut order);
            earlier = order;
        }
        earlier
    }

    /// Reads after the last effect, or after the open question, led to nothing.
    fn drop_after_last_effect(&self, positions: &mut Vec<usize>) {
        let last = positions.iter().rposition(|position| {
            self.question == Some(*position) || self.effect_at(*position).is_some()
        });
        positions.truncate(last.map_or(0, |last| last + 1));
    }
}
