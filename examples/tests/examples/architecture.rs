//! The dependency directions in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::process::Command;

/// Every crate that a user of `package` builds.
fn dependencies(package: &str) -> BTreeSet<String> {
    let arguments = [
        "tree",
        "--offline",
        "--edges",
        "normal",
        "--prefix",
        "none",
        "--no-default-features",
        "--package",
        package,
    ];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .skip(1)
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn each_crate_knows_only_what_it_may() {
    let outside_world = ["tokio", "mio", "reqwest", "hyper", "rusqlite", "rmcp", "clap"];
    for (package, ours, banned) in [
        ("agent-jit-adapter", &[][..], &outside_world[..]),
        ("agent-jit-core", &["agent-jit-adapter"], &outside_world),
        ("agent-jit-local", &["agent-jit-adapter", "agent-jit-core"], &["rmcp", "clap"]),
        ("agent-jit-process", &["agent-jit-adapter"], &["rmcp", "clap"]),
        (
            "agent-jit-mcp",
            &["agent-jit-adapter", "agent-jit-core", "agent-jit-process"],
            &["reqwest", "clap"],
        ),
    ] {
        let all = dependencies(package);
        assert_eq!(
            all.iter()
                .filter(|name| name.starts_with("agent-jit") || name.starts_with("jimu"))
                .collect::<Vec<_>>(),
            ours,
            "{package}"
        );
        banned.iter().for_each(|name| assert!(!all.contains(*name), "{package} depends on {name}"));
    }
}
