//! The command against a real Temporal server, which each test starts for itself on loopback.
//! Shell scripts stand in for the agents. `test.sh` puts `temporal` on the path.
#![cfg(test)]
#![cfg(unix)]

mod alike;
mod cluster;
mod connecting;
mod docs;
mod fleet;
mod limits;
mod native;
mod replay;
mod stopping;
mod workers;

#[path = "../../../jimu-cli/tests/jimu_cli/pages.rs"]
mod pages;
#[path = "../../../jimu-cli/tests/jimu_cli/stubborn.rs"]
mod stubborn;
#[path = "../../../jimu-cli/tests/jimu_cli/terminal.rs"]
mod terminal;
#[path = "../../../jimu-cli/tests/jimu_cli/user.rs"]
#[expect(dead_code, reason = "some of it is only for the tests of `jimu`")]
mod user;

const EXECUTABLE: &str = env!("CARGO_BIN_EXE_jimu-temporal");
