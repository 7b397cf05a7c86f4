//! The `mcpServers` file, and our own settings in it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use agent_jit_adapter::{Overlap, ToolContract, ToolFilter, canonical_name, name_fits};
use data_encoding::HEXLOWER;
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::Secrets;

const DEFAULT_STARTUP: Duration = Duration::from_secs(20);

/// A parsed `{"mcpServers": {...}, "agentJit": {...}}` file. Its `Debug` form shows only the servers' names.
#[derive(Clone, Default)]
pub struct Config {
    /// Each with how to reach it, or why its entry cannot be used, which affects no other server.
    pub(crate) servers: IndexMap<String, Result<Launch, String>>,
    pub(crate) settings: Settings,
    /// The names in `tools` that can be no server's.
    other_tools: Vec<String>,
    secrets: Secrets,
}

/// A file that cannot be used at all. The message never quotes a value from `env` or `headers`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

#[derive(Clone)]
pub(crate) enum Launch {
    Stdio {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
        cwd: Option<PathBuf>,
    },
    #[cfg_attr(
        not(feature = "http"),
        expect(dead_code, reason = "such a build only says that it cannot connect")
    )]
    Http { url: url::Url, headers: BTreeMap<String, String> },
}

/// When a person is asked before a tool's writes are made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Confirm {
    /// If an MCP client supports elicitation. Otherwise they are made, as part of the one call that the client approved.
    #[default]
    WhereSupported,
    /// Every time. Where nobody can be asked, the run waits.
    Always,
    /// Never.
    Never,
}

/// An unknown key here is an error, because a misspelt `deny` would leave tools open.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    allow: Option<Vec<String>>,
    deny: Vec<String>,
    read_only: bool,
    tools: IndexMap<String, Override>,
    secrets: IndexMap<String, bool>,
    confirm: Confirm,
    startup_seconds: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Override {
    read_only: Option<bool>,
    overlap: Option<bool>,
    idempotent: Option<bool>,
    volatile: Option<bool>,
    confirm: Option<Confirm>,
}

impl Override {
    /// Only `confirm` can be set for a tool that is no server's.
    fn is_confirm_alone(&self) -> bool {
        *self == Self { confirm: self.confirm, ..Self::default() }
    }
}

impl FromStr for Config {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        let file: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| ConfigError(format!("it is not JSON: {error}")))?;
        let entries = file
            .get("mcpServers")
            .and_then(Json::as_object)
            .ok_or_else(|| ConfigError("it has no \"mcpServers\" object".into()))?;
        let is_misspelt = |key: &&String| {
            *key != "agentJit" && key.replace(['-', '_'], "").eq_ignore_ascii_case("agentJit")
        };
        if let Some(key) =
            file.as_object().into_iter().flat_map(|file| file.keys()).find(is_misspelt)
        {
            return Err(ConfigError(format!("{key:?} must be spelled \"agentJit\"")));
        }
        if entries
            .get("agentJit")
            .is_some_and(|entry| entry.get("command").or(entry.get("url")).is_none())
        {
            return Err(ConfigError(
                "\"agentJit\" belongs beside \"mcpServers\", not inside it".into(),
            ));
        }
        let settings = file
            .get("agentJit")
            .map(Settings::deserialize)
            .transpose()
            .map_err(|error| ConfigError(format!("in \"agentJit\": {error}")))?
            .unwrap_or_default();
        let names_a_server =
            |pattern: &&str| entries.keys().any(|server| may_fit(pattern, &format!("{server}.")));
        if let Some(stray) = settings.server_patterns().find(|pattern| !names_a_server(pattern)) {
            return Err(ConfigError(format!(
                "in \"agentJit\": {stray:?} is not server.name for a server in this file"
            )));
        }
        if settings.startup_seconds.is_some_and(|seconds| !(seconds > 0.0 && seconds <= 86_400.0)) {
            return Err(ConfigError(
                "in \"agentJit\": startupSeconds must be above 0 and at most a day".into(),
            ));
        }
        let enabled =
            entries.iter().filter(|(_, entry)| entry.get("disabled") != Some(&Json::Bool(true)));
        Ok(Self {
            servers: enabled.map(|(name, entry)| (name.clone(), Launch::new(entry))).collect(),
            other_tools: settings
                .tools
                .keys()
                .filter(|pattern| !names_a_server(&pattern.as_str()))
                .cloned()
                .collect(),
            secrets: Secrets::of(entries, &settings),
            settings,
        })
    }
}

impl Config {
    /// A digest of where the servers are and how they start, without their credentials. If it has changed,
    /// the same call may go somewhere else.
    pub fn servers_digest(&self) -> String {
        let mut servers = BTreeMap::new();
        for (name, launch) in &self.servers {
            let parts = match launch {
                Ok(Launch::Stdio { command, args, env, cwd }) => json!([command, args, env, cwd]),
                Ok(Launch::Http { url, headers }) => json!([url.as_str(), headers]),
                Err(_) => Json::Null,
            };
            servers.insert(name, self.secrets.masked(&parts).unwrap_or(parts));
        }
        HEXLOWER.encode(&Sha256::digest(json!(servers).to_string()))
    }

    /// The credentials that must be kept out of results, errors and journals.
    pub fn secrets(&self) -> Secrets {
        self.secrets.clone()
    }

    /// The `confirm` setting for a tool: that of the last entry in `tools` to give it one, or else the general one.
    pub fn confirm(&self, tool: &str) -> Confirm {
        let stated = self.settings.overrides(tool).filter_map(|stated| stated.confirm).last();
        stated.unwrap_or(self.settings.confirm)
    }

    /// Whether `confirm` is `always`, in general or for any tool.
    pub fn ever_requires_approval(&self) -> bool {
        let mut overrides = self.settings.tools.values();
        self.settings.confirm == Confirm::Always
            || overrides.any(|stated| stated.confirm == Some(Confirm::Always))
    }

    /// Checks the settings for tools that are no server's against the names of the host's own.
    ///
    /// # Errors
    /// A name fits none of them. Misspelt, it would let a tool write unasked.
    pub fn check_own_tools(&self, names: &[&str]) -> Result<(), ConfigError> {
        for pattern in &self.other_tools {
            if !names.iter().any(|name| name_fits(pattern, name)) {
                return Err(ConfigError(format!(
                    "in \"agentJit\": {pattern:?} is neither server.name for a server in this file nor another tool"
                )));
            }
        }
        Ok(())
    }

    /// Whether only read-only tools of the servers are shown.
    pub(crate) fn is_read_only(&self) -> bool {
        self.settings.read_only
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("servers", &self.servers.keys()).finish_non_exhaustive()
    }
}

impl Settings {
    /// The names that must be a server's.
    fn server_patterns(&self) -> impl Iterator<Item = &str> {
        let tools = self.tools.iter().filter(|(_, stated)| !stated.is_confirm_alone());
        let lists = self.allow.iter().flatten().chain(&self.deny);
        lists
            .chain(tools.map(|(pattern, _)| pattern))
            .chain(self.secrets.keys())
            .map(String::as_str)
    }

    /// The entries of `tools` that fit a tool's name, in the file's order.
    fn overrides(&self, name: &str) -> impl Iterator<Item = &Override> {
        let fitting = self.tools.iter().filter(move |(pattern, _)| name_fits(pattern, name));
        fitting.map(|(_, stated)| stated)
    }

    /// What the last entry of `secrets` that fits `server.NAME` says.
    pub(crate) fn is_secret(&self, name: &str) -> Option<bool> {
        self.secrets
            .iter()
            .rfind(|(pattern, _)| name_fits(pattern, name))
            .map(|(_, is_secret)| *is_secret)
    }

    /// The patterns that fit none of `tools`. Those of `allow` fit only in the exact spelling.
    pub(crate) fn unused(&self, tools: &[ToolContract]) -> Vec<String> {
        let allows_none = |pattern: &&String| {
            let filter = ToolFilter::default().allow([*pattern]);
            !tools.iter().any(|tool| filter.shows(tool))
        };
        let fits_none =
            |pattern: &&String| !tools.iter().any(|tool| name_fits(pattern, &tool.name));
        let others = self.deny.iter().chain(self.tools.keys()).filter(fits_none);
        self.allow.iter().flatten().filter(allows_none).chain(others).cloned().collect()
    }

    pub(crate) fn startup_time(&self) -> Duration {
        self.startup_seconds
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .unwrap_or(DEFAULT_STARTUP)
    }

    pub(crate) fn filter(&self) -> ToolFilter {
        let filter =
            self.allow.iter().fold(ToolFilter::default(), ToolFilter::allow).deny(&self.deny);
        if self.read_only { filter.only_reads() } else { filter }
    }

    /// Puts what `tools` says of a tool in place of its server's hints.
    pub(crate) fn apply_to(&self, tool: &mut ToolContract) {
        for stated in self.overrides(&tool.name) {
            tool.behavior.read_only = stated.read_only.unwrap_or(tool.behavior.read_only);
            tool.idempotent = stated.idempotent.unwrap_or(tool.idempotent);
            tool.volatile = stated.volatile.unwrap_or(tool.volatile);
            if let Some(may_overlap) = stated.overlap {
                tool.behavior.overlap = if may_overlap { Overlap::Yes } else { Overlap::No };
            }
        }
    }
}

impl Launch {
    /// Read by hand, because serde's messages quote the values that they refuse.
    fn new(entry: &Json) -> Result<Self, String> {
        let field = |key: &str| entry.get(key).filter(|value| !value.is_null());
        let text = |key: &str| {
            field(key)
                .map(|value| value.as_str().ok_or(format!("its \"{key}\" is not a string")))
                .transpose()
        };
        let pairs = |key: &str| {
            let pairs = field(key)
                .map(|value| value.as_object().ok_or(format!("its \"{key}\" is not an object")))
                .transpose()?;
            let read = |(name, value): (&String, _)| {
                Ok((
                    name.clone(),
                    expand(
                        &scalar(value)
                            .ok_or(format!("its {key} value {name:?} is not a string"))?,
                    )?,
                ))
            };
            pairs.into_iter().flatten().map(read).collect::<Result<BTreeMap<_, _>, String>>()
        };
        match (text("command")?, text("url")?) {
            (Some(command), None) => {
                let args = field("args")
                    .map_or(Some(Vec::new()), |args| args.as_array()?.iter().map(scalar).collect());
                let args = args.ok_or("its \"args\" is not a list of strings")?;
                Ok(Self::Stdio {
                    command: command.to_owned(),
                    args,
                    env: pairs("env")?,
                    cwd: text("cwd")?.map(PathBuf::from),
                })
            }
            (None, Some(_)) if text("type") == Ok(Some("sse")) => {
                Err("it uses the old HTTP+SSE transport; give its streamable HTTP URL".to_owned())
            }
            (None, Some(url)) => Ok(Self::Http {
                url: expand(url)?
                    .parse()
                    .map_err(|error| format!("its \"url\" is not valid: {error}"))?,
                headers: pairs("headers")?,
            }),
            _ => Err("it needs either \"command\" or \"url\"".to_owned()),
        }
    }
}

/// Whether `pattern` can stand for a name that starts with `prefix`.
pub(crate) fn may_fit(pattern: &str, prefix: &str) -> bool {
    let (pattern, prefix) = (canonical_name(pattern), canonical_name(prefix));
    pattern.starts_with(&prefix)
        || pattern.split_once('*').is_some_and(|(start, _)| prefix.starts_with(start))
}

pub(crate) fn scalar(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Replaces `${NAME}` and `${NAME:-default}` from the environment, so that a file need hold no secret.
pub(crate) fn expand(mut rest: &str) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, (reference, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        let (name, default) = reference
            .split_once(":-")
            .map_or((reference, None), |(name, default)| (name, Some(default)));
        let name = name.strip_prefix("env:").unwrap_or(name);
        let value = std::env::var(name)
            .ok()
            .filter(|value| default.is_none() || !value.is_empty())
            .or(default.map(str::to_owned));
        expanded.extend([
            before,
            &value.ok_or(format!("it uses the environment variable {name:?}, which is not set"))?,
        ]);
        rest = after;
    }
    Ok(expanded + rest)
}
