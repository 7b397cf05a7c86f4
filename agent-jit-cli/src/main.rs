//! The `agent-jit` command.
//!
//! ```text
//! echo 'return len(glob(pattern="**/*.rs").paths)' | agent-jit run
//! ```

mod advice;
mod approver;
mod arguments;
mod commands;
mod history;
mod outcome;
mod output;
mod run;
mod serve;
mod setup;
mod source;
mod spinner;
mod watch;
mod workspace;

use std::process::ExitCode;

use arguments::Arguments;
use clap::Parser;
use output::{Printer, Status};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let printer = Printer { is_json: arguments.common.json };
    let status = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let status = runtime.block_on(commands::perform(arguments, printer));
            // An abandoned read may still be walking a directory on another thread.
            runtime.shutdown_background();
            status
        }
        Err(error) => Err(format!("cannot start the async runtime: {error}")),
    };
    ExitCode::from(status.unwrap_or_else(|cause| printer.setup_error(&cause)).exit_status())
}

/// How a command ended, or what kept it from starting.
type Ending = Result<Status, String>;
