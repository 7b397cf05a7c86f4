//! The `agent-jit-dsl` plugin.

mod config;
mod confirm;
mod prompts;
mod reminder;

use std::sync::{Arc, Mutex};

use agent_jit_adapter::{
    CallContext, Combined, Executor, Filtered, Registry, Tool, ToolContract, ToolError, ToolFilter,
    ToolResult, canonical_name,
};
use agent_jit_core::{
    Engine, ExecuteRequest, MetaToolOptions, execute_contract, sample_tools, signature,
};
use agent_jit_store::{Bounds, Database, SqlStore};
use config::{Config, ReminderMode, RoutingPrompt, SignatureMode};
use confirm::PanelApprover;
use futures::TryFutureExt;
pub(crate) use reminder::Reminder;
use serde_json::Value as Json;

use crate::bridge::Offer;
use crate::port::{CallNumber, Request};
use crate::sql::NodeSqlite;
use crate::{DshHost, Port};

pub(crate) fn offer(port: &Port, config: &str) -> Result<Offer, String> {
    let Config {
        experiment_mode,
        host_tools,
        exclude_host_tools,
        read_only_tools,
        idempotent_tools,
        volatile_tools,
        confirm,
        state_directory,
        dsl,
        limits,
    } = Config::read(config)?;
    let filter = host_tools
        .into_iter()
        .fold(ToolFilter::default(), ToolFilter::allow)
        .deny(exclude_host_tools);
    // A plan outlasts the time that a program's call is given.
    let filter = filter.deny([jimu_core::PLAN_TOOL, jimu_core::RESUME_TOOL]);
    let samples = if experiment_mode { samples() } else { Vec::new() };
    let dsh = DshHost::new(port.clone(), read_only_tools)
        .with_idempotent(idempotent_tools)
        .with_volatile(volatile_tools);
    let host = Arc::new(Combined(
        Registry::with_tools(samples.clone()).map_err(|error| error.to_string())?,
        Filtered::new(dsh, filter),
    ));

    let directory: String = match port.ask(&Request::Directory) {
        Err(fault) if state_directory.is_some() => return Err(fault.message),
        // Without a directory of DSH's own, programs that make no effect can still run.
        directory => directory.unwrap_or_default(),
    };
    let database = Database::new(NodeSqlite(port.clone()), &directory, Bounds::default());
    let mut engine = Engine::on_clock(Arc::new(port.clone()))
        .with_limits(limits.over_defaults())
        .with_store(SqlStore::new(Mutex::new(database)))
        .with_receipts();
    if !confirm.is_empty() {
        engine = engine.with_approver(PanelApprover { port: port.clone(), tools: confirm });
    }
    let [mut describe, _] = engine.meta_tools(host.clone(), MetaToolOptions::default());
    let runner = Arc::new(Runner { port: port.clone(), engine: engine.clone(), host });

    let manual = prompts::manual(dsl.describe_tools);
    let description = prompts::routing(dsl.routing_prompt, &manual);
    let contract = ToolContract { description, ..execute_contract() };
    let execute = Tool::new(contract, move |context, arguments| {
        runner.clone().execute(context.clone(), arguments)
    });
    // The model must be able to find the whole manual somewhere.
    if dsl.routing_prompt != RoutingPrompt::ToolEmbedded && !dsl.system_prompt {
        describe = prefaced(describe, manual.clone());
    }
    let samples = samples.into_iter().map(|tool| match dsl.signature_in_description {
        SignatureMode::Inline => {
            let description =
                format!("{}\nDSL: {}", tool.contract().description, signature(tool.contract()));
            described(tool, description)
        }
        SignatureMode::None => tool,
    });
    Ok(Offer {
        tools: samples.chain(dsl.describe_tools.then_some(describe)).chain([execute]).collect(),
        system_prompt: dsl
            .system_prompt
            .then(|| format!("# {}\n\n{manual}", agent_jit_core::EXECUTE_TOOL)),
        reminder: (dsl.routing_reminder == ReminderMode::OnList).then(|| Reminder::new(&dsl)),
        engine: Some(engine),
    })
}

/// Answers the tool that runs programs.
struct Runner {
    port: Port,
    engine: Engine,
    host: Arc<dyn Executor>,
}

impl Runner {
    async fn execute(self: Arc<Self>, context: CallContext, arguments: Json) -> ToolResult {
        let request: ExecuteRequest = serde_json::from_value(arguments)
            .map_err(|error| ToolError::failed(format!("invalid arguments: {error}")))?;
        let outcome = self.engine.answer(&*self.host, &context, &request, None).await;
        let outcome = outcome.map_err(ToolError::failed)?;
        let reply = match outcome.reply() {
            Ok(reply) => reply,
            // Resuming at once would only put the same question again.
            Err(report) if outcome.preview.is_some() => {
                return Err(ToolError::failed(format!(
                    "{report}\nStop, and send resume: \"{}\" only when the user asks to go on.",
                    outcome.run
                )));
            }
            Err(report) => return Err(ToolError::failed(report)),
        };
        // DSH may yet throw the reply away, so the run stays guarded until the shim has seen it accepted.
        if outcome.made_effects() {
            let call = CallNumber::of(&context);
            self.port.tell(&Request::WatchDelivery { call, run: &outcome.run });
        }
        Ok(Arc::new(reply.into()))
    }
}

/// Chat APIs refuse dots in names, and DSH has a real `web_search`.
fn samples() -> Vec<Tool> {
    let renamed = sample_tools()
        .into_iter()
        .map(|tool| tool.clone().named(canonical_name(&tool.contract().name)));
    renamed.filter(|tool| tool.contract().name != "web_search").collect()
}

fn described(tool: Tool, description: String) -> Tool {
    let contract = ToolContract { description, ..ToolContract::clone(tool.contract()) };
    Tool::new(contract, move |context, arguments| tool.call(context, arguments))
}

fn prefaced(tool: Tool, preface: String) -> Tool {
    Tool::new(ToolContract::clone(tool.contract()), move |context, arguments| {
        let preface = preface.clone();
        let add =
            move |text: Arc<Json>| format!("{preface}\n\n{}", text.as_str().unwrap_or_default());
        tool.call(context, arguments).map_ok(move |text| Arc::new(add(text).into()))
    })
}
