//! The calls in flight: which others may join them, and when their time is up.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::{AbortHandle, Abortable, BoxFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use slotmap::{SlotMap, new_key_type};

use super::Setting;
use super::calls::{Delivery, InProgress, Prepared, Reply};
use super::plan::Ticket;
use crate::limits::Limits;
use crate::schemas::CompiledTool;
use crate::value::Id;

new_key_type! {
    pub(super) struct FlightId;
}

/// What a call may be in flight with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Alone,
    Reads,
    /// The effects of other items of the loop with this iterator.
    OtherItems {
        iterator: Id,
        item: usize,
    },
}

pub(super) enum Landing {
    Replied(Delivery),
    /// Its time was up, or it was a read that nobody needs.
    CutOff,
}

struct Flight<'p> {
    call: InProgress<'p>,
    ticket: Ticket,
    started_at: Duration,
    abort: AbortHandle,
}

struct Flying<'p>(FlightId, Abortable<Reply<'p>>);

impl Future for Flying<'_> {
    type Output = (FlightId, Landing);

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let id = self.0;
        self.1
            .poll_unpin(context)
            .map(|reply| (id, reply.map_or(Landing::CutOff, Landing::Replied)))
    }
}

pub(super) struct Flights<'p> {
    limits: &'p Limits,
    flights: Option<SlotMap<FlightId, Flight<'p>>>,
    replies: Option<FuturesUnordered<Flying<'p>>>,
    /// The most calls in flight: the limit, or fewer if there is no room to keep as many results.
    places: usize,
    /// What the last call to start may overlap with. All calls in flight are of its kind.
    sharing: Sharing,
    /// How many calls are in flight of each tool that has a cap of its own.
    capped: Vec<(&'p str, usize)>,
    /// A call was started or cut off since the replies were last polled.
    has_news: bool,
    timer: Option<BoxFuture<'static, ()>>,
}

impl<'p> Flights<'p> {
    pub(super) fn new(limits: &'p Limits) -> Self {
        Self {
            limits,
            flights: None,
            replies: None,
            places: limits.in_flight,
            sharing: Sharing::Alone,
            capped: Vec::new(),
            has_news: false,
            timer: None,
        }
    }

    fn len(&self) -> usize {
        self.flights.as_ref().map_or(0, SlotMap::len)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether some other call could start now.
    pub(super) fn has_free_place(&self) -> bool {
        self.is_empty() || (self.len() < self.places && self.sharing != Sharing::Alone)
    }

    /// Takes results to come to be as large as the last, and leaves half of the room spare.
    pub(super) fn fit_to_room(&mut self, room: usize, result_bytes: usize) {
        self.places = self.limits.in_flight.min(room / 2 / result_bytes.max(1));
    }

    pub(super) fn is_at_cap(&self, tool: &CompiledTool) -> bool {
        let Some((name, count)) = self.capped.iter().find(|(name, _)| *name == tool.name()) else {
            return false;
        };
        self.limits.in_flight_per_tool.get(*name).is_some_and(|cap| *count >= (*cap).max(1))
    }

    pub(super) fn has_room_for(&self, call: &Prepared<'_>) -> bool {
        let is_welcome = match (self.sharing, call.sharing) {
            (Sharing::Reads, Sharing::Reads) => true,
            (Sharing::OtherItems { iterator, .. }, Sharing::OtherItems { iterator: own, .. }) => {
                iterator == own
            }
            _ => false,
        };
        self.is_empty() || (is_welcome && self.has_free_place() && !self.is_at_cap(call.tool))
    }

    pub(super) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub(super) fn add(
        &mut self,
        ticket: Ticket,
        call: InProgress<'p>,
        reply: Reply<'p>,
        now: Duration,
    ) -> FlightId {
        let name = call.tool.name();
        if self.limits.in_flight_per_tool.contains_key(name) {
            match self.capped.iter_mut().find(|(capped, _)| *capped == name) {
                Some((_, count)) => *count += 1,
                None => self.capped.push((name, 1)),
            }
        }
        self.sharing = call.sharing;
        self.has_news = true;
        let (abort, registration) = AbortHandle::new_pair();
        let id = self.flights.get_or_insert_default().insert(Flight {
            call,
            ticket,
            started_at: now,
            abort,
        });
        self.replies.get_or_insert_default().push(Flying(id, Abortable::new(reply, registration)));
        id
    }

    /// A call that has ended.
    pub(super) fn poll_landing(
        &mut self,
        context: &mut Context<'_>,
    ) -> Option<(Ticket, InProgress<'p>, Landing)> {
        if self.is_empty() {
            return None;
        }
        let Poll::Ready(Some((id, landing))) = self.replies.as_mut()?.poll_next_unpin(context)
        else {
            return None;
        };
        let Flight { call, ticket, .. } = self.flights.as_mut()?.remove(id)?;
        if let Some((_, count)) = self.capped.iter_mut().find(|(name, _)| *name == call.tool.name())
        {
            *count -= 1;
        }
        Some((ticket, call, landing))
    }

    pub(super) fn cut_off(&mut self, id: FlightId) {
        if let Some(flight) = self.flights.as_ref().and_then(|flights| flights.get(id)) {
            flight.abort.abort();
            self.has_news = true;
        }
    }

    /// Drops every call in flight, and gives them in starting order.
    pub(super) fn abandon_all(&mut self) -> Vec<InProgress<'p>> {
        self.replies = None;
        let flights = self.flights.take().into_iter().flatten();
        let mut calls: Vec<_> = flights.map(|(_, flight)| flight.call).collect();
        calls.sort_unstable_by_key(|call| call.id);
        calls
    }

    /// Keeps one timer going, for the run's deadline or the first call's. All calls have the same
    /// time, so one that starts later never needs an earlier timer.
    pub(super) fn watch_deadlines(
        &mut self,
        context: &mut Context<'_>,
        setting: Setting<'_>,
        time_left: Duration,
    ) {
        if self.is_empty()
            || self.timer.as_mut().is_some_and(|timer| timer.poll_unpin(context).is_pending())
        {
            return;
        }
        let has_fired = self.timer.is_some();
        let wait = self.expire(setting.clock.elapsed()).min(time_left);
        let mut timer = setting.clock.sleep(wait);
        let is_due = timer.poll_unpin(context).is_ready();
        self.timer = (!is_due).then_some(timer);
        if has_fired || is_due {
            context.waker().wake_by_ref();
        }
    }

    /// Cuts off the calls that have had their time, and gives how long the next of the others has left.
    fn expire(&mut self, now: Duration) -> Duration {
        let call_time = self.limits.call_time;
        let mut soonest = call_time;
        for (_, flight) in self.flights.iter().flatten() {
            match call_time.saturating_sub(now.saturating_sub(flight.started_at)) {
                Duration::ZERO => flight.abort.abort(),
                left => soonest = soonest.min(left),
            }
        }
        soonest
    }
}
