//! The command, as a user runs it.
#![cfg(test)]

mod approval;
mod bad_input;
mod cases;
mod client;
mod commands;
mod files;
mod history;
mod memory;
mod office;
mod resume;
mod runaway;
mod serve_approval;
mod serve_replies;
mod terminal;
mod writes;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A user with an empty home and an empty working directory.
struct User(TempDir);

struct Ended {
    status: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ended {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("exit {}: {}{}", self.status, self.stdout, self.stderr))
    }
}

impl User {
    fn new() -> Self {
        let user = Self(TempDir::new().unwrap());
        std::fs::create_dir(user.path("")).unwrap();
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("HOME", self.0.path()).env_remove("XDG_STATE_HOME");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn start(&self, arguments: &[&str], input: &str) -> Child {
        feed(self.command(env!("CARGO_BIN_EXE_agent-jit")).args(arguments), input)
    }

    fn run(&self, arguments: &[&str], input: &str) -> Ended {
        self.start(arguments, input).wait_with_output().unwrap().into()
    }
}

fn feed(command: &mut Command, input: &str) -> Child {
    let mut child = command.spawn().unwrap();
    // The command may refuse its arguments, or too much input, without reading it all.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child
}

/// Waits for another process to get somewhere.
fn wait_until(mut condition: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if condition() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened");
}
