//! Whichever call goes wrong, resuming makes each effect once or stops with a conflict.

use super::generate::Features;
use super::meaning::random_limits;
use super::oracle::{Meaning, meaning};
use super::random::Random;
use super::world::{Call, Fault, Host, Rules};
use super::{Case, engine, require_share, seeds};
use crate::journal::{JournalStore, MemoryStore};
use crate::{Engine, ErrorKind, Limits, Outcome, Start};

/// Every call is tried, so the work grows with the square of this.
const MOST_CALLS: usize = 40;

struct Trial<'t> {
    case: &'t Case,
    engine: Engine,
    store: MemoryStore,
    host: Host,
}

impl<'t> Trial<'t> {
    fn new(case: &'t Case, engine: &Engine, rules: Rules, limits: &Limits) -> Self {
        let store = MemoryStore::default();
        let engine = engine
            .clone()
            .with_store(store.clone())
            .with_limits(limits.clone())
            .with_run_ids(|| "run".into());
        Self { case, engine, store, host: Host::new(rules, limits.clone()) }
    }

    /// Nothing, if the run was killed.
    async fn attempt(&self, fault: Option<(usize, Fault)>) -> Option<Outcome> {
        let start =
            if self.store.read("", "run").is_ok() { Start::Resume("run") } else { Start::New };
        let calls = self.host.state().calls;
        self.host.state().fault = fault.map(|(at, fault)| (calls + at, fault));
        tokio::select! {
            biased;
            outcome = self.case.run(&self.engine, &self.host, start) => {
                // A killed read that was not needed leaves its signal behind.
                futures::FutureExt::now_or_never(self.host.killed.notified());
                Some(outcome)
            }
            () = self.host.killed.notified() => None,
        }
    }

    /// Meets each fault in one attempt, then runs to the end. Gives the last outcome.
    async fn check(&self, faults: &[(usize, Fault)], expected: &Meaning) -> Outcome {
        let mut faults_left = faults.iter().copied();
        let outcome = loop {
            let fault = faults_left.next();
            if let Some(outcome) = self
                .attempt(fault)
                .await
                .filter(|outcome| fault.is_none() || outcome.result.is_ok())
            {
                break outcome;
            }
        };
        let (state, case) = (self.host.state(), self.case);
        let count =
            |calls: &[Call], call: &Call| calls.iter().filter(|other| *other == call).count();
        let extra =
            state.made.iter().find(|call| count(&state.made, call) > count(&expected.made, call));
        assert_eq!(extra, None, "an effect too many after {faults:?}: {case}");
        if state.has_lost_reply {
            let kind = outcome.result.as_ref().map_err(|error| error.kind());
            assert_eq!(kind, Err(ErrorKind::Conflict), "after {faults:?}: {case}");
        } else {
            assert_eq!(outcome.result, expected.result, "after {faults:?}: {case}");
            assert_eq!(state.made.len(), expected.made.len(), "after {faults:?}: {case}");
            assert!(
                state.effects_overlapped || state.made == expected.made,
                "after {faults:?}: {case}"
            );
        }
        outcome
    }
}

#[tokio::test(start_paused = true)]
async fn a_fault_at_any_call_never_repeats_an_effect() {
    let (engine, seeds) = (engine(), seeds(120));
    let [mut programs, mut trials, mut reused, mut conflicts, mut caught] = [0; 5];
    for seed in seeds.clone() {
        let (features, mut random) =
            (Features { effects: true, ..Features::random(seed) }, Random::of(&[seed, 3]));
        let Some(case) = Case::new(&engine, seed, features) else { continue };
        let clean = Rules { seed, failure_percent: 0 };
        if meaning(&case.planned, clean).is_none_or(|clean| clean.made.is_empty()) {
            continue;
        }
        // Few worlds fail only where the program catches it, so look for one.
        let worlds = (0..40).map(|world| Rules { seed: seed * 40 + world, failure_percent: 12 });
        let is_survived = |rules: &Rules| {
            meaning(&case.planned, *rules)
                .is_some_and(|found| found.result.is_ok() && found.has_met_error)
        };
        let rules = worlds.filter(|_| features.errors).find(is_survived).unwrap_or(clean);
        let (Some(expected), limits) = (meaning(&case.planned, rules), random_limits(&mut random))
        else {
            continue;
        };
        let is_racy = features.overlap_rules && expected.made_before_failed_map.is_some();
        if expected.result.is_err() || expected.made.is_empty() || is_racy {
            continue;
        }
        let calls =
            Trial::new(&case, &engine, rules, &limits).check(&[], &expected).await.counts.calls;
        if calls > MOST_CALLS {
            continue;
        }
        programs += 1;
        // A fault that `try` caught would change what the program means.
        let [plain, lost] = if features.errors {
            [Fault::Deny, Fault::Kill]
        } else {
            [Fault::Fail, Fault::Interrupt]
        };
        for at in 0..calls {
            let second = (
                random.below((calls - at) as u64) as usize,
                random.pick(&[plain, plain, Fault::Kill]),
            );
            let cut_off = (at, random.pick(&[lost, Fault::Kill]));
            for faults in [&[(at, plain)][..], &[cut_off], &[(at, plain), second]] {
                let outcome =
                    Trial::new(&case, &engine, rules, &limits).check(faults, &expected).await;
                trials += 1;
                caught += usize::from(outcome.counts.replayed_failures > 0);
                reused += usize::from(outcome.result.is_ok() && outcome.counts.replayed > 0);
                conflicts += usize::from(outcome.result.is_err());
            }
        }
    }
    require_share("programs tried", programs, seeds.count(), 15);
    require_share("finished by reusing results", reused, trials, 30);
    require_share("reused a caught failure", caught, trials, 2);
    require_share("stopped at an unknown effect", conflicts, trials, 3);
}
