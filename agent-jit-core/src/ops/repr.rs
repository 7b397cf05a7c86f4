//! `repr`, `str` and `ascii`.

use std::fmt::Write;

use super::unicode::is_printable;
use crate::limits::MAX_VALUE_DEPTH;
use crate::operator::Conversion;
use crate::value::{
    Class, DictKind, Fallible, Fault, Heap, Id, Iter, Object, Range, Value, class, float_text,
};

/// Showing a value takes as long as this many operators.
const STEPS_PER_VALUE: usize = 24;

pub(crate) fn repr(heap: &mut Heap, value: Value) -> Fallible<String> {
    let mut text = String::new();
    Writer { heap, text: &mut text, room: MAX_VALUE_DEPTH }.value(value)?;
    Ok(text)
}

pub(crate) fn str(heap: &mut Heap, value: Value) -> Fallible<String> {
    let mut text = String::new();
    write_str(heap, value, &mut text)?;
    Ok(text)
}

/// Adds `str(value)` to the text.
#[inline]
pub(crate) fn write_str(heap: &mut Heap, value: Value, text: &mut String) -> Fallible<()> {
    match value {
        Value::Str(id) => append(heap, text, heap.str_at(id)),
        Value::Int(integer) => {
            _ = write!(text, "{integer}");
            Ok(())
        }
        Value::Exception(id) => append(heap, text, &heap.exception(id)?.message),
        Value::Native(id) => {
            let shown = heap.any_native(id)?.str(heap)?;
            append(heap, text, &shown)
        }
        _ => Writer { heap, text, room: MAX_VALUE_DEPTH }.value(value),
    }
}

/// What `!s`, `!r` or `!a` gives.
pub(crate) fn convert(heap: &mut Heap, value: Value, conversion: Conversion) -> Fallible<String> {
    match conversion {
        Conversion::Str => str(heap, value),
        Conversion::Repr => repr(heap, value),
        Conversion::Ascii => {
            let shown = repr(heap, value)?;
            heap.check_room(shown.len().saturating_mul(3))?;
            let mut text = String::with_capacity(shown.len());
            for character in shown.chars() {
                if character.is_ascii() {
                    text.push(character);
                } else {
                    write_escape(&mut text, character);
                }
            }
            Ok(text)
        }
    }
}

/// Adds to a text that is being built, if there is room for it, and pays for the copy.
#[inline]
pub(crate) fn append(heap: &Heap, text: &mut String, more: &str) -> Fallible<()> {
    heap.check_room(text.len() + more.len())?;
    heap.scan(more.len())?;
    text.push_str(more);
    Ok(())
}

fn write_escape(text: &mut String, character: char) {
    _ = match u32::from(character) {
        code @ ..=0xff => write!(text, "\\x{code:02x}"),
        code @ ..=0xffff => write!(text, "\\u{code:04x}"),
        code => write!(text, "\\U{code:08x}"),
    };
}

struct Writer<'a> {
    heap: &'a mut Heap,
    text: &'a mut String,
    /// How much deeper the value may nest.
    room: usize,
}

impl Writer<'_> {
    fn put(&mut self, more: &str) -> Fallible<()> {
        append(self.heap, self.text, more)
    }

    fn value(&mut self, value: Value) -> Fallible<()> {
        self.heap.step(STEPS_PER_VALUE)?;
        match value {
            Value::None => self.put("None"),
            Value::Bool(true) => self.put("True"),
            Value::Bool(false) => self.put("False"),
            Value::Int(_) => write_str(self.heap, value, self.text),
            Value::Float(float) => self.put(&float_text(float)),
            Value::Big(_) => {
                let integer = self.heap.as_integer(value).unwrap_or_default();
                self.heap.step(integer.bits() as usize / 4)?;
                self.put(&integer.to_string())
            }
            Value::Str(_) => {
                let text = self.heap.text(value)?;
                self.heap.scan(text.len())?;
                if text
                    .bytes()
                    .all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'\'' | b'\\'))
                {
                    return ["'", &text, "'"].into_iter().try_for_each(|part| self.put(part));
                }
                self.heap.step(text.len())?;
                self.quoted(text.chars(), is_printable)
            }
            Value::Bytes(_) => {
                let bytes = self.heap.bytes(value)?;
                self.heap.step(bytes.len())?;
                self.put("b")?;
                self.quoted(bytes.iter().copied().map(char::from), |byte| matches!(byte, ' '..='~'))
            }
            Value::Range(id) => match self.heap.range(id)? {
                Range { start, stop, step: 1 } => self.put(&format!("range({start}, {stop})")),
                Range { start, stop, step } => self.put(&format!("range({start}, {stop}, {step})")),
            },
            Value::Class(class) => {
                self.put(&format!("<class '{}{}'>", module_of(class), class.name))
            }
            Value::Builtin(builtin) => self.put(&format!("<built-in function {}>", builtin.name)),
            Value::Function(id) | Value::Iterator(id) => {
                let shown = match self.heap.contents(id) {
                    Object::Closure(closure) => format!("<function {}>", closure.name),
                    Object::Method { method, .. } => format!("<built-in method {}>", method.name),
                    Object::Iterator(Iter::Generator(_)) => "<generator object>".to_owned(),
                    _ => "<iterator object>".to_owned(),
                };
                self.put(&shown)
            }
            Value::Native(id) => {
                let shown = self.heap.any_native(id)?.repr(self.heap)?;
                self.put(&shown)
            }
            Value::Unknown(_) | Value::Gap => Err(Fault::Unknown),
            _ => {
                self.room = self.room.checked_sub(1).ok_or_else(Fault::too_deep)?;
                self.container(value)?;
                self.room += 1;
                Ok(())
            }
        }
    }

    fn quoted(
        &mut self,
        characters: impl Iterator<Item = char> + Clone,
        is_shown: impl Fn(char) -> bool,
    ) -> Fallible<()> {
        let has = |quote| characters.clone().any(|character| character == quote);
        let quote = if has('\'') && !has('"') { '"' } else { '\'' };
        self.text.push(quote);
        for character in characters {
            self.heap.check_room(self.text.len())?;
            match character {
                '\n' => self.text.push_str("\\n"),
                '\r' => self.text.push_str("\\r"),
                '\t' => self.text.push_str("\\t"),
                _ if character == quote || character == '\\' => self.text.extend(['\\', character]),
                _ if is_shown(character) => self.text.push(character),
                _ => write_escape(self.text, character),
            }
        }
        self.text.push(quote);
        Ok(())
    }

    fn container(&mut self, value: Value) -> Fallible<()> {
        let name = self.heap.class_of(value).name;
        match value {
            Value::List(_) => self.items("[", value, "]"),
            Value::Tuple(id) if !self.heap.list_extra(id).is_none() => self.named_tuple(id),
            Value::Tuple(id) if self.heap.list_len(id)? == 1 => self.items("(", value, ",)"),
            Value::Tuple(_) => self.items("(", value, ")"),
            Value::Deque(id) => match self.heap.list_extra(id) {
                Value::Int(length) => self.items("deque([", value, &format!("], maxlen={length})")),
                _ => self.items("deque([", value, "])"),
            },
            Value::Set(id) | Value::FrozenSet(id) if self.heap.dict_len(id)? == 0 => {
                self.put(&format!("{name}()"))
            }
            Value::Set(_) => self.items("{", value, "}"),
            Value::FrozenSet(_) => self.items("frozenset({", value, "})"),
            Value::View(_, id) if self.heap.dict_kind(id) == DictKind::Ordered => {
                self.items(&format!("o{name}(["), value, "])")
            }
            Value::View(..) => self.items(&format!("{name}(["), value, "])"),
            Value::Dict(id) => self.dict(id),
            Value::Exception(id) => {
                let exception = self.heap.exception(id)?.clone();
                let arguments = match exception.arguments {
                    Some(arguments) => arguments,
                    None if exception.message.is_empty() => Vec::new(),
                    None => vec![self.heap.new_string(exception.message)?],
                };
                let arguments = self.heap.new_tuple(arguments)?;
                self.items(&format!("{name}("), arguments, ")")
            }
            _ => Err(Fault::internal("a variable's place was shown as a value")),
        }
    }

    fn items(&mut self, open: &str, iterable: Value, close: &str) -> Fallible<()> {
        self.put(open)?;
        for (index, item) in self.heap.items(iterable)?.into_iter().enumerate() {
            self.separate(index)?;
            self.value(item)?;
        }
        self.put(close)
    }

    fn separate(&mut self, index: usize) -> Fallible<()> {
        self.put(if index == 0 { "" } else { ", " })
    }

    fn named_tuple(&mut self, id: Id) -> Fallible<()> {
        let names = self.heap.items(self.heap.list_extra(id))?;
        let Some((class, fields)) = names.split_first() else { return Ok(()) };
        write_str(self.heap, *class, self.text)?;
        self.put("(")?;
        let items = self.heap.items(Value::Tuple(id))?;
        for (index, (field, item)) in fields.iter().zip(items).enumerate() {
            self.separate(index)?;
            write_str(self.heap, *field, self.text)?;
            self.put("=")?;
            self.value(item)?;
        }
        self.put(")")
    }

    fn dict(&mut self, id: Id) -> Fallible<()> {
        let entries = self.heap.dict_entries(id)?;
        match self.heap.dict_kind(id) {
            DictKind::Plain => return self.entries(&entries),
            DictKind::Ordered if entries.is_empty() => self.put("OrderedDict(")?,
            DictKind::Ordered => {
                self.items("OrderedDict([", Value::View(crate::value::Part::Items, id), "]")?;
            }
            DictKind::Counter if entries.is_empty() => self.put("Counter(")?,
            DictKind::Counter => {
                self.put("Counter(")?;
                let entries = most_common_first(self.heap, entries)?;
                self.entries(&entries)?;
            }
            DictKind::Default(factory) => {
                self.put("defaultdict(")?;
                self.value(self.heap.cell(factory))?;
                self.put(", ")?;
                self.entries(&entries)?;
            }
        }
        self.put(")")
    }

    fn entries(&mut self, entries: &[(Value, Value)]) -> Fallible<()> {
        self.put("{")?;
        for (index, (key, value)) in entries.iter().enumerate() {
            self.separate(index)?;
            self.value(*key)?;
            self.put(": ")?;
            self.value(*value)?;
        }
        self.put("}")
    }
}

/// Counts that have no order stay as they are.
fn most_common_first(
    heap: &mut Heap,
    entries: Vec<(Value, Value)>,
) -> Fallible<Vec<(Value, Value)>> {
    let counts: Vec<Value> = entries.iter().map(|(_, count)| *count).collect();
    match super::sort(heap, &counts, true) {
        Ok(order) => Ok(order.iter().filter_map(|index| entries.get(*index).copied()).collect()),
        Err(Fault::Raised(error)) if *error.class == class::TYPE_ERROR => Ok(entries),
        Err(fault) => Err(fault),
    }
}

/// What comes before a class's name in its `repr`.
fn module_of(class: &Class) -> &'static str {
    match class.name {
        "deque" | "OrderedDict" | "Counter" | "defaultdict" => "collections.",
        "date" | "datetime" | "time" | "timedelta" | "timezone" => "datetime.",
        "Decimal" | "InvalidOperation" => "decimal.",
        "Match" | "Pattern" => "re.",
        "JSONDecodeError" => "json.decoder.",
        "ZoneInfo" => "zoneinfo.",
        _ => "",
    }
}
