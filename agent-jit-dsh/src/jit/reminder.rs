//! Suggesting a program when the model has just been handed a list.

use agent_jit_adapter::name_fits;
use agent_jit_core::{DESCRIBE_TOOL, EXECUTE_TOOL};

use serde_json::Value as Json;

use super::config::Dsl;

#[derive(Debug)]
pub(crate) struct Reminder {
    shortest_list: usize,
    excluded: Vec<String>,
    pointer: String,
}

impl Reminder {
    pub(super) fn new(dsl: &Dsl) -> Self {
        let excluded = dsl.routing_reminder_exclude.clone();
        let pointer = if dsl.describe_tools {
            format!(" {DESCRIBE_TOOL} gives the tools' types.")
        } else {
            String::new()
        };
        Self { shortest_list: dsl.routing_reminder_min_list_length, excluded, pointer }
    }

    /// The text has nothing from the result but a count, because it is sent as a user's message.
    pub(crate) fn after(&self, tool: &str, result: &str) -> Option<String> {
        if self.excluded.iter().any(|pattern| name_fits(pattern, tool)) {
            return None;
        }
        let result: Json = serde_json::from_str(result).ok()?;
        let fields = result.as_object().into_iter().flat_map(|fields| fields.values());
        let length = fields.chain([&result]).filter_map(Json::as_array).map(Vec::len).max()?;
        (length >= self.shortest_list).then(|| {
            format!(
                "That call gave a list of {length}. If you will call a tool for each item, or filter, sort, merge or cut the list, \
                 one {EXECUTE_TOOL} program can do it all.{} If not, ignore this note.",
                self.pointer
            )
        })
    }
}
