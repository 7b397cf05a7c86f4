//! Source text to a syntax tree. Errors are collected beside the tree, a statement at a time.

pub(crate) mod ast;
mod atom;
mod block;
mod compound;
mod cursor;
mod escape;
mod expression;
mod function;
mod habits;
mod lexer;
mod number;
mod pattern;
mod postfix;
mod quotes;
mod recovery;
#[cfg(test)]
mod round_trip;
mod simple;
mod string;
mod target;
#[cfg(test)]
mod tests;

pub(crate) use block::parse_program;
pub(crate) use expression::parse_fragment;
pub(crate) use lexer::is_reserved;
