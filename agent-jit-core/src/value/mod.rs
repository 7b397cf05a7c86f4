//! The values that programs compute with.
//!
//! A clone never copies. A tool's result is not converted either: lists, objects and long strings
//! point into the JSON that the tool returned, and keep it alive.

mod json;
mod list;
mod number;
mod object;
mod order;
mod parse;
mod rows;
mod size;
mod text;
mod write;

use std::hash::{BuildHasher, Hash, Hasher};

pub(crate) use json::dismantle;
pub(crate) use list::{List, ListBuilder};
pub(crate) use number::Number;
pub(crate) use object::{Keys, Object, ObjectBuilder};
pub(crate) use order::{Direction, sorted_positions};
pub(crate) use parse::parse_json;
pub(crate) use rows::{LONG_LIST, ROWS_AT_ONCE};
pub(crate) use size::{Expectation, Size, measure, measure_as};
pub(crate) use text::{Text, TextBuilder, is_same_name};
pub(crate) use write::{Notation, float_text};

use crate::MAX_VALUE_DEPTH;
use crate::error::{Fallible, RunError};
use crate::meter::Meter;
use crate::wording::{clip, listing};

#[derive(Debug, Clone, Default)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Only for integers above `i64::MAX`.
    Big(u64),
    /// Always finite.
    Float(f64),
    Text(Text),
    List(List),
    Object(Object),
}

impl Value {
    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn is_truthy(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(flag) => *flag,
            Self::Int(integer) => *integer != 0,
            Self::Big(_) => true,
            Self::Float(float) => *float != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Object(object) => !object.is_empty(),
        }
    }

    pub(crate) fn as_text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_list(&self) -> Option<&List> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    pub(crate) fn as_object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub(crate) fn count(count: usize) -> Self {
        Self::Int(i64::try_from(count).unwrap_or(i64::MAX))
    }

    /// What a loop over this value visits: a list's items, or an object's keys.
    pub(crate) fn items(&self, meter: &mut Meter) -> Fallible<List> {
        match self {
            Self::List(list) => Ok(list.clone()),
            Self::Object(object) => List::collect(meter, object.entries().map(|(key, _)| key)),
            other => Err(other.mismatch("a list")),
        }
    }

    /// Visits a list's items under the empty key, or an object's values under their keys.
    pub(crate) fn try_for_each_child(
        &self,
        mut visit: impl FnMut(&str, &Self) -> Fallible<()>,
    ) -> Fallible<()> {
        match self {
            Self::List(list) => list.iter().try_for_each(|item| visit("", &item)),
            Self::Object(object) => {
                object.fields().try_for_each(|(name, value)| visit(name, &value))
            }
            _ => Ok(()),
        }
    }

    /// Adds `more` to this value, if the two are of one kind and nothing else holds this one. Tells whether it did.
    pub(crate) fn extend_in_place(&mut self, meter: &mut Meter, more: &Self) -> Fallible<bool> {
        match (self, more) {
            (Self::Text(text), Self::Text(more)) => text.extend_in_place(meter, more),
            (Self::List(list), Self::List(more)) => list.extend_in_place(meter, more),
            (Self::Object(object), Self::Object(more)) => object.extend_in_place(meter, more),
            _ => Ok(false),
        }
    }

    /// `==`, paid for.
    #[inline]
    pub(crate) fn equals(&self, other: &Self, meter: &mut Meter) -> Fallible<bool> {
        let could_be_long = match (self, other) {
            (Self::Text(a), Self::Text(b)) => a.len() == b.len(),
            (Self::List(a), Self::List(b)) => a.len() == b.len(),
            (Self::Object(a), Self::Object(b)) => a.is_empty() == b.is_empty(),
            _ => false,
        };
        meter.step(1)?;
        if could_be_long {
            meter.walk(self)?;
        }
        Ok(self == other)
    }

    /// The error for finding this value where `expected` was needed.
    #[cold]
    pub(crate) fn mismatch(&self, expected: &str) -> RunError {
        RunError::data(format!("expected {expected}, got {}", self.shape()))
    }

    /// A few words that show what this value really is.
    pub(crate) fn shape(&self) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::Bool(flag) => flag.to_string(),
            Self::Int(integer) => format!("the number {integer}"),
            Self::Big(integer) => format!("the number {integer}"),
            Self::Float(float) => format!("the number {}", float_text(*float)),
            Self::Text(text) => format!("the string {:?}", clip(text, 60)),
            Self::List(list) => match list.get(0) {
                None => "an empty list".to_owned(),
                Some(Self::List(_)) => "a list of lists".to_owned(),
                Some(first) => format!("a list starting with {}", first.shape()),
            },
            Self::Object(object) => {
                format!("an object (fields: {})", listing(object.fields().map(|(name, _)| name)))
            }
        }
    }

    /// Levels of containers that the program built. A tool's JSON has its own check on arrival.
    fn depth(&self) -> u8 {
        match self {
            Self::List(list) => list.depth(),
            Self::Object(object) => object.depth(),
            _ => 0,
        }
    }
}

/// The depth of a new container. Bounding it here keeps dropping and walking values off deep stacks.
fn depth_around(deepest: u8) -> Fallible<u8> {
    if usize::from(deepest) >= MAX_VALUE_DEPTH { Err(depth_error()) } else { Ok(deepest + 1) }
}

fn depth_error() -> RunError {
    RunError::limit("value nesting", MAX_VALUE_DEPTH)
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<List> for Value {
    fn from(list: List) -> Self {
        Self::List(list)
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(object)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => a.len() == b.len() && a.iter().eq(b.iter()),
            (Self::Object(a), Self::Object(b)) => {
                a.len() == b.len() && a.fields().all(|(name, value)| b.get(name) == Some(value))
            }
            _ => self.as_number().zip(other.as_number()).is_some_and(|(a, b)| a.compare(b).is_eq()),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(0),
            Self::Bool(flag) => state.write_u8(1 + u8::from(*flag)),
            Self::Int(integer) => state.write_i128(i128::from(*integer)),
            Self::Big(integer) => state.write_i128(i128::from(*integer)),
            // A whole float equals an integer, so it must hash like one.
            Self::Float(float) if float.fract() == 0.0 && float.abs() < 1e20 => {
                state.write_i128(*float as i128)
            }
            Self::Float(float) => state.write_u64(float.to_bits()),
            Self::Text(text) => text.hash(state),
            Self::List(list) => {
                state.write_usize(list.len());
                list.iter().for_each(|item| item.hash(state));
            }
            // Summed, because key order does not affect equality.
            Self::Object(object) => {
                let hasher = foldhash::quality::FixedState::default();
                state.write_u64(
                    object.fields().fold(0, |sum, field| sum.wrapping_add(hasher.hash_one(field))),
                );
            }
        }
    }
}
