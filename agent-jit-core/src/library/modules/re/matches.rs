//! `re.Match`

use std::sync::Arc;

use super::engine::Pattern;
use super::pattern::Compiled;
use super::search::{Groups, Search};
use super::template::Template;
use crate::library::ClassEntry;
use crate::ops;
use crate::value::{
    Arguments, Builtin, Class, DictKind, Fallible, Fault, Heap, Id, Native, Value, raise,
};

static MATCH: Class = Class::new("Match");

pub(super) const CLASS: ClassEntry = ClassEntry {
    methods: &METHODS,
    attributes: &["string", "re", "lastindex", "lastgroup"],
    ..ClassEntry::of(&MATCH)
};

static METHODS: [Builtin; 7] = [
    Builtin::native("group", &["self", "*groups"], group),
    Builtin::native("groups", &["self", "default?"], groups),
    Builtin::native("groupdict", &["self", "default?"], group_dict),
    Builtin::native("start", &["self", "group?"], |heap, arguments| Ok(span(heap, arguments)?.0)),
    Builtin::native("end", &["self", "group?"], |heap, arguments| Ok(span(heap, arguments)?.1)),
    Builtin::native("span", &["self", "group?"], |heap, arguments| {
        let (start, end) = span(heap, arguments)?;
        heap.new_tuple(vec![start, end])
    }),
    Builtin::native("expand", &["self", "template"], expand),
];

#[derive(Debug, Clone)]
struct Match {
    pattern: Arc<Pattern>,
    subject: Id,
    groups: Groups,
}

pub(super) fn new_match(heap: &mut Heap, search: &Search, groups: Groups) -> Fallible<Value> {
    heap.new_native(Match { pattern: search.pattern.clone(), subject: search.subject, groups })
}

impl Match {
    fn of(heap: &Heap, value: Value) -> Fallible<Self> {
        heap.native::<Self>(value)?.cloned().ok_or_else(|| heap.mismatch(value, "a match"))
    }

    fn number_of(&self, heap: &Heap, group: Value) -> Fallible<usize> {
        let facts = &self.pattern.facts;
        let number = match group {
            Value::Int(_) | Value::Bool(_) => usize::try_from(heap.int(group)?).ok(),
            Value::Str(id) => {
                let named = facts.names.iter().find(|(name, _)| name == heap.str_at(id));
                named.map(|(_, number)| *number)
            }
            Value::Unknown(_) => return Err(Fault::Unknown),
            _ => None,
        };
        match number {
            Some(number) if number <= facts.group_count => Ok(number),
            _ => raise!(INDEX_ERROR, "no such group"),
        }
    }

    fn text(&self, heap: &mut Heap, group: usize, default: Value) -> Fallible<Value> {
        let subject = heap.text(Value::Str(self.subject))?;
        match self.groups.text(group, &subject) {
            Some(text) => heap.new_str(text),
            None => Ok(default),
        }
    }

    /// In characters.
    fn span(&self, heap: &mut Heap, group: usize) -> Fallible<(Value, Value)> {
        let Some(span) = self.groups.span(group) else {
            return Ok((Value::Int(-1), Value::Int(-1)));
        };
        let start = heap.char_offset(self.subject, span.start)?;
        let end = heap.char_offset(self.subject, span.end)?;
        Ok((Value::count(start), Value::count(end)))
    }

    /// The group that was closed last. The engines do not say, but it ends furthest on.
    fn last_group(&self) -> Fallible<Option<usize>> {
        let facts = &self.pattern.facts;
        if facts.has_group_in_look_around {
            return Err(Fault::unsupported(
                "lastindex and lastgroup are not known when a look-around holds a group",
            ));
        }
        let ends = facts
            .closed
            .iter()
            .filter_map(|&(group, _)| self.groups.span(group).map(|span| (group, span.end)));
        Ok(ends.max_by_key(|(_, end)| *end).map(|(group, _)| group))
    }
}

impl Native for Match {
    fn class(&self) -> &'static Class {
        &MATCH
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        const SHOWN_CHARACTERS: usize = 50;
        let (start, end) = self.span(heap, 0)?;
        let span = (heap.int(start)?, heap.int(end)?);
        let text = self.text(heap, 0, Value::None)?;
        let shown: String = ops::repr(heap, text)?.chars().take(SHOWN_CHARACTERS).collect();
        Ok(format!("<re.Match object; span={span:?}, match={shown}>"))
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        Ok(Some(match name {
            "string" => Value::Str(self.subject),
            "re" => heap.new_native(Compiled(self.pattern.clone()))?,
            "lastindex" => self.last_group()?.map_or(Value::None, Value::count),
            "lastgroup" => {
                let last = self.last_group()?;
                match self.pattern.facts.names.iter().find(|(_, group)| Some(*group) == last) {
                    Some((name, _)) => heap.new_str(name)?,
                    None => Value::None,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn item(&self, heap: &mut Heap, index: Value) -> Fallible<Value> {
        self.text(heap, self.number_of(heap, index)?, Value::None)
    }

    fn trace(&self, visit: &mut dyn FnMut(Value)) {
        visit(Value::Str(self.subject));
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(self.groups.0.as_slice())
    }
}

fn group(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let found = Match::of(heap, arguments.get(0))?;
    match arguments.rest {
        [] => found.text(heap, 0, Value::None),
        [group] => found.item(heap, *group),
        groups => {
            let texts = groups.iter().map(|group| found.item(heap, *group));
            let texts = texts.collect::<Fallible<_>>()?;
            heap.new_tuple(texts)
        }
    }
}

fn groups(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let found = Match::of(heap, arguments.get(0))?;
    heap.step(found.pattern.facts.group_count)?;
    let mut texts = Vec::with_capacity(found.pattern.facts.group_count);
    for group in 1..=found.pattern.facts.group_count {
        texts.push(found.text(heap, group, arguments.get(1))?);
    }
    heap.new_tuple(texts)
}

fn group_dict(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let found = Match::of(heap, arguments.get(0))?;
    let names = &found.pattern.facts.names;
    heap.step(names.len())?;
    let dict = heap.new_dict(DictKind::Plain, names.len())?;
    for (name, group) in names {
        let name = heap.new_str(name)?;
        let text = found.text(heap, *group, arguments.get(1))?;
        heap.dict_set(dict, name, text)?;
    }
    Ok(Value::Dict(dict))
}

fn span(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<(Value, Value)> {
    let found = Match::of(heap, arguments.get(0))?;
    let group = found.number_of(heap, arguments.given(1).unwrap_or(Value::Int(0)))?;
    found.span(heap, group)
}

fn expand(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let found = Match::of(heap, arguments.get(0))?;
    let template = Template::parse(heap, heap.str(arguments.get(1))?, &found.pattern.facts)?;
    let mut output = String::new();
    template.expand(heap, heap.str_at(found.subject), &found.groups, &mut output)?;
    heap.new_string(output)
}
