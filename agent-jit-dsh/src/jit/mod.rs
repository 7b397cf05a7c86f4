//! The `agent-jit-dsl` plugin.

mod config;
mod prompts;
mod reminder;

use std::sync::Arc;

use agent_jit_adapter::{
    Combined, Filtered, Registry, Tool, ToolContract, ToolFilter, canonical_name,
};
use agent_jit_core::{Engine, MetaToolOptions, sample_tools, signature};
use config::{Config, ReminderMode, RoutingPrompt, SignatureMode};
use futures::TryFutureExt;
pub(crate) use reminder::Reminder;

use crate::bridge::Offer;
use crate::{DshHost, Port};

pub(crate) fn offer(port: &Port, config: &str) -> Result<Offer, String> {
    let Config { experiment_mode, host_tools, exclude_host_tools, read_only_tools, dsl, limits } =
        Config::read(config)?;
    let filter = host_tools
        .into_iter()
        .fold(ToolFilter::default(), ToolFilter::allow)
        .deny(exclude_host_tools);
    // A plan outlasts the time that a program's call is given.
    let filter = filter.deny([jimu_core::PLAN_TOOL, jimu_core::RESUME_TOOL]);
    let samples = if experiment_mode { samples() } else { Vec::new() };
    let host = Combined(
        Registry::with_tools(samples.clone()).map_err(|error| error.to_string())?,
        Filtered::new(DshHost::new(port.clone(), read_only_tools), filter),
    );
    let engine = Engine::on_clock(Arc::new(port.clone())).with_limits(limits.over_defaults());
    let [mut describe, execute] = engine.meta_tools(host, MetaToolOptions::default());

    let manual = prompts::manual(dsl.describe_tools);
    let execute = described(execute, prompts::routing(dsl.routing_prompt, &manual));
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
    })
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
        let add = move |text: Arc<serde_json::Value>| {
            format!("{preface}\n\n{}", text.as_str().unwrap_or_default())
        };
        tool.call(context, arguments).map_ok(move |text| Arc::new(add(text).into()))
    })
}
