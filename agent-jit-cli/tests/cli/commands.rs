//! What each command prints.

use serde_json::{Value, json};

use crate::{User, repository};

fn example(name: &str) -> String {
    repository().join("examples/programs").join(name).display().to_string()
}

#[test]
fn the_first_example_gives_three_repositories() {
    let ended = User::new().run(&["run", &example("top_repositories.jit")], "");
    let names: Vec<_> =
        ended.json().as_array().unwrap().iter().map(|row| row["full_name"].clone()).collect();
    assert_eq!(
        (ended.status, names),
        (
            0,
            ["sample/query-dsl", "sample/flow-script", "sample/chart-grammar"]
                .map(Value::from)
                .into()
        )
    );
}

#[test]
fn the_second_example_needs_leave_to_use_bash() {
    let (user, program) = (User::new(), example("files_and_shell.jit"));
    let refused = user.run(&["run", &program], "");
    assert_eq!(refused.status, 3);
    assert!(refused.stderr.contains("--allow-bash"), "{}", refused.stderr);

    let report = user.run(&["run", &program, "--allow-bash", "--json"], "").json();
    let tools: Vec<_> = report["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| call["tool"].as_str().unwrap())
        .collect();
    assert_eq!(tools, ["glob", "web_search", "bash"]);
    assert_eq!(report["value"][0]["results"][0]["title"], "Writing a DSH plugin");
}

#[test]
fn the_json_report_has_the_documented_fields() {
    let mut report =
        User::new().run(&["run", "--json"], "return crm.get_customer('cust-2').name").json();
    assert!(report["run"].take().is_string());
    let call = json!({"tool": "crm.get_customer", "arguments": {"customer_id": "cust-2"}, "state": "done"});
    let counts = json!({"calls": 1, "effects": 0, "replayed": 0, "skipped": 0, "resultBytes": 39, "bytesKeptOut": 23});
    assert_eq!(
        report,
        json!({"status": "ok", "run": null, "value": "Sample Freight", "output": "", "error": null, "diagnostics": [], "calls": [call], "counts": counts})
    );
}

#[test]
fn check_makes_no_call() {
    let user = User::new();
    let ended = user.run(&["check", "--allow-bash"], "return bash('touch made')");
    assert_eq!(
        (ended.status, ended.stdout.as_str(), user.path("made").exists()),
        (0, "ok\n", false)
    );
}

#[test]
fn diagnostics_show_the_line_with_a_caret() {
    let source = "\u{feff}  repos = github.search_repositories(query=\"é\", limt=5)\r\n  return repos.fullname\r\n";
    let ended = User::new().run(&["check", "-"], source);
    assert_eq!((ended.status, ended.stdout.as_str()), (3, ""));
    insta::assert_snapshot!(ended.stderr);
}

#[test]
fn explain_lists_the_calls_and_draws_them() {
    let source = "hits = grep('TODO')\nfor path in unique(hits.matches.path):\n    if read(path).total_lines > 9:\n        bash(f'wc {shell_quote(path)}')\nreturn glob('*')";
    let user = User::new();
    insta::assert_snapshot!(user.run(&["explain", "-", "--allow-bash"], source).stdout);
    let calls =
        user.run(&["explain", "-", "--allow-bash", "--json"], source).json()["calls"].take();
    assert_eq!(
        calls.as_array().unwrap().iter().map(|call| call["effect"] == true).collect::<Vec<_>>(),
        [false, false, true, false]
    );
}

#[test]
fn describe_shows_known_tools_beside_unknown_ones() {
    let ended = User::new().run(&["describe", "github_get_repository", "grpe", "read"], "");
    assert_eq!(ended.status, 2);
    insta::assert_snapshot!(ended.stdout);
    assert_eq!(
        User::new().run(&["describe", "--json"], "").json()["tools"].as_array().unwrap().len(),
        14
    );
}

#[test]
fn manual_is_what_the_model_gets() {
    assert_eq!(
        User::new().run(&["manual"], "").stdout.trim_end(),
        agent_jit_core::execute_contract().description
    );
}

#[test]
fn text_from_programs_and_tools_cannot_drive_the_terminal() {
    let user = User::new();
    for source in [
        "return '\\x1b[2J\\x9b\\u202e'",
        "return read('\\x1b[2J\\x9b')",
        "return \x1b[2J",
        "return tool('\\x1b]0;x\\x07')",
    ] {
        let ended = user.run(&["run"], source);
        let shown = ended.stdout + &ended.stderr;
        assert!(
            !shown.is_empty() && !shown.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{shown:?}"
        );
    }
    assert_eq!(user.run(&["run"], "return '\\x9b\\u202e'").json(), "\u{9b}\u{202e}");
}
