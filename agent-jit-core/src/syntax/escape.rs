//! What follows a backslash in a string or bytes literal.

use winnow::combinator::{opt, preceded};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::take_while;

const BAD_DIGITS: &str =
    "this escape does not spell a character; write r\"...\" to keep backslashes";
const SURROGATE: &str = "a string cannot hold half of a surrogate pair; write the character itself";
const NAMED: &str = "there is no \\N{...}; write the character itself, or \\u and its number";

/// Reads an escape, and gives its character or what is wrong. A continued line has no character.
/// An unknown escape gives the backslash and reads nothing, so `"\d"` reaches a regex as written.
/// In a bytes literal, each character stands for the byte with its number.
pub(super) fn escape(rest: &mut &str, is_bytes: bool) -> Result<Option<char>, &'static str> {
    if let Ok(code) = octal(rest) {
        return Ok(char::from_u32(if is_bytes { code & 0xff } else { code }));
    }
    let before = *rest;
    let mut characters = rest.chars();
    let letter = characters.next();
    *rest = characters.as_str();
    let meant = match letter {
        Some('\n') => return Ok(None),
        Some(same @ ('\\' | '"' | '\'')) => same,
        Some('a') => '\x07',
        Some('b') => '\x08',
        Some('f') => '\x0c',
        Some('n') => '\n',
        Some('r') => '\r',
        Some('t') => '\t',
        Some('v') => '\x0b',
        Some('x') => numbered(rest, 2)?,
        Some('u') if !is_bytes => numbered(rest, 4)?,
        Some('U') if !is_bytes => numbered(rest, 8)?,
        Some('N') if !is_bytes => return Err(NAMED),
        _ => {
            *rest = before;
            '\\'
        }
    };
    Ok(Some(meant))
}

fn octal(rest: &mut &str) -> Result<u32, EmptyError> {
    take_while(1..=3, '0'..='7')
        .verify_map(|digits| u32::from_str_radix(digits, 8).ok())
        .parse_next(rest)
}

fn hex<'s>(count: usize) -> impl Parser<&'s str, u32, EmptyError> {
    take_while(count, |digit: char| digit.is_ascii_hexdigit())
        .verify_map(|digits| u32::from_str_radix(digits, 16).ok())
}

/// The character that `count` hexadecimal digits name. A surrogate pair is one, as in JSON.
fn numbered(rest: &mut &str, count: usize) -> Result<char, &'static str> {
    let code = hex(count).parse_next(rest).map_err(|_| BAD_DIGITS)?;
    let Ok(high @ 0xd800..0xe000) = u16::try_from(code) else {
        return char::from_u32(code).ok_or(BAD_DIGITS);
    };
    let low = opt(preceded("\\u", hex(4))).parse_next(rest).ok().flatten();
    let low = low.and_then(|low| u16::try_from(low).ok()).ok_or(SURROGATE)?;
    char::decode_utf16([high, low]).next().and_then(Result::ok).ok_or(SURROGATE)
}
