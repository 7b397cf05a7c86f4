//! How calls and registrations fail.

use std::sync::Arc;

use serde_json::Value;

/// The outcome of a call. The value is shared, so a host can hand out data it keeps without copying it.
pub type ToolResult = Result<Arc<Value>, ToolError>;

/// A call that gave no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ToolError {
    kind: ToolErrorKind,
    message: String,
}

/// What a failure says about the call's effect, which decides whether it is safe to try again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolErrorKind {
    /// The tool refused or failed, and reported so.
    Failed,
    /// A person or policy refused the call. Programs cannot catch this.
    Denied,
    /// The call may or may not have taken effect: it was cancelled, timed out or lost its connection.
    Interrupted,
}

impl ToolError {
    /// An error of the given kind. The model sees `message`.
    pub fn new(kind: ToolErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// A [`ToolErrorKind::Failed`] error.
    pub fn failed(message: impl ToString) -> Self {
        Self::new(ToolErrorKind::Failed, message)
    }

    /// A [`ToolErrorKind::Denied`] error.
    pub fn denied(message: impl ToString) -> Self {
        Self::new(ToolErrorKind::Denied, message)
    }

    /// A [`ToolErrorKind::Interrupted`] error.
    pub fn interrupted(message: impl ToString) -> Self {
        Self::new(ToolErrorKind::Interrupted, message)
    }

    /// The failure for a name that the caller's catalog does not show.
    pub fn unknown_tool(name: &str) -> Self {
        Self::failed(format!("there is no tool named `{name}`"))
    }

    /// What the failure says about the call's effect.
    pub fn kind(&self) -> ToolErrorKind {
        self.kind
    }

    /// The tool's own words.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// A tool that a host would not take.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RegisterError {
    /// The name is in use.
    #[error("a tool named `{0}` is already registered")]
    Duplicate(String),
    /// The host refused for a reason of its own.
    #[error("the host refused the tool `{name}`: {reason}")]
    Refused {
        /// The tool's name.
        name: String,
        /// The host's reason.
        reason: String,
    },
}
