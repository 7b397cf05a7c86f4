//! The functions that make iterators, and `next`. None reads an item before it is asked for.

use super::PART;
use crate::library::Module;
use crate::value::{
    Arguments, Builtin, Fallible, Fault, Heap, Id, Iter, Need, Value, class, raise,
};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("iter", &["x", "sentinel?"], iter).or_python(ITER),
        Builtin::native("next", &["xs", "default?"], next).or_python(NEXT),
        Builtin::native("enumerate", &["iterable", "start?"], enumerate)
            .alias("xs", "iterable")
            .or_python(ENUMERATE),
        Builtin::native("zip", &["*xs", "strict?"], zip).or_python(ZIP),
        Builtin::native("reversed", &["xs"], reversed),
        Builtin::python("map", &["function", "xs", "*others"], MAP),
        Builtin::python("filter", &["function", "xs"], FILTER),
        Builtin::native("_refill", &["generator", "items"], refill),
    ],
    ..PART
};

const MAP: &str = "
def map(function, xs, *others):
    if others:
        return (function(*row) for row in zip(xs, *others))
    return (function(x) for x in xs)
";

const FILTER: &str = "
def filter(function, xs):
    if function is None:
        return (x for x in xs if x)
    return (x for x in xs if function(x))
";

const ITER: &str = "
def iter(x, sentinel=None):
    while (item := x()) not in [sentinel]:
        yield item
";

fn iter(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match (arguments.get(0), arguments.given(1)) {
        (iterable, None) => heap.iterate(iterable).map(Value::Iterator),
        (Value::Function(_) | Value::Builtin(_) | Value::Class(_), _) => {
            Err(Fault::Needs(Need::Python))
        }
        (other, _) => Err(heap.mismatch(other, "a function before the sentinel")),
    }
}

const NEXT: &str = "
def next(xs, default=_absent):
    for x in xs:
        return x
    if default is _absent:
        raise StopIteration
    return default
";

fn next(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let iterator = match arguments.get(0) {
        Value::Iterator(iterator) => iterator,
        file @ Value::Native(id) if heap.any_native(id)?.stepper().is_some() => {
            heap.iterate(file)?
        }
        other => return Err(heap.mismatch(other, "an iterator such as iter(xs)")),
    };
    let item = heap.next(iterator)?.or(arguments.given(1));
    item.ok_or_else(|| Fault::new(&class::STOP_ITERATION, ""))
}

/// An iterator that the heap can step through without the machine.
fn plain_iterator(heap: &mut Heap, iterable: Value) -> Fallible<Id> {
    let iterator = heap.iterate(iterable)?;
    if heap.is_generator(Value::Iterator(iterator)) {
        return Err(Fault::Needs(Need::Python));
    }
    Ok(iterator)
}

const ENUMERATE: &str = "
def enumerate(iterable, start=0):
    position = start + 0
    for x in iterable:
        yield position, x
        position += 1
";

fn enumerate(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let count = arguments.given(1).map_or(Ok(0), |start| heap.int(start))?;
    let inner = plain_iterator(heap, arguments.get(0))?;
    if count > i64::MAX / 2 {
        return Err(Fault::Needs(Need::Python));
    }
    heap.new_iterator(Iter::Enumerate { inner, count }).map(Value::Iterator)
}

const ZIP: &str = r#"
def zip(*xs, strict=False):
    def rows(iterators):
        while True:
            row = []
            for iterator in iterators:
                for x in iterator:
                    row.append(x)
                    break
                else:
                    if strict and (row or any(True for other in iterators[1:] for x in other)):
                        raise ValueError("zip() arguments have different lengths")
                    return
            yield tuple(row)
    return rows([iter(x) for x in xs])
"#;

fn zip(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    if heap.is_truthy(arguments.get(0))? && !arguments.rest.is_empty() {
        return Err(Fault::Needs(Need::Python));
    }
    let inner = arguments.rest.iter().map(|iterable| plain_iterator(heap, *iterable));
    let inner = inner.collect::<Fallible<_>>()?;
    heap.new_iterator(Iter::Zip(inner)).map(Value::Iterator)
}

fn reversed(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let iterator = match arguments.get(0) {
        Value::List(list) | Value::Tuple(list) | Value::Deque(list) => {
            Iter::Reversed { list, end: heap.list_len(list)? }
        }
        Value::Range(id) => {
            let range = heap.range(id)?;
            let steps = range.len().wrapping_sub(1).cast_signed();
            let last = range.start.wrapping_add(range.step.wrapping_mul(steps));
            Iter::Range { next: last, step: range.step.wrapping_neg(), left: range.len() }
        }
        other @ (Value::Str(_) | Value::Bytes(_) | Value::Dict(_) | Value::View(..)) => {
            let mut items = heap.items(other)?;
            items.reverse();
            return heap.iterator_over(items);
        }
        Value::Unknown(_) => return Err(Fault::Unknown),
        other => raise!(TYPE_ERROR, "'{}' object is not reversible", heap.class_of(other).name),
    };
    heap.new_iterator(iterator).map(Value::Iterator)
}

/// Makes a generator that has run to its end give its items again.
fn refill(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let generator = heap.iterate(arguments.get(0))?;
    let items = heap.items(arguments.get(1))?;
    heap.refill(generator, items)?;
    Ok(Value::None)
}
