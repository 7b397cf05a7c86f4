//! Tools that answer from a recording, for trying programs without the real services.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::{Behavior, Tool, ToolContract, ToolError, ToolResult, canonical_json};

/// A recorded-tools file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordedToolsError {
    /// The text is not JSON of the documented shape.
    #[error("{0}")]
    Malformed(#[from] serde_json::Error),
    /// A response has both `result` and `error`, or neither.
    #[error("each response of the tool `{0}` needs either \"result\" or \"error\"")]
    UnclearResponse(String),
}

#[derive(Deserialize)]
struct Recording {
    tools: Vec<RecordedTool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RecordedTool {
    name: String,
    #[serde(default)]
    description: String,
    input_schema: Value,
    output_schema: Option<Value>,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    idempotent: bool,
    #[serde(default)]
    volatile: bool,
    #[serde(default)]
    responses: Vec<Response>,
}

#[derive(Deserialize)]
struct Response {
    #[serde(default)]
    arguments: serde_json::Map<String, Value>,
    #[serde(default, deserialize_with = "null_is_present")]
    result: Option<Value>,
    error: Option<String>,
}

fn null_is_present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Reads `{"tools": [{"name", "description", "inputSchema", "outputSchema", "readOnly", "responses"}]}`.
///
/// A response is `{"arguments", "result"}` or `{"arguments", "error"}`. A call gets the first one
/// with equal arguments, and fails if there is none.
///
/// # Errors
/// The text does not have that shape.
pub fn recorded_tools(text: &str) -> Result<Vec<Tool>, RecordedToolsError> {
    let recording: Recording = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    recording.tools.into_iter().map(RecordedTool::into_tool).collect()
}

impl RecordedTool {
    fn into_tool(self) -> Result<Tool, RecordedToolsError> {
        let mut replies = HashMap::<String, ToolResult>::default();
        for response in self.responses {
            let reply = match (response.result, response.error) {
                (Some(result), None) => Ok(Arc::new(result)),
                (None, Some(error)) => Err(ToolError::failed(error)),
                _ => return Err(RecordedToolsError::UnclearResponse(self.name)),
            };
            replies.entry(canonical_json(&response.arguments.into())).or_insert(reply);
        }
        let contract = ToolContract {
            output_schema: self.output_schema,
            behavior: Behavior { read_only: self.read_only, ..Behavior::default() },
            idempotent: self.idempotent,
            volatile: self.volatile,
            ..ToolContract::new(self.name, self.description, self.input_schema)
        };
        Ok(Tool::new(contract, move |_, arguments| {
            let missing = || Err(ToolError::failed("no recorded response has these arguments"));
            std::future::ready(
                replies.get(&canonical_json(&arguments)).cloned().unwrap_or_else(missing),
            )
        }))
    }
}
