//! `concurrent.futures`. Work runs where it is submitted, since reads overlap without threads.

use crate::library::{ClassEntry, Module};
use crate::value::{Arguments, Builtin, Class, Fallible, Heap, Native, Value};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::python("as_completed", &["fs", "timeout?"], AS_COMPLETED),
        Builtin::native("_future", &["value", "error"], |heap, arguments| {
            heap.new_native(Future { value: arguments.get(0), error: arguments.get(1) })
        }),
        Builtin::native("_future_value", &["future"], |heap, arguments| {
            Ok(future(heap, arguments)?.value)
        }),
    ],
    classes: &[
        ClassEntry {
            constructor: Some(&Builtin::native(
                "ThreadPoolExecutor",
                &["max_workers?", "thread_name_prefix?"],
                |heap, _| heap.new_native(Executor),
            )),
            methods: &[
                Builtin::python("submit", &["self", "fn", "*args", "**kwargs"], SUBMIT),
                Builtin::python(
                    "map",
                    &["self", "fn", "*iterables", "timeout?", "chunksize?"],
                    MAP,
                ),
                Builtin::native("shutdown", &["self", "wait?"], |_, _| Ok(Value::None)),
            ],
            ..ClassEntry::of(&EXECUTOR)
        },
        ClassEntry {
            methods: &[
                Builtin::python("result", &["self", "timeout?"], RESULT),
                Builtin::native("exception", &["self", "timeout?"], |heap, arguments| {
                    Ok(future(heap, arguments)?.error)
                }),
            ],
            ..ClassEntry::of(&FUTURE)
        },
    ],
    ..Module::named("concurrent.futures")
};

static EXECUTOR: Class = Class::new("ThreadPoolExecutor");
static FUTURE: Class = Class::new("Future");

const SUBMIT: &str = "
def submit(self, fn, /, *args, **kwargs):
    try:
        return _future(fn(*args, **kwargs), None)
    except Exception as error:
        return _future(None, error)
";

const MAP: &str = "
def map(self, fn, *iterables, timeout=None, chunksize=1):
    futures = [self.submit(fn, *items) for items in zip(*iterables)]
    return (future.result() for future in futures)
";

const RESULT: &str = "
def result(self, timeout=None):
    if self.exception() is not None:
        raise self.exception()
    return _future_value(self)
";

const AS_COMPLETED: &str = "
def as_completed(fs, timeout=None):
    return iter(dict.fromkeys(fs))
";

#[derive(Debug)]
struct Executor;

/// Work that has finished. `error` is `None` if it gave a value.
#[derive(Debug, Clone, Copy)]
struct Future {
    value: Value,
    error: Value,
}

fn future(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Future> {
    let given = arguments.get(0);
    heap.native(given)?.copied().ok_or_else(|| heap.mismatch(given, "a future"))
}

impl Native for Executor {
    fn class(&self) -> &'static Class {
        &EXECUTOR
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Ok("<ThreadPoolExecutor>".to_owned())
    }
}

impl Native for Future {
    fn class(&self) -> &'static Class {
        &FUTURE
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Ok("<Future>".to_owned())
    }

    fn trace(&self, visit: &mut dyn FnMut(Value)) {
        visit(self.value);
        visit(self.error);
    }
}
