//! Indexes that keep a repeated lookup in one large value from being quadratic. They last one run.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use regex::Regex;

use crate::error::Fallible;
use crate::meter::{Charge, Meter};
use crate::value::{List, Text, Value};

#[derive(Default)]
pub(crate) struct Caches {
    members: Recent<List, Option<MemberIndex>>,
    characters: Recent<Text, CharacterIndex>,
    pub(crate) regexes: Recent<(Text, i64), Arc<Regex>>,
}

/// The few entries used last, newest first.
pub(crate) struct Recent<Key, Entry>(Vec<(Key, Entry)>);

impl<Key, Entry> Default for Recent<Key, Entry> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Key, Entry> Recent<Key, Entry> {
    const KEPT: usize = 32;

    pub(crate) fn find(&mut self, is_key: impl Fn(&Key) -> bool) -> Option<&mut Entry> {
        let index = self.0.iter().position(|(key, _)| is_key(key))?;
        self.0.get_mut(..=index)?.rotate_right(1);
        self.0.first_mut().map(|(_, entry)| entry)
    }

    pub(crate) fn insert(&mut self, key: Key, entry: Entry) {
        self.0.truncate(Self::KEPT - 1);
        self.0.insert(0, (key, entry));
    }

    /// Forgets values that only the cache still holds, so that it costs the program no memory.
    fn retain(&mut self, is_in_use: impl Fn(&Key) -> bool) {
        self.0.retain(|(key, _)| is_in_use(key));
    }
}

type MemberIndex = (HashMap<Value, Occurrences>, Charge);

#[derive(Clone, Copy, Default)]
struct Occurrences {
    /// Means nothing where `count` is 0.
    first: usize,
    count: usize,
}

/// Where `item` is in `list`, if that has a hash index. A long list gets one the second time it is searched.
#[expect(
    clippy::mutable_key_type,
    reason = "only a value's memory charge is mutable, and it is not hashed"
)]
fn look_up(meter: &mut Meter, list: &List, item: &Value) -> Fallible<Option<Occurrences>> {
    const WORTH_INDEXING: usize = 16;
    if list.len() < WORTH_INDEXING {
        return Ok(None);
    }
    meter.walk(item)?;
    match meter.caches.members.find(|known| known.is_same(list)) {
        Some(Some((members, _))) => Ok(Some(members.get(item).copied().unwrap_or_default())),
        Some(None) => {
            let charge = meter.charge(list.len() * 2 * size_of::<(Value, Occurrences)>())?;
            meter.walk(&Value::List(list.clone()))?;
            let mut members = HashMap::with_capacity(list.len());
            for (at, member) in list.iter().enumerate() {
                members.entry(member).or_insert(Occurrences { first: at, count: 0 }).count += 1;
            }
            let found = members.get(item).copied().unwrap_or_default();
            if let Some(entry) = meter.caches.members.find(|known| known.is_same(list)) {
                *entry = Some((members, charge));
            }
            Ok(Some(found))
        }
        None => {
            meter.caches.members.retain(List::is_shared);
            meter.caches.members.insert(list.clone(), None);
            Ok(None)
        }
    }
}

/// `item in list`.
pub(crate) fn contains(meter: &mut Meter, list: &List, item: &Value) -> Fallible<bool> {
    item_position(meter, list, item, 0).map(|found| found.is_some())
}

/// The first position of `item`, from `start` on.
pub(crate) fn item_position(
    meter: &mut Meter,
    list: &List,
    item: &Value,
    start: usize,
) -> Fallible<Option<usize>> {
    match look_up(meter, list, item)? {
        Some(Occurrences { count: 0, .. }) => return Ok(None),
        Some(Occurrences { first, .. }) if first >= start => return Ok(Some(first)),
        _ => {}
    }
    for at in start..list.len() {
        if list.at(at).equals(item, meter)? {
            return Ok(Some(at));
        }
    }
    Ok(None)
}

/// How often `item` occurs.
pub(crate) fn item_count(meter: &mut Meter, list: &List, item: &Value) -> Fallible<usize> {
    match look_up(meter, list, item)? {
        Some(known) => Ok(known.count),
        None => list
            .iter()
            .try_fold(0, |count, member| Ok(count + usize::from(member.equals(item, meter)?))),
    }
}

/// Where every [`STRIDE`]th character of a text starts. Empty for ASCII.
struct CharacterIndex {
    count: usize,
    offsets: Vec<usize>,
}

const STRIDE: usize = 128;

fn with_index<T>(
    meter: &mut Meter,
    text: &Text,
    read: impl FnOnce(&CharacterIndex) -> T,
) -> Fallible<T> {
    let is_long = text.len() > STRIDE * 4;
    if is_long
        && let Some(index) =
            meter.caches.characters.find(|known| std::ptr::eq::<str>(&**known, &**text))
    {
        return Ok(read(index));
    }
    meter.scan(text.len())?;
    let index = if text.is_ascii() {
        CharacterIndex { count: text.len(), offsets: Vec::new() }
    } else {
        let offsets = text.char_indices().step_by(STRIDE).map(|(offset, _)| offset).collect();
        CharacterIndex { count: text.chars().count(), offsets }
    };
    let found = read(&index);
    if is_long {
        meter.caches.characters.retain(Text::is_shared);
        meter.caches.characters.insert(text.clone(), index);
    }
    Ok(found)
}

/// The number of code points.
pub(crate) fn character_count(meter: &mut Meter, text: &Text) -> Fallible<usize> {
    with_index(meter, text, |index| index.count)
}

/// The code points in `range`, which must be within the text.
pub(crate) fn characters<'t>(
    meter: &mut Meter,
    text: &'t Text,
    range: Range<usize>,
) -> Fallible<&'t str> {
    with_index(meter, text, |index| {
        let offset = |position: usize| {
            if index.offsets.is_empty() {
                return Some(position);
            }
            let base = *index.offsets.get(position / STRIDE)?;
            Some(base + text.get(base..)?.char_indices().nth(position % STRIDE)?.0)
        };
        let [start, end] =
            [range.start, range.end].map(|position| offset(position).unwrap_or(text.len()));
        text.get(start..end).unwrap_or_default()
    })
}
