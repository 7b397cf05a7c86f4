//! The constructor and the methods of `Decimal`.

use num_integer::Integer;

use super::context::{Context, MAX_EXPONENT};
use super::number::{Decimal, Kind};
use super::{DECIMAL, Rounding, invalid, text};
use crate::library::ClassEntry;
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Value};

pub(super) const ENTRY: ClassEntry = ClassEntry {
    constructor: Some(&Builtin::native("Decimal", &["value?"], construct)),
    methods: &[
        Builtin::native("quantize", &["self", "exp", "rounding?"], quantize),
        Builtin::native("to_integral_value", &["self", "rounding?"], to_integral),
        Builtin::native("to_integral_exact", &["self", "rounding?"], to_integral),
        Builtin::native("to_integral", &["self", "rounding?"], to_integral),
        Builtin::native("normalize", &["self"], normalize),
        Builtin::native("scaleb", &["self", "other"], scale),
        Builtin::native("sqrt", &["self"], |heap, arguments| {
            operand(heap, arguments, 0)?.sqrt(Context::current(heap)?)?.into_value(heap)
        }),
        Builtin::native("copy_abs", &["self"], |heap, arguments| {
            operand(heap, arguments, 0)?.with_sign(false).into_value(heap)
        }),
        Builtin::native("copy_negate", &["self"], |heap, arguments| {
            let number = operand(heap, arguments, 0)?;
            Decimal { is_negative: !number.is_negative, ..number }.into_value(heap)
        }),
        Builtin::native("copy_sign", &["self", "other"], |heap, arguments| {
            let is_negative = operand(heap, arguments, 1)?.is_negative;
            operand(heap, arguments, 0)?.with_sign(is_negative).into_value(heap)
        }),
        Builtin::native("compare", &["self", "other"], compare),
        Builtin::native("adjusted", &["self"], |heap, arguments| {
            Ok(Value::Int(operand(heap, arguments, 0)?.adjusted()))
        }),
        Builtin::native("as_tuple", &["self"], as_tuple),
        Builtin::native("as_integer_ratio", &["self"], as_integer_ratio),
        Builtin::native("is_zero", &["self"], |heap, arguments| {
            Ok(operand(heap, arguments, 0)?.is_zero().into())
        }),
        Builtin::native("is_signed", &["self"], |heap, arguments| {
            Ok(operand(heap, arguments, 0)?.is_negative.into())
        }),
        Builtin::native("is_finite", &["self"], |heap, arguments| {
            Ok(operand(heap, arguments, 0)?.is_finite().into())
        }),
        Builtin::native("is_infinite", &["self"], |heap, arguments| {
            Ok((operand(heap, arguments, 0)?.kind == Kind::Infinite).into())
        }),
        Builtin::native("is_nan", &["self"], |heap, arguments| {
            Ok(operand(heap, arguments, 0)?.is_nan().into())
        }),
    ],
    functions: &[Builtin::native("from_float", &["f"], |heap, arguments| {
        heap.float(arguments.get(0))?;
        construct(heap, arguments)
    })],
    ..ClassEntry::of(&DECIMAL)
};

fn operand(heap: &Heap, arguments: Arguments<'_>, position: usize) -> Fallible<Decimal> {
    let value = arguments.get(position);
    Decimal::operand(heap, value)?.ok_or_else(|| heap.mismatch(value, "a Decimal or an int"))
}

/// The run's context, with a `rounding` argument in place of its own.
fn context_with(heap: &mut Heap, rounding: Option<Value>) -> Fallible<Context> {
    let mut context = Context::current(heap)?;
    if let Some(rounding) = rounding {
        context.rounding = Rounding::of(heap, rounding)?;
    }
    Ok(context)
}

fn construct(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let decimal = match arguments.given(0) {
        None => Decimal::default(),
        Some(Value::Str(id)) => text::parse(heap, heap.str_at(id))?,
        Some(Value::Float(float)) => Decimal::from_float(float),
        Some(Value::Tuple(_) | Value::List(_)) => {
            return Err(Fault::unsupported("make a Decimal from text or a number, not a sequence"));
        }
        Some(other) => match Decimal::operand(heap, other)? {
            Some(decimal) => decimal,
            None => return Err(heap.mismatch(other, "a str or a number to make a Decimal of")),
        },
    };
    decimal.pay(heap)?;
    decimal.into_value(heap)
}

fn quantize(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let number = operand(heap, arguments, 0)?;
    let model = operand(heap, arguments, 1)?;
    let context = context_with(heap, arguments.optional(2))?;
    let result = match (number.kind, model.kind) {
        (_, Kind::Finite) => number.quantize(model.exponent, context)?,
        (Kind::Nan, _) | (Kind::Infinite, Kind::Infinite) => number,
        (_, Kind::Nan) => model,
        (_, Kind::Infinite) => return Err(invalid("Infinity has no exponent to round to")),
    };
    result.into_value(heap)
}

fn to_integral(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let number = operand(heap, arguments, 0)?;
    let rounding = context_with(heap, arguments.optional(1))?.rounding;
    if number.exponent >= 0 {
        return number.into_value(heap);
    }
    number.rescale(0, rounding).into_value(heap)
}

fn normalize(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let context = Context::current(heap)?;
    let number = operand(heap, arguments, 0)?.fit(context)?;
    if number.is_zero() || !number.is_finite() {
        return Decimal { exponent: 0, ..number }.into_value(heap);
    }
    number.trim_zeros(i64::MAX).into_value(heap)
}

fn scale(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let context = Context::current(heap)?;
    let mut number = operand(heap, arguments, 0)?;
    let places = operand(heap, arguments, 1)?;
    if number.is_nan() {
        return number.into_value(heap);
    }
    if places.is_nan() {
        return places.into_value(heap);
    }
    let size = match i64::try_from(&places.coefficient) {
        Ok(size) if places.is_finite() && places.exponent == 0 => size,
        _ => return Err(invalid("scaleb takes a whole number of places")),
    };
    if size > 2 * (MAX_EXPONENT + context.precision) {
        return Err(invalid("scaleb's number of places is out of range"));
    }
    if number.is_finite() {
        number.exponent += if places.is_negative { -size } else { size };
    }
    number.fit(context)?.into_value(heap)
}

fn compare(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let number = operand(heap, arguments, 0)?;
    let other = operand(heap, arguments, 1)?;
    let result = match number.order(&other) {
        Some(order) => Decimal::from_integer((order as i8).into()),
        None if number.is_nan() => number,
        None => other,
    };
    result.into_value(heap)
}

fn as_tuple(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let number = operand(heap, arguments, 0)?;
    let mut digits = number.coefficient.to_radix_be(10);
    let exponent = match number.kind {
        Kind::Finite => Value::Int(number.exponent),
        Kind::Infinite => heap.new_str("F")?,
        Kind::Nan => {
            digits.clear();
            heap.new_str("n")?
        }
    };
    let digits =
        heap.new_tuple(digits.iter().map(|digit| Value::Int((*digit).into())).collect())?;
    let sign = Value::Int(number.is_negative.into());
    heap.new_named_tuple(
        "DecimalTuple",
        &[("sign", sign), ("digits", digits), ("exponent", exponent)],
    )
}

fn as_integer_ratio(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let ratio = operand(heap, arguments, 0)?.to_ratio(heap)?;
    heap.step((ratio.denominator.bits() as usize / 16).pow(2))?;
    let divisor = ratio.numerator.gcd(&ratio.denominator);
    let numerator = heap.new_integer(ratio.numerator / &divisor)?;
    let denominator = heap.new_integer(ratio.denominator / &divisor)?;
    heap.new_tuple(vec![numerator, denominator])
}
