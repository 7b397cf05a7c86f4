//! `str.format` and `str.format_map`.

use crate::operator::Conversion;
use crate::ops;
use crate::value::{Arguments, Fallible, Fault, Heap, Need, Value, raise};

/// For a `defaultdict`, whose factory only the machine can call.
pub(super) const FORMAT_MAP: &str = "
def format_map(self, mapping):
    return self.format(**{name: mapping[name] for name in _format_names(self)})
";

enum Piece<'a> {
    Literal(&'a str),
    Field(Field<'a>),
}

/// `{name path!conversion:spec}`
struct Field<'a> {
    name: &'a str,
    /// Such as `[0].year`.
    path: &'a str,
    conversion: Option<Conversion>,
    spec: &'a str,
}

fn next_piece<'a>(rest: &mut &'a str) -> Fallible<Option<Piece<'a>>> {
    let (literal, after) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
    if !literal.is_empty() {
        *rest = after;
        return Ok(Some(Piece::Literal(literal)));
    }
    for (doubled, brace) in [("{{", "{"), ("}}", "}")] {
        if let Some(after) = after.strip_prefix(doubled) {
            *rest = after;
            return Ok(Some(Piece::Literal(brace)));
        }
    }
    if after.is_empty() {
        return Ok(None);
    }
    match after.strip_prefix('{').and_then(parse_field) {
        Some((field, after)) => {
            *rest = after;
            Ok(Some(Piece::Field(field)))
        }
        None => raise!(
            VALUE_ERROR,
            "the format string has a malformed field; write {{{{ and }}}} for plain braces"
        ),
    }
}

/// The field after an opening brace, and the text after its closing one.
fn parse_field(text: &str) -> Option<(Field<'_>, &str)> {
    let mut is_in_index = false;
    let end = text.find(|character| {
        is_in_index = if is_in_index { character != ']' } else { character == '[' };
        !is_in_index && matches!(character, '!' | ':' | '{' | '}')
    })?;
    let (reference, mut rest) = text.split_at(end);
    let (name, path) = reference.split_at(reference.find(['.', '[']).unwrap_or(reference.len()));
    let mut conversion = None;
    if let Some(after) = rest.strip_prefix('!') {
        let (letter, after) = after.split_at_checked(1)?;
        conversion = Some(match letter {
            "s" => Conversion::Str,
            "r" => Conversion::Repr,
            "a" => Conversion::Ascii,
            _ => return None,
        });
        rest = after;
    }
    let mut depth = 1;
    let closes = |character| {
        match character {
            '{' => depth += 1,
            '}' => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    let (spec, after) = match rest.strip_prefix(':') {
        Some(rest) => rest.split_once(closes)?,
        None => ("", rest.strip_prefix('}')?),
    };
    Some((Field { name, path, conversion, spec }, after))
}

fn as_position(name: &str) -> Option<usize> {
    name.parse().ok().filter(|_| !name.starts_with('+'))
}

struct Formatter<'a> {
    arguments: Arguments<'a>,
    /// In place of the arguments, for `format_map`.
    mapping: Option<Value>,
    /// How many fields without a name have taken a value.
    taken: usize,
    has_numbered_field: bool,
}

impl Formatter<'_> {
    /// A spec may hold fields, but their specs may not.
    fn render(&mut self, heap: &mut Heap, mut template: &str, depth: usize) -> Fallible<String> {
        if depth > 1 {
            raise!(VALUE_ERROR, "the format string's fields nest too deeply");
        }
        heap.scan(template.len())?;
        let mut text = String::new();
        while let Some(piece) = next_piece(&mut template)? {
            heap.step(2)?;
            match piece {
                Piece::Literal(literal) => ops::append(heap, &mut text, literal)?,
                Piece::Field(field) => self.write_field(heap, &field, depth, &mut text)?,
            }
        }
        Ok(text)
    }

    fn write_field(
        &mut self,
        heap: &mut Heap,
        field: &Field<'_>,
        depth: usize,
        text: &mut String,
    ) -> Fallible<()> {
        let argument = self.argument(heap, field.name)?;
        let mut value = follow(heap, argument, field.path)?;
        if let Some(conversion) = field.conversion {
            let converted = ops::convert(heap, value, conversion)?;
            value = heap.new_string(converted)?;
        }
        if field.spec.is_empty() {
            return ops::write_str(heap, value, text);
        }
        let shown = if field.spec.contains('{') {
            let spec = self.render(heap, field.spec, depth + 1)?;
            ops::format(heap, value, &spec)?
        } else {
            ops::format(heap, value, field.spec)?
        };
        ops::append(heap, text, &shown)
    }

    fn argument(&mut self, heap: &mut Heap, name: &str) -> Fallible<Value> {
        let position = match as_position(name) {
            Some(position) => {
                self.has_numbered_field = true;
                position
            }
            None if name.is_empty() => {
                self.taken += 1;
                self.taken - 1
            }
            None => return self.named_argument(heap, name),
        };
        if self.mapping.is_some() {
            raise!(VALUE_ERROR, "each field for format_map needs a name");
        }
        if self.has_numbered_field && self.taken > 0 {
            raise!(VALUE_ERROR, "a format string cannot mix {{}} with numbered fields");
        }
        match self.arguments.rest.get(position) {
            Some(value) => Ok(*value),
            None => raise!(INDEX_ERROR, "format() has no argument for field {position}"),
        }
    }

    fn named_argument(&self, heap: &mut Heap, name: &str) -> Fallible<Value> {
        heap.step(self.arguments.keywords.len() / 8)?;
        for (keyword, value) in self.arguments.keywords {
            if heap.str(*keyword)? == name {
                return Ok(*value);
            }
        }
        let name = heap.new_str(name)?;
        match self.mapping {
            Some(mapping) => ops::get_item(heap, mapping, name),
            None => Err(ops::key_error(heap, Value::None, name)),
        }
    }
}

/// What a path such as `[0].year` leads to.
fn follow(heap: &mut Heap, mut value: Value, mut path: &str) -> Fallible<Value> {
    while !path.is_empty() {
        heap.step(1)?;
        if let Some(rest) = path.strip_prefix('.') {
            let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            value = attribute(heap, value, name)?;
            path = after;
            continue;
        }
        let index = path.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let Some((key, after)) = index.filter(|(key, _)| !key.is_empty()) else {
            raise!(VALUE_ERROR, "the format string has a malformed field");
        };
        let key =
            as_position(key).map_or_else(|| heap.new_str(key), |key| Ok(Value::count(key)))?;
        value = match ops::get_item(heap, value, key) {
            Err(Fault::Needs(Need::Python)) => return Err(needs_f_string()),
            found => found?,
        };
        path = after;
    }
    Ok(value)
}

fn attribute(heap: &mut Heap, value: Value, name: &str) -> Fallible<Value> {
    let found = match value {
        Value::Native(id) => heap.any_native(id)?.attribute(heap, name)?,
        Value::Tuple(id) if !heap.list_extra(id).is_none() => {
            let names = heap.items(heap.list_extra(id))?;
            let mut fields = names.into_iter().skip(1).zip(heap.items(value)?);
            let field = fields.find(|(field, _)| heap.str(*field).is_ok_and(|field| field == name));
            field.map(|(_, item)| item)
        }
        Value::Unknown(_) => return Err(Fault::Unknown),
        _ => None,
    };
    found.ok_or_else(needs_f_string)
}

fn needs_f_string() -> Fault {
    Fault::unsupported("format() cannot read this field; use an f-string")
}

fn render(heap: &mut Heap, arguments: Arguments<'_>, mapping: Option<Value>) -> Fallible<Value> {
    let template = heap.text(arguments.get(0))?;
    let mut formatter = Formatter { arguments, mapping, taken: 0, has_numbered_field: false };
    let text = formatter.render(heap, &template, 0)?;
    heap.new_string(text)
}

pub(super) fn format(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    render(heap, arguments, None)
}

pub(super) fn format_map(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    render(heap, arguments, Some(arguments.get(1)))
}

/// The names of a template's fields, and of the fields in their specs.
pub(super) fn names(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let template = heap.text(arguments.get(0))?;
    heap.step(template.len())?;
    let mut names = Vec::new();
    let mut rest = &*template;
    while let Some(piece) = next_piece(&mut rest)? {
        let Piece::Field(mut field) = piece else { continue };
        names.push(heap.new_str(field.name)?);
        while let Some(piece) = next_piece(&mut field.spec)? {
            if let Piece::Field(inner) = piece {
                names.push(heap.new_str(inner.name)?);
            }
        }
    }
    heap.new_list(names)
}
