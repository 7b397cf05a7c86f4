//! Bad input gets a message that names the cause, and the documented exit status.

use serde_json::json;

use crate::User;

#[test]
fn set_up_errors_name_their_cause() {
    let user = User::new();
    user.write("latin1.jit", b"return '\xe9'");
    user.write("cut.json", r#"{"tools": ["#);
    user.write("nameless.json", r#"{"tools": [{"inputSchema": {}}]}"#);
    user.write(
        "twice.json",
        r#"{"tools": [{"name": "a", "inputSchema": {}}, {"name": "a", "inputSchema": {}}]}"#,
    );
    for (arguments, cause) in [
        (&["run", "missing.jit"][..], "cannot read the program missing.jit"),
        (&["run", "."], "cannot read the program ."),
        (&["run", "latin1.jit"], "UTF-8"),
        (&["run", "--tools", "missing.json"], "cannot read the tools file missing.json"),
        (&["run", "--tools", "cut.json"], "cannot use the tools file cut.json: EOF"),
        (&["describe", "--tools", "nameless.json"], "missing field `name`"),
        (&["check", "--tools", "twice.json"], "`a` is already registered"),
        (&["run", "--resume", "r0"], "cannot resume run \"r0\""),
        (&["run", "--resume", "../../x"], "cannot resume run"),
    ] {
        let ended = user.run(arguments, "return 1");
        assert!(
            ended.status == 2 && ended.stdout.is_empty() && ended.stderr.contains(cause),
            "{arguments:?}: {}",
            ended.stderr
        );
        let report = user.run(&[arguments, &["--json"]].concat(), "return 1").json();
        assert!(
            report["status"] == "setup_error" && report["error"].as_str().unwrap().contains(cause),
            "{report}"
        );
    }
    for arguments in [
        &["run", "--resume", "r0", "--fresh"][..],
        &["run", "--timeout", "-1"],
        &["frobnicate"],
        &[],
    ] {
        assert_eq!(user.run(arguments, "return 1").status, 2, "{arguments:?}");
    }
}

#[test]
fn a_broken_schema_affects_only_its_tool() {
    let user = User::new();
    let sound = json!({"name": "sound", "inputSchema": {}, "readOnly": true, "responses": [{"arguments": {}, "result": 1}]});
    user.write(
        "tools.json",
        json!({"tools": [{"name": "broken", "inputSchema": {"type": "text"}}, sound]}).to_string(),
    );
    let run = |source| user.run(&["run", "--tools", "tools.json", "--json"], source).json();
    assert_eq!(run("return sound()")["value"], 1);
    let rejected = run("sound()\nreturn broken()");
    assert_eq!(
        (&rejected["diagnostics"][0]["code"], &rejected["calls"]),
        (&json!("broken_schema"), &json!([]))
    );
    let described = user.run(&["describe", "--tools", "tools.json"], "").stdout;
    assert!(
        described.contains("\"broken\" cannot be called") && described.contains("sound("),
        "{described}"
    );
}

#[test]
fn empty_and_oversized_programs_are_rejected() {
    for (source, code) in [(String::new(), "missing_return"), ("é".repeat(1 << 20), "limit")] {
        let ended = User::new().run(&["run", "--json"], &source);
        assert_eq!(
            (ended.status, ended.json()["diagnostics"][0]["code"].as_str()),
            (3, Some(code))
        );
        assert_eq!(User::new().run(&["run"], &source).status, 3);
    }
}

#[test]
fn without_a_usable_journal_reads_run_and_effects_do_not() {
    let user = User::new();
    user.write("file", "");
    assert_eq!(user.run(&["run", "--state", "file"], "return 1").stdout, "1\n");
    let ended = user.run(&["run", "--state", "file", "--allow-bash"], "return bash('touch made')");
    assert!(
        ended.status == 2 && ended.stderr.contains("journal") && !user.path("made").exists(),
        "{}",
        ended.stderr
    );
}
