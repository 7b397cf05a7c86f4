//! Putting a run's writes to the client's user. The client sees one call, and cannot approve those inside it.

use std::sync::{Arc, OnceLock};

use agent_jit_adapter::{CallContext, async_trait, printable};
use agent_jit_core::{Approver, Preview, Verdict};
use rmcp::model::{
    CancelledNotificationParam, ClientResult, ElicitRequest, ElicitRequestParams,
    ElicitationAction, ElicitationSchema, RequestId, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer, ServiceError};

use super::CommandLine;
use crate::{Config, Confirm};

/// A longer source would push the buttons off a client's screen.
const SOURCE_LINES_SHOWN: usize = 100;

/// What `cancel` means. Clients that run with no screen give that answer at once.
pub(super) const UNANSWERED: &str = "The client closed the question without an answer.";

/// How a question gets its answer.
pub(super) enum Channel {
    /// The client has no elicitation.
    None,
    /// By a request to the client, inside the call.
    Elicitation(Peer<RoleServer>),
    /// From protocol 2026-07-28 on, the question is the reply. It is left here.
    RoundTrip(Arc<OnceLock<ElicitRequest>>),
}

impl Channel {
    pub(super) fn to(
        client: &RequestContext<RoleServer>,
        question: Arc<OnceLock<ElicitRequest>>,
    ) -> Self {
        let elicitation =
            client.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        if !elicitation.is_some_and(|modes| modes.supports_form()) {
            Self::None
        } else if client.protocol_version().is_none_or(|version| version.has_initialize()) {
            Self::Elicitation(client.peer.clone())
        } else {
            Self::RoundTrip(question)
        }
    }
}

/// The approver of one request.
pub(super) struct ClientApprover {
    pub(super) config: Arc<Config>,
    pub(super) command_line: Option<CommandLine>,
    pub(super) channel: Channel,
}

#[async_trait]
impl Approver for ClientApprover {
    fn asks_about(&self, _: &CallContext, tool: &str) -> bool {
        match (self.config.confirm(tool), &self.channel) {
            (Confirm::Always, _) => true,
            (Confirm::Never, _) | (Confirm::WhereSupported, Channel::None) => false,
            (Confirm::WhereSupported, _) => true,
        }
    }

    async fn decide(&self, _: &CallContext, preview: &Preview, source: &str) -> Verdict {
        let nobody = |cause: &str| {
            Verdict::NobodyToAsk(how_to_approve(cause, &preview.run, self.command_line.as_ref()))
        };
        match &self.channel {
            Channel::None => nobody("This client cannot put a question to its user."),
            Channel::RoundTrip(question) => {
                question.get_or_init(|| self.question(preview, source));
                Verdict::Later
            }
            Channel::Elicitation(peer) => {
                match elicit(peer, self.question(preview, source)).await {
                    Ok(ElicitationAction::Accept) => Verdict::Approve,
                    Ok(ElicitationAction::Decline) => Verdict::Refuse,
                    Ok(_) => nobody(UNANSWERED),
                    Err(error) => nobody(&format!("The client failed to ask its user ({error}).")),
                }
            }
        }
    }
}

/// What the model is told where nobody could be asked.
pub(super) fn how_to_approve(cause: &str, run: &str, command_line: Option<&CommandLine>) -> String {
    let how = match command_line {
        Some(command) => format!(
            "Tell the user, who can see the writes with\n  {}\nand approve them with\n  {}\nOnce they have,",
            command("show", run),
            command("approve", run)
        ),
        None => "Tell the user. Once they have approved the run,".to_owned(),
    };
    format!("{cause} {how} send resume: \"{run}\" with no source, to get the result.")
}

impl ClientApprover {
    /// Our own lines come first, and every line of the program is marked, so that it cannot pose as them.
    fn question(&self, preview: &Preview, source: &str) -> ElicitRequest {
        let mut lines = vec!["Approve these writes?".to_owned(), preview.summary()];
        let more_lines = source.lines().count().saturating_sub(SOURCE_LINES_SHOWN);
        if let Some(command) = &self.command_line
            && (preview.is_cut() || more_lines > 0)
        {
            lines.push(format!("To see all of it: {}", command("show", &preview.run)));
        }
        lines.push("\nThe program:".to_owned());
        for (line, number) in source.lines().zip(1..=SOURCE_LINES_SHOWN) {
            lines.push(format!("{number:>3} | {line}"));
        }
        if more_lines > 0 {
            lines.push(format!("… and {more_lines} more lines"));
        }
        let message = self.config.secrets().redact(&lines.join("\n"));
        ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: printable(&message).into_owned(),
            requested_schema: ElicitationSchema::new(Default::default()),
        })
    }
}

async fn elicit(
    peer: &Peer<RoleServer>,
    question: ElicitRequest,
) -> Result<ElicitationAction, ServiceError> {
    let request = ServerRequest::ElicitRequest(question);
    let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await?;
    let mut open = OpenQuestion { peer: peer.clone(), id: Some(sent.id.clone()) };
    let answer = sent.await_response().await;
    open.id = None;
    match answer? {
        ClientResult::ElicitResult(answer) => Ok(answer.action),
        _ => Err(ServiceError::UnexpectedResponse),
    }
}

/// Takes a question off the user's screen if its run is cancelled, since a yes would then do nothing.
struct OpenQuestion {
    peer: Peer<RoleServer>,
    id: Option<RequestId>,
}

impl Drop for OpenQuestion {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.peer.clone();
            let notice =
                CancelledNotificationParam::new(Some(id), Some("the run was cancelled".to_owned()));
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}
