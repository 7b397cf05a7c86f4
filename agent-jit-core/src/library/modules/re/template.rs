//! Replacement text, in which `\1` and `\g<name>` stand for groups.

use super::PATTERN_ERROR;
use super::characters::{control_character, is_group_number, split_digits};
use super::search::Groups;
use super::translate::{Facts, is_group_name};
use crate::ops::append;
use crate::value::{Fallible, Fault, Heap, raise};

#[derive(Default)]
pub(super) struct Template {
    /// Each group, with the text before it.
    pieces: Vec<(String, usize)>,
    tail: String,
}

fn error(message: impl Into<String>) -> Fault {
    Fault::new(&PATTERN_ERROR, message)
}

impl Template {
    pub(super) fn parse(heap: &Heap, source: &str, facts: &Facts) -> Fallible<Self> {
        heap.scan(source.len())?;
        let mut template = Self::default();
        let mut rest = source;
        while let Some((plain, escape)) = rest.split_once('\\') {
            heap.step(1)?;
            heap.check_room(size_of_val(template.pieces.as_slice()))?;
            template.tail.push_str(plain);
            rest = template.read_escape(escape, facts)?;
        }
        template.tail.push_str(rest);
        Ok(template)
    }

    /// Gives what follows the escape.
    fn read_escape<'s>(&mut self, escape: &'s str, facts: &Facts) -> Fallible<&'s str> {
        if is_group_number(escape) {
            let (digits, rest) = split_digits(escape, 10, 2);
            self.add_group(digits, facts)?;
            return Ok(rest);
        }
        if let Some(named) = escape.strip_prefix("g<") {
            let (name, rest) = named.split_once('>').ok_or_else(|| error("missing >"))?;
            self.add_group(name, facts)?;
            return Ok(rest);
        }
        let (octal, rest) = split_digits(escape, 8, 3);
        if !octal.is_empty() {
            let code = u8::from_str_radix(octal, 8);
            self.tail.push(code.map_err(|_| error("an octal escape is above 0o377"))?.into());
            return Ok(rest);
        }
        let mut characters = escape.chars();
        let letter = characters.next().ok_or_else(|| error("bad escape (end of pattern)"))?;
        match control_character(letter) {
            Some(character) => self.tail.push(character),
            None if letter.is_ascii_alphabetic() => {
                return Err(error(format!(r"bad escape \{letter}")));
            }
            None => self.tail.extend(['\\', letter]),
        }
        Ok(characters.as_str())
    }

    fn add_group(&mut self, name: &str, facts: &Facts) -> Fallible<()> {
        let named = facts.names.iter().find(|(known, _)| known == name);
        let group = match (named, name.parse()) {
            (Some(&(_, group)), _) => group,
            (None, Ok(group)) if group <= facts.group_count => group,
            _ if is_group_name(name) => raise!(INDEX_ERROR, "the pattern has no group {name}"),
            _ => return Err(error(format!("the pattern has no group {name}"))),
        };
        self.pieces.push((std::mem::take(&mut self.tail), group));
        Ok(())
    }

    pub(super) fn expand(
        &self,
        heap: &Heap,
        subject: &str,
        groups: &Groups,
        output: &mut String,
    ) -> Fallible<()> {
        heap.step(self.pieces.len())?;
        for (plain, group) in &self.pieces {
            append(heap, output, plain)?;
            append(heap, output, groups.text(*group, subject).unwrap_or_default())?;
        }
        append(heap, output, &self.tail)
    }
}
