//! The statistics that Python works out in exact fractions, and gives in the type of the data.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

use super::{data_points, error, require_count};
use crate::library::modules::decimal::{Context, Decimal};
use crate::library::modules::ratio::Ratio;
use crate::operator::Binary;
use crate::ops;
use crate::value::{Arguments, Fallible, Fault, Heap, Value, raise};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Int,
    Float,
    Decimal,
}

/// Numbers over one denominator.
struct Terms {
    kind: Kind,
    numerators: Vec<BigInt>,
    denominator: BigInt,
}

/// A variance, exactly.
pub(super) struct Spread {
    kind: Kind,
    variance: Ratio,
}

impl Kind {
    fn of(heap: &Heap, items: &[Value]) -> Fallible<Self> {
        let mut kind = Self::Int;
        for item in items {
            let next = match *item {
                Value::Int(_) | Value::Bool(_) | Value::Big(_) => continue,
                Value::Float(_) => Self::Float,
                other if heap.native::<Decimal>(other)?.is_some() => Self::Decimal,
                other => return Err(heap.mismatch(other, "a number")),
            };
            if kind != Self::Int && kind != next {
                raise!(TYPE_ERROR, "the data mixes float and Decimal");
            }
            kind = next;
        }
        Ok(kind)
    }

    /// A fraction as this kind of number. With ints, it is a float unless it is whole.
    fn convert(self, heap: &mut Heap, ratio: Ratio) -> Fallible<Value> {
        match self {
            Self::Int if ratio.numerator.is_multiple_of(&ratio.denominator) => {
                heap.new_integer(ratio.floor())
            }
            Self::Int | Self::Float => ratio.to_float().map(Value::Float),
            Self::Decimal => Decimal::from_ratio(ratio, Context::current(heap)?)?.into_value(heap),
        }
    }
}

impl Terms {
    fn of(heap: &Heap, items: &[Value]) -> Fallible<Self> {
        let kind = Kind::of(heap, items)?;
        let mut ratios = Vec::new();
        let mut bytes = 0;
        for item in items {
            let ratio = match (*item, heap.native::<Decimal>(*item)?) {
                (Value::Float(float), _) if float.is_finite() => Ratio::from_float(float)?,
                (_, Some(decimal)) if decimal.is_finite() => decimal.to_ratio(heap)?,
                _ => Ratio::whole(heap.as_integer(*item).ok_or_else(|| {
                    Fault::unsupported("this statistic needs data without nan or infinity")
                })?),
            };
            bytes += size_of::<Ratio>()
                + (ratio.numerator.bits() + ratio.denominator.bits()) as usize / 8;
            heap.check_room(bytes)?;
            ratios.push(ratio);
        }
        let (numerators, denominator) = Ratio::over_common_denominator(heap, ratios)?;
        Ok(Self { kind, numerators, denominator })
    }

    /// Their sum, divided by `count`, which is not 0.
    fn sum_over(&self, count: usize) -> Ratio {
        Ratio::new(self.numerators.iter().sum(), &self.denominator * count)
    }
}

pub(super) fn mean(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = data_points(heap, arguments.get(0), 1)?;
    let mut small_sum = Some(0_i128);
    let mut non_finite = 0.0;
    for item in &items {
        match *item {
            Value::Int(integer) => small_sum = small_sum.map(|sum| sum + i128::from(integer)),
            Value::Float(float) if !float.is_finite() => non_finite += float,
            _ => small_sum = None,
        }
    }
    if non_finite != 0.0 {
        Kind::of(heap, &items)?;
        return Ok(Value::Float(non_finite));
    }
    if let Some(sum) = small_sum {
        return Kind::Int.convert(heap, Ratio::new(sum.into(), items.len().into()));
    }
    let terms = Terms::of(heap, &items)?;
    terms.kind.convert(heap, terms.sum_over(items.len()))
}

pub(super) fn harmonic_mean(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    heap.require_plain(arguments.named)?;
    let items = data_points(heap, arguments.get(0), 1)?;
    let negative = || error("harmonic mean does not support negative values");
    let weights = match arguments.optional(1) {
        Some(weights) => heap.items(weights)?,
        None => vec![Value::Int(1); items.len()],
    };
    if weights.len() != items.len() {
        return Err(error("data and weights must be the same length"));
    }
    let exact_weights = Terms::of(heap, &weights)?;
    if exact_weights.numerators.iter().any(Signed::is_negative) {
        return Err(negative());
    }
    let mut reciprocals = Vec::new();
    for (item, weight) in items.iter().copied().zip(weights) {
        if ops::less(heap, item, Value::Int(0))? {
            return Err(negative());
        }
        if items.len() == 1 && arguments.optional(1).is_none() {
            return Ok(item);
        }
        if heap.is_truthy(weight)? {
            if !heap.is_truthy(item)? {
                return Ok(Value::Int(0));
            }
            reciprocals.push(ops::binary(heap, Binary::Divide, weight, item)?);
        }
    }
    let terms = Terms::of(heap, &reciprocals)?;
    let sum = terms.sum_over(1);
    if sum.numerator.is_zero() {
        return Err(error("the weighted sum must be positive"));
    }
    let weight = exact_weights.sum_over(1);
    let mean = Ratio::new(weight.numerator * sum.denominator, weight.denominator * sum.numerator);
    terms.kind.convert(heap, mean)
}

impl Spread {
    pub(super) fn of_sample(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Self> {
        Self::new(heap, arguments, 1)
    }

    pub(super) fn of_population(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Self> {
        Self::new(heap, arguments, 0)
    }

    /// The sum of squares is divided by the count less `correction`.
    fn new(heap: &mut Heap, arguments: Arguments<'_>, correction: usize) -> Fallible<Self> {
        let mut items = data_points(heap, arguments.get(0), 1)?;
        let center = arguments.optional(1);
        // About a given center, Python squares each distance in the data's own arithmetic.
        if let Some(center) = center {
            for item in &mut items {
                let distance = ops::binary(heap, Binary::Subtract, *item, center)?;
                *item = ops::binary(heap, Binary::Multiply, distance, distance)?;
            }
        }
        let terms = Terms::of(heap, &items)?;
        require_count(&items, correction + 1)?;
        let divisor = items.len() - correction;
        if center.is_some() {
            return Ok(Self { kind: terms.kind, variance: terms.sum_over(divisor) });
        }
        let Terms { kind, numerators, denominator } = terms;
        let sum: BigInt = numerators.iter().sum();
        let squares: BigInt = numerators.iter().map(|numerator| numerator * numerator).sum();
        let variance = Ratio::new(
            squares * items.len() - &sum * &sum,
            &denominator * &denominator * items.len() * divisor,
        );
        Ok(Self { kind, variance })
    }

    pub(super) fn variance(self, heap: &mut Heap) -> Fallible<Value> {
        self.kind.convert(heap, self.variance)
    }

    pub(super) fn deviation(self, heap: &mut Heap) -> Fallible<Value> {
        heap.step(32)?;
        match self.kind {
            Kind::Decimal => {
                // Python writes a deviation of zero as 0.0.
                let exponent = if self.variance.numerator.is_zero() { -1 } else { 0 };
                let context = Context::current(heap)?;
                Decimal::sqrt_of_ratio(&self.variance, exponent, context)?.into_value(heap)
            }
            _ => self.variance.sqrt_to_float().map(Value::Float),
        }
    }
}
