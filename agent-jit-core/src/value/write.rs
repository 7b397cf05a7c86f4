//! Values as text, the way Python writes them.

use super::{Text, TextBuilder, Value};
use crate::error::{Fallible, bail};
use crate::meter::Meter;

/// How to write a value: as `json.dumps` does, or as `repr` does.
pub(crate) struct Notation<'s> {
    pub(crate) is_json: bool,
    pub(crate) ascii_only: bool,
    pub(crate) sort_keys: bool,
    pub(crate) indent: Option<usize>,
    pub(crate) item_separator: &'s str,
    pub(crate) key_separator: &'s str,
}

impl Notation<'_> {
    pub(crate) fn json() -> Self {
        Self { is_json: true, ..Self::python() }
    }

    pub(crate) fn python() -> Self {
        Self {
            is_json: false,
            ascii_only: false,
            sort_keys: false,
            indent: None,
            item_separator: ", ",
            key_separator: ": ",
        }
    }

    pub(crate) fn text(&self, meter: &mut Meter, value: &Value) -> Fallible<Text> {
        let mut out = TextBuilder::new(meter)?;
        self.write(meter, &mut out, value, 0)?;
        out.finish(meter)
    }

    fn write(
        &self,
        meter: &mut Meter,
        out: &mut TextBuilder,
        value: &Value,
        level: usize,
    ) -> Fallible<()> {
        meter.step(4)?;
        match value {
            Value::Null => out.push(if self.is_json { "null" } else { "None" }),
            Value::Bool(true) => out.push(if self.is_json { "true" } else { "True" }),
            Value::Bool(false) => out.push(if self.is_json { "false" } else { "False" }),
            Value::Int(integer) => out.push(&smol_str::format_smolstr!("{integer}")),
            Value::Big(integer) => out.push(&integer.to_string()),
            Value::Float(float) => out.push(&float_text(*float)),
            Value::Text(text) => self.quote(out, text),
            Value::List(list) => self.bracket(out, ["[", "]"], level, list.iter(), |out, item| {
                self.write(meter, out, &item, level + 1)
            }),
            Value::Object(object) => {
                let mut fields: Vec<_> = object.fields().collect();
                if self.sort_keys {
                    fields.sort_by_key(|(name, _)| *name);
                }
                self.bracket(out, ["{", "}"], level, fields.into_iter(), |out, (name, value)| {
                    self.quote(out, name)?;
                    out.push(self.key_separator)?;
                    self.write(meter, out, &value, level + 1)
                })
            }
        }
    }

    fn bracket<Item>(
        &self,
        out: &mut TextBuilder,
        [open, close]: [&str; 2],
        level: usize,
        items: impl ExactSizeIterator<Item = Item>,
        mut write: impl FnMut(&mut TextBuilder, Item) -> Fallible<()>,
    ) -> Fallible<()> {
        let indent = self.indent.filter(|_| items.len() > 0);
        let new_line = |out: &mut TextBuilder, level: usize| {
            indent.map_or(Ok(()), |width| {
                out.push("\n").and_then(|()| out.repeat(" ", width.saturating_mul(level)))
            })
        };
        out.push(open)?;
        for (index, item) in items.enumerate() {
            out.push(if index > 0 { self.item_separator } else { "" })?;
            new_line(out, level + 1)?;
            write(out, item)?;
        }
        new_line(out, level)?;
        out.push(close)
    }

    fn quote(&self, out: &mut TextBuilder, text: &str) -> Fallible<()> {
        let quote =
            if self.is_json || (text.contains('\'') && !text.contains('"')) { "\"" } else { "'" };
        let needs_escape =
            |c: char| c < ' ' || c == '\\' || quote.starts_with(c) || (self.ascii_only && c > '~');
        out.push(quote)?;
        for piece in text.split_inclusive(needs_escape) {
            let mut plain = piece.chars();
            let Some(special) = plain.next_back().filter(|c| needs_escape(*c)) else {
                out.push(piece)?;
                continue;
            };
            out.push(plain.as_str())?;
            match special {
                '\n' | '\r' | '\t' | '\\' | '"' | '\'' => {
                    out.push(&special.escape_default().to_string())?
                }
                '\u{8}' if self.is_json => out.push("\\b")?,
                '\u{c}' if self.is_json => out.push("\\f")?,
                _ if !self.is_json => out.push(&format!("\\x{:02x}", u32::from(special)))?,
                _ => special
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .try_for_each(|unit| out.push(&format!("\\u{unit:04x}")))?,
            }
        }
        out.push(quote)
    }
}

impl Value {
    /// What `str` and an f-string show.
    pub(crate) fn display(&self, meter: &mut Meter) -> Fallible<Text> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Int(integer) => Ok(Text::Free(smol_str::format_smolstr!("{integer}"))),
            Self::Null => bail!("cannot write null as text; give it a default, as in (x or \"\")"),
            other => Notation::python().text(meter, other),
        }
    }
}

/// The shortest text that reads back as `float`, with an exponent where Python uses one.
pub(crate) fn float_text(float: f64) -> String {
    let text = format!("{float:?}");
    match text
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}
