//! Failures that users of other orchestrators report.

use agent_jit_adapter::CallContext;
use futures::{FutureExt, join};
use jimu_core::store::{SqliteStore, StoreError};
use jimu_core::*;
use serde_json::json;

use crate::bench::*;

fn conflict<T>() -> Result<T, Error> {
    Err(StoreError::Conflict(RUN.into()).into())
}

#[tokio::test(start_paused = true)]
async fn a_resume_does_not_repeat_earlier_work() {
    let bench = Bench::new();
    bench.will("work b", [Act::Fail, Act::Fail]);
    let checked = domain("a", json!({"acceptance": [check(json!(1), json!(1))]}));
    bench.plan(plan_of([checked, domain("b", json!({}))])).await;
    for status in [Status::Failed, Status::Passed, Status::Passed] {
        assert_eq!(bench.resume().await, Ok(status));
    }
    assert_eq!((bench.jobs().as_str(), bench.script().checks), ("a b b b b?", 1));
}

#[tokio::test(start_paused = true)]
async fn of_two_resumes_at_once_only_one_proceeds() {
    let directory = tempfile::tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| Bench::on(SqliteStore::open(directory.path()).unwrap()));
    first.will("work a", [Act::Fail, Act::Fail]);
    let loaded = first.plan(chain("a")).await;
    assert_eq!(join!(first.resume(), second.resume()), (Ok(Status::Failed), conflict()));
    // The loser may be so slow that the winner has already let go.
    assert_eq!(second.resume_loaded(loaded, Resume::default()).await, conflict());
    assert_eq!((first.jobs().as_str(), second.jobs().as_str()), ("a a", ""));
}

#[tokio::test(start_paused = true)]
async fn recovery_does_not_adopt_a_run_that_is_alive() {
    let directory = tempfile::tempdir().unwrap();
    let [owner, newcomer] =
        [(); 2].map(|()| Bench::on(SqliteStore::open(directory.path()).unwrap()));
    let (run, ()) = join!(owner.plan(chain("a")), async {
        amid(1).await;
        assert_eq!(newcomer.runs().inspect(RUN).unwrap().status(), Status::Running);
        assert_eq!(newcomer.resume().await, conflict());
        assert_eq!(newcomer.try_plan(chain("x")).await, conflict());
    });
    assert_eq!(
        (run.status(), owner.jobs().as_str(), newcomer.jobs().as_str()),
        (Status::Passed, "a a?", "")
    );
}

#[tokio::test(start_paused = true)]
async fn a_plan_edited_while_awaiting_approval_does_not_run_under_the_old_yes() {
    for (plan, setup) in [(chain("x"), json!(null)), (chain("a"), json!({"agent": "another"}))] {
        let (bench, context) = (Bench::new(), CallContext::default());
        bench.script().decisions.extend([Decision::Approve, Decision::Unanswered(String::new())]);
        let edit =
            bench.jimu.plan(&bench.host, &context, RUN, Plan::from_json(plan).unwrap(), setup);
        let (original, edited) = join!(bench.try_plan(chain("a")), amid(0).then(|()| edit));
        assert_eq!(original, Err(Refusal::WrongDigest.into()));
        assert_eq!(
            (edited.unwrap().run.status(), bench.jobs().as_str()),
            (Status::AwaitingApproval, "")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_storage_error_during_recovery_is_reported_and_nothing_hangs() {
    let failed = |why: &str| Err(StoreError::Failed(why.into()).into());
    let bench = Bench::new();
    bench.will("work a", [Act::Hang, Act::Hang]);
    crash_amid(1, bench.plan(chain("a"))).await;
    bench.script().appends_left = Some(0);
    assert_eq!(bench.resume().await, failed("no writing"));
    bench.script().appends_left = None;
    let (resumed, ()) =
        join!(bench.resume(), amid(0).map(|()| bench.script().is_unreadable = true));
    assert_eq!((resumed, bench.script().at_work), (failed("no reading"), 0));
    assert_eq!(bench.resume().await, failed("no reading"));
    bench.script().is_unreadable = false;
    assert_eq!(bench.resume().await, Ok(Status::Passed));
}

#[tokio::test(start_paused = true)]
async fn verdicts_out_of_order_land_on_the_right_criteria() {
    let bench = Bench::new();
    let entries = [(3, "fail"), (1, "pass"), (2, "inconclusive")].map(
        |(id, verdict)| json!({"id": id, "verdict": verdict, "rationale": format!("about {id}")}),
    );
    bench.will("audit a", [Act::Say(json!({"criteria": entries}))]);
    let run =
        bench.plan(plan_of([domain("a", json!({"acceptance": ["One.", "Two.", "Three."]}))])).await;
    assert_eq!(found(&run, "a"), [Verdict::Pass, Verdict::Inconclusive, Verdict::Fail]);
    bench.resume().await.unwrap();
    assert_has(
        &bench.brief("work a").text,
        &["criterion 2: inconclusive. about 2", "criterion 3: fail. about 3"],
    );
}

#[tokio::test(start_paused = true)]
async fn malformed_output_on_a_retry_does_not_crash_the_run() {
    let bench = Bench::new().retrying(2);
    bench.will("work a", ["{}", "{\"n\": ", "{}", "{}"].map(|text| Act::Say(json!(text))));
    bench.will("audit a", [verdicts(&["fail"]), Act::Say(json!("{\"criteria\": ["))]);
    let run =
        bench.plan(plan_of([domain("a", json!({"output_schema": {"type": "object"}}))])).await;
    let causes: Vec<_> =
        run.domain("a").attempts.iter().filter_map(|attempt| attempt.cause).collect();
    assert_eq!(causes, [Cause::AuditFailed, Cause::InvalidOutput, Cause::AuditFailed]);
    assert_eq!(bench.resume().await, Ok(Status::Passed));
}

#[tokio::test(start_paused = true)]
async fn a_worker_that_only_describes_running_a_command_does_not_pass() {
    let tests = check(json!({"exitCode": 1}), json!({"exitCode": 0}));
    for claim in
        [Act::Say(json!("I ran the tests: {\"exitCode\": 0}")), verdicts(&["pass", "pass"])]
    {
        let bench = Bench::new();
        bench.will("work a", [claim]);
        let run = bench.plan(plan_of([domain("a", json!({"acceptance": [tests, "Done."]}))])).await;
        assert_eq!(
            (run.status(), found(&run, "a")[0], bench.script().checks),
            (Status::Paused, Verdict::Fail, 1)
        );
    }
}
