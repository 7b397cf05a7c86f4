//! Deciding whether a fault in the types is sure to be a fault of the program.

use foldhash::HashMap;

use super::shape::{Flags, Shape};
use super::{Checker, Reach};
use crate::diagnostic::{Code, MAX_DIAGNOSTICS, Problem};
use crate::ir::FunctionId;
use crate::source::Span;

/// One place can be found at fault once for each call of its function.
const MAX_FINDINGS: usize = 40 * MAX_DIAGNOSTICS;

/// What goes wrong at run time, and so which handlers show that the program expects it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// A call that the tool's schema refuses. No handler excuses it.
    Call,
    /// A name that is missing from a tool's data or from the library, and is most likely a slip.
    /// Only a handler for that very exception excuses it.
    Slip,
    /// A key that is missing from any other dict.
    Key,
    /// An operation on a value of the wrong type.
    Operation,
}

/// The handlers around the code being checked.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Guards {
    pub(super) has_handler: bool,
    /// One of them names `KeyError`, `LookupError` or `AttributeError`.
    pub(super) expects_absence: bool,
    /// The `try` has called a tool, which explains a handler for any exception.
    pub(super) has_called_tool: bool,
    /// The code may run later, inside some other `try`.
    pub(super) is_deferred: bool,
}

impl Guards {
    fn excuse(self, fault: Fault) -> bool {
        match fault {
            Fault::Call => false,
            Fault::Slip => self.expects_absence,
            Fault::Key | Fault::Operation => self.has_handler,
        }
    }
}

struct Finding {
    problem: Problem,
    fault: Fault,
    is_deferred: bool,
    /// It is in a branch of this function, which may be meant for other arguments.
    branch_of: Option<FunctionId>,
}

/// The faults that one pass has found.
#[derive(Default)]
pub(super) struct Findings {
    found: Vec<Finding>,
    /// Every handler in the program, taken together.
    pub(super) all_guards: Guards,
}

impl Findings {
    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.found.clear();
    }

    /// The problems that are sure, one for each place. `runs` says how often a function was checked.
    pub(super) fn into_problems(self, runs: impl Fn(FunctionId) -> usize) -> Vec<Problem> {
        let place = |problem: &Problem| (problem.span.start, problem.span.end, problem.code as u8);
        let mut counts = HashMap::<_, usize>::default();
        for finding in &self.found {
            *counts.entry(place(&finding.problem)).or_default() += 1;
        }
        let mut problems: Vec<Problem> = Vec::new();
        for Finding { problem, fault, is_deferred, branch_of } in self.found {
            let count = counts.get(&place(&problem)).copied().unwrap_or_default();
            let is_excused = (is_deferred && self.all_guards.excuse(fault))
                || branch_of.is_some_and(|function| count < runs(function));
            let is_repeat = problems.iter().any(|known| {
                let is_same_place = known.span.start == problem.span.start;
                is_same_place
                    && known.code == problem.code
                    && (fault != Fault::Call || *known == problem)
            });
            if !is_excused && !is_repeat && problems.len() <= MAX_DIAGNOSTICS {
                problems.push(problem);
            }
        }
        problems
    }
}

impl<'m> Checker<'m> {
    /// Reports a fault in the types, unless the code cannot run or the program expects it. It
    /// gives the shape to go on with, which causes no further errors.
    #[cold]
    pub(super) fn report(
        &mut self,
        fault: Fault,
        code: Code,
        span: Span,
        message: impl FnOnce(&mut Self) -> String,
    ) -> Shape<'m> {
        if self.reach != Reach::Live {
            return Shape::never();
        }
        let branch_of = Some(self.frame.function).filter(|_| self.frame.has_branched);
        // A helper's branch may test the type in a way that the checker cannot follow.
        let is_doubtful = fault == Fault::Operation && branch_of.is_some();
        if !is_doubtful && !self.guards.excuse(fault) && self.findings.found.len() < MAX_FINDINGS {
            let problem = Problem::new(code, span, message(self));
            let is_deferred = self.guards.is_deferred;
            self.findings.found.push(Finding { problem, fault, is_deferred, branch_of });
        }
        (Flags::ANY | Flags::FAULTY).into()
    }

    /// Reports an operation on a value of the wrong type.
    pub(super) fn mismatch(
        &mut self,
        span: Span,
        message: impl FnOnce(&mut Self) -> String,
    ) -> Shape<'m> {
        self.report(Fault::Operation, Code::TypeMismatch, span, message)
    }

    /// Reports a fault that is there whatever the types are and whether or not the code runs.
    #[cold]
    pub(super) fn reject(&mut self, code: Code, span: Span, message: impl FnOnce() -> String) {
        if self.findings.found.len() < MAX_FINDINGS {
            let problem = Problem::new(code, span, message());
            let finding =
                Finding { problem, fault: Fault::Call, is_deferred: false, branch_of: None };
            self.findings.found.push(finding);
        }
    }

    /// The source of a value, for a rewrite in a message.
    pub(super) fn quote(&self, span: Span) -> &'m str {
        let text = self.source.snippet(span);
        if text.len() <= 40 && !text.contains('\n') { text } else { "x" }
    }
}
