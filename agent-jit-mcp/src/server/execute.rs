//! Answering one call of `jit_execute_program`.

use std::sync::{Arc, OnceLock};

use agent_jit_adapter::{CallContext, Cancellation};
use agent_jit_core::journal::{RunReport, StoreError};
use agent_jit_core::{CallState, Engine, ExecuteRequest, NotRun, Observer, Outcome};
use indexmap::IndexMap;
use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ElicitRequest, ElicitationAction};
use rmcp::service::RequestContext;
use serde_json::Value as Json;

use super::approver::{Channel, ClientApprover, UNANSWERED, how_to_approve};
use super::progress::Progress;
use super::round_trip::{Asked, answer_in};
use super::{JitServer, arguments, reply};

impl JitServer {
    pub(super) async fn execute(
        &self,
        call: &CallToolRequestParams,
        client: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, NotRun> {
        let _in_progress = self.session.runs.read().await;
        let receipts = &self.session.receipts;
        // A client may use an id again. And the guard must know of the replies before this request.
        receipts.forget(&client.id);
        receipts.recorded().await;

        let mut request: ExecuteRequest = arguments(call).map_err(NotRun::Invalid)?;
        let question = Arc::new(OnceLock::new());
        let channel = Channel::to(client, question.clone());
        if let Some(asked) =
            self.key.as_ref().and_then(|key| Asked::before(key, &self.caller, call))
        {
            match answer_in(call) {
                Some(ElicitationAction::Accept) if self.is_current(&asked).await => {
                    request.approved = Some((asked.run, asked.preview));
                }
                // The run goes on from where it stands, and asks again if it must.
                Some(ElicitationAction::Accept) | None => {
                    request =
                        ExecuteRequest { resume: Some(asked.run), ..ExecuteRequest::default() };
                }
                Some(action) => return self.after_no_approval(&asked, &action).await,
            }
        }

        let command_line = self.command_line.clone();
        let approver = ClientApprover { config: self.config.clone(), command_line, channel };
        let outcome =
            self.run(self.engine.clone().with_approver(approver), &request, client).await?;
        if outcome.result.is_ok() && outcome.made_effects() {
            receipts.expect(client.id.clone(), outcome.run.clone());
            if client.ct.is_cancelled() {
                receipts.cancelled(&client.id);
            }
        }
        if let Some(question) = question.get()
            && let Some(reply) = self.ask(question, &outcome, call).await
        {
            return Ok(reply);
        }
        Ok(reply::of_outcome(&outcome, self.servers.secrets()).into())
    }

    async fn run(
        &self,
        engine: Engine,
        request: &ExecuteRequest,
        client: &RequestContext<RoleServer>,
    ) -> Result<Outcome, NotRun> {
        let context = CallContext::new(self.caller.clone());
        let watch = Watch {
            progress: Progress::default(),
            closed: &self.session.closed,
            run: context.cancellation(),
        };
        let mut run = std::pin::pin!(engine.answer(&self.host, &context, request, Some(&watch)));
        tokio::select! {
            biased;
            () = client.ct.cancelled() => {}
            () = self.session.over() => {}
            outcome = &mut run => return outcome,
            never = watch.progress.report_to(client) => match never {},
        }
        // The run is still awaited, so that its journal says what became of its effects.
        context.cancellation().cancel();
        run.await
    }

    async fn attempts(&self, run: &str) -> Option<usize> {
        let report = self.engine.report(&CallContext::new(self.caller.clone()), run).await;
        report.ok().map(|report| report.attempts.len())
    }

    /// Whether the run has not moved on since the question.
    async fn is_current(&self, asked: &Asked) -> bool {
        self.attempts(&asked.run).await == Some(asked.attempts)
    }

    /// Ends a round trip in which the user declined or gave no answer. The run is not resumed.
    async fn after_no_approval(
        &self,
        asked: &Asked,
        action: &ElicitationAction,
    ) -> Result<CallToolResponse, NotRun> {
        let (run, context) = (&asked.run, CallContext::new(self.caller.clone()));
        let unusable = |error: StoreError| {
            NotRun::Invalid(format!("cannot take the answer for run {run}: {error}"))
        };
        let report = self.engine.report(&context, run).await.map_err(unusable)?;
        if report.preview.as_ref().is_none_or(|pending| pending.id() != asked.preview) {
            return Err(NotRun::Invalid(format!(
                "Run {run} has moved on since the question, so the answer changed nothing. Send resume: \"{run}\" to see where it stands."
            )));
        }
        let (status, mut text) = if *action == ElicitationAction::Decline {
            self.engine.refuse(&context, run, &asked.preview).await.map_err(unusable)?;
            (
                "runtime_error",
                format!(
                    "Run {run} failed: the user did not approve its next writes, and they were not made."
                ),
            )
        } else {
            let how = how_to_approve(UNANSWERED, run, self.command_line.as_ref());
            (
                "waiting",
                format!("Run {run} waits: nobody could be asked to approve its next writes. {how}"),
            )
        };
        text.extend(earlier_effects(&report));
        Ok(reply::failure(Some(run), status, text).into())
    }

    /// The reply that starts a round trip, if the run waits.
    async fn ask(
        &self,
        question: &ElicitRequest,
        outcome: &Outcome,
        call: &CallToolRequestParams,
    ) -> Option<CallToolResponse> {
        let asked = Asked {
            run: outcome.run.clone(),
            preview: outcome.preview.as_ref()?.id(),
            attempts: self.attempts(&outcome.run).await?,
        };
        let reply = asked.into_reply(question.clone(), self.key.as_ref()?, &self.caller, call);
        reply.ok().map(CallToolResponse::InputRequired)
    }
}

/// A line for each tool with effects in the run's earlier stages, of which the model has heard nothing yet.
fn earlier_effects(report: &RunReport) -> Vec<String> {
    let mut counts = IndexMap::<_, usize>::new();
    for call in report.attempts.iter().flat_map(|attempt| &attempt.calls) {
        if call.effect && call.state != CallState::Replayed {
            *counts.entry((call.state.as_str(), &call.tool)).or_default() += 1;
        }
    }
    counts
        .iter()
        .map(|((state, tool), count)| format!("\n{state} earlier: {tool} x{count}"))
        .collect()
}

/// Counts a run's calls, and stops it at its first effect after the client has closed its input.
struct Watch<'a> {
    progress: Progress,
    closed: &'a Cancellation,
    run: &'a Cancellation,
}

impl Observer for Watch<'_> {
    fn call_started(&self, _: usize, _: &str, _: &Json, is_effect: bool) {
        if is_effect && self.closed.is_cancelled() {
            self.run.cancel();
        }
        self.progress.call_started();
    }

    fn call_ended(&self, _: usize, _: CallState) {
        self.progress.call_ended();
    }
}
