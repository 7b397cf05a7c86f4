//! Printing how a run ended: with a value, an error, or writes that wait for approval.

use agent_jit_core::{CallState, Outcome, Preview};
use agent_jit_mcp::Secrets;
use agent_jit_process::{deliver_line, print_aside};
use serde_json::{Value as Json, json};

use crate::advice::as_flags;
use crate::commands::Job;
use crate::output::{Report, Status, Writes, deliver_json};
use crate::run::Mode;
use crate::watch::Call;

pub(crate) struct OutcomePrinter<'a> {
    pub(crate) job: &'a Job,
    pub(crate) secrets: &'a Secrets,
    pub(crate) mode: Mode,
    pub(crate) outcome: &'a Outcome,
}

impl OutcomePrinter<'_> {
    pub(crate) fn status(&self) -> Status {
        match (&self.outcome.preview, &self.outcome.result, self.mode) {
            (Some(_), _, Mode::Run) => Status::Waiting,
            (Some(_), _, _) | (None, Ok(_), Mode::Preview) => Status::Preview,
            (None, Ok(_), _) => Status::Ok,
            (None, Err(_), _) => Status::RuntimeError,
        }
    }

    /// Tells whether the reader took all of the output.
    pub(crate) fn print(&self, calls: Vec<Call>) -> Result<bool, String> {
        if self.job.printer.is_json {
            return deliver_json(&self.report(calls));
        }
        match (&self.outcome.preview, &self.outcome.result) {
            (Some(preview), _) => self.print_preview(preview),
            (None, Ok(value)) => self.print_value(value),
            (None, Err(_)) => {
                let report = self.failure_report().unwrap_or_default();
                print_aside(&report);
                if let Some(flags) = as_flags(&report) {
                    print_aside(&flags);
                }
                Ok(true)
            }
        }
    }

    fn failure_report(&self) -> Option<String> {
        if matches!(self.status(), Status::Ok | Status::Preview) {
            return None;
        }
        self.outcome.reply().err().map(|report| self.secrets.redact(&report))
    }

    fn notes(&self) -> Vec<String> {
        self.outcome.notes().iter().map(|note| self.secrets.redact(note)).collect()
    }

    fn report(&self, mut calls: Vec<Call>) -> Report<'_> {
        let Outcome { run, result, output, counts, preview, .. } = self.outcome;
        for call in &mut calls {
            self.secrets.redact_json(&mut call.arguments);
        }
        let mut notes = self.notes();
        let writes = match preview {
            Some(preview) => {
                notes.extend(preview.notes.iter().map(|note| self.secrets.redact(note)));
                Some(writes_of(preview, self.secrets))
            }
            None if self.status() == Status::Preview => {
                Some(Writes { effects: Vec::new(), complete: true })
            }
            None => None,
        };
        let counts = json!({
            "calls": counts.calls, "effects": counts.effects, "replayed": counts.replayed,
            "skipped": counts.skipped, "resultBytes": counts.result_bytes, "bytesKeptOut": counts.bytes_kept_out,
        });
        Report {
            status: self.status(),
            run: Some(run),
            writes,
            value: result.as_deref().ok(),
            output,
            error: self.failure_report(),
            diagnostics: Vec::new(),
            calls,
            counts: Some(counts),
            notes,
        }
    }

    /// Standard output is kept for the value or the preview, so that it can be piped.
    fn print_remarks(&self) {
        if !self.outcome.output.is_empty() {
            print_aside(self.outcome.output.trim_end_matches('\n'));
        }
        for note in self.notes() {
            print_aside(&note);
        }
    }

    fn print_value(&self, value: &Json) -> Result<bool, String> {
        self.print_remarks();
        if self.mode == Mode::Preview {
            print_aside("The program came to no new write, so there is nothing to approve.");
        }
        deliver_line(&serde_json::to_string_pretty(value).map_err(|error| error.to_string())?)
    }

    fn print_preview(&self, preview: &Preview) -> Result<bool, String> {
        self.print_remarks();
        let (run, workspace) = (&self.outcome.run, &self.job.workspace);
        let done = self.outcome.effects.iter().filter(|effect| effect.state == CallState::Done);
        let mut lines = vec![match done.count() {
            0 => format!("Run {run} waits for approval. These writes have not been made."),
            1 => format!("Run {run} made 1 write, and waits for approval of the next stage."),
            made => {
                format!("Run {run} made {made} writes, and waits for approval of the next stage.")
            }
        }];
        lines.push(format!("\n{}\n", self.secrets.redact(&preview.summary())));
        lines.push(format!("To see all: {}", workspace.command("show", run)));
        lines.push(format!("To approve: {}", workspace.command("approve", run)));
        if self.mode == Mode::Run {
            print_aside(&lines.join("\n"));
            return Ok(true);
        }
        deliver_line(&lines.join("\n"))
    }
}

/// A preview in the shape that `--json` gives it.
pub(crate) fn writes_of(preview: &Preview, secrets: &Secrets) -> Writes {
    let mut effects = Vec::new();
    for effect in &preview.effects {
        let mut entry = if effect.links.is_empty() {
            json!({"tool": effect.tool, "arguments": effect.arguments})
        } else {
            json!({"tool": effect.tool, "arguments": effect.arguments, "links": effect.links})
        };
        secrets.redact_json(&mut entry);
        effects.push(entry);
    }
    Writes { effects, complete: preview.complete }
}
