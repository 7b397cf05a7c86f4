//! Running a checked program.
//!
//! There is one evaluator, and it walks the tree in program order. A node that cannot finish at once
//! becomes a *task*, and the walk goes on past it unless the task *holds*: it may still make an effect
//! or jump. So at most one effect is ever waiting, and all other live work comes before it. The effect
//! may start when that work is done, which is when nothing else is ready, queued or in flight.

mod arguments;
mod calls;
mod children;
mod dispatch;
mod each;
mod evaluate;
mod frames;
mod join;
mod replay;
mod steps;
mod tasks;

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use agent_jit_adapter::{CallContext, Clock, Executor};
#[cfg(test)]
pub(crate) use {arguments::Arguments, evaluate::attempted};

use dispatch::Dispatcher;
use foldhash::{HashMap, HashSet};
use frames::{FrameId, Frames};
use serde_json::Value as Json;
use slotmap::SlotMap;
use tasks::{Exit, Finished, Task, TaskId, settled};

use crate::check::Checked;
use crate::error::{Fallible, RunError};
use crate::ir::Node;
use crate::journal::Ledger;
use crate::meter::Meter;
use crate::outcome::{Counts, Effect};
use crate::value::Text;
use crate::{Limits, Observer};

/// Steps between yields to the executor: about a millisecond.
const STEPS_PER_SLICE: u64 = 100_000;

/// What a run is given.
pub(crate) struct Surroundings<'p> {
    pub(crate) host: &'p dyn Executor,
    pub(crate) context: &'p CallContext,
    pub(crate) limits: &'p Limits,
    pub(crate) clock: &'p Arc<dyn Clock>,
    pub(crate) observer: Option<&'p dyn Observer>,
}

/// What a run did.
pub(crate) struct Trace {
    pub(crate) result: Fallible<Arc<Json>>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) counts: Counts,
}

pub(crate) async fn run<'p>(
    program: &'p Checked,
    surroundings: Surroundings<'p>,
    ledger: Ledger<'p>,
) -> Trace {
    let mut cancelled = pin!(surroundings.context.cancellation().cancelled());
    let mut machine = Machine::new(program, surroundings, ledger);
    let finished = std::future::poll_fn(|context| match machine.poll(context) {
        Poll::Pending if cancelled.as_mut().poll(context).is_ready() => machine.poll(context),
        progress => progress,
    });
    let result = match finished.await {
        Err(Exit::Return(_)) if let Some(fatal) = machine.fatal.take() => Err(fatal),
        Err(Exit::Return(value)) => {
            drop(machine.frames);
            value.into_shared_json(&mut machine.meter)
        }
        Err(Exit::Failed(error)) => Err(error),
        Ok(_) | Err(Exit::Skip | Exit::Break) => Ok(Arc::default()),
    };
    machine.counts.steps = machine.meter.steps();
    machine.ledger.close(result.is_ok());
    Trace { result, effects: machine.effects, counts: machine.counts }
}

struct Machine<'p> {
    surroundings: Surroundings<'p>,
    meter: Meter,
    frames: Frames,
    tasks: SlotMap<TaskId, Task<'p>>,
    /// Tasks with messages to act on.
    ready: VecDeque<TaskId>,
    /// Tasks that stopped so that the run could yield.
    paused: Vec<TaskId>,
    /// Tasks to wake when another next moves or is cancelled.
    watchers: HashMap<TaskId, Vec<TaskId>>,
    /// The calls whose failure a `try` would catch, by their order. Found when first needed.
    caught_calls: Option<HashSet<u32>>,
    root: &'p Node,
    slice_end: u64,
    waker: Waker,
    dispatcher: Dispatcher<'p>,
    ledger: Ledger<'p>,
    /// What `now()` gives until the next effect.
    time: Option<Text>,
    effects: Vec<Effect>,
    /// An effect's error that `try` may not catch. Among overlapping effects an earlier item's failure can
    /// hide it, and that one may be caught; the run must stop all the same.
    fatal: Option<RunError>,
    counts: Counts,
    unstarted: Option<(&'p Node, FrameId)>,
    finished: Option<Finished>,
}

impl<'p> Machine<'p> {
    fn new(program: &'p Checked, surroundings: Surroundings<'p>, ledger: Ledger<'p>) -> Self {
        let (frames, root_frame) = Frames::new(program.cells);
        Self {
            meter: Meter::new(
                surroundings.limits,
                surroundings.clock.clone(),
                surroundings.context.cancellation().clone(),
            ),
            dispatcher: Dispatcher::new(&program.tools, surroundings.limits),
            surroundings,
            frames,
            tasks: SlotMap::with_key(),
            ready: VecDeque::new(),
            paused: Vec::new(),
            watchers: HashMap::default(),
            caught_calls: None,
            root: &program.root,
            slice_end: 0,
            waker: Waker::noop().clone(),
            ledger,
            time: None,
            effects: Vec::new(),
            fatal: None,
            counts: Counts::default(),
            unstarted: Some((&program.root, root_frame)),
            finished: None,
        }
    }

    fn should_yield(&self) -> bool {
        self.meter.steps() >= self.slice_end
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Finished> {
        self.waker.clone_from(context.waker());
        self.slice_end = self.meter.steps().saturating_add(STEPS_PER_SLICE);
        if let Err(error) = self.meter.checkpoint() {
            return Poll::Ready(self.abandon(error));
        }
        if let Some((root, frame)) = self.unstarted.take() {
            self.finished = settled(self.evaluate(root, frame)).ok();
        } else {
            std::mem::take(&mut self.paused).into_iter().for_each(|task| self.wake(task));
        }
        loop {
            self.land_calls(context);
            while let Some(task) = self.ready.pop_front() {
                self.resume(task);
            }
            if self.start_next_call() || self.dispatcher.take_news() {
                // Paused work has used up the slice already, and must not keep reads from starting.
                if self.meter.steps() >= self.slice_end.saturating_add(STEPS_PER_SLICE) {
                    break context.waker().wake_by_ref();
                }
            } else if let Some(finished) = self.finished.take_if(|_| self.dispatcher.is_idle()) {
                return Poll::Ready(finished);
            } else if !self.paused.is_empty() {
                break context.waker().wake_by_ref();
            } else {
                break;
            }
        }
        self.watch_deadlines(context);
        Poll::Pending
    }

    /// Ends the run at once. Nobody will learn what became of the calls in flight.
    fn abandon(&mut self, error: RunError) -> Finished {
        self.abandon_calls();
        match self.finished.take() {
            Some(failed @ Err(Exit::Failed(_))) => failed,
            _ => Err(Exit::Failed(error)),
        }
    }
}
