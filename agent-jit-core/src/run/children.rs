//! A task's unfinished children, and the first of them in program order to end without a value.

use std::collections::BTreeMap;

use super::Machine;
use super::frames::FrameId;
use super::tasks::{Exit, Key, Status, TaskId};

pub(super) struct Child {
    pub(super) task: TaskId,
    /// For an item of a loop, its frame and the stage that it is in.
    pub(super) item: Option<(FrameId, usize)>,
}

#[derive(Default)]
pub(super) struct Children {
    pending: BTreeMap<Key, Child>,
    /// Nothing after this key is needed. The exit is missing while that child is doomed but unfinished.
    cutoff: Option<(Key, Option<Exit>)>,
}

impl Child {
    fn cancel(self, machine: &mut Machine<'_>) {
        machine.cancel(self.task);
        self.item.into_iter().for_each(|(frame, _)| machine.frames.close(frame));
    }
}

impl Children {
    pub(super) fn len(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub(super) fn last(&self) -> Option<(&Key, &Child)> {
        self.pending.last_key_value()
    }

    pub(super) fn add(
        &mut self,
        machine: &mut Machine<'_>,
        parent: TaskId,
        key: Key,
        child: Child,
    ) {
        machine.adopt(parent, key.clone(), child.task);
        self.pending.insert(key.clone(), child);
        self.check_status(machine, key);
    }

    /// Nothing, if the child was cancelled after it had reported.
    pub(super) fn remove(&mut self, key: &Key) -> Option<Child> {
        self.pending.remove(key)
    }

    pub(super) fn check_status(&mut self, machine: &mut Machine<'_>, key: Key) {
        if self.pending.get(&key).is_some_and(|child| machine.status(child.task) == Status::Doomed)
        {
            self.cut(machine, key, None);
        }
    }

    /// Cancels everything after `key`, unless something before it has already ended this way.
    pub(super) fn cut(&mut self, machine: &mut Machine<'_>, key: Key, exit: Option<Exit>) {
        if self.cutoff.as_ref().is_some_and(|(first, _)| *first < key) {
            return;
        }
        while let Some(later) = self.pending.last_entry().filter(|last| *last.key() > key) {
            later.remove().cancel(machine);
        }
        self.cutoff = Some((key, exit));
    }

    pub(super) fn is_cut_before(&self, key: &[u32]) -> bool {
        self.cutoff.as_ref().is_some_and(|(first, _)| first.as_slice() < key)
    }

    /// Whether the next child must wait. Only the last one started can be holding it.
    #[inline]
    pub(super) fn last_holds(&self, machine: &Machine<'_>) -> bool {
        !self.is_empty()
            && self.last().is_some_and(|(_, child)| machine.status(child.task) == Status::Holds)
    }

    /// `can_jump` is whether an exit that is no failure would skip code outside the parent.
    pub(super) fn status(&self, machine: &Machine<'_>, can_jump: bool) -> Status {
        match &self.cutoff {
            Some((_, None | Some(Exit::Failed(_)))) => Status::Doomed,
            Some(_) if can_jump => Status::Holds,
            _ => Status::holding_if(self.last_holds(machine)),
        }
    }

    /// Once no child is pending, how the first one that gave no value ended.
    pub(super) fn take_exit(&mut self) -> Option<(Key, Exit)> {
        self.cutoff.take().and_then(|(key, exit)| Some((key, exit?)))
    }

    pub(super) fn cancel(self, machine: &mut Machine<'_>) {
        self.pending.into_values().for_each(|child| child.cancel(machine));
    }
}
