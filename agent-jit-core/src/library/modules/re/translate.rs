//! Reading Python's pattern syntax, and writing the same pattern for the engines.
//!
//! Flags are applied here, atom by atom, and groups lose their names, so the output uses only syntax
//! that both engines read alike.

use super::{ASCII, DOTALL, IGNORECASE, MULTILINE, PATTERN_ERROR, UNICODE, VERBOSE};
use crate::value::{Fallible, Fault};

/// The engines' parsers recurse, and stop at about twice this.
const MAX_GROUP_DEPTH: usize = 28;
/// A repeat that can take more items than this may read much of the text.
const LONG_REPEAT: usize = 100;
/// It always matches, at the cost of one backtrack.
const ONE_BACKTRACK: &str = r"(?!\z\n)";

/// What is known of the text to be searched. It makes a pattern quicker to compile and to run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Dialect {
    pub(super) is_ascii: bool,
    pub(super) ending: Ending,
    /// The output is for the backtracking engine.
    pub(super) backtracks: bool,
    /// Each item of a long repeat costs a backtrack. That engine counts nothing else, so without
    /// this it can read the rest of the text again for each backtrack that it is allowed.
    pub(super) counts_repeats: bool,
}

/// It matters because `$` also matches before a final line break.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Ending {
    #[default]
    NoBreak,
    /// The text's only line break is at its end.
    OnlyBreak,
    LastOfSeveralBreaks,
}

/// What reading a pattern shows about it, in any dialect.
#[derive(Debug, Default)]
pub(super) struct Facts {
    /// With those that the pattern sets at its start.
    pub(super) flags: i64,
    pub(super) group_count: usize,
    pub(super) names: Vec<(String, usize)>,
    /// The groups in the order of their closing brackets.
    pub(super) closed: Vec<(usize, Extent)>,
    pub(super) needs_backtracking: bool,
    pub(super) has_group_in_look_around: bool,
    pub(super) has_dollar: bool,
    /// It may match nothing at a place where it could also match something.
    pub(super) may_prefer_empty: bool,
    /// One attempt may start a long repeat many times, as `.*(?=.*x)` does.
    pub(super) may_rescan: bool,
    /// It refers back to a group that can be long, with or without regard to case.
    pub(super) has_long_reference: bool,
    pub(super) has_long_caseless_reference: bool,
    pub(super) extent: Extent,
}

/// How many characters a part of a pattern matches, and about how many states it compiles to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) least: usize,
    pub(super) most: usize,
    pub(super) states: usize,
}

impl Extent {
    pub(super) fn character(states: usize) -> Self {
        Self { least: 1, most: 1, states }
    }

    fn then(self, next: Self) -> Self {
        Self {
            least: self.least.saturating_add(next.least),
            most: self.most.saturating_add(next.most),
            states: self.states.saturating_add(next.states),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            states: self.states.saturating_add(other.states),
        }
    }
}

/// One item of a sequence.
pub(super) enum Atom {
    Repeatable(Extent),
    Anchor,
    /// A comment, or the flags at the pattern's start.
    Nothing,
}

/// How far the translation had come when an atom started.
#[derive(Clone, Copy)]
struct Mark {
    output_length: usize,
    long_repeats: usize,
}

pub(super) struct Translator<'p> {
    source: &'p str,
    pub(super) rest: &'p str,
    pub(super) output: String,
    pub(super) dialect: Dialect,
    /// Those in force at this point.
    pub(super) flags: i64,
    pub(super) facts: Facts,
    depth: usize,
    /// The highest group that a conditional tests, which may come later.
    highest_tested: usize,
    /// What has been read can match in several ways.
    has_choice: bool,
    long_repeats: usize,
}

pub(super) fn translate(source: &str, flags: i64, dialect: Dialect) -> Fallible<(String, Facts)> {
    let mut translator = Translator {
        source,
        rest: source,
        output: String::with_capacity(source.len() * 4),
        dialect,
        flags,
        facts: Facts::default(),
        depth: 0,
        highest_tested: 0,
        has_choice: false,
        long_repeats: 0,
    };
    translator.facts.extent = translator.alternatives()?;
    if !translator.rest.is_empty() {
        return Err(translator.error("unbalanced parenthesis"));
    }
    if translator.highest_tested > translator.facts.group_count {
        return Err(translator.error("a condition tests a group that does not exist"));
    }
    translator.facts.flags = translator.flags;
    Ok((translator.output, translator.facts))
}

pub(super) fn is_group_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
}

impl<'p> Translator<'p> {
    pub(super) fn error(&self, reason: &str) -> Fault {
        let read = self.source.strip_suffix(self.rest).unwrap_or_default();
        Fault::new(&PATTERN_ERROR, format!("{reason} at position {}", read.chars().count()))
    }

    pub(super) fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    pub(super) fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn until(&mut self, end: char) -> Fallible<&'p str> {
        let Some((taken, rest)) = self.rest.split_once(end) else {
            return Err(self.error(&format!("missing {end}")));
        };
        self.rest = rest;
        Ok(taken)
    }

    fn alternatives(&mut self) -> Fallible<Extent> {
        let mut extent = self.sequence()?;
        while self.eat("|") {
            self.facts.may_prefer_empty |= extent.least == 0;
            self.has_choice = true;
            self.output.push('|');
            extent = extent.or(self.sequence()?);
        }
        Ok(extent)
    }

    fn sequence(&mut self) -> Fallible<Extent> {
        let mut before = Extent::default();
        let mut last = Extent::default();
        let mut last_start = self.mark();
        let mut can_repeat = false;
        loop {
            self.skip_layout();
            if self.rest.is_empty() || self.rest.starts_with(['|', ')']) {
                return Ok(before.then(last));
            }
            if let Some((least, most)) = self.counts()? {
                if !can_repeat {
                    return Err(self.error("nothing to repeat"));
                }
                self.note_repeat(last_start, least, most);
                last = self.repeat(last, least, most);
                can_repeat = false;
                continue;
            }
            let start = self.mark();
            match self.atom()? {
                Atom::Repeatable(extent) => {
                    before = before.then(last);
                    last = extent;
                    last_start = start;
                    can_repeat = true;
                }
                Atom::Anchor => can_repeat = false,
                Atom::Nothing => {}
            }
        }
    }

    fn skip_layout(&mut self) {
        while self.has(VERBOSE) {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r', '\x0b', '\x0c']);
            if !self.eat("#") {
                break;
            }
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        }
    }

    /// Reads a quantifier, if one comes next. A `{` that starts none is an ordinary character.
    fn counts(&mut self) -> Fallible<Option<(usize, Option<usize>)>> {
        for (symbol, counts) in [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))] {
            if self.eat(symbol) {
                return Ok(Some(counts));
            }
        }
        let Some(inside) = self.rest.strip_prefix('{') else { return Ok(None) };
        let after = inside.trim_start_matches(|next: char| next.is_ascii_digit() || next == ',');
        let counts = inside.strip_suffix(after).unwrap_or_default();
        let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
        if counts.is_empty() || most.contains(',') || !after.starts_with('}') {
            return Ok(None);
        }
        self.until('}')?;
        let count = |digits: &str| match digits.parse::<u32>() {
            Ok(count) => Ok(Some(count as usize)),
            Err(_) if digits.is_empty() => Ok(None),
            Err(_) => Err(Fault::unsupported("a pattern's repeat count is too large")),
        };
        let least = count(least)?.unwrap_or(0);
        let most = count(most)?;
        if most.is_some_and(|most| most < least) {
            return Err(self.error("min repeat greater than max repeat"));
        }
        Ok(Some((least, most)))
    }

    fn mark(&self) -> Mark {
        Mark { output_length: self.output.len(), long_repeats: self.long_repeats }
    }

    /// Accounts for the work of repeating the atom that began at `start`.
    fn note_repeat(&mut self, start: Mark, least: usize, most: Option<usize>) {
        let most = most.unwrap_or(usize::MAX);
        self.facts.may_rescan |= most > 1 && self.long_repeats > start.long_repeats;
        if most > LONG_REPEAT {
            self.facts.may_rescan |= self.has_choice;
            self.long_repeats += 1;
            if self.dialect.counts_repeats {
                self.output.insert_str(start.output_length, &format!("(?:{ONE_BACKTRACK}"));
                self.output.push(')');
            }
        }
        self.has_choice |= least != most;
    }

    fn repeat(&mut self, item: Extent, least: usize, most: Option<usize>) -> Extent {
        match (least, most) {
            (0, None) => self.output.push('*'),
            (1, None) => self.output.push('+'),
            (0, Some(1)) => self.output.push('?'),
            (_, None) => self.output.push_str(&format!("{{{least},}}")),
            (_, Some(most)) => self.output.push_str(&format!("{{{least},{most}}}")),
        }
        if self.eat("?") {
            self.output.push('?');
            self.facts.may_prefer_empty = true;
        } else if self.eat("+") {
            self.output.push('+');
            self.facts.needs_backtracking = true;
        }
        Extent {
            least: item.least.saturating_mul(least),
            most: item.most.saturating_mul(most.unwrap_or(usize::MAX)),
            states: item.states.saturating_mul(most.unwrap_or(least).max(1)),
        }
    }

    fn atom(&mut self) -> Fallible<Atom> {
        match self.next() {
            Some('(') => self.group(),
            Some('[') => self.set(),
            Some('\\') => self.escape(),
            Some('.') => {
                self.output.push_str(match (self.dialect.is_ascii, self.has(DOTALL)) {
                    (true, true) => r"[\x00-\x7f]",
                    (true, false) => r"[\x00-\x09\x0b-\x7f]",
                    (false, true) => "(?s:.)",
                    (false, false) => ".",
                });
                Ok(Atom::Repeatable(Extent::character(2)))
            }
            Some('^') if self.has(MULTILINE) => Ok(self.anchor("(?m:^)")),
            Some('^') => Ok(self.anchor(r"\A")),
            Some('$') if self.has(MULTILINE) => Ok(self.anchor("(?m:$)")),
            Some('$') => {
                self.facts.has_dollar = true;
                Ok(self.anchor(match self.dialect.ending {
                    Ending::NoBreak => r"\z",
                    Ending::OnlyBreak => "(?m:$)",
                    Ending::LastOfSeveralBreaks => r"(?=\n?\z)",
                }))
            }
            Some(character) => Ok(self.literal(character)),
            None => Ok(Atom::Nothing),
        }
    }

    pub(super) fn anchor(&mut self, text: &str) -> Atom {
        self.output.push_str(text);
        Atom::Anchor
    }

    fn group(&mut self) -> Fallible<Atom> {
        if !self.eat("?") {
            return self.capture();
        }
        if self.eat("P<") {
            let name = self.until('>')?;
            if !is_group_name(name) || self.group_named(name).is_ok() {
                return Err(self.error(&format!("bad or repeated group name '{name}'")));
            }
            self.facts.names.push((name.to_owned(), self.facts.group_count + 1));
            return self.capture();
        }
        if self.eat("P=") {
            let name = self.until(')')?;
            return self.back_reference(self.group_named(name)?);
        }
        if self.eat("#") {
            return self.until(')').map(|_| Atom::Nothing);
        }
        if self.eat("(") {
            return self.conditional();
        }
        if self.eat(">") {
            self.facts.needs_backtracking = true;
            return self.bracketed("(?>").map(Atom::Repeatable);
        }
        for kind in ["=", "!", "<=", "<!"] {
            if self.eat(kind) {
                return self.look_around(kind);
            }
        }
        self.flag_group()
    }

    /// Reads up to and including a group's closing bracket.
    fn bracketed(&mut self, opening: &str) -> Fallible<Extent> {
        self.open(opening)?;
        let extent = self.alternatives()?;
        self.close()?;
        Ok(extent)
    }

    fn open(&mut self, opening: &str) -> Fallible<()> {
        self.depth += 1;
        if self.depth > MAX_GROUP_DEPTH {
            let message = format!("a pattern's groups can nest only {MAX_GROUP_DEPTH} deep");
            return Err(Fault::unsupported(message));
        }
        self.output.push_str(opening);
        Ok(())
    }

    fn close(&mut self) -> Fallible<()> {
        if !self.eat(")") {
            return Err(self.error("missing ), unterminated subpattern"));
        }
        self.depth -= 1;
        self.output.push(')');
        Ok(())
    }

    fn capture(&mut self) -> Fallible<Atom> {
        self.facts.group_count += 1;
        let group = self.facts.group_count;
        let extent = self.bracketed("(")?;
        self.facts.closed.push((group, extent));
        Ok(Atom::Repeatable(Extent { states: extent.states.saturating_add(2), ..extent }))
    }

    fn group_named(&self, name: &str) -> Fallible<usize> {
        match self.facts.names.iter().find(|(known, _)| known == name) {
            Some((_, group)) => Ok(*group),
            None => Err(Fault::new(&PATTERN_ERROR, format!("unknown group name '{name}'"))),
        }
    }

    pub(super) fn back_reference(&mut self, group: usize) -> Fallible<Atom> {
        let Some(&(_, extent)) = self.facts.closed.iter().find(|(closed, _)| *closed == group)
        else {
            return Err(self.error(&format!("invalid group reference {group}")));
        };
        self.facts.needs_backtracking = true;
        if extent.most > LONG_REPEAT {
            self.facts.may_rescan = true;
            self.facts.has_long_reference = true;
            self.facts.has_long_caseless_reference |= self.has(IGNORECASE);
        }
        let flag = if self.has(IGNORECASE) { "i" } else { "" };
        self.output.push_str(&format!(r"(?{flag}:\{group})"));
        Ok(Atom::Repeatable(Extent { states: 1, ..extent }))
    }

    fn look_around(&mut self, kind: &str) -> Fallible<Atom> {
        let groups_before = self.facts.group_count;
        let had_choice = self.has_choice;
        let inner = self.bracketed(&format!("(?{kind}"))?;
        // A search never goes back into a look-around.
        self.has_choice = had_choice;
        if kind.starts_with('<') && inner.least != inner.most {
            return Err(Fault::new(&PATTERN_ERROR, "look-behind requires fixed-width pattern"));
        }
        self.facts.needs_backtracking = true;
        self.facts.has_group_in_look_around |= self.facts.group_count > groups_before;
        Ok(Atom::Repeatable(Extent { least: 0, most: 0, ..inner }))
    }

    /// `(?(group)yes|no)`
    fn conditional(&mut self) -> Fallible<Atom> {
        let name = self.until(')')?;
        let group = match name.parse() {
            Ok(group @ 1..) => group,
            _ => self.group_named(name)?,
        };
        self.highest_tested = self.highest_tested.max(group);
        self.facts.needs_backtracking = true;
        self.open(&format!("(?({group})"))?;
        let yes = self.sequence()?;
        let mut no = Extent::default();
        if self.eat("|") {
            self.output.push('|');
            no = self.sequence()?;
        }
        self.close()?;
        Ok(Atom::Repeatable(yes.or(no)))
    }

    /// `(?i)`, `(?i-s:...)` or `(?:...)`
    fn flag_group(&mut self) -> Fallible<Atom> {
        let added = self.flag_letters();
        if added != 0 && self.eat(")") {
            if !self.output.is_empty() {
                return Err(self.error("global flags not at the start of the expression"));
            }
            self.flags |= added;
            return Ok(Atom::Nothing);
        }
        let mut removed = 0;
        if self.eat("-") {
            removed = self.flag_letters();
            if removed == 0 || removed & (added | ASCII | UNICODE) != 0 {
                return Err(self.error("bad inline flags"));
            }
        }
        if !self.eat(":") {
            return Err(self.error("unknown extension; a named group is written (?P<name>...)"));
        }
        if added & UNICODE != 0 {
            removed |= ASCII;
        }
        let outer = self.flags;
        self.flags = (outer | added) & !removed;
        let extent = self.bracketed("(?:")?;
        self.flags = outer;
        Ok(Atom::Repeatable(extent))
    }

    fn flag_letters(&mut self) -> i64 {
        let mut flags = 0;
        loop {
            flags |= match self.rest.chars().next() {
                Some('a') => ASCII,
                Some('i') => IGNORECASE,
                Some('m') => MULTILINE,
                Some('s') => DOTALL,
                Some('u') => UNICODE,
                Some('x') => VERBOSE,
                _ => return flags,
            };
            self.next();
        }
    }
}
