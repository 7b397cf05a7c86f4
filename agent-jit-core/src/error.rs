//! Why a run stopped.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::source::{Source, Span};
use crate::wording::{clip, preview};

/// The first error of a run, in program order.
#[derive(Debug, Clone, PartialEq)]
pub struct RunError(Box<Details>);

#[derive(Debug, Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    line: Option<usize>,
    call: Option<(String, Json)>,
    item: Option<usize>,
    /// Each loop with effects that this stopped, and how many of its items had not started.
    items_left: Vec<(Span, usize)>,
}

/// What sort of thing went wrong. `try` catches the first two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value did not suit an operation or a schema.
    Data,
    /// A tool reported a failure, or a read panicked.
    Tool,
    /// A person or policy refused a call.
    Denied,
    /// An effect was cut off or panicked, so nobody knows whether it happened.
    Interrupted,
    /// One of the [`Limits`](crate::Limits) was reached.
    Limit,
    /// The caller cancelled the run.
    Cancelled,
    /// Going on would repeat an effect, reuse a stale result or call a tool that has changed.
    Conflict,
    /// The journal could not be read or written.
    Journal,
    /// The run is stored, and waits for a person to approve its [preview](crate::Outcome::preview).
    Waiting,
}

impl RunError {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            span: None,
            line: None,
            call: None,
            item: None,
            items_left: Vec::new(),
        }))
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    #[cold]
    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    #[cold]
    pub(crate) fn limit(name: &str, amount: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Limit, format!("the {name} limit ({amount}) was reached"))
    }

    /// Records where it happened. The innermost place wins.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Records the item being worked on. The innermost loop wins.
    pub(crate) fn in_item(mut self, index: usize) -> Self {
        self.0.item.get_or_insert(index);
        self
    }

    pub(crate) fn leaving_items(mut self, span: Span, count: usize) -> Self {
        self.0.items_left.extend((count > 0).then_some((span, count)));
        self
    }

    /// Notes that effects had started for this many of the innermost loop's later items.
    pub(crate) fn with_items_begun(mut self, count: usize) -> Self {
        if let Some((_, left)) = self.0.items_left.first_mut() {
            *left = left.saturating_sub(count);
        }
        self.0.items_left.retain(|(_, left)| *left > 0);
        self
    }

    pub(crate) fn items_left(&self) -> &[(Span, usize)] {
        &self.0.items_left
    }

    pub(crate) fn span(&self) -> Option<Span> {
        self.0.span
    }

    pub(crate) fn in_call(mut self, tool: &str, arguments: Json) -> Self {
        self.0.call = Some((tool.to_owned(), arguments));
        self
    }

    pub(crate) fn with_message(mut self, message: String) -> Self {
        self.0.message = message;
        self
    }

    pub(crate) fn located(mut self, source: &Source) -> Self {
        self.0.line = self.0.span.map(|span| source.line(span));
        self
    }

    pub(crate) fn is_catchable(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Data | ErrorKind::Tool)
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, whole. For a failed call it is the tool's own message.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The source line, from 1, unless the error concerns the whole run.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The tool and the arguments, if the error concerns a call.
    pub fn call(&self) -> Option<(&str, &Json)> {
        self.0.call.as_ref().map(|(tool, arguments)| (tool.as_str(), arguments))
    }

    /// The index, from 0, of the item that the innermost loop was working on.
    pub fn item(&self) -> Option<usize> {
        self.0.item
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line(), self.item()) {
            (Some(line), Some(item)) => write!(f, "line {line}, item [{item}]: ")?,
            (Some(line), None) => write!(f, "line {line}: ")?,
            (None, _) => {}
        }
        if let Some((tool, arguments)) = self.call() {
            write!(f, "{tool}({}): ", preview(arguments, 300))?;
        }
        match self.kind() {
            // These are our own words, and end with what to do.
            ErrorKind::Conflict | ErrorKind::Waiting => f.write_str(self.message()),
            _ => f.write_str(&clip(self.message(), 1500)),
        }
    }
}

impl Serialize for RunError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (tool, arguments) = self.call().unzip();
        let object = serde_json::json!({
            "kind": self.kind(), "message": self.message(), "line": self.line(), "item": self.item(),
            "tool": tool, "arguments": arguments,
        });
        object.serialize(serializer)
    }
}

impl std::error::Error for RunError {}
