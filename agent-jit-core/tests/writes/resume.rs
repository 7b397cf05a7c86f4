//! A resumed run stops before any effect if it does not fit what was made, or its data has changed.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;
use tokio::time::Instant;

use crate::office::{Office, sends, stopped, succeeded};

#[tokio::test(start_paused = true)]
async fn changed_arguments_stop_it_until_the_change_is_meant() {
    let office = Office::new();
    let source = "for who in 'abc':\n  send(to=who, text='Hi')";
    office.fail(source, "c", "fail").await;
    let report = stopped(&office.resume_with(&source.replace("Hi", "Hi!")).await, "twice");
    assert_snapshot!("unmatched", report);
    assert_eq!(office.world().made.len(), 2);
    succeeded(&office.resume(&["changed"]).await);
    assert_eq!(office.world().made.len(), 5);
}

#[tokio::test(start_paused = true)]
async fn what_stops_a_rewritten_program() {
    for (source, words) in [
        (sends("bac"), Some("the other way round")),
        (sends("xabc"), Some("may have outdated it")),
        (sends("ac"), Some("do their work twice")),
        (
            format!("{}if log(to='l')['id']:\n  send(to='c')", sends("a")),
            Some("do their work twice"),
        ),
        (format!("{}log(to='l')", sends("ba")), None),
        (format!("{}log(to='l')", sends("a")), None),
        ("for who in ['a', 'b', 'x', 'c']:\n  send(to=who)".to_owned(), None),
    ] {
        let office = Office::new();
        office.fail(&sends("abc"), "c", "fail").await;
        let outcome = office.resume_with(&source).await;
        match words {
            Some(words) => {
                stopped(&outcome, words);
                assert_eq!(office.made().matches("send").count(), 2, "{source}");
            }
            None => _ = succeeded(&outcome),
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_order_stops_it_until_that_is_meant() {
    let office = Office::new();
    office.fail(&sends("ab"), "b", "fail").await;
    stopped(&office.resume_with(&sends("xab")).await, r#"decide: ["reordered"]"#);
    stopped(&office.resume(&[]).await, r#"decide: ["reordered"]"#);
    // The word does not cover changed arguments.
    let reworded = json!({"resume": "r1", "source": sends("xAb"), "decide": ["reordered"]});
    stopped(&office.send(reworded).await, "do their work twice");
    let same = json!({"resume": "r1", "source": sends("xab"), "decide": ["reordered"]});
    succeeded(&office.send(same).await);
    assert_eq!(office.made(), "send(a) send(x) send(b)");
}

const APPEND: &str = "text = get(to='b')\nlog(to='start')\nwrite(to='b', text=text + '+')";

#[tokio::test(start_paused = true)]
async fn an_edit_is_not_overwritten_unless_the_caller_chooses_the_old_data() {
    for (word, expected) in [("old_data", "old+"), ("new_data", "edited+")] {
        let office = Office::new();
        office.put_file("b", "old");
        office.fail(APPEND, "b", "fail").await;
        office.put_file("b", "edited");
        assert_snapshot!("stale", stopped(&office.resume(&[]).await, "data has changed"));
        succeeded(&office.resume(&[word]).await);
        assert_eq!(office.made(), format!("log(start) write(b,{expected})"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_file_that_has_appeared_is_a_change() {
    let office = Office::new();
    let source = APPEND.replace("get(to='b')", "try(get(to='b'), default='')");
    office.fail(&source, "b", "fail").await;
    office.put_file("b", "new");
    stopped(&office.resume(&[]).await, "it failed before");
}

#[tokio::test(start_paused = true)]
async fn a_change_behind_a_later_stage_is_found_there() {
    let office = Office::new();
    office.put_file("b", "old");
    let source =
        "t = get(to='b')\nlog(to='l')\nr = send(to='x')\nwrite(to='b', text=f\"{t}{r['id']}\")";
    office.fail(source, "x", "fail").await;
    office.put_file("b", "edited");
    stopped(&office.resume(&[]).await, r#"it was "old", now "edited""#);
    assert_eq!(office.made(), "log(l) send(x)");
}

#[tokio::test(start_paused = true)]
async fn closing_the_open_issues_goes_on_though_the_list_has_changed() {
    for body in ["close(to=i)", "if close(to=i)['id']:\n    send(to=f'about {i}')"] {
        let office = Office::new();
        office.world().open = vec![1, 2, 3, 4];
        office.fail(&format!("for i in list_open():\n  {body}"), "3", "fail").await;
        office.world().open.insert(0, 9);
        succeeded(&office.resume(&[]).await);
        assert_eq!(office.world().open, [9]);
        assert_eq!(office.made().matches("close").count(), 4);
    }
}

#[tokio::test(start_paused = true)]
async fn volatile_reads_the_clock_and_sleeps_are_not_taken_again() {
    let office = Office::new();
    let source = "a = ask(to='q')\ntime.sleep(100)\nsend(to='a', text=now())\nsend(to='b', text=a)";
    office.fail(source, "b", "fail").await;
    let before = Instant::now();
    succeeded(&office.resume(&["new_data"]).await);
    assert_eq!(before.elapsed(), Duration::from_millis(10));
    assert_eq!(office.world().reads, ["ask(q)"]);
    assert_eq!(office.world().made.last().unwrap(), "send(b,answer 1)");
}

#[tokio::test(start_paused = true)]
async fn an_unknown_effect_can_be_declared() {
    for (word, made) in [("made:3", "a b c"), ("made", "a b c"), ("not_made:3", "a b b c")] {
        let office = Office::new();
        let report = office.fail(&sends("abc"), "b", "lose").await;
        assert!(report.contains(r#"["made:3"] or ["not_made:3"]"#), "{report}");
        stopped(&office.resume(&[]).await, "may or may not have happened");
        stopped(&office.resume(&["made:1"]).await, "may or may not have happened");
        succeeded(&office.resume(&[word]).await);
        assert_eq!(office.made().replace("send(", "").replace(')', ""), made);
    }
}

#[tokio::test(start_paused = true)]
async fn an_unknown_effect_can_be_left_out_but_not_reworded() {
    let office = Office::new();
    office.fail(&sends("abc"), "b", "lose").await;
    stopped(&office.resume_with(&sends("aBc")).await, r#"to was "b", now "B""#);
    succeeded(&office.resume_with(&sends("ac")).await);
    assert_eq!(office.made(), "send(a) send(b) send(c)");
}

#[tokio::test(start_paused = true)]
async fn an_unknown_idempotent_effect_is_simply_made_again() {
    let office = Office::new();
    office.fail("set(to='f', text='1')", "f", "lose").await;
    succeeded(&office.resume(&[]).await);
    assert_eq!(office.made(), "set(f,1) set(f,1)");
}

#[tokio::test(start_paused = true)]
async fn an_unknown_idempotent_effect_is_not_made_anew_from_its_own_result() {
    let office = Office::new();
    office.put_file("f", "old");
    office.fail("set(to='f', text=get(to='f') + '+')", "f", "lose").await;
    stopped(&office.resume(&[]).await, "data has changed");
    stopped(&office.resume(&["new_data"]).await, "do their work twice");
    succeeded(&office.resume(&["old_data"]).await);
    assert_eq!(office.made(), "set(f,old+) set(f,old+)");
    let keys = office.world().keys.clone();
    assert_eq!(keys[0], keys[1]);
}

#[tokio::test(start_paused = true)]
async fn a_failure_on_old_reads_offers_new_data() {
    let office = Office::new();
    office.put_file("f", "one");
    office.run("text = get(to='f')\nsend(to='a')\nsend(to=int(text))").await;
    office.put_file("f", "1");
    stopped(&office.resume(&[]).await, r#"decide: ["new_data"]"#);
    succeeded(&office.resume(&["new_data"]).await);
    assert_eq!(office.made(), "send(a) send(1)");
}

#[tokio::test(start_paused = true)]
async fn a_resume_by_mistake_leaves_a_finished_run_finished() {
    let office = Office::new();
    succeeded(&office.run(&sends("a")).await);
    stopped(&office.resume_with(&sends("b")).await, "do their work twice");
    succeeded(&office.run(&sends("a")).await);
}

#[tokio::test(start_paused = true)]
async fn every_reply_says_what_was_reused_and_none_denies_an_earlier_effect() {
    let office = Office::new();
    office.fail(&sends("ab"), "b", "fail").await;
    let early = office.resume_with(&format!("get(to='absent')\n{}", sends("ab"))).await;
    let report = stopped(&early, "Reused 0 finished effects and 0 reads");
    assert!(
        !report.contains("No effect was made") && report.contains("resume: \"r1\""),
        "{report}"
    );
    let lost = office.send(json!({"resume": "r9", "source": sends("a")})).await;
    assert!(!stopped(&lost, "no record").contains("No effect was made"));
}

#[tokio::test(start_paused = true)]
async fn a_finished_check_can_be_made_again_with_a_new_key() {
    let office = Office::new();
    stopped(
        &office.run("send(to='a')\nassert log(to='check')['id'] > 2\nsend(to='b')").await,
        "Assert",
    );
    stopped(&office.resume(&[]).await, r#"log({"to":"check"}). If that call is safe"#);
    stopped(&office.resume(&[]).await, r#"decide: ["again:3"]"#);
    for _ in 0..2 {
        succeeded(&office.resume(&["again:3"]).await);
    }
    assert_eq!(office.made(), "send(a) log(check) log(check) send(b)");
    let keys = office.world().keys.clone();
    assert_ne!(keys[1], keys[2]);
}

const TWO_APPENDS: &str =
    "a, b = get(to='a'), get(to='b')\nwrite(to='a', text=a + '+')\nwrite(to='b', text=b + '+')";

#[tokio::test(start_paused = true)]
async fn reading_again_is_not_advised_as_it_is_if_that_would_redo_an_effect() {
    let office = Office::new();
    office.put_file("a", "old");
    office.put_file("b", "old");
    office.fail(&format!("log(to='l')\n{TWO_APPENDS}"), "b", "fail").await;
    office.put_file("b", "edited");
    // This `changed` is about the log, and must not carry over to the writes.
    let request = json!({"resume": "r1", "source": TWO_APPENDS, "decide": ["changed"]});
    assert_snapshot!("stale_redone", stopped(&office.send(request).await, "data has changed"));

    let source = "write(to='b', text=get(to='b') + '+')";
    let request = json!({"resume": "r1", "source": source, "decide": ["changed", "new_data"]});
    succeeded(&office.send(request).await);
    assert_eq!(office.made(), "log(l) write(a,old+) write(b,edited+)");
}

#[tokio::test(start_paused = true)]
async fn a_later_read_of_a_file_does_not_hide_that_an_earlier_one_is_outdated() {
    let office = Office::new();
    office.put_file("b", "old");
    let source = APPEND.replace("\nwrite", "\nprint(get(to='b'))\nwrite");
    office.fail(&source, "b", "fail").await;
    office.put_file("b", "edited");
    stopped(&office.resume(&[]).await, r#"it was "old", now "edited""#);
}
