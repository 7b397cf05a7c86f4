//! The functions that make one value of many.
//!
//! Each has a Python body for generators, which must run no further than the answer needs.

use super::PART;
use crate::library::Module;
use crate::operator::{Binary, Comparison};
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Need, Value, raise};

const EXTREME: &[&str] = &["xs", "*others", "key?", "default?"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("any", &["xs"], |heap, arguments| {
            has_item_that_is(heap, arguments.get(0), true).map(Value::Bool)
        })
        .or_python(ANY),
        Builtin::native("all", &["xs"], |heap, arguments| {
            Ok(Value::Bool(!has_item_that_is(heap, arguments.get(0), false)?))
        })
        .or_python(ALL),
        Builtin::native("sum", &["xs", "start?"], sum).or_python(SUM),
        Builtin::native("min", EXTREME, |heap, arguments| {
            extreme(heap, arguments, Comparison::Less)
        })
        .or_python(MIN),
        Builtin::native("max", EXTREME, |heap, arguments| {
            extreme(heap, arguments, Comparison::Greater)
        })
        .or_python(MAX),
        // A default that no program can pass, which tells a Python body that none was given.
        Builtin::native("_absent", &[], |_, _| Ok(Value::None)),
    ],
    ..PART
};

const ANY: &str = "
def any(xs):
    for x in xs:
        if x:
            return True
    return False
";

const ALL: &str = "
def all(xs):
    for x in xs:
        if not x:
            return False
    return True
";

fn has_item_that_is(heap: &mut Heap, iterable: Value, truth: bool) -> Fallible<bool> {
    let items = heap.iterate(iterable)?;
    while let Some(item) = heap.next(items)? {
        if heap.is_truthy(item)? == truth {
            return Ok(true);
        }
    }
    Ok(false)
}

const SUM: &str = "
def sum(xs, start=0):
    for x in xs:
        start = start + x
    return start
";

fn sum(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = heap.iterate(arguments.get(0))?;
    let mut total = arguments.given(1).unwrap_or(Value::Int(0));
    if matches!(total, Value::Str(_) | Value::Bytes(_)) {
        raise!(TYPE_ERROR, "sum() does not add strings; use ''.join(xs)");
    }
    while let Some(item) = heap.next(items)? {
        total = match (total, item) {
            (Value::Float(total), Value::Float(item)) => Value::Float(total + item),
            _ => ops::binary(heap, Binary::Add, total, item)?,
        };
    }
    Ok(total)
}

/// The Python body of `min` or `max`.
macro_rules! extreme_in_python {
    ($name:literal, $beats:literal) => {
        concat!(
            "def ",
            $name,
            "(xs, *others, key=None, default=_absent):
    is_first = True
    best = best_rank = compare = None
    for x in (xs, *others) if others else xs:
        rank = x if key is None else key(x)
        if is_first:
            compare = _compare_keys if _is_comparison_key(rank) else None
        if is_first or (rank ",
            $beats,
            " best_rank if compare is None else compare(rank, best_rank) ",
            $beats,
            " 0):
            is_first = False
            best = x
            best_rank = rank
    if not is_first:
        return best
    return ",
            $name,
            "([]) if default is _absent else default
"
        )
    };
}
const MIN: &str = extreme_in_python!("min", "<");
const MAX: &str = extreme_in_python!("max", ">");

fn extreme(heap: &mut Heap, arguments: Arguments<'_>, beats: Comparison) -> Fallible<Value> {
    let name = if beats == Comparison::Less { "min" } else { "max" };
    if !arguments.rest.is_empty() && arguments.given(2).is_some() {
        raise!(TYPE_ERROR, "{name}() takes a default only with one iterable");
    }
    if arguments.optional(1).is_some() {
        return Err(Fault::Needs(Need::Python));
    }
    let better = |heap: &mut Heap, best, item| {
        Ok(if ops::compare(heap, beats, item, best)? { item } else { best })
    };
    if !arguments.rest.is_empty() {
        heap.step(arguments.rest.len())?;
        let mut others = arguments.rest.iter();
        return others.try_fold(arguments.get(0), |best, item| better(heap, best, *item));
    }
    let items = heap.iterate(arguments.get(0))?;
    let Some(mut best) = heap.next(items)? else {
        let Some(default) = arguments.given(2) else {
            raise!(VALUE_ERROR, "{name}() arg is an empty sequence");
        };
        return Ok(default);
    };
    while let Some(item) = heap.next(items)? {
        best = better(heap, best, item)?;
    }
    Ok(best)
}
