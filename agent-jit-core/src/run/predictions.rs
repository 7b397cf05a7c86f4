//! The reads that a rehearsal makes. They only predict: the run makes them again in their proper order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use foldhash::HashMap;
use serde_json::Value as Json;

use super::Run;
use super::calls::{Origin, Prepared};
use crate::digest::Digest;
use crate::error::RunError;
use crate::journal::Recorded;

/// The world as all the rehearsals at one gate see it.
pub(super) struct Predictions {
    pub(super) now: Duration,
    pub(super) reads: HashMap<Digest, Recorded>,
    /// The results of other runs' effects, for seeing past those that this run would repeat.
    pub(super) repeats: HashMap<Digest, Vec<Arc<Json>>>,
}

impl Predictions {
    pub(super) fn new(now: Duration) -> Self {
        Self { now, reads: HashMap::default(), repeats: HashMap::default() }
    }
}

impl<'p> Run<'p> {
    /// Makes these reads within the caps, and keeps their answers. A volatile one is kept for the run itself.
    pub(super) async fn predict(
        &mut self,
        calls: Vec<Prepared<'p>>,
        predictions: &mut Predictions,
    ) -> Result<(), RunError> {
        let names: Vec<_> =
            calls.iter().map(|call| (call.digest.clone(), call.tool.contract.volatile)).collect();
        for ((digest, is_volatile), answer) in names.into_iter().zip(self.read_all(calls).await?) {
            match answer {
                Recorded::Result(Some(json)) if is_volatile => {
                    self.past.pinned_reads.entry(digest).or_default().push_back(json);
                }
                answer => _ = predictions.reads.insert(digest, answer),
            }
        }
        Ok(())
    }

    /// Makes these reads anew, and gives their answers in order.
    pub(super) async fn read_all(
        &mut self,
        calls: Vec<Prepared<'p>>,
    ) -> Result<Vec<Recorded>, RunError> {
        let mut unstarted = VecDeque::from(calls);
        let mut tickets = VecDeque::new();
        let mut answers = Vec::new();
        std::future::poll_fn(|context| {
            self.waker.clone_from(context.waker());
            loop {
                self.machine.heap.meter.checkpoint()?;
                self.land_calls(context);
                while let Some(call) =
                    unstarted.pop_front_if(|call| self.flights.has_room_for(call))
                {
                    if self.counts.rehearsal_reads >= self.setting.limits.calls {
                        return Poll::Ready(Err(RunError::limit(
                            "call",
                            self.setting.limits.calls,
                        )));
                    }
                    self.counts.rehearsal_reads += 1;
                    let ticket = self.plan.issue(call.sharing, true);
                    let started = self.start_anew(call)?;
                    self.follow(ticket, started);
                    tickets.push_back(ticket);
                }
                while let Some(answer) =
                    tickets.front().and_then(|first| self.plan.take_answer(*first))
                {
                    tickets.pop_front();
                    answers.push(recorded(answer.origin, answer.result));
                }
                if tickets.is_empty() && unstarted.is_empty() {
                    return Poll::Ready(Ok(()));
                }
                if !self.flights.take_news() {
                    let time_left = self.machine.heap.meter.time_left();
                    self.flights.watch_deadlines(context, self.setting, time_left);
                    return Poll::Pending;
                }
            }
        })
        .await
        .inspect_err(|_: &RunError| self.abandon_calls())?;
        Ok(answers)
    }
}

fn recorded(origin: Origin, result: Result<Arc<Json>, RunError>) -> Recorded {
    match (origin, result) {
        (Origin::Read(json, _), _) | (_, Ok(json)) => Recorded::Result(Some(json)),
        (_, Err(error)) => Recorded::Failure(error.message().to_owned()),
    }
}
