//! Asking the client's user before a program with effects runs. The client sees one call, and cannot approve those inside it.

use std::hash::BuildHasher;

use agent_jit_adapter::printable;
use agent_jit_core::{ExecuteRequest, Program, Start};
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use rmcp::service::RequestContext;
use serde::Deserialize;

use super::JitServer;
use crate::Confirm;

const QUESTION: &str = "confirm";

pub(super) enum Verdict {
    Run,
    /// From protocol 2026-07-28 on, the question is the reply, and the client calls again with the answer.
    Ask(InputRequiredResult),
}

impl JitServer {
    pub(super) async fn confirm(
        &self,
        program: &Program,
        request: &ExecuteRequest,
        call: &CallToolRequestParams,
        client: &RequestContext<RoleServer>,
    ) -> Result<Verdict, String> {
        let can_ask = client
            .client_capabilities()
            .and_then(|capabilities| capabilities.elicitation)
            .is_some_and(|modes| modes.supports_form());
        match (self.confirm, can_ask) {
            (Confirm::Never, _) | (Confirm::WhereSupported, false) => return Ok(Verdict::Run),
            (Confirm::Always, false) => return Err(
                "Nothing ran. A program with writes must be confirmed, and this client cannot ask its user."
                    .to_owned(),
            ),
            (_, true) => {}
        }
        let message = message(program, request);
        let token = format!("{:016x}", self.approvals.hash_one(&message));
        let question = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message,
            requested_schema: ElicitationSchema::new(Default::default()),
        };
        let answer = if client.protocol_version().is_none_or(|version| version.has_initialize()) {
            tokio::select! {
                answer = client.peer.create_elicitation(question) => answer.map_err(|error| format!("Nothing ran. The user could not be asked: {error}"))?,
                () = client.ct.cancelled() => return Err("Nothing ran. The call was cancelled.".to_owned()),
            }
        } else {
            let given = call
                .input_responses
                .as_ref()
                .filter(|_| call.request_state.as_ref() == Some(&token))
                .and_then(|answers| answers.get(QUESTION));
            let Some(answer) = given.and_then(|answer| ElicitResult::deserialize(answer).ok())
            else {
                let questions = [(
                    QUESTION.to_owned(),
                    InputRequest::Elicitation(ElicitRequest::new(question)),
                )]
                .into();
                return Ok(Verdict::Ask(InputRequiredResult::new(Some(questions), Some(token))));
            };
            answer
        };
        if answer.action == ElicitationAction::Accept {
            Ok(Verdict::Run)
        } else {
            Err("Nothing ran. The user did not approve this program.".to_owned())
        }
    }
}

/// Our own lines come first, and every line of the program is marked, so that it cannot pose as them.
fn message(program: &Program, request: &ExecuteRequest) -> String {
    let effects = program.explain().calls.into_iter().filter(|call| call.is_effect);
    let effects = effects.map(|call| {
        format!(
            "- {:?} on line {}{}",
            call.tool,
            call.line,
            if call.is_repeated { ", for each item" } else { "" }
        )
    });
    let manner = match request.start() {
        Ok(Start::Resume(run)) => {
            Some(format!("It resumes run {run:?}, whose finished writes are not repeated."))
        }
        Ok(Start::Fresh) => Some("It may repeat writes of a run that failed.".to_owned()),
        _ => None,
    };
    let source =
        request.source.lines().zip(1..).map(|(line, number)| format!("{number:>3} | {line}"));
    let lines = ["Run this program? It can make these writes:".to_owned()]
        .into_iter()
        .chain(effects)
        .chain(manner)
        .chain([String::new()])
        .chain(source);
    printable(&lines.collect::<Vec<_>>().join("\n")).into_owned()
}
