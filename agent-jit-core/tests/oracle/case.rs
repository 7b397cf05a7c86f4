//! A program, and what CPython did with it.

use std::sync::Arc;

use agent_jit_core::{Code, Diagnostic, ErrorKind, Outcome};
use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) seed: u64,
    pub(crate) source: String,
    /// It may stop before reads that were started for it, without ending in an error.
    pub(crate) may_stop_early: bool,
    /// Its writes do not change what its reads give.
    pub(crate) is_steady: bool,
    pub(crate) log: Vec<Exchange>,
    /// The value, or the class of the exception.
    pub(crate) result: Result<Json, String>,
    output: String,
    /// The line and key of each `table[key]` that found its key.
    keys_found: Vec<(usize, String)>,
}

#[derive(Deserialize)]
pub(crate) struct Exchange {
    pub(crate) call: Call,
    pub(crate) answer: Result<Arc<Json>, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
pub(crate) struct Call {
    pub(crate) tool: String,
    pub(crate) k: i64,
    pub(crate) cursor: i64,
    /// How many writes had succeeded when it started.
    pub(crate) writes_before: usize,
}

impl Call {
    pub(crate) fn is_write(&self) -> bool {
        matches!(&*self.tool, "put" | "charge")
    }
}

impl Case {
    pub(crate) fn calls(&self) -> Vec<Call> {
        self.log.iter().map(|exchange| exchange.call.clone()).collect()
    }

    pub(crate) fn successful_writes(&self) -> usize {
        self.log.iter().filter(|entry| entry.call.is_write() && entry.answer.is_ok()).count()
    }

    /// Whether a rehearsal has all that it needs to foresee the writes.
    pub(crate) fn is_predictable(&self) -> bool {
        let is_foreseen = |entry: &Exchange| {
            if entry.call.is_write() {
                entry.answer.is_ok()
            } else {
                self.is_steady || entry.call.writes_before == 0
            }
        };
        self.result.is_ok() && self.log.iter().all(is_foreseen)
    }

    /// Whether each write is a statement of its own.
    pub(crate) fn ignores_write_results(&self) -> bool {
        self.source.lines().map(str::trim_start).all(|line| {
            let rest = line.strip_prefix("put(").or(line.strip_prefix("charge(")).unwrap_or(line);
            !rest.contains("put(") && !rest.contains("charge(")
        })
    }

    /// The one sure fault that programs have is a key that is never in their `table`.
    pub(crate) fn has_fault(&self, diagnostic: &Diagnostic) -> bool {
        let was_found = |(line, key): &(usize, String)| {
            *line == diagnostic.line && diagnostic.message.starts_with(&format!("no field `{key}`"))
        };
        diagnostic.code == Code::UnknownField
            && self.source.lines().nth(diagnostic.line - 1).unwrap().contains("table[")
            && !self.keys_found.iter().any(was_found)
    }

    /// Values are compared as text, so that key order counts, and `1` differs from `1.0`.
    pub(crate) fn check_result(&self, outcome: &Outcome) -> Result<(), String> {
        let found = outcome.result.as_ref().map(ToString::to_string);
        let expected = self.result.as_ref().map(ToString::to_string);
        match (&found, &expected) {
            (Ok(found), Ok(expected)) if found == expected => {}
            (Err(error), Err(_)) if matches!(error.kind(), ErrorKind::Tool | ErrorKind::Data) => {}
            _ => return Err(format!("gave {found:?}\nand not {expected:?}")),
        }
        if outcome.output != self.output {
            return Err(format!("printed {:?}\nand not {:?}", outcome.output, self.output));
        }
        Ok(())
    }
}

pub(crate) fn check_same(what: &str, found: &[Call], expected: &[Call]) -> Result<(), String> {
    if found == expected {
        return Ok(());
    }
    let same = found.iter().zip(expected).take_while(|(left, right)| left == right).count();
    Err(format!("{what} {same} is {:?} and not {:?}", found.get(same), expected.get(same)))
}
