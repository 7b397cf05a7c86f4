//! Two hosts as one.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use crate::{Behavior, CallContext, Catalog, Executor, Outage, ToolContract, ToolResult};

/// The tools of two hosts. Where both have a name, the first host's tool hides the second's.
#[derive(Debug, Clone)]
pub struct Combined<First, Second>(pub First, pub Second);

impl<First: Catalog, Second: Catalog> Combined<First, Second> {
    fn both(
        &self,
        context: &CallContext,
        list: impl Fn(&dyn Catalog) -> Vec<Arc<ToolContract>>,
    ) -> Vec<Arc<ToolContract>> {
        let unhidden =
            list(&self.1).into_iter().filter(|tool| self.0.tool(context, &tool.name).is_none());
        list(&self.0).into_iter().chain(unhidden).collect()
    }
}

impl<First: Catalog, Second: Catalog> Catalog for Combined<First, Second> {
    fn tool(&self, context: &CallContext, name: &str) -> Option<Arc<ToolContract>> {
        self.0.tool(context, name).or_else(|| self.1.tool(context, name))
    }

    fn tools(&self, context: &CallContext) -> Vec<Arc<ToolContract>> {
        self.both(context, |catalog| catalog.tools(context))
    }

    fn tools_spelled(&self, context: &CallContext, canonical: &str) -> Vec<Arc<ToolContract>> {
        self.both(context, |catalog| catalog.tools_spelled(context, canonical))
    }

    fn outages(&self, context: &CallContext) -> Vec<Outage> {
        [self.0.outages(context), self.1.outages(context)].concat()
    }
}

impl<First: Executor, Second: Executor> Combined<First, Second> {
    fn owner(&self, context: &CallContext, name: &str) -> &dyn Executor {
        if self.0.tool(context, name).is_some() { &self.0 } else { &self.1 }
    }
}

#[async_trait]
impl<First: Executor, Second: Executor> Executor for Combined<First, Second> {
    async fn call(&self, context: &CallContext, name: &str, arguments: Value) -> ToolResult {
        self.owner(context, name).call(context, name, arguments).await
    }

    fn behavior(&self, context: &CallContext, name: &str, arguments: &Value) -> Behavior {
        self.owner(context, name).behavior(context, name, arguments)
    }

    async fn ready_for(&self, context: &CallContext, source: Option<&str>) {
        self.0.ready_for(context, source).await;
        self.1.ready_for(context, source).await;
    }
}
