//! Matching the effects that a run comes to against those that were foreseen.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value as Json;

use super::PlannedEffect;

/// Each effect can be made once, and none after one that follows it in the list.
#[derive(Default)]
pub(crate) struct Expected {
    effects: Vec<PlannedEffect>,
    next: usize,
    results: HashMap<usize, Arc<Json>>,
}

impl Expected {
    pub(crate) fn new(effects: Vec<PlannedEffect>) -> Self {
        Self { effects, ..Self::default() }
    }

    /// The index of the first effect that is left and is this call.
    pub(crate) fn find(&self, tool: &str, arguments: &Json) -> Option<usize> {
        let mut left = self.effects.iter().enumerate().skip(self.next);
        let found = left.find(|(_, effect)| effect.tool == tool && self.is_for(effect, arguments));
        found.map(|(index, _)| index)
    }

    /// The same, and uses it up.
    pub(crate) fn take(&mut self, tool: &str, arguments: &Json) -> Option<usize> {
        let index = self.find(tool, arguments)?;
        self.next = index + 1;
        Some(index)
    }

    pub(crate) fn is_used_up(&self) -> bool {
        self.next >= self.effects.len()
    }

    /// Later effects may link to it.
    pub(crate) fn note_result(&mut self, index: usize, result: Arc<Json>) {
        self.results.insert(index, result);
    }

    fn is_for(&self, effect: &PlannedEffect, arguments: &Json) -> bool {
        if effect.links.is_empty() {
            return effect.arguments == *arguments;
        }
        let mut filled = effect.arguments.clone();
        for link in &effect.links {
            let result = link.write.checked_sub(1).and_then(|index| self.results.get(&index));
            let value = result.and_then(|result| link.follow(result));
            let (Some(value), Some(place)) = (value, filled.pointer_mut(&link.argument)) else {
                return false;
            };
            *place = value.clone();
        }
        filled == *arguments
    }
}
