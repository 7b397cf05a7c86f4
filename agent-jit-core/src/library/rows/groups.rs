//! The row builtins that bring equal keys together. Each takes the rows and the key of each row.

use crate::limits::MAX_VALUE_DEPTH;
use crate::value::{Arguments, Builtin, DictKind, Fallible, Fault, Heap, Value};

/// The first row with each key.
pub(crate) static UNIQUE: Builtin = Builtin::native("_unique", &["rows", "keys"], unique);

/// `[{key, items}]`, in first-seen order.
pub(crate) static GROUP_BY: Builtin = Builtin::native("_group_by", &["rows", "keys"], group_by);

/// `[{key, count}]`, most first.
pub(crate) static COUNT_BY: Builtin = Builtin::native("_count_by", &["rows", "keys"], count_by);

/// A list of `{key, items}` or `{key, count}` as a dict. Any other value stays as it is.
pub(crate) static GROUPS_AS_DICT: Builtin =
    Builtin::native("_groups_as_dict", &["value"], groups_as_dict);

/// A value that can be a dict's key, and is equal for equal keys. Lists and dicts are keys too.
pub(super) fn hashable(heap: &mut Heap, key: Value) -> Fallible<Value> {
    frozen(heap, key, 0)
}

fn frozen(heap: &mut Heap, key: Value, depth: usize) -> Fallible<Value> {
    if depth > MAX_VALUE_DEPTH {
        return Err(Fault::too_deep());
    }
    match key {
        Value::List(_) | Value::Tuple(_) => {
            let mut parts = heap.items(key)?;
            for part in &mut parts {
                *part = frozen(heap, *part, depth + 1)?;
            }
            heap.step(parts.len())?;
            heap.new_tuple(parts)
        }
        Value::Dict(id) | Value::Set(id) => {
            let pairs = heap.new_set()?;
            for (name, value) in heap.dict_entries(id)? {
                let value = frozen(heap, value, depth + 1)?;
                let pair = heap.new_tuple(vec![name, value])?;
                heap.set_add(pairs, pair)?;
            }
            Ok(Value::FrozenSet(pairs))
        }
        _ => Ok(key),
    }
}

/// Each distinct key in first-seen order, with what `add` made of its rows.
fn groups<State: Default>(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    add: fn(&mut State, Value),
) -> Fallible<Vec<(Value, State)>> {
    let rows = heap.items(arguments.get(0))?;
    let keys = heap.items(arguments.get(1))?;
    let positions = heap.new_dict(DictKind::Plain, 0)?;
    let mut groups = Vec::new();
    heap.step(rows.len())?;
    for (row, key) in rows.into_iter().zip(keys) {
        let lookup = hashable(heap, key)?;
        let position = match heap.dict_get(positions, lookup)? {
            Some(Value::Int(position)) => position as usize,
            _ => {
                heap.dict_set(positions, lookup, Value::count(groups.len()))?;
                groups.push((key, State::default()));
                groups.len() - 1
            }
        };
        if let Some((_, state)) = groups.get_mut(position) {
            add(state, row);
        }
    }
    Ok(groups)
}

fn unique(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let firsts = groups(heap, arguments, |first: &mut Option<Value>, row| {
        first.get_or_insert(row);
    })?;
    heap.new_list(firsts.into_iter().filter_map(|(_, first)| first).collect())
}

fn group_by(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut rows = Vec::new();
    for (key, members) in groups(heap, arguments, Vec::push)? {
        let members = heap.new_list(members)?;
        rows.push(heap.new_record(&[("key", key), ("items", members)])?);
    }
    heap.new_list(rows)
}

fn count_by(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut counts = groups(heap, arguments, |count: &mut usize, _| *count += 1)?;
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let mut rows = Vec::with_capacity(counts.len());
    for (key, count) in counts {
        rows.push(heap.new_record(&[("key", key), ("count", Value::count(count))])?);
    }
    heap.new_list(rows)
}

fn groups_as_dict(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let list = arguments.get(0);
    if !matches!(list, Value::List(_)) {
        return Ok(list);
    }
    let key_name = heap.new_str("key")?;
    let items_name = heap.new_str("items")?;
    let count_name = heap.new_str("count")?;
    let dict = heap.new_dict(DictKind::Plain, 0)?;
    for row in heap.items(list)? {
        let Value::Dict(row) = row else { return Ok(list) };
        let key = heap.dict_get(row, key_name)?;
        let value = heap.dict_get(row, items_name)?.or(heap.dict_get(row, count_name)?);
        let (Some(key), Some(value), 2) = (key, value, heap.dict_len(row)?) else {
            return Ok(list);
        };
        let key = hashable(heap, key)?;
        heap.dict_set(dict, key, value)?;
    }
    Ok(Value::Dict(dict))
}
