//! Variables, followed statement by statement.
//!
//! Code that may not run, or may run again, is a region. After it a variable has its earlier
//! values and every value that the region assigned.

use super::Checker;
use super::heap::{Cell, Site};
use super::shape::{Flags, Shape};
use crate::ir::VariableId;

#[derive(Clone)]
struct Slot<'m> {
    shape: Shape<'m>,
    /// It has been read where it may be unbound, so a loop may carry it to its next round.
    is_read_unbound: bool,
}

pub(super) struct Variables<'m> {
    slots: Vec<Slot<'m>>,
    /// The earlier shape of each variable that has been set, for going back.
    trail: Vec<(VariableId, Shape<'m>)>,
    /// The assignments in the regions that are open.
    assignments: Vec<(VariableId, Shape<'m>)>,
    open_regions: usize,
}

/// A state of the variables to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    trail: usize,
    assignments: usize,
}

/// A loop that is being checked.
pub(super) struct Loop {
    site: Site,
    start: Mark,
    outer: Option<usize>,
}

impl<'m> Variables<'m> {
    pub(super) fn new(count: usize) -> Self {
        let unbound = Slot { shape: Flags::UNBOUND.into(), is_read_unbound: false };
        Self {
            slots: vec![unbound; count],
            trail: Vec::with_capacity(2 * count),
            assignments: Vec::new(),
            open_regions: 0,
        }
    }

    pub(super) fn get(&self, variable: VariableId) -> Shape<'m> {
        self.slots.get(variable.0 as usize).map_or(Shape::any(), |slot| slot.shape.clone())
    }

    /// Changes what is known of a variable without assigning it.
    pub(super) fn set(&mut self, variable: VariableId, shape: Shape<'m>) {
        if let Some(slot) = self.slots.get_mut(variable.0 as usize)
            && slot.shape != shape
        {
            self.trail.push((variable, std::mem::replace(&mut slot.shape, shape)));
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { trail: self.trail.len(), assignments: self.assignments.len() }
    }

    /// Goes back to `mark`. The enclosing region still counts what was assigned since.
    pub(super) fn undo(&mut self, mark: Mark) {
        while self.trail.len() > mark.trail
            && let Some((variable, shape)) = self.trail.pop()
        {
            if let Some(slot) = self.slots.get_mut(variable.0 as usize) {
                slot.shape = shape;
            }
        }
    }

    /// Goes back to `mark` as if nothing had been assigned since.
    pub(super) fn discard(&mut self, mark: Mark) {
        self.undo(mark);
        self.assignments.truncate(mark.assignments);
    }

    /// Drops the assignments since `mark` to variables that have gone out of scope.
    pub(super) fn forget(&mut self, mark: Mark, variables: &[VariableId]) {
        let start = mark.assignments.min(self.assignments.len());
        self.assignments
            .extract_if(start.., |(variable, _)| variables.contains(variable))
            .for_each(drop);
    }

    pub(super) fn open_region(&mut self) -> Mark {
        self.open_regions += 1;
        self.mark()
    }

    pub(super) fn close_region(&mut self, start: Mark) {
        self.undo(start);
        let assignments = std::mem::take(&mut self.assignments);
        for (variable, shape) in assignments.iter().skip(start.assignments) {
            self.include(*variable, shape);
        }
        self.assignments = assignments;
        self.open_regions -= 1;
        if self.open_regions == 0 {
            self.assignments.clear();
        }
    }

    fn include(&mut self, variable: VariableId, shape: &Shape<'m>) {
        let mut joined = self.get(variable);
        if joined.join(shape) {
            self.set(variable, joined);
        }
    }
}

impl<'m> Checker<'m> {
    /// Whether the function being checked owns the variable, and whether an inner one uses it.
    fn ownership(&self, variable: VariableId) -> (bool, bool) {
        match self.module.variable(variable) {
            Some(found) => (found.owner == self.frame.function, found.is_captured),
            None => (true, false),
        }
    }

    pub(super) fn read(&mut self, variable: VariableId) -> Shape<'m> {
        let (is_own, is_captured) = self.ownership(variable);
        if !is_own {
            // A closure may run at any later time.
            return self.heap.read_cell(Cell::Captured(variable));
        }
        let Some(slot) = self.variables.slots.get_mut(variable.0 as usize) else {
            return Shape::any();
        };
        slot.is_read_unbound |= slot.shape.flags.meets(Flags::UNBOUND);
        let mut shape = slot.shape.clone().without(Flags::UNBOUND);
        if is_captured {
            shape.join(&self.heap.read_cell(Cell::Nonlocal(variable)));
        }
        self.heap.as_read(shape, false)
    }

    pub(super) fn write(&mut self, variable: VariableId, shape: Shape<'m>) {
        let (is_own, is_captured) = self.ownership(variable);
        if is_captured || !is_own {
            self.heap.write_cell(Cell::Captured(variable), &shape);
        }
        if !is_own {
            return self.heap.write_cell(Cell::Nonlocal(variable), &shape);
        }
        if self.variables.open_regions > 0 {
            self.variables.assignments.push((variable, shape.clone()));
        }
        self.variables.set(variable, shape);
    }

    /// Starts a loop with what earlier passes found that one round leaves for the next.
    pub(super) fn open_loop<T>(&mut self, node: &T) -> Loop {
        let site = self.site(node);
        if let Some(carried) = self.carried.get(&site) {
            for (variable, shape) in carried {
                self.variables.include(*variable, shape);
            }
        }
        let outer = self.innermost_loop.replace(std::ptr::from_ref(node).addr());
        Loop { site, start: self.variables.open_region(), outer }
    }

    /// Ends a loop, whose own `variables` are new in each round.
    pub(super) fn close_loop(&mut self, opened: Loop, variables: &[VariableId]) {
        self.variables.undo(opened.start);
        self.variables.forget(opened.start, variables);
        for (variable, shape) in self.variables.assignments.iter().skip(opened.start.assignments) {
            let Some(slot) = self.variables.slots.get(variable.0 as usize) else { continue };
            let is_unused = slot.shape.flags.meets(Flags::UNBOUND) && !slot.is_read_unbound;
            if !is_unused && slot.shape.clone().join(shape) {
                let carried = self.carried.entry(opened.site).or_default();
                self.heap.is_stale |= carried.entry(*variable).or_default().join(shape);
            }
        }
        self.variables.close_region(opened.start);
        self.innermost_loop = opened.outer;
    }
}
