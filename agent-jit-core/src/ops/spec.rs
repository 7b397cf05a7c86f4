//! Format specs, as in `f"{total:>12,.2f}"`, and the padding and grouping that they ask for.

use crate::value::{Fallible, Heap, raise};
use crate::wording::clip;

/// `[[fill]align][sign][z][#][0][width][grouping][.precision][style]`
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spec {
    pub(crate) fill: Option<char>,
    pub(crate) align: Option<char>,
    pub(crate) sign: Option<char>,
    /// `z`: a number that rounds to zero has no minus sign.
    pub(crate) drops_zero_sign: bool,
    /// `#`
    pub(crate) is_alternate: bool,
    /// `0` before the width.
    pub(crate) pads_with_zeros: bool,
    pub(crate) width: usize,
    pub(crate) grouping: Option<char>,
    pub(crate) precision: Option<usize>,
    pub(crate) style: Option<char>,
}

/// Takes the first character, if it is one of `choices`.
pub(super) fn take_one_of(rest: &mut &str, choices: &str) -> Option<char> {
    let mut characters = rest.chars();
    let first = characters.next().filter(|first| choices.contains(*first))?;
    *rest = characters.as_str();
    Some(first)
}

/// Takes the digits at the start, if there are any.
pub(super) fn take_count(rest: &mut &str) -> Fallible<Option<usize>> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    match digits.parse::<isize>() {
        Ok(count) => Ok(Some(count.unsigned_abs())),
        Err(_) if digits.is_empty() => Ok(None),
        Err(_) => raise!(VALUE_ERROR, "a format's width or precision has too many digits"),
    }
}

impl Spec {
    pub(crate) fn parse(text: &str) -> Fallible<Self> {
        const ALIGNMENTS: &str = "<>^=";
        let mut spec = Self::default();
        let mut characters = text.chars();
        let first = characters.next();
        let mut rest = characters.as_str();
        spec.align = take_one_of(&mut rest, ALIGNMENTS);
        if spec.align.is_some() {
            spec.fill = first;
        } else {
            rest = text;
            spec.align = take_one_of(&mut rest, ALIGNMENTS);
        }
        spec.sign = take_one_of(&mut rest, "+- ");
        spec.drops_zero_sign = take_one_of(&mut rest, "z").is_some();
        spec.is_alternate = take_one_of(&mut rest, "#").is_some();
        spec.pads_with_zeros = take_one_of(&mut rest, "0").is_some();
        spec.width = take_count(&mut rest)?.unwrap_or(0);
        spec.grouping = take_one_of(&mut rest, ",_");
        let has_point = take_one_of(&mut rest, ".").is_some();
        if has_point {
            spec.precision = take_count(&mut rest)?;
        }
        spec.style = take_one_of(&mut rest, "bcdeEfFgGnosxX%");
        let can_group = match spec.style {
            Some('c' | 'n' | 's') => spec.grouping.is_none(),
            Some('b' | 'o' | 'x' | 'X') => spec.grouping != Some(','),
            _ => true,
        };
        if !rest.is_empty() || !can_group || has_point && spec.precision.is_none() {
            let text = clip(text, 40);
            raise!(VALUE_ERROR, "{text:?} is not a format spec such as .2f, ,d, >8 or .1%");
        }
        Ok(spec)
    }

    /// Cuts a string to the precision, and pads it.
    pub(crate) fn pad_text(&self, heap: &Heap, text: &str) -> Fallible<String> {
        let end = self.precision.and_then(|count| text.char_indices().nth(count));
        let text = end.and_then(|(end, _)| text.get(..end)).unwrap_or(text);
        self.pad(heap, "", text, self.align.unwrap_or('<'))
    }

    /// Signs, groups and pads a number. `body` is its size, as in `1234.50`, `ff` or `1e+20`.
    pub(crate) fn pad_number(
        &self,
        heap: &Heap,
        is_negative: bool,
        body: &str,
    ) -> Fallible<String> {
        let has_base = matches!(self.style, Some('b' | 'o' | 'x' | 'X'));
        let mut prefix = String::new();
        if is_negative && !(self.drops_zero_sign && is_zero(body)) {
            prefix.push('-');
        } else {
            prefix.extend(self.sign.filter(|sign| *sign != '-'));
        }
        if has_base && self.is_alternate {
            prefix.push('0');
            prefix.extend(self.style);
        }
        let pads_inside = self.pads_with_zeros && self.fill.is_none();
        let align = self.align.unwrap_or(if pads_inside { '=' } else { '>' });
        let digits = body.bytes().take_while(|byte| has_base || byte.is_ascii_digit()).count();
        let Some(separator) = self.grouping.filter(|_| digits > 0) else {
            return self.pad(heap, &prefix, body, align);
        };

        let (whole, fraction) = body.split_at(digits);
        let group = if has_base { 4 } else { 3 };
        // Zeros that pad are grouped like the digits, and the text never starts with a separator.
        let mut places = digits;
        if align == '=' && self.fill() == '0' {
            let room = self.width.saturating_sub(prefix.len() + fraction.len());
            places = places.max(room - room.saturating_sub(1) / (group + 1));
        }
        heap.check_room(places.saturating_mul(2))?;
        heap.step(places / 4)?;
        let mut grouped = String::new();
        let padded = std::iter::repeat_n('0', places - digits).chain(whole.chars());
        for (index, digit) in padded.enumerate() {
            if index > 0 && (places - index).is_multiple_of(group) {
                grouped.push(separator);
            }
            grouped.push(digit);
        }
        grouped.push_str(fraction);
        self.pad(heap, &prefix, &grouped, align)
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.pads_with_zeros { '0' } else { ' ' })
    }

    fn pad(&self, heap: &Heap, prefix: &str, body: &str, align: char) -> Fallible<String> {
        let fill = self.fill();
        let gap = self.width.saturating_sub(prefix.len() + body.chars().count());
        let bytes = gap.saturating_mul(fill.len_utf8()).saturating_add(prefix.len() + body.len());
        heap.check_room(bytes)?;
        heap.scan(bytes)?;
        let (before, between) = match align {
            '<' => (0, 0),
            '^' => (gap / 2, 0),
            '=' => (0, gap),
            _ => (gap, 0),
        };
        let mut text = String::with_capacity(bytes);
        text.extend(std::iter::repeat_n(fill, before));
        text.push_str(prefix);
        text.extend(std::iter::repeat_n(fill, between));
        text.push_str(body);
        text.extend(std::iter::repeat_n(fill, gap - before - between));
        Ok(text)
    }
}

fn is_zero(body: &str) -> bool {
    let mantissa = body.split(['e', 'E', '%']).next().unwrap_or_default();
    mantissa.bytes().all(|byte| matches!(byte, b'0' | b'.'))
}
