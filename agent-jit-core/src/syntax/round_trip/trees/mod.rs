//! Random syntax trees, of every kind of node that a program without errors can have.

mod expression;
mod statement;

use proptest::prelude::*;
use proptest::sample::select;
use smol_str::SmolStr;

use crate::source::Span;
use crate::syntax::ast::Name;
pub(super) use statement::program;

const NOWHERE: Span = Span { start: 0, end: 0 };

fn named(text: &str) -> Name {
    Name { span: NOWHERE, text: SmolStr::new(text) }
}

fn variable() -> impl Strategy<Value = Name> {
    select(vec!["x", "f", "rb", "naïve", "in_use", "not2", "match", "case", "true"]).prop_map(named)
}

fn field() -> impl Strategy<Value = Name> {
    select(vec!["id", "from", "if", "None", "e1"]).prop_map(named)
}
