//! Where values come from, and how variables carry that.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use crate::ir::{FunctionId, VariableId};

/// A value shows no more origins than this, which keeps the walk linear.
const MOST_SHOWN: usize = 32;
/// A change is followed through this many aliases.
const MAX_ALIASES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The result of the call with this index.
    Call(usize),
    /// The value is this function, or holds it.
    Function(FunctionId),
}

/// What a value comes from most directly.
#[derive(Clone, Default)]
pub(super) struct Origins(Rc<BTreeSet<Origin>>);

impl FromIterator<Origin> for Origins {
    fn from_iter<I: IntoIterator<Item = Origin>>(origins: I) -> Self {
        Self(Rc::new(origins.into_iter().take(MOST_SHOWN).collect()))
    }
}

impl Origins {
    pub(super) fn with(self, other: &Self) -> Self {
        if self.0.is_empty() {
            return other.clone();
        }
        if other.0.is_subset(&self.0) { self } else { self.0.union(&other.0).copied().collect() }
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = usize> + '_ {
        self.0.iter().filter_map(|origin| match origin {
            Origin::Call(index) => Some(*index),
            Origin::Function(_) => None,
        })
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = FunctionId> + '_ {
        self.0.iter().filter_map(|origin| match origin {
            Origin::Call(_) => None,
            Origin::Function(id) => Some(*id),
        })
    }

    pub(super) fn only_calls(&self) -> Self {
        self.calls().map(Origin::Call).collect()
    }
}

#[derive(Default)]
pub(super) struct Variables {
    origins: HashMap<VariableId, Origins>,
    /// The variable whose value, or a part of it, each one was last given.
    aliases: HashMap<VariableId, VariableId>,
    /// What assignments have replaced, to be put back after code that may not have run.
    replaced: Vec<(VariableId, Origins)>,
}

impl Variables {
    pub(super) fn get(&self, variable: VariableId) -> Origins {
        self.origins.get(&variable).cloned().unwrap_or_default()
    }

    pub(super) fn assign(
        &mut self,
        variable: VariableId,
        origins: Origins,
        of: Option<VariableId>,
    ) {
        self.replaced.extend(self.origins.insert(variable, origins).map(|old| (variable, old)));
        match of {
            Some(original) => self.aliases.insert(variable, original),
            None => self.aliases.remove(&variable),
        };
    }

    /// Notes that the variable's value is changed in place.
    pub(super) fn change(&mut self, variable: VariableId, origins: &Origins) {
        let chain = std::iter::successors(Some(variable), |alias| self.aliases.get(alias).copied());
        for alias in chain.take(MAX_ALIASES) {
            let known = self.origins.entry(alias).or_default();
            *known = known.clone().with(origins);
        }
    }

    pub(super) fn mark(&self) -> usize {
        self.replaced.len()
    }

    /// Ends code that may not have run, so that each variable may still have its earlier value.
    pub(super) fn merge_since(&mut self, mark: usize) {
        for (variable, earlier) in self.replaced.drain(mark.min(self.replaced.len())..) {
            let known = self.origins.entry(variable).or_default();
            *known = earlier.with(known);
        }
    }
}
