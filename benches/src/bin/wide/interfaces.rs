//! One job through each interface.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Registry, Tool, ToolContract};
use agent_jit_benches::timing::{Fallible, interleave, seconds};
use agent_jit_core::{EXECUTE_TOOL, Engine, Limits};
use futures::executor::block_on;
use futures::future::try_join_all;
use serde_json::{Value, json};

use crate::jobs::{Job, MAX_EFFECTS};

const ROUNDS: usize = 5;

pub(crate) fn median<T>(mut job: impl FnMut() -> Fallible<T>) -> Fallible<f64> {
    Ok(interleave(ROUNDS, vec![("", Box::new(|| seconds(&mut job)))])?[0].1)
}

/// What a command printed, if it succeeded.
pub(crate) fn output(command: &mut Command) -> Fallible<String> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// The time, and the value that the other interfaces must give too.
pub(crate) fn library(job: &Job) -> Fallible<(f64, String)> {
    let tool = |recorded: &Value| {
        let mut contract = ToolContract::new(
            recorded["name"].as_str().unwrap_or_default(),
            "",
            recorded["inputSchema"].clone(),
        );
        contract.behavior.read_only = recorded["readOnly"] == true;
        let result = Arc::new(recorded["responses"][0]["result"].clone());
        Tool::new(contract, move |_, _| std::future::ready(Ok(result.clone())))
    };
    let (host, context) =
        (Registry::with_tools(job.tools.iter().map(tool))?, CallContext::default());
    let engine = Engine::new().with_limits(Limits { effects: MAX_EFFECTS, ..Limits::default() });
    let run =
        async || -> Fallible<_> { Ok(engine.execute(&host, &context, job.source).await?.result?) };
    let time = median(|| block_on(try_join_all((0..job.runs_at_once).map(|_| run()))))?;
    Ok((time, block_on(run())?.to_string()))
}

/// A job saved for other processes.
pub(crate) struct Saved<'j> {
    job: &'j Job,
    expected: String,
    directory: PathBuf,
}

impl<'j> Saved<'j> {
    pub(crate) fn new(job: &'j Job, expected: String, directory: &Path) -> Fallible<Self> {
        std::fs::write(directory.join("tools.json"), json!({"tools": job.tools}).to_string())?;
        std::fs::write(directory.join("program.py"), job.source)?;
        Ok(Self { job, expected, directory: directory.to_owned() })
    }

    fn agent_jit(&self, binary: &Path, verb: &str) -> Command {
        let mut command = Command::new(binary);
        command.current_dir(&self.directory);
        command.args([
            verb,
            "--tools=tools.json",
            "--state=state",
            &format!("--max-effects={MAX_EFFECTS}"),
        ]);
        command
    }

    fn verify(&self, reply: &str) -> Fallible<()> {
        if reply.trim() == self.expected {
            Ok(())
        } else {
            Err(format!("wrong reply: {reply}").into())
        }
    }

    /// This includes starting up and reading the tools.
    pub(crate) fn command(&self, binary: &Path) -> Fallible<f64> {
        median(|| self.verify(&output(self.agent_jit(binary, "run").arg("program.py"))?))
    }

    pub(crate) fn mcp(&self, binary: &Path) -> Fallible<f64> {
        let mut server =
            self.agent_jit(binary, "serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, replies) =
            server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
        let (mut replies, mut ids) = (BufReader::new(replies).lines(), 0..);
        let mut reply = || -> Fallible<Value> {
            Ok(serde_json::from_str(&replies.next().ok_or("no reply")??)?)
        };
        let mut request = |method: &str, params: &Value| {
            format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": ids.next(), "method": method, "params": params})
            )
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "wide", "version": "0"}});
        input.write_all(request("initialize", &hello).as_bytes())?;
        reply()?;
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        let call = json!({"name": EXECUTE_TOOL, "arguments": {"source": self.job.source}});
        let time = median(|| {
            let calls: String =
                (0..self.job.runs_at_once).map(|_| request("tools/call", &call)).collect();
            input.write_all(calls.as_bytes())?;
            (0..self.job.runs_at_once).try_for_each(|_| {
                self.verify(reply()?["result"]["content"][0]["text"].as_str().unwrap_or_default())
            })
        })?;
        drop(input);
        server.wait()?;
        Ok(time)
    }

    pub(crate) fn dsh(&self, script: &Path) -> Fallible<f64> {
        let mut node = Command::new("node");
        node.arg(script).arg(&self.directory).args([&self.expected, &MAX_EFFECTS.to_string()]);
        Ok(output(&mut node)?.trim().parse()?)
    }
}
