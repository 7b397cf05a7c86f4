//! What a stretch of instructions may do, worked out without running it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::compile::{Address, CallSite, Callee, Code, Instruction, Operands, Register};
use crate::operator::Binary;
use crate::value::{Behavior, Body, Builtin, Role};

/// Of code that a look-ahead skips.
#[derive(Debug, Default)]
pub(super) struct Summary {
    /// What was asked for, and all code that a jump from there may reach or pass.
    pub(super) range: Range<Address>,
    pub(super) assigned: Vec<Register>,
    /// Only `+=` and its like assign these, so one that holds a list still holds that list.
    pub(super) updated: Vec<Register>,
    /// Each is done to the value at a place, or with no place, to any value that has escaped.
    pub(super) actions: Vec<(Action, Option<Place>)>,
    /// Dicts and sets that it changes only by setting the key at the second place.
    pub(super) keys_set: Vec<(Place, Place)>,
    /// The closures that it makes, each with the registers of its cells. It may call them too.
    pub(super) closures: Vec<(u32, Operands)>,
    pub(super) reads: bool,
    pub(super) effects: bool,
    pub(super) sleeps: bool,
    pub(super) returns: bool,
    /// It has a `raise` or an `assert` of its own.
    pub(super) raises: bool,
    pub(super) yields: bool,
    pub(super) settles: bool,
}

/// Where a value is when the code starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Place {
    Register(Register),
    /// In the cell that this register holds.
    Cell(Register),
}

/// They are applied in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Action {
    /// An unknown value may now be this one, or hold it, or be a part of it.
    Escape,
    /// The place is a cell, and gets a new value.
    Store,
    /// A part of it is indexed.
    IndexPart,
    /// Indexing adds to a `defaultdict`.
    Index,
    Iterate,
    Call,
    /// Items are added at its end.
    Append,
    Change,
}

/// What is known of a register's value at one point in the code.
#[derive(Clone)]
enum Origin {
    At(Place),
    /// An object that the code made, which may hold what these places hold.
    New(Vec<Place>),
    /// It may be anything within these places, or anything that has escaped.
    Within(Vec<Place>),
}

impl Origin {
    fn places(&self) -> &[Place] {
        match self {
            Self::At(place) => std::slice::from_ref(place),
            Self::New(places) | Self::Within(places) => places,
        }
    }
}

impl Summary {
    pub(super) fn new(code: &Code, running_totals: &[bool], range: Range<Address>) -> Self {
        let range = extend_over_jumps(code, range);
        let instructions = code.instructions_in(range.clone());
        let mut scan = Scan {
            code,
            running_totals,
            summary: Self { range, ..Self::default() },
            temporaries: code.temporaries.iter().copied().collect(),
            assigned: HashSet::default(),
            origins: HashMap::default(),
            unread: HashSet::default(),
        };
        let mut updated = HashSet::default();
        for instruction in instructions {
            match *instruction {
                Instruction::Update { to, left, .. }
                    if to == left && !scan.temporaries.contains(&to) =>
                {
                    updated.insert(to);
                }
                _ => scan.assigned.extend(instruction.written(code)),
            }
        }
        for instruction in instructions {
            scan.instruction(*instruction);
        }
        for register in std::mem::take(&mut scan.unread) {
            let origin = scan.read(register);
            scan.escape(&origin);
        }
        let Scan { mut summary, assigned, temporaries, .. } = scan;
        // A variable that the code may assign may also keep its value.
        for register in assigned.iter().filter(|register| !temporaries.contains(register)) {
            summary.actions.push((Action::Escape, Some(Place::Register(*register))));
        }
        // A key that `+=` changes is not the one that the code starts with.
        for (container, key) in &summary.keys_set {
            if matches!(key, Place::Register(key) if updated.contains(key)) {
                summary.actions.push((Action::Change, Some(*container)));
            }
        }
        summary.updated = updated.difference(&assigned).copied().collect();
        summary.assigned = assigned.into_iter().collect();
        summary.actions.sort_unstable();
        summary.actions.dedup();
        summary
    }
}

/// The least range around this one that no jump leaves, except to its end.
fn extend_over_jumps(code: &Code, mut range: Range<Address>) -> Range<Address> {
    let mut scanned = range.start..range.start;
    while scanned != range {
        let address = if scanned.end < range.end {
            scanned.end += 1;
            scanned.end - 1
        } else {
            scanned.start -= 1;
            scanned.start
        };
        match code.instructions.get(address as usize).copied() {
            Some(Instruction::Return { .. }) => range.end = code.end(),
            // Looking past a possible early stop is allowed.
            Some(Instruction::StopIfEnough { .. }) | None => {}
            Some(mut other) => {
                if let Some(&mut target) = other.target_mut() {
                    range = range.start.min(target)..range.end.max(target);
                }
            }
        }
    }
    range
}

/// One pass over the code. A temporary has the origin that was last written to it. A variable that
/// the code assigns could hold any of its values, so those escape, and it counts as unknown.
struct Scan<'c> {
    code: &'c Code,
    running_totals: &'c [bool],
    summary: Summary,
    temporaries: HashSet<Register>,
    assigned: HashSet<Register>,
    origins: HashMap<Register, Origin>,
    /// The temporaries whose value only later code can use.
    unread: HashSet<Register>,
}

impl Scan<'_> {
    fn read(&mut self, register: Register) -> Origin {
        self.unread.remove(&register);
        match self.origins.get(&register) {
            Some(origin) => origin.clone(),
            None if self.assigned.contains(&register) && !self.temporaries.contains(&register) => {
                Origin::Within(Vec::new())
            }
            None => Origin::At(Place::Register(register)),
        }
    }

    fn write(&mut self, register: Register, origin: Origin) {
        if self.temporaries.contains(&register) {
            self.origins.insert(register, origin);
            self.unread.insert(register);
        } else {
            self.escape(&origin);
        }
    }

    fn places(&mut self, registers: &[Register]) -> Vec<Place> {
        let mut places = Vec::new();
        for register in registers {
            places.extend(self.read(*register).places());
        }
        places.sort_unstable();
        places.dedup();
        places
    }

    fn write_new(&mut self, to: Register, parts: &[Register]) {
        let places = self.places(parts);
        self.write(to, Origin::New(places));
    }

    fn write_within(&mut self, to: Register, wholes: &[Register]) {
        let places = self.places(wholes);
        self.write(to, Origin::Within(places));
    }

    fn escape(&mut self, origin: &Origin) {
        self.summary
            .actions
            .extend(origin.places().iter().map(|place| (Action::Escape, Some(*place))));
    }

    fn store(&mut self, register: Register) {
        let origin = self.read(register);
        self.escape(&origin);
    }

    fn act(&mut self, action: Action, register: Register) {
        match self.read(register) {
            Origin::At(place) => self.summary.actions.push((action, Some(place))),
            Origin::New(_) => {}
            Origin::Within(places) if action == Action::Index => {
                self.summary
                    .actions
                    .extend(places.iter().map(|place| (Action::IndexPart, Some(*place))));
                self.summary.actions.push((action, None));
            }
            within => {
                self.escape(&within);
                self.summary.actions.push((action, None));
            }
        }
    }

    fn set_key(&mut self, container: Register, key: Register) {
        match (self.read(container), self.read(key)) {
            (Origin::At(container), Origin::At(key)) => {
                self.summary.keys_set.push((container, key))
            }
            _ => self.act(Action::Change, container),
        }
    }

    fn instruction(&mut self, instruction: Instruction) {
        let code = self.code;
        match instruction {
            Instruction::Move { to, from } => {
                let origin = self.read(from);
                self.write(to, origin);
            }
            Instruction::NewCell { from, .. }
            | Instruction::Raise { from }
            | Instruction::Return { from }
            | Instruction::Yield { from } => {
                self.summary.returns |= matches!(instruction, Instruction::Return { .. });
                self.summary.raises |= matches!(instruction, Instruction::Raise { .. });
                self.summary.yields |= matches!(instruction, Instruction::Yield { .. });
                self.store(from);
            }
            Instruction::LoadCell { to, cell } => {
                let origin = match self.read(cell) {
                    Origin::At(Place::Register(cell)) => Origin::At(Place::Cell(cell)),
                    _ => Origin::Within(Vec::new()),
                };
                self.write(to, origin);
            }
            Instruction::StoreCell { cell, from } => {
                self.store(from);
                if let Origin::At(Place::Register(cell)) = self.read(cell) {
                    self.summary.actions.push((Action::Escape, Some(Place::Cell(cell))));
                    self.summary.actions.push((Action::Store, Some(Place::Register(cell))));
                }
            }
            Instruction::Binary { to, left, right, .. } => self.write_new(to, &[left, right]),
            Instruction::Update { operator, to, left, right } => {
                self.update(operator, to, left, right)
            }
            Instruction::Compare { to, left, right, operator, .. } => {
                self.read(left);
                if operator.is_membership() {
                    self.act(Action::Iterate, right);
                }
                self.read(right);
                self.write_new(to, &[]);
            }
            Instruction::Unary { to, from, .. }
            | Instruction::Format { to, from, .. }
            | Instruction::Catches { to, classes: from, .. }
            | Instruction::ErrorText { to, exception: from } => {
                self.read(from);
                self.write_new(to, &[]);
            }
            Instruction::Template { to, parts } => {
                self.places(code.operands(parts));
                self.write_new(to, &[]);
            }
            Instruction::List { to, items }
            | Instruction::Tuple { to, items }
            | Instruction::Set { to, items }
            | Instruction::Dict { to, entries: items } => self.write_new(to, code.operands(items)),
            Instruction::CopyDict { to, from } | Instruction::GetSlice { to, base: from, .. } => {
                self.write_new(to, &[from]);
            }
            Instruction::Add { container, item } => {
                self.store(item);
                self.act(Action::Append, container);
            }
            Instruction::Spread { container, from } => {
                self.act(Action::Iterate, from);
                self.store(from);
                self.act(Action::Append, container);
            }
            Instruction::SetItem { base, index, from } => {
                self.store(from);
                self.set_key(base, index);
            }
            Instruction::Merge { dict: base, from, .. }
            | Instruction::SetSlice { base, from, .. } => {
                self.store(from);
                self.act(Action::Change, base);
            }
            Instruction::DeleteItem { base, .. } | Instruction::DeleteSlice { base, .. } => {
                self.act(Action::Change, base);
            }
            Instruction::GetItem { to, base, index } => {
                self.read(index);
                self.act(Action::Index, base);
                self.write_within(to, &[base]);
            }
            Instruction::Attribute { to, base, .. }
            | Instruction::RowField { to, row: base, .. } => {
                self.write_within(to, &[base]);
            }
            Instruction::FieldOrVariable { to, operands } => {
                self.write_within(to, code.operands(operands))
            }
            Instruction::Unpack { from, .. }
            | Instruction::UnpackStarred { from, .. }
            | Instruction::Iterate { from, .. }
            | Instruction::Next { iterator: from, .. } => {
                self.act(Action::Iterate, from);
                let places = self.places(&[from]);
                for to in instruction.written(code) {
                    self.write(to, Origin::Within(places.clone()));
                }
            }
            Instruction::Branch { test, .. } => _ = self.read(test),
            Instruction::BranchOn { left, right, .. } => _ = self.places(&[left, right]),
            Instruction::StopIfEnough { .. } => self.summary.reads = true,
            Instruction::Settle { .. } => self.summary.settles = true,
            Instruction::Closure { to, code: inner, values } => {
                self.summary.closures.push((inner, values));
                self.write_new(to, &[]);
            }
            Instruction::Call { to, site } => {
                if let Some(site) = code.calls.get(site as usize) {
                    self.call(to, site);
                }
            }
            Instruction::CallTool { to, site } => {
                if let Some(site) = code.tool_calls.get(site as usize) {
                    self.summary.reads = true;
                    self.summary.effects |= site.may_be_effect;
                    for (_, argument) in &site.arguments {
                        self.read(*argument);
                    }
                }
                self.write_new(to, &[]);
            }
            Instruction::CheckBound { .. }
            | Instruction::CheckMethod { .. }
            | Instruction::Jump { .. } => {}
        }
    }

    fn update(&mut self, operator: Binary, to: Register, left: Register, right: Register) {
        // Adding a number changes nothing in place, and neither does adding to a running total.
        let adds_number = operator != Binary::Multiply && self.code.is_constant_number(right);
        if !adds_number && self.running_totals.get(left as usize) != Some(&true) {
            self.act(Action::Iterate, right);
            self.store(right);
            self.act(if operator == Binary::Add { Action::Append } else { Action::Change }, left);
        }
        self.read(right);
        if self.temporaries.contains(&to) || to != left {
            self.write_within(to, &[left]);
        }
    }

    fn call(&mut self, to: Register, site: &CallSite) {
        let mut arguments = self.code.operands(site.positional).to_vec();
        arguments.extend(self.code.operands(site.keywords));
        arguments.extend(site.spread.iter().chain(&site.spread_keywords));
        match site.callee {
            Callee::Builtin(builtin) => self.builtin(builtin, &arguments),
            Callee::Method { methods: Some(methods), .. } => {
                for (_, method) in methods.all() {
                    self.builtin(method, &arguments);
                }
            }
            // The callee is a field of the receiver.
            Callee::Method { methods: None, .. } => {
                arguments.iter().for_each(|argument| self.store(*argument));
                self.summary.actions.push((Action::Call, None));
            }
            Callee::Value(callee) => {
                arguments.iter().for_each(|argument| self.store(*argument));
                self.act(Action::Call, callee);
            }
        }
        match site.callee {
            Callee::Builtin(builtin) if builtin.role == Some(Role::Length) => {
                self.write_new(to, &[])
            }
            // What it gives is `None`, and its receiver must not escape for that.
            Callee::Method { methods: Some(methods), .. }
                if methods
                    .all()
                    .iter()
                    .all(|(_, method)| appends(method) || method.role == Some(Role::Add)) =>
            {
                self.write_new(to, &[]);
            }
            _ => self.write_within(to, &arguments),
        }
    }

    fn builtin(&mut self, builtin: &Builtin, arguments: &[Register]) {
        self.summary.sleeps |= builtin.behavior == Behavior::Sleeps;
        if let (Some(Role::Add), &[set, item]) = (builtin.role, arguments) {
            return self.set_key(set, item);
        }
        let mut others = arguments;
        if builtin.behavior == Behavior::ChangesFirst
            && let [first, rest @ ..] = arguments
        {
            self.act(if appends(builtin) { Action::Append } else { Action::Change }, *first);
            rest.iter().for_each(|argument| self.store(*argument));
            others = rest;
        }
        if matches!(builtin.role, Some(Role::Append | Role::Get | Role::SetDefault | Role::Length))
        {
            return;
        }
        for argument in others {
            self.act(Action::Iterate, *argument);
            if !matches!(builtin.body, Body::Native(_)) {
                self.act(Action::Call, *argument);
            }
        }
        // The functions that it calls get the items of its other arguments.
        if !matches!(builtin.body, Body::Native(_)) && arguments.len() > 1 && !appends(builtin) {
            arguments.iter().for_each(|argument| self.store(*argument));
        }
    }
}

fn appends(builtin: &Builtin) -> bool {
    matches!(builtin.role, Some(Role::Append | Role::Extend))
}
