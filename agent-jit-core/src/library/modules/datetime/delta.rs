//! `timedelta`.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, ToPrimitive};

use super::argument;
use super::civil::{DAY, HOUR, MINUTE, SECOND};
use crate::library::modules::ratio::Ratio;
use crate::library::{ClassEntry, Constant};
use crate::operator::{Binary, Unary};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Value, class, raise};

static TIMEDELTA: Class = Class::new("timedelta");

const LEAST: i128 = -999_999_999 * DAY as i128;
const MOST: i128 = 1_000_000_000 * DAY as i128 - 1;

pub(super) const ENTRY: ClassEntry = ClassEntry {
    constructor: Some(&Builtin::native(
        "timedelta",
        &["days?", "seconds?", "microseconds?", "milliseconds?", "minutes?", "hours?", "weeks?"],
        construct,
    )),
    methods: &[Builtin::native("total_seconds", &["self"], |heap, arguments| {
        Delta::of(heap, arguments.get(0))?.total_seconds()
    })],
    constants: &[
        ("min", Constant::Computed(&Builtin::native("min", &[], |heap, _| new(heap, LEAST)))),
        ("max", Constant::Computed(&Builtin::native("max", &[], |heap, _| new(heap, MOST)))),
        ("resolution", Constant::Computed(&MICROSECOND)),
    ],
    attributes: &["days", "seconds", "microseconds"],
    ..ClassEntry::of(&TIMEDELTA)
};

pub(super) static MICROSECOND: Builtin = Builtin::native("resolution", &[], |heap, _| new(heap, 1));

/// In microseconds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Delta(pub(super) i128);

pub(super) fn new(heap: &mut Heap, microseconds: i128) -> Fallible<Value> {
    if !(LEAST..=MOST).contains(&microseconds) {
        return Err(too_long());
    }
    heap.new_native(Delta(microseconds))
}

fn new_from_big(heap: &mut Heap, microseconds: &BigInt) -> Fallible<Value> {
    new(heap, microseconds.to_i128().ok_or_else(too_long)?)
}

fn too_long() -> Fault {
    Fault::new(&class::OVERFLOW_ERROR, "a timedelta holds at most 999999999 days")
}

fn construct(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    // Each argument's position and unit. Fractions are summed as floats, so the order matters.
    const UNITS: [(usize, i64); 7] =
        [(2, 1), (3, 1000), (1, SECOND), (4, MINUTE), (5, HOUR), (0, DAY), (6, 7 * DAY)];
    let mut total = BigInt::ZERO;
    let mut leftover = 0.0;
    for (position, unit) in UNITS {
        match arguments.given(position) {
            None => {}
            Some(Value::Float(float)) => {
                Ratio::from_float(float)?;
                let fraction = float.fract() * unit as f64;
                total += BigInt::from_f64(float).unwrap_or_default() * unit + fraction as i64;
                leftover += fraction.fract();
            }
            Some(other) => match heap.as_integer(other) {
                Some(count) => total += count * unit,
                None => return Err(heap.mismatch(other, "an int or a float")),
            },
        }
    }
    if leftover != 0.0 {
        total = Ratio::from_float(leftover)?.plus(&total).round();
    }
    new_from_big(heap, &total)
}

impl Delta {
    pub(super) fn of(heap: &Heap, value: Value) -> Fallible<Self> {
        argument(heap, value, "a timedelta")
    }

    pub(super) fn days(self) -> i64 {
        self.0.div_euclid(DAY.into()) as i64
    }

    fn seconds(self) -> i64 {
        self.0.rem_euclid(DAY.into()) as i64 / SECOND
    }

    fn microseconds(self) -> i64 {
        self.0.rem_euclid(SECOND.into()) as i64
    }

    pub(super) fn total_seconds(self) -> Fallible<Value> {
        divide(self.0, SECOND.into())
    }

    pub(super) fn source_text(self) -> String {
        let parts = [
            ("days", self.days()),
            ("seconds", self.seconds()),
            ("microseconds", self.microseconds()),
        ];
        let mut fields = Vec::new();
        for (name, count) in parts {
            if count != 0 {
                fields.push(format!("{name}={count}"));
            }
        }
        if fields.is_empty() {
            return "datetime.timedelta(0)".to_owned();
        }
        format!("datetime.timedelta({})", fields.join(", "))
    }

    fn text(self) -> String {
        let mut text = match self.days() {
            0 => String::new(),
            days @ (1 | -1) => format!("{days} day, "),
            days => format!("{days} days, "),
        };
        let seconds = self.seconds();
        text += &format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        if self.microseconds() != 0 {
            text += &format!(".{:06}", self.microseconds());
        }
        text
    }

    fn with_delta(self, heap: &mut Heap, operator: Binary, other: Self) -> Fallible<Option<Value>> {
        let result = match operator {
            Binary::Add => new(heap, self.0 + other.0)?,
            Binary::Subtract => new(heap, self.0 - other.0)?,
            Binary::Divide | Binary::FloorDivide | Binary::Modulo if other.0 == 0 => {
                raise!(ZERO_DIVISION_ERROR, "division by a timedelta of zero")
            }
            Binary::Divide => divide(self.0, other.0)?,
            Binary::FloorDivide => {
                heap.new_integer(Integer::div_floor(&self.0, &other.0).into())?
            }
            Binary::Modulo => new(heap, self.0.mod_floor(&other.0))?,
            _ => return Ok(None),
        };
        Ok(Some(result))
    }

    fn with_number(
        self,
        heap: &mut Heap,
        operator: Binary,
        number: Value,
    ) -> Fallible<Option<Value>> {
        let factor = match (operator, number) {
            (Binary::Multiply | Binary::Divide, Value::Float(float)) => Ratio::from_float(float)?,
            (Binary::Multiply | Binary::Divide | Binary::FloorDivide, _) => {
                let Some(integer) = heap.as_integer(number) else { return Ok(None) };
                Ratio::whole(integer)
            }
            _ => return Ok(None),
        };
        let length = BigInt::from(self.0);
        let result = match operator {
            Binary::Multiply => factor.times(&length).round(),
            Binary::Divide => factor.inverse()?.times(&length).round(),
            _ => factor.inverse()?.times(&length).floor(),
        };
        new_from_big(heap, &result).map(Some)
    }
}

/// The nearest float to the quotient. `divisor` is not 0.
fn divide(dividend: i128, divisor: i128) -> Fallible<Value> {
    const EXACT: i128 = 1 << f64::MANTISSA_DIGITS;
    if dividend.abs() <= EXACT && divisor.abs() <= EXACT {
        return Ok(Value::Float(dividend as f64 / divisor as f64));
    }
    Ratio::new(dividend.into(), divisor.into()).to_float().map(Value::Float)
}

impl Native for Delta {
    fn class(&self) -> &'static Class {
        &TIMEDELTA
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.source_text())
    }

    fn str(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.text())
    }

    fn json_text(&self) -> Option<String> {
        Some(self.text())
    }

    fn is_truthy(&self) -> bool {
        self.0 != 0
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(self.compare(heap, other)?.map(Ordering::is_eq))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(heap.hash_of(self.0)))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        Ok(heap.native::<Self>(other)?.map(|other| self.0.cmp(&other.0)))
    }

    fn binary(
        &self,
        heap: &mut Heap,
        operator: Binary,
        left: Value,
        right: Value,
    ) -> Fallible<Option<Value>> {
        match (heap.native::<Self>(left)?.copied(), heap.native::<Self>(right)?.copied()) {
            (Some(left), Some(right)) => left.with_delta(heap, operator, right),
            (Some(_), None) => self.with_number(heap, operator, right),
            _ if operator == Binary::Multiply => self.with_number(heap, operator, left),
            _ => Ok(None),
        }
    }

    fn unary(&self, heap: &mut Heap, operator: Unary) -> Fallible<Option<Value>> {
        match operator {
            Unary::Negate => new(heap, -self.0).map(Some),
            Unary::Plus => new(heap, self.0).map(Some),
            _ => Ok(None),
        }
    }

    fn abs(&self, heap: &mut Heap) -> Fallible<Option<Value>> {
        new(heap, self.0.abs()).map(Some)
    }

    fn attribute(&self, _: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        Ok(match name {
            "days" => Some(Value::Int(self.days())),
            "seconds" => Some(Value::Int(self.seconds())),
            "microseconds" => Some(Value::Int(self.microseconds())),
            _ => None,
        })
    }
}

/// The delta in `time + delta`, `delta + time` or `time - delta`, with the sign to apply to it.
pub(super) fn shift(
    heap: &Heap,
    operator: Binary,
    left: Value,
    right: Value,
) -> Fallible<Option<(Delta, i128)>> {
    let on_left = heap.native::<Delta>(left)?;
    let on_right = heap.native::<Delta>(right)?;
    Ok(match operator {
        Binary::Add => on_right.or(on_left).map(|delta| (*delta, 1)),
        Binary::Subtract => on_right.map(|delta| (*delta, -1)),
        _ => None,
    })
}
