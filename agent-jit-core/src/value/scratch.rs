//! The heap while the machine looks ahead: what is not known, and how to undo each change.

use super::{Fallible, Fault, Heap, Id, Object, Text, Value};

/// How much a look-ahead knows of an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Knowledge {
    Known,
    /// Some items of this list, or values of this dict, are [`Value::Unknown`].
    Partial,
    /// This list holds a [`Value::Gap`], or this dict or set has one under a key that may not be
    /// there. Its length is unknown too.
    Gaps,
    /// It may have been changed in any way.
    Opaque,
}

#[derive(Debug)]
pub(super) struct Scratch {
    /// Oldest first.
    changes: Vec<(Id, Undo)>,
    /// The run's own point for its next collection. What a look-ahead held must not put that off.
    threshold: usize,
}

/// What puts one change back.
#[derive(Debug)]
pub(super) enum Undo {
    Replace(Box<Object>),
    Know(Knowledge),
    Pop,
    Insert {
        index: usize,
        item: Value,
    },
    SetItem {
        index: usize,
        item: Value,
    },
    /// Of a dict or a set.
    RemoveLastKey,
    SetValue {
        key: Value,
        value: Value,
    },
    Truncate {
        bytes: usize,
    },
}

impl Knowledge {
    /// Of a new object.
    pub(super) fn of(object: &Object) -> Self {
        let mut knowledge = Self::Known;
        if matches!(object, Object::List(_) | Object::Dict(_)) {
            object.trace(&mut |value| knowledge = knowledge.max(Self::of_holder(value)));
        }
        knowledge
    }

    /// Of a container that holds this.
    fn of_holder(item: Value) -> Self {
        match item {
            Value::Unknown(_) => Self::Partial,
            Value::Gap => Self::Gaps,
            _ => Self::Known,
        }
    }
}

impl Scratch {
    pub(super) fn trace(&self, visit: &mut impl FnMut(Value)) {
        for (id, undo) in &self.changes {
            visit(Value::Cell(*id));
            match undo {
                Undo::Replace(object) => object.trace(visit),
                Undo::Insert { item, .. } | Undo::SetItem { item, .. } => visit(*item),
                Undo::SetValue { key, value } => {
                    visit(*key);
                    visit(*value);
                }
                Undo::Know(_) | Undo::Pop | Undo::RemoveLastKey | Undo::Truncate { .. } => {}
            }
        }
    }
}

impl Heap {
    /// From now on every change can be undone.
    pub(crate) fn begin_scratch(&mut self) {
        self.epoch = self.epoch.saturating_add(1);
        self.scratch =
            Some(Box::new(Scratch { changes: Vec::new(), threshold: self.memory.threshold }));
    }

    pub(crate) fn is_scratch(&self) -> bool {
        self.scratch.is_some()
    }

    /// How many changes there are to undo.
    pub(crate) fn scratch_changes(&self) -> usize {
        self.scratch.as_ref().map_or(0, |scratch| scratch.changes.len())
    }

    /// Undoes every change since [`Heap::begin_scratch`]. New objects are left to the collector.
    pub(crate) fn end_scratch(&mut self) {
        let Some(scratch) = self.scratch.take() else { return };
        self.memory.threshold = self.memory.threshold.min(scratch.threshold);
        for (id, undo) in scratch.changes.into_iter().rev() {
            if let Undo::SetValue { key, value } = undo {
                self.restore_value(id, key, value);
                continue;
            }
            let Some(slot) = self.slots.get_mut(id.0 as usize) else { continue };
            match (undo, &mut slot.object) {
                (Undo::Replace(saved), object) => *object = *saved,
                (Undo::Know(knowledge), _) => slot.knowledge = knowledge,
                (Undo::Pop, Object::List(list)) => {
                    list.truncate(list.items().len().saturating_sub(1))
                }
                (Undo::Insert { index, item }, Object::List(list)) => list.insert(index, item),
                (Undo::SetItem { index, item }, Object::List(list)) => list.set(index, item),
                (Undo::RemoveLastKey, Object::Dict(dict)) => dict.remove_last(),
                (Undo::RemoveLastKey, Object::Set(table)) => table.remove_last(),
                (Undo::Truncate { bytes }, Object::Text(text)) => Text::truncate(text, bytes),
                _ => {}
            }
        }
    }

    /// Whether a change to this object must be recorded.
    #[inline]
    fn needs_undo(&self, id: Id) -> bool {
        self.scratch.is_some()
            && self.slots.get(id.0 as usize).is_some_and(|slot| slot.epoch != self.epoch)
    }

    /// Records how to undo a change that is about to be made.
    #[inline]
    pub(super) fn record(&mut self, id: Id, undo: Undo) {
        if self.needs_undo(id)
            && let Some(scratch) = &mut self.scratch
        {
            scratch.changes.push((id, undo));
        }
    }

    /// Saves the whole object, so that any change to it can be undone.
    #[inline]
    pub(crate) fn save(&mut self, id: Id) {
        if self.needs_undo(id) {
            self.save_copy(id);
        }
    }

    #[cold]
    fn save_copy(&mut self, id: Id) {
        let copy = self.contents(id).clone();
        // Going past the step limit here is noticed at the next instruction.
        _ = self.scan(copy.bytes() / 4);
        self.record(id, Undo::Know(self.knowledge(id)));
        self.record(id, Undo::Replace(Box::new(copy)));
        if let Some(slot) = self.slots.get_mut(id.0 as usize) {
            slot.epoch = self.epoch;
        }
    }

    #[inline]
    pub(crate) fn knowledge(&self, id: Id) -> Knowledge {
        self.slots.get(id.0 as usize).map_or(Knowledge::Known, |slot| slot.knowledge)
    }

    /// Fails if less than this is known of the object.
    #[inline]
    pub(crate) fn require(&self, id: Id, at_worst: Knowledge) -> Fallible<()> {
        if self.knowledge(id) > at_worst {
            return Err(Fault::Unknown);
        }
        Ok(())
    }

    /// Notes that no more than this is known of the object.
    pub(crate) fn doubt(&mut self, id: Id, knowledge: Knowledge) {
        let before = self.knowledge(id);
        if knowledge > before {
            self.record(id, Undo::Know(before));
            if let Some(slot) = self.slots.get_mut(id.0 as usize) {
                slot.knowledge = knowledge;
            }
        }
    }

    /// Notes that the container is given this item.
    #[inline]
    pub(super) fn note_item(&mut self, id: Id, item: Value) {
        if item.is_unknown() {
            self.doubt(id, Knowledge::of_holder(item));
        }
    }
}
