//! Generated programs, compared with what CPython made of them. `run.sh` runs this.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod case;
mod host;
mod random;
mod rehearsal;
mod trial;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};

use agent_jit_adapter::CallContext;
use agent_jit_core::Engine;
use case::Case;
use host::Host;

const FAILURES_SHOWN: usize = 5;

#[derive(Default)]
struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    fn add(&mut self, what: &'static str) {
        *self.0.entry(what).or_default() += 1;
    }

    /// Keeps the test from passing because its programs do nothing. A few say nothing of shares.
    fn require_share(&self, part: &str, whole: &str, percent: usize) {
        let count = |what| self.0.get(what).copied().unwrap_or(0);
        let is_enough = count("programs") < 200 || count(part) * 100 > count(whole) * percent;
        assert!(is_enough, "{part} are under {percent}% of {whole}");
    }
}

async fn check(engine: &Engine, case: &Case, tally: &mut Tally) -> Result<(), String> {
    tally.add("programs");
    if case.result.is_ok() {
        tally.add("programs that give a value");
    }
    if case.successful_writes() > 0 {
        tally.add("programs that write");
    }
    let program = engine.compile(&Host::instant(case), &CallContext::default(), &case.source);
    let program = match program {
        Ok(program) => program,
        Err(rejection) if rejection.diagnostics().iter().all(|found| case.has_fault(found)) => {
            tally.add("programs rejected for a key that is never there");
            return Ok(());
        }
        Err(rejection) => return Err(format!("rejected: {:?}", rejection.diagnostics())),
    };
    trial::sequential(case, &program).await.map_err(|error| format!("sequential: {error}"))?;
    trial::overlapped(case, &program, tally).await.map_err(|error| format!("slow: {error}"))?;
    rehearsal::approved(case, &program, tally).await?;
    trial::resumed(case, &program, tally).await.map_err(|error| format!("resumed: {error}"))
}

#[tokio::test(start_paused = true)]
#[ignore = "needs the cases that run.sh records with Python"]
async fn programs_do_what_they_do_in_cpython() {
    let file = File::open(std::env::var("ORACLE_CASES").unwrap()).unwrap();
    let engine = Engine::new();
    let mut tally = Tally::default();
    let mut failures = Vec::new();
    for line in BufReader::new(file).lines() {
        let case: Case = serde_json::from_str(&line.unwrap()).unwrap();
        if let Err(error) = check(&engine, &case, &mut tally).await {
            println!("seed {}: {error}", case.seed);
            failures.push(case);
        }
    }
    failures.sort_by_key(|case| case.source.len());
    for case in failures.iter().take(FAILURES_SHOWN) {
        println!("\n# seed {}\n{}", case.seed, case.source);
    }
    for (what, count) in &tally.0 {
        println!("{count:>8} {what}");
    }
    assert_eq!(failures.len(), 0, "programs failed; the shortest are above");
    tally.require_share("programs that give a value", "programs", 80);
    tally.require_share("complete previews compared", "rehearsal trials", 15);
    tally.require_share("programs resumed", "programs", 10);
    tally.require_share("slow runs that overlapped reads", "slow runs", 30);
    tally.require_share("slow runs that were allowed no extra read", "slow runs", 50);
    tally.require_share("resume trials that reused results", "resume trials", 20);
}
