//! DSH's plan-review panel and its sub-agents, as Jimu's confirmer, worker and auditor.

use agent_jit_adapter::{CallContext, Catalog, async_trait};
use jimu_core::{
    Auditor, Brief, Confirmer, Decision, PLAN_TOOL, Proposal, RESUME_TOOL, Role, SubAgent,
};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::host::DELEGATING_TOOLS;
use crate::port::{CallNumber, Work};
use crate::review::{Review, Reviewed};
use crate::{DshHost, Port};

pub(super) struct DshAgents {
    pub(super) port: Port,
    pub(super) host: DshHost,
    pub(super) approved_digests: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChildResult {
    stop_reason: String,
    output: Vec<Json>,
    structured: Option<Json>,
    diagnostic: Option<String>,
}

#[async_trait]
impl Confirmer for DshAgents {
    async fn confirm(&self, context: &CallContext, proposal: &Proposal) -> Decision {
        let digest = &proposal.revision.digest;
        if self.approved_digests.contains(digest) {
            return Decision::Approve;
        }
        let review = Review {
            id: "jimu-plan",
            header: "Plan review",
            question: "Run this plan?",
            preface: "Each domain runs in a fresh sub-agent, and is audited before the next starts.",
            text: &proposal.text,
            if_approved: "Run the domains in order.",
            if_rejected: "Run nothing. To have the plan changed, chat about it.",
        };
        match review.ask(&self.port, context).await {
            Reviewed::Approved => Decision::Approve,
            Reviewed::Rejected(feedback) => Decision::Reject(feedback),
            Reviewed::Closed => Decision::Unanswered(
                "The user closed the review to speak instead: stop and wait for their message. If they \
                 want changes, send the revised plan; if not, wait until they ask to go on."
                    .to_owned(),
            ),
            Reviewed::NotAsked(cause) => Decision::Unanswered(format!(
                "Nobody can be asked here ({cause}), so stop and tell the user how to approve it: open this session in \
                 `dsh web` and ask to resume the run; or add {digest} to `approvedDigests` in the configuration of \
                 jimu-orchestrator, and have the same plan sent again. Wait until they have."
            )),
        }
    }
}

impl DshAgents {
    async fn run_child(&self, context: &CallContext, brief: &Brief) -> Result<Json, String> {
        let is_auditor = brief.role == Role::Auditor;
        // DSH throws on a name that it does not know.
        let filter = if is_auditor || brief.tools.is_some() {
            let mut allowed = brief.allowed_tools(&self.host, context);
            // DSH does not pass a filter on to an agent's own children.
            allowed.retain(|name| !DELEGATING_TOOLS.contains(&name.as_str()));
            json!({"allow": allowed})
        } else {
            let own = [PLAN_TOOL, RESUME_TOOL]
                .into_iter()
                .filter(|name| self.host.tool(context, name).is_some());
            json!({"deny": own.collect::<Vec<_>>()})
        };
        let (attempt, stage) = (&brief.attempt, if is_auditor { "audit" } else { "work" });
        let label = format!("{}: {stage}, attempt {}", attempt.domain, attempt.number);
        let mut options = json!({"label": label, "prompt": [{"type": "text", "text": brief.text}], "toolFilter": filter});
        // A plan's own schema may be outside DSH's small dialect, so Jimu checks a worker's text against it.
        if let Some(options) = options.as_object_mut().filter(|_| is_auditor) {
            options.extend(
                brief.output_schema.clone().map(|schema| ("outputSchema".to_owned(), schema)),
            );
        }
        let child = self.port.start(Work::SubAgent { call: CallNumber::of(context), options });
        let ChildResult { stop_reason, output, structured, diagnostic } =
            child.await.map_err(|fault| fault.message)?;
        let blocks =
            output.iter().filter(|block| block.get("type").is_some_and(|kind| kind == "text"));
        let text: String = blocks.filter_map(|block| block.get("text")?.as_str()).collect();
        // A message that calls a tool is not the agent's last word, so the model must have failed after it.
        let is_final = output.iter().all(|block| {
            matches!(block.get("type").and_then(Json::as_str), Some("text" | "reasoning"))
        });
        match (stop_reason.as_str(), structured) {
            ("completed", structured) => Ok(structured.unwrap_or(text.into())),
            // DSH calls it an error when verdicts come as text. They must still be well formed to count.
            ("error", None) if is_auditor && is_final && !text.trim().is_empty() => Ok(text.into()),
            _ => Err(format!(
                "The sub-agent stopped with `{stop_reason}`. {}",
                diagnostic.unwrap_or(text)
            )),
        }
    }
}

#[async_trait]
impl SubAgent for DshAgents {
    async fn work(&self, context: &CallContext, brief: &Brief) -> Result<Json, String> {
        self.run_child(context, brief).await
    }
}

#[async_trait]
impl Auditor for DshAgents {
    async fn audit(&self, context: &CallContext, brief: &Brief) -> Result<Json, String> {
        self.run_child(context, brief).await
    }
}
