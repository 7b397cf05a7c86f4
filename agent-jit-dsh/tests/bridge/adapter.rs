//! `DshHost` as an adapter.

use std::sync::Arc;

use agent_jit_adapter::conformance::{self, Fixture, Registering};
use agent_jit_adapter::{
    CallContext, Catalog, Executor, Overlap, Registry, Tool, ToolContract, ToolErrorKind,
    async_trait,
};
use agent_jit_dsh::{DshHost, Port};
use futures::executor::block_on;
use serde_json::json;

use crate::stand_in::{StandIn, echoes};

fn connect(tools: Registry) -> (Arc<StandIn>, Port) {
    let (dsh, settled) = StandIn::new(tools);
    let port = Port::new(dsh.clone());
    let settler = port.clone();
    std::thread::spawn(move || {
        settled.iter().for_each(|(job, result)| settler.settle(job, result))
    });
    (dsh, port)
}

struct Configured {
    far_side: Registering<Registry>,
    port: Port,
    host: DshHost,
}

#[async_trait]
impl Fixture for Configured {
    fn executor(&self) -> &dyn Executor {
        &self.host
    }

    /// Only the configuration can say that a tool is read-only.
    async fn provide(&mut self, tool: Tool) -> String {
        let read_only = tool.contract().behavior.read_only.then(|| tool.contract().name.clone());
        self.host = DshHost::new(self.port.clone(), read_only.into_iter().collect());
        self.far_side.provide(tool).await
    }

    async fn withdraw(&mut self, name: &str) {
        self.far_side.withdraw(name).await;
    }
}

#[test]
fn it_passes_the_conformance_suite() {
    let (dsh, port) = connect(Registry::new());
    let host = DshHost::new(port.clone(), Vec::new());
    let mut fixture = Configured { far_side: Registering::new(dsh.tools.clone()), port, host };
    assert_eq!(block_on(conformance::check(&mut fixture)), Ok(()));
}

#[test]
fn a_contract_is_kept_until_its_tool_is_replaced() {
    let (dsh, port) = connect(Registry::new());
    let (host, mut far_side) =
        (DshHost::new(port, Vec::new()), Registering::new(dsh.tools.clone()));
    for description in ["first", "second"] {
        let contract = ToolContract::new("probe", description, json!({}));
        block_on(far_side.provide(Tool::new(contract, |_, _| std::future::pending())));
        let [once, again] = [(); 2].map(|()| host.tool(&CallContext::default(), "probe").unwrap());
        assert_eq!(once.description, description);
        assert!(Arc::ptr_eq(&once, &again));
    }
}

#[test]
fn dsh_decides_what_overlaps_and_the_configuration_what_only_reads() {
    let host =
        DshHost::new(connect(echoes(&["exclusive", "parallel"])).1, vec!["exclusive".to_owned()]);
    let facts = ["exclusive", "parallel"]
        .map(|name| host.behavior(&CallContext::default(), name, &json!({})));
    assert_eq!(
        facts.map(|facts| (facts.read_only, facts.overlap)),
        [(true, Overlap::No), (false, Overlap::Yes)]
    );
}

#[test]
fn a_failure_says_whether_the_effect_may_have_happened() {
    use ToolErrorKind::{Denied, Failed, Interrupted};
    let cases = [
        (json!({"reached": "gate"}), Denied),
        (json!({"reached": "tool", "code": "FS_SANDBOX_DENIED"}), Denied),
        (
            json!({"reached": "tool", "message": "the user rejected escalating this command"}),
            Denied,
        ),
        (json!({"reached": "tool"}), Failed),
        (json!({"reached": "tool", "code": "FS_NOT_FOUND"}), Failed),
        (json!({"reached": "gate", "code": "ABORTED_BEFORE_DISPATCH"}), Failed),
        (json!({"reached": "tool", "code": "ABORTED"}), Interrupted),
        (json!({"reached": "tool", "code": "TOOL_TIMEOUT"}), Interrupted),
        (json!({"reached": "tool", "code": "INVALID_TOOL_OUTPUT"}), Interrupted),
        (json!({"reached": "review"}), Interrupted),
        (json!({"message": "the shim threw"}), Interrupted),
        (json!("not a fault"), Interrupted),
    ];
    let (dsh, port) = connect(Registry::new());
    let host = DshHost::new(port, Vec::new());
    for (fault, kind) in cases {
        dsh.script.lock().unwrap().push_back(json!({"Err": fault}));
        let error = block_on(host.call(&CallContext::default(), "write", json!({}))).unwrap_err();
        assert_eq!(error.kind(), kind, "{fault}");
    }
    dsh.script.lock().unwrap().push_back(json!({"Err": {"reached": "tool"}}));
    let error = block_on(host.call(&CallContext::default(), "subagent", json!({}))).unwrap_err();
    assert_eq!(error.kind(), Interrupted, "another agent may have acted before it failed");
}
