//! What each verb does.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Registry};
use agent_jit_process::print_aside;
use futures::StreamExt;
use jimu_core::store::{SqliteStore, StoreError};
use jimu_core::{
    Agents, Approval, Command, Confirmer, Decision, Error, Event, Jimu, Outcome, Plan, Recorded, Refusal,
    Resume, Run, Runs,
};
use serde_json::json;

use crate::arguments::{Arguments, Named, Start, Verb};
use crate::output::Printer;
use crate::{Exit, Failure, Setup, Terminal, require_digest};

/// Reads a plan file, and checks it against the tools that the command gives to checks.
///
/// # Errors
/// The file cannot be read, or the plan is not valid.
pub fn read_plan(file: &Path) -> Result<Plan, Failure> {
    // Indentation does not count towards a plan's size, so a file may be somewhat larger.
    let (limit, mut bytes) = (4 * Plan::MAX_BYTES, Vec::new());
    let unreadable =
        |error: std::io::Error| Failure::setup(format!("cannot read the plan {}: {error}", file.display()));
    if std::fs::File::open(file)
        .and_then(|opened| opened.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?
        > limit
    {
        return Err(Failure::new(
            Exit::NotApproved,
            format!("the plan is past the limit of {} bytes", Plan::MAX_BYTES),
        ));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| Failure::new(Exit::NotApproved, "the plan is not valid: it is not UTF-8 text"))?;
    let plan = Plan::parse(&text)?;
    let tools = Registry::with_tools([agent_jit_process::bash_tool(Path::new("."))]).unwrap_or_default();
    plan.check_tools(&tools, &CallContext::default())?;
    Ok(plan)
}

/// The `check` verb.
///
/// # Errors
/// As for [`read_plan`].
pub fn check(file: &Path, printer: &Printer) -> Result<Exit, Failure> {
    let plan = read_plan(file)?;
    printer.either(|| json!({"digest": plan.digest()}), || plan.to_string())
}

fn open(state: Option<PathBuf>) -> Result<Runs, Failure> {
    let directory =
        state.map_or_else(|| agent_jit_process::state_directory("jimu"), Ok).map_err(Failure::setup)?;
    SqliteStore::open(&directory)
        .map(Runs::new)
        .map_err(|error| Failure::setup(format!("{}: {error}", directory.display())))
}

pub(crate) async fn perform(
    Arguments { verb, state, .. }: Arguments,
    printer: &Printer,
) -> Result<Exit, Failure> {
    match verb {
        Verb::Check { plan } => check(&plan, printer),
        Verb::Run(start) => run(start, state, printer).await,
        Verb::Resume { run, from, note, audit_only } => {
            resume(&open(state)?, &run, Resume { from, note, audit_only }, printer).await
        }
        Verb::Approve { run, digest } => approve(&open(state)?, &run, digest, printer).await,
        Verb::Pause(Named { run }) => printer.status(&stop(&open(state)?, &run, Command::Pause).await?),
        Verb::Cancel(Named { run }) => printer.status(&stop(&open(state)?, &run, Command::Cancel).await?),
        Verb::Status(Named { run }) => printer.status(&open(state)?.inspect(&run)?),
        Verb::Log(Named { run }) => {
            let runs = open(state)?;
            printer.log(&runs.store().events(runs.load(&run)?.id(), 0)?)
        }
        Verb::List => {
            let runs = open(state)?;
            let ids = runs.store().runs(None)?.into_iter().map(|entry| entry.id);
            printer.list(&ids.map(|id| (id.clone(), runs.inspect(&id))).collect::<Vec<_>>())
        }
    }
}

fn jimu(
    runs: &Runs,
    setup: &Setup,
    approved_digest: Option<String>,
    printer: &Printer,
) -> Result<Jimu, Failure> {
    setup.require_programs()?;
    let commands = Arc::new(setup.clone());
    let agents = Agents {
        confirmer: Arc::new(Terminal { approved_digest, invocation: printer.invocation.clone() }),
        sub_agent: commands.clone(),
        auditor: commands,
    };
    Ok(Jimu::new(runs.clone(), agents).with_settings(setup.settings()))
}

async fn run(start: Start, state: Option<PathBuf>, printer: &Printer) -> Result<Exit, Failure> {
    let plan = read_plan(&start.plan)?;
    require_digest(&plan, start.approve.as_deref())?;
    let (setup, runs) =
        (Setup::new(&start.agent, start.auditor.as_deref(), start.retries, start.timeout)?, open(state)?);
    let (jimu, id, context) = (
        jimu(&runs, &setup, start.approve, printer)?,
        start.id.unwrap_or_else(|| runs.new_id()),
        CallContext::new("jimu"),
    );
    follow(&runs, &context, jimu.plan(&setup.tools(), &context, &id, plan, json!(setup)), printer).await
}

async fn resume(runs: &Runs, id: &str, resume: Resume, printer: &Printer) -> Result<Exit, Failure> {
    let run = runs.load(id)?;
    let revision = run.pending().or(run.approved()).ok_or(Error::Refused(Refusal::NotApproved))?;
    let setup: Setup = serde_json::from_value(revision.setup.clone())
        .map_err(|_| Failure::setup(format!("run `{id}` was started by another host; resume it there")))?;
    let (jimu, context) = (jimu(runs, &setup, None, printer)?, CallContext::new("jimu"));
    follow(runs, &context, jimu.resume(&setup.tools(), &context, run, resume), printer).await
}

/// Shows each event as it is stored, and turns Ctrl-C into a pause.
async fn follow(
    runs: &Runs,
    context: &CallContext,
    work: impl Future<Output = Result<Outcome, Error>>,
    printer: &Printer,
) -> Result<Exit, Failure> {
    agent_jit_process::cancel_on_interrupt(context.cancellation().clone()).map_err(Failure::setup)?;
    let (mut events, mut work) = (runs.subscribe(), std::pin::pin!(work));
    let show = |(run, recorded): (String, Recorded)| {
        // That line would land in the middle of the question, which says the same.
        if !matches!(&recorded.event, Event::Plan(revision) if revision.verdict == Approval::Pending) {
            print_aside(&format!("[{run}] {}", recorded.event));
        }
    };
    let outcome = loop {
        tokio::select! {
            biased;
            Some(event) = events.next() => show(event),
            outcome = &mut work => break outcome,
        }
    };
    events.close();
    events.map(show).collect::<()>().await;
    let outcome = outcome?;
    let exit = printer.ending(&outcome.run, outcome.first_event)?;
    outcome.how_to_approve.into_iter().for_each(|how| print_aside(&format!("\n{how}")));
    Ok(exit)
}

async fn approve(runs: &Runs, id: &str, digest: Option<String>, printer: &Printer) -> Result<Exit, Failure> {
    let mut run = runs.load(id)?;
    let proposal = run.proposal().ok_or_else(|| {
        Failure::new(Exit::NotApproved, format!("run `{id}` has no plan awaiting approval"))
    })?;
    require_digest(&proposal.revision.plan, digest.as_deref())?;
    let terminal = Terminal { approved_digest: digest, invocation: printer.invocation.clone() };
    let (answer, exit) = match terminal.confirm(&CallContext::default(), &proposal).await {
        Decision::Approve => (Command::Approve(proposal.revision.digest), Exit::Done),
        Decision::Reject(feedback) => {
            (Command::Reject(proposal.revision.digest, feedback), Exit::NotApproved)
        }
        Decision::Unanswered(how) => return Err(Failure::new(Exit::NotApproved, how)),
    };
    // The answer is for the run as it was shown. A later revision may have the same digest and other commands.
    runs.record(&mut run, "", answer).map_err(|error| match error {
        Error::Store(StoreError::Conflict(_)) => Refusal::WrongDigest.into(),
        other => other,
    })?;
    printer.status(&run)?;
    if exit == Exit::Done {
        print_aside(&format!("\nTo run it: {} resume {id}", printer.invocation));
    }
    Ok(exit)
}

/// Returns once the owner has stopped its agent and let go, so that the run can be resumed at once.
async fn stop(runs: &Runs, id: &str, command: Command) -> Result<Run, Failure> {
    let run = match runs.tell(id, command) {
        // It has stopped already, and its status says how.
        Err(Error::Refused(
            Refusal::NotRunning | Refusal::Cancelled | Refusal::Finished | Refusal::NotApproved,
        )) => {
            return Ok(runs.load(id)?);
        }
        told => told?,
    };
    for _ in 0..500 {
        if !runs.store().is_owned(id)? || !runs.store().events(id, run.length())?.is_empty() {
            return Ok(run);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Err(Failure::new(
        Exit::Conflict,
        format!("it is recorded, but the owner of run `{id}` has not stopped after 10 seconds"),
    ))
}
