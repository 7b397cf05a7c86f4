//! The types that schemas describe. A type may admit more values than its schema, never fewer.

mod display;
mod intersect;
mod kinds;
mod objects;
mod relate;
mod scalar;
mod schema;

use std::ops::Deref;
use std::sync::{Arc, OnceLock, Weak};

pub(crate) use display::Signature;
use indexmap::IndexMap;
pub(crate) use kinds::Kinds;
pub(crate) use scalar::Scalar;
pub(crate) use schema::{Purpose, SchemaType};
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

/// Deeper types become `any`, which keeps every walk over a type off deep stacks.
const MAX_DEPTH: u8 = 48;
/// A join with more fields is `any`, which keeps joining from being quadratic.
const MAX_FIELDS: usize = 400;

#[derive(Debug, Clone, Default)]
pub(crate) enum Type {
    #[default]
    Any,
    /// No value, as for the items of an empty list.
    Never,
    Null,
    Bool,
    Int,
    /// Any number, integers included.
    Num,
    Str,
    /// Exactly this value.
    Literal(Scalar),
    List(Nested<Type>),
    /// A list whose length is known.
    Tuple(Nested<Vec<Type>>),
    Object(Nested<ObjectType>),
    Union(Nested<Vec<Type>>),
    /// A schema's definition that mentions itself.
    Recursive(Weak<Definition>),
}

/// The shared inside of a compound type.
#[derive(Debug)]
pub(crate) struct Nested<T>(Arc<(T, u8)>);

#[derive(Debug, Clone, Default)]
pub(crate) struct ObjectType {
    pub(crate) fields: IndexMap<SmolStr, Field, foldhash::fast::RandomState>,
    pub(crate) rest: Rest,
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub(crate) ty: Type,
    pub(crate) optional: bool,
    /// What the schema says of it, for signatures.
    pub(crate) note: Option<Arc<str>>,
}

/// What an object has beyond its fields.
#[derive(Debug, Clone, Default)]
pub(crate) enum Rest {
    #[default]
    Closed,
    /// The schema lists its properties and is silent on others: they may be passed, but not read.
    Unlisted,
    /// The schema says nothing at all about properties.
    Unstated,
    Open {
        value: Type,
    },
}

#[derive(Debug)]
pub(crate) struct Definition {
    name: String,
    body: OnceLock<Type>,
}

impl<T> Clone for Nested<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Nested<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T> Nested<T> {
    fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Field {
    pub(crate) fn required(ty: Type) -> Self {
        Self { ty, optional: false, note: None }
    }

    pub(crate) fn optional(ty: Type) -> Self {
        Self { ty, optional: true, note: None }
    }
}

impl Type {
    fn nest<T>(inside: T, deepest: Option<u8>, wrap: fn(Nested<T>) -> Self) -> Self {
        let depth = deepest.unwrap_or(0) + 1;
        if depth > MAX_DEPTH { Self::Any } else { wrap(Nested(Arc::new((inside, depth)))) }
    }

    fn depth(&self) -> u8 {
        match self {
            Self::List(nested) => nested.0.1,
            Self::Tuple(nested) | Self::Union(nested) => nested.0.1,
            Self::Object(nested) => nested.0.1,
            _ => 0,
        }
    }

    pub(crate) fn list(item: Self) -> Self {
        let depth = item.depth();
        Self::nest(item, Some(depth), Self::List)
    }

    pub(crate) fn tuple(items: Vec<Self>) -> Self {
        let deepest = items.iter().map(Self::depth).max();
        Self::nest(items, deepest, Self::Tuple)
    }

    pub(crate) fn object(object: ObjectType) -> Self {
        let rest = if let Rest::Open { value } = &object.rest { value.depth() } else { 0 };
        let deepest = object.fields.values().map(|field| field.ty.depth()).chain([rest]).max();
        Self::nest(object, deepest, Self::Object)
    }

    /// An object with any keys.
    pub(crate) fn map(value: Self) -> Self {
        Self::object(ObjectType { rest: Rest::Open { value }, ..ObjectType::default() })
    }

    /// Any one of `choices`, each kept apart. [`Type::join`] merges them instead.
    pub(crate) fn union(choices: impl IntoIterator<Item = Self>) -> Self {
        const SEARCHED: usize = 32;
        let mut kept: Vec<Self> = Vec::new();
        for choice in choices {
            let parts = if let Self::Union(parts) = &choice {
                parts.as_slice()
            } else {
                std::slice::from_ref(&choice)
            };
            for part in parts {
                match part {
                    Self::Any => return Self::Any,
                    Self::Never => {}
                    _ if kept.iter().take(SEARCHED).any(|known| known.covers(part)) => {}
                    _ if kept.len() > SEARCHED => kept.push(part.clone()),
                    _ => {
                        kept.retain(|known| !part.covers(known));
                        kept.push(part.clone());
                    }
                }
            }
        }
        if kept.len() <= 1 {
            return kept.pop().unwrap_or(Self::Never);
        }
        let deepest = kept.iter().map(Self::depth).max();
        Self::nest(kept, deepest, Self::Union)
    }

    /// A quick test that every value of `other` is one of this type. It may miss.
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Literal(a), Self::Literal(b)) => a == b,
            (Self::Literal(_), _) => false,
            (_, Self::Literal(value)) => self.covers(&Self::of_scalar(value)),
            (Self::Null, Self::Null)
            | (Self::Bool, Self::Bool)
            | (Self::Str, Self::Str)
            | (Self::Any, Self::Any) => true,
            (Self::Int | Self::Num, Self::Int) | (Self::Num, Self::Num) => true,
            (Self::List(a), Self::List(b)) => a.is_same(b) || a.covers(b),
            (Self::Tuple(a), Self::Tuple(b)) | (Self::Union(a), Self::Union(b)) => a.is_same(b),
            (Self::Object(a), Self::Object(b)) => a.is_same(b),
            (Self::Recursive(a), Self::Recursive(b)) => a.ptr_eq(b),
            _ => false,
        }
    }

    fn of_scalar(scalar: &Scalar) -> Self {
        match scalar {
            Scalar::Bool(_) => Self::Bool,
            Scalar::Text(_) => Self::Str,
            Scalar::Number(_) if scalar.is_integer() => Self::Int,
            Scalar::Number(_) => Self::Num,
        }
    }

    /// The choices that this type offers, none of them a union or a name.
    pub(crate) fn alternatives(&self) -> SmallVec<[Self; 2]> {
        if !matches!(self, Self::Union(_) | Self::Recursive(_)) {
            return smallvec![self.clone()];
        }
        let mut found = SmallVec::new();
        let mut opened: Vec<Arc<Definition>> = Vec::new();
        let mut unread = vec![self.clone()];
        while let Some(next) = unread.pop() {
            match next {
                Self::Union(parts) => unread.extend(parts.iter().rev().cloned()),
                Self::Recursive(name) => match name.upgrade() {
                    Some(definition)
                        if opened.iter().any(|known| Arc::ptr_eq(known, &definition)) => {}
                    Some(definition) => {
                        unread.push(definition.body.get().cloned().unwrap_or_default());
                        opened.push(definition);
                    }
                    None => found.push(Self::Any),
                },
                plain => found.push(plain),
            }
        }
        found
    }
}
