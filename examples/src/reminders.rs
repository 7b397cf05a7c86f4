//! Jimu and Agent JIT on one host, so that a check can be a whole program. Neither knows the other:
//! to Jimu, `jit_execute_program` is a tool like any other.

use agent_jit_adapter::{RegisterError, Registration, Registry, Tool};
use agent_jit_core::{EXECUTE_TOOL, Engine, MetaToolOptions};
use jimu_core::Jimu;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::shop::Shop;

/// Compares what was sent with what is owed, however many orders there are, at no cost in tokens.
const CHECK: &str = "\
sent = list_reminders()
unpaid = [order.id for order in list_orders() if not order.paid]
return {
    'missed': [id for id in unpaid if id not in sent],
    'needless': [id for id in sent if id not in unpaid],
}";

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// The shop's tools, the two meta-tools and Jimu's two. Those four stay until the registrations are dropped.
///
/// # Errors
/// Two tools have one name.
pub fn host(shop: &Shop, jimu: &Jimu) -> Result<(Registry, [Registration; 2]), RegisterError> {
    let sender = shop.clone();
    let list_reminders =
        Tool::typed("list_reminders", "The orders reminded so far.", move |_, Nothing {}| {
            std::future::ready(Ok(sender.reminded()))
        });
    let host = Registry::with_tools(shop.tools().into_iter().chain([list_reminders.read_only()]))?;
    let installed = [
        Engine::new().install(host.clone(), MetaToolOptions::default())?,
        jimu.install(host.clone())?,
    ];
    Ok((host, installed))
}

/// What a model would send to `domain_plan`.
pub fn plan() -> Value {
    json!({
        "goal": "Collect what the shop is owed.",
        "domains": [{
            "id": "remind",
            "title": "Send reminders",
            "scope": "Send one reminder for each unpaid order.",
            "acceptance": [{
                "text": "Every unpaid order got a reminder, and no paid one did.",
                "tool": EXECUTE_TOOL,
                "arguments": {"source": CHECK},
                "expect": {"missed": [], "needless": []},
            }],
        }],
    })
}
