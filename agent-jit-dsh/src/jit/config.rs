//! The plugin's options. DSH replaces a whole configuration, so the defaults are here.

use std::collections::HashMap;
use std::time::Duration;

use agent_jit_core::Limits;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use crate::config::{default_read_only_tools, present, read, seconds};
use crate::host::DELEGATING_TOOLS;

/// Options of the TypeScript Agent JIT that this plugin does not have, with what takes their place.
const REFUSED: [(&str, &str); 4] = [
    (
        "providers",
        "set `experimentMode: true` for the sample tools, or mount a real GitHub tool in DSH",
    ),
    (
        "dsl.describeDslReference",
        "use `dsl.routingPrompt: trigger`, which puts the manual in jit_describe_tools' answers",
    ),
    (
        "dsl.systemPromptReference",
        "there is one manual; `dsl.systemPrompt: true` adds it to the system prompt",
    ),
    (
        "dsl.guidance",
        "the manual has its example; add others with a system prompt section of your own",
    ),
];

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Config {
    #[serde(default)]
    pub(super) experiment_mode: bool,
    #[serde(default, deserialize_with = "present")]
    pub(super) host_tools: Option<Vec<String>>,
    #[serde(default)]
    pub(super) exclude_host_tools: Vec<String>,
    #[serde(default = "default_read_only_tools")]
    pub(super) read_only_tools: Vec<String>,
    #[serde(default = "default_idempotent_tools")]
    pub(super) idempotent_tools: Vec<String>,
    #[serde(default = "default_volatile_tools")]
    pub(super) volatile_tools: Vec<String>,
    /// Patterns for the tools whose writes need approval.
    #[serde(default, deserialize_with = "all_or_some")]
    pub(super) confirm: Vec<String>,
    /// The shim is what uses it.
    #[serde(default, deserialize_with = "present")]
    pub(super) state_directory: Option<String>,
    #[serde(default)]
    pub(super) dsl: Dsl,
    #[serde(default)]
    pub(super) limits: GivenLimits,
}

/// `write` is not among them, because making it again would undo a later edit.
fn default_idempotent_tools() -> Vec<String> {
    vec!["todo_write".to_owned()]
}

/// They cost money, ask a model or a person, or give only what is new since the last call.
fn default_volatile_tools() -> Vec<String> {
    let tools = ["web_search", "web_fetch", "ask_user_question", "exit_plan_mode", "job_output"];
    tools.into_iter().chain(DELEGATING_TOOLS).map(str::to_owned).collect()
}

/// Reads `true`, `false` or a list of tools as patterns.
fn all_or_some<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected true, false or a list of tools")]
    enum Given {
        All(bool),
        Some(Vec<String>),
    }
    Ok(match Given::deserialize(input)? {
        Given::All(true) => vec!["*".to_owned()],
        Given::All(false) => Vec::new(),
        Given::Some(tools) => tools,
    })
}

#[derive(Debug, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Dsl {
    pub(super) signature_in_description: SignatureMode,
    pub(super) describe_tools: bool,
    pub(super) routing_prompt: RoutingPrompt,
    pub(super) system_prompt: bool,
    pub(super) routing_reminder: ReminderMode,
    pub(super) routing_reminder_min_list_length: usize,
    pub(super) routing_reminder_exclude: Vec<String>,
}

impl Default for Dsl {
    fn default() -> Self {
        Self {
            signature_in_description: SignatureMode::Inline,
            describe_tools: true,
            routing_prompt: RoutingPrompt::ToolEmbedded,
            system_prompt: false,
            routing_reminder: ReminderMode::OnList,
            routing_reminder_min_list_length: 2,
            routing_reminder_exclude: vec!["read".to_owned(), "read_image".to_owned()],
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SignatureMode {
    Inline,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum RoutingPrompt {
    ToolEmbedded,
    ToolEmbeddedMini,
    Trigger,
    Baseline,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ReminderMode {
    OnList,
    None,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct GivenLimits {
    source_bytes: Option<usize>,
    calls: Option<usize>,
    effects: Option<usize>,
    steps: Option<u64>,
    call_depth: Option<usize>,
    memory_bytes: Option<usize>,
    #[serde(deserialize_with = "seconds")]
    run_seconds: Option<Duration>,
    #[serde(deserialize_with = "seconds")]
    call_seconds: Option<Duration>,
    in_flight: Option<usize>,
    in_flight_per_tool: HashMap<String, usize>,
    result_bytes: Option<usize>,
    kept_bytes: Option<usize>,
    total_bytes: Option<usize>,
}

impl GivenLimits {
    pub(super) fn over_defaults(self) -> Limits {
        let default = Limits::default();
        Limits {
            source_bytes: self.source_bytes.unwrap_or(default.source_bytes),
            calls: self.calls.unwrap_or(default.calls),
            effects: self.effects.unwrap_or(default.effects),
            steps: self.steps.unwrap_or(default.steps),
            call_depth: self.call_depth.unwrap_or(default.call_depth),
            memory_bytes: self.memory_bytes.unwrap_or(default.memory_bytes),
            run_time: self.run_seconds.unwrap_or(default.run_time),
            call_time: self.call_seconds.unwrap_or(default.call_time),
            in_flight: self.in_flight.unwrap_or(default.in_flight),
            in_flight_per_tool: self.in_flight_per_tool,
            result_bytes: self.result_bytes.unwrap_or(default.result_bytes),
            kept_bytes: self.kept_bytes.unwrap_or(default.kept_bytes),
            total_bytes: self.total_bytes.unwrap_or(default.total_bytes),
        }
    }
}

impl Config {
    pub(super) fn read(json: &str) -> Result<Self, String> {
        let given: Json = serde_json::from_str(json).unwrap_or_default();
        let is_given =
            |option: &str| option.split('.').try_fold(&given, |json, key| json.get(key)).is_some();
        match REFUSED.iter().find(|(option, _)| is_given(option)) {
            Some((option, instead)) => Err(format!("`{option}` is not supported: {instead}")),
            None => read(json),
        }
    }
}
