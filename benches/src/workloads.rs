//! The tools and programs.
#![expect(clippy::indexing_slicing, reason = "indexing JSON gives null, and never panics")]

use std::sync::Arc;

use agent_jit_adapter::{Behavior, ToolContract};
use serde_json::{Value, json};

/// An in-process tool. Every engine calls the same ones.
pub type Function = Arc<dyn Fn(Value) -> Arc<Value> + Send + Sync>;

/// One job.
pub struct Workload {
    /// Its name in reports.
    pub name: &'static str,
    /// The job as an Agent JIT program.
    pub source: &'static str,
    /// The tools that it calls.
    pub tools: Vec<(ToolContract, Function)>,
    native: Box<dyn Fn() -> Value + Send + Sync>,
}

fn object(fields: &[(&str, &str)]) -> Value {
    let properties: Value =
        fields.iter().map(|(name, kind)| (*name, json!({"type": kind}))).collect();
    json!({"type": "object", "properties": properties, "required": fields.iter().map(|(name, _)| *name).collect::<Vec<_>>()})
}

fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

fn read(
    name: &str,
    input: Value,
    output: Value,
    function: impl Fn(Value) -> Arc<Value> + Send + Sync + 'static,
) -> (ToolContract, Function) {
    (
        ToolContract {
            output_schema: Some(output),
            behavior: Behavior::READ_ONLY,
            ..ToolContract::new(name, "", input)
        },
        Arc::new(function),
    )
}

fn search(arguments: Value) -> Arc<Value> {
    Arc::new(
        (0..arguments["limit"].as_u64().unwrap_or(0))
            .map(|index| json!({"full_name": format!("sample/repo-{index}"), "stars": index * 37 % 1000}))
            .collect(),
    )
}

fn get_repository(arguments: Value) -> Arc<Value> {
    let name = arguments["full_name"].as_str().unwrap_or_default();
    let index: u64 = name.rsplit('-').next().and_then(|digits| digits.parse().ok()).unwrap_or(0);
    Arc::new(
        json!({"full_name": name, "stars": index * 37 % 1000, "forks": index % 90, "archived": index.is_multiple_of(3), "language": "Rust"}),
    )
}

fn repository_tools() -> Vec<(ToolContract, Function)> {
    let details = object(&[
        ("full_name", "string"),
        ("stars", "integer"),
        ("forks", "integer"),
        ("archived", "boolean"),
        ("language", "string"),
    ]);
    vec![
        read(
            "search",
            object(&[("query", "string"), ("limit", "integer")]),
            list(object(&[("full_name", "string"), ("stars", "integer")])),
            search,
        ),
        read("get_repository", object(&[("full_name", "string")]), details, get_repository),
    ]
}

fn active_repositories(limit: usize) -> impl Iterator<Item = Arc<Value>> {
    let found = search(json!({"query": "dsl", "limit": limit}));
    let details =
        move |index: usize| get_repository(json!({"full_name": found[index]["full_name"]}));
    (0..limit).map(details).filter(|details| details["archived"] == false)
}

impl Workload {
    /// A search, five detail calls, a filter and the first three. The fifth is needed, so stopping early saves nothing.
    pub fn small() -> Self {
        let source = "repos = search(query=\"dsl\", limit=5)\ndetails = map(repos, get_repository(full_name=_.full_name))\nactive = filter(details, archived=false)\nreturn take(active, 3)";
        Self {
            name: "small",
            source,
            tools: repository_tools(),
            native: Box::new(|| active_repositories(5).take(3).map(Arc::unwrap_or_clone).collect()),
        }
    }

    /// 10,000 detail calls, all needed.
    pub fn fan_out() -> Self {
        let source = "repos = search(query=\"dsl\", limit=10000)\ndetails = map(repos, get_repository(full_name=_.full_name))\nreturn sum(d.stars for d in details if not d.archived)";
        let native = || {
            active_repositories(10_000)
                .filter_map(|details| details["stars"].as_u64())
                .sum::<u64>()
                .into()
        };
        Self { name: "fan_out", source, tools: repository_tools(), native: Box::new(native) }
    }

    /// 100,000 rows of 10 fields: filter, compute, sort, take 10. The rows are made once, here, and
    /// the tool shares them, so that making and freeing them is timed for no engine.
    pub fn rows() -> Self {
        let row = |id: u64| {
            let noise = id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            json!({
                "id": id, "sku": format!("sku-{id:06}"), "title": format!("A product with the number {id}"), "region": format!("region-{}", noise % 7),
                "price": (noise % 100_000) as f64 / 100.0, "quantity": noise % 53, "active": noise.is_multiple_of(2), "rating": (noise % 41) as f64 / 10.0,
                "created": format!("2026-{:02}-{:02}", 1 + id % 12, 1 + id % 28), "warehouse": noise % 19,
            })
        };
        let schema = object(&[
            ("id", "integer"),
            ("sku", "string"),
            ("title", "string"),
            ("region", "string"),
            ("price", "number"),
            ("quantity", "integer"),
            ("active", "boolean"),
            ("rating", "number"),
            ("created", "string"),
            ("warehouse", "integer"),
        ]);
        let rows = Arc::new((0..100_000).map(row).collect::<Value>());
        let shared = rows.clone();
        let native = move || {
            let active = rows.as_array().into_iter().flatten().filter(|row| row["active"] == true);
            let mut totals: Vec<_> = active
                .filter_map(|row| Some((row["price"].as_f64()? * row["quantity"].as_f64()?, row)))
                .collect();
            totals.sort_by(|a, b| b.0.total_cmp(&a.0));
            let with_total = |(total, row): &(f64, &Value)| {
                row.as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, value)| (name.as_str(), value.clone()))
                    .chain([("total", json!(total))])
                    .collect::<Value>()
            };
            totals.iter().take(10).map(with_total).collect()
        };
        let source = "rows = compute(filter(list_rows(), active=true), total=_.price * _.quantity)\nreturn take(sort(rows, key=\"total\", desc=true), 10)";
        Self {
            name: "rows",
            source,
            tools: vec![read("list_rows", object(&[]), list(schema), move |_| shared.clone())],
            native: Box::new(native),
        }
    }

    /// The job written by hand on the same tools, with no checks.
    pub fn run_natively(&self) -> Value {
        (self.native)()
    }
}

impl std::fmt::Debug for Workload {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Workload").field("name", &self.name).finish_non_exhaustive()
    }
}
