//! What is stored. A run is nothing but its events.

use std::sync::Arc;

use agent_jit_adapter::canonical_json;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value as Json, json};

use crate::Plan;
use crate::plan::sha256_hex;

/// The version of the events' JSON form.
pub const EVENT_VERSION: u32 = 1;

/// An event with its place in the run. Its JSON has the event's fields beside these.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    /// The event.
    #[serde(flatten)]
    pub event: Event,
    /// [`EVENT_VERSION`] when it was written.
    pub version: u32,
    /// Its position, from 0.
    pub sequence: u64,
    /// Milliseconds since the Unix epoch. No decision depends on it.
    pub time_ms: u64,
}

/// Something that happened to a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Event {
    /// A plan was proposed, approved or rejected.
    #[serde(rename = "domain/plan")]
    Plan(Revision),
    /// A domain changed state.
    #[serde(rename = "domain/progress")]
    Progress(Progress),
    /// An attempt was audited.
    #[serde(rename = "domain/audit")]
    Audit(Audit),
}

/// One version of a run's plan, and what the person said of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    /// From 1.
    pub revision: u32,
    /// The plan's [digest](Plan::digest).
    pub digest: String,
    /// What the person said.
    pub verdict: Approval,
    /// Their words, with a rejection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
    /// The plan.
    pub plan: Arc<Plan>,
    /// How the host runs it, such as the agent commands. It is shown and approved with the plan.
    #[serde(default, skip_serializing_if = "Json::is_null")]
    pub setup: Json,
}

impl Revision {
    /// What an answer must name. It covers the plan and the setup; with no setup it is the plan's digest.
    pub fn approval_digest(&self) -> String {
        Self::digest_with(&self.digest, &self.setup)
    }

    /// The same for a plan and a setup that are not proposed yet.
    pub fn digest_with(plan_digest: &str, setup: &Json) -> String {
        match setup {
            Json::Null => plan_digest.to_owned(),
            setup => sha256_hex(&canonical_json(&json!({"plan": plan_digest, "setup": setup}))),
        }
    }
}

/// A person's answer to a plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    /// There is none yet.
    Pending,
    /// It may run.
    Approved,
    /// It may not.
    Rejected,
}

/// A domain's new state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The domain's id.
    pub domain: String,
    /// From 1; 0 if the domain has not been attempted.
    pub attempt: u32,
    /// The state.
    pub state: ProgressState,
    /// Why it is paused or has failed, or `retry` on an attempt that started by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The cause in the words of whatever reported it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// What the person who resumed it wants its sub-agent to know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// With `running`, the work is done and this is being audited. With `failed`, it is what was refused.
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "null_is_present"
    )]
    pub output: Option<Arc<Json>>,
}

fn null_is_present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Arc<Json>>, D::Error> {
    Arc::deserialize(deserializer).map(Some)
}

/// The state of a domain that has been reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProgressState {
    /// Its sub-agent or its audit is at work.
    Running,
    /// Its audit passed.
    Passed,
    /// It waits to be resumed.
    Paused,
    /// Its attempt went wrong, or the run was cancelled.
    Failed,
}

/// Why a domain changed state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Some criterion did not pass.
    AuditFailed,
    /// The sub-agent reported an error.
    AgentFailed,
    /// The output does not satisfy `output_schema`.
    InvalidOutput,
    /// The sub-agent or the audit ran out of time.
    TimedOut,
    /// Someone paused the run.
    Requested,
    /// The run's owner died.
    Crashed,
    /// The host stopped the attempt or could not start it, for a reason of its own.
    Interrupted,
    /// A resume went back to this domain, or to one that it needs.
    Reopened,
    /// Someone cancelled the run.
    Cancelled,
    /// The attempt is an automatic retry.
    Retry,
}

/// The audit of one attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The domain's id.
    pub domain: String,
    /// The attempt's number.
    pub attempt: u32,
    /// `pass` if every criterion passed, `fail` if any failed, and otherwise `inconclusive`.
    pub conclusion: Verdict,
    /// One for each criterion, in order.
    pub criteria: Vec<Finding>,
}

/// What was found of one criterion.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The criterion's position, from 1.
    pub id: usize,
    /// Whether it holds.
    pub verdict: Verdict,
    /// Why.
    pub rationale: String,
}

/// Whether a criterion holds. They are ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It does.
    Pass,
    /// There is no telling, which is not a pass.
    Inconclusive,
    /// It does not.
    Fail,
}
