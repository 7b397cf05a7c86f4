//! Watching a run's calls.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// Is told of each call as it starts and ends, on the run's own task, so it must be quick.
///
/// An observer of one run can implement the two short methods. One that several runs share implements
/// [`on_call`](Self::on_call), which says whose call it is.
pub trait Observer: Send + Sync {
    /// A call has started, or is about to be replayed. Ids count from 0 in starting order.
    fn call_started(&self, id: usize, tool: &str, arguments: &Json, is_effect: bool) {
        let _ = (id, tool, arguments, is_effect);
    }

    /// The call with this id has ended. It is not called if the run's future is dropped.
    fn call_ended(&self, id: usize, state: CallState) {
        let _ = (id, state);
    }

    /// A call has started or ended. The default passes that on to one of the other two methods.
    fn on_call(&self, event: &CallEvent<'_>) {
        match event.phase {
            CallPhase::Started { arguments, is_effect } => {
                self.call_started(event.id, event.tool, arguments, is_effect);
            }
            CallPhase::Ended { state, .. } => self.call_ended(event.id, state),
        }
    }
}

/// The start or the end of a call.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct CallEvent<'e> {
    /// Whose run it is.
    pub caller: &'e str,
    /// The run's id.
    pub run: &'e str,
    /// The call's number in this attempt, from 0 in starting order.
    pub id: usize,
    /// The tool's name.
    pub tool: &'e str,
    /// What has happened.
    pub phase: CallPhase<'e>,
}

/// What has happened to a call.
#[derive(Debug, Clone, Copy)]
pub enum CallPhase<'e> {
    /// It has started, or is about to be replayed.
    Started {
        /// What the tool is given.
        arguments: &'e Json,
        /// Whether it is not read-only.
        is_effect: bool,
    },
    /// It has ended.
    Ended {
        /// What became of it.
        state: CallState,
        /// The tool's own words, if it gave an error.
        error: Option<&'e str>,
    },
}

/// What became of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallState {
    /// The tool answered.
    Done,
    /// The answer came from the journal of the run being resumed. The tool was not called.
    Replayed,
    /// The tool reported a failure, or the call was denied.
    Failed,
    /// The call was cut off: it timed out, was cancelled, was an effect that panicked, or was a read that
    /// was no longer needed.
    Unknown,
}

impl CallState {
    /// The name in reports and in `--json`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Replayed => "replayed",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}
