//! The statistics that Python works out in floats.

use super::{data_points, error};
use crate::library::modules::math::floats::{logarithm, real, sum};
use crate::operator::Binary;
use crate::ops;
use crate::value::{Arguments, Fallible, Fault, Heap, Value, class};

fn sum_values(heap: &mut Heap, items: &[Value]) -> Fallible<f64> {
    let floats = items.iter().map(|item| real(heap, *item)).collect::<Fallible<Vec<_>>>()?;
    sum(heap, floats)
}

/// Each product is in the data's own arithmetic, which is exact for ints.
fn sum_value_products(heap: &mut Heap, left: &[Value], right: &[Value]) -> Fallible<f64> {
    let mut products = Vec::new();
    for (a, b) in left.iter().zip(right) {
        products.push(ops::binary(heap, Binary::Multiply, *a, *b)?);
    }
    sum_values(heap, &products)
}

pub(super) fn mean(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    heap.require_plain(arguments.named)?;
    let Some(weights) = arguments.optional(1) else {
        let items = data_points(heap, arguments.get(0), 1)?;
        return Ok(Value::Float(sum_values(heap, &items)? / items.len() as f64));
    };
    let items = heap.items(arguments.get(0))?;
    let weights = heap.items(weights)?;
    let weighted = sum_value_products(heap, &items, &weights)?;
    if items.len() != weights.len() {
        return Err(error("data and weights must be the same length"));
    }
    divide(weighted, sum_values(heap, &weights)?, "sum of weights must be non-zero")
        .map(Value::Float)
}

pub(super) fn geometric_mean(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let mut logarithms = Vec::new();
    for item in data_points(heap, arguments.get(0), 1)? {
        match logarithm(heap, item, f64::ln) {
            Err(Fault::Raised(exception)) if *exception.class == class::VALUE_ERROR => {
                return Err(error("geometric mean requires positive numbers"));
            }
            result => logarithms.push(result?),
        }
    }
    let count = logarithms.len() as f64;
    Ok(Value::Float((sum(heap, logarithms)? / count).exp()))
}

fn divide(dividend: f64, divisor: f64, if_zero: &str) -> Fallible<f64> {
    if divisor == 0.0 { Err(error(if_zero)) } else { Ok(dividend / divisor) }
}

/// The first two arguments, which must be lists of one length.
fn pairs(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<(Vec<Value>, Vec<Value>)> {
    if ops::length(heap, arguments.get(0))? != ops::length(heap, arguments.get(1))? {
        return Err(error("both inputs must have the same number of data points"));
    }
    Ok((data_points(heap, arguments.get(0), 2)?, data_points(heap, arguments.get(1), 2)?))
}

/// Data as its mean and the distances from it.
struct Centered {
    mean: f64,
    distances: Vec<f64>,
}

impl Centered {
    fn new(heap: &Heap, items: &[Value]) -> Fallible<Self> {
        let floats = items.iter().map(|item| heap.float(*item)).collect::<Fallible<Vec<_>>>()?;
        let mean = sum(heap, floats.iter().copied())? / floats.len() as f64;
        Ok(Self { mean, distances: floats.into_iter().map(|float| float - mean).collect() })
    }

    fn pair(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<(Self, Self)> {
        let (x, y) = pairs(heap, arguments)?;
        Ok((Self::new(heap, &x)?, Self::new(heap, &y)?))
    }

    fn dot(&self, heap: &Heap, other: &Self) -> Fallible<f64> {
        sum(heap, self.distances.iter().zip(&other.distances).map(|(a, b)| a * b))
    }
}

pub(super) fn covariance(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (x, y) = Centered::pair(heap, arguments)?;
    Ok(Value::Float(x.dot(heap, &y)? / (x.distances.len() - 1) as f64))
}

pub(super) fn correlation(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let (x, y) = Centered::pair(heap, arguments)?;
    let scale = (x.dot(heap, &x)? * y.dot(heap, &y)?).sqrt();
    divide(x.dot(heap, &y)?, scale, "at least one of the inputs is constant").map(Value::Float)
}

pub(super) fn linear_regression(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    const CONSTANT: &str = "x is constant";
    let (slope, intercept) = if heap.is_truthy(arguments.get(2))? {
        let (x, y) = pairs(heap, arguments)?;
        let products = sum_value_products(heap, &x, &y)?;
        (divide(products, sum_value_products(heap, &x, &x)?, CONSTANT)?, 0.0)
    } else {
        let (x, y) = Centered::pair(heap, arguments)?;
        let slope = divide(x.dot(heap, &y)?, x.dot(heap, &x)?, CONSTANT)?;
        (slope, y.mean - slope * x.mean)
    };
    let fields = [("slope", Value::Float(slope)), ("intercept", Value::Float(intercept))];
    heap.new_named_tuple("LinearRegression", &fields)
}
