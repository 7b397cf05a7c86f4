//! JSON as tools send it: measuring it, reading its rows quickly and freeing it safely.

mod rows;
mod size;

use std::sync::Arc;

pub(crate) use rows::{is_same_name, json_field};
use serde_json::Value as Json;
pub(crate) use size::{Expectation, Size, measure, measure_as};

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
