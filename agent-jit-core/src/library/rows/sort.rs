//! `sort`, which keeps null last.

use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Heap, Value};

/// The rows in the order of their keys. If `count` is a count, only that many are needed.
pub(crate) static SORT: Builtin =
    Builtin::native("_sort", &["rows", "keys", "descending", "count?"], sort);

fn sort(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let is_descending = heap.is_truthy(arguments.get(2))?;
    let count = super::first_count(arguments.get(3));
    let all_rows = heap.items(arguments.get(0))?;
    let all_keys = heap.items(arguments.get(1))?;
    heap.step(all_rows.len())?;
    let cutoff = cutoff(&all_keys, count, is_descending);

    let mut rows = Vec::new();
    let mut keys = Vec::new();
    let mut without_key = Vec::new();
    for (row, key) in all_rows.into_iter().zip(all_keys) {
        if key.is_none() {
            without_key.push(row);
        } else if cutoff.is_none() || rank(key, is_descending) <= cutoff {
            rows.push(row);
            keys.push(key);
        }
    }
    put_null_parts_last(heap, &mut keys, is_descending)?;
    let positions = ops::sort(heap, &keys, is_descending)?;
    let sorted = positions.into_iter().filter_map(|position| rows.get(position).copied());
    heap.new_list(sorted.chain(without_key).take(count).collect())
}

/// A float that never falls from one number to a later one in sorted order.
fn rank(key: Value, is_descending: bool) -> Option<f64> {
    let number = match key {
        Value::Int(integer) => integer as f64,
        Value::Float(float) if !float.is_nan() => float,
        _ => return None,
    };
    Some(if is_descending { -number } else { number })
}

/// If all keys are numbers: a rank past which no row can be among the first `count`.
fn cutoff(keys: &[Value], count: usize, is_descending: bool) -> Option<f64> {
    if count >= keys.len() {
        return None;
    }
    let present = keys.iter().filter(|key| !key.is_none());
    let mut ranks: Vec<_> = present.map(|key| rank(*key, is_descending)).collect::<Option<_>>()?;
    (count < ranks.len()).then(|| *ranks.select_nth_unstable_by(count, f64::total_cmp).1)
}

/// Turns keys that are lists into tuples. If any part is null, each gets a mark before it that
/// sorts the nulls last.
fn put_null_parts_last(heap: &mut Heap, keys: &mut [Value], is_descending: bool) -> Fallible<()> {
    if !keys.iter().all(|key| matches!(key, Value::List(_) | Value::Tuple(_))) {
        return Ok(());
    }
    let all_parts = keys.iter().map(|key| heap.items(*key)).collect::<Fallible<Vec<_>>>()?;
    let has_null = all_parts.iter().flatten().any(|part| part.is_none());
    let marked = |part: Value| match part {
        Value::None => [Value::Bool(!is_descending), Value::Int(0)],
        _ => [Value::Bool(is_descending), part],
    };
    for (key, mut parts) in keys.iter_mut().zip(all_parts) {
        if has_null {
            parts = parts.into_iter().flat_map(marked).collect();
        }
        *key = heap.new_tuple(parts)?;
    }
    Ok(())
}
