//! What each verb does.

use std::io::Read;
use std::path::Path;

use agent_jit_adapter::{CallContext, Registry};
use agent_jit_process::print_aside;
use encoding_rs_io::DecodeReaderBytesBuilder;
use futures::StreamExt;
use jimu_core::{
    Approval, Command, Confirmer, Decision, Error, Event, Outcome, Plan, Recorded, Refusal, Resume,
    Revision, Status,
};
use serde_json::json;

use crate::arguments::{Named, Start, Verb};
use crate::confirm::Terminal;
use crate::output::Printer;
use crate::{Backend, Exit, Failure, Setup};

/// Reads a plan file, and checks it against the tools that the command gives to checks.
fn read_plan(file: &Path) -> Result<Plan, Failure> {
    // Indentation does not count towards a plan's size, so a file may be somewhat larger.
    let (limit, mut bytes) = (4 * Plan::MAX_BYTES, Vec::new());
    let unreadable = |error: std::io::Error| {
        Failure::setup(format!("cannot read the plan {}: {error}", file.display()))
    };
    if std::fs::File::open(file)
        .map(|opened| DecodeReaderBytesBuilder::new().utf8_passthru(true).build(opened))
        .and_then(|opened| opened.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?
        > limit
    {
        return Err(Failure::new(
            Exit::NotApproved,
            format!("the plan is past the limit of {} bytes", Plan::MAX_BYTES),
        ));
    }
    let text = String::from_utf8(bytes).map_err(|_| {
        Failure::new(Exit::NotApproved, "the plan is not valid: it is not UTF-8 text")
    })?;
    let plan = Plan::parse(&text)?;
    let tools =
        Registry::with_tools([agent_jit_process::bash_tool(Path::new("."))]).unwrap_or_default();
    plan.check_tools(&tools, &CallContext::default())?;
    Ok(plan)
}

/// Does what `verb` says. `open` is called only once the command line and the plan are known to be sound.
///
/// # Errors
/// Whatever kept it from that, with its exit status.
pub async fn perform<B: Backend>(
    verb: Verb,
    open: impl AsyncFnOnce() -> Result<B, Failure>,
    printer: &Printer,
) -> Result<Exit, Failure> {
    match verb {
        Verb::Check { plan } => {
            let plan = read_plan(&plan)?;
            printer.either(|| json!({"digest": plan.digest()}), || plan.to_string())
        }
        Verb::Run(start) => run(start, open, printer).await,
        Verb::Resume { run, from, note, audit_only } => {
            resume(&open().await?, &run, Resume { from, note, audit_only }, printer).await
        }
        Verb::Approve { run, digest } => approve(&open().await?, &run, digest, printer).await,
        Verb::Pause(Named { run }) => stop(&open().await?, &run, Command::Pause, printer).await,
        Verb::Cancel(Named { run }) => stop(&open().await?, &run, Command::Cancel, printer).await,
        Verb::Status(Named { run }) => printer.status(&open().await?.inspect(&run).await?),
        Verb::Log(Named { run }) => printer.log(&open().await?.events(&run).await?),
        Verb::List => printer.list(&open().await?.list().await?),
    }
}

async fn run<B: Backend>(
    start: Start,
    open: impl AsyncFnOnce() -> Result<B, Failure>,
    printer: &Printer,
) -> Result<Exit, Failure> {
    let (plan, setup) = (read_plan(&start.plan)?, Setup::new(&start)?);
    let (digest, setup_json) = (plan.digest(), json!(setup));
    // The plan's own digest is enough here, because the commands are on the same command line. Any
    // other changes nothing, so that an edit cannot slip in as a pending revision.
    let accepted = [digest.clone(), Revision::digest_with(&digest, &setup_json)];
    if start.approve.as_ref().is_some_and(|given| !accepted.contains(given)) {
        return Err(Failure::new(
            Exit::NotApproved,
            "that digest is not this plan's; if the plan was edited, read it again with `jimu check`",
        ));
    }
    let approved = start.approve.map(|_| (digest, setup_json));
    let (terminal, context) =
        (Terminal { approved, invocation: printer.invocation.clone() }, CallContext::new("jimu"));
    let backend = open().await?;
    follow(&backend, &context, backend.plan(&context, terminal, start.id, plan, &setup), printer)
        .await
}

async fn resume(
    backend: &impl Backend,
    id: &str,
    resume: Resume,
    printer: &Printer,
) -> Result<Exit, Failure> {
    let run = backend.load(id).await?;
    let revision = run.pending().or(run.approved()).ok_or(Error::Refused(Refusal::NotApproved))?;
    let setup = Setup::of(revision).ok_or_else(|| {
        Failure::setup(format!("run `{id}` was started by another host; resume it there"))
    })?;
    let (terminal, context) = (
        Terminal { approved: None, invocation: printer.invocation.clone() },
        CallContext::new("jimu"),
    );
    follow(backend, &context, backend.resume(&context, terminal, run, resume, &setup), printer)
        .await
}

/// Shows the progress of `work`, turns Ctrl-C into a pause, and reports how it ended.
async fn follow(
    backend: &impl Backend,
    context: &CallContext,
    work: impl Future<Output = Result<Outcome, Failure>>,
    printer: &Printer,
) -> Result<Exit, Failure> {
    agent_jit_process::cancel_on_interrupt(context.cancellation().clone())
        .map_err(Failure::setup)?;
    let outcome = with_progress(backend, work).await?;
    if backend.is_detached() && outcome.run.status() == Status::Running {
        return printer.status(&outcome.run);
    }
    let exit = printer.ending(&outcome.run, outcome.first_event)?;
    outcome.how_to_approve.into_iter().for_each(|how| print_aside(&format!("\n{how}")));
    Ok(exit)
}

/// Does `work`, and shows on standard error each event that is stored meanwhile.
pub async fn with_progress<T>(backend: &impl Backend, work: impl Future<Output = T>) -> T {
    let (mut events, mut work) = (backend.subscribe(), std::pin::pin!(work));
    let show = |(run, recorded): (String, Recorded)| {
        // That line would land in the middle of the question, which says the same.
        if !matches!(&recorded.event, Event::Plan(revision) if revision.verdict == Approval::Pending)
        {
            print_aside(&format!("[{run}] {}", recorded.event));
        }
    };
    let done = loop {
        tokio::select! {
            biased;
            Some(event) = events.next() => show(event),
            done = &mut work => break done,
        }
    };
    events.close();
    events.map(show).collect::<()>().await;
    done
}

async fn approve(
    backend: &impl Backend,
    id: &str,
    given: Option<String>,
    printer: &Printer,
) -> Result<Exit, Failure> {
    let refused = |why| Failure::new(Exit::NotApproved, why);
    let proposal = backend.load(id).await?.proposal();
    let proposal =
        proposal.ok_or_else(|| refused(format!("run `{id}` has no plan awaiting approval")))?;
    let (digest, jimu) = (proposal.revision.approval_digest(), &printer.invocation);
    let terminal = Terminal { approved: None, invocation: jimu.clone() };
    let (answer, exit) = match given {
        Some(given) if given != digest && given == proposal.revision.digest => {
            return Err(refused(format!(
                "that digest covers the plan but not its commands; `{jimu} approve {id}` shows both, with their approval digest"
            )));
        }
        Some(given) => (Command::Approve(given), Exit::Done),
        None => match terminal.confirm(&CallContext::default(), &proposal).await {
            Decision::Approve => (Command::Approve(digest), Exit::Done),
            Decision::Reject(feedback) => (Command::Reject(digest, feedback), Exit::NotApproved),
            Decision::Unanswered(how) => return Err(refused(how)),
        },
    };
    printer.status(&backend.tell(id, answer).await?)?;
    if exit == Exit::Done {
        print_aside(&format!("\nTo run it: {jimu} resume {id}"));
    }
    Ok(exit)
}

/// Returns once the agent has been stopped, so that the run can be resumed at once.
async fn stop(
    backend: &impl Backend,
    id: &str,
    command: Command,
    printer: &Printer,
) -> Result<Exit, Failure> {
    let run = match backend.tell(id, command).await {
        // It has stopped already, and its status says how.
        Err(Error::Refused(
            Refusal::NotRunning | Refusal::Cancelled | Refusal::Finished | Refusal::NotApproved,
        )) => return printer.status(&backend.load(id).await?),
        told => told?,
    };
    if !backend.wait_for_release(&run).await? {
        let message = format!("it is recorded, but the owner of run `{id}` has not stopped yet");
        return Err(Failure::new(Exit::Conflict, message));
    }
    printer.status(&run)
}
