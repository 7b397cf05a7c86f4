//! Commands as sub-agents and auditors.

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_jit_adapter::{CallContext, Registry, async_trait};
use agent_jit_process::{Supervised, bash_tool};
use jimu_core::{Auditor, Brief, Revision, Role, Settings, SubAgent};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Failure;
use crate::arguments::Start;

const ERROR_TAIL_BYTES: usize = 2000;

/// How a run's agents are started. It is stored with the plan, so that resuming uses the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The worker's command.
    pub agent: String,
    /// The auditor's command.
    pub auditor: String,
    /// Where they and the checks run.
    pub directory: PathBuf,
    /// See [`Settings::retries`].
    pub retries: u32,
    /// [`Settings::domain_time`], in seconds.
    pub timeout: f64,
}

/// Splits a command as a shell would.
///
/// # Errors
/// It is empty or has an unclosed quote.
pub fn words(command: &str) -> Result<Vec<String>, String> {
    shlex::split(command)
        .filter(|words| !words.is_empty())
        .ok_or_else(|| format!("the command {command:?} is empty or has an unclosed quote"))
}

impl Setup {
    /// The setup that `run` asks for.
    pub(crate) fn new(start: &Start) -> Result<Self, Failure> {
        let (agent, auditor) =
            (start.agent.clone(), start.auditor.as_ref().unwrap_or(&start.agent).clone());
        words(&agent).and(words(&auditor)).map_err(Failure::setup)?;
        let directory =
            std::path::absolute(start.directory.as_deref().unwrap_or(Path::new("."))).ok();
        let directory =
            directory.filter(|directory| directory.to_str().is_some()).ok_or_else(|| {
                Failure::setup("the working directory cannot be found, or its name is not UTF-8")
            })?;
        Ok(Self {
            agent,
            auditor,
            directory,
            retries: start.retries,
            timeout: start.timeout.as_secs_f64(),
        })
    }

    /// The setup that a revision holds, unless another kind of host made it.
    pub fn of(revision: &Revision) -> Option<Self> {
        Self::deserialize(&revision.setup).ok()
    }

    /// Finds a command that is not there now, and not after the work that it was to audit.
    ///
    /// # Errors
    /// The directory or a program does not exist.
    pub fn require_programs(&self) -> Result<(), String> {
        if !self.directory.is_dir() {
            return Err(format!("the run's directory {} does not exist", self.directory.display()));
        }
        [&self.agent, &self.auditor]
            .into_iter()
            .try_for_each(|command| self.command(command).map(drop))
    }

    fn command(&self, line: &str) -> Result<tokio::process::Command, String> {
        let mut words = words(line)?.into_iter();
        let program = words.next().unwrap_or_default();
        let found = which::which_in(&program, std::env::var_os("PATH"), &self.directory)
            .map_err(|_| format!("cannot find the program {program:?}"))?;
        let mut command = tokio::process::Command::new(found);
        command.args(words).current_dir(&self.directory);
        Ok(command)
    }

    /// Its retries and timeout.
    pub fn settings(&self) -> Settings {
        Settings {
            retries: self.retries,
            domain_time: Duration::try_from_secs_f64(self.timeout).unwrap_or(Duration::MAX),
        }
    }

    /// The tools that checks can call.
    pub fn tools(&self) -> Registry {
        Registry::with_tools([bash_tool(&self.directory)]).unwrap_or_default()
    }

    async fn ask(&self, line: &str, brief: &Brief) -> Result<Json, String> {
        let mut command = self.command(line)?;
        command
            .env("JIMU_RUN", &brief.run)
            .env("JIMU_DOMAIN", &brief.attempt.domain)
            .env("JIMU_ATTEMPT", brief.attempt.number.to_string());
        command.env("JIMU_ROLE", if brief.role == Role::Worker { "worker" } else { "auditor" });
        match &brief.tools {
            Some(tools) => command.env("JIMU_TOOLS", tools.join(",")),
            None => command.env_remove("JIMU_TOOLS"),
        };
        let mut agent = Supervised::spawn(&mut command)
            .map_err(|error| format!("cannot start {line:?}: {error}"))?;
        let output =
            agent.communicate(brief.text.as_bytes()).await.map_err(|error| error.to_string())?;
        // Whatever it left running could change the work after its audit.
        agent.kill().await;
        if output.exit_code == 0 {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        let said =
            if output.stderr.trim_ascii().is_empty() { output.stdout } else { output.stderr };
        let (_, tail) = said.split_at(said.len().saturating_sub(ERROR_TAIL_BYTES));
        Err(format!(
            "It exited with status {}. Its output ended: {}",
            output.exit_code,
            String::from_utf8_lossy(tail).trim()
        ))
    }
}

#[async_trait]
impl SubAgent for Setup {
    async fn work(&self, _: &CallContext, brief: &Brief) -> Result<Json, String> {
        self.ask(&self.agent, brief).await
    }
}

#[async_trait]
impl Auditor for Setup {
    async fn audit(&self, _: &CallContext, brief: &Brief) -> Result<Json, String> {
        self.ask(&self.auditor, brief).await
    }
}
