//! One call, from its operands to its checked result.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use agent_jit_adapter::{Behavior, Overlap, ToolError, ToolErrorKind, ToolResult};
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value as Json;

use super::Machine;
use super::arguments::Arguments;
use super::dispatch::Company;
use super::frames::{FrameId, OverlapRule};
use super::join::Operands;
use super::tasks::{Exit, Progress, State, Status, Step, TaskId};
use crate::MAX_VALUE_DEPTH;
use crate::error::{ErrorKind, Fallible, RunError};
use crate::ir::{CallSite, Node};
use crate::journal::Replay;
use crate::observer::CallState;
use crate::outcome::Effect;
use crate::schemas::Arrival;
use crate::syntax::Span;
use crate::value::{Object, Value};

const STEPS_PER_CALL: usize = 50;

/// A call whose arguments have passed their checks.
pub(super) struct Request<'p> {
    pub(super) site: &'p CallSite,
    pub(super) company: Company,
    pub(super) span: Span,
    pub(super) frame: FrameId,
    pub(super) arguments: Json,
    operands: Operands,
    pub(super) is_effect: bool,
}

/// A call that the host has been given.
pub(super) struct Started<'p> {
    pub(super) id: usize,
    pub(super) site: &'p CallSite,
    pub(super) company: Company,
    /// An effect's index among the run's, and its place in the journal.
    pub(super) effect: Option<(usize, usize)>,
    span: Span,
    /// The tool took the arguments, so an error's are made again from these.
    operands: Operands,
    /// A read's arguments, if the journal may want it.
    journalled: Option<Json>,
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
    let message = panic
        .downcast_ref::<&str>()
        .copied()
        .or(panic.downcast_ref::<String>().map(String::as_str));
    ToolError::failed(format!("the tool panicked: {}", message.unwrap_or("no message")))
}

impl<'p> Machine<'p> {
    pub(super) fn call(
        &mut self,
        node: &'p Node,
        site: &'p CallSite,
        frame: FrameId,
        operands: Operands,
    ) -> Progress {
        let request =
            self.prepare(site, node.span, frame, operands).map_err(|error| error.at(node.span))?;
        // With nothing else going on no call can have a better claim, and most need no task at all.
        if self.dispatcher.is_idle() && self.ready.is_empty() && self.paused.is_empty() {
            return match self.start(request) {
                Ok(result) => Ok(result?),
                Err((call, reply)) => {
                    let id = self.spawn(node, frame);
                    let step = self.take_off(id, call, reply);
                    self.first_step(id, step)
                }
            };
        }
        let (id, status) = (self.spawn(node, frame), Status::holding_if(request.is_effect));
        if request.is_effect {
            self.dispatcher.queue_effect(id, request);
        } else {
            self.dispatcher.queue_read(
                id,
                self.frames.program_order(frame, site.position),
                request,
            );
        }
        self.first_step(id, Step::Wait(State::Bare, status))
    }

    fn prepare(
        &mut self,
        site: &'p CallSite,
        span: Span,
        frame: FrameId,
        operands: Operands,
    ) -> Fallible<Request<'p>> {
        self.meter.step(STEPS_PER_CALL)?;
        let (arguments, name) =
            (Arguments::new(&mut self.meter, site, &operands)?, site.tool.name());
        let (host, context) = (self.surroundings.host, self.surroundings.context);
        let checked =
            site.tool.check_arguments(&arguments.json).map_err(RunError::data).and_then(|()| {
                let behavior = catch_unwind(AssertUnwindSafe(|| {
                    host.behavior(context, name, &arguments.json)
                }));
                match behavior
                    .map_err(|panic| RunError::new(ErrorKind::Tool, panicked(&*panic).message()))?
                {
                    behavior if behavior.read_only => Ok(behavior),
                    // The whole schedule rests on this tool's calls being reads.
                    _ if site.tool.contract.behavior.read_only => Err(RunError::new(
                        ErrorKind::Conflict,
                        "the tool was removed or changed during the run",
                    )),
                    behavior => arguments.check_for_effect().map(|()| behavior),
                }
            });
        match checked {
            Ok(behavior) => Ok(Request {
                site,
                company: self.company(behavior, frame),
                span,
                frame,
                arguments: arguments.json,
                operands,
                is_effect: !behavior.read_only,
            }),
            Err(error) => Err(error.in_call(name, arguments.json)),
        }
    }

    fn company(&self, behavior: Behavior, frame: FrameId) -> Company {
        let place =
            || self.frames.get(frame).and_then(|frame| Some((frame.owner?, *frame.key.first()?)));
        match behavior.overlap {
            Overlap::No => Company::Nothing,
            _ if behavior.read_only => Company::Reads,
            overlap => match place() {
                Some((owner, item))
                    if owner.overlap == OverlapRule::Unstated
                        || (owner.overlap == OverlapRule::Stated && overlap == Overlap::Yes) =>
                {
                    Company::OtherItems { each: owner.task, item }
                }
                _ => Company::Nothing,
            },
        }
    }

    /// Whether a call started.
    pub(super) fn start_next_call(&mut self) -> bool {
        let Some((task, request)) =
            self.dispatcher.next(|task| self.tasks.contains_key(task), self.paused.is_empty())
        else {
            return false;
        };
        let step = match self.start(request) {
            Ok(result) => Step::Done(result.map_err(Exit::Failed)),
            Err((call, reply)) => self.take_off(task, call, reply),
        };
        self.step(task, step);
        true
    }

    /// The call's result if it has one at once, and otherwise what will give it.
    #[expect(
        clippy::result_large_err,
        reason = "the error side is the call in flight, which is moved straight on"
    )]
    fn start(&mut self, request: Request<'p>) -> Result<Fallible<Value>, (Started<'p>, Reply<'p>)> {
        let (name, id) = (request.site.tool.name(), self.counts.calls + self.counts.replayed);
        if let Some(fatal) = &self.fatal {
            return Ok(Err(fatal.clone()));
        }
        let journal_place = match self.consult_journal(&request) {
            Ok(Consulted::Replay(result)) => return Ok(self.replay(id, request, result)),
            Ok(Consulted::Call(place)) => place,
            Err(error) => return Ok(Err(error.in_call(name, request.arguments).at(request.span))),
        };
        self.counts.calls += 1;
        let effect = self.announce(id, &request).zip(journal_place);
        let Request { site, company, span, arguments, operands, is_effect, .. } = request;
        let journalled =
            (!is_effect && self.ledger.wants_read(site.position)).then(|| arguments.clone());
        let call = Started { id, site, company, effect, span, operands, journalled };

        let (host, context) = (self.surroundings.host, self.surroundings.context);
        let future = catch_unwind(AssertUnwindSafe(|| host.call(context, name, arguments)));
        let future =
            future.unwrap_or_else(|panic| std::future::ready(Err(panicked(&*panic))).boxed());
        let mut reply =
            Reply(future, tracing::debug_span!("call", tool = name, id, effect = is_effect));
        match reply.poll_unpin(&mut Context::from_waker(&self.waker)) {
            Poll::Ready(result) => Ok(self.end(call, result)),
            Poll::Pending => Err((call, reply)),
        }
    }

    fn consult_journal(&mut self, request: &Request<'p>) -> Fallible<Consulted> {
        let Request { site, frame, arguments, is_effect, .. } = request;
        self.meter.check_cancellation()?;
        if self.ledger.is_resuming()
            && let Some(replay) = self.earlier_answer(request)?
        {
            return Ok(Consulted::Replay(replay));
        }
        let limits = self.surroundings.limits;
        if self.counts.calls >= limits.calls {
            return Err(RunError::limit("call", limits.calls));
        }
        if !is_effect {
            return Ok(Consulted::Call(None));
        }
        if self.counts.effects >= limits.effects {
            return Err(RunError::limit("effect", limits.effects));
        }
        self.meter.checkpoint()?;
        let place = self.ledger.intend(site.tool.name(), arguments)?;
        self.counts.effects += 1;
        self.frames.note_new_effect(*frame, site.position);
        Ok(Consulted::Call(Some(place)))
    }

    /// Tells the observer, and lists an effect as unknown until it ends. Gives the effect's index.
    pub(super) fn announce(&mut self, id: usize, request: &Request<'p>) -> Option<usize> {
        let tool = request.site.tool.name();
        if let Some(observer) = self.surroundings.observer {
            observer.call_started(id, tool, &request.arguments, request.is_effect);
        }
        request.is_effect.then(|| {
            let item = self
                .frames
                .get(request.frame)
                .and_then(|frame| frame.key.first())
                .map(|key| *key as usize - 1);
            self.effects.push(Effect::new(tool, request.arguments.clone(), request.span, item));
            self.effects.len() - 1
        })
    }

    pub(super) fn conclude(&mut self, id: usize, effect: Option<usize>, state: CallState) {
        if let Some(effect) = effect.and_then(|index| self.effects.get_mut(index)) {
            effect.state = state;
            self.time = None;
        }
        if let Some(observer) = self.surroundings.observer {
            observer.call_ended(id, state);
        }
    }

    fn take_off(&mut self, task: TaskId, call: Started<'p>, reply: Reply<'p>) -> Step<'p> {
        let holds = call.effect.is_some() && call.company == Company::Nothing;
        let flight = self.dispatcher.take_off(task, call, reply, self.surroundings.clock.elapsed());
        Step::Wait(State::Flying(flight), Status::holding_if(holds))
    }

    pub(super) fn land_calls(&mut self, context: &mut Context<'_>) {
        while let Some((flight, reply)) = self.dispatcher.poll_landing(context) {
            let result = match reply {
                Some(reply) => self.end(flight.call, reply),
                None => {
                    let limit = RunError::limit(
                        "call time",
                        format_args!("{:?}", self.surroundings.limits.call_time),
                    );
                    self.conclude(
                        flight.call.id,
                        flight.call.effect.map(|(index, _)| index),
                        CallState::Unknown,
                    );
                    Err(if flight.timed_out { self.blame(&flight.call, limit) } else { limit })
                }
            };
            self.step(flight.task, Step::Done(result.map_err(Exit::Failed)));
        }
    }

    pub(super) fn abandon_calls(&mut self) {
        for flight in self.dispatcher.abandon_all() {
            self.conclude(flight.call.id, None, CallState::Unknown);
        }
    }

    /// Keeps one timer going, for the run's deadline or the first call's. All calls have the same
    /// time, so one that starts later never needs an earlier timer.
    pub(super) fn watch_deadlines(&mut self, context: &mut Context<'_>) {
        if self.dispatcher.is_idle()
            || self
                .dispatcher
                .timer
                .as_mut()
                .is_some_and(|timer| timer.poll_unpin(context).is_pending())
        {
            return;
        }
        let has_fired = self.dispatcher.timer.is_some();
        let clock = self.surroundings.clock;
        let wait = self
            .dispatcher
            .expire(clock.elapsed(), self.surroundings.limits.call_time)
            .min(self.meter.time_left());
        let mut timer = clock.sleep(wait);
        let is_due = timer.poll_unpin(context).is_ready();
        self.dispatcher.timer = (!is_due).then_some(timer);
        if has_fired || is_due {
            context.waker().wake_by_ref();
        }
    }

    fn end(&mut self, mut call: Started<'p>, reply: ToolResult) -> Fallible<Value> {
        let reply = reply.map(|json| call.site.tool.receive(json));
        let state = match &reply {
            Ok(_) => CallState::Done,
            Err(error) if error.kind() == ToolErrorKind::Interrupted => CallState::Unknown,
            Err(_) => CallState::Failed,
        };
        let kept = reply.as_ref().map(|result| result.as_ref().map(|arrival| &arrival.json));
        let recorded = call.effect.map_or(Ok(()), |(_, place)| self.ledger.settle(place, kept));
        if let (Some(arguments), Ok(Some(result))) = (call.journalled.take(), kept) {
            self.ledger.note_read(call.site.tool.name(), arguments, result.clone());
        }
        self.conclude(call.id, call.effect.map(|(index, _)| index), state);
        let value = recorded.and_then(|()| match reply {
            Ok(result) => self.accept(call.site, result),
            Err(error) => {
                self.meter.check_cancellation()?;
                let kind = match error.kind() {
                    ToolErrorKind::Denied => ErrorKind::Denied,
                    ToolErrorKind::Interrupted if call.effect.is_some() => ErrorKind::Interrupted,
                    _ => ErrorKind::Tool,
                };
                Err(RunError::new(kind, error.message()))
            }
        });
        value.map_err(|error| {
            let error = self.blame(&call, error);
            self.note_if_caught(call.site, &error, call.effect.is_some());
            error
        })
    }

    #[cold]
    fn blame(&mut self, call: &Started<'p>, error: RunError) -> RunError {
        let arguments = Arguments::new(&mut self.meter, call.site, &call.operands)
            .map(|arguments| arguments.json);
        let error =
            error.in_call(call.site.tool.name(), arguments.unwrap_or_default()).at(call.span);
        if call.effect.is_some() && !error.is_catchable() {
            self.fatal.get_or_insert_with(|| error.clone());
        }
        error
    }

    pub(super) fn accept(&mut self, site: &CallSite, result: Option<Arrival>) -> Fallible<Value> {
        let result = result.ok_or_else(too_deep)?;
        self.counts.result_bytes = self.counts.result_bytes.saturating_add(result.size.text_bytes);
        self.meter.received_bytes =
            self.meter.received_bytes.saturating_add(result.size.footprint());
        site.tool.check_result(&result).map_err(RunError::data)?;
        // A result that the tool or the journal still holds would not be freed.
        let kept = site.kept_fields.as_ref().filter(|_| Arc::strong_count(&result.json) == 1);
        let excerpt = kept.and_then(|keys| Object::excerpt(&self.meter, &result.json, keys));
        Ok(excerpt.map_or_else(|| Value::from_json(result.json), Value::Object))
    }

    /// Takes in JSON that is no tool's result.
    pub(super) fn admit(&mut self, json: Arc<Json>) -> Fallible<Value> {
        let Arrival { json, size, .. } = Arrival::new(json).ok_or_else(too_deep)?;
        self.meter.scan(size.text_bytes)?;
        self.meter.received_bytes = self.meter.received_bytes.max(size.footprint());
        Ok(Value::from_json(json))
    }
}

enum Consulted {
    /// With an effect's place in the journal.
    Call(Option<usize>),
    Replay(Replay),
}

fn too_deep() -> RunError {
    RunError::data(format!(
        "the tool answered, but its result is past the value nesting limit ({MAX_VALUE_DEPTH})"
    ))
}
