//! The way from a request to a running plan, whatever keeps the run and starts its agents.

use std::pin::pin;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, async_trait};
use futures::future::{self, Either};
use serde_json::Value as Json;

use crate::store::Ownership;
use crate::{Command, Confirmer, Decision, Error, Plan, Refusal, Resume, Run, Status};

/// Keeps a run's events and does its jobs. [`Jimu`](crate::Jimu) has one that works in this process.
#[async_trait]
pub trait Engine: Sync {
    /// Takes a run that was read before this. It is a conflict if the run is someone else's now, or has
    /// changed since. Then of two who race for it, the second fails one way or the other.
    async fn take_over(&self, run: &mut Run) -> Result<Ownership, Error>;

    /// Stores and applies the events that `command` gives, unless someone has written since `run` was read.
    async fn record(&self, run: &mut Run, command: Command) -> Result<(), Error>;

    /// Applies what others have written, and tells whether there was any.
    async fn catch_up(&self, run: &mut Run) -> Result<bool, Error>;

    /// Sees the run through its jobs. Cancelling `context` pauses it.
    async fn drive(&self, context: &CallContext, run: &mut Run) -> Result<(), Error>;
}

/// One caller's request of an [`Engine`].
pub struct Request<'r> {
    /// What has the run.
    pub engine: &'r dyn Engine,
    /// Who is asked about a plan that awaits approval.
    pub confirmer: &'r dyn Confirmer,
    /// The caller.
    pub context: &'r CallContext,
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

impl Request<'_> {
    /// What [`Jimu::plan`](crate::Jimu::plan) does with a plan that it has checked.
    ///
    /// # Errors
    /// The run is someone else's now, the plan was edited while the person looked at it, or the engine fails.
    pub async fn plan(&self, mut run: Run, plan: Plan, setup: Json) -> Result<Outcome, Error> {
        let first_event = run.length();
        let ownership = self.engine.take_over(&mut run).await?;
        self.engine.record(&mut run, Command::Propose(Arc::new(plan), setup)).await?;
        let is_due = matches!(run.status(), Status::AwaitingApproval | Status::Ready);
        let outcome = Outcome { run, first_event, how_to_approve: None };
        self.proceed(outcome, ownership, is_due.then(Resume::default)).await
    }

    /// What [`Jimu::resume`](crate::Jimu::resume) does.
    ///
    /// # Errors
    /// The run's state does not allow it, someone else has it or has changed it, or the engine fails.
    pub async fn resume(&self, mut run: Run, resume: Resume) -> Result<Outcome, Error> {
        run.forget_presumed_crash();
        let first_event = run.length();
        let ownership = self.engine.take_over(&mut run).await?;
        self.proceed(Outcome { run, first_event, how_to_approve: None }, ownership, Some(resume))
            .await
    }

    async fn proceed(
        &self,
        mut outcome: Outcome,
        mut ownership: Ownership,
        resume: Option<Resume>,
    ) -> Result<Outcome, Error> {
        let (Self { engine, confirmer, context }, run) = (self, &mut outcome.run);
        if let Some(proposal) = run.proposal() {
            // A person may take days. Meanwhile the plan can be edited, or answered from elsewhere.
            drop(ownership);
            let decision = unless_cancelled(context, confirmer.confirm(context, &proposal)).await;
            let digest = proposal.revision.approval_digest();
            let (answer, is_approved) = match decision {
                Some(Decision::Approve) => (Command::Approve(digest), true),
                Some(Decision::Reject(feedback)) => (Command::Reject(digest, feedback), false),
                Some(Decision::Unanswered(how)) => {
                    return Ok(Outcome { how_to_approve: Some(how), ..outcome });
                }
                None => return Ok(outcome),
            };
            if engine.catch_up(run).await?
                && run
                    .pending()
                    .is_none_or(|pending| pending.revision != proposal.revision.revision)
            {
                return Err(Refusal::WrongDigest.into());
            }
            ownership = engine.take_over(run).await?;
            engine.record(run, answer).await?;
            if !is_approved {
                return Ok(outcome);
            }
        }
        let is_nothing_left =
            |resume: &Resume| run.status() == Status::Passed && resume.from.is_none();
        if let Some(resume) = resume
            .filter(|resume| !is_nothing_left(resume) && !context.cancellation().is_cancelled())
        {
            engine.record(run, Command::Resume(resume)).await?;
            engine.drive(context, run).await?;
        }
        drop(ownership);
        Ok(outcome)
    }
}

impl std::fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Request").finish_non_exhaustive()
    }
}

/// Whichever finishes first, `a` if both can. The other is dropped.
pub(crate) async fn first_of<A: Future, B: Future>(a: A, b: B) -> Either<A::Output, B::Output> {
    match future::select(pin!(a), pin!(b)).await {
        Either::Left((done, _)) => Either::Left(done),
        Either::Right((done, _)) => Either::Right(done),
    }
}

/// Does not start `work` if the context is cancelled already.
pub(crate) async fn unless_cancelled<T>(
    context: &CallContext,
    work: impl Future<Output = T>,
) -> Option<T> {
    if context.cancellation().is_cancelled() {
        return None;
    }
    if let Either::Left(done) = first_of(work, context.cancellation().cancelled()).await {
        Some(done)
    } else {
        None
    }
}
