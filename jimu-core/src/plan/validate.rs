//! Reading a plan and finding all of its faults at once, since each retry costs a model a round trip.

use agent_jit_adapter::{CallContext, Catalog};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Check, Criterion, Domain, InvalidPlan, Plan};
use crate::text::{excerpt, is_hidden, visible};
use crate::tools::is_own_tool;

const MAX_DOMAINS: usize = 100;
const MAX_CRITERIA: usize = 50;
const MAX_DEPTH: usize = 64;
const FAULTS_SHOWN: usize = 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenPlan {
    goal: String,
    domains: Vec<Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenDomain {
    id: String,
    title: String,
    scope: String,
    acceptance: Vec<Json>,
    needs: Option<Vec<String>>,
    tools: Option<Vec<String>>,
    output_schema: Option<Json>,
}

/// Whether an id is safe in a file name, an environment variable and a line of a report.
pub(crate) fn is_plain_id(id: &str) -> bool {
    id.len() <= 64
        && id.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && id.chars().all(|c| (c.is_alphanumeric() && !is_hidden(c)) || "._-".contains(c))
}

pub(crate) fn is_within_depth(json: &Json, room: usize) -> bool {
    let mut children = json
        .as_array()
        .into_iter()
        .flatten()
        .chain(json.as_object().into_iter().flat_map(|fields| fields.values()));
    children.all(|child| room > 0 && is_within_depth(child, room - 1))
}

/// Why `schema` is no schema, or why `value`, if given, does not satisfy it. Nothing is fetched.
pub(crate) fn schema_fault(schema: &Json, value: Option<&Json>) -> Option<String> {
    let describe = |error: jsonschema::ValidationError<'_>| {
        let place = Some(error.instance_path().as_str())
            .filter(|path| !path.is_empty())
            .map(|path| format!("at {path}, "))
            .unwrap_or_default();
        excerpt(
            &format!("{place}{}", error.masked_with(excerpt(&error.instance().to_string(), 80))),
            400,
        )
    };
    match jsonschema::options().offline().should_validate_formats(false).build(schema) {
        Ok(validator) => validator.validate(value?).err().map(describe),
        Err(error) => Some(format!("the schema is not valid: {}", describe(error))),
    }
}

#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn unless(&mut self, is_fine: bool, place: &str, fault: impl std::fmt::Display) {
        // A fault can quote the plan, and is shown on a terminal.
        let line = || visible(&excerpt(&fault.to_string(), 500)).replace('\n', "\\n");
        self.0.extend((!is_fine).then(|| format!("{place}{}", line())));
    }

    fn read<T: DeserializeOwned>(&mut self, place: &str, json: Json) -> Option<T> {
        // Serde would also read a list as the fields in order.
        self.unless(json.is_object(), place, "expected an object");
        json.is_object()
            .then(|| T::deserialize(json))?
            .map_err(|error| self.unless(false, place, error))
            .ok()
    }

    fn or<T>(mut self, sound: Option<T>) -> Result<T, InvalidPlan> {
        self.0.truncate(FAULTS_SHOWN);
        sound.filter(|_| self.0.is_empty()).ok_or(InvalidPlan(self.0))
    }
}

impl Plan {
    /// Reads a plan file's text.
    ///
    /// # Errors
    /// It is not JSON, or not a valid plan.
    pub fn parse(text: &str) -> Result<Self, InvalidPlan> {
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        Self::from_json(
            json.map_err(|error| InvalidPlan(vec![format!("it is not JSON: {error}")]))?,
        )
    }

    /// Reads `{goal, domains: [{id, title, scope, acceptance, needs?, tools?, output_schema?}]}`.
    ///
    /// # Errors
    /// Every fault that does not depend on the host's tools; see [`check_tools`](Self::check_tools).
    pub fn from_json(json: Json) -> Result<Self, InvalidPlan> {
        if !is_within_depth(&json, MAX_DEPTH) || json.to_string().len() > Self::MAX_BYTES {
            return Err(InvalidPlan(vec![format!(
                "it is past the limit of {} bytes or of {MAX_DEPTH} levels of nesting",
                Self::MAX_BYTES
            )]));
        }
        Self::read(json)
    }

    /// Validates a plan that may have been changed or deserialized since it was read.
    ///
    /// # Errors
    /// As for [`from_json`](Self::from_json).
    pub fn checked_again(self) -> Result<Self, InvalidPlan> {
        let json = serde_json::to_value(self).unwrap_or_default();
        // The size is not measured again, because writing out `needs` has added to it.
        if is_within_depth(&json, MAX_DEPTH) { Self::read(json) } else { Self::from_json(json) }
    }

    fn read(json: Json) -> Result<Self, InvalidPlan> {
        let mut faults = Faults::default();
        let Some(WrittenPlan { goal, domains: written }) = faults.read("", json) else {
            return faults.or(None);
        };
        faults.unless(!goal.trim().is_empty(), "", "the goal is empty");
        faults.unless(
            (1..=MAX_DOMAINS).contains(&written.len()),
            "",
            format_args!("it must have from 1 to {MAX_DOMAINS} domains"),
        );
        let (mut domains, mut earlier) = (Vec::new(), Vec::<String>::new());
        for (json, number) in written.into_iter().take(MAX_DOMAINS).zip(1..) {
            let id = json.get("id").and_then(Json::as_str).map(str::to_owned);
            let place = id
                .as_ref()
                .filter(|id| is_plain_id(id))
                .map_or(format!("domain {number}: "), |id| format!("domain `{id}`: "));
            domains.extend(
                faults
                    .read(&place, json)
                    .map(|written| read_domain(&mut faults, &place, written, &earlier)),
            );
            earlier.extend(id);
        }
        faults.or(Some(Self { goal, domains }))
    }

    /// Checks that the host has every tool that the plan names, and takes each check's arguments.
    ///
    /// # Errors
    /// Every tool that is unknown or is Jimu's own, and every check whose arguments do not fit.
    pub fn check_tools(
        &self,
        catalog: &dyn Catalog,
        context: &CallContext,
    ) -> Result<(), InvalidPlan> {
        let mut faults = Faults::default();
        let find = |faults: &mut Faults, place: &str, name: &str| {
            let tool = catalog.tool(context, name).filter(|tool| !is_own_tool(&tool.name));
            if tool.is_none() && faults.0.len() < FAULTS_SHOWN {
                let known: Vec<_> = catalog
                    .tools(context)
                    .iter()
                    .map(|tool| tool.name.clone())
                    .filter(|name| !is_own_tool(name))
                    .collect();
                faults.unless(
                    false,
                    place,
                    format_args!(
                        "{name:?} is not a tool that a domain can use; those are: {}",
                        known.join(", ")
                    ),
                );
            }
            tool
        };
        for domain in &self.domains {
            let place = format!("domain `{}`: ", domain.id);
            domain.tools.iter().flatten().for_each(|name| drop(find(&mut faults, &place, name)));
            for (criterion, number) in domain.acceptance.iter().zip(1..) {
                let Criterion::Check(check) = criterion else { continue };
                let place = format!("{place}criterion {number}: ");
                let fault = find(&mut faults, &place, &check.tool).and_then(|tool| {
                    schema_fault(&tool.input_schema, Some(&check.arguments.clone().into()))
                });
                fault.into_iter().for_each(|fault| {
                    faults.unless(
                        false,
                        &place,
                        format_args!("the arguments do not fit {}: {fault}", check.tool),
                    )
                });
            }
        }
        faults.or(Some(()))
    }
}

fn read_domain(
    faults: &mut Faults,
    place: &str,
    written: WrittenDomain,
    earlier: &[String],
) -> Domain {
    let WrittenDomain { id, title, scope, acceptance, needs, tools, output_schema } = written;
    faults.unless(
        is_plain_id(&id),
        place,
        "its id must be up to 64 letters, digits, `.`, `-` and `_`, and not start with `.` or `-`",
    );
    faults.unless(!earlier.contains(&id), place, "an earlier domain has the same id");
    faults.unless(
        !title.trim().is_empty() && !scope.trim().is_empty(),
        place,
        "its title and scope must not be empty",
    );
    faults.unless(
        (1..=MAX_CRITERIA).contains(&acceptance.len()),
        place,
        format_args!("it must have from 1 to {MAX_CRITERIA} acceptance criteria"),
    );
    let needs = needs.unwrap_or_else(|| earlier.last().cloned().into_iter().collect());
    for (index, needed) in needs.iter().enumerate().take(MAX_DOMAINS + 1) {
        faults.unless(
            earlier.contains(needed),
            place,
            format_args!("it needs {needed:?}, which is not an earlier domain"),
        );
        faults.unless(
            !needs.iter().take(index).any(|other| other == needed),
            place,
            format_args!("it needs {needed:?} twice"),
        );
    }
    let schema_fault = output_schema.as_ref().and_then(|schema| schema_fault(schema, None));
    schema_fault
        .into_iter()
        .for_each(|fault| faults.unless(false, place, format_args!("output_schema: {fault}")));

    let read_criterion = |(json, number): (Json, usize)| {
        let place = format!("{place}criterion {number}: ");
        let criterion = if let Json::String(text) = json {
            Criterion::Sentence(text)
        } else {
            Criterion::Check(faults.read::<Check>(&place, json)?)
        };
        faults.unless(!criterion.text().trim().is_empty(), &place, "its text is empty");
        let cannot_fail = matches!(&criterion, Criterion::Check(check) if check.expect.as_object().is_some_and(|fields| fields.is_empty()));
        faults.unless(
            !cannot_fail,
            &place,
            "every result contains an empty `expect`; say what must hold, such as {\"exitCode\": 0}",
        );
        Some(criterion)
    };
    let acceptance =
        acceptance.into_iter().take(MAX_CRITERIA).zip(1..).filter_map(read_criterion).collect();
    Domain { id, title, scope, acceptance, needs, tools, output_schema }
}
