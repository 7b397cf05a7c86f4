//! What passes through Temporal, and the limits on it. Recorded histories pin these forms.

use std::sync::Arc;

use jimu_cli::{Setup, Summary};
use jimu_core::{AttemptId, Command, Order, Plan, Stage};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The version of these forms, and of what the workflow does with them.
pub(crate) const VERSION: u32 = 1;

/// Temporal refuses a payload of 2 MB. A message holds at most one of these, so it stays under 4 MB.
pub(crate) const MAX_PAYLOAD_BYTES: usize = 1_800_000;

pub(crate) fn payload_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(usize::MAX, |json| json.len())
}

/// The workflow's input: a run's first proposal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Opening {
    pub(crate) version: u32,
    pub(crate) run: String,
    pub(crate) plan: Arc<Plan>,
    pub(crate) setup: Json,
    /// The activities' heartbeat timeout, in seconds.
    pub(crate) lost_after: u32,
    /// These are in the history, so that a release with other defaults replays it alike.
    pub(crate) room: Room,
}

/// How much a run may use before it starts nothing more. Temporal terminates a workflow at 50 MB or
/// 51,200 events of history, and takes 2,000 updates. What is left over is for the events' own bytes, and
/// for the job under way to end and the run to be cancelled.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Room {
    pub(crate) bytes: usize,
    pub(crate) history_events: u32,
    pub(crate) updates: u32,
}

impl Default for Room {
    fn default() -> Self {
        Self { bytes: 32_000_000, history_events: 30_000, updates: 1_900 }
    }
}

/// The input of the `tell` update.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Told {
    pub(crate) command: Command,
    /// It is refused unless the run has exactly this many events.
    pub(crate) after: Option<u64>,
}

/// The answer to the `status` query.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Standing {
    #[serde(flatten)]
    pub(crate) summary: Summary,
    /// Of the plan that awaits an answer.
    pub(crate) approval_digest: Option<String>,
}

/// The answer to the `pulse` query, which is cheap to ask again and again.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Pulse {
    /// How many events the run has.
    pub(crate) events: u64,
    /// Whether an activity is out. One that was told to stop is out until it has.
    pub(crate) is_busy: bool,
}

/// An activity's input. The activity asks for its [`Assignment`], so briefs take no room in the history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Errand {
    pub(crate) run: String,
    pub(crate) attempt: AttemptId,
    pub(crate) stage: Stage,
}

/// All that an activity needs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub(crate) setup: Setup,
    pub(crate) order: Order,
}

/// The input of the `log` query.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LogPlace {
    /// The sequence number of the first event wanted.
    pub(crate) from: u64,
    /// How many bytes from there on have been read.
    pub(crate) skip: usize,
}

/// A piece of JSON text that may be too long for one payload.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Page {
    pub(crate) text: String,
    pub(crate) has_more: bool,
}

impl Page {
    pub(crate) fn of(whole: &str, skip: usize) -> Self {
        let rest = whole.get(skip..).unwrap_or_default();
        // Written as a JSON string, JSON text at most doubles.
        let (text, more) = rest.split_at(rest.floor_char_boundary(MAX_PAYLOAD_BYTES / 2));
        Self { text: text.to_owned(), has_more: !more.is_empty() }
    }
}
