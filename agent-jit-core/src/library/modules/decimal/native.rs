//! How Python's operators and builtins see a `Decimal`.

use std::cmp::Ordering;

use super::number::Decimal;
use super::{Context, DECIMAL, Rounding, arithmetic, invalid};
use crate::operator::{Binary, Unary};
use crate::value::{Class, Fallible, Heap, MAX_INTEGER_BITS, Native, Value};

impl Decimal {
    /// Any number that it can be compared with.
    fn comparand(&self, heap: &Heap, other: Value) -> Fallible<Option<Self>> {
        self.pay(heap)?;
        let Value::Float(float) = other else { return Self::operand(heap, other) };
        let other = Self::from_float(float);
        other.pay(heap)?;
        Ok(Some(other))
    }

    /// The result of unary `+`, `-` or `abs`, which round.
    fn resigned(&self, heap: &mut Heap, is_negative: bool) -> Fallible<Option<Value>> {
        self.pay(heap)?;
        let is_negative = if self.is_nan() { self.is_negative } else { is_negative };
        let context = Context::current(heap)?;
        let can_be_negative = !self.is_zero() || context.rounding == Rounding::Floor;
        self.clone()
            .with_sign(is_negative && can_be_negative)
            .fit(context)?
            .into_value(heap)
            .map(Some)
    }
}

impl Native for Decimal {
    fn class(&self) -> &'static Class {
        &DECIMAL
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        Ok(format!("Decimal('{}')", self.str(heap)?))
    }

    fn str(&self, heap: &mut Heap) -> Fallible<String> {
        self.pay(heap)?;
        Ok(self.text())
    }

    fn format(&self, heap: &mut Heap, spec: &str) -> Fallible<String> {
        self.formatted(heap, spec)
    }

    fn json_text(&self) -> Option<String> {
        Some(self.text())
    }

    fn is_truthy(&self) -> bool {
        !self.is_zero()
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(self.comparand(heap, other)?.map(|other| self.order(&other) == Some(Ordering::Equal)))
    }

    /// It hashes as the `int` or the `float` that it may equal.
    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        self.pay(heap)?;
        if self.is_nan() {
            return Ok(None);
        }
        if !self.is_finite() {
            return heap.hash(Value::Float(self.nearest_float())).map(Some);
        }
        let shortest = self.clone().trim_zeros(if self.is_zero() { 0 } else { i64::MAX });
        if shortest.exponent < 0 {
            let float = self.nearest_float();
            if self.equals(heap, Value::Float(float))? == Some(true) {
                return heap.hash(Value::Float(float)).map(Some);
            }
        } else if self.is_zero() || self.adjusted() < MAX_INTEGER_BITS as i64 / 3 {
            let integer = self.to_integer(heap, Rounding::Down)?;
            if integer.bits() <= MAX_INTEGER_BITS {
                let integer = heap.new_integer(integer)?;
                return heap.hash(integer).map(Some);
            }
        }
        Ok(Some(heap.hash_of((shortest.coefficient, shortest.exponent))))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        let Some(other) = self.comparand(heap, other)? else { return Ok(None) };
        self.order(&other).map(Some).ok_or_else(|| invalid("NaN has no order"))
    }

    fn binary(
        &self,
        heap: &mut Heap,
        operator: Binary,
        left: Value,
        right: Value,
    ) -> Fallible<Option<Value>> {
        let Some(left) = Self::operand(heap, left)? else { return Ok(None) };
        let Some(right) = Self::operand(heap, right)? else { return Ok(None) };
        match arithmetic::binary(heap, operator, left, right)? {
            Some(result) => result.into_value(heap).map(Some),
            None => Ok(None),
        }
    }

    fn unary(&self, heap: &mut Heap, operator: Unary) -> Fallible<Option<Value>> {
        match operator {
            Unary::Negate => self.resigned(heap, !self.is_negative),
            Unary::Plus => self.resigned(heap, self.is_negative),
            _ => Ok(None),
        }
    }

    fn to_int(&self, heap: &mut Heap) -> Fallible<Option<Value>> {
        heap.new_integer(self.to_integer(heap, Rounding::Down)?).map(Some)
    }

    fn to_float(&self, heap: &mut Heap) -> Fallible<Option<f64>> {
        self.pay(heap)?;
        Ok(Some(self.nearest_float()))
    }

    fn round(&self, heap: &mut Heap, digits: Option<i64>) -> Fallible<Option<Value>> {
        let Some(digits) = digits else {
            return heap.new_integer(self.to_integer(heap, Rounding::HalfEven)?).map(Some);
        };
        self.pay(heap)?;
        self.quantize(digits.saturating_neg(), Context::current(heap)?)?.into_value(heap).map(Some)
    }

    fn abs(&self, heap: &mut Heap) -> Fallible<Option<Value>> {
        self.resigned(heap, false)
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.coefficient.bits() as usize / 8
    }
}
