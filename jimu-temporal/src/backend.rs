//! `jimu`'s verbs, on runs that are workflows.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use agent_jit_adapter::{CallContext, async_trait};
use futures::StreamExt;
use futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use jimu_cli::{Backend, Exit, Failure, Printer, Setup, Summary};
use jimu_core::store::{Ownership, StoreError};
use jimu_core::{
    Command, Confirmer, Engine, Error, Outcome, Plan, Recorded, Request, Resume, Run, Status,
};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::arguments::{Following, Server};
use crate::client::{Client, News, closed};
use crate::connection::settings_in_environment;
use crate::messages::{Opening, Room, Told, VERSION};

/// A follower asks less and less often while nothing happens, since a hosted server charges for queries.
const SHORTEST_POLL: Duration = Duration::from_millis(50);
const LONGEST_POLL: Duration = Duration::from_secs(2);
const QUERIES_AT_ONCE: usize = 16;

pub(crate) struct OnTemporal {
    pub(crate) client: Client,
    following: Following,
    subscriber: OnceLock<UnboundedSender<(String, Recorded)>>,
}

impl OnTemporal {
    pub(crate) async fn open(server: &Server, following: Following) -> Result<Self, Failure> {
        let client = Client::open(server, &settings_in_environment()).await?;
        Ok(Self { client, following, subscriber: OnceLock::new() })
    }

    /// The `wait` verb.
    pub(crate) async fn wait(&self, id: &str, printer: &Printer) -> Result<Exit, Failure> {
        let mut run = self.load(id).await?;
        jimu_cli::with_progress(self, self.follow(&mut run)).await?;
        printer.ending(&run, run.length())
    }

    async fn read(&self, id: &str) -> Result<(Run, News), StoreError> {
        let mut run = Run::named(id)?;
        let news = self.client.news(id, 0).await?;
        news.events.iter().try_for_each(|recorded| run.fold(recorded))?;
        Ok((run, news))
    }

    fn take_in(&self, run: &mut Run, events: &[Recorded]) -> Result<(), StoreError> {
        for recorded in events {
            run.fold(recorded)?;
            if let Some(subscriber) = self.subscriber.get() {
                let _ = subscriber.unbounded_send((run.id().to_owned(), recorded.clone()));
            }
        }
        Ok(())
    }

    async fn refresh(&self, run: &mut Run) -> Result<News, StoreError> {
        let news = self.client.news(run.id(), run.length()).await?;
        self.take_in(run, &news.events).map(|()| news)
    }

    /// Takes in no more than a command's own events, so that what others did next is a conflict for the next command.
    async fn refresh_to(&self, run: &mut Run, length: u64) -> Result<(), Error> {
        let mut events = self.client.news(run.id(), run.length()).await?.events;
        events.retain(|recorded| recorded.sequence < length);
        Ok(self.take_in(run, &events)?)
    }

    /// Keeps `run` up to date until `is_enough`.
    async fn watch(
        &self,
        run: &mut Run,
        is_enough: impl Fn(&Run, &News) -> bool,
    ) -> Result<(), Error> {
        let mut pause = SHORTEST_POLL;
        loop {
            let news = self.refresh(run).await?;
            if news.is_closed && run.job().is_some() {
                return Err(closed(run.id()).into());
            }
            if news.is_closed || is_enough(run, &news) {
                return Ok(());
            }
            pause = if news.events.is_empty() {
                LONGEST_POLL.min(pause * 3 / 2)
            } else {
                SHORTEST_POLL
            };
            sleep(pause).await;
        }
    }

    /// Until the run has stopped, and its agent too.
    async fn follow(&self, run: &mut Run) -> Result<(), Error> {
        self.watch(run, |run, news| run.job().is_none() && !news.is_busy).await
    }

    /// With `after`, only if the run has no other events than those.
    async fn send(&self, run: &mut Run, command: Command, after: Option<u64>) -> Result<(), Error> {
        if run.decide(command.clone())?.is_empty() {
            return Ok(());
        }
        let words =
            match self.client.tell(run.id(), Told { command: command.clone(), after }).await? {
                Ok(length) => return self.refresh_to(run, length).await,
                Err(words) => words,
            };
        if self.catch_up(run).await? && after.is_some() {
            return Err(StoreError::Conflict(run.id().to_owned()).into());
        }
        // The run gives the same refusal here as there, and here it is more than words.
        run.decide(command)?;
        Err(StoreError::Engine(words).into())
    }
}

#[async_trait]
impl Engine for OnTemporal {
    /// The workflow is the only owner. It refuses a command that was decided on an old state.
    async fn take_over(&self, run: &mut Run) -> Result<Ownership, Error> {
        if run.length() > 0 {
            let News { events, is_busy, is_closed } =
                self.client.news(run.id(), run.length()).await?;
            if is_closed && run.status() != Status::Cancelled {
                return Err(closed(run.id()).into());
            }
            if is_busy || !events.is_empty() {
                return Err(StoreError::Conflict(run.id().to_owned()).into());
            }
        }
        Ok(Box::new(()))
    }

    async fn record(&self, run: &mut Run, command: Command) -> Result<(), Error> {
        match (run.length(), command) {
            (0, Command::Propose(plan, setup)) => {
                let (id, lost_after) = (run.id().to_owned(), self.following.lost_after);
                self.client
                    .start(Opening {
                        version: VERSION,
                        run: id,
                        plan,
                        setup,
                        lost_after,
                        room: Room::default(),
                    })
                    .await?;
                self.refresh_to(run, 1).await
            }
            (length, command) => self.send(run, command, Some(length)).await,
        }
    }

    async fn catch_up(&self, run: &mut Run) -> Result<bool, Error> {
        Ok(!self.refresh(run).await?.events.is_empty())
    }

    async fn drive(&self, context: &CallContext, run: &mut Run) -> Result<(), Error> {
        if self.following.detach {
            return Ok(());
        }
        tokio::select! {
            followed = self.follow(run) => return followed,
            () = context.cancellation().cancelled() => {}
        }
        match self.send(run, Command::Pause, None).await {
            // A refusal means that it has stopped by itself.
            Ok(()) | Err(Error::Refused(_)) => self.wait_for_release(run).await.map(drop),
            failed => failed,
        }
    }
}

impl Backend for OnTemporal {
    async fn plan(
        &self,
        context: &CallContext,
        confirmer: impl Confirmer + 'static,
        id: Option<String>,
        plan: Plan,
        setup: &Setup,
    ) -> Result<Outcome, Failure> {
        let run = match id {
            None => Run::unnamed(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),
            Some(id) => match self.read(&id).await {
                Err(StoreError::NotFound(_)) => Run::new(&id),
                read => read?.0,
            },
        };
        Ok(Request { engine: self, confirmer: &confirmer, context }
            .plan(run, plan, json!(setup))
            .await?)
    }

    async fn resume(
        &self,
        context: &CallContext,
        confirmer: impl Confirmer + 'static,
        run: Run,
        resume: Resume,
        _: &Setup,
    ) -> Result<Outcome, Failure> {
        Ok(Request { engine: self, confirmer: &confirmer, context }.resume(run, resume).await?)
    }

    fn is_detached(&self) -> bool {
        self.following.detach
    }

    fn subscribe(&self) -> UnboundedReceiver<(String, Recorded)> {
        let (sender, events) = mpsc::unbounded();
        self.subscriber.get_or_init(|| sender);
        events
    }

    async fn tell(&self, id: &str, command: Command) -> Result<Run, Error> {
        let mut run = self.load(id).await?;
        self.send(&mut run, command, None).await.map(|()| run)
    }

    async fn wait_for_release(&self, run: &Run) -> Result<bool, Error> {
        let mut run = run.clone();
        // A new job can only have begun once the old one had stopped.
        let released = self.watch(&mut run, |run, news| !news.is_busy || run.job().is_some());
        timeout(self.client.patience, released)
            .await
            .map_or(Ok(false), |watched| watched.map(|()| true))
    }

    async fn load(&self, id: &str) -> Result<Run, Error> {
        Ok(self.read(id).await?.0)
    }

    async fn inspect(&self, id: &str) -> Result<Run, Error> {
        let (run, news) = self.read(id).await?;
        // A workflow that was terminated had no chance to record anything.
        if news.is_closed && run.job().is_some() { run.with_presumed_crash() } else { Ok(run) }
    }

    async fn events(&self, id: &str) -> Result<Vec<Recorded>, Error> {
        Ok(self.read(id).await?.1.events)
    }

    async fn list(&self) -> Result<Vec<(String, Result<Summary, Error>)>, Error> {
        let summary = async |id: String| {
            let summary = match self.client.standing(&id).await {
                Ok((standing, true)) if standing.summary.status == Status::Running => {
                    self.inspect(&id).await.map(|run| Summary::from(&run))
                }
                standing => standing.map(|(standing, _)| standing.summary).map_err(Error::from),
            };
            (id, summary)
        };
        let rows =
            futures::stream::iter(self.client.runs().await?).map(summary).buffered(QUERIES_AT_ONCE);
        let (mut rows, mut listed) = (std::pin::pin!(rows), Vec::new());
        while let Some(row) = rows.next().await {
            listed.push(row);
            // With no worker, a long list would wait out the patience again and again.
            if let Some([(_, Err(error)), ..]) = listed.first_chunk::<QUERIES_AT_ONCE>()
                && listed.iter().all(|(_, summary)| summary.is_err())
            {
                return Err(error.clone());
            }
        }
        Ok(listed)
    }
}
