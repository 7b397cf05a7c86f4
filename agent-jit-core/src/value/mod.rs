//! The values that programs compute with, and the heap that holds them.
//!
//! A [`Value`] is a small copy: a number, or the id of an object in the [`Heap`]. Objects are freed
//! by a collector that runs only between instructions, so a builtin may hold ids freely, and cycles
//! and deep nesting cost nothing to free. A tool's JSON is not converted: lists, dicts and long
//! strings point into it.
//!
//! While the machine looks ahead, some values are not known yet. The heap's accessors then fail with
//! [`Fault::Unknown`], so an operation that passes its errors on needs no code for that case.

mod builtin;
pub(crate) mod class;
mod collector;
mod dict;
mod equality;
mod fault;
mod heap;
mod iterator;
mod json;
mod kept;
mod list;
mod meter;
mod number;
mod object;
mod scratch;
mod search;
mod table;
mod text;
mod to_json;

pub(crate) use builtin::{Arguments, Behavior, Body, Builtin, NativeFunction, Role};
pub(crate) use class::Class;
pub(crate) use dict::DictKind;
pub(crate) use fault::{Exception, Fallible, Fault, Need, raise};
pub(crate) use heap::Heap;
pub(crate) use iterator::{Generator, GeneratorState, Iter};
pub(crate) use kept::Pool;
pub(crate) use meter::Meter;
pub(crate) use number::{MAX_INTEGER_BITS, float_text};
pub(crate) use object::{Closure, Native, Object, Range, Stepper};
pub(crate) use scratch::Knowledge;
pub(crate) use text::Text;
pub(crate) use to_json::Draft;

/// An object's place in the [`Heap`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Id(u32);

/// Which part of a dict a view or an iterator gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Keys,
    Values,
    Items,
}

/// It has no `==`, because equality needs the heap: see [`Heap::equals`].
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Only for integers outside `i64`.
    Big(Id),
    Str(Id),
    Bytes(Id),
    List(Id),
    Tuple(Id),
    Deque(Id),
    /// Of any [`DictKind`].
    Dict(Id),
    Set(Id),
    FrozenSet(Id),
    /// What `keys()`, `values()` or `items()` gives, with the dict's id.
    View(Part, Id),
    Range(Id),
    /// An iterator or a generator.
    Iterator(Id),
    /// A closure, or a method bound to its receiver.
    Function(Id),
    Builtin(&'static Builtin),
    Class(&'static Class),
    Exception(Id),
    /// An object of the standard library, such as a date.
    Native(Id),
    /// A variable that closures share. Programs never see one.
    Cell(Id),
    /// In a variable that has no value, and in place of an argument that was left out.
    Unbound,
    /// Only while looking ahead: a value that depends on an answer that has not come. If it is a part
    /// of an effect's result, a rehearsal gives it a number by which to trace it.
    Unknown(Option<u32>),
    /// Only while looking ahead, and only as an item: any number of unknown items.
    Gap,
}

impl Value {
    pub(crate) const UNKNOWN: Self = Self::Unknown(None);

    /// The object that it refers to.
    #[inline]
    pub(crate) fn id(self) -> Option<Id> {
        match self {
            Self::Big(id)
            | Self::Str(id)
            | Self::Bytes(id)
            | Self::List(id)
            | Self::Tuple(id)
            | Self::Deque(id)
            | Self::Dict(id)
            | Self::Set(id)
            | Self::FrozenSet(id)
            | Self::View(_, id)
            | Self::Range(id)
            | Self::Iterator(id)
            | Self::Function(id)
            | Self::Exception(id)
            | Self::Native(id)
            | Self::Cell(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    pub(crate) fn is_unknown(self) -> bool {
        matches!(self, Self::Unknown(_) | Self::Gap)
    }

    /// A length or a position as an `int`.
    pub(crate) fn count(count: usize) -> Self {
        Self::Int(i64::try_from(count).unwrap_or(i64::MAX))
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}
