//! Choosing the command, and those that only look at a program or at the tools.

use agent_jit_adapter::Catalog;
use agent_jit_core::{
    DescribeRequest, Engine, Limits, MANUAL, NotRun, Program, Start, describe_contract,
    execute_contract, signature,
};
use serde_json::json;

use crate::arguments::{Arguments, Command, Input, LimitFlags, ToolFlags};
use crate::output::{Printer, Report, Status};
use crate::setup::{Flags, Setup};
use crate::source::{SourceFile, read_source};
use crate::workspace::Workspace;
use crate::{Ending, history, run, serve};

/// What every command is given.
pub(crate) struct Job {
    pub(crate) workspace: Workspace,
    pub(crate) tools: ToolFlags,
    pub(crate) printer: Printer,
}

pub(crate) async fn perform(Arguments { command, common }: Arguments, printer: Printer) -> Ending {
    let job = Job { workspace: Workspace::new(common.state)?, tools: common.tools, printer };
    match command {
        Command::Run(arguments) => run::run(&job, &arguments).await,
        Command::Approve(arguments) => run::approve(&job, &arguments).await,
        Command::Runs => history::list(&job).await,
        Command::Show { run } => history::show(&job, &run).await,
        Command::Check(input) => {
            job.inspect(&input, |_| printer.report(&Report::default(), "ok")).await
        }
        Command::Explain(input) => job.inspect(&input, |program| explain(program, printer)).await,
        Command::Describe { names, query } => {
            let request = DescribeRequest { tool_names: Some(names), query };
            job.with_tools(job.flags(), async |setup| describe(setup, &request, printer).await)
                .await
        }
        Command::Manual => manual(printer),
        Command::Serve(limits) => {
            let flags = Flags { is_served: true, ..Flags::new(&job.tools, &limits) };
            job.with_tools(flags, async |setup| serve::serve(&job.workspace, setup).await).await
        }
    }
}

impl Job {
    fn flags(&self) -> Flags {
        Flags::new(&self.tools, &LimitFlags::default())
    }

    /// Starts the tools, does `work` with them, and ends them in good order.
    pub(crate) async fn with_tools(
        &self,
        flags: Flags,
        work: impl AsyncFnOnce(&Setup) -> Ending,
    ) -> Ending {
        let setup = Setup::new(&self.workspace, flags)?;
        let ending = work(&setup).await;
        setup.shut_down().await;
        ending
    }

    /// Says why a program did not compile.
    pub(crate) fn refusal(&self, source: &SourceFile, refusal: NotRun) -> Ending {
        match refusal {
            NotRun::Rejected(rejection) => self.printer.rejection(source, &rejection),
            NotRun::Invalid(cause) => Err(cause),
        }
    }

    async fn inspect(&self, input: &Input, show: impl FnOnce(&Program) -> Ending) -> Ending {
        let source = read_source(input)?;
        self.with_tools(self.flags(), async |setup| {
            let (engine, host) = (Engine::new(), setup.host());
            let loading = engine.load(&host, &setup.context, Some(&source.text), Start::New);
            match setup.once_ready(loading).await? {
                Ok(program) => show(&program),
                Err(refusal) => self.refusal(&source, refusal),
            }
        })
        .await
    }
}

async fn describe(setup: &Setup, request: &DescribeRequest, printer: Printer) -> Ending {
    setup.once_ready(setup.servers.ready()).await?;
    let (host, context) = (setup.host(), &setup.context);
    // A person can scroll, so nothing is left out for length.
    let description = Engine::new()
        .with_limits(Limits { result_bytes: usize::MAX, ..Limits::default() })
        .describe(&host, context, request);
    let tools = description.tools.iter().filter_map(|name| host.tool(context, name));
    let tools = tools.map(|tool| json!({"name": tool.name, "signature": signature(&tool), "description": tool.description, "readOnly": tool.behavior.read_only}));
    let status = if description.unknown.is_empty() { Status::Ok } else { Status::SetupError };
    let object = json!({"status": status, "tools": tools.collect::<Vec<_>>(), "unknown": description.unknown, "text": description.text});
    printer.either(&object, &description.text).map(|_| status)
}

fn manual(printer: Printer) -> Ending {
    let tools = [describe_contract(), execute_contract()].map(
        |tool| json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}),
    );
    printer.either(&json!({"status": Status::Ok, "manual": MANUAL, "tools": tools}), MANUAL)
}

fn explain(program: &Program, printer: Printer) -> Ending {
    let explanation = program.explain();
    let calls = explanation.calls.iter().map(|call| {
        json!({
            "tool": call.tool, "line": call.line, "source": call.source, "effect": call.is_effect,
            "repeated": call.is_repeated, "conditional": call.is_conditional, "needs": call.needs,
        })
    });
    let mermaid = explanation.mermaid();
    let object = json!({"status": Status::Ok, "diagnostics": [], "calls": calls.collect::<Vec<_>>(), "mermaid": mermaid});
    printer.either(&object, &format!("{explanation}\n\n```mermaid\n{mermaid}\n```"))
}
