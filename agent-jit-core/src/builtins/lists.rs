//! Builtins over lists of anything.

use super::rows::{needs_order, pair_of, pair_types};
use super::{
    Args, Arity, Builtin, ITEMS, KEY, Objection, Parameter, ROWS, Role, Types, any, function, list,
    number,
};
use crate::caches::character_count;
use crate::diagnostic::Code;
use crate::error::{Fallible, bail};
use crate::meter::Meter;
use crate::ops::concatenate;
use crate::types::{Kinds, Type};
use crate::value::{Direction, List, ListBuilder, Number, ObjectBuilder, Value};
use crate::wording::attempt_is_true;

const CANDIDATES: &[Parameter] =
    &[ITEMS.role(Role::ListOrSeveral), KEY.keyword(), any(&["default"]).keyword()];

pub(super) const ALL: &[Builtin] = &[
    function(
        &["take"],
        &[ROWS, number(&["count", "n"])],
        "The first `count` items.",
        |types| types.get(0).relisted(),
        |meter, args| Value::list(meter, args.list(0)?.iter().take(args.count(1)?)),
    )
    .objecting(|types| at_least(types, 0, "; for the last items write xs[-3:]")),
    function(
        &["concat"],
        &[list(&["lists"]).arity(Arity::Rest(1))],
        "The lists end to end.",
        |types| Type::list(Type::join_all(types.0.iter().map(Type::item))),
        |meter, args| concatenate(meter, args.0).map(Value::List),
    ),
    function(
        &["collect"],
        &[any(&["values"]).arity(Arity::Rest(1))],
        "A list of the arguments.",
        |types| Type::tuple(types.0.to_vec()),
        |meter, args| Value::list(meter, args.0.iter().cloned()),
    ),
    function(
        &["len"],
        &[Parameter::new(&["x"], Kinds::CONTAINER.or(Kinds::TEXT))],
        "The number of items, fields or code points.",
        |_| Type::Int,
        |meter, args| match args.get(0) {
            Value::Text(text) => character_count(meter, text).map(Value::count),
            Value::Object(object) => Ok(Value::count(object.len())),
            Value::List(list) => Ok(Value::count(list.len())),
            other => Err(other.mismatch("a list, string or object")),
        },
    ),
    function(
        &["sum"],
        &[ROWS, any(&["start"]).optional()],
        "The total. Null is skipped, and `true` counts as 1.",
        |types| match types.get(0).item() {
            lists if types.get(1).is(Kinds::LIST) => Type::list(lists.item().join(&types.get(1).item())),
            _ if types.get(1).may_be(Kinds::LIST) => Type::Any,
            item if item.is_integer() && types.get(1).is_integer() => Type::Int,
            _ => Type::Num,
        },
        sum,
    )
    .objecting(|types| {
        if !types.get(1).may_be(Kinds::NUMBER | Kinds::LIST | Kinds::NULL) {
            return Some((
                1,
                Code::TypeMismatch,
                "this is the number to start from; to total a field write sum(xs.field)".to_owned(),
            ));
        }
        let item = types.get(0).item();
        let is_hopeless =
            !item.may_be(Kinds::NUMERIC) && item.is(Kinds::ANY) && !types.get(1).may_be(Kinds::LIST);
        is_hopeless.then(|| {
            (
                0,
                Code::TypeMismatch,
                format!("sum needs numbers, not {item}; write sum(xs.field) or sum(float(x) for x in xs)"),
            )
        })
    }),
    function(
        &["min"],
        CANDIDATES,
        "The first least item, or the least argument. Null is skipped.",
        extreme_type,
        |meter, args| extreme(meter, args, Direction::Ascending),
    )
    .objecting(needs_order),
    function(
        &["max"],
        CANDIDATES,
        "The first greatest item, or the greatest argument. Null is skipped.",
        extreme_type,
        |meter, args| extreme(meter, args, Direction::Descending),
    )
    .objecting(needs_order),
    function(
        &["any"],
        &[ROWS],
        "Whether some item is true.",
        |_| Type::Bool,
        |meter, args| find_truth(meter, args, true).map(Value::Bool),
    )
    .objecting(needs_tests),
    function(
        &["all"],
        &[ROWS],
        "Whether every item is true.",
        |_| Type::Bool,
        |meter, args| Ok((!find_truth(meter, args, false)?).into()),
    )
    .objecting(needs_tests),
    function(
        &["next"],
        &[ROWS, any(&["default"]).optional()],
        "The first item, or `default` if there is none.",
        |types| Type::join_all([types.get(0).item()].into_iter().chain(types.from(1).iter().cloned())),
        |_, args| args.list(0)?.get(0).map_or_else(|| or_default(args, 1), Ok),
    ),
    function(
        &["reversed"],
        &[ITEMS],
        "The items from last to first.",
        |types| types.get(0).relisted(),
        |meter, args| args.get(0).items(meter).and_then(|items| Value::list(meter, items.iter().rev())),
    ),
    function(
        &["range"],
        &[number(&["start"]), number(&["stop"]).optional(), number(&["step"]).optional()],
        "The integers from `start` up to but not including `stop`. `range(n)` starts at 0.",
        |_| Type::list(Type::Int),
        range,
    ),
    function(
        &["zip"],
        &[ITEMS.arity(Arity::Rest(1))],
        "Tuples of the items at each position, as many as the shortest list has.",
        |types| Type::list(Type::tuple(types.0.iter().map(Type::item).collect())),
        |meter, args| {
            let lists = args.0.iter().map(|list| list.items(meter)).collect::<Fallible<Vec<_>>>()?;
            let positions = 0..lists.iter().map(List::len).min().unwrap_or(0);
            List::try_collect(meter, positions, |meter, at| {
                Value::list(meter, lists.iter().map(|list| list.at(at)))
            })
            .map(Value::List)
        },
    ),
    function(
        &["enumerate"],
        &[ITEMS, number(&["start"]).optional()],
        "Pairs of position and item.",
        |types| Type::list(Type::tuple(vec![Type::Int, types.get(0).item()])),
        |meter, args| {
            let (items, start) = (args.get(0).items(meter)?, args.optional(1, Args::integer)?.unwrap_or(0));
            let pair = |meter: &mut Meter, (at, item)| {
                Value::list(meter, [Number::Int(i128::from(start) + at as i128).into_value()?, item])
            };
            List::try_collect(meter, items.iter().enumerate(), pair).map(Value::List)
        },
    ),
    function(
        &["list", "tuple", "iter"],
        &[Parameter::new(&["x"], Kinds::CONTAINER.or(Kinds::TEXT)).optional()],
        "A list's items, an object's keys or a string's characters.",
        |types| {
            Type::list(if types.get(0).may_be(Kinds::TEXT) {
                types.get(0).item().join(&Type::Str)
            } else {
                types.get(0).item()
            })
        },
        |meter, args| match args.0 {
            [] => Value::list(meter, []),
            [Value::Text(text), ..] => {
                List::try_collect(meter, text.matches(|_| true), Value::text).map(Value::List)
            }
            [other, ..] => other.items(meter).map(Value::List),
        },
    ),
    function(
        &["dict"],
        &[Parameter::new(&["pairs"], Kinds::CONTAINER).optional()],
        "An object from pairs of key and value, or from what `group_by` or `count_by` gives. `dict(row, a=1)` is `{**row, \"a\": 1}`.",
        |types| match types.get(0) {
            object if object.is(Kinds::OBJECT) => object.clone(),
            pairs => {
                let (key, value) = pair_types(&pairs.item());
                Type::map(key, value)
            }
        },
        dict,
    ),
    function(
        &["dict.fromkeys"],
        &[ITEMS, any(&["value"]).optional()],
        "An object with the same value under each key.",
        |types| Type::map(types.get(0).item(), types.get(1).widened()),
        |meter, args| {
            let (keys, mut object) = (args.get(0).items(meter)?, ObjectBuilder::new(meter)?);
            keys.iter().try_for_each(|key| object.insert(meter, key, args.get(1).clone()))?;
            object.finish(meter).map(Value::Object)
        },
    ),
    function(
        &["chunk"],
        &[ROWS, number(&["size"])],
        "The items in lists of `size`; the last may be shorter.",
        |types| Type::list(types.get(0).relisted()),
        |meter, args| {
            let (items, size) = (args.list(0)?, args.count(1)?);
            if size == 0 {
                bail!("the size must be at least 1");
            }
            let chunk = |meter: &mut Meter, start: usize| {
                Value::list(meter, (start..items.len()).take(size).map(|at| items.at(at)))
            };
            List::try_collect(meter, (0..items.len()).step_by(size), chunk).map(Value::List)
        },
    )
    .objecting(|types| at_least(types, 1, "")),
];

fn at_least(types: Types<'_>, least: i64, advice: &str) -> Option<Objection> {
    let is_bad = types.literal(1)?.as_integer().is_none_or(|count| count < least);
    is_bad.then(|| {
        (1, Code::InvalidArgument, format!("this must be an integer of at least {least}{advice}"))
    })
}

fn needs_tests(types: Types<'_>) -> Option<Objection> {
    types.get(0).item().is_attempt().then(|| (0, Code::TypeMismatch, attempt_is_true("xs")))
}

fn or_default(args: Args<'_>, index: usize) -> Fallible<Value> {
    match args.0.get(index) {
        Some(default) => Ok(default.clone()),
        None => bail!("there is no item to give; add default=None"),
    }
}

fn find_truth(meter: &mut Meter, args: Args<'_>, truth: bool) -> Fallible<bool> {
    let items = args.list(0)?;
    let found = items.iter().position(|item| item.is_truthy() == truth);
    meter.step(found.unwrap_or(items.len())).map(|()| found.is_some())
}

fn sum(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let items = args.list(0)?;
    meter.step(items.len())?;
    let terms =
        std::iter::once(args.get(1).clone()).chain(items.iter()).filter(|term| !term.is_null());
    if args.get(1).as_list().is_some() {
        return concatenate(meter, &terms.collect::<Vec<_>>()).map(Value::List);
    }
    // Floats are summed with their rounding errors carried along, as Python has done since 3.12.
    let (mut whole, mut floats) = (0_i128, None);
    for term in terms {
        match term.as_operand().ok_or_else(|| term.mismatch("numbers"))? {
            Number::Int(integer) => whole += integer,
            Number::Float(float) => {
                let (total, lost): (f64, f64) = floats.unwrap_or_default();
                let (large, small) =
                    if total.abs() >= float.abs() { (total, float) } else { (float, total) };
                floats = Some((total + float, lost + (large - (total + float)) + small));
            }
        }
    }
    floats
        .map_or(Number::Int(whole), |(total, lost)| Number::Float(whole as f64 + total + lost))
        .into_value()
}

fn extreme_type(types: Types<'_>) -> Type {
    Type::join_all([types.get(0).item().widened()].into_iter().chain(types.from(2).iter().cloned()))
}

fn extreme(meter: &mut Meter, args: Args<'_>, direction: Direction) -> Fallible<Value> {
    let (items, keys) = args.keyed(meter)?;
    let mut best: Option<(usize, Value)> = None;
    for (at, key) in keys.iter().enumerate().filter(|(_, key)| !key.is_null()) {
        if best.as_ref().map_or(Ok(true), |(_, best)| {
            key.order(best, direction, meter).map(|order| order.is_lt())
        })? {
            best = Some((at, key));
        }
    }
    best.map_or_else(|| or_default(args, 2), |(at, _)| Ok(items.at(at)))
}

fn range(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let (start, stop) = if args.0.len() == 1 {
        (0, args.integer(0)?)
    } else {
        (args.integer(0)?, args.integer(1)?)
    };
    let step = args.optional(2, Args::integer)?.unwrap_or(1);
    if step == 0 {
        bail!("the step cannot be zero");
    }
    let length = if (stop > start) == (step > 0) {
        stop.abs_diff(start).div_ceil(step.unsigned_abs())
    } else {
        0
    };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    let mut numbers = ListBuilder::new(meter)?;
    numbers.reserve(length)?;
    std::iter::successors(Some(start), |last| last.checked_add(step))
        .take(length)
        .try_for_each(|next| numbers.push(Value::Int(next)))?;
    numbers.finish(meter).map(Value::List)
}

fn dict(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let mut object = ObjectBuilder::new(meter)?;
    match args.0.first() {
        Some(same @ Value::Object(_)) => return Ok(same.clone()),
        Some(_) => args.list(0)?.iter().try_for_each(|pair| {
            pair_of(&pair).and_then(|(key, value)| object.insert(meter, key, value))
        })?,
        None => {}
    }
    object.finish(meter).map(Value::Object)
}
