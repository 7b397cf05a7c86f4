//! Allow and deny lists, as a wrapper around any host.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::{Behavior, CallContext, Catalog, Executor, ToolContract, ToolError, ToolResult, canonical_name};

/// Which of a host's tools are visible. The default shows all of them.
#[derive(Debug, Clone, Default)]
pub struct ToolFilter {
    allowed: Option<HashSet<String>>,
    denied: HashSet<String>,
    exempt: HashSet<String>,
}

impl ToolFilter {
    /// Hides every tool that no `allow` names exactly. An empty list hides them all.
    #[must_use]
    pub fn allow(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed.get_or_insert_default().extend(names.into_iter().map(Into::into));
        self
    }

    /// Hides these tools, even allowed ones. Any spelling of a name matches, so that writing `a_b`
    /// for `a.b` does not leave the tool open.
    #[must_use]
    pub fn deny(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.denied.extend(names.into_iter().map(|name| canonical_name(name.as_ref())));
        self
    }

    /// Shows these tools whatever the lists say. For tools that are not the host's own.
    #[must_use]
    pub fn always(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.exempt.extend(names.into_iter().map(Into::into));
        self
    }

    /// Whether the tool with this name is visible.
    pub fn shows(&self, name: &str) -> bool {
        let is_allowed = self.allowed.as_ref().is_none_or(|allowed| allowed.contains(name));
        let is_denied = !self.denied.is_empty() && self.denied.contains(&canonical_name(name));
        (is_allowed && !is_denied) || self.exempt.contains(name)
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
        tools.retain(|tool| self.filter.shows(&tool.name));
        tools
    }
}

impl<Host: Catalog> Catalog for Filtered<Host> {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.host.tool(context, name).filter(|tool| self.filter.shows(&tool.name))
    }

    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.visible(self.host.tools(context))
    }

    fn tools_spelled(&self, context: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        self.visible(self.host.tools_spelled(context, canonical))
    }
}

#[async_trait]
impl<Host: Executor> Executor for Filtered<Host> {
    async fn call(&self, context: &CallContext, name: &str, arguments: Value) -> ToolResult {
        if !self.filter.shows(name) {
            return Err(ToolError::unknown_tool(name));
        }
        self.host.call(context, name, arguments).await
    }

    fn behavior(&self, context: &CallContext, name: &str, arguments: &Value) -> Behavior {
        self.host.behavior(context, name, arguments)
    }
}
