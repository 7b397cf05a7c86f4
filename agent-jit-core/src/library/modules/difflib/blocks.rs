//! Finding the runs that two sequences share: the longest, and then those on each side of it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::value::{Fallible, Heap};

/// Equal items have the same token.
pub(super) type Token = u32;

/// `size` items are equal from position `a` of one sequence and position `b` of the other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Block {
    pub(super) a: usize,
    pub(super) b: usize,
    pub(super) size: usize,
}

pub(super) struct Sequences {
    pub(super) a: Vec<Token>,
    pub(super) b: Vec<Token>,
    pub(super) junk: HashSet<Token>,
}

pub(super) struct Finder<'s> {
    sequences: &'s Sequences,
    /// Where `b` has each token that a run may be built from.
    positions: HashMap<Token, Vec<usize>>,
    /// For each position of `b`, the latest run that ended there.
    runs: Vec<Run>,
    /// Counts the items of `a` that have been visited, so that `runs` never needs clearing.
    turn: usize,
}

#[derive(Clone, Copy, Default)]
struct Run {
    turn: usize,
    size: usize,
}

impl Sequences {
    /// How many items the two have in common, in any order.
    pub(super) fn count_shared(&self) -> usize {
        let mut unused = HashMap::<Token, usize>::default();
        for token in &self.b {
            *unused.entry(*token).or_default() += 1;
        }
        let mut shared = 0;
        for token in &self.a {
            if let Some(count @ 1..) = unused.get_mut(token) {
                *count -= 1;
                shared += 1;
            }
        }
        shared
    }

    /// Whether these two items are equal, and are junk or not as wanted.
    fn agree(&self, a: usize, b: usize, is_junk: bool) -> bool {
        let Some(token) = self.b.get(b) else { return false };
        self.a.get(a) == Some(token) && self.junk.contains(token) == is_junk
    }
}

impl<'s> Finder<'s> {
    /// With `skips_common`, no run is built from an item that makes up over 1% of a long `b`.
    pub(super) fn new(sequences: &'s Sequences, skips_common: bool) -> Self {
        const LONG: usize = 200;
        let length = sequences.b.len();
        let mut positions = HashMap::<Token, Vec<usize>>::default();
        for (position, token) in sequences.b.iter().enumerate() {
            if !sequences.junk.contains(token) {
                positions.entry(*token).or_default().push(position);
            }
        }
        if skips_common && length >= LONG {
            positions.retain(|_, places| places.len() <= length / 100 + 1);
        }
        Self { sequences, positions, runs: vec![Run::default(); length], turn: 0 }
    }

    /// Of the longest blocks, the one that starts first in `a`, and then first in `b`.
    pub(super) fn longest(
        &mut self,
        heap: &Heap,
        in_a: Range<usize>,
        in_b: Range<usize>,
    ) -> Fallible<Block> {
        let mut best = Block { a: in_a.start, b: in_b.start, size: 0 };
        self.turn += 1;
        heap.step(1 + in_a.len())?;
        let tokens = self.sequences.a.get(in_a.clone()).unwrap_or_default();
        for (a, token) in in_a.clone().zip(tokens) {
            self.turn += 1;
            let Some(places) = self.positions.get(token) else { continue };
            let first = places.partition_point(|b| *b < in_b.start);
            let end = places.partition_point(|b| *b < in_b.end);
            let places = places.get(first..end).unwrap_or_default();
            heap.step(places.len() / 2)?;
            // Going backwards, each run is read before this turn replaces it.
            for &b in places.iter().rev() {
                let size = match b.checked_sub(1).and_then(|before| self.runs.get(before)) {
                    Some(run) if run.turn + 1 == self.turn => run.size + 1,
                    _ => 1,
                };
                if let Some(run) = self.runs.get_mut(b) {
                    *run = Run { turn: self.turn, size };
                }
                let block = Block { a: a + 1 - size, b: b + 1 - size, size };
                if size > best.size || (size == best.size && block < best) {
                    best = block;
                }
            }
        }
        // It takes in the common items beside it, and then the junk.
        for is_junk in [false, true] {
            while best.a > in_a.start
                && best.b > in_b.start
                && self.sequences.agree(best.a - 1, best.b - 1, is_junk)
            {
                best = Block { a: best.a - 1, b: best.b - 1, size: best.size + 1 };
            }
            while best.a + best.size < in_a.end
                && best.b + best.size < in_b.end
                && self.sequences.agree(best.a + best.size, best.b + best.size, is_junk)
            {
                best.size += 1;
            }
        }
        Ok(best)
    }

    /// In order, with an empty one at the ends of the sequences.
    pub(super) fn all(&mut self, heap: &Heap) -> Fallible<Vec<Block>> {
        let end = Block { a: self.sequences.a.len(), b: self.sequences.b.len(), size: 0 };
        let mut found = Vec::new();
        let mut unsearched = vec![(0..end.a, 0..end.b)];
        while let Some((in_a, in_b)) = unsearched.pop() {
            if in_a.is_empty() || in_b.is_empty() {
                continue;
            }
            let block = self.longest(heap, in_a.clone(), in_b.clone())?;
            if block.size > 0 {
                found.push(block);
                unsearched.push((in_a.start..block.a, in_b.start..block.b));
                unsearched.push((block.a + block.size..in_a.end, block.b + block.size..in_b.end));
            }
        }
        found.sort_unstable();
        let mut blocks: Vec<Block> = Vec::new();
        for block in found {
            match blocks.last_mut() {
                Some(last) if last.a + last.size == block.a && last.b + last.size == block.b => {
                    last.size += block.size;
                }
                _ => blocks.push(block),
            }
        }
        blocks.push(end);
        Ok(blocks)
    }
}
