//! The inferred type of an expression: every value that it may have, and perhaps more.

use std::ops::BitOr;

use smallvec::SmallVec;

use crate::ir::FunctionId;
use crate::value::{Builtin, Class};

/// A shape with more parts loses detail, which keeps a join cheap.
const MAX_PARTS: usize = 48;

/// Whole kinds of value, and marks that say where a value came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Flags(u16);

impl Flags {
    pub(super) const EMPTY: Self = Self(0);
    /// A value that the checker knows nothing of.
    pub(super) const ANY: Self = Self(1);
    pub(super) const NONE: Self = Self(1 << 1);
    pub(super) const TRUE: Self = Self(1 << 2);
    pub(super) const FALSE: Self = Self(1 << 3);
    pub(super) const INT: Self = Self(1 << 4);
    pub(super) const FLOAT: Self = Self(1 << 5);
    pub(super) const STR: Self = Self(1 << 6);
    pub(super) const BYTES: Self = Self(1 << 7);
    /// The variable may not have been assigned.
    pub(super) const UNBOUND: Self = Self(1 << 8);
    /// Parts were dropped, so the value may be any container or function of the program.
    pub(super) const OVERFLOW: Self = Self(1 << 9);
    /// A schema gave the type.
    pub(super) const DATA: Self = Self(1 << 10);
    /// The name of a field of a tool's result, which is what a loop over that result visits.
    pub(super) const FIELD_NAME: Self = Self(1 << 11);
    /// The `any` stands for an expression that has an error.
    pub(super) const FAULTY: Self = Self(1 << 12);

    /// What the parts of an `any` inherit from it.
    pub(super) const UNKNOWN: Self = Self(Self::ANY.0 | Self::OVERFLOW.0 | Self::FAULTY.0);
    pub(super) const BOOL: Self = Self(Self::TRUE.0 | Self::FALSE.0);
    pub(super) const NUMBER: Self = Self(Self::INT.0 | Self::FLOAT.0);
    pub(super) const NUMERIC: Self = Self(Self::NUMBER.0 | Self::BOOL.0);
    /// Every flag that stands for values, as opposed to marking them.
    pub(super) const VALUES: Self = Self(0xff);

    pub(super) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(super) fn only(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Stands for every list, tuple, set or iterator that one place in the program makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct SequenceId(pub(super) u32);

/// Stands for every dict that one place in the program makes, or that one schema describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct DictId(pub(super) u32);

/// One alternative that the flags cannot express.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Part<'m> {
    /// A string that the program spells out.
    Text(&'m str),
    /// A string that a schema lists.
    Member(&'m str),
    Integer(i64),
    Sequence(SequenceId),
    Dict(DictId),
    /// An object of one of the library's classes, such as `datetime`.
    Instance(&'static Class),
    Function(FunctionId),
    Builtin(&'static Builtin),
    Class(&'static Class),
    SequenceMethod(SequenceId, &'m str),
    DictMethod(DictId, &'m str),
    /// What `itemgetter` gives for this key.
    Getter(&'m str),
}

impl<'m> Part<'m> {
    pub(super) fn as_text(self) -> Option<&'m str> {
        match self {
            Self::Text(text) | Self::Member(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn instance_of(self) -> Option<&'static Class> {
        match self {
            Self::Instance(class) => Some(class),
            _ => None,
        }
    }

    /// The flag that covers this part, if one does.
    fn flag(self) -> Flags {
        match self {
            Self::Text(_) | Self::Member(_) => Flags::STR,
            Self::Integer(_) => Flags::INT,
            _ => Flags::EMPTY,
        }
    }

    pub(super) fn is_callable(self) -> bool {
        matches!(
            self,
            Self::Function(_)
                | Self::Builtin(_)
                | Self::Class(_)
                | Self::SequenceMethod(..)
                | Self::DictMethod(..)
                | Self::Getter(_)
        )
    }
}

/// A union of flags and parts. The default has no values, like the items of an empty list.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Shape<'m> {
    pub(super) flags: Flags,
    parts: SmallVec<[Part<'m>; 1]>,
}

// A derived clone would push the parts one by one, and most shapes have at most one.
impl Clone for Shape<'_> {
    fn clone(&self) -> Self {
        let parts = match self.parts.as_slice() {
            [] => SmallVec::new(),
            [only] => SmallVec::from_buf([*only]),
            several => SmallVec::from_slice(several),
        };
        Self { flags: self.flags, parts }
    }
}

impl From<Flags> for Shape<'_> {
    fn from(flags: Flags) -> Self {
        Self { flags, parts: SmallVec::new() }
    }
}

impl<'m> From<Part<'m>> for Shape<'m> {
    fn from(part: Part<'m>) -> Self {
        Self { flags: Flags::EMPTY, parts: SmallVec::from_buf([part]) }
    }
}

impl<'m> Shape<'m> {
    pub(super) fn any() -> Self {
        Flags::ANY.into()
    }

    pub(super) fn never() -> Self {
        Self::default()
    }

    /// The booleans that a test can give.
    pub(super) fn outcome(can_be_true: bool, can_be_false: bool) -> Self {
        match (can_be_true, can_be_false) {
            (true, false) => Flags::TRUE.into(),
            (false, true) => Flags::FALSE.into(),
            _ => Flags::BOOL.into(),
        }
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = Part<'m>> + '_ {
        self.parts.iter().copied()
    }

    pub(super) fn sequences(&self) -> impl Iterator<Item = SequenceId> + '_ {
        self.parts().filter_map(|part| if let Part::Sequence(id) = part { Some(id) } else { None })
    }

    pub(super) fn dicts(&self) -> impl Iterator<Item = DictId> + '_ {
        self.parts().filter_map(|part| if let Part::Dict(id) = part { Some(id) } else { None })
    }

    /// The strings that the program spells out.
    pub(super) fn texts(&self) -> impl Iterator<Item = &'m str> + '_ {
        self.parts().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None })
    }

    /// The kinds of scalar among the values.
    pub(super) fn scalars(&self) -> Flags {
        self.parts().fold(self.flags.only(Flags::VALUES), |flags, part| flags | part.flag())
    }

    pub(super) fn has(&self, flags: Flags) -> bool {
        self.scalars().meets(flags)
    }

    pub(super) fn has_containers(&self) -> bool {
        self.parts().any(|part| matches!(part, Part::Sequence(_) | Part::Dict(_)))
    }

    pub(super) fn is_any(&self) -> bool {
        self.flags.meets(Flags::ANY)
    }

    pub(super) fn is_never(&self) -> bool {
        self.parts.is_empty() && !self.flags.meets(Flags::VALUES)
    }

    /// Whether the checker knows enough to find fault with it. `None` is left to run time.
    pub(super) fn is_known(&self) -> bool {
        let has_values = self.flags.only(Flags::VALUES).without(Flags::NONE) != Flags::EMPTY;
        !self.is_any() && (has_values || !self.parts.is_empty())
    }

    /// Whether it is known, and every value but `None` is a scalar of these kinds.
    pub(super) fn is(&self, flags: Flags) -> bool {
        self.is_known()
            && self.scalars().without(flags | Flags::NONE) == Flags::EMPTY
            && self.parts().all(|part| part.flag() != Flags::EMPTY)
    }

    /// Whether its values are exactly some strings that the program spells out.
    pub(super) fn is_spelled_out(&self) -> bool {
        !self.parts.is_empty()
            && !self.flags.meets(Flags::VALUES)
            && self.parts().all(|part| matches!(part, Part::Text(_)))
    }

    /// Its one alternative, if it has only one and that is a part.
    pub(super) fn single(&self) -> Option<Part<'m>> {
        match self.parts.as_slice() {
            [only] if !self.flags.meets(Flags::VALUES) => Some(*only),
            _ => None,
        }
    }

    pub(super) fn can_be(&self, truth: bool) -> bool {
        self.is_never() || !self.when(truth).is_never()
    }

    /// The values that count as `truth`.
    pub(super) fn when(&self, truth: bool) -> Self {
        let excluded = if truth { Flags::NONE | Flags::FALSE } else { Flags::TRUE };
        self.filtered(excluded, |part| match part {
            Part::Text(text) | Part::Member(text) => text.is_empty() != truth,
            Part::Integer(integer) => (integer != 0) == truth,
            _ => true,
        })
    }

    pub(super) fn filtered(&self, excluded: Flags, mut keep: impl FnMut(Part<'m>) -> bool) -> Self {
        let mut kept = Self::from(self.flags.without(excluded));
        for part in self.parts() {
            if keep(part) {
                kept.parts.push(part);
            }
        }
        kept
    }

    pub(super) fn without(mut self, flags: Flags) -> Self {
        self.flags = self.flags.without(flags);
        self
    }

    pub(super) fn or(mut self, other: impl Into<Self>) -> Self {
        self.join(&other.into());
        self
    }

    /// Adds the values of `other`, and says whether any was new.
    pub(super) fn join(&mut self, other: &Self) -> bool {
        if self.flags == Flags::EMPTY && self.parts.is_empty() {
            *self = other.clone();
            return self.flags != Flags::EMPTY || !self.parts.is_empty();
        }
        let mut has_grown = self.add_flags(other.flags);
        for part in other.parts() {
            has_grown |= self.add(part);
        }
        has_grown
    }

    pub(super) fn add_flags(&mut self, flags: Flags) -> bool {
        if flags.without(self.flags) == Flags::EMPTY {
            return false;
        }
        self.flags = self.flags | flags;
        if flags.meets(Flags::STR | Flags::INT) {
            self.parts.retain(|part| !flags.meets(part.flag()));
        }
        true
    }

    pub(super) fn add(&mut self, part: Part<'m>) -> bool {
        if self.flags.meets(part.flag()) || self.parts.contains(&part) {
            return false;
        }
        let is_full = self.parts.len() >= MAX_PARTS;
        match part {
            Part::Integer(_) if is_full || self.has(Flags::INT) => self.add_flags(Flags::INT),
            Part::Text(_) | Part::Member(_) if is_full => self.add_flags(Flags::STR),
            _ if is_full => self.add_flags(Flags::ANY | Flags::OVERFLOW),
            _ => {
                self.parts.push(part);
                true
            }
        }
    }
}

impl<'m> FromIterator<Shape<'m>> for Shape<'m> {
    fn from_iter<I: IntoIterator<Item = Self>>(shapes: I) -> Self {
        shapes.into_iter().fold(Self::never(), Self::or)
    }
}
