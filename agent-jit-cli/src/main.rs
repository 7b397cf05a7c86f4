//! The `agent-jit` command.
//!
//! ```text
//! echo 'return len(glob(pattern="**/*.rs").paths)' | agent-jit run
//! ```

mod arguments;
mod commands;
mod output;
mod setup;
mod watch;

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
    ExitCode::from(status.unwrap_or_else(|cause| printer.setup_error(&cause)) as u8)
}

/// How a command ended, or what kept it from starting.
type Ending = Result<Status, String>;
