//! One caller's tools. They note each write that breaks the promise.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use agent_jit_adapter::{Overlap, Registry, Tool, ToolContract, ToolError, ToolResult};
use agent_jit_core::{PlannedEffect, Preview};
use serde_json::{Value as Json, json};
use tokio::time::sleep;

use super::plan::Fault;

/// What an edit leaves in a file.
pub(super) const EDIT: &str = "/edited";

/// A write that has happened.
pub(super) struct Write {
    pub(super) run: String,
    pub(super) wording: String,
    pub(super) id: usize,
}

#[derive(Default)]
pub(super) struct World {
    /// By `to`, which no two of a caller's writes share.
    pub(super) made: BTreeMap<String, Write>,
    files: BTreeMap<String, String>,
    /// The fault to come, after this many more writes.
    pub(super) fault: Option<(usize, Fault)>,
    /// The next read takes this much longer.
    pub(super) read_delay: Duration,
    /// The writes that runs may still make, if the host asks for approval.
    pub(super) approved: Option<Vec<(String, PlannedEffect)>>,
    pub(super) is_old_data_chosen: bool,
    pub(super) violations: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct SharedWorld(Arc<Mutex<World>>);

impl World {
    pub(super) fn edit(&mut self) {
        for text in self.files.values_mut() {
            text.push_str(EDIT);
        }
    }

    pub(super) fn approve(&mut self, preview: &Preview) {
        let approved = self.approved.get_or_insert_default();
        approved.retain(|(run, _)| *run != preview.run);
        approved.extend(preview.effects.iter().map(|it| (preview.run.clone(), it.clone())));
    }

    fn file(&mut self, name: &str) -> &mut String {
        self.files.entry(name.to_owned()).or_insert_with(|| "start".to_owned())
    }

    /// Takes a write in, and gives the fault that it meets.
    fn receive(&mut self, run: &str, arguments: &Json) -> Option<Fault> {
        if let Some(approved) = &mut self.approved {
            let is_shown = |(approved_run, effect): &(String, PlannedEffect)| {
                let mut shown = effect.arguments.clone();
                if let Some(parent) =
                    self.made.get(arguments["to"].as_str().unwrap().trim_end_matches('b'))
                    && !effect.links.is_empty()
                {
                    shown["data"] = json!(parent.id);
                }
                approved_run == run && shown == *arguments
            };
            match approved.iter().position(is_shown) {
                Some(index) => _ = approved.remove(index),
                None => self.violations.push(format!("{arguments} was not approved")),
            }
        }
        match self.fault.take()? {
            (0, fault) => return Some(fault),
            (after, fault) => self.fault = Some((after - 1, fault)),
        }
        None
    }

    /// Gives the write's id.
    fn make(&mut self, run: &str, tool: &str, arguments: &Json) -> usize {
        let to = arguments["to"].as_str().unwrap();
        let id = self.made.len() + 1;
        let wording = arguments["text"].as_str().unwrap().to_owned();
        if self.made.insert(to.to_owned(), Write { run: run.to_owned(), wording, id }).is_some() {
            self.violations.push(format!("{to} was made twice"));
        }
        if tool == "write" {
            let new = arguments["data"].as_str().unwrap();
            let old = std::mem::replace(self.file(to), new.to_owned());
            if new != format!("{old}+") && !self.is_old_data_chosen {
                self.violations.push(format!("{to} was {old:?}, and was overwritten with {new:?}"));
            }
        }
        id
    }
}

impl SharedWorld {
    pub(super) fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    pub(super) fn tools(&self) -> Registry {
        let mut tools = Vec::from(["send", "pay", "write"].map(|name| self.tool(name)));
        tools.push(self.tool("cast").overlap(Overlap::Yes));
        tools.push(self.tool("get").read_only());
        Registry::with_tools(tools).unwrap()
    }

    fn tool(&self, name: &'static str) -> Tool {
        let schema = json!({"type": "object", "properties": {"to": {}, "text": {}, "data": {}}});
        let mut contract = ToolContract::new(name, "", schema);
        if name == "pay" {
            let id = json!({"id": {"type": "integer"}});
            contract.output_schema = Some(json!({"type": "object", "properties": id}));
        }
        let world = self.clone();
        Tool::new(contract, move |context, arguments| {
            let world = world.clone();
            let run = context.origin().unwrap().run.clone();
            async move {
                match name {
                    "get" => world.read(arguments["to"].as_str().unwrap()).await,
                    _ => world.write(&run, name, &arguments).await,
                }
            }
        })
    }

    async fn read(&self, name: &str) -> ToolResult {
        let delay = std::mem::take(&mut self.lock().read_delay);
        let text =
            if name == "large" { "x".repeat(25_000) } else { self.lock().file(name).clone() };
        sleep(delay + Duration::from_millis(3)).await;
        Ok(Arc::new(json!(text)))
    }

    /// It waits on both sides of the write, so that a kill can come at either.
    async fn write(&self, run: &str, tool: &str, arguments: &Json) -> ToolResult {
        let fault = self.lock().receive(run, arguments);
        sleep(Duration::from_millis(4)).await;
        let id = match fault {
            Some(Fault::Fail | Fault::LostBefore | Fault::PanicBefore) => 0,
            _ => self.lock().make(run, tool, arguments),
        };
        // Overlapping writes then end out of order.
        sleep(Duration::from_millis(if id % 2 == 0 { 2 } else { 6 })).await;
        match fault {
            Some(Fault::Fail) => Err(ToolError::failed("it broke")),
            Some(Fault::LostBefore | Fault::LostAfter) => Err(ToolError::interrupted("no reply")),
            // Unlike `panic!`, this prints nothing.
            Some(Fault::PanicBefore | Fault::PanicAfter) => {
                std::panic::resume_unwind(Box::new("oops"))
            }
            Some(Fault::FaultyResult) if tool == "pay" => Ok(Arc::new(json!({"id": null}))),
            _ => Ok(Arc::new(json!({"id": id}))),
        }
    }
}
