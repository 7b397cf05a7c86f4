//! Builtins that sort, group and join rows by a key.

use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{
    Args, Arity, Builtin, ITEMS, KEY, Objection, Parameter, ROWS, Role, Types, flag, function, list,
};
use crate::diagnostic::Code;
use crate::error::{Fallible, bail};
use crate::meter::Meter;
use crate::ops::key_path;
use crate::types::{Kinds, Lookup, ObjectType, Type};
use crate::value::{
    Direction, Keys, List, ListBuilder, Object, ObjectBuilder, Text, Value, sorted_positions,
};
use crate::wording::alternatives;

const MERGE_KEY: Parameter = Parameter::new(&["key", "on"], Kinds::TEXT.or(Kinds::LIST))
    .arity(Arity::RequiredKeyword)
    .role(Role::FieldName);

pub(super) const ALL: &[Builtin] = &[
    function(
        &["sort", "sorted"],
        &[ITEMS, KEY, flag(&["desc", "descending", "reverse"])],
        "The items in order of their keys. Ties keep their order, and null comes last in both directions.",
        |types| types.get(0).relisted(),
        |meter, args| {
            let (items, keys) = args.keyed(meter)?;
            let direction = if args.get(2).is_truthy() { Direction::Descending } else { Direction::Ascending };
            let positions = sorted_positions(meter, &keys, direction, args.cap(3)?)?;
            Value::list(meter, positions.into_iter().map(|at| items.at(at)))
        },
    )
    .objecting(needs_order),
    function(&["unique"], &[ITEMS, KEY], "The first item with each key.", |types| types.get(0).relisted(), unique),
    function(
        &["set"],
        &[ITEMS.optional()],
        "`unique(xs)`. Between two sets, `-`, `&`, `==` and `<=` are the set operations.",
        |types| types.get(0).relisted(),
        |meter, args| if args.0.is_empty() { Value::list(meter, []) } else { unique(meter, args) },
    ),
    function(
        &["group_by"],
        &[ROWS, KEY.arity(Arity::Required)],
        "`[{key, items}]`, in first-seen order.",
        |types| Type::list(Type::record([("key", types.key()), ("items", types.get(0).relisted())])),
        |meter, args| {
            let (items, groups) = group(meter, args, Vec::new, |members, at| members.push(at))?;
            groups_as_rows(meter, "items", groups, |meter, members| Value::list(meter, members.into_iter().map(|at| items.at(at))))
        },
    ),
    function(
        &["count_by"],
        &[ROWS, KEY],
        "`[{key, count}]`, most first. Ties keep first-seen order.",
        |types| Type::list(Type::record([("key", types.key()), ("count", Type::Int)])),
        |meter, args| {
            let (_, mut counts) = group(meter, args, || 0, |count, _| *count += 1)?;
            counts.sort_by(|_, a, _, b| usize::cmp(b, a));
            groups_as_rows(meter, "count", counts, |_, count| Ok(Value::count(count)))
        },
    ),
    function(
        &["merge_by_key", "join"],
        &[MERGE_KEY, list(&["lists"]).arity(Arity::Rest(2))],
        "A left join: each row of the first list, plus the fields it lacks from the last row with its key in each other list.",
        merged_type,
        merge,
    )
    .objecting(check_merge_key),
];

pub(super) fn needs_order(types: Types<'_>) -> Option<Objection> {
    let key = types.key();
    key.is(Kinds::OBJECT).then(|| {
        (
            0,
            Code::TypeMismatch,
            format!("objects have no order; name a field, as in key=_.name (these are {key})"),
        )
    })
}

type Groups<State> = IndexMap<Value, State, RandomState>;

/// The items, and for each distinct key in first-seen order, what `add` made of its items' positions.
fn group<State>(
    meter: &mut Meter,
    args: Args<'_>,
    start: fn() -> State,
    add: fn(&mut State, usize),
) -> Fallible<(List, Groups<State>)> {
    let (items, keys) = args.keyed(meter)?;
    let mut working_space = meter.charge(0)?;
    let mut groups = Groups::default();
    for (at, key) in keys.iter().enumerate() {
        meter.step(2).and_then(|()| meter.walk(&key))?;
        let entry = groups.entry(key);
        if matches!(entry, indexmap::map::Entry::Vacant(_)) {
            working_space.grow(2 * size_of::<(Value, State)>())?;
        }
        add(entry.or_insert_with(start), at);
    }
    Ok((items, groups))
}

fn groups_as_rows<State>(
    meter: &mut Meter,
    name: &str,
    groups: Groups<State>,
    finish: impl Fn(&mut Meter, State) -> Fallible<Value>,
) -> Fallible<Value> {
    let keys = Keys::literal(["key", name]);
    let row = |meter: &mut Meter, (key, state)| {
        finish(meter, state)
            .and_then(|value| Object::new(meter, &keys, [key, value]).map(Value::Object))
    };
    List::try_collect(meter, groups, row).map(Value::List)
}

fn unique(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let (items, firsts) = group(meter, args, || usize::MAX, |first, at| *first = at.min(*first))?;
    Value::list(meter, firsts.into_values().map(|at| items.at(at)))
}

/// A pair's two halves. A row from `group_by` or `count_by` counts as a pair.
pub(super) fn pair_of(pair: &Value) -> Fallible<(Value, Value)> {
    let halves = match pair {
        Value::List(list) if list.len() == 2 => list.get(0).zip(list.get(1)),
        Value::Object(row) if row.len() == 2 => {
            row.get("key").zip(row.get("items").or_else(|| row.get("count")))
        }
        _ => None,
    };
    halves.ok_or_else(|| pair.mismatch("pairs of key and value"))
}

pub(super) fn pair_types(pair: &Type) -> (Type, Type) {
    match (pair.own_field("key"), pair.own_field("items"), pair.own_field("count")) {
        (Lookup::Declared(key), Lookup::Declared(value), _)
        | (Lookup::Declared(key), _, Lookup::Declared(value)) => (key, value),
        _ => (pair.part_at(0), pair.part_at(1)),
    }
}

fn merged_type(types: Types<'_>) -> Type {
    let mut merged =
        types.from(2).iter().rev().fold(Default::default(), |mut merged: ObjectType, overlay| {
            merged.overwrite(&overlay.item().as_object().all_optional());
            merged
        });
    merged.overwrite(&types.get(1).item().as_object());
    Type::list(Type::object(merged))
}

fn check_merge_key(types: Types<'_>) -> Option<Objection> {
    let name = types.literal(0)?.as_text()?;
    let base = types.get(1).item().key_path(name);
    types.from(1).iter().zip(1..).find_map(|(list, position)| {
        match (list.item().key_path(name), &base) {
            (Lookup::Missing, _) => {
                let choices = alternatives(name, "its fields", &list.field_names());
                Some((
                    position,
                    Code::UnknownField,
                    format!("this list's rows have no field `{}` to merge by{choices}", &**name),
                ))
            }
            (
                Lookup::Declared(own) | Lookup::Dynamic(own),
                Lookup::Declared(base) | Lookup::Dynamic(base),
            ) if !own.is_comparable_with(base) => Some((
                position,
                Code::TypeMismatch,
                format!(
                    "`{}` is {own} here and {base} in the first list, so no rows would match",
                    &**name
                ),
            )),
            _ => None,
        }
    })
}

/// Each row's key, or null where it has none.
fn merge_keys(meter: &mut Meter, rows: &List, names: &[Text]) -> Fallible<List> {
    if let Some(name) = names
        .iter()
        .find(|name| !rows.is_empty() && rows.iter().all(|row| key_path(&row, name).is_none()))
    {
        bail!("no row has the field `{}`; the first is {}", &**name, rows.at(0).shape());
    }
    List::try_collect(meter, rows.iter(), |meter, row| {
        let mut parts = names.iter().map(|name| key_path(&row, name).unwrap_or_default());
        let key = match names.len() {
            1 => parts.next().unwrap_or_default(),
            _ if parts.clone().any(|part| part.is_null()) => Value::Null,
            _ => Value::list(meter, parts)?,
        };
        meter.step(4).and_then(|()| meter.walk(&key)).map(|()| key)
    })
}

#[expect(
    clippy::mutable_key_type,
    reason = "only a value's memory charge is mutable, and it is not hashed"
)]
fn merge(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let name = |name: Value| {
        name.as_text().cloned().ok_or_else(|| name.mismatch("a field's name as the key"))
    };
    let names: Vec<_> = match args.get(0) {
        Value::List(names) if !names.is_empty() => {
            names.iter().map(name).collect::<Fallible<_>>()?
        }
        single => vec![name(single.clone())?],
    };
    let mut rows = args.list(1)?.clone();
    let keys = merge_keys(meter, &rows, &names)?;
    for overlay in 2..args.0.len() {
        let overlay = args.list(overlay)?;
        let _working_space = meter.charge(overlay.len() * 2 * size_of::<(Value, usize)>())?;
        let mut last_with_key: HashMap<_, _> =
            merge_keys(meter, overlay, &names)?.iter().zip(0..).collect();
        last_with_key.remove(&Value::Null);
        let (mut merged, mut shape) = (ListBuilder::new(meter)?, Keys::literal([]));
        merged.reserve(rows.len())?;
        for (row, key) in rows.iter().zip(keys.iter()) {
            merged.push(match (&row, last_with_key.get(&key).map(|at| overlay.at(*at))) {
                (Value::Object(row), Some(Value::Object(extra))) => {
                    fill_in(meter, row, &extra, &mut shape)?.into()
                }
                _ => row,
            })?;
        }
        rows = merged.finish(meter)?;
    }
    Ok(rows.into())
}

/// `row` with the fields of `extra` that it lacks. `shape` is the last row's added keys, to share if they are the same.
fn fill_in(
    meter: &mut Meter,
    row: &Object,
    extra: &Object,
    shape: &mut Arc<Keys>,
) -> Fallible<Object> {
    meter.step(extra.len() * 2)?;
    let (names, values): (Vec<_>, Vec<_>) =
        extra.fields().filter(|(name, _)| !row.has(name)).unzip();
    if !shape.names().eq(names.iter().copied()) {
        let mut added = ObjectBuilder::new(meter)?;
        names.into_iter().try_for_each(|name| {
            Value::text(meter, name).and_then(|name| added.insert(meter, name, Value::Null))
        })?;
        *shape = added.into_keys();
    }
    row.with(meter, shape, &values)
}
