//! Where a run stands, for a person or a program.

use std::fmt;

use serde_json::{Value as Json, json};

use super::{excerpt, output_text, quoted, word};
use crate::{
    Approval, Attempt, Criterion, Domain, Event, ProgressState, Revision, Run, Stage, Status,
    Verdict,
};

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl fmt::Display for Event {
    /// One line, with no text from a model.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plan(revision) => {
                write!(f, "plan revision {}: {}", revision.revision, word(&revision.verdict))
            }
            Self::Audit(audit) => write!(
                f,
                "{} attempt {}: audit says {}",
                audit.domain,
                audit.attempt,
                word(&audit.conclusion)
            ),
            Self::Progress(progress) => {
                let is_audit =
                    progress.state == ProgressState::Running && progress.output.is_some();
                let state = if is_audit { "auditing".to_owned() } else { word(&progress.state) };
                let cause =
                    progress.cause.map(|cause| format!(" ({})", word(&cause))).unwrap_or_default();
                write!(f, "{} attempt {}: {state}{cause}", progress.domain, progress.attempt)
            }
        }
    }
}

impl Run {
    /// The plan in force, or failing that the newest.
    fn shown_domains(&self) -> &[Domain] {
        self.approved().or(self.latest()).map_or(&[], |revision| &revision.plan.domains)
    }

    /// The run, each domain, its attempts and its whole output, as JSON.
    pub fn to_json(&self) -> Json {
        let domains = self.shown_domains().iter().map(|domain| {
            let so_far = self.domain(&domain.id);
            let state = so_far.state.map_or(json!("waiting"), |state| json!(state));
            json!({"id": domain.id, "title": domain.title, "state": state, "cause": so_far.cause, "attempts": so_far.attempts, "output": so_far.output})
        });
        let latest = self.latest();
        json!({
            "run": self.id(), "status": self.status(), "goal": latest.map(|latest| &latest.plan.goal),
            "revision": latest.map(|latest| latest.revision), "digest": latest.map(|latest| &latest.digest),
            "approval_digest": latest.map(Revision::approval_digest),
            "verdict": latest.map(|latest| latest.verdict), "feedback": latest.and_then(|latest| latest.feedback.as_ref()),
            "domains": domains.collect::<Vec<_>>(),
        })
    }

    /// The same as text: each domain's last `attempts` attempts, and any longer text cut to about `text_bytes`.
    pub fn report(&self, attempts: usize, text_bytes: usize) -> String {
        // A host may show only the first few lines.
        let stopped_at = self.shown_domains().iter().find_map(|domain| {
            Some(format!(" at {} ({})", domain.id, word(&self.domain(&domain.id).cause?)))
        });
        let stopped_at =
            stopped_at.filter(|_| matches!(self.status(), Status::Paused | Status::Failed));
        let mut lines =
            vec![format!("Run {}: {}{}", self.id(), self.status(), stopped_at.unwrap_or_default())];
        if let Some(latest) = self.latest() {
            lines.push(quoted("Goal ", &excerpt(&latest.plan.goal, text_bytes)));
            lines.extend((latest.verdict != Approval::Approved).then(|| {
                format!(
                    "Revision {} is {}. Digest {}",
                    latest.revision,
                    word(&latest.verdict),
                    latest.digest
                )
            }));
            lines.extend(self.pending().and_then(Revision::approval_line));
            lines.extend(latest.feedback.as_ref().map(|feedback| quoted("Feedback ", feedback)));
        }
        for domain in self.shown_domains() {
            let so_far = self.domain(&domain.id);
            let cause =
                so_far.cause.map(|cause| format!(" ({})", word(&cause))).unwrap_or_default();
            lines.push(format!(
                "\n{}: {}{cause}",
                domain.id,
                so_far.state.map_or("waiting".to_owned(), |state| word(&state))
            ));
            for attempt in
                so_far.attempts.iter().skip(so_far.attempts.len().saturating_sub(attempts))
            {
                let is_this_version = attempt.number as usize > so_far.outdated_attempts;
                describe_attempt(
                    &mut lines,
                    attempt,
                    Some(domain).filter(|_| is_this_version),
                    text_bytes,
                );
            }
            lines.extend(
                so_far
                    .output
                    .as_ref()
                    .map(|output| quoted("  Output ", &excerpt(&output_text(output), text_bytes))),
            );
        }
        lines.join("\n")
    }
}

/// `domain` is missing where the attempt may have been judged by other criteria.
fn describe_attempt(
    lines: &mut Vec<String>,
    attempt: &Attempt,
    domain: Option<&Domain>,
    text_bytes: usize,
) {
    let state = if attempt.state == ProgressState::Running && attempt.stage == Stage::Audit {
        "auditing".to_owned()
    } else {
        word(&attempt.state)
    };
    let cause = attempt.cause.map(|cause| format!(" ({})", word(&cause))).unwrap_or_default();
    lines.push(format!("  Attempt {}: {state}{cause}", attempt.number));
    lines
        .extend(attempt.detail.as_ref().map(|detail| quoted("    ", &excerpt(detail, text_bytes))));
    for finding in attempt.audit.iter().flat_map(|audit| &audit.criteria) {
        let criterion = domain.and_then(|domain| domain.acceptance.get(finding.id.checked_sub(1)?));
        // A passing check's rationale is only the tool's raw result.
        let is_passing_check =
            matches!(criterion, Some(Criterion::Check(_))) && finding.verdict == Verdict::Pass;
        let texts = criterion
            .map(Criterion::text)
            .into_iter()
            .chain((!is_passing_check).then_some(&*finding.rationale));
        let text = texts.map(|text| excerpt(text, text_bytes)).collect::<Vec<_>>().join("\n");
        lines.push(quoted(
            &format!("    {:>2} {:<5}", finding.id, word(&finding.verdict) + " "),
            &text,
        ));
    }
}
