//! Strings.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use smol_str::SmolStr;

use super::Value;
use super::json::Shared;
use crate::error::Fallible;
use crate::meter::{Charge, Meter};

/// Strings up to this long are held inline by [`SmolStr`].
pub(super) const INLINE_BYTES: usize = 23;
/// The allocations behind a longer one.
const OVERHEAD_BYTES: usize = 80;

#[derive(Debug, Clone)]
pub(crate) enum Text {
    /// Inline, or part of the program's source. Either way it is not charged.
    Free(SmolStr),
    Built(Arc<(String, Charge)>),
    Json(Shared<String>),
}

impl Text {
    /// For text whose size the source already bounds.
    pub(crate) fn literal(text: &str) -> Self {
        Self::Free(SmolStr::new(text))
    }

    pub(crate) fn copy(meter: &mut Meter, text: &str) -> Fallible<Self> {
        if text.len() <= INLINE_BYTES {
            return Ok(Self::literal(text));
        }
        meter.step(4)?;
        meter.scan(text.len())?;
        let charge = meter.charge(text.len() + OVERHEAD_BYTES)?;
        Ok(Self::Built(Arc::new((text.to_owned(), charge))))
    }

    /// Adds `more` here, if nothing else holds this text. Tells whether it did.
    pub(super) fn extend_in_place(&mut self, meter: &mut Meter, more: &str) -> Fallible<bool> {
        let Self::Built(built) = self else { return Ok(false) };
        let Some((text, charge)) = Arc::get_mut(built) else { return Ok(false) };
        meter.scan(more.len())?;
        reserve(text, charge, more.len())?;
        text.push_str(more);
        Ok(true)
    }

    /// Whether another value holds this text too.
    pub(crate) fn is_shared(&self) -> bool {
        match self {
            Self::Free(_) => true,
            Self::Built(built) => Arc::strong_count(built) > 1,
            Self::Json(json) => Arc::strong_count(json.backing_cart()) > 1,
        }
    }
}

/// `a == b` for field names, which are mostly too short to be worth a call to `memcmp`.
#[inline(always)]
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    fn ends<const N: usize>(text: &[u8]) -> Option<([u8; N], [u8; N])> {
        Some((*text.first_chunk()?, *text.last_chunk()?))
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            2..4 => ends::<2>(a) == ends::<2>(b),
            4..8 => ends::<4>(a) == ends::<4>(b),
            8..=16 => ends::<8>(a) == ends::<8>(b),
            _ => a == b,
        }
}

impl Value {
    pub(crate) fn text(meter: &mut Meter, text: &str) -> Fallible<Self> {
        Text::copy(meter, text).map(Self::Text)
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Free(text) => text,
            Self::Built(built) => &built.0,
            Self::Json(json) => json.get(),
        }
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

fn reserve(text: &mut String, charge: &mut Charge, bytes: usize) -> Fallible<()> {
    let needed = text.len().saturating_add(bytes);
    if needed > text.capacity() {
        let capacity = charge.grow_buffer(text.capacity(), needed.max(32), 1)?;
        text.reserve_exact(capacity - text.len());
    }
    Ok(())
}

/// Builds a string, paying for each growth before it happens.
pub(crate) struct TextBuilder {
    text: String,
    charge: Charge,
}

impl TextBuilder {
    pub(crate) fn new(meter: &Meter) -> Fallible<Self> {
        Ok(Self { text: String::new(), charge: meter.charge(OVERHEAD_BYTES)? })
    }

    pub(crate) fn reserve(&mut self, bytes: usize) -> Fallible<()> {
        reserve(&mut self.text, &mut self.charge, bytes)
    }

    pub(crate) fn push(&mut self, piece: &str) -> Fallible<()> {
        self.reserve(piece.len())?;
        self.text.push_str(piece);
        Ok(())
    }

    pub(crate) fn repeat(&mut self, piece: &str, times: usize) -> Fallible<()> {
        let total = piece.len().saturating_mul(times);
        self.reserve(total)?;
        let start = self.text.len();
        self.text.push_str(if times > 0 { piece } else { "" });
        // Doubling makes a long run a few large copies.
        while self.text.len() - start < total {
            let written = self.text.len() - start;
            self.text.extend_from_within(start..start + written.min(total - written));
        }
        Ok(())
    }

    pub(crate) fn finish(self, meter: &mut Meter) -> Fallible<Text> {
        meter.step(4)?;
        meter.scan(self.text.len())?;
        if self.text.len() <= INLINE_BYTES {
            return Ok(Text::literal(&self.text));
        }
        Ok(Text::Built(Arc::new((self.text, self.charge))))
    }
}
