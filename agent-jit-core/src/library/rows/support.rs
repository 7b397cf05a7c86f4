//! Small checks and choices that lowering leaves until run time.

use super::groups::hashable;
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Object, Value, raise};

/// The result of `select`'s test, which must be a boolean or `None`.
pub(crate) static TEST: Builtin = Builtin::native("_test", &["result"], test);

/// What to add to the `used` cursors before `paginate` reads another page, or `None` at the end.
pub(crate) static NEXT_CURSOR: Builtin =
    Builtin::native("_next_cursor", &["used", "max_pages", "*parts"], next_cursor);

/// A variable's value if that can be called, and otherwise the builtin or tool of the same name.
pub(crate) static FUNCTION_OR: Builtin =
    Builtin::native("_function_or", &["value", "fallback"], function_or);

/// The value after `with`, which must have nothing to do on the way out.
pub(crate) static ENTER: Builtin = Builtin::native("_enter", &["manager"], enter);

/// `value.__name__`
pub(crate) static NAME_OF: Builtin = Builtin::native("_name_of", &["value"], name_of);

/// What stands for a semaphore or a lock. Neither ever has to wait.
pub(crate) const LOCK: &str = "<asyncio lock>";

fn test(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match arguments.get(0) {
        result @ (Value::Bool(_) | Value::None) => Ok(result),
        other => raise!(
            TYPE_ERROR,
            "select keeps the rows that pass a test, but this gave {}; \
             for a field of each row write xs.field",
            heap.describe(other)
        ),
    }
}

fn next_cursor(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let Value::Set(used) = arguments.get(0) else {
        return Err(Fault::internal("no set of cursors"));
    };
    for part in arguments.rest {
        // An offset of 0 is a cursor like any other.
        if !matches!(part, Value::Int(_) | Value::Float(_)) && !heap.is_truthy(*part)? {
            return Ok(Value::None);
        }
    }
    let cursor = heap.new_tuple(arguments.rest.to_vec())?;
    let cursor = hashable(heap, cursor)?;
    let pages = heap.dict_len(used)? + 1;
    if heap.dict_contains(used, cursor)? {
        raise!(
            VALUE_ERROR,
            "paginate: page {pages} gave a cursor that was already used, so it would never end"
        );
    }
    if pages >= super::first_count(arguments.get(1)) {
        raise!(
            VALUE_ERROR,
            "paginate: there are more than {pages} pages; raise max_pages, or stop with while="
        );
    }
    Ok(cursor)
}

fn function_or(_: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    Ok(match arguments.get(0) {
        callable @ (Value::Function(_) | Value::Builtin(_) | Value::Class(_)) => callable,
        _ => arguments.get(1),
    })
}

fn enter(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let manager = arguments.get(0);
    let is_lock = heap.str(manager).is_ok_and(|text| text == LOCK);
    if is_lock || matches!(heap.class_of(manager).name, "StringIO" | "ThreadPoolExecutor") {
        return Ok(manager);
    }
    Err(heap.mismatch(manager, "a context manager after `with`"))
}

fn name_of(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    match arguments.get(0) {
        Value::Class(class) => heap.new_str(class.name),
        Value::Builtin(builtin) => heap.new_str(builtin.name),
        Value::Function(id) => match heap.object(id)? {
            Object::Closure(closure) => heap.new_str(&closure.name.clone()),
            _ => Err(Fault::unsupported("a method has no `__name__` here")),
        },
        other => raise!(ATTRIBUTE_ERROR, "{} has no attribute `__name__`", heap.describe(other)),
    }
}
