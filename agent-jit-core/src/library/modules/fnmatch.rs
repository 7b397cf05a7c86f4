//! `fnmatch`. Case always counts, as it does on POSIX.

use std::ops::RangeInclusive;

use crate::library::Module;
use crate::value::{Arguments, Builtin, Fallible, Heap, Value};

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("fnmatch", &["name", "pat"], matches),
        Builtin::native("fnmatchcase", &["name", "pat"], matches),
        Builtin::python(
            "filter",
            &["names", "pat"],
            "def filter(names, pat):
    return [name for name in names if fnmatch.fnmatch(name, pat)]",
        ),
    ],
    ..Module::named("fnmatch")
};

fn matches(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let name = super::pathlib::path_text(heap, arguments.get(0))?;
    is_match(heap, &name, heap.str(arguments.get(1))?).map(Value::Bool)
}

pub(super) fn is_match(heap: &Heap, name: &str, mut pattern: &str) -> Fallible<bool> {
    let mut name = name.chars();
    // Only the latest star ever needs to take more.
    let mut after_star = None;
    loop {
        heap.step(1)?;
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            after_star = Some((rest, name.clone()));
            continue;
        }
        let Some(character) = name.next() else { return Ok(pattern.is_empty()) };
        if let Some(rest) = match_one(heap, pattern, character)? {
            pattern = rest;
            continue;
        }
        let Some((rest, skipped)) = &mut after_star else { return Ok(false) };
        skipped.next();
        pattern = rest;
        name = skipped.clone();
    }
}

/// What is left of the pattern, if its first item matches the character.
fn match_one<'p>(heap: &Heap, pattern: &'p str, character: char) -> Fallible<Option<&'p str>> {
    if let Some(inside) = pattern.strip_prefix('[') {
        heap.scan(inside.len())?;
        let members = inside.strip_prefix('!').unwrap_or(inside);
        // A `]` that comes first is a member.
        if let Some((end, _)) = members.match_indices(']').find(|(at, _)| *at > 0) {
            let (members, rest) = members.split_at(end);
            let is_member = ranges(members).any(|range| range.contains(&character));
            return Ok(rest.get(1..).filter(|_| is_member != inside.starts_with('!')));
        }
    }
    Ok(pattern.strip_prefix(['?', character]))
}

fn ranges(members: &str) -> impl Iterator<Item = RangeInclusive<char>> {
    let mut characters = members.chars();
    std::iter::from_fn(move || {
        let low = characters.next()?;
        match characters.as_str().strip_prefix('-') {
            Some(rest) if !rest.is_empty() => {
                characters = rest.chars();
                Some(low..=characters.next()?)
            }
            _ => Some(low..=low),
        }
    })
}
