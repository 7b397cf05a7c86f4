//! Crossing the tool boundary, where values are `serde_json::Value`.

use std::sync::Arc;

use serde_json::Value as Json;
use yoke::Yoke;

use super::text::INLINE_BYTES;
use super::{List, Object, Size, Text, Value, depth_error};
use crate::MAX_VALUE_DEPTH;
use crate::error::Fallible;
use crate::meter::Meter;

/// A part of a tool's result, which keeps the whole result alive.
pub(crate) type Shared<Part> = Yoke<&'static Part, Arc<Json>>;

/// Frees JSON of any depth. Its own destructor recurses, and would overflow the stack.
pub(crate) fn dismantle(json: Arc<Json>) {
    let mut parts = Vec::from_iter(Arc::into_inner(json));
    while let Some(part) = parts.pop() {
        match part {
            Json::Array(items) => parts.extend(items),
            Json::Object(fields) => parts.extend(fields.into_values()),
            _ => {}
        }
    }
}

/// The value of `json` if it needs nothing kept alive.
#[inline]
pub(super) fn scalar(json: &Json) -> Option<Value> {
    match json {
        Json::Null => Some(Value::Null),
        Json::Bool(flag) => Some(Value::Bool(*flag)),
        Json::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(integer), _) => Some(Value::Int(integer)),
            (None, Some(integer)) => Some(Value::Big(integer)),
            (None, None) => Some(number.as_f64().map_or(Value::Null, Value::Float)),
        },
        Json::String(text) if text.len() <= INLINE_BYTES => Some(Value::Text(Text::literal(text))),
        _ => None,
    }
}

/// The part of `parent` that `pick` finds.
#[inline]
pub(super) fn child<Parent>(
    parent: &Shared<Parent>,
    pick: impl Fn(&Parent) -> Option<&Json>,
) -> Option<Value> {
    scalar(pick(parent.get())?).or_else(|| {
        parent.try_map_project_cloned(|parent, _| pick(parent).ok_or(())).ok().and_then(borrow)
    })
}

#[inline]
fn borrow(json: Shared<Json>) -> Option<Value> {
    fn narrow<Part>(
        json: Shared<Json>,
        pick: impl FnOnce(&Json) -> Option<&Part>,
    ) -> Option<Shared<Part>> {
        json.try_map_project(|json, _| pick(json).ok_or(())).ok()
    }
    Some(match json.get() {
        Json::Array(_) => Value::List(List::Json(narrow(json, Json::as_array)?)),
        Json::Object(_) => Value::Object(Object::Json(narrow(json, Json::as_object)?)),
        _ => Value::Text(Text::Json(narrow(json, |json| {
            if let Json::String(text) = json { Some(text) } else { None }
        })?)),
    })
}

impl Value {
    /// Wraps a result that [`measure`](super::measure) accepted.
    pub(crate) fn from_json(json: Arc<Json>) -> Self {
        scalar(&json)
            .or_else(|| borrow(Yoke::attach_to_cart(json, |json| json)))
            .unwrap_or_default()
    }

    /// The value as JSON. A whole tool result is handed back as it came, and parts that nothing else holds are moved.
    pub(crate) fn into_shared_json(self, meter: &mut Meter) -> Fallible<Arc<Json>> {
        match self.whole_result() {
            Some(result) => Ok(result.clone()),
            None => self.pay_for_copy(meter).map(|()| Arc::new(self.into_json())),
        }
    }

    /// A copy as JSON.
    pub(crate) fn to_json(&self, meter: &mut Meter) -> Fallible<Json> {
        self.pay_for_copy(meter).map(|()| self.copy_as_json())
    }

    /// Comes first, so that a copy that is too large is refused before any of it is made.
    fn pay_for_copy(&self, meter: &mut Meter) -> Fallible<()> {
        let mut size = Size::default();
        self.add_size(meter, MAX_VALUE_DEPTH, &mut size)?;
        meter.step(size.nodes * 4)?;
        meter.scan(size.text_bytes)
    }

    fn whole_result(&self) -> Option<&Arc<Json>> {
        fn whole<Part>(
            part: &Shared<Part>,
            as_part: impl Fn(&Json) -> Option<&Part>,
        ) -> Option<&Arc<Json>> {
            let result = part.backing_cart();
            std::ptr::eq(as_part(result)?, *part.get()).then_some(result)
        }
        match self {
            Self::List(List::Json(part)) => whole(part, Json::as_array),
            Self::Object(Object::Json(part)) => whole(part, Json::as_object),
            _ => None,
        }
    }

    fn into_json(mut self) -> Json {
        if let Some(result) = self.whole_result().cloned() {
            drop(self);
            return Arc::unwrap_or_clone(result);
        }
        let moved = match &mut self {
            Self::List(list) => {
                list.take_values().map(|items| items.into_iter().map(Self::into_json).collect())
            }
            Self::Object(object) => object.take_values().map(|(keys, values)| {
                keys.names().zip(values.into_iter().map(Self::into_json)).collect()
            }),
            _ => None,
        };
        moved.unwrap_or_else(|| self.copy_as_json())
    }

    fn add_size(&self, meter: &Meter, room: usize, size: &mut Size) -> Fallible<()> {
        let whole_result = self.whole_result();
        match whole_result {
            Some(result) => size.add_json(result, room).ok_or_else(depth_error)?,
            None => size.add(self.as_text().map_or(0, |text| text.len())),
        }
        if size.footprint() > meter.copy_allowance() {
            return Err(meter.memory_error());
        }
        if whole_result.is_some() || !matches!(self, Self::List(_) | Self::Object(_)) {
            return Ok(());
        }
        let room = room.checked_sub(1).ok_or_else(depth_error)?;
        self.try_for_each_child(|key, child| {
            size.text_bytes += key.len();
            child.add_size(meter, room, size)
        })
    }

    /// For values whose size is already known to be fine.
    pub(crate) fn copy_as_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Int(integer) => Json::from(*integer),
            Self::Big(integer) => Json::from(*integer),
            Self::Float(float) => Json::from(*float),
            Self::Text(text) => Json::from(&**text),
            Self::List(List::Json(items)) => Json::Array(Vec::clone(items.get())),
            Self::List(list) => list.iter().map(|item| item.copy_as_json()).collect(),
            Self::Object(Object::Json(fields)) => {
                Json::Object(serde_json::Map::clone(fields.get()))
            }
            Self::Object(object) => {
                let mut fields = serde_json::Map::with_capacity(object.len());
                object.fields().for_each(|(name, value)| {
                    drop(fields.insert(name.to_owned(), value.copy_as_json()))
                });
                Json::Object(fields)
            }
        }
    }
}
