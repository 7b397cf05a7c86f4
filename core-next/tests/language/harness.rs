//! The one helper that runs a program, and the format of the case files.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Registry, recorded_tools};
use agent_jit_core::{Engine, Rejection, RunError};
use serde_json::Value as Json;

#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    Value(Arc<Json>),
    Failed(RunError),
    Rejected(Rejection),
}

pub(crate) fn run(tools: &Registry, source: &str) -> Verdict {
    match futures::executor::block_on(Engine::new().execute(tools, &CallContext::default(), source))
    {
        Ok(outcome) => outcome.result.map_or_else(Verdict::Failed, Verdict::Value),
        Err(rejection) => {
            for diagnostic in rejection.diagnostics() {
                let line = source.split('\n').nth(diagnostic.line - 1).unwrap();
                assert!(
                    diagnostic.column + diagnostic.width <= line.chars().count() + 1,
                    "{diagnostic} is outside {line:?}"
                );
            }
            Verdict::Rejected(rejection)
        }
    }
}

pub(crate) fn recorded(json: &str) -> Registry {
    Registry::with_tools(recorded_tools(json).unwrap()).unwrap()
}

pub(crate) fn tools() -> Registry {
    recorded(include_str!("data/tools.json"))
}

impl Verdict {
    /// `expected` is JSON, `error: part of the message` or `rejected: code@line, ...`.
    /// In JSON, key order counts, and so does `1` against `1.0`.
    pub(crate) fn is(&self, expected: &str) -> bool {
        match self {
            Self::Value(value) => {
                let text = |json: &Json| json.to_string();
                serde_json::from_str(expected).is_ok_and(|wanted| text(&wanted) == text(value))
            }
            Self::Failed(error) => expected
                .strip_prefix("error: ")
                .is_some_and(|part| error.to_string().contains(part)),
            Self::Rejected(rejection) => {
                let found = rejection
                    .diagnostics()
                    .iter()
                    .map(|found| format!("{}@{}", found.code.as_str(), found.line));
                expected.strip_prefix("rejected: ") == Some(&found.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// The source and expected verdict of each case. A case's last line ends with ` ==> verdict`, and one
/// that has no `return` is an expression. Blank lines and `#` headings may come between cases.
pub(crate) fn cases(file: &str) -> Vec<(String, &str)> {
    let (mut cases, mut source) = (Vec::new(), String::new());
    for line in file.lines() {
        if let Some((last, expected)) = line.rsplit_once(" ==> ") {
            let whole = std::mem::take(&mut source) + last;
            cases.push((
                if whole.contains("return") { whole } else { format!("return {whole}") },
                expected,
            ));
        } else if !(source.is_empty() && (line.is_empty() || line.starts_with('#'))) {
            source = source + line + "\n";
        }
    }
    assert!(source.is_empty() && !cases.is_empty(), "a case has no verdict: {source}");
    cases
}

/// Fails with every case that has another verdict than it should.
pub(crate) fn check<'e>(tools: &Registry, cases: impl IntoIterator<Item = (String, &'e str)>) {
    let fault = |(source, expected): (String, &str)| {
        let verdict = run(tools, &source);
        (!verdict.is(expected))
            .then(|| format!("{source:.600}\n  expected {expected}\n  got {verdict:?}"))
    };
    let faults: Vec<_> = cases.into_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n\n"));
}
