//! Parsing a server's message without copying a large result.

use rmcp::model::{
    CallToolResult, ContentBlock, JsonRpcMessage, ServerJsonRpcMessage, ServerResult,
};
use serde_json::{Value as Json, json};

/// The SDK's parser holds several copies of a message at once, which matters from this size on.
pub(super) const LARGE_MESSAGE_BYTES: usize = 1 << 20;

/// A large tool result goes through the SDK's parser without its texts and its structured content.
pub(super) fn parse(json: &[u8]) -> serde_json::Result<ServerJsonRpcMessage> {
    if json.len() < LARGE_MESSAGE_BYTES {
        return serde_json::from_slice(json);
    }
    let mut outline: Json = serde_json::from_slice(json)?;
    let payload = Payload::take_from(&mut outline);
    let mut message = serde_json::from_value(outline)?;
    if let JsonRpcMessage::Response(response) = &mut message
        && let ServerResult::CallToolResult(result) = &mut response.result
    {
        payload.put_into(result);
    }
    Ok(message)
}

struct Payload {
    /// One for each block of the content. It is empty for a block that is no text.
    texts: Vec<String>,
    structured: Option<Json>,
}

impl Payload {
    fn take_from(message: &mut Json) -> Self {
        let mut texts = Vec::new();
        let blocks = message.pointer_mut("/result/content").and_then(Json::as_array_mut);
        for block in blocks.into_iter().flatten() {
            match block.get_mut("text") {
                Some(Json::String(text)) => texts.push(std::mem::take(text)),
                _ => texts.push(String::new()),
            }
        }
        let structured =
            message.pointer_mut("/result/structuredContent").filter(|value| !value.is_null());
        Self { texts, structured: structured.map(|value| std::mem::replace(value, json!({}))) }
    }

    fn put_into(self, result: &mut CallToolResult) {
        for (block, text) in result.content.iter_mut().zip(self.texts) {
            if let ContentBlock::Text(block) = block {
                block.text = text;
            }
        }
        if self.structured.is_some() {
            result.structured_content = self.structured;
        }
    }
}
