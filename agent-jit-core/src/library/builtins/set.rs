//! Sets and frozen sets.

use super::PART;
use crate::library::{ClassEntry, Module};
use crate::operator::Binary;
use crate::ops::{self, sets};
use crate::value::{Arguments, Builtin, DictKind, Fallible, Heap, Id, Value, class, raise};

const ONE: &[&str] = &["self", "other"];
const MANY: &[&str] = &["self", "*others"];

pub(super) static MODULE: Module = Module {
    classes: &[
        ClassEntry {
            constructor: Some(
                &Builtin::native("set", &["xs?"], |heap, arguments| {
                    collect(heap, arguments).map(Value::Set)
                })
                .or_python(SET),
            ),
            methods: QUERIES,
            ..ClassEntry::of(&class::SET)
        },
        ClassEntry { methods: CHANGES, ..ClassEntry::of(&class::SET) },
        ClassEntry {
            constructor: Some(
                &Builtin::native("frozenset", &["xs?"], |heap, arguments| {
                    collect(heap, arguments).map(Value::FrozenSet)
                })
                .or_python(FROZEN_SET),
            ),
            methods: QUERIES,
            ..ClassEntry::of(&class::FROZEN_SET)
        },
    ],
    ..PART
};

const QUERIES: &[Builtin] = &[
    Builtin::native("union", MANY, |heap, arguments| {
        combine(heap, Binary::BitOr, arguments.get(0), arguments.rest)
    }),
    Builtin::native("intersection", MANY, |heap, arguments| {
        combine(heap, Binary::BitAnd, arguments.get(0), arguments.rest)
    }),
    Builtin::native("difference", MANY, |heap, arguments| {
        combine(heap, Binary::Subtract, arguments.get(0), arguments.rest)
    }),
    Builtin::native("symmetric_difference", ONE, |heap, arguments| {
        combine(heap, Binary::BitXor, arguments.get(0), &[arguments.get(1)])
    }),
    Builtin::native("copy", &["self"], |heap, arguments| {
        combine(heap, Binary::BitOr, arguments.get(0), &[])
    }),
    Builtin::native("issubset", ONE, is_subset),
    Builtin::native("issuperset", ONE, |heap, arguments| {
        all_have_membership(heap, arguments, true)
    })
    .or_python("def issuperset(self, other):\n    return all(x in self for x in other)"),
    IS_DISJOINT,
];

pub(super) const IS_DISJOINT: Builtin = Builtin::native("isdisjoint", ONE, is_disjoint)
    .or_python("def isdisjoint(self, other):\n    return not any(x in self for x in other)");

const CHANGES: &[Builtin] = &[
    Builtin::native("add", &["self", "x"], |heap, arguments| {
        heap.set_add(receiver(heap, arguments)?, arguments.get(1)).map(|_| Value::None)
    })
    .changes_first()
    .role(crate::value::Role::Add),
    Builtin::native("discard", &["self", "x"], |heap, arguments| {
        discard(heap, arguments).map(|_| Value::None)
    })
    .changes_first(),
    Builtin::native("remove", &["self", "x"], remove).changes_first(),
    Builtin::native("pop", &["self"], pop).changes_first(),
    Builtin::native("clear", &["self"], |heap, arguments| {
        heap.dict_clear(receiver(heap, arguments)?).map(|()| Value::None)
    })
    .changes_first(),
    Builtin::native("update", MANY, |heap, arguments| update(heap, Binary::BitOr, arguments))
        .or_python(UPDATE)
        .changes_first(),
    Builtin::native("intersection_update", MANY, |heap, arguments| {
        update(heap, Binary::BitAnd, arguments)
    })
    .changes_first(),
    Builtin::native("difference_update", MANY, |heap, arguments| {
        update(heap, Binary::Subtract, arguments)
    })
    .or_python(DIFFERENCE_UPDATE)
    .changes_first(),
    Builtin::native("symmetric_difference_update", ONE, |heap, arguments| {
        update(heap, Binary::BitXor, Arguments { rest: &[arguments.get(1)], ..arguments })
    })
    .changes_first(),
];

const SET: &str = "
def set(xs=()):
    return {x for x in xs}
";

const FROZEN_SET: &str = "
def frozenset(xs=()):
    return frozenset({x for x in xs})
";

const UPDATE: &str = "
def update(self, *others):
    for other in others:
        for x in other:
            self.add(x)
";

const DIFFERENCE_UPDATE: &str = "
def difference_update(self, *others):
    for other in others:
        for x in other:
            self.discard(x)
";

#[inline]
fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Id> {
    match arguments.get(0) {
        Value::Set(id) => Ok(id),
        other => Err(heap.mismatch(other, "a set")),
    }
}

fn require_set_like(heap: &Heap, value: Value) -> Fallible<()> {
    if sets::is_set_like(value) { Ok(()) } else { Err(heap.mismatch(value, "a set")) }
}

fn collect(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Id> {
    match arguments.given(0) {
        Some(iterable) => sets::collect(heap, iterable),
        None => heap.new_set(),
    }
}

/// A new set of the same class as `set`.
fn combine(heap: &mut Heap, operator: Binary, set: Value, others: &[Value]) -> Fallible<Value> {
    let (Value::Set(id) | Value::FrozenSet(id)) = set else {
        return Err(heap.mismatch(set, "a set"));
    };
    heap.require_plain(others)?;
    let result = match others.first() {
        Some(first) => sets::combine(heap, operator, set, *first)?,
        None => heap.copy_dict(id, DictKind::Plain)?,
    };
    for other in others.iter().skip(1) {
        sets::update(heap, operator, result, *other)?;
    }
    Ok(if matches!(set, Value::Set(_)) { Value::Set(result) } else { Value::FrozenSet(result) })
}

fn update(heap: &mut Heap, operator: Binary, arguments: Arguments<'_>) -> Fallible<Value> {
    let set = receiver(heap, arguments)?;
    heap.require_plain(arguments.rest)?;
    for other in arguments.rest {
        sets::update(heap, operator, set, *other)?;
    }
    Ok(Value::None)
}

fn is_subset(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    require_set_like(heap, arguments.get(0))?;
    let other = sets::searchable(heap, arguments.get(1))?;
    sets::is_subset(heap, arguments.get(0), other).map(Value::Bool)
}

fn is_disjoint(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let set = arguments.get(0);
    let other = arguments.get(1);
    require_set_like(heap, set)?;
    if sets::is_set(other) && ops::length(heap, other)? > ops::length(heap, set)? {
        return all_have_membership(heap, Arguments::of(&[other, set]), false);
    }
    all_have_membership(heap, arguments, false)
}

/// Whether every item of the second argument is in the first, or else whether none is.
fn all_have_membership(heap: &mut Heap, arguments: Arguments<'_>, is_in: bool) -> Fallible<Value> {
    require_set_like(heap, arguments.get(0))?;
    let items = heap.iterate(arguments.get(1))?;
    while let Some(item) = heap.next(items)? {
        if ops::contains(heap, arguments.get(0), item)? != is_in {
            return Ok(Value::Bool(false));
        }
    }
    Ok(Value::Bool(true))
}

/// Tells whether the item was there.
fn discard(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<bool> {
    let item = sets::as_member(arguments.get(1));
    Ok(heap.dict_remove(receiver(heap, arguments)?, item)?.is_some())
}

fn remove(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    if !discard(heap, arguments)? {
        return Err(ops::key_error(heap, arguments.get(0), arguments.get(1)));
    }
    Ok(Value::None)
}

fn pop(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let set = receiver(heap, arguments)?;
    let Some((item, _)) = heap.dict_first(set)? else {
        raise!(KEY_ERROR, "'pop from an empty set'");
    };
    heap.dict_remove(set, item)?;
    Ok(item)
}
