//! The statistics that sort or count, and so work on any data that can be compared.

use super::{data_points, error};
use crate::library::modules::math::floats::real;
use crate::operator::Binary;
use crate::ops;
use crate::value::{Arguments, DictKind, Fallible, Fault, Heap, Value, raise};

/// The two middle items, which are one item if the count is odd.
pub(super) struct Middle {
    pub(super) low: Value,
    pub(super) high: Value,
    is_one_item: bool,
}

fn sorted(heap: &mut Heap, iterable: Value, least: usize) -> Fallible<Vec<Value>> {
    let items = data_points(heap, iterable, least)?;
    ops::sort(heap, &items, false)?.into_iter().map(|position| at(&items, position)).collect()
}

fn at(items: &[Value], position: usize) -> Fallible<Value> {
    items.get(position).copied().ok_or_else(|| Fault::internal("a data point is missing"))
}

pub(super) fn middle(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Middle> {
    let items = sorted(heap, arguments.get(0), 1)?;
    Ok(Middle {
        low: at(&items, (items.len() - 1) / 2)?,
        high: at(&items, items.len() / 2)?,
        is_one_item: items.len() % 2 == 1,
    })
}

pub(super) fn median(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let middle = middle(heap, arguments)?;
    if middle.is_one_item {
        return Ok(middle.low);
    }
    let sum = ops::binary(heap, Binary::Add, middle.low, middle.high)?;
    ops::binary(heap, Binary::Divide, sum, Value::Int(2))
}

pub(super) fn median_grouped(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let items = sorted(heap, arguments.get(0), 1)?;
    let middle = at(&items, items.len() / 2)?;
    let center = real(heap, middle)?;
    let interval = real(heap, arguments.given(1).unwrap_or(Value::Int(1)))?;
    let mut below = 0.0;
    let mut within = 0.0;
    for item in &items {
        below += f64::from(ops::less(heap, *item, middle)?);
        within += f64::from(heap.equals(*item, middle)?);
    }
    let half = items.len() as f64 / 2.0;
    Ok(Value::Float(center - interval / 2.0 + interval * (half - below) / within))
}

pub(super) fn quantiles(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let parts = heap.int(arguments.given(1).unwrap_or(Value::Int(4)))?;
    if parts < 1 {
        return Err(error("n must be at least 1"));
    }
    let items = sorted(heap, arguments.get(0), 2)?;
    let is_inclusive = match arguments.given(2).map(|method| heap.str(method)).transpose()? {
        Some("inclusive") => true,
        Some("exclusive") | None => false,
        Some(_) => raise!(VALUE_ERROR, "method must be 'exclusive' or 'inclusive'"),
    };
    heap.check_room_for_items(usize::try_from(parts).unwrap_or(usize::MAX))?;
    let count = items.len() as i64;
    let mut cuts = Vec::new();
    for cut in 1..parts {
        heap.step(4)?;
        // Where the cut falls among the items, in steps of `1 / parts`.
        let position = if is_inclusive { cut * (count - 1) } else { cut * (count + 1) - parts };
        let index = position.div_euclid(parts).clamp(0, count - 2);
        let past = position - index * parts;
        let low = at(&items, index as usize)?;
        let high = at(&items, index as usize + 1)?;
        let low = ops::binary(heap, Binary::Multiply, low, Value::Int(parts - past))?;
        let high = ops::binary(heap, Binary::Multiply, high, Value::Int(past))?;
        let sum = ops::binary(heap, Binary::Add, low, high)?;
        cuts.push(ops::binary(heap, Binary::Divide, sum, Value::Int(parts))?);
    }
    heap.new_list(cuts)
}

/// The most common items, in the order in which they first come.
pub(super) fn modes(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Vec<Value>> {
    let items = data_points(heap, arguments.get(0), 0)?;
    let counts = heap.new_dict(DictKind::Plain, 0)?;
    let mut most = 0;
    for item in items {
        let count = match heap.dict_get(counts, item)? {
            Some(Value::Int(count)) => count + 1,
            _ => 1,
        };
        heap.dict_set(counts, item, Value::Int(count))?;
        most = most.max(count);
    }
    let mut modes = Vec::new();
    for (item, count) in heap.dict_entries(counts)? {
        if heap.int(count)? == most {
            modes.push(item);
        }
    }
    Ok(modes)
}
