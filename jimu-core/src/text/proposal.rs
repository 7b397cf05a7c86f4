//! The screen on which a person approves a plan. It shows all that will run.

use serde_json::Value as Json;

use super::quoted;
use crate::{Criterion, Domain, Plan, ProgressState, Revision, Run};

/// A plan as it is put to a person.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Proposal {
    /// The run's id.
    pub run: String,
    /// The plan, its digest and the host's setup.
    pub revision: Revision,
    /// All of it as plain text for a fixed-width display. Whatever the plan's author wrote comes after a `|`.
    pub text: String,
}

impl Run {
    /// The plan that awaits an answer.
    pub fn proposal(&self) -> Option<Proposal> {
        let revision = self.pending()?.clone();
        let untouched = self.untouched_by(&revision.plan);
        let is_kept = |id: &str| {
            untouched.contains(&id) && self.domain(id).state == Some(ProgressState::Passed)
        };
        let row = |name: &str, value| quoted(&format!("{name:<12}"), &super::output_text(value));
        let setup = match &revision.setup {
            Json::Null => Vec::new(),
            Json::Object(fields) => fields.iter().map(|(name, value)| row(name, value)).collect(),
            other => vec![row("Setup", other)],
        };
        let heading = format!("Run {}, revision {}", self.id(), revision.revision);
        let lines = [heading].into_iter().chain(setup).chain([describe(&revision.plan, is_kept)]);
        let lines = lines.chain(revision.approval_line());
        Some(Proposal {
            run: self.id().to_owned(),
            text: lines.collect::<Vec<_>>().join("\n"),
            revision,
        })
    }
}

impl Revision {
    /// Nothing where the plan's digest says it all.
    pub(super) fn approval_line(&self) -> Option<String> {
        (!self.setup.is_null()).then(|| format!("Approval digest {}", self.approval_digest()))
    }
}

impl std::fmt::Display for Plan {
    /// As in a [`Proposal`].
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&describe(self, |_| false))
    }
}

fn describe(plan: &Plan, is_kept: impl Fn(&str) -> bool) -> String {
    let domains = plan.domains.iter().zip(1..).map(|(domain, number)| {
        let state = if is_kept(&domain.id) { " (has passed, and will not run again)" } else { "" };
        format!(
            "Domain {number} of {}: {}{state}\n{}",
            plan.domains.len(),
            domain.id,
            details(domain)
        )
    });
    let sections = [quoted("Goal        ", &plan.goal)]
        .into_iter()
        .chain(domains)
        .chain([format!("Digest {}", plan.digest())]);
    sections.collect::<Vec<_>>().join("\n\n")
}

fn details(domain: &Domain) -> String {
    let row = |label: &str, text: &str| quoted(&format!("  {label:<10}"), text);
    let names =
        |names: &[String]| if names.is_empty() { "(none)".to_owned() } else { names.join(", ") };
    let mut rows = vec![
        row("Title", &domain.title),
        row("Scope", &domain.scope),
        row("Needs", &names(&domain.needs)),
    ];
    rows.extend(domain.tools.as_ref().map(|tools| row("Tools", &names(tools))));
    rows.extend(domain.output_schema.as_ref().map(|schema| row("Output", &schema.to_string())));
    for (criterion, id) in domain.acceptance.iter().zip(1..) {
        let Criterion::Check(check) = criterion else {
            rows.push(row(&format!("Audit {id}"), criterion.text()));
            continue;
        };
        rows.push(row(&format!("Check {id}"), &check.text));
        rows.push(row(
            "  calls",
            &format!("{} {}", check.tool, Json::from(check.arguments.clone())),
        ));
        rows.push(row("  expects", &check.expect.to_string()));
    }
    rows.join("\n")
}
