//! Iterators, and the state of generators between their items.

use super::{Fallible, Fault, Heap, Id, Knowledge, Need, Object, Part, Stepper, Value, raise};

#[derive(Debug, Clone)]
pub(crate) enum Iter {
    /// Over a list, a tuple or a deque, which may change meanwhile.
    Items {
        list: Id,
        next: usize,
    },
    /// Backwards from the item before `end`.
    Reversed {
        list: Id,
        end: usize,
    },
    Range {
        next: i64,
        step: i64,
        left: u64,
    },
    Characters {
        text: Id,
        offset: usize,
    },
    /// Over a dict or a set, whose keys must not change: `shape` is its length and its last position.
    Entries {
        table: Id,
        part: Part,
        next: usize,
        shape: (usize, usize),
    },
    /// `inner` is not a generator.
    Enumerate {
        inner: Id,
        count: i64,
    },
    /// None of them is a generator.
    Zip(Vec<Id>),
    /// Over an object of the standard library that keeps its own place.
    Native(Id, Stepper),
    Generator(Box<Generator>),
    Finished,
}

/// A call that has yielded, or not started.
#[derive(Debug, Clone)]
pub(crate) struct Generator {
    /// The machine's number for its code.
    pub(crate) code: u32,
    pub(crate) next_instruction: u32,
    /// Empty while it runs, when the machine has them.
    pub(crate) registers: Vec<Value>,
    pub(crate) state: GeneratorState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum GeneratorState {
    Suspended,
    Running,
}

impl Iter {
    pub(super) fn trace(&self, visit: &mut impl FnMut(Value)) {
        match self {
            Self::Items { list, .. } | Self::Reversed { list, .. } => visit(Value::List(*list)),
            Self::Characters { text, .. } => visit(Value::Str(*text)),
            Self::Entries { table, .. } => visit(Value::Dict(*table)),
            Self::Enumerate { inner, .. } => visit(Value::Iterator(*inner)),
            Self::Zip(inner) => inner.iter().copied().map(Value::Iterator).for_each(visit),
            Self::Native(id, _) => visit(Value::Native(*id)),
            Self::Generator(generator) => generator.registers.iter().copied().for_each(visit),
            Self::Range { .. } | Self::Finished => {}
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Zip(inner) => size_of_val(inner.as_slice()),
            Self::Generator(generator) => {
                size_of::<Generator>() + size_of_val(generator.registers.as_slice())
            }
            _ => 0,
        }
    }
}

impl Heap {
    #[inline]
    pub(crate) fn new_iterator(&mut self, iterator: Iter) -> Fallible<Id> {
        self.allocate(Object::Iterator(iterator))
    }

    /// An iterator over items that are already worked out.
    pub(crate) fn iterator_over(&mut self, items: Vec<Value>) -> Fallible<Value> {
        let list = self.new_list(items)?;
        self.iterate(list).map(Value::Iterator)
    }

    /// `iter(value)`
    #[inline]
    pub(crate) fn iterate(&mut self, value: Value) -> Fallible<Id> {
        let iterator = match value {
            Value::Iterator(id) => return Ok(id),
            Value::List(list) | Value::Tuple(list) | Value::Deque(list) => {
                Iter::Items { list, next: 0 }
            }
            Value::Range(id) => {
                let range = self.range(id)?;
                Iter::Range { next: range.start, step: range.step, left: range.len() }
            }
            Value::Str(text) => Iter::Characters { text, offset: 0 },
            Value::Dict(id) | Value::Set(id) | Value::FrozenSet(id) => {
                self.entries(id, Part::Keys)?
            }
            Value::View(part, id) => self.entries(id, part)?,
            Value::Bytes(_) => {
                let bytes = self.bytes(value)?;
                self.check_room_for_items(bytes.len())?;
                let list =
                    self.new_list(bytes.iter().map(|byte| Value::Int((*byte).into())).collect())?;
                return self.iterate(list);
            }
            Value::Native(id) => {
                let native = self.any_native(id)?;
                if let Some(stepper) = native.stepper() {
                    return self.new_iterator(Iter::Native(id, stepper));
                }
                let inner = native.iterate(self)?;
                return self.iterate(inner);
            }
            Value::Unknown(_) | Value::Gap => return Err(Fault::Unknown),
            _ => raise!(TYPE_ERROR, "'{}' object is not iterable", self.class_of(value).name),
        };
        self.new_iterator(iterator)
    }

    fn entries(&mut self, table: Id, part: Part) -> Fallible<Iter> {
        self.require(table, Knowledge::Partial)?;
        self.make_table(table)?;
        let entries = self.table(table)?;
        Ok(Iter::Entries { table, part, next: 0, shape: (entries.len(), entries.end()) })
    }

    /// How many items a loop has not come to, or 0 if only running it would tell.
    pub(crate) fn items_left(&self, iterator: Value) -> usize {
        let mut id = iterator.id();
        while let Some(Object::Iterator(iterator)) = id.map(|id| self.contents(id)) {
            id = match *iterator {
                Iter::Items { list, next } => {
                    return self.list_len(list).unwrap_or(0).saturating_sub(next);
                }
                Iter::Reversed { end, .. } => return end,
                Iter::Range { left, .. } => return usize::try_from(left).unwrap_or(usize::MAX),
                Iter::Entries { next, shape: (length, end), .. } if length == end => {
                    return end - next;
                }
                Iter::Enumerate { inner, .. } => Some(inner),
                _ => None,
            };
        }
        0
    }

    /// Whether only the machine can get this value's items.
    pub(crate) fn is_generator(&self, value: Value) -> bool {
        let Value::Iterator(id) = value else { return false };
        matches!(self.contents(id), Object::Iterator(Iter::Generator(_)))
    }

    /// Fails with [`Need::Items`] if one of these is a generator. A builtin that uses up several
    /// iterables asks this first, since it will be tried again from its start.
    pub(crate) fn require_plain(&self, iterables: &[Value]) -> Fallible<()> {
        for value in iterables {
            if let Value::Iterator(id) = *value
                && self.is_generator(*value)
            {
                return Err(Fault::Needs(Need::Items(id)));
            }
        }
        Ok(())
    }

    /// All items of an iterable, which uses up an iterator.
    pub(crate) fn items(&mut self, iterable: Value) -> Fallible<Vec<Value>> {
        match iterable {
            Value::List(id) | Value::Tuple(id) | Value::Deque(id) => {
                self.check_room_for_items(self.list_len(id)?)?;
                return Ok(self.list(id)?.to_vec());
            }
            Value::Range(id) => {
                let length = usize::try_from(self.range(id)?.len()).unwrap_or(usize::MAX);
                self.check_room_for_items(length)?;
            }
            _ => {}
        }
        let iterator = self.iterate(iterable)?;
        let mut items = Vec::new();
        while let Some(item) = self.next(iterator)? {
            self.check_room(size_of_val(items.as_slice()))?;
            items.push(item);
        }
        Ok(items)
    }

    /// The items that an iterator has left. It will still give them.
    pub(super) fn peek_items(&mut self, iterator: Id) -> Fallible<Vec<Value>> {
        let items = self.items(Value::Iterator(iterator))?;
        self.refill(iterator, items.clone())?;
        Ok(items)
    }

    /// Makes an iterator that was used up give these items.
    pub(crate) fn refill(&mut self, iterator: Id, items: Vec<Value>) -> Fallible<()> {
        let list = self.new_list_with(items, Value::None)?;
        *self.object_mut(iterator)? = Object::Iterator(Iter::Items { list, next: 0 });
        Ok(())
    }

    /// The next item, paid for. A generator fails with [`Need::Items`].
    #[inline]
    pub(crate) fn next(&mut self, iterator: Id) -> Fallible<Option<Value>> {
        self.step(1)?;
        match self.partial_next(iterator)? {
            Some(Value::Unknown(_) | Value::Gap) => Err(Fault::Unknown),
            item => Ok(item),
        }
    }

    /// The next item, even if it is unknown or a gap.
    #[inline(always)]
    pub(crate) fn partial_next(&mut self, id: Id) -> Fallible<Option<Value>> {
        let item = match self.iterator_mut(id)? {
            Iter::Items { list, next } => {
                let list = *list;
                let index = *next;
                *next += 1;
                self.partial_list(list)?.get(index).copied()
            }
            Iter::Range { left: 0, .. } | Iter::Reversed { end: 0, .. } => None,
            Iter::Range { next, step, left } => {
                let item = *next;
                *next = next.wrapping_add(*step);
                *left -= 1;
                Some(Value::Int(item))
            }
            Iter::Finished => return Ok(None),
            Iter::Generator(_) => return Err(Fault::Needs(Need::Items(id))),
            _ => self.next_of_other(id)?,
        };
        if item.is_none() {
            *self.iterator_mut(id)? = Iter::Finished;
        }
        Ok(item)
    }

    fn next_of_other(&mut self, id: Id) -> Fallible<Option<Value>> {
        match self.iterator_mut(id)? {
            Iter::Reversed { list, end } => {
                *end -= 1;
                let list = *list;
                let index = *end;
                self.require(list, Knowledge::Partial)?;
                Ok(self.partial_list(list)?.get(index).copied())
            }
            &mut Iter::Characters { text, offset } => {
                let rest = self.str_at(text).get(offset..).unwrap_or_default();
                let Some(character) = rest.chars().next() else { return Ok(None) };
                let offset = offset + character.len_utf8();
                *self.iterator_mut(id)? = Iter::Characters { text, offset };
                self.new_str(character.encode_utf8(&mut [0; 4])).map(Some)
            }
            &mut Iter::Entries { table, part, next, shape } => {
                self.require(table, Knowledge::Partial)?;
                let entries = self.table(table)?;
                if entries.len() != shape.0 {
                    raise!(RUNTIME_ERROR, "a dict or set changed size during iteration");
                }
                if entries.end() != shape.1 {
                    return Err(Fault::unsupported("a dict's keys changed during iteration"));
                }
                let Some((position, &entry)) = entries.entry_from(next) else { return Ok(None) };
                *self.iterator_mut(id)? = Iter::Entries { table, part, next: position + 1, shape };
                match part {
                    Part::Keys => Ok(Some(entry.key)),
                    Part::Values => Ok(Some(entry.value)),
                    Part::Items => self.new_tuple(vec![entry.key, entry.value]).map(Some),
                }
            }
            Iter::Enumerate { inner, count } => {
                let inner = *inner;
                let position = Value::Int(*count);
                *count = count.saturating_add(1);
                match self.next_in_step(inner)? {
                    Some(item) => self.new_tuple(vec![position, item]).map(Some),
                    None => Ok(None),
                }
            }
            &mut Iter::Native(id, stepper) => self.nested(|heap| stepper(heap, Value::Native(id))),
            Iter::Zip(inner) if !inner.is_empty() => {
                let mut items: Vec<_> = inner.iter().copied().map(Value::Iterator).collect();
                for item in &mut items {
                    match self.next_in_step(item.id().unwrap_or(id))? {
                        Some(next) => *item = next,
                        None => return Ok(None),
                    }
                }
                self.new_tuple(items).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The next item of an iterator that goes in step with something else, which a gap would undo.
    fn next_in_step(&mut self, id: Id) -> Fallible<Option<Value>> {
        self.step(1)?;
        match self.nested(|heap| heap.partial_next(id))? {
            Some(Value::Gap) => Err(Fault::Unknown),
            item => Ok(item),
        }
    }

    /// Asks an iterator inside another for an item, unless they nest too deeply.
    fn nested<T>(&mut self, ask: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.depth += 1;
        let item = match self.depth {
            ..=crate::limits::MAX_VALUE_DEPTH => ask(self),
            _ => Err(Fault::too_deep()),
        };
        self.depth -= 1;
        item
    }

    #[inline]
    pub(crate) fn iterator_mut(&mut self, id: Id) -> Fallible<&mut Iter> {
        match self.object_mut(id)? {
            Object::Iterator(iterator) => Ok(iterator),
            _ => Err(Fault::internal("an iterator is something else")),
        }
    }
}
