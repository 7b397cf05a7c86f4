//! The entry point: settings and caches, and the two steps of compiling and running.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use agent_jit_adapter::{CallContext, Catalog, Clock, Executor};
use tracing::Instrument;

use crate::diagnostic::Rejection;
use crate::error::{ErrorKind, RunError};
use crate::journal::{JournalStore, Ledger, MemoryStore};
use crate::json::measure;
use crate::limits::Limits;
use crate::lower::Environment;
use crate::observer::Observer;
use crate::outcome::{Counts, Outcome, Printed};
use crate::program::Program;
use crate::run::{Setting, Trace};
use crate::schemas::SchemaCache;

/// Compiles and runs programs. Keep one for the life of the host: it holds the compiled schemas and,
/// by default, the journals. Clones share both.
#[derive(Clone)]
pub struct Engine {
    limits: Arc<Limits>,
    clock: Arc<dyn Clock>,
    store: Arc<dyn JournalStore>,
    run_ids: Arc<dyn Fn() -> String + Send + Sync>,
    schemas: Arc<SchemaCache>,
}

/// How a run stands to the caller's earlier ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Start<'a> {
    /// A new run. It stops before repeating an effect of a run that did not finish.
    #[default]
    New,
    /// A new run that may repeat such effects.
    Fresh,
    /// Another attempt at the run with this id, reusing its finished effects.
    Resume(&'a str),
}

/// The choices for one run.
#[derive(Clone, Copy, Default)]
pub struct RunOptions<'a> {
    /// Whether it is new or resumed.
    pub start: Start<'a>,
    /// Is told of each call.
    pub observer: Option<&'a dyn Observer>,
}

#[cfg(not(target_family = "wasm"))]
impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine {
    /// An engine with the default limits, the system's clock and journals in memory.
    #[cfg(not(target_family = "wasm"))]
    pub fn new() -> Self {
        Self::on_clock(Arc::new(agent_jit_adapter::SystemClock::default()))
    }

    /// The same on another clock.
    pub fn on_clock(clock: Arc<dyn Clock>) -> Self {
        let (hasher, created, count) = (RandomState::new(), clock.unix_time(), AtomicU64::new(0));
        // 48 bits are few tokens for the model, and ample among the runs that one caller's store keeps.
        let run_ids = move || {
            format!(
                "r{:012x}",
                hasher.hash_one((created, count.fetch_add(1, Ordering::Relaxed))) >> 16
            )
        };
        Self {
            limits: Arc::default(),
            clock,
            store: Arc::new(MemoryStore::default()),
            run_ids: Arc::new(run_ids),
            schemas: Arc::default(),
        }
    }

    /// Replaces the limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits: Arc::new(limits), ..self }
    }

    /// Replaces where journals and final values are kept.
    #[must_use]
    pub fn with_store(self, store: impl JournalStore + 'static) -> Self {
        Self { store: Arc::new(store), ..self }
    }

    /// Replaces the source of run ids. Each must be new, and made of letters, digits, `-` and `_`.
    #[must_use]
    pub fn with_run_ids(self, next_id: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Self { run_ids: Arc::new(next_id), ..self }
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub(crate) fn environment<'c>(
        &'c self,
        catalog: &'c dyn Catalog,
        context: &'c CallContext,
    ) -> Environment<'c> {
        Environment { catalog, context, schemas: &self.schemas }
    }

    /// Checks a program against the tools that `catalog` shows this caller now. It calls none of them.
    ///
    /// # Errors
    /// Every independent error in the program.
    pub fn compile(
        &self,
        catalog: &dyn Catalog,
        context: &CallContext,
        source: &str,
    ) -> Result<Program, Rejection> {
        let _inside = tracing::debug_span!("compile", bytes = source.len()).entered();
        Program::new(self.environment(catalog, context), source, self.limits.source_bytes)
    }

    /// Runs a program. To stop it and still learn what became of its effects, cancel `context`; if the
    /// future is dropped instead, only the journal knows.
    pub async fn run(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        program: &Program,
        options: RunOptions<'_>,
    ) -> Outcome {
        let run =
            if let Start::Resume(run) = options.start { run.to_owned() } else { (self.run_ids)() };
        let mut ledger =
            Ledger::new(&*self.store, context.caller(), &run, options.start == Start::Fresh);
        let ready = require_same_tools(host, context, program).and_then(|()| {
            if let Start::Resume(_) = options.start { ledger.resume() } else { Ok(()) }
        });
        let trace = match ready {
            Ok(()) => {
                let setting = Setting {
                    host,
                    context,
                    limits: &self.limits,
                    clock: &self.clock,
                    observer: options.observer,
                };
                crate::run::run(&program.unit, setting, ledger)
                    .instrument(tracing::info_span!("run", id = run))
                    .await
            }
            Err(error) => Trace {
                result: Err(error),
                printed: Printed::default(),
                not_reached: Vec::new(),
                effects: Vec::new(),
                counts: Counts::default(),
            },
        };
        self.conclude(context, program, run, trace)
    }

    /// Compiles a program and runs it as a new run.
    ///
    /// # Errors
    /// The program was rejected, and nothing ran.
    pub async fn execute(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        source: &str,
    ) -> Result<Outcome, Rejection> {
        let program = self.compile(host, context, source)?;
        Ok(self.run(host, context, &program, RunOptions::default()).await)
    }

    fn conclude(
        &self,
        context: &CallContext,
        program: &Program,
        run: String,
        trace: Trace,
    ) -> Outcome {
        let Trace { result, printed, not_reached, mut effects, mut counts } = trace;
        let (budget, result) =
            (self.limits.result_bytes, result.map_err(|error| error.located(&program.source)));
        effects.iter_mut().for_each(|effect| effect.line = program.source.line(effect.span));
        let (mut shown_bytes, mut save_error, mut not_started) = (0, None, Vec::new());
        match &result {
            Ok(value) => {
                let size = measure(value).unwrap_or_default();
                shown_bytes = size.text_bytes.min(budget);
                save_error = self
                    .store
                    .save_value(context.caller(), &run, value, size.footprint())
                    .err()
                    .map(|error| error.to_string());
            }
            Err(error) => not_started = program.effects_not_started(error, &effects),
        }
        counts.bytes_kept_out = counts.result_bytes.saturating_sub(shown_bytes);
        tracing::debug!(run, ok = result.is_ok(), ?counts, save_error, "run ended");
        Outcome {
            run,
            result,
            output: printed.into_output(),
            effects,
            counts,
            not_started,
            not_reached,
            save_error,
            budget,
        }
    }
}

/// A program checked against other schemas is not a checked program.
fn require_same_tools(
    catalog: &dyn Catalog,
    context: &CallContext,
    program: &Program,
) -> Result<(), RunError> {
    match program
        .unit
        .tools
        .iter()
        .find(|tool| !catalog.tool(context, tool.name()).is_some_and(|live| tool.is_for(&live)))
    {
        Some(tool) => Err(RunError::new(
            ErrorKind::Conflict,
            format!(
                "the tool `{}` was removed or changed since the program was checked",
                tool.name()
            ),
        )),
        None => Ok(()),
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("limits", &self.limits).finish_non_exhaustive()
    }
}

impl fmt::Debug for RunOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunOptions").field("start", &self.start).finish_non_exhaustive()
    }
}
