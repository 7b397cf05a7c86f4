//! A two-stage fan-out over tools that wait for uneven times. The peers gather each stage before the next.

use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Clock, Registry, SystemClock, Tool, ToolContract};
use agent_jit_benches::timing::{Fallible, Row, Sampler, interleave, seconds};
use agent_jit_core::Engine;
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::BoxFuture;
use serde_json::{Value, json};

use crate::peers::{lua, monty, program, quickjs};

/// As many as may be in flight, so that every engine has the same concurrency.
const ITEMS: u64 = 16;

/// Tools that give back the item after a wait.
pub type SlowTools = [(&'static str, fn(u64) -> BoxFuture<'static, u64>); 2];

const TOOLS: SlowTools = [("first", |item| wait(1, item)), ("second", |item| wait(2, item))];

/// From 5 to 100 ms, unrelated between the stages.
fn delay(stage: u64, item: u64) -> Duration {
    Duration::from_millis(5 + ((item + 100 * stage).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % 96)
}

fn wait(stage: u64, item: u64) -> BoxFuture<'static, u64> {
    SystemClock::default().sleep(delay(stage, item)).map(move |()| item).boxed()
}

fn agent_jit(source: &str) -> Fallible<Value> {
    let tools = TOOLS.map(|(name, call)| {
        Tool::new(ToolContract::new(name, "", json!({"type": "object"})), move |_, arguments| {
            call(arguments["item"].as_u64().unwrap_or(0)).map(|item| Ok(Arc::new(item.into())))
        })
        .read_only()
    });
    let outcome = block_on(Engine::new().execute(
        &Registry::with_tools(tools)?,
        &CallContext::default(),
        source,
    ))?;
    Ok(Arc::unwrap_or_clone(outcome.result?))
}

fn sampler(source: String, run: impl Fn(&str) -> Fallible<Value> + 'static) -> Sampler<'static> {
    Box::new(move || {
        seconds(|| run(&source).map(|value| assert_eq!(value, Value::from_iter(0..ITEMS))))
    })
}

pub fn two_stages() -> Fallible<Row> {
    let ours = format!(
        "found = [first(item=n) for n in range({ITEMS})]\nreturn [second(item=n) for n in found]"
    );
    let engines = vec![
        ("agent-jit", sampler(ours, agent_jit)),
        ("monty", sampler(program("latency.py")?, |source| monty::run_waiting(TOOLS, source))),
        ("rquickjs", sampler(program("latency.js")?, |source| quickjs::run_waiting(TOOLS, source))),
        ("mlua", sampler(program("latency.lua")?, |source| lua::run_waiting(TOOLS, source))),
    ];
    let mut row = interleave(5, engines)?;
    let critical_path =
        (0..ITEMS).map(|item| delay(1, item) + delay(2, item)).max().unwrap_or_default();
    row.push(("critical path", critical_path.as_secs_f64()));
    Ok(row)
}
