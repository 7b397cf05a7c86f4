//! One server's life: starting it, following its tools, and ending it.

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService,
};
use rmcp::{ClientHandler, Peer, RoleClient};
use tokio::sync::watch;

use super::listing::{Tools, list_tools};
use super::stdio::{Process, Remarks};
use crate::config::{Launch, Settings};

/// How long a server gets to end by itself.
pub(super) const GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct State {
    /// Those of a server that has died stay, so that a call gets an error that says so.
    pub(super) tools: Tools,
    pub(super) peer: Option<Peer<RoleClient>>,
    /// Why it cannot be called, as the rest of a sentence about it.
    pub(super) failure: Option<String>,
    /// The list is known to be current once the two are equal.
    pub(super) changes_announced: u64,
    pub(super) changes_listed: u64,
    pub(super) warnings: Vec<String>,
}

/// The task that owns a server's connection and process.
pub(super) struct Keeper {
    prefix: String,
    settings: Arc<Settings>,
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
    pub(super) fn new(
        prefix: String,
        settings: Arc<Settings>,
        report: watch::Sender<State>,
        remarks: Remarks,
    ) -> Self {
        Self { prefix, settings, report, remarks, process: None }
    }

    /// Runs until the server ends or `stopped` changes or closes. Dropping `stopped` tells that it is over.
    pub(super) async fn keep(mut self, launch: Result<Launch, String>, mut stopped: watch::Receiver<bool>) {
        let mut stop = std::pin::pin!(stopped.changed());
        let limit = self.settings.startup_time();
        let started = tokio::select! {
            started = tokio::time::timeout(limit, self.start(launch)) => started.unwrap_or(Err(format!("it gave no answer in {limit:?}"))),
            // A server that has not answered yet has nothing to finish.
            _ = &mut stop => return self.kill().await,
        };
        let (what, cause) = match started {
            Ok(connection) => {
                let (peer, closer) = (connection.peer().clone(), connection.cancellation_token());
                let mut closed = std::pin::pin!(connection.waiting());
                tokio::select! {
                    _ = &mut closed => {}
                    () = Process::ended(self.process.as_mut(), GRACE) => closer.cancel(),
                    () = follow_changes(&self.report, &peer, &self.prefix, &self.settings) => {}
                    _ = &mut stop => {
                        // Cancellations of calls that were just dropped go out first.
                        tokio::task::yield_now().await;
                        closer.cancel();
                        let _ = tokio::time::timeout(GRACE, async { (closed.await, Process::ended(self.process.as_mut(), Duration::ZERO).await) }).await;
                        return self.kill().await;
                    }
                }
                ("has stopped", "its connection closed".to_owned())
            }
            Err(cause) => ("did not start", cause),
        };
        let exit = Process::exit(self.process.as_mut(), GRACE).await;
        self.kill().await;
        let details = [exit.unwrap_or(cause)]
            .into_iter()
            .chain(self.remarks.noise().map(|noise| format!("it {noise}")))
            .chain(self.remarks.last_errors());
        self.report.send_modify(|state| {
            state.failure = Some(format!("{what}: {}", details.collect::<Vec<_>>().join("; ")))
        });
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
                let modern =
                    ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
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
        refresh(&self.report, connection.peer(), &self.prefix, &self.settings).await?;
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
                listener.serve_with_lifecycle(super::http::transport(url, headers)?, lifecycle).await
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
    prefix: &str,
    settings: &Settings,
) -> Result<(), String> {
    let announced = report.borrow().changes_announced;
    let listed = tokio::time::timeout(settings.startup_time(), list_tools(peer))
        .await
        .map_err(|_| "it did not list its tools in time".to_owned());
    let listed = listed
        .and_then(|listed| listed.map_err(|error| format!("it did not list its tools: {}", causes(&error))));
    report.send_modify(|state| {
        match &listed {
            Ok(listed) => (state.tools, state.warnings) = state.tools.replaced_by(listed, prefix, settings),
            // The old list may name tools that are gone or have become writes.
            Err(cause) => {
                (state.tools, state.warnings) = (Tools::default(), vec![format!("has no tools now: {cause}")])
            }
        }
        if listed.is_ok() || state.peer.is_some() {
            (state.peer, state.changes_listed) = (Some(peer.clone()), announced);
        }
    });
    listed.map(drop)
}

async fn follow_changes(
    report: &watch::Sender<State>,
    peer: &Peer<RoleClient>,
    prefix: &str,
    settings: &Settings,
) {
    let mut state = report.subscribe();
    while state.wait_for(|state| state.changes_listed < state.changes_announced).await.is_ok() {
        // A failure is in the warnings, and the next announcement is another chance.
        let _ = refresh(report, peer, prefix, settings).await;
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
    innermost
        .filter(|cause| !plain.contains(cause))
        .map_or(plain.to_owned(), |cause| format!("{plain}: {cause}"))
}
