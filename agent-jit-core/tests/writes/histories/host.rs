//! What stands between a caller and the engine: the person who approves, and a connection that breaks.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Cancellation, Registry, async_trait};
use agent_jit_core::{
    Approver, CallState, Engine, ExecuteRequest, NotRun, Outcome, Preview, Verdict,
};
use futures::future::{Either, select};
use serde_json::json;
use tokio::time::sleep;

use super::plan::{Answering, Fault, History, Interlude, Mishap, Turn};
use super::world::SharedWorld;

pub(super) struct Reply {
    pub(super) text: Result<String, String>,
    /// It is for the person, not the caller.
    pub(super) preview: Option<Preview>,
}

struct Person {
    answering: Answering,
    world: SharedWorld,
    turn: Arc<Mutex<Turn>>,
}

#[async_trait]
impl Approver for Person {
    async fn decide(&self, _: &CallContext, preview: &Preview, _: &str) -> Verdict {
        let Turn { mishap, interlude, .. } = self.turn.lock().unwrap().clone();
        if self.answering == Answering::AfterWait {
            sleep(Duration::from_millis(15)).await;
            // Beside a resend it could come while the other run is going, and nothing is promised then.
            if interlude == Some(Interlude::Edit) && !matches!(mishap, Some(Mishap::Resend { .. }))
            {
                self.turn.lock().unwrap().interlude = None;
                self.world.lock().edit();
            }
        }
        if mishap == Some(Mishap::Refusal) {
            return Verdict::Refuse;
        }
        if self.answering == Answering::Later {
            return Verdict::Later;
        }
        self.world.lock().approve(preview);
        Verdict::Approve
    }
}

pub(super) struct Host {
    pub(super) world: SharedWorld,
    engine: Engine,
    tools: Registry,
    context: CallContext,
    has_receipts: bool,
    /// Without receipts an abandoned run counts as finished: while a slow store still holds up its reply,
    /// and for a small store to forget.
    sees_every_resend: bool,
    turn: Arc<Mutex<Turn>>,
}

impl Host {
    pub(super) fn new(mut engine: Engine, history: &History, caller: String) -> Self {
        let world = SharedWorld::default();
        let turn = Arc::<Mutex<Turn>>::default();
        if let Some(answering) = history.answering {
            world.lock().approved = Some(Vec::new());
            engine = engine.with_approver(Person {
                answering,
                world: world.clone(),
                turn: turn.clone(),
            });
        }
        let has_receipts = history.has_receipts;
        if has_receipts {
            engine = engine.with_receipts();
        }
        let context = CallContext::new(caller);
        let sees_every_resend =
            has_receipts || (history.store_latency == 0 && !history.has_small_store);
        Self { tools: world.tools(), world, engine, context, has_receipts, sees_every_resend, turn }
    }

    /// Plays one turn, and gives the reply if it reaches the caller.
    pub(super) async fn send(&self, request: &ExecuteRequest, turn: &Turn) -> Option<Reply> {
        sleep(Duration::from_secs(2)).await;
        match turn.interlude {
            Some(Interlude::Edit) => self.world.lock().edit(),
            Some(Interlude::OtherRun { is_fresh, fails }) => self.other_run(is_fresh, fails).await,
            None => {}
        }
        *self.turn.lock().unwrap() = turn.clone();
        let answer = self.disturb(request, turn.mishap).await;
        *self.turn.lock().unwrap() = Turn::default();
        self.world.lock().fault = None;
        Some(self.deliver(answer?).await)
    }

    async fn disturb(
        &self,
        request: &ExecuteRequest,
        mishap: Option<Mishap>,
    ) -> Option<Result<Outcome, NotRun>> {
        let cancellation = Cancellation::default();
        let context = self.context.clone().with_cancellation(cancellation.clone());
        let mut answer = pin!(self.answer(&context, request));
        match mishap {
            None | Some(Mishap::Refusal) => {}
            Some(Mishap::Resend { .. }) if !self.sees_every_resend => {}
            Some(Mishap::Write(after, fault)) => self.world.lock().fault = Some((after, fault)),
            Some(Mishap::Kill(polls)) => return kill_after(polls, answer).await,
            Some(Mishap::Cancel(after)) => {
                let cancel = async {
                    sleep(Duration::from_millis(after)).await;
                    cancellation.cancel();
                };
                return Some(tokio::join!(answer, cancel).0);
            }
            // A host without receipts says that the reply of a run which succeeds always arrives.
            Some(Mishap::LostReply) => {
                let has_succeeded = |answer: &Result<Outcome, NotRun>| {
                    answer.as_ref().is_ok_and(|outcome| outcome.result.is_ok())
                };
                return Some(answer.await).filter(|it| !self.has_receipts && has_succeeded(it));
            }
            Some(Mishap::Resend { after, has_slow_reads }) => {
                if has_slow_reads {
                    self.world.lock().read_delay = Duration::from_secs(1);
                }
                let patience = pin!(sleep(Duration::from_millis(after)));
                return Some(match select(answer.as_mut(), patience).await {
                    Either::Left((answer, _)) => answer,
                    Either::Right(_) => tokio::join!(answer, self.answer(&context, request)).1,
                });
            }
        }
        Some(answer.await)
    }

    async fn answer(
        &self,
        context: &CallContext,
        request: &ExecuteRequest,
    ) -> Result<Outcome, NotRun> {
        let outcome = self.engine.answer(&self.tools, context, request, None).await?;
        self.check_denials(&outcome);
        Ok(outcome)
    }

    /// No reply may say that a write was not made when it was.
    fn check_denials(&self, outcome: &Outcome) {
        let world = &mut *self.world.lock();
        let report = outcome.reply().err().unwrap_or_default();
        for (to, _) in world.made.iter().filter(|(_, write)| write.run == outcome.run) {
            let last = outcome.effects.iter().rfind(|effect| effect.arguments["to"] == **to);
            if report.contains("No effect was made")
                || last.is_some_and(|effect| effect.state == CallState::Failed)
            {
                world.violations.push(format!("{to} was made, but the reply is:\n{report}"));
            }
        }
    }

    async fn deliver(&self, answer: Result<Outcome, NotRun>) -> Reply {
        let outcome = match answer {
            Ok(outcome) => outcome,
            Err(error) => return Reply { text: Err(error.to_string()), preview: None },
        };
        if self.has_receipts && outcome.result.is_ok() && outcome.made_effects() {
            self.engine.set_delivered(&self.context, &outcome.run, true).await.unwrap();
        }
        Reply { text: outcome.reply(), preview: outcome.preview }
    }

    /// A run of the same caller and tools that has nothing to do with the job, and reads a lot.
    async fn other_run(&self, is_fresh: bool, fails: bool) {
        let number = self.world.lock().made.len();
        let source = format!(
            "get(to='large')\nfor to in ['other{number}', 'another{number}']:\n  send(to=to, text='')\nreturn 0"
        );
        let request = serde_json::from_value(json!({"source": source, "fresh": is_fresh})).unwrap();
        self.world.lock().fault = fails.then_some((1, Fault::Fail));
        let reply = self.deliver(self.answer(&self.context, &request).await).await;
        let world = &mut *self.world.lock();
        world.fault = None;
        if let Err(report) = reply.text
            && !report.contains("it broke")
            && reply.preview.is_none()
        {
            world.violations.push(format!("an unrelated run was stopped:\n{report}"));
        }
    }
}

async fn kill_after<T>(mut polls: usize, future: impl Future<Output = T>) -> Option<T> {
    let mut future = pin!(future);
    std::future::poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending if polls == 0 => Poll::Ready(None),
        Poll::Pending => {
            polls -= 1;
            Poll::Pending
        }
    })
    .await
}
