//! Monty, which suspends at each tool call.

use std::sync::Arc;

use agent_jit_benches::Workload;
use agent_jit_benches::timing::Fallible;
use futures::executor::block_on;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use monty::{MontyRun, RunProgress};
use monty_types::{CompileOptions, MontyObject, PrintWriter, ResourceTracker};
use serde_json::Value;

use super::Prepared;
use crate::latency::SlowTools;

fn start(source: &str, tools: &[&str]) -> Fallible<RunProgress> {
    let names: Vec<_> = tools.iter().map(|name| (*name).to_owned()).collect();
    let functions = names
        .iter()
        .map(|name| MontyObject::Function { name: name.clone(), docstring: None })
        .collect();
    let program = MontyRun::new(source.to_owned(), "main.py", names, CompileOptions::default())?;
    Ok(program.start(functions, ResourceTracker::default(), PrintWriter::Disabled)?)
}

pub fn prepare(workload: &Workload, source: String) -> Prepared<'_> {
    let names: Vec<_> = workload.tools.iter().map(|(contract, _)| contract.name.as_str()).collect();
    Box::new(move || {
        let mut progress = start(&source, &names)?;
        loop {
            progress = match progress {
                RunProgress::Complete(value) => return Ok(Arc::new(to_json(value))),
                RunProgress::FunctionCall(mut call) => {
                    let tool = workload
                        .tools
                        .iter()
                        .find(|(contract, _)| contract.name == call.function_name);
                    let result = tool.ok_or("an unknown tool was called")?.1(object(
                        std::mem::take(&mut call.kwargs),
                    ));
                    call.resume(from_json(&result), PrintWriter::Disabled)?
                }
                _ => return Err("the program stopped for something other than a tool".into()),
            }
        }
    })
}

pub fn run_waiting(tools: SlowTools, source: &str) -> Fallible<Value> {
    let (mut progress, mut flying) =
        (start(source, &tools.map(|(name, _)| name))?, FuturesUnordered::new());
    loop {
        progress = match progress {
            RunProgress::Complete(value) => return Ok(to_json(value)),
            RunProgress::FunctionCall(mut call) => {
                let (_, tool) = tools
                    .iter()
                    .find(|(name, _)| *name == call.function_name)
                    .ok_or("no such tool")?;
                let (id, item) =
                    (call.call_id, call.args.pop().and_then(|item| to_json(item).as_u64()));
                flying.push(
                    tool(item.ok_or("no item")?)
                        .map(move |item| (id, from_json(&item.into()).into())),
                );
                call.resume_pending(PrintWriter::Disabled)?
            }
            RunProgress::ResolveFutures(waiting) => {
                waiting.resume(Vec::from_iter(block_on(flying.next())), PrintWriter::Disabled)?
            }
            _ => return Err("the program stopped for something other than a tool".into()),
        }
    }
}

fn from_json(json: &Value) -> MontyObject {
    match json {
        Value::Null => MontyObject::None,
        Value::Bool(flag) => MontyObject::Bool(*flag),
        Value::Number(number) => number.as_i64().map_or_else(
            || MontyObject::Float(number.as_f64().unwrap_or(f64::NAN)),
            MontyObject::Int,
        ),
        Value::String(text) => MontyObject::String(text.clone()),
        Value::Array(items) => MontyObject::List(items.iter().map(from_json).collect()),
        Value::Object(fields) => MontyObject::Dict(
            fields
                .iter()
                .map(|(name, value)| (MontyObject::String(name.clone()), from_json(value)))
                .collect(),
        ),
    }
}

fn object(pairs: impl IntoIterator<Item = (MontyObject, MontyObject)>) -> Value {
    let field = |pair| {
        if let (MontyObject::String(name), value) = pair {
            Some((name, to_json(value)))
        } else {
            None
        }
    };
    pairs.into_iter().filter_map(field).collect()
}

fn to_json(value: MontyObject) -> Value {
    match value {
        MontyObject::Bool(flag) => flag.into(),
        MontyObject::Int(number) => number.into(),
        MontyObject::Float(number) => number.into(),
        MontyObject::String(text) => text.into(),
        MontyObject::List(items) => items.into_iter().map(to_json).collect(),
        MontyObject::Dict(pairs) => object(pairs),
        _ => Value::Null,
    }
}
