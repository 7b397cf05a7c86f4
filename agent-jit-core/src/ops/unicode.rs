//! Python's classes of characters.

use std::sync::OnceLock;

use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

/// A class that is looked up in the regex crate's tables when it is first needed.
struct Characters {
    pattern: &'static str,
    ranges: OnceLock<Vec<ClassUnicodeRange>>,
}

static UNPRINTABLE: Characters = Characters::new(r"[\p{C}\p{Z}]");
static LETTERS: Characters = Characters::new(r"\p{L}");
static TITLE_CASE: Characters = Characters::new(r"\p{Lt}");
static DECIMALS: Characters = Characters::new(r"\p{Nd}");
static IDENTIFIER_START: Characters = Characters::new(r"[_\p{XID_Start}]");
static IDENTIFIER_REST: Characters = Characters::new(r"\p{XID_Continue}");
/// Superscripts, subscripts and digits in circles or brackets.
static OTHER_DIGITS: Characters = Characters::new("[²³¹⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒፩-፱]");

impl Characters {
    const fn new(pattern: &'static str) -> Self {
        Self { pattern, ranges: OnceLock::new() }
    }

    fn range_of(&self, character: char) -> Option<&ClassUnicodeRange> {
        let ranges = self.ranges.get_or_init(|| {
            match regex_syntax::parse(self.pattern).map(|pattern| pattern.into_kind()) {
                Ok(HirKind::Class(Class::Unicode(class))) => class.ranges().to_vec(),
                _ => Vec::new(),
            }
        });
        let index = ranges.partition_point(|range| range.end() < character);
        ranges.get(index).filter(|range| range.start() <= character)
    }

    fn contains(&self, character: char) -> bool {
        self.range_of(character).is_some()
    }
}

#[inline]
pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

pub(crate) fn is_printable(character: char) -> bool {
    if character.is_ascii() {
        return !character.is_ascii_control();
    }
    !UNPRINTABLE.contains(character)
}

pub(crate) fn is_letter(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphabetic();
    }
    LETTERS.contains(character)
}

pub(crate) fn is_title_case(character: char) -> bool {
    !character.is_ascii() && TITLE_CASE.contains(character)
}

pub(crate) fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || is_title_case(character)
}

/// The value of a decimal digit in any script.
pub(crate) fn decimal_value(character: char) -> Option<u32> {
    if character.is_ascii() {
        return character.to_digit(10);
    }
    // Unicode keeps each script's digits together, from zero to nine.
    let range = DECIMALS.range_of(character)?;
    Some((u32::from(character) - u32::from(range.start())) % 10)
}

pub(crate) fn is_digit(character: char) -> bool {
    decimal_value(character).is_some() || !character.is_ascii() && OTHER_DIGITS.contains(character)
}

pub(crate) fn is_identifier(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(|first| IDENTIFIER_START.contains(first))
        && characters.all(|character| IDENTIFIER_REST.contains(character))
}
