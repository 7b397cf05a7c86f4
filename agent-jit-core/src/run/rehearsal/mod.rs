//! Running the rest of a program with real reads and no effects, to learn the effects that it will make.
//!
//! A rehearsal goes in passes. Each takes the reads that it has no answer to as unknown. Those that turn
//! out to matter are then made together, and the next pass gets further.

mod pass;

use foldhash::HashMap;
use indexmap::IndexSet;
use pass::{Pass, Reads};

use super::Run;
use super::calls::Prepared;
use super::predictions::Predictions;
use crate::approval::PlannedEffect;
use crate::compile::Unit;
use crate::digest::Digest;
use crate::error::RunError;
use crate::machine::Machine;
use crate::source::Span;

/// Each pass makes at most twice as many reads as the one before, so few are wasted past a stage's end.
const READS_IN_FIRST_PASS: usize = 16;
/// Then the reads seem to depend on each other, and one last pass waits for each.
const MAX_PASSES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Finding as many effects as it can, also behind code that may make others.
    Check,
    /// Finding every effect up to the end of the stage. It takes the volatile reads that this needs.
    Preview,
}

/// What a rehearsal has found.
#[derive(Default)]
pub(super) struct Forecast<'p> {
    /// The effects that the run's past does not answer.
    pub(super) effects: Vec<Foreseen>,
    /// There are no others.
    pub(super) is_complete: bool,
    /// The error that it ended with.
    pub(super) failure: Option<String>,
    /// The indexes of the history's effects that it came to, in that order.
    pub(super) matched: IndexSet<usize>,
    /// The same for its unknown effects that are idempotent, which are among `effects` instead.
    pub(super) retried: Vec<usize>,
    /// It went on from a read that it made ahead of the effects before it.
    pub(super) has_predicted: bool,
    /// The history's reads that it came to.
    pub(super) old_reads: Vec<Prepared<'p>>,
    /// The first call whose old answer would follow a new effect in an earlier statement.
    pub(super) outdated: Option<Prepared<'p>>,
    /// How often it came to each call. A shadow counts from the start of the program.
    pub(super) calls: HashMap<Digest, usize>,
    /// The new readings of the clock that its effects may rest on.
    pub(super) times: Vec<std::time::Duration>,
}

pub(super) struct Foreseen {
    pub(super) effect: PlannedEffect,
    /// For an effect with links, it has the digests of the effects that they lead to.
    pub(super) digest: Digest,
    pub(super) span: Span,
    pub(super) is_idempotent: bool,
}

impl Forecast<'_> {
    pub(super) fn into_effects(self) -> Vec<PlannedEffect> {
        self.effects.into_iter().map(|foreseen| foreseen.effect).collect()
    }

    /// Its effects that `other` does not have, each counted as often as it occurs.
    pub(super) fn effects_not_in(&self, other: &Forecast<'_>) -> Vec<&Foreseen> {
        let mut counts = HashMap::<&str, usize>::default();
        for foreseen in &other.effects {
            *counts.entry(&foreseen.digest).or_default() += 1;
        }
        let mut missing = Vec::new();
        for foreseen in &self.effects {
            match counts.get_mut(&*foreseen.digest) {
                Some(count) if *count > 0 => *count -= 1,
                _ => missing.push(foreseen),
            }
        }
        missing
    }
}

/// How far a machine has got in the run's past.
#[derive(Default, Clone)]
struct Cursor {
    /// The machine began at the start of the program, and not where the run is.
    is_from_start: bool,
    /// It takes what changed reads give now.
    is_on_new_data: bool,
    /// How often it has come to each call.
    calls: HashMap<Digest, usize>,
    clock_readings: usize,
}

/// A second machine, which follows the run from the start of a program without making any effect.
pub(super) struct Shadow<'p> {
    machine: Machine<'p>,
    cursor: Cursor,
    has_ended: bool,
}

impl<'p> Run<'p> {
    /// Rehearses from the effect or the sleep that the machine is waiting at.
    pub(super) async fn rehearse(
        &mut self,
        purpose: Purpose,
        predictions: &mut Predictions,
    ) -> Result<Forecast<'p>, RunError> {
        let cursor = Cursor { clock_readings: self.past.clock_readings(), ..Cursor::default() };
        self.rehearse_from(&cursor, purpose, predictions).await
    }

    async fn rehearse_from(
        &mut self,
        cursor: &Cursor,
        purpose: Purpose,
        predictions: &mut Predictions,
    ) -> Result<Forecast<'p>, RunError> {
        let time = self.machine.heap.time;
        let mut number = 0;
        loop {
            let reads = match number {
                ..MAX_PASSES => Reads::Gathered(READS_IN_FIRST_PASS << number),
                _ => Reads::Awaited,
            };
            number += 1;
            let mut pass = Pass::new(cursor.clone(), purpose, reads, self.new_effects.clone());
            self.machine.begin_rehearsal();
            if purpose == Purpose::Check {
                self.machine.skip_hidden_effects();
            }
            let ended = self.run_pass(&mut pass, predictions).await;
            let findings = self.machine.findings();
            self.machine.end_look();
            self.machine.set_time(time);
            ended?;
            match pass.finish(findings) {
                (forecast, needed) if needed.is_empty() => return Ok(forecast),
                (_, needed) => self.predict(needed, predictions).await?,
            }
        }
    }

    /// A shadow of this program. One of the run's own program is there to try it on the new data.
    pub(super) fn shadow(&self, unit: &'p Unit) -> Shadow<'p> {
        let meter = self.machine.heap.meter.fork();
        let is_on_new_data = std::ptr::eq(unit, self.setting.unit);
        Shadow {
            machine: Machine::new(unit, self.setting.limits, meter, self.setting.pool),
            cursor: Cursor { is_from_start: true, is_on_new_data, ..Cursor::default() },
            has_ended: false,
        }
    }

    /// Brings a shadow up to its first effect that has not been made, and rehearses from there.
    pub(super) async fn rehearse_shadow(
        &mut self,
        shadow: &mut Shadow<'p>,
        predictions: &mut Predictions,
    ) -> Result<Forecast<'p>, RunError> {
        std::mem::swap(&mut self.machine, &mut shadow.machine);
        let forecast = self.catch_up_and_rehearse(shadow, predictions).await;
        std::mem::swap(&mut self.machine, &mut shadow.machine);
        forecast
    }

    async fn catch_up_and_rehearse(
        &mut self,
        shadow: &mut Shadow<'p>,
        predictions: &mut Predictions,
    ) -> Result<Forecast<'p>, RunError> {
        if !shadow.has_ended {
            let cursor = std::mem::take(&mut shadow.cursor);
            let mut pass = Pass::new(cursor, Purpose::Check, Reads::CatchingUp, Default::default());
            self.run_pass(&mut pass, predictions).await?;
            shadow.has_ended = pass.has_ended;
            shadow.cursor = pass.cursor;
        }
        if shadow.has_ended {
            return Ok(Forecast::default());
        }
        self.rehearse_from(&shadow.cursor, Purpose::Check, predictions).await
    }
}
