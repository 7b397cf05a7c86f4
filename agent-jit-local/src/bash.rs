//! The `bash` tool.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use agent_jit_adapter::{Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// How long output may go on after the shell has ended. A job left in the background can hold the pipes for ever.
const OUTPUT_GRACE: Duration = Duration::from_millis(500);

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
/// Every call is an effect. Dropping a call kills the command's process group.
pub fn bash_tool(directory: &Path) -> Tool {
    let directory = directory.to_owned();
    let description =
        "Run a command with bash, with no input. A failing command is not an error: check exitCode.";
    Tool::typed("bash", description, move |_, arguments: Arguments| run(directory.clone(), arguments.command))
}

/// Kills a process group unless it is told that the command has ended.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
            // It may have ended by itself in the meantime.
            let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
        }
    }
}

async fn run(directory: PathBuf, script: String) -> Result<Output, ToolError> {
    let mut command = Command::new("bash");
    command.args(["-c", "--", &script]).current_dir(directory).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(unix)]
    command.process_group(0);
    let mut child =
        command.spawn().map_err(|error| ToolError::failed(format!("cannot start bash: {error}")))?;
    let mut group = Group(child.id());

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let pipes = (child.stdout.take(), child.stderr.take());
    let drained = async { tokio::try_join!(drain(pipes.0, &mut stdout), drain(pipes.1, &mut stderr)) };
    let ended = async {
        child.wait().await?;
        tokio::time::sleep(OUTPUT_GRACE).await;
        Ok(((), ()))
    };
    tokio::select! { biased; drained = drained => drained, ended = ended => ended }
        .map_err(ToolError::interrupted)?;
    let status = child.wait().await.map_err(ToolError::interrupted)?;
    group.0 = None;

    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal = None;
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Output { exit_code: status.code().unwrap_or(128 + signal.unwrap_or(0)), stdout, stderr })
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    // Read in pieces, so that what has come is kept if the wait is cut short.
    while pipe.read_buf(into).await? > 0 {
        if into.len() as u64 > MAX_OUTPUT_BYTES {
            return Err(io::Error::other(format!(
                "the command was killed after writing {MAX_OUTPUT_BYTES} bytes"
            )));
        }
    }
    Ok(())
}
