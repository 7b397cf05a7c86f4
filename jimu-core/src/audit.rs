//! Judging an attempt: its checks first, then a fresh auditor. Anything unclear is not a pass.

use agent_jit_adapter::{CallContext, Executor, canonical_json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::agents::without_panics;
use crate::text::{data_block, excerpt};
use crate::tools::is_own_tool;
use crate::{Auditor, Brief, Check, Criterion, Finding, Verdict};

/// The JSON Schema of an auditor's answer, for hosts that can make a model follow one.
pub(crate) fn audit_schema() -> Json {
    let closed = |properties: Json| {
        let required: Vec<_> = properties
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys().cloned())
            .collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let verdict = json!({"type": "string", "enum": ["pass", "fail", "inconclusive"]});
    let finding = closed(
        json!({"id": {"type": "integer"}, "verdict": verdict, "rationale": {"type": "string"}}),
    );
    closed(json!({"criteria": {"type": "array", "items": finding}}))
}

/// All that is needed to audit one attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AuditOrder {
    pub(crate) criteria: Vec<Criterion>,
    pub(crate) brief: Brief,
}

impl AuditOrder {
    /// Runs the checks through `host`. If they all pass and any criterion is a sentence, asks the auditor.
    pub(crate) async fn perform(
        mut self,
        host: &dyn Executor,
        context: &CallContext,
        auditor: &dyn Auditor,
    ) -> Vec<Finding> {
        let (mut findings, mut sentences) = (Vec::new(), Vec::new());
        for (criterion, id) in self.criteria.iter().zip(1..) {
            match criterion {
                Criterion::Check(check) => findings.push(run_check(host, context, check, id).await),
                Criterion::Sentence(_) => sentences.push(id),
            }
        }
        let judged = match (
            sentences.is_empty(),
            findings.iter().all(|finding| finding.verdict == Verdict::Pass),
        ) {
            (true, _) => Ok(Vec::new()),
            (false, false) => Err("Not judged, because a check did not pass.".to_owned()),
            (false, true) => {
                let results = findings.iter().map(|finding| {
                    data_block(&format!("check {}", finding.id), &finding.rationale)
                });
                self.brief.text = [self.brief.text]
                    .into_iter()
                    .chain(results)
                    .chain([ANSWER_FORMAT.to_owned()])
                    .collect::<Vec<_>>()
                    .join("\n\n")
                    + "\n";
                let answer = without_panics(auditor.audit(context, &self.brief))
                    .await
                    .map_err(|reason| format!("The auditor failed: {reason}"));
                answer.and_then(|answer| read_answer(&answer, self.criteria.len()))
            }
        };
        let unjudged = |reason: String| {
            sentences
                .iter()
                .map(|&id| Finding {
                    id,
                    verdict: Verdict::Inconclusive,
                    rationale: reason.clone(),
                })
                .collect()
        };
        findings.extend(judged.unwrap_or_else(unjudged));
        findings
    }
}

const ANSWER_FORMAT: &str = "Answer with one JSON object and nothing else, with an entry for each criterion:
{\"criteria\": [{\"id\": <its number>, \"verdict\": \"pass\" or \"fail\" or \"inconclusive\", \"rationale\": \"<what you saw>\"}]}";

async fn run_check(
    host: &dyn Executor,
    context: &CallContext,
    check: &Check,
    id: usize,
) -> Finding {
    let call = async {
        if is_own_tool(&check.tool) {
            return Err("a check cannot call Jimu".to_owned());
        }
        host.call(context, &check.tool, check.arguments.clone().into())
            .await
            .map_err(|error| error.to_string())
    };
    let (verdict, rationale) = match without_panics(call).await {
        Ok(result) => {
            // Some tools answer with JSON as text, as a program does.
            let parsed = result.as_str().and_then(|text| serde_json::from_str(text).ok());
            let holds = contains(&result, &check.expect)
                || parsed.as_ref().is_some_and(|parsed| contains(parsed, &check.expect));
            let (verdict, verb) = if holds {
                (Verdict::Pass, "contains")
            } else {
                (Verdict::Fail, "does not contain")
            };
            (
                verdict,
                format!(
                    "The result {verb} {}: {}",
                    check.expect,
                    excerpt(
                        &parsed.as_ref().unwrap_or(&result).to_string(),
                        if holds { 600 } else { 4000 }
                    )
                ),
            )
        }
        Err(reason) => (
            Verdict::Inconclusive,
            format!("The check could not be run: {}", excerpt(&reason, 4000)),
        ),
    };
    Finding { id, verdict, rationale }
}

/// An object may have more fields. A list must have the same length, so that `[]` means none, and
/// text must be equal, so that `"ok"` does not match `"not ok"`.
fn contains(result: &Json, expected: &Json) -> bool {
    match (result, expected) {
        (Json::Object(result), Json::Object(expected)) => expected
            .iter()
            .all(|(key, part)| result.get(key).is_some_and(|found| contains(found, part))),
        (Json::Array(result), Json::Array(expected)) => {
            result.len() == expected.len()
                && result.iter().zip(expected).all(|(found, part)| contains(found, part))
        }
        (Json::Number(_), Json::Number(_)) => canonical_json(result) == canonical_json(expected),
        _ => result == expected,
    }
}

/// JSON that is all of `text`, apart from one Markdown fence. JSON amid prose is not taken, because it
/// could be a quotation from the work being audited.
pub(crate) fn unfenced_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let fenced = text
        .strip_prefix("```")
        .and_then(|rest| rest.strip_suffix("```"))
        .map(|inside| inside.strip_prefix("json").unwrap_or(inside));
    serde_json::from_str(fenced.unwrap_or(text))
}

fn read_answer(answer: &Json, count: usize) -> Result<Vec<Finding>, String> {
    #[derive(Deserialize)]
    struct Answer {
        criteria: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        id: Json,
        verdict: Json,
        rationale: Option<String>,
    }
    let malformed = |why: &dyn std::fmt::Display| {
        format!("The auditor's answer is malformed ({why}): {}", excerpt(&answer.to_string(), 600))
    };
    let Answer { criteria } = answer
        .as_str()
        .map_or_else(|| Answer::deserialize(answer), unfenced_json)
        .map_err(|error| malformed(&excerpt(&error.to_string(), 200)))?;
    // Serde would also read a list as the fields in order.
    let parsed = answer.as_str().and_then(|text| unfenced_json::<Json>(text).ok());
    let entries = parsed.as_ref().unwrap_or(answer).get("criteria").and_then(Json::as_array);
    if !entries.is_some_and(|entries| entries.iter().all(Json::is_object)) {
        return Err(malformed(&"it and each entry must be an object"));
    }
    let read = |Entry { id, verdict, rationale }| {
        let number = id
            .as_u64()
            .and_then(|number| usize::try_from(number).ok())
            .or_else(|| id.as_str()?.parse().ok());
        // One id out of range suggests that all are numbered wrongly.
        let id = number
            .filter(|id| (1..=count).contains(id))
            .ok_or_else(|| malformed(&"an id is no criterion's"))?;
        Ok(
            match (
                verdict.is_string().then(|| Verdict::deserialize(&verdict).ok()).flatten(),
                rationale,
            ) {
                (Some(verdict), Some(rationale)) => Finding { id, verdict, rationale },
                _ => Finding {
                    id,
                    verdict: Verdict::Inconclusive,
                    rationale: malformed(
                        &"it needs a verdict of pass, fail or inconclusive, and a rationale",
                    ),
                },
            },
        )
    };
    criteria.into_iter().map(read).collect()
}
