//! Cutting a value to a size by its structure, so that what is left is still JSON.

use std::io;

use serde::Serialize;
use serde_json::Value as Json;

/// A value's compact JSON, cut if it had to be.
pub(crate) struct Fitted {
    pub(crate) text: String,
    pub(crate) is_cut: bool,
}

/// Room for an omission mark, whatever its count.
const MARK_BYTES: usize = 36;
/// Less room than this for an item shows nothing of use.
const USEFUL_BYTES: usize = 160;

/// `value` in at most `budget` bytes, or in one omission mark if the budget is smaller than that.
pub(crate) fn fit(value: &Json, budget: usize) -> Fitted {
    let is_cut = size_within(value, budget).is_none();
    Fitted {
        text: if is_cut { shrink(value, budget).to_string() } else { value.to_string() },
        is_cut,
    }
}

/// The same as a value.
pub(crate) fn cut_to(value: &Json, budget: usize) -> Json {
    if size_within(value, budget).is_some() { value.clone() } else { shrink(value, budget) }
}

/// The length of the compact JSON, if it is at most `cap`. Takes time in proportion to `cap`.
pub(crate) fn size_within(value: &(impl Serialize + ?Sized), cap: usize) -> Option<usize> {
    struct Counter {
        room: usize,
    }
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.room = self.room.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter { room: cap };
    serde_json::to_writer(&mut counter, value).ok().map(|()| cap - counter.room)
}

fn mark(count: usize, noun: &str) -> String {
    format!("…[{count} more {noun}]")
}

fn shrink(value: &Json, budget: usize) -> Json {
    if size_within(value, budget).is_some() {
        return value.clone();
    }
    match value {
        Json::String(text) => shrink_text(text, budget.saturating_sub(MARK_BYTES)).into(),
        Json::Array(items) => shrink_list(items, budget.saturating_sub(MARK_BYTES)).into(),
        Json::Object(fields) => shrink_object(fields, budget.saturating_sub(2)).into(),
        scalar => scalar.clone(),
    }
}

fn shrink_text(text: &str, mut room: usize) -> String {
    let fits = |c: &char| size_within(c, room + 2).map(|quoted| room -= quoted - 2).is_some();
    let head: String = text.chars().take_while(fits).collect();
    let omitted = text.chars().count() - head.chars().count();
    head + &mark(omitted, "characters")
}

/// Keeps whole items from the front, since a ranked list has its best there. A few large items share
/// the room instead, so that the first does not crowd out the others.
fn shrink_list(items: &[Json], mut room: usize) -> Vec<Json> {
    const FEW: usize = 8;
    if items.len() <= FEW && room / items.len().max(1) >= USEFUL_BYTES {
        return share(items.iter().collect(), room - items.len());
    }
    let largest = (room / FEW).max(USEFUL_BYTES).min(room);
    let mut kept = Vec::new();
    for item in items {
        let shown = shrink(item, largest);
        let Some(size) = size_within(&shown, room.saturating_sub(1)) else { break };
        room -= size + 1;
        kept.push(shown);
    }
    if kept.len() < items.len() {
        kept.push(mark(items.len() - kept.len(), "items").into());
    }
    kept
}

/// Keeps as many fields as can each show something; a small one such as a total is never lost to a
/// large neighbour.
fn shrink_object(
    fields: &serde_json::Map<String, Json>,
    budget: usize,
) -> serde_json::Map<String, Json> {
    let mut room = budget.saturating_sub(MARK_BYTES + 8);
    let mut for_values = room;
    let least = (room / fields.len().max(1)).clamp(MARK_BYTES + 12, USEFUL_BYTES);
    let fits = |(key, value): &(&String, &Json)| {
        let key_bytes = size_within(key, room).map(|size| size + 2);
        let left = key_bytes
            .and_then(|bytes| room.checked_sub(bytes + size_within(value, least).unwrap_or(least)));
        left.map(|left| (room, for_values) = (left, for_values - key_bytes.unwrap_or(0))).is_some()
    };
    let (keys, values): (Vec<_>, Vec<_>) = fields.iter().take_while(fits).unzip();
    let mut kept: serde_json::Map<_, _> =
        keys.into_iter().cloned().zip(share(values, for_values)).collect();
    if kept.len() < fields.len() {
        kept.insert(mark(fields.len() - kept.len(), "fields"), Json::Null);
    }
    kept
}

/// Gives each value an equal share of `room`, passing on what the small ones leave.
fn share(values: Vec<&Json>, mut room: usize) -> Vec<Json> {
    let mut by_size: Vec<_> = values
        .iter()
        .map(|value| size_within(value, room).unwrap_or(usize::MAX))
        .zip(0..)
        .collect();
    by_size.sort_unstable();
    let mut shares = vec![0; values.len()];
    for (served, (size, index)) in by_size.into_iter().enumerate() {
        let granted = size.min(room / (values.len() - served));
        room -= granted;
        if let Some(share) = shares.get_mut::<usize>(index) {
            *share = granted;
        }
    }
    values.into_iter().zip(shares).map(|(value, share)| shrink(value, share)).collect()
}
