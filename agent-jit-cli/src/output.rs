//! What is printed, for a person or with `--json` for a program.

use std::io::Write;

use agent_jit_adapter::{is_unprintable, printable};
use agent_jit_core::{Diagnostic, Rejection};
use agent_jit_process::{deliver_line, print_aside};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::Ending;
use crate::source::SourceFile;
use crate::watch::Call;

/// How a command ended.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Ok,
    /// Writes were shown and not made, as was asked.
    Preview,
    RuntimeError,
    SetupError,
    CompileError,
    /// Writes that were to be made need an approval first.
    Waiting,
}

impl Status {
    pub(crate) fn exit_status(self) -> u8 {
        match self {
            Self::Ok | Self::Preview => 0,
            Self::RuntimeError => 1,
            Self::SetupError => 2,
            Self::CompileError => 3,
            Self::Waiting => 4,
        }
    }
}

/// The JSON of `run`, `approve` and `check`.
#[derive(Default, Serialize)]
pub(crate) struct Report<'a> {
    pub(crate) status: Status,
    pub(crate) run: Option<&'a str>,
    #[serde(flatten)]
    pub(crate) writes: Option<Writes>,
    pub(crate) value: Option<&'a Json>,
    pub(crate) output: &'a str,
    pub(crate) error: Option<String>,
    pub(crate) diagnostics: Vec<Json>,
    pub(crate) calls: Vec<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) counts: Option<Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<String>,
}

/// The writes of a preview.
#[derive(Serialize)]
pub(crate) struct Writes {
    pub(crate) effects: Vec<Json>,
    pub(crate) complete: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Printer {
    pub(crate) is_json: bool,
}

/// Prints one line of JSON, and tells whether the reader took all of it.
pub(crate) fn deliver_json(object: &impl Serialize) -> Result<bool, String> {
    deliver_line(&serde_json::to_string(object).map_err(|error| error.to_string())?)
}

impl Printer {
    pub(crate) fn either(self, object: &impl Serialize, text: &str) -> Ending {
        if self.is_json {
            deliver_json(object)?;
        } else {
            deliver_line(text)?;
        }
        Ok(Status::Ok)
    }

    pub(crate) fn report(self, report: &Report<'_>, text: &str) -> Ending {
        self.either(report, text).map(|_| report.status)
    }

    pub(crate) fn setup_error(self, cause: &str) -> Status {
        print_aside(&format!("error: {cause}"));
        if self.is_json {
            let _ = self.report(
                &Report {
                    error: Some(cause.to_owned()),
                    status: Status::SetupError,
                    ..Report::default()
                },
                "",
            );
        }
        Status::SetupError
    }

    pub(crate) fn rejection(self, source: &SourceFile, rejection: &Rejection) -> Ending {
        if !self.is_json {
            for diagnostic in rejection.diagnostics() {
                let _ = writeln!(anstream::stderr(), "{}\n", code_frame(source, diagnostic));
            }
            return Ok(Status::CompileError);
        }
        let as_json = |Diagnostic { code, line, column, message, .. }: &Diagnostic| json!({"code": code.as_str(), "line": line, "column": column, "message": message});
        let diagnostics = rejection.diagnostics().iter().map(as_json).collect();
        self.report(
            &Report {
                error: Some(rejection.to_string()),
                diagnostics,
                status: Status::CompileError,
                ..Report::default()
            },
            "",
        )
    }
}

/// The diagnostic with its source line and a caret.
fn code_frame(source: &SourceFile, diagnostic: &Diagnostic) -> String {
    let line = source.text.lines().nth(diagnostic.line - 1).unwrap_or_default();
    let line = line.replace(is_unprintable, "\u{fffd}");
    let offset = |column: usize| {
        line.char_indices().nth(column - 1).map_or(line.len(), |(offset, _)| offset)
    };
    let caret = AnnotationKind::Primary
        .span(offset(diagnostic.column)..offset(diagnostic.column + diagnostic.width));
    let snippet = Snippet::source(&line)
        .line_start(diagnostic.line)
        .path(printable(&source.name))
        .annotation(caret);
    let title =
        Level::ERROR.primary_title(printable(&diagnostic.message)).id(diagnostic.code.as_str());
    Renderer::styled().render(&[title.element(snippet)])
}
