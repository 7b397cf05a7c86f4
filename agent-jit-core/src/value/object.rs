//! What the heap's slots hold.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::sync::Arc;

use num_bigint::BigInt;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::dict::Dict;
use super::json::Shared;
use super::list::List;
use super::table::Table;
use super::{
    Builtin, Class, Exception, Fallible, Fault, Heap, Id, Iter, Text, Value, class, raise,
};
use crate::operator::{Binary, Unary};

#[derive(Debug, Clone, Default)]
pub(crate) enum Object {
    #[default]
    Free,
    Text(Text),
    /// The start of another text, which `+` has since added to in place.
    Prefix {
        of: Id,
        length: usize,
    },
    Bytes(Arc<[u8]>),
    Big(BigInt),
    /// A list, a tuple or a deque.
    List(List),
    /// A tool's list whose items nobody has asked for yet.
    JsonList(Shared<Vec<Json>>),
    Dict(Dict),
    Set(Table),
    Range(Range),
    Iterator(Iter),
    Closure(Closure),
    Method {
        receiver: Value,
        method: &'static Builtin,
    },
    Exception(Box<Exception>),
    Native(Arc<dyn Native>),
    Cell(Value),
}

/// Its step is never 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) start: i64,
    pub(crate) stop: i64,
    pub(crate) step: i64,
}

#[derive(Debug, Clone)]
pub(crate) struct Closure {
    /// The machine's number for its code.
    pub(crate) code: u32,
    pub(crate) name: SmolStr,
    /// The cells that it captured, and then its parameters' defaults.
    pub(crate) values: Box<[Value]>,
}

/// Gives the next item of the object that it is passed.
pub(crate) type Stepper = fn(&mut Heap, Value) -> Fallible<Option<Value>>;

/// An object of the standard library. Its methods are builtins that its module lists.
///
/// An operation with two operands gives nothing if this class does not take the other one.
pub(crate) trait Native: Any + Debug + Send + Sync {
    fn class(&self) -> &'static Class;

    fn repr(&self, heap: &mut Heap) -> Fallible<String>;

    fn str(&self, heap: &mut Heap) -> Fallible<String> {
        self.repr(heap)
    }

    /// `format(self, spec)`, where `spec` is not empty.
    fn format(&self, _heap: &mut Heap, _spec: &str) -> Fallible<String> {
        raise!(TYPE_ERROR, "unsupported format string passed to {}.__format__", self.class().name)
    }

    /// The string that stands for it in JSON, if one does.
    fn json_text(&self) -> Option<String> {
        None
    }

    fn is_truthy(&self) -> bool {
        true
    }

    /// `self is other`, for a class whose one object may be in the heap several times.
    fn is(&self, _heap: &Heap, _other: Value) -> Option<bool> {
        None
    }

    /// With nothing, only the same object is equal.
    fn equals(&self, _heap: &mut Heap, _other: Value) -> Fallible<Option<bool>> {
        Ok(None)
    }

    /// Equal values must hash alike. With nothing, it hashes by identity.
    fn hash(&self, _heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(None)
    }

    fn compare(&self, _heap: &mut Heap, _other: Value) -> Fallible<Option<Ordering>> {
        Ok(None)
    }

    /// It is one of `left` and `right`.
    fn binary(
        &self,
        _heap: &mut Heap,
        _operator: Binary,
        _left: Value,
        _right: Value,
    ) -> Fallible<Option<Value>> {
        Ok(None)
    }

    fn unary(&self, _heap: &mut Heap, _operator: Unary) -> Fallible<Option<Value>> {
        Ok(None)
    }

    /// `item in self`. With nothing, its items are searched.
    fn contains(&self, _heap: &mut Heap, _item: Value) -> Fallible<Option<bool>> {
        Ok(None)
    }

    /// `int(self)`
    fn to_int(&self, _heap: &mut Heap) -> Fallible<Option<Value>> {
        Ok(None)
    }

    /// `float(self)`
    fn to_float(&self, _heap: &mut Heap) -> Fallible<Option<f64>> {
        Ok(None)
    }

    /// `round(self, digits)`
    fn round(&self, _heap: &mut Heap, _digits: Option<i64>) -> Fallible<Option<Value>> {
        Ok(None)
    }

    /// `abs(self)`
    fn abs(&self, _heap: &mut Heap) -> Fallible<Option<Value>> {
        Ok(None)
    }

    /// An attribute that is not a method, such as `year`.
    fn attribute(&self, _heap: &mut Heap, _name: &str) -> Fallible<Option<Value>> {
        Ok(None)
    }

    /// `self[index]`
    fn item(&self, _heap: &mut Heap, _index: Value) -> Fallible<Value> {
        raise!(TYPE_ERROR, "'{}' object is not subscriptable", self.class().name)
    }

    /// `self[index] = value`, which is also what `self.name = value` becomes.
    fn set_item(&self, _heap: &mut Heap, _index: Value, _value: Value) -> Fallible<()> {
        raise!(TYPE_ERROR, "'{}' object cannot be changed", self.class().name)
    }

    /// A list or an iterator for a loop over it to use.
    fn iterate(&self, _heap: &mut Heap) -> Fallible<Value> {
        raise!(TYPE_ERROR, "'{}' object is not iterable", self.class().name)
    }

    /// If it is its own iterator, as a file is, the function that gives its next item.
    fn stepper(&self) -> Option<Stepper> {
        None
    }

    /// Visits each value that it holds, which the collector would otherwise free.
    fn trace(&self, _visit: &mut dyn FnMut(Value)) {}

    /// The memory that it owns.
    fn bytes(&self) -> usize {
        size_of_val(self)
    }
}

impl Range {
    pub(crate) fn len(self) -> u64 {
        let is_empty =
            if self.step > 0 { self.start >= self.stop } else { self.start <= self.stop };
        if is_empty {
            return 0;
        }
        (self.start.abs_diff(self.stop) - 1) / self.step.unsigned_abs().max(1) + 1
    }
}

impl Object {
    /// The class of an exception or of a native object.
    pub(super) fn class(&self) -> &'static Class {
        match self {
            Self::Exception(exception) => exception.class,
            Self::Native(native) => native.class(),
            _ => &class::OBJECT,
        }
    }

    /// Visits each value that it holds.
    #[inline]
    pub(crate) fn trace(&self, visit: &mut impl FnMut(Value)) {
        match self {
            Self::Free
            | Self::Text(_)
            | Self::Bytes(_)
            | Self::Big(_)
            | Self::JsonList(_)
            | Self::Range(_) => {}
            Self::Prefix { of, .. } => visit(Value::Str(*of)),
            Self::List(list) => list.trace(visit),
            Self::Dict(dict) => dict.trace(visit),
            Self::Set(table) => table.trace(visit),
            Self::Iterator(iterator) => iterator.trace(visit),
            Self::Closure(closure) => closure.values.iter().copied().for_each(visit),
            Self::Method { receiver: value, .. } | Self::Cell(value) => visit(*value),
            Self::Exception(exception) => {
                exception
                    .arguments
                    .iter()
                    .flatten()
                    .chain(&exception.searched)
                    .copied()
                    .for_each(visit);
            }
            Self::Native(native) => native.trace(visit),
        }
    }

    /// The memory that it owns outside its slot. A tool's JSON does not count.
    #[inline]
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.bytes_owned(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Big(integer) => (integer.bits() / 8) as usize,
            Self::List(list) => list.bytes(),
            Self::Dict(dict) => dict.bytes(),
            Self::Set(table) => table.bytes(),
            Self::Iterator(iterator) => iterator.bytes(),
            Self::Closure(closure) => size_of_val(&*closure.values),
            Self::Exception(exception) => size_of::<Exception>() + exception.message.len(),
            Self::Native(native) => native.bytes(),
            _ => 0,
        }
    }
}

impl Heap {
    pub(crate) fn new_native(&mut self, native: impl Native) -> Fallible<Value> {
        self.allocate(Object::Native(Arc::new(native))).map(Value::Native)
    }

    /// A handle that leaves the heap free to change.
    pub(crate) fn any_native(&self, id: Id) -> Fallible<Arc<dyn Native>> {
        match self.object(id)? {
            Object::Native(native) => Ok(native.clone()),
            _ => Err(Fault::internal("a native object is something else")),
        }
    }

    /// The object, if the value is a `T`.
    pub(crate) fn native<T: Native>(&self, value: Value) -> Fallible<Option<&T>> {
        match value {
            Value::Native(id) => match self.object(id)? {
                Object::Native(native) => Ok((&**native as &dyn Any).downcast_ref()),
                _ => Ok(None),
            },
            Value::Unknown(_) => Err(Fault::Unknown),
            _ => Ok(None),
        }
    }

    /// The object for a builtin to change. [`Heap::reserve`] pays for what it adds.
    pub(crate) fn native_mut<T: Native + Clone>(&mut self, value: Value) -> Fallible<&mut T> {
        let wrong = || Fault::internal("a method got another class's object");
        let Object::Native(native) = self.object_mut(value.id().ok_or_else(wrong)?)? else {
            return Err(wrong());
        };
        if Arc::get_mut(native).is_none() {
            let shared: &T = (&**native as &dyn Any).downcast_ref().ok_or_else(wrong)?;
            *native = Arc::new(shared.clone());
        }
        let owned: &mut dyn Any = Arc::get_mut(native).ok_or_else(wrong)?;
        owned.downcast_mut().ok_or_else(wrong)
    }

    pub(crate) fn new_range(&mut self, range: Range) -> Fallible<Value> {
        self.allocate(Object::Range(range)).map(Value::Range)
    }

    pub(crate) fn range(&self, id: Id) -> Fallible<Range> {
        match self.object(id)? {
            Object::Range(range) => Ok(*range),
            _ => Err(Fault::internal("a range is something else")),
        }
    }

    pub(crate) fn new_exception(&mut self, exception: Exception) -> Fallible<Value> {
        self.allocate(Object::Exception(Box::new(exception))).map(Value::Exception)
    }

    pub(crate) fn exception(&self, id: Id) -> Fallible<&Exception> {
        match self.object(id)? {
            Object::Exception(exception) => Ok(exception),
            _ => Err(Fault::internal("an exception is something else")),
        }
    }

    /// `receiver.method` as a value.
    pub(crate) fn new_method(
        &mut self,
        receiver: Value,
        method: &'static Builtin,
    ) -> Fallible<Value> {
        self.allocate(Object::Method { receiver, method }).map(Value::Function)
    }

    pub(crate) fn new_cell(&mut self, value: Value) -> Fallible<Id> {
        self.allocate(Object::Cell(value))
    }

    /// What a cell holds, which may be unknown or unbound.
    #[inline]
    pub(crate) fn cell(&self, id: Id) -> Value {
        match self.contents(id) {
            Object::Cell(value) => *value,
            _ => Value::Unbound,
        }
    }

    #[inline]
    pub(crate) fn set_cell(&mut self, id: Id, value: Value) {
        self.save(id);
        if let Some(Object::Cell(held)) = self.contents_mut(id) {
            *held = value;
        }
    }
}
