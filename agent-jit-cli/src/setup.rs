//! Turning the flags into tools and an engine.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::{self, Path};

use agent_jit_adapter::{
    CallContext, Catalog, Combined, Executor, Outage, Registry, recorded_tools,
};
use agent_jit_core::journal::RunReport;
use agent_jit_core::{Engine, sample_tools};
use agent_jit_local::{file_tools, utf8};
use agent_jit_mcp::{Config, McpHost, SecretsHidden};
use agent_jit_process::{bash_tool, cancel_on_interrupt, print_aside};
use serde::{Deserialize, Serialize};

use crate::arguments::{LimitFlags, ToolFlags};
use crate::workspace::Workspace;

/// How a run is set up. It is stored with the run, so that `approve` needs none of it repeated.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Flags {
    pub(crate) tools: ToolFlags,
    pub(crate) limits: LimitFlags,
    /// The run is an MCP client's, which has the built-in tools only if they are asked for.
    pub(crate) is_served: bool,
    /// The [`Config::servers_digest`] of the run's last attempt.
    pub(crate) servers: Option<String>,
}

impl Flags {
    pub(crate) fn new(tools: &ToolFlags, limits: &LimitFlags) -> Self {
        Self { tools: tools.clone(), limits: limits.clone(), ..Self::default() }
    }

    /// These flags, and for each that was not given, that of the run's last attempt.
    pub(crate) fn or_those_of(self, run: &RunReport) -> Self {
        let stored = run.setup.as_deref().and_then(|setup| Self::deserialize(setup).ok());
        let stored = stored.unwrap_or_default();
        Self {
            tools: self.tools.or(stored.tools),
            limits: self.limits.or(stored.limits),
            is_served: stored.is_served,
            servers: stored.servers,
        }
    }

    fn has_builtin_tools(&self) -> bool {
        let has_others = self.tools.tools.is_some() || self.tools.mcp_config.is_some();
        self.tools.builtin_tools || !(self.is_served || has_others)
    }

    /// The form to store, or nothing if a path is not Unicode.
    fn to_json(&self, config: &Config) -> Option<serde_json::Value> {
        let mut flags = self.clone();
        flags.servers = Some(config.servers_digest());
        flags.tools.builtin_tools = self.has_builtin_tools();
        for file in [&mut flags.tools.tools, &mut flags.tools.mcp_config].into_iter().flatten() {
            *file = path::absolute(&file).ok()?;
        }
        serde_json::to_value(flags).ok()
    }
}

/// The tools that a command works with. Call `shut_down` at the end.
pub(crate) struct Setup {
    pub(crate) flags: Flags,
    pub(crate) config: Config,
    pub(crate) servers: McpHost,
    pub(crate) own_tools: Registry,
    /// Ctrl-C cancels it.
    pub(crate) context: CallContext,
}

impl Setup {
    /// Starts the MCP servers, last, so that no other error leaves them running.
    pub(crate) fn new(workspace: &Workspace, flags: Flags) -> Result<Self, String> {
        let mut tools = load(flags.tools.tools.as_deref(), "tools file", recorded_tools)?;
        let config = load_config(&flags.tools)?;
        let mut builtin = Vec::new();
        match file_tools(&workspace.directory) {
            Ok(file_tools) => builtin.extend(file_tools),
            Err(error) if flags.has_builtin_tools() => {
                return Err(format!("cannot open the working directory: {error}"));
            }
            Err(_) => {}
        }
        builtin.extend(sample_tools());
        let bash = bash_tool(&workspace.directory);

        // One config may serve commands with and without the built-in tools.
        let known = tools.iter().chain(&builtin).chain([&bash]);
        let names: Vec<_> = known.map(|tool| tool.contract().name.as_str()).collect();
        config
            .check_own_tools(&names)
            .map_err(|error| format!("cannot use the MCP config: {error}"))?;

        if flags.has_builtin_tools() {
            tools.extend(builtin);
        }
        if flags.tools.allow_bash {
            tools.push(bash);
        }
        let own_tools = Registry::with_tools(tools).map_err(|error| error.to_string())?;
        let context = workspace.context();
        if !flags.is_served && own_tools.tool(&context, "bash").is_none() {
            own_tools.report_outage(Outage {
                prefix: "bash".into(),
                reason: "the bash tool is off unless you pass --allow-bash".into(),
            });
        }
        cancel_on_interrupt(context.cancellation().clone())
            .map_err(|error| format!("cannot listen for signals: {error}"))?;
        Ok(Self { servers: McpHost::start(&config), flags, config, own_tools, context })
    }

    pub(crate) fn host(&self) -> impl Executor {
        Combined(SecretsHidden::new(&self.own_tools, self.servers.secrets().clone()), &self.servers)
    }

    /// An engine that keeps its runs in the state directory.
    pub(crate) fn engine(&self, workspace: &Workspace) -> Result<Engine, String> {
        let engine =
            workspace.engine(self.config.secrets())?.with_limits(self.flags.limits.limits());
        Ok(match self.flags.to_json(&self.config) {
            Some(flags) => engine.with_setup(flags),
            None => engine,
        })
    }

    /// Awaits `work`, which waits for MCP servers, and then warns of their troubles.
    pub(crate) async fn once_ready<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        let done = tokio::select! {
            biased;
            () = self.context.cancellation().cancelled() => {
                return Err("interrupted while waiting for MCP servers".to_owned());
            }
            done = work => done,
        };
        for warning in self.servers.warnings() {
            print_aside(&format!("warning: {warning}"));
        }
        Ok(done)
    }

    pub(crate) async fn shut_down(self) {
        self.servers.shut_down().await;
    }
}

pub(crate) fn load_config(flags: &ToolFlags) -> Result<Config, String> {
    load(flags.mcp_config.as_deref(), "MCP config", str::parse::<Config>)
}

fn load<T: Default, Error: Display>(
    file: Option<&Path>,
    what: &str,
    parse: impl Fn(&str) -> Result<T, Error>,
) -> Result<T, String> {
    let Some(file) = file else { return Ok(T::default()) };
    let text = File::open(file)
        .map(utf8)
        .and_then(io::read_to_string)
        .map_err(|error| format!("cannot read the {what} {}: {error}", file.display()))?;
    parse(&text).map_err(|error| format!("cannot use the {what} {}: {error}", file.display()))
}
