//! Nothing runs before a person approves that very plan.

use insta::assert_snapshot;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::terminal::Asked;
use crate::user::{RUN, Running, User};

fn edit(plan: &mut Value) {
    plan["domains"][1]["scope"] = "Make b twice as large.".into();
}

#[test]
fn with_no_terminal_the_plan_waits_even_if_yes_is_piped_in() {
    let user = User::new();
    Running::start(user.shell(&format!("echo yes | jimu {RUN}")))
        .end()
        .exits(3)
        .says("test -e made-b");
    assert_eq!(user.jimu("resume r --json").exits(3).json()["status"], "awaiting_approval");
    user.jimu("approve r").exits(3);
    assert_eq!(
        user.jimu(&format!("approve r {} --json", user.approval_digest())).exits(0).json()["status"],
        "ready"
    );
    assert_eq!(user.ledger(), "");
    user.jimu("resume r").exits(0);
    user.jimu("approve r").exits(3).says("no plan awaiting approval");
}

/// They once left out `--state`, and so named a run that was not there.
#[test]
fn the_suggested_commands_work_as_printed() {
    let user = User::new();
    user.write("worker-b", "[ $JIMU_ATTEMPT = 1 ] && exit 1");
    let waiting = user.jimu(&format!("{RUN} --state \"it's here\"")).exits(3).stderr;
    let (_, commands) = waiting.split_once("run it:\n").unwrap();
    let failed = Running::start(user.shell(commands)).end().exits(1).stderr;
    let (command, _) = failed.split_once("To go on: ").unwrap().1.split_once('[').unwrap();
    Running::start(user.shell(command)).end().exits(0);
}

#[test]
fn the_terminal_shows_all_that_will_run_and_yes_runs_it() {
    let user = User::new();
    let asked = Asked::by(user.command(RUN));
    assert_eq!(user.ledger(), "");
    // The directory's name, and so its number of rows, differs from one machine to the next.
    let (before, rest) = asked.screen.split_once("\ndirectory").unwrap();
    let after = rest.split_once("\nretries").unwrap().1.replace(&user.approval_digest(), "…");
    assert_snapshot!(format!("{before}\ndirectory   | …\nretries{after}"));
    asked.answer("Yes\n").exits(0).says("Run r: passed");
}

#[test]
fn any_other_answer_runs_nothing() {
    for (keys, status, feedback) in [
        ("no\n", "rejected", Value::Null),
        ("\n", "rejected", Value::Null),
        ("yes, but skip b\n", "rejected", json!("yes, but skip b")),
        ("\x04", "awaiting_approval", Value::Null),
    ] {
        let user = User::new();
        let report = Asked::by(user.command(&format!("{RUN} --json"))).answer(keys).exits(3).json();
        assert_eq!(
            (&report["status"], &report["feedback"]),
            (&json!(status), &feedback),
            "{keys:?}"
        );
        user.jimu("resume r").exits(3);
        assert_eq!(user.ledger(), "");
    }
}

#[test]
fn ctrl_c_at_the_question_leaves_the_plan_for_resume_to_ask_again() {
    let user = User::new();
    let asked = Asked::by(user.command(RUN));
    asked.running.signal(Signal::INT);
    asked.answer("").exits(3).says("awaiting approval");
    Asked::by(user.command("resume r")).answer("y\n").exits(0);
}

#[test]
fn approve_asks_on_the_terminal_and_starts_nothing() {
    for (keys, exit, status) in [("y\n", 0, "Run r: ready"), ("n\n", 3, "Run r: rejected")] {
        let user = User::new();
        user.jimu(RUN).exits(3);
        Asked::by(user.command("approve r")).answer(keys).exits(exit).says(status);
        assert_eq!(user.ledger(), "");
    }
}

#[test]
fn an_edited_plan_does_not_run_under_the_old_digest() {
    let user = User::new();
    let old = user.digest();
    user.jimu(RUN).exits(3);
    let old_approval = user.approval_digest();
    user.edit_plan(edit);
    user.jimu(&format!("{RUN} --approve {old}")).exits(3).says("not this plan's");
    assert_eq!(user.events().len(), 1);
    user.jimu(RUN).exits(3);
    for digest in
        [&old, &old_approval, "''", &user.approval_digest().chars().take(12).collect::<String>()]
    {
        user.jimu(&format!("approve r {digest}")).exits(3);
    }
    assert_eq!(user.ledger(), "");
}

#[test]
fn a_plan_edited_while_the_question_is_open_does_not_run_under_that_yes() {
    let user = User::new();
    let asked = Asked::by(user.command(RUN));
    user.edit_plan(edit);
    user.jimu(RUN).exits(3);
    asked.answer("yes\n").exits(3);
    assert_eq!(
        (user.ledger(), &user.status()["status"]),
        (String::new(), &json!("awaiting_approval"))
    );
}

#[test]
fn a_revision_keeps_the_passed_domains_that_it_leaves_untouched() {
    let user = User::new();
    user.run("").exits(0);
    user.remove("ledger");
    user.edit_plan(edit);
    user.jimu(RUN).exits(3).says("a (has passed, and will not run again)");
    user.run("").exits(0);
    assert_eq!(user.ledger(), "worker-b-2 auditor-b-2");
}

#[test]
fn another_agent_command_needs_approval_too() {
    let user = User::new();
    user.write("worker-a", "exit 1");
    user.run("").exits(1);
    user.jimu("run plan.json --id r --agent 'touch swapped'").exits(3).says("touch swapped");
    user.jimu("resume r").exits(3);
    assert!(!user.path("swapped").exists());
}

/// `approve` once took the plan's own digest, and so approved whichever commands were waiting.
#[test]
fn a_digest_approves_only_the_commands_and_settings_that_were_shown_with_it() {
    let user = User::new();
    user.write("elsewhere/agent.sh", "");
    let shown = user.jimu(RUN).exits(3);
    let digest = user.approval_digest();
    shown.says(&format!("Approval digest {digest}"));
    for swap in [
        "run plan.json --id r --agent 'touch swapped' --auditor 'sh agent.sh'".to_owned(),
        format!("{RUN} --auditor 'touch swapped'"),
        format!("{RUN} --directory elsewhere"),
        format!("{RUN} --retries 9"),
        format!("{RUN} --timeout 9"),
    ] {
        user.jimu(&format!("{swap} --approve {digest}")).exits(3).says("not this plan's");
        user.jimu(&swap).exits(3);
        user.jimu(&format!("approve r {digest}")).exits(3).says("its commands were edited");
        user.jimu(&format!("approve r {}", user.digest())).exits(3).says("not its commands");
        assert_eq!(user.status()["status"], "awaiting_approval", "{swap}");
    }
    user.jimu(&format!("{RUN} --approve {digest}")).exits(0);
    assert!(!user.path("swapped").exists());
}

#[test]
fn keys_pressed_before_the_question_are_no_answer() {
    for (early, answer, status) in [
        ("yes\n", "no\n", "rejected"),
        ("y\ny\n", "\x04", "awaiting_approval"),
        ("yes", "\n", "rejected"),
        ("\n", "y\n", "passed"),
    ] {
        let user = User::new();
        let ended =
            Asked::after_typing(early, user.command(&format!("{RUN} --json"))).answer(answer);
        assert_eq!(ended.json()["status"], status, "{early:?}");
    }
}

#[test]
fn commands_swapped_while_the_question_is_open_do_not_run_under_that_yes() {
    for line in ["approve r", "resume r"] {
        let user = User::new();
        user.jimu(RUN).exits(3);
        let asked = Asked::by(user.command(line));
        user.jimu("run plan.json --id r --agent 'touch swapped'").exits(3);
        asked.answer("yes\n").exits(3);
        assert_eq!(user.status()["status"], "awaiting_approval");
    }
}

#[test]
fn a_rejected_revision_leaves_the_approved_plan_in_force() {
    let user = User::new();
    user.run("").exits(0);
    user.edit_plan(edit);
    Asked::by(user.command(RUN)).answer("no\n").exits(3);
    user.jimu("resume r").exits(0);
    user.jimu("resume r --from b").exits(0);
    assert!(!user.read("brief-worker-b").contains("twice as large"));
}
