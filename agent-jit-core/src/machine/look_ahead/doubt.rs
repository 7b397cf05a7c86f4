//! Making unknown whatever skipped code may have assigned or changed.
//!
//! An unknown value may be an object that is known: `groups[answer]` is one of the lists in `groups`.
//! Such objects have *escaped*, and what is done to an unknown value is taken to be done to them all.

use foldhash::HashSet;

use super::summary::{Action, Place, Summary};
use crate::library;
use crate::machine::{Machine, no_frame};
use crate::value::{
    Behavior, Body, Builtin, DictKind, Fallible, Heap, Id, Iter, Knowledge, Object, Value,
};

/// The most functions and generators that an unknown value may stand for.
const MAX_ACTIVE: usize = 64;

/// What skipped code may do, with the functions that it may call.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Possible {
    pub(super) reads: bool,
    pub(super) effects: bool,
    pub(super) sleeps: bool,
    pub(super) settles: bool,
    /// Working out what it may do would take too long.
    pub(super) is_too_costly: bool,
}

#[derive(Default)]
pub(super) struct Escaped {
    values: Vec<Value>,
    appended: Walk,
    changed: Walk,
    searched: Walk,
    /// The functions, iterators and `defaultdict`s that `searched` has found.
    active: Vec<Value>,
}

/// A walk through all that has escaped, which goes on from where it last stopped.
#[derive(Default)]
struct Walk {
    next: usize,
    visited: HashSet<Id>,
}

impl Walk {
    /// The values that it has not come to before.
    fn advance(&mut self, heap: &Heap, escaped: &[Value]) -> Fallible<Vec<Value>> {
        let mut unvisited = escaped.get(self.next..).unwrap_or_default().to_vec();
        self.next = escaped.len();
        let mut found = Vec::new();
        while let Some(value) = unvisited.pop() {
            heap.step(1)?;
            match value {
                Value::Builtin(_) => found.push(value),
                _ if can_matter(value) && value.id().is_some_and(|id| self.visited.insert(id)) => {
                    found.push(value);
                    // What a function can reach is in its own summary.
                    if let Some(id) = value.id()
                        && !matches!(heap.contents(id), Object::Closure(_))
                        && !heap.is_generator(value)
                    {
                        heap.contents(id).trace(&mut |part| unvisited.push(part));
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }
}

/// Whether it can change, run code or hold something that can.
fn can_matter(value: Value) -> bool {
    match value {
        Value::Str(_) | Value::Bytes(_) | Value::Big(_) | Value::Range(_) => false,
        Value::Builtin(_) => true,
        _ => value.id().is_some(),
    }
}

impl Escaped {
    pub(super) fn trace(&mut self, roots: &mut Vec<Value>) {
        roots.extend(&self.values);
        for walk in [&self.appended, &self.changed, &self.searched] {
            roots.extend(walk.visited.iter().copied().map(Value::Cell));
        }
    }

    fn add(&mut self, value: Value) {
        if can_matter(value) {
            self.values.push(value);
            // It may have been given more to hold since a walk came to it.
            if let Some(id) = value.id()
                && self.appended.visited.contains(&id)
            {
                self.appended.visited.remove(&id);
            }
        }
    }
}

/// The work of doubting one piece of skipped code.
struct Doubt {
    /// Each is done to its value, and an unknown value stands for all that has escaped.
    actions: Vec<(Action, Value)>,
    done: HashSet<(Action, Option<Id>)>,
    /// A builtin that is held as a value may use up, or call, whatever has escaped.
    has_builtin: bool,
    has_python_builtin: bool,
    possible: Possible,
    /// What is then known of a container that the code only adds to.
    appended: Knowledge,
}

impl Machine<'_> {
    /// Applies a summary of the current frame's code.
    pub(super) fn doubt_frame(
        &mut self,
        summary: &Summary,
        appended: Knowledge,
    ) -> Fallible<Possible> {
        let mut doubt = Doubt {
            actions: Vec::new(),
            done: HashSet::default(),
            has_builtin: false,
            has_python_builtin: false,
            possible: Possible::default(),
            appended,
        };
        let frame = self.frames.last_mut().ok_or_else(no_frame)?;
        let number = frame.code_number;
        let mut registers = std::mem::take(&mut frame.registers);
        let planned = self.plan(&mut doubt, summary, number, &registers);
        for register in summary.assigned.iter().chain(&summary.updated) {
            if let Some(value) = registers.get_mut(*register as usize) {
                let stays = matches!(
                    value,
                    Value::List(_) | Value::Deque(_) | Value::Dict(_) | Value::Set(_)
                ) && summary.updated.contains(register);
                if !stays {
                    *value = Value::UNKNOWN;
                }
            }
        }
        self.frame()?.registers = registers;
        planned?;
        while let Some((action, value)) = doubt.actions.pop() {
            self.heap.step(1)?;
            let is_repeated = !matches!(value, Value::Builtin(_) | Value::Class(_))
                && !doubt.done.insert((action, value.id()));
            if !is_repeated {
                self.apply(&mut doubt, action, value)?;
            }
        }
        Ok(doubt.possible)
    }

    /// Finds the values that a summary's actions are done to, given its code's registers.
    fn plan(
        &mut self,
        doubt: &mut Doubt,
        summary: &Summary,
        number: u32,
        registers: &[Value],
    ) -> Fallible<()> {
        self.heap.step(1 + summary.actions.len() + summary.assigned.len() / 4)?;
        doubt.possible.reads |= summary.reads;
        doubt.possible.effects |= summary.effects;
        doubt.possible.sleeps |= summary.sleeps;
        doubt.possible.settles |= summary.settles;
        let get =
            |register: u32| registers.get(register as usize).copied().unwrap_or(Value::UNKNOWN);
        let resolve = |heap: &Heap, place| match place {
            Place::Register(register) => get(register),
            Place::Cell(cell) => get(cell).id().map_or(Value::UNKNOWN, |id| heap.cell(id)),
        };
        for &(action, place) in &summary.actions {
            let value = place.map_or(Value::UNKNOWN, |place| resolve(&self.heap, place));
            match (action, value) {
                (Action::Store, Value::Cell(cell)) => self.heap.set_cell(cell, Value::UNKNOWN),
                (Action::Index | Action::IndexPart, _) if !self.heap.has_default_dicts() => {}
                (Action::Escape | Action::IndexPart, _) => self.escape(doubt, value),
                (_, Value::Class(_) | Value::Unknown(_)) => doubt.actions.push((action, value)),
                _ if can_matter(value) => doubt.actions.push((action, value)),
                _ => {}
            }
        }
        for &(container, key) in &summary.keys_set {
            let container = resolve(&self.heap, container);
            // A function that the code calls may store another key in a cell.
            let key =
                if let Place::Cell(_) = key { Value::UNKNOWN } else { resolve(&self.heap, key) };
            match (container, key) {
                (Value::Dict(id) | Value::Set(id), Value::Str(_) | Value::Int(_))
                    if doubt.appended == Knowledge::Gaps
                        && self.heap.knowledge(id) <= Knowledge::Gaps =>
                {
                    self.heap.doubt_key(id, key)?;
                }
                _ => doubt.actions.push((Action::Change, container)),
            }
        }
        let loaded = self.loaded(number)?;
        let code = loaded.code;
        let unit_start = loaded.unit_start;
        for (inner, values) in &summary.closures {
            let values: Vec<_> =
                code.operands(*values).iter().map(|register| get(*register)).collect();
            // The functions inside a function nest no deeper than the source does.
            self.plan_call(doubt, unit_start + inner, &values)?;
        }
        Ok(())
    }

    /// Plans a call of a closure with these cells and defaults. Its arguments have escaped.
    fn plan_call(&mut self, doubt: &mut Doubt, number: u32, values: &[Value]) -> Fallible<()> {
        let code = self.loaded(number)?.code;
        let (cells, defaults) = values.split_at(code.captures.min(values.len()));
        for default in defaults {
            self.escape(doubt, *default);
        }
        let mut registers = code.registers.clone();
        registers.splice(..code.parameters.len() + cells.len(), {
            std::iter::repeat_n(Value::UNKNOWN, code.parameters.len()).chain(cells.iter().copied())
        });
        self.heap.scan(registers.len())?;
        let summary = self.summaries.get(number, code, 0..code.end());
        self.plan(doubt, &summary, number, &registers)
    }

    fn escape(&mut self, doubt: &mut Doubt, value: Value) {
        if let Some(look) = &mut self.look
            && can_matter(value)
        {
            look.escaped.add(value);
            // What was done to all that had escaped must be done to this too.
            doubt.done.retain(|&(action, id)| {
                if id.is_none() {
                    doubt.actions.insert(0, (action, Value::UNKNOWN));
                }
                id.is_some()
            });
        }
    }

    fn apply(&mut self, doubt: &mut Doubt, action: Action, value: Value) -> Fallible<()> {
        match (action, value) {
            (_, Value::Unknown(_)) => self.apply_to_escaped(doubt, action)?,
            (Action::Append, Value::List(list) | Value::Deque(list))
                if doubt.appended == Knowledge::Gaps
                    && self.heap.knowledge(list) <= Knowledge::Gaps
                    && self.heap.list_extra(list).is_none() =>
            {
                add_gap(&mut self.heap, list)?;
            }
            (Action::Append | Action::Change, _) => doubt_contents(&mut self.heap, value),
            (Action::Index, Value::Dict(dict)) => {
                if let DictKind::Default(factory) = self.heap.dict_kind(dict) {
                    self.heap.doubt(dict, Knowledge::Opaque);
                    doubt.actions.push((Action::Call, self.heap.cell(factory)));
                }
            }
            (Action::Iterate, Value::Iterator(id) | Value::Native(id)) => {
                self.use_up(doubt, value, id)?
            }
            (Action::Call, Value::Function(id)) => match self.heap.contents(id).clone() {
                Object::Closure(closure) => self.plan_call(doubt, closure.code, &closure.values)?,
                Object::Method { receiver, method } => {
                    self.escape(doubt, receiver);
                    plan_builtin(doubt, method, receiver);
                }
                _ => {}
            },
            // Awaiting a coroutine calls the function that it holds.
            (Action::Call, Value::Native(id)) => {
                self.heap.contents(id).trace(&mut |part| doubt.actions.push((action, part)));
            }
            (Action::Call, Value::Builtin(builtin)) => plan_builtin(doubt, builtin, Value::UNKNOWN),
            (Action::Call, Value::Class(_)) => {
                doubt.actions.push((Action::Iterate, Value::UNKNOWN))
            }
            _ => {}
        }
        Ok(())
    }

    /// An unknown number of items may have been taken from this iterator, or from one that it holds.
    fn use_up(&mut self, doubt: &mut Doubt, value: Value, id: Id) -> Fallible<()> {
        if let Value::Iterator(_) = value {
            self.heap.doubt(id, Knowledge::Opaque);
        }
        match self.heap.contents(id) {
            Object::Iterator(Iter::Generator(generator)) => {
                let generator = generator.clone();
                let code = self.loaded(generator.code)?.code;
                let rest = generator.next_instruction..code.end();
                let summary = self.summaries.get(generator.code, code, rest);
                self.plan(doubt, &summary, generator.code, &generator.registers)?;
            }
            other => other.trace(&mut |part| {
                if let Value::Iterator(_) = part {
                    doubt.actions.push((Action::Iterate, part));
                }
            }),
        }
        Ok(())
    }

    fn apply_to_escaped(&mut self, doubt: &mut Doubt, action: Action) -> Fallible<()> {
        let heap = &mut self.heap;
        let Some(look) = &mut self.look else { return Ok(()) };
        let Escaped { values, appended, changed, .. } = &mut look.escaped;
        match action {
            Action::Append => {
                for value in appended.advance(heap, values)? {
                    if !heap.is_flat_record(value) {
                        doubt_contents(heap, value);
                    }
                }
            }
            Action::Change => {
                for value in changed.advance(heap, values)? {
                    doubt_contents(heap, value);
                }
            }
            // A pure function is not among the active values, but may still index or use up others.
            Action::Call => {
                doubt
                    .actions
                    .extend([(Action::Iterate, Value::UNKNOWN), (Action::Index, Value::UNKNOWN)]);
                self.apply_to_active(doubt, action)?;
            }
            _ => self.apply_to_active(doubt, action)?,
        }
        Ok(())
    }

    /// Iterating, indexing and calling each matter to few of the values that have escaped.
    fn apply_to_active(&mut self, doubt: &mut Doubt, action: Action) -> Fallible<()> {
        let Some(look) = &mut self.look else { return Ok(()) };
        let found = look.escaped.searched.advance(&self.heap, &look.escaped.values)?;
        let mut active = std::mem::take(&mut look.escaped.active);
        for value in found {
            let is_new = |builtin| {
                !active
                    .iter()
                    .any(|known| matches!(known, Value::Builtin(other) if *other == builtin))
            };
            let is_active = match value {
                Value::Iterator(_) => true,
                Value::Builtin(builtin) => is_new(builtin),
                Value::Function(id) => !self.is_pure_function(id)?,
                Value::Dict(dict) => matches!(self.heap.dict_kind(dict), DictKind::Default(_)),
                _ => false,
            };
            if is_active {
                active.push(value);
            }
        }
        doubt.actions.extend(active.iter().map(|value| (action, *value)));
        // Once these are unknown, nothing more can happen to them.
        active.retain(|value| match value {
            Value::Iterator(_) => action != Action::Iterate || self.heap.is_generator(*value),
            Value::Dict(_) => action != Action::Index,
            _ => true,
        });
        // Going through them all at each item would be quadratic, so the look-ahead ends instead.
        doubt.possible.is_too_costly |= active.len() > MAX_ACTIVE;
        if let Some(look) = &mut self.look {
            look.escaped.active = active;
        }
        Ok(())
    }

    /// Whether it captures nothing and only reads its arguments, as a typical `key=` does.
    fn is_pure_function(&mut self, id: Id) -> Fallible<bool> {
        let Object::Closure(closure) = self.heap.contents(id) else { return Ok(false) };
        let code = self.loaded(closure.code)?.code;
        let summary = self.summaries.get(closure.code, code, 0..code.end());
        let is_pure = !summary.reads
            && !summary.sleeps
            && summary.closures.is_empty()
            && closure.values.is_empty()
            && summary.actions.iter().all(|(action, _)| {
                matches!(
                    action,
                    Action::Escape | Action::IndexPart | Action::Index | Action::Iterate
                )
            });
        Ok(is_pure)
    }
}

/// Plans a call of a builtin that is held as a value. Its arguments have escaped.
fn plan_builtin(doubt: &mut Doubt, builtin: &Builtin, first: Value) {
    doubt.possible.sleeps |= builtin.behavior == Behavior::Sleeps;
    if builtin.behavior == Behavior::ChangesFirst {
        doubt.actions.push((Action::Change, first));
    }
    if !std::mem::replace(&mut doubt.has_builtin, true) {
        doubt.actions.push((Action::Iterate, Value::UNKNOWN));
    }
    if !matches!(builtin.body, Body::Native(_))
        && !std::mem::replace(&mut doubt.has_python_builtin, true)
    {
        doubt.actions.push((Action::Call, Value::UNKNOWN));
    }
}

fn add_gap(heap: &mut Heap, list: Id) -> Fallible<()> {
    match heap.partial_list(list)?.last() {
        Some(Value::Gap) => Ok(()),
        _ => heap.list_push(list, Value::Gap),
    }
}

/// The value may have been changed, if it is of a kind that can be.
fn doubt_contents(heap: &mut Heap, value: Value) {
    let can_change = match value {
        Value::List(_) | Value::Deque(_) | Value::Dict(_) | Value::Set(_) | Value::View(..) => true,
        Value::Native(_) => library::entries(heap.class_of(value))
            .flat_map(|entry| entry.methods)
            .any(|method| method.behavior == Behavior::ChangesFirst),
        _ => false,
    };
    if can_change && let Some(id) = value.id() {
        heap.doubt(id, Knowledge::Opaque);
    }
}
