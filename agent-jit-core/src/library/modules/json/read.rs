//! JSON text to values. Python's JSON has `NaN` and integers of any size, which serde's lacks.

use foldhash::HashMap;
use num_bigint::BigInt;

use super::DECODE_ERROR;
use crate::library::ClassEntry;
use crate::library::modules::support::{flag_or, push};
use crate::limits::MAX_VALUE_DEPTH;
use crate::value::{
    Arguments, Builtin, Class, DictKind, Fallible, Fault, Heap, Native, Need, Value, raise,
};

/// Rows repeat their keys and their short values, such as a status, so this many of each are shared.
const SHARED_STRINGS: usize = 256;
const SHORT_VALUE_BYTES: usize = 16;

static DECODER: Class = Class::new("JSONDecoder");

pub(super) const DECODER_CLASS: ClassEntry = ClassEntry {
    constructor: Some(&NEW_DECODER),
    methods: &DECODER_METHODS,
    ..ClassEntry::of(&DECODER)
};

static NEW_DECODER: Builtin =
    Builtin::native("JSONDecoder", &[], |heap, _| heap.new_native(Decoder));

static DECODER_METHODS: [Builtin; 1] =
    [Builtin::native("raw_decode", &["self", "s", "idx?"], raw_decode)];

#[derive(Debug)]
struct Decoder;

impl Native for Decoder {
    fn class(&self) -> &'static Class {
        &DECODER
    }

    fn repr(&self, _heap: &mut Heap) -> Fallible<String> {
        Ok("<JSONDecoder>".to_owned())
    }
}

pub(super) fn loads(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    if (2..arguments.named.len()).any(|hook| arguments.optional(hook).is_some()) {
        return Err(Fault::Needs(Need::Python));
    }
    read_all(heap, arguments, false)
}

/// Leaves each object and number for a hook to build, as a tuple of its kind and its content.
pub(super) fn outline(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    read_all(heap, arguments, true)
}

fn read_all(heap: &mut Heap, arguments: Arguments<'_>, is_outline: bool) -> Fallible<Value> {
    let mut source = arguments.get(0);
    if let Value::Bytes(_) = source {
        let bytes = heap.bytes(source)?;
        let Ok(text) = str::from_utf8(&bytes) else {
            raise!(UNICODE_DECODE_ERROR, "the JSON is not UTF-8");
        };
        source = heap.new_str(text)?;
    }
    let text = heap.text(source)?;
    let is_strict = flag_or(heap, arguments.given(1), true)?;
    heap.scan(text.len())?;
    // A tool that reads a file may leave its byte order mark in the text.
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let mut reader = Reader { is_strict, is_outline, ..Reader::new(heap, text) };
    reader.skip_space();
    let value = reader.value(MAX_VALUE_DEPTH)?;
    reader.skip_space();
    if !reader.rest.is_empty() {
        return Err(reader.error("Extra data"));
    }
    Ok(value)
}

fn raw_decode(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let Value::Str(id) = arguments.get(1) else {
        return Err(heap.mismatch(arguments.get(1), "a str"));
    };
    let text = heap.text(arguments.get(1))?;
    let Ok(start) = usize::try_from(heap.int(arguments.given(2).unwrap_or(Value::Int(0)))?) else {
        raise!(VALUE_ERROR, "idx cannot be negative");
    };
    let rest = text.get(heap.byte_offset(id, start)?..).unwrap_or_default();
    let mut reader = Reader { rest, ..Reader::new(heap, &text) };
    let value = reader.value(MAX_VALUE_DEPTH)?;
    let end = text.len() - reader.rest.len();
    let end = heap.char_offset(id, end)?;
    heap.new_tuple(vec![value, Value::count(end)])
}

struct Reader<'r> {
    heap: &'r mut Heap,
    text: &'r str,
    rest: &'r str,
    /// A control character in a string is an error.
    is_strict: bool,
    is_outline: bool,
    keys: HashMap<&'r str, Value>,
    short_values: HashMap<&'r str, Value>,
    /// The fields so far of every object that is still open.
    fields: Vec<(Value, Value)>,
}

impl<'r> Reader<'r> {
    fn new(heap: &'r mut Heap, text: &'r str) -> Self {
        Self {
            heap,
            text,
            rest: text,
            is_strict: true,
            is_outline: false,
            keys: HashMap::default(),
            short_values: HashMap::default(),
            fields: Vec::new(),
        }
    }

    fn error(&self, reason: &str) -> Fault {
        let read = self.text.get(..self.text.len() - self.rest.len()).unwrap_or_default();
        if let Err(limit) = self.heap.scan(read.len()) {
            return limit;
        }
        let line = read.matches('\n').count() + 1;
        let column = read.chars().rev().take_while(|character| *character != '\n').count() + 1;
        let position = read.chars().count();
        let message = format!("{reason}: line {line} column {column} (char {position})");
        Fault::new(&DECODE_ERROR, message)
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\n', '\r', '\t']);
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, delimiter: &str) -> Fallible<()> {
        if !self.eat(delimiter) {
            return Err(self.error(&format!("Expecting '{delimiter}' delimiter")));
        }
        self.skip_space();
        Ok(())
    }

    fn value(&mut self, room: usize) -> Fallible<Value> {
        self.heap.step(1)?;
        let deeper = || room.checked_sub(1).ok_or_else(Fault::too_deep);
        match self.rest.as_bytes().first() {
            Some(b'"') => self.string(false),
            Some(b'{') => self.object(deeper()?),
            Some(b'[') => self.array(deeper()?),
            _ if self.eat("null") => Ok(Value::None),
            _ if self.eat("true") => Ok(Value::Bool(true)),
            _ if self.eat("false") => Ok(Value::Bool(false)),
            _ => self.number(),
        }
    }

    fn array(&mut self, room: usize) -> Fallible<Value> {
        self.expect("[")?;
        let mut items = Vec::new();
        while !self.eat("]") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            let item = self.value(room)?;
            push(self.heap, &mut items, item)?;
            self.skip_space();
        }
        items.shrink_to_fit();
        self.heap.new_list(items)
    }

    fn object(&mut self, room: usize) -> Fallible<Value> {
        self.expect("{")?;
        let start = self.fields.len();
        while !self.eat("}") {
            if self.fields.len() > start {
                self.expect(",")?;
            }
            if !self.rest.starts_with('"') {
                return Err(self.error("Expecting property name enclosed in double quotes"));
            }
            let name = self.string(true)?;
            self.skip_space();
            self.expect(":")?;
            let value = self.value(room)?;
            push(self.heap, &mut self.fields, (name, value))?;
            self.skip_space();
        }
        let fields = self.fields.drain(start..);
        if self.is_outline {
            let pairs = fields.map(|(name, value)| self.heap.new_tuple(vec![name, value]));
            let pairs = pairs.collect::<Fallible<_>>()?;
            let pairs = self.heap.new_list(pairs)?;
            return self.outlined("object", pairs);
        }
        let dict = self.heap.new_dict(DictKind::Plain, fields.len())?;
        for (name, value) in fields {
            self.heap.dict_set(dict, name, value)?;
        }
        Ok(Value::Dict(dict))
    }

    fn outlined(&mut self, kind: &str, content: Value) -> Fallible<Value> {
        let kind = self.heap.new_str(kind)?;
        self.heap.new_tuple(vec![kind, content])
    }

    fn number(&mut self) -> Fallible<Value> {
        let (kind, length) =
            measure_number(self.rest).ok_or_else(|| self.error("Expecting value"))?;
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        if self.is_outline {
            let text = self.heap.new_str(text)?;
            return self.outlined(kind, text);
        }
        let malformed = || Fault::internal("a JSON number does not parse");
        if kind != "int" {
            return text.parse().map(Value::Float).map_err(|_| malformed());
        }
        if let Ok(integer) = text.parse() {
            return Ok(Value::Int(integer));
        }
        self.heap.check_integer_bits(text.len() as u64 * 3)?;
        self.heap.step(text.len())?;
        self.heap.new_integer(text.parse::<BigInt>().map_err(|_| malformed())?)
    }

    fn string(&mut self, is_key: bool) -> Fallible<Value> {
        let start = self.rest;
        self.eat("\"");
        let mut unescaped = String::new();
        loop {
            let is_strict = self.is_strict;
            let is_special = |byte| matches!(byte, b'"' | b'\\') || (byte < b' ' && is_strict);
            let Some(length) = self.rest.bytes().position(is_special) else { break };
            let (plain, rest) = self.rest.split_at(length);
            self.rest = rest;
            if self.eat("\"") {
                if !unescaped.is_empty() {
                    return self.heap.new_string(unescaped + plain);
                }
                return self.plain_string(plain, is_key);
            }
            if self.rest == "\\" {
                break;
            }
            unescaped.push_str(plain);
            unescaped.push(self.escape()?);
        }
        self.rest = start;
        Err(self.error("Unterminated string starting at"))
    }

    fn plain_string(&mut self, text: &'r str, is_key: bool) -> Fallible<Value> {
        if !is_key && text.len() > SHORT_VALUE_BYTES {
            return self.heap.new_str(text);
        }
        let shared = if is_key { &mut self.keys } else { &mut self.short_values };
        if let Some(string) = shared.get(text) {
            return Ok(*string);
        }
        let string = self.heap.new_str(text)?;
        if shared.len() < SHARED_STRINGS {
            shared.insert(text, string);
        }
        Ok(string)
    }

    fn escape(&mut self) -> Fallible<char> {
        let character = match self.rest.as_bytes() {
            [b'\\', b'u', ..] => return self.unicode_escape(),
            [b'\\', byte @ (b'"' | b'\\' | b'/'), ..] => char::from(*byte),
            [b'\\', b'b', ..] => '\x08',
            [b'\\', b'f', ..] => '\x0c',
            [b'\\', b'n', ..] => '\n',
            [b'\\', b'r', ..] => '\r',
            [b'\\', b't', ..] => '\t',
            [b'\\', ..] => return Err(self.error("Invalid \\escape")),
            _ => return Err(self.error("Invalid control character at")),
        };
        self.rest = self.rest.get(2..).unwrap_or_default();
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Fallible<char> {
        let first = self.code_unit()?;
        if let Some(character) = char::from_u32(first.into()) {
            return Ok(character);
        }
        if self.rest.starts_with("\\u")
            && let Some(Ok(character)) = char::decode_utf16([first, self.code_unit()?]).next()
        {
            return Ok(character);
        }
        Err(Fault::unsupported("the JSON holds half of a surrogate pair, which a str here cannot"))
    }

    /// Reads `\uXXXX`.
    fn code_unit(&mut self) -> Fallible<u16> {
        self.eat("\\");
        let digits = self.rest.get(1..5).filter(|digits| !digits.starts_with('+'));
        let Some(unit) = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) else {
            return Err(self.error("Invalid \\uXXXX escape"));
        };
        self.rest = self.rest.get(5..).unwrap_or_default();
        Ok(unit)
    }
}

/// The kind and length of the number that starts the text.
fn measure_number(text: &str) -> Option<(&'static str, usize)> {
    let bytes = text.as_bytes();
    let digits_at = |at: usize| bytes.iter().skip(at).take_while(|b| b.is_ascii_digit()).count();
    let mut length = usize::from(text.starts_with('-'));
    match bytes.get(length) {
        Some(b'0') => length += 1,
        Some(b'1'..=b'9') => length += digits_at(length),
        _ => {
            let constant =
                ["NaN", "Infinity", "-Infinity"].into_iter().find(|n| text.starts_with(n));
            return Some(("constant", constant?.len()));
        }
    }
    let whole = length;
    if bytes.get(length) == Some(&b'.') && digits_at(length + 1) > 0 {
        length += 1 + digits_at(length + 1);
    }
    if matches!(bytes.get(length), Some(b'e' | b'E')) {
        let start = length + 1 + usize::from(matches!(bytes.get(length + 1), Some(b'+' | b'-')));
        if digits_at(start) > 0 {
            length = start + digits_at(start);
        }
    }
    Some((if length == whole { "int" } else { "float" }, length))
}
