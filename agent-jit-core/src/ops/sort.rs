//! Stable sorting.

use std::cmp::Ordering;

use super::compare::order;
use super::number::EXACT_IN_FLOAT;
use crate::limits::MAX_VALUE_DEPTH;
use crate::operator::Comparison;
use crate::value::{Fallible, Fault, Heap, Object, Value};

/// Tuples longer than this are compared item by item, like other values.
const MAX_COLUMNS: usize = 6;

/// One value for each key, all of one type, so that comparing them cannot fail.
enum Column<'a> {
    Integers(Vec<i64>),
    Texts(Vec<&'a str>),
}

/// The positions of `keys` in sorted order. Equal keys keep their order, in either direction.
pub(crate) fn sort(heap: &mut Heap, keys: &[Value], descending: bool) -> Fallible<Vec<usize>> {
    let mut positions: Vec<usize> = (0..keys.len()).collect();
    if keys.len() < 2 {
        return Ok(positions);
    }
    let rounds = keys.len().ilog2() as usize;
    heap.step(keys.len().saturating_mul(rounds) / 4)?;
    let Some(columns) = columns(heap, keys) else {
        return merge_sort(heap, keys, positions, descending);
    };
    for column in &columns {
        if let Column::Texts(texts) = column {
            let bytes = texts.iter().fold(0usize, |bytes, text| bytes.saturating_add(text.len()));
            heap.scan(bytes.saturating_mul(rounds) / 16)?;
        }
    }
    match columns.as_slice() {
        [Column::Integers(integers)] => return Ok(sort_column(integers, descending)),
        [Column::Texts(texts)] => return Ok(sort_column(texts, descending)),
        _ if descending => positions.sort_by(|a, b| order_rows(&columns, *b, *a)),
        _ => positions.sort_by(|a, b| order_rows(&columns, *a, *b)),
    }
    Ok(positions)
}

fn sort_column<Key: Ord + Copy>(keys: &[Key], descending: bool) -> Vec<usize> {
    let mut pairs: Vec<(Key, usize)> = keys.iter().copied().zip(0..).collect();
    if descending {
        pairs.sort_by_key(|(key, _)| std::cmp::Reverse(*key));
    } else {
        pairs.sort_by_key(|(key, _)| *key);
    }
    pairs.into_iter().map(|(_, position)| position).collect()
}

fn order_rows(columns: &[Column<'_>], a: usize, b: usize) -> Ordering {
    for column in columns {
        let order = match column {
            Column::Integers(integers) => integers.get(a).cmp(&integers.get(b)),
            Column::Texts(texts) => texts.get(a).cmp(&texts.get(b)),
        };
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// The keys as columns, if they are numbers, strings, or tuples of those that are all alike.
fn columns<'a>(heap: &'a Heap, keys: &[Value]) -> Option<Vec<Column<'a>>> {
    let tuple = |key: &Value| match key {
        Value::Tuple(id) => match heap.object(*id) {
            Ok(Object::List(list)) => Some(list.items()),
            _ => None,
        },
        _ => None,
    };
    let Some(first) = tuple(keys.first()?) else {
        return Some(vec![column(heap, keys)?]);
    };
    let rows: Vec<&[Value]> = keys.iter().map(tuple).collect::<Option<_>>()?;
    if first.len() > MAX_COLUMNS || rows.iter().any(|row| row.len() != first.len()) {
        return None;
    }
    let mut columns = Vec::new();
    for index in 0..first.len() {
        let values: Vec<Value> = rows.iter().filter_map(|row| row.get(index).copied()).collect();
        columns.push(column(heap, &values)?);
    }
    Some(columns)
}

fn column<'a>(heap: &'a Heap, values: &[Value]) -> Option<Column<'a>> {
    if let Some(Value::Str(_)) = values.first() {
        let texts = values.iter().map(|value| heap.str(*value).ok());
        return texts.collect::<Option<_>>().map(Column::Texts);
    }
    let has_floats = values.iter().any(|value| matches!(value, Value::Float(_)));
    let mut integers = Vec::with_capacity(values.len());
    for value in values {
        integers.push(match *value {
            Value::Int(integer) if !has_floats => integer,
            Value::Bool(flag) if !has_floats => i64::from(flag),
            Value::Int(integer) if integer.unsigned_abs() <= EXACT_IN_FLOAT => rank(integer as f64),
            Value::Float(float) if !float.is_nan() => rank(float),
            _ => return None,
        });
    }
    Some(Column::Integers(integers))
}

/// An integer that is ordered as the float is. Both zeros give 0.
fn rank(float: f64) -> i64 {
    let size = float.abs().to_bits().cast_signed();
    if float < 0.0 { -size } else { size }
}

/// The standard library's sort cannot stop at an error, and may panic at an inconsistent order.
fn merge_sort(
    heap: &mut Heap,
    keys: &[Value],
    mut positions: Vec<usize>,
    descending: bool,
) -> Fallible<Vec<usize>> {
    let overtakes = if descending { Ordering::Greater } else { Ordering::Less };
    let key = |position: usize| keys.get(position).copied().unwrap_or_default();
    let mut merged = Vec::with_capacity(positions.len());
    let mut width = 1;
    while width < positions.len() {
        for runs in positions.chunks(width * 2) {
            let (mut left, mut right) = runs.split_at(width.min(runs.len()));
            while let ([early, left_rest @ ..], [late, right_rest @ ..]) = (left, right) {
                if strict_order(heap, key(*late), key(*early))? == overtakes {
                    merged.push(*late);
                    right = right_rest;
                } else {
                    merged.push(*early);
                    left = left_rest;
                }
            }
            merged.extend_from_slice(left);
            merged.extend_from_slice(right);
        }
        std::mem::swap(&mut positions, &mut merged);
        merged.clear();
        width *= 2;
    }
    Ok(positions)
}

/// Without an order between two keys, the result would depend on the algorithm.
fn strict_order(heap: &mut Heap, a: Value, b: Value) -> Fallible<Ordering> {
    heap.step(1)?;
    order(heap, Comparison::Less, a, b, MAX_VALUE_DEPTH)?.ok_or_else(|| {
        Fault::unsupported("nan and sets have no order to sort by; give a key that has one")
    })
}
