//! Counting a run's work and time against its limits.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{Cancellation, Clock};

use crate::error::{ErrorKind, RunError};
use crate::limits::Limits;

pub(crate) struct Meter {
    steps: Cell<u64>,
    step_limit: u64,
    /// The machine looks up from its work when the steps reach this.
    next_pause: Cell<u64>,
    clock: Arc<dyn Clock>,
    started: Duration,
    run_time: Duration,
    cancellation: Cancellation,
}

impl Meter {
    pub(crate) fn new(limits: &Limits, clock: Arc<dyn Clock>, cancellation: Cancellation) -> Self {
        Self {
            steps: Cell::new(0),
            step_limit: limits.steps,
            next_pause: Cell::new(0),
            started: clock.elapsed(),
            clock,
            run_time: limits.run_time,
            cancellation,
        }
    }

    pub(crate) fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// Takes back the steps of a look-ahead, which are not the run's.
    pub(crate) fn rewind(&self, steps: u64) {
        self.steps.set(steps);
    }

    #[inline]
    pub(crate) fn step(&self, count: usize) -> Result<(), RunError> {
        let steps = self.steps.get().saturating_add(count as u64);
        self.steps.set(steps);
        if steps > self.step_limit {
            return Err(RunError::limit("evaluation step", self.step_limit));
        }
        Ok(())
    }

    /// Counts one instruction, and tells whether the machine must pause before it.
    #[inline]
    pub(crate) fn tick(&self) -> bool {
        let steps = self.steps.get().wrapping_add(1);
        self.steps.set(steps);
        steps >= self.next_pause.get()
    }

    /// Asks for a pause at this step, or else when the step limit is passed.
    pub(crate) fn pause_at(&self, steps: u64) {
        self.next_pause.set(steps.min(self.step_limit.saturating_add(1)));
    }

    /// A meter for another machine of the same run, with no steps taken.
    pub(crate) fn fork(&self) -> Self {
        Self {
            steps: Cell::new(0),
            next_pause: Cell::new(0),
            clock: self.clock.clone(),
            cancellation: self.cancellation.clone(),
            ..*self
        }
    }

    /// Gives back time that the run has waited for a person.
    pub(crate) fn excuse(&mut self, waited: Duration) {
        self.started = self.started.saturating_add(waited);
    }

    /// The time since the run started.
    pub(crate) fn elapsed(&self) -> Duration {
        self.clock.elapsed().saturating_sub(self.started)
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.run_time.saturating_sub(self.elapsed())
    }

    pub(crate) fn time_error(&self) -> RunError {
        RunError::limit("run time", format_args!("{:?}", self.run_time))
    }

    pub(crate) fn check_cancellation(&self) -> Result<(), RunError> {
        if self.cancellation.is_cancelled() {
            return Err(RunError::new(ErrorKind::Cancelled, "the run was cancelled"));
        }
        Ok(())
    }

    /// Fails if the run was cancelled or is out of time.
    pub(crate) fn checkpoint(&self) -> Result<(), RunError> {
        self.check_cancellation()?;
        if self.time_left().is_zero() {
            return Err(self.time_error());
        }
        Ok(())
    }
}
