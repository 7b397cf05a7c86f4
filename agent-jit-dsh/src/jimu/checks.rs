//! DSH's tools, as a plan's checks call them.

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Catalog, Executor, ToolContract, ToolResult, async_trait};
use agent_jit_core::EXECUTE_TOOL;
use serde_json::Value as Json;

use crate::DshHost;

pub(super) struct CheckHost<'h>(pub(super) &'h DshHost);

impl Catalog for CheckHost<'_> {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.0.tool(context, name)
    }

    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.0.tools(context)
    }
}

#[async_trait]
impl Executor for CheckHost<'_> {
    async fn call(&self, context: &CallContext, name: &str, mut arguments: Json) -> ToolResult {
        // A check is approved to run at every audit, so one that failed must not hold back its next run.
        if let Some(arguments) = arguments.as_object_mut().filter(|_| name == EXECUTE_TOOL) {
            arguments.entry("fresh").or_insert(true.into());
        }
        self.0.call(context, name, arguments).await
    }
}
