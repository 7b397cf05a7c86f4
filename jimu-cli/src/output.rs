//! What is printed, and the exit status.

use agent_jit_adapter::printable;
use agent_jit_process::{print_aside, print_line};
use jimu_core::store::StoreError;
use jimu_core::{Error, InvalidPlan, Recorded, Refusal, Run, Status};
use serde_json::{Value as Json, json};

use crate::Summary;

/// With a generated id, a row of `list` then fits 80 columns.
const GOAL_COLUMNS: usize = 44;

/// The exit statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// All passed, or what was asked is done.
    Done = 0,
    /// The run is paused or has failed.
    Unfinished = 1,
    /// Usage or set-up.
    Setup = 2,
    /// The plan is invalid or not approved.
    NotApproved = 3,
    /// Someone else has the run.
    Conflict = 4,
}

/// Why a command did not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    exit: Exit,
    message: String,
}

impl Failure {
    /// A failure with this exit status.
    pub fn new(exit: Exit, message: impl ToString) -> Self {
        Self { exit, message: message.to_string() }
    }

    /// A failure of usage or set-up.
    pub fn setup(message: impl ToString) -> Self {
        Self::new(Exit::Setup, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let exit = match &error {
            Error::Invalid(_) | Error::Refused(Refusal::WrongDigest | Refusal::NotApproved) => {
                Exit::NotApproved
            }
            Error::Store(StoreError::Conflict(_))
            | Error::Refused(Refusal::Running | Refusal::Superseded) => Exit::Conflict,
            Error::Refused(Refusal::Cancelled) => Exit::Unfinished,
            _ => Exit::Setup,
        };
        let message = match &error {
            // The core names the tool's field, which here is a flag.
            Error::Refused(Refusal::Finished | Refusal::BadFrom(_)) => {
                error.to_string().replacen("`from`", "--from", 1)
            }
            _ => error.to_string(),
        };
        Self::new(exit, message)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

impl From<InvalidPlan> for Failure {
    fn from(error: InvalidPlan) -> Self {
        Error::from(error).into()
    }
}

/// Prints for a person, or with `--json` for a program. Each method fails only if standard output does.
#[derive(Debug, Clone)]
pub struct Printer {
    /// Whether `--json` was given.
    is_json: bool,
    /// How a suggested command starts so that it reaches the same runs, such as `jimu --state DIR`.
    pub(crate) invocation: String,
}

impl Printer {
    /// For `program`. Those of its `options` that have a value say where its runs are.
    pub fn new(is_json: bool, program: &str, options: &[(&str, Option<&str>)]) -> Self {
        let given = options.iter().filter_map(|(name, value)| Some([*name, (*value)?])).flatten();
        Self {
            is_json,
            invocation: shlex::try_join([program].into_iter().chain(given)).unwrap_or_default(),
        }
    }

    /// Prints one or the other.
    pub fn either(
        &self,
        json: impl FnOnce() -> Json,
        text: impl FnOnce() -> String,
    ) -> Result<Exit, Failure> {
        print_line(&if self.is_json { json().to_string() } else { text() })
            .map(|()| Exit::Done)
            .map_err(Failure::setup)
    }

    pub(crate) fn failure(&self, Failure { exit, message }: &Failure) -> Exit {
        print_aside(&format!("error: {message}"));
        if self.is_json {
            let _ = self.either(|| json!({"error": message}), String::new);
        }
        *exit
    }

    /// Prints where a run stands.
    pub(crate) fn status(&self, run: &Run) -> Result<Exit, Failure> {
        self.either(|| run.to_json(), || run.report(usize::MAX, 2000))
    }

    /// Prints where a run stands after running it, with the exit status that says how far it got. Events before
    /// `first_event` are not this command's doing.
    pub fn ending(&self, run: &Run, first_event: u64) -> Result<Exit, Failure> {
        // Sets the report off from the progress before it.
        print_aside("");
        self.either(|| run.to_json(), || run.report(1, 2000))?;
        Ok(match run.status() {
            _ if run.was_just_rejected() && run.length() > first_event => Exit::NotApproved,
            Status::AwaitingApproval | Status::Rejected => Exit::NotApproved,
            Status::Passed => Exit::Done,
            Status::Cancelled => Exit::Unfinished,
            _ => {
                print_aside(&format!(
                    "\nTo go on: {} resume {} [--note TEXT] [--audit-only] [--from DOMAIN]",
                    self.invocation,
                    run.id()
                ));
                Exit::Unfinished
            }
        })
    }

    /// Prints events, one a line.
    pub(crate) fn log(&self, events: &[Recorded]) -> Result<Exit, Failure> {
        let line = |recorded: &Recorded| {
            self.either(
                || json!(recorded),
                || format!("{:>4}  {}", recorded.sequence, recorded.event),
            )
        };
        events.iter().try_fold(Exit::Done, |_, recorded| line(recorded))
    }

    /// Prints each run's id, status and goal. One that cannot be read does not hide the others.
    pub(crate) fn list(&self, runs: &[(String, Result<Summary, Error>)]) -> Result<Exit, Failure> {
        let entry = |(id, run): &(String, Result<Summary, Error>)| match run {
            Ok(Summary { status, goal }) => json!({"run": id, "status": status, "goal": goal}),
            Err(error) => json!({"run": id, "status": "unreadable", "error": error.to_string()}),
        };
        let width = runs.iter().map(|(id, _)| id.chars().count()).max().unwrap_or(0);
        let row = |(id, run): &(String, Result<Summary, Error>)| match run {
            Ok(run) => {
                let goal = run.goal.split_whitespace().collect::<Vec<_>>().join(" ");
                let goal = printable(&goal);
                let more = if goal.chars().count() > GOAL_COLUMNS { "…" } else { "" };
                format!(
                    "{id:<width$}  {:<17} | {goal:.GOAL_COLUMNS$}{more}",
                    run.status.to_string()
                )
            }
            Err(error) => format!("{id:<width$}  unreadable: {error}"),
        };
        self.either(
            || json!({"runs": runs.iter().map(entry).collect::<Vec<_>>()}),
            || match runs {
                [] => "There are no runs.".to_owned(),
                _ => runs.iter().map(row).collect::<Vec<_>>().join("\n"),
            },
        )?;
        Ok(if runs.iter().all(|(_, run)| run.is_ok()) { Exit::Done } else { Exit::Setup })
    }
}
