//! Finding a pattern's matches in a text, one after another.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use fancy_regex::RegexInput;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input};
use smallvec::{SmallVec, smallvec};

use super::engine::{Engine, Pattern, Variant};
use super::translate::{Dialect, Ending};
use crate::error::RunError;
use crate::value::{Fallible, Heap, Id, Text, Value};

/// Where each group matched, in bytes. The first is the whole match.
#[derive(Debug, Clone)]
pub(super) struct Groups(pub(super) SmallVec<[Option<Range<usize>>; 4]>);

impl Groups {
    pub(super) fn span(&self, group: usize) -> Option<Range<usize>> {
        self.0.get(group).cloned().flatten()
    }

    pub(super) fn whole(&self) -> Range<usize> {
        self.span(0).unwrap_or_default()
    }

    pub(super) fn text<'t>(&self, group: usize, subject: &'t str) -> Option<&'t str> {
        subject.get(self.span(group)?)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Anywhere,
    AtStart,
    Whole,
}

pub(super) struct Search {
    pub(super) pattern: Arc<Pattern>,
    pub(super) subject: Id,
    pub(super) text: Text,
    /// The bytes that are still to be searched.
    pub(super) window: Range<usize>,
    place: Place,
    dialect: Dialect,
    engine: Option<Arc<Engine>>,
    was_empty: bool,
    pace: Pace,
}

impl Search {
    pub(super) fn new(
        heap: &mut Heap,
        pattern: Arc<Pattern>,
        subject: Value,
        place: Place,
    ) -> Fallible<Self> {
        let Value::Str(id) = subject else { return Err(heap.mismatch(subject, "a str to search")) };
        let text = heap.text(subject)?;
        Ok(Self {
            dialect: Dialect { is_ascii: heap.char_count(id)? == text.len(), ..Dialect::default() },
            window: 0..text.len(),
            pace: Pace::over(&text),
            pattern,
            subject: id,
            text,
            place,
            engine: None,
            was_empty: false,
        })
    }

    pub(super) fn next(&mut self, heap: &mut Heap) -> Fallible<Option<Groups>> {
        let engine = self.engine(heap)?;
        let mut found = None;
        if self.was_empty {
            found = self.longer_match(heap)?;
            if found.is_none() {
                self.advance();
            }
        }
        if found.is_none() {
            found = self.find(heap, &engine, self.place)?;
        }
        if let Some(groups) = &found {
            self.window.start = groups.whole().end;
            self.was_empty = groups.whole().is_empty();
        }
        Ok(found)
    }

    /// An empty match may be followed by a longer one from the same place.
    fn longer_match(&mut self, heap: &mut Heap) -> Fallible<Option<Groups>> {
        if !self.pattern.facts.may_prefer_empty || self.window.is_empty() {
            return Ok(None);
        }
        let dialect = self.counted(Dialect { backtracks: true, ..self.dialect });
        let variant = Variant { dialect, must_reach_end: false, must_advance: true };
        let engine = self.pattern.engine(heap, variant, 0)?;
        self.find(heap, &engine, Place::AtStart)
    }

    /// The dialect in which the limit on backtracks bounds an attempt's time.
    fn counted(&self, dialect: Dialect) -> Dialect {
        // Reading a shorter text again at every backtrack is still quick enough.
        const LONG_TEXT: usize = 500;
        let may_be_slow = self.pattern.facts.may_rescan && self.text.len() > LONG_TEXT;
        Dialect { counts_repeats: dialect.backtracks && may_be_slow, ..dialect }
    }

    fn advance(&mut self) {
        let rest = self.text.get(self.window.start..).unwrap_or_default();
        self.window.start += rest.chars().next().map_or(1, char::len_utf8);
    }

    fn haystack(&self) -> &str {
        self.text.get(..self.window.end).unwrap_or_default()
    }

    fn engine(&mut self, heap: &mut Heap) -> Fallible<Arc<Engine>> {
        if let Some(engine) = &self.engine {
            return Ok(engine.clone());
        }
        if self.pattern.facts.has_dollar
            && let Some(before) = self.haystack().strip_suffix('\n')
        {
            let first_break = before.find('\n');
            heap.scan(first_break.unwrap_or(before.len()) / 4)?;
            self.dialect.ending = match first_break {
                Some(_) => Ending::LastOfSeveralBreaks,
                None => Ending::OnlyBreak,
            };
        }
        self.dialect.backtracks = self.pattern.facts.needs_backtracking
            || self.dialect.ending == Ending::LastOfSeveralBreaks;
        let variant = Variant {
            dialect: self.counted(self.dialect),
            must_reach_end: self.place == Place::Whole,
            must_advance: false,
        };
        let engine = self.pattern.engine(heap, variant, self.window.len())?;
        Ok(self.engine.insert(engine).clone())
    }

    fn find(&mut self, heap: &Heap, engine: &Engine, place: Place) -> Fallible<Option<Groups>> {
        // The backtracking engine is asked about one place at a time, so that its work is counted.
        while self.window.start <= self.window.end {
            heap.step(4 * (self.pattern.facts.group_count + 1))?;
            self.pace.check(heap, self.counted(self.dialect).counts_repeats)?;
            let found = match engine {
                Engine::Linear(regex) => self.find_linear(regex, place),
                Engine::Backtracking(regex) => self.match_here(regex)?,
                Engine::Never => return Ok(None),
            };
            if let Some(groups) = found {
                heap.scan(groups.whole().end.saturating_sub(self.window.start))?;
                return Ok(Some(groups));
            }
            if place != Place::Anywhere {
                break;
            }
            if matches!(engine, Engine::Linear(_)) {
                heap.scan(self.window.len())?;
                break;
            }
            self.advance();
        }
        Ok(None)
    }

    fn find_linear(&self, regex: &regex_automata::meta::Regex, place: Place) -> Option<Groups> {
        let anchored = if place == Place::Anywhere { Anchored::No } else { Anchored::Yes };
        let input = Input::new(self.haystack()).range(self.window.clone()).anchored(anchored);
        let mut slots: SmallVec<[Option<NonMaxUsize>; 8]> =
            smallvec![None; 2 * (self.pattern.facts.group_count + 1)];
        regex.search_slots(&input, &mut slots)?;
        let (pairs, _) = slots.as_chunks();
        Some(Groups(pairs.iter().map(|&[start, end]| Some(start?.get()..end?.get())).collect()))
    }

    fn match_here(&self, regex: &fancy_regex::Regex) -> Fallible<Option<Groups>> {
        let input = RegexInput::new(self.haystack()).from_pos(self.window.start).anchored(true);
        let Ok(found) = regex.captures_input(input) else {
            let dialect = self.counted(Dialect { backtracks: true, ..self.dialect });
            let amount = format!("{} steps at one place", self.pattern.max_backtracks(dialect));
            return Err(RunError::limit("pattern backtracking", amount).into());
        };
        let Some(captures) = found else { return Ok(None) };
        let groups = 0..=self.pattern.facts.group_count;
        Ok(Some(Groups(groups.map(|group| Some(captures.get(group)?.range())).collect())))
    }
}

/// Watches a series of searches in one text. A pattern can make every one of them read to the end.
/// The engines do not say how much they read, so only the clock shows this.
struct Pace {
    allowed: Duration,
    searches: usize,
    started: Option<Duration>,
}

impl Pace {
    /// It allows far more than one pass over `subject` takes.
    fn over(subject: &str) -> Self {
        let allowed = Duration::from_secs(5 + subject.len() as u64 / 1_000_000);
        Self { allowed, searches: 0, started: None }
    }

    /// It reads the clock only now and then, unless each search `may_be_slow`.
    fn check(&mut self, heap: &Heap, may_be_slow: bool) -> Fallible<()> {
        const SEARCHES_PER_READING: usize = 128;
        self.searches += 1;
        if !may_be_slow && !self.searches.is_multiple_of(SEARCHES_PER_READING) {
            return Ok(());
        }
        heap.meter.checkpoint()?;
        let now = heap.meter.elapsed();
        if now.saturating_sub(*self.started.get_or_insert(now)) > self.allowed {
            let allowed = format!("{:?}", self.allowed);
            return Err(RunError::limit("pattern matching time", allowed).into());
        }
        Ok(())
    }
}
