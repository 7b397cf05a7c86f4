//! Watching a run's calls.

use serde_json::Value as Json;

/// Is told of each call as it starts and ends. Both methods run on the run's own task, so they must be quick.
pub trait Observer: Send + Sync {
    /// A call has started, or is about to be replayed. Ids count from 0 in starting order.
    fn call_started(&self, id: usize, tool: &str, arguments: &Json, is_effect: bool);

    /// The call with this id has ended. It is not called if the run's future is dropped.
    fn call_ended(&self, id: usize, state: CallState);
}

/// What became of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CallState {
    /// The tool answered.
    Done,
    /// The answer came from the journal of the run being resumed. The tool was not called.
    Replayed,
    /// The tool reported a failure, or the call was denied.
    Failed,
    /// The call was cut off: it timed out, was cancelled, or was a read that was no longer needed.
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
