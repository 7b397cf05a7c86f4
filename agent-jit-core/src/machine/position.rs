//! Where the program is: its line, its loops and items, and its handlers.

use super::Machine;
use super::frames::Frame;
use crate::compile::{Address, HandlerKind, Loop};
use crate::error::RunError;
use crate::value::{Id, Value};

/// One run of a loop of the program, at one of its items.
#[derive(Clone, Copy)]
pub(crate) struct ActiveLoop<'p> {
    pub(crate) each: &'p Loop,
    /// It tells this run of the loop from others.
    pub(crate) iterator: Id,
    pub(crate) item: usize,
}

/// The statements and loop items around an instruction, from the outside in.
#[derive(Debug, Clone, Default)]
pub(crate) struct Position(Vec<Level>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Level {
    Statement(Address),
    Item(Address, usize),
    /// The instruction that began the next frame, or is running.
    Instruction(Address),
}

impl Position {
    /// How many levels the two share, and whether they then part into statements of one block.
    pub(crate) fn parting(&self, other: &Self) -> (usize, bool) {
        let shared = self.0.iter().zip(&other.0).take_while(|(a, b)| a == b).count();
        let parts = (self.0.get(shared), other.0.get(shared));
        (shared, matches!(parts, (Some(Level::Statement(_)), Some(Level::Statement(_)))))
    }
}

fn active<'p>(frame: &Frame<'p>, each: &'p Loop) -> Option<ActiveLoop<'p>> {
    let Value::Int(item) = frame.get(each.iterator + 1) else { return None };
    Some(ActiveLoop {
        each,
        iterator: frame.get(each.iterator).id()?,
        item: usize::try_from(item).ok()?,
    })
}

impl<'p> Machine<'p> {
    /// The program's loops that are running, from the inside out.
    pub(crate) fn loops(&self) -> impl Iterator<Item = ActiveLoop<'p>> {
        let frames = self.frames.iter().rev().filter(|frame| frame.is_program());
        frames.flat_map(|frame| {
            frame.code.loops_at(frame.address).filter_map(|each| active(frame, each))
        })
    }

    /// Whether the program may go on after a failed tool call here.
    pub(crate) fn is_in_try(&self) -> bool {
        let mut handlers =
            self.frames.iter().flat_map(|frame| frame.code.handlers_at(frame.address));
        handlers.any(|handler| handler.catches_tools)
    }

    /// Whether a `try` statement, as opposed to our `try(...)`, may see such a failure.
    pub(crate) fn is_in_try_statement(&self) -> bool {
        let mut handlers =
            self.frames.iter().flat_map(|frame| frame.code.handlers_at(frame.address));
        handlers.any(|handler| handler.kind != HandlerKind::Attempt)
    }

    /// Whether the program is handling an exception.
    pub(crate) fn is_in_handler(&self) -> bool {
        self.frames.iter().any(|frame| {
            let mut handlers = frame.code.handlers.iter();
            handlers.any(|handler| (handler.target..handler.end).contains(&frame.address))
        })
    }

    pub(crate) fn has_effects(&self) -> bool {
        self.unit.effects_end > 0
    }

    /// Whether the program may make an effect from here on.
    pub(crate) fn may_make_effect(&self) -> bool {
        self.frames.first().is_some_and(|body| body.address < self.unit.effects_end)
    }

    pub(crate) fn position(&self) -> Position {
        let mut levels = Vec::new();
        for frame in &self.frames {
            let mut around = Vec::new();
            for statement in &frame.code.statements {
                if statement.contains(&frame.address) {
                    around.push((statement.len(), Level::Statement(statement.start)));
                }
            }
            for each in frame.code.loops_at(frame.address) {
                let item = active(frame, each).map_or(0, |active| active.item);
                // A loop is around a statement that fills its body.
                around.push((each.body.len() + 1, Level::Item(each.body.start, item)));
            }
            around.sort_by_key(|(length, _)| std::cmp::Reverse(*length));
            levels.extend(around.into_iter().map(|(_, level)| level));
            levels.push(Level::Instruction(frame.address));
        }
        Position(levels)
    }

    /// Adds the line and the item, unless the error has its own.
    pub(crate) fn located(&self, mut error: RunError) -> RunError {
        if let Some(span) = self.span() {
            error = error.at(span);
        }
        match self.loops().next() {
            Some(innermost) => error.in_item(innermost.item),
            None => error,
        }
    }

    /// Adds how many items each running loop with effects had not started.
    pub(super) fn with_items_left(&self, mut error: RunError) -> RunError {
        let mut has_effects = false;
        for frame in self.frames.iter().rev().filter(|frame| frame.is_program()) {
            for each in frame.code.loops_at(frame.address) {
                has_effects |=
                    frame.code.tool_calls_in(each.body.clone()).any(|call| call.may_be_effect);
                if has_effects {
                    error = error
                        .leaving_items(each.span, self.heap.items_left(frame.get(each.iterator)));
                }
            }
            has_effects |= frame.code.tool_calls.iter().any(|call| call.may_be_effect);
        }
        error
    }
}
