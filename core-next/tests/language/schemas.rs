//! JSON Schemas of many shapes: the signature of each, and what the checker makes of it.

use agent_jit_adapter::{CallContext, Catalog};
use agent_jit_core::signature;

use crate::harness::{cases, check, recorded};

const TOOLS: &str = include_str!("data/schemas.json");

#[test]
fn signatures() {
    let mut signatures: Vec<_> =
        recorded(TOOLS).tools(&CallContext::default()).iter().map(|tool| signature(tool)).collect();
    signatures.sort();
    insta::assert_snapshot!(signatures.join("\n"));
}

#[test]
fn checking() {
    check(&recorded(TOOLS), cases(include_str!("data/schemas.txt")));
}
