//! Strings and bytes.

use std::ops::Deref;
use std::sync::Arc;

use smol_str::SmolStr;

use super::json::Shared;
use super::scratch::Undo;
use super::{Fallible, Heap, Id, Object, Value};

/// Strings up to this long are held inline by [`SmolStr`].
pub(super) const INLINE_BYTES: usize = 23;
/// Below this length, copying a string to add to it is as quick as adding in place.
const GROWS_IN_PLACE: usize = 256;

/// A string that is cheap to clone, and that leaves the heap free to change.
#[derive(Debug, Clone)]
pub(crate) enum Text {
    /// Inline, or part of the program's source.
    Small(SmolStr),
    /// Too short to grow in place, so one exact allocation holds it.
    Fixed(Arc<str>),
    /// The first `length` bytes.
    Built {
        buffer: Arc<String>,
        length: usize,
    },
    Json(Shared<String>),
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Small(text) => text,
            Self::Fixed(text) => text,
            Self::Built { buffer, length } => buffer.get(..*length).unwrap_or_default(),
            Self::Json(json) => json.get(),
        }
    }
}

impl Text {
    fn built(text: String) -> Self {
        Self::Built { length: text.len(), buffer: Arc::new(text) }
    }

    pub(super) fn bytes_owned(&self) -> usize {
        match self {
            Self::Fixed(text) => text.len() + size_of::<[usize; 2]>(),
            Self::Built { buffer, .. } => buffer.capacity() + size_of::<(String, [usize; 2])>(),
            _ => 0,
        }
    }

    pub(super) fn truncate(&mut self, bytes: usize) {
        if let Self::Built { buffer, length } = self {
            Arc::make_mut(buffer).truncate(bytes);
            *length = bytes;
        }
    }
}

/// Where the last few long strings were last indexed, so that walking one by index is linear.
#[derive(Debug, Default)]
pub(super) struct Cursors(Vec<Cursor>);

#[derive(Debug, Clone, Copy)]
struct Cursor {
    text: Id,
    characters: usize,
    character: usize,
    byte: usize,
}

impl Cursors {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    fn keep(&mut self, cursor: Cursor) {
        const KEPT: usize = 8;
        self.0.retain(|other| other.text != cursor.text);
        self.0.truncate(KEPT - 1);
        self.0.insert(0, cursor);
    }
}

impl Heap {
    /// The text of a [`Value::Str`].
    #[inline(always)]
    pub(crate) fn str_at(&self, id: Id) -> &str {
        match self.contents(id) {
            Object::Text(text) => text,
            Object::Prefix { of, length } => match self.contents(*of) {
                Object::Text(text) => text.get(..*length).unwrap_or_default(),
                _ => "",
            },
            _ => "",
        }
    }

    /// The text of a value that must be a string.
    #[inline]
    pub(crate) fn str(&self, value: Value) -> Fallible<&str> {
        match value {
            Value::Str(id) => Ok(self.str_at(id)),
            other => Err(self.mismatch(other, "a str")),
        }
    }

    /// [`Heap::str`], for when the heap must change while the text is in use.
    #[inline]
    pub(crate) fn text(&self, value: Value) -> Fallible<Text> {
        let Value::Str(id) = value else { return Err(self.mismatch(value, "a str")) };
        match self.contents(id) {
            Object::Text(text) => Ok(text.clone()),
            Object::Prefix { of, length } => match self.contents(*of) {
                Object::Text(Text::Built { buffer, .. }) => {
                    Ok(Text::Built { buffer: buffer.clone(), length: *length })
                }
                _ => Err(self.mismatch(value, "a str")),
            },
            _ => Err(self.mismatch(value, "a str")),
        }
    }

    /// Copies the text, and pays for that.
    #[inline]
    pub(crate) fn new_str(&mut self, text: &str) -> Fallible<Value> {
        if text.len() <= INLINE_BYTES {
            return self.new_text(Text::Small(SmolStr::new(text)));
        }
        if text.len() < GROWS_IN_PLACE {
            self.scan(text.len())?;
            return self.new_text(Text::Fixed(text.into()));
        }
        self.check_room(text.len())?;
        self.new_string(text.to_owned())
    }

    /// Takes the text, and pays for having built it.
    pub(crate) fn new_string(&mut self, text: String) -> Fallible<Value> {
        if text.len() <= INLINE_BYTES {
            return self.new_str(&text);
        }
        self.scan(text.len())?;
        self.new_text(Text::built(text))
    }

    #[inline]
    pub(crate) fn new_text(&mut self, text: Text) -> Fallible<Value> {
        self.allocate(Object::Text(text)).map(Value::Str)
    }

    /// `left + right`. A long string grows in place, so `text += line` in a loop is linear.
    pub(crate) fn concatenate(&mut self, left: Id, right: Id) -> Fallible<Value> {
        let more = self.text(Value::Str(right))?;
        let length = self.str_at(left).len();
        let total = length + more.len();
        self.check_room(total)?;
        if let Object::Prefix { of, .. } = *self.contents(left)
            && self.str_at(of).len() == length
        {
            self.scan(more.len())?;
            self.reserve(more.len() * 2)?;
            self.record(of, Undo::Truncate { bytes: length });
            if let Some(Object::Text(Text::Built { buffer, length })) = self.contents_mut(of) {
                Arc::make_mut(buffer).push_str(&more);
                *length = total;
            }
            return self.allocate(Object::Prefix { of, length: total }).map(Value::Str);
        }
        let joined = [self.str_at(left), &more].concat();
        if length < GROWS_IN_PLACE {
            return self.new_string(joined);
        }
        self.scan(total)?;
        let of = self.allocate(Object::Text(Text::built(joined)))?;
        self.allocate(Object::Prefix { of, length: total }).map(Value::Str)
    }

    /// `len()` of a string.
    pub(crate) fn char_count(&mut self, id: Id) -> Fallible<usize> {
        Ok(self.cursor(id)?.characters)
    }

    /// The offset in bytes of the character with this index, or the end.
    pub(crate) fn byte_offset(&mut self, id: Id, character: usize) -> Fallible<usize> {
        let cursor = self.cursor(id)?;
        let text = self.str_at(id);
        if character >= cursor.characters {
            return Ok(text.len());
        }
        if cursor.characters == text.len() {
            return Ok(character);
        }
        let is_near_start = character < cursor.character / 2;
        let (from_character, from_byte) =
            if is_near_start { (0, 0) } else { (cursor.character, cursor.byte) };
        self.step(character.abs_diff(from_character) / 4)?;
        let (before, after) = text.split_at_checked(from_byte).unwrap_or_default();
        let byte = if character >= from_character {
            after.char_indices().nth(character - from_character).map(|(at, _)| from_byte + at)
        } else {
            before.char_indices().nth_back(from_character - character - 1).map(|(at, _)| at)
        };
        let byte = byte.unwrap_or(text.len());
        self.keep_cursor(Cursor { character, byte, ..cursor });
        Ok(byte)
    }

    /// The index of the character that starts at this offset in bytes.
    pub(crate) fn char_offset(&mut self, id: Id, byte: usize) -> Fallible<usize> {
        let cursor = self.cursor(id)?;
        let text = self.str_at(id);
        if cursor.characters == text.len() {
            return Ok(byte);
        }
        self.scan(byte.abs_diff(cursor.byte))?;
        let between = text.get(byte.min(cursor.byte)..byte.max(cursor.byte)).unwrap_or_default();
        let character = if byte >= cursor.byte {
            cursor.character + between.chars().count()
        } else {
            cursor.character - between.chars().count()
        };
        self.keep_cursor(Cursor { character, byte, ..cursor });
        Ok(character)
    }

    fn cursor(&mut self, id: Id) -> Fallible<Cursor> {
        if let Some(cursor) = self.cursors.0.iter().find(|cursor| cursor.text == id) {
            return Ok(*cursor);
        }
        let text = self.str_at(id);
        self.scan(text.len() / 4)?;
        let cursor = Cursor { text: id, characters: text.chars().count(), character: 0, byte: 0 };
        self.keep_cursor(cursor);
        Ok(cursor)
    }

    fn keep_cursor(&mut self, cursor: Cursor) {
        if cursor.characters >= GROWS_IN_PLACE {
            self.cursors.keep(cursor);
        }
    }

    pub(crate) fn new_bytes(&mut self, bytes: &[u8]) -> Fallible<Value> {
        self.check_room(bytes.len())?;
        self.scan(bytes.len())?;
        self.allocate(Object::Bytes(bytes.into())).map(Value::Bytes)
    }

    /// The contents of a value that must be `bytes`.
    pub(crate) fn bytes(&self, value: Value) -> Fallible<Arc<[u8]>> {
        if let Value::Bytes(id) = value
            && let Object::Bytes(bytes) = self.contents(id)
        {
            return Ok(bytes.clone());
        }
        Err(self.mismatch(value, "bytes"))
    }
}
