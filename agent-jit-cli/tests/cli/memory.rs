//! Large tool results and many large runs end well or at a named limit, under a cap on the process.
//!
//! Sizes and limits are divided by `SCALE`. `AGENT_JIT_FULL_SIZE=1` runs them whole, with the default limits.
#![cfg(target_os = "linux")]

use std::process::Command;

use serde_json::json;

use crate::client::{Client, Kind};
use crate::office::{assert_has, text};
use crate::{Ended, User, feed};

const SCALE: usize = 8;
const READS: [&str; 2] = ["read(f'{n}.txt').content", "fx.load(path=f'{n}.txt')"];

fn is_full_size() -> bool {
    std::env::var_os("AGENT_JIT_FULL_SIZE").is_some()
}

fn scaled(size: usize) -> usize {
    if is_full_size() { size } else { size / SCALE }
}

/// A user with forty names for one file.
fn with_files(megabytes: usize) -> User {
    let user = User::in_office(json!({}));
    user.write("0.txt", "x".repeat(scaled(megabytes * 1_000_000)));
    for name in 1..40 {
        std::fs::hard_link(user.path("0.txt"), user.path(&format!("{name}.txt"))).unwrap();
    }
    user
}

fn capped(user: &User, verb: &str) -> Command {
    let mut script =
        format!("ulimit -v 2097152 && exec \"$0\" {verb} --mcp-config mcp.json --builtin-tools");
    if !is_full_size() {
        let limits = agent_jit_core::Limits::default();
        let [kept, total] =
            [limits.kept_bytes, limits.total_bytes].map(|bytes| scaled(bytes >> 20));
        script += &format!(" --max-kept {kept} --max-total-memory {total}");
    }
    let mut command = user.command("bash");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_agent-jit")]);
    command
}

#[test]
fn forty_large_reads_and_a_write() {
    for read in READS {
        for (kept, status) in [(format!("len({read})"), "ok"), (read.to_owned(), "runtime_error")] {
            let user = with_files(20);
            let source = format!(
                "fx.send(to='a')\nall = [{kept} for n in range(40)]\nfx.send(to='b')\nreturn len(all)"
            );
            let ended = Ended::from(
                feed(&mut capped(&user, "run --json"), &source).wait_with_output().unwrap(),
            );
            let report = ended.json();
            assert_eq!(report["status"], status, "{kept}: {}", report["error"]);
            if status != "ok" {
                assert_has(text(&report, "error"), &["limit (", "done: line 1 fx.send"]);
            }
        }
    }
}

#[test]
fn a_run_that_reads_much_does_not_evict_an_unfinished_run() {
    let user = with_files(20);
    let unfinished = "fx.send(to='a')\nreturn int(fx.select())";
    user.send(&[], unfinished);
    user.send(
        &["--builtin-tools"],
        "all = [read(f'{n}.txt') for n in range(15)]\nreturn fx.send(to='x')",
    );
    assert_has(text(&user.send(&[], unfinished), "error"), &["resume: "]);
    assert_eq!(user.log(), "a x");
}

#[test]
fn twelve_requests_that_each_hold_much() {
    let built = format!("'x' * {}", scaled(200_000_000));
    let many = READS.map(|read| format!("[{read} for n in range(10)]"));
    let one = READS.map(|read| read.replace("{n}", "0"));
    for (held, megabytes) in
        [(&built, 1), (&many[0], 20), (&many[1], 20), (&one[0], 200), (&one[1], 200)]
    {
        let user = with_files(megabytes);
        let mut client = Client::of(&mut capped(&user, "serve"), Kind::Plain);
        for request in 0..12 {
            let wait = "while 'go' not in glob('*').paths:\n    time.sleep(0.1)";
            client.start(&format!(
                "fx.send(to='{request}')\nheld = {held}\n{wait}\nreturn len(held)"
            ));
        }
        // Not all can hold their data at once, and only those that fail reply before they are let go.
        let mut replies = vec![client.read()];
        user.write("go", "");
        replies.extend((1..12).map(|_| client.read()));
        for reply in replies.iter().map(|reply| &reply["result"]["structuredContent"]) {
            if reply["status"] != "ok" {
                assert_has(text(reply, "error"), &["limit (", "done: line 1 fx.send"]);
            }
        }
        assert_eq!(client.send("return 1", "")["value"], 1, "{held}");
    }
}
