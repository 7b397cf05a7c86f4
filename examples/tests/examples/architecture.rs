//! The dependency directions in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::process::Command;

/// The lines of `cargo tree`, without what only tests need.
fn tree(arguments: &[&str]) -> Vec<String> {
    let common = ["tree", "--locked", "--edges", "normal", "--prefix", "none"];
    let output = Command::new(env!("CARGO")).args(common).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

/// Every crate that a user of `package` builds.
fn dependencies(package: &str, features: &str) -> BTreeSet<String> {
    let lines = tree(&[features, "--package", package]);
    lines.iter().skip(1).map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

fn is_ours(name: &&String) -> bool {
    name.starts_with("agent-jit") || name.starts_with("jimu")
}

#[test]
fn each_crate_knows_only_what_it_may() {
    let outside_world = ["tokio", "mio", "reqwest", "hyper", "rusqlite", "rmcp", "clap"];
    for (package, ours, banned) in [
        ("agent-jit-adapter", &[][..], &outside_world[..]),
        ("agent-jit-core", &["agent-jit-adapter"], &outside_world),
        ("agent-jit-sql", &[], &outside_world),
        ("jimu-core", &["agent-jit-adapter", "agent-jit-sql"], &outside_world),
        (
            "jimu-cli",
            &["agent-jit-adapter", "agent-jit-process", "agent-jit-sql", "jimu-core"],
            &["rmcp", "reqwest"],
        ),
        (
            "agent-jit-dsh",
            &[
                "agent-jit-adapter",
                "agent-jit-core",
                "agent-jit-sql",
                "agent-jit-store",
                "jimu-core",
            ],
            &outside_world,
        ),
        (
            "agent-jit-store",
            &["agent-jit-adapter", "agent-jit-core", "agent-jit-sql"],
            &outside_world,
        ),
        (
            "agent-jit-local",
            &["agent-jit-adapter", "agent-jit-core", "agent-jit-sql", "agent-jit-store"],
            &["rmcp", "clap"],
        ),
        ("agent-jit-process", &["agent-jit-adapter"], &["rmcp", "clap"]),
        (
            "agent-jit-mcp",
            &["agent-jit-adapter", "agent-jit-core", "agent-jit-process"],
            &["reqwest", "clap"],
        ),
    ] {
        let all = dependencies(package, "--no-default-features");
        assert_eq!(all.iter().filter(is_ours).collect::<Vec<_>>(), ours, "{package}");
        banned.iter().for_each(|name| assert!(!all.contains(*name), "{package} depends on {name}"));
    }
}

#[test]
fn no_feature_makes_one_core_depend_on_the_other() {
    for (core, ours) in [
        ("agent-jit-core", &["agent-jit-adapter"][..]),
        ("jimu-core", &["agent-jit-adapter", "agent-jit-sql"]),
    ] {
        let all = dependencies(core, "--all-features");
        assert_eq!(all.iter().filter(is_ours).collect::<Vec<_>>(), ours, "{core}");
    }
}

#[test]
fn no_shipped_crate_turns_on_auto_approve() {
    let is_on = |selection: &[&str]| {
        let lines = tree(&[selection, &["--format", "{f} {p}"]].concat());
        assert!(lines.iter().any(|line| line.contains(" jimu-core v")));
        lines.iter().any(|line| line.split([',', ' ']).any(|word| word == "auto-approve"))
    };
    assert!(
        is_on(&["--package", "jimu-core", "--all-features"]),
        "the test must be able to see it"
    );
    assert!(!is_on(&["--package", "jimu-core"]));
    assert!(!is_on(&["--workspace", "--exclude", "jimu-core", "--all-features"]));
}

#[test]
fn the_default_build_leaves_temporal_out() {
    let lines = tree(&["--workspace", "--all-features"]);
    let has = |start: &str| lines.iter().any(|line| line.starts_with(start));
    assert!(has("jimu-cli ") && !has("jimu-temporal ") && !has("temporalio"));
}
