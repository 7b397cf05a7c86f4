//! What a program may use.

use std::collections::HashMap;
use std::time::Duration;

/// How deep expressions and blocks may nest. Fixed, because the stack's safety rests on it.
pub const MAX_NESTING: usize = 64;

/// How deep lists and objects may nest in a value. Fixed for the same reason, and low enough that a
/// value still parses as JSON inside a journal record or a protocol message.
pub const MAX_VALUE_DEPTH: usize = 100;

/// Bounds on one run. All are on by default, and each has an error that names it.
///
/// ```
/// let limits = agent_jit_core::Limits { effects: 10, ..Default::default() };
/// assert_eq!(limits.in_flight, 16);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of source text. Default 256 KiB.
    pub source_bytes: usize,
    /// Tool calls, effects included. Rehearsing may take as many reads again. Default 100,000.
    pub calls: usize,
    /// Calls that are not read-only. Default 1,000.
    pub effects: usize,
    /// Evaluation steps, each about one operator applied or one item visited. Default 200 million.
    pub steps: u64,
    /// Bytes of values that the program has built and still holds. Default 256 MiB.
    pub memory_bytes: usize,
    /// Bytes of tool results that the run still holds, with its effects' arguments. An eighth of this is
    /// the most that the journal keeps of its reads. Default 512 MiB.
    pub kept_bytes: usize,
    /// Bytes of values and results that the runs in progress on one engine and its clones hold together.
    /// A run that is alone is bound only by its own limits. Default 1 GiB.
    pub total_bytes: usize,
    /// Calls of the program's own functions in progress at once. Default 1,000, as in Python.
    pub call_depth: usize,
    /// The time for the whole run. Default 10 minutes.
    pub run_time: Duration,
    /// The time for one call. Default 5 minutes.
    pub call_time: Duration,
    /// Calls in flight at once; 0 counts as 1. Default 16.
    pub in_flight: usize,
    /// Lower caps on calls in flight, by exact tool name.
    pub in_flight_per_tool: HashMap<String, usize>,
    /// Bytes of the final value that the model is shown. Default 24 KiB.
    pub result_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_bytes: 256 << 10,
            calls: 100_000,
            effects: 1_000,
            steps: 200_000_000,
            memory_bytes: 256 << 20,
            kept_bytes: 512 << 20,
            total_bytes: 1 << 30,
            call_depth: 1_000,
            run_time: Duration::from_secs(600),
            call_time: Duration::from_secs(300),
            in_flight: 16,
            in_flight_per_tool: HashMap::new(),
            result_bytes: 24 << 10,
        }
    }
}
