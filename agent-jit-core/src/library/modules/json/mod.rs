//! `json`

mod read;
mod write;

use crate::library::{ClassEntry, Module};
use crate::value::{Builtin, Class, Fallible, Heap, Id, Value, class};

static DECODE_ERROR: Class = Class::new("JSONDecodeError").extends(&class::VALUE_ERROR);

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native(
            "loads",
            &[
                "s",
                "*",
                "strict?",
                "object_hook?",
                "object_pairs_hook?",
                "parse_float?",
                "parse_int?",
                "parse_constant?",
            ],
            read::loads,
        )
        .alias("text", "s")
        .or_python(
            "def loads(s, *, strict=True, object_hook=None, object_pairs_hook=None,
          parse_float=None, parse_int=None, parse_constant=None):
    def build(node):
        if isinstance(node, list):
            return [build(item) for item in node]
        if not isinstance(node, tuple):
            return node
        kind, content = node
        if kind == 'int':
            return (parse_int or int)(content)
        if kind == 'float':
            return (parse_float or float)(content)
        if kind == 'constant':
            return (parse_constant or float)(content)
        pairs = [(name, build(value)) for name, value in content]
        if object_pairs_hook:
            return object_pairs_hook(pairs)
        return object_hook(dict(pairs)) if object_hook else dict(pairs)
    return build(_json_outline(s, strict))",
        ),
        Builtin::native("_json_outline", &["text", "strict"], read::outline),
        Builtin::native(
            "dumps",
            &[
                "obj",
                "*",
                "indent?",
                "separators?",
                "sort_keys?",
                "ensure_ascii?",
                "allow_nan?",
                "skipkeys?",
                "default?",
            ],
            write::dumps,
        )
        .alias("value", "obj")
        .or_python(
            "def dumps(obj, *, default=None, **options):
    def plain(value):
        if value is None or isinstance(value, (str, int, float)):
            return value
        if isinstance(value, (list, tuple)):
            return [plain(item) for item in value]
        if isinstance(value, dict):
            names = sorted(value) if options.get('sort_keys') else value
            return {name: plain(value[name]) for name in names}
        replacement = default(value)
        if replacement is value:
            raise ValueError('Circular reference detected')
        return plain(replacement)
    return json.dumps(plain(obj), **options)",
        ),
        Builtin::python(
            "load",
            &["fp", "**options"],
            "def load(fp, **options):
    return json.loads(fp.read(), **options)",
        )
        .changes_first(),
    ],
    classes: &[
        ClassEntry {
            attributes: &["msg", "lineno", "colno", "pos"],
            ..ClassEntry::of(&DECODE_ERROR)
        },
        read::DECODER_CLASS,
    ],
    ..Module::named("json")
};

pub(super) static DECODER: Module =
    Module { classes: &[ClassEntry::of(&DECODE_ERROR)], ..Module::named("json.decoder") };

/// An attribute of a `JSONDecodeError`, if this exception is one. Its message holds them all.
pub(crate) fn error_attribute(heap: &mut Heap, id: Id, name: &str) -> Fallible<Option<Value>> {
    let exception = heap.exception(id)?;
    let parts = exception.message.rsplit_once(": line ");
    let Some((reason, place)) = parts.filter(|_| *exception.class == DECODE_ERROR) else {
        return Ok(None);
    };
    let numbers = place.split([' ', ')']).filter_map(|word| word.parse().ok());
    if let Some((_, number)) =
        ["lineno", "colno", "pos"].into_iter().zip(numbers).find(|(own, _)| *own == name)
    {
        return Ok(Some(Value::Int(number)));
    }
    if name != "msg" {
        return Ok(None);
    }
    let reason = reason.to_owned();
    heap.new_string(reason).map(Some)
}
