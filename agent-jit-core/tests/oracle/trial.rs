//! Trying a program with instant tools, with slow ones, and with faults.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, VirtualClock};
use agent_jit_core::journal::{JournalStore, MemoryStore};
use agent_jit_core::{Decisions, Engine, Outcome, Program, RunOptions, Start};
use futures::FutureExt;
use tokio::time::Instant;

use crate::Tally;
use crate::case::{Call, Case, check_same};
use crate::host::{Fault, Host};
use crate::random::Random;

const SLOW_ROUNDS: u64 = 3;

const STALE: &str = "data has changed";

/// A fault is tried at every call, so the work grows with the square of this.
const MOST_CALLS_FOR_RESUME: usize = 20;

/// One host and one journal, over any number of attempts.
pub(crate) struct Trial<'t> {
    program: &'t Program,
    pub(crate) host: Arc<Host>,
    pub(crate) engine: Engine,
    store: MemoryStore,
}

impl<'t> Trial<'t> {
    pub(crate) fn new(program: &'t Program, host: Host) -> Self {
        let store = MemoryStore::default();
        let engine = Engine::on_clock(Arc::new(VirtualClock(Instant::now())))
            .with_store(store.clone())
            .with_limits(host.limits.clone())
            .with_run_ids(|| "run".into());
        Self { program, host: Arc::new(host), engine, store }
    }

    /// Starts or resumes the run. It gives nothing if the run was killed.
    pub(crate) async fn attempt(&self, decisions: &Decisions) -> Option<Outcome> {
        let has_journal = self.store.read("", "run").await.is_ok();
        let start = if has_journal { Start::ResumeWith("run", decisions) } else { Start::New };
        let context = CallContext::default();
        let options = RunOptions { start, ..RunOptions::default() };
        tokio::select! {
            biased;
            outcome = self.engine.run(&*self.host, &context, self.program, options) => {
                // A killed read that was not needed leaves its signal behind.
                self.host.killed.notified().now_or_never();
                Some(outcome)
            }
            () = self.host.killed.notified() => None,
        }
    }

    async fn decide(&self, words: &[&str]) -> Result<Outcome, String> {
        let outcome = self.attempt(&Decisions::parse(&[words.join(",")])?).await;
        self.host.state().violation.take().map_or(Ok(outcome.unwrap()), Err)
    }

    /// Meets each fault in one attempt, then runs to the end.
    async fn finish(&self, faults: &[(usize, Fault)]) -> Result<Outcome, String> {
        let mut faults = faults.iter();
        loop {
            let fault = faults.next();
            let made_so_far = self.host.state().calls.len();
            self.host.state().fault = fault.map(|(at, fault)| (made_so_far + at, *fault));
            let outcome = self.attempt(&Decisions::default()).await;
            if let Some(violation) = self.host.state().violation.take() {
                return Err(violation);
            }
            if let Some(outcome) = outcome
                && (fault.is_none() || outcome.result.is_ok())
            {
                return Ok(outcome);
            }
        }
    }
}

/// With tools that answer at once, the result and every call are CPython's.
pub(crate) async fn sequential(case: &Case, program: &Program) -> Result<(), String> {
    let trial = Trial::new(program, Host::instant(case));
    let outcome = trial.finish(&[]).await;
    check_same("call", &trial.host.state().calls, &case.calls())?;
    case.check_result(&outcome?)
}

/// With tools that take time, the result and the writes are the same, and no read is added.
pub(crate) async fn overlapped(
    case: &Case,
    program: &Program,
    tally: &mut Tally,
) -> Result<(), String> {
    for round in 0..SLOW_ROUNDS {
        let trial = Trial::new(program, Host::slow(case, round));
        case.check_result(&trial.finish(&[]).await?)?;
        let state = trial.host.state();
        check_same("write", &writes(&state.calls), &writes(&case.calls()))?;
        tally.add("slow runs");
        if state.has_overlapped {
            tally.add("slow runs that overlapped reads");
        }
        if case.result.is_ok() && !case.may_stop_early {
            tally.add("slow runs that were allowed no extra read");
            let mut expected = case.calls();
            for call in &state.calls {
                let position = expected.iter().position(|other| other == call);
                expected.swap_remove(position.ok_or_else(|| format!("{call:?} is extra"))?);
            }
        }
    }
    Ok(())
}

pub(crate) fn writes(calls: &[Call]) -> Vec<Call> {
    calls.iter().filter(|call| call.is_write()).cloned().collect()
}

/// Whichever call goes wrong, resuming makes each write once.
pub(crate) async fn resumed(
    case: &Case,
    program: &Program,
    tally: &mut Tally,
) -> Result<(), String> {
    let calls = case.log.len();
    if case.result.is_err() || case.successful_writes() == 0 || calls > MOST_CALLS_FOR_RESUME {
        return Ok(());
    }
    tally.add("programs resumed");
    // A fault that a handler caught would change what the program means.
    let [refusal, loss] = if case.source.contains("try:") {
        [Fault::Deny, Fault::Kill]
    } else {
        [Fault::Fail, Fault::Interrupt]
    };
    let mut random = Random(case.seed);
    for at in 0..calls {
        let second = (random.below(calls - at), random.pick(&[refusal, Fault::Kill]));
        let cut_off = (at, random.pick(&[loss, Fault::Kill]));
        for faults in [&[(at, refusal)][..], &[cut_off], &[(at, refusal), second]] {
            let trial = Trial::new(program, Host::slow(case, at as u64));
            let checked = check_resume(case, &trial, faults, tally).await;
            checked.map_err(|error| format!("after {faults:?}: {error}"))?;
        }
    }
    Ok(())
}

/// The host refuses a write that is not CPython's next, so counting those made is enough.
async fn check_resume(
    case: &Case,
    trial: &Trial<'_>,
    faults: &[(usize, Fault)],
    tally: &mut Tally,
) -> Result<(), String> {
    let mut outcome = trial.finish(faults).await?;
    tally.add("resume trials");
    let lost_write = trial.host.state().lost_write;
    if let Some(has_succeeded) = lost_write {
        if !says(&outcome, "may or may not have happened") && !says(&outcome, STALE) {
            return Err(format!("gave {:?} and did not stop", outcome.result));
        }
        // A write that is declared made has no result, so any other program has it undone.
        let word = if has_succeeded && case.ignores_write_results() {
            tally.add("resume trials that declared a write made");
            "made"
        } else {
            tally.add("resume trials that declared a write not made");
            trial.host.state().made.pop_if(|_| has_succeeded);
            "not_made"
        };
        outcome = trial.decide(&[word]).await?;
    }
    let mut words = Vec::new();
    loop {
        if !case.is_steady && says(&outcome, STALE) && !words.contains(&"old_data") {
            // The run's own writes have changed what it read.
            tally.add("resume trials that chose the old data");
            words.push("old_data");
        } else if says(&outcome, "has made this call already") && !words.contains(&"repeat") {
            // The engine cannot tell this from a retry for want of the first one's result.
            tally.add("resume trials that meant to repeat a write declared made");
            words.push("repeat");
        } else {
            break;
        }
        outcome = trial.decide(&words).await?;
    }
    // A handler around a write gets no exception that the missing result may have caused.
    if lost_write == Some(true) && says(&outcome, "The program then raised") {
        tally.add("resume trials that stopped at a handler around a write declared made");
        return Ok(());
    }
    let state = trial.host.state();
    if outcome.counts.replayed > 0 {
        tally.add("resume trials that reused results");
    }
    case.check_result(&outcome)?;
    if state.made.len() != case.successful_writes() {
        return Err(format!("made only {:?}", state.made));
    }
    Ok(())
}

fn says(outcome: &Outcome, words: &str) -> bool {
    outcome.result.as_ref().is_err_and(|error| error.message().contains(words))
}
