//! A tool's JSON as values, without converting it.

use std::sync::Arc;

use serde_json::Value as Json;
use yoke::Yoke;

use super::dict::Dict;
use super::list::List;
use super::text::INLINE_BYTES;
use super::{DictKind, Fallible, Fault, Heap, Id, Object, Text, Value};
use crate::json::json_field;

/// A part of a tool's result, which keeps the whole result alive.
pub(crate) type Shared<Part> = Yoke<&'static Part, Arc<Json>>;

pub(super) type SharedFields = Shared<serde_json::Map<String, Json>>;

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

impl Heap {
    /// Wraps JSON that is within the nesting limit.
    pub(crate) fn adopt_json(&mut self, json: Arc<Json>) -> Fallible<Value> {
        self.adopt(Some(Yoke::attach_to_cart(json, |json| json)))
    }

    /// Takes just the fields with these names, so that the rest can be freed. The JSON stays whole if
    /// something else holds it, or if one of them is absent or is large.
    pub(crate) fn adopt_fields(
        &mut self,
        json: Arc<Json>,
        names: impl ExactSizeIterator<Item = Value>,
    ) -> Fallible<Value> {
        let Some(fields) = json.as_object().filter(|_| Arc::strong_count(&json) == 1) else {
            return self.adopt_json(json);
        };
        let dict = self.new_dict(DictKind::Plain, names.len())?;
        for name in names {
            let value = match json_field(fields, self.str(name)?) {
                Some(Json::String(text)) if text.len() <= INLINE_BYTES => Some(self.new_str(text)?),
                field => field.and_then(plain_scalar),
            };
            let Some(value) = value else { return self.adopt_json(json) };
            self.dict_set(dict, name, value)?;
        }
        Ok(Value::Dict(dict))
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
}
