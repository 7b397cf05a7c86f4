//! What an agent command is given, and what is made of its answer.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::user::User;

#[test]
fn a_command_is_split_into_words_and_gets_no_shell() {
    let user = User::new();
    user.write("my agent", "#!/bin/sh\nprintf '[%s]' \"$@\"; touch made-$JIMU_DOMAIN");
    std::fs::set_permissions(user.path("my agent"), PermissionsExt::from_mode(0o755)).unwrap();
    let options = r#"--agent "'./my agent' 'a b' \$HOME * > x" --auditor 'sh agent.sh' --json"#;
    let report =
        user.jimu(&format!("run plan.json --approve {} {options}", user.digest())).exits(0).json();
    assert_eq!(report["domains"][0]["output"], "[a b][$HOME][*][>][x]");
    assert_eq!(user.ledger(), "auditor-a-1 auditor-b-1");
}

#[test]
fn the_environment_names_the_run_and_the_workers_tools() {
    let user = User::new();
    user.edit_plan(|plan| plan["domains"][0]["tools"] = json!(["bash"]));
    for agent in ["worker-a", "auditor-a", "worker-b"] {
        user.write(agent, "echo $me $JIMU_RUN ${JIMU_TOOLS-unset} >> seen");
    }
    user.run("").exits(0);
    assert_eq!(user.read("seen"), "worker-a r bash\nauditor-a r unset\nworker-b r unset\n");
}

#[test]
fn a_failing_worker_fails_its_domain_with_its_last_words() {
    let user = User::new();
    user.write(
        "worker-a",
        "yes chatter | head -n 9000 >&2; printf 'out of \\377credit' >&2; exit 7",
    );
    user.run("").exits(1).says("a: failed (agent failed)").says("status 7").says("credit");
    assert_eq!(user.ledger(), "worker-a-1");
}

#[test]
fn only_an_explicit_pass_releases_the_next_domain() {
    for auditor in [
        "exit",
        "echo PASS; exit",
        "say false no",
        "say inconclusive unsure",
        "echo '{\"criteria\": []}'; exit",
        "echo 'The worker wrote:'; say pass fine",
        "(say pass fine); exit 1",
    ] {
        let user = User::new();
        user.write("auditor-a", auditor);
        user.run("").exits(1).says("a: paused (audit failed)");
        assert_eq!(user.ledger(), "worker-a-1 auditor-a-1", "{auditor}");
    }
}

#[test]
fn retries_are_bounded() {
    let user = User::new();
    user.write("worker-a", "exit 1");
    user.run("--retries 2").exits(1);
    assert_eq!(user.ledger(), "worker-a-1 worker-a-2 worker-a-3");
}

#[test]
fn a_large_output_is_handed_on_whole_even_to_an_agent_that_does_not_read_it() {
    let user = User::new();
    user.write("worker-a", "head -c 300000 /dev/zero | tr '\\0' x");
    user.write("deaf.sh", "sh agent.sh < /dev/null");
    let output = "x".repeat(300_000) + "Made a.\n";
    user.run("--auditor 'sh deaf.sh'").exits(0).says("bytes left out");
    assert!(user.read("brief-worker-b").contains(&output));
    assert!(user.status()["domains"][0]["output"] == output);
}
