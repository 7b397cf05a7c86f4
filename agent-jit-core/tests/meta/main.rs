//! The meta-tools, as a host's model uses them.
#![cfg(test)]

mod catalogs;
mod search;

use std::sync::Arc;

use agent_jit_adapter::{
    CallContext, Catalog, Executor, Registrar, Registry, Tool, ToolContract, ToolFilter,
};
use agent_jit_core::{
    DESCRIBE_TOOL, EXECUTE_TOOL, Engine, MANUAL, MetaToolOptions, RunOptions, sample_tools,
};
use futures::executor::block_on;
use serde_json::{Value, json};

fn tool(name: &str, description: &str, input: Value, output: Option<Value>) -> Tool {
    let contract =
        ToolContract { output_schema: output, ..ToolContract::new(name, description, input) };
    Tool::new(contract, |_, arguments| async { Ok(Arc::new(arguments)) })
}

fn echo(name: &str, parameter: &str) -> Tool {
    tool(name, "", json!({"type": "object", "properties": {parameter: {"type": "integer"}}}), None)
}

fn installed(tools: impl IntoIterator<Item = Tool>, options: MetaToolOptions) -> Registry {
    let host = Registry::with_tools(tools).unwrap();
    Engine::new().install(host.clone(), options).unwrap().keep();
    host
}

fn ask(host: &Registry, tool: &str, arguments: Value) -> Result<String, String> {
    let reply = block_on(host.call(&CallContext::default(), tool, arguments));
    reply.map(|text| text.as_str().unwrap().to_owned()).map_err(|error| error.to_string())
}

fn execute(host: &Registry, source: &str) -> Result<String, String> {
    ask(host, EXECUTE_TOOL, json!({"source": source}))
}

#[test]
fn a_change_to_the_catalog_shows_in_the_next_compile() {
    let host = installed([], MetaToolOptions::default());
    assert!(execute(&host, "return t(a=1)").unwrap_err().contains("unknown_tool"));
    let guard = host.register(echo("t", "a")).unwrap();
    assert_eq!(execute(&host, "return t(a=1)").unwrap(), r#"{"a":1}"#);
    drop(guard);
    let guard = host.register(echo("t", "b")).unwrap();
    assert!(execute(&host, "return t(a=1)").unwrap_err().contains("unknown_argument"));
    assert_eq!(execute(&host, "return t(b=1)").unwrap(), r#"{"b":1}"#);
    drop(guard);
    assert!(execute(&host, "return t(b=1)").unwrap_err().contains("unknown_tool"));
}

#[test]
fn a_program_does_not_run_against_a_replaced_tool() {
    let (engine, context) = (Engine::new(), CallContext::default());
    let program = engine
        .compile(&Registry::with_tools([echo("t", "a")]).unwrap(), &context, "return t(a=1)")
        .unwrap();
    let run_on = |tool| {
        block_on(engine.run(
            &Registry::with_tools([tool]).unwrap(),
            &context,
            &program,
            RunOptions::default(),
        ))
    };
    assert_eq!(run_on(echo("t", "a")).counts.calls, 1);
    let outcome = run_on(echo("t", "b"));
    assert!(
        outcome.counts.calls == 0 && outcome.reply().unwrap_err().contains("removed or changed")
    );
}

#[test]
fn programs_cannot_reach_hidden_tools_or_the_meta_tools() {
    let options = MetaToolOptions {
        host_tools: ToolFilter::default().allow(["a", "b.x", EXECUTE_TOOL]).deny(["b_x"]),
        ..MetaToolOptions::default()
    };
    let host = installed(["a", "b.x", "c"].map(|name| echo(name, "n")), options);
    assert!(execute(&host, "return a()").is_ok());
    for call in [
        "b.x()",
        "b_x()",
        "tool('b.x')",
        "c()",
        "jit_execute_program(source='return 1')",
        "tool('jit-describe.tools')",
    ] {
        assert!(
            execute(&host, &format!("return {call}")).unwrap_err().contains("unknown_tool"),
            "{call}"
        );
    }
    assert_eq!(ask(&host, DESCRIBE_TOOL, json!({})).unwrap(), "a(n?: int) -> any\n  [effect]");
}

#[test]
fn sample_tools_come_only_with_experiment_mode_and_pass_every_filter() {
    let source = "return [crm.search_customers(limit=2).id, web_search(n=1)]";
    assert!(
        execute(&installed([echo("web_search", "n")], MetaToolOptions::default()), source).is_err()
    );
    let options = MetaToolOptions {
        experiment_mode: true,
        host_tools: ToolFilter::default().allow(["web_search"]),
        observer: None,
    };
    let host = installed([echo("web_search", "n")], options);
    assert_eq!(execute(&host, source).unwrap(), r#"[["cust-1","cust-2"],{"n":1}]"#);
    assert!(host.tools(&CallContext::default()).iter().all(|tool| !tool.name.contains('.')));
}

#[test]
fn installing_is_all_or_nothing_and_can_be_undone() {
    let options = || MetaToolOptions { experiment_mode: true, ..MetaToolOptions::default() };
    let count = |host: &Registry| host.tools(&CallContext::default()).len();
    let taken = Registry::with_tools([echo(EXECUTE_TOOL, "n")]).unwrap();
    assert!(Engine::new().install(taken.clone(), options()).is_err());
    assert_eq!(count(&taken), 1);
    let host = Registry::new();
    let guard = Engine::new().install(host.clone(), options()).unwrap();
    assert_eq!(count(&host), 13);
    drop(guard);
    assert_eq!(count(&host), 0);
}

#[test]
fn sample_tools_honour_their_arguments() {
    assert!(sample_tools().iter().all(|tool| tool.contract().description.contains("sample")));
    let host = installed(sample_tools(), MetaToolOptions::default());
    for (expression, value) in [
        ("len(github.search_repositories(query='dsl', limit=2))", json!(2)),
        (
            "github.search_repositories(query='agent language:go').full_name",
            json!(["sample/tool-router"]),
        ),
        ("github.search_repositories(query='absent')", json!([])),
        ("github.get_repository('sample/rules-dsl').archived", json!(true)),
        ("try(github.get_repository('absent')).ok", json!(false)),
        ("github.get_languages('sample/tool-router')", json!({"Go": 0.95, "Shell": 0.05})),
        (
            "github.list_contributors('sample/query-dsl', per_page=2).contributions",
            json!([912, 340]),
        ),
        ("github.get_contributor_stats('sample/prompt-kit').total_contributions", json!(81)),
        ("github.list_commits('sample/config-lang', per_page=2).recent", json!([38, 37])),
        ("github.list_commits('sample/empty-starter').latest_commit_at", json!(null)),
        ("try(crm.get_customer('cust-9')).ok", json!(false)),
        (
            "map(users.list_users(), email.prepare(to=_.email, name=_.name))[1].to",
            json!("user2@example.com"),
        ),
        ("web_search('schema').results.title", json!(["JSON Schema for tool authors"])),
    ] {
        assert_eq!(
            execute(&host, &format!("return {expression}")),
            Ok(value.to_string()),
            "{expression}"
        );
    }
}

#[test]
fn bad_arguments_are_named() {
    let host = installed([], MetaToolOptions::default());
    for (tool, arguments, cause) in [
        (EXECUTE_TOOL, json!({}), "give `source`, or `resume` a run"),
        (EXECUTE_TOOL, json!({"source": " \n"}), "the program is empty"),
        (EXECUTE_TOOL, json!({"source": "return 1", "code": ""}), "unknown field `code`"),
        (
            EXECUTE_TOOL,
            json!({"source": "return 1", "resume": "r1", "fresh": true}),
            "one or the other",
        ),
        (DESCRIBE_TOOL, json!({"tool_names": "a"}), "expected a sequence"),
        (DESCRIBE_TOOL, json!({"tool_names": ["a"]}), "There is no tool \"a\""),
    ] {
        let error = ask(&host, tool, arguments).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(
        ask(&host, EXECUTE_TOOL, json!({"source": "return 1", "resume": "", "fresh": null}))
            .unwrap(),
        "1"
    );
}

#[test]
fn describe_shows_a_spelling_that_compiles() {
    let names = ["get-sum", "a.b-c", "a-b.c", "map", "2fa", "is.up", "with space", "len"];
    let host = installed(names.map(|name| echo(name, "n")), MetaToolOptions::default());
    for name in names {
        let described = ask(&host, DESCRIBE_TOOL, json!({"tool_names": [name]})).unwrap();
        let call = described.split(" -> ").next().unwrap().replace("n?: int", "n=1");
        assert_eq!(
            execute(&host, &format!("return {call}")).as_deref(),
            Ok(r#"{"n":1}"#),
            "{described}"
        );
    }
}

#[test]
fn names_and_descriptions_stay_text() {
    let name = "x\"]\n    click c0 <b>";
    let host = Registry::with_tools([tool(name, "one\n\nfake() -> str\u{1b}[2J", json!({}), None)])
        .unwrap();
    let (engine, context) = (Engine::new(), CallContext::default());
    assert_eq!(engine.describe(&host, &context, &Default::default()).text.lines().count(), 2);
    let graph = engine
        .compile(&host, &context, &format!("return tool({name:?})"))
        .unwrap()
        .explain()
        .mermaid();
    assert_eq!(
        graph.lines().nth(1).unwrap().trim(),
        r#"c0[["x#34;#93;#10;    click c0 #60;b#62;<br/>line 1: effect"]]"#
    );
}

#[test]
fn both_meta_tools_fit_in_five_hundred_tokens() {
    let as_sent = [agent_jit_core::describe_contract(), agent_jit_core::execute_contract()]
        .map(|tool| format!("{}\n{}\n{}", tool.name, tool.description, tool.input_schema));
    let tokens = tiktoken_rs::o200k_base().unwrap().encode_ordinary(&as_sent.join("\n")).len();
    println!("{tokens} tokens");
    assert!(tokens <= 500, "{tokens}");
}

#[test]
fn the_manual_is_short_and_true() {
    assert!(MANUAL.chars().count() <= 1400);
    let tools = ["github.search", "github.get_repo"].map(|name| tool(name, "", json!({}), None));
    let host = Registry::with_tools(tools).unwrap();
    let compile = |source: &str| Engine::new().compile(&host, &CallContext::default(), source);
    let example = MANUAL.split("\n\n").find(|paragraph| paragraph.starts_with("stars =")).unwrap();
    assert_eq!(compile(example).unwrap().explain().calls.len(), 2);

    let modules = MANUAL.split_once("3.11 with ").unwrap().1.split_once(" and more").unwrap().0;
    for name in modules.split(", ") {
        let source = match name.split_once('.') {
            Some((module, member)) => format!("from {module} import {member}\nreturn 1"),
            None => format!("import {name}\nreturn 1"),
        };
        assert!(compile(&source).is_ok(), "{name}");
    }
    for absent in ["eval('1')", "getattr(1, 'a')", "random.random()", "open('a')", "os.listdir()"] {
        assert!(compile(&format!("return {absent}")).is_err(), "{absent}");
    }
}
