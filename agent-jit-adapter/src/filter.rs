//! Allow and deny lists, as a wrapper around any host.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::{
    Behavior, CallContext, Catalog, Executor, Outage, ToolContract, ToolError, ToolResult,
    canonical_name,
};

/// Which of a host's tools are visible. The default shows all of them.
///
/// In a name, `*` stands for any text.
#[derive(Debug, Clone, Default)]
pub struct ToolFilter {
    allowed: Option<Names>,
    denied: Names,
    exempt: Names,
    only_reads: bool,
}

#[derive(Debug, Clone, Default)]
struct Names {
    exact: HashSet<String>,
    patterns: Vec<String>,
}

impl Names {
    fn add(&mut self, name: String) {
        if name.contains('*') {
            self.patterns.push(name);
        } else {
            self.exact.insert(name);
        }
    }

    fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.patterns.is_empty()
    }

    fn has(&self, name: &str) -> bool {
        self.exact.contains(name)
            || self.patterns.iter().any(|pattern| fits(pattern, name).is_some())
    }
}

/// Whether `pattern`, in which `*` is any text, stands for the tool `name` in any spelling.
pub fn name_fits(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (canonical_name(pattern), canonical_name(name));
    pattern == name || fits(&pattern, &name).is_some()
}

fn fits(pattern: &str, name: &str) -> Option<()> {
    let mut parts = pattern.split('*');
    let middle = name.strip_prefix(parts.next()?)?.strip_suffix(parts.next_back()?)?;
    parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)).map(drop)
}

impl ToolFilter {
    /// Hides every tool that no `allow` names in its exact spelling. An empty list hides them all.
    #[must_use]
    pub fn allow(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let allowed = self.allowed.get_or_insert_default();
        names.into_iter().for_each(|name| allowed.add(name.into()));
        self
    }

    /// Hides these tools, even allowed ones. Any spelling of a name matches, so that writing `a_b`
    /// for `a.b` does not leave the tool open.
    #[must_use]
    pub fn deny(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        names.into_iter().for_each(|name| self.denied.add(canonical_name(name.as_ref())));
        self
    }

    /// Hides every tool that is not always read-only.
    #[must_use]
    pub fn only_reads(self) -> Self {
        Self { only_reads: true, ..self }
    }

    /// Shows these tools whatever else is said. For tools that are not the host's own.
    #[must_use]
    pub fn always(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        names.into_iter().for_each(|name| self.exempt.add(name.into()));
        self
    }

    /// Whether the tool is visible.
    pub fn shows(&self, tool: &ToolContract) -> bool {
        let is_allowed = self.allowed.as_ref().is_none_or(|allowed| allowed.has(&tool.name));
        let is_denied = !self.denied.is_empty() && self.denied.has(&canonical_name(&tool.name));
        (is_allowed && !is_denied && (tool.behavior.read_only || !self.only_reads))
            || self.exempt.has(&tool.name)
    }

    fn hides_nothing(&self) -> bool {
        self.allowed.is_none() && self.denied.is_empty() && !self.only_reads
    }
}

/// A host seen through a [`ToolFilter`]. Hidden tools can be neither found nor called.
#[derive(Debug, Clone)]
pub struct Filtered<Host> {
    host: Host,
    filter: ToolFilter,
}

impl<Host> Filtered<Host> {
    /// Wraps `host`.
    pub fn new(host: Host, filter: ToolFilter) -> Self {
        Self { host, filter }
    }

    fn visible(&self, mut tools: Vec<Arc<ToolContract>>) -> Vec<Arc<ToolContract>> {
        tools.retain(|tool| self.filter.shows(tool));
        tools
    }
}

impl<Host: Catalog> Catalog for Filtered<Host> {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.host.tool(context, name).filter(|tool| self.filter.shows(tool))
    }

    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.visible(self.host.tools(context))
    }

    fn tools_spelled(&self, context: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        self.visible(self.host.tools_spelled(context, canonical))
    }

    fn outages(&self, context: &CallContext) -> Vec<Outage> {
        self.host.outages(context)
    }
}

#[async_trait]
impl<Host: Executor> Executor for Filtered<Host> {
    async fn call(&self, context: &CallContext, name: &str, arguments: Value) -> ToolResult {
        if !self.filter.hides_nothing() && self.tool(context, name).is_none() {
            return Err(ToolError::unknown_tool(name));
        }
        self.host.call(context, name, arguments).await
    }

    fn behavior(&self, context: &CallContext, name: &str, arguments: &Value) -> Behavior {
        self.host.behavior(context, name, arguments)
    }

    async fn ready_for(&self, context: &CallContext, source: Option<&str>) {
        self.host.ready_for(context, source).await;
    }
}
