//! A tree as text, with only the brackets that precedence needs. On the way it asserts that each
//! node's span lies within its parent's.

mod expression;
mod statement;

use crate::source::Span;
use crate::syntax::ast::{Name, Statement};

pub(super) fn program(statements: &[Statement], source: Span) -> String {
    Printer { parent: source }.block(statements, "")
}

/// Prints the children of the node that has this span.
#[derive(Clone, Copy)]
struct Printer {
    parent: Span,
}

impl Printer {
    fn enter(self, span: Span) -> Self {
        let parent = self.parent;
        assert!(
            parent.start <= span.start && span.start <= span.end && span.end <= parent.end,
            "{span:?} is outside {parent:?}"
        );
        Self { parent: span }
    }

    fn name(self, name: &Name) -> String {
        self.enter(name.span);
        name.text.to_string()
    }
}

fn joined<T>(items: &[T], separator: &str, print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(separator)
}

/// `prefix` and the item, if there is one.
fn optional<T>(prefix: &str, item: Option<T>, print: impl Fn(T) -> String) -> String {
    item.map(|item| prefix.to_owned() + &print(item)).unwrap_or_default()
}

/// A list in square brackets, with a star before the part at `starred`.
fn with_star<T>(parts: &[T], starred: Option<usize>, print: impl Fn(&T) -> String) -> String {
    let mut parts: Vec<_> = parts.iter().map(print).collect();
    if let Some(position) = starred {
        parts[position].insert(0, '*');
    }
    format!("[{}]", parts.join(", "))
}
