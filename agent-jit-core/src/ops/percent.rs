//! `template % values`

use super::format::{character, format_float, integer_digits};
use super::spec::{take_count, take_one_of};
use super::{Spec, append, convert, float_to_int, get_item};
use crate::operator::Conversion;
use crate::value::{Fallible, Fault, Heap, Need, Value, raise};

/// The values that no field has taken yet.
type Unused = std::vec::IntoIter<Value>;

pub(super) fn format(heap: &mut Heap, template: Value, values: Value) -> Fallible<Value> {
    let template = heap.text(template)?;
    let mut unused = match values {
        Value::Tuple(_) => heap.items(values)?.into_iter(),
        _ => vec![values].into_iter(),
    };
    let is_mapping =
        matches!(values, Value::Dict(_) | Value::List(_) | Value::Range(_) | Value::Bytes(_));
    let mut text = String::new();
    let mut rest = &*template;
    while let Some((literal, field)) = rest.split_once('%') {
        heap.step(4)?;
        append(heap, &mut text, literal)?;
        rest = field;
        if take_one_of(&mut rest, "%").is_some() {
            text.push('%');
            continue;
        }
        if take_one_of(&mut rest, "(").is_some() {
            if !is_mapping {
                return Err(heap.mismatch(values, "a dict for a format with names"));
            }
            unused = vec![named_value(heap, &mut rest, values)?].into_iter();
        }
        let spec = parse_field(heap, &mut rest, &mut unused)?;
        let shown = format_field(heap, next_value(&mut unused)?, spec)?;
        append(heap, &mut text, &shown)?;
    }
    if unused.len() > 0 && !is_mapping {
        raise!(TYPE_ERROR, "not all arguments converted during string formatting");
    }
    append(heap, &mut text, rest)?;
    heap.new_string(text)
}

fn next_value(unused: &mut Unused) -> Fallible<Value> {
    match unused.next() {
        Some(value) => Ok(value),
        None => raise!(TYPE_ERROR, "not enough arguments for format string"),
    }
}

/// Takes `name)`, and gives the value with that name.
fn named_value(heap: &mut Heap, rest: &mut &str, mapping: Value) -> Fallible<Value> {
    let mut depth = 1;
    let closes = |character| {
        match character {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        depth == 0
    };
    let Some((name, after)) = rest.split_once(closes) else {
        raise!(VALUE_ERROR, "a name in the format has no closing parenthesis");
    };
    *rest = after;
    let name = heap.new_str(name)?;
    match get_item(heap, mapping, name) {
        Err(Fault::Needs(Need::Python)) => {
            Err(Fault::unsupported("% cannot call a defaultdict's factory; use an f-string"))
        }
        found => found,
    }
}

/// Takes `[flags][width][.precision]style`.
fn parse_field(heap: &Heap, rest: &mut &str, unused: &mut Unused) -> Fallible<Spec> {
    let mut spec = Spec::default();
    while let Some(flag) = take_one_of(rest, "-+ #0") {
        match flag {
            '-' => spec.align = Some('<'),
            '+' => spec.sign = Some('+'),
            ' ' => spec.sign = spec.sign.or(Some(' ')),
            '#' => spec.is_alternate = true,
            _ => spec.pads_with_zeros = true,
        }
    }
    let mut count = |rest: &mut &str| match take_one_of(rest, "*") {
        Some(_) => heap.int(next_value(unused)?),
        None => Ok(take_count(rest)?.unwrap_or(0) as i64),
    };
    let width = count(rest)?;
    spec.width = usize::try_from(width.unsigned_abs()).unwrap_or(usize::MAX);
    if width < 0 {
        spec.align = Some('<');
    }
    if take_one_of(rest, ".").is_some() {
        spec.precision = Some(usize::try_from(count(rest)?.max(0)).unwrap_or(usize::MAX));
    }
    spec.pads_with_zeros &= spec.align.is_none();
    take_one_of(rest, "hlL");
    let mut characters = rest.chars();
    spec.style = characters.next();
    *rest = characters.as_str();
    if spec.style.is_none() {
        raise!(VALUE_ERROR, "incomplete format; write %% for a percent sign");
    }
    Ok(spec)
}

fn format_field(heap: &mut Heap, value: Value, mut spec: Spec) -> Fallible<String> {
    let text = match spec.style.unwrap_or_default() {
        's' => convert(heap, value, Conversion::Str)?,
        'r' => convert(heap, value, Conversion::Repr)?,
        'a' => convert(heap, value, Conversion::Ascii)?,
        'c' => {
            spec.precision = None;
            match value {
                Value::Str(id) if heap.char_count(id)? == 1 => heap.str_at(id).to_owned(),
                _ => character(heap, value)?.to_string(),
            }
        }
        'd' | 'i' | 'u' => {
            let integer = match value {
                Value::Float(float) => float_to_int(heap, float)?,
                Value::Native(id) => heap.any_native(id)?.to_int(heap)?.unwrap_or(value),
                _ => value,
            };
            return format_integer(heap, integer, &spec);
        }
        'o' | 'x' | 'X' => return format_integer(heap, value, &spec),
        'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
            let converted = match value {
                Value::Native(id) => heap.any_native(id)?.to_float(heap)?.map(Value::Float),
                _ => None,
            };
            return format_float(heap, heap.float(converted.unwrap_or(value))?, &spec);
        }
        style => raise!(VALUE_ERROR, "unsupported format character {style:?}"),
    };
    Spec { align: spec.align.or(Some('>')), pads_with_zeros: false, ..spec }.pad_text(heap, &text)
}

/// Here the precision is the least number of digits.
fn format_integer(heap: &Heap, integer: Value, spec: &Spec) -> Fallible<String> {
    let (is_negative, digits) = integer_digits(heap, integer, spec.style)?;
    let zeros = spec.precision.unwrap_or(0).saturating_sub(digits.len());
    heap.check_room(zeros)?;
    spec.pad_number(heap, is_negative, &("0".repeat(zeros) + &digits))
}
