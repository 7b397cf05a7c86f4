//! Simulated tools over one shared state, and a host that watches what is in flight.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use agent_jit_adapter::{
    Behavior, CallContext, Catalog, Executor, Overlap, ToolContract, ToolError, ToolResult,
    async_trait,
};
use serde_json::{Value as Json, json};
use tokio::sync::Notify;

use super::random::Random;
use crate::Limits;

/// `sql` is a read when its argument is even.
pub(super) const TOOLS: [(&str, bool, Overlap); 9] = [
    ("get", true, Overlap::Unstated),
    ("peek", true, Overlap::Yes),
    ("ls", true, Overlap::Unstated),
    ("page", true, Overlap::Unstated),
    ("solo", true, Overlap::No),
    ("put", false, Overlap::Unstated),
    ("send", false, Overlap::Yes),
    ("lock", false, Overlap::No),
    ("sql", false, Overlap::Unstated),
];

static CONTRACTS: LazyLock<[Arc<ToolContract>; 9]> = LazyLock::new(|| {
    let integer = json!({"type": "integer"});
    let list = json!({"type": "array", "items": integer});
    let input = json!({"type": "object", "properties": {"k": integer, "cursor": integer}, "required": ["k"]});
    TOOLS.map(|(name, read_only, overlap)| {
        let output = match name {
            "ls" => list.clone(),
            "page" => {
                json!({"type": "object", "properties": {"rows": list, "next": integer}, "required": ["rows"]})
            }
            _ => integer.clone(),
        };
        let contract = ToolContract::new(name, "", input.clone());
        Arc::new(ToolContract {
            output_schema: Some(output),
            behavior: Behavior { read_only, overlap },
            ..contract
        })
    })
});

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub(super) tool: &'static str,
    k: u64,
    cursor: u64,
}

impl Call {
    pub(super) fn new(tool: &str, arguments: &Json) -> Self {
        let number = |name| arguments[name].as_i64().unwrap_or(0) as u64;
        let (tool, ..) = TOOLS.into_iter().find(|(name, ..)| *name == tool).unwrap();
        Self { tool, k: number("k"), cursor: number("cursor") }
    }

    pub(super) fn behavior(self) -> Behavior {
        let (_, read_only, overlap) =
            TOOLS.into_iter().find(|(name, ..)| *name == self.tool).unwrap();
        Behavior {
            read_only: read_only || (self.tool == "sql" && self.k.is_multiple_of(2)),
            overlap,
        }
    }

    fn random(self, seed: u64, salt: u64) -> Random {
        Random::of(&[seed, salt, self.tool.bytes().map(u64::from).sum(), self.k, self.cursor])
    }
}

/// What the tools answer, and how long they take.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub(super) seed: u64,
    pub(super) failure_percent: u64,
}

impl Rules {
    /// In milliseconds. A quarter of the seeds have many ties, and a quarter many calls that never wait.
    pub(super) fn latency(self, call: Call) -> u64 {
        let mut random = call.random(self.seed, u64::MAX);
        match self.seed % 4 {
            0 => random.below(3),
            1 => random.pick(&[0, 0, 10, 50]),
            _ => random.below(100),
        }
    }

    /// A read's answer depends on every effect `made` so far, so one made too early or too late shows.
    pub(super) fn answer(self, call: Call, made: &mut Vec<Call>) -> ToolResult {
        let is_read = call.behavior().read_only;
        let seen =
            made.iter().filter(|_| is_read).map(|effect| effect.random(0, 0).below(1 << 32)).sum();
        let mut random = call.random(self.seed, seen);
        if random.chance(self.failure_percent) {
            return Err(ToolError::failed(format!("{} refused {}", call.tool, call.k)));
        }
        made.extend((!is_read).then_some(call));
        let rows: Vec<_> = (0..random.below(6)).map(|_| random.below(40)).collect();
        Ok(Arc::new(match call.tool {
            "ls" => json!(rows),
            "page" if random.chance(60) => json!({"rows": rows, "next": call.cursor + 1}),
            "page" => json!({"rows": rows}),
            _ => json!(random.below(40)),
        }))
    }
}

/// What goes wrong at one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Fail,
    Deny,
    /// The reply is lost, after the effect if there is one.
    Interrupt,
    /// The same, and the run's future is dropped.
    Kill,
}

#[derive(Default)]
pub(super) struct State {
    /// The effects that happened, in order.
    pub(super) made: Vec<Call>,
    pub(super) calls: usize,
    pub(super) violations: Vec<String>,
    pub(super) reads_overlapped: bool,
    pub(super) effects_overlapped: bool,
    /// With the number of the call that meets it.
    pub(super) fault: Option<(usize, Fault)>,
    /// An effect happened whose reply never came.
    pub(super) has_lost_reply: bool,
    in_flight: Vec<Call>,
}

pub(super) struct Host {
    rules: Rules,
    limits: Limits,
    state: Mutex<State>,
    pub(super) killed: Notify,
}

impl Host {
    pub(super) fn new(rules: Rules, limits: Limits) -> Self {
        Self { rules, limits, state: Mutex::default(), killed: Notify::new() }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn begin(&self, call: Call) -> (ToolResult, Option<Fault>) {
        let (state, own) = (&mut *self.state(), call.behavior());
        let clashes = |other: &Call| {
            let other = other.behavior();
            other.read_only != own.read_only
                || other.overlap == Overlap::No
                || own.overlap == Overlap::No
        };
        let same_tool = state.in_flight.iter().filter(|other| other.tool == call.tool).count();
        if state.in_flight.iter().any(clashes)
            || state.in_flight.len() >= self.limits.in_flight
            || self.limits.in_flight_per_tool.get(call.tool).is_some_and(|cap| same_tool >= *cap)
        {
            state.violations.push(format!("{call:?} started beside {:?}", state.in_flight));
        }
        state.reads_overlapped |= own.read_only && !state.in_flight.is_empty();
        state.effects_overlapped |= !own.read_only && !state.in_flight.is_empty();
        state.in_flight.push(call);
        let fault = state.fault.take_if(|(at, _)| *at == state.calls).map(|(_, fault)| fault);
        state.calls += 1;
        let reply = match fault {
            None => self.rules.answer(call, &mut state.made),
            Some(Fault::Fail) => Err(ToolError::failed("injected")),
            Some(Fault::Deny) => Err(ToolError::denied("injected")),
            Some(Fault::Interrupt | Fault::Kill) => {
                drop(self.rules.answer(call, &mut state.made));
                state.has_lost_reply |= !own.read_only;
                Err(ToolError::interrupted("injected"))
            }
        };
        (reply, fault)
    }
}

struct InFlight<'h> {
    host: &'h Host,
    call: Call,
    has_answered: bool,
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let mut state = self.host.state();
        let index = state.in_flight.iter().position(|call| *call == self.call).unwrap();
        state.in_flight.remove(index);
        state.has_lost_reply |= !self.has_answered && !self.call.behavior().read_only;
    }
}

impl Catalog for Host {
    fn tool(&self, _: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        CONTRACTS.iter().find(|tool| tool.name == name).cloned()
    }

    fn tools(&self, _: &CallContext) -> Vec<Arc<ToolContract>> {
        CONTRACTS.to_vec()
    }
}

#[async_trait]
impl Executor for Host {
    async fn call(&self, _: &CallContext, name: &str, arguments: Json) -> ToolResult {
        let call = Call::new(name, &arguments);
        let (reply, fault) = self.begin(call);
        let mut flight = InFlight { host: self, call, has_answered: false };
        if fault == Some(Fault::Kill) {
            self.killed.notify_one();
            std::future::pending::<()>().await;
        }
        if let latency @ 1.. = self.rules.latency(call) {
            tokio::time::sleep(Duration::from_millis(latency)).await;
        }
        flight.has_answered = true;
        drop(flight);
        reply
    }

    fn behavior(&self, _: &CallContext, name: &str, arguments: &Json) -> Behavior {
        Call::new(name, arguments).behavior()
    }
}
