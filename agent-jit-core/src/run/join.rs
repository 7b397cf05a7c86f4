//! Forms that need all of their children: operations, calls, blocks and `return`.

use smallvec::SmallVec;

use super::Machine;
use super::children::{Child, Children};
use super::frames::FrameId;
use super::tasks::{
    Exit, Inbox, Key, Message, Progress, State, Status, Step, Stop, TaskId, settled,
};
use crate::builtins::Args;
use crate::ir::{Form, Node};
use crate::value::Value;

pub(super) type Operands = SmallVec<[Value; 4]>;

pub(super) struct Join {
    /// One for each child started; null until it finishes.
    values: Operands,
    pub(super) children: Children,
}

impl Join {
    /// The task of the node's last child, if that has started and is unfinished.
    pub(super) fn last_child(&self, node: &Node) -> Option<TaskId> {
        self.children
            .last()
            .filter(|(key, _)| **key == key_of(node.children.len() - 1))
            .map(|(_, child)| child.task)
    }
}

fn key_of(index: usize) -> Key {
    Key::from_slice(&[index as u32])
}

impl<'p> Machine<'p> {
    pub(super) fn join(&mut self, node: &'p Node, frame: FrameId) -> Progress {
        let mut values = Operands::new();
        for child in &node.children {
            if self.pauses_in(node) {
                return self.suspend_join(node, frame, values, None);
            }
            match self.evaluate(child, frame) {
                Ok(value) => values.push(value),
                Err(stop) => return self.continue_join(node, frame, values, stop),
            }
        }
        self.combine(node, frame, values)
    }

    /// A long run of statements yields between them, as a loop does between items.
    fn pauses_in(&self, node: &Node) -> bool {
        self.should_yield() && matches!(node.form, Form::Block)
    }

    /// Goes on after the child that follows `values` gave no value.
    #[cold]
    pub(super) fn continue_join(
        &mut self,
        node: &'p Node,
        frame: FrameId,
        values: impl IntoIterator<Item = Value>,
        stop: Stop,
    ) -> Progress {
        match stop {
            Stop::Pending(child) => {
                self.suspend_join(node, frame, values.into_iter().collect(), Some(child))
            }
            exit => Err(exit),
        }
    }

    fn suspend_join(
        &mut self,
        node: &'p Node,
        frame: FrameId,
        values: Operands,
        child: Option<TaskId>,
    ) -> Progress {
        let (id, mut join) =
            (self.spawn(node, frame), Box::new(Join { values, children: Children::default() }));
        if let Some(task) = child {
            self.record_child(id, &mut join, Err(Stop::Pending(task)));
        }
        let step = self.advance_join(id, node, frame, join, Inbox::new());
        self.first_step(id, step)
    }

    fn record_child(&mut self, id: TaskId, join: &mut Join, progress: Progress) {
        let key = key_of(join.values.len());
        let mut value = Value::Null;
        match settled(progress) {
            Ok(Ok(known)) => value = known,
            Ok(Err(exit)) => join.children.cut(self, key, Some(exit)),
            Err(task) => join.children.add(self, id, key, Child { task, item: None }),
        }
        join.values.push(value);
    }

    pub(super) fn advance_join(
        &mut self,
        id: TaskId,
        node: &'p Node,
        frame: FrameId,
        mut join: Box<Join>,
        inbox: Inbox,
    ) -> Step<'p> {
        for (key, message) in inbox {
            match message {
                Message::Finished(_) if join.children.remove(&key).is_none() => {}
                Message::Finished(Ok(value)) => key
                    .first()
                    .and_then(|index| join.values.get_mut(*index as usize))
                    .into_iter()
                    .for_each(|slot| *slot = value.clone()),
                Message::Finished(Err(exit)) => join.children.cut(self, key, Some(exit)),
                Message::StatusChanged | Message::Arrived(_) => {
                    join.children.check_status(self, key)
                }
            }
        }
        while let Some(next) = node.children.get(join.values.len())
            && !join.children.is_cut_before(&key_of(join.values.len()))
            && !join.children.last_holds(self)
        {
            if self.pauses_in(node) {
                self.paused.push(id);
                return Step::Wait(State::Join(join), Status::Holds);
            }
            let progress = self.evaluate(next, frame);
            self.record_child(id, &mut join, progress);
        }
        if join.children.is_empty() {
            let progress = join.children.take_exit().map_or_else(
                || self.combine(node, frame, join.values),
                |(_, exit)| Err(exit.into()),
            );
            return self.tail(id, progress);
        }
        let holds_itself = match &node.form {
            Form::Call(site) => !site.tool.contract.behavior.read_only,
            form => matches!(form, Form::Return),
        };
        let status =
            join.children.status(self, node.facts.jumps).max(Status::holding_if(holds_itself));
        Step::Wait(State::Join(join), status)
    }

    /// What the node does once it has its children's values.
    fn combine(&mut self, node: &'p Node, frame: FrameId, mut values: Operands) -> Progress {
        let result = match &node.form {
            Form::Apply(op) => op.apply(&mut self.meter, &values),
            Form::Grow(slot, op) => {
                self.frames.fill(frame, *slot, Value::Null);
                op.grow(&mut self.meter, &mut values)
            }
            Form::Call(site) => return self.call(node, site, frame, values),
            Form::Return => {
                return Err(Exit::Return(Box::new(values.pop().unwrap_or_default())).into());
            }
            Form::Recall => Args(&values)
                .text(0)
                .and_then(|run| self.ledger.earlier_value(run))
                .and_then(|json| self.admit(json)),
            _ => Ok(values.pop().unwrap_or_default()),
        };
        result.map_err(|error| error.at(node.span).into())
    }
}
