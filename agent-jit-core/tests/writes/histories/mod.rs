//! Whole histories of failures, kills, rewrites, resends and edits, with a caller that follows each error's
//! advice. Each write must be made once, from current data, and only as approved.
//!
//! `HISTORIES=20000` tries more of them, and `--nocapture` shows how many requests each kind of stop took.

mod advice;
mod caller;
mod draft;
mod host;
mod plan;
mod tally;
mod world;

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use agent_jit_adapter::VirtualClock;
use agent_jit_core::Engine;
use agent_jit_core::journal::MemoryStore;
use caller::Caller;
use futures::future::join_all;
use host::Host;
use plan::History;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestError, TestRng, TestRunner};
use tally::{Exchange, Tally};
use tokio::time::{Instant, timeout};

use crate::slow_store::SlowStore;

/// On the virtual clock, a run that nothing will wake reaches this at once.
const HANG: Duration = Duration::from_secs(12 * 3600);

async fn play(history: &History) -> Result<Vec<Vec<Exchange>>, String> {
    let memory =
        if history.has_small_store { MemoryStore::new(3, 30_000) } else { MemoryStore::default() };
    let runs = AtomicUsize::new(1);
    let engine = Engine::on_clock(Arc::new(VirtualClock(Instant::now())))
        .with_store(SlowStore { memory, latency: Duration::from_millis(history.store_latency) })
        .with_run_ids(move || format!("r{}", runs.fetch_add(1, Ordering::Relaxed)));
    let callers = history.callers.iter().enumerate().map(|(index, turns)| {
        let host = Host::new(engine.clone(), history, format!("caller {index}"));
        Caller::new(host, &history.steps).work(turns)
    });
    let results = timeout(HANG, join_all(callers)).await.map_err(|_| "a run hangs".to_owned())?;
    results.into_iter().collect()
}

#[test]
fn each_write_is_made_once_whatever_happens() {
    let cases = std::env::var("HISTORIES").map_or(250, |count| count.parse().unwrap());
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let tally = RefCell::new(Tally::default());
    let result = runner.run(&plan::history(), |history| {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_time().start_paused(true).build().unwrap();
        for exchanges in runtime.block_on(play(&history)).map_err(TestCaseError::fail)? {
            tally.borrow_mut().add(&exchanges);
        }
        Ok(())
    });
    if let Err(TestError::Fail(reason, history)) = &result {
        panic!("{reason}\n{history:?}");
    }
    result.unwrap();
    let tally = tally.into_inner();
    println!("{tally}");
    tally.require_common_stops();
}
