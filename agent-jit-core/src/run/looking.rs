//! When to look ahead, and what to do with the calls that a look-ahead comes to.

use super::Run;
use super::allowance::Allowance;
use super::calls::Origin;
use super::flights::Sharing;
use super::plan::{Key, Queued, Ticket};
use crate::machine::{Event, Request};
use crate::value::Id;

/// A look-ahead queues no more calls than this.
const MAX_QUEUED: usize = 4096;
/// It queues this many if no answer can change what comes first, so that it seldom has to start over.
const QUEUED_WHEN_SURE: usize = 128;

#[derive(Default)]
pub(super) struct Looking {
    pub(super) allowance: Allowance,
    /// The latest look-ahead, unless what it found is out of date.
    latest: Option<Look>,
    count: u64,
}

struct Look {
    /// The machine is in it, and can go on.
    is_open: bool,
    /// It came to the end of the program, or to a call that nothing may pass.
    has_ended: bool,
    /// Another look may find calls that this one could not, once an answer has come.
    was_hindered: bool,
    has_news: bool,
    /// What the call that the run is waiting for may be in flight with.
    sharing: Sharing,
    /// The item of the last effect whose answer has not come.
    busy_item: Option<usize>,
    calls_seen: usize,
    calls_known: usize,
    steps_since_call: u64,
    /// The loops with `concurrency=` that it is in.
    bounded: Vec<BoundedLoop>,
}

struct BoundedLoop {
    iterator: Id,
    last_item: usize,
    items_in_progress: u32,
}

impl Looking {
    pub(super) fn forget(&mut self) {
        self.latest = None;
    }
}

impl<'p> Run<'p> {
    /// Does some looking ahead if that is of use now, and tells whether it did.
    pub(super) fn look_ahead(&mut self, awaited: Ticket) -> bool {
        let sharing = self.plan.sharing(awaited).unwrap_or(Sharing::Alone);
        if sharing == Sharing::Alone {
            return false;
        }
        if self.should_start_over() {
            self.begin_look(sharing);
        }
        if !self.wants_more_calls() {
            return false;
        }
        while self.steps_left > 0 && self.wants_more_calls() {
            self.look_further();
        }
        true
    }

    fn should_start_over(&self) -> bool {
        if !self.flights.has_free_place() {
            return false;
        }
        let allowance = &self.looking.allowance;
        let Some(look) = &self.looking.latest else { return allowance.allows_new_look(true) };
        let may_find_earlier = look.was_hindered && look.has_news;
        let may_find_later = !look.is_open && !look.has_ended;
        if look.is_open || self.plan.next_queued(&self.flights).is_some() {
            return may_find_earlier && allowance.allows_new_look(false);
        }
        // Calls that only a tool's own cap holds back are still worth keeping.
        (may_find_earlier || may_find_later) && allowance.allows_new_look(self.plan.queued() == 0)
    }

    fn wants_more_calls(&self) -> bool {
        let Some(look) = self.looking.latest.as_ref().filter(|look| look.is_open) else {
            return false;
        };
        let queued = self.plan.queued();
        if look.sharing != Sharing::Reads {
            return queued == 0;
        }
        // Finding as many new calls as it had to pass known ones makes each look-ahead pay.
        let reserve = if look.was_hindered {
            look.calls_known / 2
        } else {
            QUEUED_WHEN_SURE.max(look.calls_known)
        };
        let could_start_one =
            self.flights.has_free_place() && self.plan.next_queued(&self.flights).is_none();
        queued < MAX_QUEUED && (queued < reserve || could_start_one)
    }

    fn begin_look(&mut self, sharing: Sharing) {
        self.forget_look();
        self.plan.forget_first_scope();
        self.looking.count += 1;
        self.looking.latest = Some(Look {
            is_open: true,
            has_ended: false,
            was_hindered: false,
            has_news: false,
            sharing,
            busy_item: None,
            calls_seen: 0,
            calls_known: 0,
            steps_since_call: 0,
            bounded: Vec::new(),
        });
        self.note_unanswered(sharing);
        self.looking.allowance.spend(self.machine.begin_look());
    }

    /// Gives the machine back to the run. What the look-ahead found still holds.
    pub(super) fn stop_looking(&mut self) {
        self.machine.end_look();
        if let Some(look) = &mut self.looking.latest {
            look.is_open = false;
        }
    }

    /// The run has taken another path than the look-ahead foresaw, or may.
    pub(super) fn forget_look(&mut self) {
        self.machine.end_look();
        self.looking.forget();
        self.plan.clear_queue();
    }

    fn end_look(&mut self, is_hindered: bool) {
        self.stop_looking();
        if let Some(look) = &mut self.looking.latest {
            look.has_ended = true;
            look.was_hindered |= is_hindered;
        }
    }

    pub(super) fn note_landing(&mut self, ticket: Ticket, has_failed: bool) {
        if self.looking.latest.is_none() || self.plan.sharing(ticket).is_none() {
            return;
        }
        // Nothing that comes after a failure may start, unless the failure is caught.
        if has_failed && !self.plan.is_read_in_try(ticket) {
            self.forget_look();
        }
        if let Some(look) = &mut self.looking.latest {
            look.has_news = true;
        }
    }

    fn look_further(&mut self) {
        let (event, steps) = self.next_event();
        self.looking.allowance.spend(steps);
        let findings = self.machine.findings();
        let Some(look) = &mut self.looking.latest else { return };
        look.steps_since_call += steps;
        look.was_hindered |= findings.was_hindered;
        let is_among_reads = look.sharing == Sharing::Reads;
        match event {
            Event::Pause => {}
            Event::Call(request) => self.look_at_call(request, !findings.has_left_scope),
            Event::Clock if is_among_reads => self.read_clock(),
            _ => self.end_look(false),
        }
    }

    fn look_at_call(&mut self, request: Request<'p>, is_in_first_scope: bool) {
        let number = self.looking.count;
        let key = Key::of(&request);
        let occurrence = self.plan.count(&key, number);
        let Some(look) = &mut self.looking.latest else { return };
        let cost = std::mem::take(&mut look.steps_since_call);
        look.calls_seen += 1;
        let order = look.calls_seen;
        let mut sharing = Sharing::Reads;
        match self.plan.ticket(&key, occurrence) {
            Some(ticket) => {
                look.calls_known += 1;
                if is_in_first_scope {
                    self.plan.note_in_first_scope(&key, ticket);
                }
            }
            None => {
                let call = match self.prepare(request) {
                    Ok(call) => call,
                    Err(error) => return self.machine.fail_call(error),
                };
                if !self.may_start_ahead(call.sharing, call.is_effect) {
                    return;
                }
                if call.is_effect && !self.is_cleared(&call) {
                    return self.end_look(true);
                }
                sharing = call.sharing;
                self.plan.enqueue(
                    Queued { key: key.clone(), call, order, cost, is_in_first_scope },
                    number,
                );
                self.start_queued_at(Some(order));
                if !self.looking.latest.as_ref().is_some_and(|look| look.is_open) {
                    return;
                }
            }
        }
        let ticket = self.plan.ticket(&key, occurrence);
        let answer = ticket.and_then(|ticket| self.plan.answer(ticket));
        // The run may stop there instead of going where the look-ahead would.
        if answer.is_some_and(|answer| matches!(answer.origin, Origin::Effect { problem: Some(_) }))
        {
            return self.end_look(false);
        }
        match answer.map(|answer| answer.result.clone()) {
            Some(Ok(json)) => self.machine.answer(json),
            Some(Err(error)) => self.machine.fail_call(error),
            None => {
                self.note_unanswered(
                    ticket.and_then(|ticket| self.plan.sharing(ticket)).unwrap_or(sharing),
                );
                self.machine.answer_unknown();
            }
        }
    }

    /// Whether the call that the look-ahead is at may start before the run comes to it. If not, the
    /// look-ahead is moved past it or ended.
    fn may_start_ahead(&mut self, sharing: Sharing, is_effect: bool) -> bool {
        let Some(look) = &self.looking.latest else { return false };
        let is_allowed = match (look.sharing, sharing) {
            (Sharing::Reads, _) => !is_effect,
            (Sharing::OtherItems { iterator, .. }, Sharing::OtherItems { iterator: own, item }) => {
                if look.busy_item == Some(item) {
                    self.end_look(true);
                    return false;
                }
                iterator == own && !self.machine.findings().was_hindered
            }
            _ => false,
        };
        if !is_allowed {
            self.end_look(false);
            return false;
        }
        let full = self.machine.loops().find(|active| {
            look.bounded.iter().any(|bounded| {
                bounded.iterator == active.iterator
                    && bounded.last_item != active.item
                    && Some(bounded.items_in_progress) >= active.each.concurrency
            })
        });
        let Some(full) = full else { return true };
        self.machine.leave_loop(full.iterator);
        self.machine.answer_unknown();
        false
    }

    /// The call that the machine is at has no answer yet, so its items are in progress.
    fn note_unanswered(&mut self, sharing: Sharing) {
        let Some(look) = &mut self.looking.latest else { return };
        if let Sharing::OtherItems { item, .. } = sharing {
            look.busy_item = Some(item);
        }
        for active in self.machine.loops().filter(|active| active.each.concurrency.is_some()) {
            match look.bounded.iter_mut().rfind(|bounded| bounded.iterator == active.iterator) {
                Some(bounded) => {
                    bounded.items_in_progress += u32::from(bounded.last_item != active.item);
                    bounded.last_item = active.item;
                }
                None => look.bounded.push(BoundedLoop {
                    iterator: active.iterator,
                    last_item: active.item,
                    items_in_progress: 1,
                }),
            }
        }
        // Only the loops that it is still in matter, and those are the newest.
        if look.bounded.len() > crate::limits::MAX_NESTING {
            look.bounded.retain(|bounded| {
                self.machine.loops().any(|active| active.iterator == bounded.iterator)
            });
        }
    }

    /// Starts the queued calls for which there is a place, and tells whether there were any.
    pub(super) fn start_queued(&mut self) -> bool {
        self.start_queued_at(None)
    }

    /// `current` is the order of the call that the look-ahead is at.
    fn start_queued_at(&mut self, current: Option<usize>) -> bool {
        let mut has_started = false;
        while let Some(queued) = self.plan.take_startable(&self.flights) {
            let Queued { key, call, order, cost, is_in_first_scope } = queued;
            self.looking.allowance.earn_from_call(cost);
            let ticket = self.plan.issue(call.sharing, call.is_in_try);
            let started = self.start(call);
            self.follow(ticket, started);
            if is_in_first_scope {
                self.plan.note_in_first_scope(&key, ticket);
            }
            self.plan.note_started(key, ticket);
            has_started = true;
            // The look-ahead has gone past this call without the answer that it had at once.
            if Some(order) != current
                && let Some(has_failed) =
                    self.plan.answer(ticket).map(|answer| answer.result.is_err())
            {
                self.note_landing(ticket, has_failed);
            }
        }
        has_started
    }
}
