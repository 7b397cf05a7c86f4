//! An index for a long list that is searched often, so that `x in xs` in a loop is linear.

use super::{DictKind, Fallible, Heap, Id, Object, Value};

/// A shorter list is quicker to scan.
const SHORTEST: usize = 64;
/// Building an index costs about as much as scanning the list this many times.
const SCANS_PER_BUILD: usize = 16;

/// What searches have learnt of a list. A change to the items that it covers drops it.
#[derive(Debug, Clone, Default)]
pub(super) struct Search {
    /// How many items searches have looked at.
    scanned: usize,
    /// A dict from each of the first `covered` items to its position, or to a list of them.
    pub(super) positions: Option<Id>,
    pub(super) covered: usize,
}

/// Whether `value` is equal only to values that are also these, and hash as it does.
fn is_scalar(value: Value) -> bool {
    matches!(value, Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Str(_))
}

impl Heap {
    /// The first position from `start` on at which the list may have this item.
    pub(crate) fn search_start(&mut self, list: Id, item: Value, start: usize) -> Fallible<usize> {
        let Object::List(contents) = self.contents(list) else { return Ok(start) };
        let Some(&Search { positions: Some(positions), covered, .. }) = contents.search.as_deref()
        else {
            return Ok(start);
        };
        if !is_scalar(item) {
            return Ok(start);
        }
        let found = self.dict_get(positions, item)?;
        let known = match found {
            Some(Value::List(several)) => self.list(several)?,
            _ => found.as_slice(),
        };
        let is_before =
            |position: &Value| matches!(position, Value::Int(at) if (*at as usize) < start);
        Ok(match known.get(known.partition_point(is_before)) {
            Some(Value::Int(position)) => *position as usize,
            _ => covered.max(start),
        })
    }

    /// Notes that a search looked at this many items, and indexes the list once that pays.
    pub(crate) fn note_search(&mut self, list: Id, scanned: usize) -> Fallible<()> {
        // A look-ahead could not undo a change to the index.
        if scanned < SHORTEST || self.is_scratch() {
            return Ok(());
        }
        let Some(Object::List(contents)) = self.contents_mut(list) else { return Ok(()) };
        let length = contents.items().len();
        let mut search = contents.search.take().unwrap_or_default();
        search.scanned = search.scanned.saturating_add(scanned);
        if search.scanned / SCANS_PER_BUILD > length - search.covered {
            self.extend_index(list, &mut search)?;
        }
        if let Some(Object::List(contents)) = self.contents_mut(list) {
            contents.search = Some(search);
        }
        Ok(())
    }

    fn extend_index(&mut self, list: Id, search: &mut Search) -> Fallible<()> {
        let positions = match search.positions {
            Some(positions) => positions,
            None => self.new_dict(DictKind::Plain, 0)?,
        };
        search.positions = Some(positions);
        search.scanned = 0;
        while let Some(&item) = self.list(list)?.get(search.covered)
            && is_scalar(item)
        {
            self.step(1)?;
            let position = Value::count(search.covered);
            match self.dict_get(positions, item)? {
                Some(Value::List(several)) => self.list_push(several, position)?,
                Some(first) => {
                    let both = self.new_list(vec![first, position])?;
                    self.dict_set(positions, item, both)?;
                }
                None => _ = self.dict_set(positions, item, position)?,
            }
            search.covered += 1;
        }
        Ok(())
    }
}
