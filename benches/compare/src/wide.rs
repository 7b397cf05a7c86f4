//! Other jobs at one, ten and a hundred times their usual size, to show how time grows.

use std::sync::Arc;

use agent_jit_adapter::{Behavior, CallContext, Registry, Tool, ToolContract};
use agent_jit_benches::{Runner, Workload};
use agent_jit_core::{Engine, Limits};
use futures::executor::block_on;
use jimu_core::Runs;
use jimu_core::store::SqliteStore;
use serde_json::{Value, json};

use crate::measure::{interleave, readable, seconds};
use crate::{Fallible, jimu};

/// A name, the usual number of rows, and the program.
const PROGRAMS: [(&str, u64, &str); 8] = [
    ("merge_by_key", 1000, r#"return len(merge_by_key(rows(), reversed(rows()), key="id"))"#),
    ("group_by", 1000, "return max(len(g.items) for g in group_by(rows(), _.team))"),
    ("unique", 1000, "return len(unique(rows(), _.email))"),
    (
        "in, inside a filter",
        1000,
        "ids = [r.id * 3 for r in rows()]\nreturn len([r for r in rows() if r.id in ids])",
    ),
    (
        "strings and regex",
        1000,
        r#"return len(", ".join(re.sub(r"\d+", "N", r.email.upper().split("@")[0]) for r in rows()))"#,
    ),
    ("json.loads", 5000, "return len(json.loads(text()))"),
    (
        "nested comprehensions",
        1000,
        "return sum([len(t) * n for r in rows() for t in r.tags for n in range(3)])",
    ),
    ("journalled effects", 100, "return len([write(id=r.id) for r in rows()])"),
];

fn tool(name: &str, behavior: Behavior, value: Value) -> Tool {
    let (contract, value) = (ToolContract::new(name, "", json!({"type": "object"})), Arc::new(value));
    Tool::new(ToolContract { behavior, ..contract }, move |_, _| std::future::ready(Ok(value.clone())))
}

fn median<T>(job: impl Fn() -> Fallible<T>) -> Fallible<f64> {
    Ok(interleave(3, vec![("", Box::new(|| seconds(&job)))])?[0].1)
}

fn program(source: &str, count: u64) -> Fallible<f64> {
    let row = |id: u64| json!({"id": id, "team": format!("team-{}", id * 31 % (count / 10)), "email": format!("person.{}@example.com", id * 7 % (count / 2)), "tags": ["red", "large", "in stock"]});
    let rows: Value = (0..count).map(row).collect();
    let read = Behavior::READ_ONLY;
    let tools = [
        tool("text", read, rows.to_string().into()),
        tool("rows", read, rows),
        tool("write", Behavior::default(), json!({})),
    ];
    let (host, engine) = (
        Registry::with_tools(tools)?,
        Engine::new().with_limits(Limits { effects: 10_000, ..Limits::default() }),
    );
    median(|| Ok(block_on(engine.execute(&host, &CallContext::default(), source))?.result?))
}

fn compile(tools: u64) -> Fallible<f64> {
    let host = Registry::with_tools(
        (0..tools).map(|n| tool(&format!("tool_{n}"), Behavior::READ_ONLY, Value::Null)),
    )?;
    let (engine, source) = (Engine::new(), "return [tool_3(n=len(x)) for x in tool_7()]");
    median(|| Ok(engine.compile(&host, &CallContext::default(), source)?))
}

fn runs_at_once(count: u64) -> Fallible<f64> {
    let (workload, context) = (Workload::small(), CallContext::default());
    let Runner { engine, host } = Runner::new(&workload)?;
    let run =
        async |_| -> Fallible<_> { Ok(engine.execute(&host, &context, workload.source).await?.result?) };
    median(|| block_on(futures::future::try_join_all((0..count).map(run))))
}

fn open_run(events: u64) -> Fallible<f64> {
    let directory = tempfile::tempdir()?;
    let open = || SqliteStore::open(directory.path()).map(Runs::new);
    let runs = open()?;
    let mut run = jimu::approved_run(&runs)?;
    jimu::change_state(&runs, &mut run, events.try_into()?)?;
    median(|| Ok(open()?.load(run.id())?))
}

fn report(name: &str, usual: u64, job: impl Fn(u64) -> Fallible<f64>) {
    let cells = [1, 10, 100].map(|scale| job(usual * scale).map_or_else(|error| error.to_string(), readable));
    println!("| {name} | {usual} | {} |", cells.join(" | "));
}

pub fn print() {
    println!("| Job | Usual size | 1x | 10x | 100x |\n|---|---|---|---|---|");
    for (name, usual, source) in PROGRAMS {
        report(name, usual, |count| program(source, count));
    }
    report("compile, by tools in the catalog", 100, compile);
    report("runs at once", 10, runs_at_once);
    report("open a Jimu run, by events", 100, open_run);
}
