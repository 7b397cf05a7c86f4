//! Approval by digest, or by a question on the terminal.

use std::io::{self, IsTerminal, Write};

use agent_jit_adapter::{CallContext, async_trait};
use agent_jit_process::print_aside;
use jimu_core::{Confirmer, Decision, Plan, Proposal};

use crate::{Exit, Failure};

/// Approves the plan with the digest given, if any, and otherwise asks on the terminal.
#[derive(Debug, Clone)]
pub struct Terminal {
    /// From `--approve`.
    pub approved_digest: Option<String>,
    /// See [`Printer::invocation`](crate::output::Printer::invocation).
    pub invocation: String,
}

/// A digest for another plan changes nothing, so that an edit cannot slip in as a pending revision.
///
/// # Errors
/// `digest` is given and is not the plan's.
pub fn require_digest(plan: &Plan, digest: Option<&str>) -> Result<(), Failure> {
    match digest {
        Some(digest) if digest != plan.digest() => Err(Failure::new(
            Exit::NotApproved,
            "that digest is not this plan's; if the plan was edited, read it again with `jimu check`",
        )),
        _ => Ok(()),
    }
}

fn ask(text: &str) -> io::Result<Option<String>> {
    print_aside(&format!(
        "{text}\n\nLines after `|` are the plan's own text. Agents and checks run with no sandbox."
    ));
    write!(io::stderr(), "Run it? Type yes, or no, or what should change: ")?;
    let mut answer = String::new();
    Ok((io::stdin().read_line(&mut answer)? > 0).then(|| answer.trim().to_owned()))
}

#[async_trait]
impl Confirmer for Terminal {
    async fn confirm(&self, _: &CallContext, proposal: &Proposal) -> Decision {
        let (Proposal { run, text, .. }, digest) = (proposal.clone(), &proposal.revision.digest);
        if self.approved_digest.as_ref() == Some(digest) {
            return Decision::Approve;
        }
        // A `yes` from a pipe is not a person who has seen the plan.
        let answer = if io::stdin().is_terminal() && io::stderr().is_terminal() {
            tokio::task::spawn_blocking(move || ask(&text)).await.ok().and_then(Result::ok).flatten()
        } else {
            print_aside(&text);
            None
        };
        match answer.as_deref().map(|answer| (answer, answer.to_lowercase())) {
            None => Decision::Unanswered(format!(
                "Nobody could be asked, so the plan waits. To approve it and run it:\n  \
                 {jimu} approve {run} {digest}\n  {jimu} resume {run}",
                jimu = self.invocation
            )),
            Some((_, word)) if ["y", "yes"].contains(&&*word) => Decision::Approve,
            Some((_, word)) if ["", "n", "no"].contains(&&*word) => Decision::Reject(None),
            Some((feedback, _)) => Decision::Reject(Some(feedback.to_owned())),
        }
    }
}
