//! SplitMix64, so that a seed names the same program whatever the versions of other crates.

pub(super) struct Random(pub(super) u64);

impl Random {
    /// A generator that depends on all of `parts`.
    pub(super) fn of(parts: &[u64]) -> Self {
        Self(parts.iter().fold(0, |mixed, part| Self(mixed ^ part).below(u64::MAX)))
    }

    pub(super) fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) % bound
    }

    pub(super) fn chance(&mut self, percent: u64) -> bool {
        self.below(100) < percent
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }
}
