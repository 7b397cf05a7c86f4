//! A run's objects, and its allowance of memory and steps.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use foldhash::fast::RandomState;
use serde_json::Value as Json;

use super::kept::{Kept, Pool, Share};
use super::scratch::Scratch;
use super::text::Cursors;
use super::{Fallible, Fault, Id, Knowledge, Meter, Need, Object, Value, class};
use crate::error::RunError;
use crate::limits::Limits;
use crate::wording::clip;

/// Scanning or copying this many bytes counts as one step.
const BYTES_PER_STEP: usize = 16;
/// Less garbage than this is not worth a collection.
const LEAST_GARBAGE: usize = 4 << 20;

pub(crate) struct Heap {
    pub(super) slots: Vec<Slot>,
    pub(super) free: Vec<Id>,
    pub(super) memory: Memory,
    /// How to undo a look-ahead's changes, while there is one.
    pub(super) scratch: Option<Box<Scratch>>,
    /// The number of the latest look-ahead.
    pub(super) epoch: u32,
    pub(super) hasher: RandomState,
    pub(super) cursors: Cursors,
    /// How many iterators are asking the one inside them for an item.
    pub(super) depth: usize,
    pub(super) has_default_dicts: bool,
    pub(crate) meter: Meter,
    /// The time since 1970 that the program sees, until an effect or a sleep moves it on.
    pub(crate) time: Option<Duration>,
    /// What `print` wrote, up to a little more than can be shown.
    pub(crate) output: String,
    output_limit: usize,
    /// The bytes that `print` wrote past the limit.
    pub(crate) output_dropped: usize,
    caches: Vec<Box<dyn Any + Send>>,
}

#[derive(Debug)]
pub(super) struct Slot {
    pub(super) object: Object,
    /// The look-ahead that made this object or has saved it, and so may change it freely.
    pub(super) epoch: u32,
    pub(super) knowledge: Knowledge,
    pub(super) is_marked: bool,
}

/// All in bytes.
#[derive(Debug)]
pub(super) struct Memory {
    limit: usize,
    /// What the last collection kept, and all that was allocated since.
    used: usize,
    /// When `used` passes this, it is time to collect.
    pub(super) threshold: usize,
    /// All tool results so far.
    received: usize,
    kept: Kept,
    share: Share,
}

impl Memory {
    /// Starts over from what a collection kept.
    pub(super) fn reset(&mut self, live: usize) -> Result<(), RunError> {
        // Near the limit collections come closer together, but never so close as to be quadratic.
        let room = self.limit.saturating_sub(live).max(self.limit / 8);
        self.used = live;
        self.threshold = live.saturating_add(live.max(LEAST_GARBAGE).min(room));
        if live > self.limit {
            return Err(self.error());
        }
        self.kept.sweep();
        self.update_share(0)
    }

    /// Tells the pool what this run holds, or will with this much more. Most runs hold too little to matter.
    fn update_share(&mut self, more: usize) -> Result<(), RunError> {
        let bytes = self.used.saturating_add(self.kept.bytes).saturating_add(more);
        self.share.resize(if bytes < LEAST_GARBAGE { 0 } else { bytes })
    }

    #[cold]
    fn error(&self) -> RunError {
        RunError::limit("memory", format_args!("{} bytes", self.limit))
    }
}

impl Heap {
    pub(crate) fn new(limits: &Limits, meter: Meter, pool: &Pool) -> Self {
        let limit = limits.memory_bytes;
        Self {
            slots: Vec::with_capacity(15),
            free: Vec::new(),
            memory: Memory {
                limit,
                used: 0,
                threshold: LEAST_GARBAGE.min(limit),
                received: 0,
                kept: Kept::new(limits.kept_bytes),
                share: Share::new(pool.clone(), limits.total_bytes),
            },
            scratch: None,
            epoch: 0,
            hasher: RandomState::default(),
            cursors: Cursors::default(),
            depth: 0,
            has_default_dicts: false,
            meter,
            time: None,
            output: String::new(),
            output_limit: limits.result_bytes,
            output_dropped: 0,
            caches: Vec::new(),
        }
    }

    /// Pays for work, before it is done. A step is about one operator or one item.
    #[inline]
    pub(crate) fn step(&self, count: usize) -> Fallible<()> {
        Ok(self.meter.step(count)?)
    }

    /// Pays for reading or copying this many bytes.
    #[inline]
    pub(crate) fn scan(&self, bytes: usize) -> Fallible<()> {
        self.step(bytes / BYTES_PER_STEP)
    }

    /// Fails unless this many more bytes could be held. It comes before building anything large, or
    /// as it grows. Garbage counts until the next collection, so twice the limit is allowed here.
    #[inline]
    pub(crate) fn check_room(&self, bytes: usize) -> Fallible<()> {
        let Memory { limit, used, .. } = self.memory;
        if bytes > limit || used.saturating_add(bytes) > limit.saturating_mul(2) {
            return Err(self.memory.error().into());
        }
        Ok(())
    }

    /// [`Heap::check_room`] for a list of this length, and pays for filling it.
    #[inline]
    pub(crate) fn check_room_for_items(&self, count: usize) -> Fallible<()> {
        let bytes = count.saturating_mul(size_of::<Value>());
        self.check_room(bytes)?;
        self.step(count / 4)
    }

    /// Counts memory that an object is about to gain.
    #[inline]
    pub(crate) fn reserve(&mut self, bytes: usize) -> Fallible<()> {
        self.memory.used = self.memory.used.saturating_add(bytes);
        if self.memory.used > self.memory.threshold || bytes > self.memory.limit {
            self.memory.used -= bytes;
            self.check_room(bytes)?;
            self.memory.update_share(bytes)?;
            self.memory.used += bytes;
            self.meter.pause_at(0);
        }
        Ok(())
    }

    /// Counts a tool's result as kept for as long as anything of the run holds it.
    pub(crate) fn keep_result(&mut self, result: &Arc<Json>, bytes: usize) {
        self.memory.kept.add(result, bytes);
    }

    /// Counts what is kept until the run ends.
    pub(crate) fn keep_bytes(&mut self, bytes: usize) {
        self.memory.kept.bytes = self.memory.kept.bytes.saturating_add(bytes);
    }

    /// Whether what is kept may be past a limit. Only a collection can tell.
    pub(crate) fn may_keep_too_much(&mut self) -> bool {
        let memory = &mut self.memory;
        memory.kept.should_sweep()
            || (memory.kept.bytes >= LEAST_GARBAGE && memory.update_share(0).is_err())
    }

    /// After a collection, fails if too much is kept.
    pub(crate) fn check_kept(&self) -> Result<(), RunError> {
        self.memory.kept.check()
    }

    /// How many more bytes of results could be kept.
    pub(crate) fn room_to_keep(&self) -> usize {
        self.memory.kept.room().min(self.memory.share.room())
    }

    /// Notes a tool's result. It is not one of the program's own values, but brings a collection nearer.
    pub(crate) fn note_received(&mut self, bytes: usize) {
        self.memory.received = self.memory.received.saturating_add(bytes);
        self.memory.threshold = self.memory.threshold.saturating_sub(bytes / 4);
        if self.should_collect() {
            self.meter.pause_at(0);
        }
    }

    /// Notes an earlier run's value, which may be copied out like a tool's result.
    pub(crate) fn note_recalled(&mut self, bytes: usize) {
        self.note_received(bytes.saturating_sub(self.memory.received));
    }

    /// The most that a copy of a value may take on its way to a tool or to the caller.
    pub(super) fn copy_allowance(&self) -> usize {
        self.memory.limit.saturating_add(self.memory.received)
    }

    pub(crate) fn memory_error(&self) -> Fault {
        self.memory.error().into()
    }

    pub(crate) fn should_collect(&self) -> bool {
        self.memory.used > self.memory.threshold
    }

    #[inline]
    pub(crate) fn allocate(&mut self, object: Object) -> Fallible<Id> {
        self.reserve(size_of::<Slot>() + object.bytes())?;
        let mut slot = Slot { object, epoch: 0, knowledge: Knowledge::Known, is_marked: false };
        if self.scratch.is_some() {
            slot.epoch = self.epoch;
            slot.knowledge = Knowledge::of(&slot.object);
        }
        self.place(slot)
    }

    /// For a part of a tool's result. It existed before any look-ahead that first asks for it.
    #[inline]
    pub(super) fn allocate_part(&mut self, object: Object) -> Fallible<Id> {
        self.reserve(size_of::<Slot>())?;
        self.place(Slot { object, epoch: 0, knowledge: Knowledge::Known, is_marked: false })
    }

    #[inline]
    fn place(&mut self, slot: Slot) -> Fallible<Id> {
        if let Some(id) = self.free.pop()
            && let Some(free) = self.slots.get_mut(id.0 as usize)
        {
            *free = slot;
            return Ok(id);
        }
        let id = u32::try_from(self.slots.len()).map_err(|_| self.memory_error())?;
        self.slots.push(slot);
        Ok(Id(id))
    }

    /// The object, unless a look-ahead does not know all of it.
    #[inline]
    pub(crate) fn object(&self, id: Id) -> Fallible<&Object> {
        match self.slots.get(id.0 as usize) {
            Some(slot) if slot.knowledge == Knowledge::Known => Ok(&slot.object),
            _ => Err(Fault::Unknown),
        }
    }

    /// The object to change. A look-ahead first saves all of it, so small changes to a list or a
    /// dict have methods of their own.
    #[inline]
    pub(crate) fn object_mut(&mut self, id: Id) -> Fallible<&mut Object> {
        self.object(id)?;
        self.save(id);
        self.contents_mut(id).ok_or(Fault::Unknown)
    }

    /// The object, however little a look-ahead knows of it.
    #[inline]
    pub(crate) fn contents(&self, id: Id) -> &Object {
        self.slots.get(id.0 as usize).map_or(&Object::Free, |slot| &slot.object)
    }

    /// The object to change with no record for a look-ahead to undo.
    #[inline]
    pub(crate) fn contents_mut(&mut self, id: Id) -> Option<&mut Object> {
        self.slots.get_mut(id.0 as usize).map(|slot| &mut slot.object)
    }

    /// The `TypeError` for finding `value` where `expected` was needed.
    #[cold]
    pub(crate) fn mismatch(&self, value: Value, expected: &str) -> Fault {
        if value.is_unknown() {
            return Fault::Unknown;
        }
        Fault::new(&class::TYPE_ERROR, format!("expected {expected}, got {}", self.describe(value)))
    }

    /// A few words that show what a value is.
    pub(crate) fn describe(&self, value: Value) -> String {
        match value {
            Value::None => "None".to_owned(),
            Value::Int(integer) => format!("the int {integer}"),
            Value::Str(id) => format!("the str {:?}", clip(self.str_at(id), 60)),
            other => self.class_of(other).name.to_owned(),
        }
    }

    /// The time since 1970.
    pub(crate) fn now(&self) -> Fallible<Duration> {
        self.time.ok_or(Fault::Needs(Need::Clock))
    }

    /// Adds to the run's printed output.
    pub(crate) fn print(&mut self, text: &str) {
        if self.scratch.is_some() {
            return;
        }
        let room = match self.output_dropped {
            0 => self.output_limit.saturating_sub(self.output.len()),
            _ => 0,
        };
        let (kept, dropped) = text.split_at(text.floor_char_boundary(room));
        self.output.push_str(kept);
        self.output_dropped = self.output_dropped.saturating_add(dropped.len());
    }

    /// The run's one `T`, such as its compiled patterns. It must hold no values, and bound its size.
    pub(crate) fn cache<T: Any + Send + Default>(&mut self) -> Fallible<&mut T> {
        if !self.caches.iter().any(|cache| cache.is::<T>()) {
            self.caches.push(Box::new(T::default()));
        }
        let found = self.caches.iter_mut().find_map(|cache| cache.downcast_mut());
        found.ok_or_else(|| Fault::internal("a cache is missing"))
    }
}
