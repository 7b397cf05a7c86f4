//! Making, copying and changing containers through any of their aliases.

use super::dicts::DictClass;
use super::heap::Site;
use super::record::{Field, Presence, Record};
use super::shape::{DictId, Flags, Part, Shape};
use super::{Checker, Reach};

impl<'m> Checker<'m> {
    pub(super) fn new_dict(
        &mut self,
        site: Site,
        class: DictClass,
        record: Record<'m>,
    ) -> Shape<'m> {
        let id = self.heap.dict_at(site);
        if let Some(dict) = self.heap.dict(id) {
            dict.class = class;
            dict.made_in_loop = self.innermost_loop;
        }
        self.heap.fill(id, record);
        Part::Dict(id).into()
    }

    /// What one dict holds here. A field that the program adds only later is merely possible.
    pub(super) fn current_contents(&mut self, id: DictId) -> Record<'m> {
        let mut record = self.heap.contents(id);
        for field in record.fields.values_mut() {
            let is_carried =
                self.innermost_loop.is_some() && field.stored_by_loop == self.innermost_loop;
            let is_stored = field.stored_in == self.heap.pass || is_carried;
            if field.presence == Presence::Assigned && !is_stored {
                field.presence = Presence::Possible;
            }
        }
        record
    }

    /// What a copy of any one of the dicts in `source` holds.
    pub(super) fn copy_contents(&mut self, source: &Shape<'m>) -> Record<'m> {
        let unknown = Shape::from(source.flags.only(Flags::UNKNOWN));
        let mut dicts = source.dicts();
        let Some(first) = dicts.next() else {
            return Record::mapping(unknown.clone().or(Flags::STR), unknown);
        };
        let mut record = self.current_contents(first);
        for id in dicts {
            record.unite(self.current_contents(id));
        }
        if source.is_any() {
            record.unite(Record::mapping(Shape::any(), unknown));
        }
        record
    }

    /// What `dict(source)` holds, where `source` is a dict or has pairs of key and value.
    pub(super) fn entries(&mut self, source: &Shape<'m>) -> Record<'m> {
        let listed = source.filtered(Flags::ANY, |part| !matches!(part, Part::Dict(_)));
        if !listed.is_known() {
            return self.copy_contents(source);
        }
        let pairs = self.heap.iterate(&listed);
        let key = self.heap.unpack(&pairs, 0);
        let value = self.heap.unpack(&pairs, 1);
        let mut record = Record::default();
        record.include(&key, &value);
        if source.is_any() || source.dicts().next().is_some() {
            record.unite(self.copy_contents(source));
        }
        record
    }

    /// `holder[key] = value`
    pub(super) fn store(&mut self, holder: &Shape<'m>, key: &Shape<'m>, value: &Shape<'m>) {
        self.heap.change_unknown(holder, value);
        for id in holder.dicts() {
            self.store_in(id, key, value);
        }
        for id in holder.sequences() {
            match key.single() {
                Some(Part::Integer(position)) => self.heap.set_item(id, position, value),
                _ => self.heap.add_items(id, value),
            }
        }
    }

    /// As [`Self::store`] for a key that is already there, so that it adds no key.
    pub(super) fn replace(&mut self, holder: &Shape<'m>, key: &Shape<'m>, value: &Shape<'m>) {
        let Some(Part::Text(name)) = key.single() else { return self.store(holder, key, value) };
        self.heap.change_unknown(holder, value);
        for id in holder.dicts() {
            if self.heap.lookup(&Part::Dict(id).into(), name).is_found() {
                self.store_in(id, key, value);
            }
        }
    }

    pub(super) fn store_in(&mut self, id: DictId, key: &Shape<'m>, value: &Shape<'m>) {
        if !key.is_spelled_out() {
            return self.heap.store_computed(id, &key.as_key(), value);
        }
        let presence = if key.single().is_some() { Presence::Assigned } else { Presence::Possible };
        for name in key.texts() {
            self.assign_field(id, name, Field::new(value.clone(), presence));
        }
    }

    fn assign_field(&mut self, id: DictId, name: &'m str, mut field: Field<'m>) {
        let is_meant = self.reach == Reach::Live && field.presence != Presence::Optional;
        let at_most = if is_meant { Presence::Assigned } else { Presence::Possible };
        field.presence = field.presence.min(at_most);
        let made_in_loop = self.heap.dict(id).and_then(|dict| dict.made_in_loop);
        field.stored_by_loop = self.innermost_loop.filter(|_| made_in_loop != self.innermost_loop);
        self.heap.store_field(id, name, field);
    }

    /// `dict.update(record)`
    pub(super) fn update_dict(&mut self, id: DictId, record: Record<'m>) {
        for (name, field) in record.fields {
            self.assign_field(id, name, field);
        }
        if !record.keys.is_never() {
            self.heap.store_computed(id, &record.keys, &record.values);
        }
    }

    /// Notes that the program asks whether `holder` has `key`, so that it may read it too.
    pub(super) fn probe(&mut self, holder: &Shape<'m>, key: &Shape<'m>) {
        for name in key.texts() {
            for id in holder.dicts() {
                // Looking it up would count as a read, and cost a pass.
                if !self.heap.has_field(id, name) {
                    let is_unlisted = self.heap.has_unlisted_fields(id);
                    let shape = if is_unlisted { Shape::any() } else { Shape::never() };
                    self.heap.store_field(id, name, Field::new(shape, Presence::Possible));
                }
            }
        }
    }

    /// `del holder[key]`
    pub(super) fn remove(&mut self, holder: &Shape<'m>, key: &Shape<'m>) {
        self.add_items(holder, &Shape::never());
        for id in holder.dicts() {
            self.heap.remove_field(id, key);
        }
    }

    /// Adds items anywhere in the sequences of `holder`.
    pub(super) fn add_items(&mut self, holder: &Shape<'m>, items: &Shape<'m>) {
        self.heap.change_unknown(holder, items);
        for id in holder.sequences() {
            self.heap.add_items(id, items);
        }
    }
}
