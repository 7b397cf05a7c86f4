//! Which waiting call may start next. Among reads, the first in program order that fits the caps.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use agent_jit_adapter::ToolResult;
use foldhash::HashSet;
use futures::future::{AbortHandle, Abortable, Aborted, BoxFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use slotmap::{SlotMap, new_key_type};
use smallvec::SmallVec;

use super::calls::{Reply, Request, Started};
use super::tasks::TaskId;
use crate::Limits;
use crate::schemas::CompiledTool;

new_key_type! {
    pub(super) struct FlightId;
}

/// What a call may be in flight with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Company {
    Nothing,
    Reads,
    /// The effects of other items of this loop.
    OtherItems {
        each: TaskId,
        item: u32,
    },
}

pub(super) struct Flight<'p> {
    pub(super) call: Started<'p>,
    pub(super) task: TaskId,
    pub(super) timed_out: bool,
    started_at: Duration,
    abort: AbortHandle,
}

struct Flying<'p>(FlightId, Abortable<Reply<'p>>);

impl Future for Flying<'_> {
    type Output = (FlightId, Result<ToolResult, Aborted>);

    fn poll(mut self: std::pin::Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.1.poll_unpin(context).map(|reply| (self.0, reply))
    }
}

struct Lane<'p> {
    /// How many more calls of this tool may be in flight.
    room: usize,
    reads: BTreeMap<(SmallVec<[u32; 6]>, TaskId), Request<'p>>,
}

pub(super) struct Dispatcher<'p> {
    cap: usize,
    lanes: SmallVec<[Lane<'p>; 2]>,
    queued_reads: usize,
    waiting_effect: Option<(TaskId, Request<'p>)>,
    flights: SlotMap<FlightId, Flight<'p>>,
    replies: Option<FuturesUnordered<Flying<'p>>>,
    /// That of the last call to start, which every call in flight shares.
    company: Company,
    items_in_flight: HashSet<u32>,
    effects_in_flight: usize,
    /// A call was abandoned since the replies were last polled.
    has_news: bool,
    pub(super) timer: Option<BoxFuture<'static, ()>>,
}

impl<'p> Dispatcher<'p> {
    pub(super) fn new(tools: &[Arc<CompiledTool>], limits: &Limits) -> Self {
        let room = |tool: &CompiledTool| {
            limits.in_flight_per_tool.get(tool.name()).map_or(usize::MAX, |cap| (*cap).max(1))
        };
        Self {
            cap: limits.in_flight.max(1),
            lanes: tools
                .iter()
                .map(|tool| Lane { room: room(tool), reads: BTreeMap::new() })
                .collect(),
            queued_reads: 0,
            waiting_effect: None,
            flights: SlotMap::with_key(),
            replies: None,
            company: Company::Nothing,
            items_in_flight: HashSet::default(),
            effects_in_flight: 0,
            has_news: false,
            timer: None,
        }
    }

    pub(super) fn cap(&self) -> usize {
        self.cap
    }

    pub(super) fn is_idle(&self) -> bool {
        self.flights.is_empty() && self.queued_reads == 0 && self.waiting_effect.is_none()
    }

    pub(super) fn has_effect_in_flight(&self) -> bool {
        self.effects_in_flight > 0
    }

    pub(super) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub(super) fn queue_read(
        &mut self,
        task: TaskId,
        order: SmallVec<[u32; 6]>,
        request: Request<'p>,
    ) {
        if let Some(lane) = self.lanes.get_mut(request.site.tool_index) {
            lane.reads.insert((order, task), request);
            self.queued_reads += 1;
        }
    }

    pub(super) fn queue_effect(&mut self, task: TaskId, request: Request<'p>) {
        self.waiting_effect = Some((task, request));
    }

    fn has_room_for(&self, request: &Request<'_>) -> bool {
        let is_welcome = match (self.company, request.company) {
            (Company::Reads, Company::Reads) => true,
            (Company::OtherItems { each, .. }, Company::OtherItems { each: own, item }) => {
                each == own && !self.items_in_flight.contains(&item)
            }
            _ => false,
        };
        self.flights.is_empty()
            || (is_welcome
                && self.flights.len() < self.cap
                && self.lanes.get(request.site.tool_index).is_some_and(|lane| lane.room > 0))
    }

    /// The call that may start now. `is_live` weeds out those of cancelled tasks, and `is_quiet` says
    /// that no task has work left to do.
    pub(super) fn next(
        &mut self,
        is_live: impl Fn(TaskId) -> bool,
        is_quiet: bool,
    ) -> Option<(TaskId, Request<'p>)> {
        self.waiting_effect.take_if(|(task, _)| !is_live(*task));
        if self.queued_reads > 0 {
            for lane in &mut self.lanes {
                while let Some(dead) =
                    lane.reads.first_entry().filter(|first| !is_live(first.key().1))
                {
                    dead.remove();
                    self.queued_reads -= 1;
                }
            }
        }
        if self.queued_reads == 0 {
            let (_, effect) = self.waiting_effect.as_ref()?;
            return if is_quiet && self.has_room_for(effect) {
                self.waiting_effect.take()
            } else {
                None
            };
        }
        let heads = self
            .lanes
            .iter()
            .filter(|lane| lane.room > 0)
            .filter_map(|lane| lane.reads.first_key_value());
        let (_, first) =
            heads.min_by_key(|(order, _)| *order).filter(|(_, first)| self.has_room_for(first))?;
        let index = first.site.tool_index;
        let ((_, task), request) = self.lanes.get_mut(index)?.reads.pop_first()?;
        self.queued_reads -= 1;
        Some((task, request))
    }

    pub(super) fn take_off(
        &mut self,
        task: TaskId,
        call: Started<'p>,
        reply: Reply<'p>,
        now: Duration,
    ) -> FlightId {
        self.lanes.get_mut(call.site.tool_index).into_iter().for_each(|lane| lane.room -= 1);
        self.company = call.company;
        self.effects_in_flight += usize::from(call.effect.is_some());
        if let Company::OtherItems { item, .. } = call.company {
            self.items_in_flight.insert(item);
        }
        let (abort, registration) = AbortHandle::new_pair();
        let id =
            self.flights.insert(Flight { call, task, timed_out: false, started_at: now, abort });
        self.replies.get_or_insert_default().push(Flying(id, Abortable::new(reply, registration)));
        id
    }

    /// A call that has ended, with its reply unless it was cut off.
    pub(super) fn poll_landing(
        &mut self,
        context: &mut Context<'_>,
    ) -> Option<(Flight<'p>, Option<ToolResult>)> {
        let Poll::Ready(Some((id, reply))) = self.replies.as_mut()?.poll_next_unpin(context) else {
            return None;
        };
        let flight = self.flights.remove(id)?;
        self.lanes.get_mut(flight.call.site.tool_index).into_iter().for_each(|lane| lane.room += 1);
        self.effects_in_flight -= usize::from(flight.call.effect.is_some());
        if let Company::OtherItems { item, .. } = flight.call.company {
            self.items_in_flight.remove(&item);
        }
        Some((flight, reply.ok()))
    }

    pub(super) fn abandon_if_read(&mut self, id: FlightId) {
        if let Some(flight) = self.flights.get(id).filter(|flight| flight.call.effect.is_none()) {
            flight.abort.abort();
            self.has_news = true;
        }
    }

    /// Drops every call in flight, and gives them in starting order.
    pub(super) fn abandon_all(&mut self) -> Vec<Flight<'p>> {
        self.replies = None;
        let mut flights: Vec<_> = self.flights.drain().map(|(_, flight)| flight).collect();
        flights.sort_by_key(|flight| flight.call.id);
        flights
    }

    /// Cuts off the calls that have had their time, and gives how long the next of the others has left.
    pub(super) fn expire(&mut self, now: Duration, call_time: Duration) -> Duration {
        let mut soonest = call_time;
        for flight in self.flights.values_mut() {
            match call_time.saturating_sub(now.saturating_sub(flight.started_at)) {
                Duration::ZERO => {
                    flight.timed_out = true;
                    flight.abort.abort();
                }
                left => soonest = soonest.min(left),
            }
        }
        soonest
    }
}
