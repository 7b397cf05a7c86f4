//! One call, from its arguments to its checked answer.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use agent_jit_adapter::{
    Behavior, CallContext, CallOrigin, Overlap, ToolError, ToolErrorKind, ToolResult,
};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value as Json;

use super::Run;
use super::effects::StartedEffect;
use super::flights::{Landing, Sharing};
use super::plan::Ticket;
use crate::digest::{Digest, call_digest};
use crate::error::{ErrorKind, RunError};
use crate::journal::{Mark, StoreError};
use crate::limits::MAX_VALUE_DEPTH;
use crate::machine::{Position, Request};
use crate::observer::CallState;
use crate::schemas::{Arrival, CompiledTool};
use crate::source::Span;

/// A call whose arguments have passed their checks.
#[derive(Clone)]
pub(super) struct Prepared<'p> {
    pub(super) tool: &'p CompiledTool,
    pub(super) arguments: Json,
    pub(super) is_effect: bool,
    pub(super) sharing: Sharing,
    pub(super) span: Span,
    /// An effect's item in the innermost loop.
    pub(super) item: Option<usize>,
    pub(super) is_in_try: bool,
    pub(super) is_in_handler: bool,
    /// It is empty for a read that the run's past cannot answer.
    pub(super) digest: Digest,
    /// Only in a resumed run.
    pub(super) position: Option<Position>,
}

impl<'p> Prepared<'p> {
    /// A read that is made again, apart from its place in the program.
    pub(super) fn read(
        tool: &'p CompiledTool,
        arguments: Json,
        digest: Digest,
        sharing: Sharing,
    ) -> Self {
        Self {
            tool,
            arguments,
            is_effect: false,
            sharing,
            span: Span::default(),
            item: None,
            is_in_try: false,
            is_in_handler: false,
            digest,
            position: None,
        }
    }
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
    pub(super) effect: Option<Box<StartedEffect>>,
}

/// How a call ended.
pub(super) struct Answer {
    pub(super) result: Result<Arc<Json>, RunError>,
    pub(super) origin: Origin,
}

/// What the journal and the machine must know of where an answer came from.
pub(super) enum Origin {
    /// Nothing.
    Other,
    /// A read has just given this, of so many bytes, even if it broke its schema.
    Read(Arc<Json>, usize),
    /// An effect was made, now or in an earlier attempt. Something may be wrong with its result.
    Effect { problem: Option<RunError> },
    /// The tool itself has just reported a failure.
    Failure { is_effect: bool },
    /// An effect was not started after all, because another run had just made it.
    Withdrawn,
}

impl From<Result<Arc<Json>, RunError>> for Answer {
    fn from(result: Result<Arc<Json>, RunError>) -> Self {
        Self { result, origin: Origin::Other }
    }
}

/// What a call's future gives.
pub(super) enum Delivery {
    Answered(ToolResult),
    /// An effect was made on purpose in spite of these marks of other runs.
    Overrode(Vec<Mark>, ToolResult),
    /// An effect was not started because of them.
    Guarded(Vec<Mark>),
    /// An effect was not started because its intent could not be stored.
    Unrecorded(StoreError),
}

/// A call's future. A panic in it leaves nobody knowing what the tool did.
pub(super) struct Reply<'p>(BoxFuture<'p, Delivery>, tracing::Span);

impl Future for Reply<'_> {
    type Output = Delivery;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Delivery> {
        let Self(future, span) = &mut *self;
        let _inside = span.enter();
        catch_unwind(AssertUnwindSafe(|| future.poll_unpin(context)))
            .unwrap_or_else(|panic| Poll::Ready(Delivery::Answered(Err(panicked(&*panic)))))
    }
}

fn panicked(panic: &(dyn Any + Send)) -> ToolError {
    let literal = panic.downcast_ref::<&str>().copied();
    let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
    ToolError::interrupted(format!("the tool panicked: {}", message.unwrap_or("no message")))
}

impl<'p> Run<'p> {
    /// Checks the call that the machine is at.
    pub(super) fn prepare(&mut self, request: Request<'p>) -> Result<Prepared<'p>, RunError> {
        let Request { tool, arguments, site, stray_none, .. } = request;
        tool.check_arguments(&arguments).map_err(RunError::data)?;
        let behavior = self.behavior(tool, &arguments)?;
        let is_effect = !behavior.read_only;
        // A read can safely go without a filter that turned out to be `None`. An effect cannot.
        if is_effect && let Some(name) = stray_none {
            return Err(RunError::data(format!(
                "`{name}` is None, and leaving it out could widen this effect; test for None first, or write `{name}=x or None` to leave it out on purpose"
            )));
        }
        let needs_digest = is_effect || self.is_resumed() || tool.contract.volatile;
        Ok(Prepared {
            tool,
            digest: if needs_digest { call_digest(tool.name(), &arguments) } else { Digest::new() },
            arguments,
            is_effect,
            sharing: self.sharing(behavior),
            span: site.span,
            item: if is_effect { self.machine.loops().next().map(|each| each.item) } else { None },
            is_in_try: self.machine.is_in_try(),
            is_in_handler: is_effect && self.machine.is_in_handler(),
            position: self.is_resumed().then(|| self.machine.position()),
        })
    }

    pub(super) fn behavior(
        &self,
        tool: &CompiledTool,
        arguments: &Json,
    ) -> Result<Behavior, RunError> {
        let ask = || self.setting.host.behavior(self.setting.context, tool.name(), arguments);
        let behavior = catch_unwind(AssertUnwindSafe(ask))
            .map_err(|panic| RunError::new(ErrorKind::Tool, panicked(&*panic).message()))?;
        // Looking ahead rests on this tool's calls being reads.
        if tool.contract.behavior.read_only && !behavior.read_only {
            return Err(RunError::conflict("the tool was removed or changed during the run"));
        }
        Ok(behavior)
    }

    pub(super) fn sharing(&self, behavior: Behavior) -> Sharing {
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

    /// Gives the call to the host, unless the run's past answers it or it must not be made.
    pub(super) fn start(&mut self, call: Prepared<'p>) -> Started<'p> {
        let limit = self.setting.limits.calls;
        let started = match self.replay(&call) {
            Ok(Some(answer)) => return Started::Answered(answer),
            Ok(None) if self.counts.calls - self.counts.rehearsal_reads >= limit => {
                Err(RunError::limit("call", limit))
            }
            Ok(None) => self.start_anew(call),
            Err(error) => Err(error),
        };
        started.unwrap_or_else(|error| Started::Answered(Err(error).into()))
    }

    pub(super) fn start_anew(&mut self, call: Prepared<'p>) -> Result<Started<'p>, RunError> {
        let id = self.next_id();
        let Prepared { tool, sharing, is_effect, .. } = call;
        let (effect, future) = if is_effect {
            let (effect, future) = self.start_effect(id, call)?;
            (Some(Box::new(effect)), future)
        } else {
            self.announce(id, &call);
            let host = self.setting.host;
            let context = self.context_for(id, None);
            let arguments = call.arguments;
            let read = async move {
                Delivery::Answered(host.call(&context, tool.name(), arguments).await)
            };
            (None, read.boxed())
        };
        self.counts.calls += 1;
        let call = InProgress { id, tool, sharing, effect };
        let span = tracing::debug_span!("call", tool = tool.name(), id, effect = is_effect);
        let mut reply = Reply(future, span);
        Ok(match reply.poll_unpin(&mut Context::from_waker(&self.waker)) {
            Poll::Ready(delivery) => Started::Answered(self.conclude(call, delivery)),
            Poll::Pending => Started::Pending(call, reply),
        })
    }

    pub(super) fn next_id(&self) -> usize {
        self.counts.calls + self.counts.replayed
    }

    pub(super) fn context_for(
        &self,
        call: usize,
        idempotency_key: Option<Arc<str>>,
    ) -> CallContext {
        let origin = CallOrigin { run: self.id.clone(), call, idempotency_key };
        self.setting.context.clone().with_origin(origin)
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
                Landing::Replied(delivery) => self.conclude(call, delivery),
                Landing::CutOff => {
                    self.note_cut_off(&call);
                    let time = self.setting.limits.call_time;
                    let error = RunError::limit("call time", format_args!("{time:?}"));
                    if let Some(effect) = &call.effect {
                        self.note_if_fatal(effect, &error);
                    }
                    Err(error).into()
                }
            };
            self.note_landing(ticket, answer.result.is_err());
            self.plan.set_answer(ticket, answer);
        }
    }

    pub(super) fn abandon_calls(&mut self) {
        for call in self.flights.abandon_all() {
            self.note_cut_off(&call);
        }
    }

    fn note_cut_off(&mut self, call: &InProgress<'p>) {
        match &call.effect {
            Some(effect) => self.note_effect_cut_off(call.id, call.tool, effect),
            None => self.announce_end(call.id, call.tool, CallState::Unknown, None),
        }
    }

    fn conclude(&mut self, call: InProgress<'p>, delivery: Delivery) -> Answer {
        match (call.effect, delivery) {
            (Some(effect), delivery) => self.conclude_effect(call.id, call.tool, &effect, delivery),
            (None, Delivery::Answered(Ok(json))) => {
                self.announce_end(call.id, call.tool, CallState::Done, None);
                self.conclude_read(call.tool, json).unwrap_or_else(|error| Err(error).into())
            }
            (None, Delivery::Answered(Err(error))) => {
                let state = state_after(&error);
                self.announce_end(call.id, call.tool, state, Some(error.message()));
                self.failure(&error, false)
            }
            (None, _) => Err(RunError::conflict("a read was held back like an effect")).into(),
        }
    }

    fn conclude_read(&mut self, tool: &CompiledTool, json: Arc<Json>) -> Result<Answer, RunError> {
        let arrival = tool.receive(json).ok_or_else(too_deep)?;
        let bytes = arrival.size.footprint();
        self.keep(&arrival)?;
        let origin = if self.machine.has_effects() {
            Origin::Read(arrival.json.clone(), bytes)
        } else {
            Origin::Other
        };
        let checked = tool.check_result(&arrival).map_err(RunError::data);
        Ok(Answer { result: checked.map(|()| arrival.json), origin })
    }

    /// The answer for a tool's error.
    pub(super) fn failure(&self, error: &ToolError, is_effect: bool) -> Answer {
        if let Err(cancelled) = self.machine.heap.meter.check_cancellation() {
            return Err(cancelled).into();
        }
        let (kind, origin) = match error.kind() {
            ToolErrorKind::Denied => (ErrorKind::Denied, Origin::Other),
            ToolErrorKind::Interrupted if is_effect => (ErrorKind::Interrupted, Origin::Other),
            _ => (ErrorKind::Tool, Origin::Failure { is_effect }),
        };
        Answer { result: Err(RunError::new(kind, error.message())), origin }
    }

    /// Counts a tool's result, and holds it against the limits on memory.
    pub(super) fn keep(&mut self, result: &Arrival) -> Result<(), RunError> {
        let bytes = result.size.footprint();
        self.counts.result_bytes = self.counts.result_bytes.saturating_add(result.size.text_bytes);
        let heap = &mut self.machine.heap;
        heap.note_received(bytes);
        heap.keep_result(&result.json, bytes);
        self.machine.check_kept()?;
        self.flights.fit_to_room(self.machine.heap.room_to_keep(), bytes);
        Ok(())
    }

    /// Takes in JSON that is no tool's result.
    pub(super) fn admit(&mut self, json: Arc<Json>) -> Result<Arc<Json>, RunError> {
        let Arrival { json, size, .. } = Arrival::new(json).ok_or_else(too_deep)?;
        self.machine.heap.meter.step(size.nodes)?;
        self.machine.heap.note_recalled(size.footprint());
        self.machine.heap.keep_result(&json, size.footprint());
        self.machine.check_kept()?;
        Ok(json)
    }
}

pub(super) fn state_after(error: &ToolError) -> CallState {
    match error.kind() {
        ToolErrorKind::Interrupted => CallState::Unknown,
        ToolErrorKind::Failed | ToolErrorKind::Denied => CallState::Failed,
    }
}

pub(super) fn too_deep() -> RunError {
    RunError::data(format!(
        "the tool answered, but its result is past the value nesting limit ({MAX_VALUE_DEPTH})"
    ))
}
