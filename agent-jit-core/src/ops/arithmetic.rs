//! `+ - * / // % **`, with their type rules.

use super::concatenate;
use crate::error::{Fallible, RunError, bail};
use crate::meter::Meter;
use crate::types::{Kinds, Type};
use crate::value::{List, ListBuilder, Number, TextBuilder, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    /// Only between sets, for which the checker picks another operation.
    Intersect,
}

impl Arithmetic {
    pub(crate) fn from_symbol(symbol: &str) -> Option<Self> {
        use Arithmetic as A;
        let all = [
            A::Add,
            A::Subtract,
            A::Multiply,
            A::Divide,
            A::FloorDivide,
            A::Remainder,
            A::Power,
            A::Intersect,
        ];
        all.into_iter().find(|operation| operation.symbol() == symbol)
    }

    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Remainder => "%",
            Self::Power => "**",
            Self::Intersect => "&",
        }
    }

    /// The result's type, or nothing if the operation can never apply.
    pub(crate) fn result(self, a: &Type, b: &Type) -> Option<Type> {
        let numeric = |ty: &Type| ty.may_be(Kinds::NUMERIC) || ty.kinds() == Kinds::NULL;
        let sequence = |kind| match self {
            Self::Add => a.may_be(kind) && b.may_be(kind),
            Self::Multiply => (a.may_be(kind) && numeric(b)) || (numeric(a) && b.may_be(kind)),
            _ => false,
        };
        let stays_whole =
            !matches!(self, Self::Divide | Self::Power) && a.is_integer() && b.is_integer();
        let number = (self != Self::Intersect && numeric(a) && numeric(b))
            .then_some(if stays_whole { Type::Int } else { Type::Num });
        let text = sequence(Kinds::TEXT).then_some(Type::Str);
        let list = sequence(Kinds::LIST).then(|| Type::list(a.item().join(&b.item())));
        match (number, text, list) {
            (None, None, None) => None,
            // Any number may be null without its type saying so. Other types do say so.
            (None, Some(only), None) | (None, None, Some(only))
                if self == Self::Multiply || a.may_be(Kinds::NULL) || b.may_be(Kinds::NULL) =>
            {
                Some(only.or_null())
            }
            (Some(only), None, None) | (None, Some(only), None) | (None, None, Some(only)) => {
                Some(only)
            }
            _ => Some(Type::Any),
        }
    }

    /// What to write instead, for operands of these kinds that it does not take.
    pub(crate) fn advice(self, a: Kinds, b: Kinds) -> &'static str {
        let either = |kind| a.without(Kinds::NULL) == kind || b.without(Kinds::NULL) == kind;
        match self {
            Self::Intersect => "; write `and`, or set(a) & set(b)",
            Self::Add if either(Kinds::OBJECT) => "; write {**a, **b}",
            Self::Add if either(Kinds::LIST) => "; write xs + [x]",
            Self::Subtract if either(Kinds::LIST) => "; write set(a) - set(b)",
            Self::Remainder if a == Kinds::TEXT && b != Kinds::NUMBER => "; write an f-string",
            Self::Add | Self::Remainder if either(Kinds::TEXT) => {
                "; write an f-string, or convert with float(text)"
            }
            Self::Subtract if either(Kinds::TEXT) => {
                "; convert with float(text), or write days_between(a, b)"
            }
            _ if either(Kinds::TEXT) => "; convert with float(text)",
            _ => "",
        }
    }

    #[inline]
    pub(crate) fn apply(self, meter: &mut Meter, a: &Value, b: &Value) -> Fallible<Value> {
        match (a.as_operand(), b.as_operand()) {
            (Some(Number::Int(a)), Some(Number::Int(b))) => self.on_integers(a, b),
            (Some(a), Some(b)) => self.on_floats(a.to_f64(), b.to_f64()),
            _ => self.on_others(meter, a, b),
        }
    }

    #[inline]
    fn on_integers(self, a: i128, b: i128) -> Fallible<Value> {
        let rounds_down = || a % b != 0 && (a < 0) != (b < 0);
        let exact = match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::FloorDivide | Self::Remainder if b == 0 => return Ok(Value::Null),
            Self::FloorDivide => Some(a / b - i128::from(rounds_down())),
            Self::Remainder => Some(a % b + if rounds_down() { b } else { 0 }),
            Self::Power if b >= 0 => {
                a.checked_pow(u32::try_from(b).unwrap_or(u32::MAX - 1 + u32::from(b % 2 == 1)))
            }
            Self::Intersect => Some(a & b),
            Self::Divide | Self::Power => {
                return self.on_floats(Number::Int(a).to_f64(), Number::Int(b).to_f64());
            }
        };
        Number::Int(exact.ok_or_else(Number::overflow)?).into_value()
    }

    #[inline]
    fn on_floats(self, a: f64, b: f64) -> Fallible<Value> {
        let remainder = || if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b };
        Number::Float(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide | Self::FloorDivide | Self::Remainder if b == 0.0 => {
                return Ok(Value::Null);
            }
            Self::Power if a == 0.0 && b < 0.0 => return Ok(Value::Null),
            Self::Divide => a / b,
            Self::FloorDivide => ((a - remainder()) / b).round(),
            Self::Remainder => remainder(),
            Self::Power => a.powf(b),
            Self::Intersect => bail!("`&` does not apply to floats"),
        })
        .into_value()
    }

    fn on_others(self, meter: &mut Meter, a: &Value, b: &Value) -> Fallible<Value> {
        let times = |count: &Value| {
            count.as_position().map(|count| usize::try_from(count.max(0)).unwrap_or(usize::MAX))
        };
        match (self, a, b) {
            (_, Value::Null, _) | (_, _, Value::Null) => Ok(Value::Null),
            (Self::Add, Value::Text(a), Value::Text(b)) => {
                let mut text = TextBuilder::new(meter)?;
                text.reserve(a.len() + b.len())?;
                text.push(a).and_then(|()| text.push(b))?;
                text.finish(meter).map(Value::Text)
            }
            (Self::Add, Value::List(_), Value::List(_)) => {
                concatenate(meter, &[a.clone(), b.clone()]).map(Value::List)
            }
            (Self::Multiply, Value::Text(piece), count)
            | (Self::Multiply, count, Value::Text(piece)) => {
                let mut text = TextBuilder::new(meter)?;
                text.repeat(piece, times(count).ok_or_else(|| self.mismatch(a, b))?)?;
                text.finish(meter).map(Value::Text)
            }
            (Self::Multiply, Value::List(list), count)
            | (Self::Multiply, count, Value::List(list)) => {
                repeat(meter, list, times(count).ok_or_else(|| self.mismatch(a, b))?)
                    .map(Value::List)
            }
            _ => Err(self.mismatch(a, b)),
        }
    }

    fn mismatch(self, a: &Value, b: &Value) -> RunError {
        let advice = self.advice(Kinds::of(a), Kinds::of(b));
        RunError::data(format!(
            "`{}` does not apply to {} and {}{advice}",
            self.symbol(),
            a.shape(),
            b.shape()
        ))
    }
}

fn repeat(meter: &mut Meter, list: &List, times: usize) -> Fallible<List> {
    let mut all = ListBuilder::new(meter)?;
    all.reserve(list.len().saturating_mul(times))?;
    (0..if list.is_empty() { 0 } else { times }).try_for_each(|_| all.extend(list))?;
    all.finish(meter)
}

pub(super) fn negate(value: &Value) -> Fallible<Value> {
    match value.as_operand() {
        Some(Number::Int(integer)) => Number::Int(-integer).into_value(),
        Some(Number::Float(float)) => Ok(Value::Float(-float)),
        None if value.is_null() => Ok(Value::Null),
        None => {
            Err(value.mismatch("a number to negate (to sort text downwards, use reverse=True)"))
        }
    }
}
