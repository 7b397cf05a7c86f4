//! Finds the calls whose results a loop collects only for a few of their fields, so that the rest of each
//! can be freed as soon as it has been checked.

use crate::ir::{Form, Node, Slot, Stage};
use crate::ops::Op;
use crate::value::{Keys, Text};

/// With more, little would be saved.
const MAX_FIELDS: usize = 8;

/// All that the rest of the program does with a value.
#[derive(Clone)]
struct Use {
    /// Bit `n` is set if objects inside `n` levels of list are read only for `fields`.
    depths: u8,
    fields: Vec<Text>,
    is_collected: bool,
}

impl Use {
    const NONE: Self = Self::at(u8::MAX);
    const WHOLE: Self = Self::at(0);

    const fn at(depths: u8) -> Self {
        Self { depths, fields: Vec::new(), is_collected: false }
    }

    fn by_field_access(node: &Node) -> Option<Self> {
        let names = node.fields_read()?;
        // Only `.name` reaches through lists.
        let mut read = Self::at(if matches!(node.form, Form::Apply(Op::Field(..))) { u8::MAX } else { 1 });
        read.add_fields(names);
        Some(read)
    }

    fn add_fields<'t>(&mut self, names: impl IntoIterator<Item = &'t Text>) {
        for name in names {
            if self.depths == 0 || self.fields.len() > MAX_FIELDS {
                return *self = Self::WHOLE;
            }
            if !self.fields.contains(name) {
                self.fields.push(name.clone());
            }
        }
    }

    fn with_depths(&self, depths: u8) -> Self {
        if depths == 0 { Self::WHOLE } else { Self { depths, ..self.clone() } }
    }
}

pub(super) fn rewrite(root: &mut Node) {
    if collects_results(root) {
        Uses::default().visit(root, &Use::WHOLE);
    }
}

fn collects_results(node: &Node) -> bool {
    let calls_per_item = || node.children.iter().skip(1).any(|body| body.facts.reads);
    node.facts.reads
        && ((matches!(node.form, Form::Each(_)) && calls_per_item())
            || node.children.iter().any(collects_results))
}

/// The uses of each cell so far. The walk goes backwards, so it meets them all before the cell's value.
#[derive(Default)]
struct Uses(foldhash::HashMap<Slot, Use>);

impl Uses {
    fn visit(&mut self, node: &mut Node, used: &Use) {
        if let Some(read) = Use::by_field_access(node) {
            return self.visit_operands(&mut node.children, &read);
        }
        match (&mut node.form, node.children.as_mut_slice()) {
            (Form::Var(slot), _) => {
                let all = self.0.entry(*slot).or_insert(Use::NONE);
                all.depths &= used.depths;
                all.is_collected |= used.is_collected;
                all.add_fields(&used.fields);
            }
            (Form::Set(slot), [value]) => {
                let all = self.0.get(slot).cloned().unwrap_or(Use::NONE);
                self.visit(value, &all);
            }
            (Form::Call(site), arguments) => {
                site.kept_fields = (used.is_collected && used.depths & 1 == 1)
                    .then(|| Keys::literal(used.fields.iter().map(|name| &**name)));
                self.visit_operands(arguments, &Use::WHOLE);
            }
            (Form::Each(each), [source, body]) if let [stage] = each.stages.as_slice() => {
                let mut item = self.visit_body(body, stage, each.level, used);
                item.depths <<= 1;
                self.visit(source, &item);
            }
            (Form::Block, [earlier @ .., last]) => {
                self.visit(last, used);
                self.visit_operands(earlier, &Use::WHOLE);
            }
            (Form::If, [test, then, otherwise]) => {
                self.visit(otherwise, used);
                self.visit(then, used);
                self.visit(test, &Use::WHOLE);
            }
            (Form::Try, [attempt, fallback]) => {
                self.visit(fallback, used);
                self.visit(attempt, used);
            }
            (Form::Apply(op), operands) => {
                let list = match op {
                    Op::Builtin(function) if function.name() == "len" => Use::at(!1),
                    Op::Builtin(function) if function.name() == "take" => used.with_depths(used.depths & !1),
                    Op::Slice => used.with_depths(used.depths & !1),
                    _ => Use::WHOLE,
                };
                self.visit_operands(operands, &list);
            }
            (_, children) => self.visit_operands(children, &Use::WHOLE),
        }
    }

    /// All but the first are used whole.
    fn visit_operands(&mut self, operands: &mut [Node], first_used: &Use) {
        let [first, rest @ ..] = operands else { return };
        rest.iter_mut().rev().for_each(|operand| self.visit(operand, &Use::WHOLE));
        self.visit(first, first_used);
    }

    /// Gives the use of the item.
    fn visit_body(&mut self, body: &mut Node, stage: &Stage, level: u8, list_used: &Use) -> Use {
        // Loops side by side number their cells alike.
        (0..stage.cells).for_each(|index| drop(self.0.remove(&Slot { level, index })));
        let depths =
            if stage.flattens { list_used.depths & list_used.depths >> 1 } else { list_used.depths >> 1 };
        self.visit(body, &Use { is_collected: true, ..list_used.with_depths(depths) });
        let mut item = self.0.remove(&Slot::item(level)).unwrap_or(Use::NONE);
        item.add_fields(stage.expected_fields.iter().map(|(name, _)| name));
        if stage.shadowing_names.is_empty() { item } else { Use::WHOLE }
    }
}
