//! The people and agents that a host provides.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Executor, async_trait};
use futures::FutureExt;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::audit::AuditOrder;
use crate::{Brief, Ending, Job, Proposal, Stage};

/// Puts a plan to a person.
#[async_trait]
pub trait Confirmer: Send + Sync {
    /// Shows all of `proposal.text`, and waits. The answer counts for that plan only.
    async fn confirm(&self, context: &CallContext, proposal: &Proposal) -> Decision;
}

/// A person's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    /// Run it.
    Approve,
    /// Do not, with anything that they said.
    Reject(Option<String>),
    /// Nobody could be asked, so the plan waits. The text says how it can be approved.
    Unanswered(String),
}

/// Does a domain's work.
#[async_trait]
pub trait SubAgent: Send + Sync {
    /// Starts a fresh agent that knows nothing but `brief`, and gives its last message, or the value
    /// if the brief has a schema. Dropping the future must stop the agent.
    async fn work(&self, context: &CallContext, brief: &Brief) -> Result<Json, String>;
}

/// Judges a domain's work.
#[async_trait]
pub trait Auditor: Send + Sync {
    /// Starts a fresh agent that is not the worker, and gives its answer as text or as JSON.
    /// Dropping the future must stop the agent.
    async fn audit(&self, context: &CallContext, brief: &Brief) -> Result<Json, String>;
}

/// The three together.
#[derive(Clone)]
pub struct Agents {
    /// Asks the person.
    pub confirmer: Arc<dyn Confirmer>,
    /// Does the work.
    pub sub_agent: Arc<dyn SubAgent>,
    /// Judges it.
    pub auditor: Arc<dyn Auditor>,
}

/// Approves every plan unseen. It is for tests, and must be in no shipped build.
#[cfg(feature = "auto-approve")]
#[derive(Debug, Clone, Copy)]
pub struct AutoApprove;

#[cfg(feature = "auto-approve")]
#[async_trait]
impl Confirmer for AutoApprove {
    async fn confirm(&self, _: &CallContext, _: &Proposal) -> Decision {
        Decision::Approve
    }
}

/// All that is needed to do a [`Job`], so that it can be done in another process.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Order(Task);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Task {
    Work(Brief),
    Audit(AuditOrder),
}

impl Job<'_> {
    /// What is to be done.
    pub fn order(&self) -> Order {
        Order(match self.stage {
            Stage::Work => Task::Work(self.work_brief()),
            Stage::Audit => Task::Audit(self.audit_order()),
        })
    }
}

impl Order {
    /// Has the sub-agent do the work; or runs the checks through `host`, and then asks the auditor.
    /// Dropping the future stops them.
    pub async fn perform(
        self,
        host: &dyn Executor,
        context: &CallContext,
        sub_agent: &dyn SubAgent,
        auditor: &dyn Auditor,
    ) -> Ending {
        match self.0 {
            Task::Work(brief) => without_panics(sub_agent.work(context, &brief))
                .await
                .map_or_else(Ending::AgentFailed, Ending::Output),
            Task::Audit(order) => Ending::Audited(order.perform(host, context, auditor).await),
        }
    }
}

/// A host's panic is a failure of that one job.
pub(crate) async fn without_panics<T>(
    work: impl Future<Output = Result<T, String>>,
) -> Result<T, String> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err("it panicked".to_owned()))
}
