//! Running a program against a host.
//!
//! The [`Machine`] runs the program from top to bottom, and alone decides its values and effects.
//! This module makes the calls that it asks for. While one is waiting, the machine looks ahead, and
//! the calls that it finds are started early; the run later takes their answers from the [`Plan`].
//!
//! Before a new effect the run may have to pass a [gate](Gate), where it rehearses what is to come: to stop
//! before it repeats an effect or acts on outdated data, and to ask for approval.

mod allowance;
mod asking;
mod calls;
mod effects;
mod ending;
mod flights;
mod gate;
mod guarding;
mod looking;
mod plan;
mod predictions;
mod rehearsal;
mod replay;
mod resuming;
mod stale;
mod watch;

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use agent_jit_adapter::{CallContext, Clock, Executor};
use calls::{Answer, Origin, Prepared, Started};
use effects::Effects;
use flights::Flights;
use futures::FutureExt;
use futures::future::BoxFuture;
use gate::Gate;
use looking::Looking;
use plan::{Key, Plan, Ticket};
use replay::NewEffects;
use watch::CallLog;

use crate::approval::Approver;
use crate::compile::Unit;
use crate::decisions::Start;
use crate::error::RunError;
use crate::journal::{Author, History, Past, Writer};
use crate::limits::Limits;
use crate::machine::{Cut, Event, Machine, Request};
use crate::observer::Observer;
use crate::outcome::{Counts, Outcome};
use crate::source::Source;
use crate::value::{Draft, Meter, Pool};
use crate::wording::clip;

/// Steps between yields to the executor: about a millisecond.
const STEPS_PER_SLICE: u64 = 100_000;

/// What a run is given.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'p> {
    pub(crate) host: &'p dyn Executor,
    pub(crate) context: &'p CallContext,
    pub(crate) limits: &'p Limits,
    pub(crate) clock: &'p Arc<dyn Clock>,
    pub(crate) pool: &'p Pool,
    pub(crate) observer: Option<&'p dyn Observer>,
    pub(crate) approver: Option<&'p dyn Approver>,
    pub(crate) start: Start<'p>,
    /// The host will say when the reply has reached the caller.
    pub(crate) has_receipts: bool,
    pub(crate) source: &'p Source,
    pub(crate) unit: &'p Unit,
    /// In a resumed run with an unknown effect, the program that was cut off, if it is another.
    pub(crate) earlier_unit: Option<&'p Unit>,
}

/// Runs one attempt. `history` is that of the attempts before.
pub(crate) async fn run<'p>(
    setting: Setting<'p>,
    writer: Writer<'p>,
    history: Option<Box<History>>,
) -> Outcome {
    let mut run = Run::new(setting, writer, history);
    let result = {
        let mut cancelled = pin!(setting.context.cancellation().cancelled().fuse());
        let mut work = pin!(run.drive());
        std::future::poll_fn(|context| match work.as_mut().poll(context) {
            Poll::Pending if cancelled.as_mut().poll(context).is_ready() => {
                work.as_mut().poll(context)
            }
            progress => progress,
        })
        .await
    };
    let (mut outcome, mut writer) = run.into_outcome(result);
    ending::record(setting, &mut writer, &mut outcome).await;
    outcome
}

struct Run<'p> {
    setting: Setting<'p>,
    machine: Machine<'p>,
    state: State<'p>,
    flights: Flights<'p>,
    plan: Plan<'p>,
    looking: Looking,
    writer: Writer<'p>,
    /// The run's id, for the contexts of its calls.
    id: Arc<str>,
    past: Past,
    /// How many more bytes of reads the journal takes.
    room_for_reads: usize,
    new_effects: NewEffects,
    effects: Effects,
    gate: Gate<'p>,
    call_log: Option<CallLog>,
    /// An effect's error that no handler may see. Among overlapping effects an earlier item's failure
    /// can hide it, and that one may be caught; the run must stop all the same.
    fatal: Option<RunError>,
    counts: Counts,
    /// Until the next yield to the executor.
    steps_left: u64,
    waker: Waker,
}

/// What the program is doing.
enum State<'p> {
    Running,
    /// Its call must wait for those in flight.
    Starting(Box<Prepared<'p>>),
    /// It must wait for those in flight, and then for this work.
    Blocked(Blocker<'p>),
    Waiting(Ticket),
    Sleeping(BoxFuture<'static, ()>),
    /// It is over, but effects in flight are awaited.
    Ending(Result<Draft, RunError>),
}

/// Work that is done with no call in flight.
enum Blocker<'p> {
    /// The gate before this effect.
    Effect(Box<Prepared<'p>>),
    /// The gate before a sleep of this length.
    Sleep(Duration),
    /// Fetching the value of the run with this id.
    EarlierResult(String),
}

enum Progress<'p> {
    Blocked(Blocker<'p>),
    Ended(Result<Draft, RunError>),
}

impl<'p> Run<'p> {
    fn new(setting: Setting<'p>, writer: Writer<'p>, history: Option<Box<History>>) -> Self {
        let cancellation = setting.context.cancellation().clone();
        let meter = Meter::new(setting.limits, setting.clock.clone(), cancellation);
        let mut run = Self {
            setting,
            machine: Machine::new(setting.unit, setting.limits, meter, setting.pool),
            state: State::Running,
            flights: Flights::new(setting.limits),
            plan: Plan::default(),
            looking: Looking::default(),
            id: writer.author.run.into(),
            call_log: writer.author.store.keeps_history().then(CallLog::default),
            writer,
            past: Past::default(),
            room_for_reads: setting.limits.kept_bytes / 8,
            new_effects: NewEffects::default(),
            effects: Effects::default(),
            gate: Gate::default(),
            fatal: None,
            counts: Counts::default(),
            steps_left: 0,
            waker: Waker::noop().clone(),
        };
        if let Some(history) = history {
            run.effects.note_earlier(&history);
            run.past = Past::new(*history);
            run.take_approval();
        }
        run
    }

    fn is_resumed(&self) -> bool {
        self.setting.start.resumed().is_some()
    }

    async fn drive(&mut self) -> Result<Draft, RunError> {
        loop {
            match std::future::poll_fn(|context| self.poll(context)).await {
                Progress::Ended(result) => return result,
                // In a box, because it is large and most runs never need it.
                Progress::Blocked(blocker) => Box::pin(self.unblock(blocker)).await,
            }
        }
    }

    async fn unblock(&mut self, blocker: Blocker<'p>) {
        match blocker {
            Blocker::Effect(call) => match self.pass_gate(Some(&call)).await {
                Ok(()) => self.start_now(*call),
                Err(error) => self.end(Err(error)),
            },
            Blocker::Sleep(time) => match self.pass_gate(None).await {
                Ok(()) => self.start_sleep(time),
                Err(error) => self.end(Err(error)),
            },
            Blocker::EarlierResult(run) => self.give_earlier_result(&run).await,
        }
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Progress<'p>> {
        self.waker.clone_from(context.waker());
        self.steps_left = STEPS_PER_SLICE;
        if let Err(error) = self.machine.heap.meter.checkpoint() {
            return Poll::Ready(Progress::Ended(self.abandon(error)));
        }
        loop {
            self.land_calls(context);
            let has_moved = match std::mem::replace(&mut self.state, State::Running) {
                State::Running => self.advance(),
                State::Starting(call) => self.start_own(*call),
                State::Waiting(ticket) => self.wait(ticket),
                State::Sleeping(mut timer) => {
                    let is_over = timer.poll_unpin(context).is_ready();
                    if is_over {
                        self.machine.answer(Arc::default());
                    } else {
                        self.state = State::Sleeping(timer);
                    }
                    is_over
                }
                State::Blocked(blocker) if self.flights.is_empty() => {
                    return Poll::Ready(Progress::Blocked(blocker));
                }
                State::Ending(result) if self.flights.is_empty() => {
                    return Poll::Ready(Progress::Ended(result));
                }
                waiting @ (State::Blocked(_) | State::Ending(_)) => {
                    self.state = waiting;
                    false
                }
            };
            if self.steps_left == 0 {
                // Long work must not keep the reads that were found from starting.
                if !matches!(self.state, State::Starting(_) | State::Blocked(_)) {
                    self.start_queued();
                }
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            if !has_moved && !self.flights.take_news() {
                self.flights.watch_deadlines(
                    context,
                    self.setting,
                    self.machine.heap.meter.time_left(),
                );
                return Poll::Pending;
            }
        }
    }

    /// Runs the machine to its next event, within what is left of this slice.
    fn next_event(&mut self) -> (Event<'p>, u64) {
        let before = self.machine.heap.meter.steps();
        let event = self.machine.run(before.saturating_add(self.steps_left));
        let taken = self.machine.heap.meter.steps().saturating_sub(before);
        self.steps_left = self.steps_left.saturating_sub(taken);
        (event, taken)
    }

    fn advance(&mut self) -> bool {
        let (event, steps) = self.next_event();
        self.looking.allowance.earn_from_run(steps);
        if let Some(cut) = self.machine.take_cut() {
            self.forget_look();
            if cut == Cut::Scope {
                self.plan.drop_first_scope(&mut self.flights);
            }
        }
        match event {
            Event::Pause | Event::LookEnded => {}
            Event::Call(request) => self.call(request),
            Event::Clock => self.read_clock(),
            Event::Sleep(time) => self.sleep(time),
            Event::EarlierResult(run) => self.state = State::Blocked(Blocker::EarlierResult(run)),
            Event::Finished(value) => self.end(self.fatal.clone().map_or(Ok(value), Err)),
            Event::Failed(error) => {
                self.end(Err(error.with_items_begun(self.plan.effects_ahead())))
            }
        }
        true
    }

    /// The program has come to a call.
    fn call(&mut self, request: Request<'p>) {
        if !self.plan.is_empty() {
            let key = Key::of(&request);
            if let Some(ticket) = self.plan.claim(&key, request.stray_none.is_some()) {
                if self.plan.is_effect(ticket) {
                    self.machine.set_time(None);
                }
                self.state = State::Waiting(ticket);
                return;
            }
            if !self.plan.unqueue_first(&key) {
                self.forget_look();
            }
        } else {
            self.looking.forget();
        }
        match self.prepare(request) {
            Ok(call) => {
                if call.is_effect {
                    self.pass_barrier();
                }
                self.start_own(call);
            }
            Err(error) => self.machine.fail_call(error),
        }
    }

    /// What was read, and what the clock read, does not hold after an effect or a sleep.
    fn pass_barrier(&mut self) {
        self.forget_look();
        self.plan.drop_all(&mut self.flights);
        self.machine.set_time(None);
    }

    fn start_own(&mut self, call: Prepared<'p>) -> bool {
        let may_start =
            if call.is_effect { self.flights.is_empty() } else { self.flights.has_room_for(&call) };
        if !may_start {
            self.state = State::Starting(Box::new(call));
            return false;
        }
        // Nobody is asked about an effect that cannot start anyway.
        let is_refused = self.fatal.is_some() || self.counts.effects >= self.setting.limits.effects;
        if call.is_effect && !is_refused && !self.is_cleared(&call) {
            self.state = State::Blocked(Blocker::Effect(Box::new(call)));
        } else {
            self.start_now(call);
        }
        true
    }

    fn start_now(&mut self, call: Prepared<'p>) {
        let Prepared { sharing, is_in_try, .. } = call;
        match self.start(call) {
            Started::Answered(answer) => self.deliver(answer),
            pending => {
                let ticket = self.plan.issue(sharing, is_in_try);
                self.follow(ticket, pending);
                self.state = State::Waiting(ticket);
            }
        }
    }

    fn wait(&mut self, ticket: Ticket) -> bool {
        if let Some(answer) = self.plan.take_answer(ticket) {
            self.stop_looking();
            self.deliver(answer);
            return true;
        }
        self.state = State::Waiting(ticket);
        let has_looked = self.look_ahead(ticket);
        // What a look-ahead is still to find may come before what is queued.
        has_looked || self.start_queued()
    }

    /// Gives the program the answer to the call that it is at.
    fn deliver(&mut self, answer: Answer) {
        self.note_for_resume(&answer);
        match answer.origin {
            // The machine comes to the call again, and this time the gate stops it.
            Origin::Withdrawn => return,
            Origin::Effect { problem } => self.machine.note_effect_result(problem),
            _ => {}
        }
        match answer.result {
            Ok(json) => self.machine.answer(json),
            Err(error) => self.machine.fail_call(error),
        }
    }

    fn sleep(&mut self, time: Duration) {
        self.pass_barrier();
        if self.replay_sleep() {
            self.machine.answer(Arc::default());
        } else if self.should_ask_before_sleep() {
            self.state = State::Blocked(Blocker::Sleep(time));
        } else {
            self.start_sleep(time);
        }
    }

    fn start_sleep(&mut self, time: Duration) {
        let meter = &self.machine.heap.meter;
        if time >= meter.time_left() {
            return self.machine.fail_call(meter.time_error());
        }
        self.note_sleep();
        self.state = State::Sleeping(self.setting.clock.sleep(time));
    }

    async fn give_earlier_result(&mut self, run: &str) {
        let Author { store, caller, .. } = self.writer.author;
        let value = store.value(caller, run).await.map_err(|error| {
            RunError::data(format!("result: run {:?} has no value: {error}", clip(run, 60)))
        });
        match value.and_then(|json| self.admit(json)) {
            Ok(json) => self.machine.answer(json),
            Err(error) => self.machine.fail_call(error),
        }
    }

    fn end(&mut self, result: Result<Draft, RunError>) {
        self.pass_barrier();
        self.state = State::Ending(result);
    }

    /// Ends the run at once. Nobody will learn what became of the calls in flight.
    fn abandon(&mut self, error: RunError) -> Result<Draft, RunError> {
        self.abandon_calls();
        match std::mem::replace(&mut self.state, State::Running) {
            State::Ending(Err(first)) => Err(first),
            _ => Err(error),
        }
    }
}
