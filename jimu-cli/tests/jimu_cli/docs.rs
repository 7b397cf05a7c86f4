//! The example plan, and the commands and plans in the docs.

use crate::pages::{blocks, user_with_the_example};
use crate::terminal::Asked;
use crate::user::{Running, User};

#[test]
fn the_readme_command_runs_the_example_and_writes_only_under_target() {
    let user = user_with_the_example();
    let files = || {
        Running::start(user.shell("find .. -type f | grep -v /work/target/ | sort")).end().stdout
    };
    let before = files();
    let commands = blocks("README.md", "sh").concat().replace("\\\n", "");
    let command =
        commands.lines().find_map(|line| line.strip_prefix("cargo run --bin jimu -- ")).unwrap();
    Asked::by(user.command(command)).answer("yes\n").exits(0).says("The heading names 'the'.");
    assert!(
        user.read("target/jimu-example/report.md")
            .starts_with("# The most frequent word is \"the\"\n")
    );
    assert_eq!(files(), before);
}

#[test]
fn the_manuals_session_runs_and_the_examples_audit_notices_spoiled_work() {
    let user = user_with_the_example();
    Running::start(user.shell(&blocks("docs/jimu.md", "sh")[0])).end().exits(0);
    let report = user.read("target/jimu-example/report.md");
    user.write("target/jimu-example/report.md", report.replacen("\"the\"", "\"tea\"", 1));
    user.jimu("resume words --from report --audit-only").exits(1).says("does not name 'the'");
    user.write("target/jimu-example/counts.txt", "1 the\n");
    user.jimu("resume words --from count --audit-only")
        .exits(1)
        .says("count: paused (audit failed)");
}

#[test]
fn the_manuals_plan_is_valid() {
    let user = User::new();
    user.write("plan.json", &blocks("docs/jimu.md", "json")[0]);
    user.jimu("check plan.json").exits(0);
}

/// Stubs take the place of the real agents, so this shows only that Jimu takes these command lines.
#[test]
fn the_manuals_lines_for_real_agents_are_well_formed() {
    let user = User::new();
    let stubs = "mkdir bin; ln -s /bin/sh bin/claude; ln -s /bin/sh bin/codex; PATH=$PWD/bin:$PATH";
    let script = format!("{stubs}; set +e\n{}", blocks("docs/jimu.md", "sh")[1]);
    Running::start(user.shell(&script)).end().exits(3);
    assert_eq!(user.jimu("list").stdout.matches("awaiting approval").count(), 2);
}
