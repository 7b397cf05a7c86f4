//! The nodes for lists, tuples, sets and iterators.

use super::heap::{Heap, Site, Status};
use super::shape::{Flags, Part, SequenceId, Shape};
use crate::types::Type;
use crate::value::{Class, class};

/// A longer display has one type for all of its items.
pub(super) const MAX_POSITIONS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SequenceClass {
    List,
    Tuple,
    Set,
    Deque,
    /// A generator, a range, a view or another iterable whose class is not followed.
    Other,
}

impl SequenceClass {
    /// The class of all such sequences, if they have one.
    pub(super) fn class(self) -> Option<&'static Class> {
        match self {
            Self::List => Some(&class::LIST),
            Self::Tuple => Some(&class::TUPLE),
            Self::Set => Some(&class::SET),
            Self::Deque => Some(&class::DEQUE),
            Self::Other => None,
        }
    }
}

pub(super) struct Sequence<'m> {
    pub(super) status: Status,
    pub(super) class: SequenceClass,
    pub(super) items: Shape<'m>,
    /// Each item, while the length is fixed and nothing has moved.
    positions: Option<Vec<Shape<'m>>>,
    /// The type of a tool's items until it is first read. A schema may mention itself.
    pub(super) unread_items: Option<&'m Type>,
}

impl<'m> Heap<'m> {
    /// The node of `site`. If it is new, it has `length` positions.
    pub(super) fn sequence_at(
        &mut self,
        site: Site,
        class: SequenceClass,
        length: Option<usize>,
    ) -> SequenceId {
        let id = *self.sites.entry((site, Some(class))).or_insert_with(|| {
            self.sequences.push(Sequence {
                status: Status::default(),
                class,
                items: Shape::never(),
                positions: length.map(|length| vec![Shape::never(); length]),
                unread_items: None,
            });
            self.sequences.len() as u32 - 1
        });
        SequenceId(id)
    }

    pub(super) fn sequence(
        &mut self,
        site: Site,
        class: SequenceClass,
        items: &Shape<'m>,
    ) -> Shape<'m> {
        let id = self.sequence_at(site, class, None);
        self.add_items(id, items);
        Part::Sequence(id).into()
    }

    pub(super) fn list(&mut self, site: Site, items: &Shape<'m>) -> Shape<'m> {
        self.sequence(site, SequenceClass::List, items)
    }

    pub(super) fn iterator(&mut self, site: Site, items: &Shape<'m>) -> Shape<'m> {
        self.sequence(site, SequenceClass::Other, items)
    }

    pub(super) fn tuple(&mut self, site: Site, items: &[Shape<'m>]) -> Shape<'m> {
        self.fixed(site, SequenceClass::Tuple, items)
    }

    /// A sequence with exactly these items.
    pub(super) fn fixed(
        &mut self,
        site: Site,
        class: SequenceClass,
        items: &[Shape<'m>],
    ) -> Shape<'m> {
        let id = self.sequence_at(site, class, Some(items.len()).filter(|n| *n <= MAX_POSITIONS));
        let has_length = self.node(id).and_then(|node| node.positions.as_ref()).map(Vec::len);
        if has_length != Some(items.len()) {
            self.add_items(id, &Shape::never());
        }
        for (position, item) in (0..).zip(items) {
            self.set_item(id, position, item);
        }
        Part::Sequence(id).into()
    }

    fn node(&mut self, id: SequenceId) -> Option<&mut Sequence<'m>> {
        self.sequences.get_mut(id.0 as usize)
    }

    pub(super) fn class_of(&self, id: SequenceId) -> SequenceClass {
        self.sequences.get(id.0 as usize).map_or(SequenceClass::Other, |node| node.class)
    }

    /// Adds items at unknown positions. With none, it notes that the items may have moved.
    pub(super) fn add_items(&mut self, id: SequenceId, items: &Shape<'m>) {
        let Some(node) = self.sequences.get_mut(id.0 as usize) else { return };
        let had_positions = node.positions.take().is_some();
        let has_grown = node.items.join(items) || had_positions;
        self.is_stale |= has_grown && node.status.read_in == self.pass;
        if node.status.is_open {
            self.open(items);
        }
    }

    pub(super) fn set_item(&mut self, id: SequenceId, position: i64, item: &Shape<'m>) {
        let Some(node) = self.sequences.get_mut(id.0 as usize) else { return };
        let slot = node.positions.as_mut().and_then(|positions| {
            let index = from_start(position, positions.len())?;
            positions.get_mut(index)
        });
        let Some(slot) = slot else { return self.add_items(id, item) };
        self.is_stale |= slot.join(item) && node.status.read_in == self.pass;
        node.items.join(item);
        if node.status.is_open {
            self.open(item);
        }
    }

    pub(super) fn items(&mut self, id: SequenceId) -> Shape<'m> {
        if let Some(schema) = self.node(id).and_then(|node| node.unread_items.take()) {
            let items = self.data(schema);
            self.add_items(id, &items);
        }
        let Some(node) = self.sequences.get_mut(id.0 as usize) else { return Shape::any() };
        node.status.read_in = self.pass;
        let items = node.items.clone();
        let is_open = node.status.is_open;
        self.as_read(items, is_open)
    }

    /// Each item, if the length is fixed.
    pub(super) fn positions(&mut self, id: SequenceId) -> Option<Vec<Shape<'m>>> {
        self.read_positions(id).map(<[_]>::to_vec)
    }

    fn read_positions(&mut self, id: SequenceId) -> Option<&[Shape<'m>]> {
        let node = self.sequences.get_mut(id.0 as usize)?;
        node.status.read_in = self.pass;
        if node.status.is_open || self.is_loose { None } else { node.positions.as_deref() }
    }

    /// The item at a position, which counts from the end if it is negative.
    pub(super) fn item_at(&mut self, id: SequenceId, position: i64) -> Shape<'m> {
        match self.read_positions(id) {
            Some(positions) => from_start(position, positions.len())
                .and_then(|index| positions.get(index).cloned())
                .unwrap_or_default(),
            None => self.items(id),
        }
    }

    /// What a loop over `source` visits.
    pub(super) fn iterate(&mut self, source: &Shape<'m>) -> Shape<'m> {
        let mut items = Shape::from(source.flags.only(Flags::UNKNOWN));
        if source.has(Flags::STR) {
            items.add_flags(Flags::STR);
        }
        if source.has(Flags::BYTES) {
            items.add_flags(Flags::INT);
        }
        for part in source.parts() {
            match part {
                Part::Sequence(id) => items.join(&self.items(id)),
                Part::Dict(id) => items.join(&self.keys(id)),
                Part::Instance(_) => items.add_flags(Flags::ANY),
                _ => false,
            };
        }
        items
    }

    /// The item that unpacking `source` puts at a position.
    pub(super) fn unpack(&mut self, source: &Shape<'m>, position: i64) -> Shape<'m> {
        let others = source.filtered(Flags::EMPTY, |part| !matches!(part, Part::Sequence(_)));
        let mut item = self.iterate(&others);
        for id in source.sequences() {
            item.join(&self.item_at(id, position));
        }
        item
    }
}

fn from_start(position: i64, length: usize) -> Option<usize> {
    match usize::try_from(position) {
        Ok(index) => Some(index),
        Err(_) => length.checked_sub(usize::try_from(position.unsigned_abs()).ok()?),
    }
}
