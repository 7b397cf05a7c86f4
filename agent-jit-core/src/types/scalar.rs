//! The single values that a type can stand for.

use serde_json::{Number, Value as Json};
use smol_str::SmolStr;

use super::Kinds;

/// A JSON value other than null, a list or an object.
#[derive(Debug, Clone)]
pub(crate) enum Scalar {
    Bool(bool),
    Number(Number),
    Text(SmolStr),
}

impl Scalar {
    pub(crate) fn kinds(&self) -> Kinds {
        match self {
            Self::Bool(_) => Kinds::BOOL,
            Self::Number(_) => Kinds::NUMBER,
            Self::Text(_) => Kinds::TEXT,
        }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// JSON Schema counts `1.0` as an integer.
    pub(crate) fn is_integer(&self) -> bool {
        match self {
            Self::Number(number) => number.as_f64().is_some_and(|number| number.fract() == 0.0),
            _ => false,
        }
    }

    pub(crate) fn to_json(&self) -> Json {
        match self {
            Self::Bool(value) => Json::Bool(*value),
            Self::Number(number) => Json::Number(number.clone()),
            Self::Text(text) => Json::from(text.as_str()),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Number(a), Self::Number(b)) if a.is_f64() || b.is_f64() => {
                a.as_f64() == b.as_f64()
            }
            (Self::Number(a), Self::Number(b)) => a == b,
            _ => false,
        }
    }
}
