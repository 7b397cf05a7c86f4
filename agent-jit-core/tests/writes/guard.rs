//! A new run stops before it repeats what an unfinished one did.

use std::time::Duration;

use agent_jit_core::journal::MemoryStore;
use insta::assert_snapshot;
use serde_json::json;
use tokio::time::sleep;

use crate::office::{Office, sends, stopped, succeeded};

#[tokio::test(start_paused = true)]
async fn no_other_run_lifts_the_guard() {
    let office = Office::new();
    office.fail(&sends("abc"), "c", "fail").await;
    succeeded(&office.run(&sends("x")).await);
    succeeded(&office.send(json!({"source": sends("y"), "fresh": true})).await);
    office.fail(&sends("pq"), "q", "fail").await;
    assert_snapshot!("same_program", stopped(&office.run(&sends("abc")).await, r#"resume: "r1""#));
    succeeded(&office.resume(&[]).await);
    assert_eq!(office.made(), "send(a) send(b) send(x) send(y) send(p) send(c)");
    succeeded(&office.run(&sends("abc")).await);
}

#[tokio::test(start_paused = true)]
async fn it_stops_before_the_first_effect_and_one_retry_finishes_both() {
    let office = Office::new();
    office.fail(&sends("bc"), "c", "fail").await;
    stopped(&office.run(&sends("abcd")).await, r#"resume: "r1""#);
    assert_eq!(office.made(), "send(b)");
    succeeded(&office.resume_with(&sends("abcd")).await);
    assert_eq!(office.made(), "send(b) send(a) send(c) send(d)");
}

#[tokio::test(start_paused = true)]
async fn a_program_that_shares_only_some_effects_takes_them_over() {
    let office = Office::new();
    office.fail(&sends("abc"), "c", "fail").await;
    office.fail(&sends("pq"), "q", "fail").await;
    let report = stopped(&office.run(&sends("xbcp")).await, r#"resume: "r3""#);
    assert_snapshot!("some_effects", report);
    succeeded(&office.send(json!({"resume": "r3"})).await);
    // The first run is still guarded, and learns that its last write has been made meanwhile.
    stopped(&office.run(&sends("a")).await, "run r1");
    stopped(&office.resume(&[]).await, "run r3, which has finished meanwhile");
    succeeded(&office.resume(&[]).await);
    assert_eq!(office.made(), "send(a) send(b) send(p) send(x) send(c)");
}

#[tokio::test(start_paused = true)]
async fn one_stop_names_the_repeats_of_every_stage() {
    let office = Office::new();
    let source = "r = send(to='a')\nr = send(to=r['id'])\nsend(to=f'#{r.id}')\nsend(to='z')";
    office.fail(source, "z", "fail").await;
    let fixed = source.replace("'z'", "'y'");
    stopped(
        &office.run(&fixed).await,
        "send({\"to\":\"#2\"})\nSend this program with resume: \"r1\"",
    );
    succeeded(&office.resume_with(&fixed).await);
    assert_eq!(office.made(), "send(a) send(1) send(#2) send(y)");
}

#[tokio::test(start_paused = true)]
async fn a_run_that_has_finished_meanwhile_is_shown_with_all_that_it_made() {
    let office = Office::new();
    office.fail(&sends("abc"), "c", "fail").await;
    stopped(&office.run(&sends("xbc")).await, r#"resume: "r2""#);
    sleep(Duration::from_secs(1)).await;
    succeeded(&office.resume(&[]).await);
    let late = office.send(json!({"resume": "r2", "source": sends("abc")})).await;
    stopped(&late, "already made:\n  send({\"to\":\"a\"})\n  send({\"to\":\"c\"})");
}

#[tokio::test(start_paused = true)]
async fn a_repeat_that_no_rehearsal_shows_stops_the_run_there() {
    let office = Office::new();
    office.fail(&sends("bc"), "c", "fail").await;
    let source = "if send(to='a')['id'] > 0:\n  send(to='b')\n  send(to='d')";
    let report = stopped(&office.run(source).await, r#"resume: "r2" with decide: ["repeat"]"#);
    assert!(!report.contains("fresh"), "{report}");
    succeeded(&office.send(json!({"resume": "r2"})).await);
    assert_eq!(office.made(), "send(b) send(a) send(d)");
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_still_going_is_guarded() {
    for (delay, first, second) in [
        (0, sends("abc"), sends("abc")),
        (15, sends("abc"), sends("abc")),
        (0, sends("abc"), format!("x = 1\n{}", sends("abc"))),
        (
            0,
            "map(['a', 'b', 'c'], cast(to=_))".to_owned(),
            "map(['a', 'b', 'c'], cast(to=_))".to_owned(),
        ),
    ] {
        let office = Office::new();
        let again = async {
            sleep(Duration::from_millis(delay)).await;
            office.run(&second).await
        };
        let (first, second) = tokio::join!(office.run(&first), again);
        succeeded(&first);
        stopped(&second, "which is still going");
        succeeded(&office.resume(&[]).await);
        assert_eq!(office.made().replace("cast", "send"), "send(a) send(b) send(c)");
    }
}

#[tokio::test(start_paused = true)]
async fn the_same_source_is_guarded_whatever_its_arguments() {
    let office = Office::new();
    let source = "send(to='a', text=now())\nsend(to='b')";
    office.fail(source, "b", "fail").await;
    sleep(Duration::from_secs(5)).await;
    let resaved = format!(
        "\u{feff}# Again.\r\n\r\n{}\r\n",
        source.replace('\n', "  # it's new\r\n").replace(", ", ",")
    );
    stopped(&office.run(&resaved).await, "has the same program");
    let reply = succeeded(&office.send(json!({"source": source, "fresh": true})).await);
    assert!(reply.contains("no longer guarded: the program of run r1"), "{reply}");
}

#[tokio::test(start_paused = true)]
async fn a_run_that_made_nothing_guards_nothing() {
    let office = Office::new();
    office.fail(&sends("ab"), "a", "fail").await;
    succeeded(&office.run(&sends("ab")).await);
}

#[tokio::test(start_paused = true)]
async fn fresh_lifts_only_what_it_meets() {
    let office = Office::new();
    office.fail(&sends("abc"), "c", "fail").await;
    let reply = succeeded(&office.send(json!({"source": sends("a"), "fresh": true})).await);
    assert!(reply.contains("no longer guarded: send x1 of run r1"), "{reply}");
    succeeded(&office.run(&sends("a")).await);
    stopped(&office.run(&sends("b")).await, "already made");
}

#[tokio::test(start_paused = true)]
async fn the_guard_lapses_after_a_day_and_spares_idempotent_tools() {
    let office = Office::new();
    let source = "set(to='f', text='1')\nsend(to='x')";
    office.fail(source, "x", "fail").await;
    succeeded(&office.run(source).await);
    office.fail(&sends("ab"), "b", "fail").await;
    sleep(Duration::from_secs(23 * 3600)).await;
    stopped(&office.run(&sends("ab")).await, "already made");
    sleep(Duration::from_secs(3601)).await;
    succeeded(&office.run(&sends("ab")).await);
}

#[tokio::test(start_paused = true)]
async fn the_same_source_is_guarded_if_its_idempotent_writes_now_differ() {
    for last in ["send", "set"] {
        let office = Office::new();
        office.put_file("f", "old");
        let source = format!("set(to='f', text=get(to='f') + '+')\n{last}(to='x')");
        office.fail(&source, "x", "fail").await;
        stopped(&office.run(&source).await, "has the same program");
        succeeded(&office.resume(&[]).await);
        assert_eq!(office.world().files["f"], "old+");
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_is_guarded_until_its_reply_is_delivered() {
    let mut office = Office::new();
    office.engine = office.engine.clone().with_receipts();
    succeeded(&office.run(&sends("a")).await);
    for is_delivered in [false, true, false] {
        office.engine.set_delivered(&office.context, "r1", is_delivered).await.unwrap();
        let again = office.run(&sends("a")).await;
        assert_eq!(again.result.is_ok(), is_delivered, "{:?}", again.result);
    }
}

#[tokio::test(start_paused = true)]
async fn other_runs_reads_never_evict_an_unfinished_runs_effects() {
    let mut office = Office::new();
    office.engine = office.engine.clone().with_store(MemoryStore::new(2, 50_000));
    office.put_file("big", &"x".repeat(40_000));
    let source = "send(to='a', text=len(get(to='big')))\nsend(to='b')";
    office.fail(source, "b", "fail").await;
    for letter in ["p", "q", "r", "s"] {
        office.fail(&format!("get(to='big')\n{}", sends(&format!("{letter}!"))), "!", "fail").await;
    }
    stopped(&office.run(source).await, "run r1");
    let reply = succeeded(&office.resume(&[]).await);
    assert!(reply.contains("Reused 1 finished effect and 0 reads"), "{reply}");
}

#[tokio::test(start_paused = true)]
async fn a_run_with_nothing_to_approve_guard_or_resume_is_not_rehearsed() {
    let office = Office::new();
    office.put_file("f", "1");
    office.fail("log(to='a')\nlog(to='b')", "b", "fail").await;
    succeeded(&office.run("send(to='a')\nsend(to=get(to='f'))").await);
    assert_eq!(office.world().reads, ["get(f)"]);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_effect_that_was_taken_over_can_be_declared_not_made() {
    let office = Office::new();
    office.fail(&sends("ab"), "b", "lose").await;
    office.world().made.pop();
    stopped(&office.run(&sends("bc")).await, r#"resume: "r2" with decide: ["made:1"]"#);
    succeeded(&office.send(json!({"resume": "r2", "decide": ["not_made:1"]})).await);
    assert_eq!(office.made(), "send(a) send(b) send(c)");
}

#[tokio::test(start_paused = true)]
async fn the_caller_is_to_wait_before_it_looks_for_an_effect_in_flight() {
    let office = Office::new();
    let other = async {
        sleep(Duration::from_millis(15)).await;
        office.run(&sends("bc")).await
    };
    let source = sends("ab");
    stopped(&tokio::join!(office.run(&source), other).1, "First wait for run r1 to end.");
}
