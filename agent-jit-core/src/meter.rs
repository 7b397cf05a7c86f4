//! Counting a run's work and memory against its limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use agent_jit_adapter::{Cancellation, Clock};

use crate::Limits;
use crate::caches::Caches;
use crate::error::{ErrorKind, Fallible, RunError};
use crate::value::Value;

/// Scanning or copying this many bytes of text counts as one step.
const BYTES_PER_STEP: usize = 16;

/// What every operation is given: the run's remaining allowances, and its caches.
pub(crate) struct Meter {
    steps: u64,
    step_limit: u64,
    memory: Arc<Memory>,
    /// The footprint of all tool results so far. Copying that much back out is not the program's doing.
    pub(crate) received_bytes: usize,
    clock: Arc<dyn Clock>,
    started: Duration,
    run_time: Duration,
    cancellation: Cancellation,
    pub(crate) caches: Caches,
}

#[derive(Debug)]
struct Memory {
    used: AtomicUsize,
    limit: usize,
}

/// Memory that counts against the limit until this is dropped. Each built value owns one.
#[derive(Debug)]
pub(crate) struct Charge {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Meter {
    pub(crate) fn new(limits: &Limits, clock: Arc<dyn Clock>, cancellation: Cancellation) -> Self {
        Self {
            steps: 0,
            step_limit: limits.steps,
            memory: Arc::new(Memory { used: AtomicUsize::new(0), limit: limits.memory_bytes }),
            received_bytes: 0,
            started: clock.elapsed(),
            clock,
            run_time: limits.run_time,
            cancellation,
            caches: Caches::default(),
        }
    }

    pub(crate) fn steps(&self) -> u64 {
        self.steps
    }

    #[inline]
    pub(crate) fn step(&mut self, count: usize) -> Fallible<()> {
        self.steps = self.steps.saturating_add(count as u64);
        if self.steps > self.step_limit {
            Err(RunError::limit("evaluation step", self.step_limit))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(crate) fn scan(&mut self, bytes: usize) -> Fallible<()> {
        self.step(bytes / BYTES_PER_STEP)
    }

    /// Pays for visiting all of `value`. Comes before hashing or comparing it, because sharing lets a
    /// small value stand for an enormous one.
    #[inline]
    pub(crate) fn walk(&mut self, value: &Value) -> Fallible<()> {
        match value {
            Value::Text(text) => self.scan(text.len()),
            Value::List(_) | Value::Object(_) => self.walk_container(value),
            _ => Ok(()),
        }
    }

    fn walk_container(&mut self, value: &Value) -> Fallible<()> {
        value.try_for_each_child(|key, child| {
            self.step(2 + key.len() / BYTES_PER_STEP)?;
            self.walk(child)
        })
    }

    pub(crate) fn charge(&self, bytes: usize) -> Fallible<Charge> {
        let mut charge = Charge { memory: self.memory.clone(), bytes: 0 };
        charge.grow(bytes)?;
        Ok(charge)
    }

    /// The most that a copy of a value may take on its way to a tool or to the caller.
    pub(crate) fn copy_allowance(&self) -> usize {
        self.memory.limit.saturating_add(self.received_bytes)
    }

    pub(crate) fn memory_error(&self) -> RunError {
        self.memory.error()
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.run_time.saturating_sub(self.clock.elapsed().saturating_sub(self.started))
    }

    pub(crate) fn time_error(&self) -> RunError {
        RunError::limit("run time", format_args!("{:?}", self.run_time))
    }

    pub(crate) fn check_cancellation(&self) -> Fallible<()> {
        if self.cancellation.is_cancelled() {
            return Err(RunError::new(ErrorKind::Cancelled, "the run was cancelled"));
        }
        Ok(())
    }

    /// Fails if the run was cancelled or is out of time.
    pub(crate) fn checkpoint(&self) -> Fallible<()> {
        self.check_cancellation()?;
        if self.time_left().is_zero() { Err(self.time_error()) } else { Ok(()) }
    }
}

impl Memory {
    fn error(&self) -> RunError {
        RunError::limit("memory", format_args!("{} bytes", self.limit))
    }
}

impl Charge {
    pub(crate) fn grow(&mut self, bytes: usize) -> Fallible<()> {
        if bytes > self.memory.limit.saturating_sub(self.memory.used.load(Ordering::Relaxed)) {
            return Err(self.memory.error());
        }
        self.memory.used.fetch_add(bytes, Ordering::Relaxed);
        self.bytes += bytes;
        Ok(())
    }

    /// Pays for growing a buffer from `capacity` to at least `needed` units, and gives the new capacity.
    /// It doubles while that fits, so that the last of the limit can still be used.
    pub(crate) fn grow_buffer(
        &mut self,
        capacity: usize,
        needed: usize,
        unit: usize,
    ) -> Fallible<usize> {
        let free =
            self.memory.limit.saturating_sub(self.memory.used.load(Ordering::Relaxed)) / unit;
        let target = needed.max(capacity + capacity.max(4).min(free / 2));
        self.grow((target - capacity).saturating_mul(unit))?;
        Ok(target)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.memory.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
