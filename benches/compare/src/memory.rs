//! The extra peak memory of the `rows` workload. Linux only.

use agent_jit_benches::Workload;
use agent_jit_benches::timing::Fallible;

use crate::peers::prepare;

/// In bytes. It needs a process of its own, because a peak never comes down.
pub fn extra(engine: &str) -> Fallible<f64> {
    let workload = Workload::rows();
    let (run, before) = (prepare(engine, &workload)?, peak()?);
    run()?;
    Ok(peak()? - before)
}

fn peak() -> Fallible<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}
