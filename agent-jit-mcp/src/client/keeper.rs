//! One server's life: starting it, following its tools, starting it again, and ending it.

use std::pin::Pin;
use std::time::{Duration, Instant};

use futures::FutureExt;
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RunningService,
};
use rmcp::{ClientHandler, Peer, RoleClient};
use tokio::sync::watch;

use super::listing::{Source, Tools, list_tools};
use super::stdio::{Process, Remarks};
use crate::config::Launch;

/// How long a server gets to end by itself.
pub(super) const GRACE: Duration = Duration::from_millis(500);
/// How long it then gets to act on a request to terminate.
const TERMINATION_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct State {
    /// Those of a server that has died stay, so that a program that calls one starts it again.
    pub(super) tools: Tools,
    pub(super) peer: Option<Peer<RoleClient>>,
    /// Why it cannot be called, as the rest of a sentence about it. Taking this away starts it again.
    pub(super) failure: Option<String>,
    /// From when it may be started again, if ever.
    pub(super) restart_from: Option<Instant>,
    /// How often it has failed, and the last `failure`, which outlasts a restart.
    pub(super) failures: u64,
    pub(super) last_failure: Option<String>,
    /// The list is known to be current once the two are equal.
    pub(super) changes_announced: u64,
    pub(super) changes_listed: u64,
    pub(super) listing_fault: Option<String>,
}

/// The task that owns a server's connection and process.
pub(super) struct Keeper {
    source: Source,
    report: watch::Sender<State>,
    remarks: Remarks,
    process: Option<Process>,
}

#[derive(Clone)]
struct Listener(watch::Sender<State>);

impl Listener {
    fn announce_change(&self) {
        self.0.send_modify(|state| state.changes_announced += 1);
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let identity = Implementation::new("agent-jit", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(Default::default(), identity)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.announce_change();
    }
}

type Connection = RunningService<RoleClient, Listener>;

impl Keeper {
    pub(super) fn new(source: Source, report: watch::Sender<State>, remarks: Remarks) -> Self {
        Self { source, report, remarks, process: None }
    }

    /// Runs until `stopped` changes or closes. Dropping `stopped` tells that it is over.
    pub(super) async fn keep(
        mut self,
        launch: Result<Launch, String>,
        mut stopped: watch::Receiver<bool>,
    ) {
        let mut stop = std::pin::pin!(stopped.changed().map(drop));
        let mut state = self.report.subscribe();
        while let Some((failure, pause)) = self.live(&launch, stop.as_mut()).await {
            self.fail(failure, Some(Instant::now() + pause));
            tokio::select! {
                biased;
                () = &mut stop => break,
                _ = state.wait_for(|state| state.failure.is_none()) => self.remarks.clear(),
            }
        }
        self.kill().await;
        self.fail("was shut down".to_owned(), None);
    }

    fn fail(&self, failure: String, restart_from: Option<Instant>) {
        self.report.send_modify(|state| {
            (state.peer, state.restart_from, state.failures) =
                (None, restart_from, state.failures + 1);
            (state.failure, state.last_failure) = (Some(failure.clone()), Some(failure));
        });
    }

    /// One life of the server. Gives why it ended and the least time until the next, unless it was stopped.
    async fn live(
        &mut self,
        launch: &Result<Launch, String>,
        mut stop: Pin<&mut impl Future<Output = ()>>,
    ) -> Option<(String, Duration)> {
        let limit = self.source.settings.startup_time();
        let started = tokio::select! {
            started = tokio::time::timeout(limit, self.start(launch.clone())) => started.unwrap_or(Err(format!("it gave no answer in {limit:?}"))),
            // A server that has not answered yet has nothing to finish.
            () = &mut stop => return None,
        };
        let (what, cause, pause) = match started {
            Ok(connection) => {
                let (peer, closer) = (connection.peer().clone(), connection.cancellation_token());
                let mut closed = std::pin::pin!(connection.waiting());
                tokio::select! {
                    _ = &mut closed => {}
                    () = Process::ended(self.process.as_mut(), GRACE) => closer.cancel(),
                    () = follow_changes(&self.report, &peer, &self.source) => {}
                    () = &mut stop => {
                        // Cancellations of calls that were just dropped go out first.
                        tokio::task::yield_now().await;
                        closer.cancel();
                        let _ = tokio::time::timeout(GRACE, async { (closed.await, Process::ended(self.process.as_mut(), Duration::ZERO).await) }).await;
                        if let Some(process) = &mut self.process {
                            process.terminate(TERMINATION_TIME).await;
                        }
                        return None;
                    }
                }
                ("has stopped", "its connection closed".to_owned(), Duration::ZERO)
            }
            Err(cause) => ("did not start", cause, limit),
        };
        let exit = Process::exit(self.process.as_mut(), GRACE).await;
        self.kill().await;
        let details = [exit.unwrap_or(cause)]
            .into_iter()
            .chain(self.remarks.noise().map(|noise| format!("it {noise}")))
            .chain(self.remarks.last_errors());
        Some((format!("{what}: {}", details.collect::<Vec<_>>().join("; ")), pause))
    }

    async fn kill(&mut self) {
        if let Some(process) = self.process.take() {
            process.kill().await;
        }
    }

    async fn start(&mut self, launch: Result<Launch, String>) -> Result<Connection, String> {
        let launch = launch?;
        // The handshake comes first, because older servers take the newer opening badly.
        let connection = match self.connect(&launch, ClientLifecycleMode::Initialize).await? {
            Err(
                refusal @ (ClientInitializeError::JsonRpcError(_)
                | ClientInitializeError::TransportError { .. }),
            ) => {
                let modern = ClientLifecycleMode::Discover {
                    preferred_versions: vec![ProtocolVersion::LATEST],
                };
                self.connect(&launch, modern).await?.map_err(|_| refusal)
            }
            first => first,
        };
        let connection = connection.map_err(|error| match &error {
            ClientInitializeError::TransportError { error, .. } => causes(error),
            other => causes(other),
        })?;
        if connection.peer_info().is_some_and(|server| !server.protocol_version.has_initialize()) {
            subscribe(&connection).await;
        }
        refresh(&self.report, connection.peer(), &self.source).await?;
        Ok(connection)
    }

    async fn connect(
        &mut self,
        launch: &Launch,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Result<Connection, ClientInitializeError>, String> {
        let listener = Listener(self.report.clone());
        Ok(match launch {
            Launch::Stdio { command, args, env, cwd } => {
                let (process, transport) =
                    Process::start(command, args, env, cwd.as_deref(), self.remarks.clone())?;
                self.process = Some(process);
                listener.serve_with_lifecycle(transport, lifecycle).await
            }
            #[cfg(feature = "http")]
            Launch::Http { url, headers } => {
                listener
                    .serve_with_lifecycle(super::http::transport(url, headers)?, lifecycle)
                    .await
            }
            #[cfg(not(feature = "http"))]
            Launch::Http { .. } => return Err("this build has no `http` feature".to_owned()),
        })
    }
}

/// From protocol 2026-07-28 on, a server announces changes only to a client that asks.
async fn subscribe(connection: &Connection) {
    let listener = connection.service().clone();
    if let Ok(mut changes) =
        connection.listen(SubscriptionFilter::builder().tools_list_changed().build()).await
    {
        tokio::spawn(async move {
            while let Ok(Some(_)) = changes.next().await {
                listener.announce_change();
            }
        });
    }
}

async fn refresh(
    report: &watch::Sender<State>,
    peer: &Peer<RoleClient>,
    source: &Source,
) -> Result<(), String> {
    let announced = report.borrow().changes_announced;
    let listed = tokio::time::timeout(source.settings.startup_time(), list_tools(peer))
        .await
        .map_err(|_| "it did not list its tools in time".to_owned());
    let listed = listed.and_then(|listed| {
        listed.map_err(|error| format!("it did not list its tools: {}", causes(&error)))
    });
    report.send_modify(|state| {
        // After a fault the old list may name tools that are gone or have become writes.
        state.tools = listed
            .as_ref()
            .map(|listed| state.tools.replaced_by(listed, source))
            .unwrap_or_default();
        state.listing_fault =
            listed.as_ref().err().map(|cause| format!("has no tools now: {cause}"));
        if listed.is_ok() || state.peer.is_some() {
            (state.peer, state.changes_listed) = (Some(peer.clone()), announced);
        }
    });
    listed.map(drop)
}

async fn follow_changes(report: &watch::Sender<State>, peer: &Peer<RoleClient>, source: &Source) {
    let mut state = report.subscribe();
    while state.wait_for(|state| state.changes_listed < state.changes_announced).await.is_ok() {
        // A failure is in the warnings, and the next announcement is another chance.
        let _ = refresh(report, peer, source).await;
    }
}

/// An error with the innermost of its causes, which is the one that tells.
pub(super) fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let (outer, innermost) = (
        error.to_string(),
        std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string),
    );
    // The SDK names its transport's Rust type in brackets.
    let plain = outer.split_once("] error: ").map_or(outer.as_str(), |(_, plain)| plain);
    let plain = plain.strip_prefix("Io error: ").unwrap_or(plain);
    innermost
        .filter(|cause| !plain.contains(cause))
        .map_or(plain.to_owned(), |cause| format!("{plain}: {cause}"))
}
