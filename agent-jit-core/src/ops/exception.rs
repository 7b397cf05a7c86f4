//! Exceptions whose message comes from their arguments.

use super::{repr, str};
use crate::value::{Class, Exception, Fallible, Fault, Heap, Value, class};

/// The `KeyError` for a key that this dict or set lacks.
#[cold]
pub(crate) fn key_error(heap: &mut Heap, dict: Value, key: Value) -> Fault {
    match repr(heap, key) {
        Ok(message) => Fault::from(Exception {
            arguments: Some(vec![key]),
            searched: matches!(dict, Value::Dict(_)).then_some(dict),
            ..Exception::new(&class::KEY_ERROR, message)
        }),
        Err(fault) => fault,
    }
}

/// What calling an exception's class gives.
pub(crate) fn new_exception(
    heap: &mut Heap,
    class: &'static Class,
    arguments: &[Value],
) -> Fallible<Value> {
    let is_os_error = class.is_subclass_of(&class::OS_ERROR);
    let message = match *arguments {
        [] => String::new(),
        [key] if class.is_subclass_of(&class::KEY_ERROR) => repr(heap, key)?,
        [message] => str(heap, message)?,
        // CPython picks a subclass by the error number, and shows file names in its own way.
        _ if is_os_error => {
            return Err(Fault::unsupported(format!("give {} one message", class.name)));
        }
        _ => {
            let all = heap.new_tuple(arguments.to_vec())?;
            repr(heap, all)?
        }
    };
    let arguments = Some(arguments.to_vec());
    heap.new_exception(Exception { arguments, ..Exception::new(class, message) })
}
