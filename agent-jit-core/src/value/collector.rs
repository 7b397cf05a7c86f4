//! Freeing the objects that a program can no longer reach.

use super::heap::Slot;
use super::{Heap, Id, Knowledge, Object, Value};
use crate::error::RunError;

impl Heap {
    /// Marks what `roots` reach and sweeps the rest. Fails if what is left is over the memory limit.
    pub(crate) fn collect(&mut self, roots: impl Iterator<Item = Value>) -> Result<(), RunError> {
        let mut unvisited: Vec<Id> = roots.filter_map(Value::id).collect();
        if let Some(scratch) = &self.scratch {
            scratch.trace(&mut |value| unvisited.extend(value.id()));
        }
        while let Some(id) = unvisited.pop() {
            if let Some(slot) = self.slots.get_mut(id.0 as usize)
                && !slot.is_marked
            {
                slot.is_marked = true;
                slot.object.trace(&mut |value| unvisited.extend(value.id()));
            }
        }

        while self.slots.last().is_some_and(|slot| !slot.is_marked) {
            self.slots.pop();
        }
        let mut live = 0;
        self.free.clear();
        for (index, slot) in self.slots.iter_mut().enumerate().rev() {
            if std::mem::take(&mut slot.is_marked) {
                live += size_of::<Slot>() + slot.object.bytes();
            } else {
                slot.object = Object::Free;
                slot.knowledge = Knowledge::Known;
                self.free.push(Id(index as u32));
            }
        }
        self.cursors.clear();
        self.memory.reset(live)
    }
}
