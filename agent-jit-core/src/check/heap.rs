//! What containers hold. One node stands for every container that one place makes, and it only
//! ever grows, so a change through any alias is seen by every reader, even an earlier one.

use foldhash::{HashMap, HashMapExt};

use super::dicts::Dict;
use super::sequences::{Sequence, SequenceClass};
use super::shape::{Flags, Part, Shape};
use crate::ir::{FunctionId, Module, VariableId};

/// A short program makes no more nodes than this.
const USUAL_NODES: usize = 8;

/// A place in the program, in one chain of calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    /// The address of a node of the core form or of a schema.
    address: usize,
    /// Zero outside functions.
    context: u32,
    /// Tells apart the containers that one operation makes.
    level: u32,
}

impl Site {
    pub(super) fn new<T>(node: &T, context: u32) -> Self {
        Self { address: std::ptr::from_ref(node).addr(), context, level: 0 }
    }

    /// The site of a container inside the one that is made here.
    pub(super) fn inner(self) -> Self {
        Self { level: self.level.wrapping_add(1), ..self }
    }

    /// The site of a call that the builtin here makes.
    pub(super) fn callback(self) -> Self {
        Self { level: self.level.wrapping_add(1 << 8), ..self }
    }
}

/// A value that is shared between functions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    /// All that is ever assigned to a captured variable.
    Captured(VariableId),
    /// What inner functions assign to it.
    Nonlocal(VariableId),
    Default(VariableId),
    /// What the calls that share one analysis of their function pass.
    Argument(VariableId),
    /// What that shared analysis returns.
    Result(FunctionId),
}

/// What every node records for the passes.
#[derive(Debug, Default)]
pub(super) struct Status {
    /// The last pass that read the node.
    pub(super) read_in: u8,
    /// Code that the checker cannot follow may have changed it.
    pub(super) is_open: bool,
}

pub(super) struct Heap<'m> {
    pub(super) module: &'m Module,
    pub(super) sequences: Vec<Sequence<'m>>,
    pub(super) dicts: Vec<Dict<'m>>,
    /// The node of each site. A dict has no sequence class.
    pub(super) sites: HashMap<(Site, Option<SequenceClass>), u32>,
    cells: HashMap<Cell, (Shape<'m>, u8)>,
    /// The number of the pass, from 1.
    pub(super) pass: u8,
    /// Something grew after this pass had read it, so another pass is needed.
    pub(super) is_stale: bool,
    /// The program changes or calls an `any`, which may be any value that has escaped.
    changes_unknown: bool,
    has_escapes: bool,
    /// The checker has lost track, so whatever is read may be anything.
    pub(super) is_loose: bool,
    /// A function is kept in a dict, where `x.name(...)` can call it.
    pub(super) has_callable_fields: bool,
    /// Functions that code which the checker cannot follow may call.
    pub(super) escaped_functions: Vec<FunctionId>,
    /// How many fields this pass has copied from one dict to another.
    pub(super) copied_fields: usize,
}

impl<'m> Heap<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        Self {
            module,
            sequences: Vec::with_capacity(USUAL_NODES),
            dicts: Vec::new(),
            sites: HashMap::with_capacity(USUAL_NODES),
            cells: HashMap::default(),
            pass: 0,
            is_stale: false,
            changes_unknown: false,
            has_escapes: false,
            is_loose: false,
            has_callable_fields: false,
            escaped_functions: Vec::new(),
            copied_fields: 0,
        }
    }

    pub(super) fn start_pass(&mut self) {
        self.pass += 1;
        self.is_stale = false;
        self.copied_fields = 0;
    }

    pub(super) fn read_cell(&mut self, cell: Cell) -> Shape<'m> {
        let (shape, read_in) = self.cells.entry(cell).or_default();
        *read_in = self.pass;
        let shape = shape.clone();
        self.as_read(shape, false)
    }

    pub(super) fn write_cell(&mut self, cell: Cell, value: &Shape<'m>) {
        let (shape, read_in) = self.cells.entry(cell).or_default();
        self.is_stale |= shape.join(value) && *read_in == self.pass;
    }

    /// What a reader gets from a node that holds `shape`.
    pub(super) fn as_read(&mut self, mut shape: Shape<'m>, is_open: bool) -> Shape<'m> {
        if is_open {
            self.open(&shape);
        }
        if is_open || self.is_loose {
            shape.add_flags(Flags::ANY);
        }
        shape
    }

    /// Notes that an `any` may now be this value or one inside it.
    pub(super) fn escape(&mut self, value: &Shape<'m>) {
        self.has_escapes = true;
        if self.changes_unknown {
            self.open(value);
        } else {
            self.escape_callables(value);
        }
    }

    /// Notes that the functions among these values may be called with anything.
    pub(super) fn escape_callables(&mut self, value: &Shape<'m>) {
        if value.parts().any(Part::is_callable) {
            self.open(&value.filtered(Flags::EMPTY, Part::is_callable));
        }
    }

    /// Notes that the program may change `target`, where it is an `any`, by storing `value` in it.
    pub(super) fn change_unknown(&mut self, target: &Shape<'m>, value: &Shape<'m>) {
        if !target.is_any() {
            return;
        }
        self.is_stale |= !self.changes_unknown && self.has_escapes;
        self.changes_unknown = true;
        self.has_callable_fields |= value.parts().any(Part::is_callable);
        self.open(&target.filtered(Flags::EMPTY, |_| false));
        self.open(value);
    }

    /// Makes the containers in `value` hold anything, at every depth.
    pub(super) fn open(&mut self, value: &Shape<'m>) {
        let mut unvisited = Vec::new();
        self.open_surface(value, &mut unvisited);
        while let Some(inner) = unvisited.pop() {
            self.open_surface(&inner, &mut unvisited);
        }
    }

    fn open_surface(&mut self, value: &Shape<'m>, unvisited: &mut Vec<Shape<'m>>) {
        if value.flags.meets(Flags::OVERFLOW) && !self.is_loose {
            self.is_loose = true;
            self.is_stale = true;
        }
        for part in value.parts() {
            match part {
                Part::Sequence(id) | Part::SequenceMethod(id, _) => {
                    if let Some(sequence) = self.sequences.get_mut(id.0 as usize)
                        && !sequence.status.is_open
                    {
                        sequence.status.is_open = true;
                        self.is_stale |= sequence.status.read_in == self.pass;
                        unvisited.push(sequence.items.clone());
                    }
                }
                Part::Dict(id) | Part::DictMethod(id, _) => {
                    if let Some(dict) = self.dicts.get_mut(id.0 as usize)
                        && !dict.status.is_open
                    {
                        dict.status.is_open = true;
                        self.is_stale |= dict.status.read_in == self.pass;
                        unvisited.extend(dict.stored().cloned());
                    }
                }
                Part::Function(id) => self.escaped_functions.push(id),
                _ => {}
            }
        }
    }
}
