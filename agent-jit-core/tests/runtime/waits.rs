//! Everyday Python jobs, with tools that each take one tick: how many ticks they wait.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_jit_adapter::{
    CallContext, Catalog, Executor, Registry, ToolContract, ToolResult, VirtualClock, async_trait,
    canonical_json, recorded_tools,
};
use agent_jit_core::Engine;
use serde_json::Value as Json;
use tokio::time::Instant;

const TICK: Duration = Duration::from_millis(50);

/// Recorded tools that take a while, and a log of their calls.
struct Slow {
    tools: Registry,
    latency: Duration,
    calls: Mutex<Vec<String>>,
}

impl Catalog for Slow {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.tools.tool(context, name)
    }

    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.tools.tools(context)
    }
}

#[async_trait]
impl Executor for Slow {
    async fn call(&self, context: &CallContext, name: &str, arguments: Json) -> ToolResult {
        self.calls.lock().unwrap().push(format!("{name} {}", canonical_json(&arguments)));
        if !self.latency.is_zero() {
            tokio::time::sleep(self.latency).await;
        }
        self.tools.call(context, name, arguments).await
    }
}

/// The value, the calls in sorted order and the time that it took, without what the program slept.
async fn run(case: &Json, latency: Duration) -> (Arc<Json>, Vec<String>, Duration) {
    let tools =
        Registry::with_tools(recorded_tools(&case["catalog"].to_string()).unwrap()).unwrap();
    let host = Slow { tools, latency, calls: Mutex::default() };
    let start = Instant::now();
    let engine = Engine::on_clock(Arc::new(VirtualClock(start)));
    let outcome =
        engine.execute(&host, &CallContext::default(), case["source"].as_str().unwrap()).await;
    let value = outcome.unwrap_or_else(|rejection| panic!("{rejection}")).result.unwrap();
    let mut calls = host.calls.into_inner().unwrap();
    calls.sort();
    (value, calls, start.elapsed())
}

#[tokio::test(start_paused = true)]
async fn no_job_waits_a_tenth_longer_than_its_case_says_or_makes_an_extra_call() {
    let mut totals = [0; 3];
    let mut late = Vec::new();
    for line in include_str!("../../../cases/python.jsonl").lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let (value, calls, slept) = run(&case, Duration::ZERO).await;
        let (overlapped_value, overlapped_calls, time) = run(&case, TICK).await;
        assert_eq!((overlapped_value, &overlapped_calls), (value, &calls), "{}", case["id"]);
        let waits = (time - slept).div_duration_f64(TICK).round() as u64;
        let Some(allowed) = case["waits"]["overlapped"].as_u64() else { continue };
        if waits * 10 > allowed * 11 {
            late.push(format!("{}: {waits} waits, not {allowed}", case["id"]));
        }
        totals = [totals[0] + calls.len() as u64, totals[1] + waits, totals[2] + allowed];
    }
    println!("{} calls in {} waits; the cases allow {}", totals[0], totals[1], totals[2]);
    assert!(totals[0] > 0 && late.is_empty(), "{late:#?}");
}
