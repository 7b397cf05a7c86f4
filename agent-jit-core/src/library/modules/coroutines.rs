//! What `async def` and `await` are lowered to. A coroutine runs to its end when it is awaited.

use crate::library::Module;
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Need, Value, raise};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::python("_async", &["function"], ASYNC),
        Builtin::native("_await", &["work"], plain_value).or_python(AWAIT),
        Builtin::python("_task", &["work"], TASK),
        Builtin::native("_coroutine", &["body"], |heap, arguments| {
            heap.new_native(Coroutine { body: arguments.get(0), state: State::Waiting })
        }),
        Builtin::native("_finished_task", &["outcome"], |heap, arguments| {
            heap.new_native(Coroutine { body: arguments.get(0), state: State::Task })
        }),
        Builtin::native("_start", &["coroutine"], start),
    ],
    ..Module::named("builtins")
};

static COROUTINE: Class = Class::new("coroutine");

const ASYNC: &str = "
def _async(function):
    def defer(*arguments, **fields):
        return _coroutine(lambda: function(*arguments, **fields))
    return _renamed(defer, function)
";

const AWAIT: &str = "
def _await(work):
    return _start(work)()
";

/// A task runs at once, and keeps its failure for whoever awaits it.
const TASK: &str = "
def _task(work):
    try:
        value = _await(work)
    except Exception as error:
        failure = error
        def fail():
            raise failure
        return _finished_task(fail)
    return _finished_task(lambda: value)
";

#[derive(Debug, Clone, Copy)]
struct Coroutine {
    /// A function with no arguments.
    body: Value,
    state: State,
}

#[derive(Debug, Clone, Copy)]
enum State {
    Waiting,
    Started,
    /// The body only repeats an outcome, so it can be awaited again.
    Task,
}

/// A tool gives its result and not a coroutine, so any other value stands for itself.
fn plain_value(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match heap.native::<Coroutine>(arguments.get(0))? {
        Some(_) => Err(Fault::Needs(Need::Python)),
        None => Ok(arguments.get(0)),
    }
}

fn start(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let coroutine = heap.native_mut::<Coroutine>(arguments.get(0))?;
    match coroutine.state {
        State::Waiting => coroutine.state = State::Started,
        State::Started => raise!(RUNTIME_ERROR, "cannot reuse already awaited coroutine"),
        State::Task => {}
    }
    Ok(coroutine.body)
}

impl Native for Coroutine {
    fn class(&self) -> &'static Class {
        &COROUTINE
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Err(Fault::unsupported("a coroutine cannot become text; await it first"))
    }

    fn trace(&self, visit: &mut dyn FnMut(Value)) {
        visit(self.body);
    }
}
