//! What a person is asked to approve.

mod validate;

use agent_jit_adapter::canonical_json;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};
pub(crate) use validate::{is_plain_id, is_within_depth, schema_fault};

/// An ordered list of domains. [`from_json`](Self::from_json) is how one is made, so each is well formed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// What the whole task is for. Every sub-agent is told.
    pub goal: String,
    /// In the order in which they run.
    pub domains: Vec<Domain>,
}

/// A part of the task, for one sub-agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Domain {
    /// Letters, digits, `.`, `-` and `_`.
    pub id: String,
    /// A few words for people.
    pub title: String,
    /// What the sub-agent is to do.
    pub scope: String,
    /// What must hold for it to pass. Their ids count from 1.
    pub acceptance: Vec<Criterion>,
    /// The earlier domains whose outputs it gets. A plan that does not say gets the one before.
    pub needs: Vec<String>,
    /// The only tools that its sub-agent may use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// A JSON Schema that its output must satisfy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Json>,
}

/// One thing that must hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Criterion {
    /// For the auditor to judge.
    Sentence(String),
    /// Decided by a tool call.
    Check(Check),
}

/// A tool call whose result decides a criterion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// What it shows, in words.
    pub text: String,
    /// The tool's exact name.
    pub tool: String,
    /// What the tool is given.
    #[serde(default)]
    pub arguments: serde_json::Map<String, Json>,
    /// What the result must contain: an object may have more fields, and all else must be equal.
    pub expect: Json,
}

/// Everything that is wrong with a plan.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the plan is not valid:\n- {}", .0.join("\n- "))]
pub struct InvalidPlan(Vec<String>);

impl InvalidPlan {
    /// One sentence for each fault.
    pub fn faults(&self) -> &[String] {
        &self.0
    }
}

impl Plan {
    /// The most that a plan's JSON may be.
    pub const MAX_BYTES: usize = 256 << 10;

    /// Names this plan and no other: SHA-256 in hex, over its JSON with sorted keys and explicit `needs`.
    pub fn digest(&self) -> String {
        sha256_hex(&canonical_json(&serde_json::to_value(self).unwrap_or_default()))
    }
}

impl Criterion {
    /// The criterion in words.
    pub fn text(&self) -> &str {
        match self {
            Self::Sentence(text) | Self::Check(Check { text, .. }) => text,
        }
    }
}

pub(crate) fn sha256_hex(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
