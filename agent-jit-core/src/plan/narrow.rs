//! Finds the calls whose results a loop collects only for a few of their fields, so that the rest of each
//! can be freed as soon as it has been checked.

use crate::ir::{Form, Node, Slot, Stage};
use crate::ops::Op;
use crate::value::{Keys, Text};

/// All that the rest of the program does with a value.
#[derive(Clone, Copy)]
struct Use {
    /// Bit `n` is set if objects inside `n` levels of list are read only for `fields`.
    depths: u8,
    /// A bit for each of [`Uses::names`].
    fields: u64,
    is_collected: bool,
}

impl Use {
    const NONE: Self = Self::at(u8::MAX);
    const WHOLE: Self = Self::at(0);

    const fn at(depths: u8) -> Self {
        Self { depths, fields: 0, is_collected: false }
    }

    fn and(self, other: Self) -> Self {
        Self {
            depths: self.depths & other.depths,
            fields: self.fields | other.fields,
            is_collected: self.is_collected || other.is_collected,
        }
    }
}

pub(super) fn rewrite(root: &mut Node) {
    if collects_results(root) {
        Uses::default().visit(root, Use::WHOLE);
    }
}

fn collects_results(node: &Node) -> bool {
    let calls_per_item = || node.children.iter().skip(1).any(|body| body.facts.reads);
    node.facts.reads
        && ((matches!(node.form, Form::Each(_)) && calls_per_item())
            || node.children.iter().any(collects_results))
}

#[derive(Default)]
struct Uses {
    /// The walk goes backwards, so it meets all of a cell's uses before its value.
    cells: foldhash::HashMap<Slot, Use>,
    names: Vec<Text>,
}

impl Uses {
    /// Reading these fields of an object.
    fn reading<'t>(&mut self, names: impl IntoIterator<Item = &'t Text>, depths: u8) -> Use {
        let mut used = Use::at(depths);
        for name in names {
            let index =
                self.names.iter().position(|known| known == name).unwrap_or(self.names.len());
            let Some(bit) = 1_u64.checked_shl(index as u32) else { return Use::WHOLE };
            self.names.extend((index == self.names.len()).then(|| name.clone()));
            used.fields |= bit;
        }
        used
    }

    fn visit(&mut self, node: &mut Node, used: Use) {
        if let Form::Const(_) = node.form {
            return;
        }
        // Only `.name` reaches through lists.
        let depths = if matches!(node.form, Form::Apply(Op::Field(..))) { u8::MAX } else { 1 };
        if let Some(read) = node.fields_read().map(|names| self.reading(names, depths)) {
            return self.visit_operands(&mut node.children, read);
        }
        match (&mut node.form, node.children.as_mut_slice()) {
            (Form::Var(slot), _) => {
                let all = self.cells.entry(*slot).or_insert(Use::NONE);
                *all = all.and(used);
            }
            (Form::Set(slot), [value]) => {
                self.visit(value, self.cells.get(slot).copied().unwrap_or(Use::NONE))
            }
            (Form::Call(site), arguments) => {
                let names =
                    self.names.iter().zip(0..).filter(|(_, index)| used.fields >> index & 1 == 1);
                site.kept_fields = (used.is_collected && used.depths & 1 == 1)
                    .then(|| Keys::literal(names.map(|(name, _)| &**name)));
                self.visit_operands(arguments, Use::WHOLE);
            }
            (Form::Each(each), [source, body]) if let [stage] = each.stages.as_slice() => {
                let item = self.visit_body(body, stage, each.level, used);
                self.visit(source, Use { depths: item.depths << 1, ..item });
            }
            (Form::Block, [earlier @ .., last]) => {
                self.visit(last, used);
                self.visit_operands(earlier, Use::WHOLE);
            }
            (Form::If, [test, then, otherwise]) => {
                self.visit(otherwise, used);
                self.visit(then, used);
                self.visit(test, Use::WHOLE);
            }
            (Form::Try, [attempt, fallback]) => {
                self.visit(fallback, used);
                self.visit(attempt, used);
            }
            (Form::Apply(op), operands) => {
                let list = match op {
                    Op::Builtin(function) if function.name() == "len" => Use::NONE,
                    Op::Builtin(function) if function.name() == "take" => used,
                    Op::Slice => used,
                    _ => Use::WHOLE,
                };
                self.visit_operands(operands, list.and(Use::at(!1)));
            }
            (_, children) => self.visit_operands(children, Use::WHOLE),
        }
    }

    /// All but the first are used whole.
    fn visit_operands(&mut self, operands: &mut [Node], first_used: Use) {
        let [first, rest @ ..] = operands else { return };
        rest.iter_mut().rev().for_each(|operand| self.visit(operand, Use::WHOLE));
        self.visit(first, first_used);
    }

    /// Gives the use of the item.
    fn visit_body(&mut self, body: &mut Node, stage: &Stage, level: u8, list: Use) -> Use {
        // Loops side by side number their cells alike.
        (0..stage.cells).for_each(|index| _ = self.cells.remove(&Slot { level, index }));
        let depths = list.depths >> 1 & if stage.flattens { list.depths | 1 } else { u8::MAX };
        self.visit(body, Use { depths, is_collected: true, ..list });
        let item = self.cells.remove(&Slot::item(level)).unwrap_or(Use::NONE);
        let watched = self.reading(stage.expected_fields.iter().map(|(name, _)| name), u8::MAX);
        if stage.shadowing_names.is_empty() { item.and(watched) } else { Use::WHOLE }
    }
}
