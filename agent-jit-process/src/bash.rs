//! The `bash` tool.

use std::path::{Path, PathBuf};

use agent_jit_adapter::{Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::Supervised;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// Put any text that you did not write through shell_quote.
    command: String,
    /// What the command does, for whoever watches the run.
    #[expect(dead_code, reason = "it is for observers, who see the arguments")]
    description: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Output {
    /// Not zero if the command failed; 128 plus the signal's number if one ended it.
    exit_code: i32,
    stdout: String,
    stderr: String,
}

/// `bash(command, description?) -> {exitCode, stdout, stderr}`, run in `directory` with no sandbox.
///
/// Every call is an effect. Dropping a call kills the command's process group; a job that a finished
/// command left in the background lives on.
pub fn bash_tool(directory: &Path) -> Tool {
    let directory = directory.to_owned();
    let description = "Run a command with bash, with no input. A failing command is not an error: check exitCode.";
    Tool::typed("bash", description, move |_, arguments: Arguments| {
        run(directory.clone(), arguments.command)
    })
}

async fn run(directory: PathBuf, script: String) -> Result<Output, ToolError> {
    let started =
        Supervised::spawn(Command::new("bash").args(["-c", "--", &script]).current_dir(directory));
    let mut shell =
        started.map_err(|error| ToolError::failed(format!("cannot start bash: {error}")))?;
    let output = shell.communicate(b"").await.map_err(ToolError::interrupted)?;
    shell.release().await;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Output { exit_code: output.exit_code, stdout, stderr })
}
