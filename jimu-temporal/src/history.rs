//! Replaying a run's history, which is what a worker does with each run that it takes over.
//!
//! A saved history is Temporal's protobuf message. The SDK's JSON for it changes between releases.

use std::error::Error;
use std::path::Path;

use jimu_cli::{Exit, Failure, Printer};
use prost::Message;
use serde_json::json;
use temporalio_common::protos::temporal::api::history::v1::History;
use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

use crate::client::Client;
use crate::workflow::RunWorkflow;

/// Replays a saved history against this release's workflow. It needs no server, and starts no agent.
///
/// # Errors
/// It is no history, or this release would not do what the history records.
pub async fn replay(history: &[u8]) -> Result<(), Box<dyn Error>> {
    let options = WorkflowReplayerOptions::new().register_workflow::<RunWorkflow>()?.build();
    WorkflowReplayer::new(options)?.replay_workflow(History::decode(history)?.into()).await?;
    Ok(())
}

/// The `replay` verb.
pub(crate) async fn fetch_and_replay(
    client: &Client,
    run: &str,
    save_as: Option<&Path>,
    printer: &Printer,
) -> Result<Exit, Failure> {
    let events = client.history(run).await?;
    let (count, history) = (events.len(), History { events }.encode_to_vec());
    if let Some(file) = save_as {
        std::fs::write(file, &history)
            .map_err(|error| Failure::setup(format!("cannot write {}: {error}", file.display())))?;
    }
    let stranded = |error| {
        Failure::new(Exit::Unfinished, format!("this release cannot carry run `{run}` on: {error}"))
    };
    replay(&history).await.map_err(stranded)?;
    printer.either(
        || json!({"run": run, "history_events": count}),
        || format!("Run {run}: its history of {count} events replays."),
    )
}
