//! The six kinds of JSON value, as a set. Enough for most checks.

use std::fmt;
use std::ops::BitOr;

use super::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOL: Self = Self(2);
    pub(crate) const NUMBER: Self = Self(4);
    pub(crate) const TEXT: Self = Self(8);
    pub(crate) const LIST: Self = Self(16);
    pub(crate) const OBJECT: Self = Self(32);
    pub(crate) const ANY: Self = Self(63);
    /// What a loop takes.
    pub(crate) const CONTAINER: Self = Self::LIST.or(Self::OBJECT);

    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            (Self::LIST, "a list"),
            (Self::TEXT, "a string"),
            (Self::NUMBER, "a number"),
            (Self::OBJECT, "an object"),
            (Self::BOOL, "a boolean"),
        ];
        let names: Vec<_> =
            names.into_iter().filter(|(kind, _)| self.meets(*kind)).map(|(_, name)| name).collect();
        f.write_str(&names.join(" or "))
    }
}

impl Type {
    /// The kinds that a value of this type may have. `Never` gives all, so that it causes no errors.
    pub(crate) fn kinds(&self) -> Kinds {
        match self {
            Self::Any | Self::Never => Kinds::ANY,
            Self::Null => Kinds::NULL,
            Self::Bool => Kinds::BOOL,
            Self::Int | Self::Num => Kinds::NUMBER,
            Self::Str => Kinds::TEXT,
            Self::Literal(value) => value.kinds(),
            Self::List(_) | Self::Tuple(_) => Kinds::LIST,
            Self::Object(_) => Kinds::OBJECT,
            Self::Union(_) | Self::Recursive(_) => {
                self.alternatives().iter().map(Self::kinds).reduce(Kinds::or).unwrap_or(Kinds::ANY)
            }
        }
    }

    pub(crate) fn may_be(&self, kinds: Kinds) -> bool {
        self.kinds().meets(kinds)
    }
}
