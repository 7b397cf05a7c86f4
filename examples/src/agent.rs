//! The agent loop. It knows nothing of Agent JIT: the meta-tools are two more tools of the host.

use std::error::Error;

use agent_jit_adapter::{CallContext, Executor, ToolError};
use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::types::chat::{
    ChatCompletionMessageToolCall, ChatCompletionMessageToolCalls,
    ChatCompletionRequestAssistantMessage, ChatCompletionRequestMessage,
    ChatCompletionRequestToolMessage, ChatCompletionRequestUserMessage, ChatCompletionTool,
    ChatCompletionTools, CreateChatCompletionRequest, FunctionObject,
};
use serde_json::Value;

const MAX_REQUESTS: usize = 30;

/// A model behind an OpenAI-compatible endpoint.
#[derive(Debug)]
pub struct Agent {
    client: Client<OpenAIConfig>,
    model: String,
}

/// The model's last message, and what getting there cost by the endpoint's own count.
#[derive(Debug, Default)]
pub struct Answer {
    /// The message.
    pub text: String,
    /// Requests to the model.
    pub requests: usize,
    /// Prompt and completion tokens of all requests together.
    pub tokens: u32,
}

impl Agent {
    /// An agent on `model` at `base_url`. A local server may need no key.
    pub fn new(base_url: &str, api_key: &str, model: &str) -> Self {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let _already_installed = rustls::crypto::ring::default_provider().install_default();
        let config =
            OpenAIConfig::new().with_api_base(base_url.trim_end_matches('/')).with_api_key(api_key);
        Self { client: Client::with_config(config), model: model.to_owned() }
    }

    /// Lets the model call `host`'s tools until it answers in words.
    ///
    /// # Errors
    /// The endpoint fails, or the model has not answered after 30 requests.
    pub async fn answer(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        task: &str,
    ) -> Result<Answer, Box<dyn Error>> {
        let mut messages: Vec<ChatCompletionRequestMessage> =
            vec![ChatCompletionRequestUserMessage::from(task).into()];
        let mut answer = Answer::default();
        while answer.requests < MAX_REQUESTS {
            let request = CreateChatCompletionRequest {
                model: self.model.clone(),
                messages: messages.clone(),
                tools: Some(offered(host, context)),
                ..Default::default()
            };
            let response = self.client.chat().create(request).await?;
            answer.requests += 1;
            answer.tokens += response.usage.map_or(0, |usage| usage.total_tokens);
            let message =
                response.choices.into_iter().next().ok_or("the endpoint gave no choice")?.message;
            let Some(calls) = message.tool_calls.filter(|calls| !calls.is_empty()) else {
                return Ok(Answer { text: message.content.unwrap_or_default(), ..answer });
            };
            let (content, tool_calls) = (message.content.map(Into::into), Some(calls.clone()));
            messages.push(
                ChatCompletionRequestAssistantMessage { content, tool_calls, ..Default::default() }
                    .into(),
            );
            for call in calls {
                let ChatCompletionMessageToolCalls::Function(call) = call else {
                    return Err("the model called a custom tool".into());
                };
                let content = perform(host, context, &call)
                    .await
                    .unwrap_or_else(|error| format!("Error: {error}"));
                messages.push(
                    ChatCompletionRequestToolMessage {
                        content: content.into(),
                        tool_call_id: call.id,
                    }
                    .into(),
                );
            }
        }
        Err(format!("the model had not answered after {MAX_REQUESTS} requests").into())
    }
}

/// Read anew for each request, because the catalog is live.
fn offered(host: &dyn Executor, context: &CallContext) -> Vec<ChatCompletionTools> {
    let functions = host.tools(context).into_iter().map(|tool| FunctionObject {
        name: tool.name.clone(),
        description: Some(tool.description.clone()),
        parameters: Some(tool.input_schema.clone()),
        strict: None,
    });
    functions
        .map(|function| ChatCompletionTools::Function(ChatCompletionTool { function }))
        .collect()
}

async fn perform(
    host: &dyn Executor,
    context: &CallContext,
    call: &ChatCompletionMessageToolCall,
) -> Result<String, ToolError> {
    let arguments = serde_json::from_str(&call.function.arguments)
        .map_err(|error| ToolError::failed(format!("the arguments are not JSON: {error}")))?;
    Ok(match &*host.call(context, &call.function.name, arguments).await? {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    })
}
