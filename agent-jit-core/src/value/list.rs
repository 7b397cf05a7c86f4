//! Lists, tuples and deques.

use super::scratch::Undo;
use super::search::Search;
use super::{Fallible, Fault, Heap, Id, Knowledge, Object, Value};

#[derive(Debug, Clone, Default)]
pub(crate) struct List {
    buffer: Vec<Value>,
    /// The places before this are spare, so that the first item can come and go in constant time.
    start: usize,
    /// A deque's `maxlen`. For a named tuple, a tuple of its type's name and its fields' names.
    extra: Value,
    pub(super) search: Option<Box<Search>>,
}

impl List {
    pub(super) fn new(buffer: Vec<Value>) -> Self {
        Self { buffer, start: 0, extra: Value::None, search: None }
    }

    #[inline]
    pub(crate) fn items(&self) -> &[Value] {
        self.buffer.get(self.start..).unwrap_or_default()
    }

    #[inline]
    pub(super) fn set(&mut self, index: usize, item: Value) {
        self.changes_from(index);
        if let Some(place) = self.buffer.get_mut(self.start + index) {
            *place = item;
        }
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.changes_from(length);
        self.buffer.truncate(self.start + length);
    }

    pub(super) fn insert(&mut self, index: usize, item: Value) {
        self.changes_from(index);
        if index > 0 {
            self.buffer.insert((self.start + index).min(self.buffer.len()), item);
            return;
        }
        if self.start == 0 {
            self.start = self.buffer.len() / 2 + 1;
            self.buffer.splice(..0, std::iter::repeat_n(Value::None, self.start));
        }
        self.start -= 1;
        self.set(0, item);
    }

    fn remove(&mut self, index: usize) -> Option<Value> {
        let item = *self.items().get(index)?;
        self.changes_from(index);
        if index > 0 {
            self.buffer.remove(self.start + index);
            return Some(item);
        }
        self.start += 1;
        if self.start > self.items().len() * 2 + 16 {
            self.close_front();
        }
        Some(item)
    }

    /// Drops the index if it covers the item at this position.
    #[inline]
    fn changes_from(&mut self, index: usize) {
        self.search.take_if(|search| index < search.covered.max(1));
    }

    fn close_front(&mut self) {
        self.buffer.drain(..self.start);
        self.start = 0;
    }

    pub(super) fn trace(&self, visit: &mut impl FnMut(Value)) {
        visit(self.extra);
        if let Some(positions) = self.search.as_ref().and_then(|search| search.positions) {
            visit(Value::Dict(positions));
        }
        self.items().iter().copied().for_each(visit);
    }

    pub(super) fn bytes(&self) -> usize {
        self.buffer.capacity() * size_of::<Value>()
    }
}

impl Heap {
    #[inline]
    pub(crate) fn new_list(&mut self, items: Vec<Value>) -> Fallible<Value> {
        self.allocate(Object::List(List::new(items))).map(Value::List)
    }

    #[inline]
    pub(crate) fn new_tuple(&mut self, items: Vec<Value>) -> Fallible<Value> {
        self.allocate(Object::List(List::new(items))).map(Value::Tuple)
    }

    /// The object of a deque or of a named tuple: see [`Heap::list_extra`].
    pub(crate) fn new_list_with(&mut self, items: Vec<Value>, extra: Value) -> Fallible<Id> {
        self.allocate(Object::List(List { extra, ..List::new(items) }))
    }

    /// A named tuple of a type that the library defines.
    pub(crate) fn new_named_tuple(
        &mut self,
        name: &str,
        fields: &[(&str, Value)],
    ) -> Fallible<Value> {
        let mut names = vec![self.new_str(name)?];
        for (name, _) in fields {
            names.push(self.new_str(name)?);
        }
        let names = self.new_tuple(names)?;
        self.new_list_with(fields.iter().map(|(_, item)| *item).collect(), names).map(Value::Tuple)
    }

    /// A deque's `maxlen`. For a named tuple, a tuple of its type's name and its fields' names.
    /// Otherwise `None`.
    pub(crate) fn list_extra(&self, id: Id) -> Value {
        match self.contents(id) {
            Object::List(list) => list.extra,
            _ => Value::None,
        }
    }

    /// The items of a list, a tuple or a deque.
    #[inline]
    pub(crate) fn list(&mut self, id: Id) -> Fallible<&[Value]> {
        self.require(id, Knowledge::Known)?;
        self.partial_list(id)
    }

    /// The same, even if some of them are unknown or are gaps.
    #[inline]
    pub(crate) fn partial_list(&mut self, id: Id) -> Fallible<&[Value]> {
        Ok(self.open_list(id)?.items())
    }

    #[inline]
    pub(crate) fn list_len(&self, id: Id) -> Fallible<usize> {
        self.require(id, Knowledge::Partial)?;
        match self.contents(id) {
            Object::List(list) => Ok(list.items().len()),
            Object::JsonList(items) => Ok(items.get().len()),
            _ => Err(Fault::internal("a list is something else")),
        }
    }

    /// The items to change at will. [`Heap::reserve`] pays for those added.
    pub(crate) fn list_mut(&mut self, id: Id) -> Fallible<&mut Vec<Value>> {
        self.list(id)?;
        self.save(id);
        let list = self.open_list(id)?;
        list.changes_from(0);
        list.close_front();
        Ok(&mut list.buffer)
    }

    #[inline]
    pub(crate) fn list_push(&mut self, id: Id, item: Value) -> Fallible<()> {
        if !self.is_scratch()
            && let Some(Object::List(List { buffer, .. })) = self.contents_mut(id)
            && buffer.len() < buffer.capacity()
        {
            buffer.push(item);
            return Ok(());
        }
        self.grow_list(id, item)
    }

    fn grow_list(&mut self, id: Id, item: Value) -> Fallible<()> {
        self.make_room(id)?;
        self.record(id, Undo::Pop);
        self.note_item(id, item);
        self.open_list(id)?.buffer.push(item);
        Ok(())
    }

    /// Pays for the buffer's next growth, if it is full.
    #[inline]
    fn make_room(&mut self, id: Id) -> Fallible<()> {
        let buffer = &self.open_list(id)?.buffer;
        if buffer.len() < buffer.capacity() {
            return Ok(());
        }
        let more = (buffer.capacity() / 2).max(4);
        self.reserve(more * size_of::<Value>())?;
        self.open_list(id)?.buffer.reserve_exact(more);
        Ok(())
    }

    /// `index` must be in range.
    #[inline]
    pub(crate) fn list_set(&mut self, id: Id, index: usize, item: Value) -> Fallible<()> {
        self.require(id, Knowledge::Partial)?;
        if let Some(&old) = self.partial_list(id)?.get(index) {
            self.record(id, Undo::SetItem { index, item: old });
            self.note_item(id, item);
            self.open_list(id)?.set(index, item);
        }
        Ok(())
    }

    /// An `index` past the end appends. It takes constant time at either end.
    pub(crate) fn list_insert(&mut self, id: Id, index: usize, item: Value) -> Fallible<()> {
        let length = self.list(id)?.len();
        if index >= length {
            return self.list_push(id, item);
        }
        if index > 0 {
            self.scan(length - index)?;
        }
        self.reserve(2 * size_of::<Value>())?;
        self.save(id);
        self.open_list(id)?.insert(index, item);
        Ok(())
    }

    /// Takes out the item, if there is one. It takes constant time at either end.
    pub(crate) fn list_remove(&mut self, id: Id, index: usize) -> Fallible<Option<Value>> {
        self.require(id, Knowledge::Known)?;
        self.partial_list_remove(id, index)
    }

    /// The same, where a gap counts as one item.
    pub(crate) fn partial_list_remove(&mut self, id: Id, index: usize) -> Fallible<Option<Value>> {
        if index > 0 {
            let moved = self.partial_list(id)?.len().saturating_sub(index);
            self.scan(moved)?;
        }
        let item = self.open_list(id)?.remove(index);
        if let Some(item) = item {
            self.record(id, Undo::Insert { index, item });
        }
        Ok(item)
    }

    /// The list, with a value for each item if it was still a tool's JSON.
    #[inline(always)]
    fn open_list(&mut self, id: Id) -> Fallible<&mut List> {
        self.require(id, Knowledge::Gaps)?;
        if let Object::JsonList(items) = self.contents(id) {
            self.expand_list(id, &items.clone())?;
        }
        match self.contents_mut(id) {
            Some(Object::List(list)) => Ok(list),
            _ => Err(Fault::internal("a list is something else")),
        }
    }
}
