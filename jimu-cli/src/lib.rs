//! The `jimu` command, as a library so that other front ends can take the same plans and agent commands.
//!
//! ```
//! use jimu_cli::Setup;
//!
//! let setup = Setup::new("my-agent --quiet", None, 0, std::time::Duration::from_secs(60))?;
//! assert_eq!(setup.auditor, "my-agent --quiet");
//! # Ok::<(), jimu_cli::Failure>(())
//! ```

mod agents;
pub mod arguments;
mod commands;
mod confirm;
pub mod output;

use std::process::ExitCode;

pub use agents::Setup;
use clap::Parser;
pub use commands::{check, read_plan};
pub use confirm::{Terminal, require_digest};
pub use output::{Exit, Failure};

/// Runs `command` to its end on a runtime of its own, and reports how it ended.
pub fn finish(printer: &output::Printer, command: impl Future<Output = Result<Exit, Failure>>) -> ExitCode {
    let ending =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::setup).and_then(
            |runtime| {
                let ending = runtime.block_on(command);
                // A thread may still be waiting for an answer on the terminal.
                runtime.shutdown_background();
                ending
            },
        );
    ExitCode::from(ending.unwrap_or_else(|failure| printer.failure(&failure)) as u8)
}

/// The `jimu` command.
pub fn main() -> ExitCode {
    let arguments = arguments::Arguments::parse();
    let printer = output::Printer { is_json: arguments.json, invocation: arguments.invocation() };
    finish(&printer, commands::perform(arguments, &printer))
}
