//! Jimu's runs as Temporal workflows, and the `jimu-temporal` command.
//!
//! A workflow holds a [`jimu_core::Run`], which makes every decision. Commands reach it as updates, its
//! jobs are activities that are never retried, and its status and events are queries.
//!
//! Before deploying a change, replay your own runs' histories against it:
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! // From `jimu-temporal replay RUN --save FILE`.
//! let history = std::fs::read("tests/histories/v1.binpb")?;
//! jimu_temporal::replay(&history).await?;
//! # Ok(()) }
//! ```

mod activities;
mod arguments;
mod backend;
mod client;
mod connection;
mod history;
mod journal;
mod lease;
mod messages;
mod worker;
mod workflow;

use std::process::ExitCode;

use clap::Parser;
pub use history::replay;
use jimu_cli::Printer;

use crate::arguments::{Arguments, Verb};
use crate::backend::OnTemporal;

/// The `jimu-temporal` command.
pub fn main() -> ExitCode {
    let Arguments { verb, server, following, json } = Arguments::parse();
    let printer = Printer::new(json, "jimu-temporal", &server.given_options());
    let open = async || OnTemporal::open(&server, following).await;
    // With threads, a long replay does not hold up a worker's heartbeats.
    jimu_cli::finish(tokio::runtime::Builder::new_multi_thread(), &printer, async {
        match verb {
            Verb::Shared(verb) => jimu_cli::perform(verb, open, &printer).await,
            Verb::Wait(named) => open().await?.wait(&named.run, &printer).await,
            Verb::Replay { run, save } => {
                history::fetch_and_replay(&open().await?.client, &run, save.as_deref(), &printer)
                    .await
            }
            Verb::Worker(options) => worker::serve(&server, options).await,
        }
    })
}
