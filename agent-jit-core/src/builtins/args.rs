//! A builtin's arguments, and their types, by position. One that was left out reads as null.

use crate::error::Fallible;
use crate::meter::Meter;
use crate::types::Type;
use crate::value::{List, Object, Text, Value};

#[derive(Clone, Copy)]
pub(crate) struct Args<'a>(pub(crate) &'a [Value]);

impl<'a> Args<'a> {
    #[inline]
    pub(crate) fn get(self, index: usize) -> &'a Value {
        static NULL: Value = Value::Null;
        self.0.get(index).unwrap_or(&NULL)
    }

    /// The arguments from `index` on.
    pub(crate) fn from(self, index: usize) -> &'a [Value] {
        self.0.get(index..).unwrap_or_default()
    }

    /// What `read` gives, unless the argument is null.
    pub(crate) fn optional<T>(
        self,
        index: usize,
        read: impl FnOnce(Self, usize) -> Fallible<T>,
    ) -> Fallible<Option<T>> {
        if self.get(index).is_null() { Ok(None) } else { read(self, index).map(Some) }
    }

    fn expect<T>(
        self,
        index: usize,
        what: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Fallible<T> {
        read(self.get(index)).ok_or_else(|| self.get(index).mismatch(what))
    }

    pub(crate) fn list(self, index: usize) -> Fallible<&'a List> {
        self.expect(index, "a list", Value::as_list)
    }

    pub(crate) fn text(self, index: usize) -> Fallible<&'a Text> {
        self.expect(index, "a string", Value::as_text)
    }

    /// A string that is about to be read from end to end.
    pub(crate) fn scanned_text(self, meter: &mut Meter, index: usize) -> Fallible<&'a str> {
        let text = self.text(index)?;
        meter.scan(text.len()).map(|()| &**text)
    }

    pub(crate) fn object(self, index: usize) -> Fallible<&'a Object> {
        self.expect(index, "an object", Value::as_object)
    }

    pub(crate) fn integer(self, index: usize) -> Fallible<i64> {
        self.expect(index, "an integer", Value::as_integer)
    }

    pub(crate) fn count(self, index: usize) -> Fallible<usize> {
        let count = self.expect(index, "an integer that is not negative", |value| {
            value.as_integer().filter(|count| *count >= 0)
        })?;
        Ok(usize::try_from(count).unwrap_or(usize::MAX))
    }

    /// A cap on how often something is done. As in Python, none or a negative one means no cap.
    pub(crate) fn cap(self, index: usize) -> Fallible<usize> {
        Ok(self
            .optional(index, Self::integer)?
            .and_then(|cap| usize::try_from(cap).ok())
            .unwrap_or(usize::MAX))
    }

    /// The items of the first argument, and the key of each: the second argument, or else the item itself.
    pub(crate) fn keyed(self, meter: &mut Meter) -> Fallible<(List, List)> {
        let items = self.get(0).items(meter)?;
        meter.step(items.len())?;
        Ok((items.clone(), self.optional(1, Self::list)?.cloned().unwrap_or(items)))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Types<'a>(pub(crate) &'a [Type]);

impl<'a> Types<'a> {
    pub(crate) fn get(self, index: usize) -> &'a Type {
        static NULL: Type = Type::Null;
        self.0.get(index).unwrap_or(&NULL)
    }

    pub(crate) fn from(self, index: usize) -> &'a [Type] {
        self.0.get(index..).unwrap_or_default()
    }

    /// The argument's value, if the program spells it out.
    pub(crate) fn literal(self, index: usize) -> Option<&'a Value> {
        if let Type::Literal(value) = self.get(index) { Some(value) } else { None }
    }

    /// The type of the keys that [`Args::keyed`] gives.
    pub(crate) fn key(self) -> Type {
        if matches!(self.get(1), Type::Null) { self.get(0).item() } else { self.get(1).item() }
    }
}
