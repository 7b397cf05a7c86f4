//! Journals on disk: resuming across processes, after failures and after signals.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::client::{Client, Kind};
use crate::office::assert_has;
use crate::{Ended, User, wait_until};

const RUN: [&str; 3] = ["run", "--allow-bash", "--json"];

fn run(user: &User, flags: &[&str], source: &str) -> Value {
    user.run(&[&RUN, flags].concat(), source).json()
}

fn states(report: &Value) -> Vec<&str> {
    report["calls"].as_array().unwrap().iter().map(|call| call["state"].as_str().unwrap()).collect()
}

/// Logs 1 to 4, but first reads a file for each.
const LOG_EACH: &str =
    "for n in range(1, 5):\n    read(f'{n}.txt')\n    bash(f'echo {n} >> log')\nreturn 'all'";

#[test]
fn a_run_resumes_after_a_rewrite_and_a_second_failure() {
    let user = User::new();
    user.write("1.txt", "");
    let failed = run(&user, &[], LOG_EACH);
    let id = failed["run"].as_str().unwrap();
    assert_eq!(states(&failed), ["done", "done", "failed"]);

    let stopped = run(&user, &[], LOG_EACH);
    assert!(stopped["error"].as_str().unwrap().contains(&format!("resume: \"{id}\"")), "{stopped}");
    assert_eq!(user.read("log"), "1\n");

    user.write("2.txt", "");
    // The first file is read once more, to see whether it has changed.
    assert_eq!(
        states(&run(&user, &["--resume", id], LOG_EACH)),
        ["replayed", "replayed", "done", "done", "done", "failed"]
    );
    let rewritten = run(
        &user,
        &["--resume", id],
        "return len([bash(command=f'echo {n} >> log') for n in [1, 2, 3, 4]])",
    );
    assert_eq!(states(&rewritten), ["replayed", "replayed", "done", "done"]);
    assert_eq!(user.read("log"), "1\n2\n3\n4\n");
    assert_eq!(run(&user, &[], &format!("return result('{id}') + 1"))["value"], 5);
    assert_eq!(run(&user, &[], "return bash('echo 1 >> log').exitCode")["value"], 0);
}

/// Stores a journal of format 1 as the run `old`. Its name starts with a hash of the run's directory.
fn put_old_journal(user: &User, journal: &str) {
    let directory = format!("{:?}", user.path("").canonicalize().unwrap());
    let caller = HEXLOWER.encode(&Sha256::digest(directory)[..16]);
    user.write(&format!("state/runs/{caller}-old.journal"), journal);
}

/// Version 0.1.0 wrote the journal, and masked the setting in it as well as the credential.
#[test]
fn a_released_journal_gets_its_masked_values_back() {
    let user = User::in_office(json!({}));
    user.configure(json!({"PLACE": "production", "API_KEY": "hunter2-secret"}), json!({}));
    put_old_journal(&user, include_str!("released/masked.journal"));
    let shown = user.run(&["show", "old", "--state", "state", "--mcp-config", "mcp.json"], "");
    assert_has(&shown.stdout, &[r#"fx.send({"to":"production","key":"[fx.API_KEY]"})"#]);
    assert_has(
        &user.run(&["run", "--resume", "old", "--state", "state"], "").stderr,
        &["not stored"],
    );

    let source = "fx.send(to='production', key='hunter2-secret')\nreturn fx.send(to='c')";
    let resumed = user.send(&["--resume", "old", "--state", "state"], source);
    assert_eq!((states(&resumed), user.log().as_str()), (vec!["replayed", "done"], "c"));
}

/// Version 0.1.0 wrote the journal, on a day when the plan of user 2 and the third mail failed.
#[test]
fn a_run_of_the_released_version_resumes() {
    let user = User::new();
    user.write("tools.json", include_str!("released/tools.json"));
    let run = |flags: &[&str], source| {
        let common = ["run", "--json", "--tools", "tools.json", "--state", "state"];
        user.run(&[&common, flags].concat(), source).json()
    };
    put_old_journal(&user, include_str!("released/v1.journal"));

    let resumed = run(&["--resume", "old"], include_str!("released/program.jit"));
    assert_eq!(resumed["value"], json!(["m1", "m2", "m3"]), "{resumed}");
    assert_eq!(
        (&resumed["counts"]["effects"], &resumed["counts"]["replayed"]),
        (&1.into(), &6.into())
    );
}

#[test]
fn fresh_repeats_effects_on_purpose() {
    let user = User::new();
    user.write("1.txt", "");
    run(&user, &[], LOG_EACH);
    run(&user, &["--fresh"], LOG_EACH);
    assert_eq!(user.read("log"), "1\n1\n");
}

#[test]
fn another_directory_is_another_caller() {
    let (first, second) = (User::new(), User::new());
    let state = first.path("state").display().to_string();
    [&first, &second].iter().for_each(|user| user.write("1.txt", ""));
    let id = run(&first, &["--state", &state], LOG_EACH)["run"].take();
    assert_eq!(
        run(&second, &["--state", &state, "--resume", id.as_str().unwrap()], LOG_EACH)["status"],
        "setup_error"
    );
    assert_eq!(states(&run(&second, &["--state", &state], LOG_EACH)), ["done", "done", "failed"]);
}

#[test]
fn the_default_state_is_private_to_its_user() {
    let user = User::new();
    run(&user, &[], "bash('true')\nreturn read('missing')");
    run(&user, &[], "return 1");
    Client::of(user.command(env!("CARGO_BIN_EXE_agent-jit")).arg("serve"), Kind::Plain).close();
    let state = user.0.path().join(".local/state/agent-jit");
    let files: Vec<_> =
        std::fs::read_dir(&state).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(
        files.contains(&state.join("runs.sqlite")) && files.contains(&state.join("signing.key"))
    );
    for path in files.iter().chain([&state]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

/// Its second effect waits for as long as the file `hold` exists.
const HELD: &str = "bash('echo 1 >> log')\nbash('echo $$ > pid; while [ -e hold ]; do sleep 0.02; done')\nbash('echo 3 >> log')\nreturn 0";

fn start_held(user: &User) -> std::process::Child {
    user.write("hold", "");
    let child = user.start(&RUN, HELD);
    wait_until(|| user.read("pid").ends_with('\n'));
    child
}

#[test]
fn after_kill_9_nothing_is_repeated() {
    let user = User::new();
    let mut child = start_held(&user);
    child.kill().unwrap();
    child.wait().unwrap();
    std::fs::remove_file(user.path("hold")).unwrap();

    let stopped = run(&user, &[], HELD)["error"].take();
    let id =
        stopped.as_str().unwrap().split("resume: \"").nth(1).unwrap().split('"').next().unwrap();
    let conflict = run(&user, &["--resume", id], HELD);
    assert_eq!(states(&conflict), ["replayed"]);
    assert!(
        conflict["error"].as_str().unwrap().contains("may or may not have happened"),
        "{conflict}"
    );
    assert_eq!(
        states(&run(
            &user,
            &["--resume", id],
            "bash('echo 1 >> log')\nreturn bash('echo 3 >> log')"
        )),
        ["replayed", "done"]
    );
    assert_eq!(user.read("log"), "1\n3\n");
}

#[test]
fn an_interrupt_ends_the_command_and_reports_its_effect_as_unknown() {
    for signal in ["-INT", "-TERM"] {
        let user = User::new();
        let child = start_held(&user);
        let kill = |arguments: String| {
            user.command("bash")
                .args(["-c", &format!("kill {arguments}")])
                .output()
                .unwrap()
                .status
                .success()
        };
        assert!(kill(format!("{signal} {}", child.id())));
        let ended = Ended::from(child.wait_with_output().unwrap());
        assert_eq!((ended.status, states(&ended.json())), (1, vec!["done", "unknown"]));
        let status = format!("/proc/{}/status", user.read("pid").trim());
        wait_until(|| {
            !kill(format!("-0 {}", user.read("pid")))
                || std::fs::read_to_string(&status).is_ok_and(|status| status.contains("zombie"))
        });
        assert_eq!(user.read("log"), "1\n");
    }
}

#[test]
fn a_call_that_times_out_is_unknown() {
    let user = User::new();
    let report = run(&user, &["--call-timeout", "0.05"], "return try(bash('sleep 600'))");
    assert_eq!(states(&report), ["unknown"]);
    assert!(report["error"].as_str().unwrap().contains("call time limit"), "{report}");
}
