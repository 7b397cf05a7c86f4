//! Joining, trimming, replacing and padding.

use super::{limit, only_character};
use crate::ops::Spec;
use crate::ops::unicode::is_space;
use crate::value::{Arguments, Fallible, Heap, Value};

pub(crate) fn join(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let separator = heap.text(arguments.get(0))?;
    let parts = heap.items(arguments.get(1))?;
    let mut bytes = separator.len().saturating_mul(parts.len().saturating_sub(1));
    for (index, part) in parts.iter().enumerate() {
        let Value::Str(id) = *part else {
            return Err(heap.mismatch(*part, &format!("a str as item {index} to join")));
        };
        bytes = bytes.saturating_add(heap.str_at(id).len());
    }
    heap.check_room(bytes)?;
    let mut text = String::with_capacity(bytes);
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            text.push_str(&separator);
        }
        text.push_str(heap.str(*part)?);
    }
    heap.new_string(text)
}

/// The part of the receiver that `keep` picks, which is the receiver itself if that is all of it.
#[inline]
fn part_of(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    keep: impl for<'a> FnOnce(&Heap, &'a str) -> Fallible<&'a str>,
) -> Fallible<Value> {
    let text = heap.text(arguments.get(0))?;
    let kept = keep(heap, &text)?;
    if kept.len() == text.len() {
        return Ok(arguments.get(0));
    }
    heap.step((text.len() - kept.len()) / 8)?;
    heap.new_str(kept)
}

#[inline]
fn trim(heap: &mut Heap, arguments: Arguments<'_>, start: bool, end: bool) -> Fallible<Value> {
    part_of(heap, arguments, |heap, text| {
        let unwanted = arguments.optional(1).map(|characters| heap.str(characters)).transpose()?;
        // Running out of steps ends the trimming, and is reported after it.
        let is_unwanted = |character| match unwanted {
            Some(unwanted) => heap.scan(unwanted.len() / 4).is_ok() && unwanted.contains(character),
            None => is_space(character),
        };
        let text = if start { text.trim_start_matches(is_unwanted) } else { text };
        let text = if end { text.trim_end_matches(is_unwanted) } else { text };
        heap.step(0)?;
        Ok(text)
    })
}

pub(super) fn strip(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    trim(heap, arguments, true, true)
}

pub(super) fn lstrip(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    trim(heap, arguments, true, false)
}

pub(super) fn rstrip(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    trim(heap, arguments, false, true)
}

pub(super) fn remove_prefix(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    part_of(heap, arguments, |heap, text| {
        let prefix = heap.str(arguments.get(1))?;
        heap.scan(prefix.len())?;
        Ok(text.strip_prefix(prefix).unwrap_or(text))
    })
}

pub(super) fn remove_suffix(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    part_of(heap, arguments, |heap, text| {
        let suffix = heap.str(arguments.get(1))?;
        heap.scan(suffix.len())?;
        Ok(text.strip_suffix(suffix).unwrap_or(text))
    })
}

pub(super) fn replace(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.str(arguments.get(0))?;
    let old = heap.str(arguments.get(1))?;
    let new = heap.str(arguments.get(2))?;
    let most = limit(heap, arguments.given(3))?.saturating_add(1);
    heap.scan(text.len() + old.len())?;
    if !text.contains(old) {
        return Ok(arguments.get(0));
    }
    let mut result = String::with_capacity(text.len());
    for (index, part) in text.splitn(most, old).enumerate() {
        heap.step(1)?;
        heap.check_room(result.len() + new.len())?;
        if index > 0 {
            result.push_str(new);
        }
        result.push_str(part);
    }
    heap.new_string(result)
}

fn width(heap: &Heap, width: Value) -> Fallible<usize> {
    Ok(usize::try_from(heap.int(width)?.max(0)).unwrap_or(usize::MAX))
}

/// `align` is as in a format spec.
pub(super) fn pad(heap: &mut Heap, arguments: Arguments<'_>, align: char) -> Fallible<Value> {
    let text = heap.str(arguments.get(0))?;
    let width = width(heap, arguments.get(1))?;
    let fill = match arguments.given(2) {
        None => ' ',
        Some(fill) => only_character(heap.str(fill)?)
            .ok_or_else(|| heap.mismatch(fill, "one character to fill with"))?,
    };
    let spec = Spec { fill: Some(fill), align: Some(align), width, ..Spec::default() };
    // Unlike a format spec, `center` puts a spare character first if the width is odd.
    if align == '^' && width % 2 == 1 {
        let centered = Spec { width: width - 1, ..spec }.pad_text(heap, text)?;
        if text.chars().count().is_multiple_of(2) {
            return heap.new_string(Spec { align: Some('>'), ..spec }.pad_text(heap, &centered)?);
        }
    }
    heap.new_string(spec.pad_text(heap, text)?)
}

pub(super) fn zero_fill(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = heap.str(arguments.get(0))?;
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let spec = Spec {
        sign: text.starts_with('+').then_some('+'),
        pads_with_zeros: true,
        width: width(heap, arguments.get(1))?,
        ..Spec::default()
    };
    heap.new_string(spec.pad_number(heap, text.starts_with('-'), digits)?)
}

pub(super) fn expand_tabs(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = super::examined(heap, arguments)?;
    let size = arguments.given(1).map_or(Ok(8), |size| width(heap, size))?;
    let mut result = String::new();
    let mut column = 0usize;
    for character in text.chars() {
        if character == '\t' {
            let spaces = column.checked_rem(size).map_or(0, |used| size - used);
            heap.check_room(result.len().saturating_add(spaces))?;
            result.extend(std::iter::repeat_n(' ', spaces));
            column = 0;
        } else {
            result.push(character);
            column = if matches!(character, '\n' | '\r') { 0 } else { column + 1 };
        }
    }
    heap.new_string(result)
}
