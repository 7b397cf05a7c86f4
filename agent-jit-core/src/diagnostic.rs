//! Why a program was rejected.

use std::fmt;

use serde::Serialize;

use crate::source::{Source, Span};

/// Checking stops after this many errors; a program with more needs rewriting anyway.
pub(crate) const MAX_DIAGNOSTICS: usize = 50;

/// The stable name of a kind of error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// The text does not parse: `x = (1`.
    Syntax,
    /// A habit from Python or JavaScript that the language lacks: `xs.append(1)`.
    Unsupported,
    /// The source is too long or too deeply nested.
    Limit,
    /// A variable that is not bound on every path here.
    UnknownName,
    /// A call to something that is neither a tool nor a builtin.
    UnknownTool,
    /// A name that could mean two tools, or both a field and a variable.
    AmbiguousName,
    /// The tool's schema is not valid JSON Schema, so the tool cannot be called.
    BrokenSchema,
    /// An argument that the callee does not take.
    UnknownArgument,
    /// A required argument was left out.
    MissingArgument,
    /// An argument was given twice.
    DuplicateArgument,
    /// A constant that the callee refuses: `take(xs, -1)`.
    InvalidArgument,
    /// A field that the value's type does not have.
    UnknownField,
    /// A value that can never have the type needed.
    TypeMismatch,
    /// A path through the program ends without `return`.
    MissingReturn,
    /// A statement that can never run.
    Unreachable,
    /// A statement whose value is thrown away, and which calls no tool.
    UnusedValue,
}

impl Code {
    /// The name in messages and in `--json`, such as `unknown_field`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Unsupported => "unsupported",
            Self::Limit => "limit",
            Self::UnknownName => "unknown_name",
            Self::UnknownTool => "unknown_tool",
            Self::AmbiguousName => "ambiguous_name",
            Self::BrokenSchema => "broken_schema",
            Self::UnknownArgument => "unknown_argument",
            Self::MissingArgument => "missing_argument",
            Self::DuplicateArgument => "duplicate_argument",
            Self::InvalidArgument => "invalid_argument",
            Self::UnknownField => "unknown_field",
            Self::TypeMismatch => "type_mismatch",
            Self::MissingReturn => "missing_return",
            Self::Unreachable => "unreachable",
            Self::UnusedValue => "unused_value",
        }
    }
}

/// An error before its place has been turned into a line and column.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Problem {
    pub(crate) code: Code,
    pub(crate) span: Span,
    pub(crate) message: String,
}

impl Problem {
    pub(crate) fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { code, span, message: message.into() }
    }

    pub(crate) fn too_deep(span: Span) -> Self {
        let message = format!(
            "the nesting limit ({}) was reached; give inner parts names",
            crate::limits::MAX_NESTING
        );
        Self::new(Code::Limit, span, message)
    }
}

/// One error in a program.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of error.
    pub code: Code,
    /// The line, from 1.
    pub line: usize,
    /// The column in code points, from 1.
    pub column: usize,
    /// How many code points of that line are at fault.
    pub width: usize,
    /// What was expected, with the nearest valid names or the rewrite.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} {}: {}", self.line, self.column, self.code.as_str(), self.message)
    }
}

/// Every independent error in a program, in source order. It displays as the text for the model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Rejection(Vec<Diagnostic>);

impl Rejection {
    pub(crate) fn new(source: &Source, mut problems: Vec<Problem>) -> Self {
        problems.sort_by_key(|problem| problem.span.start);
        problems.dedup_by(|a, b| a.message == b.message && a.span == b.span);
        let locate = |Problem { code, span, message }| {
            let place = source.locate(span);
            let message = crate::wording::clip(&message, 1000).into_owned();
            Diagnostic { code, line: place.line, column: place.column, width: place.width, message }
        };
        Self(problems.into_iter().take(MAX_DIAGNOSTICS).map(locate).collect())
    }

    /// The errors; at least one, and at most 50.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Nothing ran. Fix these and send the whole program again:")?;
        self.0.iter().try_for_each(|diagnostic| write!(f, "\n{diagnostic}"))?;
        if self.0.len() == MAX_DIAGNOSTICS {
            f.write_str("\nChecking stopped here.")
        } else {
            Ok(())
        }
    }
}

impl std::error::Error for Rejection {}
