//! A tool call as the machine sees it: arguments out as JSON, and an answer back.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::look_ahead::{Link, Rehearsal, pointer_to};
use super::{Machine, no_frame};
use crate::compile::{Instruction, ToolSite};
use crate::error::RunError;
use crate::schemas::CompiledTool;
use crate::value::{Exception, Fallible, Fault, Heap, Knowledge, Value, class, raise};

const STEPS_PER_CALL: usize = 50;

/// A call that the program has come to. Its arguments have not met the tool's schema yet.
pub(crate) struct Request<'p> {
    pub(crate) site: &'p ToolSite,
    pub(crate) tool: &'p CompiledTool,
    pub(crate) arguments: Json,
    /// An optional argument that was left out for a `None` that the source does not spell.
    pub(crate) stray_none: Option<String>,
    /// In a rehearsal, the parts of the arguments that are not known but can be named.
    pub(crate) links: Vec<Link>,
}

struct ArgumentWriter<'p> {
    tool: &'p CompiledTool,
    fields: Map<String, Json>,
    stray_none: Option<String>,
    rehearsal: Option<&'p Rehearsal>,
    links: Vec<Link>,
}

impl ArgumentWriter<'_> {
    fn pass(&mut self, heap: &mut Heap, name: &str, value: Value) -> Fallible<()> {
        let json = match value {
            Value::None | Value::Unbound if self.tool.omits_null(name) => {
                if value.is_none() && self.stray_none.is_none() {
                    self.stray_none = Some(name.to_owned());
                }
                return Ok(());
            }
            Value::Unbound => Json::Null,
            _ if let Some(rehearsal) = self.rehearsal => {
                rehearsal.linked_json(heap, value, &pointer_to("", name), &mut self.links)?
            }
            _ => heap.json_of(value)?,
        };
        if self.fields.insert(name.to_owned(), json).is_some() {
            raise!(TYPE_ERROR, "the argument `{name}` of {} is given twice", self.tool.name());
        }
        Ok(())
    }

    fn spread(&mut self, heap: &mut Heap, fields: Value) -> Fallible<()> {
        let Value::Dict(dict) = fields else {
            return Err(heap.mismatch(fields, "a dict after **"));
        };
        heap.require(dict, Knowledge::Partial)?;
        for (name, value) in heap.partial_dict_entries(dict)? {
            let name = heap.text(name)?;
            if self.tool.parameter(&name).is_none() {
                raise!(TYPE_ERROR, "{} has no argument `{}`", self.tool.name(), &*name);
            }
            self.pass(heap, &name, value)?;
        }
        Ok(())
    }
}

impl<'p> Machine<'p> {
    pub(super) fn request(&mut self, site: &'p ToolSite) -> Fallible<Request<'p>> {
        self.heap.step(STEPS_PER_CALL)?;
        let frame = self.frames.last().ok_or_else(no_frame)?;
        let tool =
            self.unit.tools.get(site.tool).ok_or_else(|| Fault::internal("a tool is missing"))?;
        let fields = Map::with_capacity(site.arguments.len());
        let rehearsal = self.look.as_ref().and_then(|look| look.rehearsal.as_ref());
        let mut writer =
            ArgumentWriter { tool, fields, stray_none: None, rehearsal, links: Vec::new() };
        for (name, register) in &site.arguments {
            match name {
                Some(name) => writer.pass(&mut self.heap, name, frame.get(*register))?,
                None => writer.spread(&mut self.heap, frame.get(*register))?,
            }
        }
        Ok(Request {
            site,
            tool,
            arguments: Json::Object(writer.fields),
            stray_none: writer.stray_none,
            links: writer.links,
        })
    }

    /// The call that the machine is waiting at, worked out again because the tool took the first.
    pub(crate) fn current_request(&mut self) -> Option<Request<'p>> {
        self.request(self.current_site()?).ok()
    }

    fn current_site(&self) -> Option<&'p ToolSite> {
        let frame = self.frames.last()?;
        let Instruction::CallTool { site, .. } = frame.instruction()? else { return None };
        frame.code.tool_calls.get(site as usize)
    }

    /// Ends the call that the machine is waiting at.
    pub(crate) fn answer(&mut self, json: Arc<Json>) {
        let value = match (self.current_site(), self.frames.last()) {
            (Some(site), Some(frame)) if site.kept_fields.count > 0 => {
                self.heap.adopt_fields(json, frame.values(site.kept_fields))
            }
            _ => self.heap.adopt_json(json),
        };
        match value {
            Ok(value) => self.finish_call(value),
            Err(fault) => self.fault = Some(fault),
        }
    }

    pub(super) fn finish_call(&mut self, value: Value) {
        if let Some(frame) = self.frames.last_mut()
            && let Some(Instruction::CallTool { to, .. } | Instruction::Call { to, .. }) =
                frame.instruction()
        {
            frame.finish(to, value);
        }
    }

    /// Ends it with an error, which the program sees as an `Exception` if it may catch it.
    pub(crate) fn fail_call(&mut self, mut error: RunError) {
        if error.call().is_none()
            && let Some(request) = self.current_request()
        {
            error = error.in_call(request.tool.name(), request.arguments);
        }
        self.fault = Some(if error.is_catchable() {
            let exception = Exception::new(&class::EXCEPTION, error.message());
            Exception { origin: Some(self.located(error)), ..exception }.into()
        } else {
            Fault::Stop(error)
        });
    }
}
