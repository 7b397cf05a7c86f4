//! Timing and memory.

use std::time::Instant;

use crate::Fallible;

/// Each engine's figure.
pub type Row = Vec<(&'static str, f64)>;

/// Does the job once, and gives its seconds.
pub type Sampler<'s> = Box<dyn FnMut() -> Fallible<f64> + 's>;

pub fn seconds<T>(job: impl FnOnce() -> Fallible<T>) -> Fallible<f64> {
    let started = Instant::now();
    let result = std::hint::black_box(job()?);
    let elapsed = started.elapsed();
    drop(result);
    Ok(elapsed.as_secs_f64())
}

/// Medians over `rounds` in which the engines take turns, so that a busy spell hits them all. One more round warms up.
pub fn interleave(rounds: usize, mut engines: Vec<(&'static str, Sampler<'_>)>) -> Fallible<Row> {
    let mut samples = vec![Vec::new(); engines.len()];
    for _ in 0..=rounds {
        for ((_, sample), taken) in engines.iter_mut().zip(&mut samples) {
            taken.push(sample()?);
        }
    }
    let median = |mut taken: Vec<f64>| *taken[1..].select_nth_unstable_by(rounds / 2, f64::total_cmp).1;
    Ok(engines.into_iter().map(|(name, _)| name).zip(samples.into_iter().map(median)).collect())
}

/// The most memory that this process has held, in bytes. Linux only.
pub fn peak_memory() -> Fallible<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}

pub fn readable(seconds: f64) -> String {
    format!("{:.1?}", std::time::Duration::from_secs_f64(seconds))
}
