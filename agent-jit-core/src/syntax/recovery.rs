//! Going on after a statement that has an error.

use smol_str::SmolStr;

use super::ast::StatementKind;
use super::cursor::{Tokens, advance, ahead};
use super::lexer::{Kind, Token};

/// Passes over a statement that did not parse, with the lines that belong to it, and notes every
/// name that it may have been meant to bind.
pub(super) fn skip_statement(tokens: &mut Tokens<'_>, indent: u32) -> StatementKind {
    let mut skipped = Skipped { line_start: ahead(tokens, 0).text, ..Skipped::default() };
    loop {
        let token = ahead(tokens, 0);
        match token.kind {
            Kind::End => break,
            Kind::Line(next) => {
                let first = ahead(tokens, 1).text;
                if next < indent || (next == indent && !skipped.goes_on_with(first)) {
                    break;
                }
                skipped.start_line(first);
            }
            _ => skipped.see(token),
        }
        advance(tokens);
    }
    StatementKind::Broken { binds: skipped.binds }
}

#[derive(Default)]
struct Skipped<'s> {
    binds: Vec<SmolStr>,
    /// The words that an `=` would bind.
    targets: Vec<SmolStr>,
    /// Between `for` and `in`, or after `import`, every word is bound.
    is_binding: bool,
    open_brackets: usize,
    line_start: &'s str,
    previous: &'s str,
}

impl<'s> Skipped<'s> {
    /// Whether a line that is indented like the statement, and starts with `first`, belongs to it.
    fn goes_on_with(&self, first: &str) -> bool {
        let is_in_brackets =
            self.open_brackets > 0 && matches!(self.previous, "," | "(" | "[" | "{");
        matches!(first, ")" | "]" | "}" | "elif" | "else" | "except" | "finally")
            || (self.line_start == "@" && matches!(first, "@" | "def" | "async" | "class"))
            || (is_in_brackets && first != "return")
    }

    fn start_line(&mut self, first: &'s str) {
        self.line_start = first;
        self.targets.clear();
        self.is_binding = false;
    }

    fn see(&mut self, token: Token<'s>) {
        let has_bracketed_target = matches!(self.line_start, "(" | "[" | "const" | "let" | "var");
        let follows_binder = matches!(self.previous, "def" | "function" | "class" | "as");
        match token.text {
            "import" | "global" | "nonlocal" | "case" => self.is_binding = true,
            "for" => self.is_binding = self.open_brackets == 0,
            "in" | "of" | "if" => self.is_binding = false,
            ":=" => self.binds.push(self.previous.into()),
            "=" if self.open_brackets == 0 => self.binds.append(&mut self.targets),
            "(" | "[" | "{" => {
                // In `rows: list[dict] = ...` the name comes before the bracket.
                if !has_bracketed_target && self.targets.len() < 2 {
                    self.targets.clear();
                }
                self.open_brackets += 1;
            }
            ")" | "]" | "}" => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ if !token.is_name() => {}
            word if self.is_binding || follows_binder => self.binds.push(word.into()),
            word if self.open_brackets == 0 || has_bracketed_target => {
                self.targets.push(word.into());
            }
            _ => {}
        }
        self.previous = token.text;
    }
}
