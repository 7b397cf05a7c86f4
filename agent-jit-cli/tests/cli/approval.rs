//! `run --preview`, `approve`, and `confirm` on the command line.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::User;
use crate::office::{THREE, TWO_STAGES, assert_has, text};
use crate::terminal::Terminal;

fn sends(recipients: &[&str]) -> Value {
    recipients.iter().map(|to| json!({"tool": "fx.send", "arguments": {"to": to}})).collect()
}

#[test]
fn a_preview_makes_no_write_and_approving_makes_them_once() {
    let user = User::in_office(json!({}));
    let ended = user.run(&["run", "--preview", "--json", "--mcp-config", "mcp.json"], THREE);
    let preview = ended.json();
    assert_eq!((ended.status, text(&preview, "status"), user.log().as_str()), (0, "preview", ""));
    assert_eq!(
        (&preview["effects"], &preview["complete"]),
        (&sends(&["a", "b", "c"]), &json!(true))
    );

    let run = text(&preview, "run");
    assert_eq!(user.ask(&["approve", run])["value"], "sent");
    let again = user.run(&["approve", run, "--mcp-config", "mcp.json"], "");
    assert_has(&again.stderr, &["nothing to approve"]);
    assert_eq!((again.status, user.log().as_str()), (0, "a b c"));
}

#[test]
fn resuming_is_no_approval() {
    let user = User::in_office(json!({}));
    let preview = user.send(&["--preview"], THREE);
    let resumed = user.ask(&["run", "--resume", text(&preview, "run")]);
    assert_eq!((text(&resumed, "status"), user.log().as_str()), ("waiting", ""));
    assert_eq!(user.ask(&["approve", text(&preview, "run")])["value"], "sent");
}

#[test]
fn a_changed_setting_needs_a_new_look_but_a_new_credential_does_not() {
    for (name, status) in [("PLACE", "preview"), ("API_TOKEN", "ok")] {
        let user = User::in_office(json!({}));
        user.configure(json!({name: "first-value-1"}), json!({}));
        let preview = user.send(&["--preview"], THREE);
        user.configure(json!({name: "second-value-2"}), json!({}));
        assert_eq!(user.ask(&["approve", text(&preview, "run")])["status"], status);
        user.ask(&["approve", text(&preview, "run")]);
        assert_eq!(user.log(), "a b c");
    }
}

#[test]
fn two_approvals_at_once_make_the_writes_once() {
    let user = User::in_office(json!({}));
    let preview = user.send(&["--preview"], THREE);
    for child in [(); 4].map(|()| user.start(&["approve", text(&preview, "run")], "")) {
        child.wait_with_output().unwrap();
    }
    assert_eq!(user.log(), "a b c");
}

#[test]
fn a_program_with_no_write_has_an_empty_preview() {
    let user = User::in_office(json!({}));
    user.write("stale", "no");
    for source in ["return 1", "if fx.load(path='stale') == 'yes':\n    fx.send(to='a')\nreturn 1"]
    {
        let preview = user.send(&["--preview"], source);
        let shown =
            json!([preview["status"], preview["effects"], preview["complete"], preview["value"]]);
        assert_eq!(shown, json!(["preview", [], true, 1]));
    }
}

#[test]
fn each_stage_is_a_preview_of_its_own() {
    let user = User::in_office(json!({}));
    let first = user.send(&["--preview"], TWO_STAGES);
    assert_eq!(
        (first["effects"].as_array().unwrap().len(), &first["complete"]),
        (1, &json!(false))
    );
    let second = user.ask(&["approve", text(&first, "run")]);
    assert_eq!((text(&second, "status"), &second["effects"]), ("preview", &sends(&["n8"])));
    assert_eq!(user.log(), "a");
    assert_eq!(user.ask(&["approve", text(&first, "run")])["status"], "ok");
    assert_eq!(user.log(), "a n8");
}

#[test]
fn a_value_from_an_earlier_write_is_a_link() {
    let user = User::in_office(json!({}));
    let preview = user
        .send(&["--preview"], "made = fx.create(to='a')\nreturn fx.send(to='b', about=made['id'])");
    assert_eq!(preview["effects"][1]["links"].as_array().map(Vec::len), Some(1), "{preview}");
    assert_eq!(user.ask(&["approve", text(&preview, "run")])["status"], "ok");
}

#[test]
fn a_preview_of_a_resume_or_a_fresh_start_has_only_what_would_be_made() {
    let user = User::in_office(json!({}));
    user.write("refuse-c", "");
    let failed = user.send(&[], THREE);
    user.remove("refuse-c");
    assert_eq!(user.send(&["--preview", "--fresh"], THREE)["effects"], sends(&["a", "b", "c"]));
    assert_eq!(user.send(&["--preview"], THREE)["status"], "runtime_error");
    let run = text(&failed, "run");
    assert_eq!(user.ask(&["run", "--preview", "--resume", run])["effects"], sends(&["c"]));
    user.ask(&["approve", run]);
    assert_eq!(user.log(), "a b c");
}

#[test]
fn an_old_approval_does_not_act_on_changed_data() {
    let user = User::in_office(json!({}));
    user.write("b.txt", "old");
    let preview = user
        .send(&["--preview"], "return fx.save(path='b.txt', content=fx.load(path='b.txt') + '!')");
    user.write("b.txt", "edited");
    let run = text(&preview, "run");
    assert_ne!(user.ask(&["approve", run])["status"], "ok");
    assert_eq!(user.read("b.txt"), "edited");

    let renewed = user.ask(&["approve", run, "--decide", "new_data"]);
    assert_eq!(renewed["effects"][0]["arguments"]["content"], "edited!", "{renewed}");
    user.ask(&["approve", run]);
    assert_eq!(user.read("b.txt"), "edited!");
}

#[test]
fn approving_uses_the_stored_limits_unless_others_are_given() {
    let user = User::in_office(json!({}));
    let source = "fx.send(to='a')\nreturn len(fx.select() * 2000000)";
    let preview = user.send(&["--preview", "--max-memory", "1"], source);
    let run = text(&preview, "run");
    assert_has(text(&user.ask(&["approve", run]), "error"), &["memory limit"]);
    assert_eq!(user.ask(&["approve", run, "--max-memory", "64"])["value"], 8_000_000);
}

#[test]
fn a_person_gets_commands_that_work_as_printed() {
    let user = User::in_office(json!({}));
    let source = "for n in range(300):\n    fx.send(to=f'p{n}')\nreturn 0";
    let shown = user
        .run(&["run", "--preview", "--mcp-config", "mcp.json", "--state", "it's mine"], source)
        .stdout;
    assert!(shown.contains("300") && !shown.contains("p150"), "{shown}");
    assert_has(&user.follow(&shown, ": ", "To see all").stdout, &["p150", "waiting"]);
    assert_eq!(user.follow(&shown, ": ", "To approve").stdout, "0\n");
    assert_eq!(user.read("log").lines().count(), 300);
}

#[test]
fn with_no_terminal_a_write_that_must_be_confirmed_waits() {
    for settings in
        [json!({"confirm": "always"}), json!({"tools": {"bash": {"confirm": "always"}}})]
    {
        let user = User::in_office(settings);
        let flags = ["run", "--mcp-config", "mcp.json", "--allow-bash"];
        let source = "fx.send(to='a')\nreturn bash('echo b >> log').exitCode";
        let waiting = user.run(&flags, source);
        assert_eq!((waiting.status, waiting.stdout.as_str(), user.log().as_str()), (4, "", ""));
        let report = user.send(&["--allow-bash"], source);
        assert_eq!(report["status"], "waiting");
        assert_has(text(&report, "error"), &["agent-jit approve"]);
        assert_eq!(user.follow(&waiting.stderr, ": ", "To approve").status, 0);
        assert_eq!(user.log(), "a b");
    }
}

#[test]
fn other_tools_are_not_asked_about_and_a_misspelt_one_is_an_error() {
    let user = User::in_office(json!({"tools": {"bash": {"confirm": "always"}}}));
    assert_eq!(user.send(&[], THREE)["status"], "ok");
    user.configure(json!({}), json!({"tools": {"bsh": {"confirm": "always"}}}));
    assert_has(text(&user.send(&["--allow-bash"], THREE), "error"), &["\"bsh\""]);
}

#[test]
fn on_a_terminal_the_person_is_asked() {
    for (answer, status, log) in
        [("yes\n", 0, 40), ("no\n", 1, 0), ("later\n", 4, 0), ("\x04", 4, 0)]
    {
        let user = User::in_office(json!({"confirm": "always"}));
        user.write("mail.py", "for n in range(40):\n    fx.send(to=f'p{n}')\nreturn 0");
        let mut terminal =
            Terminal::start(&user, &["run", "mail.py", "--mcp-config", "mcp.json"], "yes\n");
        assert!(!terminal.after_question(1).contains("p20"));
        terminal.press("list\n");
        assert_has(&terminal.after_question(2), &["p20"]);
        assert_eq!(user.log(), "");
        terminal.press(answer);
        assert_eq!((terminal.exit_status(), user.read("log").lines().count()), (status, log));
    }
}

#[test]
fn on_a_terminal_a_resume_uses_the_stored_program() {
    let user = User::in_office(json!({}));
    let preview = user.send(&["--preview"], THREE);
    let mut terminal = Terminal::start(&user, &["run", "--resume", text(&preview, "run")], "");
    terminal.after_question(1);
    terminal.press("yes\n");
    assert_eq!((terminal.exit_status(), user.log().as_str()), (0, "a b c"));
}

#[test]
fn the_examples_in_the_manual_work() {
    let page = std::fs::read_to_string(crate::repository().join("docs/cli.md")).unwrap();
    let page = page.replace("\r\n", "\n");
    let block = |fence: &str| page.split_once(fence).unwrap().1.split_once("```").unwrap().0;
    let user = User::new();
    let script = format!("set -e; agent-jit() {{ \"$0\" \"$@\"; }}\n{}", block("```sh\n"));
    let mut shell = user.command("bash");
    let ended = shell.args(["-c", &script, env!("CARGO_BIN_EXE_agent-jit")]).output().unwrap();
    assert!(ended.status.success() && user.path("c.txt").exists(), "{ended:?}");

    user.write("mcp.json", block("```json\n"));
    assert_eq!(user.send(&["--allow-bash"], "return bash('true')")["status"], "waiting");
}

#[test]
fn an_indented_program_with_blank_lines_needs_one_approval() {
    let user = User::in_office(json!({}));
    let preview = user.send(&["--preview"], "\u{feff}\r\n    return fx.send(to='a')\r\n\r\n  ");
    assert_eq!(user.ask(&["approve", text(&preview, "run")])["status"], "ok");
}
