//! The core forms that every spelling lowers to, with names resolved to slots.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use crate::ops::Op;
use crate::schemas::CompiledTool;
use crate::syntax::Span;
use crate::value::{Keys, Text, Value};

/// The fields of what `try` gives when it has no default.
pub(crate) const ATTEMPT_FIELDS: [&str; 3] = ["ok", "value", "error"];

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub(crate) form: Form,
    /// In program order.
    pub(crate) children: Vec<Node>,
    pub(crate) span: Span,
    pub(crate) facts: Facts,
}

/// Each comment lists the form's children.
#[derive(Debug, Clone)]
pub(crate) enum Form {
    Const(Value),
    Var(Slot),
    /// The value to bind. Gives null.
    Set(Slot),
    /// An expression that is the same for every item of a loop, and is worked out once.
    Memo(Slot),
    /// The operands.
    Apply(Op),
    /// The operands. The first is this cell's value or has grown from it, and nothing reads the cell afterwards.
    Grow(Slot, Box<Op>),
    /// The arguments.
    Call(Box<CallSite>),
    /// The statements. Gives the last one's value.
    Block,
    /// The test, then the two branches.
    If,
    /// Left and right.
    And,
    /// Left and right.
    Or,
    /// The attempt, and the fallback if there is one.
    Try,
    /// The source, then the body of each stage.
    Each(Box<Each>),
    /// Steps that each need the result of the one before: the first; a cursor, or null to stop; the next.
    Steps(Box<Steps>),
    /// Drops the current item, as the last thing that its body does.
    Skip,
    /// Drops the current item from the middle of its body.
    Continue,
    Break,
    /// The program's value.
    Return,
    /// The time, as ISO 8601 text.
    Now,
    /// The id of an earlier run.
    Recall,
}

/// A cell in a frame, written once unless [`Form::Grow`] empties it. The program has the frame at level 0; each item of a loop has one
/// a level further in, with the item in cell 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub(crate) level: u8,
    pub(crate) index: u32,
}

impl Slot {
    pub(crate) fn item(level: u8) -> Self {
        Self { level, index: 0 }
    }
}

/// Where something stands among the others in its frame.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Position {
    /// Rises in program order.
    pub(crate) order: u32,
    /// The same for all of one statement.
    pub(crate) statement: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct CallSite {
    pub(crate) tool: Arc<CompiledTool>,
    /// The tool's index among those that the program uses.
    pub(crate) tool_index: usize,
    pub(crate) arguments: Vec<Passing>,
    /// The only fields of the result that the program reads, where the planner knows.
    pub(crate) kept_fields: Option<Arc<Keys>>,
    pub(crate) position: Position,
}

/// How one child of a call becomes arguments.
#[derive(Debug, Clone)]
pub(crate) enum Passing {
    /// `null_is_declared` is set where a null can only be a literal or a field declared to be missing at times.
    Named { name: SmolStr, null_is_declared: bool },
    /// An object, with the names of the fields whose null is declared.
    Spread { declared_nulls: Vec<SmolStr> },
}

#[derive(Debug, Clone)]
pub(crate) struct Each {
    pub(crate) level: u8,
    /// One, unless the planner has fused a chain so that it can stop early.
    pub(crate) stages: Vec<Stage>,
    pub(crate) position: Position,
    pub(crate) concurrency: Option<usize>,
    /// A `for` statement keeps no results, and its effects never overlap.
    pub(crate) is_statement: bool,
    pub(crate) enough: Option<Enough>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Stage {
    pub(crate) cells: u32,
    /// The body may skip its item.
    pub(crate) filters: bool,
    /// A list that the body gives is spliced into the results.
    pub(crate) flattens: bool,
    /// Fields of untyped rows that at least one row must have, so that a typo is not silent.
    pub(crate) expected_fields: Vec<(Text, Span)>,
    /// Variables named bare beside untyped rows, which no row may have as a field.
    pub(crate) shadowing_names: Vec<(Text, Span)>,
}

/// When a loop's results so far are all that its one consumer needs.
#[derive(Debug, Clone)]
pub(crate) enum Enough {
    /// This many. The node is a constant, or a variable that is already bound.
    Count(Node),
    /// One whose truth is this.
    Truth(bool),
}

#[derive(Debug, Clone)]
pub(crate) struct Steps {
    /// Its frame holds the last result as its item.
    pub(crate) level: u8,
    pub(crate) cells: u32,
    pub(crate) position: Position,
    /// With a cap, it gives every result and no cursor may repeat. Without one it gives the last result.
    pub(crate) max_pages: Option<usize>,
}

impl Steps {
    pub(crate) fn cursor_slot(level: u8) -> Slot {
        Slot { level, index: 1 }
    }

    /// It holds the number of results so far.
    pub(crate) fn count_slot(level: u8) -> Slot {
        Slot { level, index: 2 }
    }
}

/// What may happen anywhere inside a node.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Facts {
    /// It calls a tool that is always read-only.
    pub(crate) reads: bool,
    /// It calls any other tool.
    pub(crate) effects: bool,
    /// It may return, break or continue.
    pub(crate) jumps: bool,
    /// It reads the clock or the journal.
    pub(crate) is_volatile: bool,
    /// It has a loop, `reduce` or `paginate`.
    pub(crate) loops: bool,
    pub(crate) depth: u16,
    /// How many nodes it has, which is the cost in steps of evaluating it once.
    pub(crate) size: u32,
    /// A bit for each level of frame, outside the node, that it uses.
    pub(crate) levels: u128,
}

impl Facts {
    pub(crate) fn calls(self) -> bool {
        self.reads || self.effects
    }

    /// What follows cannot start until this has finished its effects and is known not to jump.
    pub(crate) fn holds(self) -> bool {
        self.effects || self.jumps
    }

    pub(crate) fn is_pure(self) -> bool {
        !(self.calls() || self.jumps || self.is_volatile)
    }

    pub(crate) fn uses_level(self, level: u8) -> bool {
        self.levels & level_bit(level) != 0
    }
}

fn level_bit(level: u8) -> u128 {
    1 << level.min(127)
}

impl Node {
    pub(crate) fn new(form: Form, children: Vec<Self>, span: Span) -> Self {
        let mut node = Self { form, children, span, facts: Facts::default() };
        node.refresh();
        node
    }

    pub(crate) fn leaf(form: Form, span: Span) -> Self {
        Self::new(form, Vec::new(), span)
    }

    pub(crate) fn constant(value: Value, span: Span) -> Self {
        let facts = Facts { depth: 1, size: 1, ..Facts::default() };
        Self { form: Form::Const(value), children: Vec::new(), span, facts }
    }

    pub(crate) fn apply(op: Op, operands: Vec<Self>, span: Span) -> Self {
        Self::new(Form::Apply(op), operands, span)
    }

    pub(crate) fn set(slot: Slot, value: Self) -> Self {
        let span = value.span;
        Self::new(Form::Set(slot), vec![value], span)
    }

    /// `last`, after `setup` if there is any.
    pub(crate) fn after(mut setup: Vec<Self>, last: Self) -> Self {
        if setup.is_empty() {
            return last;
        }
        let span = last.span;
        setup.push(last);
        Self::new(Form::Block, setup, span)
    }

    /// Takes the node out of its tree, leaving null.
    pub(crate) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::constant(Value::Null, self.span))
    }

    /// Every call in it, in program order.
    pub(crate) fn calls(&self) -> Vec<(&CallSite, Span)> {
        let mut calls: Vec<_> = self
            .children
            .iter()
            .filter(|child| child.facts.calls())
            .flat_map(Self::calls)
            .collect();
        if let Form::Call(site) = &self.form {
            calls.push((site, self.span));
        }
        calls
    }

    pub(crate) fn reads(&self, slot: Slot) -> bool {
        matches!(self.form, Form::Var(read) if read == slot)
            || self.children.iter().any(|child| child.reads(slot))
    }

    /// The fields that it reads of its first child, if that is all it does with an object there.
    pub(crate) fn fields_read(&self) -> Option<SmallVec<[&Text; 2]>> {
        let Form::Apply(op) = &self.form else { return None };
        match (op, self.children.get(1).map(|key| &key.form)) {
            (Op::Matches(keys), _) => Some(keys.texts().collect()),
            (Op::Field(name, _) | Op::RowField(name), _)
            | (Op::KeyPath | Op::Index(_), Some(Form::Const(Value::Text(name)))) => {
                Some(smallvec![name])
            }
            (Op::Builtin(function), Some(Form::Const(Value::Text(name))))
                if function.name() == ".get" =>
            {
                Some(smallvec![name])
            }
            _ => None,
        }
    }

    /// The list and the count, if it is `take(list, count)` or `list[:count]`.
    pub(crate) fn first_items(&mut self) -> Option<(&mut Self, &mut Self)> {
        let is_null = |bound: &Self| matches!(bound.form, Form::Const(Value::Null));
        let (list, bounds) = self.children.split_first_mut()?;
        let count = match (&self.form, &*bounds) {
            (Form::Apply(Op::Builtin(function)), [_]) if function.name() == "take" => 0,
            (Form::Apply(Op::Slice), [start, stop, step]) => {
                let from_start = is_null(start) || matches!(start.form, Form::Const(Value::Int(0)));
                (from_start && is_null(step) && !is_null(stop)).then_some(1)?
            }
            _ => return None,
        };
        Some((list, bounds.get_mut(count)?))
    }

    /// Whether evaluating it twice costs nothing.
    pub(crate) fn is_trivial(&self) -> bool {
        matches!(self.form, Form::Const(_) | Form::Var(_))
    }

    /// Works out the facts again from the children's.
    pub(crate) fn refresh(&mut self) {
        let mut facts =
            self.children.iter().map(|child| child.facts).fold(Facts::default(), |all, child| {
                Facts {
                    reads: all.reads | child.reads,
                    effects: all.effects | child.effects,
                    jumps: all.jumps | child.jumps,
                    is_volatile: all.is_volatile | child.is_volatile,
                    loops: all.loops | child.loops,
                    depth: all.depth.max(child.depth),
                    size: all.size.saturating_add(child.size),
                    levels: all.levels | child.levels,
                }
            });
        (facts.depth, facts.size) = (facts.depth.saturating_add(1), facts.size.saturating_add(1));
        facts.loops |= matches!(self.form, Form::Each(_) | Form::Steps(_));
        match &self.form {
            Form::Var(slot) | Form::Set(slot) => facts.levels |= level_bit(slot.level),
            Form::Call(site) if site.tool.contract.behavior.read_only => facts.reads = true,
            Form::Call(_) => facts.effects = true,
            Form::Continue | Form::Break | Form::Return => facts.jumps = true,
            Form::Now | Form::Recall => facts.is_volatile = true,
            Form::Each(each) => {
                // A loop spliced into a fused chain has the level of the stage that feeds it.
                facts.levels &= !level_bit(each.level);
                facts.levels |= self.children.first().map_or(0, |source| source.facts.levels);
            }
            Form::Steps(steps) => facts.levels &= !level_bit(steps.level),
            _ => {}
        }
        self.facts = facts;
    }
}
