//! `sort`, which keeps null last.

use std::cmp::Ordering;

use crate::limits::MAX_VALUE_DEPTH;
use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Text, Value, raise};

/// The rows in the order of their keys. If `count` is a count, only that many are given.
pub(crate) static SORT: Builtin =
    Builtin::native("_sort", &["rows", "keys", "descending", "count?"], sort);

/// A key that can be compared without the heap.
enum Key {
    Number(Number),
    Text(Text),
    List(Vec<Key>),
    Null,
}

#[derive(Clone, Copy)]
enum Number {
    Int(i64),
    Float(f64),
}

fn sort(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let rows = heap.items(arguments.get(0))?;
    let is_descending = heap.is_truthy(arguments.get(2))?;
    let count = super::first_count(arguments.get(3));
    heap.check_room(rows.len().saturating_mul(size_of::<(Key, usize)>()))?;
    let mut keyed = Vec::with_capacity(rows.len());
    for (position, key) in heap.items(arguments.get(1))?.into_iter().enumerate() {
        keyed.push((Key::new(heap, key, 0)?, position));
    }
    heap.step(rows.len() * rows.len().min(count).max(2).ilog2() as usize)?;

    let mut is_mixed = false;
    let mut order = |(a, first): &(Key, usize), (b, second): &(Key, usize)| {
        a.order(b, is_descending, &mut is_mixed).then(first.cmp(second))
    };
    if count < keyed.len() {
        keyed.select_nth_unstable_by(count, &mut order);
        keyed.truncate(count);
    }
    keyed.sort_unstable_by(order);
    if is_mixed {
        raise!(TYPE_ERROR, "cannot order keys of different types, such as numbers and strings");
    }
    heap.new_list(keyed.iter().filter_map(|(_, position)| rows.get(*position).copied()).collect())
}

impl Key {
    fn new(heap: &mut Heap, value: Value, depth: usize) -> Fallible<Self> {
        Ok(match value {
            Value::None => Self::Null,
            Value::Bool(flag) => Self::Number(Number::Int(flag.into())),
            Value::Int(integer) => Self::Number(Number::Int(integer)),
            Value::Float(_) | Value::Big(_) => Self::Number(Number::Float(heap.float(value)?)),
            Value::Str(_) => Self::Text(heap.text(value)?),
            Value::List(_) | Value::Tuple(_) if depth < MAX_VALUE_DEPTH => {
                let parts = heap.items(value)?.into_iter();
                Self::List(
                    parts.map(|part| Self::new(heap, part, depth + 1)).collect::<Fallible<_>>()?,
                )
            }
            Value::List(_) | Value::Tuple(_) => return Err(Fault::too_deep()),
            _ => return Err(heap.mismatch(value, "a number, a string or a list as a key")),
        })
    }

    fn order(&self, other: &Self, is_descending: bool, is_mixed: &mut bool) -> Ordering {
        let ascending = match (self, other) {
            (Self::Null, _) | (_, Self::Null) => return self.rank().cmp(&other.rank()),
            (Self::Number(Number::Int(a)), Self::Number(Number::Int(b))) => a.cmp(b),
            (Self::Number(a), Self::Number(b)) => a.order(*b),
            (Self::Text(a), Self::Text(b)) => (**a).cmp(&**b),
            (Self::List(a), Self::List(b)) => {
                let mut parts = a.iter().zip(b).map(|(a, b)| a.order(b, is_descending, is_mixed));
                match parts.find(|order| order.is_ne()) {
                    Some(order) => return order,
                    None => a.len().cmp(&b.len()),
                }
            }
            _ => {
                *is_mixed = true;
                self.rank().cmp(&other.rank())
            }
        };
        if is_descending { ascending.reverse() } else { ascending }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Number(_) => 0,
            Self::Text(_) => 1,
            Self::List(_) => 2,
            Self::Null => 3,
        }
    }
}

impl Number {
    /// Integers that round to the same float are told apart by their exact values.
    fn order(self, other: Self) -> Ordering {
        let parts = |number| match number {
            Self::Int(integer) => (integer as f64, i128::from(integer)),
            Self::Float(float) => (float + 0.0, float as i128),
        };
        let (a, whole_a) = parts(self);
        let (b, whole_b) = parts(other);
        a.total_cmp(&b).then(whole_a.cmp(&whole_b))
    }
}
