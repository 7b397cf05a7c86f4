//! The workflow: it passes commands to the run, and does each of the run's jobs as an activity.
//!
//! A workflow stays open until its run is cancelled, because a run that has passed can still be
//! revised or resumed from an earlier domain. An idle one takes no worker's time.

use std::error::Error;
use std::pin::pin;
use std::time::{Duration, SystemTime};

use jimu_core::{Command, Ending, Stage, Status};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::select;
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, ApplicationFailure,
    SyncWorkflowContext, WorkflowCancellationToken, WorkflowContext, WorkflowContextView,
    WorkflowResult, WorkflowTermination,
};

use crate::activities::Activities;
use crate::journal::{Journal, Moment};
use crate::messages::{Errand, LogPlace, Opening, Page, Pulse, Standing, Told};

/// The workflow type.
pub(crate) const NAME: &str = "jimu";
/// An activity times its own job. This is only for Temporal, which wants some limit.
const LONGEST_ACTIVITY: Duration = Duration::from_hours(10 * 365 * 24);

type Rejection = Box<dyn Error + Send + Sync>;

#[workflow]
pub(crate) struct RunWorkflow {
    journal: Journal,
    lost_after: Duration,
    /// Why the input opens no run.
    fault: Option<String>,
}

fn moment(time: Option<SystemTime>, history_events: u32) -> Moment {
    let unix_time = time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    Moment { unix_time: unix_time.unwrap_or_default(), history_events }
}

fn failure(why: impl ToString) -> WorkflowTermination {
    ApplicationFailure::non_retryable(why.to_string()).into()
}

#[workflow_methods]
impl RunWorkflow {
    /// The first proposal is taken in here, since an update can be handled before `run` starts.
    #[init]
    fn new(context: &WorkflowContextView, opening: Opening) -> Self {
        let lost_after = Duration::from_secs(opening.lost_after.max(1).into());
        let opened = Journal::open(opening, moment(context.start_time(), 0));
        Self {
            fault: opened.as_ref().err().cloned(),
            journal: opened.unwrap_or_default(),
            lost_after,
        }
    }

    #[run(name = "jimu")]
    pub(crate) async fn run(context: &mut WorkflowContext<Self>) -> WorkflowResult<Standing> {
        if let Some(fault) = context.state(|this| this.fault.clone()) {
            return Err(failure(fault));
        }
        let is_due = |this: &Self| {
            matches!(this.journal.run().status(), Status::Running | Status::Cancelled)
        };
        loop {
            let _ = context.wait_condition(is_due).await;
            heed_cancellation(context);
            let Some(errand) = context.state(|this| this.journal.errand()) else {
                return Ok(context.state(|this| this.journal.standing()));
            };
            let ending = match context.state(|this| this.journal.fullness()) {
                Some(full) => Ending::Interrupted(full),
                None => perform(context, &errand).await,
            };
            let now = moment(context.workflow_time(), context.history_length());
            context
                .state_mut(|this| this.journal.take_back(errand, ending, now))
                .map_err(failure)?;
        }
    }

    /// What this refuses leaves no trace in the history.
    #[update_validator(tell)]
    fn admit(&self, _: &WorkflowContextView, told: &Told) -> Result<(), Rejection> {
        Ok(self.journal.admit(told)?)
    }

    #[update]
    pub(crate) fn tell(
        &mut self,
        context: &mut SyncWorkflowContext<Self>,
        told: Told,
    ) -> Result<u64, Rejection> {
        self.journal.tell(told, moment(context.workflow_time(), context.history_length()))?;
        Ok(self.journal.run().length())
    }

    #[query]
    pub(crate) fn status(&self, _: &WorkflowContextView) -> Standing {
        self.journal.standing()
    }

    #[query]
    pub(crate) fn pulse(&self, _: &WorkflowContextView) -> Pulse {
        self.journal.pulse()
    }

    #[query]
    pub(crate) fn log(&self, _: &WorkflowContextView, place: LogPlace) -> Page {
        self.journal.log(place)
    }

    #[query]
    pub(crate) fn assignment(
        &self,
        _: &WorkflowContextView,
        wanted: (Errand, usize),
    ) -> Option<Page> {
        self.journal.assignment(&wanted.0, wanted.1)
    }
}

/// Cancelling the workflow with Temporal's own tools cancels the run, unless it has passed.
fn heed_cancellation(context: &WorkflowContext<RunWorkflow>) {
    if context.cancellation_token().is_cancelled() {
        let now = moment(context.workflow_time(), context.history_length());
        let _ = context.state_mut(|this| this.journal.record(Command::Cancel, now));
    }
}

/// Returns only when the activity has ended or is lost, so that no two of a run's agents overlap.
async fn perform(context: &WorkflowContext<RunWorkflow>, errand: &Errand) -> Ending {
    let stop = WorkflowCancellationToken::new();
    let options = ActivityOptions::with_start_to_close_timeout(LONGEST_ACTIVITY)
        .heartbeat_timeout(context.state(|this| this.lost_after))
        // Temporal's default is to try again for ever, and an agent's effects cannot be undone.
        .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .cancellation_token(stop.clone())
        .summary(format!("{} attempt {}", errand.attempt.domain, errand.attempt.number))
        .build();
    context.state_mut(|this| this.journal.send_out(errand.clone()));
    let mut activity = pin!(futures::FutureExt::fuse(async {
        match errand.stage {
            Stage::Work => {
                context.execute_activity(Activities::work, errand.clone(), options).await
            }
            Stage::Audit => {
                context.execute_activity(Activities::audit, errand.clone(), options).await
            }
        }
    }));
    let mut unwanted =
        pin!(context.wait_condition(|this| this.journal.errand().as_ref() != Some(errand)));
    let result = select! {
        result = activity => result,
        _ = unwanted => {
            heed_cancellation(context);
            stop.cancel();
            activity.await
        }
    };
    result.unwrap_or_else(|error| lost(&error))
}

fn lost(error: &ActivityExecutionError) -> Ending {
    Ending::Lost(match (error.as_timeout(), error.cause()) {
        (Some(_), _) => "Its worker died, or lost touch with the server.".to_owned(),
        (None, Some(cause)) => format!("Its activity failed: {cause}"),
        (None, None) => error.to_string(),
    })
}
