//! `re.Pattern`, whose methods do the work of the module's functions too.

use std::sync::Arc;

use super::engine::Pattern;
use super::matches::new_match;
use super::search::{Groups, Place, Search};
use super::template::Template;
use super::{ASCII, DOTALL, IGNORECASE, MULTILINE, UNICODE, VERBOSE};
use crate::library::ClassEntry;
use crate::library::modules::support::{int_or, is_callable, push};
use crate::ops;
use crate::ops::append;
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Need, Value, raise};

static PATTERN: Class = Class::new("Pattern");

pub(super) const CLASS: ClassEntry = ClassEntry {
    methods: &METHODS,
    attributes: &["pattern", "flags", "groups", "groupindex"],
    ..ClassEntry::of(&PATTERN)
};

const SEARCH: &[&str] = &["self", "string", "pos?", "endpos?"];
const REPLACE: &[&str] = &["self", "repl", "string", "count?"];

static METHODS: [Builtin; 8] = [
    Builtin::native("search", SEARCH, |heap, arguments| {
        first(heap, Call::method(heap, arguments)?, Place::Anywhere)
    }),
    Builtin::native("match", SEARCH, |heap, arguments| {
        first(heap, Call::method(heap, arguments)?, Place::AtStart)
    }),
    Builtin::native("fullmatch", SEARCH, |heap, arguments| {
        first(heap, Call::method(heap, arguments)?, Place::Whole)
    }),
    Builtin::native("findall", SEARCH, |heap, arguments| {
        find_all(heap, Call::method(heap, arguments)?)
    }),
    Builtin::native("finditer", SEARCH, |heap, arguments| {
        find_each(heap, Call::method(heap, arguments)?)
    }),
    Builtin::native("split", &["self", "string", "maxsplit?"], |heap, arguments| {
        split(heap, arguments, None)
    }),
    Builtin::native("sub", REPLACE, |heap, arguments| Ok(replace(heap, arguments, None)?.0))
        .or_python(
            "def sub(self, repl, string, count=0):
    return _replace_by_function(self, repl, string, count)[0]",
        ),
    Builtin::native("subn", REPLACE, |heap, arguments| replace_and_count(heap, arguments, None))
        .or_python(
            "def subn(self, repl, string, count=0):
    return _replace_by_function(self, repl, string, count)",
        ),
];

#[derive(Debug)]
pub(super) struct Compiled(pub(super) Arc<Pattern>);

impl Compiled {
    fn flags(&self) -> i64 {
        let flags = self.0.facts.flags;
        if flags & ASCII == 0 { flags | UNICODE } else { flags }
    }
}

impl Native for Compiled {
    fn class(&self) -> &'static Class {
        &PATTERN
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        const SHOWN_CHARACTERS: usize = 200;
        const NAMES: [(i64, &str); 5] = [
            (IGNORECASE, "re.IGNORECASE"),
            (MULTILINE, "re.MULTILINE"),
            (DOTALL, "re.DOTALL"),
            (VERBOSE, "re.VERBOSE"),
            (ASCII, "re.ASCII"),
        ];
        let source = heap.new_str(&self.0.source)?;
        let mut shown: String = ops::repr(heap, source)?.chars().take(SHOWN_CHARACTERS).collect();
        let mut separator = ", ";
        for (flag, name) in NAMES {
            if self.flags() & flag != 0 {
                shown.extend([separator, name]);
                separator = "|";
            }
        }
        Ok(format!("re.compile({shown})"))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        heap.scan(self.0.source.len())?;
        let other = heap.native::<Self>(other)?;
        Ok(other.map(|other| self.0.source == other.0.source && self.flags() == other.flags()))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        heap.scan(self.0.source.len())?;
        Ok(Some(heap.hash_of(&self.0.source)))
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        Ok(Some(match name {
            "pattern" => heap.new_str(&self.0.source)?,
            "flags" => Value::Int(self.flags()),
            "groups" => Value::count(self.0.facts.group_count),
            "groupindex" => {
                let names = self.0.facts.names.iter();
                let fields: Vec<_> =
                    names.map(|(name, group)| (name.as_str(), Value::count(*group))).collect();
                heap.new_record(&fields)?
            }
            _ => return Ok(None),
        }))
    }

    fn bytes(&self) -> usize {
        size_of::<Pattern>() + self.0.source.len()
    }
}

/// The pattern that a string or a compiled pattern stands for.
pub(super) fn pattern_of(
    heap: &mut Heap,
    value: Value,
    flags: Option<Value>,
) -> Fallible<Arc<Pattern>> {
    let flags = int_or(heap, flags, 0)?;
    if let Some(Compiled(pattern)) = heap.native(value)? {
        if flags != 0 {
            raise!(VALUE_ERROR, "a compiled pattern takes no more flags");
        }
        return Ok(pattern.clone());
    }
    if matches!(value, Value::Bytes(_)) {
        return Err(Fault::unsupported("a pattern cannot be bytes; search b.decode()"));
    }
    let source = heap.text(value)?;
    Pattern::compile(heap, &source, flags)
}

/// The arguments of a search. A function takes flags where a method takes bounds.
pub(super) struct Call {
    pattern: Value,
    subject: Value,
    flags: Option<Value>,
    /// In characters.
    bounds: Option<(i64, i64)>,
}

impl Call {
    pub(super) fn function(arguments: Arguments<'_>) -> Self {
        let flags = arguments.given(2);
        Self { pattern: arguments.get(0), subject: arguments.get(1), flags, bounds: None }
    }

    fn method(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Self> {
        let start = int_or(heap, arguments.given(2), 0)?;
        let end = int_or(heap, arguments.given(3), i64::MAX)?;
        let bounds = ((start, end) != (0, i64::MAX)).then_some((start, end));
        Ok(Self { flags: None, bounds, ..Self::function(arguments) })
    }

    fn start(self, heap: &mut Heap, place: Place) -> Fallible<Search> {
        let pattern = pattern_of(heap, self.pattern, self.flags)?;
        let mut search = Search::new(heap, pattern, self.subject, place)?;
        if let Some((start, end)) = self.bounds {
            let character = |bound: i64| usize::try_from(bound.max(0)).unwrap_or(usize::MAX);
            search.window.start = heap.byte_offset(search.subject, character(start))?;
            search.window.end = heap.byte_offset(search.subject, character(end))?;
        }
        Ok(search)
    }
}

pub(super) fn first(heap: &mut Heap, call: Call, place: Place) -> Fallible<Value> {
    let mut search = call.start(heap, place)?;
    match search.next(heap)? {
        Some(groups) => new_match(heap, &search, groups),
        None => Ok(Value::None),
    }
}

pub(super) fn find_all(heap: &mut Heap, call: Call) -> Fallible<Value> {
    let mut search = call.start(heap, Place::Anywhere)?;
    let count = search.pattern.facts.group_count;
    let mut found = Vec::new();
    while let Some(groups) = search.next(heap)? {
        let mut text = |group| heap.new_str(groups.text(group, &search.text).unwrap_or_default());
        let item = if count <= 1 {
            text(count)?
        } else {
            let texts = (1..=count).map(text).collect::<Fallible<_>>()?;
            heap.new_tuple(texts)?
        };
        push(heap, &mut found, item)?;
    }
    heap.new_list(found)
}

/// Strings never change, so no program can tell that the matches are all found at once.
pub(super) fn find_each(heap: &mut Heap, call: Call) -> Fallible<Value> {
    let mut search = call.start(heap, Place::Anywhere)?;
    let mut found = Vec::new();
    while let Some(groups) = search.next(heap)? {
        let item = new_match(heap, &search, groups)?;
        push(heap, &mut found, item)?;
    }
    heap.iterator_over(found)
}

/// The next match, unless `count` of them already meet the cap. A cap of 0 means none.
fn next_within(
    heap: &mut Heap,
    search: &mut Search,
    count: i64,
    cap: i64,
) -> Fallible<Option<Groups>> {
    if cap != 0 && count >= cap {
        return Ok(None);
    }
    search.next(heap)
}

pub(super) fn split(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    flags: Option<Value>,
) -> Fallible<Value> {
    let mut search = Call { flags, ..Call::function(arguments) }.start(heap, Place::Anywhere)?;
    let cap = int_or(heap, arguments.given(2), 0)?;
    let mut parts = Vec::new();
    let mut count = 0;
    let mut end = 0;
    while let Some(groups) = next_within(heap, &mut search, count, cap)? {
        let part = heap.new_str(search.text.get(end..groups.whole().start).unwrap_or_default())?;
        push(heap, &mut parts, part)?;
        for group in 1..=search.pattern.facts.group_count {
            parts.push(match groups.text(group, &search.text) {
                Some(text) => heap.new_str(text)?,
                None => Value::None,
            });
        }
        end = groups.whole().end;
        count += 1;
    }
    parts.push(heap.new_str(search.text.get(end..).unwrap_or_default())?);
    heap.new_list(parts)
}

/// Gives the new text and the number of replacements.
pub(super) fn replace(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    flags: Option<Value>,
) -> Fallible<(Value, i64)> {
    let replacement = arguments.get(1);
    if is_callable(replacement) {
        return Err(Fault::Needs(Need::Python));
    }
    let call = Call { pattern: arguments.get(0), subject: arguments.get(2), flags, bounds: None };
    let mut search = call.start(heap, Place::Anywhere)?;
    let template = Template::parse(heap, heap.str(replacement)?, &search.pattern.facts)?;
    let cap = int_or(heap, arguments.given(3), 0)?;
    let mut output = String::new();
    let mut count = 0;
    let mut end = 0;
    while let Some(groups) = next_within(heap, &mut search, count, cap)? {
        append(heap, &mut output, search.text.get(end..groups.whole().start).unwrap_or_default())?;
        template.expand(heap, &search.text, &groups, &mut output)?;
        end = groups.whole().end;
        count += 1;
    }
    if count == 0 {
        return Ok((Value::Str(search.subject), 0));
    }
    append(heap, &mut output, search.text.get(end..).unwrap_or_default())?;
    Ok((heap.new_string(output)?, count))
}

pub(super) fn replace_and_count(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    flags: Option<Value>,
) -> Fallible<Value> {
    let (text, count) = replace(heap, arguments, flags)?;
    heap.new_tuple(vec![text, Value::Int(count)])
}
