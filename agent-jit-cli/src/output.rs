//! What is printed, for a person or with `--json` for a program.

use std::io::Write;

use agent_jit_adapter::{is_unprintable, printable};
use agent_jit_core::{Diagnostic, ErrorKind, Outcome, Rejection};
use agent_jit_mcp::Secrets;
use agent_jit_process::{print_aside, print_line};
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::Ending;
use crate::setup::SourceFile;
use crate::watch::Call;

/// Each is its exit status.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Ok = 0,
    RuntimeError = 1,
    SetupError = 2,
    CompileError = 3,
}

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    status: Status,
    run: Option<&'a str>,
    value: Option<&'a Json>,
    output: String,
    error: Option<String>,
    diagnostics: Vec<Json>,
    calls: Vec<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counts: Option<Json>,
}

impl Report<'_> {
    pub(crate) fn new(status: Status) -> Self {
        Self {
            status,
            run: None,
            value: None,
            output: String::new(),
            error: None,
            diagnostics: Vec::new(),
            calls: Vec::new(),
            counts: None,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Printer {
    pub(crate) is_json: bool,
}

fn print(text: &str) -> Ending {
    print_line(text).map(|()| Status::Ok)
}

impl Printer {
    pub(crate) fn either(self, object: &impl Serialize, text: &str) -> Ending {
        if self.is_json {
            print(&serde_json::to_string(object).map_err(|error| error.to_string())?)
        } else {
            print(text)
        }
    }

    pub(crate) fn report(self, report: &Report<'_>, text: &str) -> Ending {
        self.either(report, text).map(|_| report.status)
    }

    pub(crate) fn setup_error(self, cause: &str) -> Status {
        print_aside(&format!("error: {cause}"));
        if self.is_json {
            let _ = self.report(
                &Report { error: Some(cause.to_owned()), ..Report::new(Status::SetupError) },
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
                ..Report::new(Status::CompileError)
            },
            "",
        )
    }

    pub(crate) fn outcome(self, outcome: &Outcome, calls: Vec<Call>, secrets: &Secrets) -> Ending {
        let (value, counts) = (outcome.result.as_deref().ok(), outcome.counts);
        let error = outcome
            .result
            .is_err()
            .then(|| outcome.reply().err())
            .flatten()
            .map(|report| secrets.redact(&report));
        let status = if error.is_some() { Status::RuntimeError } else { Status::Ok };
        if self.is_json {
            let counts = json!({
                "calls": counts.calls, "effects": counts.effects, "replayed": counts.replayed,
                "skipped": counts.skipped, "resultBytes": counts.result_bytes, "bytesKeptOut": counts.bytes_kept_out,
            });
            return self.report(
                &Report {
                    run: Some(&outcome.run),
                    value,
                    output: outcome.output.clone(),
                    error,
                    calls,
                    counts: Some(counts),
                    ..Report::new(status)
                },
                "",
            );
        }
        if let Some(report) = error {
            print_aside(&report);
            if report.contains("resume: ")
                || outcome.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Conflict)
            {
                print_aside("On the command line, resume is --resume RUN and fresh is --fresh.");
            }
            return Ok(status);
        }
        // Standard output is the value alone, so that it can be piped.
        if !outcome.output.is_empty() {
            print_aside(outcome.output.trim_end_matches('\n'));
        }
        if let Some(note) = outcome.reuse_note() {
            print_aside(&note);
        }
        print(&serde_json::to_string_pretty(&value).map_err(|error| error.to_string())?)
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
