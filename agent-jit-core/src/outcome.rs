//! How a run ended, and what the model is told of it.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use crate::budget::{fit, size_within};
use crate::error::{ErrorKind, RunError};
use crate::observer::CallState;
use crate::source::Span;
use crate::wording::{counted, listing, preview};

/// Everything that came of one run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// The id for `resume` and `result()`. A resumed run keeps its id.
    pub run: String,
    /// The whole value, or the first error in program order.
    pub result: Result<Arc<Json>, RunError>,
    /// What the program printed, also if it failed. Past the result budget it is cut, and says so.
    pub output: String,
    /// Every effect that was started or replayed, in program order.
    pub effects: Vec<Effect>,
    /// How much the run did.
    pub counts: Counts,
    /// After a failure, the effects that never started, in words.
    pub(crate) not_started: Vec<String>,
    /// After a resume, the earlier attempts' finished effects that this one did not come to.
    pub(crate) not_reached: Vec<String>,
    /// Why the value could not be kept for `result()`.
    pub(crate) save_error: Option<String>,
    pub(crate) budget: usize,
}

/// What `print` wrote.
#[derive(Debug, Default)]
pub(crate) struct Printed {
    pub(crate) text: String,
    /// The bytes that were not kept.
    pub(crate) dropped: usize,
}

impl Printed {
    pub(crate) fn into_output(self) -> String {
        match self.dropped {
            0 => self.text,
            dropped => format!("{}…[{dropped} more bytes]", self.text),
        }
    }
}

/// A call that is not read-only.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// The tool's name.
    pub tool: String,
    /// What it was given.
    pub arguments: Json,
    /// What became of it.
    pub state: CallState,
    /// The source line, from 1.
    pub line: usize,
    /// The index of its item in the innermost loop, if it is in one.
    pub item: Option<usize>,
    pub(crate) span: Span,
}

impl Effect {
    pub(crate) fn new(tool: &str, arguments: Json, span: Span, item: Option<usize>) -> Self {
        Self { tool: tool.to_owned(), arguments, state: CallState::Unknown, line: 0, item, span }
    }
}

/// How much a run did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Calls made, effects included.
    pub calls: usize,
    /// Effects made.
    pub effects: usize,
    /// Calls answered from the journal instead.
    pub replayed: usize,
    /// Those among them that gave a failure which `try` had caught before.
    pub replayed_failures: usize,
    /// Items that would have made calls, left unstarted because enough results had come.
    pub skipped: usize,
    /// Evaluation steps.
    pub steps: u64,
    /// The steps of looking ahead for calls to start early. They do not count against the limit.
    pub look_ahead_steps: u64,
    /// The size of all tool results as compact JSON. Escapes are not counted, and a float counts as 8 bytes.
    pub result_bytes: usize,
    /// `result_bytes` less what the model is shown of the final value.
    pub bytes_kept_out: usize,
}

impl Outcome {
    /// The text for the model: `Ok` with JSON, or `Err` with the failure report.
    ///
    /// The JSON is the value itself. If that had to be cut, or results were reused, it is
    /// `{"note", "run", "value"}` instead. What the program printed comes before `value`, as `output`.
    ///
    /// # Errors
    /// The run failed.
    pub fn reply(&self) -> Result<String, String> {
        let value = self.result.as_ref().map_err(|error| self.failure_report(error))?;
        if self.output.is_empty() && self.reuse_note().is_none() {
            let whole = fit(value, self.budget);
            if !whole.is_cut {
                return Ok(whole.text);
            }
        }
        // The output and the value each get half of the budget, and what the other does not need.
        let value_needs = size_within(value, self.budget / 2).unwrap_or(self.budget / 2);
        let output_room =
            self.budget.saturating_sub(value_needs + self.wrap("", "", false).len() + 10);
        let output = self.output_as_json(output_room).map(|text| format!("\"output\":{text},"));
        let output = output.unwrap_or_default();
        let room = |is_cut| self.budget.saturating_sub(self.wrap(&output, "", is_cut).len());
        let is_cut = size_within(value, room(false)).is_none();
        Ok(self.wrap(&output, &fit(value, room(is_cut)).text, is_cut))
    }

    fn output_as_json(&self, max_bytes: usize) -> Option<String> {
        if self.output.is_empty() {
            return None;
        }
        Some(fit(&json!(self.output), max_bytes).text)
    }

    fn wrap(&self, output: &str, value: &str, is_cut: bool) -> String {
        let mut notes = Vec::from_iter(self.reuse_note());
        if is_cut {
            notes.push(match &self.save_error {
                None => format!(
                    "The value was cut where marked. In a new program, result(\"{}\") is all of it.",
                    self.run
                ),
                Some(_) => "The value was cut where marked, and the rest could not be kept.".to_owned(),
            });
        }
        if notes.is_empty() {
            return format!("{{{output}\"value\":{value}}}");
        }
        let note = json!(notes.join(" "));
        format!("{{\"note\":{note},\"run\":{},{output}\"value\":{value}}}", json!(self.run))
    }

    /// What was taken from the journal, and what was left there, if anything was.
    pub fn reuse_note(&self) -> Option<String> {
        if self.counts.replayed == 0 && self.not_reached.is_empty() {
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
        let mut note =
            format!("Reused {reused}; made {}.", counted(self.counts.effects, "new effect"));
        // A handler's clean-up is such an effect, and may have undone one that was reused.
        if !self.not_reached.is_empty() {
            let calls = listing(&self.not_reached);
            note += &format!(
                " An earlier attempt also made {calls}, which this one did not come to; check that nothing reused was undone."
            );
        }
        Some(note)
    }

    fn failure_report(&self, error: &RunError) -> String {
        const GROUPS_SHOWN: usize = 12;
        let mut lines = vec![format!("Run {} failed: {error}", self.run)];
        lines.extend(self.output_as_json(self.budget / 2).map(|text| format!("printed: {text}")));
        let mut groups = IndexMap::<_, Vec<_>>::new();
        self.effects.iter().for_each(|effect| {
            groups.entry((effect.line, &effect.tool, effect.state)).or_default().push(effect)
        });
        // Those that went wrong are never the ones left out.
        let mut by_urgency: Vec<_> = (0..groups.len()).collect();
        by_urgency.sort_by_key(|index| {
            std::cmp::Reverse(groups.get_index(*index).map(|((.., state), _)| *state))
        });
        by_urgency.truncate(GROUPS_SHOWN);

        let mut left_out = IndexMap::<_, usize>::new();
        for (index, ((line, tool, state), effects)) in groups.iter().enumerate() {
            if by_urgency.contains(&index) {
                lines.push(format!("{}: line {line} {tool}{}", state.as_str(), summarize(effects)));
            } else {
                *left_out.entry(*state).or_default() += effects.len();
            }
        }
        lines.extend(
            left_out
                .iter()
                .map(|(state, count)| format!("{}: {count} more on other lines", state.as_str())),
        );
        if !self.not_started.is_empty() {
            lines.push(format!("not started: {}", listing(&self.not_started)));
        }
        lines.extend(self.reuse_note());
        if self.counts.replayed_failures > 0 {
            lines.push("A caught failure is reused, not tried again. To try that call again, take it out of its `try`.".to_owned());
        }
        if self.effects.iter().any(|effect| effect.state == CallState::Unknown) {
            lines.push(
                "An unknown effect may have happened. Find out with a read, and leave it out when resuming."
                    .to_owned(),
            );
        }
        if error.kind() == ErrorKind::Conflict {
            // Its message says what to do, and is about an earlier attempt's effects.
        } else if self.effects.iter().all(|effect| effect.state == CallState::Failed) {
            lines.push("No effect was made.".to_owned());
        } else {
            lines.push(format!(
                "Send the whole fixed program with resume: \"{}\", and finished effects are not repeated.",
                self.run
            ));
        }
        lines.join("\n")
    }
}

/// A few effects by their arguments; many by their items, with the arguments at either end.
fn summarize(effects: &[&Effect]) -> String {
    let arguments = |effect: &Effect| preview(&effect.arguments, 120);
    let (first, last) = match effects {
        [only] => return format!("({})", arguments(only)),
        [first, _, _, .., last] => (first, last),
        few => {
            return format!(
                " x{}: {}",
                few.len(),
                few.iter().map(|effect| arguments(effect)).collect::<Vec<_>>().join(", ")
            );
        }
    };
    let items: Vec<_> = effects.iter().filter_map(|effect| effect.item).collect();
    let ranges = items.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        single => single.iter().map(usize::to_string).collect(),
    });
    let items =
        if items.is_empty() { String::new() } else { format!(", items {}", listing(ranges)) };
    format!(" x{}{items}: from {} to {}", effects.len(), arguments(first), arguments(last))
}
