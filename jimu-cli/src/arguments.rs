//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use agent_jit_process::parse_seconds;
use clap::{Args, Parser, Subcommand};

/// Run a long task as a confirmed plan: each domain in a fresh agent, audited before the next.
#[derive(Debug, Parser)]
#[command(name = "jimu", version, after_help = EXIT_STATUSES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) verb: Verb,
    /// Where runs are kept [default: jimu in the user's state directory]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) state: Option<PathBuf>,
    /// Print JSON on standard output
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

/// For the help text.
pub const EXIT_STATUSES: &str = "Exit status: 0 all passed, 1 paused or failed, 2 usage or set-up, 3 invalid or not approved, 4 conflict.";

/// What can be asked of a run.
#[derive(Debug, Subcommand)]
pub enum Verb {
    /// Show a plan, ask for approval, and run it
    Run(Start),
    /// Validate a plan, and show it with its digest
    Check {
        /// The plan's JSON file
        plan: PathBuf,
    },
    /// Go on with a run, using its own commands
    Resume {
        /// The run's id
        run: String,
        /// Go back to this domain, and redo all that depends on it
        #[arg(long, value_name = "DOMAIN")]
        from: Option<String>,
        /// Guidance for the next attempt
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
        /// Audit the existing work again, as after a fix by hand
        #[arg(long)]
        audit_only: bool,
    },
    /// Approve a waiting plan without starting it
    Approve {
        /// The run's id
        run: String,
        /// The approval digest, which covers the plan and its commands; without it, show them and ask
        digest: Option<String>,
    },
    /// Stop a run's agent, so that it can be resumed later
    Pause(Named),
    /// End a run for good
    Cancel(Named),
    /// List the runs
    List,
    /// Show each domain, its attempts and each criterion's verdict
    Status(Named),
    /// Show a run's events
    Log(Named),
}

/// One run.
#[derive(Debug, Args)]
pub struct Named {
    /// The run's id
    pub run: String,
}

/// A plan and how to run it.
#[derive(Debug, Args)]
pub struct Start {
    /// The plan's JSON file
    pub plan: PathBuf,
    /// The command that does each domain. It is split into words and run with no shell
    #[arg(long, value_name = "CMD")]
    pub agent: String,
    /// The command that audits [default: the agent's]
    #[arg(long, value_name = "CMD")]
    pub auditor: Option<String>,
    /// Approve the plan with this digest, in place of being asked
    #[arg(long, value_name = "DIGEST")]
    pub approve: Option<String>,
    /// The run's id. An existing one makes this a revision of that run
    #[arg(long, value_name = "RUN")]
    pub id: Option<String>,
    /// Where the agents and checks run [default: the working directory]
    #[arg(long, value_name = "DIR")]
    pub directory: Option<PathBuf>,
    /// Try a domain again by itself this many times
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub retries: u32,
    /// Time for each domain's agent, and again for its audit
    #[arg(long, value_name = "SECONDS", default_value = "3600", value_parser = parse_seconds)]
    pub timeout: Duration,
}
