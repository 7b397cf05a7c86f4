//! Loops and comprehensions. Each has its test at the bottom, so that `continue` jumps forward.

use smallvec::SmallVec;

use super::exceptions::Scope;
use super::{Address, Compiler, Instruction, Jumps, Loop, Register};
use crate::ir::{Clause, Collect, Expr, Output, Rows, Statement, Target, TargetKind};
use crate::operator::Comparison;
use crate::source::Span;
use crate::value::Value;

/// A `for` loop whose body is being compiled.
struct OpenLoop {
    iterator: Register,
    item: Register,
    start: Address,
    /// To the instruction that takes the next item.
    continues: Jumps,
    span: Span,
}

impl Compiler<'_> {
    pub(super) fn while_loop(&mut self, test: &Expr, body: &[Statement], otherwise: &[Statement]) {
        let entry = self.jump();
        let start = self.here();
        let (breaks, continues) = self.loop_body(body);
        self.aim_here(&continues);
        self.aim_here(&[entry]);
        let mark = self.variables.mark();
        let repeats = self.jump_if(test, true);
        self.aim(&repeats, start);
        self.block(otherwise);
        self.variables.forget_since(mark);
        self.aim_here(&breaks);
    }

    pub(super) fn for_loop(
        &mut self,
        target: &Target,
        source: &Expr,
        body: &[Statement],
        otherwise: &[Statement],
    ) {
        let span = self.span;
        let iterator = self.iterator(source);
        let mark = self.variables.mark();
        let mut open = self.open_loop(iterator, target, span);
        let (breaks, continues) = self.loop_body(body);
        open.continues.extend(continues);
        self.close_loop(open, false, None);
        self.variables.forget_since(mark);
        self.block(otherwise);
        self.aim_here(&breaks);
    }

    /// Gives the body's `break`s and `continue`s.
    fn loop_body(&mut self, body: &[Statement]) -> (Jumps, Jumps) {
        self.scopes.push(Scope::Loop { breaks: Jumps::new(), continues: Jumps::new() });
        self.block(body);
        match self.scopes.pop() {
            Some(Scope::Loop { breaks, continues }) => (breaks, continues),
            _ => Default::default(),
        }
    }

    fn iterator(&mut self, source: &Expr) -> Register {
        let temporaries = self.temporaries_in_use;
        let from = self.value(source);
        let iterator = self.fresh();
        let _index = self.fresh();
        self.span = source.span;
        self.emit(Instruction::Iterate { to: iterator, from });
        self.temporaries_in_use = temporaries;
        iterator
    }

    fn open_loop(&mut self, iterator: Register, target: &Target, span: Span) -> OpenLoop {
        let entry = self.jump();
        let start = self.here();
        let plain = match target.kind {
            TargetKind::Variable(variable) => self.plain_register(variable),
            _ => None,
        };
        let item = plain.unwrap_or_else(|| self.fresh());
        self.assign(target, item);
        OpenLoop { iterator, item, start, continues: Jumps::from_slice(&[entry]), span }
    }

    fn close_loop(&mut self, open: OpenLoop, may_overlap: bool, concurrency: Option<u32>) {
        let OpenLoop { iterator, item, start, continues, span } = open;
        self.aim_here(&continues);
        self.span = span;
        let next = self.emit(Instruction::Next { to: item, iterator, target: start });
        self.code.loops.push(Loop { body: start..next, iterator, may_overlap, concurrency, span });
    }

    /// Gives the register with the list, set or dict.
    pub(super) fn collect(&mut self, collect: &Collect, span: Span) -> Register {
        let result = self.temporary();
        let nothing = self.operands(&[]);
        self.emit(match collect.output {
            Output::List(_) => Instruction::List { to: result, items: nothing },
            Output::Set(_) => Instruction::Set { to: result, items: nothing },
            Output::Dict { .. } => Instruction::Dict { to: result, entries: nothing },
        });
        let kept = self.lists_for_rows(&collect.clauses);
        let mut next_kept = kept.iter();
        let temporaries = self.temporaries_in_use;
        let mark = self.variables.mark();
        let mut loops: SmallVec<[OpenLoop; 2]> = SmallVec::new();
        let mut exits = Jumps::new();
        let mut early_stop = None;
        for clause in &collect.clauses {
            match clause {
                Clause::For { target, source } => {
                    let iterator = self.iterator(source);
                    if loops.is_empty() {
                        for variable in &collect.variables {
                            self.renew(*variable);
                        }
                        if let Some(enough) = &collect.enough {
                            let count = self.count(enough, &mut exits);
                            early_stop = Some((count, self.here()));
                        }
                    }
                    loops.push(self.open_loop(iterator, target, span));
                }
                Clause::If(test) => {
                    let skips = self.jump_if(test, false);
                    if let Some(open) = loops.last_mut() {
                        open.continues.extend(skips);
                    }
                }
                Clause::Let { target, value } => self.assign_expression(target, value),
                Clause::Row { target, rows } => {
                    if self.has_untyped_fields(rows)
                        && let Some(&(container, _)) = next_kept.next()
                    {
                        let item = self.value(&rows.source);
                        self.emit(Instruction::Add { container, item });
                        self.assign(target, item);
                    } else {
                        self.assign_expression(target, &rows.source);
                    }
                }
            }
            self.temporaries_in_use = temporaries;
        }
        self.add_output(&collect.output, result);
        let mut stops = Jumps::new();
        if let Some((count, _)) = early_stop {
            stops.push(self.emit(Instruction::StopIfEnough { list: result, count, target: 0 }));
        }
        while let Some(open) = loops.pop() {
            self.close_loop(open, early_stop.is_none(), collect.concurrency);
        }
        if let Some((count, start)) = early_stop {
            self.aim_here(&stops);
            self.emit(Instruction::Settle { evidence: result, start });
            if !kept.is_empty() {
                let length = self.length(result);
                exits.push(self.jump_if_equal(length, count));
            }
            for (list, rows) in kept {
                let check = self.rows(list, rows, list);
                self.emit(check);
            }
        }
        self.aim_here(&exits);
        self.variables.forget_since(mark);
        self.temporaries_in_use = temporaries;
        result
    }

    /// The number of items that are enough. With none, the loop is not entered.
    fn count(&mut self, enough: &Expr, exits: &mut Jumps) -> Register {
        let count = self.fresh();
        self.value_into(enough, count);
        let zero = self.fixed(Value::Int(0));
        exits.push(self.jump_if_equal(count, zero));
        count
    }

    fn jump_if_equal(&mut self, left: Register, right: Register) -> Address {
        let operator = Comparison::Equal;
        self.emit(Instruction::BranchOn { operator, when: true, left, right, target: 0 })
    }

    /// An empty list for each clause whose rows the run must check.
    fn lists_for_rows<'c>(&mut self, clauses: &'c [Clause]) -> Vec<(Register, &'c Rows)> {
        let mut lists = Vec::new();
        for clause in clauses {
            if let Clause::Row { rows, .. } = clause
                && self.has_untyped_fields(rows)
            {
                lists.push((self.empty_list(), &**rows));
            }
        }
        lists
    }

    fn add_output(&mut self, output: &Output, result: Register) {
        match output {
            Output::List(item) | Output::Set(item) => {
                let item = self.value(item);
                self.emit(Instruction::Add { container: result, item });
            }
            Output::Dict { key, value } => {
                let index = self.value(key);
                let from = self.value(value);
                self.span = key.span;
                self.emit(Instruction::SetItem { base: result, index, from });
            }
        }
    }
}
