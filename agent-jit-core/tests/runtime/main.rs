//! The runtime's promises, through the public API and on a virtual clock.
#![cfg(test)]

mod bench;
mod coroutines;
mod failure;
mod limits;
mod memory;
mod overlap;
mod results;
mod resume;
mod scheduling;
mod waits;
mod watching;
