//! Lines and indented blocks.

use winnow::stream::{Stream, TokenSlice};

use super::ast::Statement;
use super::cursor::{
    Failure, Parsed, Tokens, advance, ahead, at_line_end, expect, expected, nested, span_from,
};
use super::lexer::{Kind, tokenize};
use super::recovery::skip_statement;
use crate::diagnostic::{Code, Problem};
use crate::source::Source;

/// Parses a whole program. Each statement that has an error becomes a `Broken` one.
pub(crate) fn parse_program(source: &Source) -> (Vec<Statement>, Vec<Problem>) {
    let all = tokenize(source.text(), 0);
    let mut parser = Statements { problems: Vec::new() };
    let statements = parser.block(&mut Tokens { input: TokenSlice::new(&all), state: 0 }, None);
    (statements, parser.problems)
}

/// The part of the parser that goes on after an error.
pub(super) struct Statements {
    pub(super) problems: Vec<Problem>,
}

/// The indentation of the line that starts here, if one does.
pub(super) fn next_indent(tokens: &Tokens<'_>) -> Option<u32> {
    if let Kind::Line(indent) = ahead(tokens, 0).kind { Some(indent) } else { None }
}

/// If the next line has this indentation and starts with `keyword`, moves on to the keyword.
pub(super) fn continues_with(tokens: &mut Tokens<'_>, indent: u32, keyword: &str) -> bool {
    let continues = next_indent(tokens) == Some(indent) && ahead(tokens, 1).text == keyword;
    if continues {
        advance(tokens);
    }
    continues
}

impl Statements {
    /// The lines indented further than `header`. The top level has none, and allows any indentation.
    fn block(&mut self, tokens: &mut Tokens<'_>, header: Option<u32>) -> Vec<Statement> {
        let mut statements = Vec::with_capacity(if header.is_some() { 2 } else { 8 });
        let first = next_indent(tokens);
        while let Some(indent) = next_indent(tokens)
            && Some(indent) > header
        {
            advance(tokens);
            if header.is_some() && Some(indent) != first {
                let message = "this line is not indented like the others in its block";
                self.problems.push(Problem::new(Code::Syntax, ahead(tokens, 0).span, message));
            }
            self.line(tokens, indent, &mut statements);
        }
        statements
    }

    /// The statements of one line, with any blocks under it.
    fn line(&mut self, tokens: &mut Tokens<'_>, indent: u32, statements: &mut Vec<Statement>) {
        while !at_line_end(tokens) {
            let checkpoint = tokens.checkpoint();
            let start = ahead(tokens, 0).span;
            let kind = self.statement(tokens, indent).unwrap_or_else(|failure| {
                self.problems.push(failure.into_problem(tokens));
                tokens.reset(&checkpoint);
                skip_statement(tokens, indent)
            });
            statements.push(Statement { span: span_from(tokens, start), kind });
        }
    }

    /// A header's colon and its body.
    pub(super) fn suite(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<Vec<Statement>> {
        expect(tokens, ":")?;
        self.body(tokens, indent)
    }

    /// What follows a header's colon: the rest of the line, or an indented block.
    pub(super) fn body(&mut self, tokens: &mut Tokens<'_>, indent: u32) -> Parsed<Vec<Statement>> {
        nested(tokens, |tokens| {
            let mut statements = Vec::new();
            if at_line_end(tokens) {
                statements = self.block(tokens, Some(indent));
            } else {
                self.line(tokens, indent, &mut statements);
                if next_indent(tokens) > Some(indent) {
                    let message = "a block is either on its header's line or under it, not both";
                    return Err(Failure::syntax(ahead(tokens, 1).span, message));
                }
            }
            if statements.is_empty() {
                Err(expected(tokens, "an indented block"))
            } else {
                Ok(statements)
            }
        })
    }
}
