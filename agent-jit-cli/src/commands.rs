//! What each command does.

use agent_jit_adapter::Catalog;
use agent_jit_core::{
    DescribeRequest, Engine, ErrorKind, Limits, MANUAL, Program, RunOptions, describe_contract,
    execute_contract, signature,
};
use agent_jit_mcp::JitServer;
use agent_jit_process::{cancel_on_interrupt, print_aside};
use serde_json::json;

use crate::Ending;
use crate::arguments::{Arguments, Command, Common, LimitFlags, Run};
use crate::output::{Printer, Report, Status};
use crate::setup::{Setup, SourceFile, read_source};
use crate::watch::Watch;

pub(crate) async fn perform(Arguments { command, common }: Arguments, printer: Printer) -> Ending {
    let source = match &command {
        Command::Run(Run { input, .. }) | Command::Check(input) | Command::Explain(input) => {
            read_source(input)?
        }
        _ => SourceFile::default(),
    };
    let setup = Setup::new(&common, !matches!(command, Command::Serve(_)))?;
    cancel_on_interrupt(setup.context.cancellation().clone())
        .map_err(|error| format!("cannot listen for signals: {error}"))?;
    let job = Job { setup, common, source, printer };
    let ending = match command {
        Command::Run(arguments) => job.run(&arguments).await,
        Command::Check(_) => job.inspect(|_| printer.report(&Report::new(Status::Ok), "ok")).await,
        Command::Explain(_) => job.inspect(|program| explain(program, printer)).await,
        Command::Describe { names, query } => {
            job.describe(&DescribeRequest { tool_names: Some(names), query }).await
        }
        Command::Manual => manual(printer),
        Command::Serve(limits) => job.serve(&limits).await,
    };
    job.setup.servers.shut_down().await;
    ending
}

struct Job {
    setup: Setup,
    common: Common,
    source: SourceFile,
    printer: Printer,
}

impl Job {
    async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        tokio::select! {
            done = work => Ok(done),
            () = self.setup.context.cancellation().cancelled() => Err("interrupted while waiting for MCP servers".to_owned()),
        }
    }

    fn warn(&self) {
        self.setup
            .servers
            .warnings()
            .iter()
            .for_each(|warning| print_aside(&format!("warning: {warning}")));
    }

    /// The program, or how the command ended because it was rejected.
    async fn compile(&self, engine: &Engine) -> Result<Result<Program, Status>, String> {
        let host = self.setup.host();
        let compiled = self
            .unless_interrupted(self.setup.servers.compile(
                engine,
                &host,
                &self.setup.context,
                &self.source.text,
            ))
            .await?;
        self.warn();
        compiled.map_or_else(
            |rejection| self.printer.rejection(&self.source, &rejection).map(Err),
            |program| Ok(Ok(program)),
        )
    }

    async fn inspect(&self, show: impl FnOnce(&Program) -> Ending) -> Ending {
        self.compile(&Engine::new()).await?.map_or_else(Ok, |program| show(&program))
    }

    async fn run(&self, arguments: &Run) -> Ending {
        let engine = self.setup.engine(&self.common, &arguments.limits)?;
        let program = match self.compile(&engine).await? {
            Ok(program) => program,
            Err(status) => return Ok(status),
        };
        let watch = Watch::new(self.common.json);
        let options = RunOptions { start: arguments.start(), observer: Some(&watch) };
        let outcome = engine.run(&self.setup.host(), &self.setup.context, &program, options).await;
        let calls = watch.finish();
        match &outcome.result {
            Err(error) if error.kind() == ErrorKind::Journal && outcome.counts.calls == 0 => {
                Err(error.message().to_owned())
            }
            _ => self.printer.outcome(&outcome, calls, self.setup.servers.secrets()),
        }
    }

    async fn describe(&self, request: &DescribeRequest) -> Ending {
        self.unless_interrupted(self.setup.servers.ready()).await?;
        self.warn();
        let (host, context) = (self.setup.host(), &self.setup.context);
        // A person can scroll, so nothing is left out for length.
        let description = Engine::new()
            .with_limits(Limits { result_bytes: usize::MAX, ..Limits::default() })
            .describe(&host, context, request);
        let tools = description.tools.iter().filter_map(|name| host.tool(context, name));
        let tools = tools.map(|tool| json!({"name": tool.name, "signature": signature(&tool), "description": tool.description, "readOnly": tool.behavior.read_only}));
        let status = if description.unknown.is_empty() { Status::Ok } else { Status::SetupError };
        let object = json!({"status": status, "tools": tools.collect::<Vec<_>>(), "unknown": description.unknown, "text": description.text});
        self.printer.either(&object, &description.text).map(|_| status)
    }

    async fn serve(&self, limits: &LimitFlags) -> Ending {
        let Setup { config, servers, own_tools, context } = &self.setup;
        let server = JitServer::new(
            self.setup.engine(&self.common, limits)?,
            config,
            servers.clone(),
            own_tools.clone(),
            context.caller(),
        );
        let until_interrupted = async {
            if self.unless_interrupted(servers.ready()).await.is_ok() {
                self.warn();
            }
            context.cancellation().cancelled().await;
        };
        tokio::select! {
            served = server.serve_stdio() => served.map_err(|error| format!("the MCP session failed: {error}"))?,
            () = until_interrupted => {}
        }
        Ok(Status::Ok)
    }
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
