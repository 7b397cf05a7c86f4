//! Long agent tasks as confirmed plans.
//!
//! A [`Plan`] is an ordered list of domains. A person approves it; each domain then runs in a fresh
//! sub-agent and is audited before the next starts. [`Run`] makes every decision, as a pure function
//! of the [`Event`]s so far. [`Jimu`] stores those events and carries the decisions out.
//!
//! ```
//! use std::sync::Arc;
//!
//! use agent_jit_adapter::{CallContext, Registry, async_trait};
//! use jimu_core::store::MemoryStore;
//! use jimu_core::{Agents, Auditor, Brief, Confirmer, Decision, Jimu, Plan, Proposal, Runs, Status, SubAgent};
//! use serde_json::{Value, json};
//!
//! struct Scripted;
//!
//! #[async_trait]
//! impl Confirmer for Scripted {
//!     async fn confirm(&self, _: &CallContext, proposal: &Proposal) -> Decision {
//!         println!("{}", proposal.text); // A real host waits for a person here.
//!         Decision::Approve
//!     }
//! }
//!
//! #[async_trait]
//! impl SubAgent for Scripted {
//!     async fn work(&self, _: &CallContext, _: &Brief) -> Result<Value, String> {
//!         Ok(json!("Hello"))
//!     }
//! }
//!
//! #[async_trait]
//! impl Auditor for Scripted {
//!     async fn audit(&self, _: &CallContext, _: &Brief) -> Result<Value, String> {
//!         Ok(json!({"criteria": [{"id": 1, "verdict": "pass", "rationale": "It says hello."}]}))
//!     }
//! }
//!
//! let scripted = Arc::new(Scripted);
//! let agents = Agents { confirmer: scripted.clone(), sub_agent: scripted.clone(), auditor: scripted };
//! let jimu = Jimu::new(Runs::new(MemoryStore::default()), agents);
//! let plan = Plan::from_json(json!({
//!     "goal": "Greet",
//!     "domains": [{"id": "write", "title": "Write", "scope": "Write a greeting.", "acceptance": ["It greets."]}],
//! }))?;
//! let outcome = futures::executor::block_on(jimu.plan(&Registry::new(), &CallContext::default(), "greeting", plan, Value::Null))?;
//! assert_eq!(outcome.run.status(), Status::Passed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agents;
mod audit;
mod driver;
mod engine;
mod error;
mod event;
mod plan;
mod run;
mod runs;
pub mod store;
mod text;
mod tools;

#[cfg(feature = "auto-approve")]
pub use agents::AutoApprove;
pub use agents::{Agents, Auditor, Confirmer, Decision, Order, SubAgent};
pub use driver::{Jimu, Settings};
pub use engine::{Engine, Outcome, Request};
pub use error::{Error, Refusal};
pub use event::{
    Approval, Audit, Cause, EVENT_VERSION, Event, Finding, Progress, ProgressState, Recorded,
    Revision, Verdict,
};
pub use plan::{Check, Criterion, Domain, InvalidPlan, Plan};
pub use run::{Attempt, AttemptId, Command, DomainRun, Ending, Job, Resume, Run, Stage, Status};
pub use runs::Runs;
pub use text::{Brief, Proposal, Role, excerpt};
pub use tools::{PLAN_TOOL, RESUME_TOOL, plan_contract, resume_contract};
