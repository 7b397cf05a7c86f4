//! Crossing the tool boundary, where values are `serde_json::Value`.

use std::sync::Arc;

use serde_json::Value as Json;
use yoke::Yoke;

use super::text::INLINE_BYTES;
use super::{List, Object, Text, Value, depth_error};
use crate::MAX_VALUE_DEPTH;
use crate::error::Fallible;
use crate::meter::Meter;

/// A part of a tool's result, which keeps the whole result alive.
pub(crate) type Shared<Part> = Yoke<&'static Part, Arc<Json>>;

/// How much there is of a JSON value.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Size {
    nodes: usize,
    /// Close to the length of its compact text: escapes are not counted, and a float counts as 8.
    pub(crate) text_bytes: usize,
}

impl Size {
    /// Roughly the memory that it takes as a `serde_json::Value`.
    pub(crate) fn footprint(self) -> usize {
        self.nodes.saturating_mul(size_of::<(u64, String, Json)>()).saturating_add(self.text_bytes)
    }

    fn add(&mut self, text_bytes: usize) {
        self.nodes += 1;
        self.text_bytes = self.text_bytes.saturating_add(text_bytes);
    }
}

/// The size of `json`, or nothing if it nests deeper than [`MAX_VALUE_DEPTH`].
pub(crate) fn measure(json: &Json) -> Option<Size> {
    #[inline]
    fn visit(json: &Json, room: usize, size: &mut Size) -> Option<()> {
        match json {
            Json::Null | Json::Bool(_) => size.add(4),
            Json::Number(number) => {
                size.add(number.as_u64().map_or(8, |n| n.checked_ilog10().unwrap_or(0) as usize + 1))
            }
            Json::String(text) => size.add(text.len() + 2),
            container => return visit_children(container, room.checked_sub(1)?, size),
        }
        Some(())
    }
    fn visit_children(json: &Json, room: usize, size: &mut Size) -> Option<()> {
        match json {
            Json::Array(items) => {
                size.add(items.len().max(1) + 1);
                items.iter().try_for_each(|item| visit(item, room, size))
            }
            Json::Object(fields) => {
                size.add(fields.len().max(1) + 1);
                fields.iter().try_for_each(|(key, value)| {
                    size.text_bytes += key.len() + 3;
                    visit(value, room, size)
                })
            }
            _ => Some(()),
        }
    }
    let mut size = Size::default();
    visit(json, MAX_VALUE_DEPTH, &mut size).map(|()| size)
}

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
    scalar(pick(parent.get())?)
        .or_else(|| parent.try_map_project_cloned(|parent, _| pick(parent).ok_or(())).ok().and_then(borrow))
}

#[inline]
fn borrow(json: Shared<Json>) -> Option<Value> {
    fn narrow<Part>(json: Shared<Json>, pick: impl FnOnce(&Json) -> Option<&Part>) -> Option<Shared<Part>> {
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
    /// Wraps a result that [`measure`] accepted.
    pub(crate) fn from_json(json: Arc<Json>) -> Self {
        scalar(&json).or_else(|| borrow(Yoke::attach_to_cart(json, |json| json))).unwrap_or_default()
    }

    /// The value as JSON. A whole tool result is handed back as it came.
    pub(crate) fn to_shared_json(&self, meter: &mut Meter) -> Fallible<Arc<Json>> {
        let whole = match self {
            Self::List(List::Json(part)) => whole_result(part, Json::as_array),
            Self::Object(Object::Json(part)) => whole_result(part, Json::as_object),
            _ => None,
        };
        whole.map_or_else(|| self.to_json(meter).map(Arc::new), Ok)
    }

    /// A copy as JSON. It is sized first, so that one too large is refused before any of it is made.
    pub(crate) fn to_json(&self, meter: &mut Meter) -> Fallible<Json> {
        let mut size = Size::default();
        self.add_size(meter, MAX_VALUE_DEPTH, &mut size)?;
        meter.step(size.nodes * 4)?;
        meter.scan(size.text_bytes)?;
        Ok(self.copy_as_json())
    }

    fn add_size(&self, meter: &Meter, room: usize, size: &mut Size) -> Fallible<()> {
        size.add(self.as_text().map_or(0, |text| text.len()));
        if size.footprint() > meter.copy_allowance() {
            return Err(meter.memory_error());
        }
        if !matches!(self, Self::List(_) | Self::Object(_)) {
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
            Self::Object(Object::Json(fields)) => Json::Object(serde_json::Map::clone(fields.get())),
            Self::Object(object) => {
                let mut fields = serde_json::Map::with_capacity(object.len());
                object
                    .fields()
                    .for_each(|(name, value)| drop(fields.insert(name.to_owned(), value.copy_as_json())));
                Json::Object(fields)
            }
        }
    }
}

fn whole_result<Part>(part: &Shared<Part>, as_part: impl Fn(&Json) -> Option<&Part>) -> Option<Arc<Json>> {
    let result = part.backing_cart();
    std::ptr::eq(as_part(result)?, *part.get()).then(|| result.clone())
}
