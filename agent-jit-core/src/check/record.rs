//! The contents of a dict, as a value that can be copied and combined.

use indexmap::IndexMap;

use super::shape::{Flags, Shape};
use crate::source::Span;

/// How sure it is that a dict has a field. Where two apply, the later one holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    /// The program asks whether it is there, or stores it as one of several keys.
    Possible,
    /// The program adds it by name.
    Assigned,
    Always,
    /// A schema lets it be absent, or only some of the dicts have it.
    Optional,
}

#[derive(Debug, Clone)]
pub(super) struct Field<'m> {
    pub(super) shape: Shape<'m>,
    pub(super) presence: Presence,
    /// The keyword argument that it came from.
    pub(super) keyword: Option<Span>,
    /// The last pass that stored it.
    pub(super) stored_in: u8,
    /// The loop that stores it, if the dict was made outside that loop.
    pub(super) stored_by_loop: Option<usize>,
    pub(super) may_be_removed: bool,
}

impl<'m> Field<'m> {
    pub(super) fn new(shape: Shape<'m>, presence: Presence) -> Self {
        Self {
            shape,
            presence,
            keyword: None,
            stored_in: 0,
            stored_by_loop: None,
            may_be_removed: false,
        }
    }

    /// Takes in another description of the same field, and says whether it added anything.
    pub(super) fn join(&mut self, other: &Self) -> bool {
        let has_grown = self.shape.join(&other.shape)
            || other.presence > self.presence
            || (other.may_be_removed && !self.may_be_removed);
        self.presence = self.presence.max(other.presence);
        self.may_be_removed |= other.may_be_removed;
        self.keyword = self.keyword.or(other.keyword);
        self.stored_in = self.stored_in.max(other.stored_in);
        self.stored_by_loop = self.stored_by_loop.or(other.stored_by_loop);
        has_grown
    }

    fn make_optional(&mut self) {
        if self.presence == Presence::Always {
            self.presence = Presence::Optional;
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Record<'m> {
    pub(super) fields: IndexMap<&'m str, Field<'m>, foldhash::fast::RandomState>,
    /// The keys that are not among the fields.
    pub(super) keys: Shape<'m>,
    /// The values under those keys.
    pub(super) values: Shape<'m>,
    /// It is a tool's data or a copy of it, so it may have fields that no schema lists.
    pub(super) is_data: bool,
}

impl<'m> Record<'m> {
    pub(super) fn of(fields: impl IntoIterator<Item = (&'m str, Shape<'m>)>) -> Self {
        let mut record = Self::default();
        for (name, shape) in fields {
            record.set(name, shape);
        }
        record
    }

    pub(super) fn mapping(keys: Shape<'m>, values: Shape<'m>) -> Self {
        Self { keys, values, ..Self::default() }
    }

    /// Whether it may have a string key that is not among the fields.
    pub(super) fn has_other_names(&self) -> bool {
        self.keys.has(Flags::STR | Flags::ANY)
    }

    pub(super) fn set(&mut self, name: &'m str, shape: Shape<'m>) {
        self.fields.insert(name, Field::new(shape, Presence::Always));
    }

    /// Adds a value under a key that may be any of `key`, if there is one at all.
    pub(super) fn include(&mut self, key: &Shape<'m>, value: &Shape<'m>) {
        if !key.is_spelled_out() {
            return self.overwrite(Self::mapping(key.as_key(), value.clone()));
        }
        for name in key.texts() {
            self.join_field(name, Field::new(value.clone(), Presence::Possible));
        }
    }

    fn join_field(&mut self, name: &'m str, mut field: Field<'m>) {
        if let Some(known) = self.fields.get_mut(name) {
            known.shape.join(&field.shape);
            return;
        }
        if self.has_other_names() {
            field.shape.join(&self.values);
        }
        self.fields.insert(name, field);
    }

    /// Adds the contents of `later`, which win where both have a key.
    pub(super) fn overwrite(&mut self, later: Self) {
        if later.has_other_names() {
            for field in self.fields.values_mut() {
                field.shape.join(&later.values);
            }
        }
        for (name, field) in later.fields {
            if field.presence == Presence::Always && !field.may_be_removed {
                self.fields.insert(name, field);
            } else {
                self.join_field(name, field);
            }
        }
        self.keys.join(&later.keys);
        self.values.join(&later.values);
        self.is_data |= later.is_data;
    }

    /// The contents of a dict that is either this one or `other`.
    pub(super) fn unite(&mut self, other: Self) {
        for (name, field) in &mut self.fields {
            if !other.fields.contains_key(name) {
                field.make_optional();
                if other.has_other_names() {
                    field.shape.join(&other.values);
                }
            }
        }
        for (name, mut field) in other.fields {
            if let Some(known) = self.fields.get_mut(name) {
                known.join(&field);
            } else {
                field.make_optional();
                self.join_field(name, field);
            }
        }
        self.keys.join(&other.keys);
        self.values.join(&other.values);
        self.is_data |= other.is_data;
    }

    /// Adds those of the contents of `other` that this may lack.
    pub(super) fn fill_in(&mut self, other: Self) {
        let own = std::mem::replace(self, other);
        self.overwrite(own);
    }

    pub(super) fn all_optional(mut self) -> Self {
        self.fields.values_mut().for_each(Field::make_optional);
        self
    }

    /// What an unknown key gives.
    pub(super) fn all_values(&self) -> Shape<'m> {
        let mut values = self.values.clone();
        for field in self.fields.values() {
            values.join(&field.shape);
        }
        values
    }
}

impl Shape<'_> {
    /// This as a computed key. One with no values counts as any string, to excuse later reads.
    pub(super) fn as_key(&self) -> Self {
        if self.is_never() { Flags::STR.into() } else { self.clone() }
    }
}
