//! Runs one program: `run FILE [TOOLS.json]`, or as `run run - --tools TOOLS.json --json`.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a scratch runner")]

use std::sync::Mutex;

use agent_jit_adapter::{CallContext, Registry, recorded_tools};
use agent_jit_core::{CallState, Engine, Observer, RunOptions};
use serde_json::{Value, json};

struct Calls(Mutex<Vec<Value>>);

impl Observer for Calls {
    fn call_started(&self, _: usize, tool: &str, arguments: &Value, _: bool) {
        self.0.lock().unwrap().push(json!({"tool": tool, "arguments": arguments}));
    }
    fn call_ended(&self, _: usize, _: CallState) {}
}

fn main() {
    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|a| a != "run" && !a.starts_with("--")).collect();
    let source =
        std::fs::read_to_string(if arguments[0] == "-" { "/dev/stdin" } else { &arguments[0] })
            .unwrap();
    let tools = arguments
        .get(1)
        .map(|file| recorded_tools(&std::fs::read_to_string(file).unwrap()).unwrap());
    let host = Registry::with_tools(tools.unwrap_or_default()).unwrap();
    let (engine, context, calls) = (Engine::new(), CallContext::default(), Calls(Mutex::default()));
    let (report, status) = match engine.compile(&host, &context, &source) {
        Err(rejection) => {
            let all: Vec<_> = rejection
                .diagnostics()
                .iter()
                .map(|d| json!({"line": d.line, "message": d.to_string()}))
                .collect();
            (json!({"status": "compile_error", "diagnostics": all}), 3)
        }
        Ok(program) => {
            let options = RunOptions { observer: Some(&calls), ..RunOptions::default() };
            let outcome =
                futures::executor::block_on(engine.run(&host, &context, &program, options));
            let calls = calls.0.lock().unwrap().clone();
            match outcome.result {
                Ok(value) => (
                    json!({"status": "ok", "value": value, "output": outcome.output, "calls": calls}),
                    0,
                ),
                Err(error) => (
                    json!({"status": "runtime_error", "error": error.to_string(), "calls": calls}),
                    1,
                ),
            }
        }
    };
    println!("{report}");
    std::process::exit(status);
}
