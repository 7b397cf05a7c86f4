//! The three things a host provides.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::{Behavior, CallContext, RegisterError, Tool, ToolContract, ToolResult, canonical_name};

/// The tools that a caller may see, right now.
///
/// Every method reads the host's current state: a tool that was added, replaced or removed shows in
/// the very next call. Methods must not block.
///
/// Return the same [`Arc`] for as long as a contract is unchanged. Callers cache compiled schemas
/// and fall back to comparing whole contracts when the pointers differ.
pub trait Catalog: Send + Sync {
    /// The tool with exactly this name.
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>>;

    /// Every tool, in an order that is stable while the catalog is unchanged.
    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>>;

    /// The tools whose [`canonical_name`] is `canonical`.
    /// The default scans [`tools`](Self::tools); a large catalog should keep an index.
    fn tools_spelled(&self, context: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        let mut tools = self.tools(context);
        tools.retain(|tool| canonical_name(&tool.name) == canonical);
        tools
    }

    /// Tools that would be here but are not, so that a model that names one can be told why.
    fn outages(&self, context: &CallContext) -> Vec<Outage> {
        let _ = context;
        Vec::new()
    }
}

/// Why some tools are missing from a catalog.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outage {
    /// How their names start.
    pub prefix: String,
    /// The cause, as a sentence without its full stop.
    pub reason: String,
}

impl Outage {
    /// Whether `name`, in any spelling, would be one of the missing tools.
    pub fn covers(&self, name: &str) -> bool {
        canonical_name(name).starts_with(&canonical_name(&self.prefix))
    }
}

/// Runs tools through the host's own dispatch, so that its permissions, approvals and sandbox apply.
#[async_trait]
pub trait Executor: Catalog {
    /// Calls a tool once. Never retry here: the caller must know how often an effect was attempted.
    ///
    /// Dropping the future cancels the call, and must stop any work it started elsewhere.
    /// A call whose context is already cancelled must not start.
    async fn call(&self, context: &CallContext, name: &str, arguments: Value) -> ToolResult;

    /// The facts about one call, asked just before it starts. The default is the contract's.
    ///
    /// This may find a call read-only although its tool is not, never the reverse.
    fn behavior(&self, context: &CallContext, name: &str, arguments: &Value) -> Behavior {
        let _ = arguments;
        self.tool(context, name).map(|tool| tool.behavior).unwrap_or_default()
    }

    /// Completes once the catalog has the tools that `source` may name, or with no source, all tools.
    /// It is awaited before a program is checked. Only a host whose tools start late needs it.
    async fn ready_for(&self, context: &CallContext, source: Option<&str>) {
        let _ = (context, source);
    }
}

/// Accepts tools, which the host then offers to its model.
pub trait Registrar: Send + Sync {
    /// Adds a tool until the guard is dropped.
    ///
    /// # Errors
    /// The name is in use, or the host cannot offer this tool.
    fn register(&self, tool: Tool) -> Result<Registration, RegisterError>;

    /// Adds all of the tools or, if one is refused, none.
    ///
    /// # Errors
    /// The first refusal.
    fn register_all(&self, tools: Vec<Tool>) -> Result<Registration, RegisterError> {
        let guards =
            tools.into_iter().map(|tool| self.register(tool)).collect::<Result<Vec<_>, _>>()?;
        Ok(Registration::new(move || drop(guards)))
    }
}

/// Keeps tools registered. Dropping it removes them.
#[must_use = "dropping the guard unregisters the tool; call `keep` to leave it registered"]
pub struct Registration(Option<Box<dyn FnOnce() + Send + Sync>>);

impl Registration {
    /// A guard that runs `unregister` when dropped.
    pub fn new(unregister: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(unregister)))
    }

    /// Leaves the tools registered for as long as the host lives.
    pub fn keep(self) {
        // The closure may own other guards, which dropping it would fire.
        std::mem::forget(self);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some(unregister) = self.0.take() {
            unregister();
        }
    }
}

impl fmt::Debug for Registration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registration").finish_non_exhaustive()
    }
}

macro_rules! forward_through {
    ($($pointer:ty),*) => {$(
        impl<T: Catalog + ?Sized> Catalog for $pointer {
            fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
                (**self).tool(context, name)
            }
            fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
                (**self).tools(context)
            }
            fn tools_spelled(&self, context: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
                (**self).tools_spelled(context, canonical)
            }
            fn outages(&self, context: &CallContext) -> Vec<Outage> {
                (**self).outages(context)
            }
        }

        #[async_trait]
        impl<T: Executor + ?Sized> Executor for $pointer {
            async fn call(&self, context: &CallContext, name: &str, arguments: Value) -> ToolResult {
                (**self).call(context, name, arguments).await
            }
            fn behavior(&self, context: &CallContext, name: &str, arguments: &Value) -> Behavior {
                (**self).behavior(context, name, arguments)
            }
            async fn ready_for(&self, context: &CallContext, source: Option<&str>) {
                (**self).ready_for(context, source).await;
            }
        }

        impl<T: Registrar + ?Sized> Registrar for $pointer {
            fn register(&self, tool: Tool) -> Result<Registration, RegisterError> {
                (**self).register(tool)
            }
        }
    )*};
}

forward_through!(&T, Box<T>, Arc<T>);
