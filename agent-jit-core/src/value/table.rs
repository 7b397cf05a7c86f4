//! The hash table behind dicts and sets. It keeps insertion order, and removes in constant time.

use hashbrown::HashTable;

use super::Value;

/// Up to this many entries, comparing each hash is faster than keeping an index.
const SCANNED_ENTRIES: usize = 8;

#[derive(Debug, Clone, Default)]
pub(crate) struct Table {
    /// A removed entry keeps its place, with an unbound key. The last is never a removed one.
    entries: Vec<Entry>,
    index: Option<Box<HashTable<u32>>>,
    length: u32,
    /// All entries before this one are removed.
    first: u32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub(super) hash: u64,
    pub(super) key: Value,
    pub(super) value: Value,
}

impl Entry {
    fn is_removed(&self) -> bool {
        matches!(self.key, Value::Unbound)
    }
}

impl Table {
    pub(super) const ENTRY_BYTES: usize = size_of::<Entry>() + 8;

    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self { entries: Vec::with_capacity(capacity), ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.length as usize
    }

    /// One past the last position.
    pub(super) fn end(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.entries.len() == self.entries.capacity()
    }

    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().skip(self.first as usize).filter(|entry| !entry.is_removed())
    }

    /// The first entry at `position` or after it, with its own position.
    #[inline]
    pub(super) fn entry_from(&self, position: usize) -> Option<(usize, &Entry)> {
        let position = position.max(self.first as usize);
        (position..).zip(self.entries.get(position..)?).find(|(_, entry)| !entry.is_removed())
    }

    #[inline]
    pub(super) fn entry(&self, position: usize) -> Option<&Entry> {
        self.entries.get(position)
    }

    #[inline]
    pub(super) fn set_value(&mut self, position: usize, value: Value) {
        if let Some(entry) = self.entries.get_mut(position) {
            entry.value = value;
        }
    }

    /// The position of the entry with this hash that `is_wanted`, given its position and key.
    #[inline]
    pub(super) fn find(
        &self,
        hash: u64,
        mut is_wanted: impl FnMut(usize, Value) -> bool,
    ) -> Option<usize> {
        let mut matches = |position: usize| {
            self.entries.get(position).is_some_and(|entry| {
                entry.hash == hash && !entry.is_removed() && is_wanted(position, entry.key)
            })
        };
        match &self.index {
            Some(index) => index.find(hash, |at| matches(*at as usize)).map(|at| *at as usize),
            None => (0..self.entries.len()).find(|position| matches(*position)),
        }
    }

    /// Adds an entry whose key is not there yet.
    #[inline]
    pub(super) fn push(&mut self, entry: Entry) {
        let position = self.entries.len() as u32;
        self.entries.push(entry);
        self.length += 1;
        let entries = &self.entries;
        match &mut self.index {
            Some(index) => {
                index.insert_unique(entry.hash, position, |at| hash_at(entries, *at));
            }
            None if entries.len() > SCANNED_ENTRIES => self.rebuild_index(),
            None => {}
        }
    }

    pub(super) fn remove(&mut self, position: usize) -> Option<Entry> {
        let place = self.entries.get_mut(position).filter(|entry| !entry.is_removed())?;
        let entry = *place;
        place.key = Value::Unbound;
        place.value = Value::None;
        self.length -= 1;
        if let Some(index) = &mut self.index
            && let Ok(found) = index.find_entry(entry.hash, |at| *at as usize == position)
        {
            found.remove();
        }
        while self.entries.last().is_some_and(Entry::is_removed) {
            self.entries.pop();
        }
        self.first = self.first.min(self.entries.len() as u32);
        self.first = self.entry_from(0).map_or(0, |(first, _)| first as u32);
        Some(entry)
    }

    pub(super) fn remove_last(&mut self) {
        self.remove(self.entries.len().saturating_sub(1));
    }

    /// Closes the holes that removed entries left, if they are most of the table.
    pub(super) fn compact(&mut self) {
        if self.entries.len() > self.len() * 2 + SCANNED_ENTRIES {
            self.entries.retain(|entry| !entry.is_removed());
            self.first = 0;
            self.rebuild_index();
        }
    }

    fn rebuild_index(&mut self) {
        let mut index = HashTable::with_capacity(self.entries.capacity().min(self.len() * 2));
        for (position, entry) in (0..).zip(&self.entries) {
            if !entry.is_removed() {
                index.insert_unique(entry.hash, position, |at| hash_at(&self.entries, *at));
            }
        }
        self.index = Some(Box::new(index));
    }

    pub(super) fn trace(&self, visit: &mut impl FnMut(Value)) {
        for entry in &self.entries {
            visit(entry.key);
            visit(entry.value);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let each = if self.index.is_some() { Self::ENTRY_BYTES } else { size_of::<Entry>() };
        self.entries.capacity() * each
    }
}

fn hash_at(entries: &[Entry], position: u32) -> u64 {
    entries.get(position as usize).map_or(0, |entry| entry.hash)
}
