//! What the verbs need of whatever keeps the runs.

use agent_jit_adapter::CallContext;
use futures::channel::mpsc::UnboundedReceiver;
use jimu_core::{Command, Confirmer, Error, Outcome, Plan, Recorded, Resume, Run, Status};
use serde::{Deserialize, Serialize};

use crate::{Failure, Setup};

/// A run's row in `list`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// The run in one word.
    pub status: Status,
    /// The goal of its newest plan.
    pub goal: String,
}

impl From<&Run> for Summary {
    fn from(run: &Run) -> Self {
        Self {
            status: run.status(),
            goal: run.latest().map(|latest| latest.plan.goal.clone()).unwrap_or_default(),
        }
    }
}

/// Keeps runs and carries them out. Each method fails as its namesake in [`jimu_core`] does.
#[expect(
    async_fn_in_trait,
    reason = "a command runs on one thread, so its futures need not be `Send`"
)]
pub trait Backend {
    /// Proposes a plan as the run `id` or a new one, and runs it if it is approved.
    async fn plan(
        &self,
        context: &CallContext,
        confirmer: impl Confirmer + 'static,
        id: Option<String>,
        plan: Plan,
        setup: &Setup,
    ) -> Result<Outcome, Failure>;

    /// Goes on with a run, whose own setup is `setup`.
    async fn resume(
        &self,
        context: &CallContext,
        confirmer: impl Confirmer + 'static,
        run: Run,
        resume: Resume,
        setup: &Setup,
    ) -> Result<Outcome, Failure>;

    /// Whether those two return as soon as the run is going.
    fn is_detached(&self) -> bool {
        false
    }

    /// From now on, each event that this command adds or sees added, with its run's id.
    fn subscribe(&self) -> UnboundedReceiver<(String, Recorded)>;

    /// Records a pause, a cancellation or a person's answer.
    async fn tell(&self, id: &str, command: Command) -> Result<Run, Error>;

    /// Waits a while for the agent of a run that was told to stop, and tells whether it has.
    async fn wait_for_release(&self, run: &Run) -> Result<bool, Error>;

    /// The run as its events have it.
    async fn load(&self, id: &str) -> Result<Run, Error>;

    /// The run as it really stands.
    async fn inspect(&self, id: &str) -> Result<Run, Error>;

    /// All of a run's events.
    async fn events(&self, id: &str) -> Result<Vec<Recorded>, Error>;

    /// Each run's id and summary, oldest first.
    async fn list(&self) -> Result<Vec<(String, Result<Summary, Error>)>, Error>;
}
