//! The command, as a user runs it: real processes, real SQLite, and shell scripts as agents.
#![cfg(test)]
#![cfg(unix)]

mod agents;
mod approval;
mod bad_input;
mod docs;
mod durability;
mod forgery;
mod pages;
mod stopping;
mod store;
mod stubborn;
mod terminal;
mod user;
mod verbs;

const EXECUTABLE: &str = env!("CARGO_BIN_EXE_jimu");
