//! The `worker` verb: it holds workflows, and runs the agents that its operator allows.

use std::path::PathBuf;
use std::time::Duration;

use agent_jit_adapter::Cancellation;
use agent_jit_process::{cancel_on_interrupt, print_aside};
use jimu_cli::{Exit, Failure, Setup, words};
use temporalio_common::telemetry::{Logger, TelemetryOptions, telemetry_init_global};
use temporalio_sdk::runtime::RuntimeOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio::time::{sleep, timeout};

use crate::activities::Activities;
use crate::arguments::{Server, WorkerArguments};
use crate::client::Client;
use crate::connection::settings_hidden_from_children;
use crate::workflow::RunWorkflow;

/// Each holds its run's whole log.
const CACHED_WORKFLOWS: usize = 200;
const WORKFLOW_TASKS_AT_ONCE: usize = 32;
/// How long a run's next step waits for the worker that has it cached, which may be dead.
const STICKINESS: Duration = Duration::from_secs(2);
/// How long a worker that has stopped its agents tries to say so.
const LAST_WORDS: Duration = Duration::from_secs(8);

/// What this worker's operator lets runs start.
#[derive(Debug)]
pub(crate) struct Permit {
    /// Commands as words, so that spacing and quoting do not matter.
    agents: Vec<Vec<String>>,
    auditors: Vec<Vec<String>>,
    allows_any_command: bool,
    directory: PathBuf,
}

impl Permit {
    fn new(arguments: &WorkerArguments) -> Result<Self, String> {
        let WorkerArguments { agent, auditor, any_command, directory, .. } = arguments;
        Ok(Self {
            agents: agent.iter().map(|command| words(command)).collect::<Result<_, _>>()?,
            auditors: agent
                .iter()
                .chain(auditor)
                .map(|command| words(command))
                .collect::<Result<_, _>>()?,
            allows_any_command: *any_command,
            directory: directory
                .canonicalize()
                .map_err(|error| format!("{}: {error}", directory.display()))?,
        })
    }

    /// Both commands are looked at before either runs, so that no work is done that could not be audited.
    pub(crate) fn check(&self, setup: &Setup) -> Result<(), String> {
        for (option, command, allowed) in
            [("--agent", &setup.agent, &self.agents), ("--auditor", &setup.auditor, &self.auditors)]
        {
            if !self.allows_any_command && !allowed.contains(&words(command)?) {
                return Err(format!("it was not started with {option} {command:?}"));
            }
        }
        setup.require_programs()?;
        if !setup
            .directory
            .canonicalize()
            .is_ok_and(|directory| directory.starts_with(&self.directory))
        {
            let (wanted, allowed) = (setup.directory.display(), self.directory.display());
            return Err(format!(
                "the run's directory {wanted} is outside its --directory {allowed}"
            ));
        }
        Ok(())
    }
}

pub(crate) async fn serve(server: &Server, arguments: WorkerArguments) -> Result<Exit, Failure> {
    let permit = Permit::new(&arguments).map_err(Failure::setup)?;
    let settings =
        settings_hidden_from_children(arguments.settings_on_stdin).map_err(Failure::setup)?;
    let runtime = runtime()?;
    let (client, out_of_grace) = (Client::open(server, &settings).await?, Cancellation::default());
    let slots = FixedSizeSlotSupplier::new;
    let tuner = TunerHolder::builder()
        .workflow_task_slot_supplier(slots(WORKFLOW_TASKS_AT_ONCE))
        .activity_task_slot_supplier(slots(arguments.jobs.into()))
        .local_activity_task_slot_supplier(slots(1))
        .nexus_task_slot_supplier(slots(1));
    let options = WorkerOptions::new(server.task_queue())
        .register_workflow::<RunWorkflow>()
        .map_err(Failure::setup)?
        .register_activities(Activities {
            client: client.clone(),
            permit,
            out_of_grace: out_of_grace.clone(),
        })
        .tuner(tuner.build())
        .max_cached_workflows(CACHED_WORKFLOWS)
        .sticky_queue_schedule_to_start_timeout(STICKINESS);
    let mut worker =
        Worker::new(&runtime, client.temporal.clone(), options.build()).map_err(Failure::setup)?;

    let (told_to_stop, stop_polling) = (interruption()?, worker.shutdown_handle());
    let shutdown = async {
        told_to_stop.cancelled().await;
        stop_polling();
        let told_again = interruption()?;
        print_aside(&format!(
            "Stopping. Agents have {} seconds to finish; Ctrl-C stops them now.",
            arguments.grace
        ));
        let _ = timeout(Duration::from_secs(arguments.grace.into()), told_again.cancelled()).await;
        out_of_grace.cancel();
        sleep(LAST_WORDS).await;
        Err(Failure::setup(
            "the agents are stopped, but the server may not have heard; it will pause their runs",
        ))
    };
    print_aside(&format!(
        "Working on the task queue `{}` at {}.",
        server.task_queue(),
        client.address
    ));
    tokio::select! {
        served = worker.run() => served.map(|()| Exit::Done).map_err(|error| Failure::setup(format!("{error:#}"))),
        gave_up = shutdown => gave_up,
    }
}

fn interruption() -> Result<Cancellation, Failure> {
    let cancellation = Cancellation::default();
    cancel_on_interrupt(cancellation.clone()).map(|()| cancellation).map_err(Failure::setup)
}

/// It logs the SDK's warnings, and tells the server nothing about this machine.
fn runtime() -> Result<Runtime, Failure> {
    let logger = Logger::Console { filter: "warn".to_owned(), format: None };
    telemetry_init_global(TelemetryOptions::builder().logging(logger).build())
        .map_err(Failure::setup)?;
    let options = RuntimeOptions::builder().heartbeat_interval(None).disable_environment_info(true);
    Runtime::from_current_tokio(options.build().map_err(Failure::setup)?).map_err(Failure::setup)
}
