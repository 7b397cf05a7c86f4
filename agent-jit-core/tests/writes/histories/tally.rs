//! How many requests a caller needs to get past each kind of stop. The goal is one.

use std::collections::BTreeMap;
use std::fmt;

use super::advice::Stop;

/// A request, and what came of it.
pub(super) struct Exchange {
    pub(super) stop: Option<Stop>,
    /// It followed the advice, and nothing disturbed it.
    pub(super) is_calm: bool,
    pub(super) has_written: bool,
}

#[derive(Default)]
pub(super) struct Tally {
    jobs: usize,
    requests: usize,
    /// How often these stops came in a row, with only calm requests and no write between them.
    chains: BTreeMap<Vec<Stop>, usize>,
}

impl Tally {
    pub(super) fn add(&mut self, exchanges: &[Exchange]) {
        self.jobs += 1;
        self.requests += exchanges.len();
        let mut chain = Vec::new();
        for exchange in exchanges {
            if !exchange.is_calm {
                chain.clear();
            }
            if !chain.is_empty() && (exchange.has_written || exchange.stop.is_none()) {
                *self.chains.entry(std::mem::take(&mut chain)).or_default() += 1;
            }
            chain.extend(exchange.stop);
        }
    }

    /// Keeps the test from passing because its histories never come to these stops.
    pub(super) fn require_common_stops(&self) {
        for stop in [Stop::Failure, Stop::Unknown, Stop::Guard, Stop::Unmatched, Stop::Stale] {
            assert!(self.chains.keys().any(|chain| chain.contains(&stop)), "no {stop:?}");
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} jobs took {} requests", self.jobs, self.requests)?;
        let mut by_length = BTreeMap::<_, usize>::new();
        for (chain, count) in &self.chains {
            writeln!(f, "{count:>8} {chain:?}")?;
            *by_length.entry(chain.len()).or_default() += count;
        }
        write!(f, "stops by the requests that it took to get past them: {by_length:?}")
    }
}
