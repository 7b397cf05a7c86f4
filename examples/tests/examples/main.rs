//! The examples, and what the docs say of the workspace.
#![cfg(test)]

mod architecture;
mod harness;
mod reminders;
mod scripted_model;
