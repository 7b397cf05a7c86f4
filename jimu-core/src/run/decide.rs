//! The rules: which events a command gives. The events of one command are stored together or not at all.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{AttemptId, Job, Run, Stage, Status};
use crate::audit::unfenced_json;
use crate::plan::{is_within_depth, schema_fault};
use crate::{
    Approval, Audit, Cause, Domain, Event, Finding, Plan, Progress, ProgressState, Refusal,
    Revision, Verdict,
};

const MAX_OUTPUT_DEPTH: usize = 100;

/// Something that a person, a sub-agent or the host tells a run. Only what a person may say has a
/// serialized form, so that nobody can send in a result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// A first plan or an edit, with the host's [`setup`](Revision::setup). The same again changes nothing.
    Propose(Arc<Plan>, Json),
    /// The person approves the revision with this [digest](Revision::approval_digest). Nothing starts until [`Resume`](Self::Resume).
    Approve(String),
    /// The person rejects the revision with this digest, with their feedback.
    Reject(String, Option<String>),
    /// Start the next attempt.
    Resume(Resume),
    /// Stop the attempt under way.
    Pause,
    /// The attempt under way has lost its owner.
    #[serde(skip)]
    Crashed,
    /// End the run for good.
    Cancel,
    /// A job has ended. A domain that goes wrong is tried again by itself up to `retries` times.
    #[serde(skip)]
    Finished {
        /// Its attempt.
        attempt: AttemptId,
        /// How it ended.
        ending: Ending,
        /// The host's setting.
        retries: u32,
    },
}

/// How a [`Job`] ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The sub-agent gave this output.
    Output(Json),
    /// The sub-agent failed, for this reason.
    AgentFailed(String),
    /// The audit found this. A criterion with no finding is inconclusive.
    Audited(Vec<Finding>),
    /// It ran out of time, and was stopped.
    TimedOut,
    /// Whatever was doing it is gone, as these words say. It is paused, and never tried again by itself.
    Lost(String),
    /// The host stopped it or could not start it, for this reason. It is paused in the same way.
    Interrupted(String),
}

/// How to go on with a run. An unknown field is an error, since a misspelt `audit_only` would redo the work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// Go back to this domain. It and everything that depends on it are done again.
    pub from: Option<String>,
    /// For that domain's sub-agent, or else for the one that runs next.
    pub note: Option<String>,
    /// Audit the existing work again, as after a fix by hand.
    #[serde(default)]
    pub audit_only: bool,
}

impl Run {
    /// The events that `command` gives in this state.
    ///
    /// # Errors
    /// The state does not allow it.
    pub fn decide(&self, command: Command) -> Result<Vec<Event>, Refusal> {
        let (status, job) = (self.status(), self.job());
        if status == Status::Cancelled {
            return Err(Refusal::Cancelled);
        }
        let stop = |cause| {
            job.as_ref()
                .map(|job| vec![self.change(job.domain, ProgressState::Paused, Some(cause)).into()])
                .ok_or(Refusal::NotRunning)
        };
        match command {
            Command::Propose(..) | Command::Resume(_) if job.is_some() => Err(Refusal::Running),
            Command::Propose(plan, setup) => Ok(self.propose(plan, setup).into_iter().collect()),
            Command::Approve(digest) => {
                self.answer(&digest, Approval::Approved, None).map(|event| vec![event])
            }
            Command::Reject(digest, feedback) => {
                self.answer(&digest, Approval::Rejected, feedback).map(|event| vec![event])
            }
            Command::Resume(_) if matches!(status, Status::AwaitingApproval | Status::Rejected) => {
                Err(Refusal::NotApproved)
            }
            Command::Resume(resume) => self.resume(resume),
            Command::Pause => stop(Cause::Requested),
            Command::Crashed => stop(Cause::Crashed),
            Command::Cancel => self.cancel(),
            Command::Finished { attempt, ending, retries } => self.finish(
                &job.filter(|job| job.attempt == attempt).ok_or(Refusal::Superseded)?,
                ending,
                retries,
            ),
        }
    }

    fn propose(&self, plan: Arc<Plan>, setup: Json) -> Option<Event> {
        let digest = plan.digest();
        let standing = self.pending().or(self.approved());
        if standing.is_some_and(|standing| standing.digest == digest && standing.setup == setup) {
            return None;
        }
        let revision = self.latest().map_or(1, |latest| latest.revision + 1);
        Some(Event::Plan(Revision {
            revision,
            digest,
            verdict: Approval::Pending,
            feedback: None,
            plan,
            setup,
        }))
    }

    fn answer(
        &self,
        digest: &str,
        verdict: Approval,
        feedback: Option<String>,
    ) -> Result<Event, Refusal> {
        let pending = self
            .pending()
            .filter(|pending| pending.approval_digest() == digest)
            .ok_or(Refusal::WrongDigest)?;
        Ok(Event::Plan(Revision { verdict, feedback, ..pending.clone() }))
    }

    fn cancel(&self) -> Result<Vec<Event>, Refusal> {
        let withdrawn = self
            .pending()
            .map(|pending| {
                self.answer(
                    &pending.approval_digest(),
                    Approval::Rejected,
                    Some("The run was cancelled.".to_owned()),
                )
            })
            .transpose()?;
        let ended = self.unpassed().next().map(|domain| {
            self.change(domain, ProgressState::Failed, Some(Cause::Cancelled)).into()
        });
        let events: Vec<_> = withdrawn.into_iter().chain(ended).collect();
        if events.is_empty() {
            Err(if self.approved().is_some() { Refusal::Finished } else { Refusal::NotApproved })
        } else {
            Ok(events)
        }
    }

    /// An event about the domain's last attempt.
    fn change(&self, domain: &Domain, state: ProgressState, cause: Option<Cause>) -> Progress {
        let attempt = self.domain(&domain.id).attempts.len() as u32;
        Progress {
            domain: domain.id.clone(),
            attempt,
            state,
            cause,
            detail: None,
            note: None,
            output: None,
        }
    }

    /// A new attempt. Work that was cut off before its audit is not done twice.
    fn begin(&self, domain: &Domain) -> Progress {
        let so_far = self.domain(&domain.id);
        let is_unaudited = so_far
            .attempts
            .last()
            .is_some_and(|last| last.stage == Stage::Audit && last.audit.is_none());
        let output =
            so_far.output.clone().filter(|_| is_unaudited && so_far.cause != Some(Cause::Reopened));
        let last = self.change(domain, ProgressState::Running, None);
        Progress { attempt: last.attempt + 1, output, ..last }
    }

    fn resume(&self, Resume { from, mut note, audit_only }: Resume) -> Result<Vec<Event>, Refusal> {
        let domains = self.approved().map_or(&[][..], |approved| &approved.plan.domains);
        let next = self.unpassed().next();
        let mut reopened: Vec<&Domain> = Vec::new();
        if let Some(from) = &from {
            let is_reached =
                |domain: &&Domain| self.domain(&domain.id).state.is_some() || Some(*domain) == next;
            reopened.push(
                domains
                    .iter()
                    .filter(is_reached)
                    .find(|domain| domain.id == *from)
                    .ok_or_else(|| Refusal::BadFrom(from.clone()))?,
            );
            for domain in domains {
                if reopened.iter().any(|needed| domain.needs.contains(&needed.id)) {
                    reopened.push(domain);
                }
            }
        }
        let first = domains
            .iter()
            .find(|domain| Some(*domain) == next || reopened.contains(domain))
            .ok_or(Refusal::Finished)?;
        let is_about_first = from.as_ref().is_none_or(|from| *from == first.id);

        let mut start = self.begin(first);
        if audit_only {
            let output = self.domain(&first.id).output.clone().filter(|_| is_about_first);
            start.output = Some(output.ok_or_else(|| {
                Refusal::NothingToAudit(from.clone().unwrap_or(first.id.clone()))
            })?);
        } else if is_about_first && (from.is_some() || note.is_some()) {
            start.output = None;
        }
        start.note = note.take_if(|_| is_about_first);
        let reached = reopened.into_iter().filter(|domain| self.domain(&domain.id).state.is_some());
        let reopenings = reached.map(|domain| Progress {
            note: note.take(),
            ..self.change(domain, ProgressState::Paused, Some(Cause::Reopened))
        });
        Ok(reopenings.chain([start]).map(Event::from).collect())
    }

    fn finish(&self, job: &Job<'_>, ending: Ending, retries: u32) -> Result<Vec<Event>, Refusal> {
        let domain = job.domain;
        let failed = |cause, detail| Progress {
            detail,
            ..self.change(domain, ProgressState::Failed, Some(cause))
        };
        let paused = |cause, detail| {
            Ok(vec![
                Progress { state: ProgressState::Paused, ..failed(cause, Some(detail)) }.into(),
            ])
        };
        let (audit, mut setback) = match (job.stage, ending) {
            (_, Ending::Lost(detail)) => return paused(Cause::Crashed, detail),
            (_, Ending::Interrupted(detail)) => return paused(Cause::Interrupted, detail),
            (Stage::Work, Ending::Output(output)) => match conform(domain, output) {
                (output, None) => {
                    return Ok(vec![
                        Progress {
                            output: Some(output),
                            ..self.change(domain, ProgressState::Running, None)
                        }
                        .into(),
                    ]);
                }
                (output, fault) => {
                    (None, Progress { output: Some(output), ..failed(Cause::InvalidOutput, fault) })
                }
            },
            (Stage::Work, Ending::AgentFailed(reason)) => {
                (None, failed(Cause::AgentFailed, Some(reason)))
            }
            (_, Ending::TimedOut) => (None, failed(Cause::TimedOut, None)),
            (Stage::Audit, Ending::Audited(findings)) => match conclude(job, &findings) {
                audit if audit.conclusion == Verdict::Pass => {
                    let passed = self.change(domain, ProgressState::Passed, None);
                    let next = self.unpassed().nth(1).map(|next| self.begin(next).into());
                    return Ok([Event::Audit(audit), passed.into()]
                        .into_iter()
                        .chain(next)
                        .collect());
                }
                audit => (
                    Some(audit),
                    self.change(domain, ProgressState::Paused, Some(Cause::AuditFailed)),
                ),
            },
            _ => return Err(Refusal::Superseded),
        };
        let retry = (self.domain(&domain.id).retries < retries).then(|| {
            setback.state = ProgressState::Failed;
            let again = self.begin(domain);
            Progress {
                cause: Some(Cause::Retry),
                output: again.output.clone().filter(|_| audit.is_none()),
                ..again
            }
        });
        Ok(audit
            .map(Event::Audit)
            .into_iter()
            .chain([setback].into_iter().chain(retry).map(Event::from))
            .collect())
    }
}

impl From<Progress> for Event {
    fn from(progress: Progress) -> Self {
        Self::Progress(progress)
    }
}

/// The output as it is handed on, and why it does not satisfy the domain's schema if it does not.
fn conform(domain: &Domain, output: Json) -> (Arc<Json>, Option<String>) {
    // The stored event must still be within the depth that JSON readers take.
    let output =
        if is_within_depth(&output, MAX_OUTPUT_DEPTH) { output } else { output.to_string().into() };
    let Some(schema) = &domain.output_schema else { return (Arc::new(output), None) };
    let parsed = output
        .as_str()
        .and_then(|text| unfenced_json::<Json>(text).ok())
        .filter(|parsed| is_within_depth(parsed, MAX_OUTPUT_DEPTH));
    match parsed.map(|parsed| (schema_fault(schema, Some(&parsed)), parsed)) {
        Some((None, parsed)) => (Arc::new(parsed), None),
        // Text that happens to be JSON may be meant as text.
        parsed => {
            let fault = schema_fault(schema, Some(&output))
                .map(|as_text| parsed.and_then(|(fault, _)| fault).unwrap_or(as_text));
            (Arc::new(output), fault)
        }
    }
}

/// Each criterion gets the worst that was found of it, whatever the order of the findings.
fn conclude(job: &Job<'_>, findings: &[Finding]) -> Audit {
    let finding = |id| {
        let missing = || Finding {
            id,
            verdict: Verdict::Inconclusive,
            rationale: "The auditor gave no verdict on this.".to_owned(),
        };
        findings
            .iter()
            .filter(|finding| finding.id == id)
            .rev()
            .max_by_key(|finding| finding.verdict)
            .cloned()
            .unwrap_or_else(missing)
    };
    let criteria: Vec<_> = (1..=job.domain.acceptance.len()).map(finding).collect();
    let conclusion =
        criteria.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Inconclusive);
    Audit { domain: job.attempt.domain.clone(), attempt: job.attempt.number, conclusion, criteria }
}
