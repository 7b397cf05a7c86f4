//! `heapq`. Programs can see a heap's list, so items move just as they do in CPython.

use crate::library::Module;
use crate::ops;
use crate::value::{Arguments, Builtin, Fallible, Heap, Id, Value, raise};

const WITH_ITEM: &[&str] = &["heap", "item"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("heappush", WITH_ITEM, push).changes_first(),
        Builtin::native("heappop", &["heap"], pop).changes_first(),
        Builtin::native("heapify", &["heap"], heapify).changes_first(),
        Builtin::native("heapreplace", WITH_ITEM, |heap, arguments| {
            Queue::of(heap, arguments)?.replace_least(arguments.get(1))
        })
        .changes_first(),
        Builtin::native("heappushpop", WITH_ITEM, push_and_pop).changes_first(),
        Builtin::python(
            "nlargest",
            &["n", "iterable", "key?"],
            "def nlargest(n, iterable, key=None):
    return sorted(iterable, key=key, reverse=True)[:n] if n > 0 else []",
        ),
        Builtin::python(
            "nsmallest",
            &["n", "iterable", "key?"],
            "def nsmallest(n, iterable, key=None):
    return sorted(iterable, key=key)[:n] if n > 0 else []",
        ),
        Builtin::python(
            "merge",
            &["*iterables", "key?", "reverse?"],
            "def merge(*iterables, key=None, reverse=False):
    ranks = []
    heads = []
    def read(source, position):
        for x in source:
            ranks.insert(position, x if key is None else key(x))
            heads.insert(position, (x, source))
            return
    for xs in iterables:
        read(iter(xs), len(heads))
    while heads:
        position = ranks.index(max(ranks) if reverse else min(ranks))
        del ranks[position]
        x, source = heads.pop(position)
        yield x
        read(source, position)",
        ),
    ],
    ..Module::named("heapq")
};

/// A list in which no item is less than its parent.
struct Queue<'h> {
    heap: &'h mut Heap,
    list: Id,
    length: usize,
}

impl<'h> Queue<'h> {
    fn of(heap: &'h mut Heap, arguments: Arguments<'_>) -> Fallible<Self> {
        let Value::List(list) = arguments.get(0) else {
            return Err(heap.mismatch(arguments.get(0), "a list"));
        };
        Ok(Self { length: heap.list(list)?.len(), heap, list })
    }

    fn item(&mut self, index: usize) -> Fallible<Value> {
        match self.heap.list(self.list)?.get(index) {
            Some(item) => Ok(*item),
            None => raise!(INDEX_ERROR, "index out of range"),
        }
    }

    fn is_less(&mut self, first: usize, second: usize) -> Fallible<bool> {
        self.heap.step(1)?;
        let a = self.item(first)?;
        let b = self.item(second)?;
        ops::less(self.heap, a, b)
    }

    fn swap(&mut self, first: usize, second: usize) -> Fallible<()> {
        let a = self.item(first)?;
        let b = self.item(second)?;
        self.heap.list_set(self.list, first, b)?;
        self.heap.list_set(self.list, second, a)
    }

    fn rise(&mut self, mut index: usize, top: usize) -> Fallible<()> {
        while index > top && self.is_less(index, (index - 1) / 2)? {
            self.swap(index, (index - 1) / 2)?;
            index = (index - 1) / 2;
        }
        Ok(())
    }

    /// Moves an item all the way down, and then back up to its place.
    fn sink(&mut self, top: usize) -> Fallible<()> {
        let mut index = top;
        while 2 * index + 1 < self.length {
            let mut child = 2 * index + 1;
            if child + 1 < self.length && !self.is_less(child, child + 1)? {
                child += 1;
            }
            self.swap(index, child)?;
            index = child;
        }
        self.rise(index, top)
    }

    fn replace_least(&mut self, item: Value) -> Fallible<Value> {
        let least = self.item(0)?;
        self.heap.list_set(self.list, 0, item)?;
        self.sink(0)?;
        Ok(least)
    }
}

fn push(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut queue = Queue::of(heap, arguments)?;
    queue.heap.list_push(queue.list, arguments.get(1))?;
    queue.rise(queue.length, 0).map(|()| Value::None)
}

fn pop(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut queue = Queue::of(heap, arguments)?;
    queue.length = queue.length.saturating_sub(1);
    let last = queue.item(queue.length)?;
    queue.heap.list_remove(queue.list, queue.length)?;
    if queue.length == 0 { Ok(last) } else { queue.replace_least(last) }
}

fn heapify(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut queue = Queue::of(heap, arguments)?;
    for parent in (0..queue.length / 2).rev() {
        queue.sink(parent)?;
    }
    Ok(Value::None)
}

fn push_and_pop(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut queue = Queue::of(heap, arguments)?;
    let item = arguments.get(1);
    if queue.length == 0 {
        return Ok(item);
    }
    let least = queue.item(0)?;
    if ops::less(queue.heap, least, item)? { queue.replace_least(item) } else { Ok(item) }
}
