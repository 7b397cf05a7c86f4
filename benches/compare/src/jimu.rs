//! One durable state change, in Jimu and in LangGraph, both on SQLite with full sync.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command as Process, Stdio};

use agent_jit_benches::jimu::{approved_run, change_state};
use agent_jit_benches::timing::{Fallible, Row, interleave, seconds};
use jimu_core::Runs;
use jimu_core::store::SqliteStore;

const STEPS: u32 = 200;

/// `python` must have LangGraph. The databases go in `directory`, which should be on a real disk.
pub fn step(python: &str, directory: &str) -> Fallible<Row> {
    let directory = tempfile::tempdir_in(directory)?;
    let runs = Runs::new(SqliteStore::open(directory.path())?);
    let mut run = approved_run(&runs)?;
    let mut peer = Process::new(python)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/langgraph_step.py"))
        .args([directory.path().join("langgraph.sqlite"), STEPS.to_string().into()])
        .env("LANGSMITH_TRACING", "false")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut go, answers) =
        peer.stdin.take().zip(peer.stdout.take()).ok_or("no pipes to Python")?;
    let mut answers = BufReader::new(answers).lines();
    let jimu = || Ok(seconds(|| change_state(&runs, &mut run, STEPS))? / f64::from(STEPS));
    let langgraph = move || {
        writeln!(go)?;
        Ok(answers.next().ok_or("Python ended early")??.parse()?)
    };
    let row = interleave(11, vec![("jimu", Box::new(jimu)), ("langgraph", Box::new(langgraph))])?;
    peer.wait()?;
    Ok(row)
}
