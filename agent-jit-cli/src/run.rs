//! The `run` and `approve` commands.

use agent_jit_core::journal::{RunReport, RunState};
use agent_jit_core::{Approval, Engine, ErrorKind, Outcome, RunOptions, Start};
use agent_jit_mcp::Secrets;
use agent_jit_process::print_aside;

use crate::Ending;
use crate::approver::{Postpone, Terminal};
use crate::arguments::{Approve, Run};
use crate::commands::Job;
use crate::outcome::OutcomePrinter;
use crate::output::{Report, Status};
use crate::setup::{Flags, Setup, load_config};
use crate::source::{SourceFile, read_optional_source, read_source};
use crate::watch::Watch;

/// What becomes of a write that has no approval yet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// It is made, unless the config says to ask.
    Run,
    /// It is shown.
    Preview,
    /// It is shown, after those that the run waited with have been made.
    Approve,
}

enum Source<'a> {
    Given(SourceFile),
    /// The resumed run's own.
    Stored(&'a RunReport),
}

struct Attempt<'a> {
    source: Source<'a>,
    start: Start<'a>,
    mode: Mode,
}

pub(crate) async fn run(job: &Job, arguments: &Run) -> Ending {
    let mode = if arguments.preview { Mode::Preview } else { Mode::Run };
    let flags = Flags::new(&job.tools, &arguments.limits);
    let Some(run) = &arguments.resume else {
        if !arguments.decide.words.is_empty() {
            return Err(
                "--decide is about a run's earlier attempts, so it needs --resume RUN".to_owned()
            );
        }
        let start = if arguments.fresh { Start::Fresh } else { Start::New };
        let source = Source::Given(read_source(&arguments.input)?);
        return Attempt { source, start, mode }.make(job, flags).await;
    };
    let decisions = arguments.decide.decisions()?;
    let start = Start::ResumeWith(run, &decisions);
    if let Some(source) = read_optional_source(&arguments.input)? {
        return Attempt { source: Source::Given(source), start, mode }.make(job, flags).await;
    }
    let report = job.workspace.report(run, Secrets::default()).await?;
    Attempt { source: Source::Stored(&report), start, mode }
        .make(job, flags.or_those_of(&report))
        .await
}

pub(crate) async fn approve(job: &Job, arguments: &Approve) -> Ending {
    let run = &arguments.run;
    let mut decisions = arguments.decide.decisions()?;
    let report = job.workspace.report(run, Secrets::default()).await?;
    if matches!(report.entry.state, RunState::Finished | RunState::Undelivered) {
        let note = format!(
            "Run {run} has already finished, so there is nothing to approve. No write was made now."
        );
        if !job.printer.is_json {
            print_aside(&note);
            return Ok(Status::Ok);
        }
        return job
            .printer
            .report(&Report { run: Some(run), notes: vec![note], ..Report::default() }, "");
    }
    let flags = Flags::new(&job.tools, &arguments.limits).or_those_of(&report);
    let servers = load_config(&flags.tools)?.servers_digest();
    if flags.servers.as_ref().is_none_or(|previewed| *previewed == servers) {
        decisions.approval = Approval::Pending;
    } else {
        print_aside(
            "The MCP servers' settings have changed since the preview, so its writes may now go somewhere else. Nothing is approved yet.",
        );
    }
    let start = Start::ResumeWith(run, &decisions);
    Attempt { source: Source::Stored(&report), start, mode: Mode::Approve }.make(job, flags).await
}

impl Attempt<'_> {
    async fn make(&self, job: &Job, flags: Flags) -> Ending {
        job.with_tools(flags, async |setup| self.make_with(job, setup).await).await
    }

    async fn make_with(&self, job: &Job, setup: &Setup) -> Ending {
        let (engine, host) = (setup.engine(&job.workspace)?.with_receipts(), setup.host());
        let given = match &self.source {
            Source::Given(source) => Some(source.text.as_str()),
            Source::Stored(_) => None,
        };
        let loading = engine.load(&host, &setup.context, given, self.start);
        let program = match (setup.once_ready(loading).await?, &self.source) {
            (Ok(program), _) => program,
            (Err(refusal), Source::Given(source)) => return job.refusal(source, refusal),
            (Err(refusal), Source::Stored(report)) => {
                let name = format!("<run {}>", report.entry.run);
                let text = report.source.clone().unwrap_or_default();
                return job.refusal(&SourceFile { name, text }, refusal);
            }
        };

        let watch = Watch::new(job.printer.is_json);
        let engine = match self.mode {
            Mode::Preview | Mode::Approve => engine.with_approver(Postpone),
            // A resumed run may have been waiting for approval, whatever the config says.
            Mode::Run
                if setup.config.ever_requires_approval() || self.start.resumed().is_some() =>
            {
                engine.with_approver(Terminal {
                    config: setup.config.clone(),
                    workspace: job.workspace.clone(),
                    spinner: watch.spinner.clone(),
                })
            }
            Mode::Run => engine,
        };
        let options = RunOptions { start: self.start, observer: Some(&watch) };
        let outcome = engine.run(&host, &setup.context, &program, options).await;
        let calls = watch.finish();
        if let Err(error) = &outcome.result
            && error.kind() == ErrorKind::Journal
            && outcome.counts.calls == 0
        {
            return Err(error.message().to_owned());
        }

        let printer = OutcomePrinter {
            job,
            secrets: setup.servers.secrets(),
            mode: self.mode,
            outcome: &outcome,
        };
        let is_written = printer.print(calls)?;
        if outcome.result.is_ok() && outcome.made_effects() {
            settle(job, setup, &engine, &outcome, is_written).await;
        }
        Ok(printer.status())
    }
}

/// Lifts the guard on a successful run's writes, if its caller now knows of them.
async fn settle(job: &Job, setup: &Setup, engine: &Engine, outcome: &Outcome, is_written: bool) {
    let run = &outcome.run;
    if setup.flags.is_served {
        print_aside(&format!(
            "The MCP client that started this run gets its result with resume: \"{run}\"."
        ));
    } else if !is_written {
        let resume = job.workspace.command("run --resume", run);
        print_aside(&format!(
            "Run {run} made its writes, but its output was not read, so they stay guarded. To get it: {resume}"
        ));
    } else if let Err(error) = engine.set_delivered(&job.workspace.context(), run, true).await {
        print_aside(&format!("warning: cannot record that run {run} has finished: {error}"));
    }
}
