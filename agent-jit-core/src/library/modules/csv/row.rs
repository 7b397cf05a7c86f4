//! Splitting lines into a row's cells.

use super::dialect::{Dialect, Quoting};
use super::error;
use crate::library::modules::support::push;
use crate::value::{Fallible, Heap, Value, raise};

const MAX_FIELD_CHARACTERS: usize = 131_072;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    BeforeRow,
    BeforeField,
    Plain,
    Quoted,
    /// After a quote that ends a field or is the first of a pair.
    AfterQuote,
    EscapedInPlain,
    EscapedInQuoted,
    /// After an escaped line break, which the end of its line does not end.
    Continued,
    AfterRow,
}

/// A row as it is read. Quotes can make it span lines.
pub(super) struct Row<'d> {
    dialect: &'d Dialect,
    state: State,
    pub(super) cells: Vec<Value>,
    field: String,
    field_characters: usize,
    is_number: bool,
}

impl<'d> Row<'d> {
    pub(super) fn new(dialect: &'d Dialect) -> Self {
        Self {
            dialect,
            state: State::BeforeRow,
            cells: Vec::new(),
            field: String::new(),
            field_characters: 0,
            is_number: false,
        }
    }

    pub(super) fn read(&mut self, heap: &mut Heap, character: char) -> Fallible<()> {
        let dialect = self.dialect;
        let is_break = matches!(character, '\n' | '\r');
        let is_quote = dialect.quote == Some(character) && dialect.quoting != Quoting::Never;
        let is_escape = dialect.escape == Some(character);
        let is_at_start = matches!(self.state, State::BeforeRow | State::BeforeField);
        self.state = match self.state {
            State::BeforeRow | State::AfterRow if is_break => State::AfterRow,
            State::AfterRow => return Err(error("new-line character seen in unquoted field")),
            State::Quoted if is_escape => State::EscapedInQuoted,
            State::Quoted if is_quote && dialect.doubles_quotes => State::AfterQuote,
            State::Quoted if is_quote => State::Plain,
            State::Quoted | State::EscapedInQuoted => self.add(character, State::Quoted)?,
            State::AfterQuote if is_quote => self.add(character, State::Quoted)?,
            State::EscapedInPlain if is_break => self.add(character, State::Continued)?,
            State::EscapedInPlain => self.add(character, State::Plain)?,
            _ if is_break => self.end_field(heap).map(|()| State::AfterRow)?,
            _ if is_at_start && is_quote => State::Quoted,
            state if is_escape && state != State::AfterQuote => State::EscapedInPlain,
            _ if is_at_start && character == ' ' && dialect.skips_initial_space => {
                State::BeforeField
            }
            _ if character == dialect.delimiter => {
                self.end_field(heap).map(|()| State::BeforeField)?
            }
            State::AfterQuote if dialect.is_strict => {
                return Err(error("a delimiter must follow a closing quote"));
            }
            State::Continued => self.add(character, State::Continued)?,
            _ => {
                self.is_number |= is_at_start && dialect.quoting == Quoting::NonNumeric;
                self.add(character, State::Plain)?
            }
        };
        Ok(())
    }

    /// Tells whether the row is complete.
    pub(super) fn end_line(&mut self, heap: &mut Heap) -> Fallible<bool> {
        match self.state {
            State::BeforeRow | State::AfterRow => return Ok(true),
            State::BeforeField | State::Plain | State::AfterQuote => {
                return self.end_field(heap).map(|()| true);
            }
            State::EscapedInPlain => self.state = self.add('\n', State::Plain)?,
            State::EscapedInQuoted => self.state = self.add('\n', State::Quoted)?,
            State::Quoted | State::Continued => {}
        }
        Ok(false)
    }

    /// What is left of a row when the lines run out.
    pub(super) fn end_input(mut self, heap: &mut Heap) -> Fallible<Option<Vec<Value>>> {
        if self.field.is_empty() && self.state != State::Quoted {
            return Ok(None);
        }
        if self.dialect.is_strict {
            return Err(error("unexpected end of data"));
        }
        self.end_field(heap)?;
        Ok(Some(self.cells))
    }

    fn add(&mut self, character: char, next: State) -> Fallible<State> {
        self.field_characters += 1;
        if self.field_characters > MAX_FIELD_CHARACTERS {
            return Err(error(&format!("field larger than field limit ({MAX_FIELD_CHARACTERS})")));
        }
        self.field.push(character);
        Ok(next)
    }

    fn end_field(&mut self, heap: &mut Heap) -> Fallible<()> {
        let cell = if std::mem::take(&mut self.is_number) {
            match self.field.trim().parse() {
                Ok(number) => Value::Float(number),
                Err(_) => {
                    raise!(VALUE_ERROR, "could not convert string to float: '{}'", self.field)
                }
            }
        } else {
            heap.new_str(&self.field)?
        };
        self.field.clear();
        self.field_characters = 0;
        push(heap, &mut self.cells, cell)
    }
}
