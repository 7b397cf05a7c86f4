//! The `jimu-orchestrator` plugin.

mod agents;
mod checks;

use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Tool, ToolContract, ToolError, ToolResult};
use agents::DshAgents;
use checks::CheckHost;
use jimu_core::store::SqlStore;
use jimu_core::{Agents, Jimu, Recorded, Runs, Settings, plan_contract, resume_contract};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::bridge::Offer;
use crate::config::{default_read_only_tools, read, seconds};
use crate::port::Request;
use crate::sql::NodeSqlite;
use crate::{DshHost, Port};

/// An output longer than this is not copied into the session.
const MIRRORED_OUTPUT_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Config {
    #[serde(default)]
    retries: u32,
    #[serde(default, deserialize_with = "seconds")]
    domain_seconds: Option<Duration>,
    #[serde(default = "default_read_only_tools")]
    read_only_tools: Vec<String>,
    #[serde(default)]
    approved_digests: Vec<String>,
}

pub(crate) fn offer(port: &Port, config: &str) -> Result<Offer, String> {
    let Config { retries, domain_seconds, read_only_tools, approved_digests } = read(config)?;
    let settings = Settings {
        retries,
        domain_time: domain_seconds.unwrap_or(Settings::default().domain_time),
    };
    let host = DshHost::new(port.clone(), read_only_tools);
    let agents = Arc::new(DshAgents { port: port.clone(), host, approved_digests });
    let tool = |contract: ToolContract| {
        let (agents, name) = (agents.clone(), contract.name.clone());
        Tool::new(contract, move |context, arguments| {
            answer(agents.clone(), settings, context.clone(), name.clone(), arguments)
        })
    };
    Ok(Offer { tools: vec![tool(plan_contract()), tool(resume_contract())], ..Offer::default() })
}

/// Gives `{text, meta}`: the text for the model, and this call's events for the session.
/// The store is opened for each call, so that trouble with it is the call's error and not DSH's.
async fn answer(
    dsh: Arc<DshAgents>,
    settings: Settings,
    context: CallContext,
    tool: String,
    arguments: Json,
) -> ToolResult {
    let directory: String =
        dsh.port.ask(&Request::Directory).map_err(|fault| ToolError::failed(fault.message))?;
    let store = SqlStore::on(NodeSqlite(dsh.port.clone()))
        .map_err(|error| ToolError::failed(format!("{directory}: {error}")))?;
    let agents = Agents { confirmer: dsh.clone(), sub_agent: dsh.clone(), auditor: dsh.clone() };
    let jimu = Jimu::new(Runs::on_clock(store, Arc::new(dsh.port.clone())), agents)
        .with_settings(settings);
    let outcome = jimu.answer(&CheckHost(&dsh.host), &context, &tool, arguments).await?;
    let run = outcome.run.id();
    let events = jimu.runs().store().events(run, outcome.first_event).map_err(ToolError::failed)?;
    let events: Vec<_> = events.iter().map(mirrored).collect();
    let meta =
        json!({"run": run, "status": outcome.run.status(), "state": directory, "events": events});
    Ok(Arc::new(json!({"text": outcome.reply(), "meta": meta})))
}

fn mirrored(recorded: &Recorded) -> Json {
    let mut event = json!(recorded);
    let size = event.get("output").map_or(0, |output| output.to_string().len());
    if let Some(fields) = event.as_object_mut().filter(|_| size > MIRRORED_OUTPUT_BYTES) {
        fields.shift_remove("output");
        fields.insert("output_bytes".to_owned(), size.into());
    }
    event
}
