//! The `runs` and `show` commands.

use agent_jit_core::journal::{AttemptReport, CallEntry, RunEntry, RunReport, RunState};
use agent_jit_mcp::Secrets;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value as Json, json};

use crate::Ending;
use crate::commands::Job;
use crate::output::Status;
use crate::setup::load_config;
use crate::workspace::Workspace;

/// How many characters of a source or an error a row of the list has.
const ROW_TEXT_LENGTH: usize = 80;

pub(crate) async fn list(job: &Job) -> Ending {
    let engine = job.workspace.engine(Secrets::default())?;
    let runs = engine.runs(&job.workspace.context()).await;
    let runs = runs.map_err(|error| format!("cannot list the runs: {error}"))?;
    let secrets = load_config(&job.tools)?.secrets();
    let text = if runs.is_empty() {
        format!("There are no runs for {}.", job.workspace.directory.display())
    } else {
        table(&runs)
    };
    print(job, json!({"status": Status::Ok, "runs": runs}), &text, &secrets)
}

pub(crate) async fn show(job: &Job, run: &str) -> Ending {
    // Only a journal in format 1 needs the config, for its settings.
    let secrets = load_config(&job.tools)?.secrets();
    let report = job.workspace.report(run, secrets.clone()).await?;
    let mut object = serde_json::Map::from_iter([("status".to_owned(), json!(Status::Ok))]);
    if let Json::Object(fields) = json!(report) {
        object.extend(fields);
    }
    print(job, object.into(), &page(&report, &job.workspace), &secrets)
}

fn print(job: &Job, mut object: Json, text: &str, secrets: &Secrets) -> Ending {
    secrets.redact_json(&mut object);
    job.printer.either(&object, &secrets.redact(text))
}

fn table(runs: &[RunEntry]) -> String {
    let width = runs.iter().map(|entry| entry.run.len()).max().unwrap_or(0).max("RUN".len());
    let row = |run: &str, started: &str, state: &str, text: &str| {
        format!("{run:width$}  {started:19}  {state:11}  {text}")
    };
    let mut rows = vec![row("RUN", "STARTED", "STATE", "PROGRAM")];
    for RunEntry { run, state, summary } in runs {
        rows.push(row(run, &time(summary.started), state.as_str(), &one_line(&summary.title)));
        if let Some(error) = summary.error.as_ref().filter(|_| *state == RunState::Failed) {
            rows.push(row("", "", "", &format!("error: {}", one_line(error))));
        }
    }
    rows.join("\n")
}

fn page(report: &RunReport, workspace: &Workspace) -> String {
    let RunEntry { run, state, summary } = &report.entry;
    let mut lines = vec![
        format!("Run:     {run}"),
        format!("State:   {} ({})", state.as_str(), meaning(*state)),
        format!("Started: {}", time(summary.started)),
    ];
    for (attempt, number) in report.attempts.iter().zip(1..) {
        describe_attempt(attempt, number, &mut lines);
    }
    if let Some(preview) = &report.preview {
        lines.push(format!("\nWaiting for approval:\n{}", preview.listing()));
        lines.push(format!("\nTo approve: {}", workspace.command("approve", run)));
    } else if !matches!(state, RunState::Running | RunState::Finished) && report.source.is_some() {
        lines.push(format!("\nTo resume: {}", workspace.command("run --resume", run)));
    }
    lines.join("\n")
}

fn meaning(state: RunState) -> &'static str {
    match state {
        RunState::Running => "it is going on now",
        RunState::Killed => "its process ended before it did",
        RunState::Waiting => "its next writes need approval",
        RunState::Failed => "it ended with an error",
        RunState::Undelivered => "it succeeded, but its caller has not had the result",
        RunState::Finished => "it succeeded",
    }
}

fn describe_attempt(attempt: &AttemptReport, number: usize, lines: &mut Vec<String>) {
    let mut heading = format!("\nAttempt {number}, {}", time(attempt.started));
    if let Some(ended) = attempt.ended {
        heading += &format!(", took {}", duration(ended.saturating_sub(attempt.started) as f64));
    }
    lines.push(heading);
    for (line, number) in attempt.source.iter().flat_map(|source| source.lines()).zip(1..) {
        lines.push(format!("{number:>5} | {line}"));
    }
    if attempt.calls.is_empty() {
        lines.push("  No calls.".to_owned());
    }
    for call in &attempt.calls {
        lines.push(call_line(call));
        lines.extend(call.error.iter().flat_map(|error| marked(error)));
    }
    if let Some(error) = &attempt.error {
        lines.push("  Ended with:".to_owned());
        lines.extend(marked(error));
    }
}

fn call_line(call: &CallEntry) -> String {
    let kind = if call.effect { "write" } else { "read" };
    let took = call.milliseconds.map_or("-".to_owned(), duration);
    let tool = call.tool.escape_debug();
    format!("  {kind:5}  {:8}  {took:>8}  {tool}({})", call.state.as_str(), call.arguments)
}

/// Each line of a tool's or a program's text has a mark, so that it cannot pose as one of ours.
fn marked(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| format!("      > {line}"))
}

fn one_line(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut line: String = words.chars().take(ROW_TEXT_LENGTH).collect();
    if line.len() < words.len() {
        line.push('…');
    }
    line
}

/// Local time. Format 1 recorded none, which reads as 0.
fn time(milliseconds: u64) -> String {
    let time =
        i64::try_from(milliseconds).ok().and_then(|time| Timestamp::from_millisecond(time).ok());
    match time {
        Some(time) if milliseconds > 0 => {
            TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M:%S").to_string()
        }
        _ => "time unknown".to_owned(),
    }
}

fn duration(milliseconds: f64) -> String {
    if milliseconds < 10.0 {
        format!("{milliseconds:.1} ms")
    } else if milliseconds < 1000.0 {
        format!("{milliseconds:.0} ms")
    } else {
        format!("{:.1} s", milliseconds / 1000.0)
    }
}
