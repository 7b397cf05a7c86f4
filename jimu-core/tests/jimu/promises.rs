//! The six promises, over random requests, verdicts and crashes.
//!
//! They are judged from what the person and the agents saw and from the stored log, never from [`Run`].

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use jimu_core::store::{EventStore, MemoryStore, StoreError};
use jimu_core::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use proptest::{collection, option};
use serde_json::{Value as Json, json};

use crate::bench::*;

const IDS: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Debug, Clone)]
enum Request {
    /// For each domain: whether it is reworded, and whether it needs nothing.
    Plan(Vec<(bool, bool)>),
    Resume(Resume),
}

#[derive(Debug, Clone)]
enum Mishap {
    Told(u32, Command),
    Rival(u32),
    Crash(u32),
    CrashAtAppend(usize, bool),
}

#[derive(Debug, Clone)]
struct Turn {
    request: Request,
    decision: Decision,
    acts: Vec<(String, Act)>,
    mishap: Option<Mishap>,
}

fn turn() -> impl Strategy<Value = Turn> {
    let rarely = || proptest::bool::weighted(0.2);
    let request = prop_oneof![
        2 => collection::vec((rarely(), rarely()), 2..=4).prop_map(Request::Plan),
        3 => (option::weighted(0.4, select(&IDS[..])), rarely()).prop_map(|(id, audit_only)| {
            Request::Resume(Resume { from: id.map(String::from), note: None, audit_only })
        }),
    ];
    let others = vec![Decision::Reject(None), Decision::Unanswered(String::new())];
    let decision = prop_oneof![3 => Just(Decision::Approve), 1 => select(others)];
    let acts = vec![
        Act::Fail,
        Act::Panic,
        Act::Hang,
        verdicts(&["fail"]),
        verdicts(&["false"]),
        verdicts(&[]),
    ];
    let act = (select(&["work", "audit", "audit"][..]), select(&IDS[..]), select(acts))
        .prop_map(|(job, id, act)| (format!("{job} {id}"), act));
    let mishap = prop_oneof![
        4 => (0..6u32).prop_map(|step| Mishap::Told(step, Command::Pause)),
        1 => (0..6u32).prop_map(|step| Mishap::Told(step, Command::Cancel)),
        4 => (0..6u32).prop_map(Mishap::Rival),
        4 => (0..6u32).prop_map(Mishap::Crash),
        4 => (0..7usize, any::<bool>()).prop_map(|(count, after)| Mishap::CrashAtAppend(count, after)),
    ];
    (request, decision, collection::vec(act, 0..3), option::of(mishap))
        .prop_map(|(request, decision, acts, mishap)| Turn { request, decision, acts, mishap })
}

async fn play(bench: &Bench, turn: &Turn) {
    bench.script().decisions = [turn.decision.clone()].into();
    turn.acts.iter().for_each(|(job, act)| bench.will(job, [act.clone()]));
    let request = async {
        let status = match &turn.request {
            Request::Resume(resume) => bench.resume_with(resume.clone()).await,
            Request::Plan(edits) => {
                let domains = edits.iter().zip(IDS).map(|(&(is_reworded, is_alone), id)| {
                    let needs = is_alone.then_some(json!([]));
                    domain(id, json!({"scope": format!("Do {id}, {is_reworded}."), "needs": needs}))
                });
                bench.try_plan(plan_of(domains)).await.map(|Outcome { run, .. }| {
                    assert_eq!(
                        bench.runs().load(RUN).as_ref(),
                        Ok(&run),
                        "6: the state is not the fold"
                    );
                    run.status()
                })
            }
        };
        assert!(
            !matches!(status, Ok(Status::Running) | Err(Error::Store(StoreError::Damaged(_)))),
            "{status:?}"
        );
    };
    match turn.mishap.clone() {
        None => request.await,
        Some(Mishap::Crash(step)) => {
            drop(tokio::time::timeout(STEP * step + STEP / 2, request).await)
        }
        Some(Mishap::CrashAtAppend(count, after)) => {
            bench.script().appends_left = Some(count);
            bench.script().dies_after_writing = after;
            request.await;
            bench.script().appends_left = None;
        }
        Some(Mishap::Rival(step)) => {
            futures::join!(request, async {
                amid(step).await;
                if bench.script().at_work > 0 {
                    assert_eq!(
                        bench.resume().await,
                        Err(StoreError::Conflict(RUN.into()).into()),
                        "5"
                    );
                }
            });
        }
        Some(Mishap::Told(step, command)) => {
            futures::join!(request, async {
                amid(step).await;
                let was_at_work = bench.script().at_work > 0;
                assert!(
                    bench.runs().tell(RUN, command).is_ok() || !was_at_work,
                    "4: it could not be stopped"
                );
                tokio::time::sleep(STEP / 4).await;
                assert_eq!(bench.script().at_work, 0, "4: the agent went on");
            });
        }
    }
    let script = bench.script();
    assert!(script.at_work == 0 && script.most_at_work <= 1, "5: agents overlapped");
}

/// A naive account of a run, kept apart from the real one.
#[derive(Default)]
struct Witness {
    log: Vec<Recorded>,
    domains: Vec<Domain>,
    outputs: HashMap<String, Arc<Json>>,
    passed: HashSet<String>,
    /// Domains whose last attempt ended without passing.
    stopped: HashSet<String>,
}

impl Witness {
    fn invalidate(&mut self, id: &str) {
        self.passed.remove(id);
        let dependents =
            self.domains.iter().filter(|domain| domain.needs.iter().any(|needed| needed == id));
        for dependent in dependents.map(|domain| domain.id.clone()).collect::<Vec<_>>() {
            self.outputs.remove(&dependent);
            self.invalidate(&dependent);
        }
    }

    fn judge(&mut self, turn: &Turn, retries: u32, seen: &[Seen], log: Vec<Recorded>) {
        assert!(log.starts_with(&self.log), "6: the log was rewritten");
        let (mut is_asked_for, mut back_to) = match &turn.request {
            Request::Resume(resume) => (true, resume.from.clone()),
            Request::Plan(_) => (false, None),
        };
        let (mut starts, mut briefed) = (HashMap::<_, HashSet<_>>::new(), 0);
        for recorded in &log[self.log.len()..] {
            match &recorded.event {
                Event::Plan(revision) if revision.verdict == Approval::Approved => {
                    let is_yes = |seen: &Seen| matches!(seen, Seen::Answered(shown, Decision::Approve) if shown.revision.plan == revision.plan);
                    assert!(seen.iter().any(is_yes), "1: nobody approved this plan");
                    for old in std::mem::replace(&mut self.domains, revision.plan.domains.clone()) {
                        if !self.domains.contains(&old) {
                            self.outputs.remove(&old.id);
                            self.invalidate(&old.id);
                        }
                    }
                    is_asked_for = true;
                }
                Event::Progress(progress) => {
                    let Progress { domain: id, attempt, .. } = progress;
                    if matches!(progress.cause, None | Some(Cause::Reopened)) {
                        back_to.take().into_iter().for_each(|id| self.invalidate(&id));
                    }
                    if progress.state == ProgressState::Running {
                        assert!(
                            is_asked_for || !self.stopped.contains(id),
                            "4: {id} was rerun unasked"
                        );
                        is_asked_for = true;
                        let starts = starts.entry(id).or_default();
                        starts.insert(attempt);
                        assert!(
                            starts.len() <= 1 + retries as usize,
                            "3: {id} went on after a failure"
                        );
                    }
                    self.follow(progress, seen);
                }
                _ => {}
            }
            let mut briefs = seen.iter().filter_map(|seen| match seen {
                Seen::Briefed(brief, stored) if stored.last() == Some(recorded) => Some(brief),
                _ => None,
            });
            briefs.next().into_iter().for_each(|brief| {
                self.check_brief(brief, &recorded.event);
                briefed += 1;
            });
        }
        let agents = seen.iter().filter(|seen| matches!(seen, Seen::Briefed(..))).count();
        assert_eq!(agents, briefed, "6: an agent started with no event of its own");
        self.log = log;
    }

    fn follow(&mut self, progress: &Progress, seen: &[Seen]) {
        let id = &progress.domain;
        match progress.state {
            ProgressState::Running => {
                let next = self.domains.iter().find(|domain| !self.passed.contains(&domain.id));
                assert_eq!(
                    next.map(|domain| &domain.id),
                    Some(id),
                    "2, 4: not the first unpassed domain"
                );
                if let Some(output) = &progress.output {
                    let is_said = |seen: &Seen| matches!(seen, Seen::Replied(brief, said) if brief.attempt.domain == *id && *said == **output);
                    let before = self.outputs.insert(id.clone(), output.clone());
                    assert!(
                        seen.iter().any(is_said) || before.as_ref() == Some(output),
                        "3: stale work"
                    );
                }
            }
            ProgressState::Passed => {
                let attempt = AttemptId { domain: id.clone(), number: progress.attempt };
                let is_pass = |seen: &Seen| {
                    matches!(seen, Seen::Replied(brief, said) if brief.role == Role::Auditor
                        && brief.attempt == attempt && said["criteria"][0]["verdict"] == "pass")
                };
                assert!(seen.iter().any(is_pass), "2: no auditor passed {attempt:?}");
                self.passed.insert(id.clone());
                self.stopped.remove(id);
            }
            ProgressState::Paused | ProgressState::Failed => drop(self.stopped.insert(id.clone())),
        }
    }

    fn check_brief(&self, brief: &Brief, last_stored: &Event) {
        let AttemptId { domain: id, number } = &brief.attempt;
        let stage = if brief.role == Role::Worker { "running" } else { "auditing" };
        assert!(
            last_stored.to_string().starts_with(&format!("{id} attempt {number}: {stage}")),
            "6: {brief:?}"
        );
        let domain = self
            .domains
            .iter()
            .find(|domain| domain.id == *id)
            .expect("1: it is in no approved plan");
        assert_has(&brief.text, &[&domain.scope]);
        assert_eq!(brief.text.matches("of=\"domain ").count(), domain.needs.len());
        for needed in &domain.needs {
            let output = &self.outputs[needed];
            assert_has(&brief.text, &[&output.as_str().map_or(output.to_string(), String::from)]);
        }
    }
}

async fn hold(retries: u32, turns: &[Turn]) -> Bench {
    let (bench, mut witness) = (Bench::new().retrying(retries), Witness::default());
    for turn in turns {
        play(&bench, turn).await;
        let seen = std::mem::take(&mut bench.script().seen);
        witness.judge(turn, retries, &seen, bench.log());
    }
    let is_complete = !witness.domains.is_empty()
        && witness.domains.iter().all(|domain| witness.passed.contains(&domain.id));
    if let Ok(status @ (Status::Passed | Status::Paused | Status::Failed)) =
        bench.runs().inspect(RUN).map(|run| run.status())
    {
        assert_eq!(status == Status::Passed, is_complete, "2: the run is {status}");
    }
    bench
}

fn plain(request: Request) -> Turn {
    Turn { request, decision: Decision::Approve, acts: Vec::new(), mishap: None }
}

#[test]
fn they_hold_whatever_happens() {
    let config = Config {
        cases: 400,
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&(0..3u32, collection::vec(turn(), 1..12)), |(retries, turns)| {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .start_paused(true)
            .build()?;
        runtime.block_on(hold(retries, &turns));
        Ok(())
    });
    result.unwrap();
}

/// A run with a failed audit, a failed worker and a return to its first domain, then enough to finish it.
fn eventful() -> Vec<Turn> {
    let plan = plain(Request::Plan(vec![(false, false); 3]));
    let acts = vec![("audit b".to_owned(), verdicts(&["fail"])), ("work c".to_owned(), Act::Fail)];
    let resume = plain(Request::Resume(Resume::default()));
    let mut turns = vec![
        Turn { acts, ..plan.clone() },
        resume.clone(),
        plain(Request::Resume(from("a"))),
        plan,
    ];
    turns.extend(vec![resume; 3]);
    turns
}

#[tokio::test(start_paused = true)]
async fn they_hold_through_a_crash_before_and_after_every_append() {
    for (index, count) in (0..3).flat_map(|index| (0..9).map(move |count| (index, count))) {
        for after in [false, true] {
            let mut turns = eventful();
            turns[index].mishap = Some(Mishap::CrashAtAppend(count, after));
            assert_eq!(hold(0, &turns).await.runs().load(RUN).unwrap().status(), Status::Passed);
        }
    }
}

/// Stricter than a real crash, which cannot fall between the events of one append.
#[tokio::test(start_paused = true)]
async fn a_log_cut_at_any_event_resumes_and_repeats_no_passed_domain() {
    let log = hold(0, &eventful()).await.log();
    for length in 1..=log.len() {
        let store = MemoryStore::default();
        store.append(RUN, "", &log[..length]).unwrap();
        let bench = Bench::on(store);
        assert_eq!(bench.resume().await, Ok(Status::Passed), "after {length} events");
        for id in ["a", "b", "c"] {
            let last = log[..length]
                .iter()
                .map(|recorded| recorded.event.to_string())
                .rfind(|line| line.starts_with(id));
            let had_passed = last.is_some_and(|line| line.ends_with("passed"));
            assert_eq!(bench.jobs().contains(id), !had_passed, "{id} after {length} events");
        }
    }
}
