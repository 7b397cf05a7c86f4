//! The memory that a run holds outside its heap, and that all of an engine's runs hold together.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use serde_json::Value as Json;

use crate::error::RunError;

/// Smaller results are not followed. The limit on calls keeps their sum small.
const LEAST_FOLLOWED: usize = 512;

/// The bytes that an engine's runs hold together.
#[derive(Debug, Clone, Default)]
pub(crate) struct Pool(Arc<AtomicUsize>);

/// One heap's part of the [`Pool`].
#[derive(Debug)]
pub(super) struct Share {
    pool: Pool,
    limit: usize,
    bytes: usize,
}

impl Share {
    pub(super) fn new(pool: Pool, limit: usize) -> Self {
        Self { pool, limit, bytes: 0 }
    }

    /// Makes this share that large, unless the pool would go past its limit. A run that is alone is bound
    /// only by its own limits, so that raising one of those is enough.
    pub(super) fn resize(&mut self, bytes: usize) -> Result<(), RunError> {
        let resized = self.pool.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |total| {
            let others = total.saturating_sub(self.bytes);
            let total = others.saturating_add(bytes);
            (bytes <= self.bytes || others == 0 || total <= self.limit).then_some(total)
        });
        if resized.is_err() {
            let error = RunError::limit("total memory", format_args!("{} bytes", self.limit));
            let message =
                format!("{} by all the runs in progress; try again later", error.message());
            return Err(error.with_message(message));
        }
        self.bytes = bytes;
        Ok(())
    }

    /// How much it could grow.
    pub(super) fn room(&self) -> usize {
        match self.pool.0.load(Ordering::Relaxed) {
            total if total == self.bytes => usize::MAX,
            total => self.limit.saturating_sub(total),
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.pool.0.fetch_sub(self.bytes, Ordering::Relaxed);
        }
    }
}

/// The tool results that the program, the journal or a look-ahead holds, and the effects' arguments.
#[derive(Debug)]
pub(super) struct Kept {
    limit: usize,
    results: Vec<(Weak<Json>, usize)>,
    /// It includes results that were freed since the last sweep.
    pub(super) bytes: usize,
    /// When `bytes` passes this, it is time to find out what is still held.
    threshold: usize,
}

impl Kept {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, results: Vec::new(), bytes: 0, threshold: limit }
    }

    /// Follows a result until it is freed. One that the host also holds costs the run nothing.
    pub(super) fn add(&mut self, result: &Arc<Json>, bytes: usize) {
        if bytes < LEAST_FOLLOWED || Arc::strong_count(result) > 1 {
            return;
        }
        // Most results are used and freed before the next one comes.
        while let Some((_, freed)) = self.results.pop_if(|(last, _)| last.strong_count() == 0) {
            self.bytes -= freed;
        }
        self.results.push((Arc::downgrade(result), bytes));
        self.bytes = self.bytes.saturating_add(bytes);
    }

    pub(super) fn should_sweep(&self) -> bool {
        self.bytes > self.threshold
    }

    pub(super) fn sweep(&mut self) {
        self.results.retain(|(result, bytes)| {
            let is_held = result.strong_count() > 0;
            if !is_held {
                self.bytes -= bytes;
            }
            is_held
        });
        // Near the limit sweeps come closer together, but never so close as to be quadratic.
        self.threshold = self.limit.max(self.bytes.saturating_add(self.limit / 32));
    }

    pub(super) fn room(&self) -> usize {
        self.limit.saturating_sub(self.bytes)
    }

    pub(super) fn check(&self) -> Result<(), RunError> {
        if self.bytes <= self.limit {
            return Ok(());
        }
        let error = RunError::limit("kept results", format_args!("{} bytes", self.limit));
        let message = format!("{}; keep only the parts that are needed", error.message());
        Err(error.with_message(message))
    }
}
