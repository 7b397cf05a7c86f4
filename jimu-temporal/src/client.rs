//! Calls to a run's workflow. Each has a deadline, and each failure says who did not answer.

use std::collections::HashMap;
use std::time::Duration;

use futures::TryStreamExt;
use jimu_cli::Failure;
use jimu_core::Recorded;
use jimu_core::store::StoreError;
use temporalio_client::errors::{
    ClientError, WorkflowInteractionError, WorkflowQueryError, WorkflowStartError,
    WorkflowUpdateError,
};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, IntoRequest, Status};
use temporalio_client::{
    NamespacedClient, QueryRejectCondition, RpcOptions, WorkflowHandle, WorkflowIdReusePolicy,
    WorkflowQueryOptions, WorkflowStartOptions,
};
use temporalio_common::QueryDefinition;
use temporalio_common::protos::temporal::api::history::v1::HistoryEvent;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use temporalio_sdk::workflows::WorkflowImplementation;
use tokio::time::{sleep, timeout};

use crate::arguments::Server;
use crate::connection::{Settings, connect, describe};
use crate::messages::{Assignment, Errand, LogPlace, Opening, Page, Pulse, Standing, Told};
use crate::workflow::{NAME, RunWorkflow};

const FIRST_TRY: Duration = Duration::from_secs(4);

type Definition = <RunWorkflow as WorkflowImplementation>::Run;

/// The runs of one task queue.
#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) temporal: temporalio_client::Client,
    pub(crate) address: String,
    task_queue: String,
    pub(crate) patience: Duration,
}

/// What has happened to a run since some event.
pub(crate) struct News {
    pub(crate) events: Vec<Recorded>,
    /// See [`Pulse::is_busy`].
    pub(crate) is_busy: bool,
    pub(crate) is_closed: bool,
}

impl Client {
    pub(crate) async fn open(server: &Server, settings: &Settings) -> Result<Self, Failure> {
        let (temporal, address) = connect(server, settings).await?;
        let client = Self {
            temporal,
            address,
            task_queue: server.task_queue().to_owned(),
            patience: server.patience,
        };
        // Otherwise a namespace that is not there would look like a run that is not there.
        client.look_up_namespace(client.patience).await?;
        Ok(client)
    }

    async fn look_up_namespace(&self, patience: Duration) -> Result<(), StoreError> {
        let request =
            DescribeNamespaceRequest { namespace: self.temporal.namespace(), ..Default::default() };
        let mut service = self.temporal.clone();
        let answer = timeout(patience, service.describe_namespace(request.into_request())).await;
        answer.map_err(|_| self.silence())?.map(drop).map_err(|status| self.refusal(&status))
    }

    fn silence(&self) -> StoreError {
        StoreError::Engine(format!(
            "Temporal at {} did not answer in {:?}",
            self.address, self.patience
        ))
    }

    fn refusal(&self, status: &Status) -> StoreError {
        StoreError::Engine(format!("Temporal at {} says: {}", self.address, describe(status)))
    }

    /// A query or an update needs both the server and a worker.
    async fn absence(&self, run: &str) -> StoreError {
        self.look_up_namespace(Duration::from_secs(2)).await.err().unwrap_or_else(|| {
            StoreError::Engine(format!(
                "run `{run}` is stored, but no worker on the task queue `{}` answered for it in {:?}; \
                 start one with `jimu-temporal worker`",
                self.task_queue, self.patience
            ))
        })
    }

    fn workflow_id(&self, run: &str) -> String {
        format!("{}/{run}", self.task_queue)
    }

    fn handle(&self, run: &str) -> WorkflowHandle<temporalio_client::Client, Definition> {
        self.temporal.get_workflow_handle(self.workflow_id(run))
    }

    /// Makes a run. It is a conflict if the id has been used, even by a workflow that has closed.
    pub(crate) async fn start(&self, opening: Opening) -> Result<(), StoreError> {
        let run = opening.run.clone();
        let options = WorkflowStartOptions::new(&self.task_queue, self.workflow_id(&run))
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
            .build();
        let started = timeout(
            self.patience,
            self.temporal.start_workflow(RunWorkflow::run, opening, options),
        );
        match started.await.map_err(|_| self.silence())? {
            Ok(_) => Ok(()),
            Err(WorkflowStartError::AlreadyStarted { .. }) => Err(StoreError::Conflict(run)),
            Err(WorkflowStartError::Rpc(status)) => Err(self.refusal(&status)),
            Err(other) => Err(StoreError::Engine(other.to_string())),
        }
    }

    /// How many events the run has with the command's, or why the workflow refused it.
    pub(crate) async fn tell(
        &self,
        run: &str,
        told: Told,
    ) -> Result<Result<u64, String>, StoreError> {
        let handle = self.handle(run);
        let unsure = |error| {
            StoreError::Engine(format!("{error}. The command may still take effect; see `status`"))
        };
        match timeout(
            self.patience,
            handle.execute_update(RunWorkflow::tell, told, Default::default()),
        )
        .await
        {
            Ok(Ok(length)) => Ok(Ok(length)),
            Ok(Err(WorkflowUpdateError::Failed(failure))) => {
                Ok(Err(failure.message.trim_start_matches("Workflow execution error: ").to_owned()))
            }
            Ok(Err(WorkflowUpdateError::NotFound(_))) => Ok(Err(closed(run).to_string())),
            Ok(Err(WorkflowUpdateError::Rpc(status))) => Err(unsure(self.refusal(&status))),
            Ok(Err(other)) => Err(unsure(StoreError::Engine(other.to_string()))),
            Err(_) => Err(unsure(self.absence(run).await)),
        }
    }

    /// The answer, and whether the workflow has closed.
    async fn query<Q>(
        &self,
        run: &str,
        query: impl Fn() -> (Q, Q::Input),
    ) -> Result<(Q::Output, bool), StoreError>
    where
        Q: QueryDefinition<Workflow = Definition>,
        Q::Input: Send,
    {
        let (handle, mut is_closed) = (self.handle(run), false);
        let answer = async {
            // A worker that has hung can take a query and never answer it. One with a long history to replay is slow.
            let mut time_for_a_try = FIRST_TRY;
            loop {
                let condition = (!is_closed).then_some(QueryRejectCondition::NotOpen);
                let options = WorkflowQueryOptions::builder()
                    .maybe_reject_condition(condition)
                    .rpc_options(RpcOptions::builder().timeout(time_for_a_try).build())
                    .build();
                let (query, input) = query();
                match handle.query(query, input, options).await {
                    Ok(answer) => return Ok((answer, is_closed)),
                    Err(WorkflowQueryError::Rejected { .. }) if !is_closed => is_closed = true,
                    Err(WorkflowQueryError::NotFound(_)) => {
                        return Err(StoreError::NotFound(run.to_owned()));
                    }
                    // These are how the server says that no worker has come, as just after it restarts.
                    Err(WorkflowQueryError::Rpc(status))
                        if [Code::FailedPrecondition, Code::DeadlineExceeded, Code::Cancelled]
                            .contains(&status.code()) =>
                    {
                        time_for_a_try += Duration::from_secs(1);
                        sleep(Duration::from_millis(250)).await;
                    }
                    Err(WorkflowQueryError::Rpc(status)) => return Err(self.refusal(&status)),
                    Err(other) => {
                        return Err(StoreError::Engine(format!(
                            "run `{run}` cannot be read: {other}"
                        )));
                    }
                }
            }
        };
        match timeout(self.patience, answer).await {
            Ok(answer) => answer,
            Err(_) => Err(self.absence(run).await),
        }
    }

    pub(crate) async fn standing(&self, run: &str) -> Result<(Standing, bool), StoreError> {
        self.query(run, || (RunWorkflow::status, ())).await
    }

    /// The events from sequence number `from` on.
    ///
    /// A query can run ahead of the history: a worker may answer it with a result that the workflow has yet
    /// to take in, and that a pause can still overtake. But the server holds the next query back until that
    /// step is stored. So one query counts the events, and later ones read no more than those.
    pub(crate) async fn news(&self, run: &str, from: u64) -> Result<News, StoreError> {
        let (Pulse { events, is_busy }, is_closed) =
            self.query(run, || (RunWorkflow::pulse, ())).await?;
        let count = usize::try_from(events.saturating_sub(from)).unwrap_or(usize::MAX);
        let page_after = |skip| async move {
            Ok(self.query(run, || (RunWorkflow::log, LogPlace { from, skip })).await?.0)
        };
        let lines = if count > 0 { read_pages(page_after).await? } else { String::new() };
        let events = lines.lines().take(count).map(serde_json::from_str).collect::<Result<_, _>>();
        Ok(News { events: events.map_err(|error| damaged(run, &error))?, is_busy, is_closed })
    }

    pub(crate) async fn assignment(&self, errand: &Errand) -> Result<Assignment, StoreError> {
        let page_after = |skip| async move {
            let (page, _) = self
                .query(&errand.run, || (RunWorkflow::assignment, (errand.clone(), skip)))
                .await?;
            page.ok_or_else(|| StoreError::Engine(jimu_core::Refusal::Superseded.to_string()))
        };
        serde_json::from_str(&read_pages(page_after).await?)
            .map_err(|error| damaged(&errand.run, &error))
    }

    pub(crate) async fn history(&self, run: &str) -> Result<Vec<HistoryEvent>, StoreError> {
        let events = timeout(
            self.patience,
            self.handle(run).fetch_history(Default::default()).into_events(),
        );
        events.await.map_err(|_| self.silence())?.map_err(|error| match error {
            WorkflowInteractionError::NotFound(_) => StoreError::NotFound(run.to_owned()),
            WorkflowInteractionError::Rpc(status) => self.refusal(&status),
            other => StoreError::Engine(other.to_string()),
        })
    }

    /// The runs' ids, oldest first. The server's index can lag a moment behind a new run.
    pub(crate) async fn runs(&self) -> Result<Vec<String>, StoreError> {
        let mut listed =
            self.temporal.list_workflows(format!("WorkflowType = '{NAME}'"), Default::default());
        let (prefix, mut runs) = (self.workflow_id(""), HashMap::new());
        while let Some(workflow) = timeout(self.patience, listed.try_next())
            .await
            .map_err(|_| self.silence())?
            .map_err(|error| match error {
                ClientError::Rpc(status) => self.refusal(&status),
                other => StoreError::Engine(other.to_string()),
            })?
        {
            let id = workflow
                .id()
                .strip_prefix(&prefix)
                .filter(|_| workflow.task_queue() == self.task_queue);
            runs.extend(id.map(|id| (id.to_owned(), workflow.start_time())));
        }
        // By way of a map, because a workflow that was reset is listed once for each execution.
        let mut runs: Vec<_> = runs.into_iter().map(|(id, started)| (started, id)).collect();
        runs.sort();
        Ok(runs.into_iter().map(|(_, id)| id).collect())
    }
}

/// All of a text. `page_after` is given the number of bytes read so far.
async fn read_pages<Answer>(page_after: impl Fn(usize) -> Answer) -> Result<String, StoreError>
where
    Answer: Future<Output = Result<Page, StoreError>>,
{
    let mut text = String::new();
    loop {
        let page = page_after(text.len()).await?;
        text += &page.text;
        if !page.has_more {
            return Ok(text);
        }
    }
}

fn damaged(run: &str, error: &serde_json::Error) -> StoreError {
    StoreError::Damaged(format!("run `{run}`: {error}"))
}

pub(crate) fn closed(run: &str) -> StoreError {
    StoreError::Engine(format!(
        "the workflow of run `{run}` has been closed, so the run can only be read"
    ))
}
