//! `defaultdict` and `OrderedDict`

use super::dict_of;
use crate::library::ClassEntry;
use crate::library::modules::support::{flag_or, is_callable};
use crate::ops;
use crate::value::{Arguments, Builtin, DictKind, Fallible, Heap, Value, class, raise};

pub(super) const DEFAULT_DICT: ClassEntry =
    ClassEntry { constructor: Some(&NEW_DEFAULT), ..ClassEntry::of(&class::DEFAULT_DICT) };

pub(super) const ORDERED_DICT: ClassEntry = ClassEntry {
    constructor: Some(&NEW_ORDERED),
    methods: &ORDERED_METHODS,
    functions: &ORDERED_FUNCTIONS,
    ..ClassEntry::of(&class::ORDERED_DICT)
};

static NEW_DEFAULT: Builtin =
    Builtin::native("defaultdict", &["*factory_and_pairs", "**fields"], new_default);

static NEW_ORDERED: Builtin =
    Builtin::native("OrderedDict", &["*pairs", "**fields"], |heap, arguments| {
        new(heap, DictKind::Ordered, arguments)
    });

static ORDERED_METHODS: [Builtin; 2] = [
    Builtin::native("move_to_end", &["self", "key", "last?"], move_to_end).changes_first(),
    Builtin::native("popitem", &["self", "last?"], pop_item).changes_first(),
];

static ORDERED_FUNCTIONS: [Builtin; 1] = [Builtin::python(
    "fromkeys",
    &["iterable", "value?"],
    "def fromkeys(iterable, value=None):
    return collections.OrderedDict(dict.fromkeys(iterable, value))",
)];

fn new(heap: &mut Heap, kind: DictKind, arguments: Arguments<'_>) -> Fallible<Value> {
    let dict = heap.new_dict(kind, 0)?;
    match *arguments.rest {
        [] => {}
        [source] => ops::merge(heap, dict, source)?,
        _ => raise!(TYPE_ERROR, "expected at most one dict or list of pairs"),
    }
    for &(name, value) in arguments.keywords {
        heap.dict_set(dict, name, value)?;
    }
    Ok(Value::Dict(dict))
}

fn new_default(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (&factory, rest) = arguments.rest.split_first().unwrap_or((&Value::None, &[]));
    if !factory.is_none() && !is_callable(factory) {
        return Err(heap.mismatch(factory, "a function such as list, or None"));
    }
    let kind = DictKind::Default(heap.new_cell(factory)?);
    new(heap, kind, Arguments { rest, ..arguments })
}

fn move_to_end(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dict = dict_of(heap, arguments.get(0))?;
    let key = arguments.get(1);
    let is_last = flag_or(heap, arguments.given(2), true)?;
    let Some(value) = heap.dict_remove(dict, key)? else {
        return Err(ops::key_error(heap, arguments.get(0), key));
    };
    let mut later = Vec::new();
    if !is_last {
        later = heap.dict_entries(dict)?;
        heap.dict_clear(dict)?;
    }
    heap.dict_set(dict, key, value)?;
    for (key, value) in later {
        heap.dict_set(dict, key, value)?;
    }
    Ok(Value::None)
}

fn pop_item(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let dict = dict_of(heap, arguments.get(0))?;
    let is_last = flag_or(heap, arguments.given(1), true)?;
    let entry = if is_last { heap.dict_last(dict)? } else { heap.dict_first(dict)? };
    let Some((key, value)) = entry else { raise!(KEY_ERROR, "'dictionary is empty'") };
    heap.dict_remove(dict, key)?;
    heap.new_tuple(vec![key, value])
}
