//! Compiling patterns, and keeping them for the rest of the run.
//!
//! A pattern runs on the linear engine unless it needs backtracking. It is compiled when it first
//! meets a text, for that kind of text.

use std::sync::Arc;

use fancy_regex::{CompileError, RegexBuilder};
use foldhash::HashMap;
use regex_automata::meta;

use super::translate::{Dialect, Facts, translate};
use super::{ASCII, KNOWN_FLAGS, UNICODE};
use crate::error::RunError;
use crate::value::{Fallible, Fault, Heap, raise};

const MAX_PATTERN_BYTES: usize = 1 << 20;
/// Groups are looked up by scanning, and each state of a search holds them all.
const MAX_GROUPS: usize = 1_000;
const STEPS_PER_STATE: usize = 10;
/// The engines give up on a pattern at about this size.
const MAX_STATES: usize = 200_000;
/// Until a pattern has searched this many bytes, building a fast automaton costs more than it saves.
const WORTH_TUNING: usize = 2_000;
/// The cache is emptied at this weight, which is counted in states.
const MAX_WEIGHT: usize = 1_000_000;
const PATTERN_WEIGHT: usize = 500;
/// A tuned or backtracking engine grows tables as it runs.
const TABLES_WEIGHT: usize = 8_000;

/// A valid pattern.
#[derive(Debug)]
pub(super) struct Pattern {
    pub(super) source: String,
    pub(super) facts: Facts,
    given_flags: i64,
    key: u64,
}

/// One way to compile a pattern.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Variant {
    pub(super) dialect: Dialect,
    pub(super) must_reach_end: bool,
    pub(super) must_advance: bool,
}

#[derive(Debug)]
pub(super) enum Engine {
    Linear(meta::Regex),
    Backtracking(Box<fancy_regex::Regex>),
    /// The variant must advance, and the pattern matches only the empty string.
    Never,
}

#[derive(Default)]
struct Cache {
    entries: HashMap<u64, Entry>,
    weight: usize,
}

struct Entry {
    pattern: Arc<Pattern>,
    engines: Vec<(Variant, Arc<Engine>)>,
    bytes_searched: usize,
}

/// Checks a pattern and its flags.
pub(super) fn analyze(source: &str, flags: i64) -> Fallible<Facts> {
    if source.len() > MAX_PATTERN_BYTES {
        return Err(size_limit());
    }
    if source.bytes().filter(|byte| *byte == b'(').count() > MAX_GROUPS * 10 {
        return Err(size_limit());
    }
    if flags & !KNOWN_FLAGS != 0 {
        return Err(Fault::unsupported(format!("{flags} is not made of re.A, I, M, S, U and X")));
    }
    let (_, facts) = translate(source, flags, Dialect::default())?;
    if facts.flags & ASCII != 0 && facts.flags & UNICODE != 0 {
        raise!(VALUE_ERROR, "ASCII and UNICODE flags are incompatible");
    }
    if facts.group_count > MAX_GROUPS {
        return Err(size_limit());
    }
    Ok(facts)
}

fn size_limit() -> Fault {
    let amount = format!("{MAX_PATTERN_BYTES} bytes, {MAX_GROUPS} groups, {MAX_STATES} states");
    RunError::limit("pattern size", amount).into()
}

impl Cache {
    fn find(&mut self, key: u64, source: &str, flags: i64) -> Option<&mut Entry> {
        let entry = self.entries.get_mut(&key)?;
        (entry.pattern.source == source && entry.pattern.given_flags == flags).then_some(entry)
    }

    fn entry(&mut self, pattern: &Arc<Pattern>) -> &mut Entry {
        if self.weight > MAX_WEIGHT {
            *self = Self::default();
        }
        if self.find(pattern.key, &pattern.source, pattern.given_flags).is_none() {
            self.entries.remove(&pattern.key);
            self.weight += PATTERN_WEIGHT + pattern.source.len();
        }
        self.entries.entry(pattern.key).or_insert_with(|| Entry {
            pattern: pattern.clone(),
            engines: Vec::new(),
            bytes_searched: 0,
        })
    }
}

impl Pattern {
    pub(super) fn compile(heap: &mut Heap, source: &str, flags: i64) -> Fallible<Arc<Self>> {
        heap.scan(source.len())?;
        let key = heap.hash_of((source, flags));
        if let Some(entry) = heap.cache::<Cache>()?.find(key, source, flags) {
            return Ok(entry.pattern.clone());
        }
        heap.step(source.len().min(MAX_PATTERN_BYTES) * 4)?;
        let facts = analyze(source, flags)?;
        let pattern = Arc::new(Self { source: source.to_owned(), facts, given_flags: flags, key });
        heap.cache::<Cache>()?.entry(&pattern);
        Ok(pattern)
    }

    /// The engine with which to search this many bytes.
    pub(super) fn engine(
        self: &Arc<Self>,
        heap: &mut Heap,
        variant: Variant,
        bytes: usize,
    ) -> Fallible<Arc<Engine>> {
        heap.scan(self.source.len())?;
        let entry = heap.cache::<Cache>()?.entry(self);
        let was_tuned = entry.bytes_searched >= WORTH_TUNING;
        entry.bytes_searched = entry.bytes_searched.saturating_add(bytes + 1);
        let is_tuned = entry.bytes_searched >= WORTH_TUNING;
        if is_tuned != was_tuned {
            entry.engines.retain(|(variant, _)| variant.dialect.backtracks);
        }
        if let Some((_, engine)) = entry.engines.iter().find(|(known, _)| *known == variant) {
            return Ok(engine.clone());
        }

        let states = self.facts.extent.states.min(MAX_STATES);
        heap.step(1_000 + 20 * self.source.len() + STEPS_PER_STATE * states)?;
        heap.meter.checkpoint()?;
        let engine = Arc::new(self.build(variant, is_tuned)?);
        let cache = heap.cache::<Cache>()?;
        cache.entry(self).engines.push((variant, engine.clone()));
        cache.weight += states;
        if is_tuned || variant.dialect.backtracks {
            cache.weight += TABLES_WEIGHT;
        }
        Ok(engine)
    }

    /// For a match at one place. A back reference may compare its whole group at each backtrack.
    pub(super) fn max_backtracks(&self, dialect: Dialect) -> usize {
        if dialect.counts_repeats && self.facts.has_long_caseless_reference {
            50_000
        } else if dialect.counts_repeats && self.facts.has_long_reference {
            300_000
        } else {
            4_000_000
        }
    }

    fn build(&self, variant: Variant, is_tuned: bool) -> Fallible<Engine> {
        let (mut text, _) = translate(&self.source, self.given_flags, variant.dialect)?;
        if variant.must_reach_end {
            text = format!(r"(?:{text})\z");
        }
        if variant.dialect.backtracks {
            let limit = self.max_backtracks(variant.dialect);
            return build_backtracking(&text, variant.must_advance, limit);
        }
        let config = meta::Config::new()
            .hybrid(is_tuned)
            .onepass(is_tuned)
            .auto_prefilter(is_tuned)
            .dfa(false);
        match meta::Builder::new().configure(config).build(&text) {
            Ok(regex) => Ok(Engine::Linear(regex)),
            Err(error) if error.size_limit().is_some() => Err(size_limit()),
            Err(error) => Err(cannot_run(&error)),
        }
    }
}

fn build_backtracking(text: &str, must_advance: bool, limit: usize) -> Fallible<Engine> {
    let built = RegexBuilder::new(text)
        .backtrack_limit(limit)
        .max_prog_size(MAX_STATES)
        .find_not_empty(must_advance)
        .backref_fold(Some(|character| character.to_lowercase().next().unwrap_or(character)))
        .build();
    match built {
        Ok(regex) => Ok(Engine::Backtracking(Box::new(regex))),
        Err(fancy_regex::Error::CompileError(error)) => match *error {
            CompileError::PatternCanNeverMatch => Ok(Engine::Never),
            CompileError::InnerError(error) if error.size_limit().is_some() => Err(size_limit()),
            error => Err(cannot_run(&error)),
        },
        Err(error) => Err(cannot_run(&error)),
    }
}

fn cannot_run(error: &dyn std::fmt::Display) -> Fault {
    Fault::unsupported(format!("this pattern is not supported: {error}"))
}
