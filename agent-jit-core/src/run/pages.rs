//! `paginate`: one call after another, each made from the page before.

use foldhash::HashSet;

use super::Machine;
use super::frames::{FrameId, OverlapRule, Owner};
use super::tasks::{Exit, Finished, Key, Progress, State, Status, Step, TaskId, settled};
use crate::error::{Fallible, RunError, bail};
use crate::ir::{Form, Node, Pages, Slot};
use crate::value::{ListBuilder, Value};

pub(super) struct Paging {
    frame: FrameId,
    pages: ListBuilder,
    cursors: HashSet<Value>,
    awaits_cursor: bool,
    child: Option<TaskId>,
}

impl Paging {
    pub(super) fn cancel(self, machine: &mut Machine<'_>) {
        self.child.into_iter().for_each(|child| machine.cancel(child));
        machine.frames.close(self.frame);
    }
}

impl<'p> Machine<'p> {
    pub(super) fn start_paging(&mut self, node: &'p Node, pages: &Pages, frame: FrameId) -> Progress {
        let list = ListBuilder::new(&self.meter)?;
        let id = self.spawn(node, frame);
        let own_frame = self.frames.open(Owner {
            task: id,
            frame,
            position: pages.position,
            level: pages.level,
            overlap: OverlapRule::None,
        });
        let paging = Paging {
            frame: own_frame,
            pages: list,
            cursors: HashSet::default(),
            awaits_cursor: false,
            child: None,
        };
        let step = self.advance_paging(id, node, frame, paging, None);
        self.first_step(id, step)
    }

    pub(super) fn advance_paging(
        &mut self,
        id: TaskId,
        node: &'p Node,
        frame: FrameId,
        mut paging: Paging,
        mut result: Option<Finished>,
    ) -> Step<'p> {
        let (Form::Pages(pages), [first, cursor, next]) = (&node.form, node.children.as_slice()) else {
            return Step::Done(Ok(Value::Null));
        };
        let finished = loop {
            match result.take().map(|result| {
                result.and_then(|value| {
                    self.turn_page(&mut paging, pages, value)
                        .map_err(|error| Exit::Failed(error.at(node.span)))
                })
            }) {
                Some(Ok(true)) => paging.child = None,
                Some(Ok(false)) => break Ok(()),
                Some(Err(exit)) => break Err(exit),
                None => {}
            }
            if let Some(child) = paging.child {
                let status = self.adopt(id, Key::new(), child).max(Status::holding_if(node.facts.holds()));
                return Step::Wait(State::Paging(Box::new(paging)), status);
            }
            if self.should_yield() {
                self.paused.push(id);
                return Step::Wait(State::Paging(Box::new(paging)), Status::Holds);
            }
            let progress = match (paging.awaits_cursor, paging.pages.as_slice()) {
                (true, _) => self.evaluate(cursor, paging.frame),
                (false, []) => self.evaluate(first, frame),
                (false, _) => self.evaluate(next, paging.frame),
            };
            (result, paging.child) =
                settled(progress).map_or_else(|child| (None, Some(child)), |finished| (Some(finished), None));
        };
        self.frames.close(paging.frame);
        Step::Done(
            finished
                .and_then(|()| paging.pages.finish(&mut self.meter).map(Value::List).map_err(Exit::Failed)),
        )
    }

    /// Takes in a page or a cursor, and tells whether to go on.
    fn turn_page(&mut self, paging: &mut Paging, pages: &Pages, value: Value) -> Fallible<bool> {
        paging.awaits_cursor = !paging.awaits_cursor;
        let count = paging.pages.as_slice().len();
        if paging.awaits_cursor {
            self.frames.reset(paging.frame, &[count as u32 + 2], value.clone(), pages.cells);
            return paging.pages.push(value).map(|()| true);
        }
        if value.is_null() {
            return Ok(false);
        }
        self.meter.walk(&value)?;
        if !paging.cursors.insert(value.clone()) {
            bail!("paginate: page {count} gave a cursor that was already used, so it would never end");
        }
        if count >= pages.max_pages {
            return Err(RunError::data(format!(
                "paginate: there are more than {count} pages; raise max_pages, or stop with while="
            )));
        }
        self.frames.fill(paging.frame, Slot { level: pages.level, index: 1 }, value);
        Ok(true)
    }
}
