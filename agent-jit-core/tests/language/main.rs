//! The language as a program's author meets it: source and tools in; a value, an error or a rejection out.
//!
//! The values under `data/python/` were recorded from CPython. The other expected values are model-labelled.
#![cfg(test)]

mod cases;
mod explain;
mod harness;
mod manual;
mod misspellings;
mod python;
mod rejections;
mod schemas;
mod size;
mod soundness;
