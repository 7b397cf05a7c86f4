//! Between a run and its stored events.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use super::{Command, Run};
use crate::plan::is_plain_id;
use crate::store::StoreError;
use crate::{EVENT_VERSION, Recorded, Refusal};

impl Run {
    /// A run with no events, under an id that is unlikely to be taken.
    pub fn unnamed(unix_time: Duration) -> Self {
        Self::new(&format!("run-{:08x}", RandomState::new().hash_one(unix_time) >> 32))
    }

    /// A run with no events, under an id that someone chose.
    ///
    /// # Errors
    /// The id cannot name a run.
    pub fn named(id: &str) -> Result<Self, StoreError> {
        is_plain_id(id)
            .then(|| Self::new(id))
            .ok_or_else(|| StoreError::BadId(crate::text::excerpt(id, 80)))
    }

    /// What [`decide`](Self::decide) gives, numbered and dated for storing.
    ///
    /// # Errors
    /// The state does not allow it.
    pub fn decide_at(
        &self,
        command: Command,
        unix_time: Duration,
    ) -> Result<Vec<Recorded>, Refusal> {
        let time_ms = u64::try_from(unix_time.as_millis()).unwrap_or(u64::MAX);
        let numbered = self.decide(command)?.into_iter().zip(self.length()..);
        Ok(numbered
            .map(|(event, sequence)| Recorded { event, version: EVENT_VERSION, sequence, time_ms })
            .collect())
    }

    /// Takes in the next stored event.
    ///
    /// # Errors
    /// It is from a later release, or cannot follow the events before.
    pub fn fold(&mut self, recorded: &Recorded) -> Result<(), StoreError> {
        // Not every store looks inside the events that it keeps.
        if recorded.version > EVENT_VERSION {
            return Err(StoreError::NewerFormat(recorded.version.into()));
        }
        self.apply(&recorded.event)
    }
}
