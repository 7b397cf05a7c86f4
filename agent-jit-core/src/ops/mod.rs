//! Operations on values. Each takes all of its operands ready, and calls no tool.

mod access;
mod arithmetic;
mod compare;
mod format;

use std::sync::Arc;

pub(crate) use access::{Absent, key_path};
pub(crate) use arithmetic::Arithmetic;
pub(crate) use compare::Comparison;
pub(crate) use format::Spec;

use crate::builtins::{Args, Function};
use crate::error::{Fallible, bail};
use crate::meter::Meter;
use crate::types::Kinds;
use crate::value::{
    Keys, List, ListBuilder, Notation, Object, ObjectBuilder, Text, TextBuilder, Value,
};

/// Each comment lists the operands.
#[derive(Debug, Clone)]
pub(crate) enum Op {
    /// An object, or a list of them.
    Field(Text, Absent),
    /// Anything. Null unless it is an object with the field.
    RowField(Text),
    /// A row, and a field's name or a dotted path.
    KeyPath,
    /// A container, and a position or key.
    Index(Absent),
    /// A list or string, then start, stop and step.
    Slice,
    /// A list that must have `of` items.
    Part {
        index: usize,
        of: usize,
    },
    Not,
    Negate,
    Arithmetic(Arithmetic),
    Compare(Comparison),
    /// Two lists, taken as sets.
    CompareSets(Comparison),
    /// Two lists. The items of the first that the second has, or lacks.
    KeepMembers(bool),
    /// A list, or an object for its keys.
    Items,
    /// A list, which is kept, or anything else, which becomes a list of one.
    Wrapped,
    /// The items.
    List,
    /// Lists.
    Concatenate,
    /// A value for each key.
    Record(Arc<Keys>),
    /// An object, then a value for each key.
    Extend(Arc<Keys>),
    /// Keys and values, alternating.
    Pairs,
    /// Objects, the later ones winning.
    Merge,
    /// A row, then the value that each key must equal.
    Matches(Arc<Keys>),
    /// A predicate's result, which must be a boolean or null.
    RequireBool,
    /// The parts of an f-string.
    Template,
    /// A value and a format spec.
    Format,
    Repr,
    /// The arguments that lead to the next page. Gives their list, or null if one is null or empty.
    Cursor,
    /// The arguments, in the order of its parameters.
    Builtin(&'static Function),
}

impl Op {
    #[inline]
    pub(crate) fn apply(&self, meter: &mut Meter, operands: &[Value]) -> Fallible<Value> {
        let args = Args(operands);
        let (first, second) = (args.get(0), args.get(1));
        match self {
            Self::Field(name, absent) => access::field(meter, first, name, *absent),
            Self::RowField(name) => {
                Ok(first.as_object().and_then(|row| row.get(name)).unwrap_or_default())
            }
            Self::Not => Ok((!first.is_truthy()).into()),
            Self::Arithmetic(operation) => operation.apply(meter, first, second),
            Self::Compare(comparison) => comparison.apply(meter, first, second).map(Value::Bool),
            _ => self.apply_compound(meter, args),
        }
    }

    /// The kinds of first operand to which it only adds the others.
    pub(crate) fn growing_kinds(&self) -> Kinds {
        match self {
            Self::Merge => Kinds::OBJECT,
            Self::Concatenate => Kinds::LIST,
            Self::Builtin(function) if function.name() == "concat" => Kinds::LIST,
            Self::Arithmetic(Arithmetic::Add) => Kinds::LIST | Kinds::TEXT,
            _ => Kinds::NONE,
        }
    }

    /// Like [`Op::apply`], but it adds to the first operand in place where it can.
    pub(crate) fn grow(&self, meter: &mut Meter, operands: &mut [Value]) -> Fallible<Value> {
        let (kinds, mut rest) = (self.growing_kinds(), operands);
        while let [total, more, ..] = rest
            && Kinds::of(total).meets(kinds)
            && total.extend_in_place(meter, more)?
        {
            *more = std::mem::take(total);
            rest = rest.get_mut(1..).unwrap_or_default();
            if let [grown] = rest {
                return Ok(std::mem::take(grown));
            }
        }
        self.apply(meter, rest)
    }

    /// Kept out of line, so that the common scalar cases stay small.
    fn apply_compound(&self, meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
        let (first, second) = (args.get(0), args.get(1));
        Ok(match self {
            Self::Field(..)
            | Self::RowField(_)
            | Self::Not
            | Self::Arithmetic(_)
            | Self::Compare(_) => self.apply(meter, args.0)?,
            Self::KeyPath => key_path(first, args.text(1)?).unwrap_or_default(),
            Self::Index(absent) => access::index(meter, first, second, *absent)?,
            Self::Slice => access::slice(meter, args)?,
            Self::Part { index, of } => match first.as_list().filter(|list| list.len() == *of) {
                Some(list) => list.at(*index),
                None => return Err(first.mismatch(&format!("a list of {of} items to unpack"))),
            },
            Self::Negate => arithmetic::negate(first)?,
            Self::CompareSets(comparison) => {
                comparison.apply_to_sets(meter, args.list(0)?, args.list(1)?)?.into()
            }
            Self::KeepMembers(wanted) => {
                compare::keep_members(meter, args.list(0)?, args.list(1)?, *wanted)?.into()
            }
            Self::Items => first.items(meter)?.into(),
            Self::Wrapped if first.as_list().is_some() => first.clone(),
            Self::List | Self::Wrapped => Value::list(meter, args.0.iter().cloned())?,
            Self::Concatenate => concatenate(meter, args.0)?.into(),
            Self::Record(keys) => Object::new(meter, keys, args.0.iter().cloned())?.into(),
            Self::Extend(keys) => args.object(0)?.with(meter, keys, args.from(1))?.into(),
            Self::Pairs => {
                let mut object = ObjectBuilder::new(meter)?;
                args.0.as_chunks().0.iter().try_for_each(|[key, value]| {
                    object.insert(meter, key.clone(), value.clone())
                })?;
                object.finish(meter)?.into()
            }
            Self::Merge => {
                let mut object = ObjectBuilder::new(meter)?;
                (0..args.0.len()).try_for_each(|part| object.extend(meter, args.object(part)?))?;
                object.finish(meter)?.into()
            }
            Self::Matches(keys) => matches(meter, first, keys, args.from(1))?.into(),
            Self::RequireBool if matches!(first, Value::Bool(_) | Value::Null) => first.clone(),
            Self::RequireBool => bail!(
                "select keeps the rows that pass a test, but this gave {}; for a field of each row write xs.field",
                first.shape()
            ),
            Self::Template => {
                let mut text = TextBuilder::new(meter)?;
                args.0.iter().try_for_each(|part| text.push(&part.display(meter)?))?;
                text.finish(meter)?.into()
            }
            Self::Format => Spec::parse(args.text(1)?)?.format(meter, first)?.into(),
            Self::Repr => Notation::python().text(meter, first)?.into(),
            Self::Cursor => {
                let is_spent = |cursor: &Value| !cursor.is_truthy() && cursor.as_number().is_none();
                if args.0.iter().any(is_spent) {
                    Value::Null
                } else {
                    Value::list(meter, args.0.iter().cloned())?
                }
            }
            Self::Builtin(function) => function.call(meter, args)?,
        })
    }
}

pub(crate) fn concatenate(meter: &mut Meter, lists: &[Value]) -> Fallible<List> {
    let mut all = ListBuilder::new(meter)?;
    all.reserve(lists.iter().filter_map(Value::as_list).map(List::len).sum())?;
    lists
        .iter()
        .try_for_each(|list| all.extend(list.as_list().ok_or_else(|| list.mismatch("a list"))?))?;
    all.finish(meter)
}

fn matches(meter: &mut Meter, row: &Value, keys: &Keys, wanted: &[Value]) -> Fallible<bool> {
    let Some(row) = row.as_object() else { return Ok(false) };
    for (name, wanted) in keys.names().zip(wanted) {
        if !row.get(name).unwrap_or_default().equals(wanted, meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}
