//! Nothing is silently repeated, and nothing silently stale.

use std::time::Duration;

use agent_jit_adapter::CallContext;
use agent_jit_core::{Decisions, ErrorKind, Start};

use crate::bench::{Bench, assert_fails, brief};

/// After a run `r1` of `source`, in which the calls with these ids failed. They work again afterwards.
async fn after_failure(source: &str, broken: &[&str]) -> Bench {
    let bench = Bench::new();
    bench.break_only(broken);
    assert!(bench.run(source).await.result.is_err(), "{source}");
    bench.break_only(&[]);
    bench
}

#[tokio::test(start_paused = true)]
async fn a_rewritten_program_reuses_what_it_can_or_conflicts() {
    const FIRST: &str =
        "n = count(id=0)\nput(id=1, ms=1)\nput(id=2)\nput(id=2)\nreturn put(id='x')";
    for (second, result, made) in [
        (FIRST, r#""x""#, "1 2 2 x"),
        // Calls match by tool, arguments and occurrence.
        ("put(ms=1.0, id=1)\nreturn map([2, 2, 2, 3], put(id=_))", "[2,2,2,3]", "1 2 2 2 3"),
        ("return send(id=2)", "2", "1 2 2 2"),
        // A read from before the effects is reused, and one after them is made anew.
        (
            "n = count(id=0)\nput(id=1, ms=1)\nput(id=2)\nput(id=2)\nreturn [n, count(id=0)]",
            "[0,3]",
            "1 2 2",
        ),
        // A new effect may have outdated the old result.
        ("put(id=9)\nreturn put(id=2)", "Conflict", "1 2 2"),
        ("put(id=9)\nreturn count(id=0)", "Conflict", "1 2 2"),
        // The old answer is from before the first effect, and a new one would see the later ones.
        ("put(id=1, ms=1)\nreturn count(id=0)", "Conflict", "1 2 2"),
    ] {
        let bench = after_failure(FIRST, &["x"]).await;
        assert_eq!(
            (&*brief(&bench.resume(second).await), &*bench.made()),
            (result, made),
            "{second}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_reply_says_what_was_reused() {
    const SOURCE: &str = "a = read(id=0)\nput(id=1)\nreturn put(id=2)";
    let reply = after_failure(SOURCE, &["2"]).await.resume(SOURCE).await.reply().unwrap();
    assert_eq!(
        reply,
        r#"{"note":"Reused 1 finished effect and 1 read; made 1 new effect.","run":"r1","value":2}"#
    );
}

/// A caught call used to be made again. If it then worked, the program took another path and made its
/// effects a second time, or conflicted with itself.
#[tokio::test(start_paused = true)]
async fn a_caught_failure_is_reused_like_a_result() {
    for tool in ["read", "put"] {
        let source =
            format!("a = try({tool}(id='a'), default='b')\nput(id=a + '!')\nreturn put(id='x')");
        let bench = after_failure(&source, &["a", "x"]).await;
        let note = bench.resume(&source).await.reuse_note().unwrap();
        assert_eq!(bench.made(), "b! x");
        assert_eq!(
            note,
            "Reused 1 finished effect, 0 reads and 1 caught failure; made 1 new effect."
        );
    }
    const SOURCE: &str = "try(put(id='a'))\nput(id='b')\nreturn put(id='x')";
    let bench = after_failure(SOURCE, &["a", "x"]).await;
    assert_eq!(brief(&bench.resume("put(id='b')\nreturn put(id='a')").await), r#""a""#);
    // It did not happen, so the guard has nothing against it.
    let bench = after_failure(SOURCE, &["a", "x"]).await;
    assert_eq!(brief(&bench.run("return put(id='a')").await), r#""a""#);
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_its_handler_raises_again_is_tried_again() {
    const SOURCE: &str = "put(id='create')\ntry:\n  put(id='x')\nexcept Exception:\n  put(id='undo')\n  raise\nreturn 1";
    let bench = after_failure(SOURCE, &["x"]).await;
    assert_fails(&bench.resume(SOURCE).await, ErrorKind::Conflict, "may have undone effects");
    let changed = Decisions::parse(&["changed".to_owned()]).unwrap();
    bench.start(Start::ResumeWith("r1", &changed), SOURCE).await.result.unwrap();
    assert_eq!(bench.made(), "create undo x");
}

#[tokio::test(start_paused = true)]
async fn the_clock_after_each_sleep_is_reused() {
    const SOURCE: &str =
        "a = time.time()\ntime.sleep(1.5)\nput(id=[a, time.time()])\nreturn put(id='x')";
    let counts = after_failure(SOURCE, &["x"]).await.resume(SOURCE).await.counts;
    assert_eq!((counts.replayed, counts.effects), (1, 1));
}

/// Among overlapping effects the clock used to move at other points on resuming, so they all looked new.
#[tokio::test(start_paused = true)]
async fn clock_values_before_an_effect_are_reused() {
    const SOURCE: &str = "a = map([1, 2, 3], send(id=[_, now()], ms=2000))\nreturn put(id='x')";
    let bench = after_failure(SOURCE, &["x"]).await;
    let outcome = bench.resume(SOURCE).await;
    assert_eq!((outcome.counts.replayed, outcome.counts.effects), (3, 1), "{}", bench.made());
}

#[tokio::test(start_paused = true)]
async fn an_unknown_effect_is_never_repeated() {
    const SOURCE: &str = "put(id=1)\nput(id=2, ms=900)\nreturn put(id=3)";
    let bench = Bench::new();
    let meanwhile = async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        bench.resume(SOURCE).await
    };
    let (dropped, early) = tokio::join!(
        tokio::time::timeout(Duration::from_millis(100), bench.run(SOURCE)),
        meanwhile
    );
    assert!(dropped.is_err());
    assert_fails(&early, ErrorKind::Conflict, "still running");
    assert_fails(&bench.resume(SOURCE).await, ErrorKind::Conflict, "may or may not have happened");
    assert_fails(
        &bench.run("return put(id=2, ms=900)").await,
        ErrorKind::Conflict,
        "may have made",
    );
    assert_eq!(brief(&bench.resume("put(id=1)\nreturn put(id=3)").await), "3");
    assert_eq!(bench.made(), "1 2 3");
}

#[tokio::test(start_paused = true)]
async fn a_new_run_stops_before_repeating_a_failed_one() {
    const SOURCE: &str = "put(id=1)\nreturn put(id=2)";
    let bench = after_failure(SOURCE, &["2"]).await;
    // Neither a stopped run nor one with no effect counts as the previous run.
    for _ in 0..2 {
        assert_fails(
            &bench.run(SOURCE).await,
            ErrorKind::Conflict,
            r#"resume: "r1" to go on from its finished effects, or fresh: true"#,
        );
        assert_eq!(brief(&bench.run("return count(id=0)").await), "1");
    }
    assert_eq!(brief(&bench.start(Start::Fresh, SOURCE).await), "2");
    // A run that succeeded may be repeated.
    assert_eq!(brief(&bench.run(SOURCE).await), "2");
    assert_eq!(bench.made(), "1 1 2 1 2");
}

#[tokio::test(start_paused = true)]
async fn callers_cannot_reach_each_others_runs() {
    const SOURCE: &str = "put(id=1)\nreturn put(id=2)";
    let mut bench = after_failure(SOURCE, &["2"]).await;
    bench.run("return 5").await;
    assert_eq!(brief(&bench.run("return result('r2')").await), "5");
    bench.context = CallContext::new("other");
    assert_fails(&bench.resume(SOURCE).await, ErrorKind::Journal, "no record of it");
    assert_fails(&bench.run("return result('r2')").await, ErrorKind::Data, "no record of it");
    assert_eq!(brief(&bench.run(SOURCE).await), "2");
}
