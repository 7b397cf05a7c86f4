//! Values to JSON text, laid out as Python does.

use std::fmt::Write;

use crate::library::modules::support::{flag_or, sorted_by};
use crate::limits::MAX_VALUE_DEPTH;
use crate::ops;
use crate::ops::append;
use crate::value::{Arguments, Fallible, Fault, Heap, Id, Need, Value, class, float_text, raise};

struct Writer<'w> {
    heap: &'w mut Heap,
    output: String,
    indent: Option<String>,
    item_separator: &'w str,
    key_separator: &'w str,
    sorts_keys: bool,
    is_ascii_only: bool,
    allows_nan: bool,
    skips_keys: bool,
    default: Option<Value>,
    /// The lists and dicts being written, outermost first.
    open: Vec<Id>,
}

pub(super) fn dumps(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let indent = match arguments.optional(1) {
        Some(Value::Str(id)) => Some(heap.str_at(id).to_owned()),
        Some(width) => {
            let width = usize::try_from(heap.int(width)?).unwrap_or(0);
            heap.check_room(width)?;
            Some(" ".repeat(width))
        }
        None => None,
    };
    heap.scan(indent.as_ref().map_or(0, String::len))?;
    let separators = match arguments.optional(2) {
        Some(pair) => match heap.items(pair)?.as_slice() {
            &[item, key] => Some((heap.text(item)?, heap.text(key)?)),
            _ => raise!(VALUE_ERROR, "separators must be a pair"),
        },
        None => None,
    };
    let (item_separator, key_separator) = match &separators {
        Some((item, key)) => (&**item, &**key),
        None if indent.is_some() => (",", ": "),
        None => (", ", ": "),
    };
    let mut writer = Writer {
        output: String::new(),
        indent,
        item_separator,
        key_separator,
        sorts_keys: flag_or(heap, arguments.given(3), false)?,
        is_ascii_only: flag_or(heap, arguments.given(4), true)?,
        allows_nan: flag_or(heap, arguments.given(5), true)?,
        skips_keys: flag_or(heap, arguments.given(6), false)?,
        default: arguments.optional(7),
        open: Vec::new(),
        heap,
    };
    writer.value(arguments.get(0))?;
    writer.heap.new_string(writer.output)
}

impl Writer<'_> {
    fn write(&mut self, text: &str) -> Fallible<()> {
        append(self.heap, &mut self.output, text)
    }

    fn value(&mut self, value: Value) -> Fallible<()> {
        self.heap.step(2)?;
        if let Some(text) = self.scalar(value)? {
            return self.write(&text);
        }
        match (value, self.default) {
            (Value::Str(_), _) => self.string(&self.heap.text(value)?),
            (Value::List(id) | Value::Tuple(id), _) => self.array(id),
            (Value::Dict(id), _) => self.object(id),
            (Value::Unknown(_) | Value::Gap, _) => Err(Fault::Unknown),
            (_, Some(Value::Class(default))) if *default == class::STR => {
                let text = ops::str(self.heap, value)?;
                self.string(&text)
            }
            (_, Some(_)) => Err(Fault::Needs(Need::Python)),
            (_, None) => {
                let class = self.heap.class_of(value).name;
                raise!(TYPE_ERROR, "Object of type {class} is not JSON serializable")
            }
        }
    }

    /// The text of `None`, a boolean or a number.
    fn scalar(&self, value: Value) -> Fallible<Option<String>> {
        Ok(match value {
            Value::None => Some("null".to_owned()),
            Value::Bool(flag) => Some(flag.to_string()),
            Value::Int(integer) => Some(integer.to_string()),
            Value::Big(_) => self.heap.as_integer(value).map(|integer| integer.to_string()),
            Value::Float(float) if float.is_finite() => Some(float_text(float)),
            Value::Float(_) if !self.allows_nan => {
                raise!(VALUE_ERROR, "Out of range float values are not JSON compliant")
            }
            Value::Float(float) if float.is_nan() => Some("NaN".to_owned()),
            Value::Float(float) if float > 0.0 => Some("Infinity".to_owned()),
            Value::Float(_) => Some("-Infinity".to_owned()),
            _ => None,
        })
    }

    fn string(&mut self, text: &str) -> Fallible<()> {
        self.write("\"")?;
        let is_ascii_only = self.is_ascii_only;
        let is_special =
            |byte| matches!(byte, ..b' ' | b'"' | b'\\') || (is_ascii_only && byte > b'~');
        let mut rest = text;
        while let Some(length) = rest.bytes().position(is_special) {
            let (plain, special) = rest.split_at(length);
            self.write(plain)?;
            self.heap.step(1)?;
            let mut characters = special.chars();
            self.escape(characters.next().unwrap_or_default());
            rest = characters.as_str();
        }
        self.write(rest)?;
        self.write("\"")
    }

    fn escape(&mut self, character: char) {
        let letter = match character {
            '"' | '\\' => character,
            '\x08' => 'b',
            '\x0c' => 'f',
            '\n' => 'n',
            '\r' => 'r',
            '\t' => 't',
            _ => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    _ = write!(self.output, "\\u{unit:04x}");
                }
                return;
            }
        };
        self.output.extend(['\\', letter]);
    }

    fn array(&mut self, id: Id) -> Fallible<()> {
        let length = self.heap.list_len(id)?;
        if length == 0 {
            return self.write("[]");
        }
        self.enter(id, "[")?;
        for index in 0..length {
            if index > 0 {
                self.separate()?;
            }
            let item = self.heap.list(id)?.get(index).copied().unwrap_or_default();
            self.value(item)?;
        }
        self.leave("]")
    }

    fn object(&mut self, id: Id) -> Fallible<()> {
        let mut entries = self.heap.dict_entries(id)?;
        if entries.is_empty() {
            return self.write("{}");
        }
        if self.sorts_keys {
            entries = sorted_by(self.heap, &entries, |(key, _)| key, false)?;
        }
        self.enter(id, "{")?;
        let mut is_first = true;
        for (key, value) in entries {
            let scalar = self.scalar(key)?;
            if scalar.is_none() && !matches!(key, Value::Str(_)) {
                if self.skips_keys {
                    continue;
                }
                let class = self.heap.class_of(key).name;
                raise!(TYPE_ERROR, "keys must be str, int, float, bool or None, not {class}");
            }
            if !std::mem::take(&mut is_first) {
                self.separate()?;
            }
            match scalar {
                Some(text) => self.string(&text)?,
                None => self.value(key)?,
            }
            self.write(self.key_separator)?;
            self.value(value)?;
        }
        self.leave("}")
    }

    fn enter(&mut self, id: Id, bracket: &str) -> Fallible<()> {
        if self.open.contains(&id) {
            raise!(VALUE_ERROR, "Circular reference detected");
        }
        if self.open.len() >= MAX_VALUE_DEPTH {
            return Err(Fault::too_deep());
        }
        self.open.push(id);
        self.write(bracket)?;
        self.new_line()
    }

    fn separate(&mut self) -> Fallible<()> {
        self.write(self.item_separator)?;
        self.new_line()
    }

    fn leave(&mut self, bracket: &str) -> Fallible<()> {
        self.open.pop();
        self.new_line()?;
        self.write(bracket)
    }

    fn new_line(&mut self) -> Fallible<()> {
        let Some(indent) = &self.indent else { return Ok(()) };
        self.output.push('\n');
        for _ in &self.open {
            append(self.heap, &mut self.output, indent)?;
        }
        Ok(())
    }
}
