//! A user with a Temporal server of their own.

use std::net::{TcpListener, TcpStream};
use std::ops::Deref;

use serde_json::Value;

use crate::user::{Ended, Running, User, wait_until};

pub(crate) struct Cluster {
    // Before the user, whose directory it writes to.
    server: Option<Running>,
    pub(crate) user: User,
    pub(crate) port: u16,
    server_options: String,
}

/// Holds a port that the system will not give to anyone else for a while.
pub(crate) fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // The side that closes first lingers, which keeps the port from being picked again but not from being bound.
    let _client = TcpStream::connect(address).unwrap();
    drop(listener.accept().unwrap());
    address.port()
}

/// Points `user` at a port, and away from any settings of the person who runs the tests.
pub(crate) fn point(user: &mut User, port: u16) {
    user.environment = vec![
        ("TEMPORAL_ADDRESS", format!("127.0.0.1:{port}")),
        ("TEMPORAL_CONFIG_FILE", user.path("temporal.toml").display().to_string()),
        ("TEMPORAL_VERSION_CHECK_DISABLED", "1".to_owned()),
    ];
}

impl Cluster {
    /// With a server that keeps its state in memory.
    pub(crate) fn new() -> Self {
        Self::with_options("")
    }

    /// With a server that can be restarted.
    pub(crate) fn on_disk() -> Self {
        Self::with_options("--db-filename ../temporal.db --sqlite-pragma journal_mode=wal")
    }

    pub(crate) fn with_options(options: &str) -> Self {
        let mut cluster = Self::without_server(User::new());
        cluster.server_options = options.to_owned();
        cluster.start_server();
        cluster
    }

    pub(crate) fn without_server(mut user: User) -> Self {
        let port = free_port();
        point(&mut user, port);
        Self { server: None, user, port, server_options: String::new() }
    }

    pub(crate) fn start_server(&mut self) {
        let Self { port, server_options, .. } = &self;
        self.start_server_by(&format!(
            "temporal server start-dev --headless --ip 127.0.0.1 --port {port} {server_options}"
        ));
    }

    pub(crate) fn start_server_by(&mut self, command: &str) {
        let mut server = Running::start(self.shell(&format!("exec {command}")));
        wait_until("the server", || {
            assert!(!server.has_ended(), "{}", server.stderr());
            TcpStream::connect(("127.0.0.1", self.port)).is_ok()
                && self.temporal("workflow count").status == Some(0)
        });
        self.server = Some(server);
    }

    /// `kill -9`.
    pub(crate) fn kill_server(&mut self) {
        self.server.take().unwrap().kill();
    }

    /// A worker for the user's script.
    pub(crate) fn worker(&self, options: &str) -> Running {
        ready(self.start(&format!("worker --agent 'sh agent.sh' {options}")))
    }

    /// Temporal's own command.
    pub(crate) fn temporal(&self, line: &str) -> Ended {
        let mut command = self.program("temporal");
        command.args(shlex::split(line).unwrap());
        Running::start(command).end()
    }

    /// The workflow history of the run `r`.
    pub(crate) fn history(&self) -> Value {
        self.temporal("workflow show --workflow-id jimu/r --output json").exits(0).json()
    }
}

pub(crate) fn ready(mut worker: Running) -> Running {
    wait_until("the worker", || worker.stderr().contains("Working on") || worker.has_ended());
    assert!(!worker.has_ended(), "{}", worker.stderr());
    worker
}

impl Deref for Cluster {
    type Target = User;

    fn deref(&self) -> &User {
        &self.user
    }
}
