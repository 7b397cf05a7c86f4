//! The `jimu` command, built here so that the tests can compare the two.

fn main() -> std::process::ExitCode {
    jimu_cli::main()
}
