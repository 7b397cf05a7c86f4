//! `collections`

mod counter;
mod deque;
mod dicts;
mod named_tuple;

use crate::library::{ClassEntry, Module};
use crate::value::{Builtin, Fallible, Heap, Id, Value, class};
pub(crate) use named_tuple::tuple_type_attribute;

pub(super) static MODULE: Module = Module {
    functions: &[
        named_tuple::FACTORY,
        Builtin::native("_tuple_names", &["name", "fields", "rename"], named_tuple::names),
        Builtin::native(
            "_named_tuple",
            &["names", "defaults", "items", "fields"],
            named_tuple::new,
        ),
    ],
    classes: &[
        counter::CLASS,
        deque::CLASS,
        dicts::DEFAULT_DICT,
        dicts::ORDERED_DICT,
        ClassEntry { name: "", methods: &named_tuple::METHODS, ..ClassEntry::of(&class::TUPLE) },
    ],
    ..Module::named("collections")
};

fn dict_of(heap: &Heap, value: Value) -> Fallible<Id> {
    match value {
        Value::Dict(id) => Ok(id),
        other => Err(heap.mismatch(other, "a dict")),
    }
}
