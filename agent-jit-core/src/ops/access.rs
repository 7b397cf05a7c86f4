//! Fields, indexes and slices.

use crate::builtins::Args;
use crate::caches::{character_count, characters};
use crate::error::{Fallible, RunError, bail};
use crate::meter::Meter;
use crate::value::{List, Value};
use crate::wording::{clip, counted, did_you_mean};

/// What reading something that is not there gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Absent {
    Error,
    /// Null, for a field that is declared optional.
    Null,
    /// Null, also when what holds it is null. For the path to a page's cursor.
    NullThroughout,
}

#[inline]
pub(super) fn field(
    meter: &mut Meter,
    holder: &Value,
    name: &str,
    absent: Absent,
) -> Fallible<Value> {
    match holder {
        Value::Object(object) => match object.get(name) {
            Some(value) => Ok(value),
            None if absent == Absent::Error => Err(missing_field(holder, name)),
            None => Ok(Value::Null),
        },
        Value::List(list) => field_of_each(meter, list, name, absent),
        Value::Null if absent == Absent::NullThroughout => Ok(Value::Null),
        _ => Err(not_an_object(holder, name)),
    }
}

fn field_of_each(meter: &mut Meter, list: &List, name: &str, absent: Absent) -> Fallible<Value> {
    List::try_collect(meter, list.iter(), |meter, item| field(meter, &item, name, absent))
        .map(Value::List)
}

#[cold]
fn missing_field(holder: &Value, name: &str) -> RunError {
    let fields = holder
        .as_object()
        .into_iter()
        .flat_map(|object| object.fields().take(200).map(|(name, _)| name));
    let guess = did_you_mean(name, fields);
    let name = clip(name, 60);
    let advice =
        if guess.is_empty() { format!("; .get({name:?}) gives null instead") } else { guess };
    RunError::data(format!("no field `{name}` in {}{advice}", holder.shape()))
}

#[cold]
fn not_an_object(holder: &Value, name: &str) -> RunError {
    let advice = match holder {
        Value::Null => "; test for it first, as in x.field if x else None",
        Value::Text(text) if text.trim_start().starts_with(['{', '[']) => {
            "; parse it first with json.loads(text)"
        }
        _ => "",
    };
    RunError::data(format!("cannot read field `{}` of {}{advice}", clip(name, 60), holder.shape()))
}

/// A row's field of exactly this name, or else the end of the dotted path.
pub(crate) fn key_path(row: &Value, path: &str) -> Option<Value> {
    let step = |holder: Value, name| {
        if holder.is_null() { Some(holder) } else { holder.as_object()?.get(name) }
    };
    row.as_object()?.get(path).or_else(|| path.split('.').try_fold(row.clone(), step))
}

pub(super) fn index(
    meter: &mut Meter,
    holder: &Value,
    key: &Value,
    absent: Absent,
) -> Fallible<Value> {
    let length = match (holder, key) {
        (Value::Object(object), _) => {
            return match object.lookup(meter, key)? {
                None if absent == Absent::Error && key.is_null() => {
                    Err(missing_field(holder, "null"))
                }
                None if absent == Absent::Error => Err(missing_field(holder, &key.display(meter)?)),
                found => Ok(found.unwrap_or_default()),
            };
        }
        (Value::Null, _) if absent == Absent::NullThroughout => return Ok(Value::Null),
        (Value::List(_), Value::Text(name)) => {
            bail!("a list has no key {:?}; it is {}", clip(name, 60), holder.shape())
        }
        (_, Value::Text(name)) => return Err(not_an_object(holder, name)),
        (Value::List(list), _) => list.len(),
        (Value::Text(text), _) => character_count(meter, text)?,
        _ => return Err(holder.mismatch("a list, string or object to index")),
    };
    let position = key.as_position().ok_or_else(|| key.mismatch("an integer index"))?;
    let from_start =
        if position < 0 { position.saturating_add_unsigned(length as u64) } else { position };
    match (usize::try_from(from_start).ok().filter(|index| *index < length), holder) {
        (Some(index), Value::List(list)) => Ok(list.at(index)),
        (Some(index), Value::Text(text)) => {
            characters(meter, text, index..index + 1).and_then(|one| Value::text(meter, one))
        }
        _ if absent == Absent::NullThroughout => Ok(Value::Null),
        (_, Value::Text(_)) => {
            bail!("index {position} is outside a string of {}", counted(length, "character"))
        }
        _ => bail!("index {position} is outside a list of {}", counted(length, "item")),
    }
}

pub(super) fn slice(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let holder = args.get(0);
    let length = match holder {
        Value::List(list) => list.len(),
        Value::Text(text) => character_count(meter, text)?,
        other => return Err(other.mismatch("a list or string to slice")),
    };
    let step = args.optional(3, Args::integer)?.unwrap_or(1);
    if step == 0 {
        bail!("a slice's step cannot be zero");
    }
    // A backward slice runs from its start down to just above its stop, so both bounds move up by one.
    let bound = |position: i64| {
        let from_start =
            if position < 0 { position.saturating_add_unsigned(length as u64) } else { position };
        usize::try_from(from_start.saturating_add(i64::from(step < 0)).max(0))
            .map_or(length, |index| index.min(length))
    };
    let (start, stop) =
        (args.optional(1, Args::integer)?.map(bound), args.optional(2, Args::integer)?.map(bound));
    let (low, high) = if step > 0 { (start, stop) } else { (stop, start) };
    let range = low.unwrap_or(0)..high.unwrap_or(length).max(low.unwrap_or(0));
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    match holder {
        Value::List(list) if step > 0 => {
            Value::list(meter, range.step_by(stride).map(|index| list.at(index)))
        }
        Value::List(list) => {
            Value::list(meter, range.rev().step_by(stride).map(|index| list.at(index)))
        }
        _ => {
            let part = characters(meter, args.text(0)?, range)?;
            if step == 1 {
                return Value::text(meter, part);
            }
            meter.step(part.len())?;
            let picked: String = if step > 0 {
                part.chars().step_by(stride).collect()
            } else {
                part.chars().rev().step_by(stride).collect()
            };
            Value::text(meter, &picked)
        }
    }
}
