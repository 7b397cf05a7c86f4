//! Seeded random programs, run by the real runtime and by a plain sequential evaluator.
//!
//! `AGENT_JIT_SEEDS` is a count (`10000`) or a range (`417..418`). A failure prints its seed and program.

mod generate;
mod graph;
mod meaning;
mod oracle;
mod random;
mod resume;
mod timing;
mod world;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{CallContext, VirtualClock};
use tokio::time::Instant;
use world::Host;

use crate::{Engine, Limits, Outcome, Program, RunOptions, Start};

fn seeds(default: u64) -> Range<u64> {
    let Ok(text) = std::env::var("AGENT_JIT_SEEDS") else { return 0..default };
    let (start, end) = text.split_once("..").unwrap_or(("0", &text));
    start.parse().unwrap()..end.parse().unwrap()
}

/// Keeps a test from passing because its programs do nothing. A few seeds say nothing about shares.
fn require_share(what: &str, count: usize, total: usize, percent: usize) {
    println!("{what}: {count} of {total}");
    assert!(
        total < 200 || count * 100 >= total * percent,
        "{what}: {count} of {total} is under {percent}%"
    );
}

fn engine() -> Engine {
    Engine::on_clock(Arc::new(VirtualClock(Instant::now())))
}

/// One program as the checker left it, and as the planner did.
struct Case {
    seed: u64,
    source: String,
    unplanned: Program,
    planned: Program,
}

impl Case {
    fn new(engine: &Engine, seed: u64, features: generate::Features) -> Option<Self> {
        let (source, context) = (generate::program(seed, features), CallContext::default());
        let catalog = Host::new(world::Rules { seed, failure_percent: 0 }, Limits::default());
        let unplanned =
            Program::check(engine.environment(&catalog, &context), &source, usize::MAX).ok()?;
        let planned = engine.compile(&catalog, &context, &source).unwrap();
        Some(Self { seed, source, unplanned, planned })
    }

    async fn run(&self, engine: &Engine, host: &Host, start: Start<'_>) -> Outcome {
        let (context, options) = (CallContext::default(), RunOptions { start, observer: None });
        let run = engine.run(host, &context, &self.planned, options);
        let outcome = tokio::time::timeout(Duration::from_secs(86_400), run).await;
        assert_eq!(host.state().violations, [""; 0], "{self}");
        outcome.unwrap_or_else(|_| panic!("the run hangs: {self}"))
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "seed {}\n{}", self.seed, self.source)
    }
}
