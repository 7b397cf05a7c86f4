//! Histories that must not make a write twice, or from outdated data.
#![cfg(unix)]

use serde_json::json;

use crate::office::{THREE, advised_run, assert_has, text};
use crate::{User, feed, wait_until};

/// A user whose run sent to a and b, and failed at c, which would work now.
fn after_a_failure(source: &str) -> (User, String) {
    let user = User::in_office(json!({}));
    user.write("refuse-c", "");
    let failed = user.send(&[], source);
    assert_eq!((text(&failed, "status"), user.log().as_str()), ("runtime_error", "a b"));
    user.remove("refuse-c");
    (user, text(&failed, "run").to_owned())
}

#[test]
fn unrelated_runs_do_not_lift_the_guard() {
    let (user, run) = after_a_failure(THREE);
    assert_eq!(
        user.send(&[], "fx.send(to='x')\nreturn fx.select(sql='SELECT 1')")["value"],
        "rows"
    );
    assert_eq!(advised_run(text(&user.send(&[], THREE), "error")), run);
    assert_eq!(user.log(), "a b x");

    let resumed = user.ask(&["run", "--resume", &run]);
    assert_eq!((text(&resumed, "value"), user.log().as_str()), ("sent", "a b x c"));
    assert_has(&resumed["notes"].to_string(), &["Reused 2"]);
}

#[test]
fn a_fix_that_changes_finished_writes_stops_until_it_is_said_to_be_meant() {
    let greet =
        |greeting| format!("for to in 'abc':\n    fx.send(to=to, body='{greeting}')\nreturn 0");
    let (user, run) = after_a_failure(&greet("Hi"));
    let stopped = user.run(&["run", "--mcp-config", "mcp.json", "--resume", &run], &greet("Hi!"));
    assert_has(&stopped.stderr, &["\"Hi\"", "\"Hi!\"", "--decide changed"]);
    assert_eq!((stopped.status, user.log().as_str()), (1, "a b"));

    user.send(&["--resume", &run, "--decide", "changed"], &greet("Hi!"));
    assert_eq!(user.log(), "a b a b c");
}

#[test]
fn a_resume_does_not_overwrite_an_edit_from_an_old_read() {
    let user = User::in_office(json!({}));
    user.write("b.txt", "old");
    user.write("refuse-c", "");
    let source = "text = fx.load(path='b.txt')\nfx.send(to='a')\nfx.send(to='c')\nreturn fx.save(path='b.txt', content=text + '!')";
    let failed = user.send(&[], source);
    user.remove("refuse-c");
    user.write("b.txt", "edited");

    let stopped = user.ask(&["run", "--resume", text(&failed, "run")]);
    assert_has(text(&stopped, "error"), &["new_data"]);
    assert_eq!(user.read("b.txt"), "edited");
    user.ask(&["run", "--resume", text(&failed, "run"), "--decide", "new_data"]);
    assert_eq!((user.read("b.txt").as_str(), user.log().as_str()), ("edited!", "a c"));
}

#[test]
fn a_program_sent_again_while_it_runs_is_stopped() {
    let user = User::in_office(json!({}));
    user.write("hold-b", "");
    let first = user.start(&["run", "--mcp-config", "mcp.json"], THREE);
    wait_until(|| user.log() == "a b");
    assert_eq!(user.send(&[], THREE)["status"], "runtime_error");
    user.remove("hold-b");
    assert!(first.wait_with_output().unwrap().status.success());
    assert_eq!(user.log(), "a b c");
}

#[test]
fn a_payment_that_timed_out_is_unknown_until_the_caller_decides() {
    let user = User::in_office(json!({}));
    let source = "try:\n    fx.pay()\nexcept Exception:\n    fx.pay()\nreturn fx.send(to='a')";
    let failed = user.send(&[], source);
    assert_eq!(failed["calls"][0]["state"], "unknown");
    assert!(!text(&failed, "error").contains("No effect was made"), "{failed}");

    let resume = ["run", "--resume", text(&failed, "run")];
    let stopped = user.run(&resume, "");
    assert_has(&stopped.stderr, &["--decide made", "--decide not_made"]);
    assert_eq!(user.log(), "paid");
    assert_eq!(user.ask(&[&resume[..], &["--decide", "made"]].concat())["value"], "sent");
    assert_eq!(user.log(), "paid a");
}

#[test]
fn a_write_whose_result_breaks_its_schema_is_not_retried() {
    let user = User::in_office(json!({}));
    let source = "for _ in range(3):\n    try:\n        fx.order(to='a')\n        break\n    except Exception:\n        pass\nreturn 0";
    let report = user.send(&[], source);
    assert_eq!((text(&report["calls"][0], "state"), user.log().as_str()), ("done", "a"));
}

#[test]
fn a_caught_failure_of_a_write_is_told() {
    let user = User::in_office(json!({}));
    user.write("refuse-a", "");
    let source = "try:\n    fx.send(to='a')\nexcept Exception:\n    pass\nreturn 0";
    let ended = user.run(&["run", "--mcp-config", "mcp.json"], source);
    assert_eq!((ended.status, ended.stdout.as_str()), (0, "0\n"));
    assert_has(&ended.stderr, &["fx.send", "no mailbox for a"]);
}

#[test]
fn a_setting_is_data_whatever_the_config_says_later() {
    let user = User::in_office(json!({}));
    user.configure(json!({"PLACE": "production"}), json!({}));
    user.write("refuse-c", "");
    let source = "fx.send(to='production')\nreturn fx.send(to='c')";
    let failed = user.send(&[], source);
    assert_has(text(&failed, "error"), &["\"production\""]);
    let old = user.send(&[], "return 'production'");

    user.remove("refuse-c");
    user.configure(json!({"PLACE": "staging-2"}), json!({}));
    user.send(&["--resume", text(&failed, "run")], source);
    assert_eq!(user.log(), "production c");
    assert_eq!(
        user.send(&[], &format!("return result('{}')", text(&old, "run")))["value"],
        "production"
    );
}

#[test]
fn following_the_advice_after_a_wider_program_makes_each_write_once() {
    let user = User::in_office(json!({}));
    let send = |all| format!("for to in '{all}':\n    fx.send(to=to)\nreturn 0");
    user.send(&[], "fx.send(to='b')\nfx.send(to='c')\nreturn int(fx.select())");
    let stopped = user.send(&[], &send("abcd"));
    assert_eq!(user.log(), "b c");

    let mut report = stopped;
    for _ in 0..2 {
        let Some(error) = report["error"].as_str() else { break };
        let mut flags = vec!["--resume", advised_run(error)];
        if let Some((_, rest)) = error.split_once("decide: [\"") {
            flags.extend(["--decide", rest.split('"').next().unwrap()]);
        }
        report = user.send(&flags, &send("abcd"));
    }
    assert_eq!((text(&report, "status"), user.log().as_str()), ("ok", "b c a d"), "{report}");
}

#[test]
fn a_resumed_run_that_fails_early_does_not_deny_its_writes() {
    let (user, run) = after_a_failure(THREE);
    let failed = user.send(&["--resume", &run], "return int(fx.load(path='office.txt'))");
    assert!(!text(&failed, "error").contains("No effect was made"), "{failed}");
}

#[test]
fn a_write_has_the_same_key_in_every_attempt() {
    let (user, run) = after_a_failure(THREE);
    user.send(&["--resume", &run], THREE);
    let keys = user.read("keys");
    let keys: Vec<_> = keys.lines().map(|line| line.split_once(' ').unwrap().1).collect();
    assert!(keys[0] != keys[1] && keys[1] != keys[2] && keys[2] == keys[3], "{keys:?}");

    let source = "return bash('echo $AGENT_JIT_RUN ${#AGENT_JIT_IDEMPOTENCY_KEY}').stdout.split()";
    let report = user.send(&["--allow-bash"], source);
    assert_eq!(report["value"], json!([report["run"], keys[0].len().to_string()]));
}

#[test]
fn an_idempotent_tool_is_not_guarded_unless_the_config_overrules_its_hint() {
    let source = THREE.replace("send", "stamp");
    for (tools, status) in
        [(json!({}), "ok"), (json!({"fx.stamp": {"idempotent": false}}), "runtime_error")]
    {
        let user = User::in_office(json!({"tools": tools}));
        user.write("refuse-c", "");
        user.send(&[], &source);
        user.remove("refuse-c");
        assert_eq!(user.send(&[], &source)["status"], status);
    }
}

#[test]
fn a_run_whose_output_was_not_written_stays_guarded() {
    let user = User::in_office(json!({}));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = user.command(env!("CARGO_BIN_EXE_agent-jit"));
    command.args(["run", "--mcp-config", "mcp.json"]).stdout(writer);
    user.write("hold-c", "");
    let child = feed(&mut command, THREE);
    wait_until(|| user.log() == "a b c");
    user.remove("hold-c");
    let unread = crate::Ended::from(child.wait_with_output().unwrap());

    assert_eq!(user.send(&[], THREE)["status"], "runtime_error");
    assert_eq!(user.follow(&unread.stderr, "To get it: ", "stay guarded").stdout, "\"sent\"\n");
    assert_eq!(user.log(), "a b c");
    assert_eq!(user.send(&[], THREE)["status"], "ok");
}
