//! The walk over the tree.

use std::sync::Arc;
use std::sync::LazyLock;

use super::Machine;
use super::frames::FrameId;
use super::tasks::{Exit, Finished, Progress, Stop, TaskId, settled};
use crate::builtins::timestamp_text;
use crate::error::{Fallible, RunError};
use crate::ir::{ATTEMPT_FIELDS, Form, Node, Slot};
use crate::meter::Meter;
use crate::ops::Op;
use crate::value::{Keys, Object, Value};

/// Writing an error's message is work too.
const STEPS_PER_ERROR: usize = 100;

impl<'p> Machine<'p> {
    /// Runs `node` as far as it can go now.
    #[inline]
    pub(super) fn evaluate(&mut self, node: &'p Node, frame: FrameId) -> Progress {
        match &node.form {
            Form::Const(value) => Ok(value.clone()),
            Form::Var(slot) => self
                .frames
                .value(frame, *slot)
                .cloned()
                .ok_or_else(|| self.await_variable(node, frame, *slot)),
            Form::Apply(op) => self.evaluate_operation(op, node, frame),
            _ => self.evaluate_control(node, frame),
        }
    }

    /// One and two operands are most of all work, so they skip the general join until one must wait.
    fn evaluate_operation(&mut self, op: &Op, node: &'p Node, frame: FrameId) -> Progress {
        let result = match node.children.as_slice() {
            [Node { form: Form::Var(slot), .. }]
                if let Some(value) = self.frames.value(frame, *slot) =>
            {
                op.apply(&mut self.meter, std::slice::from_ref(value))
            }
            [first, second] => {
                let first = match self.evaluate(first, frame) {
                    Ok(first) => first,
                    Err(stop) => return self.continue_join(node, frame, [], stop),
                };
                match self.evaluate(second, frame) {
                    Ok(second) => op.apply(&mut self.meter, &[first, second]),
                    Err(stop) => return self.continue_join(node, frame, [first], stop),
                }
            }
            _ => return self.join(node, frame),
        };
        result.map_err(|error| error.at(node.span).into())
    }

    fn evaluate_control(&mut self, node: &'p Node, frame: FrameId) -> Progress {
        match (&node.form, node.children.first()) {
            (Form::Memo(slot), _) if let Some(known) = self.frames.value(frame, *slot) => {
                Ok(known.clone())
            }
            (Form::Memo(_), _) if let Some(waiting) = self.await_memo(node, frame) => Err(waiting),
            (
                Form::If | Form::And | Form::Or | Form::Try | Form::Set(_) | Form::Memo(_),
                Some(head),
            ) => self.evaluate_head(node, head, frame),
            (Form::Each(each), Some(source)) => self.start_loop(node, each, source, frame),
            (Form::Steps(steps), _) => self.start_stepping(node, steps, frame),
            (Form::Skip | Form::Continue, _) => Err(Exit::Skip.into()),
            (Form::Break, _) => Err(Exit::Break.into()),
            (Form::Now, _) => Ok(self.now()),
            _ => self.join(node, frame),
        }
    }

    #[inline]
    fn evaluate_head(&mut self, node: &'p Node, head: &'p Node, frame: FrameId) -> Progress {
        match settled(self.evaluate(head, frame)) {
            Ok(head) => self.after_head(node, frame, head),
            Err(child) => {
                let id = self.spawn(node, frame);
                match &node.form {
                    Form::Set(slot) => self.promise(frame, *slot, child),
                    Form::Memo(slot) => self.promise(frame, *slot, id),
                    _ => {}
                }
                let step = self.head(id, node, child);
                self.first_step(id, step)
            }
        }
    }

    /// Makes a task that waits for another item's memo work it out itself. A loop cannot take items from
    /// that other's work, which may be cancelled halfway.
    pub(super) fn stop_sharing_memo(&mut self, id: TaskId) {
        let Some((node, frame)) = self.tasks.get(id).map(|task| (task.node, task.frame)) else {
            return;
        };
        let progress = node
            .children
            .first()
            .map_or(Ok(Value::Null), |head| self.evaluate_head(node, head, frame));
        let step = self.tail(id, progress);
        self.step(id, step);
    }

    #[cold]
    fn await_variable(&mut self, node: &'p Node, frame: FrameId, slot: Slot) -> Stop {
        let id = self.spawn(node, frame);
        self.frames.awaited(frame, slot).into_iter().for_each(|cell| cell.waiters.push(id));
        Stop::Pending(id)
    }

    /// Waits for the item that is already working a memo out, or every item would do the same work. If
    /// that one fails or is cancelled, the next takes over.
    fn await_memo(&mut self, node: &'p Node, frame: FrameId) -> Option<Stop> {
        let producer = self.memo_producer(node, frame)?;
        let id = self.spawn(node, frame);
        self.watch(producer, id);
        Some(Stop::Pending(id))
    }

    /// The task that is working `node` out, if it is a memo and one is.
    pub(super) fn memo_producer(&mut self, node: &Node, frame: FrameId) -> Option<TaskId> {
        let Form::Memo(slot) = node.form else { return None };
        self.frames.awaited(frame, slot)?.producer.filter(|task| self.tasks.contains_key(*task))
    }

    /// Notes which task will fill a cell.
    fn promise(&mut self, frame: FrameId, slot: Slot, producer: TaskId) {
        let Some(cell) = self.frames.awaited(frame, slot) else { return };
        cell.producer = Some(producer);
        std::mem::take(&mut cell.watchers).into_iter().for_each(|watcher| self.wake(watcher));
    }

    /// Goes on with a form whose first child decides what comes next.
    #[inline]
    pub(super) fn after_head(
        &mut self,
        node: &'p Node,
        frame: FrameId,
        head: Finished,
    ) -> Progress {
        match (&node.form, head, node.children.as_slice()) {
            (Form::If, Ok(test), [_, then, otherwise]) => {
                self.evaluate(if test.is_truthy() { then } else { otherwise }, frame)
            }
            (Form::And, Ok(left), [_, right]) if left.is_truthy() => self.evaluate(right, frame),
            (Form::Or, Ok(left), [_, right]) if !left.is_truthy() => self.evaluate(right, frame),
            (Form::Set(slot), Ok(value), _) => {
                self.frames
                    .fill(frame, *slot, value)
                    .into_iter()
                    .for_each(|waiter| self.wake(waiter));
                Ok(Value::Null)
            }
            (Form::Memo(slot), Ok(value), _) => {
                self.frames.fill(frame, *slot, value.clone());
                Ok(value)
            }
            (Form::Try, Err(Exit::Failed(error)), children) if error.is_catchable() => {
                self.meter.step(STEPS_PER_ERROR)?;
                match children {
                    [_, fallback] => self.evaluate(fallback, frame),
                    _ => Ok(attempted(&mut self.meter, Err(error))?),
                }
            }
            (Form::Try, Ok(value), [_]) => Ok(attempted(&mut self.meter, Ok(value))?),
            (_, head, _) => Ok(head?),
        }
    }

    /// One value between effects, so that it does not depend on which read finishes first.
    fn now(&mut self) -> Value {
        let (ledger, clock) = (&mut self.ledger, self.surroundings.clock);
        self.time
            .get_or_insert_with(|| ledger.time(|| timestamp_text(clock.unix_time())))
            .clone()
            .into()
    }
}

/// What `try` gives when it has no default.
pub(crate) fn attempted(meter: &mut Meter, result: Result<Value, RunError>) -> Fallible<Value> {
    static KEYS: LazyLock<Arc<Keys>> = LazyLock::new(|| Keys::literal(ATTEMPT_FIELDS));
    let values = match result {
        Ok(value) => [Value::Bool(true), value, Value::Null],
        Err(error) => [Value::Bool(false), Value::Null, Value::text(meter, error.message())?],
    };
    Object::new(meter, &KEYS, values).map(Value::Object)
}
