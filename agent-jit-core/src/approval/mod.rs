//! Showing a person a run's actual effects, and making only those that they approve.

mod expected;
mod text;

use agent_jit_adapter::{CallContext, async_trait};
pub(crate) use expected::Expected;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::digest::{call_digest, digest};
pub use crate::machine::Link;

/// Decides whether a run may make its effects. Give one to [`Engine::with_approver`](crate::Engine::with_approver).
///
/// It is asked before the first effect, about all that a rehearsal can foresee. It is asked again only
/// when the run comes to an effect that it has not approved.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Whether this tool's effects need approval. By default all do.
    fn asks_about(&self, context: &CallContext, tool: &str) -> bool {
        let _ = (context, tool);
        true
    }

    /// Decides on a preview of the program `source`.
    ///
    /// Meanwhile the run is stored as waiting and its time stands still. If the answer does not come at
    /// once, the run then checks that the data which its effects rest on has not changed.
    async fn decide(&self, context: &CallContext, preview: &Preview, source: &str) -> Verdict;
}

/// An [`Approver`]'s answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// The run may make exactly these effects.
    Approve,
    /// The run ends as [denied](crate::ErrorKind::Denied).
    Refuse,
    /// The host shows a person the preview, and the run ends as [waiting](crate::ErrorKind::Waiting).
    /// Resume it with an [`Approval`](crate::Approval) once they agree.
    Later,
    /// The same, but nobody has seen the preview. The text tells the caller how a person can approve.
    NobodyToAsk(String),
}

/// The effects that a run is about to make.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preview {
    /// The run's id.
    pub run: String,
    /// The effects in order, including those that need no approval.
    pub effects: Vec<PlannedEffect>,
    /// False if more may follow that cannot be known yet.
    pub complete: bool,
    /// What else a person should know, as sentences.
    pub notes: Vec<String>,
}

/// An effect that a rehearsal came to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlannedEffect {
    /// The tool's name.
    pub tool: String,
    /// What it will be given. A value that is one of `links` reads like ``<`id` of write 1>``.
    pub arguments: Json,
    /// The source line, from 1.
    pub line: usize,
    /// Whether the approver [asks about](Approver::asks_about) its tool.
    pub needs_approval: bool,
    /// The values that come straight from an earlier effect's result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

impl Preview {
    /// A digest of the effects, which ties an answer to the question that was asked.
    pub fn id(&self) -> String {
        let mut parts = Vec::new();
        for effect in &self.effects {
            parts.push(call_digest(&effect.tool, &effect.arguments));
            parts.push(serde_json::to_string(&effect.links).unwrap_or_default());
        }
        digest(parts.iter().map(String::as_str))
    }
}
