//! An MCP client of `serve` that writes each message by hand, so that a test decides their order.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command};

use serde_json::{Value, json};

use crate::User;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It has no elicitation.
    Plain,
    /// It is asked inside the call.
    Asking,
    /// It speaks protocol 2026-07-28, and is asked by a round trip.
    Modern,
}

pub(crate) struct Client {
    pub(crate) server: Child,
    pub(crate) input: Option<ChildStdin>,
    pub(crate) output: Option<BufReader<ChildStdout>>,
    kind: Kind,
    last_id: u64,
    /// The message of each question that `execute` has answered.
    pub(crate) questions: Vec<String>,
}

impl Client {
    pub(crate) fn new(user: &User, kind: Kind) -> Self {
        let mut command = user.command(env!("CARGO_BIN_EXE_agent-jit"));
        Self::of(command.args(["serve", "--mcp-config", "mcp.json"]), kind)
    }

    pub(crate) fn of(command: &mut Command, kind: Kind) -> Self {
        let mut server = command.stderr(std::process::Stdio::inherit()).spawn().unwrap();
        let (input, output) = (server.stdin.take(), server.stdout.take().map(BufReader::new));
        let mut client = Self { server, input, output, kind, last_id: 0, questions: Vec::new() };
        if kind != Kind::Modern {
            let capabilities =
                if kind == Kind::Asking { json!({"elicitation": {}}) } else { json!({}) };
            let info = json!({"name": "test", "version": "1"});
            let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": info});
            client.write(json!({"id": 0, "method": "initialize", "params": hello}));
            client.read();
            client.write(json!({"method": "notifications/initialized"}));
        }
        client
    }

    pub(crate) fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.input.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub(crate) fn read(&mut self) -> Value {
        let mut line = String::new();
        self.output.as_mut().unwrap().read_line(&mut line).unwrap();
        serde_json::from_str(&line)
            .unwrap_or_else(|_| panic!("the server ended: {:?}", self.server.wait()))
    }

    /// Calls `jit_execute_program` with these parameters, and gives the request's id.
    pub(crate) fn call(&mut self, mut params: Value) -> u64 {
        self.last_id += 1;
        params["name"] = "jit_execute_program".into();
        if self.kind == Kind::Modern {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
            });
        }
        self.write(json!({"id": self.last_id, "method": "tools/call", "params": params}));
        self.last_id
    }

    pub(crate) fn start(&mut self, source: &str) -> u64 {
        self.call(json!({"arguments": {"source": source}}))
    }

    pub(crate) fn cancel(&mut self, request: u64) {
        self.write(json!({"method": "notifications/cancelled", "params": {"requestId": request}}));
    }

    /// Comes back from a round trip, and gives the result.
    pub(crate) fn come_back(&mut self, arguments: &Value, state: &Value, action: &str) -> Value {
        let responses = json!({"confirm": {"action": action}});
        self.call(
            json!({"arguments": arguments, "requestState": state, "inputResponses": responses}),
        );
        self.read()["result"].take()
    }

    /// The whole result of a call, each of whose questions is answered with `action`.
    pub(crate) fn execute(&mut self, arguments: Value, action: &str) -> Value {
        self.call(json!({"arguments": arguments}));
        let mut message = self.read();
        while let Some(question) = message["params"]["message"].as_str() {
            self.questions.push(question.to_owned());
            self.write(json!({"id": message["id"], "result": {"action": action}}));
            message = self.read();
        }
        let mut result = message["result"].take();
        while let Some(question) = result["inputRequests"]["confirm"]["params"]["message"].as_str()
        {
            self.questions.push(question.to_owned());
            result = self.come_back(&arguments, &result["requestState"], action);
        }
        result
    }

    /// The structured content of a program's result.
    pub(crate) fn send(&mut self, source: &str, action: &str) -> Value {
        self.execute(json!({"source": source}), action)["structuredContent"].take()
    }

    pub(crate) fn resume(&mut self, run: &str, action: &str) -> Value {
        self.execute(json!({"resume": run}), action)["structuredContent"].take()
    }

    /// Closes the server's input, and waits for it to end well.
    pub(crate) fn close(&mut self) {
        self.input = None;
        assert!(self.server.wait().unwrap().success());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
