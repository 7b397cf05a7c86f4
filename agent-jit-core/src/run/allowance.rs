//! Keeping the work of looking ahead in proportion to the run's own.
//!
//! A new look-ahead starts from where the run is waiting, so it goes again through all the calls
//! that are started but not yet used. Were that done after every answer, a slow first item would
//! make the cost quadratic. So each look-ahead is paid for with steps that the run has earned.

/// Enough for a small program to look again after every answer.
const TO_BEGIN_WITH: u64 = 2_000_000;
const PER_CALL: u64 = 500;
/// For each step that it took to find a call for the first time.
const PER_NEW_STEP: u64 = 8;

#[derive(Default)]
pub(super) struct Allowance {
    earned: u64,
    spent: u64,
}

impl Allowance {
    pub(super) fn earn_from_run(&mut self, steps: u64) {
        self.earned += steps;
    }

    /// A call that a look-ahead found in this many steps has started.
    pub(super) fn earn_from_call(&mut self, steps: u64) {
        self.earned += PER_CALL + PER_NEW_STEP * steps;
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    pub(super) fn spend(&mut self, steps: u64) {
        self.spent += steps;
    }

    /// Half is kept for when there is no other way to fill a free place.
    pub(super) fn allows_new_look(&self, is_only_way: bool) -> bool {
        let total = TO_BEGIN_WITH + self.earned;
        self.spent < if is_only_way { total } else { total / 2 }
    }
}
