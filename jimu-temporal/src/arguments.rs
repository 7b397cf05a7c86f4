//! The command line: `jimu`'s, with a server in place of a state directory.

use std::path::PathBuf;
use std::time::Duration;

use agent_jit_process::parse_seconds;
use clap::{ArgGroup, Args, Parser, Subcommand};
use jimu_cli::arguments::{EXIT_STATUSES, Named};

const DEFAULT_TASK_QUEUE: &str = "jimu";

/// Run confirmed plans on Temporal, where they can wait for days and survive the loss of a worker.
#[derive(Debug, Parser)]
#[command(name = "jimu-temporal", version, after_help = EXIT_STATUSES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) verb: Verb,
    /// Print JSON on standard output
    #[arg(long, global = true)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) following: Following,
    #[command(flatten)]
    pub(crate) server: Server,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Verb {
    #[command(flatten)]
    Shared(jimu_cli::arguments::Verb),
    /// Follow a run until it stops. Ctrl-C leaves it going
    Wait(Named),
    /// Check that this release can carry a run on, as before an upgrade
    Replay {
        /// The run's id
        run: String,
        /// Keep its history in this file
        #[arg(long, value_name = "FILE")]
        save: Option<PathBuf>,
    },
    /// Carry out the runs of a task queue
    Worker(WorkerArguments),
}

#[derive(Debug, Clone, Copy, Args)]
#[command(next_help_heading = "Starting a run")]
pub(crate) struct Following {
    /// With run and resume: return as soon as the run is going
    #[arg(long, global = true)]
    pub(crate) detach: bool,
    /// For a new run: pause it when the worker that has its agent is not heard from for this long
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(2..))]
    pub(crate) lost_after: u32,
}

#[derive(Debug, Args)]
#[command(
    next_help_heading = "The server (TLS and API keys come from Temporal's own variables and temporal.toml)"
)]
pub(crate) struct Server {
    /// Its address [default: TEMPORAL_ADDRESS, or localhost:7233]
    #[arg(long, global = true, value_name = "HOST:PORT")]
    pub(crate) address: Option<String>,
    /// The namespace [default: TEMPORAL_NAMESPACE, or default]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) namespace: Option<String>,
    /// Each task queue has its own runs and workers [default: jimu]
    #[arg(long, global = true, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    task_queue: Option<String>,
    /// How long to wait for the server or a worker to answer
    #[arg(long, global = true, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    pub(crate) patience: Duration,
}

impl Server {
    pub(crate) fn task_queue(&self) -> &str {
        self.task_queue.as_deref().unwrap_or(DEFAULT_TASK_QUEUE)
    }

    /// What a suggested command must repeat to reach the same runs.
    pub(crate) fn given_options(&self) -> [(&str, Option<&str>); 3] {
        [
            ("--address", &self.address),
            ("--namespace", &self.namespace),
            ("--task-queue", &self.task_queue),
        ]
        .map(|(name, value)| (name, value.as_deref()))
    }
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("commands").required(true).args(["agent", "any_command"]))]
pub(crate) struct WorkerArguments {
    /// A command that runs may name as their agent or auditor. Repeat it for each
    #[arg(long, value_name = "CMD")]
    pub(crate) agent: Vec<String>,
    /// A command that runs may name as their auditor only. Repeat it for each
    #[arg(long, value_name = "CMD", conflicts_with = "any_command")]
    pub(crate) auditor: Vec<String>,
    /// Run whichever commands were approved with the plan
    #[arg(long)]
    pub(crate) any_command: bool,
    /// A run's directory must be this one, or inside it
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub(crate) directory: PathBuf,
    /// How many agents and audits it runs at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    pub(crate) jobs: u16,
    /// When told to stop, how long it lets its agents finish before it pauses their runs
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    pub(crate) grace: u32,
    /// See `connection::settings_hidden_from_children`.
    #[arg(long, hide = true)]
    pub(crate) settings_on_stdin: bool,
}
