//! Comparisons and membership.

use std::cmp::Ordering;

use crate::caches::contains;
use crate::error::Fallible;
use crate::meter::Meter;
use crate::value::{Direction, List, ListBuilder, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

impl Comparison {
    #[inline]
    pub(super) fn apply(self, meter: &mut Meter, a: &Value, b: &Value) -> Fallible<bool> {
        let holds_when = match self {
            Self::Equal | Self::NotEqual => return Ok(a.equals(b, meter)? == (self == Self::Equal)),
            Self::In | Self::NotIn => return Ok(is_member(meter, a, b)? == (self == Self::In)),
            _ if a.is_null() || b.is_null() => return Ok(false),
            Self::Less => Ordering::is_lt,
            Self::LessOrEqual => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::GreaterOrEqual => Ordering::is_ge,
        };
        a.order(b, Direction::Ascending, meter).map(holds_when)
    }

    /// As Python compares sets: by membership, with `<=` for a subset.
    pub(super) fn apply_to_sets(self, meter: &mut Meter, a: &List, b: &List) -> Fallible<bool> {
        let is_subset = keep_members(meter, a, b, false)?.is_empty();
        let is_superset = keep_members(meter, b, a, false)?.is_empty();
        Ok(match self {
            Self::Equal => is_subset && is_superset,
            Self::NotEqual => !(is_subset && is_superset),
            Self::Less => is_subset && !is_superset,
            Self::LessOrEqual => is_subset,
            Self::Greater => is_superset && !is_subset,
            Self::GreaterOrEqual => is_superset,
            Self::In | Self::NotIn => self.apply(meter, &a.clone().into(), &b.clone().into())?,
        })
    }
}

/// Null holds nothing and is in no string, so an absent field fails the test and not the run.
fn is_member(meter: &mut Meter, item: &Value, container: &Value) -> Fallible<bool> {
    match (item, container) {
        (_, Value::List(list)) => contains(meter, list, item),
        (_, Value::Object(object)) => Ok(object.lookup(meter, item)?.is_some()),
        (Value::Text(part), Value::Text(text)) => {
            meter.scan(text.len() / 4).map(|()| text.contains(&**part))
        }
        (_, Value::Null) | (Value::Null, Value::Text(_)) => Ok(false),
        (_, Value::Text(_)) => Err(item.mismatch("a string to look for in a string")),
        _ => Err(container.mismatch("a list, string or object after `in`")),
    }
}

pub(super) fn keep_members(
    meter: &mut Meter,
    items: &List,
    other: &List,
    wanted: bool,
) -> Fallible<List> {
    let mut kept = ListBuilder::new(meter)?;
    meter.step(items.len())?;
    for item in items.iter() {
        if contains(meter, other, &item)? == wanted {
            kept.push(item)?;
        }
    }
    kept.finish(meter)
}
