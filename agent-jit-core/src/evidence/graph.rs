//! What must wait for what in one run, and how long that takes under an ideal scheduler.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// Something that happens. Events are numbered in program order, and the default is the start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Event(usize);

/// For each event, the two that it waits for, and its latency if it is a call.
pub(super) struct Graph(Vec<([Event; 2], Option<u64>)>);

impl Graph {
    pub(super) fn new() -> Self {
        Self(vec![Default::default()])
    }

    fn add(&mut self, after: [Event; 2], latency: Option<u64>) -> Event {
        self.0.push((after, latency));
        Event(self.0.len() - 1)
    }

    pub(super) fn both(&mut self, a: Event, b: Event) -> Event {
        if a == b || a.min(b) == Event(0) { a.max(b) } else { self.add([a, b], None) }
    }

    pub(super) fn call(&mut self, after: Event, latency: u64) -> Event {
        self.add([after, Event(0)], Some(latency))
    }

    pub(super) fn total_latency(&self) -> u64 {
        self.0.iter().filter_map(|(_, latency)| *latency).sum()
    }

    pub(super) fn critical_path(&self) -> u64 {
        let mut times = vec![0];
        for ([a, b], latency) in &self.0[1..] {
            times.push(u64::max(times[a.0], times[b.0]) + latency.unwrap_or(0));
        }
        times.into_iter().max().unwrap()
    }

    /// The finish time when a free place always goes to the first ready call in program order.
    pub(super) fn list_schedule(&self, cap: usize) -> u64 {
        let (mut unmet, mut followers) = (vec![2; self.0.len()], vec![Vec::new(); self.0.len()]);
        for (event, (after, _)) in self.0.iter().enumerate().skip(1) {
            after.iter().for_each(|before| followers[before.0].push(event));
        }
        let (mut now, mut ended, mut ready, mut flying) =
            (0, vec![0], BTreeSet::new(), BinaryHeap::new());
        loop {
            while let Some(event) = ended.pop() {
                for &next in &followers[event] {
                    unmet[next] -= 1;
                    match (unmet[next], self.0[next].1) {
                        (0, None) => ended.push(next),
                        (0, Some(latency)) => _ = ready.insert((next, latency)),
                        _ => {}
                    }
                }
            }
            let is_due = flying.peek().is_some_and(|Reverse((end, _))| *end == now);
            if !is_due
                && flying.len() < cap
                && let Some((event, latency)) = ready.pop_first()
            {
                flying.push(Reverse((now + latency, event)));
            } else if let Some(Reverse((end, event))) = flying.pop() {
                now = end;
                ended.push(event);
            } else {
                return now;
            }
        }
    }
}
