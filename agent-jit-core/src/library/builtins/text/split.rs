//! Cutting text into parts.

use super::limit;
use crate::ops::unicode::is_space;
use crate::value::{Arguments, Fallible, Heap, Text, Value, raise};

pub(crate) const PARAMETERS: &[&str] = &["self", "sep?", "maxsplit?"];

fn new_strs<'a>(heap: &mut Heap, parts: impl Iterator<Item = &'a str>) -> Fallible<Vec<Value>> {
    let mut values = Vec::new();
    for part in parts {
        heap.step(1)?;
        values.push(heap.new_str(part)?);
    }
    Ok(values)
}

/// The receiver, paid for as if it were all searched.
fn searched(heap: &Heap, arguments: Arguments<'_>) -> Fallible<Text> {
    let text = heap.text(arguments.get(0))?;
    heap.scan(text.len())?;
    Ok(text)
}

fn separator(heap: &Heap, value: Value) -> Fallible<Text> {
    let separator = heap.text(value)?;
    if separator.is_empty() {
        raise!(VALUE_ERROR, "empty separator");
    }
    heap.scan(separator.len())?;
    Ok(separator)
}

pub(super) fn split(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = searched(heap, arguments)?;
    let most = limit(heap, arguments.given(2))?.saturating_add(1);
    let parts = match arguments.optional(1) {
        None => new_strs(heap, words(&text, most))?,
        Some(value) => {
            let separator = separator(heap, value)?;
            match *separator.as_bytes() {
                // Looking for a character takes no setting up.
                [byte] => new_strs(heap, text.splitn(most, char::from(byte)))?,
                _ => new_strs(heap, text.splitn(most, &*separator))?,
            }
        }
    };
    heap.new_list(parts)
}

pub(super) fn rsplit(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = searched(heap, arguments)?;
    let most = limit(heap, arguments.given(2))?.saturating_add(1);
    let mut parts = match arguments.optional(1) {
        None => new_strs(heap, words_from_end(&text, most))?,
        Some(value) => new_strs(heap, text.rsplitn(most, &*separator(heap, value)?))?,
    };
    parts.reverse();
    heap.new_list(parts)
}

/// The last of `most` words is all the rest of the text.
fn words(mut rest: &str, most: usize) -> impl Iterator<Item = &str> {
    (1..=most).map_while(move |count| {
        let text = rest.trim_start_matches(is_space);
        let cut = if count < most { text.split_once(is_space) } else { None };
        let (word, after) = cut.unwrap_or((text, ""));
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

fn words_from_end(mut rest: &str, most: usize) -> impl Iterator<Item = &str> {
    (1..=most).map_while(move |count| {
        let text = rest.trim_end_matches(is_space);
        let cut = if count < most { text.rsplit_once(is_space) } else { None };
        let (before, word) = cut.unwrap_or(("", text));
        rest = before;
        (!word.is_empty()).then_some(word)
    })
}

pub(super) fn split_lines(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    lines(
        heap,
        arguments,
        |character| matches!(character, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}'),
    )
}

pub(crate) fn lines(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    is_break: impl Fn(char) -> bool,
) -> Fallible<Value> {
    let text = searched(heap, arguments)?;
    let keeps_ends = arguments.given(1).map_or(Ok(0), |flag| heap.int(flag))? != 0;
    let mut rest = &*text;
    let lines = std::iter::from_fn(|| {
        if rest.is_empty() {
            return None;
        }
        let (line, after) = rest.split_at(rest.find(&is_break).unwrap_or(rest.len()));
        let first_bytes = after.chars().next().map_or(0, char::len_utf8);
        let break_bytes = if after.starts_with("\r\n") { 2 } else { first_bytes };
        let (whole_line, next) = rest.split_at(line.len() + break_bytes);
        rest = next;
        Some(if keeps_ends { whole_line } else { line })
    });
    let lines = new_strs(heap, lines)?;
    heap.new_list(lines)
}

pub(super) fn partition(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = searched(heap, arguments)?;
    let separator = separator(heap, arguments.get(1))?;
    let parts = match text.split_once(&*separator) {
        Some((before, after)) => [before, &separator, after],
        None => [&text, "", ""],
    };
    let parts = new_strs(heap, parts.into_iter())?;
    heap.new_tuple(parts)
}

pub(super) fn rpartition(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = searched(heap, arguments)?;
    let separator = separator(heap, arguments.get(1))?;
    let parts = match text.rsplit_once(&*separator) {
        Some((before, after)) => [before, &separator, after],
        None => ["", "", &text],
    };
    let parts = new_strs(heap, parts.into_iter())?;
    heap.new_tuple(parts)
}
