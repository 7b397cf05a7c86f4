//! `runs` and `show`.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::User;
use crate::office::{THREE, assert_has, text};

#[test]
fn every_run_is_listed_with_its_state_and_shown_with_its_calls() {
    let user = User::in_office(json!({}));
    assert_has(&user.run(&["runs"], "").stdout, &["no runs"]);
    user.write("refuse-c", "");
    let read = user.send(&[], "return fx.load(path='refuse-c')");
    let failed = user.send(&[], THREE);
    let waiting = user.send(&["--preview"], "return fx.send(to='z')");

    let runs = user.ask(&["runs"])["runs"].take();
    let rows: Value =
        runs.as_array().unwrap().iter().map(|run| json!([run["run"], run["state"]])).collect();
    assert_eq!(
        rows,
        json!([[read["run"], "finished"], [failed["run"], "failed"], [waiting["run"], "waiting"]])
    );
    let run = text(&failed, "run");
    assert_has(&user.run(&["runs"], "").stdout, &[run, "for to in 'abc'", "no mailbox for c"]);

    let shown = user.ask(&["show", run]);
    let last = &shown["attempts"][0]["calls"][2];
    assert_eq!(shown["source"], THREE);
    assert_eq!(
        json!([last["arguments"], last["state"], last["error"]]),
        json!([{"to": "c"}, "failed", "no mailbox for c"])
    );
    assert!(last["milliseconds"].is_number() && shown["started"].is_number(), "{shown}");
    let page = user.run(&["show", run], "").stdout;
    assert_has(
        &page,
        &["2 |     fx.send(to=to)", "fx.send({\"to\":\"c\"})", "> no mailbox for c", "--resume"],
    );
    assert_eq!(
        user.ask(&["show", text(&waiting, "run")])["preview"]["effects"][0]["arguments"]["to"],
        "z"
    );
}

#[test]
fn an_unknown_run_or_word_is_a_set_up_error() {
    let user = User::new();
    for (arguments, cause) in [
        (&["show", "r0"][..], "belongs to the directory"),
        (&["approve", "r0"], "no record of run \"r0\""),
        (&["run", "--resume", "r0"], "no record of run \"r0\""),
        (&["approve", "r0", "--decide", "made,approve"], "approve"),
        (&["run", "--decide", "made"], "needs --resume"),
    ] {
        let ended = user.run(arguments, "");
        assert!(
            ended.status == 2 && ended.stderr.contains(cause),
            "{arguments:?}: {}",
            ended.stderr
        );
    }
}

#[test]
fn previews_and_history_show_neither_credentials_nor_control_characters() {
    let user = User::in_office(json!({}));
    user.configure(json!({"API_KEY": "hunter2-secret", "BRANCH": "release"}), json!({}));
    let source = "# \x1b[2J\nreturn fx.send(to='release', key='hunter2-secret', body='\\x1b[2J\\x9b\\u202e')";
    let config = ["--mcp-config", "mcp.json"];
    let preview = user.send(&["--preview"], source);
    let run = text(&preview, "run");
    for arguments in [
        &["run", "--preview"][..],
        &["run", "--preview", "--json"],
        &["runs"],
        &["show", run],
        &["show", run, "--json"],
    ] {
        let flags: &[&[&str]] = if arguments[0] == "run" { &[&config] } else { &[&config, &[]] };
        for flags in flags {
            let ended = user.run(&[arguments, flags].concat(), source);
            let shown = ended.stdout + &ended.stderr;
            assert!(
                !shown.contains("hunter2") && !shown.contains(['\x1b', '\u{9b}', '\u{202e}']),
                "{shown}"
            );
            assert!(
                arguments[0] == "runs"
                    || shown.contains("release") && shown.contains("[fx.API_KEY]"),
                "{shown}"
            );
        }
    }
    assert_eq!(user.ask(&["approve", run])["value"], "sent");
    let stored = user.command("grep").args(["-rl", "hunter2", "../.local/state"]).output().unwrap();
    assert_eq!((stored.status.code(), stored.stdout), (Some(1), vec![]));
}
