//! Carrying out what a run decides: asking the person, starting agents, and stopping them.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Executor};
use futures::future::{self, Either};
use serde_json::Value as Json;

use crate::store::{Ownership, StoreError};
use crate::{Agents, Command, Decision, Ending, Error, Job, Plan, Refusal, Resume, Run, Runs, Stage, Status};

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

/// Where a request left a run.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The run.
    pub run: Run,
    /// The sequence number of the first event that the request added or saw added.
    pub first_event: u64,
    /// If nobody could be asked, how the plan can be approved.
    pub how_to_approve: Option<String>,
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
        let mut run = self.runs.load_or_new(id)?;
        let first_event = run.length();
        let ownership = self.take_over(&mut run)?;
        self.runs.record(&mut run, context.caller(), Command::Propose(Arc::new(plan), setup))?;
        let is_due = matches!(run.status(), Status::AwaitingApproval | Status::Ready);
        self.proceed(
            host,
            context,
            Outcome { run, first_event, how_to_approve: None },
            ownership,
            is_due.then(Resume::default),
        )
        .await
    }

    /// Goes on with a run from [`Runs::load`] or [`Runs::inspect`]. A plan that awaits approval is put to the person first.
    ///
    /// # Errors
    /// Its state does not allow it, someone else has it or has changed it since it was loaded, or the store fails.
    pub async fn resume(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        mut run: Run,
        resume: Resume,
    ) -> Result<Outcome, Error> {
        run.forget_presumed_crash();
        let first_event = run.length();
        let ownership = self.take_over(&mut run)?;
        self.proceed(
            host,
            context,
            Outcome { run, first_event, how_to_approve: None },
            ownership,
            Some(resume),
        )
        .await
    }

    /// `run` must have been read before this. Then of two who race for it, the second either finds it
    /// owned or finds that its events have moved on.
    fn take_over(&self, run: &mut Run) -> Result<Ownership, Error> {
        let ownership = self.runs.store().own(run.id())?;
        if !self.runs.store().events(run.id(), run.length())?.is_empty() {
            return Err(StoreError::Conflict(run.id().to_owned()).into());
        }
        if run.job().is_some() {
            self.runs.record(run, "", Command::Crashed)?;
        }
        Ok(ownership)
    }

    async fn proceed(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        mut outcome: Outcome,
        mut ownership: Ownership,
        resume: Option<Resume>,
    ) -> Result<Outcome, Error> {
        let run = &mut outcome.run;
        if let Some(proposal) = run.proposal() {
            // A person may take days. Meanwhile the plan can be edited, or answered from elsewhere.
            drop(ownership);
            let decision = unless_cancelled(context, self.agents.confirmer.confirm(context, &proposal)).await;
            let digest = proposal.revision.digest;
            let (answer, is_approved) = match decision {
                Some(Decision::Approve) => (Command::Approve(digest), true),
                Some(Decision::Reject(feedback)) => (Command::Reject(digest, feedback), false),
                Some(Decision::Unanswered(how)) => {
                    return Ok(Outcome { how_to_approve: Some(how), ..outcome });
                }
                None => return Ok(outcome),
            };
            if self.runs.catch_up(run)?
                && run.pending().is_none_or(|pending| pending.revision != proposal.revision.revision)
            {
                return Err(Refusal::WrongDigest.into());
            }
            ownership = self.take_over(run)?;
            self.runs.record(run, "", answer)?;
            if !is_approved {
                return Ok(outcome);
            }
        }
        let is_nothing_left = |resume: &Resume| run.status() == Status::Passed && resume.from.is_none();
        if let Some(resume) =
            resume.filter(|resume| !is_nothing_left(resume) && !context.cancellation().is_cancelled())
        {
            self.runs.record(run, "", Command::Resume(resume))?;
            self.drive(host, context, run).await?;
        }
        drop(ownership);
        Ok(outcome)
    }

    async fn drive(&self, host: &dyn Executor, context: &CallContext, run: &mut Run) -> Result<(), Error> {
        while let Some(job) = run.job() {
            let stopped = self.wait_for_stop(run.id(), run.length());
            let ended = unless_cancelled(context, first_of(self.perform(host, context, &job), stopped)).await;
            let finished = |ending| Command::Finished {
                attempt: job.attempt.clone(),
                ending,
                retries: self.settings.retries,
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
            match command.map(|command| self.runs.record(run, "", command)) {
                // Someone paused or cancelled the run, so this attempt's result is refused.
                None | Some(Err(Error::Store(StoreError::Conflict(_)))) => {
                    return Ok(self.runs.catch_up(run).map(drop)?);
                }
                Some(recorded) => recorded?,
            }
        }
        Ok(())
    }

    async fn perform(&self, host: &dyn Executor, context: &CallContext, job: &Job<'_>) -> Ending {
        match job.stage {
            Stage::Work => job.work_brief().perform(context, &*self.agents.sub_agent).await,
            Stage::Audit => {
                Ending::Audited(job.audit_order().perform(host, context, &*self.agents.auditor).await)
            }
        }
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

/// Whichever finishes first, `a` if both can. The other is dropped.
async fn first_of<A: Future, B: Future>(a: A, b: B) -> Either<A::Output, B::Output> {
    match future::select(pin!(a), pin!(b)).await {
        Either::Left((done, _)) => Either::Left(done),
        Either::Right((done, _)) => Either::Right(done),
    }
}

/// Does not start `work` if the context is cancelled already.
async fn unless_cancelled<T>(context: &CallContext, work: impl Future<Output = T>) -> Option<T> {
    if context.cancellation().is_cancelled() {
        return None;
    }
    if let Either::Left(done) = first_of(work, context.cancellation().cancelled()).await {
        Some(done)
    } else {
        None
    }
}

impl std::fmt::Debug for Jimu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Jimu").field("settings", &self.settings).finish_non_exhaustive()
    }
}
