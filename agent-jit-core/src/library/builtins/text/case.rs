//! Upper and lower case.

use smol_str::StrExt;

use super::examined;
use crate::ops::unicode::{is_cased, is_title_case};
use crate::value::{Arguments, Fallible, Heap, Text, Value};

/// Up to this many bytes, a string is held without an allocation.
const SHORT: usize = 23;

/// The receiver as `change` rewrites it.
fn changed(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    change: impl Fn(&str) -> String,
) -> Fallible<Value> {
    let text = examined(heap, arguments)?;
    heap.check_room(text.len())?;
    if !text.is_ascii() {
        heap.step(text.len())?;
    }
    heap.new_string(change(text))
}

pub(super) fn lower(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.str(arguments.get(0))?;
    if text.len() <= SHORT && text.is_ascii() {
        return heap.new_text(Text::Small(text.to_ascii_lowercase_smolstr()));
    }
    changed(heap, arguments, str::to_lowercase)
}

pub(super) fn upper(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.str(arguments.get(0))?;
    if text.len() <= SHORT && text.is_ascii() {
        return heap.new_text(Text::Small(text.to_ascii_uppercase_smolstr()));
    }
    changed(heap, arguments, str::to_uppercase)
}

pub(super) fn fold(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    changed(heap, arguments, |text| {
        let mut folded = String::with_capacity(text.len());
        for character in text.chars() {
            // Going through upper case joins `ß` and `ss`, but would join `ı` and `i` too.
            if character.is_ascii() || character == 'ı' {
                folded.push(character.to_ascii_lowercase());
            } else {
                let upper = character.to_lowercase().flat_map(char::to_uppercase);
                folded.extend(upper.flat_map(char::to_lowercase));
            }
        }
        folded
    })
}

/// The text with each character put in lower case, unless `other` writes it and says so.
///
/// The whole text is lowered at once, because the form of a sigma depends on its place in a word.
fn lower_except(text: &str, mut other: impl FnMut(char, &mut String) -> bool) -> String {
    let lowered = text.to_lowercase();
    let mut lowered = lowered.chars();
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        let is_written = other(character, &mut result);
        for lower in lowered.by_ref().take(character.to_lowercase().len()) {
            if !is_written {
                result.push(lower);
            }
        }
    }
    result
}

fn push_title_case(text: &mut String, character: char) {
    match character {
        'Ǆ'..='ǆ' => text.push('ǅ'),
        'Ǉ'..='ǉ' => text.push('ǈ'),
        'Ǌ'..='ǌ' => text.push('ǋ'),
        'Ǳ'..='ǳ' => text.push('ǲ'),
        // Georgian has capitals, but does not start words with them.
        '\u{10d0}'..='\u{10ff}' => text.push(character),
        _ => {
            let mut upper = character.to_uppercase();
            text.extend(upper.next());
            text.extend(upper.flat_map(char::to_lowercase));
        }
    }
}

pub(super) fn capitalize(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    changed(heap, arguments, |text| {
        lower_except(text, |character, result| {
            let is_first = result.is_empty();
            if is_first {
                push_title_case(result, character);
            }
            is_first
        })
    })
}

pub(super) fn title(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    changed(heap, arguments, |text| {
        let mut is_in_word = false;
        lower_except(text, |character, result| {
            let starts_word = !is_in_word;
            if starts_word {
                push_title_case(result, character);
            }
            is_in_word = is_cased(character);
            starts_word
        })
    })
}

pub(super) fn swap(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    changed(heap, arguments, |text| {
        lower_except(text, |character, result| {
            if character.is_lowercase() {
                result.extend(character.to_uppercase());
            } else if !character.is_uppercase() {
                result.push(character);
            }
            !character.is_uppercase()
        })
    })
}

/// Whether the text has characters with a case, and all of those are in this one.
pub(super) fn has_only(text: &str, is_in_case: fn(char) -> bool) -> bool {
    let mut cased = text.chars().filter(|character| is_cased(*character)).peekable();
    cased.peek().is_some() && cased.all(is_in_case)
}

pub(super) fn is_title(text: &str) -> bool {
    let mut is_in_word = false;
    for character in text.chars() {
        let is_capital = character.is_uppercase() || is_title_case(character);
        if is_cased(character) && is_capital == is_in_word {
            return false;
        }
        is_in_word = is_cased(character);
    }
    text.chars().any(is_cased)
}
