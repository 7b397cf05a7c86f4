//! Source text to a syntax tree. Errors are collected beside the tree, a statement at a time.

pub(crate) mod ast;
mod atom;
mod cursor;
mod expression;
mod habits;
mod lexer;
#[cfg(test)]
mod round_trip;
mod source;
mod statement;
mod string;

pub(crate) use expression::{is_reserved, parse_fragment};
pub(crate) use source::{Source, Span};
pub(crate) use statement::parse_program;
