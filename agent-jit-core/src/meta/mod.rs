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

use crate::decisions::{Approval, Decisions, Start};
use crate::engine::{Engine, NotRun, RunOptions};
use crate::lower::{DESCRIBE_TOOL, EXECUTE_TOOL, is_meta_tool};
use crate::observer::Observer;
use crate::outcome::Outcome;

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
            "decide": {"type": "array", "items": {"type": "string"}, "description": "Only as an error advises"},
        },
        "additionalProperties": false,
    });
    ToolContract::new(EXECUTE_TOOL, MANUAL, schema)
}

/// The arguments of [`EXECUTE_TOOL`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExecuteRequest {
    /// The program. With `resume` it can be left out if it has not changed.
    pub source: Option<String>,
    /// The run to continue. Models fill in optional strings, so an empty one counts as none.
    pub resume: Option<String>,
    /// Whether to repeat an unfinished run's effects.
    pub fresh: Option<bool>,
    /// With `resume`, the words for [`Decisions::parse`].
    pub decide: Option<Vec<String>>,
    /// A run and the [id](crate::Preview::id) of its preview, which a person has approved. That run is then
    /// resumed as it is. Only a host can set this; it is never read from JSON.
    #[serde(skip)]
    pub approved: Option<(String, String)>,
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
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

    /// Carries out one call of [`EXECUTE_TOOL`], for a host that needs more than the reply's text.
    ///
    /// # Errors
    /// Nothing ran.
    pub async fn answer(
        &self,
        host: &dyn Executor,
        context: &CallContext,
        request: &ExecuteRequest,
        observer: Option<&dyn Observer>,
    ) -> Result<Outcome, NotRun> {
        let words = request.decide.as_deref().unwrap_or_default();
        let mut decisions = Decisions::parse(words).map_err(NotRun::Invalid)?;
        let invalid = |message: &str| Err(NotRun::Invalid(message.to_owned()));
        let resume = filled(&request.resume);
        let mut source =
            if resume.is_some() { filled(&request.source) } else { request.source.as_deref() };
        let start = match (&request.approved, resume, request.fresh == Some(true)) {
            (Some((run, preview)), ..) => {
                decisions.approval = Approval::Of(preview.clone());
                // The attempt that asked has already read anew.
                decisions.keep_reads();
                source = None;
                Start::ResumeWith(run, &decisions)
            }
            (None, Some(_), true) => {
                return invalid(
                    "resume reuses a run's effects and fresh repeats them; give one or the other",
                );
            }
            (None, Some(run), false) => Start::ResumeWith(run.trim(), &decisions),
            (None, None, _) if decisions != Decisions::default() => {
                return invalid("decide answers a run that was stopped, so it needs resume");
            }
            (None, None, true) => Start::Fresh,
            (None, None, false) => Start::New,
        };
        let program = self.load(host, context, source, start).await?;
        let mut outcome = self.run(host, context, &program, RunOptions { start, observer }).await;
        // To a model that sent no `resume`, an approval is part of its one call.
        outcome.remarks.is_resumed &= resume.is_some();
        Ok(outcome)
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
        let outcome = self.engine.answer(&self.host, context, &request, self.observer.as_deref());
        let outcome = outcome.await.map_err(ToolError::failed)?;
        outcome.reply().map(|text| Arc::new(text.into())).map_err(ToolError::failed)
    }
}
