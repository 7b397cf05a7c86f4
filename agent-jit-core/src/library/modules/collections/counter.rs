//! `Counter`

use super::dict_of;
use crate::library::ClassEntry;
use crate::library::modules::support::sorted_by;
use crate::operator::Binary;
use crate::ops;
use crate::value::{Arguments, Builtin, DictKind, Fallible, Heap, Id, Value, class, raise};

pub(super) const CLASS: ClassEntry =
    ClassEntry { constructor: Some(&NEW), methods: &METHODS, ..ClassEntry::of(&class::COUNTER) };

static NEW: Builtin = Builtin::native("Counter", &["*xs", "**counts"], |heap, arguments| {
    let counter = heap.new_dict(DictKind::Counter, 0)?;
    count(heap, counter, Binary::Add, arguments)?;
    Ok(Value::Dict(counter))
});

const UPDATE: &[&str] = &["self", "*xs", "**counts"];

static METHODS: [Builtin; 5] = [
    Builtin::native("update", UPDATE, |heap, arguments| {
        count(heap, dict_of(heap, arguments.get(0))?, Binary::Add, arguments)
    })
    .or_python(
        "def update(self, *xs, **counts):
    for x in xs[0]:
        self[x] += 1
    self.update(counts)",
    )
    .changes_first(),
    Builtin::native("subtract", UPDATE, |heap, arguments| {
        count(heap, dict_of(heap, arguments.get(0))?, Binary::Subtract, arguments)
    })
    .or_python(
        "def subtract(self, *xs, **counts):
    for x in xs[0]:
        self[x] -= 1
    self.subtract(counts)",
    )
    .changes_first(),
    Builtin::native("most_common", &["self", "n?"], most_common),
    Builtin::python("total", &["self"], "def total(self):\n    return sum(self.values())"),
    Builtin::python(
        "elements",
        &["self"],
        "def elements(self):
    return (x for x, count in self.items() for turn in range(count))",
    ),
];

fn count(
    heap: &mut Heap,
    counter: Id,
    operator: Binary,
    arguments: Arguments<'_>,
) -> Fallible<Value> {
    match *arguments.rest {
        [] | [Value::None] => {}
        [Value::Dict(counts)] => {
            let counts = heap.dict_entries(counts)?;
            apply_all(heap, counter, operator, &counts)?;
        }
        [items] => {
            let items = heap.iterate(items)?;
            while let Some(item) = heap.next(items)? {
                apply(heap, counter, operator, item, Value::Int(1))?;
            }
        }
        _ => raise!(TYPE_ERROR, "a Counter takes one iterable or dict at a time"),
    }
    apply_all(heap, counter, operator, arguments.keywords)?;
    Ok(Value::None)
}

fn apply_all(
    heap: &mut Heap,
    counter: Id,
    operator: Binary,
    counts: &[(Value, Value)],
) -> Fallible<()> {
    // An empty Counter takes the counts as they are, even those that are not numbers.
    let copies = operator == Binary::Add && heap.dict_len(counter)? == 0;
    for &(key, amount) in counts {
        if copies {
            heap.dict_set(counter, key, amount)?;
        } else {
            apply(heap, counter, operator, key, amount)?;
        }
    }
    Ok(())
}

fn apply(
    heap: &mut Heap,
    counter: Id,
    operator: Binary,
    key: Value,
    amount: Value,
) -> Fallible<()> {
    let before = heap.dict_get(counter, key)?.unwrap_or(Value::Int(0));
    let after = match operator {
        Binary::Add => ops::binary(heap, operator, amount, before)?,
        _ => ops::binary(heap, operator, before, amount)?,
    };
    heap.dict_set(counter, key, after).map(drop)
}

fn most_common(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let entries = heap.dict_entries(dict_of(heap, arguments.get(0))?)?;
    let mut entries = sorted_by(heap, &entries, |(_, count)| count, true)?;
    if let Some(wanted) = arguments.optional(1) {
        entries.truncate(usize::try_from(heap.int(wanted)?).unwrap_or(0));
    }
    let pairs = entries.into_iter().map(|(key, count)| heap.new_tuple(vec![key, count]));
    let pairs = pairs.collect::<Fallible<_>>()?;
    heap.new_list(pairs)
}
