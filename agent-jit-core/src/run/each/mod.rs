//! Loops. Each item goes as far as it can by itself, and a loop over another's results takes them as they come.

mod read_ahead;
mod results;
mod rows;
mod source;

use read_ahead::ReadAhead;
use results::Results;
use rows::RowWatch;
use source::Source;

use super::Machine;
use super::children::{Child, Children};
use super::frames::{FrameId, OverlapRule, Owner};
use super::tasks::{
    Exit, Finished, Inbox, Key, Message, Progress, State, Status, Step, Stop, settled,
};
use crate::error::{Fallible, RunError};
use crate::ir::{Each, Enough, Node, Stage};
use crate::value::Value;

/// Past this many tasks in the run, a loop keeps only enough items going to fill the calls in flight.
const MANY_TASKS: usize = 4096;
/// Roughly what a task and its frame take, for the memory limit.
const TASK_BYTES: usize = 512;

pub(super) struct Loop<'p> {
    node: &'p Node,
    each: &'p Each,
    owner: Owner,
    source: Source,
    items: Children,
    results: Results,
    rows: RowWatch<'p>,
    read_ahead: ReadAhead<'p>,
    /// The frame of the last item that finished, for the next to use.
    spare_frame: Option<FrameId>,
    /// Items that are out of `items` on their way to the next stage, and so are unfinished too.
    between_stages: usize,
}

impl<'p> Machine<'p> {
    pub(super) fn start_loop(
        &mut self,
        node: &'p Node,
        each: &'p Each,
        source: &'p Node,
        frame: FrameId,
    ) -> Progress {
        let mut results = Results::new(&self.meter)?;
        match &each.enough {
            // A count that is no count is left for the consumer to refuse.
            Some(Enough::Count(count)) => {
                results.wanted = self
                    .evaluate(count, frame)?
                    .as_integer()
                    .and_then(|count| usize::try_from(count).ok())
            }
            Some(Enough::Truth(truth)) => results.sought = Some(*truth),
            None => {}
        }
        let source = match self.evaluate(source, frame) {
            Ok(list) => Source::listed(list).map_err(|error| error.at(source.span))?,
            Err(Stop::Pending(task)) => Source::Awaited(task),
            exit => return exit,
        };
        let task = self.spawn(node, frame);
        if let Source::Awaited(child) = source {
            self.adopt(task, Key::new(), child);
        }
        // A read among overlapping effects could see one that the program makes later. The clock would
        // move on at moments that a resumed run cannot reproduce, and the same effect would look new.
        let observes = |body: &Node| body.facts.reads || body.facts.is_volatile;
        let overlap = match each.concurrency {
            _ if each.is_statement || node.children.iter().skip(1).any(observes) => {
                OverlapRule::None
            }
            Some(_) => OverlapRule::Unstated,
            None => OverlapRule::Stated,
        };
        let owner = Owner { task, frame, position: each.position, level: each.level, overlap };
        let mut state = Loop {
            node,
            each,
            owner,
            source,
            items: Children::default(),
            results,
            rows: RowWatch::new(each),
            read_ahead: ReadAhead::new(node.children.get(1).unwrap_or(node), each.level),
            spare_frame: None,
            between_stages: 0,
        };
        let step = match state.advance(self) {
            Some(status) => Step::Wait(State::Loop(Box::new(state)), status),
            None => Step::Done(state.finish(self)),
        };
        self.first_step(task, step)
    }

    pub(super) fn resume_loop(&mut self, mut state: Box<Loop<'p>>, inbox: Inbox) -> Step<'p> {
        let mut next_stages = Vec::new();
        for (key, message) in inbox {
            match message {
                Message::Arrived(item) => state.source.arrive(key, item),
                Message::StatusChanged => state.items.check_status(self, key),
                Message::Finished(list) if key.is_empty() => {
                    let span =
                        state.node.children.first().map_or(state.node.span, |source| source.span);
                    if let Err(exit) = list.and_then(|list| {
                        state.source.complete(list).map_err(|error| Exit::Failed(error.at(span)))
                    }) {
                        state.source = Source::Empty;
                        state.items.cut(self, key, Some(exit));
                    }
                }
                Message::Finished(finished) => {
                    match (state.items.remove(&key).and_then(|child| child.item), finished) {
                        (Some((frame, stage)), Ok(value))
                            if stage + 1 < state.each.stages.len() =>
                        {
                            state.between_stages += 1;
                            next_stages.push((key, frame, stage + 1, value))
                        }
                        (Some((frame, _)), finished) => state.end_item(self, &key, frame, finished),
                        (None, _) => {}
                    }
                }
            }
        }
        // Only now, when every failure is known, may anything start.
        for (key, frame, stage, value) in next_stages {
            state.between_stages -= 1;
            if state.items.is_cut_before(&key) {
                self.frames.close(frame)
            } else {
                state.run_item(self, &key, frame, stage, value)
            }
        }
        match state.advance(self) {
            Some(status) => Step::Wait(State::Loop(state), status),
            None => Step::Done(state.finish(self)),
        }
    }
}

impl<'p> Loop<'p> {
    fn bodies(&self) -> &'p [Node] {
        self.node.children.get(1..).unwrap_or_default()
    }

    /// Starts what items it can. Gives the loop's status, or nothing if it is over.
    fn advance(&mut self, machine: &mut Machine<'p>) -> Option<Status> {
        let bodies_hold = self.bodies().iter().any(|body| body.facts.holds());
        let source_status = self.source.task().map(|task| machine.status(task));
        if source_status == Some(Status::Free) && !bodies_hold {
            self.source.subscribe(machine, self.owner.task);
        }
        if source_status == Some(Status::Doomed) {
            self.items.cut(machine, Key::new(), None);
        }
        let mut is_paused = false;
        while let Some(key) = self.source.next_key().filter(|key| self.may_start(machine, key)) {
            if machine.should_yield() {
                machine.paused.push(self.owner.task);
                is_paused = true;
                break;
            }
            let frame = self.spare_frame.take().unwrap_or_else(|| machine.frames.open(self.owner));
            if let Source::Listed { list, next } = &self.source {
                self.read_ahead.reach(list, *next);
            }
            let item = self.source.take_next();
            self.run_item(machine, &key, frame, 0, item);
        }
        if source_status.is_none() && self.items.is_empty() && !is_paused {
            return None;
        }
        let items_status = match self.items.status(machine, self.node.facts.jumps) {
            // The item that failed may turn out not to be needed.
            Status::Doomed if self.each.enough.is_some() => Status::Free,
            status => status,
        };
        let is_unfinished = source_status.is_some()
            || self.source.next_key().is_some()
            || machine.dispatcher.has_effect_in_flight();
        Some(
            items_status
                .max(source_status.unwrap_or(Status::Free))
                .max(Status::holding_if(is_paused || (bodies_hold && is_unfinished))),
        )
    }

    #[inline]
    fn may_start(&self, machine: &Machine<'p>, key: &Key) -> bool {
        if self.items.is_cut_before(key) || self.results.wanted == Some(0) {
            return false;
        }
        let Some((last_key, _)) = self.items.last() else { return true };
        let (going, cap) = (self.items.len(), machine.dispatcher.cap());
        let is_predictable =
            || self.each.stages.iter().all(|stage| !stage.filters && !stage.flattens);
        let would_be_surplus = self.results.wanted.is_some_and(|wanted| {
            key > last_key
                && self.results.are_all_before(key)
                && self.results.len() + going >= wanted
                && is_predictable()
        });
        !(would_be_surplus
            || self.items.last_holds(machine)
            || self.each.concurrency.is_some_and(|concurrency| going >= concurrency)
            || (going >= cap && (self.each.enough.is_some() || machine.tasks.len() > MANY_TASKS)))
    }

    /// Takes an item through the stages from `first`, until one has to wait.
    #[inline]
    fn run_item(
        &mut self,
        machine: &mut Machine<'p>,
        key: &Key,
        frame: FrameId,
        first: usize,
        mut value: Value,
    ) {
        for (index, (stage, body)) in
            self.each.stages.iter().zip(self.bodies()).enumerate().skip(first)
        {
            let progress = match self.enter_stage(machine, key, (index, stage, body), &value) {
                Ok(()) => {
                    machine.frames.reset(frame, key, value, stage.cells);
                    machine.evaluate(body, frame)
                }
                Err(error) => Err(error.at(body.span).into()),
            };
            value = match settled(progress) {
                Ok(Ok(value)) => value,
                Ok(exit) => return self.end_item(machine, key, frame, exit),
                Err(task) => {
                    return self.items.add(
                        machine,
                        self.owner.task,
                        key.clone(),
                        Child { task, item: Some((frame, index)) },
                    );
                }
            };
        }
        self.end_item(machine, key, frame, Ok(value));
    }

    #[inline]
    fn enter_stage(
        &mut self,
        machine: &mut Machine<'p>,
        key: &Key,
        (index, stage, body): (usize, &Stage, &Node),
        item: &Value,
    ) -> Fallible<()> {
        machine.meter.step(1 + body.facts.size as usize)?;
        if machine.tasks.len() > MANY_TASKS
            && machine.tasks.len() > machine.surroundings.limits.memory_bytes / TASK_BYTES
        {
            return Err(machine.meter.memory_error());
        }
        self.rows.see(index, stage, key, item)
    }

    #[inline]
    fn end_item(
        &mut self,
        machine: &mut Machine<'p>,
        key: &Key,
        frame: FrameId,
        finished: Finished,
    ) {
        self.spare_frame.replace(frame).into_iter().for_each(|older| machine.frames.close(older));
        let is_in_order =
            self.items.is_empty() && self.between_stages == 0 && self.source.is_listed();
        let flattens = self.each.stages.last().is_some_and(|stage| stage.flattens);
        let ending = match finished {
            Err(Exit::Skip) => None,
            Ok(_) if self.each.is_statement => None,
            Ok(value) => match self.results.add(machine, key, value, flattens, is_in_order) {
                Ok(last_needed) => last_needed.map(|key| (key, Exit::Break)),
                Err(error) => Some((key.clone(), Exit::Failed(error.at(self.node.span)))),
            },
            Err(exit) => Some((key.clone(), exit)),
        };
        if let Some((key, exit)) = ending {
            self.items.cut(machine, key, Some(exit));
        }
    }

    fn finish(mut self, machine: &mut Machine<'p>) -> Finished {
        self.spare_frame.into_iter().for_each(|frame| machine.frames.close(frame));
        let (left, span) = (self.source.left(), self.node.span);
        let failed = |error: RunError| Exit::Failed(error.at(span));
        match self.items.take_exit() {
            Some((key, Exit::Failed(error))) if !key.is_empty() => {
                let left =
                    if self.bodies().iter().any(|body| body.facts.effects) { left } else { 0 };
                return Err(Exit::Failed(
                    error.in_item(self.source.index_of(&key)).leaving_items(span, left),
                ));
            }
            Some((_, Exit::Break)) => {}
            Some((_, exit)) => return Err(exit),
            None => self.rows.require_expected_fields().map_err(failed)?,
        }
        if self.each.enough.is_some() && self.bodies().iter().any(|body| body.facts.calls()) {
            machine.counts.skipped += left;
        }
        self.results.finish(&mut machine.meter).map(Value::List).map_err(failed)
    }

    pub(super) fn cancel(self, machine: &mut Machine<'_>) {
        self.source.task().into_iter().for_each(|task| machine.cancel(task));
        self.spare_frame.into_iter().for_each(|frame| machine.frames.close(frame));
        self.items.cancel(machine);
    }
}
