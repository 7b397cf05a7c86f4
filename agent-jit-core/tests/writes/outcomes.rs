//! What the program and the caller are told became of a write.

use agent_jit_core::{CallState, ErrorKind, Limits};
use serde_json::json;

use crate::office::{Office, sends, stopped, succeeded};

#[tokio::test(start_paused = true)]
async fn a_write_that_panics_is_unknown() {
    let office = Office::new();
    let report = office.fail("try(pay(to='a'))\nsend(to='b')", "a", "panic").await;
    assert!(report.contains("unknown: line 1 pay") && !report.contains("No effect"), "{report}");
    stopped(&office.resume(&[]).await, "may or may not");
    assert_eq!(office.made(), "pay(a)");
}

#[tokio::test(start_paused = true)]
async fn a_write_with_a_faulty_result_never_looks_failed() {
    let retry = |body: &str| {
        format!("for _ in range(3):\n  try:\n    {body}\n    break\n  except Exception:\n    pass")
    };
    for (source, error) in [
        (retry("pay(to='a')"), None),
        ("r = try(pay(to='a'))\nif not r.ok:\n  pay(to='a')".to_owned(), None),
        (retry("n = pay(to='a')['id'] + 1"), Some(ErrorKind::Data)),
        ("return try(pay(to='a').id + 1).ok".to_owned(), Some(ErrorKind::Data)),
        ("while not pay(to='a').get('id'):\n  pass".to_owned(), Some(ErrorKind::Conflict)),
    ] {
        let office = Office::new();
        office.world().faults.insert("a".into(), "garble");
        let outcome = office.run(&source).await;
        assert_eq!(outcome.result.as_ref().err().map(|error| error.kind()), error, "{source}");
        assert!(
            outcome.notes().concat().contains("pay was made; the tool answered, but"),
            "{source}"
        );
        assert_eq!(office.made(), "pay(a)", "{source}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_caught_failure_is_told() {
    let office = Office::new();
    office.world().faults.insert("b".into(), "fail");
    let source =
        "for who in 'abc':\n  try:\n    send(to=who)\n  except Exception:\n    pass\nreturn 'done'";
    let reply: serde_json::Value = succeeded(&office.run(source).await).parse().unwrap();
    let note = r#"The program caught the failure of 1 effect: send({"to":"b"}): it broke."#;
    assert_eq!(reply, json!({"note": note, "run": "r1", "value": "done"}));
}

#[tokio::test(start_paused = true)]
async fn only_a_run_that_attempted_no_effect_says_that_none_was_made() {
    let office = Office::new();
    stopped(&office.run("send(to=get(to='absent'))").await, "No effect was made.");
    assert!(!office.fail(&sends("a"), "a", "fail").await.contains("No effect"));
}

#[tokio::test(start_paused = true)]
async fn an_effect_keeps_its_key_in_every_attempt_and_shares_it_with_no_other() {
    let office = Office::new();
    office.fail(&sends("aab"), "b", "lose").await;
    succeeded(&office.resume(&["not_made"]).await);
    succeeded(&office.run(&sends("a")).await);
    let keys = office.world().keys.clone();
    let firsts: Vec<_> =
        keys.iter().map(|key| keys.iter().position(|other| other == key).unwrap()).collect();
    assert_eq!(firsts, [0, 1, 2, 2, 4]);
}

#[tokio::test(start_paused = true)]
async fn an_outcome_serializes() {
    let office = Office::new();
    office.world().faults.insert("a".into(), "fail");
    let outcome = json!(office.run(&sends("a")).await);
    assert_eq!((&outcome["status"], &outcome["error"]["kind"]), (&json!("failed"), &json!("tool")));
    let effect = json!({
        "tool": "send", "arguments": {"to": "a"}, "state": CallState::Failed, "error": "it broke",
        "line": 1, "item": null,
    });
    assert_eq!(outcome["effects"], json!([effect]));
}

const MIB: usize = 1 << 20;

fn with_big_file(limits: Limits) -> Office {
    let mut office = Office::new();
    office.engine = office.engine.clone().with_limits(limits);
    office.put_file("big", &"x".repeat(MIB));
    office
}

#[tokio::test(start_paused = true)]
async fn results_count_while_they_are_kept() {
    let office = with_big_file(Limits { kept_bytes: 24 * MIB, ..Limits::default() });
    let lengths = "n = sum(len(get(to='big')) for _ in range(40))\nsend(to='a', text=n)";
    succeeded(&office.run(lengths).await);
    let texts =
        "send(to='b')\nall = [get(to='big') for _ in range(40)]\nsend(to='c', text=len(all))";
    let report = stopped(&office.run(texts).await, "the kept results limit (25165824 bytes)");
    assert!(report.contains("done: line 1 send"), "{report}");
}

#[tokio::test(start_paused = true)]
async fn an_engines_runs_count_together() {
    for held in ["'x' * 10_000_000", "[get(to='big') for _ in range(10)]"] {
        let office = with_big_file(Limits { total_bytes: 35 * MIB, ..Limits::default() });
        let source = format!("held = {held}\ntime.sleep(1)\nreturn len(held)");
        let outcomes = futures::future::join_all((0..12).map(|_| office.run(&source))).await;
        let (passed, failed): (Vec<_>, Vec<_>) = outcomes.iter().partition(|it| it.result.is_ok());
        assert!((1..=3).contains(&passed.len()), "{held}: {}", passed.len());
        for outcome in failed {
            stopped(outcome, "the total memory limit");
        }
        succeeded(&office.run(&source).await);
    }
}
