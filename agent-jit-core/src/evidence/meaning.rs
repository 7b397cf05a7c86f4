//! A run gives the value, the first error and the effects of the same program run top to bottom.

use std::sync::Arc;

use serde_json::Value as Json;

use super::generate::Features;
use super::oracle::meaning;
use super::random::Random;
use super::world::{Host, Rules, TOOLS};
use super::{Case, engine, require_share, seeds};
use crate::ir::{Form, Node};
use crate::{Limits, RunError, Start};

pub(super) fn random_limits(random: &mut Random) -> Limits {
    let in_flight = random.pick(&[1, 2, 3, 5, 16, 16, 1000]);
    let caps = TOOLS.map(|(name, ..)| (name.to_owned(), 1 + random.below(15) as usize));
    let caps = caps.into_iter().filter(|(_, cap)| *cap <= 3);
    Limits { in_flight, in_flight_per_tool: caps.collect(), effects: 100_000, ..Limits::default() }
}

/// An error's text has its line, item, call and message.
fn shown(result: &Result<Arc<Json>, RunError>) -> Result<String, String> {
    result.as_ref().map(ToString::to_string).map_err(|error| format!("{:?}: {error}", error.kind()))
}

fn stops_early(node: &Node) -> bool {
    matches!(&node.form, Form::Each(each) if each.enough.is_some())
        || node.children.iter().any(stops_early)
}

#[tokio::test(start_paused = true)]
async fn runs_match_the_sequential_oracle() {
    let (engine, seeds) = (engine(), seeds(600));
    let [
        mut compiled,
        mut succeeded,
        mut changed,
        mut reads,
        mut effects,
        mut stopped,
        mut unplanned,
    ] = [0; 7];
    for seed in seeds.clone() {
        let (features, mut random) = (Features::random(seed), Random::of(&[seed, 2]));
        let Some(case) = Case::new(&engine, seed, features) else { continue };
        let rules = Rules { seed, failure_percent: random.pick(&[0, 0, 2, 10]) };
        let Some((plain, planned)) =
            meaning(&case.unplanned, rules).zip(meaning(&case.planned, rules))
        else {
            continue;
        };
        // Early stop may ignore an error, so only then does the planned tree say what is meant. No effect
        // follows an early stop, so both trees must still agree on those.
        let is_unplanned = !plain.has_met_error || !stops_early(&case.planned.checked.root);
        let expected = if is_unplanned { &plain } else { &planned };
        assert_eq!(planned.made, plain.made, "{case}");

        let limits = random_limits(&mut random);
        let host = Host::new(rules, limits.clone());
        let outcome = case.run(&engine.clone().with_limits(limits), &host, Start::Fresh).await;
        let state = host.state();
        assert!(!state.has_lost_reply, "an effect in flight was not awaited: {case}");
        assert_eq!(outcome.counts.calls, state.calls, "{case}");
        assert!(features.overlap_rules || !state.effects_overlapped, "{case}");
        let certain = expected.made_before_failed_map.filter(|_| state.effects_overlapped);
        match certain {
            Some(count) => {
                assert_eq!(state.made.get(..count), expected.made.get(..count), "{case}")
            }
            None => assert_eq!(state.made, expected.made, "{case}"),
        }
        if certain.is_none() || !expected.has_caught_failed_map {
            assert_eq!(shown(&outcome.result), shown(&expected.result), "{case}");
        }
        compiled += 1;
        succeeded += usize::from(outcome.result.is_ok());
        changed += usize::from(!state.made.is_empty());
        reads += usize::from(state.reads_overlapped);
        effects += usize::from(state.effects_overlapped);
        stopped += usize::from(planned.has_stopped_early);
        unplanned += usize::from(is_unplanned);
    }
    require_share("compiled and small enough", compiled, seeds.count(), 85);
    require_share("succeeded", succeeded, compiled, 50);
    require_share("failed", compiled - succeeded, compiled, 15);
    require_share("made effects", changed, compiled, 35);
    require_share("overlapped reads", reads, compiled, 50);
    require_share("overlapped effects", effects, compiled, 1);
    require_share("stopped early", stopped, compiled, 10);
    require_share("judged by the unplanned tree", unplanned, compiled, 70);
}
