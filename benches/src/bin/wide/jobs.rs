//! The jobs, as a program and recorded tools that every interface can load.

use serde_json::{Value, json};

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) usual_size: u64,
    pub(crate) make: fn(u64) -> Job,
}

pub(crate) struct Job {
    pub(crate) source: &'static str,
    pub(crate) tools: Vec<Value>,
    pub(crate) runs_at_once: u64,
}

pub(crate) const MAX_EFFECTS: usize = 10_000;

const fn kind(name: &'static str, usual_size: u64, make: fn(u64) -> Job) -> Kind {
    Kind { name, usual_size, make }
}

pub(crate) const KINDS: &[Kind] = &[
    kind("`merge_by_key`", 1000, |n| {
        on_rows(n, "all = rows()\nreturn len(merge_by_key(all, reversed(all), key='id'))")
    }),
    kind("`group_by`", 1000, |n| {
        on_rows(n, "return max(len(g.items) for g in group_by(rows(), _.team))")
    }),
    kind("`unique`", 1000, |n| on_rows(n, "return len(unique(rows(), _.email))")),
    kind("`in` a list, inside a filter", 1000, |n| {
        on_rows(
            n,
            "all = rows()\nids = [r.id * 3 for r in all]\nreturn len([r for r in all if r.id in ids])",
        )
    }),
    kind("Strings and regex", 1000, |n| {
        on_rows(
            n,
            r"return len(', '.join(re.sub(r'\d+', 'N', r.email.upper().split('@')[0]) for r in rows()))",
        )
    }),
    kind("Nested comprehensions", 1000, |n| {
        on_rows(n, "return sum([len(t) * n for r in rows() for t in r.tags for n in range(3)])")
    }),
    kind("`reduce` into an object", 1000, |n| {
        on_rows(
            n,
            "return len(reduce(lambda t, r: {**t, r.email: t.get(r.email, 0) + 1}, rows(), {}))",
        )
    }),
    kind("`json.loads`", 5000, |n| {
        job("return len(json.loads(text()))", [tool("text", rows(n).to_string().into())])
    }),
    kind("Journalled effects", 100, effects),
    kind("Two calls, by tools in the catalog", 100, catalog),
    kind("Runs at once", 10, |n| Job { runs_at_once: n, ..on_rows(10, "return sum(rows().id)") }),
];

fn tool(name: &str, result: Value) -> Value {
    json!({"name": name, "readOnly": true, "inputSchema": {"type": "object"}, "responses": [{"arguments": {}, "result": result}]})
}

fn rows(count: u64) -> Value {
    let row = |id: u64| json!({"id": id, "team": format!("team-{}", id * 31 % (count / 10)), "email": format!("person.{}@example.com", id * 7 % (count / 2)), "tags": ["red", "large", "in stock"]});
    (0..count).map(row).collect()
}

fn job(source: &'static str, tools: impl IntoIterator<Item = Value>) -> Job {
    Job { source, tools: tools.into_iter().collect(), runs_at_once: 1 }
}

fn on_rows(count: u64, source: &'static str) -> Job {
    job(source, [tool("rows", rows(count))])
}

fn effects(count: u64) -> Job {
    let responses: Value =
        (0..count).map(|id| json!({"arguments": {"id": id}, "result": true})).collect();
    let store = json!({"name": "store", "inputSchema": {"type": "object"}, "responses": responses});
    job("return len([store(id=r.id) for r in rows()])", [tool("rows", rows(count)), store])
}

fn catalog(count: u64) -> Job {
    job("return tool_3() + tool_7()", (0..count).map(|n| tool(&format!("tool_{n}"), n.into())))
}
