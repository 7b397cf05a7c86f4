//! Reading a tool's rows quickly. They are scattered over memory, so waiting for it is most of the time.
//!
//! The processor overlaps those waits only within a tight loop. `touch_rows` is such a loop,
//! run over the next few rows; it changes no result.

use std::cell::Cell;
use std::hint::black_box;

use serde_json::{Map, Value as Json};

/// A shorter list is likely to be in the cache already.
pub(crate) const LONG_LIST: usize = 2048;
pub(crate) const ROWS_AT_ONCE: usize = 32;
/// A row with more fields is searched by its hash table.
const SCANNED_FIELDS: usize = 32;

type Row = Map<String, Json>;

thread_local! {
    /// Where in a row each name was last found. A wrong guess costs one comparison.
    static PLACES: [Cell<u8>; 256] = const { [const { Cell::new(0) }; 256] };
}

#[inline]
fn slot_of(name: &str) -> usize {
    let bytes = name.as_bytes();
    let picked =
        [bytes.first(), bytes.get(bytes.len() / 2), bytes.last()].map(|byte| *byte.unwrap_or(&0));
    picked
        .into_iter()
        .fold(bytes.len() as u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte))
        .into()
}

#[inline]
fn likely_place(name: &str) -> usize {
    PLACES.with(|places| places.get(slot_of(name)).map_or(0, Cell::get)).into()
}

/// The field with this name. Looking first where the last row had it leaves the rest of this one
/// unread, and spares `serde_json`'s slow hash.
#[inline]
pub(crate) fn json_field<'j>(row: &'j Row, name: &str) -> Option<&'j Json> {
    match row.iter().nth(likely_place(name)) {
        Some((key, value)) if is_same_name(key, name) => Some(value),
        _ => search(row, name),
    }
}

fn search<'j>(row: &'j Row, name: &str) -> Option<&'j Json> {
    if row.len() > SCANNED_FIELDS {
        return row.get(name);
    }
    let (found, (_, value)) = (0..).zip(row).find(|(_, (key, _))| is_same_name(key, name))?;
    PLACES.with(|places| places.get(slot_of(name)).map(|place| place.set(found)));
    Some(value)
}

#[inline]
fn touch((name, value): (&String, &Json)) -> u8 {
    name.bytes().next().unwrap_or(0) ^ value.as_str().map_or(0, |text| text.len() as u8)
}

pub(super) fn touch_rows(rows: &[Json]) {
    let mut all = 0;
    for row in rows.iter().filter_map(Json::as_object).filter(|row| row.len() <= SCANNED_FIELDS) {
        all = row.iter().fold(all, |all, field| all ^ touch(field));
    }
    black_box(all);
}

/// `a == b` for field names, which are mostly too short to be worth a call to `memcmp`.
#[inline(always)]
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    fn ends<const N: usize>(text: &[u8]) -> Option<([u8; N], [u8; N])> {
        Some((*text.first_chunk()?, *text.last_chunk()?))
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            2..4 => ends::<2>(a) == ends::<2>(b),
            4..8 => ends::<4>(a) == ends::<4>(b),
            8..=16 => ends::<8>(a) == ends::<8>(b),
            _ => a == b,
        }
}
