//! `deque`

use crate::library::ClassEntry;
use crate::library::modules::support::int_or;
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Heap, Id, Role, Value, class, raise};

pub(super) const CLASS: ClassEntry = ClassEntry {
    constructor: Some(&NEW),
    methods: &METHODS,
    attributes: &["maxlen"],
    ..ClassEntry::of(&class::DEQUE)
};

static NEW: Builtin = Builtin::native("deque", &["iterable?", "maxlen?"], new).or_python(
    "def deque(iterable, maxlen=None):
    result = collections.deque((), maxlen)
    for x in iterable:
        result.append(x)
    return result",
);

static METHODS: [Builtin; 14] = [
    Builtin::native("append", &["self", "x"], append).changes_first().role(Role::Append),
    Builtin::native("appendleft", &["self", "x"], append_left).changes_first(),
    Builtin::native("extend", &["self", "xs"], |heap, arguments| {
        ops::extend(heap, receiver(heap, arguments)?, arguments.get(1)).map(|()| Value::None)
    })
    .or_python(
        "def extend(self, xs):
    for x in xs:
        self.append(x)",
    )
    .changes_first()
    .role(Role::Extend),
    Builtin::python(
        "extendleft",
        &["self", "xs"],
        "def extendleft(self, xs):
    for x in list(xs) if xs is self else xs:
        self.appendleft(x)",
    )
    .changes_first(),
    Builtin::native("pop", &["self"], |heap, arguments| {
        let deque = receiver(heap, arguments)?;
        take(heap, deque, heap.list_len(deque)?.saturating_sub(1))
    })
    .changes_first()
    .role(Role::Pop),
    Builtin::native("popleft", &["self"], |heap, arguments| {
        take(heap, receiver(heap, arguments)?, 0)
    })
    .changes_first()
    .role(Role::PopLeft),
    Builtin::native("insert", &["self", "index", "x"], insert).changes_first(),
    Builtin::native("rotate", &["self", "n?"], rotate).changes_first(),
    Builtin::native("clear", &["self"], |heap, arguments| {
        heap.list_mut(receiver(heap, arguments)?)?.clear();
        Ok(Value::None)
    })
    .changes_first(),
    Builtin::native("reverse", &["self"], |heap, arguments| {
        let deque = receiver(heap, arguments)?;
        heap.scan(heap.list_len(deque)?)?;
        heap.list_mut(deque)?.reverse();
        Ok(Value::None)
    })
    .changes_first(),
    Builtin::python("remove", &["self", "x"], "def remove(self, x):\n    del self[self.index(x)]")
        .changes_first(),
    Builtin::native("copy", &["self"], |heap, arguments| {
        let most = heap.list_extra(receiver(heap, arguments)?);
        new(heap, Arguments::of(&[arguments.get(0), most]))
    }),
    Builtin::python("count", &["self", "x"], "def count(self, x):\n    return list(self).count(x)"),
    Builtin::python(
        "index",
        &["self", "x", "*bounds"],
        "def index(self, x, *bounds):\n    return list(self).index(x, *bounds)",
    ),
];

fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Id> {
    match arguments.get(0) {
        Value::Deque(id) => Ok(id),
        other => Err(heap.mismatch(other, "a deque")),
    }
}

fn new(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let most = match arguments.optional(1).map(|most| heap.int(most)).transpose()? {
        Some(..0) => raise!(VALUE_ERROR, "maxlen must be non-negative"),
        Some(most) => Value::Int(most),
        None => Value::None,
    };
    let deque = heap.new_list_with(Vec::new(), most)?;
    if let Some(items) = arguments.given(0) {
        ops::extend(heap, deque, items)?;
    }
    Ok(Value::Deque(deque))
}

fn is_full(heap: &Heap, deque: Id) -> Fallible<bool> {
    match heap.list_extra(deque) {
        Value::Int(most) => Ok(heap.list_len(deque)? as u64 >= most.unsigned_abs()),
        _ => Ok(false),
    }
}

fn append(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let deque = receiver(heap, arguments)?;
    let was_full = is_full(heap, deque)?;
    heap.list_push(deque, arguments.get(1))?;
    if was_full {
        heap.list_remove(deque, 0)?;
    }
    Ok(Value::None)
}

fn append_left(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let deque = receiver(heap, arguments)?;
    let was_full = is_full(heap, deque)?;
    let length = heap.list_len(deque)?;
    heap.list_insert(deque, 0, arguments.get(1))?;
    if was_full {
        heap.list_remove(deque, length)?;
    }
    Ok(Value::None)
}

fn take(heap: &mut Heap, deque: Id, index: usize) -> Fallible<Value> {
    match heap.list_remove(deque, index)? {
        Some(item) => Ok(item),
        None => raise!(INDEX_ERROR, "pop from an empty deque"),
    }
}

fn insert(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let deque = receiver(heap, arguments)?;
    let index = heap.int(arguments.get(1))?;
    if is_full(heap, deque)? {
        raise!(INDEX_ERROR, "deque already at its maximum size");
    }
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    let index = if index < 0 { heap.list_len(deque)?.saturating_sub(distance) } else { distance };
    heap.list_insert(deque, index, arguments.get(2)).map(|()| Value::None)
}

/// It moves items one at a time, the shorter way round, so a small turn is quick in a long deque.
fn rotate(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let deque = receiver(heap, arguments)?;
    let length = heap.list_len(deque)?;
    let turns = int_or(heap, arguments.given(1), 1)?;
    let right = turns.checked_rem_euclid(length as i64).unwrap_or(0) as usize;
    let last = length.saturating_sub(1);
    let (from, to) = if right <= length / 2 { (last, 0) } else { (0, last) };
    for _ in 0..right.min(length - right) {
        heap.step(1)?;
        let item = take(heap, deque, from)?;
        heap.list_insert(deque, to, item)?;
    }
    Ok(Value::None)
}
