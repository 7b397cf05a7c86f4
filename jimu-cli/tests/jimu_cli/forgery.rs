//! Text from a plan or an agent cannot pose as Jimu's own.

use crate::terminal::Asked;
use crate::user::{RUN, User};

const HOSTILE: &str =
    "x\x1b[2J\x1b]0;title\x07\x08\u{9b}1A\u{202e}\u{2028}\x7f\x0c\rFORGED\nFORGED\r\nFORGED";

#[track_caller]
fn assert_harmless(screen: &str) {
    let acts = |c: char| (c.is_control() && c != '\n') || ['\u{202e}', '\u{2028}'].contains(&c);
    assert!(!screen.contains(acts), "{screen:?}");
    for line in screen.lines().filter(|line| line.contains("FORGED")) {
        let is_quoted = line.split_once("| ").is_some_and(|(margin, _)| !margin.contains("FORGED"));
        assert!(is_quoted && line.chars().count() <= 80, "{line:?}");
    }
}

fn hostile_user() -> User {
    let (user, padded) = (User::new(), format!("{HOSTILE}{}FORGED", " ".repeat(70)));
    user.edit_plan(|plan| {
        for place in [
            "/goal",
            "/domains/0/title",
            "/domains/0/scope",
            "/domains/0/acceptance/0/text",
            "/domains/0/acceptance/1",
        ] {
            *plan.pointer_mut(place).unwrap() = padded.as_str().into();
        }
        plan["domains"][1]["acceptance"][0]["arguments"]["description"] = padded.as_str().into();
    });
    user
}

#[test]
fn a_plan_cannot_forge_the_confirmation_screen() {
    let user = hostile_user();
    let asked = Asked::by(user.command(RUN));
    assert!(asked.screen.contains("FORGED"));
    assert_harmless(&asked.screen);
    assert_harmless(&asked.answer("no\n").exits(3).stdout);
    assert_harmless(&user.jimu("check plan.json").exits(0).stdout);
}

#[test]
fn an_agent_cannot_forge_the_status() {
    let user = hostile_user();
    user.write("hostile", HOSTILE);
    user.write(
        "verdict",
        serde_json::json!({"criteria": [{"id": 2, "verdict": "pass", "rationale": HOSTILE}]})
            .to_string(),
    );
    user.write("worker-a", "cat hostile");
    user.write("auditor-a", "cat verdict; exit");
    user.write("worker-b", "cat hostile >&2; exit 1");
    let ended = user.run("").exits(1).says("FORGED");
    assert_harmless(&(ended.stdout + &ended.stderr));
    for line in ["status r", "log r", "list"] {
        assert_harmless(&user.jimu(line).exits(0).stdout);
    }
    // The JSON is safe to print, and still exact.
    assert!(!user.jimu("status r --json").stdout.trim_end().contains(char::is_control));
    assert_eq!(user.status()["domains"][0]["output"], format!("{HOSTILE}Made a.\n"));
}

#[test]
fn an_invalid_plan_cannot_forge_the_output_of_check() {
    for place in ["", "/domains/0", "/domains/0/acceptance/0"] {
        let user = User::new();
        user.edit_plan(|plan| plan.pointer_mut(place).unwrap()[HOSTILE] = 1.into());
        let complaint = user.jimu("check plan.json").exits(3).stderr;
        assert!(
            !complaint.contains(['\x1b', '\r']) && !complaint.contains("\nFORGED"),
            "{complaint:?}"
        );
    }
}
