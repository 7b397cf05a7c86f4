//! A server as a child process.
//!
//! The SDK's own stdio transport drops a line that it cannot parse. This one reports noise, and fails
//! the call whose reply is unreadable, which would otherwise wait for its whole timeout.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use agent_jit_process::Supervised;
use futures::FutureExt;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

pub(super) const MAX_MESSAGE_BYTES: usize = 256 << 20;
/// Our own code, outside JSON-RPC's reserved range, for a reply that came but cannot be read.
pub(super) const UNREADABLE_REPLY: ErrorCode = ErrorCode(-1_874_201);
const REMARK_BYTES: usize = 600;
/// A variable with a hash of each entry that led to this process.
const LINEAGE: &str = "AGENT_JIT_LINEAGE";

/// What programs need to run at all. The rest of our environment, with any keys in it, is not passed on.
const INHERITED: [&str; 28] = [
    "HOME",
    "LANG",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "LC_",
    "XDG_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERPROFILE",
];

/// What a server wrote outside the protocol, kept for error messages.
#[derive(Clone, Default)]
pub(super) struct Remarks(Arc<Mutex<(Option<String>, Vec<String>)>>);

impl Remarks {
    fn with<T>(&self, work: impl FnOnce(&mut Option<String>, &mut Vec<String>) -> T) -> T {
        let (noise, errors) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        work(noise, errors)
    }

    pub(super) fn clear(&self) {
        self.with(|noise, errors| (*noise, *errors) = Default::default());
    }

    pub(super) fn noise(&self) -> Option<String> {
        self.with(|noise, _| {
            noise
                .as_ref()
                .map(|line| format!("wrote text that is not MCP to its standard output: {line}"))
        })
    }

    pub(super) fn last_errors(&self) -> Option<String> {
        self.with(|_, errors| {
            (!errors.is_empty())
                .then(|| format!("its standard error ended: {}", errors.join(" | ")))
        })
    }
}

/// A line's start. The mark lets a secret that was cut be recognized.
fn excerpt(line: &[u8]) -> String {
    let start = String::from_utf8_lossy(line.get(..REMARK_BYTES / 2).unwrap_or(line));
    format!(
        "{}{}",
        start.trim().trim_end_matches('\u{fffd}'),
        if line.len() > REMARK_BYTES / 2 { "…" } else { "" }
    )
}

/// A client's own file, given to `agent-jit serve`, has the entry that starts that, and so on without end.
fn lineage(program: &str, args: &[String], cwd: Option<&Path>) -> Result<String, String> {
    let entry = format!(
        "{:016x};",
        BuildHasherDefault::<DefaultHasher>::new().hash_one((program, args, cwd))
    );
    let ancestors = std::env::var(LINEAGE).unwrap_or_default();
    if ancestors.contains(&entry) {
        return Err(
            "it is the entry that started this process; give that a file without it".to_owned()
        );
    }
    Ok(ancestors + &entry)
}

pub(super) struct Process {
    child: Supervised,
    error_reader: JoinHandle<()>,
}

impl Process {
    pub(super) fn start(
        program: &str,
        args: &[String],
        env: &BTreeMap<String, String>,
        cwd: Option<&Path>,
        remarks: Remarks,
    ) -> Result<(Self, Lines), String> {
        let is_inherited = |name: &str| {
            INHERITED
                .iter()
                .any(|known| name == *known || (known.ends_with('_') && name.starts_with(known)))
        };
        let inherited = std::env::vars_os()
            .filter(|(name, _)| is_inherited(&name.to_string_lossy().to_uppercase()));
        let mut command = Command::new(program);
        command
            .args(args)
            .env_clear()
            .envs(inherited)
            .envs(env)
            .env(LINEAGE, lineage(program, args, cwd)?);
        if let Some(cwd) = cwd {
            command.current_dir(cwd);
        }
        let place = cwd.map(|cwd| format!(" in {cwd:?}")).unwrap_or_default();
        let mut child = Supervised::spawn(&mut command)
            .map_err(|error| format!("cannot run {program:?}{place}: {error}"))?;
        let (stdin, stdout, stderr) = child.take_streams().ok_or("it has no standard streams")?;
        let (outbox, queue) = mpsc::unbounded_channel();
        tokio::spawn(write_lines(queue, stdin));
        let lines = Lines {
            outbox: Some(outbox),
            reader: BufReader::with_capacity(64 << 10, stdout),
            line: Vec::new(),
            remarks: remarks.clone(),
        };
        Ok((Self { child, error_reader: tokio::spawn(keep_last_errors(stderr, remarks)) }, lines))
    }

    /// Completes `delay` after the process has ended, so that its last replies can be read.
    /// With no process it never completes, unless there is no delay to wait out.
    pub(super) async fn ended(process: Option<&mut Self>, delay: Duration) {
        match process {
            Some(process) => drop(process.child.wait().await),
            None if delay.is_zero() => {}
            None => std::future::pending().await,
        }
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
    }

    /// How the process ended, if it does within `patience`.
    pub(super) async fn exit(process: Option<&mut Self>, patience: Duration) -> Option<String> {
        let process = process?;
        let code = tokio::time::timeout(patience, process.child.wait()).await.ok()?.ok()?;
        let _ = tokio::time::timeout(patience, &mut process.error_reader).await;
        // A clean exit is only the server's answer to our closing its input.
        (code != 0).then(|| format!("it exited with status {code}"))
    }

    /// Asks a process that is still there to end, and waits up to `patience` for that.
    pub(super) async fn terminate(&mut self, patience: Duration) {
        if self.child.wait().now_or_never().is_none() {
            self.child.terminate().await;
            let _ = tokio::time::timeout(patience, self.child.wait()).await;
        }
    }

    pub(super) async fn kill(self) {
        self.child.kill().await;
    }
}

async fn keep_last_errors(stderr: ChildStderr, remarks: Remarks) {
    let (mut reader, mut line) = (BufReader::new(stderr), Vec::new());
    while (&mut reader).take(1 << 20).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0)
    {
        remarks.with(|_, errors| {
            errors.extend(Some(excerpt(&line)).filter(|line| !line.is_empty()));
            while errors.iter().map(String::len).sum::<usize>() > REMARK_BYTES && errors.len() > 1 {
                errors.remove(0);
            }
        });
        line.clear();
    }
}

/// Messages that are queued together leave in one write.
async fn write_lines(mut queue: mpsc::UnboundedReceiver<Vec<u8>>, mut stdin: ChildStdin) {
    let mut batch = Vec::new();
    while queue.recv_many(&mut batch, 64).await > 0
        && stdin.write_all(&batch.concat()).await.is_ok()
    {
        batch.clear();
    }
}

/// One JSON-RPC message a line.
pub(super) struct Lines {
    outbox: Option<mpsc::UnboundedSender<Vec<u8>>>,
    reader: BufReader<ChildStdout>,
    /// Outlives a cancelled read.
    line: Vec<u8>,
    remarks: Remarks,
}

/// As much of a message as can be read whatever its depth or its strings.
#[derive(Deserialize)]
struct Envelope {
    id: RequestId,
    method: Option<IgnoredAny>,
}

impl Lines {
    fn decode(&self, line: &[u8]) -> Option<ServerJsonRpcMessage> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        // Noise with no line break of its own runs into the next message.
        let (noise, json) = line.split_at(
            line.windows(2)
                .position(|pair| pair == b"{\"")
                .filter(|_| !line.starts_with(b"{"))
                .unwrap_or(0),
        );
        let message =
            super::message::parse(json).or_else(|error| match serde_json::from_slice(json) {
                Ok(Envelope { id, method: None })
                    if json.windows(9).any(|word| word == b"\"jsonrpc\"") =>
                {
                    Ok(ServerJsonRpcMessage::error(
                        ErrorData::new(
                            UNREADABLE_REPLY,
                            format!("sent a reply that cannot be read: {error}"),
                            None,
                        ),
                        Some(id),
                    ))
                }
                _ => Err(error),
            });
        let noise = if message.is_ok() { noise } else { line };
        if !noise.is_empty() {
            self.remarks.with(|first, _| _ = first.get_or_insert_with(|| excerpt(noise)));
        }
        message.ok()
    }
}

impl Transport<RoleClient> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let queued = serde_json::to_vec(&message).map_err(io::Error::from).and_then(|mut line| {
            line.push(b'\n');
            self.outbox
                .as_ref()
                .and_then(|outbox| outbox.send(line).ok())
                .ok_or_else(|| io::ErrorKind::BrokenPipe.into())
        });
        std::future::ready(queued)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let room = MAX_MESSAGE_BYTES.saturating_sub(self.line.len()) as u64;
            (&mut self.reader).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let mut line = std::mem::take(&mut self.line);
            line.shrink_to_fit();
            if line.len() >= MAX_MESSAGE_BYTES {
                self.remarks.with(|noise, _| {
                    *noise = Some(format!("a line past the limit of {MAX_MESSAGE_BYTES} bytes"))
                });
                return None;
            }
            match self.decode(&line) {
                None if line.ends_with(b"\n") => {}
                message => return message,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outbox = None;
        Ok(())
    }
}
