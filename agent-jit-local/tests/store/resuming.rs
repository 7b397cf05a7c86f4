//! Runs that earlier releases stored go on in today's engine.
//!
//! `format-2.sql` is SQLite's dump of a database that the first release of that format wrote. It must
//! never be written anew: a later format gets a file of its own.

use std::sync::Mutex;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Clock, Registry, Tool, ToolContract, ToolError};
use agent_jit_core::{Engine, ExecuteRequest};
use agent_jit_local::FileStore;
use futures::future::{BoxFuture, pending, ready};
use tempfile::TempDir;

use super::migration::{FAILED, OLD_CALLER, TIME, old_state};
use super::*;

const SEND_TO_ALL: &str = "return [send(to=user.id) for user in users()]";

/// A minute after the fixtures were written, so that their runs are still guarded.
struct SoonAfter;

impl Clock for SoonAfter {
    fn unix_time(&self) -> Duration {
        Duration::from_millis(TIME + 60_000)
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        Box::pin(pending())
    }
}

struct Host {
    engine: Engine,
    tools: Registry,
    sent: Arc<Mutex<Vec<Value>>>,
}

impl Host {
    fn new(store: FileStore) -> Self {
        let contract = |name| ToolContract::new(name, "", json!({"additionalProperties": true}));
        let users = |_: &_, _| ready(Ok(Arc::new(json!([{"id": 1}, {"id": 2}]))));
        let sent: Arc<Mutex<Vec<Value>>> = Arc::default();
        let log = sent.clone();
        let send = move |_: &_, arguments: Value| {
            log.lock().unwrap().push(arguments["to"].clone());
            ready(Ok::<_, ToolError>(Arc::new(format!("m{}", arguments["to"]).into())))
        };
        let tools =
            [Tool::new(contract("users"), users).read_only(), Tool::new(contract("send"), send)];
        let engine = Engine::on_clock(Arc::new(SoonAfter)).with_store(store);
        Self { engine, tools: Registry::with_tools(tools).unwrap(), sent }
    }

    fn reply(&self, caller: &str, request: Value) -> Result<String, String> {
        let request: ExecuteRequest = serde_json::from_value(request).unwrap();
        let context = CallContext::new(caller);
        block_on(self.engine.answer(&self.tools, &context, &request, None)).unwrap().reply()
    }

    /// The run has sent to user 1, and failed to send to user 2.
    fn assert_guarded_until_resumed(&self, caller: &str, run: &str, resume: Value) {
        let stopped = self.reply(caller, json!({"source": "return send(to=1)"})).unwrap_err();
        assert!(stopped.contains(&format!("resume: \"{run}\"")), "{stopped}");
        let reply = self.reply(caller, resume).unwrap();
        assert!(reply.contains(r#"["m1","m2"]"#), "{reply}");
        assert_eq!(*self.sent.lock().unwrap(), [2]);
    }
}

#[test]
fn a_failed_run_of_format_1_guards_and_resumes() {
    let (_state, store) = old_state();
    let resume = json!({"resume": FAILED, "source": SEND_TO_ALL});
    Host::new(store).assert_guarded_until_resumed(OLD_CALLER, FAILED, resume);
}

#[test]
fn a_database_of_format_2_opens_whole() {
    let state = TempDir::new().unwrap();
    let database = rusqlite::Connection::open(state.path().join("runs.sqlite")).unwrap();
    database.execute_batch(include_str!("format-2.sql")).unwrap();
    drop(database);
    let store = FileStore::new(state.path());
    let host = Host::new(store.clone());

    let states = ["r0", "r1", "r2"].map(|run| state_of(&store, run));
    assert_eq!(states, [RunState::Finished, RunState::Waiting, RunState::Failed]);
    let waiting = block_on(host.engine.report(&CallContext::new(CALLER), "r1")).unwrap();
    assert_eq!(waiting.preview.unwrap().effects[0].arguments, json!({"to": "é"}));
    let value = host.reply(CALLER, json!({"source": "return result('r0')"}));
    assert_eq!(value.as_deref(), Ok(r#"{"sent":"m0","half":0.5}"#));
    host.assert_guarded_until_resumed(CALLER, "r2", json!({"resume": "r2"}));
}
