//! Conversions, type tests and rounding.

use std::borrow::Cow;

use super::{Args, Builtin, Parameter, Role, any, function, number};
use crate::diagnostic::Code;
use crate::error::{Fallible, bail};
use crate::meter::Meter;
use crate::ops::Arithmetic;
use crate::types::{Kinds, Type};
use crate::value::{Number, Value};

const CONVERTIBLE: Parameter = Parameter::new(&["x"], Kinds::NUMERIC.or(Kinds::TEXT));
const AMOUNT: Parameter = Parameter::new(&["x"], Kinds::NUMERIC.or(Kinds::NULL));

pub(super) const ALL: &[Builtin] = &[
    function(
        &["int"],
        &[CONVERTIBLE, number(&["base"]).optional()],
        "A number without its fraction, or the integer that a string spells.",
        |_| Type::Int,
        |meter, args| {
            let base = args.optional(1, Args::integer)?.unwrap_or(10);
            let Ok(base @ 2..=36) = u32::try_from(base) else { bail!("the base must be from 2 to 36") };
            let whole = match convert(meter, args, "an integer", |digits| parse_integer(digits, base))? {
                Number::Float(float) => float as i128,
                Number::Int(integer) => integer,
            };
            Number::Int(whole).into_value()
        },
    ),
    function(
        &["float"],
        &[CONVERTIBLE],
        "A number as a float, or the number that a string spells.",
        |_| Type::Num,
        |meter, args| {
            let parse =
                |digits: &str| digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Number::Float);
            Ok(Value::Float(convert(meter, args, "a finite number", parse)?.to_f64()))
        },
    )
    .objecting(|types| {
        let is_endless = types.literal(0)?.as_text()?.parse::<f64>().is_ok_and(|float| !float.is_finite());
        is_endless.then(|| {
            (
                0,
                Code::InvalidArgument,
                "numbers are finite; write None, which sorts last and which min and max skip, or 1e308"
                    .to_owned(),
            )
        })
    }),
    function(
        &["str"],
        &[any(&["x"])],
        "The text that Python would show. Null is an error.",
        |_| Type::Str,
        |meter, args| args.get(0).display(meter).map(Value::Text),
    ),
    function(
        &["bool"],
        &[any(&["x"])],
        "Whether the value counts as true.",
        |_| Type::Bool,
        |_, args| Ok(args.get(0).is_truthy().into()),
    ),
    function(
        &["isinstance"],
        &[any(&["x"]), any(&["type"]).role(Role::TypeNames)],
        "Whether the value is a `dict`, `list`, `str`, `int`, `float` or `bool`, or one of a tuple of these.",
        |_| Type::Bool,
        |_, args| {
            let holds = |name: Value| {
                name.as_text().and_then(|name| type_test(name)).is_some_and(|test| test(args.get(0)))
            };
            Ok(args.list(1)?.iter().any(holds).into())
        },
    ),
    function(
        &["divmod"],
        &[AMOUNT, Parameter::new(&["y"], AMOUNT.kinds)],
        "`[x // y, x % y]`.",
        |_| Type::tuple(vec![Type::Num; 2]),
        |meter, args| {
            let quotient = Arithmetic::FloorDivide.apply(meter, args.get(0), args.get(1))?;
            let remainder = Arithmetic::Remainder.apply(meter, args.get(0), args.get(1))?;
            Value::list(meter, [quotient, remainder])
        },
    ),
    function(
        &["round"],
        &[AMOUNT, number(&["ndigits"]).optional()],
        "The nearest integer, or the nearest number with `ndigits` decimals. A tie goes to the even one.",
        |types| if types.0.len() == 1 || types.get(0).is_integer() { Type::Int } else { Type::Num },
        |meter, args| {
            let digits = args.optional(1, Args::integer)?;
            meter.step(8).and_then(|()| on_number(args, |number| round(number, digits)))
        },
    ),
    function(
        &["abs"],
        &[AMOUNT],
        "The number without its sign.",
        |types| if types.get(0).is_integer() { Type::Int } else { Type::Num },
        |_, args| {
            on_number(args, |number| match number {
                Number::Int(integer) => Number::Int(integer.abs()),
                Number::Float(float) => Number::Float(float.abs()),
            })
        },
    ),
];

/// What `isinstance` asks of a value for the Python type with this name.
pub(crate) fn type_test(name: &str) -> Option<fn(&Value) -> bool> {
    Some(match name {
        "dict" => |value| matches!(value, Value::Object(_)),
        "list" | "tuple" => |value| matches!(value, Value::List(_)),
        "str" => |value| matches!(value, Value::Text(_)),
        "int" => |value| matches!(value, Value::Int(_) | Value::Big(_) | Value::Bool(_)),
        "float" => |value| matches!(value, Value::Float(_)),
        "bool" => |value| matches!(value, Value::Bool(_)),
        _ => return None,
    })
}

fn parse_integer(text: &str, base: u32) -> Option<Number> {
    let prefix = match base {
        2 => "0b",
        8 => "0o",
        16 => "0x",
        _ => "",
    };
    i128::from_str_radix(text.strip_prefix(prefix).unwrap_or(text), base).ok().map(Number::Int)
}

fn without_digit_separators(text: &str) -> Cow<'_, str> {
    let is_between_digits = |part: &str| {
        part.starts_with(|c: char| c != '.') && part.ends_with(|c: char| c.is_ascii_alphanumeric())
    };
    if text.contains('_') && text.split('_').all(is_between_digits) {
        text.replace('_', "").into()
    } else {
        text.into()
    }
}

fn convert(
    meter: &mut Meter,
    args: Args<'_>,
    expected: &str,
    parse: impl Fn(&str) -> Option<Number>,
) -> Fallible<Number> {
    let value = args.get(0);
    meter.walk(value)?;
    value
        .as_text()
        .map_or(value.as_operand(), |text| parse(&without_digit_separators(text.trim())))
        .ok_or_else(|| value.mismatch(expected))
}

/// As in arithmetic, null gives null.
fn on_number(args: Args<'_>, work: impl FnOnce(Number) -> Number) -> Fallible<Value> {
    match args.get(0) {
        Value::Null => Ok(Value::Null),
        value => work(value.as_operand().ok_or_else(|| value.mismatch("a number"))?).into_value(),
    }
}

fn round(number: Number, digits: Option<i64>) -> Number {
    match (number, digits.map(|digits| digits.clamp(-308, 330) as i32)) {
        (Number::Float(float), None) => Number::Int(float.round_ties_even() as i128),
        // Printing rounds the exact decimal value, where scaling first would round twice.
        (Number::Float(float), Some(digits @ 0..)) => {
            Number::Float(format!("{float:.*}", digits as usize).parse().unwrap_or(float))
        }
        (Number::Float(float), Some(digits)) => {
            Number::Float((float / 10_f64.powi(-digits)).round_ties_even() * 10_f64.powi(-digits))
        }
        (Number::Int(integer), Some(digits @ ..0)) => {
            let unit = 10_i128.pow(digits.unsigned_abs().min(30));
            let (units, rest) = (integer.div_euclid(unit), integer.rem_euclid(unit));
            Number::Int((units + i128::from(2 * rest + units.rem_euclid(2) > unit)) * unit)
        }
        (Number::Int(_), _) => number,
    }
}
