//! Dicts and their views.

use super::PART;
use super::set::IS_DISJOINT;
use crate::library::{ClassEntry, Module};
use crate::ops;
use crate::value::{
    Arguments, Builtin, DictKind, Fallible, Heap, Id, Part, Role, Value, class, raise,
};

const LOOKUP: &[&str] = &["self", "key", "default?"];

pub(super) static MODULE: Module = Module {
    classes: &[
        ClassEntry {
            constructor: Some(
                &Builtin::native("dict", &["*pairs", "**fields"], dict).or_python(DICT),
            ),
            methods: &[
                Builtin::native("get", LOOKUP, get).role(Role::Get),
                Builtin::native("keys", &["self"], |heap, arguments| {
                    Ok(Value::View(Part::Keys, receiver(heap, arguments)?))
                }),
                Builtin::native("values", &["self"], |heap, arguments| {
                    Ok(Value::View(Part::Values, receiver(heap, arguments)?))
                }),
                Builtin::native("items", &["self"], |heap, arguments| {
                    Ok(Value::View(Part::Items, receiver(heap, arguments)?))
                }),
                Builtin::native("setdefault", LOOKUP, set_default)
                    .changes_first()
                    .role(Role::SetDefault),
                Builtin::native("update", &["self", "*pairs", "**fields"], update)
                    .or_python(UPDATE)
                    .changes_first(),
                Builtin::native("pop", LOOKUP, pop).changes_first(),
                Builtin::native("popitem", &["self"], pop_item).changes_first(),
                Builtin::native("clear", &["self"], |heap, arguments| {
                    heap.dict_clear(receiver(heap, arguments)?).map(|()| Value::None)
                })
                .changes_first(),
                Builtin::native("copy", &["self"], |heap, arguments| {
                    let dict = receiver(heap, arguments)?;
                    heap.copy_dict(dict, heap.dict_kind(dict)).map(Value::Dict)
                }),
            ],
            functions: &[Builtin::native("fromkeys", &["xs", "value?"], from_keys)],
            ..ClassEntry::of(&class::DICT)
        },
        ClassEntry { name: "", methods: &[IS_DISJOINT], ..ClassEntry::of(&class::DICT_KEYS) },
        ClassEntry { name: "", methods: &[IS_DISJOINT], ..ClassEntry::of(&class::DICT_ITEMS) },
    ],
    ..PART
};

#[inline]
fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Id> {
    match arguments.get(0) {
        Value::Dict(id) => Ok(id),
        other => Err(heap.mismatch(other, "a dict")),
    }
}

const DICT: &str = "
def dict(*pairs, **fields):
    result = {key: value for key, value in pairs[0]}
    result.update(fields)
    return result
";

fn dict(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    if let [Value::Dict(source)] = *arguments.rest {
        let copy = heap.copy_dict(source, DictKind::Plain)?;
        fill(heap, copy, Arguments { rest: &[], ..arguments })?;
        return Ok(Value::Dict(copy));
    }
    let dict = heap.new_dict(DictKind::Plain, arguments.keywords.len())?;
    fill(heap, dict, arguments)?;
    Ok(Value::Dict(dict))
}

const UPDATE: &str = "
def update(self, *pairs, **fields):
    for key, value in pairs[0]:
        self[key] = value
    self.update(fields)
";

fn update(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    fill(heap, receiver(heap, arguments)?, arguments)?;
    Ok(Value::None)
}

/// Sets the pairs, and then the keywords.
fn fill(heap: &mut Heap, dict: Id, arguments: Arguments<'_>) -> Fallible<()> {
    match *arguments.rest {
        [] => {}
        [pairs] => ops::merge(heap, dict, pairs)?,
        _ => raise!(TYPE_ERROR, "expected one dict or list of pairs, got {}", arguments.rest.len()),
    }
    for (name, value) in arguments.keywords {
        heap.dict_set(dict, *name, *value)?;
    }
    Ok(())
}

fn from_keys(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let keys = heap.iterate(arguments.get(0))?;
    let dict = heap.new_dict(DictKind::Plain, 0)?;
    while let Some(key) = heap.next(keys)? {
        heap.dict_set(dict, key, arguments.get(1))?;
    }
    Ok(Value::Dict(dict))
}

fn get(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let found = heap.dict_get(receiver(heap, arguments)?, arguments.get(1))?;
    Ok(found.unwrap_or(arguments.get(2)))
}

fn set_default(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dict = receiver(heap, arguments)?;
    if let Some(found) = heap.dict_get(dict, arguments.get(1))? {
        return Ok(found);
    }
    heap.dict_set(dict, arguments.get(1), arguments.get(2))?;
    Ok(arguments.get(2))
}

fn pop(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dict = receiver(heap, arguments)?;
    let found = heap.dict_remove(dict, arguments.get(1))?.or(arguments.given(2));
    found.ok_or_else(|| ops::key_error(heap, Value::Dict(dict), arguments.get(1)))
}

fn pop_item(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dict = receiver(heap, arguments)?;
    let Some((key, value)) = heap.dict_last(dict)? else {
        raise!(KEY_ERROR, "'popitem(): dictionary is empty'");
    };
    heap.dict_remove(dict, key)?;
    heap.new_tuple(vec![key, value])
}
