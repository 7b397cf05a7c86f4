//! The `jimu` command, as a library, so that another [`Backend`] gets the same verbs, plan files,
//! agent commands, output and exit statuses.
//!
//! ```
//! use jimu_cli::{Exit, Printer, finish, words};
//!
//! let runtime = tokio::runtime::Builder::new_current_thread();
//! let ending = finish(runtime, &Printer::new(false, "my-jimu", &[]), async {
//!     assert_eq!(words("my-agent 'be brief'"), Ok(vec!["my-agent".into(), "be brief".into()]));
//!     Ok(Exit::Done)
//! });
//! assert_eq!(ending, std::process::ExitCode::SUCCESS);
//! ```

mod agents;
pub mod arguments;
mod backend;
mod commands;
mod confirm;
mod local;
mod output;

use std::process::ExitCode;

pub use agents::{Setup, words};
pub use backend::{Backend, Summary};
use clap::Parser;
pub use commands::{perform, with_progress};
pub use output::{Exit, Failure, Printer};
use tokio::runtime::Builder;

/// Runs `command` to its end on a new runtime, and reports how it ended.
pub fn finish(
    mut runtime: Builder,
    printer: &Printer,
    command: impl Future<Output = Result<Exit, Failure>>,
) -> ExitCode {
    let ending = runtime.enable_all().build().map_err(Failure::setup).and_then(|runtime| {
        let ending = runtime.block_on(command);
        // A thread may still be waiting for an answer on the terminal.
        runtime.shutdown_background();
        ending
    });
    ExitCode::from(ending.unwrap_or_else(|failure| printer.failure(&failure)) as u8)
}

/// The `jimu` command.
pub fn main() -> ExitCode {
    let arguments::Arguments { verb, state, json } = arguments::Arguments::parse();
    let shown_state = state.as_ref().map(|state| state.to_string_lossy());
    let printer = Printer::new(json, "jimu", &[("--state", shown_state.as_deref())]);
    finish(
        Builder::new_current_thread(),
        &printer,
        perform(verb, async || local::Local::open(state), &printer),
    )
}
