//! Number literals.

use num_bigint::BigInt;

use super::ast::ExprKind;
use super::cursor::{Failure, Parsed};
use super::lexer::Token;

/// Python's own bound. Reading decimal digits takes time in proportion to their square.
const MAX_DECIMAL_DIGITS: usize = 4300;

pub(super) fn number(token: Token<'_>) -> Parsed<ExprKind> {
    if let Ok(integer) = token.text.parse() {
        return Ok(ExprKind::Int(integer));
    }
    let digits = token.text.replace('_', "").to_ascii_lowercase();
    let parsed = match digits.split_at_checked(2) {
        Some(("0x", digits)) => integer(digits, 16),
        Some(("0o", digits)) => integer(digits, 8),
        Some(("0b", digits)) => integer(digits, 2),
        _ if digits.ends_with('j') => {
            let rewrite = "there are no complex numbers; keep the two parts in a tuple";
            return Err(Failure::unsupported(token.span, rewrite));
        }
        _ if digits.contains(['.', 'e']) => digits.parse().ok().map(ExprKind::Float),
        _ if digits.len() > MAX_DECIMAL_DIGITS => {
            let message = format!("an integer can have at most {MAX_DECIMAL_DIGITS} digits");
            return Err(Failure::syntax(token.span, message));
        }
        _ => integer(&digits, 10),
    };
    parsed.ok_or_else(|| Failure::syntax(token.span, "this is not a number"))
}

fn integer(digits: &str, radix: u32) -> Option<ExprKind> {
    if let Ok(small) = i64::from_str_radix(digits, radix) {
        return Some(ExprKind::Int(small));
    }
    let big = BigInt::parse_bytes(digits.as_bytes(), radix)?;
    Some(ExprKind::Big(Box::new(big)))
}
