//! An engine and a host whose tools do what their arguments say.
//!
//! Each tool answers with its `id` after `ms` milliseconds (10 unless given), or ends as `end` says.
//! `count` answers with the number of effects made, and `deep` with a list nested `id` levels deep.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agent_jit_adapter::{
    CallContext, Overlap, Registry, Tool, ToolContract, ToolError, VirtualClock,
};
use agent_jit_core::{Engine, ErrorKind, Limits, Outcome, RunOptions, Start};
use serde_json::{Value as Json, json};
use tokio::time::Instant;

#[derive(Default)]
struct World {
    started: Vec<(String, Instant)>,
    made: Vec<String>,
    broken: Vec<String>,
}

pub(crate) struct Bench {
    pub(crate) engine: Engine,
    pub(crate) host: Registry,
    pub(crate) context: CallContext,
    world: Arc<Mutex<World>>,
    created: Instant,
}

fn tool(name: &'static str, world: &Arc<Mutex<World>>) -> Tool {
    let (world, schema) =
        (world.clone(), json!({"type": "object", "properties": {"id": {}, "ms": {}, "end": {}}}));
    Tool::new(ToolContract::new(name, "", schema), move |_, arguments| {
        let (id, world) = (&arguments["id"], &mut *world.lock().unwrap());
        let label = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
        let end = if world.broken.contains(&label) {
            "fail"
        } else {
            arguments["end"].as_str().unwrap_or("")
        };
        world.started.push((label.clone(), Instant::now()));
        let reply = match (end, name) {
            ("fail", _) => Err(ToolError::failed("it broke")),
            ("deny", _) => Err(ToolError::denied("not allowed")),
            ("lose", _) => Err(ToolError::interrupted("the connection dropped")),
            (_, "count") => Ok(json!(world.made.len())),
            (_, "deep") => {
                Ok((0..id.as_u64().unwrap()).fold(Json::Null, |inner, _| Json::Array(vec![inner])))
            }
            _ => Ok(id.clone()),
        };
        if reply.is_ok() && ["put", "send", "lock"].contains(&name) {
            world.made.push(label);
        }
        let (panics, latency) =
            (end == "panic", Duration::from_millis(arguments["ms"].as_u64().unwrap_or(10)));
        async move {
            tokio::time::sleep(latency).await;
            assert!(!panics, "oops");
            reply.map(Arc::new)
        }
    })
}

impl Bench {
    pub(crate) fn new() -> Self {
        Self::with(Limits::default())
    }

    /// Its runs are `r1`, `r2` and so on.
    pub(crate) fn with(limits: Limits) -> Self {
        let (world, created, runs) = (Arc::default(), Instant::now(), AtomicUsize::new(1));
        let tools = [
            tool("read", &world).read_only(),
            tool("count", &world).read_only(),
            tool("deep", &world).read_only(),
            tool("solo", &world).read_only().overlap(Overlap::No),
            tool("put", &world),
            tool("send", &world).overlap(Overlap::Yes),
            tool("lock", &world).overlap(Overlap::No),
            tool("sql", &world).read_only_when(|arguments| arguments["id"] == "select"),
        ];
        let engine = Engine::on_clock(Arc::new(VirtualClock(created)))
            .with_limits(limits)
            .with_run_ids(move || format!("r{}", runs.fetch_add(1, Ordering::Relaxed)));
        Self {
            engine,
            host: Registry::with_tools(tools).unwrap(),
            context: CallContext::default(),
            world,
            created,
        }
    }

    pub(crate) async fn run(&self, source: &str) -> Outcome {
        self.start(Start::New, source).await
    }

    pub(crate) async fn resume(&self, source: &str) -> Outcome {
        self.start(Start::Resume("r1"), source).await
    }

    pub(crate) async fn start(&self, start: Start<'_>, source: &str) -> Outcome {
        self.run_with(RunOptions { start, observer: None }, source).await
    }

    pub(crate) async fn run_with(&self, options: RunOptions<'_>, source: &str) -> Outcome {
        let program = self.engine.compile(&self.host, &self.context, source);
        let program = program.unwrap_or_else(|rejection| panic!("{source}\n{rejection}"));
        self.engine.run(&self.host, &self.context, &program, options).await
    }

    /// Makes calls with these ids fail, and mends all others.
    pub(crate) fn break_only(&self, ids: &[&str]) {
        self.world.lock().unwrap().broken = ids.iter().map(|id| id.to_string()).collect();
    }

    /// The ids of the effects that happened.
    pub(crate) fn made(&self) -> String {
        self.world.lock().unwrap().made.join(" ")
    }

    /// Each call as `id@start`, then the time now, in milliseconds.
    pub(crate) fn timeline(&self) -> String {
        let world = self.world.lock().unwrap();
        let calls = world
            .started
            .iter()
            .map(|(id, at)| format!("{id}@{} ", (*at - self.created).as_millis()));
        format!("{}end@{}", calls.collect::<String>(), self.created.elapsed().as_millis())
    }
}

/// The value as JSON, or the error's kind.
pub(crate) fn brief(outcome: &Outcome) -> String {
    outcome.result.as_ref().map_or_else(|error| format!("{:?}", error.kind()), ToString::to_string)
}

#[track_caller]
pub(crate) fn assert_fails(outcome: &Outcome, kind: ErrorKind, words: &str) {
    let error = outcome.result.as_ref().unwrap_err();
    assert!(error.kind() == kind && error.message().contains(words), "{:?}: {error}", error.kind());
}

/// Each case is a program, its [`brief`] and its [`Bench::timeline`].
pub(crate) async fn check(limits: Limits, cases: &[(&str, &str, &str)]) {
    for (source, result, timeline) in cases {
        let bench = Bench::with(limits.clone());
        let outcome = bench.run(source).await;
        assert_eq!(
            (&*brief(&outcome), &*bench.timeline()),
            (*result, *timeline),
            "{source}\n{:?}",
            outcome.result
        );
    }
}
