//! Conversions and rounding.

use super::{Args, Builtin, Parameter, any, function, number};
use crate::error::Fallible;
use crate::meter::Meter;
use crate::types::{Kinds, Type};
use crate::value::{Number, Value};

const CONVERTIBLE: &[Parameter] = &[Parameter::new(&["x"], Kinds::NUMERIC.or(Kinds::TEXT))];
const AMOUNT: Parameter = Parameter::new(&["x"], Kinds::NUMERIC.or(Kinds::NULL));

pub(super) const ALL: &[Builtin] = &[
    function(
        &["int"],
        CONVERTIBLE,
        "A number without its fraction, or the integer that a string spells.",
        |_| Type::Int,
        |meter, args| {
            let whole =
                match convert(meter, args, "an integer", |digits| digits.parse().ok().map(Number::Int))? {
                    Number::Float(float) => float as i128,
                    Number::Int(integer) => integer,
                };
            Number::Int(whole).into_value()
        },
    ),
    function(
        &["float"],
        CONVERTIBLE,
        "A number as a float, or the number that a string spells.",
        |_| Type::Num,
        |meter, args| {
            let parse =
                |digits: &str| digits.parse().ok().filter(|float: &f64| float.is_finite()).map(Number::Float);
            Ok(Value::Float(convert(meter, args, "a finite number", parse)?.to_f64()))
        },
    ),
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

fn convert(
    meter: &mut Meter,
    args: Args<'_>,
    expected: &str,
    parse: fn(&str) -> Option<Number>,
) -> Fallible<Number> {
    let value = args.get(0);
    meter.walk(value)?;
    value
        .as_text()
        .map_or(value.as_operand(), |text| parse(text.trim()))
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
