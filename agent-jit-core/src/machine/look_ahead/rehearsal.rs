//! Looking past effects. A rehearsal takes each call and each skipped piece of code to succeed, and an
//! effect's result to be unknown. It follows where the parts of such a result go.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use super::doubt::Possible;
use crate::compile::{Callee, Instruction, Register};
use crate::limits::MAX_VALUE_DEPTH;
use crate::machine::Machine;
use crate::operator::Comparison;
use crate::value::{Fallible, Fault, Heap, Knowledge, Role, Value};

/// A value in an effect's arguments that comes straight from an earlier effect's result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// Where it is in the arguments, as a JSON pointer.
    pub argument: String,
    /// The earlier effect's number in the preview, from 1.
    pub write: usize,
    /// The keys and indexes that lead to it in that effect's result.
    pub path: Vec<Json>,
}

impl Link {
    /// The part of that effect's result which it stands for.
    pub(crate) fn follow<'j>(&self, result: &'j Json) -> Option<&'j Json> {
        let mut part = result;
        for step in &self.path {
            part = match (part, step) {
                (Json::Object(fields), Json::String(key)) => fields.get(key).unwrap_or(&Json::Null),
                (Json::Array(items), _) => {
                    let index = step.as_i64()?;
                    let start = if index < 0 { i64::try_from(items.len()).ok()? } else { 0 };
                    items.get(usize::try_from(start + index).ok()?)?
                }
                _ => return None,
            };
        }
        Some(part)
    }

    fn wording(&self) -> String {
        let mut path = String::new();
        for step in &self.path {
            match step {
                Json::String(key) if path.is_empty() => path += key,
                Json::String(key) => path += &format!(".{key}"),
                index => path += &format!("[{index}]"),
            }
        }
        if path.is_empty() {
            return format!("<the result of write {}>", self.write);
        }
        format!("<`{path}` of write {}>", self.write)
    }
}

#[derive(Default)]
pub(in crate::machine) struct Rehearsal {
    /// It goes on past code that may make effects, so the effects that it finds are only some of them.
    skips_effects: bool,
    /// What each traced [`Value::Unknown`] stands for.
    traces: Vec<Link>,
}

impl Rehearsal {
    pub(super) fn must_stop_for(&self, possible: Possible) -> bool {
        possible.is_too_costly || (possible.effects && !self.skips_effects)
    }

    fn trace(&mut self, write: usize, path: Vec<Json>) -> Value {
        self.traces.push(Link { argument: String::new(), write, path });
        Value::Unknown(u32::try_from(self.traces.len() - 1).ok())
    }

    /// A value as JSON, with a link for each unknown part. `pointer` is where it is in the arguments.
    pub(in crate::machine) fn linked_json(
        &self,
        heap: &mut Heap,
        value: Value,
        pointer: &str,
        links: &mut Vec<Link>,
    ) -> Fallible<Json> {
        if pointer.matches('/').count() > MAX_VALUE_DEPTH {
            return Err(Fault::too_deep());
        }
        match (heap.json_of(value), value) {
            (Err(Fault::Unknown), Value::Unknown(Some(trace))) => {
                let link = self.traces.get(trace as usize).ok_or(Fault::Unknown)?;
                links.push(Link { argument: pointer.to_owned(), ..link.clone() });
                Ok(link.wording().into())
            }
            (Err(Fault::Unknown), Value::List(list) | Value::Tuple(list)) => {
                heap.require(list, Knowledge::Partial)?;
                let mut items = Vec::new();
                for (index, item) in heap.partial_list(list)?.to_vec().into_iter().enumerate() {
                    items.push(self.linked_json(
                        heap,
                        item,
                        &format!("{pointer}/{index}"),
                        links,
                    )?);
                }
                Ok(items.into())
            }
            (Err(Fault::Unknown), Value::Dict(dict)) => {
                heap.require(dict, Knowledge::Partial)?;
                let mut fields = Map::new();
                for (key, field) in heap.partial_dict_entries(dict)? {
                    let key = heap.json_key(key)?;
                    let json = self.linked_json(heap, field, &pointer_to(pointer, &key), links)?;
                    fields.insert(key, json);
                }
                Ok(fields.into())
            }
            (json, _) => json,
        }
    }
}

/// The JSON pointer to a field of the object at `parent`.
pub(in crate::machine) fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl Machine<'_> {
    /// Starts a rehearsal. Its first event is the one that the machine is waiting at, and
    /// [`Machine::end_look`] ends it.
    pub(crate) fn begin_rehearsal(&mut self) {
        self.copy_for_look(Some(Rehearsal::default()));
    }

    /// From here on, the rehearsal goes past code that may make effects instead of ending there.
    pub(crate) fn skip_hidden_effects(&mut self) {
        if let Some(rehearsal) = self.rehearsal_mut() {
            rehearsal.skips_effects = true;
        }
    }

    /// Goes past the effect that a rehearsal is at, which has this number among those that it has found.
    pub(crate) fn pass_effect(&mut self, write: usize) {
        if let Some(rehearsal) = self.rehearsal_mut() {
            let result = rehearsal.trace(write, Vec::new());
            self.finish_call(result);
        }
    }

    fn rehearsal_mut(&mut self) -> Option<&mut Rehearsal> {
        self.look.as_mut()?.rehearsal.as_mut()
    }

    /// Carries out the current instruction if it only takes a part of an effect's result, or asks whether
    /// that is a certain object.
    pub(super) fn follow_trace(&mut self) -> Option<()> {
        self.take_traced_part().or_else(|| self.branch_on_identity())
    }

    /// The code that reuses `x.field` asks whether `x` is still the same, starting from a new list.
    fn branch_on_identity(&mut self) -> Option<()> {
        let frame = self.frames.last_mut()?;
        let Instruction::BranchOn { operator: Comparison::IsNot, when, left, right, target } =
            frame.instruction()?
        else {
            return None;
        };
        let is_other = match (frame.get(left), frame.get(right)) {
            (Value::Unknown(Some(one)), Value::Unknown(Some(other))) => one != other,
            (Value::Unknown(Some(_)), Value::List(_)) => true,
            _ => return None,
        };
        frame.address = if is_other == when { target } else { frame.address + 1 };
        Some(())
    }

    fn take_traced_part(&mut self) -> Option<()> {
        let (to, Value::Unknown(Some(trace)), key) = self.part_taken()? else { return None };
        let key = match key {
            Value::Str(text) => self.heap.str_at(text).into(),
            Value::Int(index) => index.into(),
            _ => return None,
        };
        let rehearsal = self.rehearsal_mut()?;
        let Link { write, mut path, .. } = rehearsal.traces.get(trace as usize)?.clone();
        if path.len() >= MAX_VALUE_DEPTH {
            return None;
        }
        path.push(key);
        let part = rehearsal.trace(write, path);
        self.frames.last_mut()?.finish(to, part);
        Some(())
    }

    /// For `x[key]`, `x.key` and `x.get(key)`: the register for the part, `x` and the key.
    fn part_taken(&self) -> Option<(Register, Value, Value)> {
        let frame = self.frames.last()?;
        let (to, base, key) = match frame.instruction()? {
            Instruction::GetItem { to, base, index } => (to, base, index),
            Instruction::Attribute { to, base, name, .. }
            | Instruction::RowField { to, row: base, name } => (to, base, name),
            Instruction::Call { to, site } => {
                let site = frame.code.calls.get(site as usize)?;
                let Callee::Method { methods: Some(methods), .. } = site.callee else {
                    return None;
                };
                let is_get = methods.all().iter().any(|(_, method)| method.role == Some(Role::Get));
                match frame.code.operands(site.positional) {
                    &[base, key] if is_get => (to, base, key),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some((to, frame.get(base), frame.get(key)))
    }
}
