//! Where a loop's items come from: a list, or another loop that is still running.

use std::collections::BTreeMap;

use crate::error::Fallible;
use crate::ir::Form;
use crate::run::Machine;
use crate::run::tasks::{Key, State, TaskId};
use crate::value::{List, Value};

pub(super) enum Source {
    Awaited(TaskId),
    /// An item's key is its index plus one; zero is for a loop's own first results.
    Listed {
        list: List,
        next: usize,
    },
    Streaming(Box<Stream>),
    /// It failed.
    Empty,
}

pub(super) struct Stream {
    /// The task that gives the whole list, until it has.
    task: Option<TaskId>,
    unstarted: BTreeMap<Key, Value>,
    started: Vec<Key>,
}

impl Source {
    pub(super) fn listed(list: Value) -> Fallible<Self> {
        match list {
            Value::List(list) => Ok(Self::Listed { list, next: 0 }),
            other => Err(other.mismatch("a list")),
        }
    }

    pub(super) fn task(&self) -> Option<TaskId> {
        match self {
            Self::Awaited(task) => Some(*task),
            Self::Streaming(stream) => stream.task,
            Self::Listed { .. } | Self::Empty => None,
        }
    }

    pub(super) fn is_listed(&self) -> bool {
        matches!(self, Self::Listed { .. })
    }

    /// Asks for the items one by one, if a running loop is making them.
    pub(super) fn subscribe(&mut self, machine: &mut Machine<'_>, subscriber: TaskId) {
        let Self::Awaited(task) = *self else { return };
        if let Some(producer) =
            producer(machine, task, subscriber).and_then(|producer| machine.tasks.get_mut(producer))
            && let State::Loop(producer) = &mut producer.state
        {
            let unstarted = producer.results.subscribe(subscriber);
            *self = Self::Streaming(Box::new(Stream {
                task: Some(task),
                unstarted,
                started: Vec::new(),
            }));
        }
    }

    pub(super) fn arrive(&mut self, key: Key, item: Value) {
        if let Self::Streaming(stream) = self {
            stream.unstarted.insert(key, item);
        }
    }

    pub(super) fn complete(&mut self, list: Value) -> Fallible<()> {
        match self {
            Self::Streaming(stream) => stream.task = None,
            _ => *self = Self::listed(list)?,
        }
        Ok(())
    }

    #[inline]
    pub(super) fn next_key(&self) -> Option<Key> {
        match self {
            Self::Listed { list, next } => {
                (*next < list.len()).then(|| Key::from_buf_and_len([*next as u32 + 1, 0], 1))
            }
            Self::Streaming(stream) => stream.unstarted.keys().next().cloned(),
            Self::Awaited(_) | Self::Empty => None,
        }
    }

    #[inline]
    pub(super) fn take_next(&mut self) -> Value {
        match self {
            Self::Listed { list, next } => list.at(std::mem::replace(next, *next + 1)),
            Self::Streaming(stream) => {
                stream.unstarted.pop_first().map_or(Value::Null, |(key, item)| {
                    stream.started.push(key);
                    item
                })
            }
            Self::Awaited(_) | Self::Empty => Value::Null,
        }
    }

    /// How many items have not started.
    pub(super) fn left(&self) -> usize {
        match self {
            Self::Listed { list, next } => list.len() - next,
            Self::Streaming(stream) => stream.unstarted.len(),
            Self::Awaited(_) | Self::Empty => 0,
        }
    }

    /// An item's index in the whole list, once every item before it has started.
    pub(super) fn index_of(&self, key: &Key) -> usize {
        match self {
            Self::Streaming(stream) => stream.started.iter().filter(|other| *other < key).count(),
            _ => key.first().map_or(0, |first| first.saturating_sub(1) as usize),
        }
    }
}

/// The task whose value will be that of `id`, looking through variables, branches and blocks. Where a
/// branch is still undecided, `subscriber` is woken to look again once it is.
fn producer(machine: &mut Machine<'_>, mut id: TaskId, subscriber: TaskId) -> Option<TaskId> {
    loop {
        let task = machine.tasks.get(id)?;
        id = match (&task.state, &task.node.form) {
            (State::Bare, Form::Var(slot)) => {
                let awaited = machine.frames.awaited(task.frame, *slot)?;
                awaited.watchers.extend(awaited.producer.is_none().then_some(subscriber));
                awaited.producer?
            }
            (State::Bare, Form::Memo(_)) => {
                machine.stop_sharing_memo(id);
                id
            }
            (State::Tail(child), _) | (State::Head(child), Form::Memo(_)) => *child,
            (State::Join(join), Form::Block) if let Some(last) = join.last_child(task.node) => last,
            (State::Join(_), Form::Block)
            | (State::Head(_), Form::If | Form::And | Form::Or | Form::Try) => {
                machine.watch(id, subscriber);
                return None;
            }
            _ => return Some(id),
        };
    }
}
