//! Times jobs at one, ten and a hundred times their usual size, through each interface. `benches/wide.sh` runs it.
#![expect(clippy::indexing_slicing, reason = "indexing JSON gives null, and never panics")]

mod interfaces;
mod jobs;

use std::path::Path;
use std::process::Command;

use agent_jit_benches::jimu::{approved_run, change_state};
use agent_jit_benches::timing::Fallible;
use interfaces::{Saved, library, median, output};
use jimu_core::Runs;
use jimu_core::store::SqliteStore;
use jobs::{Job, KINDS};

/// Seconds through the library, the command line, MCP and DSH, where each applies.
type Times = [Option<f64>; 4];

struct Bench<'p> {
    /// Where the release binaries are. Scratch files go there too, so that they are on a real disk.
    binaries: &'p Path,
    dsh_script: Option<&'p Path>,
}

impl Bench<'_> {
    fn program(&self, job: &Job) -> Fallible<Times> {
        let (directory, binary) =
            (tempfile::tempdir_in(self.binaries)?, self.binaries.join("agent-jit"));
        let (in_library, value) = library(job)?;
        let (saved, is_single) = (Saved::new(job, value, directory.path())?, job.runs_at_once == 1);
        Ok([
            Some(in_library),
            is_single.then(|| saved.command(&binary)).transpose()?,
            Some(saved.mcp(&binary)?),
            self.dsh_script.filter(|_| is_single).map(|script| saved.dsh(script)).transpose()?,
        ])
    }

    fn open_run(&self, events: u64) -> Fallible<Times> {
        let directory = tempfile::tempdir_in(self.binaries)?;
        let open = || SqliteStore::open(directory.path()).map(Runs::new);
        let runs = open()?;
        let mut run = approved_run(&runs)?;
        change_state(&runs, &mut run, events.try_into()?)?;
        let mut status = Command::new(self.binaries.join("jimu"));
        status.args(["status", run.id(), "--state"]).arg(directory.path());
        Ok([
            Some(median(|| Ok(open()?.load(run.id())?))?),
            Some(median(|| output(&mut status))?),
            None,
            None,
        ])
    }
}

fn report(name: &str, usual_size: u64, time: impl Fn(u64) -> Fallible<Times>) -> Fallible<()> {
    let sizes = [1, 10, 100]
        .into_iter()
        .map(|scale| time(usual_size * scale))
        .collect::<Fallible<Vec<_>>>()?;
    let milliseconds = |seconds: f64| {
        let decimals = [1e-4, 1e-3, 1e-2].into_iter().filter(|bound| seconds < *bound).count();
        format!("{:.decimals$}", seconds * 1e3)
    };
    let cells = [0, 1, 2, 3].map(|interface| {
        sizes
            .iter()
            .filter_map(|times| times[interface].map(milliseconds))
            .collect::<Vec<_>>()
            .join(" / ")
    });
    println!("| {name} | {usual_size} | {} |", cells.join(" | "));
    Ok(())
}

fn main() -> Fallible<()> {
    let (program, script) = (std::env::current_exe()?, std::env::args_os().nth(1));
    let bench = Bench {
        binaries: program.parent().ok_or("no directory")?,
        dsh_script: script.as_ref().map(Path::new),
    };
    println!("| Job | Usual size | Library | Command | MCP | DSH |\n|---|---|---|---|---|---|");
    for kind in KINDS {
        report(kind.name, kind.usual_size, |size| bench.program(&(kind.make)(size)))?;
    }
    report("Opening a Jimu run, by events", 100, |events| bench.open_run(events))
}
