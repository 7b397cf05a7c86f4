//! Turning the arguments into a program's text, its tools and its place for journals.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use agent_jit_adapter::{
    CallContext, Catalog, Combined, Executor, Outage, Registry, recorded_tools,
};
use agent_jit_core::{Engine, Limits, sample_tools};
use agent_jit_local::{FileStore, file_tools, utf8};
use agent_jit_mcp::{Config, McpHost, SecretsHidden};
use agent_jit_process::{bash_tool, state_directory};

use crate::arguments::{Common, Input, LimitFlags};

#[derive(Default)]
pub(crate) struct SourceFile {
    pub(crate) name: String,
    pub(crate) text: String,
}

pub(crate) fn read_source(input: &Input) -> Result<SourceFile, String> {
    if input.file.is_none() && io::stdin().is_terminal() {
        return Err(
            "no program was given; name a file, pipe one in, or write - to type one".to_owned()
        );
    }
    let file = input.file.as_deref().filter(|file| *file != Path::new("-"));
    let name = file.map_or("<stdin>".to_owned(), |file| file.display().to_string());
    let read = || {
        let reader: Box<dyn Read> =
            if let Some(file) = file { Box::new(File::open(file)?) } else { Box::new(io::stdin()) };
        let (limit, mut bytes) = (Limits::default().source_bytes, Vec::new());
        if utf8(reader).take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
            // The compiler refuses it by its length alone, so where it was cut does not matter.
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        }
        io::read_to_string(bytes.as_slice())
    };
    let text = read().map_err(|error| format!("cannot read the program {name}: {error}"))?;
    Ok(SourceFile { name, text })
}

/// The tools and the caller that a command works with.
pub(crate) struct Setup {
    pub(crate) config: Config,
    pub(crate) servers: McpHost,
    pub(crate) own_tools: Registry,
    pub(crate) context: CallContext,
}

impl Setup {
    /// Starts the MCP servers, last, so that no other error leaves them running.
    pub(crate) fn new(common: &Common, builtin_by_default: bool) -> Result<Self, String> {
        let directory = std::env::current_dir()
            .and_then(fs::canonicalize)
            .map_err(|error| format!("cannot find the working directory: {error}"))?;
        let mut tools = load(common.tools.as_deref(), "tools file", recorded_tools)?;
        let config = load(common.mcp_config.as_deref(), "MCP config", str::parse::<Config>)?;
        if common.builtin_tools
            || (builtin_by_default && common.tools.is_none() && common.mcp_config.is_none())
        {
            tools.extend(
                file_tools(&directory)
                    .map_err(|error| format!("cannot open the working directory: {error}"))?,
            );
            tools.extend(sample_tools());
        }
        tools.extend(common.allow_bash.then(|| bash_tool(&directory)));
        let own_tools = Registry::with_tools(tools).map_err(|error| error.to_string())?;
        if builtin_by_default && own_tools.tool(&CallContext::default(), "bash").is_none() {
            own_tools.report_outage(Outage {
                prefix: "bash".into(),
                reason: "the bash tool is off unless you pass --allow-bash".into(),
            });
        }
        // Runs belong to the directory that they were started in.
        Ok(Self {
            servers: McpHost::start(&config),
            config,
            own_tools,
            context: CallContext::new(format!("{directory:?}")),
        })
    }

    pub(crate) fn host(&self) -> impl Executor {
        Combined(SecretsHidden::new(&self.own_tools, self.servers.secrets().clone()), &self.servers)
    }

    /// An engine that keeps its journals in the state directory.
    pub(crate) fn engine(&self, common: &Common, limits: &LimitFlags) -> Result<Engine, String> {
        let store =
            FileStore::new(&common.state.clone().map_or_else(|| state_directory("agent-jit"), Ok)?);
        Ok(Engine::new()
            .with_limits(limits.limits())
            .with_store(SecretsHidden::new(store, self.config.secrets())))
    }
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
