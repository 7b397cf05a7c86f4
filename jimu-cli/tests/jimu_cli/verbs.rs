//! Each verb, for a person and with `--json`.

use insta::assert_snapshot;
use serde_json::json;

use crate::user::{Running, User};

#[test]
fn check_shows_the_plan_and_touches_no_state() {
    let user = User::new();
    assert_snapshot!(user.jimu("check plan.json").exits(0).stdout);
    assert_eq!(user.jimu("check plan.json --json").json(), json!({"digest": user.digest()}));
    assert!(!user.database().exists());
}

#[test]
fn run_shows_progress_aside_and_the_report_on_standard_output() {
    let user = User::new();
    let ended = user.run("").exits(0);
    assert_snapshot!(format!("{}--- standard output\n{}", ended.stderr, ended.stdout));
    assert_eq!(user.ledger(), "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1");
}

#[test]
fn run_resume_pause_cancel_and_status_print_the_same_json() {
    let user = User::new();
    let report = user.run("--json").exits(0).json();
    assert_eq!(
        (&report["status"], &report["domains"][1]["output"]),
        (&json!("passed"), &json!("Made b.\n"))
    );
    for verb in ["resume", "pause", "cancel", "status"] {
        assert_eq!(user.jimu(&format!("{verb} r --json")).exits(0).json(), report, "{verb}");
        user.jimu(&format!("{verb} r")).exits(0).says("Run r: passed");
    }
    user.run("").exits(0);
    assert_eq!(user.ledger(), "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1");
}

#[test]
fn a_failed_audit_pauses_and_the_next_attempt_gets_the_rationale_and_the_note() {
    let user = User::new();
    user.write("auditor-b", "[ $JIMU_ATTEMPT = 1 ] && say fail 'It wobbles.'");
    user.run("").exits(1).says("To go on: jimu resume r");
    assert_eq!(user.status()["status"], "paused");
    user.jimu("resume r --note '- Use glue.'").exits(0);
    let brief = user.read("brief-worker-b");
    assert!(
        ["It wobbles.", "- Use glue.", "Made a."].iter().all(|part| brief.contains(part)),
        "{brief}"
    );
    assert_eq!(
        user.ledger(),
        "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1 worker-b-2 auditor-b-2"
    );
    assert_snapshot!("status", user.jimu("status r").exits(0).stdout);
    assert_snapshot!("log", user.jimu("log r").exits(0).stdout);
}

#[test]
fn audit_only_judges_a_fix_by_hand() {
    let user = User::new();
    user.write("worker-a", "echo 'I ran touch made-a.'; exit");
    user.run("").exits(1);
    user.write("made-a", "");
    user.jimu("resume r --audit-only").exits(0);
    assert_eq!(user.ledger(), "worker-a-1 auditor-a-2 worker-b-1 auditor-b-1");
}

#[test]
fn from_redoes_a_domain_and_what_depends_on_it() {
    let user = User::new();
    user.run("").exits(0);
    user.remove("ledger");
    user.jimu("resume r --from nowhere").exits(2).says("--from");
    user.jimu("resume r --from a").exits(0);
    assert_eq!(user.ledger(), "worker-a-2 auditor-a-2 worker-b-2 auditor-b-2");
}

#[test]
fn resume_uses_the_runs_own_directory() {
    let user = User::new();
    user.write("worker-b", "[ $JIMU_ATTEMPT = 1 ] && exit 1");
    user.run("").exits(1);
    let mut elsewhere = user.command("resume r");
    elsewhere.current_dir(user.path(".."));
    Running::start(elsewhere).end().exits(0);
    assert!(user.path("made-b").exists());
}

#[test]
fn directory_says_where_the_agents_and_checks_run() {
    let user = User::new();
    user.run("--directory there").exits(2).says("there does not exist");
    user.write("there/agent.sh", user.read("agent.sh"));
    user.run("--directory there").exits(0);
    assert!(user.path("there/made-b").exists() && !user.path("made-b").exists());
}

#[test]
fn log_prints_one_numbered_event_a_line() {
    let user = User::new();
    user.run("").exits(0);
    let events = user.events();
    let types: Vec<_> =
        events.iter().map(|event| event["type"].as_str().unwrap().replace("domain/", "")).collect();
    assert_eq!(
        types.join(" "),
        "plan plan progress progress audit progress progress progress audit progress"
    );
    assert!(
        events
            .iter()
            .zip(0..)
            .all(|(event, number)| event["sequence"] == number && event["version"] == 1)
    );
}

#[test]
fn list_shows_the_runs_of_one_state_directory_oldest_first() {
    let user = User::new();
    assert_eq!(user.jimu("list").exits(0).stdout, "There are no runs.\n");
    user.run("").exits(0);
    user.edit_plan(|plan| plan["goal"] = "A long\ngoal. ".repeat(9).into());
    user.jimu("run plan.json --agent true --id later").exits(3);
    assert_snapshot!(user.jimu("list").exits(0).stdout);
    let runs = &user.jimu("list --json").exits(0).json()["runs"];
    assert_eq!(runs[0], json!({"run": "r", "status": "passed", "goal": "Make things."}));
    assert_eq!(runs[1]["status"], "awaiting_approval");
    assert_eq!(user.jimu("--json --state other list").exits(0).json(), json!({"runs": []}));
}

#[test]
fn a_run_with_no_id_gets_a_new_one() {
    let user = User::new();
    let [first, second] =
        [(); 2].map(|()| user.jimu("run plan.json --agent true --json").exits(3).json());
    assert_ne!(first["run"], second["run"]);
    user.jimu(&format!("status {}", first["run"])).exits(0).says("awaiting approval");
}
