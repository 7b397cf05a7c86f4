//! What the caller's other runs have done, which this one must not repeat unasked.

use foldhash::{HashMap, HashSet};

use super::{Author, GUARD_TIME, History, Mark, Place, StoreError, Writer, journal_error};
use crate::digest::Digest;
use crate::error::RunError;

#[derive(Default)]
pub(crate) struct Guard {
    /// Each list has the oldest first.
    marks: HashMap<Digest, Vec<Mark>>,
    /// Marks from before this time have lapsed.
    since: u64,
    /// The effects that this run has taken over, and so may go past.
    taken_over: HashSet<Place>,
}

impl Guard {
    /// Reads the marks of the caller's unfinished runs. A run that has been stopped or has waited must also
    /// know what was done meanwhile, so with `finished_since` it reads those of finished runs from then on.
    pub(crate) async fn load(
        writer: &mut Writer<'_>,
        taken_over: HashSet<Place>,
        finished_since: Option<u64>,
    ) -> Result<Self, RunError> {
        let Author { store, caller, run, .. } = writer.author;
        let since = writer.author.now().saturating_sub(GUARD_TIME);
        let mut marks = store.marks(caller, since, finished_since).await.map_err(journal_error)?;
        marks.retain(|mark| mark.place.run != run);
        marks.sort_by_key(|mark| (mark.time, mark.place.record));
        let mut guard = Self { marks: HashMap::default(), since, taken_over };
        for mark in marks {
            if mark.digest.is_empty() {
                guard.add(expand(writer, mark).await?);
            } else {
                guard.add(vec![mark]);
            }
        }
        Ok(guard)
    }

    /// Takes in those of these marks that stand in this run's way.
    pub(crate) fn add(&mut self, mut marks: Vec<Mark>) {
        marks.retain(|mark| mark.time >= self.since && !self.taken_over.contains(&mark.place));
        for mark in marks {
            let known = self.marks.entry(mark.digest.clone()).or_default();
            if !known.contains(&mark) {
                known.push(mark);
            }
        }
    }

    /// The same test as a function, for an effect's future to apply.
    pub(crate) fn test(&self) -> impl Fn(&Mark) -> bool + Send + use<> {
        let since = self.since;
        let taken_over = self.taken_over.clone();
        move |mark| mark.time >= since && !taken_over.contains(&mark.place)
    }

    /// The marks of this call or source.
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
