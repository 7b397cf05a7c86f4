//! The one pass over JSON that arrives: its depth, its size, and whether it is what was expected.

use serde_json::Value as Json;

use super::rows::{LONG_LIST, ROWS_AT_ONCE, touch_rows};
use crate::limits::MAX_VALUE_DEPTH;

/// How much there is of a JSON value.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Size {
    pub(crate) nodes: usize,
    /// Close to the length of its compact text: escapes are not counted, and a float counts as 8.
    pub(crate) text_bytes: usize,
}

impl Size {
    /// Roughly the memory that it takes as a `serde_json::Value`.
    pub(crate) fn footprint(self) -> usize {
        self.nodes.saturating_mul(size_of::<(u64, String, Json)>()).saturating_add(self.text_bytes)
    }

    /// Nothing if `json` has more than `room` levels.
    pub(crate) fn add_json(&mut self, json: &Json, room: usize) -> Option<()> {
        visit(Anything, json, room, self)
    }

    pub(crate) fn add(&mut self, text_bytes: usize) {
        self.nodes += 1;
        self.text_bytes = self.text_bytes.saturating_add(text_bytes);
    }
}

/// What a value and its parts must be like.
pub(crate) trait Expectation: Copy {
    /// Whether the value itself will do, leaving its parts aside.
    fn allows(self, json: &Json) -> bool;
    fn item(self) -> Self;
    /// With whether the field is a required one.
    fn field(self, position: usize, name: &str) -> (Self, bool);
    fn required_fields(self) -> usize;
}

#[derive(Clone, Copy)]
struct Anything;

impl Expectation for Anything {
    fn allows(self, _: &Json) -> bool {
        true
    }

    fn item(self) -> Self {
        self
    }

    fn field(self, _: usize, _: &str) -> (Self, bool) {
        (self, false)
    }

    fn required_fields(self) -> usize {
        0
    }
}

/// The size of `json`, or nothing if it nests deeper than [`MAX_VALUE_DEPTH`].
pub(crate) fn measure(json: &Json) -> Option<Size> {
    measure_as(Anything, json)
}

/// The same, but also nothing if it is not as expected.
pub(crate) fn measure_as(expected: impl Expectation, json: &Json) -> Option<Size> {
    let mut size = Size::default();
    visit(expected, json, MAX_VALUE_DEPTH, &mut size).map(|()| size)
}

#[inline(always)]
fn visit(expected: impl Expectation, json: &Json, room: usize, size: &mut Size) -> Option<()> {
    expected.allows(json).then_some(())?;
    match json {
        Json::Null | Json::Bool(_) => size.add(4),
        Json::Number(number) => {
            size.add(number.as_u64().map_or(8, |n| n.checked_ilog10().unwrap_or(0) as usize + 1))
        }
        Json::String(text) => size.add(text.len() + 2),
        container => return visit_children(expected, container, room.checked_sub(1)?, size),
    }
    Some(())
}

fn visit_children(
    expected: impl Expectation,
    json: &Json,
    room: usize,
    total: &mut Size,
) -> Option<()> {
    match json {
        Json::Array(items) => {
            total.add(items.len().max(1) + 1);
            for some in items.chunks(ROWS_AT_ONCE) {
                if items.len() >= LONG_LIST {
                    touch_rows(some);
                }
                some.iter().try_for_each(|item| visit(expected.item(), item, room, total))?;
            }
            Some(())
        }
        Json::Object(fields) => {
            let (mut required, mut name_bytes) = (0, 0);
            for (position, (name, value)) in fields.iter().enumerate() {
                let (expected, is_required) = expected.field(position, name);
                required += usize::from(is_required);
                name_bytes += name.len() + 3;
                visit(expected, value, room, total)?;
            }
            total.add(name_bytes + fields.len().max(1) + 1);
            (required == expected.required_fields()).then_some(())
        }
        _ => Some(()),
    }
}
