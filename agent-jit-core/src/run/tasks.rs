//! Nodes that could not finish at once, and the messages between them.

use slotmap::new_key_type;
use smallvec::SmallVec;

use super::Machine;
use super::dispatch::FlightId;
use super::each::Loop;
use super::frames::FrameId;
use super::join::Join;
use super::steps::Stepping;
use crate::error::RunError;
use crate::ir::{Form, Node};
use crate::value::Value;

new_key_type! {
    pub(super) struct TaskId;
}

/// A child's place among its parent's. Keys sort in program order.
pub(super) type Key = SmallVec<[u32; 2]>;

/// How a node ends without a value.
#[derive(Debug)]
pub(super) enum Exit {
    Failed(RunError),
    Skip,
    Break,
    Return(Box<Value>),
}

pub(super) enum Stop {
    Pending(TaskId),
    Exit(Exit),
}

pub(super) type Progress = Result<Value, Stop>;
pub(super) type Finished = Result<Value, Exit>;

impl From<Exit> for Stop {
    fn from(exit: Exit) -> Self {
        Self::Exit(exit)
    }
}

impl From<RunError> for Stop {
    fn from(error: RunError) -> Self {
        Self::Exit(Exit::Failed(error))
    }
}

/// How it ended, or else the task that will tell.
pub(super) fn settled(progress: Progress) -> Result<Finished, TaskId> {
    match progress {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Exit(exit)) => Ok(Err(exit)),
        Err(Stop::Pending(task)) => Err(task),
    }
}

/// What a task means for the code after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    /// That code may start.
    Free,
    /// That code must wait.
    Holds,
    /// The task will fail, and waits only to learn which of its errors is first.
    Doomed,
}

impl Status {
    pub(super) fn holding_if(holds: bool) -> Self {
        if holds { Self::Holds } else { Self::Free }
    }
}

pub(super) enum Message {
    Finished(Finished),
    StatusChanged,
    /// A result of the loop that this one reads, ahead of the whole list.
    Arrived(Value),
}

pub(super) type Inbox = SmallVec<[(Key, Message); 1]>;

pub(super) struct Task<'p> {
    pub(super) node: &'p Node,
    pub(super) frame: FrameId,
    pub(super) state: State<'p>,
    parent: Option<(TaskId, Key)>,
    status: Status,
    inbox: Inbox,
    is_ready: bool,
}

#[derive(Default)]
pub(super) enum State<'p> {
    /// Its state is out being worked on, or it is a call that is queued, or a variable or memo
    /// that is not known yet.
    #[default]
    Bare,
    Flying(FlightId),
    /// Waiting for its first child, whose result decides what comes next.
    Head(TaskId),
    /// Waiting for a child whose result will be its own.
    Tail(TaskId),
    Join(Box<Join>),
    Loop(Box<Loop<'p>>),
    Stepping(Box<Stepping>),
}

/// A task has finished, or goes on in this state.
pub(super) enum Step<'p> {
    Done(Finished),
    Wait(State<'p>, Status),
}

impl<'p> Machine<'p> {
    pub(super) fn spawn(&mut self, node: &'p Node, frame: FrameId) -> TaskId {
        self.tasks.insert(Task {
            node,
            frame,
            state: State::Bare,
            parent: None,
            status: Status::Free,
            inbox: Inbox::new(),
            is_ready: false,
        })
    }

    /// Makes `child` report to `parent` under `key`, and gives its status.
    pub(super) fn adopt(&mut self, parent: TaskId, key: Key, child: TaskId) -> Status {
        self.tasks.get_mut(child).map_or(Status::Free, |child| {
            child.parent = Some((parent, key));
            child.status
        })
    }

    pub(super) fn status(&self, task: TaskId) -> Status {
        self.tasks.get(task).map_or(Status::Free, |task| task.status)
    }

    pub(super) fn wake(&mut self, id: TaskId) {
        if self.tasks.get_mut(id).is_some_and(|task| !std::mem::replace(&mut task.is_ready, true)) {
            self.ready.push_back(id);
        }
    }

    pub(super) fn watch(&mut self, watched: TaskId, watcher: TaskId) {
        self.watchers.entry(watched).or_default().push(watcher);
    }

    #[inline]
    fn wake_watchers(&mut self, id: TaskId) {
        if !self.watchers.is_empty() {
            self.watchers.remove(&id).into_iter().flatten().for_each(|watcher| self.wake(watcher));
        }
    }

    pub(super) fn send(&mut self, id: TaskId, key: Key, message: Message) {
        if let Some(task) = self.tasks.get_mut(id) {
            task.inbox.push((key, message));
            self.wake(id);
        }
    }

    /// Ends the first step of a task, whose parent is still on the stack.
    pub(super) fn first_step(&mut self, id: TaskId, step: Step<'p>) -> Progress {
        match step {
            Step::Done(finished) => {
                self.tasks.remove(id);
                Ok(finished?)
            }
            waiting => {
                self.step(id, waiting);
                Err(Stop::Pending(id))
            }
        }
    }

    /// Ends a step of a task, and tells its parent of any change.
    pub(super) fn step(&mut self, id: TaskId, step: Step<'p>) {
        match step {
            Step::Done(finished) => match self.tasks.remove(id).map(|task| task.parent) {
                Some(Some((parent, key))) => self.send(parent, key, Message::Finished(finished)),
                Some(None) => self.finished = Some(finished),
                None => {}
            },
            Step::Wait(state, status) => {
                let Some(task) = self.tasks.get_mut(id) else { return };
                task.state = state;
                if std::mem::replace(&mut task.status, status) != status
                    && let Some((parent, key)) = task.parent.clone()
                {
                    self.send(parent, key, Message::StatusChanged);
                }
            }
        }
    }

    pub(super) fn resume(&mut self, id: TaskId) {
        let Some(task) = self.tasks.get_mut(id) else { return };
        task.is_ready = false;
        let (node, frame, inbox) = (task.node, task.frame, std::mem::take(&mut task.inbox));
        let step = match std::mem::take(&mut task.state) {
            State::Head(child) => match only_result(inbox) {
                Some(head) => {
                    let progress = self.after_head(node, frame, head);
                    self.tail(id, progress)
                }
                None => self.head(id, node, child),
            },
            State::Tail(child) => only_result(inbox)
                .map_or_else(|| self.tail(id, Err(Stop::Pending(child))), Step::Done),
            State::Join(join) => self.advance_join(id, node, frame, join, inbox),
            State::Loop(each) => self.resume_loop(each, inbox),
            State::Stepping(stepping) => {
                self.advance_stepping(id, node, frame, *stepping, only_result(inbox))
            }
            State::Bare if let Some(producer) = self.memo_producer(node, frame) => {
                self.watch(producer, id);
                Step::Wait(State::Bare, Status::Free)
            }
            State::Bare | State::Flying(_) => {
                let progress = self.evaluate(node, frame);
                self.tail(id, progress)
            }
        };
        self.step(id, step);
        self.wake_watchers(id);
    }

    pub(super) fn head(&mut self, id: TaskId, node: &'p Node, child: TaskId) -> Step<'p> {
        let status = match self.adopt(id, Key::new(), child) {
            Status::Doomed if matches!(node.form, Form::Try) => Status::Free,
            status => status,
        };
        let rest_holds = node.children.iter().skip(1).any(|child| child.facts.holds());
        Step::Wait(State::Head(child), status.max(Status::holding_if(rest_holds)))
    }

    pub(super) fn tail(&mut self, id: TaskId, progress: Progress) -> Step<'p> {
        settled(progress).map_or_else(
            |child| Step::Wait(State::Tail(child), self.adopt(id, Key::new(), child)),
            Step::Done,
        )
    }

    /// Drops a task and all under it. An effect in flight goes on, to be awaited and recorded.
    pub(super) fn cancel(&mut self, id: TaskId) {
        self.wake_watchers(id);
        match self.tasks.remove(id).map(|task| task.state) {
            None | Some(State::Bare) => {}
            Some(State::Flying(flight)) => self.dispatcher.abandon_if_read(flight),
            Some(State::Head(child) | State::Tail(child)) => self.cancel(child),
            Some(State::Join(join)) => join.children.cancel(self),
            Some(State::Loop(each)) => each.cancel(self),
            Some(State::Stepping(stepping)) => stepping.cancel(self),
        }
    }
}

fn only_result(inbox: Inbox) -> Option<Finished> {
    inbox.into_iter().find_map(|(_, message)| {
        if let Message::Finished(finished) = message { Some(finished) } else { None }
    })
}
