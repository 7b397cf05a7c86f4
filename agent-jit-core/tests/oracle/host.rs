//! Tools that answer as CPython's did, and watch what is in flight.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use agent_jit_adapter::{
    Behavior, CallContext, Catalog, Executor, Overlap, ToolContract, ToolError, ToolResult,
    async_trait,
};
use agent_jit_core::Limits;
use serde_json::{Value as Json, json};
use tokio::sync::Notify;

use crate::case::{Call, Case};
use crate::random::Random;

static CONTRACTS: LazyLock<Vec<Arc<ToolContract>>> = LazyLock::new(|| {
    let integer = json!({"type": "integer"});
    let list = json!({"type": "array", "items": integer});
    let input = json!({
        "type": "object",
        "properties": {"k": integer, "cursor": integer},
        "required": ["k"],
    });
    let page = json!({
        "type": "object",
        "properties": {"rows": list, "next": {"type": ["integer", "null"]}},
        "required": ["rows", "next"],
    });
    let item = json!({
        "type": "object",
        "properties": {"id": integer, "name": {"type": "string"}, "tags": list},
        "required": ["id", "name", "tags"],
    });
    let contract = |name| {
        let output_schema = match name {
            "raw" => None,
            "ls" => Some(list.clone()),
            "page" => Some(page.clone()),
            "item" => Some(item.clone()),
            _ => Some(integer.clone()),
        };
        let plain = ToolContract::new(name, "", input.clone());
        Arc::new(ToolContract { output_schema, behavior: behavior(name), ..plain })
    };
    ["get", "solo", "flaky", "item", "raw", "ls", "page", "put", "charge"].map(contract).into()
});

fn behavior(tool: &str) -> Behavior {
    let overlap = if tool == "solo" { Overlap::No } else { Overlap::Unstated };
    Behavior { read_only: !matches!(tool, "put" | "charge"), overlap }
}

/// What a call's answer depends on.
fn key(call: &Call, is_steady: bool) -> Call {
    let writes_before = if is_steady && !call.is_write() { 0 } else { call.writes_before };
    Call { writes_before, ..call.clone() }
}

/// What goes wrong at one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Fail,
    Deny,
    /// The reply is lost, after the write if it is one.
    Interrupt,
    /// The same, and the run's future is dropped.
    Kill,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) calls: Vec<Call>,
    /// The writes that succeeded.
    pub(crate) made: Vec<Call>,
    pub(crate) violation: Option<String>,
    pub(crate) has_overlapped: bool,
    /// With the position in `calls` of the call that meets it.
    pub(crate) fault: Option<(usize, Fault)>,
    /// A write was sent whose reply never came, and whether it succeeded.
    pub(crate) lost_write: Option<bool>,
    in_flight: Vec<Call>,
}

pub(crate) struct Host {
    answers: HashMap<Call, Result<Arc<Json>, String>>,
    is_steady: bool,
    pub(crate) limits: Limits,
    /// Without it, tools answer at once.
    latencies: Option<Mutex<Random>>,
    state: Mutex<State>,
    pub(crate) killed: Notify,
}

impl Host {
    pub(crate) fn instant(case: &Case) -> Self {
        let answers =
            case.log.iter().map(|entry| (key(&entry.call, case.is_steady), entry.answer.clone()));
        Self {
            answers: answers.collect(),
            is_steady: case.is_steady,
            limits: Limits::default(),
            latencies: None,
            state: Mutex::default(),
            killed: Notify::new(),
        }
    }

    /// A host with random caps and latencies, which the case's seed and `round` decide.
    pub(crate) fn slow(case: &Case, round: u64) -> Self {
        let mut random = Random(case.seed * 1000 + round);
        let mut limits = Limits { in_flight: random.pick(&[1, 2, 3, 16, 16]), ..Limits::default() };
        if random.below(4) == 0 {
            limits.in_flight_per_tool.insert("get".to_owned(), random.pick(&[1, 2]));
        }
        Self { limits, latencies: Some(Mutex::new(random)), ..Self::instant(case) }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// In milliseconds, with many ties and some calls that never wait.
    fn latency(&self) -> u64 {
        let Some(random) = &self.latencies else { return 0 };
        random.lock().unwrap().pick(&[0, 1, 1, 2, 5, 10, 10, 37, 100])
    }

    fn may_start(&self, call: &Call, in_flight: &[Call]) -> bool {
        let runs_alone = |call: &Call| call.is_write() || call.tool == "solo";
        let same_tool = in_flight.iter().filter(|other| other.tool == call.tool).count();
        in_flight.iter().all(|other| !runs_alone(call) && !runs_alone(other))
            && in_flight.len() < self.limits.in_flight
            && self.limits.in_flight_per_tool.get(&call.tool).is_none_or(|cap| same_tool < *cap)
    }

    fn begin(&self, call: &Call) -> (ToolResult, Option<Fault>) {
        let state = &mut *self.state();
        if !self.may_start(call, &state.in_flight) {
            state.violation = Some(format!("{call:?} started beside {:?}", state.in_flight));
        }
        state.has_overlapped |= !state.in_flight.is_empty();
        state.in_flight.push(call.clone());
        let fault = state.fault.take_if(|(at, _)| *at == state.calls.len()).map(|(_, fault)| fault);
        state.calls.push(call.clone());
        let reply = match fault {
            None => self.answer(call, state),
            Some(Fault::Fail) => Err(ToolError::failed("injected")),
            Some(Fault::Deny) => Err(ToolError::denied("injected")),
            Some(Fault::Interrupt | Fault::Kill) => {
                let has_succeeded = self.answer(call, state).is_ok();
                if call.is_write() {
                    state.lost_write = Some(has_succeeded);
                }
                Err(ToolError::interrupted("injected"))
            }
        };
        (reply, fault)
    }

    fn answer(&self, call: &Call, state: &mut State) -> ToolResult {
        let Some(answer) = self.answers.get(&key(call, self.is_steady)) else {
            if call.is_write() {
                state.violation = Some(format!("CPython did not make {call:?}"));
            }
            return Err(ToolError::failed("CPython did not make this call"));
        };
        if call.is_write() && answer.is_ok() {
            state.made.push(call.clone());
        }
        answer.clone().map_err(ToolError::failed)
    }
}

struct InFlight<'h> {
    host: &'h Host,
    call: Call,
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let mut state = self.host.state();
        let position = state.in_flight.iter().position(|call| *call == self.call).unwrap();
        state.in_flight.remove(position);
    }
}

impl Catalog for Host {
    fn tool(&self, _: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        CONTRACTS.iter().find(|tool| tool.name == name).cloned()
    }

    fn tools(&self, _: &CallContext) -> Vec<Arc<ToolContract>> {
        CONTRACTS.clone()
    }
}

#[async_trait]
impl Executor for Host {
    async fn call(&self, _: &CallContext, name: &str, arguments: Json) -> ToolResult {
        let call = Call {
            tool: name.to_owned(),
            k: arguments["k"].as_i64().unwrap(),
            cursor: arguments["cursor"].as_i64().unwrap_or(0),
            writes_before: self.state().made.len(),
        };
        let (reply, fault) = self.begin(&call);
        let _flight = InFlight { host: self, call };
        if fault == Some(Fault::Kill) {
            self.killed.notify_one();
            std::future::pending::<()>().await;
        }
        if let latency @ 1.. = self.latency() {
            tokio::time::sleep(Duration::from_millis(latency)).await;
        }
        reply
    }

    fn behavior(&self, _: &CallContext, name: &str, _: &Json) -> Behavior {
        behavior(name)
    }
}
