//! How a run ended, and what the model is told of it.

mod failure;
mod notes;

use std::sync::Arc;

pub(crate) use failure::unknown_advice;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use crate::approval::Preview;
use crate::budget::{fit, size_within};
use crate::error::{ErrorKind, RunError};
use crate::journal::Mark;
use crate::observer::CallState;
use crate::source::Span;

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
    /// What the run is [waiting](ErrorKind::Waiting) for a person to approve.
    pub preview: Option<Preview>,
    /// How much the run did.
    pub counts: Counts,
    pub(crate) remarks: Remarks,
}

/// What else the reply is made from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Remarks {
    pub(crate) is_resumed: bool,
    /// False if its journal could not even be opened.
    pub(crate) is_resumable: bool,
    /// In any attempt, or for all that is known.
    pub(crate) has_attempted_effect: bool,
    /// After a failure, the effects that never started, in words.
    pub(crate) not_started: Vec<String>,
    /// The earlier attempts' finished effects that this one did not come to.
    pub(crate) not_reached: Vec<String>,
    /// The effects that the caller must declare made or not made, each with its number.
    pub(crate) unknown: Vec<(usize, String)>,
    /// The latest effect that was replayed, with its number.
    pub(crate) last_replayed: Option<(usize, String)>,
    /// The guards of other runs that this one went past on purpose.
    pub(crate) lifted: Vec<Mark>,
    /// What was wrong with the results of effects that were made.
    pub(crate) faulty: Vec<String>,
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
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The tool's name.
    pub tool: String,
    /// What it was given.
    pub arguments: Json,
    /// What became of it.
    pub state: CallState,
    /// The tool's own words, if it gave an error.
    pub error: Option<String>,
    /// The source line, from 1.
    pub line: usize,
    /// The index of its item in the innermost loop, if it is in one.
    pub item: Option<usize>,
    #[serde(skip)]
    pub(crate) span: Span,
}

impl Effect {
    pub(crate) fn new(tool: &str, arguments: Json, span: Span, item: Option<usize>) -> Self {
        Self {
            tool: tool.to_owned(),
            arguments,
            state: CallState::Unknown,
            error: None,
            line: 0,
            item,
            span,
        }
    }
}

/// How much a run did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Counts {
    /// Calls made, effects included.
    pub calls: usize,
    /// Effects made.
    pub effects: usize,
    /// Those among the calls that were made only to rehearse, or to see whether data had changed.
    pub rehearsal_reads: usize,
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
    /// The JSON is the value itself. If that had to be cut, or there are [notes](Self::notes), it is
    /// `{"note", "run", "value"}` instead. What the program printed comes before `value`, as `output`.
    ///
    /// # Errors
    /// The run failed.
    pub fn reply(&self) -> Result<String, String> {
        let value = self.result.as_ref().map_err(|error| self.failure_report(error))?;
        if self.output.is_empty() && self.notes().is_empty() {
            let whole = fit(value, self.remarks.budget);
            if !whole.is_cut {
                return Ok(whole.text);
            }
        }
        // The output and the value each get half of the budget, and what the other does not need.
        let value_needs =
            size_within(value, self.remarks.budget / 2).unwrap_or(self.remarks.budget / 2);
        let output_room =
            self.remarks.budget.saturating_sub(value_needs + self.wrap("", "", false).len() + 10);
        let output = self.output_as_json(output_room).map(|text| format!("\"output\":{text},"));
        let output = output.unwrap_or_default();
        let room =
            |is_cut| self.remarks.budget.saturating_sub(self.wrap(&output, "", is_cut).len());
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
        let mut notes = self.notes();
        if is_cut {
            notes.push(match &self.remarks.save_error {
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

    /// Whether the run has made an effect or may have, in this attempt or as a replayed one.
    pub fn made_effects(&self) -> bool {
        self.effects.iter().any(|effect| effect.state != CallState::Failed)
    }
}

/// It has `run`, `status` (`ok`, `failed` or `waiting`), `value`, `error`, `output`, `notes`, `effects`,
/// `preview` and `counts`.
impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let status = match &self.result {
            Ok(_) => "ok",
            Err(error) if error.kind() == ErrorKind::Waiting => "waiting",
            Err(_) => "failed",
        };
        let mut object = serializer.serialize_struct("Outcome", 9)?;
        object.serialize_field("run", &self.run)?;
        object.serialize_field("status", status)?;
        object.serialize_field("value", &self.result.as_ref().ok())?;
        object.serialize_field("error", &self.result.as_ref().err())?;
        object.serialize_field("output", &self.output)?;
        object.serialize_field("notes", &self.notes())?;
        object.serialize_field("effects", &self.effects)?;
        object.serialize_field("preview", &self.preview)?;
        object.serialize_field("counts", &self.counts)?;
        object.end()
    }
}
