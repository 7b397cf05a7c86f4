//! The order of values.

use std::cmp::Ordering;

use super::{List, Value};
use crate::error::{Fallible, RunError};
use crate::meter::Meter;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Ascending,
    Descending,
}

impl Direction {
    fn apply(self, order: Ordering) -> Ordering {
        if self == Self::Descending { order.reverse() } else { order }
    }
}

/// The first pair met that has no order.
type Clash = Option<(Value, Value)>;

impl Value {
    /// Where this goes against `other` in a sort. Null comes last in both directions.
    #[inline]
    pub(crate) fn order(
        &self,
        other: &Self,
        direction: Direction,
        meter: &mut Meter,
    ) -> Fallible<Ordering> {
        if let (Some(a), Some(b)) = (self.as_number(), other.as_number()) {
            return Ok(direction.apply(a.compare(b)));
        }
        meter.walk(self)?;
        let mut clash = None;
        let order = total_order(self, other, direction, &mut clash);
        clash.map_or(Ok(order), |pair| Err(clash_error(&pair)))
    }
}

/// A total order even over values that clash, because the standard sort may panic without one.
fn total_order(a: &Value, b: &Value, direction: Direction, clash: &mut Clash) -> Ordering {
    if let (Some(a), Some(b)) = (a.as_number(), b.as_number()) {
        return direction.apply(a.compare(b));
    }
    match (a, b) {
        (Value::Null, _) | (_, Value::Null) => a.is_null().cmp(&b.is_null()),
        (Value::Text(a), Value::Text(b)) => direction.apply(str::cmp(a, b)),
        (Value::Bool(a), Value::Bool(b)) => direction.apply(a.cmp(b)),
        // Python passes over equal items of a tuple without ordering them.
        (Value::Object(_), Value::Object(_)) if a == b => Ordering::Equal,
        (Value::List(a), Value::List(b)) => (a.iter().zip(b.iter()))
            .map(|(a, b)| total_order(&a, &b, direction, clash))
            .find(|order| order.is_ne())
            .unwrap_or_else(|| direction.apply(a.len().cmp(&b.len()))),
        _ => {
            clash.get_or_insert_with(|| (a.clone(), b.clone()));
            let rank = |value: &Value| match value {
                Value::Bool(_) => 0,
                Value::Text(_) => 1,
                Value::List(_) => 2,
                Value::Object(_) => 3,
                _ => 4,
            };
            rank(a).cmp(&rank(b))
        }
    }
}

fn clash_error((a, b): &(Value, Value)) -> RunError {
    let advice = if a.as_object().is_some() { "; name a field, as in key=_.name" } else { "" };
    RunError::data(format!("cannot order {} against {}{advice}", a.shape(), b.shape()))
}

/// The positions of the first `count` keys in sorted order. Ties keep their order.
pub(crate) fn sorted_positions(
    meter: &mut Meter,
    keys: &List,
    direction: Direction,
    count: usize,
) -> Fallible<Vec<usize>> {
    let _working_space = meter.charge(keys.len() * size_of::<(Value, usize)>())?;
    meter.step(keys.len() * (keys.len().max(2).ilog2() as usize).div_ceil(2))?;

    let numeric = keys
        .iter()
        .zip(0..)
        .map(|(key, position)| Some((numeric_rank(&key, direction)?, position)));
    if let Some(mut ranks) = numeric.collect::<Option<Vec<(u64, usize)>>>() {
        if count < ranks.len() {
            ranks.select_nth_unstable(count);
            ranks.truncate(count);
        }
        ranks.sort_unstable();
        return Ok(ranks.into_iter().map(|(_, position)| position).collect());
    }
    // These are all sorted, so that the clash reported does not depend on the count.
    meter.walk(&Value::List(keys.clone()))?;
    let (mut keyed, mut clash) = (Vec::from_iter(keys.iter().zip(0..)), None);
    keyed.sort_by(|(a, _), (b, _)| total_order(a, b, direction, &mut clash));
    match clash {
        Some(pair) => Err(clash_error(&pair)),
        None => Ok(keyed.into_iter().take(count).map(|(_, position)| position).collect()),
    }
}

/// An integer that sorts as `key` does, for null and the numbers that a float holds exactly.
fn numeric_rank(key: &Value, direction: Direction) -> Option<u64> {
    let float = match key {
        Value::Null => return Some(u64::MAX),
        Value::Int(integer) if integer.unsigned_abs() <= 1 << 53 => *integer as f64,
        Value::Float(float) => *float,
        _ => return None,
    };
    // Adding zero turns -0.0 into 0.0.
    let bits = (if direction == Direction::Descending { -float } else { float } + 0.0).to_bits();
    Some(if bits >> 63 == 1 { !bits } else { bits | 1 << 63 })
}
