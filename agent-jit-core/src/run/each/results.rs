//! A loop's results, which come in any order and leave in input order.

use std::collections::BTreeMap;

use crate::error::Fallible;
use crate::meter::{Charge, Meter};
use crate::run::Machine;
use crate::run::tasks::{Key, Message, TaskId};
use crate::value::{List, ListBuilder, Value};

pub(super) struct Results {
    /// Those that came before any item had to wait. In a loop that never waits, all of them.
    first: ListBuilder,
    later: BTreeMap<Key, Value>,
    later_charge: Option<Charge>,
    subscribers: Vec<TaskId>,
    /// This many are enough.
    pub(super) wanted: Option<usize>,
    /// One with this truth is enough.
    pub(super) sought: Option<bool>,
}

fn key_among_first(index: usize) -> Key {
    Key::from_buf([0, index as u32])
}

impl Results {
    pub(super) fn new(meter: &Meter) -> Fallible<Self> {
        Ok(Self {
            first: ListBuilder::new(meter)?,
            later: BTreeMap::new(),
            later_charge: None,
            subscribers: Vec::new(),
            wanted: None,
            sought: None,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.first.as_slice().len() + self.later.len()
    }

    /// A stream's items come in any order, so one that is yet to start can precede a result.
    pub(super) fn are_all_before(&self, key: &Key) -> bool {
        self.later.last_key_value().is_none_or(|(last, _)| last < key)
    }

    /// Gives the results so far, and sends the rest to `subscriber` as they come.
    pub(super) fn subscribe(&mut self, subscriber: TaskId) -> BTreeMap<Key, Value> {
        self.subscribers.push(subscriber);
        let first = self
            .first
            .as_slice()
            .iter()
            .enumerate()
            .map(|(index, value)| (key_among_first(index), value.clone()));
        first.chain(self.later.clone()).collect()
    }

    /// Takes an item's value. If the results are now enough, gives the key of the last one needed.
    #[inline]
    pub(super) fn add(
        &mut self,
        machine: &mut Machine<'_>,
        key: &Key,
        value: Value,
        flattens: bool,
        is_in_order: bool,
    ) -> Fallible<Option<Key>> {
        let Some(list) = value.as_list().filter(|_| flattens) else {
            return self.add_one(machine, key, None, value, is_in_order);
        };
        machine.meter.step(list.len())?;
        let is_watched =
            !self.subscribers.is_empty() || self.wanted.is_some() || self.sought.is_some();
        if is_in_order && self.later.is_empty() && !is_watched {
            return self.first.extend(list).map(|()| None);
        }
        let mut last_needed = None;
        for (part, value) in list.iter().enumerate() {
            last_needed = self.add_one(machine, key, Some(part as u32), value, is_in_order)?;
            // While the last one needed is a later item's, more of this item's can take its place.
            if last_needed.as_ref().is_some_and(|last| last.starts_with(key) || last < key) {
                break;
            }
        }
        Ok(last_needed)
    }

    #[inline]
    fn add_one(
        &mut self,
        machine: &mut Machine<'_>,
        item: &Key,
        part: Option<u32>,
        value: Value,
        is_in_order: bool,
    ) -> Fallible<Option<Key>> {
        let is_sought = self.sought.is_some_and(|truth| truth == value.is_truthy());
        if is_in_order && self.later.is_empty() {
            self.announce(machine, || key_among_first(self.len()), &value);
            self.first.push(value)?;
            return Ok((is_sought || self.wanted == Some(self.len())).then(|| item.clone()));
        }
        let key: Key = item.iter().copied().chain(part).collect();
        match &mut self.later_charge {
            Some(charge) => charge.grow(size_of::<(Key, Value)>())?,
            None => self.later_charge = Some(machine.meter.charge(0)?),
        }
        self.announce(machine, || key.clone(), &value);
        self.later.insert(key.clone(), value);
        let Some(wanted) = self.wanted.filter(|wanted| self.len() >= *wanted) else {
            return Ok(is_sought.then_some(key));
        };
        if self.len() > wanted {
            self.later.pop_last();
        }
        Ok(self.later.keys().next_back().cloned())
    }

    #[inline]
    fn announce(&self, machine: &mut Machine<'_>, key: impl Fn() -> Key, value: &Value) {
        self.subscribers.iter().for_each(|subscriber| {
            machine.send(*subscriber, key(), Message::Arrived(value.clone()))
        });
    }

    pub(super) fn finish(mut self, meter: &mut Meter) -> Fallible<List> {
        self.later_charge = None;
        self.first.reserve(self.later.len())?;
        self.later.into_values().try_for_each(|value| self.first.push(value))?;
        self.first.finish(meter)
    }
}
