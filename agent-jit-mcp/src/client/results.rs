//! A `tools/call` result as the one value that a program sees.

use std::collections::HashSet;
use std::sync::Arc;

use agent_jit_adapter::{ToolContract, ToolError, ToolErrorKind, ToolResult};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value as Json, json};

use super::failures::kind_of_text;

const OTHER_CONTENT: &str = "_content";

pub(super) fn read(result: CallToolResult, tool: &ToolContract) -> ToolResult {
    let CallToolResult { content, structured_content, is_error, .. } = result;
    if is_error == Some(true) {
        let message = error_message(&content, structured_content.as_ref());
        let kind =
            if tool.behavior.read_only { ToolErrorKind::Failed } else { kind_of_text(&message) };
        return Err(ToolError::new(kind, message));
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

fn error_message(content: &[ContentBlock], details: Option<&Json>) -> String {
    let texts: Vec<_> =
        content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
    if !texts.is_empty() {
        return texts.join("\n");
    }
    details.map_or("the tool failed, and did not say why".to_owned(), Json::to_string)
}

/// Whether the schema's own `properties` alone decide what fields an object may have.
fn is_plain(schema: &Json) -> bool {
    ["$ref", "allOf", "anyOf", "oneOf", "maxProperties", "propertyNames"]
        .iter()
        .all(|key| schema.get(key).is_none())
}

/// A program can name only declared fields, and most servers' schemas allow no others.
pub(super) fn declare_other_content(mut schema: Json) -> Json {
    if is_plain(&schema)
        && let Some(fields) = schema.get_mut("properties").and_then(Json::as_object_mut)
    {
        fields.entry(OTHER_CONTENT).or_insert(json!({"type": "array"}));
    }
    schema
}

fn is_open(schema: &Json) -> bool {
    schema.get("additionalProperties").is_none_or(|others| others == true || *others == json!({}))
}

fn has_room(schema: &Json) -> bool {
    is_plain(schema) && (is_open(schema) || schema.get("properties").is_some())
}

/// Text beside structured content repeats it. Images and resources need not, so they are added.
fn with_other_content(
    mut structured: Json,
    content: Vec<ContentBlock>,
    tool: &ToolContract,
) -> Json {
    let Some(fields) =
        structured.as_object_mut().filter(|_| tool.output_schema.as_ref().is_none_or(has_room))
    else {
        return structured;
    };
    let others = content.into_iter().filter(|block| block.as_text().is_none()).map(value_of);
    let mut others: Vec<_> = others.collect();
    if !others.is_empty() {
        let items = fields.values().filter_map(Json::as_array).flatten();
        let given: HashSet<_> = fields.values().chain(items).collect();
        others.retain(|block| !given.contains(block));
    }
    if !others.is_empty() {
        fields.entry(OTHER_CONTENT).or_insert(others.into());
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
