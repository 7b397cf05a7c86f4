//! `namedtuple`. Its result is a function that makes tuples which carry their fields' names.

use crate::value::{Arguments, Builtin, DictKind, Fallible, Heap, Id, Object, Value, raise};
use crate::{ops, syntax};

pub(super) const FACTORY: Builtin = Builtin::python(
    "namedtuple",
    &["typename", "field_names", "*", "rename?", "defaults?"],
    "def namedtuple(typename, field_names, *, rename=False, defaults=None):
    if isinstance(field_names, str):
        field_names = field_names.replace(',', ' ').split()
    names = _tuple_names(typename, [str(name) for name in field_names], rename)
    last_values = () if defaults is None else tuple(defaults)
    if len(last_values) >= len(names):
        raise TypeError('there are more defaults than fields')
    def _tuple_type(*items, **fields):
        return _named_tuple(names, last_values, items, fields)
    return _tuple_type",
);

pub(super) static METHODS: [Builtin; 2] = [
    Builtin::native("_asdict", &["self"], as_dict),
    Builtin::native("_replace", &["self", "**fields"], replace),
];

static MAKE: Builtin = Builtin::native("_make", &["names", "items"], |heap, arguments| {
    let items = heap.items(arguments.get(1))?;
    let expected = heap.items(arguments.get(0))?.len().saturating_sub(1);
    if items.len() != expected {
        raise!(TYPE_ERROR, "Expected {expected} arguments, got {}", items.len());
    }
    heap.new_list_with(items, arguments.get(0)).map(Value::Tuple)
});

/// `_fields` or `_make`, if the function is one that [`FACTORY`] made. It captures its names first.
pub(crate) fn tuple_type_attribute(
    heap: &mut Heap,
    function: Id,
    name: &str,
) -> Fallible<Option<Value>> {
    let names = match heap.contents(function) {
        Object::Closure(closure) if closure.name == "_tuple_type" => closure.values.first(),
        _ => None,
    };
    let Some(names) = names.and_then(|cell| cell.id()).map(|cell| heap.cell(cell)) else {
        return Ok(None);
    };
    match name {
        "_fields" => {
            let fields = heap.items(names)?.into_iter().skip(1).collect();
            heap.new_tuple(fields).map(Some)
        }
        "_make" => heap.new_method(names, &MAKE).map(Some),
        _ => Ok(None),
    }
}

/// Checks the names, and gives them as a named tuple carries them.
pub(super) fn names(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let renames = heap.is_truthy(arguments.get(2))?;
    let seen = heap.new_set()?;
    let mut names = vec![arguments.get(0)];
    for (position, field) in heap.items(arguments.get(1))?.into_iter().enumerate() {
        let name = heap.text(field)?;
        let is_allowed = ops::unicode::is_identifier(&name)
            && !name.starts_with('_')
            && !syntax::is_reserved(&name);
        if heap.set_add(seen, field)? && is_allowed {
            names.push(field);
        } else if renames {
            names.push(heap.new_string(format!("_{position}"))?);
        } else {
            raise!(VALUE_ERROR, "'{}' is repeated, or cannot name a field", &*name);
        }
    }
    heap.new_tuple(names)
}

pub(super) fn new(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let names = heap.items(arguments.get(0))?;
    let fields = names.get(1..).unwrap_or_default();
    let defaults = heap.items(arguments.get(1))?;
    let mut items = heap.items(arguments.get(2))?;
    let keywords = super::dict_of(heap, arguments.get(3))?;
    let mut unused = heap.dict_len(keywords)?;
    for (position, &field) in fields.iter().enumerate().skip(items.len()) {
        let given = heap.dict_get(keywords, field)?;
        unused -= usize::from(given.is_some());
        let default = defaults.iter().nth_back(fields.len() - 1 - position);
        match given.or(default.copied()) {
            Some(item) => items.push(item),
            None => raise!(TYPE_ERROR, "the field '{}' has no value", heap.str(field)?),
        }
    }
    if unused > 0 || items.len() > fields.len() {
        let names = ops::repr(heap, arguments.get(0))?;
        raise!(TYPE_ERROR, "too many or unknown fields for the named tuple {names}");
    }
    heap.new_list_with(items, arguments.get(0)).map(Value::Tuple)
}

/// Gives a dict of the tuple's fields, and the names that it carries.
fn fields(heap: &mut Heap, tuple: Value) -> Fallible<(Id, Value)> {
    let names = tuple.id().map_or(Value::None, |id| heap.list_extra(id));
    if names.is_none() {
        raise!(ATTRIBUTE_ERROR, "a plain tuple has no named fields");
    }
    let dict = heap.new_dict(DictKind::Plain, 0)?;
    for (name, item) in heap.items(names)?.into_iter().skip(1).zip(heap.items(tuple)?) {
        heap.dict_set(dict, name, item)?;
    }
    Ok((dict, names))
}

fn as_dict(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    Ok(Value::Dict(fields(heap, arguments.get(0))?.0))
}

fn replace(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (dict, names) = fields(heap, arguments.get(0))?;
    for &(name, item) in arguments.keywords {
        if heap.dict_set(dict, name, item)? {
            raise!(VALUE_ERROR, "the named tuple has no field '{}'", heap.str(name)?);
        }
    }
    let items = heap.dict_entries(dict)?.into_iter().map(|(_, item)| item).collect();
    heap.new_list_with(items, names).map(Value::Tuple)
}
