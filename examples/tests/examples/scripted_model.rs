//! An OpenAI-compatible endpoint on loopback whose replies come from a function. It counts tokens as
//! o200k does over the text that a model would read and write.

use std::sync::{Arc, LazyLock};

use axum::Json;
use serde_json::{Value, json};

pub(crate) enum Reply {
    Calls(Vec<(&'static str, Value)>),
    Text(String),
}

/// Gets the results of each earlier round of calls.
pub(crate) type Script = Arc<dyn Fn(&[Vec<String>]) -> Reply + Send + Sync>;

fn tokens(texts: impl Iterator<Item = String>) -> usize {
    static ENCODING: LazyLock<tiktoken_rs::CoreBPE> =
        LazyLock::new(|| tiktoken_rs::o200k_base().unwrap());
    texts.map(|text| ENCODING.encode_ordinary(&text).len()).sum()
}

fn texts_of(message: &Value) -> Vec<String> {
    let calls = message["tool_calls"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|call| [&call["function"]["name"], &call["function"]["arguments"]]);
    calls.chain([&message["content"]]).filter_map(Value::as_str).map(str::to_owned).collect()
}

fn complete(script: &Script, request: &Value) -> Value {
    let messages = request["messages"].as_array().unwrap();
    let rounds = messages.split(|message| message["role"] == "assistant").skip(1);
    let rounds: Vec<Vec<_>> = rounds
        .map(|results| {
            results.iter().map(|result| result["content"].as_str().unwrap().to_owned()).collect()
        })
        .collect();
    let call = |(index, (name, arguments)): (usize, (_, Value))| json!({"id": format!("c{index}"), "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
    let message = match script(&rounds) {
        Reply::Calls(calls) => {
            json!({"role": "assistant", "tool_calls": calls.into_iter().enumerate().map(call).collect::<Value>()})
        }
        Reply::Text(text) => json!({"role": "assistant", "content": text}),
    };
    let tools = request["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]);
    let tools = tools.map(|tool| {
        format!(
            "{}\n{}\n{}",
            tool["name"].as_str().unwrap(),
            tool["description"].as_str().unwrap(),
            tool["parameters"]
        )
    });
    let (prompt, completion) = (
        tokens(tools.chain(messages.iter().flat_map(texts_of))),
        tokens(texts_of(&message).into_iter()),
    );
    json!({
        "id": "scripted", "object": "chat.completion", "created": 0, "model": request["model"], "choices": [{"index": 0, "message": message}],
        "usage": {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion},
    })
}

/// The base URL.
pub(crate) async fn serve(script: Script) -> String {
    let route = axum::routing::post(move |Json(request): Json<Value>| {
        std::future::ready(Json(complete(&script, &request)))
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().route("/v1/chat/completions", route))
            .into_future(),
    );
    url
}
