//! Looking for one text in another.

use crate::library::builtins::sequence::bounds;
use crate::value::{Arguments, Fallible, Heap, Id, Value, raise};

pub(crate) const PARAMETERS: &[&str] = &["self", "x", "start?", "end?"];
pub(crate) const AFFIX: &[&str] = &["self", "affix", "start?", "end?"];

/// The part of a string from `start` to `end`, in bytes.
struct Window {
    text: Id,
    start: usize,
    end: usize,
}

impl Window {
    /// There is none if `start` is past `end`, and then not even the empty string is found.
    #[inline]
    fn new(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Option<Self>> {
        let Value::Str(text) = arguments.get(0) else {
            return Err(heap.mismatch(arguments.get(0), "a str"));
        };
        if arguments.optional(2).or(arguments.optional(3)).is_none() {
            return Ok(Some(Self { text, start: 0, end: heap.str_at(text).len() }));
        }
        let length = heap.char_count(text)?;
        let characters = bounds(heap, arguments, length)?;
        if characters.start > characters.end {
            return Ok(None);
        }
        let start = heap.byte_offset(text, characters.start)?;
        let end = heap.byte_offset(text, characters.end)?;
        Ok(Some(Self { text, start, end }))
    }

    #[inline]
    fn text<'a>(&self, heap: &'a Heap) -> &'a str {
        heap.str_at(self.text).get(self.start..self.end).unwrap_or_default()
    }
}

pub(super) fn starts_with(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    has_affix(heap, arguments, |text, affix| text.starts_with(affix))
}

pub(super) fn ends_with(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    has_affix(heap, arguments, |text, affix| text.ends_with(affix))
}

#[inline]
fn has_affix(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    has: impl Fn(&str, &str) -> bool,
) -> Fallible<Value> {
    let window = Window::new(heap, arguments)?;
    let matches = |heap: &Heap, affix| -> Fallible<bool> {
        let affix = heap.str(affix)?;
        heap.scan(affix.len())?;
        Ok(window.as_ref().is_some_and(|window| has(window.text(heap), affix)))
    };
    // Python takes only a tuple, but a list can mean nothing else.
    let (Value::Tuple(affixes) | Value::List(affixes)) = arguments.get(1) else {
        return matches(heap, arguments.get(1)).map(Value::Bool);
    };
    for index in 0..heap.list_len(affixes)? {
        heap.step(1)?;
        let affix = heap.list(affixes)?.get(index).copied().unwrap_or_default();
        if matches(heap, affix)? {
            return Ok(Value::Bool(true));
        }
    }
    Ok(Value::Bool(false))
}

/// The position of the first occurrence, or of the last.
fn position(heap: &mut Heap, arguments: Arguments<'_>, is_last: bool) -> Fallible<Option<usize>> {
    let wanted = heap.text(arguments.get(1))?;
    let Some(window) = Window::new(heap, arguments)? else { return Ok(None) };
    let text = window.text(heap);
    let found = match *wanted.as_bytes() {
        [byte] if is_last => memchr::memrchr(byte, text.as_bytes()),
        [byte] => memchr::memchr(byte, text.as_bytes()),
        _ if is_last => text.rfind(&*wanted),
        _ => text.find(&*wanted),
    };
    // Only what was read is paid for, so that finding each occurrence in turn is linear.
    let read =
        found.map_or(text.len(), |offset| if is_last { text.len() - offset } else { offset });
    heap.scan(read + wanted.len())?;
    found.map(|offset| heap.char_offset(window.text, window.start + offset)).transpose()
}

pub(crate) fn find(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    Ok(position(heap, arguments, false)?.map_or(Value::Int(-1), Value::count))
}

pub(crate) fn rfind(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    Ok(position(heap, arguments, true)?.map_or(Value::Int(-1), Value::count))
}

pub(crate) fn index(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    required(position(heap, arguments, false)?)
}

pub(crate) fn rindex(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    required(position(heap, arguments, true)?)
}

fn required(position: Option<usize>) -> Fallible<Value> {
    match position {
        Some(position) => Ok(Value::count(position)),
        None => raise!(VALUE_ERROR, "substring not found"),
    }
}

pub(crate) fn count(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let wanted = heap.text(arguments.get(1))?;
    let Some(window) = Window::new(heap, arguments)? else { return Ok(Value::Int(0)) };
    let text = window.text(heap);
    heap.scan(text.len() + wanted.len())?;
    Ok(Value::count(match *wanted.as_bytes() {
        [byte] => memchr::memchr_iter(byte, text.as_bytes()).count(),
        _ => text.matches(&*wanted).count(),
    }))
}
