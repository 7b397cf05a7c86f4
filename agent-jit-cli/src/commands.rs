//! What each command does.

use agent_jit_adapter::{CallContext, Catalog, Registry};
use agent_jit_core::{
    DescribeRequest, Engine, ErrorKind, Limits, MANUAL, Program, RunOptions, describe_contract,
    execute_contract, signature,
};
use serde_json::json;

use crate::arguments::{Arguments, Command, Common, Input, Run};
use crate::output::{Printer, Report, Status};
use crate::watch::Watch;
use crate::{Ending, setup};

pub(crate) async fn perform(Arguments { command, common }: Arguments, printer: Printer) -> Ending {
    match command {
        Command::Run(arguments) => run(&arguments, &common, printer).await,
        Command::Check(input) => {
            inspect(&input, &common, printer, |_| printer.report(&Report::new(Status::Ok), "ok"))
        }
        Command::Explain(input) => inspect(&input, &common, printer, |program| explain(program, printer)),
        Command::Describe { names, query } => {
            describe(&DescribeRequest { tool_names: Some(names), query }, &common, printer)
        }
        Command::Manual => {
            let tools = [describe_contract(), execute_contract()].map(|tool| json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}));
            printer.either(&json!({"status": Status::Ok, "manual": MANUAL, "tools": tools}), MANUAL)
        }
    }
}

/// The tools and the program, or how the command ended because it was rejected.
fn compile(
    engine: &Engine,
    input: &Input,
    common: &Common,
    printer: Printer,
) -> Result<Result<(Registry, CallContext, Program), Status>, String> {
    let (source, host, context) = (setup::read_source(input)?, setup::tools(common)?, setup::context()?);
    match engine.compile(&host, &context, &source.text) {
        Ok(program) => Ok(Ok((host, context, program))),
        Err(rejection) => printer.rejection(&source, &rejection).map(Err),
    }
}

fn inspect(
    input: &Input,
    common: &Common,
    printer: Printer,
    show: impl FnOnce(&Program) -> Ending,
) -> Ending {
    compile(&Engine::new(), input, common, printer)?.map_or_else(Ok, |(_, _, program)| show(&program))
}

async fn run(arguments: &Run, common: &Common, printer: Printer) -> Ending {
    let engine = Engine::new().with_limits(arguments.limits.limits()).with_store(setup::store(common)?);
    let (host, context, program) = match compile(&engine, &arguments.input, common, printer)? {
        Ok(compiled) => compiled,
        Err(status) => return Ok(status),
    };
    let cancellation = context.cancellation().clone();
    let interrupted =
        crate::watch::interruption().map_err(|error| format!("cannot listen for signals: {error}"))?;
    tokio::spawn(async move {
        interrupted.await;
        cancellation.cancel();
    });
    let watch = Watch::new(common.json);
    let outcome = engine
        .run(&host, &context, &program, RunOptions { start: arguments.start(), observer: Some(&watch) })
        .await;
    let calls = watch.finish();
    match &outcome.result {
        Err(error) if error.kind() == ErrorKind::Journal && outcome.counts.calls == 0 => {
            Err(error.message().to_owned())
        }
        _ => printer.outcome(&outcome, calls),
    }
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

fn describe(request: &DescribeRequest, common: &Common, printer: Printer) -> Ending {
    let (host, context) = (setup::tools(common)?, setup::context()?);
    // A person can scroll, so nothing is left out for length.
    let engine = Engine::new().with_limits(Limits { result_bytes: usize::MAX, ..Limits::default() });
    let description = engine.describe(&host, &context, request);
    let tools = description.tools.iter().filter_map(|name| host.tool(&context, name));
    let tools = tools.map(|tool| json!({"name": tool.name, "signature": signature(&tool), "description": tool.description, "readOnly": tool.behavior.read_only}));
    let status = if description.unknown.is_empty() { Status::Ok } else { Status::SetupError };
    let object = json!({"status": status, "tools": tools.collect::<Vec<_>>(), "unknown": description.unknown, "text": description.text});
    printer.either(&object, &description.text).map(|_| status)
}
