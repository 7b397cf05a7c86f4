//! Times Agent JIT and Jimu beside their peers. `benches/compare.sh` builds and runs it.

mod jimu;
mod latency;
mod memory;
mod peers;

use std::process::Command;

use agent_jit_adapter::canonical_json;
use agent_jit_benches::Workload;
use agent_jit_benches::timing::{Fallible, Row, Sampler, interleave, readable, seconds};
use peers::{ENGINES, prepare, program};
use serde_json::Value;

/// A sample is the mean of `batch` runs, so that it includes an engine's share of collecting garbage.
fn compare(workload: &Workload, rounds: usize, batch: u32) -> Fallible<Row> {
    let expected = canonical_json(&workload.run_natively());
    let sampler = |engine| -> Fallible<(_, Sampler<'_>)> {
        let (run, expected) = (prepare(engine, workload)?, expected.clone());
        let sample = move || {
            let mut last = Default::default();
            let time = seconds(|| (0..batch).try_for_each(|_| run().map(|value| last = value)))?;
            assert_eq!(canonical_json(&last), expected, "{engine} is wrong");
            Ok(time / f64::from(batch))
        };
        Ok((engine, Box::new(sample)))
    };
    interleave(rounds, ENGINES.into_iter().map(sampler).collect::<Fallible<_>>()?)
}

/// A kept virtual machine lets one run's globals reach the next, so a host may well make one for each.
fn small_on_new_machines() -> Fallible<Row> {
    let (workload, js, lua) = (Workload::small(), program("small.js")?, program("small.lua")?);
    let quickjs = || seconds(|| peers::quickjs::prepare(&workload, js.clone())?());
    let lua = || seconds(|| peers::lua::prepare(&workload, lua.clone())?());
    interleave(1001, vec![("rquickjs", Box::new(quickjs)), ("mlua", Box::new(lua))])
}

fn print_row(name: &str, row: &Row, show: impl Fn(f64) -> String) {
    let cells: Vec<_> =
        row.iter().map(|(engine, figure)| format!("{engine} {}", show(*figure))).collect();
    println!("{name:<12}{}", cells.join(", "));
}

fn compare_all(python: &str, directory: &str, is_json: bool) -> Fallible<()> {
    let table = [
        ("small", compare(&Workload::small(), 101, 100)?),
        ("fan_out", compare(&Workload::fan_out(), 31, 1)?),
        ("rows", compare(&Workload::rows(), 11, 1)?),
        ("jimu_step", jimu::step(python, directory)?),
    ];
    if is_json {
        println!(
            "{}",
            table.into_iter().map(|(name, row)| (name, Value::from_iter(row))).collect::<Value>()
        );
        return Ok(());
    }
    table.iter().for_each(|(name, row)| print_row(name, row, readable));
    print_row("small, new", &small_on_new_machines()?, readable);
    print_row("latency", &latency::two_stages()?, readable);
    let memory = |engine| -> Fallible<_> {
        let output = Command::new(std::env::current_exe()?)
            .args([python, directory, "--memory", engine])
            .output()?;
        Ok((engine, String::from_utf8(output.stdout)?.trim().parse()?))
    };
    if cfg!(target_os = "linux") {
        let row = ENGINES.into_iter().map(memory).collect::<Fallible<_>>()?;
        print_row("rows memory", &row, |bytes| format!("{:.1} MB", bytes / 1e6));
    }
    Ok(())
}

fn main() -> Fallible<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [python, directory] => compare_all(python, directory, false)?,
        [python, directory, "--json"] => compare_all(python, directory, true)?,
        [_, _, "--memory", engine] => println!("{}", memory::extra(engine)?),
        _ => return Err("usage: benches/compare.sh [--json]".into()),
    }
    Ok(())
}
