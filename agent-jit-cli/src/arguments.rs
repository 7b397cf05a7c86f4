//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use agent_jit_core::{Limits, Start};
use agent_jit_process::parse_seconds;
use clap::{Args, Parser, Subcommand};

/// Check a small program against tools' schemas, then run it.
#[derive(Parser)]
#[command(
    name = "agent-jit",
    version,
    after_help = "Exit status: 0 ok, 1 failed while running, 2 usage or set-up, 3 rejected by the compiler."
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
    /// Where journals and values are kept [default: agent-jit in the user's state directory]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) state: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub(crate) json: bool,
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
    /// Continue a failed run, reusing its finished effects
    #[arg(long, value_name = "RUN", conflicts_with = "fresh")]
    resume: Option<String>,
    /// Repeat a failed run's effects on purpose
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    pub(crate) limits: LimitFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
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
    /// Time for a run [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Time for one call [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    call_timeout: Option<Duration>,
}

impl Run {
    pub(crate) fn start(&self) -> Start<'_> {
        self.resume
            .as_deref()
            .map_or(if self.fresh { Start::Fresh } else { Start::New }, Start::Resume)
    }
}

impl LimitFlags {
    pub(crate) fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            in_flight: self.concurrency.map_or(default.in_flight, NonZeroUsize::get),
            calls: self.max_calls.unwrap_or(default.calls),
            effects: self.max_effects.unwrap_or(default.effects),
            steps: self.max_steps.unwrap_or(default.steps),
            call_depth: self.max_call_depth.unwrap_or(default.call_depth),
            memory_bytes: self
                .max_memory
                .map_or(default.memory_bytes, |mebibytes| mebibytes.saturating_mul(1 << 20)),
            run_time: self.timeout.unwrap_or(default.run_time),
            call_time: self.call_timeout.unwrap_or(default.call_time),
            ..default
        }
    }
}
