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
    let status = match runtime() {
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

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    // glibc reserves 64 MiB of address space for each thread that allocates. Under `ulimit -v`, the threads
    // of the file tools would take the room that the memory limits count on.
    #[cfg(target_os = "linux")]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        builder.max_blocking_threads(4);
    }
    builder.enable_all().build()
}

/// How a command ended, or what kept it from starting.
type Ending = Result<Status, String>;
