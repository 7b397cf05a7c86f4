//! Lists.

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value as Json;

use super::json::{Shared, child};
use super::rows::touch_field;
use super::{Value, depth_around};
use crate::error::Fallible;
use crate::meter::{Charge, Meter};

#[derive(Debug, Clone)]
pub(crate) enum List {
    Built(Arc<Items>),
    Json(Shared<Vec<Json>>),
}

#[derive(Debug)]
pub(crate) struct Items {
    values: Vec<Value>,
    depth: u8,
    charge: Charge,
}

impl List {
    pub(crate) fn collect(
        meter: &mut Meter,
        items: impl IntoIterator<Item = Value>,
    ) -> Fallible<Self> {
        Self::try_collect(meter, items, |_, item| Ok(item))
    }

    /// The list of what `make` gives for each input.
    pub(crate) fn try_collect<Input>(
        meter: &mut Meter,
        inputs: impl IntoIterator<Item = Input>,
        mut make: impl FnMut(&mut Meter, Input) -> Fallible<Value>,
    ) -> Fallible<Self> {
        let inputs = inputs.into_iter();
        let mut list = ListBuilder::new(meter)?;
        list.reserve(inputs.size_hint().0)?;
        for input in inputs {
            list.push(make(meter, input)?)?;
        }
        list.finish(meter)
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Built(items) => items.values.len(),
            Self::Json(json) => json.get().len(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<Value> {
        match self {
            Self::Built(items) => items.values.get(index).cloned(),
            Self::Json(json) => child(json, |items| items.get(index)),
        }
    }

    /// The item at an index that is known to be in range.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> Value {
        self.get(index).unwrap_or_default()
    }

    pub(crate) fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + '_ {
        (0..self.len()).map(|index| self.at(index))
    }

    /// Brings a field of these items into the cache.
    pub(crate) fn touch(&self, range: Range<usize>, name: &str) {
        match self {
            Self::Built(items) => {
                let items = items.values.get(range).unwrap_or_default();
                touch_field(items.iter().filter_map(|item| item.as_object()?.json_row()), name)
            }
            Self::Json(json) => touch_field(
                json.get().get(range).unwrap_or_default().iter().filter_map(Json::as_object),
                name,
            ),
        }
    }

    /// Adds the items of `more` here, if nothing else holds this list. Tells whether it did.
    pub(super) fn extend_in_place(&mut self, meter: &mut Meter, more: &Self) -> Fallible<bool> {
        let Self::Built(items) = self else { return Ok(false) };
        let Some(Items { values, depth, charge }) = Arc::get_mut(items) else { return Ok(false) };
        meter.step(more.len())?;
        append(values, charge, more)?;
        *depth = more.depth().max(*depth);
        Ok(true)
    }

    /// The items of a list that nothing else holds.
    pub(super) fn take_values(&mut self) -> Option<Vec<Value>> {
        let Self::Built(items) = self else { return None };
        Some(std::mem::take(&mut Arc::get_mut(items)?.values))
    }

    /// Whether these are one list, not merely equal ones.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Built(a), Self::Built(b)) => Arc::ptr_eq(a, b),
            (Self::Json(a), Self::Json(b)) => std::ptr::eq(*a.get(), *b.get()),
            _ => false,
        }
    }

    /// Whether another value holds this list too.
    pub(crate) fn is_shared(&self) -> bool {
        match self {
            Self::Built(items) => Arc::strong_count(items) > 1,
            Self::Json(json) => Arc::strong_count(json.backing_cart()) > 1,
        }
    }

    pub(super) fn depth(&self) -> u8 {
        if let Self::Built(items) = self { items.depth } else { 0 }
    }
}

impl Value {
    pub(crate) fn list(meter: &mut Meter, items: impl IntoIterator<Item = Self>) -> Fallible<Self> {
        List::collect(meter, items).map(Self::List)
    }
}

fn reserve(values: &mut Vec<Value>, charge: &mut Charge, more: usize) -> Fallible<()> {
    let needed = values.len().saturating_add(more);
    if needed > values.capacity() {
        let capacity = charge.grow_buffer(values.capacity(), needed, size_of::<Value>())?;
        values.reserve_exact(capacity - values.len());
    }
    Ok(())
}

fn append(values: &mut Vec<Value>, charge: &mut Charge, more: &List) -> Fallible<()> {
    reserve(values, charge, more.len())?;
    match more {
        List::Built(items) => values.extend_from_slice(&items.values),
        List::Json(_) => values.extend(more.iter()),
    }
    Ok(())
}

/// Builds a list, paying for each growth before it happens.
pub(crate) struct ListBuilder {
    values: Vec<Value>,
    /// Noted as each item comes, while it is still in the cache.
    deepest: u8,
    charge: Charge,
}

impl ListBuilder {
    pub(crate) fn new(meter: &Meter) -> Fallible<Self> {
        Ok(Self { values: Vec::new(), deepest: 0, charge: meter.charge(size_of::<Items>() + 32)? })
    }

    pub(crate) fn reserve(&mut self, more: usize) -> Fallible<()> {
        reserve(&mut self.values, &mut self.charge, more)
    }

    #[inline]
    pub(crate) fn push(&mut self, item: Value) -> Fallible<()> {
        if self.values.len() == self.values.capacity() {
            self.reserve(1)?;
        }
        self.deepest = self.deepest.max(item.depth());
        self.values.push(item);
        Ok(())
    }

    pub(crate) fn extend(&mut self, items: &List) -> Fallible<()> {
        self.deepest = self.deepest.max(items.depth().saturating_sub(1));
        append(&mut self.values, &mut self.charge, items)
    }

    pub(crate) fn as_slice(&self) -> &[Value] {
        &self.values
    }

    pub(crate) fn finish(self, meter: &mut Meter) -> Fallible<List> {
        meter.step(4 + self.values.len())?;
        let depth = depth_around(self.deepest)?;
        Ok(List::Built(Arc::new(Items { values: self.values, depth, charge: self.charge })))
    }
}
