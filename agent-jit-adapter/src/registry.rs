//! A host that keeps its tools in memory.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use async_trait::async_trait;
use foldhash::HashMap;
use serde_json::Value;

use crate::{
    Behavior, CallContext, Catalog, Executor, Outage, RegisterError, Registrar, Registration, Tool,
    ToolContract, ToolError, ToolResult, canonical_name,
};

/// An in-memory host that shows every caller the same tools, listed by name. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Registry(Arc<RwLock<Tools>>);

#[derive(Debug, Default)]
struct Tools {
    by_name: HashMap<String, Arc<Tool>>,
    by_spelling: HashMap<String, Vec<String>>,
    outages: Vec<Outage>,
}

impl Registry {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// A registry that holds these tools for as long as it lives.
    ///
    /// # Errors
    /// Two of the tools have the same name.
    pub fn with_tools(tools: impl IntoIterator<Item = Tool>) -> Result<Self, RegisterError> {
        let registry = Self::new();
        tools.into_iter().try_for_each(|tool| registry.insert(tool))?;
        Ok(registry)
    }

    /// Gives the reason why some tools have not been registered.
    pub fn report_outage(&self, outage: Outage) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).outages.push(outage);
    }

    fn read(&self) -> RwLockReadGuard<'_, Tools> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn insert(&self, tool: Tool) -> Result<(), RegisterError> {
        let name = tool.contract().name.clone();
        let mut tools = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if tools.by_name.contains_key(&name) {
            return Err(RegisterError::Duplicate(name));
        }
        tools.by_spelling.entry(canonical_name(&name)).or_default().push(name.clone());
        tools.by_name.insert(name, Arc::new(tool));
        Ok(())
    }
}

impl Tools {
    fn remove(&mut self, name: &str) -> Option<Arc<Tool>> {
        let spelling = canonical_name(name);
        let names = self.by_spelling.get_mut(&spelling)?;
        names.retain(|other| other != name);
        if names.is_empty() {
            self.by_spelling.remove(&spelling);
        }
        self.by_name.remove(name)
    }
}

impl Catalog for Registry {
    fn tool(&self, _: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.read().by_name.get(name).map(|tool| tool.contract().clone())
    }

    fn tools(&self, _: &CallContext) -> Vec<Arc<ToolContract>> {
        let mut contracts: Vec<_> =
            self.read().by_name.values().map(|tool| tool.contract().clone()).collect();
        contracts.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        contracts
    }

    fn tools_spelled(&self, _: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        let tools = self.read();
        let names = tools.by_spelling.get(canonical).into_iter().flatten();
        names.filter_map(|name| Some(tools.by_name.get(name)?.contract().clone())).collect()
    }

    fn outages(&self, _: &CallContext) -> Vec<Outage> {
        self.read().outages.clone()
    }
}

#[async_trait]
impl Executor for Registry {
    async fn call(&self, context: &CallContext, name: &str, arguments: Value) -> ToolResult {
        // The lock is released first, so that a handler may register tools.
        let tool = self.read().by_name.get(name).cloned();
        tool.ok_or_else(|| ToolError::unknown_tool(name))?.call(context, arguments).await
    }

    fn behavior(&self, _: &CallContext, name: &str, arguments: &Value) -> Behavior {
        self.read().by_name.get(name).map(|tool| tool.behavior(arguments)).unwrap_or_default()
    }
}

impl Registrar for Registry {
    fn register(&self, tool: Tool) -> Result<Registration, RegisterError> {
        let name = tool.contract().name.clone();
        self.insert(tool)?;
        let tools = Arc::downgrade(&self.0);
        Ok(Registration::new(move || {
            let Some(tools) = tools.upgrade() else { return };
            let removed = tools.write().unwrap_or_else(PoisonError::into_inner).remove(&name);
            // Dropped outside the lock, because its handler may own other guards.
            drop(removed);
        }))
    }
}
