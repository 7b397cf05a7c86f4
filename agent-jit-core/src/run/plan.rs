//! The calls that a look-ahead has found and the run has not come to yet.
//!
//! The run finds a started call by its tool, its arguments and its occurrence, as the journal does.
//! Calls that wait for a place are queued in program order. They are cheap to find again, so the queue
//! is simply dropped whenever it may be out of date.

use std::collections::VecDeque;

use foldhash::HashMap;
use slotmap::{SlotMap, new_key_type};

use super::calls::{Answer, Prepared};
use super::flights::{FlightId, Flights, Sharing};
use crate::machine::Request;

new_key_type! {
    /// For the answer of a call that has started.
    pub(super) struct Ticket;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    tool: usize,
    arguments: String,
}

impl Key {
    pub(super) fn of(request: &Request<'_>) -> Self {
        let arguments = serde_json::to_string(&request.arguments).unwrap_or_default();
        Self { tool: request.site.tool, arguments }
    }
}

#[derive(Default)]
pub(super) struct Plan<'p> {
    tickets: Option<SlotMap<Ticket, Entry>>,
    /// A key with no tickets is there to count the look-ahead's calls that are still queued.
    started: HashMap<Key, Occurrences>,
    /// One for each tool, so that a tool at its cap does not hold back the others.
    lanes: Vec<VecDeque<Queued<'p>>>,
    queued: usize,
    /// The tickets that are not needed if the innermost scope that the run is in is cut short.
    first_scope: Vec<(Key, Ticket)>,
}

struct Entry {
    answer: Option<Answer>,
    /// While it is a read in flight.
    read: Option<FlightId>,
    sharing: Sharing,
    is_in_try: bool,
}

#[derive(Default)]
struct Occurrences {
    tickets: VecDeque<Ticket>,
    /// The last look-ahead that came to such a call, and how many times it did.
    look: u64,
    seen: usize,
}

pub(super) struct Queued<'p> {
    pub(super) key: Key,
    pub(super) call: Prepared<'p>,
    /// Its place among the calls that the look-ahead found.
    pub(super) order: usize,
    /// The steps that it took to find, from the call before.
    pub(super) cost: u64,
    pub(super) is_in_first_scope: bool,
}

impl<'p> Plan<'p> {
    pub(super) fn is_empty(&self) -> bool {
        self.started.is_empty() && self.queued == 0
    }

    pub(super) fn queued(&self) -> usize {
        self.queued
    }

    fn entry(&self, ticket: Ticket) -> Option<&Entry> {
        self.tickets.as_ref()?.get(ticket)
    }

    fn entry_mut(&mut self, ticket: Ticket) -> Option<&mut Entry> {
        self.tickets.as_mut()?.get_mut(ticket)
    }

    pub(super) fn issue(&mut self, sharing: Sharing, is_in_try: bool) -> Ticket {
        self.tickets.get_or_insert_default().insert(Entry {
            answer: None,
            read: None,
            sharing,
            is_in_try,
        })
    }

    pub(super) fn set_flight(&mut self, ticket: Ticket, flight: FlightId, is_read: bool) {
        if let Some(entry) = self.entry_mut(ticket) {
            entry.read = is_read.then_some(flight);
        }
    }

    pub(super) fn set_answer(&mut self, ticket: Ticket, answer: Answer) {
        if let Some(entry) = self.entry_mut(ticket) {
            entry.answer = Some(answer);
            entry.read = None;
        }
    }

    /// Nothing if the ticket was dropped.
    pub(super) fn sharing(&self, ticket: Ticket) -> Option<Sharing> {
        self.entry(ticket).map(|entry| entry.sharing)
    }

    /// Of a call that was started ahead of the run.
    pub(super) fn is_effect(&self, ticket: Ticket) -> bool {
        matches!(self.sharing(ticket), Some(Sharing::OtherItems { .. }))
    }

    pub(super) fn is_read_in_try(&self, ticket: Ticket) -> bool {
        self.entry(ticket).is_some_and(|entry| entry.is_in_try && entry.sharing == Sharing::Reads)
    }

    pub(super) fn answer(&self, ticket: Ticket) -> Option<&Answer> {
        self.entry(ticket)?.answer.as_ref()
    }

    pub(super) fn take_answer(&mut self, ticket: Ticket) -> Option<Answer> {
        self.answer(ticket)?;
        self.tickets.as_mut()?.remove(ticket)?.answer
    }

    /// Takes the first started call with this key, for the run. An effect must not have lost an
    /// argument by accident, which the key does not show.
    pub(super) fn claim(&mut self, key: &Key, has_stray_none: bool) -> Option<Ticket> {
        let first = *self.started.get(key)?.tickets.front()?;
        if has_stray_none && self.is_effect(first) {
            return None;
        }
        let occurrences = self.started.get_mut(key)?;
        occurrences.tickets.pop_front();
        if occurrences.tickets.is_empty() {
            self.started.remove(key);
        }
        Some(first)
    }

    /// Counts a look-ahead's coming to a call with this key, and gives which occurrence that is.
    pub(super) fn count(&mut self, key: &Key, look: u64) -> usize {
        let occurrences = match self.started.get_mut(key) {
            Some(occurrences) => occurrences,
            None => return 0,
        };
        if occurrences.look != look {
            occurrences.look = look;
            occurrences.seen = 0;
        }
        occurrences.seen += 1;
        occurrences.seen - 1
    }

    pub(super) fn ticket(&self, key: &Key, occurrence: usize) -> Option<Ticket> {
        self.started.get(key)?.tickets.get(occurrence).copied()
    }

    pub(super) fn enqueue(&mut self, queued: Queued<'p>, look: u64) {
        if !self.started.contains_key(&queued.key) {
            self.started.insert(
                queued.key.clone(),
                Occurrences { look, seen: 1, ..Occurrences::default() },
            );
        }
        if self.lanes.len() <= queued.key.tool {
            self.lanes.resize_with(queued.key.tool + 1, VecDeque::new);
        }
        if let Some(lane) = self.lanes.get_mut(queued.key.tool) {
            lane.push_back(queued);
            self.queued += 1;
        }
    }

    /// The first queued call whose tool is not at its cap.
    pub(super) fn next_queued(&self, flights: &Flights<'_>) -> Option<&Queued<'p>> {
        if self.queued == 0 {
            return None;
        }
        let heads = self.lanes.iter().filter_map(VecDeque::front);
        heads.filter(|head| !flights.is_at_cap(head.call.tool)).min_by_key(|head| head.order)
    }

    /// Takes that call, if it may start now.
    pub(super) fn take_startable(&mut self, flights: &Flights<'_>) -> Option<Queued<'p>> {
        let next = self.next_queued(flights).filter(|next| flights.has_room_for(&next.call))?;
        let tool = next.key.tool;
        self.queued -= 1;
        self.lanes.get_mut(tool)?.pop_front()
    }

    pub(super) fn note_started(&mut self, key: Key, ticket: Ticket) {
        self.started.entry(key).or_default().tickets.push_back(ticket);
    }

    pub(super) fn note_in_first_scope(&mut self, key: &Key, ticket: Ticket) {
        self.first_scope.push((key.clone(), ticket));
    }

    /// The run has come to a queued call, and makes it itself. Tells whether it was the next in line.
    pub(super) fn unqueue_first(&mut self, key: &Key) -> bool {
        let Some(lane) = self.lanes.get_mut(key.tool) else { return false };
        if lane.pop_front_if(|first| first.key == *key).is_none() {
            return false;
        }
        self.queued -= 1;
        self.remove_if_unused(key);
        true
    }

    fn remove_if_unused(&mut self, key: &Key) {
        if self.started.get(key).is_some_and(|left| left.tickets.is_empty()) {
            self.started.remove(key);
        }
    }

    pub(super) fn clear_queue(&mut self) {
        self.queued = 0;
        for lane in 0..self.lanes.len() {
            while let Some(queued) = self.lanes.get_mut(lane).and_then(VecDeque::pop_front) {
                self.remove_if_unused(&queued.key);
            }
        }
    }

    pub(super) fn forget_first_scope(&mut self) {
        self.first_scope.clear();
    }

    /// Drops the calls that an early stop or a failure in `try(...)` has left unneeded.
    pub(super) fn drop_first_scope(&mut self, flights: &mut Flights<'_>) {
        for (key, ticket) in std::mem::take(&mut self.first_scope) {
            if let Some(occurrences) = self.started.get_mut(&key)
                && occurrences.tickets.pop_front_if(|first| *first == ticket).is_some()
            {
                self.remove_if_unused(&key);
                self.drop_ticket(ticket, flights);
            }
        }
    }

    /// Drops every call that was started ahead. Reads are cut off, and effects are left to end.
    pub(super) fn drop_all(&mut self, flights: &mut Flights<'_>) {
        self.first_scope.clear();
        for occurrences in std::mem::take(&mut self.started).into_values() {
            for ticket in occurrences.tickets {
                self.drop_ticket(ticket, flights);
            }
        }
    }

    fn drop_ticket(&mut self, ticket: Ticket, flights: &mut Flights<'_>) {
        let entry = self.tickets.as_mut().and_then(|tickets| tickets.remove(ticket));
        if let Some(read) = entry.and_then(|entry| entry.read) {
            flights.cut_off(read);
        }
    }

    /// How many effects were started for items that the run has not come to.
    pub(super) fn effects_ahead(&self) -> usize {
        let tickets = self.started.values().flat_map(|occurrences| &occurrences.tickets);
        tickets.filter(|ticket| self.is_effect(**ticket)).count()
    }
}
