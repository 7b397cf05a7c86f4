//! Truth, `==` and hashing.

use std::hash::{BuildHasher, Hash};

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::{DictKind, Fallible, Fault, Heap, Id, Knowledge, Object, Part, Value, raise};
use crate::limits::MAX_VALUE_DEPTH;

impl Heap {
    /// `bool(value)`
    #[inline]
    pub(crate) fn is_truthy(&self, value: Value) -> Fallible<bool> {
        Ok(match value {
            Value::None => false,
            Value::Bool(flag) => flag,
            Value::Int(integer) => integer != 0,
            Value::Float(float) => float != 0.0,
            Value::Str(id) => !self.str_at(id).is_empty(),
            Value::Bytes(_) => !self.bytes(value)?.is_empty(),
            Value::List(id) | Value::Tuple(id) | Value::Deque(id) => self.has_items(id)?,
            Value::Dict(id) | Value::Set(id) | Value::FrozenSet(id) | Value::View(_, id) => {
                self.dict_len(id)? > 0
            }
            Value::Range(id) => self.range(id)?.len() > 0,
            Value::Native(id) => self.any_native(id)?.is_truthy(),
            Value::Unknown(_) | Value::Gap => return Err(Fault::Unknown),
            _ => true,
        })
    }

    fn has_items(&self, id: Id) -> Fallible<bool> {
        if self.knowledge(id) == Knowledge::Gaps
            && let Object::List(list) = self.contents(id)
            && list.items().iter().any(|item| !matches!(item, Value::Gap))
        {
            return Ok(true);
        }
        Ok(self.list_len(id)? > 0)
    }

    /// `a == b`
    #[inline]
    pub(crate) fn equals(&mut self, a: Value, b: Value) -> Fallible<bool> {
        self.equals_within(a, b, MAX_VALUE_DEPTH)
    }

    /// Whether a container that holds `a` holds `b`: they are one object, or equal.
    #[inline]
    pub(crate) fn is_same_item(&mut self, a: Value, b: Value) -> Fallible<bool> {
        self.is_same_item_within(a, b, MAX_VALUE_DEPTH)
    }

    #[inline]
    fn is_same_item_within(&mut self, a: Value, b: Value, room: usize) -> Fallible<bool> {
        match (a, b) {
            // CPython's answer depends on which object each came from, and our floats have none.
            (Value::Float(a), Value::Float(b)) if a.is_nan() && b.is_nan() => {
                Err(Fault::unsupported("nan cannot be looked for in a container; use math.isnan"))
            }
            (Value::View(..), _) => self.equals_within(a, b, room),
            _ if a.id().is_some() && a.id() == b.id() && !matches!(b, Value::View(..)) => Ok(true),
            _ => self.equals_within(a, b, room),
        }
    }

    fn equals_within(&mut self, a: Value, b: Value, room: usize) -> Fallible<bool> {
        match (a, b) {
            (Value::Int(a), Value::Int(b)) => Ok(a == b),
            (Value::Str(a), Value::Str(b)) => {
                let text = self.str_at(a);
                let other = self.str_at(b);
                self.scan(text.len().min(other.len()) / 4)?;
                Ok(text == other)
            }
            (Value::Unknown(_) | Value::Gap, _) | (_, Value::Unknown(_) | Value::Gap) => {
                Err(Fault::Unknown)
            }
            (Value::None, Value::None) => Ok(true),
            (Value::Bool(a), Value::Bool(b)) => Ok(a == b),
            (Value::Float(a), Value::Float(b)) => Ok(a == b),
            (Value::Native(id), other) | (other, Value::Native(id)) => {
                let answer = self.any_native(id)?.equals(self, other)?;
                Ok(answer.unwrap_or(other.id() == Some(id)))
            }
            (Value::Float(float), other) | (other, Value::Float(float)) => {
                Ok(whole(float).is_some_and(|whole| self.as_integer(other) == Some(whole)))
            }
            (Value::Int(integer), Value::Bool(flag)) | (Value::Bool(flag), Value::Int(integer)) => {
                Ok(integer == i64::from(flag))
            }
            (Value::Big(_), Value::Big(_)) => Ok(self.as_integer(a) == self.as_integer(b)),
            (Value::Bytes(_), Value::Bytes(_)) => {
                let bytes = self.bytes(a)?;
                self.scan(bytes.len() / 4)?;
                Ok(bytes == self.bytes(b)?)
            }
            (Value::List(a), Value::List(b))
            | (Value::Tuple(a), Value::Tuple(b))
            | (Value::Deque(a), Value::Deque(b)) => self.lists_equal(a, b, deeper(room)?),
            (Value::Dict(a), Value::Dict(b)) => self.dicts_equal(a, b, deeper(room)?),
            (Value::Range(a), Value::Range(b)) => {
                Ok(self.range_identity(a)? == self.range_identity(b)?)
            }
            (Value::Builtin(a), Value::Builtin(b)) => Ok(a == b),
            (Value::Class(a), Value::Class(b)) => Ok(a == b),
            _ if is_set_like(a) && is_set_like(b) => self.sets_equal(a, b),
            (Value::View(..), _) | (_, Value::View(..)) => Ok(false),
            _ => Ok(a.id().is_some() && a.id() == b.id()),
        }
    }

    fn lists_equal(&mut self, a: Id, b: Id, room: usize) -> Fallible<bool> {
        let length = self.list_len(a)?;
        if length != self.list_len(b)? {
            return Ok(false);
        }
        for index in 0..length {
            self.step(1)?;
            let left = self.list(a)?.get(index).copied().unwrap_or_default();
            let right = self.list(b)?.get(index).copied().unwrap_or_default();
            if !self.is_same_item_within(left, right, room)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn dicts_equal(&mut self, a: Id, b: Id, room: usize) -> Fallible<bool> {
        let kinds = (self.dict_kind(a), self.dict_kind(b));
        // Between two Counters, a missing key counts as 0.
        if kinds == (DictKind::Counter, DictKind::Counter) {
            let zero = Some(Value::Int(0));
            return Ok(self.is_within(a, b, zero, room)? && self.is_within(b, a, zero, room)?);
        }
        if self.dict_len(a)? != self.dict_len(b)? {
            return Ok(false);
        }
        if kinds == (DictKind::Ordered, DictKind::Ordered) {
            for ((left, _), (right, _)) in
                self.dict_entries(a)?.into_iter().zip(self.dict_entries(b)?)
            {
                if !self.is_same_item_within(left, right, room)? {
                    return Ok(false);
                }
            }
        }
        self.is_within(a, b, None, room)
    }

    /// Whether each entry of `a` is in `b`, where an absent key has the value `absent`.
    fn is_within(&mut self, a: Id, b: Id, absent: Option<Value>, room: usize) -> Fallible<bool> {
        for (key, value) in self.dict_entries(a)? {
            let Some(other) = self.dict_get(b, key)?.or(absent) else { return Ok(false) };
            if !self.is_same_item_within(value, other, room)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn sets_equal(&mut self, a: Value, b: Value) -> Fallible<bool> {
        if let (Value::View(Part::Items, a), Value::View(Part::Items, b)) = (a, b) {
            let room = MAX_VALUE_DEPTH / 2;
            return Ok(self.dict_len(a)? == self.dict_len(b)? && self.is_within(a, b, None, room)?);
        }
        let (listed, searched) =
            if matches!(b, Value::View(Part::Items, _)) { (b, a) } else { (a, b) };
        let Some(searched) = searched.id() else { return Ok(false) };
        let items = self.items(listed)?;
        if items.len() != self.dict_len(searched)? {
            return Ok(false);
        }
        for item in items {
            if !self.dict_contains(searched, item)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What two ranges with the same items have in common.
    fn range_identity(&self, id: Id) -> Fallible<(u64, i64, i64)> {
        let range = self.range(id)?;
        Ok(match range.len() {
            0 => (0, 0, 0),
            1 => (1, range.start, 0),
            length => (length, range.start, range.step),
        })
    }

    /// The hash of a dict's key. It differs from run to run, and no program sees it.
    #[inline]
    pub(crate) fn hash(&mut self, value: Value) -> Fallible<u64> {
        match value {
            Value::Int(integer) => Ok(self.hash_of(integer)),
            Value::Str(id) => {
                let text = self.str_at(id);
                self.scan(text.len())?;
                Ok(self.hash_of(text))
            }
            other => self.hash_within(other, MAX_VALUE_DEPTH),
        }
    }

    /// For a native object's hash.
    #[inline]
    pub(crate) fn hash_of(&self, parts: impl Hash) -> u64 {
        self.hasher.hash_one(parts)
    }

    fn hash_within(&mut self, value: Value, room: usize) -> Fallible<u64> {
        self.step(1)?;
        match value {
            Value::Int(_) | Value::Str(_) => self.hash(value),
            Value::None => Ok(self.hash_of(())),
            Value::Bool(flag) => Ok(self.hash_of(i64::from(flag))),
            Value::Big(_) => Ok(self.hash_of(self.as_integer(value))),
            // A whole float equals an integer, so it must hash like one.
            Value::Float(float) => Ok(match whole(float) {
                Some(whole) => match whole.to_i64() {
                    Some(integer) => self.hash_of(integer),
                    None => self.hash_of(Some(whole)),
                },
                None => self.hash_of(float.to_bits()),
            }),
            Value::Bytes(_) => {
                let bytes = self.bytes(value)?;
                self.scan(bytes.len())?;
                Ok(self.hash_of(bytes))
            }
            Value::Tuple(id) => {
                let room = deeper(room)?;
                let mut hash = 0;
                for index in 0..self.list_len(id)? {
                    let item = self.list(id)?.get(index).copied().unwrap_or_default();
                    let item = self.hash_within(item, room)?;
                    hash = self.hash_of((hash, item));
                }
                Ok(hash)
            }
            // Summed, because order does not affect equality.
            Value::FrozenSet(id) => {
                let room = deeper(room)?;
                let mut sum = 0u64;
                for (item, _) in self.dict_entries(id)? {
                    sum = sum.wrapping_add(self.hash_within(item, room)?);
                }
                Ok(self.hash_of(sum))
            }
            Value::Range(id) => Ok(self.hash_of(self.range_identity(id)?)),
            Value::Builtin(builtin) => Ok(self.hash_of(builtin.name)),
            Value::Class(class) => Ok(self.hash_of(class.name)),
            Value::Native(id) => {
                let hash = self.any_native(id)?.hash(self)?;
                Ok(hash.unwrap_or_else(|| self.hash_of(id)))
            }
            Value::Iterator(id) | Value::Function(id) | Value::Exception(id) => {
                Ok(self.hash_of(id))
            }
            Value::Unknown(_) | Value::Gap => Err(Fault::Unknown),
            _ => raise!(TYPE_ERROR, "unhashable type: '{}'", self.class_of(value).name),
        }
    }
}

fn deeper(room: usize) -> Fallible<usize> {
    room.checked_sub(1).ok_or_else(Fault::too_deep)
}

/// The integer that a float equals, if there is one.
fn whole(float: f64) -> Option<BigInt> {
    if float.fract() == 0.0 { BigInt::from_f64(float) } else { None }
}

fn is_set_like(value: Value) -> bool {
    matches!(value, Value::Set(_) | Value::FrozenSet(_) | Value::View(Part::Keys | Part::Items, _))
}
