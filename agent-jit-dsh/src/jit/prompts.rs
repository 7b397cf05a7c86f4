//! How much of the manual goes where. Every form is cut from the one text.

use agent_jit_core::{DESCRIBE_TOOL, MANUAL};

use super::config::RoutingPrompt;

const DSH_NOTE: &str = "Tools give values, not their usual text: bash(command=..., description=...) gives \
    {exitCode, stdout: {text, truncated}}, read gives {lines: [{number, text}], totalLines}, glob gives {paths}.";

pub(super) fn manual(has_describe_tool: bool) -> String {
    let pointer = format!(" See {DESCRIBE_TOOL} for result fields.");
    let manual = if has_describe_tool { MANUAL.to_owned() } else { MANUAL.replace(&pointer, "") };
    format!("{manual}\n{DSH_NOTE}")
}

/// The description of the tool that runs programs.
pub(super) fn routing(form: RoutingPrompt, manual: &str) -> String {
    let paragraphs = manual.split("\n\n");
    match form {
        RoutingPrompt::ToolEmbedded => manual.to_owned(),
        // All but the reference to the language.
        RoutingPrompt::ToolEmbeddedMini => paragraphs
            .filter(|text| !text.starts_with("Language:"))
            .collect::<Vec<_>>()
            .join("\n\n"),
        RoutingPrompt::Trigger => paragraphs.take(1).collect(),
        RoutingPrompt::Baseline => manual.split_inclusive('.').take(1).collect(),
    }
}
