//! A Jimu run to time.

use std::sync::Arc;

use jimu_core::{Command, Plan, Resume, Run, Runs};
use serde_json::{Value, json};

use crate::timing::Fallible;

/// Stores a run of one domain, approved.
pub fn approved_run(runs: &Runs) -> Fallible<Run> {
    let domain =
        json!({"id": "work", "title": "Work", "scope": "Do it.", "acceptance": ["It is done."]});
    let (plan, mut run) =
        (Plan::from_json(json!({"goal": "Time", "domains": [domain]}))?, Run::new("timed"));
    let digest = plan.digest();
    runs.record(&mut run, "", Command::Propose(Arc::new(plan), Value::Null))?;
    runs.record(&mut run, "", Command::Approve(digest))?;
    Ok(run)
}

/// Resumes and pauses it in turn. Each step is one durable write.
pub fn change_state(runs: &Runs, run: &mut Run, steps: u32) -> Fallible<()> {
    let commands = [Command::Resume(Resume::default()), Command::Pause].into_iter().cycle();
    commands.take(steps as usize).try_for_each(|command| Ok(runs.record(run, "", command)?))
}
