//! Reading and changing slices. Bounds are a start, a stop and a step, each `None` if absent.

use num_traits::Signed;

use super::access::{length, refusal};
use crate::value::{Fallible, Fault, Heap, Id, Range, Value, raise};

/// The positions that a slice picks from a sequence of a known length.
#[derive(Clone, Copy)]
struct Slice(Range);

impl Slice {
    fn new(heap: &mut Heap, sequence: Value, [start, stop, step]: [Value; 3]) -> Fallible<Self> {
        let length = length(heap, sequence)? as i64;
        let step = slice_bound(heap, step)?.unwrap_or(1);
        if step == 0 {
            raise!(VALUE_ERROR, "slice step cannot be zero");
        }
        let (first, last) = if step > 0 { (0, length) } else { (length - 1, -1) };
        let place = |index: i64| {
            let from_start = if index < 0 { index.saturating_add(length) } else { index };
            from_start.clamp(first.min(last), first.max(last))
        };
        let start = slice_bound(heap, start)?.map_or(first, place);
        let stop = slice_bound(heap, stop)?.map_or(last, place);
        Ok(Self(Range { start, stop, step }))
    }

    fn len(self) -> usize {
        self.0.len() as usize
    }

    fn positions(self) -> impl Iterator<Item = usize> {
        (0..self.0.len() as i64).map(move |count| (self.0.start + count * self.0.step) as usize)
    }

    /// From its lowest position to its highest.
    fn extent(self) -> std::ops::Range<usize> {
        let first = self.0.start.max(0) as usize;
        let Some(steps) = self.len().checked_sub(1) else { return first..first };
        let last = (self.0.start + steps as i64 * self.0.step) as usize;
        first.min(last)..first.max(last) + 1
    }

    fn pick<T: Copy>(self, items: &[T]) -> Vec<T> {
        if self.0.step == 1 {
            return items.get(self.extent()).unwrap_or_default().to_vec();
        }
        self.positions().filter_map(|position| items.get(position).copied()).collect()
    }
}

/// A slice's bound, unless it is `None`. One past 64 bits is as good as the largest within them.
pub(crate) fn slice_bound(heap: &Heap, bound: Value) -> Fallible<Option<i64>> {
    match bound {
        Value::None => Ok(None),
        Value::Big(_) => {
            let is_negative = heap.as_integer(bound).is_some_and(|bound| bound.is_negative());
            Ok(Some(if is_negative { -i64::MAX } else { i64::MAX }))
        }
        _ => heap.int(bound).map(Some),
    }
}

/// `base[start:stop:step]`
pub(crate) fn get_slice(heap: &mut Heap, base: Value, bounds: [Value; 3]) -> Fallible<Value> {
    match base {
        Value::List(id) | Value::Tuple(id) => {
            let slice = Slice::new(heap, base, bounds)?;
            heap.check_room_for_items(slice.len())?;
            let items = slice.pick(heap.partial_list(id)?);
            if matches!(base, Value::List(_)) {
                heap.new_list(items)
            } else {
                heap.new_tuple(items)
            }
        }
        Value::Str(id) => {
            let slice = Slice::new(heap, base, bounds)?;
            slice_text(heap, id, slice)
        }
        Value::Bytes(_) => {
            let bytes = Slice::new(heap, base, bounds)?.pick(&heap.bytes(base)?);
            heap.new_bytes(&bytes)
        }
        Value::Range(id) => {
            let Slice(slice) = Slice::new(heap, base, bounds)?;
            let range = slice_range(heap.range(id)?, slice);
            heap.new_range(range.ok_or_else(|| Fault::unsupported("a range must fit in 64 bits"))?)
        }
        _ => Err(refusal(heap, base, "cannot be sliced")),
    }
}

fn slice_range(range: Range, slice: Range) -> Option<Range> {
    let item = |position: i64| range.start.checked_add(range.step.checked_mul(position)?);
    let step = range.step.checked_mul(slice.step)?;
    Some(Range { start: item(slice.start)?, stop: item(slice.stop)?, step })
}

fn slice_text(heap: &mut Heap, id: Id, slice: Slice) -> Fallible<Value> {
    let extent = slice.extent();
    let start = heap.byte_offset(id, extent.start)?;
    let end = heap.byte_offset(id, extent.end)?;
    let text = heap.text(Value::Str(id))?;
    let part = text.get(start..end).unwrap_or_default();
    let step = slice.0.step;
    if step == 1 {
        return heap.new_str(part);
    }
    heap.step(part.len() / 4)?;
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    if step > 0 {
        heap.new_string(part.chars().step_by(stride).collect())
    } else {
        heap.new_string(part.chars().rev().step_by(stride).collect())
    }
}

/// `base[start:stop:step] = value`
pub(crate) fn set_slice(
    heap: &mut Heap,
    base: Value,
    bounds: [Value; 3],
    value: Value,
) -> Fallible<()> {
    let Value::List(id) = base else {
        return Err(refusal(heap, base, "does not support slice assignment"));
    };
    let slice = Slice::new(heap, base, bounds)?;
    let items = heap.items(value)?;
    if items.len() == slice.len() {
        for (position, item) in slice.positions().zip(items) {
            heap.list_set(id, position, item)?;
        }
        return Ok(());
    }
    if slice.0.step != 1 {
        raise!(VALUE_ERROR, "cannot assign {} items to a slice of {}", items.len(), slice.len());
    }
    heap.scan(heap.list_len(id)?.saturating_sub(slice.extent().start))?;
    heap.reserve(size_of_val(items.as_slice()))?;
    heap.list_mut(id)?.splice(slice.extent(), items);
    Ok(())
}

/// `del base[start:stop:step]`
pub(crate) fn delete_slice(heap: &mut Heap, base: Value, bounds: [Value; 3]) -> Fallible<()> {
    let Value::List(id) = base else {
        return Err(refusal(heap, base, "does not support slice deletion"));
    };
    let slice = Slice::new(heap, base, bounds)?;
    let extent = slice.extent();
    let stride = slice.0.step.unsigned_abs();
    heap.scan(heap.list_len(id)?.saturating_sub(extent.start) + extent.len() * 4)?;
    let items = heap.list_mut(id)?;
    let mut kept = Vec::new();
    for (offset, item) in (0u64..).zip(items.get(extent.clone()).unwrap_or_default()) {
        if !offset.is_multiple_of(stride) {
            kept.push(*item);
        }
    }
    items.splice(extent, kept);
    Ok(())
}
