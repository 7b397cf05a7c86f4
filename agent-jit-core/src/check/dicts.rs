//! The nodes for dicts.

use super::heap::{Heap, Site, Status};
use super::record::{Field, Presence, Record};
use super::shape::{DictId, Flags, Part, Shape};
use crate::types::{ObjectType, Rest, Type};
use crate::value::{Class, class};

/// Once a pass has copied this many fields, further copies are untyped. Otherwise a long run of
/// `x = {**x, "a": 1}` would take quadratic time.
const MAX_COPIED_FIELDS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DictClass {
    Plain,
    Counter,
    Ordered,
    Default,
    /// What `try(...)` gives with no default.
    Attempt,
    /// A row that `group_by` or `count_by` gives.
    Group,
}

impl DictClass {
    pub(super) fn class(self) -> &'static Class {
        match self {
            Self::Plain | Self::Attempt | Self::Group => &class::DICT,
            Self::Counter => &class::COUNTER,
            Self::Ordered => &class::ORDERED_DICT,
            Self::Default => &class::DEFAULT_DICT,
        }
    }

    pub(super) fn of_copy(self) -> Self {
        if matches!(self, Self::Attempt | Self::Group) { Self::Plain } else { self }
    }
}

pub(super) struct Dict<'m> {
    pub(super) status: Status,
    pub(super) class: DictClass,
    /// The fields that a tool's schema declares. They are typed only when they are read.
    pub(super) schema: Option<&'m ObjectType>,
    /// What the program put in.
    record: Record<'m>,
    /// What the program stored under computed string keys, and so perhaps over any field.
    overwrites: Shape<'m>,
    /// The program removes computed keys.
    may_lose_any: bool,
    /// The innermost loop around the place that makes it.
    pub(super) made_in_loop: Option<usize>,
}

impl<'m> Dict<'m> {
    /// Whether reading an absent key gives a value.
    fn has_default(&self) -> bool {
        matches!(self.class, DictClass::Counter | DictClass::Default)
    }

    /// Every shape that the program put in.
    pub(super) fn stored(&self) -> impl Iterator<Item = &Shape<'m>> {
        let fields = self.record.fields.values().map(|field| &field.shape);
        fields.chain([&self.record.keys, &self.record.values, &self.overwrites])
    }
}

/// What some dicts say about one name.
#[derive(Default)]
pub(super) struct Lookup<'m> {
    pub(super) shape: Shape<'m>,
    /// A schema or a display names it.
    pub(super) is_declared: bool,
    /// It is declared, and may be absent.
    pub(super) is_optional: bool,
    /// Only the run can tell whether some dict has it.
    pub(super) is_dynamic: bool,
    /// Some dict cannot have it.
    pub(super) is_lacking: bool,
    /// Some dict is a tool's data.
    pub(super) is_data: bool,
}

impl Lookup<'_> {
    pub(super) fn is_found(&self) -> bool {
        self.is_declared || self.is_dynamic
    }

    pub(super) fn may_be_absent(&self) -> bool {
        self.is_declared && (self.is_optional || self.is_lacking)
    }
}

impl<'m> Heap<'m> {
    pub(super) fn dict_at(&mut self, site: Site) -> DictId {
        let id = *self.sites.entry((site, None)).or_insert_with(|| {
            self.dicts.push(Dict {
                status: Status::default(),
                class: DictClass::Plain,
                schema: None,
                record: Record::default(),
                overwrites: Shape::never(),
                may_lose_any: false,
                made_in_loop: None,
            });
            self.dicts.len() as u32 - 1
        });
        DictId(id)
    }

    pub(super) fn dict(&mut self, id: DictId) -> Option<&mut Dict<'m>> {
        self.dicts.get_mut(id.0 as usize)
    }

    pub(super) fn dict_class(&self, id: DictId) -> DictClass {
        self.dicts.get(id.0 as usize).map_or(DictClass::Plain, |dict| dict.class)
    }

    /// Whether every value of `shape` is a dict of this class.
    pub(super) fn is_dict_of(&self, shape: &Shape<'m>, class: DictClass) -> bool {
        shape.is_known()
            && shape.scalars() == Flags::EMPTY
            && shape
                .parts()
                .all(|part| matches!(part, Part::Dict(id) if self.dict_class(id) == class))
    }

    /// Whether a schema or the program names this field of the dict.
    pub(super) fn has_field(&self, id: DictId, name: &str) -> bool {
        self.dicts.get(id.0 as usize).is_some_and(|dict| {
            dict.record.fields.contains_key(name)
                || dict.schema.is_some_and(|schema| schema.fields.contains_key(name))
        })
    }

    /// Whether the dict may have fields that nothing describes.
    pub(super) fn has_unlisted_fields(&self, id: DictId) -> bool {
        self.dicts.get(id.0 as usize).is_some_and(|dict| match dict.schema {
            Some(schema) => matches!(schema.rest, Rest::Unlisted),
            None => dict.record.is_data,
        })
    }

    /// Adds the contents that a dict is made with.
    pub(super) fn fill(&mut self, id: DictId, record: Record<'m>) {
        for (name, field) in record.fields {
            self.store_field(id, name, field);
        }
        let Some(dict) = self.dicts.get_mut(id.0 as usize) else { return };
        let has_new_keys = dict.record.keys.join(&record.keys);
        let has_new_values = dict.record.values.join(&record.values);
        dict.record.is_data |= record.is_data;
        self.note_stored(id, &record.keys, has_new_keys);
        self.note_stored(id, &record.values, has_new_values);
    }

    pub(super) fn store_field(&mut self, id: DictId, name: &'m str, mut field: Field<'m>) {
        let Some(dict) = self.dicts.get_mut(id.0 as usize) else { return };
        field.stored_in = self.pass;
        let has_grown = match dict.record.fields.get_mut(name) {
            Some(known) => known.join(&field),
            None => dict.record.fields.insert(name, field.clone()).is_none(),
        };
        self.note_stored(id, &field.shape, has_grown);
    }

    /// Stores a value under a key that is not known until the run.
    pub(super) fn store_computed(&mut self, id: DictId, key: &Shape<'m>, value: &Shape<'m>) {
        self.fill(id, Record::mapping(key.clone(), value.clone()));
        if key.has(Flags::STR | Flags::ANY)
            && let Some(dict) = self.dict(id)
        {
            let has_grown = dict.overwrites.join(value);
            self.note_stored(id, value, has_grown);
        }
    }

    fn note_stored(&mut self, id: DictId, value: &Shape<'m>, has_grown: bool) {
        let Some(dict) = self.dicts.get(id.0 as usize) else { return };
        self.is_stale |= has_grown && dict.status.read_in == self.pass;
        self.has_callable_fields |= value.parts().any(Part::is_callable);
        if dict.status.is_open {
            self.open(value);
        }
    }

    /// Notes that the program may remove the field that `key` names.
    pub(super) fn remove_field(&mut self, id: DictId, key: &Shape<'m>) {
        let Some(dict) = self.dicts.get_mut(id.0 as usize) else { return };
        if !key.is_spelled_out() {
            self.is_stale |= !dict.may_lose_any && dict.status.read_in == self.pass;
            dict.may_lose_any = true;
            return;
        }
        for name in key.texts() {
            if self.has_field(id, name) {
                let unchanged = Field::new(Shape::never(), Presence::Possible);
                self.store_field(id, name, Field { may_be_removed: true, ..unchanged });
            }
        }
    }

    /// The field `name` of the dicts in `holder`.
    pub(super) fn lookup(&mut self, holder: &Shape<'m>, name: &str) -> Lookup<'m> {
        let mut lookup = Lookup {
            shape: holder.flags.only(Flags::UNKNOWN).into(),
            is_dynamic: holder.is_any(),
            ..Lookup::default()
        };
        for id in holder.dicts() {
            self.lookup_in(id, name, &mut lookup);
        }
        lookup
    }

    fn lookup_in(&mut self, id: DictId, name: &str, lookup: &mut Lookup<'m>) {
        let Some(dict) = self.dicts.get_mut(id.0 as usize) else { return };
        dict.status.read_in = self.pass;
        let is_open = dict.status.is_open;
        let schema = dict.schema;
        lookup.is_data |= schema.is_some() || dict.record.is_data;

        let stored = dict.record.fields.get(name);
        let declared = schema.and_then(|schema| schema.fields.get(name));
        let declared = declared.filter(|field| !matches!(field.ty, Type::Never));
        let presence = match declared {
            Some(field) if field.optional => Some(Presence::Optional),
            Some(_) => Some(Presence::Always),
            None => stored.map(|field| field.presence),
        };
        let is_declared = presence >= Some(Presence::Always);
        let mut is_dynamic = is_open || self.is_loose || stored.is_some();
        let mut shape = dict.overwrites.clone();
        if let Some(field) = stored {
            shape.join(&field.shape);
        }
        if !is_declared && (dict.record.has_other_names() || dict.has_default()) {
            is_dynamic = true;
            shape.join(&dict.record.values);
        }
        if let Some(field) = declared {
            shape.join(&self.data(&field.ty));
        } else if let Some(others) = schema.and_then(|schema| self.other_data(schema)) {
            is_dynamic = true;
            shape.join(&others);
        }

        lookup.is_declared |= is_declared;
        lookup.is_optional |= presence == Some(Presence::Optional);
        lookup.is_dynamic |= !is_declared && is_dynamic;
        lookup.is_lacking |= !is_declared && !is_dynamic;
        lookup.shape.join(&self.as_read(shape, is_open));
    }

    /// The values of the fields that a schema allows without naming them, if it allows any.
    fn other_data(&mut self, schema: &'m ObjectType) -> Option<Shape<'m>> {
        match &schema.rest {
            Rest::Open { value } => Some(self.data(value)),
            _ => schema.other_fields().map(|_| Shape::any()),
        }
    }

    pub(super) fn keys(&mut self, id: DictId) -> Shape<'m> {
        let Some(dict) = self.dicts.get_mut(id.0 as usize) else { return Shape::any() };
        dict.status.read_in = self.pass;
        let mut keys = dict.record.keys.clone();
        if dict.schema.is_some_and(|schema| schema.other_fields().is_none()) {
            keys.add_flags(Flags::FIELD_NAME);
        }
        if dict.schema.is_some() || !dict.record.fields.is_empty() {
            keys.add_flags(Flags::STR);
        }
        let is_open = dict.status.is_open;
        self.as_read(keys, is_open)
    }

    /// All that one dict holds.
    pub(super) fn contents(&mut self, id: DictId) -> Record<'m> {
        let Some(dict) = self.dicts.get_mut(id.0 as usize) else { return Record::default() };
        dict.status.read_in = self.pass;
        let schema = dict.schema;
        self.copied_fields += dict.record.fields.len() + schema.map_or(0, |s| s.fields.len());
        if self.copied_fields > MAX_COPIED_FIELDS {
            self.escape(&Part::Dict(id).into());
            return Record::mapping(Shape::any(), Shape::any());
        }
        let is_open = dict.status.is_open;
        let may_lose_any = dict.may_lose_any;
        let overwrites = dict.overwrites.clone();
        let mut record = dict.record.clone();
        if let Some(schema) = schema {
            self.add_declared(&mut record, schema);
        }
        let other_values = if record.has_other_names() { &record.values } else { &overwrites };
        for field in record.fields.values_mut() {
            field.may_be_removed |= may_lose_any || is_open;
            field.shape.join(&overwrites);
            if field.presence < Presence::Always {
                field.shape.join(other_values);
            }
            field.shape = self.as_read(std::mem::take(&mut field.shape), is_open);
        }
        record.keys = self.as_read(record.keys, is_open);
        record.values = self.as_read(record.values, is_open);
        record
    }

    fn add_declared(&mut self, record: &mut Record<'m>, schema: &'m ObjectType) {
        let stored = std::mem::take(&mut record.fields);
        for (name, declared) in &schema.fields {
            if !matches!(declared.ty, Type::Never) {
                let presence =
                    if declared.optional { Presence::Optional } else { Presence::Always };
                let field = Field::new(self.data(&declared.ty), presence);
                record.fields.insert(name, Field { stored_in: self.pass, ..field });
            }
        }
        for (name, field) in stored {
            record.fields.entry(name).or_insert_with(|| field.clone()).join(&field);
        }
        if let Some(others) = self.other_data(schema) {
            record.keys.add_flags(Flags::STR);
            record.values.join(&others);
        }
        record.is_data = true;
    }

    /// The values of the dicts in `holder`.
    pub(super) fn values(&mut self, holder: &Shape<'m>) -> Shape<'m> {
        let mut values = Shape::from(holder.flags.only(Flags::UNKNOWN));
        for id in holder.dicts() {
            values.join(&self.contents(id).all_values());
        }
        values
    }

    /// The names that can be read from the dicts in `holder`, for messages.
    pub(super) fn field_names(&self, holder: &Shape<'m>) -> Vec<&'m str> {
        let mut names = indexmap::IndexSet::<_, foldhash::fast::RandomState>::default();
        for dict in holder.dicts().filter_map(|id| self.dicts.get(id.0 as usize)) {
            for (name, field) in dict.schema.iter().flat_map(|schema| &schema.fields) {
                if !matches!(field.ty, Type::Never) {
                    names.insert(name.as_str());
                }
            }
            names.extend(dict.record.fields.keys().copied());
        }
        names.into_iter().collect()
    }
}
