//! Printing a generated tree and parsing the text gives the tree back.

mod printer;
mod trees;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::ast::Statement;
use super::parse_program;
use crate::source::{Source, Span};

/// The tree's debug text without its spans.
pub(super) fn shape(tree: &[Statement]) -> String {
    format!(" }}{tree:?}")
        .split("Span { start")
        .filter_map(|piece| Some(piece.split_once(" }")?.1))
        .collect()
}

#[test]
fn a_printed_tree_parses_back_with_nested_spans() {
    let config = Config { cases: 300, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
        .run(&trees::program(), |tree| {
            let text = printer::program(&tree, Span::default());
            let (parsed, problems) = parse_program(&Source::new(&text));
            prop_assert_eq!(problems, [], "in\n{}", text);
            prop_assert_eq!(shape(&parsed), shape(&tree), "in\n{}", text);
            prop_assert_eq!(printer::program(&parsed, Span::new(0, text.len())), text);
            Ok(())
        })
        .unwrap();
}
