//! The `bash` tool, and what becomes of a command's children.
#![cfg(test)]
#![cfg(unix)]

use std::path::Path;
use std::sync::Arc;

use agent_jit_adapter::CallContext;
use agent_jit_process::{Supervised, bash_tool};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

async fn bash(directory: &Path, command: &str) -> Result<Value, String> {
    let reply =
        bash_tool(directory).call(&CallContext::default(), json!({"command": command})).await;
    reply.map(Arc::unwrap_or_clone).map_err(|error| error.to_string())
}

#[tokio::test]
async fn a_command_that_fails_is_a_value() {
    let directory = tempfile::tempdir().unwrap();
    for (command, expected) in [
        (
            "cat; touch here; ls; echo no >&2; exit 3",
            json!({"exitCode": 3, "stdout": "here\n", "stderr": "no\n"}),
        ),
        ("kill -9 0", json!({"exitCode": 137, "stdout": "", "stderr": ""})),
        (
            "while [ -e here ]; do sleep 0.1; done & echo started",
            json!({"exitCode": 0, "stdout": "started\n", "stderr": ""}),
        ),
    ] {
        assert_eq!(bash(directory.path(), command).await, Ok(expected));
    }
    assert!(bash(directory.path(), "yes").await.unwrap_err().contains("killed after writing"));
}

/// The pipe ends only when the grandchild that holds it does.
#[tokio::test]
async fn dropping_kills_grandchildren_and_releasing_does_not() {
    for (is_released, last_words) in [(false, ""), (true, "alive\n")] {
        let script = "trap '' TERM; exec 3<&0; (read -r line <&3; echo alive) & echo -n .";
        let mut shell = Supervised::spawn(Command::new("bash").args(["-c", script])).unwrap();
        let (stdin, mut stdout, _) = shell.take_streams().unwrap();
        stdout.read_u8().await.unwrap();
        shell.wait().await.unwrap();
        if is_released {
            shell.release().await;
            drop(stdin);
        } else {
            drop(shell);
        }
        let mut rest = String::new();
        stdout.read_to_string(&mut rest).await.unwrap();
        assert_eq!(rest, last_words);
    }
}
