//! `functools`

use std::cmp::Ordering;

use crate::library::Module;
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Object, Value};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::python(
            "reduce",
            &["function", "iterable", "*initial"],
            "def reduce(function, iterable, *initial):
    source = iter(iterable)
    for total in initial or source:
        for x in source:
            total = function(total, x)
        return total
    raise TypeError('reduce() of empty iterable with no initial value')",
        ),
        Builtin::python(
            "partial",
            &["*given", "**preset"],
            "def partial(*given, **preset):
    function = given[0]
    first = given[1:]
    return lambda *rest, **fields: function(*first, *rest, **{**preset, **fields})",
        ),
        Builtin::python(
            "wraps",
            &["wrapped"],
            "def wraps(wrapped):
    return lambda wrapper: _renamed(wrapper, wrapped)",
        ),
        Builtin::python(
            "cache",
            &["function"],
            "def cache(function):
    return functools.lru_cache(None)(function)",
        ),
        Builtin::python(
            "lru_cache",
            &["maxsize?", "typed?"],
            "def lru_cache(maxsize=128, typed=False):
    if maxsize is not None and not isinstance(maxsize, int):
        return functools.lru_cache(128, typed)(maxsize)
    def decorate(function):
        results = {}
        def cached(*arguments, **fields):
            key = (arguments, *fields.items())
            if typed:
                key += tuple([type(x) for x in (*arguments, *fields.values())])
            elif len(arguments) == 1 and not fields and type(arguments[0]) in (int, str):
                key = arguments[0]
            if key in results:
                if maxsize is not None:
                    results[key] = results.pop(key)
                return results[key]
            result = function(*arguments, **fields)
            results[key] = result
            if maxsize is not None and len(results) > maxsize:
                del results[next(iter(results))]
            return result
        return _renamed(cached, function)
    return decorate",
        ),
        Builtin::python(
            "cmp_to_key",
            &["mycmp"],
            "def cmp_to_key(mycmp):
    return lambda obj: _comparison_key(mycmp, obj)",
        ),
        Builtin::native("_renamed", &["wrapper", "wrapped"], renamed),
        Builtin::native("_comparison_key", &["function", "item"], |heap, arguments| {
            heap.new_native(ComparisonKey { function: arguments.get(0), item: arguments.get(1) })
        }),
        Builtin::native("_comparison_of", &["keys"], comparison_of),
        Builtin::native("_is_comparison_key", &["key"], |heap, arguments| {
            is_comparison_key(heap, arguments.get(0)).map(Value::Bool)
        }),
        Builtin::python(
            "_compare_keys",
            &["left", "right"],
            "def _compare_keys(left, right):
    compare, operands = _comparison_of([left, right])
    return compare(*operands)",
        ),
        SORT_BY_COMPARISON,
    ],
    ..Module::named("functools")
};

/// A binary insertion sort that starts from the run at the front. For fewer than 64 items it makes
/// the comparisons that CPython does, so even a function that never reports a tie sorts alike.
const SORT_BY_COMPARISON: Builtin = Builtin::python(
    "_sort_by_comparison",
    &["items", "keys", "reverse"],
    "def _sort_by_comparison(items, keys, reverse):
    compare, operands = _comparison_of(keys)
    pairs = list(zip(operands, items))
    if reverse:
        pairs.reverse()
    def is_less(a, b):
        return compare(a[0], b[0]) < 0
    falls = len(pairs) > 1 and is_less(pairs[1], pairs[0])
    run = 2
    while run < len(pairs) and is_less(pairs[run], pairs[run - 1]) == falls:
        run += 1
    ordered = pairs[:run][::-1] if falls else pairs[:run]
    for pair in pairs[run:]:
        low = 0
        high = len(ordered)
        while low < high:
            middle = (low + high) // 2
            if is_less(pair, ordered[middle]):
                high = middle
            else:
                low = middle + 1
        ordered.insert(low, pair)
    if reverse:
        ordered.reverse()
    return [pair[1] for pair in ordered]",
);

static COMPARISON_KEY: Class = Class::new("KeyWrapper");

/// What the result of `cmp_to_key` gives. Only a sort that is written in Python can order these.
#[derive(Debug, Clone, Copy)]
struct ComparisonKey {
    function: Value,
    item: Value,
}

fn only_for_sorting() -> Fault {
    Fault::unsupported("cmp_to_key works only as the whole key= of sorted, list.sort, min or max")
}

impl Native for ComparisonKey {
    fn class(&self) -> &'static Class {
        &COMPARISON_KEY
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Err(only_for_sorting())
    }

    fn equals(&self, _heap: &mut Heap, _other: Value) -> Fallible<Option<bool>> {
        Err(only_for_sorting())
    }

    fn compare(&self, _heap: &mut Heap, _other: Value) -> Fallible<Option<Ordering>> {
        Err(only_for_sorting())
    }

    fn trace(&self, visit: &mut dyn FnMut(Value)) {
        visit(self.function);
        visit(self.item);
    }
}

pub(in crate::library) fn is_comparison_key(heap: &Heap, key: Value) -> Fallible<bool> {
    Ok(heap.native::<ComparisonKey>(key)?.is_some())
}

/// The function behind these keys, and a list of their items.
fn comparison_of(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut function = Value::None;
    let mut items = heap.items(arguments.get(0))?;
    for item in &mut items {
        let key = *heap.native::<ComparisonKey>(*item)?.ok_or_else(only_for_sorting)?;
        function = key.function;
        *item = key.item;
    }
    let items = heap.new_list(items)?;
    heap.new_tuple(vec![function, items])
}

/// The wrapper, with the `__name__` of the function that it wraps.
fn renamed(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (Value::Function(wrapper), Value::Function(wrapped)) = (arguments.get(0), arguments.get(1))
    else {
        return Ok(arguments.get(0));
    };
    let (Object::Closure(wrapper), Object::Closure(wrapped)) =
        (heap.object(wrapper)?, heap.object(wrapped)?)
    else {
        return Ok(arguments.get(0));
    };
    let mut renamed = wrapper.clone();
    renamed.name = wrapped.name.clone();
    heap.allocate(Object::Closure(renamed)).map(Value::Function)
}
