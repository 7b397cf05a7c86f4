//! `merge_by_key`, a left join.

use super::fields::FieldPath;
use super::groups::hashable;
use crate::value::{Arguments, Builtin, DictKind, Fallible, Heap, Id, Value};

/// Each row of the first list, plus the fields that it lacks from the last row with its key in each
/// other list. `key` is a field's name or a list of names.
pub(crate) static MERGE: Builtin = Builtin::native("_merge", &["key", "first", "*others"], merge);

fn merge(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let paths = key_paths(heap, arguments.get(0))?;
    let mut rows = keyed_rows(heap, arguments.get(1), &paths)?;
    for other in arguments.rest {
        let last_with_key = heap.new_dict(DictKind::Plain, 0)?;
        for (key, row) in keyed_rows(heap, *other, &paths)? {
            if !key.is_none() {
                heap.dict_set(last_with_key, key, row)?;
            }
        }
        for (key, row) in &mut rows {
            if let (Value::Dict(own), Some(Value::Dict(extra))) =
                (*row, heap.dict_get(last_with_key, *key)?)
            {
                *row = filled_in(heap, own, extra)?;
            }
        }
    }
    heap.new_list(rows.into_iter().map(|(_, row)| row).collect())
}

fn key_paths(heap: &mut Heap, key: Value) -> Fallible<Vec<FieldPath>> {
    let names = match key {
        Value::List(id) | Value::Tuple(id) if heap.list_len(id)? > 0 => heap.items(key)?,
        Value::Str(_) => vec![key],
        _ => return Err(heap.mismatch(key, "a field's name as the key")),
    };
    names.into_iter().map(|name| FieldPath::new(heap, name)).collect()
}

/// Each row after its key, which is `None` if any part of it is absent or null.
fn keyed_rows(heap: &mut Heap, list: Value, paths: &[FieldPath]) -> Fallible<Vec<(Value, Value)>> {
    let Value::List(id) = list else { return Err(heap.mismatch(list, "a list of rows")) };
    for path in paths {
        path.require_in(heap, id)?;
    }
    let mut keyed = Vec::new();
    let mut parts = Vec::with_capacity(paths.len());
    for row in heap.items(list)? {
        parts.clear();
        for path in paths {
            let part = path.find(heap, row)?.unwrap_or_default();
            parts.push(hashable(heap, part)?);
        }
        let key = match parts.as_slice() {
            [only] => *only,
            _ if parts.iter().any(|part| part.is_none()) => Value::None,
            _ => heap.new_tuple(parts.clone())?,
        };
        keyed.push((key, row));
    }
    Ok(keyed)
}

/// A copy of `row` with the fields of `extra` that it lacks.
fn filled_in(heap: &mut Heap, row: Id, extra: Id) -> Fallible<Value> {
    let merged = heap.copy_dict(row, DictKind::Plain)?;
    for (name, value) in heap.dict_entries(extra)? {
        if !heap.dict_contains(merged, name)? {
            heap.dict_set(merged, name, value)?;
        }
    }
    Ok(Value::Dict(merged))
}
