//! `operator`

use crate::library::Module;
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Value};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::python("add", &["a", "b"], "def add(a, b): return a + b"),
        Builtin::python("sub", &["a", "b"], "def sub(a, b): return a - b"),
        Builtin::python("mul", &["a", "b"], "def mul(a, b): return a * b"),
        Builtin::python("truediv", &["a", "b"], "def truediv(a, b): return a / b"),
        Builtin::python("floordiv", &["a", "b"], "def floordiv(a, b): return a // b"),
        Builtin::python("mod", &["a", "b"], "def mod(a, b): return a % b"),
        Builtin::python("pow", &["a", "b"], "def pow(a, b): return a ** b"),
        Builtin::python("and_", &["a", "b"], "def and_(a, b): return a & b"),
        Builtin::python("or_", &["a", "b"], "def or_(a, b): return a | b"),
        Builtin::python("xor", &["a", "b"], "def xor(a, b): return a ^ b"),
        Builtin::python("eq", &["a", "b"], "def eq(a, b): return a == b"),
        Builtin::python("ne", &["a", "b"], "def ne(a, b): return a != b"),
        Builtin::python("lt", &["a", "b"], "def lt(a, b): return a < b"),
        Builtin::python("le", &["a", "b"], "def le(a, b): return a <= b"),
        Builtin::python("gt", &["a", "b"], "def gt(a, b): return a > b"),
        Builtin::python("ge", &["a", "b"], "def ge(a, b): return a >= b"),
        Builtin::python("is_", &["a", "b"], "def is_(a, b): return a is b"),
        Builtin::python("is_not", &["a", "b"], "def is_not(a, b): return a is not b"),
        Builtin::python("contains", &["a", "b"], "def contains(a, b): return b in a"),
        Builtin::python("getitem", &["a", "b"], "def getitem(a, b): return a[b]"),
        Builtin::python("neg", &["a"], "def neg(a): return -a"),
        Builtin::python("pos", &["a"], "def pos(a): return +a"),
        Builtin::python("not_", &["a"], "def not_(a): return not a"),
        Builtin::python("truth", &["a"], "def truth(a): return bool(a)"),
        Builtin::python(
            "itemgetter",
            &["item", "*items"],
            "def itemgetter(item, *items):
    if items:
        return lambda row: tuple([row[key] for key in (item, *items)])
    return lambda row: row[item]",
        ),
        Builtin::python(
            "attrgetter",
            &["name", "*names"],
            "def attrgetter(name, *names):
    if names:
        return lambda value: tuple([_attribute_path(value, path) for path in (name, *names)])
    return lambda value: _attribute_path(value, name)",
        ),
        Builtin::native("_attribute_path", &["value", "path"], attribute_path),
    ],
    ..Module::named("operator")
};

/// Follows a dotted path through named tuples and objects such as dates.
fn attribute_path(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut value = arguments.get(0);
    for name in heap.text(arguments.get(1))?.split('.') {
        heap.step(1)?;
        let found = match value {
            Value::Native(id) => heap.any_native(id)?.attribute(heap, name)?,
            Value::Tuple(id) if !heap.list_extra(id).is_none() => {
                let names = heap.items(heap.list_extra(id))?.into_iter().skip(1);
                let mut fields = names.zip(heap.items(value)?);
                let field = fields.find(|(own, _)| heap.str(*own).is_ok_and(|own| own == name));
                field.map(|(_, item)| item)
            }
            Value::Unknown(_) => return Err(Fault::Unknown),
            _ => None,
        };
        value = found.ok_or_else(|| {
            Fault::unsupported(format!("attrgetter cannot read `{name}`; write lambda x: x.{name}"))
        })?;
    }
    Ok(value)
}
