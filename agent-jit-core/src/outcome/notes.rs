//! What the caller must hear of a run's effects even if it succeeds.

use indexmap::IndexMap;

use super::Outcome;
use crate::error::ErrorKind;
use crate::observer::CallState;
use crate::wording::{call_text, clip, counted, listing};

impl Outcome {
    /// Sentences on what was reused, which effects failed and were caught or had a faulty result, and
    /// which guards were lifted.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.reuse_note());
        if self.result.is_ok() {
            notes.extend(self.caught_note());
        }
        if let Some(first) = self.remarks.faulty.first() {
            let others = match self.remarks.faulty.len() - 1 {
                0 => String::new(),
                count => format!(" The like holds for {}.", counted(count, "other effect")),
            };
            notes.push(format!("{}.{others}", clip(first, 400)));
        }
        notes.extend(self.lifted_note());
        notes
    }

    /// For a resumed run, what was taken from the journal and what was left there.
    pub fn reuse_note(&self) -> Option<String> {
        if !self.remarks.is_resumed {
            return None;
        }
        let effects =
            self.effects.iter().filter(|effect| effect.state == CallState::Replayed).count();
        let reads = counted(self.counts.replayed - self.counts.replayed_failures - effects, "read");
        let effects = counted(effects, "finished effect");
        let reused = match self.counts.replayed_failures {
            0 => format!("{effects} and {reads}"),
            failures => format!("{effects}, {reads} and {}", counted(failures, "caught failure")),
        };
        let made = self.effects.iter().filter(|effect| effect.state == CallState::Done).count();
        let mut note = format!("Reused {reused}; made {}.", counted(made, "new effect"));
        // A conflict's own message says which effects it is about.
        let is_conflict =
            self.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict);
        if !self.remarks.not_reached.is_empty() && !is_conflict {
            let calls = listing(&self.remarks.not_reached);
            note +=
                &format!(" An earlier attempt also made {calls}, which this one did not come to.");
        }
        Some(note)
    }

    /// `except Exception: pass` is a habit.
    fn caught_note(&self) -> Option<String> {
        const SHOWN: usize = 3;
        let mut failed = self.effects.iter().filter(|effect| effect.state == CallState::Failed);
        let mut shown = Vec::new();
        for effect in failed.by_ref().take(SHOWN) {
            let error = clip(effect.error.as_deref().unwrap_or_default(), 200);
            shown.push(format!("{}: {error}", call_text(&effect.tool, &effect.arguments)));
        }
        let count = shown.len() + failed.count();
        let more = if count > SHOWN { "; …" } else { "" };
        let effects = counted(count, "effect");
        (count > 0).then(|| {
            format!("The program caught the failure of {effects}: {}{more}.", shown.join("; "))
        })
    }

    fn lifted_note(&self) -> Option<String> {
        let mut runs = IndexMap::<_, IndexMap<_, usize>>::new();
        for mark in &self.remarks.lifted {
            let tools = runs.entry(&mark.place.run).or_default();
            if !mark.tool.is_empty() {
                *tools.entry(&mark.tool).or_default() += 1;
            }
        }
        let mut parts = Vec::new();
        for (run, tools) in runs {
            let calls = tools.iter().map(|(tool, count)| format!("{tool} x{count}"));
            let calls = if tools.is_empty() { "the program".to_owned() } else { listing(calls) };
            parts.push(format!("{calls} of run {run}"));
        }
        (!parts.is_empty())
            .then(|| format!("Repeated on purpose, and no longer guarded: {}.", listing(parts)))
    }
}
