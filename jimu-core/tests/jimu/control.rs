//! Approving, revising, pausing, cancelling, resuming and watching a run.

use agent_jit_adapter::CallContext;
use futures::{FutureExt, StreamExt, join};
use jimu_core::store::StoreError;
use jimu_core::*;
use serde_json::{Value as Json, json};

use crate::bench::*;

fn audit_only() -> Resume {
    Resume { audit_only: true, ..Resume::default() }
}

/// `b` needs `a`, `c` needs nothing, and `d` needs `b`.
fn branching() -> Json {
    let needs = [("a", json!([])), ("b", json!(["a"])), ("c", json!([])), ("d", json!(["b"]))];
    plan_of(needs.map(|(id, needs)| domain(id, json!({"needs": needs}))))
}

#[tokio::test(start_paused = true)]
async fn a_rejected_plan_runs_nothing_and_carries_the_feedback() {
    let bench = Bench::new();
    bench.script().decisions.push_back(Decision::Reject(Some("Too vague".into())));
    let plan = plan_of([domain("a", json!({"acceptance": [check(json!(1), json!(1))]}))]);
    let outcome = bench.try_plan(plan.clone()).await.unwrap();
    assert_has(&outcome.reply(), &["rejected", "| Too vague"]);
    assert_eq!(bench.resume().await, Err(Refusal::NotApproved.into()));
    assert_eq!((bench.jobs().as_str(), bench.script().checks), ("", 0));
    assert_eq!(bench.plan(plan).await.approved().unwrap().revision, 2);
}

#[tokio::test(start_paused = true)]
async fn with_nobody_to_ask_the_plan_waits() {
    let bench = Bench::new();
    bench.script().decisions.extend(vec![Decision::Unanswered("Ask at the desk.".into()); 2]);
    assert_has(
        &bench.try_plan(chain("a")).await.unwrap().reply(),
        &["awaiting approval", "Ask at the desk."],
    );
    assert_eq!(bench.resume().await, Ok(Status::AwaitingApproval));
    assert_eq!(
        bench.runs().tell(RUN, Command::Approve("0".repeat(64))),
        Err(Refusal::WrongDigest.into())
    );
    let digest = bench.proposals()[0].revision.digest.clone();
    assert_eq!(bench.runs().tell(RUN, Command::Approve(digest)).unwrap().status(), Status::Ready);
    assert_eq!(bench.jobs(), "");
    assert_eq!((bench.resume().await, bench.proposals().len()), (Ok(Status::Passed), 2));
}

#[test]
fn an_approval_names_the_setup_and_a_lost_job_is_never_retried() {
    for (ending, cause) in [
        (Ending::Lost("Gone.".into()), Cause::Crashed),
        (Ending::Interrupted("Gone.".into()), Cause::Interrupted),
    ] {
        let (mut run, plan) = (Run::new(RUN), Plan::from_json(chain("a")).unwrap());
        let tell = |run: &mut Run, command| {
            run.decide(command)
                .map(|events| events.iter().for_each(|event| run.apply(event).unwrap()))
        };
        tell(&mut run, Command::Propose(plan.clone().into(), json!({"agent": "one"}))).unwrap();
        let other = Revision::digest_with(&plan.digest(), &json!({"agent": "two"}));
        for digest in [plan.digest(), other] {
            assert_eq!(tell(&mut run, Command::Approve(digest)), Err(Refusal::WrongDigest));
        }
        let digest = run.pending().unwrap().approval_digest();
        tell(&mut run, Command::Approve(digest)).unwrap();
        tell(&mut run, Command::Resume(Resume::default())).unwrap();
        let attempt = run.job().unwrap().attempt;
        tell(&mut run, Command::Finished { attempt, ending, retries: 9 }).unwrap();
        assert_eq!((run.status(), run.domain("a").cause), (Status::Paused, Some(cause)));
        assert_has(&run.report(1, 99), &["| Gone."]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_revision_keeps_the_passed_domains_that_it_leaves_untouched() {
    let cases = [
        ("/goal", json!("Reworded"), ""),
        ("/domains/0/scope", json!("Otherwise."), " a a? b b? d d?"),
        ("/domains/1/acceptance", json!(["Better."]), " b b? d d?"),
        ("/domains/2/needs", json!(["a"]), " c c?"),
        ("/domains/3/id", json!("e"), " e e?"),
    ];
    for (place, value, again) in cases {
        let (bench, mut plan) = (Bench::new(), branching());
        bench.plan(plan.clone()).await;
        *plan.pointer_mut(place).unwrap() = value;
        assert_eq!(bench.plan(plan).await.status(), Status::Passed);
        assert_eq!(bench.jobs(), format!("a a? b b? c c? d d?{again}"));
        let kept = bench.proposals()[1].text.matches("will not run again").count();
        assert_eq!(kept, 4 - again.matches('?').count());
    }
}

#[tokio::test(start_paused = true)]
async fn a_rejected_revision_leaves_the_approved_plan_in_force() {
    let bench = Bench::new();
    bench.will("audit a", [verdicts(&["fail"])]);
    bench.plan(chain("a")).await;
    bench.script().decisions.push_back(Decision::Reject(None));
    assert_has(&bench.try_plan(chain("x")).await.unwrap().reply(), &["The user rejected"]);
    // The plan in force, sent again, was not what the user rejected.
    let reply = bench.try_plan(chain("a")).await.unwrap().reply();
    assert_lacks(&reply, &["The user rejected"]);
    assert_has(&reply, &[RESUME_TOOL]);
    assert_eq!((bench.resume().await, bench.jobs().as_str()), (Ok(Status::Passed), "a a? a a?"));
}

#[tokio::test(start_paused = true)]
async fn the_next_attempt_gets_the_rationale_and_the_note() {
    let bench = Bench::new();
    bench.will("audit a", [verdicts(&["fail"])]);
    bench.will("work a", [Act::Say(json!("first")), Act::Fail]);
    assert_eq!(bench.plan(chain("ab")).await.status(), Status::Paused);
    let noted = Resume { note: Some("Mind the gap".into()), ..Resume::default() };
    assert_eq!(bench.resume_with(noted).await, Ok(Status::Failed));
    assert_has(&bench.brief("work a").text, &["saw fail", "Mind the gap"]);
    assert_eq!(bench.resume().await, Ok(Status::Passed));
    assert_has(&bench.brief("work a").text, &["saw fail", "Mind the gap", "it broke"]);
    assert_lacks(&bench.brief("work b").text, &["saw fail", "Mind the gap"]);
}

#[tokio::test(start_paused = true)]
async fn audit_only_judges_the_existing_work() {
    let bench = Bench::new();
    bench.will("audit a", [verdicts(&["fail"])]);
    bench.will("work b", [Act::Fail]);
    bench.plan(chain("ab")).await;
    assert_eq!(bench.resume_with(audit_only()).await, Ok(Status::Failed));
    assert_has(&bench.brief("work b").text, &["<a1>"]);
    assert_eq!(
        bench.resume_with(audit_only()).await,
        Err(Refusal::NothingToAudit("b".into()).into())
    );
    assert_eq!(bench.jobs(), "a a? a? b");
}

#[tokio::test(start_paused = true)]
async fn going_back_invalidates_what_depends_on_it_and_nothing_else() {
    for (id, again) in [("a", "a a? b b? d d?"), ("b", "b b? d d?"), ("c", "c c?")] {
        let bench = Bench::new();
        bench.plan(branching()).await;
        assert_eq!(bench.resume_with(from(id)).await, Ok(Status::Passed));
        assert_eq!(bench.jobs(), format!("a a? b b? c c? d d? {again}"));
        assert_has(&bench.brief("work d").text, &[if id == "c" { "<b1>" } else { "<b2>" }]);
    }
}

#[tokio::test(start_paused = true)]
async fn work_made_from_a_replaced_input_cannot_be_audited() {
    let bench = Bench::new();
    bench.will("work b", [Act::Say(json!("stale")), Act::Fail]);
    bench.plan(chain("abc")).await;
    assert_eq!(bench.resume_with(from("a")).await, Ok(Status::Failed));
    assert_eq!(
        bench.resume_with(audit_only()).await,
        Err(Refusal::NothingToAudit("b".into()).into())
    );
}

#[tokio::test(start_paused = true)]
async fn from_cannot_skip_ahead() {
    let bench = Bench::new();
    bench.will("audit a", [verdicts(&["fail"])]);
    let run = bench.plan(chain("ab")).await;
    for id in ["b", "nowhere"] {
        assert_eq!(bench.resume_with(from(id)).await, Err(Refusal::BadFrom(id.into()).into()));
    }
    assert_eq!(bench.runs().load(RUN), Ok(run));
}

#[tokio::test(start_paused = true)]
async fn retries_are_off_unless_set_and_count_for_each_domain() {
    assert_eq!(Settings::default().retries, 0);
    let bench = Bench::new().retrying(2);
    bench.will("work a", [Act::Fail, Act::Hang]);
    bench.will(
        "audit b",
        [Act::Hang, verdicts(&["fail"]), verdicts(&["fail"]), verdicts(&["fail"])],
    );
    assert_eq!(bench.plan(chain("ab")).await.status(), Status::Paused);
    assert_eq!(bench.jobs(), "a a a a? b b? b? b b?");
    assert_eq!(bench.resume().await, Ok(Status::Passed));
}

#[tokio::test(start_paused = true)]
async fn a_pause_stops_the_agent_and_loses_no_finished_work() {
    for (step, jobs) in [(1, "a a a? b b?"), (2, "a a? a? b b?"), (3, "a a? b b b?")] {
        for is_by_context in [false, true] {
            let (bench, context) = (Bench::new().retrying(3), CallContext::default());
            let plan = Plan::from_json(chain("ab")).unwrap();
            let (outcome, ()) =
                join!(bench.jimu.plan(&bench.host, &context, RUN, plan, Json::Null), async {
                    amid(step).await;
                    if is_by_context {
                        context.cancellation().cancel();
                    } else {
                        bench.runs().tell(RUN, Command::Pause).unwrap();
                    }
                });
            assert_eq!(outcome.unwrap().run.status(), Status::Paused);
            assert!(
                matches!(bench.script().seen.last(), Some(Seen::Briefed(..))),
                "the agent went on"
            );
            assert_has(&bench.last_event(), &["paused (requested)"]);
            assert_eq!((bench.resume().await, bench.jobs().as_str()), (Ok(Status::Passed), jobs));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_stops_the_agent_and_is_final() {
    let bench = Bench::new();
    bench.will("work a", [Act::Hang]);
    let (run, _) =
        join!(bench.plan(chain("ab")), amid(1).map(|()| bench.runs().tell(RUN, Command::Cancel)));
    assert_eq!((run.status(), bench.script().at_work), (Status::Cancelled, 0));
    assert_eq!(bench.resume_with(from("a")).await, Err(Refusal::Cancelled.into()));
    assert_eq!(bench.try_plan(chain("x")).await, Err(Refusal::Cancelled.into()));
}

#[tokio::test(start_paused = true)]
async fn a_yes_after_a_cancellation_starts_nothing() {
    let bench = Bench::new();
    let cancel = amid(0).map(|()| bench.runs().tell(RUN, Command::Cancel).unwrap());
    assert_eq!(join!(bench.try_plan(chain("a")), cancel).0, Err(Refusal::WrongDigest.into()));
    assert_eq!(bench.jobs(), "");
}

#[tokio::test(start_paused = true)]
async fn a_superseded_attempt_cannot_write() {
    let bench = Bench::new();
    crash_amid(1, bench.plan(chain("a"))).await;
    let mut stale = bench.runs().load(RUN).unwrap();
    let attempt = stale.job().unwrap().attempt;
    let late = Command::Finished { attempt, ending: Ending::Output(json!("late")), retries: 0 };
    crash_amid(0, bench.resume()).await;
    let log = bench.log();
    assert_eq!(
        bench.runs().record(&mut stale, "", late.clone()),
        Err(StoreError::Conflict(RUN.into()).into())
    );
    assert_eq!(bench.runs().tell(RUN, late), Err(Refusal::Superseded.into()));
    assert_eq!(bench.log(), log);
}

#[tokio::test(start_paused = true)]
async fn a_crashed_run_shows_as_paused_and_waits_to_be_resumed() {
    let bench = Bench::new().retrying(3);
    crash_amid(1, bench.plan(chain("a"))).await;
    let log = bench.log();
    assert_eq!(bench.runs().inspect(RUN).unwrap().domain("a").cause, Some(Cause::Crashed));
    assert_eq!(bench.log(), log);
    assert_eq!(
        (bench.plan(chain("a")).await.status(), bench.jobs().as_str()),
        (Status::Paused, "a")
    );
}

/// The pause that `inspect` shows is not stored, so it must not be mistaken for whatever is stored next.
#[tokio::test(start_paused = true)]
async fn an_inspected_run_resumes_as_a_loaded_one_does() {
    let conflict = Err(StoreError::Conflict(RUN.into()).into());
    for (meanwhile, expected) in [(None, Ok(Status::Passed)), (Some(Command::Cancel), conflict)] {
        let bench = Bench::new();
        crash_amid(1, bench.plan(chain("a"))).await;
        let inspected = bench.runs().inspect(RUN).unwrap();
        meanwhile.into_iter().for_each(|command| drop(bench.runs().tell(RUN, command)));
        assert_eq!(bench.resume_loaded(inspected, Resume::default()).await, expected);
    }
}

/// A pause is both recorded here and seen by the run here.
#[tokio::test(start_paused = true)]
async fn the_stream_has_each_event_once_and_only_when_it_is_stored() {
    let bench = Bench::new();
    let (mut events, mut heard) = (bench.runs().subscribe(), Vec::new());
    drop(bench.runs().subscribe());
    let run = async {
        join!(bench.plan(chain("ab")), amid(3).map(|()| bench.runs().tell(RUN, Command::Pause)))
            .1
            .unwrap();
        bench.resume().await.unwrap();
        bench.script().appends_left = Some(0);
        bench.resume_with(from("a")).await.unwrap_err();
    };
    let listen = async {
        while let Ok(Some((id, event))) = tokio::time::timeout(STEP * 9, events.next()).await {
            assert!(id == RUN && bench.log().contains(&event));
            heard.push(event);
        }
    };
    join!(run, listen);
    assert_eq!(heard, bench.log());
}
