//! `itertools`. All of it is lazy, so all of it is Python.
//!
//! A function that checks or copies its arguments does so at once, and returns an inner generator.

use crate::library::{ClassEntry, Module};
use crate::value::{Builtin, Class};

/// It is a class only so that it can have `from_iterable`.
static CHAIN: Class = Class::new("chain");

static NEW_CHAIN: Builtin = Builtin::python(
    "chain",
    &["*iterables"],
    "def chain(*iterables):
    return (x for xs in iterables for x in xs)",
);

pub(super) static MODULE: Module = Module {
    classes: &[ClassEntry {
        constructor: Some(&NEW_CHAIN),
        functions: &[Builtin::python(
            "from_iterable",
            &["iterables"],
            "def from_iterable(iterables):
    return (x for xs in iterables for x in xs)",
        )],
        ..ClassEntry::of(&CHAIN)
    }],
    functions: &[
        Builtin::python(
            "count",
            &["start?", "step?"],
            "def count(start=0, step=1):
    while True:
        yield start
        start = start + step",
        ),
        Builtin::python(
            "cycle",
            &["iterable"],
            "def cycle(iterable):
    seen = []
    for x in iterable:
        yield x
        seen.append(x)
    while seen:
        yield from seen",
        ),
        Builtin::python(
            "repeat",
            &["object", "times?"],
            "def repeat(object, times=None):
    while times is None:
        yield object
    for turn in range(times):
        yield object",
        ),
        Builtin::python(
            "accumulate",
            &["iterable", "func?", "*", "initial?"],
            "def accumulate(iterable, func=None, *, initial=None):
    total = initial
    has_total = initial is not None
    if has_total:
        yield total
    for x in iterable:
        if not has_total:
            total = x
            has_total = True
        elif func is None:
            total = total + x
        else:
            total = func(total, x)
        yield total",
        ),
        Builtin::python(
            "batched",
            &["iterable", "n"],
            "def batched(iterable, n):
    if n < 1:
        raise ValueError('n must be at least one')
    source = iter(iterable)
    def run():
        while batch := tuple(itertools.islice(source, n)):
            yield batch
    return run()",
        ),
        Builtin::python(
            "compress",
            &["data", "selectors"],
            "def compress(data, selectors):
    return (x for x, is_kept in zip(data, selectors) if is_kept)",
        ),
        Builtin::python(
            "dropwhile",
            &["predicate", "iterable"],
            "def dropwhile(predicate, iterable):
    is_dropping = True
    for x in iterable:
        is_dropping = is_dropping and bool(predicate(x))
        if not is_dropping:
            yield x",
        ),
        Builtin::python(
            "takewhile",
            &["predicate", "iterable"],
            "def takewhile(predicate, iterable):
    for x in iterable:
        if not predicate(x):
            return
        yield x",
        ),
        Builtin::python(
            "filterfalse",
            &["predicate", "iterable"],
            "def filterfalse(predicate, iterable):
    return (x for x in iterable if not (x if predicate is None else predicate(x)))",
        ),
        Builtin::python(
            "starmap",
            &["function", "iterable"],
            "def starmap(function, iterable):
    return (function(*row) for row in iterable)",
        ),
        Builtin::python(
            "pairwise",
            &["iterable"],
            "def pairwise(iterable):
    source = iter(iterable)
    for previous in source:
        for x in source:
            yield previous, x
            previous = x",
        ),
        Builtin::python(
            "groupby",
            &["iterable", "key?"],
            "def groupby(iterable, key=None):
    source = iter(iterable)
    held = []
    groups = 0
    def read():
        for x in source:
            held.append((x if key is None else key(x), x))
            return True
        return False
    def members(label, group):
        while group == groups and (held or read()) and held[0][0] == label:
            yield held.pop()[1]
    def run():
        nonlocal groups
        while held or read():
            label = held[0][0]
            yield label, members(label, groups)
            groups += 1
            while (held or read()) and held[0][0] == label:
                held.pop()
    return run()",
        ),
        Builtin::python(
            "islice",
            &["iterable", "first", "*others"],
            "def islice(iterable, first, *others):
    start, stop, step = (first, *others, None)[:3] if others else (0, first, 1)
    for bound in (start, stop, step):
        if bound is not None and not (isinstance(bound, int) and bound >= 0) or step == 0:
            raise ValueError('the bounds of islice must be None or ints that are not negative')
    source = iter(iterable)
    def run(wanted, step):
        end = None if stop is None else max(wanted, stop)
        position = 0
        if end == 0:
            return
        for x in source:
            if position == wanted and (stop is None or position < stop):
                yield x
                wanted += step
            position += 1
            if position == end:
                return
    return run(start or 0, step or 1)",
        ),
        Builtin::python(
            "tee",
            &["iterable", "n?"],
            "def tee(iterable, n=2):
    if n < 0:
        raise ValueError('n must be >= 0')
    source = iter(iterable)
    queues = [collections.deque() for turn in range(n)]
    def read():
        for x in source:
            for queue in queues:
                queue.append(x)
            return True
        return False
    def run(queue):
        while queue or read():
            yield queue.popleft()
    return tuple([run(queue) for queue in queues])",
        ),
        Builtin::python(
            "zip_longest",
            &["*iterables", "fillvalue?"],
            "def zip_longest(*iterables, fillvalue=None):
    sources = [iter(xs) for xs in iterables]
    def run():
        left = len(sources)
        while left:
            row = []
            for position, source in enumerate(sources):
                for x in source or ():
                    row.append(x)
                    break
                else:
                    if source:
                        sources[position] = None
                        left -= 1
                    row.append(fillvalue)
            if left:
                yield tuple(row)
    return run()",
        ),
        Builtin::python(
            "product",
            &["*iterables", "repeat?"],
            "def product(*iterables, repeat=1):
    if repeat < 0:
        raise ValueError('repeat cannot be negative')
    pools = [tuple(xs) for xs in iterables] * repeat
    def extend(rows, pool):
        return (row + (x,) for row in rows for x in pool)
    rows = iter([()] if all(pools) else [])
    for pool in pools:
        rows = extend(rows, pool)
    return rows",
        ),
        Builtin::python(
            "permutations",
            &["iterable", "r?"],
            "def permutations(iterable, r=None):
    pool = tuple(iterable)
    size = len(pool) if r is None else r
    if size < 0:
        raise ValueError('r must be non-negative')
    def extend(rows):
        for row, left in rows:
            for position, x in enumerate(left):
                yield row + (x,), left[:position] + left[position + 1:]
    if size > len(pool):
        return iter(())
    rows = [((), pool)]
    for turn in range(size):
        rows = extend(rows)
    return (row for row, left in rows)",
        ),
        Builtin::python(
            "combinations",
            &["iterable", "r"],
            "def combinations(iterable, r):
    return _choose(tuple(iterable), r, 1)",
        ),
        Builtin::python(
            "combinations_with_replacement",
            &["iterable", "r"],
            "def combinations_with_replacement(iterable, r):
    return _choose(tuple(iterable), r, 0)",
        ),
        Builtin::python(
            "_choose",
            &["pool", "size", "stride"],
            "def _choose(pool, size, stride):
    if size < 0:
        raise ValueError('r must be non-negative')
    def extend(rows, end):
        for row, start in rows:
            for position in range(start, end):
                yield row + (pool[position],), position + stride
    rows = [((), 0)]
    for later in reversed(range(size)):
        rows = extend(rows, len(pool) - later * stride)
    return (row for row, start in rows)",
        ),
    ],
    ..Module::named("itertools")
};
