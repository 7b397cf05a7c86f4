//! An engine's stored runs: their programs, their history, and the news that reaches them afterwards.

use agent_jit_adapter::{CallContext, Executor};

use super::Engine;
use crate::decisions::Start;
use crate::diagnostic::{Code, Rejection};
use crate::journal::{Batch, Record, RunEntry, RunReport, RunState, StoreError, milliseconds};
use crate::program::Program;
use crate::wording::clip;

/// Why a request ran nothing. It displays as the text for the model.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotRun {
    /// The program has errors.
    #[error(transparent)]
    Rejected(#[from] Rejection),
    /// The request itself is at fault, or its run cannot be found.
    #[error("{0}")]
    Invalid(String),
}

impl Engine {
    /// Compiles a program once the host has its tools. With no source, it is that of the resumed run.
    ///
    /// # Errors
    /// There is no such source, or it is rejected.
    pub async fn load(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        source: Option<&str>,
        start: Start<'_>,
    ) -> Result<Program, NotRun> {
        let stored;
        let source = match (source, start.resumed()) {
            (Some(source), _) => source,
            (None, Some(run)) => {
                stored = self.stored_source(context, run).await.map_err(|cause| {
                    NotRun::Invalid(format!("cannot resume run {:?}: {cause}", clip(run, 60)))
                })?;
                &stored
            }
            (None, None) => {
                return Err(NotRun::Invalid(
                    "there is no program: give `source`, or `resume` a run".to_owned(),
                ));
            }
        };
        host.ready_for(context, Some(source)).await;
        match self.compile(host, context, source) {
            // The nearest name may be that of a tool which is not there yet.
            Err(rejection)
                if rejection.diagnostics().iter().any(|it| it.code == Code::UnknownTool) =>
            {
                host.ready_for(context, None).await;
                Ok(self.compile(host, context, source)?)
            }
            compiled => Ok(compiled?),
        }
    }

    async fn stored_source(&self, context: &CallContext, run: &str) -> Result<String, String> {
        let report = self.report(context, run).await.map_err(|error| error.to_string())?;
        report.source.ok_or_else(|| "its program was not stored, so send that too".to_owned())
    }

    /// The caller's stored runs, the oldest first.
    ///
    /// # Errors
    /// The store's.
    pub async fn runs(&self, context: &CallContext) -> Result<Vec<RunEntry>, StoreError> {
        self.store.runs(context.caller()).await
    }

    /// All that is stored of one of them.
    ///
    /// # Errors
    /// The store's.
    pub async fn report(&self, context: &CallContext, run: &str) -> Result<RunReport, StoreError> {
        self.store.read(context.caller(), run).await.map(RunReport::from)
    }

    /// Says whether the reply of a run that succeeded and [made effects](crate::Outcome::made_effects) has
    /// reached the caller. Until it has, those effects are guarded.
    ///
    /// # Errors
    /// The store's.
    pub async fn set_delivered(
        &self,
        context: &CallContext,
        run: &str,
        is_delivered: bool,
    ) -> Result<(), StoreError> {
        let state = if is_delivered { RunState::Finished } else { RunState::Undelivered };
        // A resume that has taken the run over decides its state.
        let _ownership = match self.store.own(context.caller(), run).await {
            Err(StoreError::Busy) => return Ok(()),
            ownership => ownership?,
        };
        let batch =
            Batch { time: milliseconds(&*self.clock), state: Some(state), ..Batch::default() };
        self.store.write(context.caller(), run, batch).await.map(drop)
    }

    /// Ends a run's wait for approval, if it is waiting with the preview that has this
    /// [id](crate::Preview::id). Tells whether it was.
    ///
    /// # Errors
    /// The store's.
    pub async fn refuse(
        &self,
        context: &CallContext,
        run: &str,
        preview: &str,
    ) -> Result<bool, StoreError> {
        let _ownership = self.store.own(context.caller(), run).await?;
        let snapshot = self.store.read(context.caller(), run).await?;
        let position = snapshot.records.len();
        let RunReport { entry, preview: pending, .. } = snapshot.into();
        if pending.is_none_or(|pending| pending.id() != preview) {
            return Ok(false);
        }
        let mut summary = entry.summary;
        summary.error = Some("the user did not approve its writes".to_owned());
        let batch = Batch {
            time: milliseconds(&*self.clock),
            position,
            records: vec![Record::Refused],
            state: Some(RunState::Failed),
            summary: Some(summary),
            ..Batch::default()
        };
        self.store.write(context.caller(), run, batch).await.map(|_| true)
    }
}
