//! A run takes as long as its longest chain of calls, or under a cap about as long as a greedy schedule.

use tokio::time::Instant;

use super::generate::Features;
use super::oracle::{Meaning, meaning};
use super::random::Random;
use super::world::{Host, Rules};
use super::{Case, engine, require_share, seeds};
use crate::{Engine, Limits, Start};

async fn milliseconds(case: &Case, engine: &Engine, rules: Rules, in_flight: usize) -> u64 {
    let limits = Limits { in_flight, effects: 100_000, ..Limits::default() };
    let (host, start) = (Host::new(rules, limits.clone()), Instant::now());
    let outcome = case.run(&engine.clone().with_limits(limits), &host, Start::Fresh).await;
    assert_eq!(outcome.result.err(), None, "{case}");
    start.elapsed().as_millis() as u64
}

#[tokio::test(start_paused = true)]
async fn without_caps_a_run_takes_its_critical_path() {
    let (engine, mut total, mut parallel) = (engine(), 0, 0);
    for seed in seeds(300) {
        let features = Features { overlap_rules: false, errors: false, ..Features::random(seed) };
        let Some(case) = Case::new(&engine, seed, features) else { continue };
        let rules = Rules { seed, failure_percent: 0 };
        // Only the planned tree leaves out the items that an early stop does not need.
        let program = if features.early_stop { &case.planned } else { &case.unplanned };
        let Some(Meaning { graph, .. }) = meaning(program, rules) else { continue };
        assert_eq!(
            milliseconds(&case, &engine, rules, usize::MAX).await,
            graph.critical_path(),
            "{case}"
        );
        total += 1;
        parallel += usize::from(graph.critical_path() * 2 <= graph.total_latency());
    }
    require_share("at least twice as fast as one call at a time", parallel, total, 40);
}

#[tokio::test(start_paused = true)]
async fn under_a_cap_a_run_keeps_up_with_a_list_schedule() {
    let [mut total, mut binding, mut equal] = [0; 3];
    let (engine, mut worst) = (engine(), 1.0_f64);
    for seed in seeds(300) {
        let features = Features {
            overlap_rules: false,
            errors: false,
            early_stop: false,
            ..Features::random(seed)
        };
        let Some(case) = Case::new(&engine, seed, features) else { continue };
        let (rules, cap) =
            (Rules { seed, failure_percent: 0 }, Random::of(&[seed, 4]).pick(&[2, 3, 4, 8]));
        let Some(Meaning { graph, .. }) = meaning(&case.unplanned, rules) else { continue };
        let (taken, greedy) =
            (milliseconds(&case, &engine, rules, cap).await, graph.list_schedule(cap));
        assert!(
            taken * 10 <= greedy * 11,
            "{taken} ms against {greedy} ms under a cap of {cap}: {case}"
        );
        total += 1;
        binding += usize::from(greedy > graph.critical_path());
        equal += usize::from(taken == greedy);
        worst = worst.max(taken as f64 / greedy as f64);
    }
    println!("the worst ratio to the list schedule: {worst:.3}");
    require_share("the cap binds", binding, total, 40);
    require_share("equal to the list schedule", equal, total, 90);
}
