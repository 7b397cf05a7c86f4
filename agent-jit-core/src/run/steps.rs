//! `paginate` and `reduce`: one step after another, each made from the result before.

use foldhash::HashSet;

use super::Machine;
use super::frames::{FrameId, OverlapRule, Owner};
use super::tasks::{Exit, Finished, Key, Progress, State, Status, Step, TaskId, settled};
use crate::error::{Fallible, bail};
use crate::ir::{Form, Node, Slot, Steps};
use crate::value::{ListBuilder, Value};

pub(super) struct Stepping {
    frame: FrameId,
    /// Every result, if they are pages. The last is always the frame's item.
    pages: ListBuilder,
    count: usize,
    cursors: HashSet<Value>,
    awaits_cursor: bool,
    child: Option<TaskId>,
}

impl Stepping {
    pub(super) fn cancel(self, machine: &mut Machine<'_>) {
        self.child.into_iter().for_each(|child| machine.cancel(child));
        machine.frames.close(self.frame);
    }
}

impl<'p> Machine<'p> {
    pub(super) fn start_stepping(
        &mut self,
        node: &'p Node,
        steps: &Steps,
        frame: FrameId,
    ) -> Progress {
        let list = ListBuilder::new(&self.meter)?;
        let id = self.spawn(node, frame);
        let own_frame = self.frames.open(Owner {
            task: id,
            frame,
            position: steps.position,
            level: steps.level,
            overlap: OverlapRule::None,
        });
        let stepping = Stepping {
            frame: own_frame,
            pages: list,
            count: 0,
            cursors: HashSet::default(),
            awaits_cursor: false,
            child: None,
        };
        let step = self.advance_stepping(id, node, frame, stepping, None);
        self.first_step(id, step)
    }

    pub(super) fn advance_stepping(
        &mut self,
        id: TaskId,
        node: &'p Node,
        frame: FrameId,
        mut stepping: Stepping,
        mut result: Option<Finished>,
    ) -> Step<'p> {
        let (Form::Steps(steps), [first, cursor, next]) = (&node.form, node.children.as_slice())
        else {
            return Step::Done(Ok(Value::Null));
        };
        let finished = loop {
            match result.take().map(|result| {
                result.and_then(|value| {
                    self.take_in(&mut stepping, steps, value, node.facts.size)
                        .map_err(|error| Exit::Failed(error.at(node.span)))
                })
            }) {
                Some(Ok(true)) => stepping.child = None,
                Some(Ok(false)) => break Ok(()),
                Some(Err(exit)) => break Err(exit),
                None => {}
            }
            if let Some(child) = stepping.child {
                let status =
                    self.adopt(id, Key::new(), child).max(Status::holding_if(node.facts.holds()));
                return Step::Wait(State::Stepping(Box::new(stepping)), status);
            }
            if self.should_yield() {
                self.paused.push(id);
                return Step::Wait(State::Stepping(Box::new(stepping)), Status::Holds);
            }
            let progress = match (stepping.awaits_cursor, stepping.count) {
                (true, _) => self.evaluate(cursor, stepping.frame),
                (false, 0) => self.evaluate(first, frame),
                (false, _) => self.evaluate(next, stepping.frame),
            };
            (result, stepping.child) = settled(progress)
                .map_or_else(|child| (None, Some(child)), |finished| (Some(finished), None));
        };
        let last = self.frames.value(stepping.frame, Slot::item(steps.level)).cloned();
        self.frames.close(stepping.frame);
        let result = || match steps.max_pages {
            Some(_) => {
                stepping.pages.finish(&mut self.meter).map(Value::List).map_err(Exit::Failed)
            }
            None => Ok(last.unwrap_or_default()),
        };
        Step::Done(finished.and_then(|()| result()))
    }

    /// Takes in a result or a cursor, and tells whether to go on.
    fn take_in(
        &mut self,
        stepping: &mut Stepping,
        steps: &Steps,
        value: Value,
        cost: u32,
    ) -> Fallible<bool> {
        stepping.awaits_cursor = !stepping.awaits_cursor;
        if stepping.awaits_cursor {
            self.meter.step(cost as usize)?;
            stepping.count += 1;
            // As in any loop, the key is one more than the index of the item or page that comes next.
            let key = stepping.count + usize::from(steps.max_pages.is_some());
            self.frames.reset(stepping.frame, &[key as u32], value.clone(), steps.cells);
            self.frames.fill(
                stepping.frame,
                Steps::count_slot(steps.level),
                Value::count(stepping.count),
            );
            if steps.max_pages.is_some() {
                stepping.pages.push(value)?;
            }
            return Ok(true);
        }
        if value.is_null() {
            return Ok(false);
        }
        if let (Some(max_pages), count) = (steps.max_pages, stepping.count) {
            self.meter.walk(&value)?;
            if !stepping.cursors.insert(value.clone()) {
                bail!(
                    "paginate: page {count} gave a cursor that was already used, so it would never end"
                );
            }
            if count >= max_pages {
                bail!(
                    "paginate: there are more than {count} pages; raise max_pages, or stop with while="
                );
            }
        }
        self.frames.fill(stepping.frame, Steps::cursor_slot(steps.level), value);
        Ok(true)
    }
}
