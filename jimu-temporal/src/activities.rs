//! A run's jobs as activities.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Cancellation};
use agent_jit_process::print_aside;
use jimu_core::{Ending, Finding, Stage, Verdict, excerpt};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::time::timeout;

use crate::client::Client;
use crate::lease::Lease;
use crate::messages::{Assignment, Errand, MAX_PAYLOAD_BYTES, payload_bytes};
use crate::worker::Permit;

pub(crate) struct Activities {
    pub(crate) client: Client,
    pub(crate) permit: Permit,
    /// Fires when the worker is stopping and its agents have had their time.
    pub(crate) out_of_grace: Cancellation,
}

#[activities]
impl Activities {
    /// A domain's sub-agent.
    #[activity(name = "work")]
    pub(crate) async fn work(
        self: Arc<Self>,
        context: ActivityContext,
        errand: Errand,
    ) -> Result<Ending, ActivityError> {
        self.attend(&context, &errand).await
    }

    /// A domain's checks, and then its auditor.
    #[activity(name = "audit")]
    pub(crate) async fn audit(
        self: Arc<Self>,
        context: ActivityContext,
        errand: Errand,
    ) -> Result<Ending, ActivityError> {
        self.attend(&context, &errand).await
    }
}

impl Activities {
    async fn attend(
        &self,
        context: &ActivityContext,
        errand: &Errand,
    ) -> Result<Ending, ActivityError> {
        let Errand { run, attempt, stage } = errand;
        let stage = if *stage == Stage::Work { "work" } else { "audit" };
        let name = format!("[{run}] {} attempt {}: {stage}", attempt.domain, attempt.number);
        print_aside(&format!("{name} started"));
        let mut lease = Lease::new(&self.client, context);
        // Whichever comes first drops the others. Dropping the job kills its processes.
        let ending = tokio::select! {
            biased;
            ending = self.perform(errand) => Ok(ending),
            stop = lease.keep() => Err(stop),
            () = self.out_of_grace.cancelled() => Ok(Ending::Interrupted("Its worker was shut down.".to_owned())),
        };
        // The SDK gives up on a result after ten seconds, so it waits here until the server is there.
        let ending = match ending {
            Ok(ending) => lease.renew().await.err().unwrap_or(Ok(ending)),
            Err(stop) => stop,
        };
        print_aside(&match &ending {
            Ok(Ending::Lost(why) | Ending::Interrupted(why)) => format!("{name} stopped. {why}"),
            Ok(_) => format!("{name} ended"),
            Err(_) => format!("{name} stopped on request"),
        });
        ending
    }

    async fn perform(&self, errand: &Errand) -> Ending {
        let Assignment { setup, order } = match self.client.assignment(errand).await {
            Ok(assignment) => assignment,
            Err(error) => return Ending::Interrupted(format!("It did not start: {error}.")),
        };
        if let Err(why) = self.permit.check(&setup) {
            return Ending::Interrupted(format!("Its worker did not start it: {why}."));
        }
        let (tools, context) = (setup.tools(), CallContext::new("jimu"));
        let job = order.perform(&tools, &context, &setup, &setup);
        timeout(setup.settings().domain_time, job).await.map_or(Ending::TimedOut, within_a_payload)
    }
}

/// A result that Temporal would refuse is a failure of its domain, and says why.
fn within_a_payload(ending: Ending) -> Ending {
    let bytes = payload_bytes(&ending);
    let excess =
        format!("is {bytes} bytes as JSON, past the limit of {MAX_PAYLOAD_BYTES} on Temporal");
    match ending {
        Ending::Output(report) if bytes > MAX_PAYLOAD_BYTES => Ending::AgentFailed(format!(
            "Its report {excess}. Write long results to a file, and report its path. The report was: {}",
            excerpt(&report.to_string(), 20_000)
        )),
        Ending::Audited(_) if bytes > MAX_PAYLOAD_BYTES => Ending::Audited(vec![Finding {
            id: 1,
            verdict: Verdict::Inconclusive,
            rationale: format!("The auditor's answer {excess}."),
        }]),
        ending => ending,
    }
}
