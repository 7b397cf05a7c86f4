//! `bisect`

use crate::library::Module;
use crate::library::modules::support::int_or;
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Need, Value, raise};

const SEARCH: &[&str] = &["a", "x", "lo?", "hi?", "*", "key?"];

const BISECT_LEFT: &str = "def bisect_left(a, x, lo=0, hi=None, *, key=None):
    return _bisect(a, lo, hi, lambda item: not key(item) < x)";

const BISECT_RIGHT: &str = "def bisect_right(a, x, lo=0, hi=None, *, key=None):
    return _bisect(a, lo, hi, lambda item: x < key(item))";

const INSORT_LEFT: &str = "def insort_left(a, x, lo=0, hi=None, *, key=None):
    a.insert(bisect.bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)";

const INSORT_RIGHT: &str = "def insort_right(a, x, lo=0, hi=None, *, key=None):
    a.insert(bisect.bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)";

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("bisect_left", SEARCH, left).or_python(BISECT_LEFT),
        Builtin::native("bisect_right", SEARCH, right).or_python(BISECT_RIGHT),
        Builtin::native("bisect", SEARCH, right).or_python(BISECT_RIGHT),
        Builtin::python("insort_left", SEARCH, INSORT_LEFT).changes_first(),
        Builtin::python("insort_right", SEARCH, INSORT_RIGHT).changes_first(),
        Builtin::python("insort", SEARCH, INSORT_RIGHT).changes_first(),
        Builtin::python(
            "_bisect",
            &["items", "low", "high", "is_after"],
            "def _bisect(items, low, high, is_after):
    if high is None or high == -1:
        high = len(items)
    while low < high:
        middle = (low + high) // 2
        if is_after(items[middle]):
            high = middle
        else:
            low = middle + 1
    return low",
        ),
    ],
    ..Module::named("bisect")
};

fn left(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    search(heap, arguments, |heap, item| Ok(!ops::less(heap, item, arguments.get(1))?))
}

fn right(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    search(heap, arguments, |heap, item| ops::less(heap, arguments.get(1), item))
}

fn search(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    is_after: impl Fn(&mut Heap, Value) -> Fallible<bool>,
) -> Fallible<Value> {
    let items = arguments.get(0);
    let mut low = int_or(heap, arguments.given(2), 0)?;
    if low < 0 {
        raise!(VALUE_ERROR, "lo must be non-negative");
    }
    if arguments.optional(4).is_some() {
        return Err(Fault::Needs(Need::Python));
    }
    let mut high = int_or(heap, arguments.optional(3), -1)?;
    if high == -1 {
        high = i64::try_from(ops::length(heap, items)?).unwrap_or(i64::MAX);
    }
    while low < high {
        heap.step(1)?;
        let middle = low.midpoint(high);
        let item = ops::get_item(heap, items, Value::Int(middle))?;
        if is_after(heap, item)? {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(Value::Int(low))
}
