//! Approval by digest, or by a question on the terminal.

use std::io::{self, IsTerminal, Write};

use agent_jit_adapter::{CallContext, async_trait};
use agent_jit_process::print_aside;
use jimu_core::{Confirmer, Decision, Proposal};
use serde_json::Value as Json;

/// Asks on the terminal, unless the command line has answered.
#[derive(Debug, Clone)]
pub(crate) struct Terminal {
    /// The plan's digest and the setup that `run --approve` named.
    pub(crate) approved: Option<(String, Json)>,
    /// How a suggested command starts.
    pub(crate) invocation: String,
}

fn ask(text: &str) -> io::Result<Option<String>> {
    print_aside(&format!(
        "{text}\n\nLines after `|` are the plan's own text. Agents and checks run with no sandbox."
    ));
    // Keys pressed before the plan was on the screen are no answer to it.
    #[cfg(unix)]
    {
        rustix::termios::tcdrain(io::stderr())?;
        rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    }
    write!(io::stderr(), "Run it? Type yes, or no, or what should change: ")?;
    let mut answer = String::new();
    Ok((io::stdin().read_line(&mut answer)? > 0).then(|| answer.trim().to_owned()))
}

#[async_trait]
impl Confirmer for Terminal {
    async fn confirm(&self, _: &CallContext, proposal: &Proposal) -> Decision {
        let Proposal { run, text, revision, .. } = proposal.clone();
        let digest = revision.approval_digest();
        if self.approved == Some((revision.digest, revision.setup)) {
            return Decision::Approve;
        }
        // A `yes` from a pipe is not a person who has seen the plan.
        let answer = if io::stdin().is_terminal() && io::stderr().is_terminal() {
            tokio::task::spawn_blocking(move || ask(&text))
                .await
                .ok()
                .and_then(Result::ok)
                .flatten()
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
