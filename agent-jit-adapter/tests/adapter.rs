//! The registry, its wrappers and the conformance suite itself.
#![cfg(test)]

use std::sync::{Arc, Mutex};

use agent_jit_adapter::conformance::{self, Registering};
use agent_jit_adapter::*;
use futures::executor::block_on;
use serde_json::{Value, json};

fn echo(name: &str) -> Tool {
    Tool::new(ToolContract::new(name, "", json!({})), |_, arguments| async { Ok(arguments.into()) })
}

fn names(catalog: &dyn Catalog) -> Vec<String> {
    catalog.tools(&CallContext::default()).iter().map(|tool| tool.name.clone()).collect()
}

#[test]
fn the_registry_conforms_behind_each_pointer() {
    assert_eq!(
        block_on(conformance::check(&mut Registering::new(Arc::new(Registry::new())))),
        Ok(())
    );
    assert_eq!(
        block_on(conformance::check(&mut Registering::new(Box::new(Registry::new())))),
        Ok(())
    );
}

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    CachesLookups,
    Retries,
    IgnoresCancellation,
    SortsKeys,
    NeverUnregisters,
}

struct Flawed(Registry, Flaw, Mutex<Option<Arc<ToolContract>>>);

impl Catalog for Flawed {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        let live = self.0.tool(context, name)?;
        Some(if self.1 == Flaw::CachesLookups {
            self.2.lock().unwrap().get_or_insert(live).clone()
        } else {
            live
        })
    }
    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.0.tools(context)
    }
}

#[async_trait]
impl Executor for Flawed {
    async fn call(&self, context: &CallContext, name: &str, mut arguments: Value) -> ToolResult {
        match self.1 {
            Flaw::Retries => drop(self.0.call(context, name, arguments.clone()).await),
            Flaw::IgnoresCancellation => {
                return self.0.call(&CallContext::default(), name, arguments).await;
            }
            Flaw::SortsKeys => arguments.sort_all_objects(),
            _ => {}
        }
        self.0.call(context, name, arguments).await
    }
}

impl Registrar for Flawed {
    fn register(&self, tool: Tool) -> Result<Registration, RegisterError> {
        let guard = self.0.register(tool)?;
        Ok(if self.1 == Flaw::NeverUnregisters {
            Registration::new(move || guard.keep())
        } else {
            guard
        })
    }
}

#[test]
fn the_suite_catches_flawed_adapters() {
    for (flaw, rule) in [
        (Flaw::CachesLookups, "the next lookup shows a new or replaced tool"),
        (Flaw::NeverUnregisters, "the next lookup shows a new or replaced tool"),
        (Flaw::Retries, "a failed call is not retried"),
        (Flaw::IgnoresCancellation, "a call in a cancelled context does not start"),
        (Flaw::SortsKeys, "arguments and results keep their values and key order"),
    ] {
        let mut fixture = Registering::new(Flawed(Registry::new(), flaw, Mutex::default()));
        assert_eq!(block_on(conformance::check(&mut fixture)).unwrap_err().rule, rule);
    }
}

#[test]
fn a_refused_batch_registers_nothing() {
    let registry = Registry::with_tools([echo("b")]).unwrap();
    let refusal = registry.register_all(vec![echo("a"), echo("b")]).unwrap_err();
    assert_eq!(refusal, RegisterError::Duplicate("b".into()));
    assert_eq!(names(&registry), ["b"]);

    registry.register_all(vec![echo("c"), echo("a")]).unwrap().keep();
    assert_eq!(names(&registry), ["a", "b", "c"]);
}

#[test]
fn filters_hide_tools_from_lookups_and_calls() {
    let registry = Registry::with_tools(["a.x", "b", "c"].map(echo)).unwrap();
    let all = ToolFilter::default;
    for (filter, visible) in [
        (all(), vec!["a.x", "b", "c"]),
        (all().allow(Vec::<String>::new()), vec![]),
        (all().allow(["b", "a_x"]), vec!["b"]),
        (all().deny(["a_x"]), vec!["b", "c"]),
        (all().deny(["a_*"]).allow(["a.*", "c*"]), vec!["c"]),
        (all().allow(["*c", "c*c", "*.*"]).deny(["*a*_*"]), vec!["c"]),
        (all().only_reads().always(["b"]), vec!["b"]),
        (all().allow(["b", "c"]).deny(["c"]), vec!["b"]),
    ] {
        let host = Filtered::new(registry.clone(), filter);
        assert_eq!(names(&host), visible);
        let context = CallContext::default();
        for name in ["a.x", "b", "c"] {
            let shown = visible.contains(&name);
            assert_eq!(host.tool(&context, name).is_some(), shown);
            assert_eq!(
                host.tools_spelled(&context, &canonical_name(name)).len(),
                usize::from(shown)
            );
            assert_eq!(block_on(host.call(&context, name, json!({}))).is_ok(), shown);
        }
    }
}

#[test]
fn a_typed_tool_derives_its_schemas_and_sees_its_caller() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Greet {
        /// How to begin.
        greeting: String,
    }
    let tool = Tool::typed("greet", "", |context, args: Greet| async move {
        Ok(format!("{} {} {}", args.greeting, context.caller(), context.host_data::<u8>().unwrap()))
    });
    assert_eq!(
        tool.contract().input_schema["properties"]["greeting"]["description"],
        "How to begin."
    );
    assert_eq!(tool.contract().output_schema, Some(json!({"type": "string"})));

    let context = CallContext::new("agent").with_host_data(7_u8);
    assert_eq!(*block_on(tool.call(&context, json!({"greeting": "hi"}))).unwrap(), "hi agent 7");
    let error = block_on(tool.call(&context, json!({}))).unwrap_err();
    assert_eq!(error.message(), "invalid arguments: missing field `greeting`");
}

#[test]
fn read_only_can_depend_on_the_arguments() {
    let registry =
        Registry::with_tools([echo("sql").read_only_when(|args| args["verb"] == "select")])
            .unwrap();
    let read_only =
        |verb| registry.behavior(&CallContext::default(), "sql", &json!({"verb": verb})).read_only;
    assert_eq!((read_only("select"), read_only("drop")), (true, false));
}

#[test]
fn recordings_match_equal_arguments() {
    let text = "\u{feff}{\"tools\": [{\"name\": \"t\", \"inputSchema\": {}, \"responses\": [\r\n
        {\"arguments\": {\"a\": 1, \"b\": [2.0]}, \"result\": null},
        {\"arguments\": {\"a\": 2}, \"error\": \"no\"}]}]}";
    let tool = recorded_tools(text).unwrap().remove(0);
    let call = |arguments| {
        block_on(tool.call(&CallContext::default(), arguments)).map_err(|e| e.to_string())
    };
    assert_eq!(call(json!({"b": [2], "a": 1.0})), Ok(Arc::new(Value::Null)));
    assert_eq!(call(json!({"a": 2})), Err("no".into()));
    assert_eq!(call(json!({"a": true})), Err("no recorded response has these arguments".into()));

    let unclear =
        r#"{"tools": [{"name": "t", "inputSchema": {}, "responses": [{"arguments": {}}]}]}"#;
    assert!(matches!(recorded_tools(unclear), Err(RecordedToolsError::UnclearResponse(_))));
}

#[test]
fn in_a_combined_host_the_first_tool_with_a_name_wins() {
    let first = Registry::with_tools([echo("b").read_only()]).unwrap();
    let host = Combined(first, Registry::with_tools(["a", "b"].map(echo)).unwrap());
    let context = CallContext::default();
    assert_eq!(names(&host), ["b", "a"]);
    assert!(
        host.behavior(&context, "b", &json!({})).read_only
            && host.tools_spelled(&context, "b").len() == 1
    );
    assert_eq!(*block_on(host.call(&context, "a", json!({"n": 1}))).unwrap(), json!({"n": 1}));
}
