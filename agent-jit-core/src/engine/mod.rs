//! The entry point: settings and caches, and the two steps of compiling and running.

mod stored;

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use agent_jit_adapter::{CallContext, Catalog, Clock, Executor};
use serde_json::Value as Json;
pub use stored::NotRun;
use tracing::Instrument;

use crate::approval::Approver;
use crate::decisions::Start;
use crate::diagnostic::Rejection;
use crate::error::RunError;
use crate::journal::{Author, History, JournalStore, MemoryStore, Writer};
use crate::limits::Limits;
use crate::lower::Environment;
use crate::observer::Observer;
use crate::outcome::{Counts, Outcome, Remarks};
use crate::program::Program;
use crate::run::Setting;
use crate::schemas::SchemaCache;
use crate::value::Pool;

/// Compiles and runs programs. Keep one for the life of the host: it holds the compiled schemas and,
/// by default, the journals. Clones share both.
#[derive(Clone)]
pub struct Engine {
    limits: Arc<Limits>,
    clock: Arc<dyn Clock>,
    store: Arc<dyn JournalStore>,
    run_ids: Arc<dyn Fn() -> String + Send + Sync>,
    schemas: Arc<SchemaCache>,
    pool: Pool,
    approver: Option<Arc<dyn Approver>>,
    setup: Option<Arc<Json>>,
    has_receipts: bool,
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
            pool: Pool::default(),
            approver: None,
            setup: None,
            has_receipts: false,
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

    /// Has every run put its effects to `approver` before it makes them.
    #[must_use]
    pub fn with_approver(self, approver: impl Approver + 'static) -> Self {
        Self { approver: Some(Arc::new(approver)), ..self }
    }

    /// Stores this with each attempt, for a host that must set up the same tools to resume it. It must hold
    /// no secret.
    #[must_use]
    pub fn with_setup(self, setup: Json) -> Self {
        Self { setup: Some(Arc::new(setup)), ..self }
    }

    /// Keeps the effects of a run that succeeds guarded until [`set_delivered`](Self::set_delivered) says
    /// that its reply has reached the caller.
    #[must_use]
    pub fn with_receipts(self) -> Self {
        Self { has_receipts: true, ..self }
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
        let run = options.start.resumed().map_or_else(|| (self.run_ids)(), str::to_owned);
        let author = Author {
            store: &*self.store,
            clock: &*self.clock,
            caller: context.caller(),
            run: &run,
            source: program.source.text(),
            setup: self.setup.as_ref(),
        };
        let mut writer = Writer::new(author, options.start == Start::Fresh, program.has_effects());
        if let Err(error) = require_same_tools(host, context, program) {
            return self.not_begun(&run, options.start, error);
        }
        let mut history = None;
        let mut decisions = options.start.decisions().clone();
        let mut start = options.start;
        if start.resumed().is_some() {
            let contract = |name: &str| host.tool(context, name);
            match Box::pin(writer.resume(&mut decisions, &contract)).await {
                Ok(earlier) => history = Some(Box::new(earlier)),
                Err(error) => return self.not_begun(&run, options.start, error),
            }
            start = Start::ResumeWith(&run, &decisions);
        }
        let earlier =
            history.as_deref().and_then(|history| self.program_cut_off(host, context, history));
        let setting = Setting {
            host,
            context,
            limits: &self.limits,
            clock: &self.clock,
            pool: &self.pool,
            observer: options.observer,
            approver: self.approver.as_deref(),
            start,
            has_receipts: self.has_receipts,
            source: &program.source,
            unit: &program.unit,
            earlier_unit: earlier.as_ref().map(|earlier| &earlier.unit),
        };
        let span = tracing::info_span!("run", id = run);
        let mut outcome = crate::run::run(setting, writer, history).instrument(span).await;
        if let Err(error) = &outcome.result {
            outcome.remarks.not_started = program.effects_not_started(error, &outcome.effects);
        }
        tracing::debug!(run, ok = outcome.result.is_ok(), counts = ?outcome.counts, "run ended");
        outcome
    }

    /// The program that a run had when an effect of it was cut off, if that is not the one that it has now.
    fn program_cut_off(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        history: &History,
    ) -> Option<Box<Program>> {
        if history.source_of_effects == history.source
            || !history.effects.iter().any(|it| it.is_unknown())
        {
            return None;
        }
        self.compile(host, context, history.source_of_effects.as_ref()?).ok().map(Box::new)
    }

    fn not_begun(&self, run: &str, start: Start<'_>, error: RunError) -> Outcome {
        let remarks = Remarks {
            has_attempted_effect: start.resumed().is_some(),
            budget: self.limits.result_bytes,
            ..Remarks::default()
        };
        Outcome {
            run: run.to_owned(),
            result: Err(error),
            output: String::new(),
            effects: Vec::new(),
            preview: None,
            counts: Counts::default(),
            remarks,
        }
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
        Some(tool) => Err(RunError::conflict(format!(
            "the tool `{}` was removed or changed since the program was checked",
            tool.name()
        ))),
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
