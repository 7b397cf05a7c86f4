//! Values as JSON, for a tool's arguments and for the end of a run.

use std::sync::Arc;

use num_traits::ToPrimitive;
use serde_json::{Map, Value as Json};

use super::dict::Field;
use super::{Fallible, Fault, Heap, Id, Knowledge, Object, Value, float_text};
use crate::json::Size;
use crate::limits::MAX_VALUE_DEPTH;

/// A run's value on its way out. Tool results that it holds whole are still shared with the heap.
pub(crate) enum Draft {
    Json(Json),
    Result(Arc<Json>),
    List(Vec<Draft>),
}

impl Draft {
    /// Once the heap is gone, results that nothing else holds are moved and not copied.
    pub(crate) fn finish(self) -> Arc<Json> {
        match self {
            Self::Result(result) => result,
            other => Arc::new(other.into_json()),
        }
    }

    fn into_json(self) -> Json {
        match self {
            Self::Json(json) => json,
            Self::Result(result) => Arc::unwrap_or_clone(result),
            Self::List(items) => items.into_iter().map(Self::into_json).collect(),
        }
    }
}

fn not_json(what: &str) -> Fault {
    Fault::unsupported(format!("{what} cannot become JSON"))
}

impl Heap {
    /// The value as the run's result. Where it is, or lists, whole tool results, they are not copied.
    pub(crate) fn draft_of(&mut self, value: Value) -> Fallible<Draft> {
        if let Some(result) = self.whole_result(value) {
            return Ok(Draft::Result(result.clone()));
        }
        let list = match value {
            Value::List(id) if matches!(self.object(id)?, Object::List(_)) => id,
            _ => return self.json_of(value).map(Draft::Json),
        };
        let room = MAX_VALUE_DEPTH - 1;
        let mut size = Size::default();
        let mut items = Vec::with_capacity(self.list_len(list)?);
        while let Some(&item) = self.list(list)?.get(items.len()) {
            items.push(match self.whole_result(item) {
                Some(result) => {
                    self.pay_for_copy(result, room, &mut size)?;
                    Draft::Result(result.clone())
                }
                None => Draft::Json(self.write_json(item, room, &mut size)?),
            });
        }
        Ok(Draft::List(items))
    }

    /// The tool's result that this value is, if it is all of one and has not been changed.
    fn whole_result(&self, value: Value) -> Option<&Arc<Json>> {
        match value {
            Value::List(id) if let Object::JsonList(items) = self.contents(id) => {
                let result = items.backing_cart();
                std::ptr::eq(result.as_array()?, *items.get()).then_some(result)
            }
            Value::Dict(id) if let Some((fields, [])) = self.json_dict(id) => {
                let result = fields.backing_cart();
                std::ptr::eq(result.as_object()?, *fields.get()).then_some(result)
            }
            _ => None,
        }
    }

    /// A copy as JSON: a tuple, set or iterator as a list, and a date or `Decimal` as text.
    pub(crate) fn json_of(&mut self, value: Value) -> Fallible<Json> {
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
        self.pay_for_copy(json, room, size)?;
        Ok(json.clone())
    }

    fn pay_for_copy(&self, json: &Json, room: usize, size: &mut Size) -> Fallible<()> {
        let mut own = Size::default();
        own.add_json(json, room).ok_or_else(Fault::too_deep)?;
        size.nodes += own.nodes.saturating_sub(1);
        self.step(own.nodes)?;
        self.pay_for_json(size, own.text_bytes)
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
                None if self.class_of(value).name == "coroutine" => {
                    Err(Fault::unsupported("a coroutine cannot become JSON; await it first"))
                }
                None => Err(not_json(&format!("a {}", self.class_of(value).name))),
            },
            Value::Exception(_) => {
                Err(Fault::unsupported("an exception cannot become JSON; write str(e)"))
            }
            Value::Bytes(_) => {
                Err(Fault::unsupported("bytes cannot become JSON; write b.decode()"))
            }
            Value::Unknown(_) | Value::Gap => Err(Fault::Unknown),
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
        let length = self.dict_len(id)?;
        let Some((fields, changes)) = self.json_dict(id) else {
            let mut object = Map::with_capacity(length);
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
        if changes.is_empty() {
            for json in fields.get().values() {
                self.pay_for_copy(json, room, size)?;
            }
            return Ok(Map::clone(fields.get()));
        }
        let fields = fields.clone();
        let changes = changes.to_vec();
        let mut object = Map::with_capacity(length);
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
    pub(crate) fn json_key(&self, key: Value) -> Fallible<String> {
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
