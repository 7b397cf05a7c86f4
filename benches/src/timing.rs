//! Taking medians.

use std::time::{Duration, Instant};

/// A benchmark stops at any error.
pub type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Each engine's figure.
pub type Row = Vec<(&'static str, f64)>;

/// Does the job once, and gives its seconds.
pub type Sampler<'s> = Box<dyn FnMut() -> Fallible<f64> + 's>;

/// How long `job` takes, leaving out dropping what it gives.
pub fn seconds<T>(job: impl FnOnce() -> Fallible<T>) -> Fallible<f64> {
    let started = Instant::now();
    let _result = std::hint::black_box(job()?);
    Ok(started.elapsed().as_secs_f64())
}

/// Medians over `rounds` in which the engines take turns, so that a busy spell hits them all. One more round warms up.
pub fn interleave(rounds: usize, mut engines: Vec<(&'static str, Sampler<'_>)>) -> Fallible<Row> {
    let mut samples = vec![Vec::new(); engines.len()];
    for _ in 0..=rounds {
        for ((_, sample), taken) in engines.iter_mut().zip(&mut samples) {
            taken.push(sample()?);
        }
    }
    let median = |mut taken: Vec<f64>| {
        *taken.split_off(1).select_nth_unstable_by(rounds / 2, f64::total_cmp).1
    };
    Ok(engines.into_iter().map(|(name, _)| name).zip(samples.into_iter().map(median)).collect())
}

/// With its unit.
pub fn readable(seconds: f64) -> String {
    format!("{:.1?}", Duration::from_secs_f64(seconds))
}
