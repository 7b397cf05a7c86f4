//! What a server's error says about a write: that it was not made, or that nobody knows.

use agent_jit_adapter::ToolErrorKind;
use rmcp::model::ErrorData;

/// Words, in lower case, by which a server or a proxy passes on that it never got an answer itself.
const NO_ANSWER: [&str; 17] = [
    "mcp error -32000",
    "mcp error -32001",
    "request timed out",
    "'tools/call' timed out",
    "timed out while waiting for response",
    "read timed out",
    "total timeout exceeded",
    "deadline exceeded",
    "connection closed",
    "connection reset",
    "econnreset",
    "socket hang up",
    "server disconnected",
    "bad gateway",
    "gateway timeout",
    "gateway time-out",
    "upstream request timeout",
];

/// The official SDKs' words for a result that they refused after the tool had done its work.
const BAD_RESULT: [&str; 5] = [
    "output validation error",
    "has an output schema but",
    "does not match the tool's output schema",
    "invalid structured content returned by tool",
    "ran, but its output schema",
];

/// For the text of an error. A proxy turns its own client's errors into such text, with no code.
pub(super) fn kind_of_text(text: &str) -> ToolErrorKind {
    let text = text.to_lowercase();
    if NO_ANSWER.iter().chain(&BAD_RESULT).any(|words| text.contains(words)) {
        ToolErrorKind::Interrupted
    } else {
        ToolErrorKind::Failed
    }
}

/// For a JSON-RPC error. A code that says nothing of the kind is the tool's own report of a failure.
pub(super) fn kind_of_error(error: &ErrorData) -> ToolErrorKind {
    match error.code.0 {
        // The TypeScript SDK uses this code also to turn a request away, with HTTP 400.
        -32000 if error.message.starts_with("Bad Request: ") => ToolErrorKind::Failed,
        // A closed connection, a timeout and a cancellation.
        -32000 | -32001 | -32800 => ToolErrorKind::Interrupted,
        // An exception that nothing handled, which may have come after the write. Python's SDK 1 sends 0.
        -32603 | 0 => ToolErrorKind::Interrupted,
        // Gateways, and that SDK for a timeout, use an HTTP status as the code.
        status @ 400..=599 if !is_refusal(status) => ToolErrorKind::Interrupted,
        _ => kind_of_text(&error.message),
    }
}

/// Whether an HTTP status turns a request away before any work. Gateways send 408, 424, 499 and 503
/// also when they lose a server that has the request.
pub(super) fn is_refusal(status: i32) -> bool {
    match status {
        408 | 424 | 499 => false,
        301 | 307 | 308 | 400..=498 | 501 | 505 | 511 => true,
        _ => false,
    }
}
