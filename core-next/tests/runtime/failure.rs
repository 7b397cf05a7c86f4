//! How a run stops, and what the model is told.

use std::pin::pin;
use std::time::Duration;

use agent_jit_core::{CallState, ErrorKind, Limits, Outcome};
use futures::FutureExt;
use insta::assert_snapshot;

use crate::bench::{Bench, assert_fails, brief, check};

fn states(outcome: &Outcome) -> Vec<CallState> {
    outcome.effects.iter().map(|effect| effect.state).collect()
}

async fn report(source: &str) -> String {
    let bench = Bench::with(Limits { effects: 20_000, ..Limits::default() });
    bench.run(source).await.reply().unwrap_err()
}

#[tokio::test(start_paused = true)]
async fn the_first_error_in_program_order_wins_and_nothing_later_starts() {
    check(
        Limits { in_flight: 2, ..Limits::default() },
        &[
            (
                "return [read(id=1, ms=30, end='deny'), read(id=2, end='fail'), read(id=3)]",
                "Denied",
                "1@0 2@0 end@30",
            ),
            ("return [read(id=1, end='fail'), read(id=2, ms=90)]", "Tool", "1@0 2@0 end@10"),
            // The effect in flight is awaited.
            (
                "return map([10, 50, 20], send(id=_, ms=_, end='fail' if _ == 10 else ''))",
                "Tool",
                "10@0 50@0 end@50",
            ),
        ],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn try_catches_only_tool_and_data_errors() {
    check(
        Limits { calls: 1, ..Limits::default() },
        &[
            ("return try(read(id=1, end='fail')).error", r#""it broke""#, "1@0 end@10"),
            ("return try(read(id=1).name, default=2)", "2", "1@0 end@10"),
            (
                "return try(read(id=1, end='panic')).error",
                r#""the tool panicked: oops""#,
                "1@0 end@10",
            ),
            ("return try(read(id=1, end='lose'), default=2)", "2", "1@0 end@10"),
            ("return try(put(id=1, end='lose'), default=2)", "Interrupted", "1@0 end@10"),
            ("return try(put(id=1, end='deny'), default=2)", "Denied", "1@0 end@10"),
            ("return try(read(id=read(id=1)), default=2)", "Limit", "1@0 end@10"),
        ],
    )
    .await;
}

/// The run used to go on, and even succeed, with an effect that was denied or unknown.
#[tokio::test(start_paused = true)]
async fn a_caught_failure_does_not_hide_what_befell_an_overlapping_effect() {
    check(
        Limits::default(),
        &[
            (
                "return try(map(['fail', 'lose'], send(id=_, end=_)), default=0)",
                "Interrupted",
                "fail@0 lose@0 end@10",
            ),
            (
                "try(map(['fail', 'deny'], send(id=_, end=_)))\nreturn put(id=1)",
                "Denied",
                "fail@0 deny@0 end@10",
            ),
        ],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_is_cut_off_is_unknown() {
    const SOURCE: &str = "put(id=1)\ntry(put(id=2, ms=900))\nreturn put(id=3)";
    let time = Duration::from_millis(100);
    for (limits, words, timeline) in [
        (
            Limits { call_time: time, ..Limits::default() },
            "call time limit (100ms)",
            "1@0 2@10 end@110",
        ),
        (
            Limits { run_time: time, ..Limits::default() },
            "run time limit (100ms)",
            "1@0 2@10 end@100",
        ),
    ] {
        let bench = Bench::with(limits);
        let outcome = bench.run(SOURCE).await;
        assert_fails(&outcome, ErrorKind::Limit, words);
        assert_eq!(
            (states(&outcome), &*bench.timeline()),
            (vec![CallState::Done, CallState::Unknown], timeline)
        );
    }
    let bench = Bench::new();
    let cancel = tokio::time::sleep(time).map(|()| bench.context.cancellation().cancel());
    let (outcome, ()) = tokio::join!(bench.run(SOURCE), cancel);
    assert_fails(&outcome, ErrorKind::Cancelled, "cancelled");
    assert_eq!(
        (states(&outcome), &*bench.timeline()),
        (vec![CallState::Done, CallState::Unknown], "1@0 2@10 end@100")
    );
    assert_eq!(bench.run(SOURCE).await.counts.calls, 0);
}

#[tokio::test(start_paused = true)]
async fn long_pure_work_yields_and_can_be_cancelled() {
    let bench = Bench::new();
    let mut run =
        pin!(bench.run("return sum([len([x + y for y in range(3000)]) for x in range(3000)])"));
    assert!((0..3).all(|_| run.as_mut().now_or_never().is_none()));
    bench.context.cancellation().cancel();
    let outcome = run.now_or_never().unwrap();
    assert_fails(&outcome, ErrorKind::Cancelled, "cancelled");
    assert!(outcome.counts.steps < 1_000_000, "{} steps", outcome.counts.steps);
}

#[tokio::test(start_paused = true)]
async fn a_very_deep_result_is_an_error() {
    let bench = Bench::new();
    assert_fails(
        &bench.run("return deep(id=100000)").await,
        ErrorKind::Data,
        "nesting limit (100)",
    );
    assert_eq!(brief(&bench.run("return len(deep(id=100))").await), "1");
}

#[tokio::test(start_paused = true)]
async fn reports_say_what_became_of_each_effect() {
    assert_snapshot!(
        "failed_read",
        report("return map([1, 2], read(id=_, end='fail' if _ == 2 else ''))").await
    );
    assert_snapshot!(
        "failed_effect",
        report("put(id=1)\nput(id=2, end='fail')\nsend(id=3)\nreturn 0").await
    );
    assert_snapshot!("unknown_effect", report("put(id=1, end='lose')\nreturn put(id=2)").await);
    let long =
        report("a = map(range(10000), put(id=_, ms=0, end='fail' if _ == 7000 else ''))\nreturn send(id=1)")
            .await;
    assert_snapshot!("long_map", long);
}
