//! A `tools/call` result as the one value that a program sees.

use std::sync::Arc;

use agent_jit_adapter::{ToolContract, ToolError, ToolResult};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value as Json;

pub(super) fn read(result: CallToolResult, tool: &ToolContract) -> ToolResult {
    let CallToolResult { content, structured_content, is_error, .. } = result;
    if is_error == Some(true) {
        let texts: Vec<_> = content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
        let fallback = || {
            structured_content
                .map_or("the tool failed, and did not say why".to_owned(), |details| details.to_string())
        };
        return Err(ToolError::failed(if texts.is_empty() { fallback() } else { texts.join("\n") }));
    }
    Ok(Arc::new(match structured_content {
        Some(structured) => with_other_content(structured, content, tool),
        None => match <[ContentBlock; 1]>::try_from(content) {
            Ok([text @ ContentBlock::Text(_)]) => value_of(text),
            Ok(other) => other.into_iter().map(value_of).collect(),
            Err(blocks) if blocks.is_empty() => Json::Null,
            Err(blocks) => blocks.into_iter().map(value_of).collect(),
        },
    }))
}

/// Text beside structured content repeats it. Images and resources do not, so they are added where the schema has room.
fn with_other_content(mut structured: Json, mut content: Vec<ContentBlock>, tool: &ToolContract) -> Json {
    content.retain(|block| block.as_text().is_none());
    let has_room = tool
        .output_schema
        .as_ref()
        .and_then(|schema| schema.get("additionalProperties"))
        .is_none_or(|others| others == true || *others == serde_json::json!({}));
    if let Some(fields) = structured.as_object_mut().filter(|_| has_room && !content.is_empty()) {
        fields.entry("_content").or_insert_with(|| content.into_iter().map(value_of).collect());
    }
    structured
}

fn value_of(block: ContentBlock) -> Json {
    match block {
        ContentBlock::Text(block) => {
            let is_container = block.text.trim_start().starts_with(['{', '[']);
            is_container
                .then(|| serde_json::from_str(&block.text).ok())
                .flatten()
                .unwrap_or(Json::String(block.text))
        }
        other => serde_json::to_value(other).unwrap_or_default(),
    }
}
