//! One durable state change, in Jimu and in LangGraph, both on SQLite with full sync.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command as Process, Stdio};
use std::sync::Arc;

use jimu_core::store::SqliteStore;
use jimu_core::{Command, Plan, Resume, Run, Runs};
use serde_json::{Value, json};

use crate::Fallible;
use crate::measure::{Row, interleave, seconds};

const STEPS: u32 = 200;

pub fn approved_run(runs: &Runs) -> Fallible<Run> {
    let domain = json!({"id": "work", "title": "Work", "scope": "Do it.", "acceptance": ["It is done."]});
    let (plan, mut run) = (Plan::from_json(json!({"goal": "Time", "domains": [domain]}))?, Run::new("timed"));
    let digest = plan.digest();
    runs.record(&mut run, "", Command::Propose(Arc::new(plan), Value::Null))?;
    runs.record(&mut run, "", Command::Approve(digest))?;
    Ok(run)
}

pub fn change_state(runs: &Runs, run: &mut Run, steps: u32) -> Fallible<()> {
    let commands = [Command::Resume(Resume::default()), Command::Pause].into_iter().cycle();
    commands.take(steps as usize).try_for_each(|command| Ok(runs.record(run, "", command)?))
}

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
    let (mut go, answers) = peer.stdin.take().zip(peer.stdout.take()).ok_or("no pipes to Python")?;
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
