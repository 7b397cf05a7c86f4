//! Lists, and `sorted`.

use super::PART;
use super::sequence::{COUNT, FIND, INDEX};
use crate::library::modules::is_comparison_key;
use crate::library::{ClassEntry, Module};
use crate::ops;
use crate::value::{
    Arguments, Builtin, Fallible, Fault, Heap, Id, Need, Role, Value, class, raise,
};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("sorted", &["xs", "*", "key?", "reverse?"], sorted).or_python(SORTED),
        Builtin::native("_sorted_by", &["items", "keys", "reverse"], sorted_by).or_python(
            "def _sorted_by(items, keys, reverse): return _sort_by_comparison(items, keys, reverse)",
        ),
    ],
    classes: &[ClassEntry {
        constructor: Some(&Builtin::native("list", &["x?"], list).role(Role::ToList)),
        methods: &[
            Builtin::native("append", &["self", "x"], append).changes_first().role(Role::Append),
            Builtin::native("extend", &["self", "xs"], extend)
                .or_python(EXTEND)
                .changes_first()
                .role(Role::Extend),
            Builtin::native("insert", &["self", "index", "x"], insert).changes_first(),
            Builtin::native("pop", &["self", "index?"], pop).changes_first().role(Role::Pop),
            Builtin::native("remove", &["self", "x"], remove).changes_first(),
            Builtin::native("clear", &["self"], clear).changes_first(),
            Builtin::native("reverse", &["self"], reverse).changes_first(),
            Builtin::native("sort", &["self", "*", "key?", "reverse?"], sort)
                .or_python(SORT)
                .changes_first(),
            Builtin::native("copy", &["self"], |heap, arguments| {
                receiver(heap, arguments)?;
                list(heap, arguments)
            }),
            COUNT,
            INDEX,
            FIND,
        ],
        ..ClassEntry::of(&class::LIST)
    }],
    ..PART
};

#[inline]
fn receiver(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Id> {
    match arguments.get(0) {
        Value::List(id) => Ok(id),
        other => Err(heap.mismatch(other, "a list")),
    }
}

fn list(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = arguments.given(0).map_or(Ok(Vec::new()), |iterable| heap.items(iterable))?;
    heap.new_list(items)
}

fn append(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    heap.list_push(receiver(heap, arguments)?, arguments.get(1))?;
    Ok(Value::None)
}

/// The generator may read the list, and must see each item as it is added.
const EXTEND: &str = "
def extend(self, xs):
    for x in xs:
        self.append(x)
";

fn extend(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    ops::extend(heap, receiver(heap, arguments)?, arguments.get(1))?;
    Ok(Value::None)
}

fn insert(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let list = receiver(heap, arguments)?;
    let index = heap.int(arguments.get(1))?;
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    let position = if index < 0 { heap.list_len(list)?.saturating_sub(distance) } else { distance };
    heap.list_insert(list, position, arguments.get(2))?;
    Ok(Value::None)
}

fn pop(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let list = receiver(heap, arguments)?;
    let index = arguments.given(1).map_or(Ok(-1), |index| heap.int(index))?;
    if heap.list_len(list)? == 0 {
        raise!(INDEX_ERROR, "pop from empty list");
    }
    let position = ops::position(heap, Value::List(list), Value::Int(index))?;
    Ok(heap.list_remove(list, position)?.unwrap_or_default())
}

fn remove(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let list = receiver(heap, arguments)?;
    let Some(position) = ops::find_item(heap, list, arguments.get(1), 0..usize::MAX)? else {
        raise!(VALUE_ERROR, "list.remove(x): x not in list");
    };
    heap.list_remove(list, position)?;
    Ok(Value::None)
}

fn clear(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    *heap.list_mut(receiver(heap, arguments)?)? = Vec::new();
    Ok(Value::None)
}

fn reverse(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let list = receiver(heap, arguments)?;
    heap.step(heap.list_len(list)? / 8)?;
    heap.list_mut(list)?.reverse();
    Ok(Value::None)
}

const SORTED: &str = "
def sorted(xs, *, key=None, reverse=False):
    items = list(xs)
    keys = items if key is None else [key(x) for x in items]
    return _sorted_by(items, keys, reverse)
";

/// As in CPython, the key function finds the list empty.
const SORT: &str = r#"
def sort(self, *, key=None, reverse=False):
    items = self[:]
    self.clear()
    try:
        items = _sorted_by(items, [key(x) for x in items], reverse)
        if self:
            raise ValueError("list modified during sort")
    finally:
        self[:] = items
"#;

fn sorted(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = sorted_items(heap, arguments)?;
    heap.new_list(items)
}

fn sort(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let list = receiver(heap, arguments)?;
    *heap.list_mut(list)? = sorted_items(heap, arguments)?;
    Ok(Value::None)
}

fn sorted_items(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Vec<Value>> {
    if arguments.optional(1).is_some() {
        return Err(Fault::Needs(Need::Python));
    }
    let items = heap.items(arguments.get(0))?;
    arrange(heap, &items, &items, arguments.given(2))
}

fn sorted_by(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = heap.items(arguments.get(0))?;
    let keys = heap.items(arguments.get(1))?;
    if is_comparison_key(heap, keys.first().copied().unwrap_or_default())? {
        return Err(Fault::Needs(Need::Python));
    }
    let items = arrange(heap, &items, &keys, arguments.given(2))?;
    heap.new_list(items)
}

fn arrange(
    heap: &mut Heap,
    items: &[Value],
    keys: &[Value],
    reverse: Option<Value>,
) -> Fallible<Vec<Value>> {
    let descending = reverse.map_or(Ok(0), |reverse| heap.int(reverse))? != 0;
    let order = ops::sort(heap, keys, descending)?;
    Ok(order.iter().map(|position| items.get(*position).copied().unwrap_or_default()).collect())
}
