//! Tools as the model reads them: a signature, a short description and notes on the fields.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Catalog, Outage, ToolContract, canonical_name};
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::Value as Json;

use super::{is_meta_tool, search};
use crate::engine::Engine;
use crate::json::measure;
use crate::types::{Kinds, Purpose, Rest, SchemaType, Signature, Type};
use crate::wording::{clip, did_you_mean, is_identifier, summary};
use crate::{lower, syntax};

const SEARCH_RESULTS: usize = 8;
const SIGNATURE_BYTES: usize = 6_000;
const TYPICAL_ENTRY_BYTES: usize = 600;
const NOTES_SHOWN: usize = 24;

/// The arguments of [`DESCRIBE_TOOL`](crate::DESCRIBE_TOOL). With neither, every tool is listed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescribeRequest {
    /// Names, in any spelling.
    pub tool_names: Option<Vec<String>>,
    /// Words to look for in the tools' names, descriptions and fields.
    pub query: Option<String>,
}

/// The answer to a [`DescribeRequest`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The text for the model, within the result budget.
    pub text: String,
    /// The exact names of the tools found.
    pub tools: Vec<String>,
    /// The names given that are no tool's.
    pub unknown: Vec<String>,
}

impl Description {
    /// The text for the model.
    ///
    /// # Errors
    /// The same text, if names were given and no tool was found.
    pub fn reply(self) -> Result<String, String> {
        if self.tools.is_empty() && !self.unknown.is_empty() {
            Err(self.text)
        } else {
            Ok(self.text)
        }
    }
}

impl Engine {
    /// Describes the tools that `catalog` shows this caller now.
    pub fn describe(
        &self,
        catalog: &dyn Catalog,
        context: &CallContext,
        request: &DescribeRequest,
    ) -> Description {
        let without_meta_tools = |mut tools: Vec<Arc<ToolContract>>| {
            tools.retain(|tool| !is_meta_tool(&tool.name));
            tools
        };
        let all = std::cell::LazyCell::new(|| without_meta_tools(catalog.tools(context)));
        let names: IndexSet<_> = request
            .tool_names
            .iter()
            .flatten()
            .map(|name| name.trim())
            .filter(|name| !name.is_empty())
            .collect();
        let query = request.query.as_deref().map(str::trim).filter(|query| !query.is_empty());

        let (mut tools, mut remarks, mut unknown) = (IndexMap::new(), Vec::new(), Vec::new());
        let mut add = |found: Vec<Arc<ToolContract>>| {
            tools.extend(found.into_iter().map(|tool| (tool.name.clone(), tool)))
        };
        for name in &names {
            let found = without_meta_tools(catalog.tool(context, name).map_or_else(
                || catalog.tools_spelled(context, &canonical_name(name)),
                |exact| vec![exact],
            ));
            unknown.extend(found.is_empty().then(|| (*name).to_owned()));
            if found.is_empty() && remarks.len() < 20 {
                remarks.push(format!(
                    "There is no tool {:?}{}",
                    clip(name, 80),
                    did_you_mean(name, all.iter().map(|tool| tool.name.as_str()))
                ));
            }
            add(found);
        }
        match query.map(|query| search::best(&all, query, SEARCH_RESULTS)) {
            Some(found) if found.is_empty() => remarks.push(
                "No tool matches the query; try other words, or none to list every tool."
                    .to_owned(),
            ),
            Some(found) => add(found),
            None if names.is_empty() => add(all.clone()),
            None => {}
        }

        let is_relevant =
            |outage: &Outage| names.is_empty() || unknown.iter().any(|name| outage.covers(name));
        remarks.extend(
            catalog
                .outages(context)
                .into_iter()
                .filter(is_relevant)
                .map(|outage| format!("Missing: {}", summary(&outage.reason, 1000))),
        );

        let budget = self.limits().result_bytes;
        // A whole catalog that would not fit is listed by name, not described in part.
        let is_listing =
            names.is_empty() && query.is_none() && tools.len() > budget / TYPICAL_ENTRY_BYTES;
        let mut room = budget - budget / 8;
        let entries =
            tools.values().filter(|_| !is_listing).map(|tool| self.entry(catalog, context, tool));
        let mut entries: Vec<_> = entries
            .enumerate()
            .take_while(|(index, entry)| {
                room.checked_sub(entry.len()).map(|left| room = left).is_some() || *index == 0
            })
            .map(|(_, entry)| entry)
            .collect();
        if entries.len() < tools.len() {
            remarks.push(name_list(tools.keys().skip(entries.len()), room + budget / 16));
        }
        entries.extend(remarks);
        let text = if entries.is_empty() {
            "There are no tools.".to_owned()
        } else {
            entries.join("\n\n")
        };
        Description { text, tools: tools.into_keys().collect(), unknown }
    }

    fn entry(
        &self,
        catalog: &dyn Catalog,
        context: &CallContext,
        tool: &Arc<ToolContract>,
    ) -> String {
        if let Err(why) = self.environment(catalog, context).schemas.compile(tool.clone()) {
            return format!("{:?} cannot be called: {}", clip(&tool.name, 80), summary(&why, 400));
        }
        // The spelling with underscores may be another tool's, or fit several.
        let spelling = callable_spelling(&tool.name).filter(|spelling| {
            *spelling == tool.name
                || catalog.tools_spelled(context, &canonical_name(spelling)).len() == 1
        });
        let (signature, notes) = write_signature(tool, spelling);
        let access = if tool.behavior.read_only { "[read-only]" } else { "[effect]" };
        let mut lines = vec![
            signature,
            format!("{access} {}", summary(&tool.description, 400)).trim_end().to_owned(),
        ];
        lines.extend(notes.into_iter().take(NOTES_SHOWN));
        lines.join("\n  ")
    }
}

fn name_list<'n>(names: impl ExactSizeIterator<Item = &'n String>, mut room: usize) -> String {
    let count = names.len();
    let names = names.map(|name| summary(name, 80));
    let shown: Vec<_> = names
        .take_while(|name| room.checked_sub(name.len() + 2).map(|left| room = left).is_some())
        .collect();
    let more = if shown.len() < count { ", …" } else { "" };
    format!(
        "{count} tools are not described here; ask by name or query: {}{more}",
        shown.join(", ")
    )
}

/// How a program can write this name before a bracket, if it can.
fn callable_spelling(name: &str) -> Option<String> {
    let spelling = name.replace('-', "_");
    let is_taken = lower::beats_tools(&spelling)
        || spelling.split('.').next().is_some_and(syntax::is_reserved);
    (spelling.split('.').all(is_identifier) && !is_taken).then_some(spelling)
}

/// A tool's types as a program sees them, such as `search(query: str, limit?: int) -> list<{id: str}>`.
pub fn signature(tool: &ToolContract) -> String {
    write_signature(tool, callable_spelling(&tool.name)).0
}

fn write_signature(tool: &ToolContract, spelling: Option<String>) -> (String, IndexSet<String>) {
    let read = |schema: Option<&Json>, purpose| {
        schema
            .filter(|schema| measure(schema).is_some())
            .map(|schema| SchemaType::new(schema, purpose))
            .unwrap_or_default()
    };
    let (arguments, result) = (
        read(Some(&tool.input_schema), Purpose::DescribeArguments),
        read(tool.output_schema.as_ref(), Purpose::DescribeResult),
    );
    let mut forms: Vec<_> =
        arguments.ty.alternatives().into_iter().filter(|form| form.may_be(Kinds::OBJECT)).collect();
    if !(1..=4).contains(&forms.len()) {
        forms = vec![Type::object(arguments.ty.as_object())];
    }
    let mut signature = Signature::new(SIGNATURE_BYTES);
    for (index, form) in forms.iter().enumerate() {
        let parameters = form.as_object();
        let separator = if parameters.fields.is_empty()
            && matches!(parameters.rest, Rest::Closed | Rest::Unlisted)
        {
            ""
        } else {
            ", "
        };
        signature.push(if index > 0 { " | " } else { "" });
        signature.push(&spelling.as_ref().map_or_else(
            || format!("tool({}{separator}", Json::from(tool.name.as_str())),
            |name| format!("{name}("),
        ));
        signature.fields(&parameters);
        signature.push(")");
    }
    signature.push(" -> ");
    signature.result(&result.ty);
    signature.finish()
}
