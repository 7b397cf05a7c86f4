//! What the caller's other runs have done, which this one must not repeat unasked.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Author, GUARD_TIME, History, Mark, Place, StoreError, Writer, journal_error};
use crate::digest::Digest;
use crate::error::RunError;

#[derive(Default)]
pub(crate) struct Guard {
    pub(crate) rule: Rule,
    /// The marks that stop this run. Each list has the oldest first.
    marks: HashMap<Digest, Vec<Mark>>,
    /// Those that it may go past on purpose.
    overridden: HashMap<Digest, Vec<Mark>>,
}

/// Which of other runs' marks concern this run. An effect's future takes a copy.
#[derive(Default, Clone)]
pub(crate) struct Rule {
    /// Marks from before this time have lapsed.
    since: u64,
    /// The caller has asked to repeat what was done up to this time.
    overridden_until: Option<u64>,
    /// The effects that this run has taken over.
    taken_over: Option<Arc<HashSet<Place>>>,
}

impl Rule {
    pub(crate) fn concerns(&self, mark: &Mark) -> bool {
        let is_taken_over =
            self.taken_over.as_ref().is_some_and(|taken| taken.contains(&mark.place));
        mark.time >= self.since && !is_taken_over
    }

    pub(crate) fn overrides(&self, mark: &Mark) -> bool {
        self.overridden_until.is_some_and(|until| mark.time <= until)
    }
}

impl Guard {
    /// Reads the marks of the caller's unfinished runs. A run that has been stopped or has waited must also
    /// know what was done meanwhile, so with `finished_since` it reads those of finished runs from then on.
    pub(crate) async fn load(
        writer: &mut Writer<'_>,
        history: &History,
        finished_since: Option<u64>,
    ) -> Result<Self, RunError> {
        let Author { store, caller, run, .. } = writer.author;
        let since = writer.author.now().saturating_sub(GUARD_TIME);
        let mut marks = store.marks(caller, since, finished_since).await.map_err(journal_error)?;
        marks.retain(|mark| mark.place.run != run);
        marks.sort_by_key(|mark| (mark.time, mark.place.record));
        let taken_over = history.effects.iter().filter_map(|effect| effect.taken_from.clone());
        let rule = Rule {
            since,
            overridden_until: if writer.is_fresh { Some(u64::MAX) } else { history.fresh_at },
            taken_over: Some(Arc::new(taken_over.collect())),
        };
        let mut guard = Self { rule, ..Self::default() };
        for mark in marks {
            if mark.digest.is_empty() {
                guard.add(expand(writer, mark).await?);
            } else {
                guard.add(vec![mark]);
            }
        }
        Ok(guard)
    }

    /// Takes in those of these marks that concern this run.
    pub(crate) fn add(&mut self, marks: Vec<Mark>) {
        for mark in marks.into_iter().filter(|mark| self.rule.concerns(mark)) {
            let marks =
                if self.rule.overrides(&mark) { &mut self.overridden } else { &mut self.marks };
            let known = marks.entry(mark.digest.clone()).or_default();
            if !known.iter().any(|other| other.place == mark.place) {
                known.push(mark);
            }
        }
    }

    /// The marks of this call or source that the run may go past.
    pub(crate) fn overridden(&self, digest: &str) -> &[Mark] {
        self.overridden.get(digest).map_or(&[], Vec::as_slice)
    }

    /// The marks of this call or source that stop the run.
    pub(crate) fn against(&self, digest: &str) -> &[Mark] {
        self.marks.get(digest).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.marks.values().flatten()
    }
}

/// Puts a mark for each effect in place of the one that stands for a whole run in format 1. Only here, behind
/// whatever wraps the store, do that run's arguments read as they were sent.
async fn expand(writer: &mut Writer<'_>, whole: Mark) -> Result<Vec<Mark>, RunError> {
    let Author { store, caller, .. } = writer.author;
    let run = &whole.place.run;
    let records = match store.read(caller, run).await {
        Ok(snapshot) => snapshot.records,
        Err(StoreError::NotFound) => Vec::new(),
        // `fresh` needs nothing from it, and is the way past one that is damaged.
        Err(_) if writer.is_fresh => Vec::new(),
        Err(error) => {
            return Err(journal_error(StoreError::Failed(format!(
                "the unfinished run {run} is unreadable ({error}); fresh goes on without it"
            ))));
        }
    };
    writer.unmark(whole.place.clone());
    let mut marks = Vec::new();
    for effect in History::new(&records, &|_| false).effects {
        let place = Place { run: run.clone(), record: effect.record };
        let mark = Mark { place, tool: effect.tool, digest: effect.digest, time: whole.time };
        writer.mark(mark.clone());
        marks.push(mark);
    }
    Ok(marks)
}
