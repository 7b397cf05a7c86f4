//! Crossing the tool boundary, where values are `serde_json::Value`.

use std::sync::Arc;

use num_traits::ToPrimitive;
use serde_json::{Map, Value as Json};
use yoke::Yoke;

use super::dict::{Dict, Field};
use super::list::List;
use super::text::INLINE_BYTES;
use super::{Fallible, Fault, Heap, Id, Knowledge, Object, Text, Value, float_text};
use crate::json::Size;
use crate::limits::MAX_VALUE_DEPTH;

/// A part of a tool's result, which keeps the whole result alive.
pub(crate) type Shared<Part> = Yoke<&'static Part, Arc<Json>>;

pub(super) fn is_container(json: &Json) -> bool {
    matches!(json, Json::Array(_) | Json::Object(_))
}

/// The value of `json` if it needs no object.
#[inline]
pub(super) fn plain_scalar(json: &Json) -> Option<Value> {
    match json {
        Json::Null => Some(Value::None),
        Json::Bool(flag) => Some(Value::Bool(*flag)),
        Json::Number(number) if number.is_f64() => number.as_f64().map(Value::Float),
        Json::Number(number) => number.as_i64().map(Value::Int),
        _ => None,
    }
}

/// The part of `parent` that `pick` finds.
#[inline]
pub(super) fn part<Parent, Part>(
    parent: &Shared<Parent>,
    pick: impl FnOnce(&Parent) -> Option<&Part>,
) -> Option<Shared<Part>> {
    parent.try_map_project_cloned(|parent, _| pick(parent).ok_or(())).ok()
}

fn narrow<Part>(
    json: Shared<Json>,
    pick: impl FnOnce(&Json) -> Option<&Part>,
) -> Option<Shared<Part>> {
    json.try_map_project(|json, _| pick(json).ok_or(())).ok()
}

fn as_string(json: &Json) -> Option<&String> {
    match json {
        Json::String(text) => Some(text),
        _ => None,
    }
}

fn not_json(what: &str) -> Fault {
    Fault::unsupported(format!("{what} cannot become JSON"))
}

impl Heap {
    /// Wraps JSON that is within the nesting limit.
    pub(crate) fn adopt_json(&mut self, json: Arc<Json>) -> Fallible<Value> {
        self.adopt(Some(Yoke::attach_to_cart(json, |json| json)))
    }

    #[inline]
    pub(super) fn adopt(&mut self, json: Option<Shared<Json>>) -> Fallible<Value> {
        let lost = || Fault::internal("a part of a tool's result is missing");
        let json = json.ok_or_else(lost)?;
        if let Some(value) = plain_scalar(json.get()) {
            return Ok(value);
        }
        match json.get() {
            Json::Array(_) => {
                let items = narrow(json, Json::as_array).ok_or_else(lost)?;
                self.allocate_part(Object::JsonList(items)).map(Value::List)
            }
            Json::Object(_) => {
                let fields = narrow(json, Json::as_object).ok_or_else(lost)?;
                self.allocate_part(Object::Dict(Dict::of_json(fields))).map(Value::Dict)
            }
            Json::String(text) if text.len() <= INLINE_BYTES => self.new_str(text),
            Json::String(_) => self.new_text(Text::Json(narrow(json, as_string).ok_or_else(lost)?)),
            number => self.new_integer(number.as_u64().ok_or_else(lost)?.into()),
        }
    }

    /// Gives each item of a tool's list a value of its own. No program can tell.
    #[cold]
    pub(super) fn expand_list(&mut self, id: Id, items: &Shared<Vec<Json>>) -> Fallible<()> {
        let length = items.get().len();
        self.reserve(length.saturating_mul(size_of::<Value>()))?;
        let mut values = Vec::with_capacity(length);
        for (index, json) in items.get().iter().enumerate() {
            values.push(match plain_scalar(json) {
                Some(value) => value,
                None => self.adopt(part(items, |items| items.get(index)))?,
            });
        }
        if let Some(object) = self.contents_mut(id) {
            *object = Object::List(List::new(values));
        }
        Ok(())
    }

    /// The value as JSON. A whole tool result that was not changed is handed back as it came.
    pub(crate) fn to_shared_json(&mut self, value: Value) -> Fallible<Arc<Json>> {
        let whole = match value.id().map(|id| (id, self.contents(id))) {
            Some((_, Object::JsonList(items))) => Some(items.backing_cart()).filter(|result| {
                result.as_array().is_some_and(|all| std::ptr::eq(all, *items.get()))
            }),
            Some((id, Object::Dict(_))) if matches!(value, Value::Dict(_)) => {
                match self.json_dict(id) {
                    Some((fields, [])) => Some(fields.backing_cart()).filter(|result| {
                        result.as_object().is_some_and(|all| std::ptr::eq(all, *fields.get()))
                    }),
                    _ => None,
                }
            }
            _ => None,
        };
        match whole {
            Some(result) => Ok(result.clone()),
            None => self.to_json(value).map(Arc::new),
        }
    }

    /// A copy as JSON: a tuple, set or iterator as a list, and a date or `Decimal` as text.
    pub(crate) fn to_json(&mut self, value: Value) -> Fallible<Json> {
        self.write_json(value, MAX_VALUE_DEPTH, &mut Size::default())
    }

    /// Sharing lets a small value stand for an enormous one, so each part is paid for first.
    fn pay_for_json(&self, size: &mut Size, text_bytes: usize) -> Fallible<()> {
        size.add(text_bytes);
        if size.footprint() > self.copy_allowance() {
            return Err(self.memory_error());
        }
        self.step(2 + text_bytes / 16)
    }

    fn copy_json(&self, json: &Json, room: usize, size: &mut Size) -> Fallible<Json> {
        let mut own = Size::default();
        own.add_json(json, room).ok_or_else(Fault::too_deep)?;
        size.nodes += own.nodes.saturating_sub(1);
        self.step(own.nodes)?;
        self.pay_for_json(size, own.text_bytes)?;
        Ok(json.clone())
    }

    fn write_json(&mut self, value: Value, room: usize, size: &mut Size) -> Fallible<Json> {
        let text_bytes = if let Value::Str(id) = value { self.str_at(id).len() } else { 0 };
        self.pay_for_json(size, text_bytes)?;
        match value {
            Value::None => Ok(Json::Null),
            Value::Bool(flag) => Ok(Json::Bool(flag)),
            Value::Int(integer) => Ok(integer.into()),
            Value::Big(_) => match self.as_integer(value).and_then(|integer| integer.to_u64()) {
                Some(integer) => Ok(integer.into()),
                None => Err(Fault::unsupported(
                    "an int of more than 64 bits cannot become JSON; write str(n)",
                )),
            },
            Value::Float(float) if float.is_finite() => Ok(float.into()),
            Value::Float(float) => Err(not_json(&float_text(float))),
            Value::Str(id) => Ok(self.str_at(id).into()),
            Value::Dict(id) => {
                let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
                self.write_dict(id, room, size).map(Json::Object)
            }
            Value::List(_)
            | Value::Tuple(_)
            | Value::Deque(_)
            | Value::Set(_)
            | Value::FrozenSet(_)
            | Value::View(..)
            | Value::Range(_)
            | Value::Iterator(_) => {
                let room = room.checked_sub(1).ok_or_else(Fault::too_deep)?;
                self.write_items(value, room, size).map(Json::Array)
            }
            Value::Native(id) => match self.any_native(id)?.json_text() {
                Some(text) => Ok(text.into()),
                None => Err(not_json(&format!("a {}", self.class_of(value).name))),
            },
            Value::Exception(_) => {
                Err(Fault::unsupported("an exception cannot become JSON; write str(e)"))
            }
            Value::Bytes(_) => {
                Err(Fault::unsupported("bytes cannot become JSON; write b.decode()"))
            }
            Value::Unknown | Value::Gap => Err(Fault::Unknown),
            _ => Err(not_json(&format!("a {}", self.class_of(value).name))),
        }
    }

    fn write_items(&mut self, value: Value, room: usize, size: &mut Size) -> Fallible<Vec<Json>> {
        if let Value::List(id) = value
            && let Object::JsonList(items) = self.object(id)?
        {
            return items.get().iter().map(|item| self.copy_json(item, room, size)).collect();
        }
        // Writing may be tried again, so it must not use up an iterator.
        let items = match value {
            Value::Iterator(id) => self.peek_items(id)?,
            _ => self.items(value)?,
        };
        let mut list = Vec::with_capacity(items.len());
        for item in items {
            list.push(self.write_json(item, room, size)?);
        }
        Ok(list)
    }

    fn write_dict(&mut self, id: Id, room: usize, size: &mut Size) -> Fallible<Map<String, Json>> {
        self.require(id, Knowledge::Known)?;
        let mut object = Map::with_capacity(self.dict_len(id)?);
        let Some((fields, changes)) = self.json_dict(id) else {
            for (key, value) in self.dict_entries(id)? {
                let name = self.json_key(key)?;
                size.text_bytes = size.text_bytes.saturating_add(name.len());
                if object.insert(name, self.write_json(value, room, size)?).is_some() {
                    let name = self.json_key(key)?;
                    return Err(not_json(&format!("a dict with two keys that read {name:?}")));
                }
            }
            return Ok(object);
        };
        let fields = fields.clone();
        let changes = changes.to_vec();
        for (name, json) in fields.get().iter() {
            let json = match Field::sent(json).changed(&changes) {
                Some(value) => self.write_json(value, room, size)?,
                None => self.copy_json(json, room, size)?,
            };
            object.insert(name.clone(), json);
        }
        for change in changes {
            if let Field::Added(name) = change.field {
                let json = self.write_json(change.value, room, size)?;
                object.insert(self.str_at(name).to_owned(), json);
            }
        }
        Ok(object)
    }

    /// A dict's key as JSON has it.
    fn json_key(&self, key: Value) -> Fallible<String> {
        let text = match key {
            Value::Str(id) => Some(self.str_at(id).to_owned()),
            Value::None => Some("null".to_owned()),
            Value::Bool(flag) => Some(flag.to_string()),
            Value::Int(_) | Value::Big(_) => {
                self.as_integer(key).map(|integer| integer.to_string())
            }
            Value::Float(float) => Some(float_text(float)),
            Value::Native(id) => self.any_native(id)?.json_text(),
            _ => None,
        };
        text.ok_or_else(|| {
            let class = self.class_of(key).name;
            Fault::unsupported(format!(
                "a dict with a {class} as a key cannot become JSON; use text keys, or list(d.items())"
            ))
        })
    }
}
