//! Checks that an adapter keeps the contract.
//!
//! The suite needs to make tools appear in the host. A [`Fixture`] does that however the host allows:
//! by registering them, or by serving them from the far side of a connection.
//!
//! ```
//! use agent_jit_adapter::{Registry, conformance};
//!
//! let mut fixture = conformance::Registering::new(Registry::new());
//! assert_eq!(futures::executor::block_on(conformance::check(&mut fixture)), Ok(()));
//! ```

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use futures::channel::{mpsc, oneshot};
use futures::future::{self, Either};
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};

use crate::{
    CallContext, Cancellation, Executor, Registrar, Registration, Tool, ToolContract, ToolError,
    ToolErrorKind,
};

/// An adapter under test, with a way to change the tools behind it.
#[async_trait]
pub trait Fixture: Send {
    /// The adapter.
    fn executor(&self) -> &dyn Executor;

    /// Makes the tool available, in place of any with the same name, and gives the name that the
    /// adapter shows for it. Completes once the host knows of the change.
    async fn provide(&mut self, tool: Tool) -> String;

    /// Takes away the tool that was provided with this name. Completes once the host knows.
    async fn withdraw(&mut self, name: &str);

    /// A context for a caller who may use the provided tools.
    fn context(&self) -> CallContext {
        CallContext::new("conformance")
    }
}

/// The fixture for a host that can register tools itself. It tests the guards too.
#[derive(Debug)]
pub struct Registering<Host> {
    host: Host,
    guards: HashMap<String, Registration>,
}

impl<Host> Registering<Host> {
    /// A fixture around `host`.
    pub fn new(host: Host) -> Self {
        Self { host, guards: HashMap::new() }
    }
}

#[async_trait]
impl<Host: Executor + Registrar> Fixture for Registering<Host> {
    fn executor(&self) -> &dyn Executor {
        &self.host
    }

    async fn provide(&mut self, tool: Tool) -> String {
        let name = tool.contract().name.clone();
        self.guards.remove(&name);
        // A refusal shows up as a tool missing from the catalog.
        self.guards.extend(self.host.register(tool).ok().map(|guard| (name.clone(), guard)));
        name
    }

    async fn withdraw(&mut self, name: &str) {
        self.guards.remove(name);
    }
}

/// A rule of the contract that the adapter broke.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{rule}: expected {expected}, found {found}")]
pub struct Violation {
    /// The rule.
    pub rule: &'static str,
    /// What the rule asks for.
    pub expected: String,
    /// What the adapter did.
    pub found: String,
}

type Verdict = Result<(), Violation>;

/// Runs every check. Run it under a timeout: an adapter that cannot overlap calls, or that leaves a
/// dropped call running, makes it wait for ever.
///
/// # Errors
/// The first rule that the adapter breaks.
pub async fn check(fixture: &mut dyn Fixture) -> Verdict {
    catalog_is_live(fixture).await?;
    values_cross_unchanged(fixture).await?;
    failures_are_reported_once(fixture).await?;
    reads_overlap(fixture).await?;
    dropping_a_call_stops_it(fixture).await
}

/// One rule of a conformance suite.
///
/// # Errors
/// `found` is not `expected`.
pub fn expect<T: PartialEq + Debug>(
    rule: &'static str,
    found: T,
    expected: T,
) -> Result<(), Violation> {
    if found == expected {
        return Ok(());
    }
    Err(Violation { rule, expected: format!("{expected:?}"), found: format!("{found:?}") })
}

fn contract(name: &str) -> ToolContract {
    ToolContract::new(name, "A conformance probe.", json!({"type": "object"}))
}

fn echo(contract: ToolContract) -> Tool {
    Tool::new(contract, |_, arguments| future::ready(Ok(Arc::new(arguments))))
}

async fn catalog_is_live(fixture: &mut dyn Fixture) -> Verdict {
    let context = fixture.context();
    let schema = |field: &str| json!({"type": "object", "properties": {field: {"type": "string"}}});
    let mut name = String::new();
    for (field, read_only) in [("first", false), ("second", true)] {
        let mut provided = ToolContract::new("probe_live", field, schema(field));
        provided.output_schema = Some(schema(field));
        provided.behavior.read_only = read_only;
        name = fixture.provide(echo(provided.clone())).await;

        let host = fixture.executor();
        let shown = host.tool(&context, &name);
        let facts = |tool: &ToolContract| {
            // An adapter may declare output fields of its own beside the tool's.
            let declared =
                |field: &str| tool.output_schema.as_ref()?.get("properties")?.get(field).cloned();
            let schemas = (tool.input_schema.clone(), ["first", "second"].map(declared));
            (tool.description.clone(), schemas, tool.behavior.read_only)
        };
        expect(
            "the next lookup shows a new or replaced tool",
            shown.as_deref().map(facts),
            Some(facts(&provided)),
        )?;
        let shown = Vec::from_iter(shown);
        let listed = host.tools(&context).into_iter().filter(|tool| tool.name == name).collect();
        expect("the listing agrees with the lookup", &listed, &shown)?;
        let spelled = host.tools_spelled(&context, &crate::canonical_name(&name));
        expect("lookup by spelling agrees with the lookup", &spelled, &shown)?;
        let behavior = host.behavior(&context, &name, &json!({}));
        expect("a call is read-only as its tool states", behavior.read_only, read_only)?;
    }
    fixture.withdraw("probe_live").await;
    let host = fixture.executor();
    expect("the next lookup misses a removed tool", host.tool(&context, &name), None)?;
    let listed = host.tools(&context).iter().any(|tool| tool.name == name);
    expect("the listing misses a removed tool", listed, false)?;
    expect(
        "a removed tool cannot be called",
        host.call(&context, &name, json!({})).await.ok(),
        None,
    )
}

async fn values_cross_unchanged(fixture: &mut dyn Fixture) -> Verdict {
    let name = fixture.provide(echo(contract("probe_echo"))).await;
    let value = json!({"z": [1, -2.5, null, true], "a": {"text": "é\n\"世界\" 🚢"}, "id": 9_007_199_254_740_991_u64});
    let reply = fixture.executor().call(&fixture.context(), &name, value.clone()).await;
    fixture.withdraw("probe_echo").await;
    expect(
        "arguments and results keep their values and key order",
        reply.map(|v| v.to_string()),
        Ok(value.to_string()),
    )
}

async fn failures_are_reported_once(fixture: &mut dyn Fixture) -> Verdict {
    let attempts = Arc::new(AtomicUsize::new(0));
    let counter = attempts.clone();
    let failing = Tool::new(contract("probe_fail"), move |_, _| {
        counter.fetch_add(1, Ordering::SeqCst);
        future::ready(Err(ToolError::failed("the probe's own words")))
    });
    let name = fixture.provide(failing).await;
    let context = fixture.context();
    let error = fixture.executor().call(&context, &name, json!({})).await.err();
    let report =
        error.map(|error| (error.kind(), error.message().contains("the probe's own words")));
    expect("a failure keeps its kind and message", report, Some((ToolErrorKind::Failed, true)))?;
    expect("a failed call is not retried", attempts.load(Ordering::SeqCst), 1)?;

    let cancelled = context.with_cancellation(Cancellation::default());
    cancelled.cancellation().cancel();
    let _ = fixture.executor().call(&cancelled, &name, json!({})).await;
    fixture.withdraw("probe_fail").await;
    expect("a call in a cancelled context does not start", attempts.load(Ordering::SeqCst), 1)
}

/// A tool whose calls each hand over a sender, and then wait for their result to come through it.
fn held(name: &str) -> (Tool, mpsc::UnboundedReceiver<oneshot::Sender<Value>>) {
    let (announce, started) = mpsc::unbounded();
    let tool = Tool::new(contract(name), move |_, _| {
        let (release, released) = oneshot::channel();
        let _ = announce.unbounded_send(release);
        released.map(|result| result.map(Arc::new).map_err(ToolError::failed))
    });
    (tool.read_only(), started)
}

async fn reads_overlap(fixture: &mut dyn Fixture) -> Verdict {
    let (tool, started) = held("probe_overlap");
    let name = fixture.provide(tool).await;
    let context = fixture.context();
    let calls =
        future::try_join_all([0, 1].map(|_| fixture.executor().call(&context, &name, json!({}))));
    let release_both = async {
        for release in started.take(2).collect::<Vec<_>>().await {
            let _ = release.send(json!({}));
        }
        future::pending::<()>().await;
    };
    let finished = match future::select(calls, release_both.boxed()).await {
        Either::Left((replies, _)) => replies.map(|replies| replies.len()),
        Either::Right(_) => Ok(0),
    };
    fixture.withdraw("probe_overlap").await;
    expect("two reads can be in flight at once", finished, Ok(2))
}

async fn dropping_a_call_stops_it(fixture: &mut dyn Fixture) -> Verdict {
    let (tool, mut started) = held("probe_drop");
    let name = fixture.provide(tool).await;
    let context = fixture.context();
    let call = fixture.executor().call(&context, &name, json!({}));
    let running = match future::select(call, started.next()).await {
        Either::Left(_) => None,
        Either::Right((running, _dropped_call)) => running,
    };
    expect("a call stays in flight until its tool answers", running.is_some(), true)?;
    if let Some(mut running) = running {
        running.cancellation().await;
    }
    fixture.withdraw("probe_drop").await;
    Ok(())
}
