//! No write is made twice, made from outdated data, or reported as not made, without the caller being told
//! first. The calls are those that a model sends, on a virtual clock.
#![cfg(test)]

mod approval;
mod format;
mod guard;
mod histories;
mod office;
mod outcomes;
mod preview;
mod resend;
mod resume;
mod slow_store;
