//! Where runs belong and are kept, and how a person gets back to one.

use std::ffi::OsStr;
use std::fs;
use std::path::{self, Path, PathBuf};

use agent_jit_adapter::CallContext;
use agent_jit_core::Engine;
use agent_jit_core::journal::{RunReport, StoreError};
use agent_jit_local::FileStore;
use agent_jit_mcp::{Secrets, SecretsHidden};
use agent_jit_process::state_directory;

/// The working directory and the state directory.
#[derive(Clone)]
pub(crate) struct Workspace {
    pub(crate) directory: PathBuf,
    /// What `--state` named.
    state: Option<PathBuf>,
}

impl Workspace {
    pub(crate) fn new(state: Option<PathBuf>) -> Result<Self, String> {
        let directory = std::env::current_dir()
            .and_then(fs::canonicalize)
            .map_err(|error| format!("cannot find the working directory: {error}"))?;
        Ok(Self { directory, state })
    }

    /// Runs belong to the directory that they were started in.
    pub(crate) fn context(&self) -> CallContext {
        CallContext::new(format!("{:?}", self.directory))
    }

    pub(crate) fn state_directory(&self) -> Result<PathBuf, String> {
        match &self.state {
            Some(state) => Ok(self.directory.join(state)),
            None => state_directory("agent-jit"),
        }
    }

    /// An engine that keeps its runs in the state directory.
    pub(crate) fn engine(&self, secrets: Secrets) -> Result<Engine, String> {
        let store = FileStore::new(&self.state_directory()?);
        Ok(Engine::new().with_store(SecretsHidden::new(store, secrets)))
    }

    /// What is stored of a run. A credential that `secrets` lacks reads as its name.
    pub(crate) async fn report(&self, run: &str, secrets: Secrets) -> Result<RunReport, String> {
        match self.engine(secrets)?.report(&self.context(), run).await {
            Ok(report) => Ok(report),
            Err(StoreError::NotFound) => Err(format!(
                "there is no record of run {run:?}. A run belongs to the directory that it was started in \
                 and to its --state; this is {} with {}",
                self.directory.display(),
                self.state_directory()?.display()
            )),
            Err(error) => Err(format!("cannot read run {run:?}: {error}")),
        }
    }

    /// The command that does `verb` with a run, for the shell that started this process.
    pub(crate) fn command(&self, verb: &str, run: &str) -> String {
        command_line(program().as_os_str(), verb, run, self.state.as_deref())
    }

    /// The same for any shell, whose directory, `PATH` and default state directory may differ from ours.
    pub(crate) fn command_from_anywhere(&self, verb: &str, run: &str) -> String {
        let mut program = program();
        if program.components().count() > 1 {
            program = path::absolute(&program).unwrap_or(program);
        } else if let Ok(executable) = std::env::current_exe()
            && executable.exists()
        {
            program = executable;
        }
        let state = self.state_directory().ok();
        let command = command_line(program.as_os_str(), verb, run, state.as_deref());
        format!("cd {} && {command}", quoted(&self.directory))
    }
}

fn program() -> PathBuf {
    std::env::args_os().next().map_or_else(|| "agent-jit".into(), PathBuf::from)
}

fn command_line(program: &OsStr, verb: &str, run: &str, state: Option<&Path>) -> String {
    let command = format!("{} {verb} {}", quoted(program), quoted(run));
    match state {
        Some(state) => format!("{command} --state {}", quoted(state)),
        None => command,
    }
}

fn quoted(word: impl AsRef<OsStr>) -> String {
    // It fails only for a null byte, which no path or argument has.
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}
