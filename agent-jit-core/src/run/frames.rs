//! Where variables live: one frame for the program, and one for each item in progress.

use slotmap::{SlotMap, new_key_type};
use smallvec::SmallVec;

use super::tasks::{Key, TaskId};
use crate::ir::{Position, Slot};
use crate::value::Value;

new_key_type! {
    pub(super) struct FrameId;
}

#[derive(Default)]
pub(super) enum Cell {
    #[default]
    Empty,
    Awaited(Box<Awaited>),
    Full(Value),
}

#[derive(Default)]
pub(super) struct Awaited {
    /// The task that will give the value.
    pub(super) producer: Option<TaskId>,
    pub(super) waiters: SmallVec<[TaskId; 2]>,
    /// Loops that want to know as soon as there is a producer, to take its items as they come.
    pub(super) watchers: Vec<TaskId>,
}

/// The loop that a frame is an item of.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub(super) task: TaskId,
    pub(super) frame: FrameId,
    pub(super) position: Position,
    pub(super) level: u8,
    pub(super) overlap: OverlapRule,
}

/// Which effects may overlap among a loop's items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OverlapRule {
    None,
    /// Those that the host lets overlap.
    Stated,
    /// Also those about which it says nothing.
    Unstated,
}

pub(super) struct Frame {
    pub(super) owner: Option<Owner>,
    /// The item's place among the loop's.
    pub(super) key: Key,
    cells: SmallVec<[Cell; 2]>,
    /// While resuming, the first statement here that made an effect anew.
    first_new_effect: Option<u32>,
}

pub(super) struct Frames(SlotMap<FrameId, Frame>);

impl Frames {
    pub(super) fn new(cells: u32) -> (Self, FrameId) {
        let mut frames = SlotMap::with_capacity_and_key(2);
        let cells = std::iter::repeat_with(Cell::default).take(cells as usize).collect();
        let root =
            frames.insert(Frame { owner: None, key: Key::new(), cells, first_new_effect: None });
        (Self(frames), root)
    }

    pub(super) fn open(&mut self, owner: Owner) -> FrameId {
        self.0.insert(Frame {
            owner: Some(owner),
            key: Key::new(),
            cells: SmallVec::new(),
            first_new_effect: None,
        })
    }

    pub(super) fn close(&mut self, frame: FrameId) {
        self.0.remove(frame);
    }

    pub(super) fn get(&self, frame: FrameId) -> Option<&Frame> {
        self.0.get(frame)
    }

    /// Empties a frame for another item or stage.
    #[inline]
    pub(super) fn reset(&mut self, frame: FrameId, key: &[u32], item: Value, cells: u32) {
        let Some(frame) = self.0.get_mut(frame) else { return };
        match (frame.key.as_mut_slice(), key) {
            ([old], [new]) => *old = *new,
            _ => frame.key = Key::from_slice(key),
        }
        frame.first_new_effect = None;
        match frame.cells.as_mut_slice() {
            [only] if cells == 1 => *only = Cell::Full(item),
            _ => {
                frame.cells.clear();
                frame.cells.push(Cell::Full(item));
                frame.cells.resize_with(cells as usize, Cell::default);
            }
        }
    }

    /// The frame at `level` that encloses `start`.
    #[inline]
    fn home(&self, mut start: FrameId, level: u8) -> Option<(FrameId, &Frame)> {
        loop {
            let frame = self.0.get(start)?;
            match &frame.owner {
                Some(owner) if owner.level != level => start = owner.frame,
                _ => return Some((start, frame)),
            }
        }
    }

    #[inline]
    pub(super) fn value(&self, frame: FrameId, slot: Slot) -> Option<&Value> {
        if let Cell::Full(value) = self.home(frame, slot.level)?.1.cells.get(slot.index as usize)? {
            Some(value)
        } else {
            None
        }
    }

    fn cell(&mut self, frame: FrameId, slot: Slot) -> Option<&mut Cell> {
        let (home, _) = self.home(frame, slot.level)?;
        self.0.get_mut(home)?.cells.get_mut(slot.index as usize)
    }

    /// Who gives and who wants the value of a cell that is not full yet.
    pub(super) fn awaited(&mut self, frame: FrameId, slot: Slot) -> Option<&mut Awaited> {
        let cell = self.cell(frame, slot)?;
        if matches!(cell, Cell::Empty) {
            *cell = Cell::Awaited(Box::default());
        }
        if let Cell::Awaited(awaited) = cell { Some(awaited) } else { None }
    }

    /// Fills a cell, and gives the tasks that were waiting for it.
    pub(super) fn fill(
        &mut self,
        frame: FrameId,
        slot: Slot,
        value: Value,
    ) -> SmallVec<[TaskId; 2]> {
        match self.cell(frame, slot).map(|cell| std::mem::replace(cell, Cell::Full(value))) {
            Some(Cell::Awaited(awaited)) => awaited.waiters,
            _ => SmallVec::new(),
        }
    }

    /// `position` in `frame`, then each enclosing loop's position in its own frame.
    fn outwards(
        &self,
        frame: FrameId,
        position: Position,
    ) -> impl Iterator<Item = (FrameId, Position)> {
        std::iter::successors(Some((frame, position)), |(frame, _)| {
            self.0.get(*frame)?.owner.map(|owner| (owner.frame, owner.position))
        })
    }

    /// A key that sorts in program order.
    pub(super) fn program_order(&self, frame: FrameId, position: Position) -> SmallVec<[u32; 6]> {
        let mut order = SmallVec::<[u32; 6]>::new();
        for (frame, position) in self.outwards(frame, position) {
            order.push(position.order);
            order.extend(
                self.0.get(frame).into_iter().flat_map(|frame| frame.key.iter().rev().copied()),
            );
        }
        order.reverse();
        order
    }

    pub(super) fn note_new_effect(&mut self, frame: FrameId, position: Position) {
        for (frame, position) in self.outwards(frame, position).collect::<Vec<_>>() {
            self.0
                .get_mut(frame)
                .into_iter()
                .for_each(|frame| _ = frame.first_new_effect.get_or_insert(position.statement));
        }
    }

    /// Whether an earlier statement made an effect anew. Other items of the same loop do not count.
    pub(super) fn follows_new_effect(&self, frame: FrameId, position: Position) -> bool {
        let first_new_effect = |frame| self.0.get(frame)?.first_new_effect;
        self.outwards(frame, position).any(|(frame, position)| {
            first_new_effect(frame).is_some_and(|first| first < position.statement)
        })
    }
}
