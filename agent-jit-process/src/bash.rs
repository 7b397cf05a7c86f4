//! The `bash` tool.

use std::path::{Path, PathBuf};

use agent_jit_adapter::{CallContext, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use crate::Supervised;

const RUN_VARIABLE: &str = "AGENT_JIT_RUN";
const KEY_VARIABLE: &str = "AGENT_JIT_IDEMPOTENCY_KEY";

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
/// command left in the background lives on. The command finds the run's id in `AGENT_JIT_RUN`, and in
/// `AGENT_JIT_IDEMPOTENCY_KEY` a key that is the same in every attempt at this call.
pub fn bash_tool(directory: &Path) -> Tool {
    let directory = directory.to_owned();
    let description = "Run a command with bash, with no input. A failing command is not an error: check exitCode.";
    Tool::typed("bash", description, move |context, arguments: Arguments| {
        run(context, directory.clone(), arguments.command)
    })
}

async fn run(
    context: CallContext,
    directory: PathBuf,
    script: String,
) -> Result<Output, ToolError> {
    let mut command = Command::new("bash");
    command.args(["-c", "--", &script]).current_dir(directory);
    // If an outer run started this process, its key is that of another call.
    command.env_remove(RUN_VARIABLE).env_remove(KEY_VARIABLE);
    if let Some(origin) = context.origin() {
        command.env(RUN_VARIABLE, &*origin.run);
        command.envs(origin.idempotency_key.as_deref().map(|key| (KEY_VARIABLE, key)));
    }
    let started = Supervised::spawn(&mut command);
    let mut shell =
        started.map_err(|error| ToolError::failed(format!("cannot start bash: {error}")))?;
    let output = shell.communicate(b"").await.map_err(ToolError::interrupted)?;
    shell.release().await;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Output { exit_code: output.exit_code, stdout, stderr })
}
