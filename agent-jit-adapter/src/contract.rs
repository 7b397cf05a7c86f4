//! What a host states about a tool.

use serde_json::Value;

/// A tool as a caller sees it. Holding one grants no execution.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolContract {
    /// The exact name that [`Executor::call`](crate::Executor::call) takes.
    pub name: String,
    /// What the tool does, written for a model.
    pub description: String,
    /// The JSON Schema of the arguments object.
    pub input_schema: Value,
    /// The JSON Schema of the result, if the tool declares one.
    pub output_schema: Option<Value>,
    /// What holds for every call, whatever its arguments.
    /// [`Executor::behavior`](crate::Executor::behavior) may know more about one call.
    pub behavior: Behavior,
    /// A second call with the same arguments changes nothing more, so its effects need no guard.
    pub idempotent: bool,
    /// A read that is costly or answers differently each time, as a model does. A run takes each such
    /// answer once, and never reads it again to see whether it has changed.
    pub volatile: bool,
}

impl ToolContract {
    /// A contract with no output schema, whose calls count as effects.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        input_schema: Value,
    ) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            input_schema,
            output_schema: None,
            behavior: Behavior::default(),
            idempotent: false,
            volatile: false,
        }
    }
}

/// Two separate facts about a call. The default is the cautious one: an effect, overlap unstated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Behavior {
    /// The call changes nothing, so it may be reordered with other reads or abandoned.
    pub read_only: bool,
    /// Whether the call may be in flight together with others.
    pub overlap: Overlap,
}

impl Behavior {
    /// A read with overlap unstated, which lets it overlap.
    pub const READ_ONLY: Self = Self { read_only: true, overlap: Overlap::Unstated };
}

/// Whether a call may be in flight together with others.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Overlap {
    /// It may. Effects still overlap only among the items of one `map`.
    Yes,
    /// It must run alone, even if it is read-only.
    No,
    /// Yes for a read. No for an effect, unless the program asks with `concurrency=`.
    #[default]
    Unstated,
}
