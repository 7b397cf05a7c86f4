//! Carrying out what a run decides in this process: starting agents, and stopping them.

use std::time::Duration;

use agent_jit_adapter::{CallContext, Executor, async_trait};
use futures::future::Either;
use serde_json::Value as Json;

use crate::engine::{first_of, unless_cancelled};
use crate::store::{Ownership, StoreError};
use crate::{Agents, Command, Ending, Engine, Error, Outcome, Plan, Request, Resume, Run, Runs};

/// How often an owner looks for a pause or a cancellation from elsewhere.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// The host's choices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Settings {
    /// How often a domain that goes wrong is tried again without being asked. Default 0.
    pub retries: u32,
    /// The time for a domain's sub-agent, and again for its audit. Default one hour.
    pub domain_time: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { retries: 0, domain_time: Duration::from_secs(3600) }
    }
}

/// Runs plans. Its methods return when the run has passed or can go no further. Cancelling their
/// context pauses the run; dropping their future leaves it as a crash would.
#[derive(Clone)]
pub struct Jimu {
    runs: Runs,
    agents: Agents,
    settings: Settings,
}

impl Jimu {
    /// With the default settings.
    pub fn new(runs: Runs, agents: Agents) -> Self {
        Self { runs, agents, settings: Settings::default() }
    }

    /// Replaces the settings.
    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Its runs, for pausing, inspecting and subscribing.
    pub fn runs(&self) -> &Runs {
        &self.runs
    }

    /// Proposes a plan as the run `id`, or as a revision of it; asks the person; and if they approve, runs
    /// it. The plan already in force, sent again, resumes nothing. `setup` is [kept and shown](crate::Revision::setup).
    ///
    /// # Errors
    /// The plan is not valid or names tools that `host` lacks, the run is someone else's now, the plan was edited while
    /// the person looked at it, or the store fails.
    pub async fn plan(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        id: &str,
        plan: Plan,
        setup: Json,
    ) -> Result<Outcome, Error> {
        let plan = plan.checked_again()?;
        plan.check_tools(host, context)?;
        let engine = &InProcess { jimu: self, host, caller: context.caller() };
        let request = Request { engine, confirmer: &*self.agents.confirmer, context };
        request.plan(self.runs.load_or_new(id)?, plan, setup).await
    }

    /// Goes on with a run from [`Runs::load`] or [`Runs::inspect`]. A plan that awaits approval is put to the person first.
    ///
    /// # Errors
    /// Its state does not allow it, someone else has it or has changed it since it was loaded, or the store fails.
    pub async fn resume(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        run: Run,
        resume: Resume,
    ) -> Result<Outcome, Error> {
        let engine = &InProcess { jimu: self, host, caller: context.caller() };
        Request { engine, confirmer: &*self.agents.confirmer, context }.resume(run, resume).await
    }

    /// True when the job's time is up; false when someone else has written to the run.
    async fn wait_for_stop(&self, id: &str, length: u64) -> Result<bool, StoreError> {
        let (clock, started) = (&self.runs.clock, self.runs.clock.elapsed());
        while let Some(left) = self
            .settings
            .domain_time
            .checked_sub(clock.elapsed().saturating_sub(started))
            .filter(|left| !left.is_zero())
        {
            clock.sleep(left.min(WATCH_INTERVAL)).await;
            if !self.runs.store().events(id, length)?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

struct InProcess<'j> {
    jimu: &'j Jimu,
    host: &'j dyn Executor,
    caller: &'j str,
}

#[async_trait]
impl Engine for InProcess<'_> {
    async fn take_over(&self, run: &mut Run) -> Result<Ownership, Error> {
        let store = self.jimu.runs.store();
        let ownership = store.own(run.id())?;
        if !store.events(run.id(), run.length())?.is_empty() {
            return Err(StoreError::Conflict(run.id().to_owned()).into());
        }
        if run.job().is_some() {
            self.record(run, Command::Crashed).await?;
        }
        Ok(ownership)
    }

    async fn record(&self, run: &mut Run, command: Command) -> Result<(), Error> {
        self.jimu.runs.record(run, self.caller, command)
    }

    async fn catch_up(&self, run: &mut Run) -> Result<bool, Error> {
        Ok(self.jimu.runs.catch_up(run)?)
    }

    async fn drive(&self, context: &CallContext, run: &mut Run) -> Result<(), Error> {
        let Jimu { runs, agents, settings } = self.jimu;
        while let Some(job) = run.job() {
            let work =
                job.order().perform(self.host, context, &*agents.sub_agent, &*agents.auditor);
            let stopped = self.jimu.wait_for_stop(run.id(), run.length());
            let ended = unless_cancelled(context, first_of(work, stopped)).await;
            let finished = |ending| Command::Finished {
                attempt: job.attempt.clone(),
                ending,
                retries: settings.retries,
            };
            let command = match ended {
                // An agent that fails because it was interrupted has not failed.
                Some(Either::Left(Ending::AgentFailed(_) | Ending::Audited(_)))
                    if context.cancellation().is_cancelled() =>
                {
                    Some(Command::Pause)
                }
                Some(Either::Left(ending)) => Some(finished(ending)),
                Some(Either::Right(stop)) => stop?.then(|| finished(Ending::TimedOut)),
                None => Some(Command::Pause),
            };
            match command.map(|command| runs.record(run, self.caller, command)) {
                // Someone paused or cancelled the run, so this attempt's result is refused.
                None | Some(Err(Error::Store(StoreError::Conflict(_)))) => {
                    return Ok(runs.catch_up(run).map(drop)?);
                }
                Some(recorded) => recorded?,
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Jimu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Jimu").field("settings", &self.settings).finish_non_exhaustive()
    }
}
