//! A shim over a registry and the bundled SQLite, with scripted people and sub-agents.

use std::collections::{HashMap, VecDeque};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use agent_jit_adapter::{CallContext, Catalog, Executor, Registry, ToolContract};
use agent_jit_dsh::{Bridge, Plugin, Shim};
use futures::future::{AbortHandle, abortable};
use jimu_core::store::{Bundled, Connection, Sqlite};
use serde_json::{Value, json};

pub(crate) struct StandIn {
    pub(crate) tools: Registry,
    pub(crate) directory: tempfile::TempDir,
    /// The results of the next jobs. Once they are used up, tool calls go to `tools`.
    pub(crate) script: Mutex<VecDeque<Value>>,
    /// Every job but the timers.
    pub(crate) work: Mutex<Vec<Value>>,
    results: Sender<(u32, String)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    definitions: Vec<Arc<ToolContract>>,
    jobs: HashMap<u64, AbortHandle>,
    databases: Vec<Option<Box<dyn Connection>>>,
    reply: Option<Value>,
    /// The run whose reply the bridge wants to hear of.
    watched: Option<String>,
}

impl StandIn {
    pub(crate) fn new(tools: Registry) -> (Arc<Self>, Receiver<(u32, String)>) {
        let ((results, settled), directory) = (channel(), tempfile::tempdir().unwrap());
        let (script, work, state) = Default::default();
        (Arc::new(Self { tools, directory, script, work, results, state }), settled)
    }

    fn start(&self, state: &mut State, job: u64, work: &Value) {
        if work["kind"] == "sleep" {
            return;
        }
        self.work.lock().unwrap().push(work.clone());
        let (tools, work, scripted) =
            (self.tools.clone(), work.clone(), self.script.lock().unwrap().pop_front());
        let (result, handle) = abortable(async move {
            if let Some(scripted) = scripted {
                return scripted;
            }
            match tools
                .call(
                    &CallContext::default(),
                    work["name"].as_str().unwrap(),
                    work["arguments"].clone(),
                )
                .await
            {
                Ok(value) => json!({"Ok": value}),
                Err(error) => json!({"Err": {"message": error.message(), "reached": "tool"}}),
            }
        });
        state.jobs.insert(job, handle);
        let results = self.results.clone();
        std::thread::spawn(move || {
            futures::executor::block_on(result)
                .map(|result| results.send((job as u32, result.to_string())))
        });
    }

    fn definition(&self, state: &mut State, request: &Value) -> Value {
        let Some(tool) =
            self.tools.tool(&CallContext::default(), request["name"].as_str().unwrap())
        else {
            return json!("missing");
        };
        let known = request["known"].as_u64().map(|number| &state.definitions[number as usize]);
        if known.is_some_and(|known| Arc::ptr_eq(known, &tool)) {
            return json!("unchanged");
        }
        let number = state.definitions.len();
        state.definitions.push(tool.clone());
        json!({"found": {"number": number, "description": tool.description, "parameters": tool.input_schema, "output": tool.output_schema}})
    }
}

impl Shim for StandIn {
    fn request(&self, json: &str) -> String {
        let (request, state): (Value, _) =
            (serde_json::from_str(json).unwrap(), &mut *self.state.lock().unwrap());
        let (text, number) =
            (|key| request[key].as_str().unwrap(), |key| request[key].as_u64().unwrap());
        let mut answer = Value::Null;
        match text("op") {
            "names" => {
                answer = self
                    .tools
                    .tools(&CallContext::default())
                    .iter()
                    .map(|tool| tool.name.clone())
                    .collect()
            }
            "definition" => answer = self.definition(state, &request),
            "isParallel" => answer = json!(text("name") != "exclusive"),
            "start" => self.start(state, number("job"), &request["work"]),
            "abort" => state.jobs.remove(&number("job")).iter().for_each(AbortHandle::abort),
            "reply" => state.reply = Some(request["result"].clone()),
            "watchDelivery" => state.watched = Some(text("run").to_owned()),
            "directory" => answer = json!(self.directory.path()),
            "open" => {
                answer = json!(state.databases.len());
                state
                    .databases
                    .push(Bundled(self.directory.path().to_owned()).open(text("file")).ok());
            }
            "query" => {
                let parameters: Vec<_> = request["parameters"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .flat_map(Value::as_str)
                    .collect();
                match state.databases[number("database") as usize]
                    .as_mut()
                    .unwrap()
                    .query(text("sql"), &parameters)
                {
                    Ok(rows) => answer = json!(rows),
                    Err(error) => {
                        return json!({"Err": {"message": error.message, "code": error.code}})
                            .to_string();
                    }
                }
            }
            "close" => state.databases[number("database") as usize] = None,
            other => panic!("unknown request {other}"),
        }
        json!({"Ok": answer}).to_string()
    }

    fn unix_ms(&self) -> f64 {
        1e12
    }

    fn elapsed_ms(&self, _: u32) -> f64 {
        0.0
    }
}

/// A plugin on a stand-in.
pub(crate) struct Mounted {
    pub(crate) bridge: Bridge,
    pub(crate) dsh: Arc<StandIn>,
    settled: Receiver<(u32, String)>,
}

impl Mounted {
    pub(crate) fn new(plugin: Plugin, config: Value, tools: Registry) -> Self {
        let (dsh, settled) = StandIn::new(tools);
        Self { bridge: Bridge::open(dsh.clone(), plugin, &config.to_string()), dsh, settled }
    }

    pub(crate) fn call(
        &mut self,
        caller: &str,
        tool: &str,
        arguments: Value,
    ) -> Result<Value, String> {
        self.bridge.invoke(1, caller, tool, &arguments.to_string());
        let reply = self.finish();
        let watched = self.dsh.state.lock().unwrap().watched.take();
        if let Some(run) = watched {
            self.bridge.delivered(caller, &run);
        }
        reply
    }

    pub(crate) fn finish(&mut self) -> Result<Value, String> {
        loop {
            while self.bridge.poll() {}
            if let Some(reply) = self.dsh.state.lock().unwrap().reply.take() {
                return serde_json::from_value(reply).unwrap();
            }
            let (job, result) = self.settled.recv().unwrap();
            self.bridge.settle(job, result);
        }
    }

    pub(crate) fn work(&self) -> Vec<Value> {
        self.dsh.work.lock().unwrap().clone()
    }
}

/// Tools with these names, each of which gives its arguments back.
pub(crate) fn echoes(names: &[&str]) -> Registry {
    let echo = |name: &&str| {
        let contract = ToolContract::new(*name, "An echo.", json!({"type": "object"}));
        agent_jit_adapter::Tool::new(contract, |_, arguments| {
            std::future::ready(Ok(Arc::new(arguments)))
        })
    };
    Registry::with_tools(names.iter().map(echo)).unwrap()
}
