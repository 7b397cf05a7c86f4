//! A run's outcome as the result of a call.
//!
//! Claude Code and Codex show the model `structuredContent` in place of the text. So it says all that the
//! text does and next to nothing more, and the details go in `_meta`, which is for the client.

use agent_jit_core::{NotRun, Outcome};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject};
use serde_json::{Map, Value as Json, json};

use crate::Secrets;

const DETAILS: &str = "agent-jit/outcome";

pub(super) fn of_outcome(outcome: &Outcome, secrets: &Secrets) -> CallToolResult {
    let mut result = match outcome.reply() {
        Ok(text) => {
            let mut fields = heading(Some(&outcome.run), "ok");
            fields.extend(fields_of(&text, outcome));
            let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
            result.structured_content = Some(fields.into());
            result
        }
        Err(report) => {
            let status = if outcome.preview.is_some() { "waiting" } else { "runtime_error" };
            failure(Some(&outcome.run), status, secrets.redact(&report))
        }
    };
    let mut meta = MetaObject::new();
    meta.insert(DETAILS.to_owned(), details(outcome));
    result.meta = Some(meta);
    result
}

pub(super) fn of_refusal(refusal: &NotRun, secrets: &Secrets) -> CallToolResult {
    let status = match refusal {
        NotRun::Rejected(_) => "compile_error",
        NotRun::Invalid(_) => "setup_error",
    };
    failure(None, status, secrets.redact(&refusal.to_string()))
}

fn heading(run: Option<&str>, status: &str) -> Map<String, Json> {
    let mut fields = Map::from_iter(run.map(|run| ("run".to_owned(), run.into())));
    fields.insert("status".to_owned(), status.into());
    fields
}

pub(super) fn failure(run: Option<&str>, status: &str, report: String) -> CallToolResult {
    let mut fields = heading(run, status);
    fields.insert("error".to_owned(), report.as_str().into());
    let mut result = CallToolResult::error(vec![ContentBlock::text(report)]);
    result.structured_content = Some(fields.into());
    result
}

/// The text is the value itself, or an object that has it beside a note or the output.
fn fields_of(text: &str, outcome: &Outcome) -> Map<String, Json> {
    let shown = serde_json::from_str(text).unwrap_or_else(|_| Json::from(text));
    let is_bare = outcome.result.as_deref().is_ok_and(|value| *value == shown);
    match shown {
        Json::Object(fields) if !is_bare => fields,
        value => Map::from_iter([("value".to_owned(), value)]),
    }
}

/// Arguments have no bound on their size, so they are left to the history.
fn details(outcome: &Outcome) -> Json {
    let mut effects = Vec::new();
    for effect in &outcome.effects {
        effects.push(json!({"tool": effect.tool, "line": effect.line, "state": effect.state}));
    }
    json!({"run": outcome.run, "effects": effects, "counts": outcome.counts})
}
