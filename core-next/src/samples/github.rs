//! Sample repositories.

use std::collections::BTreeMap;

use agent_jit_adapter::{Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{hits, sample};

struct Repository {
    name: &'static str,
    topics: &'static str,
    language: &'static str,
    stars: u32,
    forks: u32,
    archived: bool,
    /// The commits of each contributor, most first.
    commits: &'static [u32],
    pushed: &'static str,
}

/// Most stars first.
#[rustfmt::skip]
const REPOSITORIES: [Repository; 10] = [
    Repository { name: "sample/query-dsl", topics: "sql builder", language: "Rust", stars: 4210, forks: 380, archived: false, commits: &[912, 340, 77, 12], pushed: "2026-09-28" },
    Repository { name: "sample/agent-loop", topics: "llm framework tools", language: "TypeScript", stars: 3150, forks: 610, archived: false, commits: &[505, 498, 130], pushed: "2026-09-30" },
    Repository { name: "sample/rules-dsl", topics: "policy engine", language: "Java", stars: 2760, forks: 720, archived: true, commits: &[1404, 61], pushed: "2023-02-14" },
    Repository { name: "sample/flow-script", topics: "dsl workflow agent", language: "TypeScript", stars: 1890, forks: 150, archived: false, commits: &[260, 88, 41, 9, 3], pushed: "2026-08-17" },
    Repository { name: "sample/chart-grammar", topics: "dsl plots", language: "Python", stars: 1320, forks: 240, archived: false, commits: &[199, 54], pushed: "2026-06-02" },
    Repository { name: "sample/tool-router", topics: "agent framework mcp", language: "Go", stars: 980, forks: 45, archived: false, commits: &[143], pushed: "2026-09-11" },
    Repository { name: "sample/build-recipes", topics: "dsl make", language: "Rust", stars: 640, forks: 31, archived: false, commits: &[87, 20, 2], pushed: "2025-12-05" },
    Repository { name: "sample/prompt-kit", topics: "agent llm templates", language: "Python", stars: 415, forks: 98, archived: true, commits: &[66, 15], pushed: "2024-07-21" },
    Repository { name: "sample/config-lang", topics: "dsl settings", language: "TypeScript", stars: 120, forks: 6, archived: false, commits: &[38], pushed: "2026-03-09" },
    Repository { name: "sample/empty-starter", topics: "agent template", language: "TypeScript", stars: 3, forks: 0, archived: false, commits: &[], pushed: "2026-01-15" },
];

impl Repository {
    fn named(full_name: &str) -> Result<&'static Self, ToolError> {
        REPOSITORIES.iter().find(|repository| repository.name == full_name).ok_or_else(|| {
            ToolError::failed(format!("there is no sample repository {full_name:?}"))
        })
    }

    fn pushed_at(&self) -> String {
        format!("{}T12:00:00Z", self.pushed)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Words of the name or topics, and optionally `language:NAME`.
    query: String,
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    full_name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Paged {
    full_name: String,
    /// The most entries to list.
    per_page: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    full_name: &'static str,
    stars: u32,
    archived: bool,
    pushed_at: String,
    language: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Details {
    full_name: &'static str,
    stars: u32,
    forks: u32,
    archived: bool,
    language: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Contributor {
    login: String,
    contributions: u32,
}

#[derive(Serialize, JsonSchema)]
struct ContributorStats {
    full_name: &'static str,
    contributor_count: usize,
    total_contributions: u32,
}

#[derive(Serialize, JsonSchema)]
struct Commits {
    full_name: &'static str,
    total_commits: u32,
    latest_commit_at: Option<String>,
    /// Commit numbers, newest first.
    recent: Vec<u32>,
}

pub(super) fn tools() -> [Tool; 6] {
    [
        sample(
            "github.search_repositories",
            "Search repositories for any word of the query, most stars first.",
            search,
        ),
        sample("github.get_repository", "Get one repository.", |Named { full_name }| {
            let &Repository { name, stars, forks, archived, language, .. } =
                Repository::named(&full_name)?;
            Ok(Details { full_name: name, stars, forks, archived, language })
        }),
        sample(
            "github.get_languages",
            "Get each language's share of a repository.",
            |Named { full_name }| {
                let repository = Repository::named(&full_name)?;
                let scripts = 5 * repository.commits.len() as u32;
                let shares = [(repository.language, 100 - scripts), ("Shell", scripts)]
                    .into_iter()
                    .filter(|(_, percent)| *percent > 0);
                Ok(shares
                    .map(|(language, percent)| (language, f64::from(percent) / 100.0))
                    .collect::<BTreeMap<_, _>>())
            },
        ),
        sample(
            "github.list_contributors",
            "List a repository's contributors, most active first.",
            |Paged { full_name, per_page }| {
                let commits = Repository::named(&full_name)?
                    .commits
                    .iter()
                    .take(per_page.unwrap_or(usize::MAX));
                Ok(commits
                    .zip(1..)
                    .map(|(&contributions, rank)| Contributor {
                        login: format!("contributor-{rank}"),
                        contributions,
                    })
                    .collect::<Vec<_>>())
            },
        ),
        sample(
            "github.get_contributor_stats",
            "Count a repository's contributors and their commits.",
            |Named { full_name }| {
                let Repository { name, commits, .. } = Repository::named(&full_name)?;
                Ok(ContributorStats {
                    full_name: name,
                    contributor_count: commits.len(),
                    total_contributions: commits.iter().sum(),
                })
            },
        ),
        sample(
            "github.list_commits",
            "Summarise a repository's commits.",
            |Paged { full_name, per_page }| {
                let repository = Repository::named(&full_name)?;
                let total_commits = repository.commits.iter().sum();
                let recent = (1..=total_commits).rev().take(per_page.unwrap_or(3)).collect();
                Ok(Commits {
                    full_name: repository.name,
                    total_commits,
                    latest_commit_at: (total_commits > 0).then(|| repository.pushed_at()),
                    recent,
                })
            },
        ),
    ]
}

fn search(Search { query, limit }: Search) -> Result<Vec<Found>, ToolError> {
    let (languages, words): (Vec<_>, Vec<_>) =
        query.split_whitespace().partition(|word| word.starts_with("language:"));
    let matches = |repository: &&Repository| {
        languages
            .iter()
            .all(|wanted| wanted.eq_ignore_ascii_case(&format!("language:{}", repository.language)))
            && (words.is_empty()
                || hits(&words.join(" "), &format!("{} {}", repository.name, repository.topics))
                    > 0)
    };
    let found = |repository @ &Repository { name, stars, archived, language, .. }: &Repository| {
        Found { full_name: name, stars, archived, pushed_at: repository.pushed_at(), language }
    };
    Ok(REPOSITORIES.iter().filter(matches).take(limit.unwrap_or(usize::MAX)).map(found).collect())
}
