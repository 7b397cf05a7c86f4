//! The two tools that offer Agent JIT to a model.

mod describe;
mod search;

use std::sync::Arc;

use agent_jit_adapter::{
    Behavior, CallContext, Executor, Filtered, RegisterError, Registrar, Registration, Tool,
    ToolContract, ToolError, ToolFilter, ToolResult, canonical_name,
};
pub use describe::{DescribeRequest, Description, signature};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::engine::{Engine, RunOptions, Start};
use crate::lower::{DESCRIBE_TOOL, EXECUTE_TOOL, is_meta_tool};
use crate::observer::Observer;

/// When to write a program, and the language. It is the description of [`EXECUTE_TOOL`].
pub const MANUAL: &str = include_str!("manual.txt").trim_ascii_end();

/// The contract of [`DESCRIBE_TOOL`].
pub fn describe_contract() -> ToolContract {
    let schema = json!({
        "type": "object",
        "properties": {"tool_names": {"type": "array", "items": {"type": "string"}}, "query": {"type": "string"}},
        "additionalProperties": false,
    });
    let description = "Get tools' argument and result types for a program, by name or by keyword query. With neither, list the tools.";
    ToolContract {
        behavior: Behavior::READ_ONLY,
        ..ToolContract::new(DESCRIBE_TOOL, description, schema)
    }
}

/// The contract of [`EXECUTE_TOOL`].
pub fn execute_contract() -> ToolContract {
    let schema = json!({
        "type": "object",
        "properties": {
            "source": {"type": "string"},
            "resume": {"type": "string"},
            "fresh": {"type": "boolean", "description": "Repeat a failed run's writes on purpose"},
        },
        "required": ["source"],
        "additionalProperties": false,
    });
    ToolContract::new(EXECUTE_TOOL, MANUAL, schema)
}

/// The arguments of [`EXECUTE_TOOL`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExecuteRequest {
    /// The program.
    pub source: String,
    /// The run to continue. Models fill in optional strings, so an empty one counts as none.
    pub resume: Option<String>,
    /// Whether to repeat an unfinished run's effects.
    pub fresh: Option<bool>,
}

impl ExecuteRequest {
    /// How the run is to start.
    ///
    /// # Errors
    /// Both `resume` and `fresh` were given.
    pub fn start(&self) -> Result<Start<'_>, &'static str> {
        match (
            self.resume.as_deref().map(str::trim).filter(|run| !run.is_empty()),
            self.fresh == Some(true),
        ) {
            (Some(_), true) => {
                Err("resume reuses a run's effects and fresh repeats them; give one or the other")
            }
            (Some(run), false) => Ok(Start::Resume(run)),
            (None, true) => Ok(Start::Fresh),
            (None, false) => Ok(Start::New),
        }
    }
}

/// How the meta-tools are set up. The default lets programs call every tool of the host.
#[derive(Clone, Default)]
pub struct MetaToolOptions {
    /// The host's tools that programs may call.
    pub host_tools: ToolFilter,
    /// Whether [`Engine::install`] also registers the [sample tools](crate::sample_tools), which no filter hides.
    pub experiment_mode: bool,
    /// Is told of the calls of every run.
    pub observer: Option<Arc<dyn Observer>>,
}

impl std::fmt::Debug for MetaToolOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MetaToolOptions")
            .field("host_tools", &self.host_tools)
            .field("experiment_mode", &self.experiment_mode)
            .finish_non_exhaustive()
    }
}

impl Engine {
    /// Registers the two meta-tools with `host`, or nothing if one is refused. Each answers with a JSON string.
    ///
    /// ```
    /// use agent_jit_adapter::{CallContext, Executor, Registry};
    /// use agent_jit_core::{Engine, MetaToolOptions};
    ///
    /// let host = Registry::new();
    /// let _installed = Engine::new().install(host.clone(), MetaToolOptions::default())?;
    /// let (context, arguments) = (CallContext::default(), serde_json::json!({"source": "return 6 * 7"}));
    /// let reply = futures::executor::block_on(host.call(&context, "jit_execute_program", arguments))?;
    /// assert_eq!(*reply, "42");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The host refused a tool.
    pub fn install<Host: Executor + Registrar + Clone + 'static>(
        &self,
        host: Host,
        mut options: MetaToolOptions,
    ) -> Result<Registration, RegisterError> {
        let mut tools = Vec::new();
        if options.experiment_mode {
            // Chat APIs refuse dots. A host's own tool, such as a real `web_search`, is left in place.
            let samples = crate::samples::sample_tools()
                .into_iter()
                .map(|tool| tool.clone().named(canonical_name(&tool.contract().name)));
            tools.extend(samples.filter(|tool| {
                host.tool(&CallContext::default(), &tool.contract().name).is_none()
            }));
            options.host_tools =
                options.host_tools.always(tools.iter().map(|tool| tool.contract().name.clone()));
        }
        tools.extend(self.meta_tools(host.clone(), options));
        host.register_all(tools)
    }

    /// The two meta-tools over `host`, describe first, for registering wherever suits.
    pub fn meta_tools(&self, host: impl Executor + 'static, options: MetaToolOptions) -> [Tool; 2] {
        let shared = Arc::new(MetaTools {
            engine: self.clone(),
            host: Filtered::new(host, options.host_tools),
            observer: options.observer,
        });
        let describer = shared.clone();
        [
            Tool::new(describe_contract(), move |context, arguments| {
                std::future::ready(describer.describe(context, arguments))
            }),
            Tool::new(execute_contract(), move |context, arguments| {
                let (shared, context) = (shared.clone(), context.clone());
                async move { shared.execute(&context, arguments).await }
            }),
        ]
    }
}

struct MetaTools<Host> {
    engine: Engine,
    host: Filtered<Host>,
    observer: Option<Arc<dyn Observer>>,
}

fn parse<Request: DeserializeOwned>(arguments: Json) -> Result<Request, ToolError> {
    serde_json::from_value(arguments).map_err(|error| {
        ToolError::failed(format!(
            "invalid arguments: {}",
            crate::wording::clip(&error.to_string(), 300)
        ))
    })
}

impl<Host: Executor> MetaTools<Host> {
    fn describe(&self, context: &CallContext, arguments: Json) -> ToolResult {
        let description = self.engine.describe(&self.host, context, &parse(arguments)?);
        description.reply().map(|text| Arc::new(text.into())).map_err(ToolError::failed)
    }

    async fn execute(&self, context: &CallContext, arguments: Json) -> ToolResult {
        let request: ExecuteRequest = parse(arguments)?;
        let options = RunOptions {
            start: request.start().map_err(ToolError::failed)?,
            observer: self.observer.as_deref(),
        };
        let program =
            self.engine.compile(&self.host, context, &request.source).map_err(ToolError::failed)?;
        let outcome = self.engine.run(&self.host, context, &program, options).await;
        outcome.reply().map(|text| Arc::new(text.into())).map_err(ToolError::failed)
    }
}
