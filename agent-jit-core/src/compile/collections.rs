//! Displays of lists, tuples, sets and dicts, and f-strings.

use super::expressions::is_plain;
use super::{Compiler, Instruction, Register, Registers};
use crate::ir::{Element, Entry, Piece};
use crate::value::{Value, class};

impl Compiler<'_> {
    pub(super) fn list(&mut self, elements: &[Element], to: Register) -> Instruction {
        self.display(elements, to, |to, items| Instruction::List { to, items })
    }

    pub(super) fn set(&mut self, elements: &[Element], to: Register) -> Instruction {
        self.display(elements, to, |to, items| Instruction::Set { to, items })
    }

    pub(super) fn tuple(&mut self, elements: &[Element], to: Register) -> Instruction {
        if elements.iter().all(|element| matches!(element, Element::One(_))) {
            return self.display(elements, to, |to, items| Instruction::Tuple { to, items });
        }
        let list = self.temporary();
        let last = self.list(elements, list);
        self.emit(last);
        self.construct(&class::TUPLE, list, to)
    }

    /// The items before the first `*` are given to `make`, and the rest are added to its result.
    fn display(
        &mut self,
        elements: &[Element],
        to: Register,
        make: fn(Register, super::Operands) -> Instruction,
    ) -> Instruction {
        let mut items = Registers::new();
        let mut rest = elements;
        while let [Element::One(item), after @ ..] = rest {
            items.push(self.value(item));
            rest = after;
        }
        let items = self.operands(&items);
        if rest.is_empty() {
            return make(to, items);
        }
        let container = self.temporary();
        self.emit(make(container, items));
        for element in rest {
            let temporaries = self.temporaries_in_use;
            let instruction = match element {
                Element::One(item) => Instruction::Add { container, item: self.value(item) },
                Element::Spread(items) => {
                    Instruction::Spread { container, from: self.value(items) }
                }
            };
            self.emit(instruction);
            self.temporaries_in_use = temporaries;
        }
        Instruction::Move { to, from: container }
    }

    pub(super) fn dict(&mut self, entries: &[Entry], to: Register) -> Instruction {
        let mut pairs = Registers::new();
        let mut rest = entries;
        while let [Entry::Pair(key, value), after @ ..] = rest {
            pairs.push(self.value(key));
            pairs.push(self.value(value));
            rest = after;
        }
        if rest.is_empty() {
            return Instruction::Dict { to, entries: self.operands(&pairs) };
        }
        let dict = self.temporary();
        if let ([], [Entry::Spread(first), after @ ..]) = (pairs.as_slice(), rest) {
            let from = self.value(first);
            self.emit(Instruction::CopyDict { to: dict, from });
            rest = after;
        } else {
            let entries = self.operands(&pairs);
            self.emit(Instruction::Dict { to: dict, entries });
        }
        for entry in rest {
            let temporaries = self.temporaries_in_use;
            let instruction = match entry {
                Entry::Pair(key, value) => {
                    let index = self.value(key);
                    Instruction::SetItem { base: dict, index, from: self.value(value) }
                }
                Entry::Spread(more) => {
                    Instruction::Merge { dict, from: self.value(more), is_keywords: false }
                }
            };
            self.emit(instruction);
            self.temporaries_in_use = temporaries;
        }
        Instruction::Move { to, from: dict }
    }

    pub(super) fn template(&mut self, pieces: &[Piece], to: Register) -> Instruction {
        // A field's text must be taken before a later field can change its value.
        let last_call = pieces.iter().rposition(|piece| match piece {
            Piece::Text(_) => false,
            Piece::Field { value, spec, .. } => {
                !is_plain(value) || spec.as_deref().is_some_and(|spec| !is_plain(spec))
            }
        });
        let mut parts = Registers::new();
        for (index, piece) in pieces.iter().enumerate() {
            let (value, conversion, spec) = match piece {
                Piece::Text(text) => {
                    parts.push(self.text(text.clone()));
                    continue;
                }
                Piece::Field { value, conversion, spec } => (value, *conversion, spec),
            };
            let from = self.value(value);
            if conversion.is_none() && spec.is_none() && Some(index) >= last_call {
                parts.push(from);
                continue;
            }
            let spec = match spec {
                Some(spec) => self.value(spec),
                None => self.fixed(Value::None),
            };
            let text = self.temporary();
            self.span = value.span;
            self.emit(Instruction::Format { conversion, to: text, from, spec });
            parts.push(text);
        }
        Instruction::Template { to, parts: self.operands(&parts) }
    }
}
