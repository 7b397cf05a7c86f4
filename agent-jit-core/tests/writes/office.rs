//! An engine over tools that share a small world.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use agent_jit_adapter::{
    CallContext, Overlap, Registry, Tool, ToolContract, ToolError, VirtualClock, async_trait,
};
use agent_jit_core::journal::MemoryStore;
use agent_jit_core::{Approver, Engine, ExecuteRequest, Outcome, Preview, Verdict};
use serde_json::{Value as Json, json};
use tokio::time::Instant;

#[derive(Default)]
pub(crate) struct World {
    pub(crate) files: BTreeMap<String, String>,
    pub(crate) open: Vec<u64>,
    /// Each write that happened, as its tool and its arguments' values.
    pub(crate) made: Vec<String>,
    pub(crate) reads: Vec<String>,
    /// The idempotency key of each write that was tried.
    pub(crate) keys: Vec<String>,
    /// How a write with this `to` ends: `fail`, or after it has happened, `lose`, `panic` or `garble`.
    pub(crate) faults: BTreeMap<String, &'static str>,
}

fn text(json: &Json) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}

impl World {
    fn call(&mut self, name: &str, arguments: &Json) -> Result<Json, ToolError> {
        let to = text(&arguments["to"]);
        let values = arguments.as_object().unwrap().values().map(text);
        let label = format!("{name}({})", values.collect::<Vec<_>>().join(","));
        if ["get", "list_open", "ask"].contains(&name) {
            self.reads.push(label);
            return match name {
                "get" => self
                    .files
                    .get(&to)
                    .map(|file| json!(file))
                    .ok_or(ToolError::failed("no such file")),
                "ask" => Ok(json!(format!("answer {}", self.reads.len()))),
                _ => Ok(json!(self.open)),
            };
        }
        let fault = self.faults.get(&to).copied();
        if fault == Some("fail") {
            return Err(ToolError::failed("it broke"));
        }
        self.made.push(label);
        match name {
            "write" | "set" => _ = self.files.insert(to, text(&arguments["text"])),
            "close" => self.open.retain(|id| arguments["to"] != *id),
            _ => {}
        }
        match fault {
            Some("lose") => Err(ToolError::interrupted("the connection dropped")),
            Some("garble") => Ok(json!({"id": null})),
            _ => Ok(json!({"id": self.made.len(), "tags": ["x", "y"]})),
        }
    }
}

fn tool(name: &'static str, world: &Arc<Mutex<World>>) -> Tool {
    let schema = json!({"type": "object", "properties": {"to": {}, "text": {}}});
    let mut contract = ToolContract::new(name, "", schema);
    if name == "pay" {
        let id = json!({"id": {"type": "integer"}});
        contract.output_schema = Some(json!({"type": "object", "properties": id}));
    }
    let world = world.clone();
    Tool::new(contract, move |context, arguments| {
        let mut world = world.lock().unwrap();
        let key = &context.origin().unwrap().idempotency_key;
        world.keys.extend(key.as_deref().map(str::to_owned));
        let reply = world.call(name, &arguments).map(Arc::new);
        let panics = world.faults.get(&text(&arguments["to"])) == Some(&"panic");
        async move {
            tokio::time::sleep(Duration::from_millis(10)).await;
            assert!(!panics, "oops");
            reply
        }
    })
}

/// A person who takes a minute over each question.
pub(crate) struct Person {
    pub(crate) verdict: Mutex<Verdict>,
    pub(crate) previews: Mutex<Vec<Preview>>,
}

struct Asking(Arc<Person>);

#[async_trait]
impl Approver for Asking {
    fn asks_about(&self, _: &CallContext, tool: &str) -> bool {
        tool != "log"
    }

    async fn decide(&self, _: &CallContext, preview: &Preview, _: &str) -> Verdict {
        self.0.previews.lock().unwrap().push(preview.clone());
        let verdict = self.0.verdict.lock().unwrap().clone();
        if verdict == Verdict::Approve {
            tokio::time::sleep(Duration::from_secs(60)).await;
        }
        verdict
    }
}

impl Person {
    /// The number of writes in each question so far.
    pub(crate) fn questions(&self) -> Vec<usize> {
        self.previews.lock().unwrap().iter().map(|preview| preview.effects.len()).collect()
    }
}

/// Its runs are `r1`, `r2` and so on.
pub(crate) struct Office {
    pub(crate) engine: Engine,
    pub(crate) store: MemoryStore,
    pub(crate) context: CallContext,
    pub(crate) host: Registry,
    world: Arc<Mutex<World>>,
}

impl Office {
    pub(crate) fn new() -> Self {
        let world = Arc::default();
        let mut tools =
            Vec::from(["send", "pay", "write", "close", "log"].map(|name| tool(name, &world)));
        tools.extend(["get", "list_open"].map(|name| tool(name, &world).read_only()));
        tools.push(tool("ask", &world).read_only().volatile());
        tools.push(tool("set", &world).idempotent());
        tools.push(tool("cast", &world).overlap(Overlap::Yes));
        let runs = AtomicUsize::new(1);
        let store = MemoryStore::default();
        let engine = Engine::on_clock(Arc::new(VirtualClock(Instant::now())))
            .with_store(store.clone())
            .with_run_ids(move || format!("r{}", runs.fetch_add(1, Ordering::Relaxed)));
        let host = Registry::with_tools(tools).unwrap();
        Self { engine, store, context: CallContext::default(), host, world }
    }

    /// Every tool but `log` then needs this person's approval.
    pub(crate) fn with_person(verdict: Verdict) -> (Self, Arc<Person>) {
        let person = Arc::new(Person { verdict: Mutex::new(verdict), previews: Mutex::default() });
        let office = Self::new();
        let engine = office.engine.clone().with_approver(Asking(person.clone()));
        (Self { engine, ..office }, person)
    }

    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    pub(crate) fn put_file(&self, name: &str, text: &str) {
        self.world().files.insert(name.to_owned(), text.to_owned());
    }

    pub(crate) fn made(&self) -> String {
        self.world().made.join(" ")
    }

    pub(crate) async fn answer(&self, request: &ExecuteRequest) -> Outcome {
        let answer = self.engine.answer(&self.host, &self.context, request, None).await;
        answer.unwrap_or_else(|error| panic!("{request:?}\n{error}"))
    }

    /// A program that ends in a block gets a `return`.
    pub(crate) async fn send(&self, mut arguments: Json) -> Outcome {
        if let Some(Json::String(source)) = arguments.get_mut("source")
            && source.lines().last().is_some_and(|line| line.starts_with(' '))
        {
            source.push_str("\nreturn 0");
        }
        self.answer(&serde_json::from_value(arguments).unwrap()).await
    }

    pub(crate) async fn run(&self, source: &str) -> Outcome {
        self.send(json!({"source": source})).await
    }

    /// Runs a program while the write to `to` has this fault, which must end it.
    pub(crate) async fn fail(&self, source: &str, to: &str, fault: &'static str) -> String {
        self.world().faults.insert(to.to_owned(), fault);
        let report = self.run(source).await.reply().unwrap_err();
        self.world().faults.clear();
        report
    }

    /// Resumes `r1` with its own source.
    pub(crate) async fn resume(&self, decide: &[&str]) -> Outcome {
        self.send(json!({"resume": "r1", "decide": decide})).await
    }

    pub(crate) async fn resume_with(&self, source: &str) -> Outcome {
        self.send(json!({"resume": "r1", "source": source})).await
    }

    /// Approves what that outcome is waiting with.
    pub(crate) async fn approve(&self, waiting: &Outcome) -> Outcome {
        let approved = Some((waiting.run.clone(), waiting.preview.as_ref().unwrap().id()));
        self.answer(&ExecuteRequest { approved, ..ExecuteRequest::default() }).await
    }
}

/// A program that sends to each of these letters.
pub(crate) fn sends(letters: &str) -> String {
    letters.chars().map(|letter| format!("send(to='{letter}')\n")).collect()
}

#[track_caller]
pub(crate) fn stopped(outcome: &Outcome, words: &str) -> String {
    let report = outcome.reply().unwrap_err();
    assert!(report.contains(words), "{report}");
    report
}

#[track_caller]
pub(crate) fn succeeded(outcome: &Outcome) -> String {
    outcome.reply().unwrap_or_else(|report| panic!("{report}"))
}
