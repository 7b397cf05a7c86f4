//! Tools over made-up data, for trying programs with no service behind them.

mod github;
mod office;

use agent_jit_adapter::{Tool, ToolError};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// `github.*`, `crm.*`, `users.list_users`, `email.prepare` and `web_search`. All are read-only, reach
/// nothing outside the process, and say in their descriptions that their data is a sample.
pub fn sample_tools() -> Vec<Tool> {
    let web_search = sample(
        "web_search",
        "Search pages for any word of the query, best match first.",
        search_pages,
    );
    github::tools().into_iter().chain(office::tools()).chain([web_search]).collect()
}

fn sample<Input, Output>(
    name: &str,
    description: &str,
    answer: fn(Input) -> Result<Output, ToolError>,
) -> Tool
where
    Input: DeserializeOwned + JsonSchema + 'static,
    Output: Serialize + JsonSchema + Send + 'static,
{
    let description = format!("{description} The data is a sample, not real.");
    Tool::typed(name, &description, move |_, input| std::future::ready(answer(input))).read_only()
}

/// How many words of `query` occur in `text`.
fn hits(query: &str, text: &str) -> usize {
    let text = text.to_lowercase();
    query.to_lowercase().split_whitespace().filter(|word| text.contains(word)).count()
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    query: String,
}

#[derive(Serialize, JsonSchema)]
struct Pages {
    results: Vec<Page>,
}

#[derive(Serialize, JsonSchema)]
struct Page {
    title: &'static str,
    url: String,
    snippet: &'static str,
}

const PAGES: [(&str, &str); 5] = [
    ("Writing a DSH plugin", "A plugin is a package that registers tools with the harness."),
    (
        "Plugin configuration in DSH",
        "A profile patch replaces the whole configuration of a plugin.",
    ),
    ("Designing a small DSL", "Keep the language total, and check a program before it runs."),
    ("Agent loops and tool calls", "Each round trip sends the whole context to the model again."),
    ("JSON Schema for tool authors", "An output schema lets a caller check fields ahead of time."),
];

fn search_pages(Query { query }: Query) -> Result<Pages, ToolError> {
    let mut scored: Vec<_> = PAGES
        .iter()
        .map(|page| (hits(&query, &format!("{} {}", page.0, page.1)), page))
        .filter(|(hits, _)| *hits > 0)
        .collect();
    scored.sort_by_key(|(hits, _)| std::cmp::Reverse(*hits));
    let page = |(_, &(title, snippet)): (_, &(&'static str, _))| Page {
        title,
        url: format!("https://example.com/{}", title.to_lowercase().replace(' ', "-")),
        snippet,
    };
    Ok(Pages { results: scored.into_iter().map(page).collect() })
}
