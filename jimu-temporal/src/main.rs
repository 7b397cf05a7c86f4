//! The `jimu-temporal` command.

fn main() -> std::process::ExitCode {
    jimu_temporal::main()
}
