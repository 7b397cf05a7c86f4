//! A child process, with everything that it starts, tied to the life of a value in this one.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

/// [`Supervised::communicate`] kills a command that writes more than this to either stream.
pub const MAX_OUTPUT_BYTES: usize = 64 << 20;
/// How long output may go on after a command has ended. A job left in the background can hold the pipes for ever.
const OUTPUT_GRACE: Duration = Duration::from_millis(500);

/// A child whose whole process group is killed when this is dropped, or when this process dies in any
/// way, `kill -9` included. On Windows only the child itself is killed, and only on drop.
#[derive(Debug)]
pub struct Supervised {
    child: Child,
    watchdog: Option<Child>,
}

/// How a command ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    /// Its exit status, or 128 plus the number of the signal that ended it.
    pub exit_code: i32,
    /// All that it wrote to standard output.
    pub stdout: Vec<u8>,
    /// All that it wrote to standard error.
    pub stderr: Vec<u8>,
}

/// Starts the leader of a new process group, which waits on a pipe from us. An empty line dismisses it,
/// and any other has it send its group `SIGTERM`. If the pipe closes, it kills its group. The system closes
/// the pipe however we die.
#[cfg(unix)]
fn start_watchdog(command: &mut Command) -> io::Result<Option<Child>> {
    let mut watchdog = Command::new("/bin/sh");
    watchdog
        .args(["-c", r#"trap '' HUP INT TERM; while read -r line; do [ "$line" ] || exit; kill -TERM 0; done; kill -KILL 0"#])
        .env_clear()
        .current_dir("/")
        .process_group(0);
    let watchdog =
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    command.process_group(watchdog.id().and_then(|id| id.try_into().ok()).unwrap_or(0));
    Ok(Some(watchdog))
}

#[cfg(not(unix))]
fn start_watchdog(_: &mut Command) -> io::Result<Option<Child>> {
    Ok(None)
}

impl Supervised {
    /// Starts `command` in a process group of its own, with all three standard streams piped.
    ///
    /// # Errors
    /// It cannot be started.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let watchdog = start_watchdog(command)?;
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        Ok(Self { child, watchdog })
    }

    /// Its standard input, output and error, the first time that they are asked for.
    pub fn take_streams(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        Some((self.child.stdin.take()?, self.child.stdout.take()?, self.child.stderr.take()?))
    }

    /// Waits for the child itself to end, and gives its exit code as [`Output`] has it.
    ///
    /// # Errors
    /// The system cannot tell.
    pub async fn wait(&mut self) -> io::Result<i32> {
        let status = self.child.wait().await?;
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        #[cfg(not(unix))]
        let signal = None;
        Ok(status.code().unwrap_or(128 + signal.unwrap_or(0)))
    }

    /// Kills the whole group, and completes once the child has ended.
    pub async fn kill(mut self) {
        // These fail only for a process that has ended already.
        if let Some(mut watchdog) = self.watchdog.take() {
            let _ = watchdog.wait().await;
        }
        let _ = self.child.kill().await;
    }

    /// Lets whatever the child left in the background live on.
    pub async fn release(mut self) {
        self.tell_watchdog(b"\n").await;
    }

    /// Asks the whole group to end, with `SIGTERM`. On Windows it does nothing.
    pub async fn terminate(&mut self) {
        self.tell_watchdog(b"terminate\n").await;
    }

    async fn tell_watchdog(&mut self, line: &[u8]) {
        if let Some(pipe) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
            // A command that killed its own group has left nobody to tell.
            let _ = pipe.write_all(line).await;
        }
    }

    /// Writes `input`, and collects the output until the child ends.
    ///
    /// # Errors
    /// The output is past [`MAX_OUTPUT_BYTES`], or cannot be read.
    pub async fn communicate(&mut self, input: &[u8]) -> io::Result<Output> {
        let (mut stdin, out, err) =
            self.take_streams().ok_or_else(|| io::Error::other("the streams are taken"))?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        // A command need not read its input.
        let fed = async move { stdin.write_all(input).await.or(Ok(())) };
        let drained = async {
            tokio::try_join!(fed, drain(out, &mut stdout), drain(err, &mut stderr)).map(drop)
        };
        let ended = async {
            self.wait().await?;
            tokio::time::sleep(OUTPUT_GRACE).await;
            Ok(())
        };
        tokio::select! { biased; drained = drained => drained, ended = ended => ended }?;
        Ok(Output { exit_code: self.wait().await?, stdout, stderr })
    }
}

/// Reads in pieces, so that what has come is kept if the wait is cut short.
async fn drain(mut pipe: impl AsyncRead + Unpin, into: &mut Vec<u8>) -> io::Result<()> {
    while pipe.read_buf(into).await? > 0 {
        if into.len() > MAX_OUTPUT_BYTES {
            return Err(io::Error::other(format!(
                "the command was killed after writing {MAX_OUTPUT_BYTES} bytes"
            )));
        }
    }
    Ok(())
}
