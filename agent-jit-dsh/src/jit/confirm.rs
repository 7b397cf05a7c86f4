//! One question for all the writes of a program.

use agent_jit_adapter::{CallContext, async_trait, name_fits};
use agent_jit_core::{Approver, Preview, Verdict};

use crate::Port;
use crate::review::{Review, Reviewed};

pub(super) struct PanelApprover {
    pub(super) port: Port,
    /// Patterns for the tools whose writes need approval.
    pub(super) tools: Vec<String>,
}

#[async_trait]
impl Approver for PanelApprover {
    fn asks_about(&self, _: &CallContext, tool: &str) -> bool {
        self.tools.iter().any(|pattern| name_fits(pattern, tool))
    }

    async fn decide(&self, context: &CallContext, preview: &Preview, _: &str) -> Verdict {
        let mut text = preview.summary();
        if preview.is_cut() {
            text = format!("{text}\n\nIn full:\n{}", preview.listing());
        }
        let review = Review {
            id: "agent-jit-writes",
            header: "Program review",
            question: "Make these writes?",
            preface: "A program is about to make these writes. An approval covers only what is shown here.",
            text: &text,
            if_approved: "Make the writes.",
            if_rejected: "Make none of them.",
        };
        match review.ask(&self.port, context).await {
            Reviewed::Approved => Verdict::Approve,
            Reviewed::Rejected(_) => Verdict::Refuse,
            Reviewed::Closed => Verdict::Later,
            Reviewed::NotAsked(cause) => Verdict::NobodyToAsk(format!(
                "DSH says: {cause}. The user can approve them by opening this session in `dsh web`. \
                 If you are a sub-agent, give the program to the agent that started you instead."
            )),
        }
    }
}
