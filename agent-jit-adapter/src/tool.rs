//! A contract together with the code behind it.

use std::fmt;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Behavior, CallContext, Overlap, ToolContract, ToolError, ToolResult};

type Handler = dyn Fn(&CallContext, Value) -> BoxFuture<'static, ToolResult> + Send + Sync;
type ReadOnlyTest = dyn Fn(&Value) -> bool + Send + Sync;

/// A tool that can be registered with a host. Its calls are effects until it says otherwise.
#[derive(Clone)]
pub struct Tool {
    contract: Arc<ToolContract>,
    handler: Arc<Handler>,
    read_only_test: Option<Arc<ReadOnlyTest>>,
}

impl Tool {
    /// A tool over plain JSON. The handler gets its arguments unvalidated.
    pub fn new<F, Reply>(contract: ToolContract, handler: F) -> Self
    where
        F: Fn(&CallContext, Value) -> Reply + Send + Sync + 'static,
        Reply: Future<Output = ToolResult> + Send + 'static,
    {
        Self {
            contract: Arc::new(contract),
            handler: Arc::new(move |context, arguments| handler(context, arguments).boxed()),
            read_only_test: None,
        }
    }

    /// A tool over Rust types, from which both schemas are derived.
    /// Doc comments on their fields become descriptions that the model sees.
    pub fn typed<Input, Output, F, Reply>(name: &str, description: &str, handler: F) -> Self
    where
        Input: DeserializeOwned + JsonSchema,
        Output: Serialize + JsonSchema,
        F: Fn(CallContext, Input) -> Reply + Send + Sync + 'static,
        Reply: Future<Output = Result<Output, ToolError>> + Send + 'static,
    {
        let contract = ToolContract {
            output_schema: Some(schema_of::<Output>(
                SchemaSettings::draft2020_12().for_serialize(),
            )),
            ..ToolContract::new(name, description, input_schema_of::<Input>())
        };
        Self::new(contract, move |context, arguments| {
            let reply =
                serde_json::from_value(arguments).map(|input| handler(context.clone(), input));
            async move {
                let reply = reply
                    .map_err(|error| ToolError::failed(format!("invalid arguments: {error}")))?;
                // The handler has run by now, so this must not read as a call that had no effect.
                serde_json::to_value(reply.await?).map(Arc::new).map_err(|error| {
                    ToolError::interrupted(format!("the result is not JSON: {error}"))
                })
            }
        })
    }

    /// States that no call changes anything.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        Arc::make_mut(&mut self.contract).behavior.read_only = true;
        self
    }

    /// States that the calls whose arguments pass `test` change nothing, as a SQL `SELECT` does.
    #[must_use]
    pub fn read_only_when(mut self, test: impl Fn(&Value) -> bool + Send + Sync + 'static) -> Self {
        self.read_only_test = Some(Arc::new(test));
        self
    }

    /// States that it is [idempotent](ToolContract::idempotent).
    #[must_use]
    pub fn idempotent(mut self) -> Self {
        Arc::make_mut(&mut self.contract).idempotent = true;
        self
    }

    /// States that its reads are [volatile](ToolContract::volatile).
    #[must_use]
    pub fn volatile(mut self) -> Self {
        Arc::make_mut(&mut self.contract).volatile = true;
        self
    }

    /// States whether calls may be in flight together with others.
    #[must_use]
    pub fn overlap(mut self, overlap: Overlap) -> Self {
        Arc::make_mut(&mut self.contract).behavior.overlap = overlap;
        self
    }

    /// The same tool under another name.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.contract).name = name.into();
        self
    }

    /// What a catalog shows for this tool.
    pub fn contract(&self) -> &Arc<ToolContract> {
        &self.contract
    }

    /// The facts about a call with these arguments.
    pub fn behavior(&self, arguments: &Value) -> Behavior {
        let stated = self.contract.behavior;
        let read_only =
            stated.read_only || self.read_only_test.as_ref().is_some_and(|test| test(arguments));
        Behavior { read_only, ..stated }
    }

    /// Runs the handler, unless the context is already cancelled. For hosts: others call through an
    /// [`Executor`](crate::Executor).
    pub fn call(&self, context: &CallContext, arguments: Value) -> BoxFuture<'static, ToolResult> {
        if context.cancellation().is_cancelled() {
            return std::future::ready(Err(ToolError::failed("cancelled before the call started")))
                .boxed();
        }
        (self.handler)(context, arguments)
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tool").field("contract", &self.contract).finish_non_exhaustive()
    }
}

/// The JSON Schema of the arguments that deserialize into `T`.
fn input_schema_of<T: JsonSchema>() -> Value {
    schema_of::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> Value {
    // Chat APIs handle references poorly, and a Rust type's name tells the model nothing.
    let settings = settings.with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}
