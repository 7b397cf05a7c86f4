//! A preview for a person. Arguments are JSON on one line, so that none can pose as a line of ours.

use std::fmt::Write;

use agent_jit_adapter::printable;
use indexmap::IndexMap;
use serde_json::{Map, Value as Json};

use super::{PlannedEffect, Preview};
use crate::budget::fit;
use crate::wording::{counted, listing};

/// A longer list is grouped by line and tool.
const LISTED_SINGLY: usize = 20;
const GROUPS_SHOWN: usize = 20;
const ROWS_IN_GROUP: usize = 10;
const ARGUMENT_BYTES: usize = 1500;
const ROW_BYTES: usize = 300;

/// An effect with its number in the preview, from 1.
type Numbered<'e> = (usize, &'e PlannedEffect);

#[derive(Default)]
struct Page {
    text: String,
    is_cut: bool,
}

impl Page {
    fn line(&mut self, line: std::fmt::Arguments<'_>) {
        _ = write!(self.text, "\n{line}");
    }

    fn json(&mut self, json: &Json, max_bytes: usize) -> String {
        let fitted = fit(json, max_bytes);
        self.is_cut |= fitted.is_cut;
        fitted.text
    }

    fn single(&mut self, (number, effect): Numbered<'_>, max_bytes: usize) {
        let arguments = self.json(&effect.arguments, max_bytes);
        let allowed = if effect.needs_approval { "" } else { ", allowed without asking" };
        let tool = effect.tool.escape_debug();
        self.line(format_args!("{number}. {tool} {arguments} (line {}{allowed})", effect.line));
    }

    /// What the effects have in common once, and then what differs for the first few and the last.
    fn group(&mut self, effects: &[Numbered<'_>]) {
        let (first, last) = match effects {
            [] => return,
            [only] => return self.single(*only, ARGUMENT_BYTES),
            [(_, first), .., last] => (first, last),
        };
        let mut common = first.arguments.as_object().cloned().unwrap_or_default();
        common.retain(|name, value| {
            effects.iter().all(|(_, effect)| effect.arguments.get(name) == Some(value))
        });
        let each = if common.is_empty() {
            String::new()
        } else {
            format!(", each with {}", self.json(&common.clone().into(), ARGUMENT_BYTES))
        };
        let tool = first.tool.escape_debug();
        self.line(format_args!("{tool} x{} (line {}){each}", effects.len(), first.line));
        if effects.iter().all(|(_, effect)| effect.arguments == first.arguments) {
            return;
        }
        for effect in effects.iter().take(ROWS_IN_GROUP.min(effects.len() - 1)) {
            self.row(*effect, &common);
        }
        if effects.len() > ROWS_IN_GROUP + 1 {
            self.is_cut = true;
            self.line(format_args!("  … {} more", effects.len() - ROWS_IN_GROUP - 1));
        }
        self.row(*last, &common);
    }

    fn row(&mut self, (number, effect): Numbered<'_>, common: &Map<String, Json>) {
        let mut own = effect.arguments.as_object().cloned().unwrap_or_default();
        own.retain(|name, _| !common.contains_key(name));
        let own = self.json(&own.into(), ROW_BYTES);
        self.line(format_args!("  {number}. {own}"));
    }

    fn groups(&mut self, effects: &[Numbered<'_>]) {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for &(number, effect) in effects {
            groups.entry((effect.line, &effect.tool)).or_default().push((number, effect));
        }
        let mut left_out = IndexMap::<_, usize>::new();
        for (index, ((_, tool), group)) in groups.iter().enumerate() {
            if index < GROUPS_SHOWN {
                self.group(group);
            } else {
                *left_out.entry(tool).or_default() += group.len();
            }
        }
        if !left_out.is_empty() {
            self.is_cut = true;
            let counts = left_out.iter().map(|(tool, n)| format!("{} x{n}", tool.escape_debug()));
            self.line(format_args!("… and on other lines {}", listing(counts)));
        }
    }
}

impl Preview {
    /// The effects that need approval, with a long list grouped and counted and long arguments cut.
    pub fn summary(&self) -> String {
        printable(&self.short_page().text).into_owned()
    }

    /// Whether the [summary](Self::summary) leaves out some of what is to be approved.
    pub fn is_cut(&self) -> bool {
        self.short_page().is_cut
    }

    /// Every effect with all of its arguments.
    pub fn listing(&self) -> String {
        let mut page = self.heading(self.effects.len());
        for effect in (1..).zip(&self.effects) {
            page.single(effect, usize::MAX);
        }
        self.add_notes(&mut page);
        printable(&page.text).into_owned()
    }

    fn short_page(&self) -> Page {
        // An effect that needs no approval is shown if one that does takes a value from it.
        let asked = self.effects.iter().filter(|effect| effect.needs_approval);
        let linked: foldhash::HashSet<_> =
            asked.flat_map(|effect| &effect.links).map(|link| link.write).collect();
        let mut shown: Vec<_> = (1..).zip(&self.effects).collect();
        shown.retain(|(number, effect)| effect.needs_approval || linked.contains(number));

        let mut page = self.heading(shown.len());
        if shown.len() > LISTED_SINGLY {
            page.groups(&shown);
        } else {
            for effect in &shown {
                page.single(*effect, ARGUMENT_BYTES);
            }
        }
        if shown.len() < self.effects.len() {
            let others = counted(self.effects.len() - shown.len(), "other write");
            page.line(format_args!("Allowed without asking: {others}."));
        }
        self.add_notes(&mut page);
        page
    }

    fn heading(&self, count: usize) -> Page {
        Page { text: format!("{}:", counted(count, "write")), is_cut: false }
    }

    fn add_notes(&self, page: &mut Page) {
        if !self.complete {
            page.line(format_args!(
                "Nothing after these can be foreseen yet. Any further write needs an approval of its own."
            ));
        }
        for note in &self.notes {
            page.line(format_args!("{note}"));
        }
    }
}
