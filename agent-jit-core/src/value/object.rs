//! Objects. Rows made by one expression share their keys, and adding a field to a row does not copy it.

use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::Value as Json;
use smallvec::SmallVec;

use super::json::{Shared, child, scalar};
use super::rows::json_field;
use super::{Notation, Text, Value, depth_around, is_same_name};
use crate::error::Fallible;
use crate::meter::{Charge, Meter};

#[derive(Debug, Clone)]
pub(crate) enum Object {
    Built(Arc<Record>),
    Json(Shared<serde_json::Map<String, Json>>),
}

#[derive(Debug)]
pub(crate) struct Record {
    /// The object whose fields this one adds to or replaces.
    base: Option<Object>,
    keys: Arc<Keys>,
    values: SmallVec<[Value; 2]>,
    depth: u8,
    layers: u8,
    charge: Charge,
}

/// Past this many additions to one row, copying it beats searching the layers.
const MAX_LAYERS: u8 = 3;
/// The most by which replacing values in place may overstate an object's depth.
const MAX_GROWN_DEPTH: u8 = 8;
/// Up to this many keys, comparing each is faster than hashing.
const SCANNED_KEYS: usize = 12;

/// An object's keys in order.
#[derive(Debug, Default)]
pub(crate) struct Keys {
    names: IndexSet<Text, foldhash::fast::RandomState>,
    /// The keys that were not strings, by position. JSON has only their text, but `{r.id: r}` should
    /// still give its integers back.
    originals: Vec<(usize, Value)>,
    charge: Option<Charge>,
}

impl Keys {
    /// For names that the source spells out. They must be distinct.
    pub(crate) fn literal<'n>(names: impl IntoIterator<Item = &'n str>) -> Arc<Self> {
        Arc::new(Self { names: names.into_iter().map(Text::literal).collect(), ..Self::default() })
    }

    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(|name| &**name)
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &Text> {
        self.names.iter()
    }

    pub(crate) fn name(&self, position: usize) -> Option<&Text> {
        self.names.get_index(position)
    }

    /// Sets a field in `values`. A key that is already there keeps its place.
    fn insert(
        &mut self,
        meter: &mut Meter,
        values: &mut SmallVec<[Value; 2]>,
        key: Value,
        value: Value,
    ) -> Fallible<()> {
        const KEY_BYTES: usize = 48;
        meter.step(4)?;
        let (position, is_new) = self.names.insert_full(key_text(meter, &key)?);
        if let (false, Some(slot)) = (is_new, values.get_mut(position)) {
            *slot = value;
            return Ok(());
        }
        values.push(value);
        if key.as_text().is_none() {
            self.originals.push((position, key));
        }
        self.charge.as_mut().map_or(Ok(()), |charge| charge.grow(KEY_BYTES))
    }

    #[inline]
    fn position(&self, name: &str) -> Option<usize> {
        if self.names.len() <= SCANNED_KEYS {
            self.names().position(|known| is_same_name(known, name))
        } else {
            self.names.get_index_of(name)
        }
    }
}

impl Object {
    /// An object with one value for each of `keys`.
    pub(crate) fn new(
        meter: &mut Meter,
        keys: &Arc<Keys>,
        values: impl IntoIterator<Item = Value>,
    ) -> Fallible<Self> {
        Self::layer(meter, None, keys.clone(), values.into_iter().collect())
    }

    /// Just these fields of a result, if it has them all and none is a container. They stand in for the
    /// result, so like it they are not charged.
    pub(crate) fn excerpt(meter: &Meter, json: &Json, keys: &Arc<Keys>) -> Option<Self> {
        let (fields, mut values) = (json.as_object()?, SmallVec::new());
        for name in keys.names() {
            values.push(match json_field(fields, name)? {
                Json::String(text) => Text::literal(text).into(),
                other => scalar(other)?,
            });
        }
        let (keys, charge) = (keys.clone(), meter.charge(0).ok()?);
        Some(Self::Built(Arc::new(Record {
            base: None,
            keys,
            values,
            depth: 0,
            layers: 0,
            charge,
        })))
    }

    /// Sets the fields of `more` here, if nothing else holds this object. Tells whether it did.
    pub(super) fn extend_in_place(&mut self, meter: &mut Meter, more: &Self) -> Fallible<bool> {
        let Self::Built(record) = self else { return Ok(false) };
        let Some(Record { base: None, keys, values, depth, charge, .. }) = Arc::get_mut(record)
        else {
            return Ok(false);
        };
        let Some(keys) = Arc::get_mut(keys).filter(|keys| keys.charge.is_some()) else {
            return Ok(false);
        };
        // Replacing a value can make the object shallower, which only a pass over all of it would show.
        if *depth > MAX_GROWN_DEPTH && more.fields().any(|(name, _)| keys.position(name).is_some())
        {
            return Ok(false);
        }
        for (key, value) in more.entries() {
            *depth = depth_around(value.depth())?.max(*depth);
            let capacity = values.capacity();
            keys.insert(meter, values, key, value)?;
            charge.grow((values.capacity() - capacity) * size_of::<Value>())?;
        }
        Ok(true)
    }

    /// The values of a flat object that nothing else holds, with their keys.
    pub(super) fn take_values(&mut self) -> Option<(&Keys, SmallVec<[Value; 2]>)> {
        let Self::Built(record) = self else { return None };
        let Record { base: None, keys, values, .. } = Arc::get_mut(record)? else { return None };
        Some((keys, std::mem::take(values)))
    }

    /// This object with fields added or replaced.
    pub(crate) fn with(
        &self,
        meter: &mut Meter,
        keys: &Arc<Keys>,
        values: &[Value],
    ) -> Fallible<Self> {
        let base = if self.layers() < MAX_LAYERS {
            self.clone()
        } else {
            let mut flat = ObjectBuilder::new(meter)?;
            flat.extend(meter, self)?;
            flat.finish(meter)?
        };
        Self::layer(meter, Some(base), keys.clone(), values.iter().cloned().collect())
    }

    fn layer(
        meter: &mut Meter,
        base: Option<Self>,
        keys: Arc<Keys>,
        values: SmallVec<[Value; 2]>,
    ) -> Fallible<Self> {
        meter.step(4 + values.len())?;
        let spilled = if values.spilled() { values.capacity() * size_of::<Value>() } else { 0 };
        let charge = meter.charge(size_of::<Record>() + 16 + spilled)?;
        let depth = depth_around(values.iter().map(Value::depth).max().unwrap_or(0))?
            .max(base.as_ref().map_or(0, Self::depth));
        let layers = base.as_ref().map_or(0, |base| base.layers() + 1);
        Ok(Self::Built(Arc::new(Record { base, keys, values, depth, layers, charge })))
    }

    #[inline]
    pub(crate) fn get(&self, name: &str) -> Option<Value> {
        match self {
            Self::Built(record) => match record.keys.position(name) {
                Some(position) => record.values.get(position).cloned(),
                None => record.base.as_ref()?.get(name),
            },
            Self::Json(json) => child(json, |fields| json_field(fields, name)),
        }
    }

    /// The value under a key of any type.
    pub(crate) fn lookup(&self, meter: &mut Meter, key: &Value) -> Fallible<Option<Value>> {
        Ok(self.get(&key_text(meter, key)?))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        match self {
            Self::Built(record) => {
                record.keys.position(name).is_some()
                    || record.base.as_ref().is_some_and(|base| base.has(name))
            }
            Self::Json(json) => json_field(json.get(), name).is_some(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Built(record) => match &record.base {
                Some(base) => {
                    base.len() + record.keys.names().filter(|name| !base.has(name)).count()
                }
                None => record.values.len(),
            },
            Self::Json(json) => json.get().len(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Built(record) => {
                record.values.is_empty() && record.base.as_ref().is_none_or(Self::is_empty)
            }
            Self::Json(json) => json.get().is_empty(),
        }
    }

    /// The fields in order, under their names as JSON has them.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, Value)> {
        let (built, json) = match self {
            Self::Built(record) => (Some(record.fields()), None),
            Self::Json(json) => (None, Some(json.get().iter())),
        };
        let json = json.into_iter().flatten();
        let json = json.filter_map(|(name, value)| {
            Some((name.as_str(), scalar(value).or_else(|| self.get(name))?))
        });
        built.into_iter().flatten().chain(json)
    }

    /// The fields in order, under the keys that the program gave.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (Value, Value)> {
        self.fields().map(|(name, value)| {
            (self.original_key(name).unwrap_or_else(|| Text::literal(name).into()), value)
        })
    }

    fn original_key(&self, name: &str) -> Option<Value> {
        let Self::Built(record) = self else { return None };
        let Some(position) = record.keys.position(name) else {
            return record.base.as_ref()?.original_key(name);
        };
        match record.keys.originals.binary_search_by_key(&position, |(position, _)| *position) {
            Ok(found) => record.keys.originals.get(found).map(|(_, key)| key.clone()),
            Err(_) => record.keys.name(position).cloned().map(Value::Text),
        }
    }

    /// The keys of a flat object that the program built, for more rows of the same shape to share.
    pub(crate) fn shared_keys(&self) -> Option<&Arc<Keys>> {
        match self {
            Self::Built(record) if record.base.is_none() => Some(&record.keys),
            _ => None,
        }
    }

    /// The tool's row that this is, or adds to.
    #[inline]
    pub(super) fn json_row(&self) -> Option<&serde_json::Map<String, Json>> {
        match self {
            Self::Built(record) => record.base.as_ref()?.json_row(),
            Self::Json(json) => Some(json.get()),
        }
    }

    pub(super) fn depth(&self) -> u8 {
        if let Self::Built(record) = self { record.depth } else { 0 }
    }

    fn layers(&self) -> u8 {
        if let Self::Built(record) = self { record.layers } else { 0 }
    }
}

impl Record {
    fn fields(&self) -> Box<dyn Iterator<Item = (&str, Value)> + '_> {
        let own = self.keys.names().zip(self.values.iter().cloned());
        let Some(base) = &self.base else { return Box::new(own) };
        let inherited = base.fields().map(|(name, value)| {
            let replacement =
                self.keys.position(name).and_then(|position| self.values.get(position));
            (name, replacement.cloned().unwrap_or(value))
        });
        Box::new(inherited.chain(own.filter(|(name, _)| !base.has(name))))
    }
}

/// A key as JSON would write it.
fn key_text(meter: &mut Meter, key: &Value) -> Fallible<Text> {
    match key {
        Value::Text(text) => meter.scan(text.len()).map(|()| text.clone()),
        Value::Int(integer) => Ok(Text::Free(smol_str::format_smolstr!("{integer}"))),
        Value::Float(float) if float.fract() == 0.0 && float.abs() < 1e18 => {
            key_text(meter, &Value::Int(*float as i64))
        }
        // Keys are left out of a value's depth, so they must be shallow.
        _ if key.as_object().is_some() || key.depth() > 1 => {
            Err(key.mismatch("a string, number or tuple as a key"))
        }
        other => Notation::json().text(meter, other),
    }
}

/// Builds an object whose keys are known only at run time.
pub(crate) struct ObjectBuilder {
    keys: Keys,
    values: SmallVec<[Value; 2]>,
}

impl ObjectBuilder {
    pub(crate) fn new(meter: &Meter) -> Fallible<Self> {
        let charge = Some(meter.charge(size_of::<Keys>() + 64)?);
        Ok(Self { keys: Keys { charge, ..Keys::default() }, values: SmallVec::new() })
    }

    /// Sets a field. A key that is already there keeps its place.
    pub(crate) fn insert(&mut self, meter: &mut Meter, key: Value, value: Value) -> Fallible<()> {
        self.keys.insert(meter, &mut self.values, key, value)
    }

    pub(crate) fn extend(&mut self, meter: &mut Meter, object: &Object) -> Fallible<()> {
        object.entries().try_for_each(|(key, value)| self.insert(meter, key, value))
    }

    /// The keys alone, for rows to share.
    pub(crate) fn into_keys(self) -> Arc<Keys> {
        Arc::new(self.keys)
    }

    pub(crate) fn finish(mut self, meter: &mut Meter) -> Fallible<Object> {
        let values = std::mem::take(&mut self.values);
        Object::layer(meter, None, self.into_keys(), values)
    }
}
