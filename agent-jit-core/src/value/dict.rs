//! Dicts and sets.
//!
//! A dict that a tool sent stays JSON while the program reads its fields or sets a few. Those few
//! are kept beside it, as are the lists and dicts that were read from it, so that each stays one
//! object.

use serde_json::Value as Json;
use smallvec::SmallVec;

use super::json::{SharedFields, is_container, part, plain_scalar};
use super::scratch::Undo;
use super::table::{Entry, Table};
use super::{Fallible, Fault, Heap, Id, Knowledge, Object, Value};
use crate::json::{is_same_name, json_field};

/// With more fields than this beside it, a tool's dict becomes a table.
const MAX_CHANGES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DictKind {
    Plain,
    Ordered,
    Counter,
    /// A `defaultdict`, with the cell that holds its factory.
    Default(Id),
}

#[derive(Debug, Clone)]
pub(crate) struct Dict {
    pub(super) kind: DictKind,
    pub(super) body: Body,
}

#[derive(Debug, Clone)]
pub(super) enum Body {
    Table(Table),
    Json { fields: SharedFields, changes: Box<[Change]> },
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Change {
    pub(super) field: Field,
    pub(super) value: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    /// One that the JSON has, by the address of its value there.
    Sent(usize),
    /// A new one, by its name.
    Added(Id),
}

impl Field {
    pub(super) fn sent(json: &Json) -> Self {
        Self::Sent(std::ptr::from_ref(json).addr())
    }

    pub(super) fn changed(self, changes: &[Change]) -> Option<Value> {
        changes.iter().find(|change| change.field == self).map(|change| change.value)
    }
}

impl Dict {
    pub(super) fn of_json(fields: SharedFields) -> Self {
        Self { kind: DictKind::Plain, body: Body::Json { fields, changes: Box::default() } }
    }

    pub(super) fn remove_last(&mut self) {
        if let Body::Table(table) = &mut self.body {
            table.remove_last();
        }
    }

    pub(super) fn trace(&self, visit: &mut impl FnMut(Value)) {
        if let DictKind::Default(factory) = self.kind {
            visit(Value::Cell(factory));
        }
        match &self.body {
            Body::Table(table) => table.trace(visit),
            Body::Json { changes, .. } => {
                for change in changes {
                    if let Field::Added(name) = change.field {
                        visit(Value::Str(name));
                    }
                    visit(change.value);
                }
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match &self.body {
            Body::Table(table) => table.bytes(),
            Body::Json { changes, .. } => size_of_val(&**changes),
        }
    }
}

/// Each `dict_` method takes a set's id too. A set is a dict whose values are all `None`.
impl Heap {
    /// An empty dict, with room for `capacity` entries.
    #[inline]
    pub(crate) fn new_dict(&mut self, kind: DictKind, capacity: usize) -> Fallible<Id> {
        self.check_room(capacity.saturating_mul(Table::ENTRY_BYTES))?;
        self.has_default_dicts |= matches!(kind, DictKind::Default(_));
        self.allocate(Object::Dict(Dict {
            kind,
            body: Body::Table(Table::with_capacity(capacity)),
        }))
    }

    /// A plain dict with these fields.
    pub(crate) fn new_record(&mut self, fields: &[(&str, Value)]) -> Fallible<Value> {
        let id = self.new_dict(DictKind::Plain, fields.len())?;
        for (name, value) in fields {
            let name = self.new_str(name)?;
            self.dict_set(id, name, *value)?;
        }
        Ok(Value::Dict(id))
    }

    /// An empty set or frozen set.
    pub(crate) fn new_set(&mut self) -> Fallible<Id> {
        self.allocate(Object::Set(Table::default()))
    }

    #[inline]
    pub(crate) fn dict_kind(&self, id: Id) -> DictKind {
        match self.contents(id) {
            Object::Dict(dict) => dict.kind,
            _ => DictKind::Plain,
        }
    }

    /// Whether the run has ever made a `defaultdict`, which reading a key can change.
    pub(crate) fn has_default_dicts(&self) -> bool {
        self.has_default_dicts
    }

    /// Whether it is a small plain dict that holds nothing but numbers and strings.
    pub(crate) fn is_flat_record(&self, value: Value) -> bool {
        const MOST_FIELDS: usize = 64;
        let Value::Dict(id) = value else { return false };
        if self.dict_kind(id) != DictKind::Plain
            || !self.dict_len(id).is_ok_and(|length| length <= MOST_FIELDS)
        {
            return false;
        }
        let mut is_flat =
            self.json_dict(id).is_none_or(|(fields, _)| !fields.get().values().any(is_container));
        self.contents(id)
            .trace(&mut |part| is_flat &= part.id().is_none() || matches!(part, Value::Str(_)));
        is_flat
    }

    pub(crate) fn dict_len(&self, id: Id) -> Fallible<usize> {
        self.require(id, Knowledge::Partial)?;
        if let Some((fields, changes)) = self.json_dict(id) {
            let added = changes.iter().filter(|change| matches!(change.field, Field::Added(_)));
            return Ok(fields.get().len() + added.count());
        }
        Ok(self.table(id)?.len())
    }

    pub(crate) fn dict_contains(&mut self, id: Id, key: Value) -> Fallible<bool> {
        Ok(self.partial_dict_get(id, key)?.is_some())
    }

    /// The value under a key. It neither calls a `defaultdict`'s factory nor gives a `Counter`'s 0.
    #[inline]
    pub(crate) fn dict_get(&mut self, id: Id, key: Value) -> Fallible<Option<Value>> {
        match self.partial_dict_get(id, key)? {
            Some(Value::Unknown(_)) => Err(Fault::Unknown),
            found => Ok(found),
        }
    }

    /// The same, even if that value is unknown.
    #[inline]
    pub(crate) fn partial_dict_get(&mut self, id: Id, key: Value) -> Fallible<Option<Value>> {
        match self.look_up(id, key)? {
            Some(Value::Gap) => Err(Fault::Unknown),
            found => Ok(found),
        }
    }

    /// Notes that a look-ahead has skipped code which may set this key.
    pub(crate) fn doubt_key(&mut self, id: Id, key: Value) -> Fallible<()> {
        match self.look_up(id, key)? {
            Some(Value::Gap) => {}
            None => _ = self.dict_set(id, key, Value::Gap)?,
            Some(_) if matches!(self.contents(id), Object::Set(_)) => {}
            Some(_) => _ = self.dict_set(id, key, Value::UNKNOWN)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn look_up(&mut self, id: Id, key: Value) -> Fallible<Option<Value>> {
        self.require(id, Knowledge::Gaps)?;
        let Some((fields, changes)) = self.json_dict(id) else {
            let hash = self.hash(key)?;
            let position = self.find_key(id, hash, key)?;
            let table = self.table(id)?;
            return Ok(position.and_then(|at| table.entry(at)).map(|entry| entry.value));
        };
        let Value::Str(name) = key else { return self.hash(key).map(|_| None) };
        let name = self.str_at(name);
        if !changes.is_empty()
            && let Some(added) = self.added_field(changes, name)
        {
            return Ok(added.changed(changes));
        }
        let Some(json) = json_field(fields.get(), name) else { return Ok(None) };
        let field = Field::sent(json);
        if let Some(value) = field.changed(changes).or_else(|| plain_scalar(json)) {
            return Ok(Some(value));
        }
        let needs_identity = is_container(json);
        if needs_identity && changes.len() >= MAX_CHANGES {
            self.make_table(id)?;
            return self.partial_dict_get(id, key);
        }
        let value = self.adopt(part(fields, |fields| json_field(fields, name)))?;
        if needs_identity {
            self.change_field(id, Change { field, value })?;
        }
        Ok(Some(value))
    }

    /// Sets the value under a key, and tells whether the key is new. An old key keeps its place.
    #[inline]
    pub(crate) fn dict_set(&mut self, id: Id, key: Value, value: Value) -> Fallible<bool> {
        if self.knowledge(id) > Knowledge::Partial {
            // Whether the key is new must be known.
            self.partial_dict_get(id, key)?;
        }
        if let Some((fields, changes)) = self.json_dict(id) {
            if let Value::Str(name) = key
                && changes.len() < MAX_CHANGES
            {
                let text = self.str_at(name);
                let old = json_field(fields.get(), text)
                    .map(Field::sent)
                    .or_else(|| self.added_field(changes, text));
                self.save(id);
                self.note_item(id, value);
                self.change_field(id, Change { field: old.unwrap_or(Field::Added(name)), value })?;
                return Ok(old.is_none());
            }
            self.make_table(id)?;
        }
        let hash = self.hash(key)?;
        let position = self.find_key(id, hash, key)?;
        self.note_item(id, value);
        let table = self.table(id)?;
        if let Some(position) = position {
            if let Some(&Entry { key, value, .. }) = table.entry(position) {
                self.record(id, Undo::SetValue { key, value });
            }
            self.table_mut(id)?.set_value(position, value);
            return Ok(false);
        }
        if table.is_full() {
            self.reserve(table.end().max(4) * Table::ENTRY_BYTES)?;
        }
        self.record(id, Undo::RemoveLastKey);
        self.table_mut(id)?.push(Entry { hash, key, value });
        Ok(true)
    }

    /// Adds to a set, and tells whether the item is new.
    #[inline]
    pub(crate) fn set_add(&mut self, id: Id, item: Value) -> Fallible<bool> {
        self.dict_set(id, item, Value::None)
    }

    /// Takes out a key, and gives its value if it was there.
    pub(crate) fn dict_remove(&mut self, id: Id, key: Value) -> Fallible<Option<Value>> {
        self.require(id, Knowledge::Known)?;
        self.make_table(id)?;
        let hash = self.hash(key)?;
        let Some(position) = self.find_key(id, hash, key)? else { return Ok(None) };
        self.save(id);
        let table = self.table_mut(id)?;
        let entry = table.remove(position);
        table.compact();
        Ok(entry.map(|entry| entry.value))
    }

    pub(crate) fn dict_clear(&mut self, id: Id) -> Fallible<()> {
        match self.object_mut(id)? {
            Object::Dict(dict) => dict.body = Body::Table(Table::default()),
            Object::Set(table) => *table = Table::default(),
            _ => {}
        }
        Ok(())
    }

    /// The oldest key and its value.
    pub(crate) fn dict_first(&mut self, id: Id) -> Fallible<Option<(Value, Value)>> {
        Ok(self.known_table(id)?.entries().next().map(|entry| (entry.key, entry.value)))
    }

    /// The newest key and its value.
    pub(crate) fn dict_last(&mut self, id: Id) -> Fallible<Option<(Value, Value)>> {
        Ok(self.known_table(id)?.entries().next_back().map(|entry| (entry.key, entry.value)))
    }

    /// Each key and its value, in order.
    pub(crate) fn dict_entries(&mut self, id: Id) -> Fallible<Vec<(Value, Value)>> {
        self.require(id, Knowledge::Known)?;
        self.partial_dict_entries(id)
    }

    /// The same, even if some values are unknown.
    pub(crate) fn partial_dict_entries(&mut self, id: Id) -> Fallible<Vec<(Value, Value)>> {
        self.step(self.dict_len(id)?)?;
        self.make_table(id)?;
        Ok(self.table(id)?.entries().map(|entry| (entry.key, entry.value)).collect())
    }

    /// A shallow copy of a dict as this kind, or of a set. A tool's JSON is shared, not copied.
    pub(crate) fn copy_dict(&mut self, id: Id, kind: DictKind) -> Fallible<Id> {
        self.step(self.dict_len(id)? / 2)?;
        if let Some((fields, changes)) = self.json_dict(id) {
            // Both dicts must hold the same inner lists and dicts, so each needs its object now.
            let unread: SmallVec<[String; 2]> = (fields.get().iter())
                .filter(|(_, json)| is_container(json))
                .filter(|(_, json)| Field::sent(json).changed(changes).is_none())
                .map(|(name, _)| name.clone())
                .collect();
            for name in unread {
                let name = self.new_string(name)?;
                self.partial_dict_get(id, name)?;
            }
        }
        let mut copy = self.contents(id).clone();
        if let Object::Dict(dict) = &mut copy {
            dict.kind = kind;
            self.has_default_dicts |= matches!(kind, DictKind::Default(_));
        }
        self.allocate(copy)
    }

    /// Undoes [`Heap::dict_set`] of a key that was there.
    pub(super) fn restore_value(&mut self, id: Id, key: Value, value: Value) {
        // A look-ahead may have used up the steps, and this must not fail for that.
        let steps = self.meter.steps();
        self.meter.rewind(0);
        if let Ok(hash) = self.hash(key)
            && let Ok(Some(position)) = self.find_key(id, hash, key)
            && let Ok(table) = self.table_mut(id)
        {
            table.set_value(position, value);
        }
        self.meter.rewind(steps);
    }

    #[inline]
    fn find_key(&mut self, id: Id, hash: u64, key: Value) -> Fallible<Option<usize>> {
        let table = self.table(id)?;
        if let Value::Str(name) = key {
            let text = self.str_at(name);
            return Ok(table.find(hash, |_, other| match other {
                Value::Str(other) => other == name || is_same_name(self.str_at(other), text),
                _ => false,
            }));
        }
        let mut candidates = SmallVec::<[(usize, Value); 2]>::new();
        let found = table.find(hash, |position, other| match (key, other) {
            (Value::Int(a), Value::Int(b)) => a == b,
            _ => {
                candidates.push((position, other));
                false
            }
        });
        if found.is_some() {
            return Ok(found);
        }
        for (position, other) in candidates {
            if self.is_same_item(key, other)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }

    #[inline]
    pub(super) fn json_dict(&self, id: Id) -> Option<(&SharedFields, &[Change])> {
        match self.contents(id) {
            Object::Dict(Dict { body: Body::Json { fields, changes }, .. }) => {
                Some((fields, changes))
            }
            _ => None,
        }
    }

    fn added_field(&self, changes: &[Change], name: &str) -> Option<Field> {
        changes.iter().map(|change| change.field).find(|field| match field {
            Field::Added(added) => is_same_name(self.str_at(*added), name),
            Field::Sent(_) => false,
        })
    }

    fn change_field(&mut self, id: Id, change: Change) -> Fallible<()> {
        self.reserve(size_of::<Change>())?;
        if let Some(Object::Dict(Dict { body: Body::Json { changes, .. }, .. })) =
            self.contents_mut(id)
        {
            match changes.iter_mut().find(|old| old.field == change.field) {
                Some(old) => *old = change,
                None => *changes = [changes, &[change][..]].concat().into(),
            }
        }
        Ok(())
    }

    /// Turns a tool's dict into a table, one level deep. No program can tell.
    pub(super) fn make_table(&mut self, id: Id) -> Fallible<()> {
        let Some((fields, changes)) = self.json_dict(id) else { return Ok(()) };
        let fields = fields.clone();
        let changes = changes.to_vec();
        let length = fields.get().len() + changes.len();
        self.step(length * 2)?;
        self.reserve(length * Table::ENTRY_BYTES)?;
        let mut table = Table::with_capacity(length);
        for (name, json) in fields.get().iter() {
            let key = self.new_str(name)?;
            let value = match Field::sent(json).changed(&changes).or_else(|| plain_scalar(json)) {
                Some(value) => value,
                None => self.adopt(part(&fields, |fields| json_field(fields, name)))?,
            };
            table.push(Entry { hash: self.hash(key)?, key, value });
        }
        for change in changes {
            if let Field::Added(name) = change.field {
                let key = Value::Str(name);
                table.push(Entry { hash: self.hash(key)?, key, value: change.value });
            }
        }
        if let Some(Object::Dict(dict)) = self.contents_mut(id) {
            dict.body = Body::Table(table);
        }
        Ok(())
    }

    fn known_table(&mut self, id: Id) -> Fallible<&Table> {
        self.require(id, Knowledge::Known)?;
        self.make_table(id)?;
        self.table(id)
    }

    #[inline]
    pub(super) fn table(&self, id: Id) -> Fallible<&Table> {
        match self.contents(id) {
            Object::Dict(Dict { body: Body::Table(table), .. }) | Object::Set(table) => Ok(table),
            _ => Err(Fault::internal("a dict is something else")),
        }
    }

    #[inline]
    fn table_mut(&mut self, id: Id) -> Fallible<&mut Table> {
        match self.contents_mut(id) {
            Some(Object::Dict(Dict { body: Body::Table(table), .. }) | Object::Set(table)) => {
                Ok(table)
            }
            _ => Err(Fault::internal("a dict is something else")),
        }
    }
}
