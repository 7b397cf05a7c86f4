//! What a run can answer without asking a tool: its earlier attempts' results, this attempt's so far, and
//! the volatile reads and times that a rehearsal took for it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value as Json;

use super::history::Entry;
use super::{History, PastEffect, Recorded, read_time};
use crate::digest::Digest;

#[derive(Default)]
pub(crate) struct Past {
    /// It loses each occurrence as the run comes to it.
    pub(crate) history: History,
    /// The indexes of the history's effects that the run has come to, in that order.
    pub(crate) matched: IndexSet<usize>,
    /// For each tool, how many of the history's effects the run is still expected to come to.
    unmatched: HashMap<String, usize>,
    /// Reads from before this epoch are older than an effect that has been reused.
    epoch: usize,
    /// This attempt's calls, for a second machine to go through again.
    log: IndexMap<Digest, Logged>,
    times: Vec<Duration>,
    pub(crate) pinned_reads: HashMap<Digest, VecDeque<Arc<Json>>>,
    pub(crate) pinned_times: VecDeque<Duration>,
}

#[derive(Default)]
struct Logged {
    /// The tool and the arguments, if it is a read that can be made again.
    read: Option<(String, Json)>,
    answers: Vec<Recorded>,
}

/// A call that a resumed run has come to.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'c> {
    pub(crate) digest: &'c str,
    pub(crate) is_effect: bool,
    /// The program may go on after a failure here, and no new effect may have mended one.
    pub(crate) takes_failure: bool,
    pub(crate) is_idempotent: bool,
}

/// What the history says to do about such a call.
pub(crate) enum Reuse {
    MakeAnew,
    /// The history's unknown effect with this index is idempotent, so it is simply made again.
    Retry(usize),
    /// With the position of its record, and its index if it is one of the history's effects.
    Answer {
        record: usize,
        answer: Recorded,
        effect: Option<usize>,
    },
    /// The read was made before an effect that now precedes it, and a new one would see effects that the
    /// program has not reached.
    Misplaced,
}

/// One occurrence of a call, as a rehearsal finds it.
pub(crate) enum Recalled {
    /// This attempt has had this answer, or is sure to get it.
    Own(Recorded),
    /// It is in the history, with its index if it is one of the effects there.
    Earlier(Recorded, Option<usize>),
}

impl Past {
    pub(crate) fn new(mut history: History) -> Self {
        let mut past = Self::default();
        for effect in history.effects.iter().filter(|effect| effect.is_expected()) {
            *past.unmatched.entry(effect.tool.clone()).or_default() += 1;
        }
        if let Some(question) = &mut history.question {
            for (digest, result) in question.volatile.drain(..) {
                past.pinned_reads.entry(digest).or_default().push_back(result);
            }
            past.pinned_times.extend(question.times.iter().filter_map(|time| read_time(time)));
        }
        Self { history, ..past }
    }

    /// The history's effects that the run has not come to, each with its index.
    pub(crate) fn effects_left(&self) -> impl Iterator<Item = (usize, &PastEffect)> {
        self.history.effects.iter().enumerate().filter(|(index, _)| !self.matched.contains(index))
    }

    pub(crate) fn expects_more_of(&self, tool: &str) -> bool {
        self.unmatched.get(tool).is_some_and(|count| *count > 0)
    }

    /// Whether [`Past::reuse`] has an answer to this effect.
    pub(crate) fn has_answer(&self, wanted: Wanted<'_>) -> bool {
        match self.history.calls.get(wanted.digest).and_then(VecDeque::front) {
            Some(Entry { value: (answer, _), .. }) => is_usable(answer, wanted),
            None => false,
        }
    }

    /// Takes the call's next occurrence out of the history.
    pub(crate) fn reuse(&mut self, wanted: Wanted<'_>) -> Reuse {
        let occurrences = self.history.calls.get_mut(wanted.digest);
        let Some(occurrences) = occurrences.filter(|occurrences| !occurrences.is_empty()) else {
            return Reuse::MakeAnew;
        };
        while let Some(Entry { record, epoch, value: (answer, is_effect) }) =
            occurrences.pop_front()
        {
            if !is_effect && !wanted.is_effect && epoch < self.epoch {
                continue;
            }
            if !is_usable(&answer, wanted) {
                return if matches!(answer, Recorded::Unknown) {
                    Reuse::Retry(epoch)
                } else {
                    Reuse::MakeAnew
                };
            }
            return Reuse::Answer { record, answer, effect: is_effect.then_some(epoch) };
        }
        if self.effects_left().any(|(_, effect)| effect.is_expected() && !effect.is_unknown()) {
            Reuse::Misplaced
        } else {
            Reuse::MakeAnew
        }
    }

    /// The run has come to the history's effect with this index.
    pub(crate) fn note_matched(&mut self, index: usize) {
        self.matched.insert(index);
        let Some(effect) = self.history.effects.get(index).filter(|effect| effect.is_expected())
        else {
            return;
        };
        self.epoch = self.epoch.max(index + 1);
        if let Some(count) = self.unmatched.get_mut(&effect.tool) {
            *count = count.saturating_sub(1);
        }
    }

    /// The time that an earlier attempt saw at this point, with the position of its record.
    pub(crate) fn reuse_time(&mut self) -> Option<(usize, Duration)> {
        let entry = next_from_epoch(&mut self.history.times, self.epoch)?;
        Some((entry.record, read_time(&entry.value)?))
    }

    /// The position of an earlier attempt's sleep at this point.
    pub(crate) fn reuse_sleep(&mut self) -> Option<usize> {
        next_from_epoch(&mut self.history.sleeps, self.epoch).map(|entry| entry.record)
    }

    /// Notes an answer that the program got. `read` is given for a read that can be made again.
    pub(crate) fn log(&mut self, digest: Digest, read: Option<(&str, &Json)>, answer: Recorded) {
        let logged = self.log.entry(digest).or_default();
        if logged.read.is_none() {
            logged.read = read.map(|(tool, arguments)| (tool.to_owned(), arguments.clone()));
        }
        logged.answers.push(answer);
    }

    pub(crate) fn log_time(&mut self, time: Duration) {
        self.times.push(time);
    }

    /// This attempt's reads that can be made again, each with its tool and arguments.
    pub(crate) fn logged_reads(&self) -> impl Iterator<Item = (&Digest, &(String, Json))> {
        self.log.iter().filter_map(|(digest, logged)| Some((digest, logged.read.as_ref()?)))
    }

    /// How often this attempt has come to the call.
    pub(crate) fn times_logged(&self, digest: &str) -> usize {
        self.log.get(digest).map_or(0, |logged| logged.answers.len())
    }

    /// All the answers to a call that this attempt has had or has left in the history.
    pub(crate) fn answers(&self, digest: &str) -> impl Iterator<Item = &Recorded> {
        let logged = self.log.get(digest).into_iter().flat_map(|logged| &logged.answers);
        let left = self.history.calls.get(digest).into_iter().flatten();
        logged.chain(left.map(|entry| &entry.value.0))
    }

    /// An occurrence of a call, counted from the start of the program.
    pub(crate) fn recall(&self, digest: &str, occurrence: usize) -> Option<Recalled> {
        if let Some(answer) = self.log.get(digest).and_then(|logged| logged.answers.get(occurrence))
        {
            return Some(Recalled::Own(answer.clone()));
        }
        let occurrence = occurrence - self.times_logged(digest);
        let left = self.history.calls.get(digest);
        if let Some(Entry { epoch, value: (answer, is_effect), .. }) =
            left.and_then(|left| left.get(occurrence))
        {
            return Some(Recalled::Earlier(answer.clone(), is_effect.then_some(*epoch)));
        }
        let pinned =
            self.pinned_reads.get(digest)?.get(occurrence - left.map_or(0, VecDeque::len))?;
        Some(Recalled::Own(Recorded::Result(Some(pinned.clone()))))
    }

    /// Whether the program has a time that a later reading could be compared with.
    pub(crate) fn has_seen_clock(&self) -> bool {
        !self.times.is_empty() || !self.pinned_times.is_empty()
    }

    /// How often this attempt has looked at the clock.
    pub(crate) fn clock_readings(&self) -> usize {
        self.times.len()
    }

    /// A reading of the clock, counted from the start of the program.
    pub(crate) fn recall_time(&self, reading: usize) -> Option<Duration> {
        let Some(reading) = reading.checked_sub(self.times.len()) else {
            return self.times.get(reading).copied();
        };
        match self.history.times.get(reading) {
            Some(entry) => read_time(&entry.value),
            None => self.pinned_times.get(reading - self.history.times.len()).copied(),
        }
    }
}

/// A failure that would now end the run, or that a new effect may have mended, is worth another try.
fn is_usable(answer: &Recorded, wanted: Wanted<'_>) -> bool {
    match answer {
        Recorded::Result(_) => true,
        Recorded::Unknown => !wanted.is_idempotent,
        Recorded::Failure(_) => wanted.takes_failure,
        Recorded::Forgotten => false,
    }
}

fn next_from_epoch<T>(entries: &mut VecDeque<Entry<T>>, epoch: usize) -> Option<Entry<T>> {
    std::iter::from_fn(|| entries.pop_front()).find(|entry| entry.epoch >= epoch)
}
