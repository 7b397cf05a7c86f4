//! `pprint`. It lays out dicts, lists, tuples and strings, and any other value that fits its line.

use crate::library::Module;
use crate::value::{Builtin, Fault, Value};

const PRINT: &[&str] = &["object", "stream?", "indent?", "width?", "*", "sort_dicts?"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::python(
            "pprint",
            PRINT,
            "def pprint(object, stream=None, indent=1, width=80, *, sort_dicts=True):
    print(_pretty(object, indent, width, sort_dicts), file=stream)",
        ),
        Builtin::python(
            "pp",
            PRINT,
            "def pp(object, stream=None, indent=1, width=80, *, sort_dicts=False):
    print(_pretty(object, indent, width, sort_dicts), file=stream)",
        ),
        Builtin::python(
            "pformat",
            &["object", "indent?", "width?", "*", "sort_dicts?"],
            "def pformat(object, indent=1, width=80, *, sort_dicts=True):
    return _pretty(object, indent, width, sort_dicts)",
        ),
        PRETTY,
        WRAP_STRING,
        // The brackets of a plain dict, list or tuple, and otherwise `None`.
        Builtin::native("_brackets", &["value"], |heap, arguments| match arguments.get(0) {
            dict @ Value::Dict(_) if heap.class_of(dict).base().is_none() => heap.new_str("{}"),
            Value::List(_) => heap.new_str("[]"),
            Value::Tuple(id) if heap.list_extra(id).is_none() => heap.new_str("()"),
            _ => Ok(Value::None),
        }),
        Builtin::native("_cannot_lay_out", &["what"], |heap, arguments| {
            let what = heap.str(arguments.get(0))?;
            Err(Fault::unsupported(format!("pprint cannot lay out {what}; write print(value)")))
        }),
    ],
    ..Module::named("pprint")
};

/// A value starts at `column`, and `tail` characters will follow it on its last line.
const PRETTY: Builtin = Builtin::python(
    "_pretty",
    &["whole", "indent", "width", "sorts"],
    r"def _pretty(whole, indent, width, sorts):
    if indent < 0 or not width:
        raise ValueError('indent cannot be negative, and width cannot be 0')
    def labelled(value, depth):
        if depth > 50:
            _cannot_lay_out('a value that is this deep or holds itself')
        if not isinstance(value, dict):
            return [('', item) for item in value]
        try:
            keys = sorted(value) if sorts else value
        except TypeError:
            _cannot_lay_out('a dict whose keys have no order')
        return [(one_line(key, depth + 1) + ': ', value[key]) for key in keys]
    def ends(value):
        opening, closing = _brackets(value)
        return opening, ',)' if closing == ')' and len(value) == 1 else closing
    def one_line(value, depth):
        if not _brackets(value):
            return repr(value)
        opening, closing = ends(value)
        parts = [label + one_line(item, depth + 1) for label, item in labelled(value, depth)]
        return opening + ', '.join(parts) + closing
    def lay_out(value, column, tail, depth):
        line = one_line(value, depth)
        if column + len(line) + tail <= width:
            return line
        if isinstance(value, str):
            return _wrap_string(value, column, tail, width, depth == 0)
        if not _brackets(value):
            if isinstance(value, (dict, set, frozenset, bytes, collections.deque)):
                _cannot_lay_out('a long ' + type(value).__name__)
            return line
        opening, closing = ends(value)
        column += indent
        parts = []
        for label, item in labelled(value, depth):
            after = tail + len(closing) if len(parts) == len(value) - 1 else 1
            parts.append(label + lay_out(item, column + len(label), after, depth + 1))
        return opening + ' ' * (indent - 1) + (',\n' + ' ' * column).join(parts) + closing
    return lay_out(whole, 0, 0, 0)",
);

/// Adjacent literals, cut after line breaks and between words. On their own they need brackets.
const WRAP_STRING: Builtin = Builtin::python(
    "_wrap_string",
    &["text", "column", "tail", "width", "is_alone"],
    r"def _wrap_string(text, column, tail, width, is_alone):
    if is_alone:
        column += 1
        tail += 1
    pieces = []
    lines = text.splitlines(True)
    for row, line in enumerate(lines, 1):
        words = re.findall(r'\S+\s*|\s+', line)
        piece = ''
        for count, word in enumerate(words, 1):
            after = tail if row == len(lines) and count == len(words) else 0
            if piece and column + len(repr(piece + word)) + after > width:
                pieces.append(piece)
                piece = ''
            piece += word
        pieces.append(piece)
    if len(pieces) < 2:
        return repr(text)
    literals = ('\n' + ' ' * column).join([repr(piece) for piece in pieces])
    return '(' + literals + ')' if is_alone else literals",
);
