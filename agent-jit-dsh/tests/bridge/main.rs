//! The Rust side of the bridge, against a stand-in for the shim. `e2e` has the tests on the real DSH.
#![cfg(test)]

mod adapter;
mod agent_jit;
mod jimu;
mod stand_in;
