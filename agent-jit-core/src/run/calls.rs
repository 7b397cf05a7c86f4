//! One call, from its arguments to its checked answer.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use agent_jit_adapter::{Behavior, Overlap, ToolError, ToolErrorKind, ToolResult};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value as Json;

use super::Run;
use super::flights::{Landing, Sharing};
use super::plan::Ticket;
use crate::error::{ErrorKind, RunError};
use crate::limits::MAX_VALUE_DEPTH;
use crate::machine::{Position, Request};
use crate::observer::CallState;
use crate::outcome::Effect;
use crate::schemas::{Arrival, CompiledTool};
use crate::source::Span;

/// A call whose arguments have passed their checks.
pub(super) struct Prepared<'p> {
    pub(super) tool: &'p CompiledTool,
    pub(super) arguments: Json,
    pub(super) is_effect: bool,
    pub(super) sharing: Sharing,
    pub(super) span: Span,
    /// An effect's item in the innermost loop.
    item: Option<usize>,
    pub(super) is_in_try: bool,
    /// Only in a resumed run.
    pub(super) position: Option<Position>,
}

pub(super) enum Started<'p> {
    Answered(Answer),
    Pending(InProgress<'p>, Reply<'p>),
}

/// A call that the host has been given.
pub(super) struct InProgress<'p> {
    pub(super) id: usize,
    pub(super) tool: &'p CompiledTool,
    pub(super) sharing: Sharing,
    pub(super) effect: Option<EffectPlace>,
}

#[derive(Clone, Copy)]
pub(super) struct EffectPlace {
    /// Among the run's effects.
    index: usize,
    /// In the journal.
    intent: usize,
}

/// How a call ended.
pub(super) struct Answer {
    pub(super) result: Result<Arc<Json>, RunError>,
    /// What a read gave, even if that broke its schema. Nothing if it came from the journal.
    pub(super) new_read: Option<Arc<Json>>,
    /// The tool itself has just reported a failure. It tells whether the call was an effect.
    pub(super) new_failure: Option<bool>,
}

impl From<Result<Arc<Json>, RunError>> for Answer {
    fn from(result: Result<Arc<Json>, RunError>) -> Self {
        Self { result, new_read: None, new_failure: None }
    }
}

/// A host's future, in which a panic is a failed call.
pub(super) struct Reply<'p>(BoxFuture<'p, ToolResult>, tracing::Span);

impl Future for Reply<'_> {
    type Output = ToolResult;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<ToolResult> {
        let Self(future, span) = &mut *self;
        let _inside = span.enter();
        catch_unwind(AssertUnwindSafe(|| future.poll_unpin(context)))
            .unwrap_or_else(|panic| Poll::Ready(Err(panicked(&*panic))))
    }
}

fn panicked(panic: &(dyn Any + Send)) -> ToolError {
    let literal = panic.downcast_ref::<&str>().copied();
    let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
    ToolError::failed(format!("the tool panicked: {}", message.unwrap_or("no message")))
}

impl<'p> Run<'p> {
    /// Checks the call that the machine is at.
    pub(super) fn prepare(&mut self, request: Request<'p>) -> Result<Prepared<'p>, RunError> {
        let behavior = self.check(&request)?;
        let is_effect = !behavior.read_only;
        Ok(Prepared {
            tool: request.tool,
            arguments: request.arguments,
            is_effect,
            sharing: self.sharing(behavior),
            span: request.site.span,
            item: if is_effect { self.machine.loops().next().map(|each| each.item) } else { None },
            is_in_try: self.machine.is_in_try(),
            position: self.ledger.is_resuming().then(|| self.machine.position()),
        })
    }

    fn check(&self, request: &Request<'p>) -> Result<Behavior, RunError> {
        let Request { tool, arguments, .. } = request;
        tool.check_arguments(arguments).map_err(RunError::data)?;
        let ask = || self.setting.host.behavior(self.setting.context, tool.name(), arguments);
        let behavior = catch_unwind(AssertUnwindSafe(ask))
            .map_err(|panic| RunError::new(ErrorKind::Tool, panicked(&*panic).message()))?;
        if behavior.read_only {
            return Ok(behavior);
        }
        // Looking ahead rests on this tool's calls being reads.
        if tool.contract.behavior.read_only {
            return Err(RunError::new(
                ErrorKind::Conflict,
                "the tool was removed or changed during the run",
            ));
        }
        // A read can safely go without a filter that turned out to be `None`. An effect cannot.
        match &request.stray_none {
            Some(name) => Err(RunError::data(format!(
                "`{name}` is None, and leaving it out could widen this effect; test for None first, or write `{name}=x or None` to leave it out on purpose"
            ))),
            None => Ok(behavior),
        }
    }

    fn sharing(&self, behavior: Behavior) -> Sharing {
        if behavior.overlap == Overlap::No {
            return Sharing::Alone;
        }
        if behavior.read_only {
            return Sharing::Reads;
        }
        match self.machine.loops().next() {
            Some(active)
                if active.each.may_overlap
                    && (behavior.overlap == Overlap::Yes || active.each.concurrency.is_some())
                    && !self.machine.is_in_try_statement() =>
            {
                Sharing::OtherItems { iterator: active.iterator, item: active.item }
            }
            _ => Sharing::Alone,
        }
    }

    /// Gives the call to the host, unless the journal answers it or it must not be made.
    pub(super) fn start(&mut self, call: Prepared<'p>) -> Started<'p> {
        let id = self.counts.calls + self.counts.replayed;
        let intent = match self.replay(id, &call) {
            Ok(Some(answer)) => return Started::Answered(answer),
            Ok(None) => self.admit_call(&call),
            Err(error) => Err(error),
        };
        let intent = match intent {
            Ok(intent) => intent,
            Err(error) => return Started::Answered(Err(error).into()),
        };
        self.counts.calls += 1;
        let index = self.announce(id, &call);
        let effect = index.zip(intent).map(|(index, intent)| EffectPlace { index, intent });
        let Prepared { tool, arguments, sharing, is_effect, .. } = call;
        let call = InProgress { id, tool, sharing, effect };

        let make = || self.setting.host.call(self.setting.context, tool.name(), arguments);
        let future = catch_unwind(AssertUnwindSafe(make))
            .unwrap_or_else(|panic| std::future::ready(Err(panicked(&*panic))).boxed());
        let span = tracing::debug_span!("call", tool = tool.name(), id, effect = is_effect);
        let mut reply = Reply(future, span);
        match reply.poll_unpin(&mut Context::from_waker(&self.waker)) {
            Poll::Ready(result) => Started::Answered(self.conclude(&call, result)),
            Poll::Pending => Started::Pending(call, reply),
        }
    }

    /// Holds the call against the limits. An effect is journalled, and its place there is given.
    fn admit_call(&mut self, call: &Prepared<'p>) -> Result<Option<usize>, RunError> {
        let limits = self.setting.limits;
        if self.counts.calls >= limits.calls {
            return Err(RunError::limit("call", limits.calls));
        }
        if !call.is_effect {
            return Ok(None);
        }
        if self.counts.effects >= limits.effects {
            return Err(RunError::limit("effect", limits.effects));
        }
        self.machine.heap.meter.checkpoint()?;
        let intent = self.ledger.intend(call.tool.name(), &call.arguments)?;
        self.counts.effects += 1;
        if let Some(position) = &call.position {
            self.new_effects.note(position);
        }
        Ok(Some(intent))
    }

    /// Tells the observer, and lists an effect as unknown until it ends. Gives the effect's index.
    pub(super) fn announce(&mut self, id: usize, call: &Prepared<'p>) -> Option<usize> {
        let tool = call.tool.name();
        if let Some(observer) = self.setting.observer {
            observer.call_started(id, tool, &call.arguments, call.is_effect);
        }
        if !call.is_effect {
            return None;
        }
        self.effects.push(Effect::new(tool, call.arguments.clone(), call.span, call.item));
        Some(self.effects.len() - 1)
    }

    pub(super) fn announce_end(&mut self, id: usize, effect: Option<usize>, state: CallState) {
        if let Some(effect) = effect.and_then(|index| self.effects.get_mut(index)) {
            effect.state = state;
        }
        if let Some(observer) = self.setting.observer {
            observer.call_ended(id, state);
        }
    }

    /// Keeps the call's answer under this ticket, now or when it comes.
    pub(super) fn follow(&mut self, ticket: Ticket, started: Started<'p>) {
        match started {
            Started::Answered(answer) => self.plan.set_answer(ticket, answer),
            Started::Pending(call, reply) => {
                let is_read = call.effect.is_none();
                let flight = self.flights.add(ticket, call, reply, self.setting.clock.elapsed());
                self.plan.set_flight(ticket, flight, is_read);
            }
        }
    }

    /// Takes in each call that has ended since the last time.
    pub(super) fn land_calls(&mut self, context: &mut Context<'_>) {
        while let Some((ticket, call, landing)) = self.flights.poll_landing(context) {
            let answer = match landing {
                Landing::Replied(reply) => self.conclude(&call, reply),
                Landing::CutOff => {
                    self.announce_end(call.id, None, CallState::Unknown);
                    let time = self.setting.limits.call_time;
                    let error = RunError::limit("call time", format_args!("{time:?}"));
                    self.note_if_fatal(&call, &error);
                    Err(error).into()
                }
            };
            self.note_landing(ticket, answer.result.is_err());
            self.plan.set_answer(ticket, answer);
        }
    }

    pub(super) fn abandon_calls(&mut self) {
        for id in self.flights.abandon_all() {
            self.announce_end(id, None, CallState::Unknown);
        }
    }

    fn conclude(&mut self, call: &InProgress<'p>, reply: ToolResult) -> Answer {
        let reply = reply.map(|json| call.tool.receive(json));
        let state = match &reply {
            Ok(_) => CallState::Done,
            Err(error) if error.kind() == ToolErrorKind::Interrupted => CallState::Unknown,
            Err(_) => CallState::Failed,
        };
        let kept = reply.as_ref().map(|result| result.as_ref().map(|arrival| &arrival.json));
        let mut new_read = None;
        let mut recorded = Ok(());
        match call.effect {
            Some(effect) => recorded = self.ledger.settle(effect.intent, kept),
            None if self.machine.has_effects() => new_read = kept.ok().flatten().cloned(),
            None => {}
        }
        self.announce_end(call.id, call.effect.map(|effect| effect.index), state);
        let result = recorded.and_then(|()| match reply {
            Ok(result) => self.accept(call.tool, result),
            Err(error) => Err(self.tool_error(&error, call.effect.is_some())),
        });
        let mut new_failure = None;
        if let Err(error) = &result {
            self.note_if_fatal(call, error);
            new_failure = (error.kind() == ErrorKind::Tool).then_some(call.effect.is_some());
        }
        Answer { result, new_read, new_failure }
    }

    fn tool_error(&self, error: &ToolError, is_effect: bool) -> RunError {
        if let Err(cancelled) = self.machine.heap.meter.check_cancellation() {
            return cancelled;
        }
        let kind = match error.kind() {
            ToolErrorKind::Denied => ErrorKind::Denied,
            ToolErrorKind::Interrupted if is_effect => ErrorKind::Interrupted,
            _ => ErrorKind::Tool,
        };
        RunError::new(kind, error.message())
    }

    #[cold]
    fn note_if_fatal(&mut self, call: &InProgress<'p>, error: &RunError) {
        if self.fatal.is_none()
            && !error.is_catchable()
            && let Some(effect) = call.effect.and_then(|effect| self.effects.get(effect.index))
        {
            self.fatal =
                Some(error.clone().in_call(&effect.tool, effect.arguments.clone()).at(effect.span));
        }
    }

    pub(super) fn accept(
        &mut self,
        tool: &CompiledTool,
        result: Option<Arrival>,
    ) -> Result<Arc<Json>, RunError> {
        let result = result.ok_or_else(too_deep)?;
        self.counts.result_bytes = self.counts.result_bytes.saturating_add(result.size.text_bytes);
        self.machine.heap.note_received(result.size.footprint());
        tool.check_result(&result).map_err(RunError::data)?;
        Ok(result.json)
    }

    /// Takes in JSON that is no tool's result.
    pub(super) fn admit(&mut self, json: Arc<Json>) -> Result<Arc<Json>, RunError> {
        let Arrival { json, size, .. } = Arrival::new(json).ok_or_else(too_deep)?;
        self.machine.heap.meter.step(size.nodes)?;
        self.machine.heap.note_recalled(size.footprint());
        Ok(json)
    }
}

fn too_deep() -> RunError {
    RunError::data(format!(
        "the tool answered, but its result is past the value nesting limit ({MAX_VALUE_DEPTH})"
    ))
}
