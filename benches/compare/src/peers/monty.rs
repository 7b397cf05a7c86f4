//! Monty, which suspends at each tool call.

use agent_jit_benches::Workload;
use monty::{MontyRun, RunProgress};
use monty_types::{CompileOptions, MontyObject, PrintWriter, ResourceTracker};
use serde_json::Value;

use super::Prepared;

pub fn prepare(workload: &Workload, source: String) -> Prepared<'_> {
    let names: Vec<_> = workload.tools.iter().map(|(contract, _)| contract.name.clone()).collect();
    Box::new(move || {
        let functions =
            names.iter().map(|name| MontyObject::Function { name: name.clone(), docstring: None });
        let program = MontyRun::new(source.clone(), "main.py", names.clone(), CompileOptions::default())?;
        let mut progress =
            program.start(functions.collect(), ResourceTracker::default(), PrintWriter::Disabled)?;
        loop {
            progress = match progress {
                RunProgress::Complete(value) => return Ok(to_json(value)),
                RunProgress::FunctionCall(mut call) => {
                    let tool =
                        workload.tools.iter().find(|(contract, _)| contract.name == call.function_name);
                    let result =
                        tool.ok_or("an unknown tool was called")?.1(object(std::mem::take(&mut call.kwargs)));
                    call.resume(from_json(&result), PrintWriter::Disabled)?
                }
                _ => return Err("the program stopped for something other than a tool".into()),
            }
        }
    })
}

fn from_json(json: &Value) -> MontyObject {
    match json {
        Value::Null => MontyObject::None,
        Value::Bool(flag) => MontyObject::Bool(*flag),
        Value::Number(number) => number
            .as_i64()
            .map_or_else(|| MontyObject::Float(number.as_f64().unwrap_or(f64::NAN)), MontyObject::Int),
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
        if let (MontyObject::String(name), value) = pair { Some((name, to_json(value))) } else { None }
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
