//! The parts of a pattern that stand for one character: literals, escapes and sets.

use super::translate::{Atom, Extent, Translator};
use super::{ASCII, IGNORECASE};
use crate::value::{Fallible, Fault};

const ASCII_BOUNDARY: &str =
    "(?:(?<=[0-9A-Za-z_])(?![0-9A-Za-z_])|(?<![0-9A-Za-z_])(?=[0-9A-Za-z_]))";

/// One member of a set.
enum Member {
    Character(char),
    /// `\d`, `\w`, `\s` or a capital of these, by its letter.
    Category(char),
}

/// The character that a backslash and this letter mean, in a set or in a replacement.
pub(super) fn control_character(letter: char) -> Option<char> {
    match letter {
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        '\\' => Some('\\'),
        _ => None,
    }
}

/// Splits off up to `most` digits.
pub(super) fn split_digits(text: &str, radix: u32, most: usize) -> (&str, &str) {
    let count = text.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
    text.split_at(count)
}

/// Whether what follows a backslash is a group's number, and not a character's in octal.
pub(super) fn is_group_number(escape: &str) -> bool {
    escape.starts_with(|first| matches!(first, '1'..='9')) && split_digits(escape, 8, 3).0.len() < 3
}

impl Translator<'_> {
    pub(super) fn literal(&mut self, character: char) -> Atom {
        let is_ascii_only = self.has(ASCII) || self.dialect.is_ascii;
        if self.has(IGNORECASE) && character.is_ascii_alphabetic() && is_ascii_only {
            let lower = character.to_ascii_lowercase();
            self.output.extend(['[', lower, character.to_ascii_uppercase(), ']']);
        } else if self.has(IGNORECASE) && character.is_alphabetic() && !self.has(ASCII) {
            self.output.extend(['(', '?', 'i', ':', character, ')']);
        } else {
            self.write_character(character);
        }
        Atom::Repeatable(Extent::character(1))
    }

    fn write_character(&mut self, character: char) {
        if regex_syntax::is_meta_character(character) {
            self.output.push('\\');
        }
        self.output.push(character);
    }

    /// Reads what follows a backslash outside a set.
    pub(super) fn escape(&mut self) -> Fallible<Atom> {
        if self.eat("A") {
            return Ok(self.anchor(r"\A"));
        }
        if self.eat("Z") {
            return Ok(self.anchor(r"\z"));
        }
        for boundary in [r"\b", r"\B"] {
            if self.eat(boundary.trim_start_matches('\\')) {
                return Ok(self.word_boundary(boundary));
            }
        }
        if is_group_number(self.rest) {
            let (digits, rest) = split_digits(self.rest, 10, 2);
            self.rest = rest;
            return self.back_reference(digits.parse().unwrap_or(0));
        }
        match self.escaped_member()? {
            Member::Character(character) => Ok(self.literal(character)),
            Member::Category(letter) => {
                Ok(Atom::Repeatable(Extent::character(self.write_category(letter))))
            }
        }
    }

    fn word_boundary(&mut self, boundary: &str) -> Atom {
        if !self.dialect.backtracks && (self.has(ASCII) || self.dialect.is_ascii) {
            return self.anchor(&format!("(?-u:{boundary})"));
        }
        if !self.has(ASCII) {
            return self.anchor(boundary);
        }
        // The backtracking engine cannot turn Unicode off for a part of a pattern.
        let test = if boundary == r"\b" { '=' } else { '!' };
        self.anchor(&format!("(?{test}{ASCII_BOUNDARY})"))
    }

    fn escaped_member(&mut self) -> Fallible<Member> {
        let (octal, rest) = split_digits(self.rest, 8, 3);
        if !octal.is_empty() {
            self.rest = rest;
            return match u8::from_str_radix(octal, 8) {
                Ok(code) => Ok(Member::Character(code.into())),
                Err(_) => Err(self.error("an octal escape is above 0o377")),
            };
        }
        let Some(letter) = self.next() else {
            return Err(self.error("bad escape (end of pattern)"));
        };
        match letter {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => Ok(Member::Category(letter)),
            'x' => self.hexadecimal(2),
            'u' => self.hexadecimal(4),
            'U' => self.hexadecimal(8),
            'N' => Err(Fault::unsupported(r"a pattern cannot use \N{...}; write \uXXXX")),
            _ => match control_character(letter) {
                Some(character) => Ok(Member::Character(character)),
                None if letter.is_ascii_alphanumeric() => {
                    Err(self.error(&format!(r"bad escape \{letter}")))
                }
                None => Ok(Member::Character(letter)),
            },
        }
    }

    fn hexadecimal(&mut self, length: usize) -> Fallible<Member> {
        let (digits, rest) = split_digits(self.rest, 16, length);
        self.rest = rest;
        match u32::from_str_radix(digits, 16) {
            Ok(code @ ..=0x10_ffff) if digits.len() == length => match char::from_u32(code) {
                Some(character) => Ok(Member::Character(character)),
                None => Err(Fault::unsupported("a pattern cannot name a surrogate")),
            },
            _ => Err(self.error("incomplete or bad escape")),
        }
    }

    /// Gives about how many states the category has in all of Unicode.
    fn write_category(&mut self, letter: char) -> usize {
        let (ascii, unicode, states) = match letter.to_ascii_lowercase() {
            'd' => ("0-9", r"\p{Nd}", 70),
            'w' => ("0-9A-Za-z_", r"\p{L}\p{N}_", 800),
            _ if self.has(ASCII) => (r"\t-\r ", "", 2),
            _ => (r"\t-\r\x1c- ", r"\s\x1c-\x1f", 10),
        };
        let is_negated = letter.is_ascii_uppercase();
        self.open_set(is_negated);
        self.output.push_str(if self.has(ASCII) || self.dialect.is_ascii {
            ascii
        } else {
            unicode
        });
        self.close_set();
        states
    }

    /// Reads what follows a `[`.
    pub(super) fn set(&mut self) -> Fallible<Atom> {
        let is_negated = self.eat("^");
        let ignores_case = self.has(IGNORECASE);
        if ignores_case {
            self.output.push_str("(?i:");
        }
        self.open_set(is_negated);
        let mut states = self.set_item()?;
        while !self.eat("]") {
            states += self.set_item()?;
        }
        self.close_set();
        if ignores_case {
            self.output.push(')');
        }
        Ok(Atom::Repeatable(Extent::character(states)))
    }

    fn open_set(&mut self, is_negated: bool) {
        if self.dialect.is_ascii {
            // Leaving out the rest of Unicode spares building a UTF-8 automaton.
            self.output.push_str(r"[\x00-\x7f&&");
        }
        self.output.push_str(if is_negated { "[^" } else { "[" });
    }

    fn close_set(&mut self) {
        self.output.push_str(if self.dialect.is_ascii { "]]" } else { "]" });
    }

    /// Reads a member or a range, and gives about how many states it has.
    fn set_item(&mut self) -> Fallible<usize> {
        let first = self.member()?;
        if !self.rest.starts_with("-]") && self.eat("-") {
            return match (first, self.member()?) {
                (Member::Character(low), Member::Character(high)) if low <= high => {
                    self.write_member(low);
                    self.output.push('-');
                    self.write_member(high);
                    Ok(1)
                }
                _ => Err(self.error("bad character range")),
            };
        }
        match first {
            Member::Character(character) => self.write_member(character),
            Member::Category(letter) => return Ok(self.write_category(letter)),
        }
        Ok(1)
    }

    fn write_member(&mut self, character: char) {
        match character {
            // `[:alpha:]` would name a class.
            ':' => self.output.push_str(r"\x3a"),
            _ => self.write_character(character),
        }
    }

    fn member(&mut self) -> Fallible<Member> {
        match self.next() {
            Some('\\') => self.escaped_member(),
            Some(character) => Ok(Member::Character(character)),
            None => Err(self.error("unterminated character set")),
        }
    }
}
