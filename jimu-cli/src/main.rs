//! The `jimu` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    jimu_cli::main()
}
