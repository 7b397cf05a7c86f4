//! A run's state, as a pure fold of its events.

mod decide;
mod log;

use std::collections::HashMap;
use std::sync::Arc;

pub use decide::{Command, Ending, Resume};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::store::StoreError;
use crate::{
    Approval, Audit, Cause, Domain, Error, Event, Plan, Progress, ProgressState, Revision, Verdict,
};

/// Where a run stands. It does no I/O and reads no clock: [`decide`](Self::decide) turns a command into
/// events, [`apply`](Self::apply) takes them in, and [`job`](Self::job) says what should be going on.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Run {
    id: String,
    length: u64,
    latest: Option<Revision>,
    approved: Option<Revision>,
    domains: HashMap<String, DomainRun>,
    is_cancelled: bool,
    was_just_rejected: bool,
    /// The run as it is stored, if this one shows a crash that is not.
    stored: Option<Box<Run>>,
}

/// What has become of one domain.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct DomainRun {
    /// Nothing until it is reached, and again once a revision changes it.
    pub state: Option<ProgressState>,
    /// Why it is paused or has failed.
    pub cause: Option<Cause>,
    /// Every attempt, oldest first.
    pub attempts: Vec<Attempt>,
    /// The last finished work, unless what it was made from has changed.
    pub output: Option<Arc<Json>>,
    /// What people have told it since it last passed.
    pub notes: Vec<String>,
    /// Attempts before this one were made for another version of the domain, or have passed.
    pub(crate) first_open_attempt: usize,
    /// How many attempts were made for another version of the domain.
    pub(crate) outdated_attempts: usize,
    /// Automatic retries since a person last started it.
    retries: u32,
}

/// One try at a domain.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// From 1.
    pub number: u32,
    /// How it ended, or `running`.
    pub state: ProgressState,
    /// How far it got.
    pub stage: Stage,
    /// Why it is paused or has failed.
    pub cause: Option<Cause>,
    /// The cause in words.
    pub detail: Option<String>,
    /// Its audit, if it had one.
    pub audit: Option<Audit>,
}

/// The two halves of an attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// The sub-agent's.
    Work,
    /// The checks' and the auditor's.
    Audit,
}

/// Names an attempt, so that a late result cannot land on another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttemptId {
    /// The domain's id.
    pub domain: String,
    /// The attempt's number.
    pub number: u32,
}

/// What a run is waiting for someone to do.
#[derive(Debug, Clone, PartialEq)]
pub struct Job<'r> {
    /// The attempt under way.
    pub attempt: AttemptId,
    /// Which half of it.
    pub stage: Stage,
    /// Its domain.
    pub domain: &'r Domain,
    pub(crate) run: &'r Run,
}

/// A run in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Its latest plan has no answer yet.
    AwaitingApproval,
    /// No plan of it was ever approved.
    Rejected,
    /// It is approved, and its next domain has not started.
    Ready,
    /// An attempt is under way, unless its owner has died; the events alone cannot tell.
    Running,
    /// It waits to be resumed.
    Paused,
    /// An attempt went wrong. It can be resumed.
    Failed,
    /// It was ended for good.
    Cancelled,
    /// Every domain has passed.
    Passed,
}

impl Run {
    /// A run with no events.
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), ..Self::default() }
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// How many events it has, which is the sequence number of the next.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The newest plan, whatever was said of it.
    pub fn latest(&self) -> Option<&Revision> {
        self.latest.as_ref()
    }

    /// The plan in force.
    pub fn approved(&self) -> Option<&Revision> {
        self.approved.as_ref()
    }

    /// The plan that awaits an answer.
    pub fn pending(&self) -> Option<&Revision> {
        self.latest().filter(|latest| latest.verdict == Approval::Pending)
    }

    /// Whether the last thing that happened is that a plan was rejected. An earlier plan may still be in force.
    pub fn was_just_rejected(&self) -> bool {
        self.was_just_rejected
    }

    /// What has become of a domain.
    pub fn domain(&self, id: &str) -> &DomainRun {
        static UNREACHED: DomainRun = DomainRun {
            state: None,
            cause: None,
            attempts: Vec::new(),
            output: None,
            notes: Vec::new(),
            first_open_attempt: 0,
            outdated_attempts: 0,
            retries: 0,
        };
        self.domains.get(id).unwrap_or(&UNREACHED)
    }

    fn unpassed(&self) -> impl Iterator<Item = &Domain> {
        let domains = self.approved.iter().flat_map(|approved| &approved.plan.domains);
        domains.filter(|domain| self.domain(&domain.id).state != Some(ProgressState::Passed))
    }

    /// The run in one word.
    pub fn status(&self) -> Status {
        match self.unpassed().next().map(|domain| self.domain(&domain.id).state) {
            _ if self.is_cancelled => Status::Cancelled,
            _ if self.pending().is_some() || self.latest.is_none() => Status::AwaitingApproval,
            _ if self.approved.is_none() => Status::Rejected,
            None | Some(Some(ProgressState::Passed)) => Status::Passed,
            Some(None) => Status::Ready,
            Some(Some(ProgressState::Running)) => Status::Running,
            Some(Some(ProgressState::Paused)) => Status::Paused,
            Some(Some(ProgressState::Failed)) => Status::Failed,
        }
    }

    /// What should be going on now. Domains run in order, so there is at most one thing.
    pub fn job(&self) -> Option<Job<'_>> {
        let domain = self.unpassed().next()?;
        let attempt = self
            .domain(&domain.id)
            .attempts
            .last()
            .filter(|attempt| attempt.state == ProgressState::Running)?;
        Some(Job {
            attempt: AttemptId { domain: domain.id.clone(), number: attempt.number },
            stage: attempt.stage,
            domain,
            run: self,
        })
    }

    /// The ids of the domains of `plan` that are as in the plan in force, as are all that they need.
    pub(crate) fn untouched_by<'p>(&self, plan: &'p Plan) -> Vec<&'p str> {
        let old = self.approved.as_ref().map_or(&[][..], |approved| &approved.plan.domains);
        plan.domains.iter().fold(Vec::new(), |mut untouched, domain| {
            if old.contains(domain)
                && domain.needs.iter().all(|needed| untouched.contains(&needed.as_str()))
            {
                untouched.push(&domain.id);
            }
            untouched
        })
    }

    /// The run as it will be once its owner's death is recorded, for showing.
    ///
    /// # Errors
    /// No attempt is under way.
    pub fn with_presumed_crash(self) -> Result<Self, Error> {
        let mut shown = self.clone();
        self.decide(Command::Crashed)?.iter().try_for_each(|event| shown.apply(event))?;
        Ok(Self { length: self.length, stored: Some(Box::new(self)), ..shown })
    }

    /// What is to be stored must be decided from stored events alone.
    pub(crate) fn forget_presumed_crash(&mut self) {
        if let Some(stored) = self.stored.take() {
            *self = *stored;
        }
    }

    /// Takes in the next event.
    ///
    /// # Errors
    /// It cannot follow the events before, so the log is damaged.
    pub fn apply(&mut self, event: &Event) -> Result<(), StoreError> {
        self.forget_presumed_crash();
        let applied = match event {
            Event::Plan(revision) => self.apply_revision(revision),
            Event::Progress(progress) => self.apply_progress(progress),
            Event::Audit(audit) => self
                .attempt_under_way(&audit.domain, audit.attempt)
                .map(|attempt| attempt.audit = Some(audit.clone())),
        };
        applied.ok_or_else(|| {
            StoreError::Damaged(format!(
                "event {} of run `{}` cannot follow those before it",
                self.length, self.id
            ))
        })?;
        self.was_just_rejected =
            matches!(event, Event::Plan(revision) if revision.verdict == Approval::Rejected);
        self.length += 1;
        Ok(())
    }

    fn attempt_under_way(&mut self, domain: &str, number: u32) -> Option<&mut Attempt> {
        self.domains
            .get_mut(domain)?
            .attempts
            .last_mut()
            .filter(|attempt| attempt.number == number && attempt.state == ProgressState::Running)
    }

    fn apply_revision(&mut self, revision: &Revision) -> Option<()> {
        if revision.verdict == Approval::Approved {
            // What runs must be what the approval names.
            (revision.plan.digest() == revision.digest).then_some(())?;
            let untouched = self.untouched_by(&revision.plan);
            for (_, changed) in
                self.domains.iter_mut().filter(|(id, _)| !untouched.contains(&id.as_str()))
            {
                let attempts = std::mem::take(&mut changed.attempts);
                *changed = DomainRun {
                    first_open_attempt: attempts.len(),
                    outdated_attempts: attempts.len(),
                    attempts,
                    ..DomainRun::default()
                };
            }
            self.approved = Some(revision.clone());
        }
        self.latest = Some(revision.clone());
        Some(())
    }

    fn apply_progress(&mut self, progress: &Progress) -> Option<()> {
        let Progress { domain: id, attempt: number, state, cause, detail, note, output } =
            progress.clone();
        self.approved.as_ref()?.plan.domains.iter().find(|domain| domain.id == id)?;
        let so_far = self.domain(&id);
        let under_way = so_far.attempts.last().filter(|last| last.state == ProgressState::Running);
        let conclusion =
            under_way.and_then(|attempt| attempt.audit.as_ref()).map(|audit| audit.conclusion);
        // Only an audit can pass a domain, and an attempt must end before the next begins.
        (state != ProgressState::Passed || conclusion == Some(Verdict::Pass)).then_some(())?;
        under_way.is_none_or(|attempt| attempt.number == number).then_some(())?;
        let domain = self.domains.entry(id).or_default();
        let is_new =
            state == ProgressState::Running && number as usize == domain.attempts.len() + 1;
        if is_new {
            domain.retries = if cause == Some(Cause::Retry) { domain.retries + 1 } else { 0 };
            domain.attempts.push(Attempt {
                number,
                state,
                stage: Stage::Work,
                cause: None,
                detail: None,
                audit: None,
            });
        }
        (number as usize == domain.attempts.len()).then_some(())?;
        match domain.attempts.last_mut().filter(|attempt| attempt.state == ProgressState::Running) {
            Some(attempt) if state == ProgressState::Running && output.is_some() => {
                (attempt.stage, domain.output) = (Stage::Audit, output)
            }
            Some(_) if state == ProgressState::Running => {}
            Some(attempt) => {
                (attempt.state, attempt.cause, attempt.detail) = (state, cause, detail)
            }
            // With no attempt under way, a domain can only be reopened or cancelled.
            None => matches!(cause, Some(Cause::Reopened | Cause::Cancelled)).then_some(())?,
        }
        if state == ProgressState::Passed {
            (domain.first_open_attempt, domain.notes) = (domain.attempts.len(), Vec::new());
        }
        domain.notes.extend(note);
        (domain.state, domain.cause) =
            (Some(state), cause.filter(|_| state != ProgressState::Running));
        self.is_cancelled |= cause == Some(Cause::Cancelled);
        if cause == Some(Cause::Reopened) {
            self.outdate_dependents(&progress.domain);
        }
        Some(())
    }

    /// Work that was made from a reopened domain's output can no longer be audited as it is.
    fn outdate_dependents(&mut self, reopened: &str) {
        let domains = self.approved.iter().flat_map(|approved| &approved.plan.domains);
        for dependent in
            domains.filter(|domain| domain.needs.iter().any(|needed| needed == reopened))
        {
            self.domains.get_mut(&dependent.id).into_iter().for_each(|domain| domain.output = None);
        }
    }
}
