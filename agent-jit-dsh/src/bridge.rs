//! One plugin's tools, and the calls to them that are under way.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use agent_jit_adapter::{CallContext, Cancellation, Tool, ToolContract, ToolError, ToolResult};
use agent_jit_core::Engine;
use futures::future::{self, BoxFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use serde_json::{Value as Json, json};

use crate::jit::Reminder;
use crate::port::{CallNumber, Request};
use crate::{Port, Shim, jimu, jit};

/// The plugins that have tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Plugin {
    /// `agent-jit-dsl`.
    AgentJit,
    /// `jimu-orchestrator`.
    Jimu,
}

/// What a configuration makes of a plugin.
#[derive(Debug, Default)]
pub(crate) struct Offer {
    pub(crate) tools: Vec<Tool>,
    pub(crate) system_prompt: Option<String>,
    pub(crate) reminder: Option<Reminder>,
    /// The engine that is to hear of delivered replies.
    pub(crate) engine: Option<Engine>,
}

/// A running plugin. Nothing happens except in [`poll`](Self::poll), which does a bounded amount of work.
#[derive(Debug)]
pub struct Bridge {
    port: Port,
    offer: Offer,
    fault: Option<String>,
    tasks: FuturesUnordered<BoxFuture<'static, Ended>>,
    cancellations: HashMap<u32, Cancellation>,
    woken: Arc<Woken>,
}

enum Ended {
    Call(u32, ToolResult),
    Delivery,
}

#[derive(Debug, Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Bridge {
    /// Opens a plugin with its configuration, as JSON. With a bad one, the plugin's main tool only
    /// reports the fault, so that DSH still boots and the user hears of it.
    pub fn open(shim: Arc<dyn Shim>, plugin: Plugin, config: &str) -> Self {
        let port = Port::new(shim);
        let (id, offer, main_tool): (_, _, fn() -> ToolContract) = match plugin {
            Plugin::AgentJit => {
                ("agent-jit-dsl", jit::offer(&port, config), agent_jit_core::execute_contract)
            }
            Plugin::Jimu => {
                ("jimu-orchestrator", jimu::offer(&port, config), jimu_core::plan_contract)
            }
        };
        let offer = offer.map_err(|fault| {
            format!("The plugin {id} is off until the user fixes its configuration: {fault}")
        });
        let fault = offer.as_ref().err().cloned();
        let offer = offer.unwrap_or_else(|fault| {
            let contract = ToolContract { description: fault.clone(), ..main_tool() };
            let tool =
                Tool::new(contract, move |_, _| future::ready(Err(ToolError::failed(&fault))));
            Offer { tools: vec![tool], ..Offer::default() }
        });
        Self {
            port,
            offer,
            fault,
            tasks: FuturesUnordered::new(),
            cancellations: HashMap::new(),
            woken: Arc::default(),
        }
    }

    /// What the shim is to register: `{tools, systemPrompt, hasReminder, fault}`.
    pub fn manifest(&self) -> Json {
        let tools = self.offer.tools.iter().map(Tool::contract).map(|tool| {
            json!({"name": tool.name, "description": tool.description, "parameters": tool.input_schema, "isReadOnly": tool.behavior.read_only})
        });
        json!({
            "tools": tools.collect::<Vec<_>>(), "systemPrompt": self.offer.system_prompt,
            "hasReminder": self.offer.reminder.is_some(), "fault": self.fault,
        })
    }

    /// Takes a call to one of its tools, which ends in a `reply` request with the same number.
    pub fn invoke(&mut self, call: u32, caller: &str, tool: &str, arguments: &str) {
        let context = CallContext::new(caller).with_host_data(CallNumber(call));
        self.cancellations.insert(call, context.cancellation().clone());
        let found =
            self.offer.tools.iter().find(|offered| offered.contract().name == tool).cloned();
        let found = found.ok_or_else(|| ToolError::unknown_tool(tool));
        let arguments = serde_json::from_str(arguments)
            .map_err(|error| ToolError::failed(format!("invalid arguments: {error}")));
        let result = self
            .port
            .clone()
            .timed_as(CallNumber(call), async move { found?.call(&context, arguments?).await });
        self.tasks.push(result.map(move |result| Ended::Call(call, result)).boxed());
    }

    /// Notes that DSH has accepted the reply of a run that a `watchDelivery` request named.
    pub fn delivered(&mut self, caller: &str, run: &str) {
        let Some(engine) = self.offer.engine.clone() else { return };
        let context = CallContext::new(caller);
        let run = run.to_owned();
        self.tasks.push(Box::pin(async move {
            // If this fails the run stays guarded, which is the safe side.
            let _ = engine.set_delivered(&context, &run, true).await;
            Ended::Delivery
        }));
    }

    /// Stops a call. It still replies, with what became of its work.
    pub fn cancel(&self, call: u32) {
        self.cancellations.get(&call).into_iter().for_each(Cancellation::cancel);
    }

    /// See [`Port::settle`].
    pub fn settle(&self, job: u32, result: String) {
        self.port.settle(job, result);
    }

    /// Does a slice of work, and tells whether more can be done at once.
    pub fn poll(&mut self) -> bool {
        self.woken.0.store(false, Ordering::Relaxed);
        let waker = Waker::from(self.woken.clone());
        let Poll::Ready(Some(ended)) = self.tasks.poll_next_unpin(&mut Context::from_waker(&waker))
        else {
            return self.woken.0.load(Ordering::Relaxed);
        };
        if let Ended::Call(call, result) = ended {
            self.cancellations.remove(&call);
            let result = result.as_deref().map_err(ToolError::message);
            self.port.tell(&Request::Reply { call: CallNumber(call), result });
        }
        !self.tasks.is_empty()
    }

    /// The routing reminder, if the model's own call to `tool` with this result calls for one.
    pub fn reminder(&self, tool: &str, result: &str) -> Option<String> {
        self.offer.reminder.as_ref()?.after(tool, result)
    }
}
