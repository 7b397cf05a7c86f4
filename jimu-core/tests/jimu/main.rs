//! Jimu through its public interface, with scripted agents on a virtual clock.
#![cfg(test)]

mod audit;
mod bench;
mod briefs;
mod control;
mod format;
mod plans;
mod promises;
mod reported;
mod screens;
mod stores;
mod tools;
