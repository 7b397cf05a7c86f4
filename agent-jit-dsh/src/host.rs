//! The calling agent's DSH tools, as an adapter.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use agent_jit_adapter::{
    Behavior, CallContext, Catalog, Executor, Overlap, ToolContract, ToolError, ToolErrorKind,
    ToolResult, async_trait, canonical_name, name_fits,
};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::Port;
use crate::port::{CallNumber, Fault, Reached, Request, Work};

/// It runs unchecked code that can call every tool, so it would be a way round any filter.
const CODE_TOOL: &str = "run_code";

/// They start other agents, which have every tool and may have acted before they fail.
pub(crate) const DELEGATING_TOOLS: [&str; 4] = ["subagent", "subagent_fork", "workflow", "ralph"];

/// Results that look complete or successful when they are not. DSH's own descriptions speak of its text form.
const CAUTIONS: [(&str, &str); 2] = [
    (
        "bash",
        "A non-zero exit, a timeout or a sandbox denial is a value, not a failure: check exitCode. \
         If stdout.truncated, stdout.text is only the end.",
    ),
    ("read", "Gives at most `limit` lines: compare len(lines) with totalLines."),
];

/// Finds tools live, and calls them through DSH's pipeline, so that its hooks, approvals and sandbox apply.
#[derive(Debug)]
pub struct DshHost {
    port: Port,
    read_only: Vec<String>,
    idempotent: Vec<String>,
    volatile: Vec<String>,
    /// By name, with the shim's number for the definition that each was made from.
    contracts: Mutex<HashMap<String, (u64, Arc<ToolContract>)>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Lookup {
    Missing,
    Unchanged,
    Found { number: u64, description: String, parameters: Json, output: Option<Json> },
}

impl DshHost {
    /// DSH does not say which tools only read, so `read_only` names them.
    pub fn new(port: Port, read_only: Vec<String>) -> Self {
        Self {
            port,
            read_only,
            idempotent: Vec::new(),
            volatile: Vec::new(),
            contracts: Mutex::default(),
        }
    }

    /// Names the tools that are [idempotent](ToolContract::idempotent). `*` is a wildcard.
    #[must_use]
    pub fn with_idempotent(self, idempotent: Vec<String>) -> Self {
        Self { idempotent, ..self }
    }

    /// Names the tools that are [volatile](ToolContract::volatile) if they only read. `*` is a wildcard.
    #[must_use]
    pub fn with_volatile(self, volatile: Vec<String>) -> Self {
        Self { volatile, ..self }
    }

    fn is_read_only(&self, name: &str) -> bool {
        self.read_only.iter().any(|listed| listed == name)
    }

    fn tools_where(
        &self,
        context: &CallContext,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<Arc<ToolContract>> {
        let names: Vec<String> =
            self.port.ask(&Request::Names { call: CallNumber::of(context) }).unwrap_or_default();
        names
            .iter()
            .filter(|name| is_wanted(name))
            .filter_map(|name| self.tool(context, name))
            .collect()
    }
}

impl Catalog for DshHost {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        if name == CODE_TOOL {
            return None;
        }
        let mut contracts = self.contracts.lock().unwrap_or_else(PoisonError::into_inner);
        let known = contracts.get(name).map(|(number, _)| *number);
        match self
            .port
            .ask(&Request::Definition { call: CallNumber::of(context), name, known })
            .ok()?
        {
            Lookup::Missing => return None,
            Lookup::Unchanged => {}
            Lookup::Found { number, description, parameters, output } => {
                let caution = CAUTIONS.iter().find(|(tool, _)| *tool == name);
                let description =
                    caution.map(|(_, text)| format!("{text} {description}")).unwrap_or(description);
                let is_in = |list: &[String]| list.iter().any(|pattern| name_fits(pattern, name));
                let contract = ToolContract {
                    idempotent: is_in(&self.idempotent),
                    volatile: self.is_read_only(name) && is_in(&self.volatile),
                    output_schema: output,
                    behavior: Behavior {
                        read_only: self.is_read_only(name),
                        overlap: Overlap::Unstated,
                    },
                    ..ToolContract::new(name, description, parameters)
                };
                contracts.insert(name.to_owned(), (number, Arc::new(contract)));
            }
        }
        contracts.get(name).map(|(_, contract)| contract.clone())
    }

    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.tools_where(context, |_| true)
    }

    fn tools_spelled(&self, context: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        self.tools_where(context, |name| canonical_name(name) == canonical)
    }
}

#[async_trait]
impl Executor for DshHost {
    async fn call(&self, context: &CallContext, name: &str, arguments: Json) -> ToolResult {
        if name == CODE_TOOL {
            return Err(ToolError::unknown_tool(name));
        }
        if context.cancellation().is_cancelled() {
            return Err(ToolError::failed("cancelled before the call started"));
        }
        let (call, is_effect) = (CallNumber::of(context), !self.is_read_only(name));
        let result = self.port.start(Work::Tool { call, name, arguments: &arguments, is_effect });
        result.await.map_err(|fault| ToolError::new(kind_of(name, &fault), fault.message))
    }

    fn behavior(&self, context: &CallContext, name: &str, arguments: &Json) -> Behavior {
        let is_parallel =
            self.port.ask(&Request::IsParallel { call: CallNumber::of(context), name, arguments });
        let overlap = if is_parallel.unwrap_or(false) { Overlap::Yes } else { Overlap::No };
        Behavior { read_only: self.is_read_only(name), overlap }
    }
}

/// Where in doubt the effect may have happened, so that a resume does not repeat it unasked.
fn kind_of(tool: &str, Fault { message, code, reached }: &Fault) -> ToolErrorKind {
    // A tool that asks to leave the sandbox reports the refusal as an ordinary error.
    let is_refused_escalation =
        ["the user rejected escalating", "approval for escalating", "sandbox escalation to"]
            .iter()
            .any(|start| message.starts_with(start));
    match (code.as_str(), reached) {
        (Some("ABORTED" | "TOOL_TIMEOUT" | "INVALID_TOOL_OUTPUT"), _)
        | (_, None | Some(Reached::Review)) => ToolErrorKind::Interrupted,
        (Some("FS_SANDBOX_DENIED"), _) | (None, Some(Reached::Gate)) => ToolErrorKind::Denied,
        _ if is_refused_escalation => ToolErrorKind::Denied,
        (None, Some(Reached::Tool)) if DELEGATING_TOOLS.contains(&tool) => {
            ToolErrorKind::Interrupted
        }
        _ => ToolErrorKind::Failed,
    }
}
