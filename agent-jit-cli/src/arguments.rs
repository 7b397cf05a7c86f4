//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use agent_jit_core::{Decisions, Limits};
use agent_jit_process::parse_seconds;
use clap::{Args, Parser, Subcommand};
use serde::{Deserialize, Serialize};

/// Check a small program against tools' schemas, then run it.
#[derive(Parser)]
#[command(
    name = "agent-jit",
    version,
    after_help = "Exit status: 0 ok, 1 failed while running, 2 usage or set-up, 3 rejected by the compiler, 4 waiting for approval."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compile a program and run it
    Run(Run),
    /// Make the writes that a run waits with, once
    Approve(Approve),
    /// List the runs of this directory
    Runs,
    /// Show a run: its source, its calls, and any writes that wait for approval
    Show {
        /// The run's id
        run: String,
    },
    /// Compile a program without running it
    Check(Input),
    /// Show the calls that a program can make, and its graph as Mermaid
    Explain(Input),
    /// Show tools' signatures
    Describe {
        /// The tools; by default all
        #[arg(value_name = "TOOL")]
        names: Vec<String>,
        /// Search the tools for these words
        #[arg(long, value_name = "WORDS")]
        query: Option<String>,
    },
    /// Show the text that the model gets
    Manual,
    /// Offer the two meta-tools to an MCP client, on standard input and output
    Serve(LimitFlags),
}

#[derive(Args)]
pub(crate) struct Common {
    #[command(flatten)]
    pub(crate) tools: ToolFlags,
    /// Where runs and their values are kept [default: agent-jit in the user's state directory]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) state: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ToolFlags {
    /// Use recorded tools in place of the built-in ones
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) tools: Option<PathBuf>,
    /// Use the tools of the servers in this {"mcpServers": {...}} file in place of the built-in ones
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) mcp_config: Option<PathBuf>,
    /// Add the built-in file and sample tools to `serve`, `--tools` or `--mcp-config`
    #[arg(long, global = true)]
    pub(crate) builtin_tools: bool,
    /// Add the `bash` tool, which runs any command with no sandbox
    #[arg(long, global = true)]
    pub(crate) allow_bash: bool,
}

#[derive(Args)]
pub(crate) struct Input {
    /// The program; `-` or nothing reads standard input
    pub(crate) file: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    pub(crate) input: Input,
    /// Make no write: show those that the program would make, for `approve`
    #[arg(long)]
    pub(crate) preview: bool,
    /// Continue a run, reusing its finished writes. With no program given, it uses the run's own
    #[arg(long, value_name = "RUN", conflicts_with = "fresh")]
    pub(crate) resume: Option<String>,
    /// Repeat an unfinished run's writes on purpose
    #[arg(long)]
    pub(crate) fresh: bool,
    #[command(flatten)]
    pub(crate) decide: Decide,
    #[command(flatten)]
    pub(crate) limits: LimitFlags,
}

#[derive(Args)]
pub(crate) struct Approve {
    /// The run's id. Its tools and limits are used again, unless others are given
    pub(crate) run: String,
    #[command(flatten)]
    pub(crate) decide: Decide,
    #[command(flatten)]
    pub(crate) limits: LimitFlags,
}

#[derive(Args)]
pub(crate) struct Decide {
    /// Settle what stopped a resumed run: changed, reordered, old_data, new_data, repeat, again:N, made[:N] or not_made[:N]
    #[arg(long = "decide", value_name = "WORD", value_delimiter = ',')]
    pub(crate) words: Vec<String>,
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Limits")]
#[serde(default)]
pub(crate) struct LimitFlags {
    /// Calls in flight at once [default: 16]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Calls in a run [default: 100000]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// Effects in a run [default: 1000]
    #[arg(long, value_name = "N")]
    max_effects: Option<usize>,
    /// Evaluation steps in a run [default: 200000000]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Calls of the program's own functions in progress at once [default: 1000]
    #[arg(long, value_name = "N")]
    max_call_depth: Option<usize>,
    /// MiB of values that a program builds [default: 256]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<usize>,
    /// MiB of tool results that a run holds [default: 512]
    #[arg(long, value_name = "MIB")]
    max_kept: Option<usize>,
    /// MiB of values and tool results that all runs in this process hold together [default: 1024]
    #[arg(long, value_name = "MIB")]
    max_total_memory: Option<usize>,
    /// Time for a run [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Time for one call [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    call_timeout: Option<Duration>,
}

impl Decide {
    pub(crate) fn decisions(&self) -> Result<Decisions, String> {
        let words: Vec<_> = self.words.iter().map(|word| word.trim().to_owned()).collect();
        Decisions::parse(&words)
    }
}

impl ToolFlags {
    /// These flags, and for each that was not given, that of `stored`.
    pub(crate) fn or(self, stored: Self) -> Self {
        Self {
            tools: self.tools.or(stored.tools),
            mcp_config: self.mcp_config.or(stored.mcp_config),
            builtin_tools: self.builtin_tools || stored.builtin_tools,
            allow_bash: self.allow_bash || stored.allow_bash,
        }
    }
}

fn bytes(mebibytes: Option<usize>) -> Option<usize> {
    mebibytes.map(|mebibytes| mebibytes.saturating_mul(1 << 20))
}

impl LimitFlags {
    /// These flags, and for each that was not given, that of `stored`.
    pub(crate) fn or(self, stored: Self) -> Self {
        Self {
            concurrency: self.concurrency.or(stored.concurrency),
            max_calls: self.max_calls.or(stored.max_calls),
            max_effects: self.max_effects.or(stored.max_effects),
            max_steps: self.max_steps.or(stored.max_steps),
            max_call_depth: self.max_call_depth.or(stored.max_call_depth),
            max_memory: self.max_memory.or(stored.max_memory),
            max_kept: self.max_kept.or(stored.max_kept),
            max_total_memory: self.max_total_memory.or(stored.max_total_memory),
            timeout: self.timeout.or(stored.timeout),
            call_timeout: self.call_timeout.or(stored.call_timeout),
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            in_flight: self.concurrency.map_or(default.in_flight, NonZeroUsize::get),
            calls: self.max_calls.unwrap_or(default.calls),
            effects: self.max_effects.unwrap_or(default.effects),
            steps: self.max_steps.unwrap_or(default.steps),
            call_depth: self.max_call_depth.unwrap_or(default.call_depth),
            memory_bytes: bytes(self.max_memory).unwrap_or(default.memory_bytes),
            kept_bytes: bytes(self.max_kept).unwrap_or(default.kept_bytes),
            total_bytes: bytes(self.max_total_memory).unwrap_or(default.total_bytes),
            run_time: self.timeout.unwrap_or(default.run_time),
            call_time: self.call_timeout.unwrap_or(default.call_time),
            ..default
        }
    }
}
