//! Running a program against a host.
//!
//! The [`Machine`] runs the program from top to bottom, and alone decides its values and effects.
//! This module makes the calls that it asks for. While one is waiting, the machine looks ahead, and
//! the calls that it finds are started early; the run later takes their answers from the [`Plan`].

mod allowance;
mod calls;
mod flights;
mod looking;
mod plan;
mod replay;

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use agent_jit_adapter::{CallContext, Clock, Executor};
use calls::{Answer, Prepared, Started};
use flights::Flights;
use futures::FutureExt;
use futures::future::BoxFuture;
use looking::Looking;
use plan::{Key, Plan, Ticket};
use replay::NewEffects;
use serde_json::Value as Json;

use crate::compile::Unit;
use crate::error::RunError;
use crate::journal::Ledger;
use crate::limits::Limits;
use crate::machine::{Cut, Event, Machine, Request};
use crate::observer::Observer;
use crate::outcome::{Counts, Effect, Printed};
use crate::value::{Draft, Meter};

/// Steps between yields to the executor: about a millisecond.
const STEPS_PER_SLICE: u64 = 100_000;

/// What a run is given.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'p> {
    pub(crate) host: &'p dyn Executor,
    pub(crate) context: &'p CallContext,
    pub(crate) limits: &'p Limits,
    pub(crate) clock: &'p Arc<dyn Clock>,
    pub(crate) observer: Option<&'p dyn Observer>,
}

/// What a run did.
pub(crate) struct Trace {
    pub(crate) result: Result<Arc<Json>, RunError>,
    pub(crate) printed: Printed,
    /// After a resumed run that succeeded, the finished effects that it left unmatched.
    pub(crate) not_reached: Vec<String>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) counts: Counts,
}

pub(crate) async fn run<'p>(unit: &'p Unit, setting: Setting<'p>, ledger: Ledger<'p>) -> Trace {
    let mut cancelled = pin!(setting.context.cancellation().cancelled());
    let mut run = Run::new(unit, setting, ledger);
    let result = std::future::poll_fn(|context| match run.poll(context) {
        Poll::Pending if cancelled.as_mut().poll(context).is_ready() => run.poll(context),
        progress => progress,
    })
    .await;
    run.machine.end_look();
    run.counts.steps = run.machine.heap.meter.steps();
    run.counts.look_ahead_steps = run.looking.allowance.spent();
    run.counts.skipped = run.machine.skipped;
    let not_reached = if result.is_ok() { run.ledger.effects_not_reached() } else { Vec::new() };
    run.ledger.close(result.is_ok());
    let heap = &mut run.machine.heap;
    let printed = Printed { text: std::mem::take(&mut heap.output), dropped: heap.output_dropped };
    drop(run.machine);
    let result = result.map(Draft::finish);
    Trace { result, printed, not_reached, effects: run.effects, counts: run.counts }
}

struct Run<'p> {
    setting: Setting<'p>,
    machine: Machine<'p>,
    state: State<'p>,
    flights: Flights<'p>,
    plan: Plan<'p>,
    looking: Looking,
    ledger: Ledger<'p>,
    new_effects: NewEffects,
    effects: Vec<Effect>,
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
    Waiting(Ticket),
    Sleeping(BoxFuture<'static, ()>),
    /// It is over, but effects in flight are awaited.
    Ending(Result<Draft, RunError>),
}

impl<'p> Run<'p> {
    fn new(unit: &'p Unit, setting: Setting<'p>, ledger: Ledger<'p>) -> Self {
        let cancellation = setting.context.cancellation().clone();
        let meter = Meter::new(setting.limits, setting.clock.clone(), cancellation);
        Self {
            setting,
            machine: Machine::new(unit, setting.limits, meter),
            state: State::Running,
            flights: Flights::new(setting.limits),
            plan: Plan::default(),
            looking: Looking::default(),
            ledger,
            new_effects: NewEffects::default(),
            effects: Vec::new(),
            fatal: None,
            counts: Counts::default(),
            steps_left: 0,
            waker: Waker::noop().clone(),
        }
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<Draft, RunError>> {
        self.waker.clone_from(context.waker());
        self.steps_left = STEPS_PER_SLICE;
        if let Err(error) = self.machine.heap.meter.checkpoint() {
            return Poll::Ready(self.abandon(error));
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
                State::Ending(result) if self.flights.is_empty() => return Poll::Ready(result),
                ending @ State::Ending(_) => {
                    self.state = ending;
                    false
                }
            };
            if self.steps_left == 0 {
                // Long work must not keep the reads that were found from starting.
                if !matches!(self.state, State::Starting(_)) {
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
            Event::EarlierResult(run) => self.give_earlier_result(&run),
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
        let Prepared { sharing, is_in_try, .. } = call;
        match self.start(call) {
            Started::Answered(answer) => self.deliver(answer),
            pending => {
                let ticket = self.plan.issue(sharing, is_in_try);
                self.follow(ticket, pending);
                self.state = State::Waiting(ticket);
            }
        }
        true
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
        match answer.result {
            Ok(json) => self.machine.answer(json),
            Err(error) => self.machine.fail_call(error),
        }
    }

    fn read_clock(&mut self) {
        let time = self.ledger.time(|| self.setting.clock.unix_time());
        self.machine.set_time(Some(time));
    }

    fn sleep(&mut self, time: Duration) {
        self.pass_barrier();
        let meter = &self.machine.heap.meter;
        if time >= meter.time_left() {
            return self.machine.fail_call(meter.time_error());
        }
        self.state = State::Sleeping(self.setting.clock.sleep(time));
    }

    fn give_earlier_result(&mut self, run: &str) {
        match self.ledger.earlier_value(run).and_then(|json| self.admit(json)) {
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
